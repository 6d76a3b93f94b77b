//! Selects the lines of large logs from which a model writes a draft.

use std::collections::{BTreeMap, BTreeSet};

use eyes_log::{RecordStats, ValueSearch, View};
use eyes_mask::{Masked, masked};
use eyes_text::{LineId, Selection};

use crate::error::Result;
use crate::job::Job;
use crate::logs::{FEW_RECORDS, extract_search_terms};
use crate::modes::rounds::select_records;
use crate::output::ModeResult;
use crate::scheduler::RequestScheduler;

/// If at most this many lines are selected, all of them are shown.
const MAX_UNFOLDED_LINES: u64 = 60;
const TASK_PREFIX: &str = "pick all that is needed to write this: ";

pub struct Evidence {
    /// The lines to show: all lines outside logs, and the selected log records, with one example for those that repeat.
    pub lines: Selection,
    /// For each shown line that represents others, their exact count and time span.
    pub repeats: BTreeMap<LineId, Masked>,
    /// How the logs were read, and which of their lines were not.
    pub result: ModeResult,
}

/// Has the model select records from the folded logs. If the logs are too small to fold, every visible line is evidence.
pub fn select_evidence(job: &Job<'_>, scheduler: &RequestScheduler<'_>) -> Result<Evidence> {
    let logs = job.fold_logs()?;
    let view = logs.view();
    if !logs.should_fold(&view) {
        return Ok(Evidence { lines: job.visible.clone(), repeats: BTreeMap::new(), result: ModeResult::default() });
    }
    let search = ValueSearch::new(&extract_search_terms(&job.task, &[]));
    let mut result = select_records(job, scheduler, &logs, &view, search, TASK_PREFIX)?.result;
    let selected = std::mem::take(&mut result.lines);
    let mut repeats = BTreeMap::new();
    let mut folded_groups = BTreeSet::new();
    let mut examples = Selection::default();
    for (group, stats) in logs.folding.count_by_group(job.input, &selected)? {
        if stats.record_count > 1 {
            repeats.insert(stats.first, describe_repeats(&view, &stats));
        }
        if stats.record_count > FEW_RECORDS && selected.len() > MAX_UNFOLDED_LINES {
            folded_groups.insert(group);
            logs.folding.iter_record_ranges(stats.first).for_each(|range| examples.add(range));
        }
    }
    let omitted = logs.folding.select_group_lines(|group| folded_groups.contains(&group)).difference(&examples);
    let lines = selected.difference(&omitted).union(&logs.select_non_log_lines(&job.visible));
    result.check = None;
    result.labels = Some(logs.into_labels(Vec::new()));
    Ok(Evidence { lines, repeats, result })
}

fn describe_repeats(view: &View<'_>, stats: &RecordStats) -> Masked {
    let times =
        stats.time_span.map(|(first, last)| [first, last].map(|millis| view.format_time(stats.first.file, millis)));
    match times {
        Some([Some(first), Some(last)]) => masked!("{} records like this, {} to {}", stats.record_count, first, last),
        _ => masked!("{} records like this", stats.record_count),
    }
}
