//! Whether a run failed, and the lines in which it says so.

use foldhash::HashSet;

use super::blocks::Block;
use super::line::Line;
use super::markers::Marker;
use super::report::Verdict;
use super::signals::Signals;
use super::steps::Step;

/// Outside CI, weak evidence in this many last lines is a failure, since a program that aborts prints the cause last.
const FINAL_LINES: usize = 3;
/// A passing summary with more lines than this after it does not apply to the whole run.
const MAX_LINES_AFTER_PASS: usize = 100;
const MAX_FAILED_SUMMARY_LINES: usize = 3;
const MAX_FAILED_STEPS: usize = 3;

/// Decides whether the run failed. A stated outcome outweighs error messages before it, which tests provoke.
pub fn decide_verdict(lines: &[Line], steps: &[Step], blocks: &[Block]) -> Verdict {
    let last_outcome = lines.iter().filter_map(|line| line.marker).rfind(|marker| marker.is_outcome());
    match last_outcome {
        Some(Marker::JobPassed) => return Verdict::Passed,
        Some(_) => return Verdict::Failed,
        None => {}
    }
    // No marker reports a failure, so every step before the last one passed.
    let step = steps.iter().find(|step| step.is_failed).map_or(0..0, |step| step.lines.clone());
    let last_pass = step.clone().rfind(|index| reports_success(&lines[*index]));
    let undecided = last_pass.unwrap_or(step.start)..step.end;
    let last_first = lines[undecided.clone()].iter().rev().filter(|line| !line.has_signals(Signals::BLANK));
    let mut block_starts = blocks.iter().map(|block| block.lines.start).filter(|start| undecided.contains(start));
    let has_failure = lines[step.start..undecided.start].iter().any(overrides_success)
        || last_first.clone().any(|line| line.has_signals(Signals::RUN_FAILED) && !line.has_signals(Signals::KNOWN))
        || block_starts.any(|start| is_decisive(&lines[start]))
        || steps.len() == 1 && last_first.take(FINAL_LINES).any(is_error_report);
    if has_failure {
        Verdict::Failed
    } else if last_pass.is_some() && undecided.len() <= MAX_LINES_AFTER_PASS {
        Verdict::Passed
    } else {
        Verdict::Unknown
    }
}

fn reports_success(line: &Line) -> bool {
    line.has_signals(Signals::RUN_PASSED) && !line.has_signals(Signals::LOG_RECORD)
}

/// Returns whether `line` shows that one command failed although a later one passed.
fn overrides_success(line: &Line) -> bool {
    let is_failed_run = line.signals.contains(Signals::RUN_FAILED | Signals::VERDICT);
    let is_compiler_error = line.signals.contains(Signals::ERROR_LABEL | Signals::LOCATION);
    (is_failed_run || is_compiler_error) && !line.has_signals(Signals::LOG_RECORD | Signals::KNOWN | Signals::WARNING)
}

fn is_decisive(first_line: &Line) -> bool {
    !first_line.has_signals(Signals::WARNING) || first_line.has_signals(Signals::ERROR_LABEL | Signals::FAILED_TEST)
}

fn is_error_report(line: &Line) -> bool {
    line.signals.is_suspect() && line.has_signals(Signals::ERROR_WORD | Signals::PROBLEM_WORD | Signals::RED)
}

/// Returns the indexes of the failed steps' commands, counts and exit lines, in order.
pub fn find_failed_summary(lines: &[Line], steps: &[Step]) -> Vec<usize> {
    let mut indexes = Vec::new();
    for step in steps.iter().filter(|step| step.is_failed).take(MAX_FAILED_STEPS) {
        let range = step.lines.clone();
        let is_first_step = indexes.is_empty();
        indexes.extend(range.clone().find(|index| lines[*index].marker == Some(Marker::ScriptStart)));
        indexes.extend(range.clone().rfind(|index| lines[*index].marker == Some(Marker::StepFailed)));
        if is_first_step {
            let failed =
                range.filter(|index| lines[*index].has_signals(Signals::RUN_FAILED) && lines[*index].marker.is_none());
            let (counts, propagations): (Vec<_>, Vec<_>) =
                failed.partition(|index| lines[*index].has_signals(Signals::SUMMARY));
            let mut seen = HashSet::default();
            let distinct_counts = counts.into_iter().rev().filter(|index| seen.insert(lines[*index].text_hash));
            indexes.extend(distinct_counts.take(MAX_FAILED_SUMMARY_LINES));
            // The first names the program that failed, and a second the build target.
            indexes.extend(propagations.iter().take(if seen.is_empty() && propagations.len() == 2 { 2 } else { 1 }));
        }
    }
    indexes.sort_unstable();
    indexes
}

/// Returns the indexes of the summary lines of a run that did not fail, or else of its last lines, last first.
pub fn find_passed_summary(lines: &[Line]) -> Vec<usize> {
    let last_first = (0..lines.len()).rev();
    let stated: Vec<_> = last_first.clone().filter(|index| is_passed_summary(&lines[*index])).collect();
    if stated.is_empty() {
        let last_lines = last_first.filter(|index| !lines[*index].has_signals(Signals::BLANK)).take(FINAL_LINES);
        // The end of a warning is no summary, and the kinds of warning are listed anyway.
        return last_lines
            .take_while(|index| !lines[*index].has_signals(Signals::EXCERPT | Signals::WARNING))
            .collect();
    }
    // Cargo prints one summary for each test binary, and the last, for documentation tests, is often of no tests.
    let mut seen = HashSet::default();
    let (counted, empty): (Vec<_>, Vec<_>) =
        stated.into_iter().partition(|index| !lines[*index].has_signals(Signals::NO_TESTS));
    counted
        .into_iter()
        .chain(empty)
        .filter(|index| seen.insert(lines[*index].template_hash))
        .take(FINAL_LINES)
        .collect()
}

fn is_passed_summary(line: &Line) -> bool {
    let is_count = line.has_signals(Signals::SUMMARY)
        && !line.has_signals(Signals::RUN_FAILED | Signals::LOG_RECORD | Signals::PROGRESS);
    is_count || reports_success(line) || line.marker == Some(Marker::JobPassed)
}
