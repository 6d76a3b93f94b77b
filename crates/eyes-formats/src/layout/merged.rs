//! Cells of a ruled table that span several rows. Their text belongs on the first, wherever it is printed.

use std::ops::Range;

use super::grid::{MAX_CELL_LINES, get_anchor_x};
use super::spans::Span;

/// The lines of one text follow each other more closely.
const MAX_LEADING: f32 = 1.7;

/// A cell that spans the table `rows` and the x range `horizontal`.
pub struct MergedCell {
    pub rows: Range<usize>,
    pub horizontal: Range<f32>,
}

impl MergedCell {
    /// Moves the cell's spans to its first row. `rows` holds the spans of the whole table.
    pub fn move_text_to_first_row(&self, rows: &mut [Vec<Span>]) {
        let rows = &mut rows[self.rows.clone()];
        let holds = |span: &Span| self.horizontal.contains(&get_anchor_x(span));
        let (own, beside): (Vec<&Span>, Vec<&Span>) = rows.iter().flatten().partition(|span| holds(span));
        // Labels on a chart grid overflow its cells.
        if own.iter().any(|span| {
            span.x < self.horizontal.start - span.size / 2.0 || span.end > self.horizontal.end + span.size / 2.0
        }) {
            return;
        }
        let Some(top) = find_paragraph_top(own, &beside) else { return };
        let row_top = rows[0].iter().filter(|span| !holds(span)).map(|span| span.y).reduce(f32::min).unwrap_or(top);
        let text: Vec<Span> = rows.iter_mut().flat_map(|row| row.extract_if(.., |span| holds(span))).collect();
        let rise = top - row_top;
        rows[0].extend(text.into_iter().map(|span| Span { y: span.y - rise, last_y: span.last_y - rise, ..span }));
    }
}

/// Returns the first baseline if `lines` form one paragraph. Separate entries without rules between them are widely
/// spaced or aligned with their rows.
fn find_paragraph_top(mut lines: Vec<&Span>, beside: &[&Span]) -> Option<f32> {
    lines.sort_by(|a, b| a.y.total_cmp(&b.y));
    lines.dedup_by(|next, kept| next.y - kept.y < 0.6 * kept.size.max(next.size));
    let level = lines.iter().take(MAX_CELL_LINES).filter(|line| shares_baseline(beside, line)).count();
    let is_one_text = lines.len() <= MAX_CELL_LINES
        && lines.windows(2).all(|pair| pair[1].y - pair[0].y < MAX_LEADING * pair[0].size)
        && (level < 2 || level * 2 <= lines.len());
    lines.first().filter(|_| is_one_text).map(|line| line.y)
}

fn shares_baseline(beside: &[&Span], line: &Span) -> bool {
    beside.iter().any(|other| (other.y - line.y).abs() < 0.1 * line.size)
}
