//! The second pass: a score for each line in or near a shortlisted window.

use std::collections::VecDeque;

use eyes_text::{Block, LineId, compute_excerpt_range, estimate_tokens};

use super::LONG_LINE_BYTES;
use super::file::FileMetadata;
use super::headings::HeadingStack;
use super::shortlist::Shortlist;
use crate::bm25::Scorer;
use crate::query::{Matcher, Query, TermCounts, TermId};

/// The length of a long sentence. A longer line is penalised; a shorter one gets no bonus.
const TYPICAL_LINE_TOKENS: f32 = 50.0;
/// The decay distance in tokens and the weight of each context scale: a paragraph, and a topic.
const CONTEXT_SCALES: [(f32, f32); 2] = [(80.0, 2.0), (500.0, 1.5)];
/// The factor on the decay distance towards earlier lines. An answer usually follows the words of its question.
const BACKWARD_DECAY_RATIO: f32 = 0.6;
/// Context is scored as a short text, so that several distinct terms outscore one repeated term.
const CONTEXT_RELATIVE_LENGTH: f32 = 0.2;
/// The distance in tokens that a blank line adds, as it separates paragraphs.
const BLANK_LINE_DISTANCE: f32 = 30.0;
/// The distance in tokens that a line break adds.
const LINE_BREAK_DISTANCE: f32 = 4.0;
const HEADING_WEIGHT: f32 = 0.6;
const FILE_NAME_WEIGHT: f32 = 1.5;

/// A line with its matches and its score.
pub struct ScoredLine {
    pub id: LineId,
    /// The text, truncated to [`LONG_LINE_BYTES`].
    pub text: Box<str>,
    pub counts: TermCounts,
    pub heading_level: Option<u8>,
    /// The tokens of `text` without a label, or 0 for a blank line.
    pub token_count: usize,
    /// The byte offset of the best match, if the line was truncated.
    pub focus: Option<usize>,
    pub score: f32,
}

/// Returns whether `next` directly follows `previous` in the same file.
pub fn are_adjacent(previous: &ScoredLine, next: &ScoredLine) -> bool {
    previous.id.file == next.id.file && previous.id.line + 1 == next.id.line
}

/// Counts the terms and the tokens of each line of `block`. The scores are left at 0.
pub fn analyze_lines(block: Block<'_>, file: &FileMetadata<'_>, query: &Query, scorer: &Scorer) -> Vec<ScoredLine> {
    let mut matcher = query.create_matcher();
    let syntax = file.detect_syntax();
    let mut lines = Vec::new();
    for (id, full_text) in block.lines() {
        let focus = (full_text.len() > LONG_LINE_BYTES).then(|| find_focus_offset(full_text, &mut matcher, scorer));
        let text = &full_text[compute_excerpt_range(full_text, LONG_LINE_BYTES, focus.unwrap_or(0))];
        lines.push(ScoredLine {
            id,
            text: text.into(),
            counts: matcher.count_terms(text),
            heading_level: file.get_heading_level(syntax, id.line, text),
            token_count: if full_text.trim().is_empty() { 0 } else { estimate_tokens(text).max(1) },
            focus,
            score: 0.0,
        });
    }
    lines
}

/// Returns the byte offset of the best-scoring cluster of matches in a long `line`.
pub fn find_focus_offset(line: &str, matcher: &mut Matcher<'_>, scorer: &Scorer) -> usize {
    let mut cluster = VecDeque::<(usize, TermId)>::new();
    let mut counts = TermCounts::default();
    let mut best_score = 0.0;
    let mut best_offset = 0;
    matcher.find_terms(line, |offset, term| {
        cluster.push_back((offset, term));
        counts.add(term, 1.0);
        while let Some((_, expired)) = cluster.pop_front_if(|(start, _)| *start + LONG_LINE_BYTES / 3 < offset) {
            counts.add(expired, -1.0);
        }
        let score = scorer.score_counts(&counts, 1.0);
        if score > best_score {
            best_score = score;
            best_offset = cluster[0].0;
        }
    });
    best_offset
}

/// Sets the score of each of `lines`, which must be adjacent and not empty.
pub fn score_lines(lines: &mut [ScoredLine], shortlist: &Shortlist) {
    let Shortlist { windows, scorer, file_name_scores, file_weights } = shortlist;
    let file = lines[0].id.file;
    let mut headings = HeadingStack::default();
    for line in &mut *lines {
        if let Ok(index) = windows.binary_search_by_key(&line.id, |window| window.first_line) {
            headings = windows[index].enclosing_headings.clone();
        }
        if let Some(level) = line.heading_level {
            headings.push_heading(level, &line.counts);
        }
        line.score = scorer.score_counts(&line.counts, (line.token_count as f32 / TYPICAL_LINE_TOKENS).max(1.0))
            + HEADING_WEIGHT * scorer.score_counts(&headings.sum_counts(), 1.0)
            + FILE_NAME_WEIGHT * file_name_scores[file];
    }
    for (decay_distance, weight) in CONTEXT_SCALES {
        add_context_scores(lines, scorer, decay_distance, weight);
    }
    lines.iter_mut().for_each(|line| line.score *= file_weights[file]);
}

fn add_context_scores(lines: &mut [ScoredLine], scorer: &Scorer, decay_distance: f32, weight: f32) {
    let term_count = scorer.term_weights().len();
    let mut contexts = vec![0.0; lines.len() * term_count];
    accumulate_context(lines.iter().zip(contexts.chunks_mut(term_count)), decay_distance, term_count, true);
    let backward = lines.iter().zip(contexts.chunks_mut(term_count)).rev();
    accumulate_context(backward, decay_distance * BACKWARD_DECAY_RATIO, term_count, false);
    for (line, context) in lines.iter_mut().zip(contexts.chunks(term_count)) {
        let frequencies = (0..=TermId::MAX).zip(context.iter().copied());
        line.score += weight * scorer.score_frequencies(frequencies, CONTEXT_RELATIVE_LENGTH);
    }
}

/// Adds to each line's context the term frequencies of the preceding lines, decayed exponentially by token distance.
fn accumulate_context<'a>(
    lines: impl Iterator<Item = (&'a ScoredLine, &'a mut [f32])>,
    decay_distance: f32,
    term_count: usize,
    includes_own_terms: bool,
) {
    let mut carried = vec![0.0; term_count];
    for (line, context) in lines {
        let length =
            if line.token_count == 0 { BLANK_LINE_DISTANCE } else { line.token_count as f32 + LINE_BREAK_DISTANCE };
        // The decay from one end of the line to its midpoint.
        let decay = (-length / decay_distance / 2.0).exp();
        for (frequency, carried) in context.iter_mut().zip(&mut carried) {
            *frequency += *carried * decay;
            *carried *= decay * decay;
        }
        for (term, count) in line.counts.iter() {
            context[usize::from(term)] += if includes_own_terms { count * decay } else { 0.0 };
            carried[usize::from(term)] += count * decay;
        }
    }
}
