//! Mode `outline`: what each file is, a log's groups, a document's headings and locations, and what reading would cost.

mod baseline;
mod cost;
mod files;
mod groups;
mod headings;

use eyes_mask::{Masked, masked};

use super::code::CodeOutline;
use crate::error::Result;
use crate::filter::Filters;
use crate::job::Job;
use crate::logs::Logs;
use crate::output::{ModeResult, Output, Row};

/// Builds the outline of the job's visible lines.
pub fn run(job: &Job<'_>, filters: &Filters) -> Result<ModeResult> {
    let mut logs = job.fold_logs()?;
    let result = logs.store_folding_concurrently(|logs| build_outline(job, filters, logs))?;
    let listed = logs.folding.iter_group_ids().collect();
    Ok(ModeResult { labels: Some(logs.into_labels(listed)), ..result })
}

fn build_outline(job: &Job<'_>, filters: &Filters, logs: &Logs<'_>) -> Result<ModeResult> {
    let view = logs.view();
    let non_log_lines = job.input.clamp_to_existing_lines(&logs.select_non_log_lines(&job.visible))?;
    let code = CodeOutline::new(job, &non_log_lines)?;
    let files = files::describe_files(job, logs, &view, &non_log_lines, &code)?;
    let groups = match job.open_baseline()? {
        Some(baseline) => baseline::list_differences(job, filters, logs, &view, &baseline)?,
        None => groups::list_groups(job, logs, &view),
    };
    let is_comparison = job.increment.is_some() || !job.request.baseline.is_empty();
    let mut notes = Vec::new();
    if !is_comparison && !code.is_code_base() {
        notes.extend(cost::estimate_model_job(job, logs, &view, &non_log_lines)?);
    }
    notes.extend(groups.note);
    notes.extend(logs.describe_ambiguous_zone());

    let mut rows = files.leading_rows;
    if !is_comparison {
        rows.extend(super::query::describe_columns(job, logs)?);
    }
    rows.extend(view.format_histogram());
    rows.extend(groups.leading_rows);
    let leading_line_count = rows.iter().map(|row| row.as_masked_str().lines().count() as u64).sum();
    let trailing_rows: Vec<Masked> = groups.trailing_rows.into_iter().chain(files.trailing_rows).collect();
    let first_page_rows = (!trailing_rows.is_empty()).then_some(leading_line_count);
    rows.extend(trailing_rows);

    let group_count = logs.folding.groups().len();
    let method = masked!("read as {} group{}", group_count, if group_count == 1 { "" } else { "s" });
    Ok(ModeResult {
        output: Output::Listing { rows: rows.into_iter().map(Row::Text).collect() },
        first_page_rows,
        summarized: vec![(logs.folding.lines(), method)],
        notes,
        ..ModeResult::default()
    })
}
