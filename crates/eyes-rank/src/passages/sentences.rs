//! Sentence boundaries in hard-wrapped prose, so that a passage does not start or end in mid-sentence.

use std::ops::Range;

use super::file::Syntax;
use super::scoring::ScoredLine;

/// A longer run of lines without a sentence terminator is a list or a log.
const MAX_SENTENCE_LINES: usize = 20;
/// A longer line was not hard-wrapped.
const MAX_WRAPPED_LINE_BYTES: usize = 200;

/// Returns, for each of the adjacent `lines`, the index range of the sentences that it is part of.
pub fn find_sentence_spans(lines: &[ScoredLine], syntax: Syntax) -> Vec<Range<usize>> {
    let texts: Vec<_> = lines.iter().map(|line| get_wrapped_text(line, syntax)).collect();
    (0..lines.len()).map(|index| find_span(&texts, index).unwrap_or(index..index + 1)).collect()
}

/// Returns the trimmed text of `line` if it can be hard-wrapped prose.
fn get_wrapped_text(line: &ScoredLine, syntax: Syntax) -> Option<&str> {
    let text = line.text.trim_ascii();
    let is_prose = syntax != Syntax::Data && line.heading_level.is_none() && !text.starts_with("```");
    (is_prose && (1..=MAX_WRAPPED_LINE_BYTES).contains(&text.len()) && !text.contains(['|', '\t'])).then_some(text)
}

fn find_span(texts: &[Option<&str>], index: usize) -> Option<Range<usize>> {
    texts[index]?;
    let last = (index..=index + MAX_SENTENCE_LINES)
        .find(|&line| is_boundary_line(texts, line, index) || !continues_on_next_line(texts, line))?;
    if !is_boundary_line(texts, last, index) && !texts[last].is_some_and(ends_sentence) {
        return None;
    }
    let first = (index.saturating_sub(MAX_SENTENCE_LINES)..=index)
        .rfind(|&line| line == 0 || is_boundary_line(texts, line, index) || !continues_on_next_line(texts, line - 1));
    Some(first.unwrap_or(index)..last + 1)
}

/// Returns whether `line` differs from `origin` and has a sentence boundary inside it.
fn is_boundary_line(texts: &[Option<&str>], line: usize, origin: usize) -> bool {
    line != origin && texts[line].is_some_and(has_inner_terminator)
}

fn continues_on_next_line(texts: &[Option<&str>], line: usize) -> bool {
    match (texts[line], texts.get(line + 1)) {
        (Some(text), Some(Some(next))) => !ends_sentence(text) && !starts_list_item(next),
        _ => false,
    }
}

fn ends_sentence(text: &str) -> bool {
    // Trailing digits are a footnote reference, unless they are the fractional part of a number.
    let without_digits = text.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_number = without_digits.trim_end_matches(['.', ':']).ends_with(|c: char| c.is_ascii_digit());
    let text = if is_number { text } else { without_digits };
    text.trim_end_matches(['"', '\'', '”', '’', ')', '*', '»', '」'])
        .ends_with(['.', '?', '!', ':', '。', '？', '！', '।'])
}

fn has_inner_terminator(text: &str) -> bool {
    text.contains(['。', '？', '！', '।'])
        || text.match_indices(['.', '?', '!']).any(|(offset, _)| is_terminator(text, offset))
}

/// Returns whether the punctuation at `offset` ends a sentence. After a capital or a single letter it ends an abbreviation.
fn is_terminator(text: &str, offset: usize) -> bool {
    let follows_word = text[..offset].chars().rev().take(2).all(|c| !c.is_uppercase() && !matches!(c, '.' | ' '));
    let next = text[offset + 1..].strip_prefix(' ');
    follows_word && next.is_some_and(|next| next.trim_start().starts_with(char::is_uppercase))
}

fn starts_list_item(text: &str) -> bool {
    let after_number = text.trim_start_matches(|c: char| c.is_ascii_digit());
    ["- ", "* ", "• ", ". ", ") "].iter().any(|marker| after_number.starts_with(marker))
}
