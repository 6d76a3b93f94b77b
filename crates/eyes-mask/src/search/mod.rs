//! Regular expression search in masked text.
//!
//! A pattern must match as it would have before masking, as far as that reveals no secret. Each mask is therefore
//! replaced by a placeholder of the same format before matching. There are two placeholders for each mask, which
//! differ in every hidden character, and a line must match with both. A character class such as `[0-9a-f]` matches
//! both, whereas a literal matches at most one. Placeholders are derived from masked text alone.

mod pattern_syntax;
mod rewrite;

use std::ops::Range;

use memchr::{memchr, memchr_iter, memrchr};
use regex::{Regex, RegexBuilder};

pub(crate) use pattern_syntax::replace_hex_runs;
use rewrite::{Escapes, Rewriter, Variant};

use crate::finding::find_mask_spans;

/// A regular expression for masked text, matched within one line.
///
/// - A pattern for the format of an id matches the id's tag, and so do its first eight digits and the tag itself.
/// - The text of a mask is matched only by a pattern that names it: `\[token\]`, but not `token`.
/// - Text that a JSON string writes with escapes is matched both as written and decoded.
///
/// A whole id must first be replaced by its tag, with [`Masker::tag_pattern_ids`](crate::Masker::tag_pattern_ids).
#[derive(Debug, Clone)]
pub struct SearchPattern {
    regex: Regex,
    rewriter: Rewriter,
    /// The pattern spells out a part of a tag, so tags are also matched as written.
    names_tag: bool,
    /// Replacing masks by placeholders may create a match.
    can_match_placeholder: bool,
    /// Decoding JSON escapes may create a match.
    can_match_escape: bool,
}

/// A line that matches a [`SearchPattern`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LineMatch {
    /// The zero-based index of the line in the searched text.
    pub line_index: usize,
    /// The byte offset of the first match in the line.
    pub offset: usize,
}

impl SearchPattern {
    /// Compiles the regular expression `pattern`. A mask or tag in it stands for itself, not for a character class.
    pub fn new(pattern: &str, ignore_case: bool) -> Result<Self, regex::Error> {
        let rewriter = pattern_syntax::configure_rewriter(pattern, ignore_case);
        let source = pattern_syntax::expand_masks(pattern, &rewriter);
        Ok(Self {
            regex: RegexBuilder::new(&source).case_insensitive(ignore_case).multi_line(true).build()?,
            rewriter,
            names_tag: pattern_syntax::contains_tag_prefix(&source),
            can_match_placeholder: pattern_syntax::can_match_placeholder(&source),
            can_match_escape: pattern_syntax::can_match_escape(&source),
        })
    }

    /// Compiles a search for the substring `text`. It fails only if `text` exceeds the size limit of a [`Regex`].
    pub fn from_literal(text: &str, ignore_case: bool) -> Result<Self, regex::Error> {
        let mut pattern = String::new();
        let mut copied = 0;
        for span in find_mask_spans(text) {
            pattern.extend([&regex::escape(&text[copied..span.start]), &text[span.clone()]]);
            copied = span.end;
        }
        pattern.push_str(&regex::escape(&text[copied..]));
        Self::new(&pattern, ignore_case)
    }

    /// Returns this pattern for text in which no secret was masked, where `[key]` and `[token]` are the source's own.
    pub fn from_secret_free_text(&self) -> Self {
        Self { rewriter: Rewriter { keeps_secret_masks: true, ..self.rewriter }, ..self.clone() }
    }

    /// Returns whether the pattern matches a part of the text `[key]` or `[token]`, as `key` does.
    pub fn can_match_secret_mask(&self) -> bool {
        self.regex.is_match("[key] [token]")
    }

    /// Returns whether `line` matches.
    pub fn is_match(&self, line: &str) -> bool {
        self.find_match(line).is_some()
    }

    /// Returns the byte offset of a match in `line`.
    pub fn find_match(&self, line: &str) -> Option<usize> {
        let direct_match = self.regex.find(line).map(|found| found.range());
        if let Some(range) = direct_match.clone().filter(|range| self.names_tag || !self.touches_mask(line, range)) {
            return Some(range.start);
        }
        let has_masks = (direct_match.is_some() || self.can_match_placeholder) && self.rewriter.has_masks(line);
        let offset = has_masks.then(|| self.find_rewritten_match(line, Escapes::Keep)).flatten();
        offset.or_else(|| self.has_escapes(line).then(|| self.find_rewritten_match(line, Escapes::Decode))?)
    }

    /// Returns the matching lines of `text`, in order. This is much faster than [`Self::find_match`] on each line.
    pub fn find_lines(&self, text: &str) -> Vec<LineMatch> {
        let mut candidates = Vec::new();
        let needs_placeholders = self.can_match_placeholder && self.rewriter.has_masks(text);
        if !needs_placeholders || self.names_tag {
            self.collect_candidates(text, &mut candidates);
        }
        if needs_placeholders {
            self.collect_candidates(&self.rewriter.rewrite_text(text, Variant::Digits, Escapes::Keep), &mut candidates);
        }
        if self.has_escapes(text) {
            self.collect_candidates(
                &self.rewriter.rewrite_text(text, Variant::Digits, Escapes::Decode),
                &mut candidates,
            );
        }
        candidates.sort();
        candidates.dedup();

        let mut matches = Vec::with_capacity(candidates.len());
        let mut next_index = 0;
        let mut next_start = 0;
        for line_index in candidates {
            let start = skip_lines(text.as_bytes(), next_start, line_index - next_index);
            let end = find_line_end(text.as_bytes(), start);
            matches.extend(self.find_match(&text[start..end]).map(|offset| LineMatch { line_index, offset }));
            next_index = line_index + 1;
            next_start = end + 1;
        }
        matches
    }

    /// Appends the index of each line of `text` in which the regular expression matches.
    fn collect_candidates(&self, text: &str, candidates: &mut Vec<usize>) {
        let bytes = text.as_bytes();
        let mut line_index = 0;
        let mut from = 0;
        // After one match across a line end more are likely, and each could scan to the end of `text`.
        let mut is_line_by_line = false;
        while from < text.len() {
            let found =
                if is_line_by_line { Some(from..from) } else { self.regex.find_at(text, from).map(|m| m.range()) };
            let Some(found) = found else { break };
            let start = memrchr(b'\n', &bytes[from..found.start]).map_or(from, |newline| from + newline + 1);
            if start == text.len() {
                break;
            }
            let end = find_line_end(bytes, found.start);
            line_index += memchr_iter(b'\n', &bytes[from..start]).count();
            is_line_by_line |= found.end > end;
            if !is_line_by_line || self.regex.is_match(&text[start..end]) {
                candidates.push(line_index);
            }
            line_index += 1;
            from = end + 1;
        }
    }

    fn find_rewritten_match(&self, line: &str, escapes: Escapes) -> Option<usize> {
        let offset = self.regex.find(&self.rewriter.rewrite_text(line, Variant::Digits, escapes))?.start();
        let is_confirmed = self.regex.is_match(&self.rewriter.rewrite_text(line, Variant::Letters, escapes));
        is_confirmed.then(|| self.rewriter.to_source_offset(line, escapes, offset))
    }

    /// Returns whether `range` overlaps or adjoins a mask. A placeholder changes what `\b` matches next to it.
    fn touches_mask(&self, line: &str, range: &Range<usize>) -> bool {
        self.rewriter.find_masks(line).take_while(|mask| mask.start <= range.end).any(|mask| mask.end >= range.start)
    }

    fn has_escapes(&self, text: &str) -> bool {
        self.can_match_escape && self.rewriter.has_escapes(text)
    }
}

fn find_line_end(text: &[u8], from: usize) -> usize {
    memchr(b'\n', &text[from..]).map_or(text.len(), |newline| from + newline)
}

/// Returns the start of the line that is `line_count` lines after the one at `start`.
fn skip_lines(text: &[u8], mut start: usize, mut line_count: usize) -> usize {
    /// Counting line ends in a chunk is vectorised, and iterating over them is not.
    const CHUNK_BYTES: usize = 2048;
    while line_count > 16
        && let Some(chunk) = text.get(start..start + CHUNK_BYTES)
        && let chunk_line_count = memchr_iter(b'\n', chunk).count()
        && chunk_line_count < line_count
    {
        start += CHUNK_BYTES;
        line_count -= chunk_line_count;
    }
    (0..line_count).fold(start, |start, _| find_line_end(text, start) + 1)
}
