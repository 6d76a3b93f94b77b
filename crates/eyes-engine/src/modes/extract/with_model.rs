//! Extraction with a model: its picks, followed by the built-in reader's suggestions.

use eyes_log::{ValueSearch, View};
use eyes_text::Selection;

use super::suggestions::{suggest_groups, suggest_passages};
use crate::error::Result;
use crate::job::Job;
use crate::logs::Logs;
use crate::modes::code::select_lines_in_tree;
use crate::modes::pointing::summarize_check;
use crate::modes::rounds::select_records;
use crate::modes::triage::find_failure_lines;
use crate::output::ModeResult;
use crate::scheduler::RequestScheduler;

/// Reads `lines` one by one.
pub fn read_lines(job: &Job<'_>, scheduler: &RequestScheduler<'_>, lines: &Selection) -> Result<ModeResult> {
    let mut result = select_lines_in_tree(job, scheduler, lines)?;
    if should_add_suggestions(job) {
        let suggestions = suggest_passages(job, lines, &result)?;
        result.notes.extend(suggestions);
    }
    Ok(result)
}

/// Reads `logs` folded. The job's other files are read line by line, and so are the likely failure blocks if the task
/// asks about a failure, because folding separates an error from the lines around it.
pub fn read_logs(
    job: &Job<'_>,
    scheduler: &RequestScheduler<'_>,
    logs: &Logs<'_>,
    view: &View<'_>,
    search: ValueSearch,
) -> Result<ModeResult> {
    // The other files come first, so that a job that exceeds `max_job_bytes` fails before it is billed.
    let other_lines = logs.select_non_log_lines(&job.visible).union(&find_failure_lines(job)?);
    let other_result = read_lines(job, scheduler, &other_lines)?;
    let selection = select_records(job, scheduler, logs, view, search, "")?;
    let suggestions =
        if should_add_suggestions(job) { suggest_groups(job, logs, view, &selection)? } else { Vec::new() };
    let mut result = selection.result;
    result.notes.extend(suggestions);
    result.merge(other_result);
    result.check = result.check.map(|check| summarize_check(check.items));
    Ok(result)
}

/// A dry run has no picks, and a stopped job only stores what it has.
fn should_add_suggestions(job: &Job<'_>) -> bool {
    !job.request.dry_run && job.control.get_stop_status().is_none()
}
