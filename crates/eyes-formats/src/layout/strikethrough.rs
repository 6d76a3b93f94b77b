//! Struck-through text. PDF has no such style: a line is drawn through the letters, and starts and ends with them.

use super::graphics::Glyph;
use super::spans::Span;
use super::strokes::Stroke;
use crate::common::formatting::STRIKETHROUGH_MARKER;

/// The range of a strikethrough line's height above the baseline, in ems.
const LOWEST: f32 = 0.17;
const HIGHEST: f32 = 0.45;
/// A strike may take in the space next to its text.
const OVERHANG: f32 = 0.7;
/// More lines through one span are hatching.
const MAX_PER_SPAN: usize = 200;

/// The glyphs with marks around those that are struck, if any is.
pub fn insert_strikethrough_markers(glyphs: &[Glyph], spans: &[Span], strokes: &[Stroke]) -> Option<Vec<Glyph>> {
    let struck = find_struck_glyphs(glyphs, spans, strokes);
    if struck.is_empty() {
        return None;
    }
    let continues =
        |a: &usize, b: &usize| a + 1 == *b && spans.binary_search_by_key(b, |span| span.glyphs.start).is_err();
    let mut marked = Vec::new();
    let mut done = 0;
    for run in struck.chunk_by(continues) {
        let first = run[0];
        let last = run[run.len() - 1];
        marked.extend(&glyphs[done..first]);
        marked.extend(create_marker_glyphs(glyphs[first]));
        marked.push(Glyph { has_space_before: false, ..glyphs[first] });
        marked.extend(&glyphs[first + 1..=last]);
        marked.extend(create_marker_glyphs(Glyph {
            x: glyphs[last].get_right_edge(),
            has_space_before: false,
            ..glyphs[last]
        }));
        done = last + 1;
    }
    marked.extend(&glyphs[done..]);
    Some(marked)
}

/// Creates zero-width marker glyphs, slightly offset so that the second is not removed as overprinting.
fn create_marker_glyphs(template: Glyph) -> impl Iterator<Item = Glyph> {
    STRIKETHROUGH_MARKER.chars().zip([(0.0, template.has_space_before), (0.01, false)]).map(
        move |(character, (shift, has_space_before))| Glyph {
            x: template.x + shift,
            width: 0.0,
            character,
            has_space_before,
            ..template
        },
    )
}

/// Returns the sorted indexes of the glyphs that a stroke strikes through.
fn find_struck_glyphs(glyphs: &[Glyph], spans: &[Span], strokes: &[Stroke]) -> Vec<usize> {
    let mut crossings = Vec::new();
    for span in spans {
        let first = strokes.partition_point(|stroke| stroke.y < span.y - HIGHEST * span.size);
        let at_height = (first..strokes.len()).take_while(|index| strokes[*index].y < span.y - LOWEST * span.size);
        let through =
            at_height.take(MAX_PER_SPAN).filter(|index| strokes[*index].x < span.end && strokes[*index].end > span.x);
        crossings.extend(through.map(|index| (index, span)));
    }
    crossings.sort_by_key(|(index, _)| *index);
    let mut struck = Vec::new();
    for crossed in crossings.chunk_by(|a, b| a.0 == b.0) {
        let stroke = &strokes[crossed[0].0];
        let size = crossed[0].1.size;
        let is_under =
            |index: &usize| (stroke.x..stroke.end).contains(&(glyphs[*index].x + glyphs[*index].width / 2.0));
        let under = || crossed.iter().flat_map(|(_, span)| span.glyphs.clone()).filter(is_under);
        let is_crossed =
            |index: &usize| (LOWEST..HIGHEST).contains(&((glyphs[*index].y - stroke.y) / glyphs[*index].size));
        // Exclude chart lines, which extend beyond the labels that they cross, and fraction bars.
        if under().any(|index| glyphs[index].x - stroke.x < OVERHANG * size)
            && under().any(|index| stroke.end - glyphs[index].get_right_edge() < OVERHANG * size)
            && under().filter(is_crossed).count() * 3 > under().count() * 2
            && under().any(|index| glyphs[index].character.is_alphanumeric())
        {
            struck.extend(under());
        }
    }
    struck.sort_unstable();
    struck.dedup();
    struck
}
