//! Selection of the lines of a definition that does not fit its token budget.

use std::ops::RangeInclusive;

use eyes_rank::{LONG_LINE_BYTES, Matcher, Scorer};
use eyes_text::{LineSet, estimate_tokens};

use super::units::{PartitionedFile, Unit};
use crate::lexical::LineKind;

/// The tokens of the row that marks a gap. A gap that would save fewer is not made.
pub const GAP_TOKENS: usize = 10;
/// The number of lines of a doc comment that an excerpt starts with.
const SUMMARY_LINES: usize = 3;
/// The token budget of the best-matching part of a long doc comment.
const DOC_WINDOW_TOKENS: usize = 120;
/// The number of lines of a signature that an excerpt always includes.
const SIGNATURE_LINES: u64 = 4;
/// The factor on the score of a comment line, so that excerpts prefer code.
const COMMENT_WEIGHT: f32 = 0.4;
/// The score of a line without a match, so that a window of code beats a window of comments.
const CODE_LINE_SCORE: f32 = 0.05;
/// A body with this many times the token budget is shown by a short window and `SCATTERED_LINES` other lines.
const VERY_LONG_FACTOR: usize = 3;
const SCATTERED_LINES: usize = 4;
const MAX_SINGLE_LINE_BYTES: usize = 200;

/// Computes the costs and the excerpts of the units of one file.
pub struct Excerpter<'a> {
    pub file: &'a PartitionedFile<'a>,
    /// The lines that can be shown. The others cost nothing and score nothing.
    pub visible_lines: &'a LineSet,
    /// The tokens that a line's label adds.
    pub label_tokens: usize,
}

impl Excerpter<'_> {
    /// Returns the tokens that `lines` take in a reply.
    pub fn count_tokens(&self, lines: impl Iterator<Item = u64>) -> usize {
        lines.map(|number| self.count_line_tokens(number)).sum()
    }

    fn count_line_tokens(&self, number: u64) -> usize {
        if !self.visible_lines.contains(number) {
            return 0;
        }
        let line = self.file.get_line(number);
        self.label_tokens + estimate_tokens(&line[..line.floor_char_boundary(LONG_LINE_BYTES)])
    }

    /// Returns the signature, and the start of the doc comment or the docstring.
    pub fn select_header_lines(&self, unit: &Unit) -> LineSet {
        let signature_end = unit.definition.map_or(unit.signature_line, |index| {
            let signature = &self.file.parsed.text[self.file.parsed.definitions[index].signature.clone()];
            unit.signature_line + (signature.matches('\n').count() as u64).min(SIGNATURE_LINES - 1)
        });
        let mut lines = LineSet::from_range(unit.signature_line, signature_end.min(unit.last_line));
        let docstring = (signature_end + 1..=unit.last_line).take(SUMMARY_LINES);
        for number in docstring.take_while(|number| self.file.get_line_kind(*number) == LineKind::Comment) {
            lines.add(number, number);
        }
        let mut prefix = unit.first_line..unit.signature_line;
        // The summary ends at the first line without text, except for an opening `/**`.
        let has_text =
            |number: &u64| *number == unit.first_line || self.file.get_line(*number).contains(char::is_alphanumeric);
        let summary: Vec<u64> = prefix.clone().take_while(has_text).take(SUMMARY_LINES).collect();
        summary.iter().for_each(|number| lines.add(*number, *number));
        prefix.start += summary.len() as u64;
        if !prefix.is_empty() && self.count_tokens(prefix.clone()) <= 2 * GAP_TOKENS {
            lines.add(prefix.start, prefix.end - 1);
        }
        lines
    }

    /// Returns all lines of `unit` if they fit `max_tokens`; otherwise its head and its best contiguous window.
    pub fn select_lines(&self, unit: &Unit, max_tokens: usize, matcher: &mut Matcher<'_>, scorer: &Scorer) -> LineSet {
        if self.count_tokens(unit.first_line..=unit.last_line) <= max_tokens + GAP_TOKENS {
            return LineSet::from_range(unit.first_line, unit.last_line);
        }
        let mut lines = self.select_header_lines(unit);
        let body_start = lines.get_last_line().unwrap_or(unit.signature_line) + 1;
        let window_tokens = max_tokens.saturating_sub(self.count_tokens(lines.lines()));
        if let Some(spare_tokens) = window_tokens.checked_sub(self.count_tokens(body_start..=unit.last_line)) {
            // Only the doc comment is too long, so its best part fills part of the remaining budget.
            let comment = unit.first_line..=unit.signature_line - 1;
            let window = self.find_best_window(comment, spare_tokens.min(DOC_WINDOW_TOKENS), matcher, scorer);
            let added = window
                .into_iter()
                .chain(std::iter::once(body_start..=unit.last_line))
                .filter(|range| !range.is_empty());
            return lines.union(&added.map(RangeInclusive::into_inner).collect());
        }
        // What a question is about is spread over a very long body, so the window leaves tokens for single lines.
        let is_very_long = self.count_tokens(body_start..=unit.last_line) > VERY_LONG_FACTOR * max_tokens;
        let window_tokens = if is_very_long { window_tokens / 3 } else { window_tokens };
        let Some(window) = self.find_best_window(body_start..=unit.last_line, window_tokens, matcher, scorer) else {
            return lines;
        };
        if is_very_long {
            let outside = (body_start..=unit.last_line).filter(|number| !window.contains(number));
            let best_lines = self.rank_lines(outside, matcher, scorer).into_iter().take(SCATTERED_LINES);
            best_lines.for_each(|number| lines.add(number, number));
        }
        let (mut first, mut last) = window.into_inner();
        if self.count_tokens(body_start..first) <= 2 * GAP_TOKENS {
            first = body_start;
        }
        if self.count_tokens(last + 1..=unit.last_line) <= 2 * GAP_TOKENS {
            last = unit.last_line;
        }
        lines.add(first, last);
        lines
    }

    /// Returns those of `lines` that match the query and are neither too long nor a lone name, best first.
    pub fn rank_lines(&self, lines: impl Iterator<Item = u64>, matcher: &mut Matcher<'_>, scorer: &Scorer) -> Vec<u64> {
        let short_lines = lines.filter(|number| {
            let line = self.file.get_line(*number).trim_ascii();
            line.len() <= MAX_SINGLE_LINE_BYTES && line.contains([' ', '('])
        });
        let mut scored: Vec<_> = short_lines.map(|number| (self.score_line(number, matcher, scorer), number)).collect();
        scored.retain(|(score, _)| *score > CODE_LINE_SCORE);
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.into_iter().map(|(_, number)| number).collect()
    }

    /// Returns the earliest window of `lines` that fits `max_tokens` and has the highest total score.
    fn find_best_window(
        &self,
        lines: RangeInclusive<u64>,
        max_tokens: usize,
        matcher: &mut Matcher<'_>,
        scorer: &Scorer,
    ) -> Option<RangeInclusive<u64>> {
        let costs: Vec<usize> = lines.clone().map(|number| self.count_line_tokens(number)).collect();
        let scores: Vec<f32> = lines.clone().map(|number| self.score_line(number, matcher, scorer)).collect();
        let mut best = None;
        let mut best_score = 0.0;
        let mut start = 0;
        let mut cost = 0;
        let mut score = 0.0;
        for end in 0..costs.len() {
            cost += costs[end];
            score += scores[end];
            while cost > max_tokens {
                cost -= costs[start];
                score -= scores[start];
                start += 1;
            }
            if start <= end && score > best_score + CODE_LINE_SCORE / 2.0 {
                best_score = score;
                best = Some(lines.start() + start as u64..=lines.start() + end as u64);
            }
        }
        best
    }

    fn score_line(&self, number: u64, matcher: &mut Matcher<'_>, scorer: &Scorer) -> f32 {
        if !self.visible_lines.contains(number) {
            return 0.0;
        }
        let score = scorer.score_counts(&matcher.count_terms(self.file.get_line(number)), 1.0);
        if self.file.get_line_kind(number) == LineKind::Code { score + CODE_LINE_SCORE } else { score * COMMENT_WEIGHT }
    }
}
