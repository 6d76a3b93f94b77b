//! From the parsed output of a run to its report.

use super::blocks::{Block, find_blocks};
use super::eligibility::Eligibility;
use super::features::{Feature, Weights, visit_features};
use super::line::Line;
use super::output::RunOutput;
use super::report::{Omitted, Repeats, Report, ReportLine, Verdict};
use super::selection::{Candidates, estimate_line_tokens, get_max_bytes};
use super::signals::Signals;
use super::steps::{Step, split_steps};
use super::verdict::{decide_verdict, find_failed_summary, find_passed_summary};
use super::weights::FITTED_WEIGHTS;

/// The tokens of source lines in a report when the caller sets no limit. Most reports end well before it.
pub const DEFAULT_MAX_TOKENS: usize = 2200;
const MIN_TOKENS_WITH_BASELINE: usize = 300;
/// Added to the score of a block that names the task's subject. The fitted tasks have no subject.
const SUBJECT_SCORE: f32 = 4.0;
/// Selected lines that are no further apart than this belong to one passage.
const MAX_GAP_LINES: usize = 8;
/// An earlier failure comes first if it has this fraction of the probability of the likeliest passage.
const MIN_CAUSE_RATIO: f32 = 0.2;
/// The first few failure lines of the first passage are truncated only at this length.
const MAIN_MESSAGE_COUNT: usize = 2;
const MAX_MAIN_MESSAGE_BYTES: usize = 600;
pub(super) const MAX_NEXT_FAILURES: usize = 3;
pub(super) const MAX_SUMMARY_LINE_BYTES: usize = 140;
/// The bytes of a reply about a run that did not fail, apart from its header and frame, and what its parts take.
const PASSED_REPORT_BYTES: usize = 222;
const FAILURE_COUNT_BYTES: usize = 62;
const WARNING_COUNT_BYTES: usize = 22;
const LABEL_BYTES: usize = 10;
const REPEATS_BYTES: usize = 22;
const PASSED_SUMMARY_LINE_BYTES: usize = 100;
const MAX_WARNING_LINE_BYTES: usize = 72;
/// A source label is left out if this fraction of the lines have it.
const MIN_PREFIX_FRACTION: f32 = 0.7;

/// The parameters of [`RunOutput::triage_failures`].
#[derive(Debug, Clone)]
pub struct TriageOptions {
    /// The approximate limit on the tokens of the report's lines.
    pub max_tokens: usize,
    /// The caller knows that the run failed, so output with no explicit failure is ranked too.
    pub expects_failure: bool,
    /// The weights of the linear model.
    pub weights: Weights,
}

impl Default for TriageOptions {
    fn default() -> Self {
        let mut weights = [0.0; Feature::ALL.len()];
        for (feature, weight) in FITTED_WEIGHTS {
            weights[*feature as usize] = *weight;
        }
        Self { max_tokens: DEFAULT_MAX_TOKENS, expects_failure: false, weights }
    }
}

impl RunOutput {
    /// Finds what failed.
    pub fn triage_failures(&self, options: &TriageOptions) -> Report {
        if !self.lines.iter().any(|line| line.has_signals(Signals::KNOWN)) {
            return self.build_report(options, options.max_tokens).0;
        }
        // A baseline frees tokens, which are not to be spent on less likely lines.
        let mut lines = self.lines.clone();
        lines.iter_mut().for_each(|line| line.signals -= Signals::KNOWN);
        let (_, token_count) = Self { lines, ..Self::default() }.build_report(options, options.max_tokens);
        self.build_report(options, token_count.max(MIN_TOKENS_WITH_BASELINE).min(options.max_tokens)).0
    }

    /// Returns the report and the estimated tokens of its passages and summary.
    fn build_report(&self, options: &TriageOptions, max_tokens: usize) -> (Report, usize) {
        let steps = split_steps(&self.lines);
        let blocks = find_blocks(&self.lines);
        let verdict = decide_verdict(&self.lines, &steps, &blocks);
        tracing::debug!(?verdict, step_count = steps.len(), block_count = blocks.len(), "read the structure of a run");
        let scores = self.score_lines(&steps, &blocks, &options.weights);
        let mut candidates =
            Candidates::new(&self.lines, &blocks, &scores, Eligibility::new(&self.lines, &steps, &blocks));
        for block in &candidates.blocks {
            if let Some(dropped) = self.dropped_repeats.get(&block.identity) {
                candidates.repeats.entry(block.lines.start).or_default().add(*dropped);
            }
        }
        let builder = ReportBuilder { output: self, candidates, common_prefix: CommonPrefix::from_output(self) };
        if verdict == Verdict::Failed || verdict == Verdict::Unknown && options.expects_failure {
            builder.build_failure_report(verdict, &steps, max_tokens)
        } else {
            (builder.build_success_report(verdict), 0)
        }
    }

    /// Returns the line number and the feature values of each non-blank line, from which the weights are fitted.
    pub fn compute_features(&self) -> Vec<(u64, Weights)> {
        let mut rows: Vec<_> = self.lines.iter().map(|line| (line.number, [0.0; Feature::ALL.len()])).collect();
        visit_features(&self.lines, &split_steps(&self.lines), &find_blocks(&self.lines), |index, feature, value| {
            rows[index].1[feature as usize] += value;
        });
        rows.into_iter()
            .zip(&self.lines)
            .filter(|(_, line)| !line.has_signals(Signals::BLANK))
            .map(|(row, _)| row)
            .collect()
    }

    fn score_lines(&self, steps: &[Step], blocks: &[Block], weights: &Weights) -> Vec<f32> {
        let mut scores = vec![0.0; self.lines.len()];
        visit_features(&self.lines, steps, blocks, |index, feature, value| {
            scores[index] += weights[feature as usize] * value;
        });
        for block in blocks {
            if self.lines[block.lines.clone()].iter().any(|line| line.has_signals(Signals::SUBJECT)) {
                scores[block.lines.clone()].iter_mut().for_each(|score| *score += SUBJECT_SCORE);
            }
        }
        scores
    }
}

/// The prefixes that nearly every line has.
#[derive(Clone, Copy)]
pub(super) struct CommonPrefix {
    has_timestamp: bool,
    label_hash: Option<u64>,
}

impl CommonPrefix {
    pub(super) fn from_output(output: &RunOutput) -> Self {
        let lines = &output.lines;
        let min_count = lines.len() as f32 * MIN_PREFIX_FRACTION;

        // A label is left out only if it is the only one, since it would otherwise tell the sources apart.
        let mut labels = lines.iter().map(|line| line.label_hash).filter(|hash| *hash != 0);
        let is_labelled = labels.clone().count() as f32 >= min_count;
        let label_hash = labels.next().filter(|first| is_labelled && labels.all(|hash| hash == *first));
        Self { has_timestamp: output.has_timestamp_prefix, label_hash }
    }

    /// Describes `line` without the common prefix, truncated to `max_bytes` around its evidence.
    pub(super) fn describe_line(self, line: &Line, max_bytes: usize) -> ReportLine {
        let prefix_bytes = self.get_length(line);
        let focus = line.evidence_offset.saturating_sub(prefix_bytes);
        ReportLine { number: line.number, prefix_bytes, max_bytes, focus, repeats: None }
    }

    fn get_length(self, line: &Line) -> usize {
        match (self.label_hash == Some(line.label_hash), self.has_timestamp) {
            (true, _) => line.prefix.label_end,
            (false, true) => line.prefix.timestamp_end,
            (false, false) => line.prefix.control_end,
        }
    }
}

struct ReportBuilder<'a> {
    output: &'a RunOutput,
    candidates: Candidates<'a>,
    common_prefix: CommonPrefix,
}

impl ReportBuilder<'_> {
    fn build_failure_report(&self, verdict: Verdict, steps: &[Step], max_tokens: usize) -> (Report, usize) {
        let lines = &self.output.lines;
        let mut summary = find_failed_summary(lines, steps);
        let summary_tokens: f32 = summary.iter().map(|index| estimate_line_tokens(&lines[*index])).sum();

        let selected =
            self.candidates.select_lines(max_tokens.saturating_sub(summary_tokens as usize).max(max_tokens / 2));
        summary.retain(|index| selected.iter().all(|shown| lines[*shown].text_hash != lines[*index].text_hash));
        let shown_warning_count = selected.iter().filter(|index| lines[**index].has_signals(Signals::WARNING)).count();
        let passage_tokens: f32 = selected.iter().map(|index| estimate_line_tokens(&lines[*index])).sum();
        let report = Report {
            verdict,
            passages: self.group_passages(&selected),
            similar: Vec::new(),
            summary: summary
                .into_iter()
                .map(|index| self.common_prefix.describe_line(&lines[index], MAX_SUMMARY_LINE_BYTES))
                .collect(),
            warnings: Vec::new(),
            omitted: self.count_omitted_lines(&selected, shown_warning_count as u64),
        };
        (report, (passage_tokens + summary_tokens).ceil() as usize)
    }

    fn build_success_report(&self, verdict: Verdict) -> Report {
        let lines = &self.output.lines;
        let mut omitted = self.count_omitted_lines(&[], 0);
        omitted.next_failures.truncate(1);
        let footer_bytes = if omitted.failure_count > 0 { FAILURE_COUNT_BYTES } else { 0 }
            + if omitted.warning_count > 0 { WARNING_COUNT_BYTES } else { 0 };
        let mut byte_budget = PASSED_REPORT_BYTES - footer_bytes;

        let summary = find_passed_summary(lines).into_iter().map(|index| (&lines[index], None));
        let mut summary = self.take_lines_within_budget(summary, PASSED_SUMMARY_LINE_BYTES, &mut byte_budget);
        summary.sort_by_key(|line| line.number);

        let mut kinds: Vec<_> = self.output.warnings.values().collect();
        kinds.retain(|(line, _)| summary.iter().all(|shown| shown.number != line.number));
        kinds.sort_by_key(|(line, repeats)| (std::cmp::Reverse(repeats.count), line.number));
        let kinds = kinds.into_iter().map(|(line, repeats)| (line, Some(*repeats).filter(|repeats| repeats.count > 1)));
        let warnings = self.take_lines_within_budget(kinds, MAX_WARNING_LINE_BYTES, &mut byte_budget);
        let shown_count = warnings.iter().map(|line| line.repeats.map_or(1, |repeats| repeats.count)).sum();
        omitted.warning_count = omitted.warning_count.saturating_sub(shown_count);
        Report { verdict, passages: Vec::new(), similar: Vec::new(), summary, warnings, omitted }
    }

    /// Describes the first of `lines` that fit `byte_budget`, and deducts them from it.
    fn take_lines_within_budget<'l>(
        &self,
        lines: impl Iterator<Item = (&'l Line, Option<Repeats>)>,
        max_line_bytes: usize,
        byte_budget: &mut usize,
    ) -> Vec<ReportLine> {
        let fitting = lines.map_while(|(line, repeats)| {
            let text_bytes = (line.indent + line.length).min(max_line_bytes);
            *byte_budget = byte_budget.checked_sub(LABEL_BYTES + text_bytes + repeats.map_or(0, |_| REPEATS_BYTES))?;
            Some(ReportLine { repeats, ..self.common_prefix.describe_line(line, max_line_bytes) })
        });
        fitting.collect()
    }

    fn group_passages(&self, selected: &[usize]) -> Vec<Vec<ReportLine>> {
        let lines = &self.output.lines;
        let mut passages: Vec<_> = selected
            .chunk_by(|a, b| b - a <= MAX_GAP_LINES || self.is_in_one_block(*a, *b))
            .map(|passage| (passage.iter().map(|index| self.candidates.probabilities[*index]).sum::<f32>(), passage))
            .collect();
        passages.sort_by(|a, b| b.0.total_cmp(&a.0));
        // Of the failures that are about as likely as the likeliest, the earliest tends to cause the others.
        let min_probability = passages.first().map_or(0.0, |(probability, _)| probability * MIN_CAUSE_RATIO);
        let likely = passages.iter().enumerate().take_while(|(_, (probability, _))| *probability >= min_probability);
        let failures = likely.filter(|(_, (_, passage))| passage.iter().any(|index| is_run_failure(&lines[*index])));
        if let Some((position, _)) = failures.min_by_key(|(_, (_, passage))| passage[0]) {
            passages[..=position].rotate_right(1);
        }
        let first_passage = passages.first().map_or(&[][..], |(_, passage)| passage).iter().copied();
        let main_messages: Vec<_> =
            first_passage.filter(|index| is_run_failure(&lines[*index])).take(MAIN_MESSAGE_COUNT).collect();
        let describe_passage = passages.into_iter().map(|(_, passage)| {
            passage.iter().map(|index| ReportLine {
                repeats: self.candidates.repeats.get(index).copied().filter(|repeats| repeats.count > 1),
                ..self.common_prefix.describe_line(
                    &lines[*index],
                    if main_messages.contains(index) { MAX_MAIN_MESSAGE_BYTES } else { get_max_bytes(&lines[*index]) },
                )
            })
        });
        describe_passage.map(Iterator::collect).collect()
    }

    fn is_in_one_block(&self, first: usize, second: usize) -> bool {
        self.candidates.blocks.iter().any(|block| block.lines.contains(&first) && block.lines.contains(&second))
    }

    fn count_omitted_lines(&self, selected: &[usize], shown_warning_count: u64) -> Omitted {
        let lines = &self.output.lines;
        let blocks = self.candidates.blocks.iter().filter(|block| selected.binary_search(&block.lines.start).is_err());
        let ranges = blocks.map(|block| (lines[block.lines.start].number, lines[block.lines.end - 1].number));
        Omitted {
            failure_count: ranges.clone().count() as u64 + self.output.dropped_failure_count,
            next_failures: ranges.take(MAX_NEXT_FAILURES).collect(),
            warning_count: self.output.warning_count.saturating_sub(shown_warning_count),
            known_failure_count: self.output.known_failure_count,
        }
    }
}

/// Returns whether `line` states a failure of the run, as opposed to one that a program under test logged.
fn is_run_failure(line: &Line) -> bool {
    line.signals.is_failure() && !line.has_signals(Signals::LOG_RECORD)
}
