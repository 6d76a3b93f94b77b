//! The text of neighbouring spans: word breaks, accents, overprinting and right-to-left order.

use unicode_normalization::UnicodeNormalization;

use super::graphics::{Glyph, UNKNOWN};
use super::script::{is_mark, is_right_to_left, is_unspaced, reorder_bidirectional_text, to_combining_accent};
use super::spans::Span;
use crate::common::formatting::VerticalAlign;

/// Wider than any kerning, narrower than any space.
const WORD_GAP: f32 = 0.125;
/// Justified Chinese and Japanese is spread between any two characters.
const UNSPACED_WORD_GAP: f32 = 0.6;

/// Returns the text of `spans`, which are on one row and sorted from left to right.
pub fn extract_text(spans: &[Span], glyphs: &[Glyph]) -> String {
    let mut text = String::with_capacity(spans.iter().map(|span| span.glyphs.len() * 5 / 4).sum());
    match spans {
        [only] => append_glyphs(&glyphs[only.glyphs.clone()], &mut text),
        _ => append_glyphs(&merge_spans(spans, glyphs), &mut text),
    }
    if text.is_ascii() {
        return text;
    }
    if text.chars().any(is_right_to_left) {
        let mut characters: Vec<char> = text.chars().collect();
        reorder_bidirectional_text(&mut characters);
        text = characters.into_iter().collect();
    }
    if text.chars().any(is_mark) { text.nfc().collect() } else { text }
}

/// Returns the text of consecutive `glyphs`.
pub fn convert_glyphs_to_string(glyphs: &[Glyph]) -> String {
    let mut text = String::new();
    append_glyphs(glyphs, &mut text);
    text
}

/// Spans that overlap are one text drawn twice, pieces of one text drawn in turns, or two texts on top of each other.
fn merge_spans(spans: &[Span], glyphs: &[Glyph]) -> Vec<Glyph> {
    let mut merged = Vec::new();
    let mut first = 0;
    let mut end = f32::MIN;
    for (index, span) in spans.iter().enumerate() {
        end = end.max(span.end);
        if spans.get(index + 1).is_some_and(|next| next.x < end - 0.1 * next.size) {
            continue;
        }
        let mut overlapping: Vec<_> = spans[first..=index].iter().map(|span| &glyphs[span.glyphs.clone()]).collect();
        first = index + 1;
        if let Some(interleaved) = (overlapping.len() > 1).then(|| interleave_spans(&overlapping)).flatten() {
            merged.extend(interleaved);
            continue;
        }
        overlapping.dedup_by(|a, b| a.len() == b.len() && a.iter().zip(*b).all(|(a, b)| a.is_duplicate_of(b)));
        for (index, span) in overlapping.into_iter().enumerate() {
            merged.push(Glyph { has_space_before: index > 0, ..span[0] });
            merged.extend(&span[1..]);
        }
    }
    merged
}

/// Returns the glyphs of `spans` from left to right without duplicates, or `None` if different letters overlap.
fn interleave_spans(spans: &[&[Glyph]]) -> Option<Vec<Glyph>> {
    let mut sorted = spans.concat();
    sorted.sort_by(|a, b| a.x.total_cmp(&b.x));
    let mut kept: Vec<Glyph> = Vec::new();
    let mut collisions = 0;
    for glyph in sorted {
        if kept.iter().rev().take(3).any(|earlier| glyph.is_duplicate_of(earlier)) {
            continue;
        }
        collisions += usize::from(kept.last().is_some_and(|last| overlaps_previous_glyph(&glyph, last)));
        let has_gap = kept.last().is_some_and(|last| glyph.x - last.get_right_edge() > 0.03 * glyph.size);
        kept.push(Glyph { has_space_before: glyph.has_space_before && has_gap, ..glyph });
    }
    (collisions * 50 <= kept.len()).then_some(kept)
}

fn append_glyphs(glyphs: &[Glyph], text: &mut String) {
    let spacing = measure_letter_spacing(glyphs);
    let mut previous: Option<&Glyph> = None;
    let mut end = f32::MIN;
    let mut accent_for_next = None;
    let mut last_digit: Option<&Glyph> = None;
    for (index, glyph) in glyphs.iter().enumerate() {
        let mut character = glyph.character;
        if previous.is_some_and(|previous| glyph.is_duplicate_of(previous)) {
            continue;
        }
        if let Some(accent) = to_combining_accent(character) {
            let middle = glyph.x + glyph.width / 2.0;
            let is_under =
                |base: &Glyph| base.character.is_alphabetic() && (base.x..base.get_right_edge()).contains(&middle);
            if glyphs.get(index + 1).is_some_and(is_under) {
                accent_for_next = Some(accent);
                continue;
            }
            character = if previous.is_some_and(is_under) { accent } else { character };
        }
        match last_digit.and_then(|digit| convert_shifted_digit(digit, glyph)) {
            Some(shifted) => character = shifted,
            None if matches!(character, '.' | ',') && !glyph.has_space_before => {}
            None => last_digit = character.is_ascii_digit().then_some(glyph),
        }
        if let Some(previous) = previous {
            let is_unspaced = !character.is_ascii() && is_unspaced(character) && is_unspaced(previous.character);
            let min_gap = if is_unspaced { UNSPACED_WORD_GAP } else { WORD_GAP + spacing };
            if character == UNKNOWN && previous.character == UNKNOWN {
                // A run of unmapped glyphs becomes one replacement character.
                end = glyph.get_right_edge();
                continue;
            }
            if glyph.has_space_before || glyph.x - end > min_gap * glyph.size.max(previous.size.min(1.5 * glyph.size)) {
                text.push(' ');
            }
        }
        match accent_for_next.take() {
            Some(accent) => text.extend([if character == 'ı' { 'i' } else { character }, accent]),
            None => text.push(character),
        }
        end = if glyph.has_space_before { glyph.get_right_edge() } else { end.max(glyph.get_right_edge()) };
        previous = Some(glyph);
    }
}

/// Returns the superscript or subscript form of `glyph` if it is raised or lowered relative to the preceding `digit`.
fn convert_shifted_digit(digit: &Glyph, glyph: &Glyph) -> Option<char> {
    let rise = digit.y - glyph.y;
    if glyph.size > 0.85 * digit.size || (-0.1 * digit.size..0.15 * digit.size).contains(&rise) {
        return None;
    }
    VerticalAlign::from_rise(rise).convert_character(glyph.character)
}

/// The gap between the letters of a spread-out heading, which must not be taken for spaces; else 0.
fn measure_letter_spacing(glyphs: &[Glyph]) -> f32 {
    let gaps = || {
        let pairs = glyphs.windows(2).filter(|pair| pair.iter().all(|glyph| glyph.character.is_alphabetic()));
        pairs.map(|pair| {
            if pair[1].has_space_before { f32::MAX } else { (pair[1].x - pair[0].get_right_edge()) / pair[0].size }
        })
    };
    // A few tightly spaced letters are enough to rule out letter spacing.
    if gaps().take(8).filter(|gap| *gap < 0.05).nth(2).is_some() {
        return 0.0;
    }
    let mut gaps: Vec<f32> = gaps().collect();
    gaps.sort_by(f32::total_cmp);
    let [_, _, .., widest] = gaps[..] else { return 0.0 };
    let usual = gaps[gaps.len() / 2];
    // Evenly spread single letters may be just that.
    let has_words = widest > usual + WORD_GAP && usual < 0.6;
    if gaps[gaps.len() / 4] > 0.05 && (usual < 0.2 || has_words) { usual } else { 0.0 }
}

fn overlaps_previous_glyph(glyph: &Glyph, last: &Glyph) -> bool {
    last.get_right_edge() - glyph.x > 0.5 * last.width.min(glyph.width).max(0.2 * glyph.size)
        && !is_mark(last.character)
        && !is_mark(glyph.character)
}
