//! Which lines may be shown at all, whatever their score.

use std::ops::Range;

use foldhash::HashMap;

use super::blocks::{Block, find_warning_lines};
use super::line::Line;
use super::signals::Signals;
use super::steps::Step;
use super::traceback::has_traceback;

/// The frames of one stack trace that are shown, and how many of them may be in libraries.
const MAX_FRAMES: usize = 8;
const MAX_LIBRARY_FRAMES: usize = 2;
/// The lines on each side of a failure block that count as its context.
const CONTEXT_LINES: usize = 2;

/// A line is routine output if this many lines start with the same word.
const MIN_ROUTINE_COUNT: usize = 10;

/// Three flags for each line.
pub struct Eligibility {
    pub is_eligible: Vec<bool>,
    pub is_in_block: Vec<bool>,
    is_context: Vec<bool>,
}

impl Eligibility {
    /// Excludes blank lines, known lines, markers, deep stack frames, and the noise around a located failure.
    pub fn new(lines: &[Line], steps: &[Step], blocks: &[Block]) -> Self {
        let mut is_in_block = vec![false; lines.len()];
        let mut is_context = vec![false; lines.len()];
        for block in blocks {
            is_in_block[block.lines.clone()].fill(true);
            // Where a block has a body, its layout shows where the failure ends.
            let end = block.lines.end + if block.lines.len() > CONTEXT_LINES { 0 } else { CONTEXT_LINES };
            is_context[block.lines.start.saturating_sub(CONTEXT_LINES)..end.min(lines.len())].fill(true);
        }
        let is_eligible = lines.iter().zip(&is_in_block).map(|(line, is_in_block)| {
            !line.has_signals(Signals::BLANK)
                && (*is_in_block || !line.has_signals(Signals::KNOWN) && line.marker.is_none())
        });
        let mut eligibility = Self { is_eligible: is_eligible.collect(), is_in_block, is_context };
        for block in blocks {
            exclude_deep_frames(&lines[block.lines.clone()], &mut eligibility.is_eligible[block.lines.clone()]);
        }
        let is_ci_log = lines.iter().any(|line| line.marker.is_some());
        for step in steps.iter().filter(|step| step.is_failed) {
            let first_block = blocks.partition_point(|block| block.lines.start < step.lines.start);
            let mut own_blocks = blocks[first_block..].iter().take_while(|block| block.lines.start < step.lines.end);
            if own_blocks.any(|block| is_located_failure(&lines[block.lines.clone()])) {
                eligibility.exclude_noise(lines, step.lines.clone());
                if !is_ci_log {
                    eligibility.exclude_irrelevant_lines(lines, step.lines.clone(), |_| true);
                }
            } else if !is_ci_log && blocks.get(first_block).is_some() {
                let opening_counts = count_lines_by_first_word(lines);
                let is_routine = |line: &Line| opening_counts[&line.opening_hash] >= MIN_ROUTINE_COUNT;
                eligibility.exclude_irrelevant_lines(lines, step.lines.clone(), is_routine);
            }
            if !is_ci_log {
                eligibility.exclude_frequent_warnings(lines, step.lines.clone());
            }
        }
        eligibility
    }

    /// Excludes warnings and passed tests, which cannot be the cause next to a located failure.
    fn exclude_noise(&mut self, lines: &[Line], step: Range<usize>) {
        for (index, is_warning) in step.clone().zip(find_warning_lines(&lines[step])) {
            let line = &lines[index];
            let is_noise = is_warning || line.has_signals(Signals::PASSED | Signals::RUN_PASSED | Signals::NO_TESTS);
            self.is_eligible[index] &= self.is_in_block[index] || !is_noise;
        }
    }

    /// Excludes the warnings of `step` if they are many, as the run has then continued past them.
    fn exclude_frequent_warnings(&mut self, lines: &[Line], step: Range<usize>) {
        let is_warning = find_warning_lines(&lines[step.clone()]);
        if lines[step.clone()].iter().filter(|line| line.has_signals(Signals::WARNING)).count() < MIN_ROUTINE_COUNT {
            return;
        }
        for (offset, index) in step.enumerate() {
            // Compilers name the enclosing function on the line above a warning.
            let is_heading = is_warning.get(offset + 1) == Some(&true) && !lines[index].signals.is_suspect();
            self.is_eligible[index] &= self.is_in_block[index] || !(is_warning[offset] || is_heading);
        }
    }

    /// Excludes boilerplate, and the lines that pass `is_dispensable`, have no evidence and adjoin no block.
    ///
    /// A CI step runs many programs, of which any may have failed in silence. One tool that reports a failure has said
    /// what there is to say.
    fn exclude_irrelevant_lines(&mut self, lines: &[Line], step: Range<usize>, is_dispensable: impl Fn(&Line) -> bool) {
        for index in step {
            let line = &lines[index];
            let is_boilerplate = line
                .has_signals(Signals::SEPARATOR | Signals::ADVICE | Signals::PROPAGATION | Signals::HEADING)
                || line.has_signals(Signals::PROGRESS | Signals::LOG_RECORD);
            let is_relevant = !is_dispensable(line) || line.signals.is_suspect() || self.is_context[index];
            self.is_eligible[index] &= self.is_in_block[index] || is_relevant && !is_boilerplate;
        }
    }
}

fn count_lines_by_first_word(lines: &[Line]) -> HashMap<u64, usize> {
    let mut counts = HashMap::default();
    lines.iter().for_each(|line| *counts.entry(line.opening_hash).or_default() += 1);
    counts
}

/// Returns whether `block` is a diagnostic or a failed test with a source location, and no record of a program's log.
fn is_located_failure(block: &[Line]) -> bool {
    block[0].has_signals(Signals::STRONG | Signals::NUMBERED | Signals::FRAME)
        && !block[0].has_signals(Signals::LOG_RECORD | Signals::WARNING)
        && block.iter().any(|line| line.has_signals(Signals::LOCATION))
}

/// Excludes the frames of each stack trace in `block` that are far from where the exception was raised.
pub fn exclude_deep_frames(block: &[Line], is_eligible: &mut [bool]) {
    let mut frames = find_frames(block);
    if has_traceback(block) {
        frames.reverse();
    }
    for trace in frames.chunk_by(|a, b| a.end == b.start || b.end == a.start) {
        let mut shown_count = 0;
        for (depth, frame) in trace.iter().enumerate() {
            let is_library = block[frame.clone()].iter().any(|line| line.has_signals(Signals::LIBRARY));
            if shown_count < MAX_FRAMES && (!is_library || depth < MAX_LIBRARY_FRAMES) {
                shown_count += 1;
            } else {
                is_eligible[frame.clone()].fill(false);
            }
        }
    }
}

/// Excludes the frames of `block` that are in libraries, if it has a frame in the program's own code.
pub fn exclude_library_frames(block: &[Line], is_eligible: &mut [bool]) {
    let (library_frames, own_frames): (Vec<_>, Vec<_>) = find_frames(block)
        .into_iter()
        .partition(|frame| block[frame.clone()].iter().any(|line| line.has_signals(Signals::LIBRARY)));
    if !own_frames.is_empty() {
        library_frames.into_iter().for_each(|frame| is_eligible[frame].fill(false));
    }
}

/// Returns the lines of each frame. Python prints the source below a frame, and Rust the location.
fn find_frames(block: &[Line]) -> Vec<Range<usize>> {
    let mut frames: Vec<Range<usize>> = Vec::new();
    for (index, line) in block.iter().enumerate().skip(1) {
        match frames.last_mut() {
            Some(frame) if frame.end == index && line.indent > block[frame.start].indent + 1 => frame.end += 1,
            _ if line.has_signals(Signals::FRAME) => frames.push(index..index + 1),
            _ => {}
        }
    }
    frames
}
