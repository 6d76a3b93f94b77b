//! Walks the records of a job's parts in parallel, whatever their layout.

use std::ops::ControlFlow;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use eyes_log::field::{find_total_rows, walk_rows};
use eyes_log::{Folding, GroupId, LineShape, LogFormat};
use eyes_text::{Block, LineId, LineSet, Ref, Scan, Selection, split_lines};
use jiff::tz::TimeZone;

use crate::error::QueryError;
use crate::json::JsonSplitter;
use crate::limits::MAX_JSON_VALUE_BYTES;
use crate::part::{Layout, Part, Parts};
use crate::stanza::{StanzaSplitter, StanzaSyntax};

/// The masked text of a job. Unlike a [`Scan`], it can be left early, as `LIMIT` requires.
pub trait QueryInput: Sync {
    type Error: From<QueryError> + Send;

    /// As [`Scan::scan`], but ends when `consume` breaks.
    fn scan_until_break<T: Send>(
        &self,
        lines: &Selection,
        map: impl Fn(Block<'_>) -> T + Sync,
        consume: impl FnMut(T) -> ControlFlow<()> + Send,
    ) -> Result<(), Self::Error>;
}

/// The records that the table `records` is made of.
pub struct Dataset<'a, I> {
    input: &'a I,
    pub(crate) parts: Vec<Part>,
    pub(crate) folding: Option<&'a Folding>,
    pub(crate) zone: &'a TimeZone,
}

/// One record of any layout.
pub(crate) struct SourceRecord<'a> {
    pub line: u64,
    /// Distinguishes the records of a part, several of which may start on one line.
    pub ordinal: u64,
    pub text: &'a str,
    /// The text in which its fields are looked up. That of a stanza is JSON, or is `None` if the stanza is not valid.
    pub field_text: Option<&'a str>,
    pub format: &'a LogFormat,
    /// Set only in a walk `with_time`.
    pub millis: Option<i64>,
    /// Set only for a folded log.
    pub group: Option<GroupId>,
}

impl<'a> SourceRecord<'a> {
    /// Returns the only record that starts at `line`, with no time and no group.
    fn new(line: u64, text: &'a str, format: &'a LogFormat) -> Self {
        Self { line, ordinal: line, text, field_text: Some(text), format, millis: None, group: None }
    }
}

/// A [`Scan`] that ends once `is_stopped` is set.
struct StoppableScan<'a, I> {
    input: &'a I,
    is_stopped: &'a AtomicBool,
}

impl<I: QueryInput> Scan for StoppableScan<'_, I> {
    type Error = I::Error;

    fn scan<T: Send>(
        &self,
        lines: &Selection,
        map: impl Fn(Block<'_>) -> T + Sync,
        mut take: impl FnMut(T) + Send,
    ) -> Result<(), I::Error> {
        self.input.scan_until_break(lines, map, |mapped| {
            take(mapped);
            if self.is_stopped.load(Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    }
}

impl<'a, I: QueryInput> Dataset<'a, I> {
    /// `folding` is required if [`Parts::needs_folding`] says so. `zone` is the job's.
    pub fn new(input: &'a I, parts: Parts, folding: Option<&'a Folding>, zone: &'a TimeZone) -> Self {
        Self { input, parts: parts.parts, folding, zone }
    }

    pub(crate) fn get_format<'b>(&'b self, part: &'b Part) -> &'b LogFormat {
        match &part.layout {
            Layout::Rows(format)
            | Layout::Lines(_, format)
            | Layout::JsonArray(format)
            | Layout::JsonDocument(format)
            | Layout::Stanzas(_, format) => format,
            Layout::Records => self.get_folding().get_format(part.file),
        }
    }

    fn get_folding(&self) -> &'a Folding {
        self.folding.expect("the caller folds when `needs_folding` is true")
    }

    /// Calls `visit` on each record in `lines` of `part`, on several threads, and `consume` on the accumulators in
    /// order. Returns whether `consume` broke.
    pub(crate) fn walk_records<T: Default + Send>(
        &self,
        part: &Part,
        lines: &LineSet,
        with_time: bool,
        visit: impl Fn(&mut T, &SourceRecord<'_>) + Sync,
        mut consume: impl FnMut(T) -> ControlFlow<()> + Send,
    ) -> Result<ControlFlow<()>, I::Error> {
        let is_stopped = AtomicBool::new(false);
        let scan = StoppableScan { input: self.input, is_stopped: &is_stopped };
        let take = |accumulator: T| {
            if !is_stopped.load(Relaxed) && consume(accumulator).is_break() {
                is_stopped.store(true, Relaxed);
            }
        };
        let selection = Selection::from_iter([(part.file, lines.clone())]);
        let is_json_lines = [".jsonl", ".ndjson"].iter().any(|extension| part.file_name.contains(extension));
        match &part.layout {
            Layout::Records => self.get_folding().walk_records(
                &scan,
                &selection,
                with_time,
                |accumulator: &mut T, record| {
                    let line = record.lines.first;
                    let is_comment =
                        is_json_lines && ["#", "//", "```"].iter().any(|mark| record.text.starts_with(mark));
                    if !is_comment && !record.text.trim_ascii().is_empty() {
                        let eyes_log::Record { text, format, group, .. } = *record;
                        // A record with a timestamp in an unknown form does not have the time of the record above it.
                        let millis =
                            record.millis.filter(|_| record.has_own_time || !format.has_unknown_timestamp(text));
                        visit(accumulator, &SourceRecord { millis, group, ..SourceRecord::new(line, text, format) });
                    }
                },
                take,
            )?,
            Layout::Lines(shape, format) => walk_lines(&scan, part, *shape, format, with_time, visit, take)?,
            Layout::Rows(format) => {
                let visit_row = |accumulator: &mut T, lines: Ref, text: &str| {
                    if part.sheet.is_none() || !is_cell_comment(text) {
                        let millis = with_time.then(|| format.parse_record_millis(text)).flatten();
                        visit(accumulator, &SourceRecord { millis, ..SourceRecord::new(lines.first, text, format) });
                    }
                };
                walk_rows(&scan, &selection, format.columns().expect("a table has columns"), visit_row, take)?;
            }
            Layout::JsonArray(format) | Layout::JsonDocument(format) => {
                walk_json(&scan, part, format, with_time, visit, take)?
            }
            Layout::Stanzas(syntax, format) => walk_stanzas(&scan, part, *syntax, format, visit, take)?,
        }
        Ok(if is_stopped.into_inner() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    }

    /// Adds up the table `part` to find its rows of totals, and returns whether a scan would now give another result.
    pub(crate) fn detect_total_rows(&self, part: &Part) -> Result<bool, I::Error> {
        let scan = StoppableScan { input: self.input, is_stopped: &AtomicBool::new(false) };
        let columns = self.get_format(part).columns().expect("only a table has rows of totals");
        let found = find_total_rows(&scan, &Selection::from_iter([(part.file, part.lines.clone())]), columns)?;
        let found = part.total_rows.get_or_init(|| found);
        Ok(!found.lines.is_empty() || found.unconfirmed_line.is_some())
    }

    /// Returns the group of a record. A table is walked by rows, but may have been folded too.
    pub(crate) fn find_group(&self, part: &Part, record: &SourceRecord<'_>) -> Option<GroupId> {
        record.group.or_else(|| Some(self.folding?.find_group_at(LineId { file: part.file, line: record.line })?.id))
    }
}

/// Visits the lines of `part` that are not blank, and fails at one that does not have `shape`.
fn walk_lines<I: QueryInput, T: Default + Send>(
    scan: &StoppableScan<'_, I>,
    part: &Part,
    shape: LineShape,
    format: &LogFormat,
    with_time: bool,
    visit: impl Fn(&mut T, &SourceRecord<'_>) + Sync,
    mut take: impl FnMut(T) + Send,
) -> Result<(), I::Error> {
    let visit_block = |block: Block<'_>| {
        let mut accumulator = T::default();
        for (line, text) in (block.first_line..).zip(split_lines(block.text)) {
            if shape.matches_line(text) {
                let millis = with_time.then(|| format.parse_record_millis(text)).flatten();
                visit(&mut accumulator, &SourceRecord { millis, ..SourceRecord::new(line, text, format) });
            } else if !text.trim_ascii().is_empty() {
                return None;
            }
        }
        Some(accumulator)
    };
    let mut has_irregular_line = false;
    scan.scan(
        &Selection::from_iter([(part.file, part.lines.clone())]),
        visit_block,
        |accumulator| match accumulator {
            Some(accumulator) => take(accumulator),
            None => has_irregular_line |= !scan.is_stopped.swap(true, Relaxed),
        },
    )?;
    if has_irregular_line { Err(QueryError::IrregularLine { file: part.file_name.clone() }.into()) } else { Ok(()) }
}

/// Visits the values that have a line in `part.lines`. The file is read whole, since no line is valid JSON alone.
fn walk_json<I: QueryInput, T: Default>(
    scan: &StoppableScan<'_, I>,
    part: &Part,
    format: &LogFormat,
    with_time: bool,
    visit: impl Fn(&mut T, &SourceRecord<'_>) + Sync,
    mut take: impl FnMut(T) + Send,
) -> Result<(), I::Error> {
    let mut splitter = JsonSplitter::default();
    let mut ordinal = 0;
    let mut oversized_line = None;
    scan.scan(
        &Selection::from_file(part.file),
        |block| (block.first_line, block.text.to_owned()),
        |(first_line, text)| {
            let mut accumulator = T::default();
            for (number, text) in (first_line..).zip(split_lines(&text)) {
                splitter.push_line(number, text, |line, text| {
                    ordinal += 1;
                    if text.len() > MAX_JSON_VALUE_BYTES {
                        oversized_line = Some(line);
                    } else if part.lines.iter_ranges_within(line, number).next().is_some() {
                        let millis = with_time.then(|| format.parse_record_millis(text)).flatten();
                        visit(
                            &mut accumulator,
                            &SourceRecord { ordinal, millis, ..SourceRecord::new(line, text, format) },
                        );
                    }
                });
            }
            take(accumulator);
            let oversized = splitter.get_unterminated_value().filter(|(_, size)| *size > MAX_JSON_VALUE_BYTES);
            oversized_line = oversized_line.or(oversized.map(|(line, _)| line));
            scan.is_stopped.fetch_or(oversized_line.is_some(), Relaxed);
        },
    )?;
    let file = part.file_name.clone();
    match (oversized_line, splitter.get_unterminated_value()) {
        (Some(line), _) => Err(QueryError::JsonTooLarge { file, line }.into()),
        (None, Some((line, _))) if !scan.is_stopped.load(Relaxed) => {
            Err(QueryError::JsonTruncated { file, line }.into())
        }
        _ => Ok(()),
    }
}

/// Visits the stanzas that have a line in `part.lines`.
fn walk_stanzas<S: Scan, T: Default>(
    scan: &S,
    part: &Part,
    syntax: StanzaSyntax,
    format: &LogFormat,
    visit: impl Fn(&mut T, &SourceRecord<'_>) + Sync,
    mut take: impl FnMut(T) + Send,
) -> Result<(), S::Error> {
    let visit_stanza = |accumulator: &mut T, line: u64, text: &str| {
        if part.lines.iter_ranges_within(line, line + text.matches('\n').count() as u64).next().is_some() {
            let json = syntax.convert_to_json(text);
            let millis = format.parse_record_millis(text);
            visit(
                accumulator,
                &SourceRecord { field_text: json.as_deref(), millis, ..SourceRecord::new(line, text, format) },
            );
        }
    };
    let mut splitter = StanzaSplitter::new(syntax);
    scan.scan(
        &Selection::from_files([part.file]),
        |block| (block.first_line, block.text.to_owned()),
        |(first_line, text)| {
            let mut accumulator = T::default();
            for (number, text) in (first_line..).zip(split_lines(&text)) {
                splitter.push_line(number, text, |line, text| visit_stanza(&mut accumulator, line, text));
            }
            take(accumulator);
        },
    )?;
    let mut accumulator = T::default();
    splitter.finish_stanza(|line, text| visit_stanza(&mut accumulator, line, text));
    take(accumulator);
    Ok(())
}

/// Returns whether a line of a sheet is `Comment on B4: text`, which is listed with its cell's row.
fn is_cell_comment(line: &str) -> bool {
    let cell = line.strip_prefix("Comment on ").and_then(|rest| rest.split_once(": ")).map_or("", |(cell, _)| cell);
    cell.ends_with(|c: char| c.is_ascii_digit())
        && cell.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
}
