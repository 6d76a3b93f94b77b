//! The parsed lines of one run's output, collected in one pass within a fixed amount of memory.
//!
//! Up to [`MAX_LINES`] lines are all kept. Past that, the buffer is compacted to the lines that can be part of an
//! answer, and the failures that it drops are counted.

use std::ops::Range;

use eyes_text::{Block as TextBlock, LineSet, Scan, Selection};
use foldhash::{HashMap, HashSet};

use super::baseline::Baseline;
use super::blocks::find_blocks;
use super::line::Line;
use super::markers::Marker;
use super::report::Repeats;
use super::signals::Signals;
use super::steps::mark_script_echoes;
use super::task::Subject;

const MAX_LINES: usize = 60_000;
/// Compaction keeps this many lines at the end, and up to [`QUOTA_LINES`] for each kind of evidence.
const TAIL_LINES: usize = 2000;
const QUOTA_LINES: usize = 8000;
const BLOCK_CONTEXT_LINES: usize = 10;
const SUSPECT_CONTEXT_LINES: usize = 2;
const STEP_END_LINES: usize = 200;
/// The last lines in which a count of tests marks the output as that of a run.
const OUTCOME_LINES: usize = 100;
const MIN_TIMESTAMPED_FRACTION: f32 = 0.9;
const MAX_WARNING_KINDS: usize = 1000;

/// The output of one run, ready to be ranked.
#[derive(Debug, Default)]
pub struct RunOutput {
    pub(super) lines: Vec<Line>,
    /// The timestamps at the start of lines are a prefix that something other than the program added.
    pub(super) has_timestamp_prefix: bool,
    /// For each block identity, its occurrences that compaction dropped.
    pub(super) dropped_repeats: HashMap<u64, Repeats>,
    /// The failure blocks that compaction dropped although no block like them was kept.
    pub(super) dropped_failure_count: u64,
    /// The first warning of each kind that the baseline does not have, with the kind's occurrences.
    pub(super) warnings: HashMap<u64, (Line, Repeats)>,
    pub(super) warning_count: u64,
    /// The lines with evidence of a failure that the baseline also has.
    pub(super) known_failure_count: u64,
}

impl RunOutput {
    /// Parses `lines`, which are all of one file, on every core.
    pub fn from_input<S: Scan>(
        input: &S,
        lines: &Selection,
        baseline: Option<&Baseline>,
        subject: &Subject,
    ) -> Result<Self, S::Error> {
        let mut output = Self::default();
        input.scan(lines, |block| parse_block(block, baseline, subject), |lines| output.extend(lines))?;
        mark_script_echoes(&mut output.lines);
        output.classify_timestamps();
        Ok(output)
    }

    /// Records which lines had red text before their terminal escapes were removed.
    pub fn mark_red_lines(&mut self, red_lines: &LineSet) {
        for line in self.lines.iter_mut().filter(|line| line.marker.is_none() && red_lines.contains(line.number)) {
            line.signals |= Signals::RED;
        }
    }

    /// Returns whether a CI service delimits steps in these lines, or a build tool states an outcome near their end.
    pub fn has_run_structure(&self) -> bool {
        let mut last_lines = self.lines.iter().rev().take(OUTCOME_LINES);
        self.lines.iter().any(|line| line.marker.is_some() || line.has_signals(Signals::PROPAGATION))
            || last_lines.any(Line::is_run_structure)
    }

    /// Returns whether a CI service delimits steps in these lines.
    pub fn has_ci_markers(&self) -> bool {
        self.lines.iter().any(|line| line.marker.is_some())
    }

    /// Returns whether most of the lines that are no part of a stack trace have a timestamp or a log level.
    pub fn has_mostly_records(&self) -> bool {
        /// The unindented lines after a stack frame that are taken as the exception's message.
        const EXCEPTION_LINES: usize = 4;
        let mut record_count = 0;
        let mut other_count = 0;
        let mut exception_line_count = 0;
        for line in self.lines.iter().filter(|line| !line.has_signals(Signals::BLANK)) {
            if line.has_timestamp() || line.has_signals(Signals::LOG_RECORD) && line.indent == 0 {
                record_count += 1;
            } else if line.has_signals(Signals::FRAME) {
                exception_line_count = EXCEPTION_LINES;
            } else if line.indent == 0 && exception_line_count > 0 {
                exception_line_count -= 1;
            } else if line.indent == 0 && !line.has_signals(Signals::EXCEPTION) {
                other_count += 1;
            }
        }
        record_count > other_count
    }

    /// Returns whether the last lines report a failure outside any log record, as a command that aborts does.
    pub fn ends_with_unlogged_failure(&self) -> bool {
        let mut last_first = self.lines.iter().rev();
        let last_record =
            last_first.clone().position(|line| line.has_timestamp() || line.has_signals(Signals::LOG_RECORD));
        let Some(unlogged_count) = last_record else { return false };
        let evidence = Signals::STRONG | Signals::ERROR_WORD | Signals::PROBLEM_WORD;
        // A stack trace below an error record is part of that record.
        last_first.clone().take(unlogged_count).any(|line| line.has_signals(evidence) && line.indent == 0)
            && last_first.nth(unlogged_count).is_some_and(|record| !record.has_signals(evidence | Signals::WARNING))
    }

    /// Decides whose timestamps the lines have. A CI service adds a timestamp to every line, a program only its own log records.
    fn classify_timestamps(&mut self) {
        let stamped = self.lines.iter().filter(|line| line.has_timestamp());
        let is_nearly_all = stamped.clone().count() as f32 >= self.lines.len() as f32 * MIN_TIMESTAMPED_FRACTION;
        self.has_timestamp_prefix = stamped.clone().any(|line| line.marker.is_some())
            || is_nearly_all && self.lines.last().is_some_and(Line::has_timestamp);
        if !self.has_timestamp_prefix {
            self.lines
                .iter_mut()
                .filter(|line| line.has_timestamp())
                .for_each(|line| line.signals |= Signals::LOG_RECORD);
        }
    }

    fn extend(&mut self, lines: Vec<Line>) {
        for line in lines {
            self.update_line_counts(&line);
            self.lines.push(line);
            if self.lines.len() >= MAX_LINES {
                self.compact_lines();
            }
        }
    }

    fn update_line_counts(&mut self, line: &Line) {
        if line.has_signals(Signals::KNOWN) {
            self.known_failure_count += u64::from(line.has_signals(Signals::STRONG));
        } else if line.has_signals(Signals::WARNING)
            && !line.has_signals(Signals::STRONG | Signals::SUMMARY | Signals::FRAME)
        {
            self.warning_count += 1;
            if let Some((_, repeats)) = self.warnings.get_mut(&line.warning_hash) {
                repeats.add(Repeats::from_line(line.number));
            } else if self.warnings.len() < MAX_WARNING_KINDS {
                self.warnings.insert(line.warning_hash, (line.clone(), Repeats::from_line(line.number)));
            }
        }
    }

    fn compact_lines(&mut self) {
        let line_count = self.lines.len();
        let blocks = find_blocks(&self.lines);
        let mut is_kept = vec![false; line_count];
        is_kept[line_count - TAIL_LINES..].fill(true);

        let mut seen = HashSet::default();
        let distinct_blocks = blocks.iter().filter(|block| seen.insert(block.identity));
        keep_ranges(
            &mut is_kept,
            distinct_blocks.map(|block| widen_range(&block.lines, BLOCK_CONTEXT_LINES)).collect(),
        );
        let indexed = self.lines.iter().enumerate();
        let suspects =
            indexed.clone().filter(|(_, line)| line.signals.is_suspect() && seen.insert(line.compute_identity_hash()));
        keep_ranges(
            &mut is_kept,
            suspects.map(|(index, _)| widen_range(&(index..index + 1), SUSPECT_CONTEXT_LINES)).collect(),
        );
        let structure = indexed.filter(|(_, line)| line.is_run_structure());
        keep_ranges(&mut is_kept, structure.map(|(index, line)| compute_marker_range(index, line)).collect());

        // A block that lost some of its lines would get another identity.
        let mut kept_identities = HashSet::default();
        for block in &blocks {
            let is_block_kept = is_kept[block.lines.start] || block.lines.end > line_count - TAIL_LINES;
            is_kept[block.lines.clone()].fill(is_block_kept);
            if is_block_kept {
                kept_identities.insert(block.identity);
            } else if kept_identities.contains(&block.identity) {
                let occurrence = Repeats::from_line(self.lines[block.lines.start].number);
                self.dropped_repeats.entry(block.identity).or_default().add(occurrence);
            } else {
                self.dropped_failure_count += 1;
            }
        }
        let orphans = self.dropped_repeats.extract_if(|identity, _| !kept_identities.contains(identity));
        self.dropped_failure_count += orphans.map(|(_, repeats)| repeats.count).sum::<u64>();
        let mut flags = is_kept.into_iter();
        self.lines.retain(|_| flags.next().unwrap_or(true));
        // Whole blocks can exceed every quota, so the bound on memory needs a last resort.
        if self.lines.len() > MAX_LINES * 3 / 4 {
            let dropped = QUOTA_LINES..self.lines.len() - QUOTA_LINES;
            self.dropped_failure_count += find_blocks(&self.lines[dropped.clone()]).len() as u64;
            self.lines.drain(dropped);
        }
        tracing::debug!(line_count, kept_line_count = self.lines.len(), "compacted the lines of a run");
    }
}

fn parse_block(block: TextBlock<'_>, baseline: Option<&Baseline>, subject: &Subject) -> Vec<Line> {
    let mut lines = Vec::new();
    for (id, text) in block.lines() {
        let mut line = Line::parse(id.line, text);
        let is_known = baseline.is_some_and(|baseline| baseline.contains(&line));
        line.signals.set(Signals::KNOWN, is_known);
        line.signals.set(Signals::SUBJECT, subject.count_matches(&text[line.prefix.timestamp_end..]) > 0);
        lines.push(line);
    }
    lines
}

fn widen_range(range: &Range<usize>, line_count: usize) -> Range<usize> {
    range.start.saturating_sub(line_count)..range.end + line_count
}

fn compute_marker_range(index: usize, line: &Line) -> Range<usize> {
    let is_failure = line.marker.is_some_and(Marker::is_failure) || line.has_signals(Signals::RUN_FAILED);
    index.saturating_sub(if is_failure { STEP_END_LINES } else { 0 })..index + 1
}

/// Marks up to [`QUOTA_LINES`] lines: half from the first of `ranges`, where causes are, and half from the last.
fn keep_ranges(is_kept: &mut [bool], ranges: Vec<Range<usize>>) {
    keep_ranges_to_half_quota(is_kept, ranges.iter());
    keep_ranges_to_half_quota(is_kept, ranges.iter().rev());
}

fn keep_ranges_to_half_quota<'a>(is_kept: &mut [bool], ranges: impl Iterator<Item = &'a Range<usize>>) {
    let mut kept_count = 0;
    for range in ranges {
        let end = range.end.min(is_kept.len());
        is_kept[range.start..end].fill(true);
        kept_count += range.len();
        if kept_count >= QUOTA_LINES / 2 {
            break;
        }
    }
}
