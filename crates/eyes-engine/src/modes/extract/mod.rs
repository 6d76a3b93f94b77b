//! Mode `extract`: the source lines that answer a task, chosen by a model or by the built-in reader.
//!
//! Big logs are read folded, and everything else line by line.

use eyes_log::ValueSearch;
use eyes_text::Selection;

mod menu;
mod suggestions;
mod with_model;

use super::{passages, triage};
use crate::error::Result;
use crate::formatting::{MIN_TRUNCATED_BYTES, truncate_line};
use crate::job::Job;
use crate::logs::{Logs, extract_search_terms};
use crate::output::{Excerpt, ModeResult, Row};

/// A longer answer from logs comes with its repeats folded.
const UNFOLDED_BYTES: usize = 6000;
/// Beside a menu, passages of the files that are not logs take at most this part of the token budget.
const PASSAGE_BUDGET_DIVISOR: usize = 4;

pub fn run(job: &Job<'_>) -> Result<ModeResult> {
    if job.scheduler.is_none()
        && let Some(result) = triage::answer_task(job)?
    {
        return Ok(result);
    }
    // Values that groups hide are searched for while the logs are read. A model's prompt does not depend on keywords.
    let keywords = if job.scheduler.is_none() { &job.keywords[..] } else { &[] };
    let search = ValueSearch::new(&extract_search_terms(&job.task, keywords));
    let logs = Logs::fold_and_search_logs(job.services, job.input, &job.visible, job.get_time_zone_name(), &search)?;
    let (view, others) = (logs.view(), logs.select_non_log_lines(&job.visible));
    let mut result = match (job.scheduler, logs.should_fold(&view)) {
        (Some(scheduler), false) => with_model::read_lines(job, scheduler, &job.visible)?,
        (Some(scheduler), true) => with_model::read_logs(job, scheduler, &logs, &view, search)?,
        (None, false) => return passages::run(job, &job.visible),
        (None, true) => {
            let token_budget = menu::get_token_budget(job);
            let passage_tokens = token_budget / PASSAGE_BUDGET_DIVISOR;
            let (passages, rows) = find_passages(job, &others, passage_tokens)?;
            let menu_tokens = if rows.is_empty() { token_budget } else { token_budget - passage_tokens };
            let (mut result, listed) = menu::run(job, &logs, &view, search, rows, menu_tokens)?;
            result.merge(passages);
            result.labels = Some(logs.into_labels(listed));
            return Ok(result);
        }
    };
    logs.complete_result(&mut result, UNFOLDED_BYTES)?;
    Ok(result)
}

/// Returns what the built-in reader finds in `lines`, which are not of logs, and its rows, which precede the menu.
fn find_passages(job: &Job<'_>, lines: &Selection, max_tokens: usize) -> Result<(ModeResult, Vec<Row>)> {
    if lines.is_empty() {
        return Ok(Default::default());
    }
    let mut result = passages::rank_lines_within_budget(job, lines, max_tokens)?;
    let mut rows = Vec::new();
    for (at, line) in Excerpt::from_input(job.input, &result.lines)?.runs().iter().flat_map(|run| run.as_lines().iter())
    {
        let focus = result.excerpt.focus.iter().find(|(focused, _)| *focused == at);
        rows.push(match focus {
            Some((_, offset)) => Row::Fragment(at, truncate_line(line, 2 * MIN_TRUNCATED_BYTES, *offset)),
            None => Row::Fragment(at, line.to_masked()),
        });
    }
    if result.lines.is_empty() {
        result.notes = vec!["note: no word of the task occurs in the files that are not logs".into()];
    }
    Ok((result, rows))
}
