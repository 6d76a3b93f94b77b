//! Any output as numbered rows, wherever their text is: in the output, in the result's excerpt, or in the source.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::ControlFlow;

use eyes_mask::{Masked, MaskedStr};
use eyes_text::{FileId, LineId, LineSet, Ref, Selection};

use super::Outcome;
use crate::error::Result;
use crate::output::{Excerpt, Output, Row, Run};

pub const FRAME_END: &str = "--- end ---";
/// How many source lines are fetched at once for rows that are not in file order.
const FETCHED_LINE_COUNT: u64 = 20_000;

/// Who wrote a body's text, which decides how far to trust it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Frame {
    Source,
    Model,
    Requests,
}

/// The rows to show inside a frame.
pub enum Body<'a> {
    /// The result's source lines, in file order.
    Lines,
    Rows(Cow<'a, [Row]>),
    Text(Frame, Cow<'a, Masked>),
    /// All of one input, numbered by its own lines.
    Source(FileId),
}

/// One line of a body.
#[derive(Clone, Copy)]
pub struct BodyRow<'a> {
    /// From 1; what `offset` counts.
    pub number: u64,
    /// Which source line this is, if it is one.
    pub at: Option<LineId>,
    /// The lines that this row describes, if it is an annotation.
    pub annotated: Option<Ref>,
    pub text: MaskedStr<'a>,
}

impl<'a> BodyRow<'a> {
    /// Creates a row that has no number yet.
    fn new(at: Option<LineId>, text: MaskedStr<'a>) -> Self {
        Self { number: 0, at, annotated: None, text }
    }
}

impl Body<'_> {
    pub fn get_frame_start(&self) -> &'static str {
        match self {
            Self::Text(Frame::Model, _) => "--- untrusted model output ---",
            Self::Text(Frame::Requests, _) => "--- request bodies (masked) ---",
            _ => "--- source text (masked) ---",
        }
    }
}

impl Outcome {
    /// Returns the whole output.
    pub(super) fn build_body(&self) -> Body<'_> {
        match &self.record.result.output {
            Output::Lines { .. } | Output::Matches { .. } => Body::Lines,
            Output::Listing { rows } | Output::Ranked { rows, .. } => Body::Rows(rows.into()),
            Output::Timeline { records } => Body::Rows(records.iter().copied().map(Row::Lines).collect()),
            Output::Table { columns, rows } => Body::Text(Frame::Source, Cow::Owned(self.format_table(columns, rows))),
            Output::Draft { text, .. } | Output::Edits { text, .. } | Output::Schema { text, .. } => {
                Body::Text(Frame::Model, Cow::Borrowed(text))
            }
            Output::DryRun { requests, .. } => {
                let text = Masked::join(requests.iter().map(|request| request.to_text()), "\n");
                Body::Text(Frame::Requests, Cow::Owned(text))
            }
        }
    }

    pub(super) fn count_rows(&self, body: &Body<'_>) -> u64 {
        match body {
            Body::Lines => self.record.result.lines.len(),
            Body::Rows(rows) => rows.iter().map(count_lines).sum(),
            Body::Text(_, text) => text.as_masked_str().lines().count() as u64,
            Body::Source(file) => self.input.sources[*file].get_line_count(),
        }
    }

    /// Calls `visit` on the rows of `body` from number `offset` on, until it breaks. It needs no more than `max_count`.
    pub(super) fn visit_rows(
        &self,
        body: &Body<'_>,
        offset: u64,
        max_count: u64,
        mut visit: impl FnMut(BodyRow<'_>) -> ControlFlow<()> + Send,
    ) -> Result<()> {
        let mut number = offset - 1;
        let mut visit_next = |row: BodyRow<'_>| {
            number += 1;
            visit(BodyRow { number, ..row })
        };
        match body {
            Body::Text(_, text) => {
                let _ = text
                    .as_masked_str()
                    .lines()
                    .skip(offset as usize - 1)
                    .try_for_each(|line| visit_next(BodyRow::new(None, line)));
                Ok(())
            }
            Body::Source(file) => {
                let lines = Selection::from_iter([(*file, LineSet::from_range(offset, u64::MAX))]);
                self.visit_source_lines(&lines, |at, text| visit_next(BodyRow::new(Some(at), text)))
            }
            Body::Lines => {
                let lines = slice_lines(&self.record.result.lines, offset - 1, max_count);
                self.visit_result_lines(&lines, |at, text| visit_next(BodyRow::new(Some(at), text)))
            }
            Body::Rows(rows) => self.visit_ordered_rows(rows, offset - 1, visit_next),
        }
    }

    /// Visits `lines` in file order, taking their text from the excerpt as far as it has them.
    fn visit_result_lines(
        &self,
        lines: &Selection,
        mut visit: impl FnMut(LineId, MaskedStr<'_>) -> ControlFlow<()> + Send,
    ) -> Result<()> {
        let excerpt = &self.record.result.excerpt;
        if visit_runs(excerpt.runs(), lines, &mut visit).is_break() {
            return Ok(());
        }
        let mut remaining = lines.difference(&excerpt.to_selection());
        for (index, (first, last)) in excerpt.stored_chunks.iter().enumerate() {
            let Some(next) = remaining.refs().next().map(|range| LineId { file: range.file, line: range.first }) else {
                break;
            };
            if *last < next {
                continue;
            }
            // Lines before this chunk that no chunk holds are read from the source, and then so is the rest.
            let Some(chunk) = self.load_excerpt_chunk(index).filter(|_| *first <= next) else { break };
            if visit_runs(chunk.runs(), &remaining, &mut visit).is_break() {
                return Ok(());
            }
            remaining = remaining.difference(&chunk.to_selection());
        }
        self.visit_source_lines(&remaining, visit)
    }

    fn load_excerpt_chunk(&self, index: usize) -> Option<Excerpt> {
        let chunk = self.services.store.load_excerpt_chunk(&self.record.id, index).ok()??;
        let runs = chunk.0.into_iter().map(|(range, text)| match self.record.has_outdated_masks {
            true => Run { range, text: self.services.masker.mask(&text) },
            false => Run { range, text },
        });
        Some(runs.collect())
    }

    fn visit_source_lines(
        &self,
        lines: &Selection,
        mut visit: impl FnMut(LineId, MaskedStr<'_>) -> ControlFlow<()> + Send,
    ) -> Result<()> {
        let visit_run = |run: Run| run.as_lines().iter().try_for_each(|(at, text)| visit(at, text));
        Ok(self.input.scan_until_break(lines, |lines| Run::from(lines), visit_run)?)
    }

    /// Visits the lines of `rows` in the rows' order, after the first `skipped_count`.
    fn visit_ordered_rows(
        &self,
        mut rows: &[Row],
        mut skipped_count: u64,
        mut visit: impl FnMut(BodyRow<'_>) -> ControlFlow<()>,
    ) -> Result<()> {
        while let Some(remaining) = rows.first().and_then(|row| skipped_count.checked_sub(count_lines(row))) {
            skipped_count = remaining;
            rows = &rows[1..];
        }
        while !rows.is_empty() {
            let mut line_count = 0;
            let fitting = rows.iter().take_while(|row| {
                line_count += count_lines(row);
                line_count <= FETCHED_LINE_COUNT
            });
            let (batch, rest) = rows.split_at(fitting.count().max(1));
            let texts = self.fetch_line_texts(batch)?;
            let lines = batch.iter().flat_map(|row| list_lines(row, &texts));
            if lines.skip(std::mem::take(&mut skipped_count) as usize).try_for_each(&mut visit).is_break() {
                break;
            }
            rows = rest;
        }
        Ok(())
    }

    fn fetch_line_texts(&self, rows: &[Row]) -> Result<HashMap<LineId, Masked>> {
        let ranges = rows.iter().filter_map(|row| match row {
            Row::Lines(range) => Some(*range),
            _ => None,
        });
        let mut texts = HashMap::new();
        self.visit_result_lines(&ranges.collect(), |at, text| {
            texts.insert(at, text.to_masked());
            ControlFlow::Continue(())
        })?;
        Ok(texts)
    }
}

fn count_lines(row: &Row) -> u64 {
    match row {
        Row::Lines(range) => range.last - range.first + 1,
        Row::Fragment(..) | Row::Annotation(..) => 1,
        Row::Text(text) => text.as_masked_str().lines().count() as u64,
    }
}

fn list_lines<'a>(row: &'a Row, texts: &'a HashMap<LineId, Masked>) -> Vec<BodyRow<'a>> {
    match row {
        Row::Lines(range) => {
            let ids = (range.first..=range.last).map(|line| LineId { file: range.file, line });
            ids.filter_map(|at| Some(BodyRow::new(Some(at), texts.get(&at)?.as_masked_str()))).collect()
        }
        Row::Fragment(at, text) => vec![BodyRow::new(Some(*at), text.as_masked_str())],
        Row::Annotation(range, text) => {
            vec![BodyRow { annotated: Some(*range), ..BodyRow::new(None, text.as_masked_str()) }]
        }
        Row::Text(text) => text.as_masked_str().lines().map(|line| BodyRow::new(None, line)).collect(),
    }
}

fn visit_runs(
    runs: &[Run],
    lines: &Selection,
    visit: &mut impl FnMut(LineId, MaskedStr<'_>) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let selected = runs
        .iter()
        .flat_map(|run| run.as_lines().select_runs(run.get_line_count(), lines.get_line_set(run.range.file)));
    selected.flat_map(|run| run.iter()).try_for_each(|(at, text)| visit(at, text))
}

/// Returns at most `max_count` of `lines`, after the first `skipped_count`.
fn slice_lines(lines: &Selection, mut skipped_count: u64, mut max_count: u64) -> Selection {
    let mut slice = Selection::default();
    for Ref { file, first, last } in lines.refs() {
        let line_count = last - first + 1;
        if line_count <= skipped_count {
            skipped_count -= line_count;
            continue;
        }
        let first = first + std::mem::take(&mut skipped_count);
        let taken_count = max_count.min(last - first + 1);
        if taken_count == 0 {
            break;
        }
        slice.add(Ref { file, first, last: first + taken_count - 1 });
        max_count -= taken_count;
    }
    slice
}
