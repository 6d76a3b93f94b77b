//! The steps of a CI job, and which of them failed. Output with no markers is one step.

use std::ops::Range;

use super::line::Line;
use super::markers::Marker;
use super::signals::Signals;

/// A run of lines between markers.
#[derive(Debug, Clone)]
pub struct Step {
    /// Indexes into the file's lines.
    pub lines: Range<usize>,
    /// The step failed, or is the job's last before its cleanup and no marker identifies one that failed.
    pub is_failed: bool,
}

/// Splits `lines` into steps that cover all of them.
pub fn split_steps(lines: &[Line]) -> Vec<Step> {
    let mut steps = Vec::new();
    let mut start = 0;
    for end in 1..=lines.len() {
        let ends_step = matches!(lines[end - 1].marker, Some(Marker::StepPassed | Marker::StepFailed));
        if ends_step || lines.get(end).is_none_or(starts_step) {
            let mut markers = lines[start..end].iter().filter_map(|line| line.marker);
            let is_failed = markers.any(|marker| matches!(marker, Marker::StepFailed | Marker::Annotation));
            steps.push(Step { lines: start..end, is_failed });
            start = end;
        }
    }
    if !steps.iter().any(|step| step.is_failed) {
        let cleanup_start = lines.iter().position(ends_job).filter(|index| *index > 0).unwrap_or(lines.len());
        if let Some(step) = steps.iter_mut().rfind(|step| step.lines.start < cleanup_start) {
            step.is_failed = true;
        }
    }
    steps
}

fn starts_step(line: &Line) -> bool {
    matches!(line.marker, Some(Marker::StepStart | Marker::ScriptStart)) || ends_job(line)
}

fn ends_job(line: &Line) -> bool {
    matches!(line.marker, Some(Marker::Cleanup | Marker::JobFailed | Marker::JobPassed))
}

/// Marks the script and environment that GitHub Actions echoes at the start of a step as commands.
pub fn mark_script_echoes(lines: &mut [Line]) {
    for start in 0..lines.len() {
        if lines[start].marker != Some(Marker::ScriptStart) {
            continue;
        }
        let following = &mut lines[start + 1..];
        let next_marker = following.iter().position(|line| line.marker.is_some());
        if let Some(end) = next_marker.filter(|end| following[*end].marker == Some(Marker::GroupEnd)) {
            for line in following[..end].iter_mut().filter(|line| !line.has_signals(Signals::BLANK)) {
                line.signals = Signals::COMMAND;
            }
        }
    }
}
