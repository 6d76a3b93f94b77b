//! What the modes in which a model writes the result have in common: draft, edits and schema.

use eyes_check::{Finding, ShownLines};
use eyes_mask::{Masked, masked};
use eyes_source::Input;
use eyes_text::LineId;

use crate::error::{ModelError, Result};
use crate::job::Job;
use crate::output::{Check, CheckItem};
use crate::scheduler::{RequestScheduler, Validation};

/// Returns the job's scheduler, or fails if the job has no model.
pub fn require_scheduler<'a>(job: &Job<'a>) -> Result<&'a RequestScheduler<'a>> {
    Ok(job.scheduler.ok_or(ModelError::NotConfigured(job.request.mode.name()))?)
}

/// Collects the `lines` against which an answer is checked.
pub fn collect_shown_lines<'a>(input: &'a Input, lines: impl IntoIterator<Item = (LineId, &'a str)>) -> ShownLines<'a> {
    ShownLines::new(&input.names, lines).with_locations(|id| input.get_location(id).map(Masked::to_string))
}

/// Classifies a `checked` answer. `None` is an answer that did not parse, which is unusable for `reason`.
pub fn classify_answer<T>(checked: Option<T>, has_errors: fn(&T) -> bool, reason: &'static str) -> Validation<T> {
    match checked {
        Some(output) if has_errors(&output) => Validation::Flawed(output),
        Some(output) => Validation::Passed(output),
        None => Validation::Unusable(reason.into()),
    }
}

/// Builds a check with a summary such as `fields ok 4 / conflict 1`. `required_statuses` are listed even with no items.
pub fn build_check(
    job: &Job<'_>,
    item_name: &'static str,
    required_statuses: &[&'static str],
    findings: impl IntoIterator<Item = Finding>,
) -> Check {
    let mut counts: Vec<(&str, usize)> = required_statuses.iter().map(|status| (*status, 0)).collect();
    let mut items = Vec::new();
    for Finding { subject, status, detail } in findings {
        match counts.iter_mut().find(|(name, _)| *name == status.name()) {
            Some((_, count)) => *count += 1,
            None => counts.push((status.name(), 1)),
        }
        let [label, detail] = [subject, detail].map(|text| job.services.masker.mask(&text));
        items.push(CheckItem { label, status: status.name().into(), detail, passed: !status.is_problem() });
    }
    let counts = counts.into_iter().map(|(status, count)| masked!("{} {}", status, count));
    Check { summary: masked!("{} {}", item_name, Masked::join(counts, " / ")), items }
}
