//! Stacked fractions within a line of text, which become `1/2` and `(a+b)/2`. The search starts from their bars, so a
//! page without short lines pays nothing.

use std::collections::HashSet;
use std::ops::Range;

use super::graphics::Glyph;
use super::spans::Span;
use super::strokes::Stroke;
use super::words;

/// In points.
const LONGEST_BAR: f32 = 100.0;
/// More bars at the height of one span are hatching.
const MAX_PER_SPAN: usize = 50;
const MAX_TERM_GLYPHS: usize = 30;

struct Fraction<'s> {
    bar: &'s Stroke,
    above: Range<usize>,
    below: Range<usize>,
    /// A glyph of the surrounding line.
    beside: Glyph,
}

/// The glyphs with each fraction set on its line, if there is any. Their bars are taken out of `strokes`.
pub fn flatten_fractions(glyphs: &[Glyph], spans: &[Span], strokes: &mut Vec<Stroke>) -> Option<Vec<Glyph>> {
    let bars: Vec<_> = strokes.iter().copied().filter(|stroke| stroke.end - stroke.x < LONGEST_BAR).collect();
    let mut flat = Vec::new();
    let mut used = HashSet::new();
    let mut done = 0;
    for span in spans {
        let near = bars[bars.partition_point(|bar| bar.y < span.y - span.size)..].iter();
        let near = near.take(MAX_PER_SPAN).take_while(|bar| bar.y < span.y + span.size);
        let mut item: Vec<_> = near.filter_map(|bar| Fraction::from_bar(bar, span, glyphs)).collect();
        item.sort_by_key(|fraction| fraction.above.start);
        for fraction in item {
            let Some(before) = glyphs.get(done..fraction.above.start) else { continue };
            flat.extend(before);
            fraction.append_linear_form(glyphs, &mut flat);
            used.insert(get_stroke_key(fraction.bar));
            done = fraction.below.end;
            // Insert a space, so that the next character does not extend the denominator.
            if let Some(next) = glyphs.get(done).filter(|next| next.character.is_alphanumeric()) {
                flat.push(Glyph { has_space_before: true, ..*next });
                done += 1;
            }
        }
    }
    strokes.retain(|stroke| !used.contains(&get_stroke_key(stroke)));
    (done > 0).then(|| [&flat, &glyphs[done..]].concat())
}

impl<'s> Fraction<'s> {
    /// The fraction whose numerator starts in `span`.
    fn from_bar(bar: &'s Stroke, span: &Span, glyphs: &[Glyph]) -> Option<Self> {
        if bar.x > span.end || bar.end < span.x {
            return None;
        }
        let is_at_bar = |glyph: &Glyph| {
            (bar.x..bar.end).contains(&get_center_x(glyph)) && (glyph.y - bar.y).abs() < 1.2 * glyph.size
        };
        let term = |start: usize, is_above: bool| {
            let of_term = |glyph: &&Glyph| is_at_bar(glyph) && (glyph.y < bar.y) == is_above;
            let length = glyphs[start..].iter().take(MAX_TERM_GLYPHS).take_while(of_term).count();
            let is_level = |glyph: &Glyph| (glyph.y - glyphs[start].y).abs() < 0.1 * glyph.size;
            Some(start..start + length)
                .filter(|term| (1..MAX_TERM_GLYPHS).contains(&length) && glyphs[term.clone()].iter().all(is_level))
        };
        let start =
            span.glyphs.start + glyphs[span.glyphs.clone()].partition_point(|glyph| get_center_x(glyph) < bar.x);
        let above = term(start, true)?;
        let below = term(above.end, false)?;
        let neighbours = [glyphs[..start].last(), glyphs.get(below.end)];
        // A table's border has no text level with it.
        let is_on_line = |glyph: &&Glyph| {
            (0.1..0.5).contains(&((glyph.y - bar.y) / glyph.size))
                && (bar.x - glyph.get_right_edge()).max(glyph.x - bar.end) < 1.5 * glyph.size
        };
        let beside = *neighbours.into_iter().flatten().find(is_on_line)?;
        // An index or a radical sign, which the terms have left out.
        let is_left_out = |glyph: &Glyph| {
            (bar.x..bar.end).contains(&get_center_x(glyph)) && (glyph.y - bar.y).abs() < 1.8 * beside.size
        };
        (!neighbours.into_iter().flatten().any(is_left_out)).then_some(Fraction { bar, above, below, beside })
    }

    /// Appends the fraction in linear form, with its characters spread over the width of the bar.
    fn append_linear_form(&self, glyphs: &[Glyph], flat: &mut Vec<Glyph>) {
        let [above, below] = [&self.above, &self.below].map(|term| format_term(&glyphs[term.clone()]));
        let text = format!("{above}/{below}");
        let width = (self.bar.end - self.bar.x) / text.chars().count() as f32;
        // A whole number may come before it.
        let is_apart = flat.last().is_some_and(|last| last.character.is_alphanumeric());
        flat.extend(text.chars().enumerate().map(|(index, character)| {
            let x = self.bar.x + width * index as f32;
            Glyph { x, width, character, has_space_before: index == 0 && is_apart, ..self.beside }
        }));
    }
}

/// In brackets unless it is one number or one word.
fn format_term(term: &[Glyph]) -> String {
    let text = words::convert_glyphs_to_string(term);
    let is_number = text.chars().all(|item| item.is_numeric() || matches!(item, '.' | ','));
    if term.len() == 1 || is_number || text.chars().all(char::is_alphabetic) { text } else { format!("({text})") }
}

fn get_stroke_key(stroke: &Stroke) -> [u32; 2] {
    [stroke.x, stroke.y].map(f32::to_bits)
}

fn get_center_x(glyph: &Glyph) -> f32 {
    glyph.x + glyph.width / 2.0
}
