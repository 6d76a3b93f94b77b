//! Reads folded text again, record by record and on every thread.
//!
//! The line codes show where records start, so most records of a block are visited on the block's own thread. A record
//! that crosses a block boundary, or inherits its time from an earlier block, is visited later, in line order.

use std::borrow::Cow;
use std::ops::Range;

use eyes_text::{Block, FileId, LineId, Ref, Scan, Selection, split_lines};

use crate::index::codes::{SIGNATURE_LINE, starts_part};
use crate::index::folding::{Folding, RunPosition};
use crate::record::boundary::SignatureText;
use crate::record::format::LogFormat;
use crate::template::id::GroupId;

/// A record of a log, or one line of any other file.
#[derive(Debug, Clone, Copy)]
pub struct Record<'a> {
    /// The lines of the record or, if lines of other sources interrupt it, those of its first part.
    pub lines: Ref,
    /// The number of the last line of its last part.
    pub last_line: u64,
    /// The masked text of all its lines, without the final newline.
    pub text: &'a str,
    /// The format of the record's file.
    pub format: &'a LogFormat,
    /// The record's group, or `None` for a line that was not folded.
    pub group: Option<GroupId>,
    /// For each token of the record's signature, the number of its slot in the group's template, or 0.
    pub slots: &'a [u16],
    /// The record's time in milliseconds since 1970. It is set only in a walk `with_time`.
    pub millis: Option<i64>,
    /// Whether `millis` is from the record's own timestamp, rather than from the record above it.
    pub has_own_time: bool,
    /// The codes of the record's lines, and possibly of later lines.
    codes: &'a [u16],
}

impl Record<'_> {
    /// Fills `signature_text` with the tokens that `slots` refers to, and returns the format of their text.
    pub(crate) fn parse_signature_text(&self, signature_text: &mut SignatureText) -> &LogFormat {
        signature_text.clear();
        let mut text_format = self.format;
        for (index, line) in self.text.split('\n').enumerate() {
            if index == 0 || self.codes.get(index) == Some(&SIGNATURE_LINE) {
                match self.format.extract_payload(line).filter(|_| !self.format.has_service_prefix()) {
                    Some((payload, payload_format)) => {
                        signature_text.parse_line(&payload.text, payload_format);
                        text_format = payload_format;
                    }
                    None => signature_text.parse_line(line, self.format),
                }
            }
        }
        text_format
    }
}

/// The accumulator of some adjacent records, and the time of the last of them.
struct VisitedRecords<T> {
    accumulator: T,
    last_millis: Option<i64>,
}

/// A block, split into the records that its thread has visited and the text that deferred records need.
struct SplitBlock<T> {
    first: LineId,
    /// The line that follows the block.
    next: LineId,
    /// The lines up to the end of the last record that starts before the visited ones.
    head: String,
    /// `None` if the whole block is deferred.
    middle: Option<VisitedMiddle<T>>,
}

struct VisitedMiddle<T> {
    /// The visited records are those that start in these lines.
    lines: Range<u64>,
    records: VisitedRecords<T>,
    /// The block's text after `lines`.
    tail: String,
}

/// The lines that blocks have deferred. No record that starts in them has been visited yet.
struct DeferredLines {
    text: String,
    first: LineId,
    /// The line that follows the last block.
    next: Option<LineId>,
    /// The time of the last visited record.
    millis: Option<i64>,
}

struct Walker<'a, V> {
    folding: &'a Folding,
    /// The lines of the records to visit, if parts of other records may lie between them.
    requested: Option<Selection>,
    with_time: bool,
    visit: V,
}

impl Folding {
    /// Calls `visit` on each record in `lines`, on several threads, and `take` on the accumulators, in line order.
    ///
    /// `lines` must consist of whole parts, and an interrupted record is visited whole if it has one there. If
    /// `with_time` is set, a record inherits its time only from an adjacent record in `lines`.
    pub fn walk_records<S: Scan, T: Default + Send>(
        &self,
        input: &S,
        lines: &Selection,
        with_time: bool,
        visit: impl Fn(&mut T, &Record<'_>) + Sync,
        mut take: impl FnMut(T) + Send,
    ) -> Result<(), S::Error> {
        let mut requested = None;
        let mut read = Cow::Borrowed(lines);
        if !self.get_all_later_parts().is_empty() {
            let records = self.list_interrupted_records(lines);
            let spans = records.iter().map(|&record| Ref { last: self.find_record_end(record), ..record.into() });
            read = Cow::Owned(lines.refs().chain(spans).collect());
            requested = Some(self.add_record_lines(lines, &records));
        }
        let walker = Walker { folding: self, requested, with_time, visit };
        let mut deferred = DeferredLines {
            text: String::new(),
            first: LineId { file: FileId::FIRST, line: 0 },
            next: None,
            millis: None,
        };
        input.scan(&read, |block| walker.split_block(block), |block| walker.join_block(block, &mut deferred, &mut take))
    }

    /// Returns the codes of `line` and of the later lines of its run. A line that was not folded has none.
    fn get_codes_from(&self, line: LineId) -> &[u16] {
        self.locate_run(line).map_or(&[], |RunPosition { codes, index, .. }| &codes[index..])
    }

    /// Calls `visit` on each part of `text`, which starts at line `first`, as if it were a record, until line `end`.
    #[inline]
    fn for_each_part(&self, first: LineId, text: &str, end: u64, mut visit: impl FnMut(Record<'_>)) {
        let mut codes = self.get_codes_from(first);
        let mut line_ends = memchr::memchr_iter(b'\n', text.as_bytes());
        let mut line = first.line;
        let mut offset = 0;
        while line < end {
            let later_line_count = count_later_lines(codes);
            let Some(end_offset) = line_ends.nth(later_line_count) else { return };
            let binding = codes.first().and_then(|&code| self.get_binding(code));
            let last_line = line + later_line_count as u64;
            visit(Record {
                lines: Ref { file: first.file, first: line, last: last_line },
                last_line,
                text: &text[offset..end_offset],
                format: self.get_format(first.file),
                group: binding.map(|binding| binding.group),
                slots: binding.map_or(&[], |binding| &binding.slots),
                millis: None,
                has_own_time: false,
                codes,
            });
            codes = codes.get(later_line_count + 1..).unwrap_or_default();
            line = last_line + 1;
            offset = end_offset + 1;
        }
    }

    /// Calls `visit` on each record of `text`, which starts at line `first`, that starts before line `end`.
    fn for_each_record(&self, first: LineId, text: &str, end: u64, mut visit: impl FnMut(Record<'_>)) {
        if self.get_all_later_parts().is_empty() {
            return self.for_each_part(first, text, end, visit);
        }
        let lines: Vec<&str> = split_lines(text).collect();
        self.for_each_part(first, text, end, |record| {
            let start = LineId { line: record.lines.first, ..first };
            let later_parts = self.get_later_parts(start);
            if later_parts.is_empty() {
                if self.find_later_part(start).is_none() {
                    visit(record);
                }
                return;
            }
            let mut text = record.text.to_owned();
            let mut codes = record.codes[..=count_later_lines(record.codes)].to_vec();
            let mut last_line = record.last_line;
            for part in later_parts {
                let part_codes = self.get_codes_from(part.get_first_line());
                let later_line_count = count_later_lines(part_codes);
                let index = (part.line - first.line) as usize;
                // Only a record that was not requested can end after `text`.
                let Some(part_lines) = lines.get(index..=index + later_line_count) else { return };
                text.extend(part_lines.iter().flat_map(|line| ["\n", line]));
                codes.push(part.role_code);
                codes.extend(part_codes.iter().skip(1).take(later_line_count));
                last_line = part.line + later_line_count as u64;
            }
            visit(Record { last_line, text: &text, codes: &codes, ..record });
        });
    }
}

/// Returns how many lines follow the first of `codes` in its part.
#[inline]
fn count_later_lines(codes: &[u16]) -> usize {
    codes.iter().skip(1).take_while(|code| !starts_part(**code)).count()
}

/// Returns the number of bytes in the first `line_count` lines of `text`.
fn count_bytes_in_lines(text: &str, line_count: u64) -> usize {
    let Some(index) = line_count.checked_sub(1) else { return 0 };
    memchr::memchr_iter(b'\n', text.as_bytes()).nth(index as usize).map_or(text.len(), |offset| offset + 1)
}

impl<V> Walker<'_, V> {
    fn is_requested(&self, record: LineId) -> bool {
        self.requested.as_ref().is_none_or(|requested| requested.contains(record))
    }

    /// Returns the first line of each requested record that starts before `line` and does not end before it.
    fn iter_unfinished_records(&self, line: LineId) -> impl Iterator<Item = LineId> {
        self.folding.iter_unfinished_records(line).filter(|record| self.is_requested(*record))
    }

    /// Returns the last line at or before `line` such that all records that start before it end before `line`.
    fn find_end_of_finished_records(&self, line: LineId) -> u64 {
        self.iter_unfinished_records(line).min().unwrap_or(line).line
    }

    /// Visits the records of `text`, which starts at line `first`, that start before line `end`. `millis` is the time
    /// of the record before them.
    fn visit_records<T: Default>(
        &self,
        first: LineId,
        text: &str,
        end: u64,
        mut millis: Option<i64>,
    ) -> VisitedRecords<T>
    where
        V: Fn(&mut T, &Record<'_>),
    {
        let mut accumulator = T::default();
        self.folding.for_each_record(first, text, end, |mut record| {
            let start = LineId { line: record.lines.first, ..first };
            if !self.is_requested(start) {
                return;
            }
            if self.with_time {
                let own_millis = record.format.parse_record_millis(record.text);
                millis = own_millis.or_else(|| self.folding.find_inherited_time(start)).or(millis);
                record.has_own_time = own_millis.is_some();
                record.millis = millis;
            }
            (self.visit)(&mut accumulator, &record);
        });
        VisitedRecords { accumulator, last_millis: millis }
    }

    /// Visits the records of `block` that depend on no other block.
    fn split_block<T: Default>(&self, block: Block<'_>) -> SplitBlock<T>
    where
        V: Fn(&mut T, &Record<'_>),
    {
        let text = block.text;
        let first = LineId { file: block.file, line: block.first_line };
        let next = LineId { line: first.line + memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64, ..first };
        let end = self.find_end_of_finished_records(next);
        let Some(start) = self.find_first_independent_record(block).filter(|start| start.line <= end) else {
            return SplitBlock { first, next, head: text.to_owned(), middle: None };
        };
        let earlier_ends = self.iter_unfinished_records(start).map(|record| self.folding.find_record_end(record) + 1);
        let head = &text[..count_bytes_in_lines(text, earlier_ends.max().unwrap_or(start.line) - first.line)];
        let records =
            self.visit_records(start, &text[count_bytes_in_lines(text, start.line - first.line)..], end, None);
        let tail = if end == next.line { "" } else { &text[count_bytes_in_lines(text, end - first.line)..] };
        let middle = VisitedMiddle { lines: start.line..end, records, tail: tail.to_owned() };
        SplitBlock { first, next, head: head.to_owned(), middle: Some(middle) }
    }

    /// Returns the first line of `block` that starts a requested record and, if times are needed, has a timestamp.
    fn find_first_independent_record(&self, block: Block<'_>) -> Option<LineId> {
        let format = self.folding.get_format(block.file);
        let needs_timestamp = self.with_time && format.has_timestamps();
        let mut starts = block.lines().filter(|&(line, _)| {
            self.folding.get_codes_from(line).first().is_none_or(|&code| starts_part(code))
                && self.folding.find_later_part(line).is_none()
                && self.is_requested(line)
        });
        starts.find(|(_, text)| !needs_timestamp || format.parse_millis(text).is_some()).map(|(line, _)| line)
    }

    /// Visits the deferred records that `block` completes, and passes all finished accumulators to `take`.
    fn join_block<T: Default>(&self, block: SplitBlock<T>, deferred: &mut DeferredLines, take: &mut impl FnMut(T))
    where
        V: Fn(&mut T, &Record<'_>),
    {
        if deferred.next != Some(block.first) {
            deferred.first = block.first;
            deferred.millis = None;
        }
        deferred.next = Some(block.next);
        deferred.text.push_str(&block.head);
        let end = match &block.middle {
            Some(middle) => middle.lines.start,
            None => self.find_end_of_finished_records(block.next).max(deferred.first.line),
        };
        if end > deferred.first.line {
            let visited = self.visit_records(deferred.first, &deferred.text, end, deferred.millis);
            deferred.millis = visited.last_millis;
            take(visited.accumulator);
        }
        if let Some(VisitedMiddle { lines, records, tail }) = block.middle {
            deferred.millis = records.last_millis.or(deferred.millis);
            take(records.accumulator);
            deferred.text = tail;
            deferred.first.line = lines.end;
        } else {
            deferred.text.drain(..count_bytes_in_lines(&deferred.text, end - deferred.first.line));
            deferred.first.line = end;
        }
    }
}
