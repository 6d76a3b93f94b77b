//! Reading order: finds the gutters between columns and reads each side in turn.
//!
//! A vertical strip of white space is either a gutter or the gap between table cells. Two signals distinguish them:
//! columns contain prose, and producers draw columns one after the other but tables row by row.

use std::cmp::Reverse;
use std::ops::Range;

use super::crossing::{self, LONG_LINE};
use super::graphics::Glyph;
use super::script::is_unspaced;
use super::spans::{Span, WIDE_GAP};
use super::{Line, TextLayer, cells, group_rows};

const MAX_DEPTH: usize = 12;
const MAX_OPEN_STRIPS: usize = 48;
const MAX_STRIPS_TRIED: usize = 32;
const MAX_TRAILING_ROWS: usize = 3;

/// A band of x that no text touches in these rows.
#[derive(Clone)]
struct Strip {
    x: f32,
    end: f32,
    rows: Range<usize>,
}

#[derive(PartialEq)]
enum Columns {
    Certain,
    /// Only the order of drawing shows them.
    Likely,
}

/// Appends the lines of `spans` in reading order.
pub fn arrange_spans(spans: Vec<Span>, layer: &mut TextLayer, lines: &mut Vec<Line>) {
    arrange_spans_at_depth(0, spans, layer, lines);
}

fn arrange_spans_at_depth(depth: usize, mut spans: Vec<Span>, layer: &mut TextLayer, lines: &mut Vec<Line>) {
    let rows = group_rows(&mut spans);
    let Some(gutter) = (depth < MAX_DEPTH).then(|| find_gutter(&rows, layer.glyphs)).flatten() else {
        return cells::write_rows(&rows, layer, lines);
    };
    let beside = rows[gutter.rows.clone()].iter().copied().flatten().cloned();
    let (first, second) = beside.partition(|span| (span.x < gutter.end) != layer.is_right_to_left);
    for part in [rows[..gutter.rows.start].concat(), first, second, rows[gutter.rows.end..].concat()] {
        arrange_spans_at_depth(depth + 1, part, layer, lines);
    }
}

fn find_gutter(rows: &[&[Span]], glyphs: &[Glyph]) -> Option<Strip> {
    let mut strips = find_empty_strips(rows);
    strips.sort_by_key(|strip| Reverse(strip.rows.len()));
    strips.into_iter().take(MAX_STRIPS_TRIED).find_map(|strip| find_gutter_in_strip(strip, rows, glyphs))
}

/// Returns `strip`, or a part of it that no table crosses, if it separates columns.
fn find_gutter_in_strip(strip: Strip, rows: &[&[Span]], glyphs: &[Glyph]) -> Option<Strip> {
    let whole = classify_strip(rows, glyphs, strip.clone());
    let top = strip.rows.start;
    let tables = crossing::find_crossing_tables(&rows[strip.rows.clone()], strip.end);
    if tables.is_empty() {
        return whole.map(|(strip, _)| strip);
    }
    let starts = [top].into_iter().chain(tables.iter().map(|table| top + table.end));
    let ends = tables.iter().map(|table| top + table.start).chain([strip.rows.end]);
    let parts = starts.zip(ends).filter(|(start, end)| start < end);
    // In a strip that is mostly table, the rest may be a row of tall cells.
    let mut candidates =
        parts.filter_map(|(start, end)| classify_strip(rows, glyphs, Strip { rows: start..end, ..strip }));
    candidates.find(|(_, columns)| whole.is_some() || *columns == Columns::Certain).map(|(strip, _)| strip)
}

/// Sweeps down the page, narrowing each strip by every row until the text closes it.
fn find_empty_strips(rows: &[&[Span]]) -> Vec<Strip> {
    let mut open = Vec::<Strip>::new();
    let mut next = Vec::<Strip>::new();
    let mut closed = Vec::new();
    let mut gaps = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let min_width = WIDE_GAP * row.iter().map(|span| span.size).fold(10.0, f32::min);
        gaps.clear();
        let mut x = f32::NEG_INFINITY;
        for span in *row {
            gaps.push((x, span.x));
            x = x.max(span.end);
        }
        gaps.push((x, f32::INFINITY));

        open.push(Strip { x: f32::NEG_INFINITY, end: f32::INFINITY, rows: index..index });
        for strip in open.drain(..) {
            let from = gaps.partition_point(|(_, end)| *end <= strip.x);
            let mut continues = false;
            for (x, end) in gaps[from..].iter().take_while(|(x, _)| *x < strip.end) {
                let x = x.max(strip.x);
                let end = end.min(strip.end);
                if end - x < min_width {
                    continue;
                }
                continues |= x.is_finite() && end.is_finite() && end - x > 0.5 * (strip.end - strip.x);
                // Earlier strips come first, so a later one at the same position is redundant.
                let is_same = |a: f32, b: f32| a == b || (a - b).abs() < min_width;
                if next.len() < MAX_OPEN_STRIPS && !next.iter().any(|old| is_same(old.x, x) && is_same(old.end, end)) {
                    next.push(Strip { x, end, rows: strip.rows.start..index + 1 });
                }
            }
            if !continues && is_between_text(&strip) {
                closed.push(strip);
            }
        }
        std::mem::swap(&mut open, &mut next);
    }
    closed.extend(open.into_iter().filter(is_between_text));
    closed
}

fn is_between_text(strip: &Strip) -> bool {
    strip.x.is_finite() && strip.end.is_finite() && strip.rows.len() > 1
}

/// Removes the rows of a running header, a footer or the next heading, which only happen not to cross the strip.
fn trim_outliers(mut strip: Strip, rows: &[&[Span]]) -> Strip {
    if strip.rows.len() < 6 {
        return strip;
    }
    let Range { start, end } = strip.rows;
    let top = start + 1;
    let bottom = end - 1;
    // Elsewhere than at the top of the page, such a row is the heading of a column.
    strip.rows.start = Some(top).filter(|top| start == 0 && has_space_above(rows, top)).unwrap_or(start);
    strip.rows.end = (bottom - 1..=bottom).rev().find(|index| has_space_above(rows, index)).unwrap_or(end);

    // Short lines under the first column are not part of it if they were drawn after the last.
    let spans = || rows[strip.rows.clone()].iter().copied().flatten();
    let is_left = |span: &Span| span.x < strip.end;
    let starts_left = spans().min_by_key(|span| span.glyphs.start).is_some_and(is_left);
    let is_first_side = |span: &Span| is_left(span) == starts_left;
    let last_drawn = spans().filter(|span| !is_first_side(span)).map(|span| span.glyphs.start).max();
    let follows = |row: &&&[Span]| row.iter().all(|span| is_first_side(span) && Some(span.glyphs.start) > last_drawn);
    strip.rows.end -= rows[strip.rows.clone()].iter().rev().take(MAX_TRAILING_ROWS).take_while(follows).count();
    strip
}

fn classify_columns(strip: &Strip, rows: &[&[Span]], glyphs: &[Glyph]) -> Option<Columns> {
    let mut left = Vec::new();
    let mut right = Vec::new();
    let mut shared_rows = 0;
    for row in rows {
        let (before, after) = row.split_at(row.partition_point(|span| span.x < strip.end));
        left.extend(before.iter().max_by(|a, b| a.end.total_cmp(&b.end)));
        right.extend(after.first());
        shared_rows += usize::from(!before.is_empty() && !after.is_empty());
    }
    if !overlaps_vertically(&left, &right) || !overlaps_vertically(&right, &left) {
        return None;
    }
    let fewer = left.len().min(right.len());
    let left_side = SideStats::from_spans(&left, glyphs);
    let right_side = SideStats::from_spans(&right, glyphs);

    let is_prose = left_side.is_prose && right_side.is_prose;
    let is_staggered = shared_rows * 2 < fewer;
    if left_side.is_long && right_side.is_long && (is_prose || is_staggered) && fewer >= 6
        || left.iter().chain(&right).any(|span| span.table.is_some())
    {
        return Some(Columns::Certain);
    }
    // One loose line under a short heading leaves a strip too.
    if fewer == 1 && rows.len() < 6 {
        return None;
    }
    let mut drawn: Vec<_> = left.iter().chain(&right).map(|span| (span.glyphs.start, span.x < strip.end)).collect();
    drawn.sort_unstable();
    let changes_of_side = drawn.windows(2).filter(|pair| pair[0].1 != pair[1].1).count();
    // Some tables and forms are drawn column by column. Their cells are short and share baselines.
    let is_table = shared_rows * 10 >= fewer * 9
        && (left_side.is_narrow || right_side.is_narrow || !left_side.is_prose && !right_side.is_prose && fewer < 20);
    let is_paired = shared_rows == left.len().max(right.len()) && fewer >= 4;
    if is_table || is_paired && left.iter().chain(&right).all(|span| starts_sentence(glyphs, span)) {
        return None;
    }
    if changes_of_side == 1 && is_prose && left_side.is_long && right_side.is_long {
        return Some(Columns::Certain);
    }
    (changes_of_side <= (fewer / 3).max(1)).then_some(Columns::Likely)
}

/// Statistics of the spans along one side of a strip.
struct SideStats {
    is_long: bool,
    /// Lines of several words, most of them full.
    is_prose: bool,
    is_narrow: bool,
}

impl SideStats {
    fn from_spans(spans: &[&Span], glyphs: &[Glyph]) -> Self {
        let mut spans = spans.to_vec();
        spans.sort_by(|a, b| a.get_width_in_ems().total_cmp(&b.get_width_in_ems()));
        let usual = spans[spans.len() / 2].get_width_in_ems();
        let full = spans[spans.len() * 9 / 10].get_width_in_ems();
        let is_prose = usual >= 8.0
            && usual >= 0.85 * full
            && spans.iter().filter(|span| has_several_words(glyphs, span)).count() * 2 > spans.len();
        SideStats { is_long: usual >= LONG_LINE, is_prose, is_narrow: full < 8.0 }
    }
}

fn classify_strip(rows: &[&[Span]], glyphs: &[Glyph], strip: Strip) -> Option<(Strip, Columns)> {
    let strip = trim_outliers(strip, rows);
    classify_columns(&strip, &rows[strip.rows.clone()], glyphs).map(|columns| (strip, columns))
}

fn has_space_above(rows: &[&[Span]], index: &usize) -> bool {
    let above = &rows[index - 1][0];
    let below = &rows[*index][0];
    below.y - above.last_y > 2.2 * below.size.max(above.size)
}

/// Whether the last span of `upper` reaches down to the first span of `lower`.
fn overlaps_vertically(upper: &[&Span], lower: &[&Span]) -> bool {
    upper.last().zip(lower.first()).is_some_and(|(upper, lower)| upper.last_y + lower.size > lower.y)
}

/// Longer cells are paired, and none continues a sentence from the row above.
fn starts_sentence(glyphs: &[Glyph], span: &Span) -> bool {
    let first = glyphs[span.glyphs.start].character;
    first.is_uppercase() || first.is_numeric() || matches!(first, '$' | '€' | '£' | '¥')
}

/// Whether `span` has at least three words, unlike a timestamp or an id.
fn has_several_words(glyphs: &[Glyph], span: &Span) -> bool {
    let starts_word = |pair: &&[Glyph]| {
        is_unspaced(pair[1].character)
            || pair[1].x - pair[0].get_right_edge() > 0.15 * span.size && pair[1].character.is_alphabetic()
    };
    glyphs[span.glyphs.clone()].windows(2).filter(starts_word).nth(1).is_some()
}
