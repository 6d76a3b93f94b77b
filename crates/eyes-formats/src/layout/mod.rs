//! Converts glyphs to lines in reading order. It uses only geometry, and is independent of the PDF format.
//!
//! `glyphs -> spans -> ruled tables -> columns -> rows of cells -> lines`. Distances are in ems of the text at hand.

mod cells;
mod columns;
mod crossing;
mod fractions;
pub mod graphics;
mod grid;
mod merged;
mod row_spans;
pub mod script;
mod spans;
mod strikethrough;
mod strokes;
mod words;

use std::cmp::Reverse;

use graphics::{Glyph, PageGraphics};
use grid::Grids;
use script::{is_mostly_right_to_left, is_right_to_left};
use spans::Span;

/// A line of text in reading order.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Line {
    pub text: String,
    /// The size of its letters; 0 for a table row or a comment.
    pub size: f32,
    pub heading: Option<u8>,
    /// The y coordinate of the baseline, for a horizontal line outside ruled tables.
    pub baseline: Option<f32>,
    /// The margin that the line is in, if it is repeated on other pages.
    pub margin: Option<Margin>,
    /// Whether the text was recognised in an image.
    pub is_ocr: bool,
}

/// The top or bottom margin of a page.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Margin {
    Header,
    Footer,
}

impl Line {
    /// Creates a line that has no font size.
    pub fn from_text(text: String) -> Self {
        Line { text, ..Line::default() }
    }
}

/// The text of a page that runs in one direction.
struct TextLayer<'g> {
    glyphs: &'g [Glyph],
    is_right_to_left: bool,
    /// The lines of each ruled table.
    tables: Vec<Vec<Line>>,
}

/// Converts `graphics` to lines. The direction with the most text comes first, then margin notes and axis labels.
pub fn lay_out_page(mut graphics: PageGraphics) -> Vec<Line> {
    spans::rotate_stacked_glyphs(&mut graphics.glyphs);
    if !graphics.glyphs.is_sorted_by_key(|glyph| glyph.direction) {
        graphics.glyphs.sort_by_key(|glyph| glyph.direction);
    }
    let mut directions: Vec<_> = graphics.glyphs.chunk_by(|a, b| a.direction == b.direction).collect();
    directions.sort_by_key(|glyphs| Reverse(glyphs.len()));

    let mut lines = Vec::new();
    for (index, glyphs) in directions.into_iter().enumerate() {
        let characters = || glyphs.iter().map(|glyph| glyph.character);
        let is_right_to_left = characters().any(is_right_to_left) && is_mostly_right_to_left(characters());
        let rules = if index == 0 { &graphics.rules[..] } else { &[] };
        let grids = Grids::from_rules(rules, glyphs[0].direction);
        let spans = spans::split_spans(glyphs, &grids);
        let mut strokes = strokes::find_horizontal_strokes(rules, &glyphs[0]);
        let flattened = fractions::flatten_fractions(glyphs, &spans, &mut strokes);
        let spans = flattened.as_ref().map_or(spans, |flattened| spans::split_spans(flattened, &grids));
        let glyphs = flattened.as_deref().unwrap_or(glyphs);
        let marked = strikethrough::insert_strikethrough_markers(glyphs, &spans, &strokes);
        let spans = marked.as_ref().map_or(spans, |marked| spans::split_spans(marked, &grids));
        let mut layer = TextLayer { glyphs: marked.as_deref().unwrap_or(glyphs), is_right_to_left, tables: Vec::new() };
        let spans = grids.build_tables(spans, &mut layer);
        columns::arrange_spans(spans, &mut layer, &mut lines);
    }
    lines
}

/// Sorts spans from top to bottom, and those that share a baseline from left to right.
fn group_rows(spans: &mut [Span]) -> Vec<&[Span]> {
    spans.sort_by(|a, b| a.y.total_cmp(&b.y));
    let mut rows = Vec::new();
    let mut rest = spans;
    while let Some(first) = rest.first() {
        // A superscript can come first, so the largest span so far defines the row's baseline.
        let mut main = first;
        let mut length = 1;
        for span in &rest[1..] {
            let reach = (0.45 * main.size.max(span.size)).min(0.7 * main.size.min(span.size));
            if span.y - main.y > reach || span.table.is_some() || main.table.is_some() {
                break;
            }
            main = if span.size > main.size { span } else { main };
            length += 1;
        }
        let (row, below) = rest.split_at_mut(length);
        row.sort_by(|a, b| a.x.total_cmp(&b.x));
        rows.push(&*row);
        rest = below;
    }
    rows
}
