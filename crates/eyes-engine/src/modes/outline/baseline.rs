//! An outline with `baseline`: the templates that are new, gone, or at a clearly different rate.

use eyes_log::{Comparison, RateChange, View};
use eyes_mask::{Masked, masked};
use eyes_source::Input;

use super::groups::{FIRST_REPLY_TOKENS, GroupRows, sort_by_importance};
use crate::error::{LogError, Result};
use crate::filter::Filters;
use crate::job::Job;
use crate::logs::Logs;

/// Compares `logs` with the logs of `baseline`. Unchanged groups are counted, and not listed.
pub fn list_differences(
    job: &Job<'_>,
    filters: &Filters,
    logs: &Logs<'_>,
    view: &View<'_>,
    baseline: &Input,
) -> Result<GroupRows> {
    // `grep` narrows both sides alike. `time` does not apply, since a baseline is from another period.
    let mut baseline_lines = baseline.get_requested_lines();
    if let Some((pattern, context)) = &filters.grep {
        baseline_lines = pattern.search_input(baseline, &baseline_lines, *context)?.windows;
    }
    let baseline_logs = Logs::from_input(job.services, baseline, &baseline_lines, job.get_time_zone_name())?;
    let is_filtered = job.request.grep.is_some() || job.request.has_time_bounds() || job.increment.is_some();
    for (argument, logs) in [("files", logs), ("baseline", &baseline_logs)] {
        if logs.folding.groups().is_empty() && !is_filtered {
            return Err(LogError::NothingToCompare(argument).into());
        }
    }
    let Comparison { mut added, mut removed, changed } = Comparison::new(&logs.folding, &baseline_logs.folding);
    sort_by_importance(&logs.folding, &mut added);
    sort_by_importance(&baseline_logs.folding, &mut removed);
    let baseline_view = baseline_logs.view();
    let added_rows = added.iter().map(|group| masked!("new: {}", view.format_compact_line(*group)));
    // A label would be taken for one of this result's, so a baseline's group has none.
    let removed_rows = removed.iter().map(|group| {
        let record_count = baseline_logs.folding.get_group(*group).stats.record_count;
        masked!("gone: x{} {}", record_count, baseline_view.get_compact_text(*group))
    });

    let mut rows = GroupRows::default();
    let reserved_tokens =
        FIRST_REPLY_TOKENS / 6 * (usize::from(!changed.is_empty()) + usize::from(!removed.is_empty()));
    rows.push_rows(added_rows, FIRST_REPLY_TOKENS - reserved_tokens);
    let changed_tokens = rows.count_remaining_tokens() / if removed.is_empty() { 1 } else { 2 };
    rows.push_rows(changed.iter().map(|change| format_rate_change(view, change)), changed_tokens);
    rows.push_rows(removed_rows, rows.count_remaining_tokens().min(FIRST_REPLY_TOKENS / 3));
    let changed_count: usize = changed.iter().map(|change| change.groups.len()).sum();
    rows.note = Some(masked!(
        "groups: {} new, {} at another rate, {} gone, {} as in the baseline ({} records; here {})",
        added.len(),
        changed_count,
        removed.len(),
        logs.folding.groups().len() - added.len() - changed_count,
        baseline_logs.folding.get_record_count(),
        logs.folding.get_record_count()
    ));
    Ok(rows)
}

/// Formats `up 12x: G4 x600 (was x10) text`. The factor allows for the different sizes of the logs.
fn format_rate_change(view: &View<'_>, change: &RateChange) -> Masked {
    let labels = Masked::join(change.groups.iter().map(|group| group.to_label()), " ");
    masked!(
        "{} {:.0}x: {} x{} (was x{}) {}",
        if change.factor > 1.0 { "up" } else { "down" },
        change.factor.max(1.0 / change.factor),
        labels,
        change.record_count,
        change.baseline_count,
        view.get_compact_text(change.groups[0])
    )
}
