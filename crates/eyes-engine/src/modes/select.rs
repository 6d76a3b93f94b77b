//! `eyes_result {select}`: exactly the lines that a selector picks from an earlier job's input, or its groups opened.

use eyes_log::{GroupId, Match, SelectError, Selector};
use eyes_mask::{Masked, masked};
use eyes_text::Selection;

use super::EarlierJob;
use crate::error::{Error, LogError, Result};
use crate::filter::ids;
use crate::formatting::truncate_line;
use crate::job::Job;
use crate::logs::{Logs, format_selector_guide};
use crate::output::{Labels, ModeResult, Output, Row};

/// A selector that only names this many lines or fewer is answered without the groups.
const MAX_UNFOLDED_NAMED_LINES: u64 = 100;
/// A longer selection comes with its repeats folded.
const MAX_UNFOLDED_BYTES: usize = 6000;
const LISTED_CONDITIONS: usize = 8;
const MAX_CONDITION_BYTES: usize = 200;
/// The size of all opened groups together, and the least that one of them gets.
const OPENED_BYTES: usize = 3000;
const MIN_OPENED_GROUP_BYTES: usize = 600;

/// Evaluates the selector `text` on the input of an `earlier` job.
pub fn run(job: &Job<'_>, earlier: &EarlierJob<'_>, text: &str) -> Result<ModeResult> {
    let selector = parse_selector(job, text)?;
    let named: Selection = selector.iter_named_lines().collect();
    let mut result = ModeResult::default();
    if let hidden_count @ 1.. = job.input.clamp_to_existing_lines(&named)?.difference(&job.visible).len() {
        result.notes.push(masked!(
            "note: {} of the lines named were filtered out of that job; {{id, source}} shows them",
            hidden_count
        ));
    }
    if selector.has_only_line_refs() && named.len() <= MAX_UNFOLDED_NAMED_LINES {
        let labels = earlier.labels.map(Labels::without_listed_groups);
        return Ok(ModeResult { lines: named.intersection(&job.visible), labels, ..result });
    }

    let logs = Logs::rebuild_folding(job.services, job.input, &job.visible, job.get_time_zone_name(), earlier.labels)?;
    let selected = logs.apply_selector(&job.visible, &selector).map_err(|error| match error {
        SelectError::Scan(error) => Error::from(error),
        error => LogError::UnusableSelector(error.to_string()).into(),
    })?;
    result.notes.extend(selected.matches.iter().take(LISTED_CONDITIONS).map(|found| describe_match(&logs, found)));
    if job.request.sort.is_some() || !selected.matches.is_empty() {
        result.notes.extend(logs.describe_ambiguous_zone());
    }
    if earlier.has_filtered_lines && !selector.has_only_line_refs() {
        result.notes.push("note: that job's filtered lines are out of reach; select from a job with no filter".into());
    }
    if selected.matches.iter().any(|found| found.records == 0) {
        result.notes.extend(ids::suggest_full_id(text));
    }
    result.lines = selected.lines;

    let opened = selector.list_opened_groups(logs.folding.groups().len());
    if opened.is_empty() {
        // Context is asked for in order to read a sequence, so it is folded only if it exceeds the reply.
        let is_sequence = selector.has_context() || selector.has_only_line_refs();
        logs.complete_result(&mut result, if is_sequence { usize::MAX } else { MAX_UNFOLDED_BYTES })?;
    } else if selector.has_selection() {
        return Err(LogError::OpenWithSelection.into());
    } else {
        result.output = open_groups(job, &logs, &opened, selector.opened_fields())?;
        result.labels = Some(logs.into_labels(Vec::new()));
    }
    Ok(result)
}

fn parse_selector(job: &Job<'_>, text: &str) -> Result<Selector, LogError> {
    let selector = Selector::parse_strict_syntax(&job.services.mask(text), &job.input.names).map_err(|error| {
        LogError::InvalidSelector { cause: error.to_string(), guide: format_selector_guide(job.input).into_string() }
    })?;
    for lines in selector.iter_named_lines() {
        let last_line = job.input.sources[lines.file].get_line_count();
        if lines.first > last_line {
            return Err(LogError::LinesPastEnd { lines: job.input.format_ref(lines).into_string(), last_line });
        }
    }
    Ok(selector)
}

fn describe_match(logs: &Logs<'_>, Match { selector, records, remark }: &Match) -> Masked {
    let hint = match remark {
        Some(remark) => masked!("; {}", logs.mask_text(remark)),
        None if *records == 0 && !logs.folding.groups().is_empty() => "; open a group to see its fields".into(),
        None => Masked::default(),
    };
    let condition = truncate_line(logs.mask_text(selector).as_masked_str(), MAX_CONDITION_BYTES, 0);
    masked!("condition: `{}` is met by {} records{}", condition, records, hint)
}

fn open_groups(job: &Job<'_>, logs: &Logs<'_>, groups: &[GroupId], field_names: &[String]) -> Result<Output> {
    let group_bytes = (OPENED_BYTES / groups.len()).max(MIN_OPENED_GROUP_BYTES);
    let texts = match field_names {
        [] => logs.view().open_groups(job.input, groups, &[""; 0], group_bytes)?,
        _ => logs.view().format_requested_fields(job.input, groups, field_names, group_bytes)?,
    };
    Ok(Output::Listing { rows: texts.into_iter().map(Row::Text).collect() })
}
