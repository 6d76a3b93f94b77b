//! Fitting rows into a capped reply. Long lines are truncated only when the page would not fit otherwise.

use std::collections::HashMap;
use std::ops::ControlFlow;

use eyes_mask::{Masked, masked};
use eyes_rank::LONG_LINE_BYTES;
use eyes_text::{LineId, Ref};

use super::Outcome;
use super::body::{Body, FRAME_END};
use super::line::{LineFormatter, NameStyle};
use crate::error::Result;
use crate::filter::Pattern;
use crate::formatting::{MIN_TRUNCATED_BYTES, truncate_line};
use crate::output::Output;

/// Even with `full`, one line may not flood an agent's context.
const MAX_FULL_LINE_BYTES: usize = 100_000;
/// Reserved for the frame and the lines after it.
const FOOTER_BYTES: usize = 310;
const TRUNCATION_NOTE_BYTES: usize = 40;

/// Which rows of a body to show.
pub struct PageRequest<'a> {
    pub body: &'a Body<'a>,
    pub offset: u64,
    pub max_rows: u64,
    pub max_bytes: usize,
    /// Only the rows that match.
    pub pattern: Option<&'a Pattern>,
    pub shows_full_lines: bool,
    pub name_style: NameStyle,
}

/// Framed rows.
pub struct Page {
    pub text: Masked,
    /// The number of the first row that did not fit.
    pub next_offset: Option<u64>,
}

/// A row that fits if it is truncated enough.
struct Candidate {
    at: Option<LineId>,
    annotated: Option<Ref>,
    text: Masked,
    focus: usize,
    /// What its label, headings and line end add.
    overhead_bytes: usize,
}

impl Candidate {
    fn is_truncated_at(&self, line_cap: usize) -> bool {
        self.text.len() > line_cap + TRUNCATION_NOTE_BYTES
    }

    fn measure_bytes(&self, line_cap: usize) -> usize {
        self.overhead_bytes + self.text.len().min(line_cap + TRUNCATION_NOTE_BYTES)
    }
}

impl Outcome {
    pub(super) fn render_page(&self, request: &PageRequest<'_>) -> Result<Page> {
        let capacity = request.max_bytes.saturating_sub(FOOTER_BYTES);
        let min_line_cap =
            if request.shows_full_lines { MAX_FULL_LINE_BYTES } else { MIN_TRUNCATED_BYTES.min(capacity / 2).max(80) };
        let (rows, next_offset) = self.collect_candidates(request, capacity, min_line_cap)?;
        let longest = rows.iter().map(|row| row.text.len()).max().unwrap_or(0);
        // Ranking charged a long line to its budget at this length.
        let is_ranked = matches!(self.record.result.output, Output::Ranked { .. }) && !request.shows_full_lines;
        let longest = if is_ranked { longest.min(LONG_LINE_BYTES) } else { longest };
        let line_cap = find_largest_fitting_count(min_line_cap, longest, |line_cap| {
            rows.iter().map(|row| row.measure_bytes(line_cap)).sum::<usize>() <= capacity
        });

        let mut text = masked!("{}\n", request.body.get_frame_start());
        let mut formatter = LineFormatter::new(&self.input, &self.record.result.output, request.name_style);
        for row in &rows {
            if row.is_truncated_at(line_cap) {
                let truncated = truncate_line(row.text.as_masked_str(), line_cap, row.focus);
                let line = masked!("{} [cut from {} bytes]", truncated, row.text.len());
                formatter.append_body_row(row.at, row.annotated, line.as_masked_str(), &mut text);
            } else {
                formatter.append_body_row(row.at, row.annotated, row.text.as_masked_str(), &mut text);
            }
        }
        text.push(FRAME_END);
        if rows.iter().any(|row| row.is_truncated_at(line_cap)) {
            text.push(match request.shows_full_lines {
                false => "\nleft out: parts of long lines; eyes_result {id, full: true} or {id, grep} shows more",
                true => "\nleft out: parts of lines over 100 KB; eyes_result {id, grep} shows the part around a match",
            });
        }
        Ok(Page { text, next_offset })
    }

    /// Returns the rows that fit in `capacity` with lines truncated to `line_cap`, and the number of the next row.
    fn collect_candidates(
        &self,
        request: &PageRequest<'_>,
        capacity: usize,
        line_cap: usize,
    ) -> Result<(Vec<Candidate>, Option<u64>)> {
        let focus_offsets: HashMap<_, _> = self.record.result.excerpt.focus.iter().rev().copied().collect();
        let mut formatter = LineFormatter::new(&self.input, &self.record.result.output, request.name_style);
        let mut rows = Vec::new();
        let mut used_bytes = 0;
        let mut next_offset = None;
        // One more row than fits gives the next offset. No row is shorter than four bytes.
        let max_count = match request.pattern {
            Some(_) => u64::MAX,
            None => request.max_rows.min(capacity as u64 / 4).saturating_add(2),
        };
        self.visit_rows(request.body, request.offset, max_count, |row| {
            let focus = match request.pattern {
                Some(pattern) => {
                    let source = row.at.map(|at| &self.input.sources[at.file]);
                    let Some(offset) = pattern.select_variant(&self.input, source, &row.text).find_match(&row.text)
                    else {
                        return ControlFlow::Continue(());
                    };
                    offset
                }
                None => row.at.and_then(|at| focus_offsets.get(&at).copied()).unwrap_or(0),
            };
            let mut overhead = Masked::default();
            formatter.append_body_row(row.at, row.annotated, row.text.slice(0..0), &mut overhead);
            let candidate = Candidate {
                at: row.at,
                annotated: row.annotated,
                text: row.text.to_masked(),
                focus,
                overhead_bytes: overhead.len() + 2,
            };
            used_bytes += candidate.measure_bytes(line_cap);
            if rows.len() as u64 == request.max_rows || used_bytes > capacity && !rows.is_empty() {
                next_offset = Some(row.number);
                return ControlFlow::Break(());
            }
            rows.push(candidate);
            ControlFlow::Continue(())
        })?;
        Ok((rows, next_offset))
    }
}

/// Returns the largest number from `low` to `high` that `fits`, or `low` if none does.
fn find_largest_fitting_count(mut low: usize, mut high: usize, fits: impl Fn(usize) -> bool) -> usize {
    while low < high {
        let middle = (low + high).div_ceil(2);
        if fits(middle) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    low
}
