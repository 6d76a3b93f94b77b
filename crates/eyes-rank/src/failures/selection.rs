//! The choice of lines: those whose probability of explaining the failure is worth their tokens, as whole blocks.

use foldhash::HashMap;

use super::blocks::Block;
use super::eligibility::Eligibility;
use super::line::Line;
use super::report::Repeats;
use super::signals::Signals;

/// The probability per token below which a line is not shown.
const MIN_DENSITY: f32 = 1.0e-4;
/// The lower limit that applies when the lines above the first hold less than [`MIN_COVERAGE`] of the probability.
const MIN_UNCERTAIN_DENSITY: f32 = 0.5e-4;
const MIN_COVERAGE: f32 = 0.7;
/// The tokens charged for starting a passage, which fills small gaps and drops stray lines.
const PASSAGE_TOKENS: f32 = 30.0;
/// The tokens of `L123| ` and the line terminator.
const LINE_TOKENS: f32 = 5.0;
pub const BYTES_PER_TOKEN: f32 = 3.4;
/// The length to which a line with evidence of a failure is truncated, and that for any other line.
const MAX_EVIDENCE_BYTES: usize = 320;
const MAX_CONTEXT_BYTES: usize = 160;
/// A block with up to this many lines is shown whole or not at all.
const WHOLE_BLOCK_LINES: usize = 10;
/// The same limit for the likeliest block.
const WHOLE_BEST_BLOCK_LINES: usize = 20;
/// The factor by which the density threshold rises until the lines fit the token budget.
const THRESHOLD_GROWTH: f32 = 1.25;

/// Returns the length to which `line` is truncated.
pub fn get_max_bytes(line: &Line) -> usize {
    let is_evidence = line.has_signals(Signals::STRONG | Signals::WEAK) && !line.has_signals(Signals::PROPAGATION);
    if is_evidence { MAX_EVIDENCE_BYTES } else { MAX_CONTEXT_BYTES }
}

/// Estimates the tokens of `line` in a reply.
pub fn estimate_line_tokens(line: &Line) -> f32 {
    estimate_truncated_tokens(line, get_max_bytes(line))
}

/// Estimates the tokens of `line` when it is truncated to `max_bytes`.
pub fn estimate_truncated_tokens(line: &Line, max_bytes: usize) -> f32 {
    LINE_TOKENS + line.length.min(max_bytes) as f32 / BYTES_PER_TOKEN
}

/// The lines of a run with their probabilities, after repeats have been merged.
pub struct Candidates<'a> {
    lines: &'a [Line],
    /// For each line, the probability that a line drawn from the explanation is this one or a repeat of it.
    pub probabilities: Vec<f32>,
    /// For each line, whether it may be shown.
    is_eligible: Vec<bool>,
    /// One block of each identity, the likeliest first.
    pub blocks: Vec<&'a Block>,
    /// The occurrences of each repeated block or line, by the index of the line at which it is shown.
    pub repeats: HashMap<usize, Repeats>,
}

impl<'a> Candidates<'a> {
    /// Converts `scores` to probabilities, and merges the repeats of each block into one occurrence.
    pub fn new(lines: &'a [Line], blocks: &'a [Block], scores: &[f32], eligibility: Eligibility) -> Self {
        let Eligibility { is_eligible, is_in_block, .. } = eligibility;
        let probabilities = compute_softmax(scores, &is_eligible);
        let mut candidates =
            Self { lines, probabilities, is_eligible, blocks: Vec::new(), repeats: HashMap::default() };
        candidates.merge_repeated_blocks(blocks);
        candidates.merge_repeated_lines(&is_in_block);
        candidates
    }

    fn sum_probabilities(&self, block: &Block) -> f32 {
        self.probabilities[block.lines.clone()].iter().sum()
    }

    fn merge_repeated_blocks(&mut self, blocks: &'a [Block]) {
        let mut ranked: Vec<_> = blocks.iter().map(|block| (self.sum_probabilities(block), block)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut shown_by_identity = HashMap::<u64, &Block>::default();
        for (_, block) in ranked {
            let shown = *shown_by_identity.entry(block.identity).or_insert(block);
            self.count_occurrence(shown.lines.start, block.lines.start);
            if shown.lines == block.lines {
                self.blocks.push(block);
                continue;
            }
            for (target, source) in shown.lines.clone().zip(block.lines.clone()) {
                self.probabilities[target] += std::mem::take(&mut self.probabilities[source]);
            }
            self.is_eligible[block.lines.clone()].fill(false);
        }
    }

    /// Merges complaints outside blocks that have one identity, and other lines that have the same text.
    fn merge_repeated_lines(&mut self, is_in_block: &[bool]) {
        let keys: Vec<_> = (0..self.lines.len())
            .filter(|index| self.is_eligible[*index] && !is_in_block[*index])
            .filter_map(|index| Some((index, compute_repeat_key(&self.lines[index])?)))
            .collect();
        let mut best_by_key = HashMap::<u64, usize>::default();
        for &(index, key) in &keys {
            let best = best_by_key.entry(key).or_insert(index);
            if self.probabilities[index] > self.probabilities[*best] {
                *best = index;
            }
        }
        for (index, key) in keys {
            let best = best_by_key[&key];
            if self.lines[index].signals.is_suspect() {
                self.count_occurrence(best, index);
            }
            if index != best {
                self.probabilities[best] += std::mem::take(&mut self.probabilities[index]);
                self.is_eligible[index] = false;
            }
        }
    }

    fn count_occurrence(&mut self, shown_index: usize, index: usize) {
        self.repeats.entry(shown_index).or_default().add(Repeats::from_line(self.lines[index].number));
    }

    /// Returns the indexes of the lines to show, in order. They take about `max_tokens` at most.
    pub fn select_lines(&self, max_tokens: usize) -> Vec<usize> {
        let selected = self.select_dense_runs(MIN_DENSITY).into_iter().zip(&self.probabilities);
        let coverage: f32 = selected.map(|(is_selected, probability)| f32::from(is_selected) * probability).sum();
        let mut threshold = if coverage < MIN_COVERAGE { MIN_UNCERTAIN_DENSITY } else { MIN_DENSITY };
        loop {
            let mut is_selected = self.select_dense_runs(threshold);
            let has_dense_run = is_selected.contains(&true);
            self.extend_selection_to_blocks(&mut is_selected);
            let indexes: Vec<_> = (0..self.lines.len()).filter(|index| is_selected[*index]).collect();
            let token_count: f32 = indexes.iter().map(|index| estimate_line_tokens(&self.lines[*index])).sum();
            if indexes.is_empty() {
                return self.find_most_probable_line().into_iter().collect();
            }
            if token_count <= max_tokens as f32 || !has_dense_run {
                tracing::debug!(threshold, token_count, line_count = indexes.len(), "selected the lines of a failure");
                return indexes;
            }
            threshold *= THRESHOLD_GROWTH;
        }
    }

    fn find_most_probable_line(&self) -> Option<usize> {
        let eligible = (0..self.lines.len()).filter(|index| self.is_eligible[*index]);
        eligible.max_by(|a, b| self.probabilities[*a].total_cmp(&self.probabilities[*b]))
    }

    /// Finds the runs of lines that maximise probability less `threshold` per token, by the Viterbi algorithm.
    fn select_dense_runs(&self, threshold: f32) -> Vec<bool> {
        let opening_cost = threshold * PASSAGE_TOKENS;
        // The best total with the current line selected, less the best total without it.
        let mut advantage = -opening_cost;
        let mut advantages = Vec::with_capacity(self.lines.len());
        for (index, line) in self.lines.iter().enumerate() {
            let gain = self.probabilities[index] - threshold * estimate_line_tokens(line);
            // A run continues over blank lines for free, and over other ineligible lines at a small cost.
            let gap_cost = if line.has_signals(Signals::BLANK) { 0.0 } else { threshold };
            advantage = advantage.clamp(-opening_cost, 0.0) + if self.is_eligible[index] { gain } else { -gap_cost };
            advantages.push(advantage);
        }
        let mut is_selected = vec![false; self.lines.len()];
        let mut is_in_run = false;
        for (index, advantage) in advantages.into_iter().enumerate().rev() {
            is_in_run = advantage > if is_in_run { -opening_cost } else { 0.0 };
            is_selected[index] = is_in_run && self.is_eligible[index];
        }
        is_selected
    }

    /// Extends the selection to the whole of each short block that it touches, and to the key lines of a long one.
    fn extend_selection_to_blocks(&self, is_selected: &mut [bool]) {
        for (rank, block) in self.blocks.iter().enumerate() {
            if rank > 0 && !is_selected[block.lines.clone()].contains(&true) {
                continue;
            }
            let eligible = block.lines.clone().filter(|index| self.is_eligible[*index]);
            let max_line_count = if rank == 0 { WHOLE_BEST_BLOCK_LINES } else { WHOLE_BLOCK_LINES };
            if eligible.clone().count() <= max_line_count {
                eligible.for_each(|index| is_selected[index] = true);
                continue;
            }
            // A traceback has its exception last, and a chain of exceptions has its root cause last.
            let failures = eligible.filter(|index| self.lines[*index].signals.is_failure());
            let key_lines = failures.clone().take(3).chain(failures.rev().take(2));
            key_lines.chain([block.lines.start]).for_each(|index| is_selected[index] = true);
        }
    }
}

/// Short lines such as `}` repeat by chance, and belong to their neighbours.
fn compute_repeat_key(line: &Line) -> Option<u64> {
    const MIN_REPEAT_BYTES: usize = 12;
    if line.signals.is_suspect() {
        Some(line.compute_identity_hash())
    } else {
        (line.length >= MIN_REPEAT_BYTES).then_some(line.text_hash)
    }
}

fn compute_softmax(scores: &[f32], is_eligible: &[bool]) -> Vec<f32> {
    /// Keeps the exponentials clear of subnormal numbers, which are slow.
    const MIN_EXPONENT: f32 = -40.0;
    let eligible_scores = scores.iter().zip(is_eligible).map(|(score, is_eligible)| is_eligible.then_some(*score));
    let max_score = eligible_scores.clone().flatten().fold(f32::MIN, f32::max);
    let odds: Vec<_> =
        eligible_scores.map(|score| score.map_or(0.0, |score| (score - max_score).max(MIN_EXPONENT).exp())).collect();
    let total = odds.iter().sum::<f32>().max(1.0);
    odds.into_iter().map(|odds| odds / total).collect()
}
