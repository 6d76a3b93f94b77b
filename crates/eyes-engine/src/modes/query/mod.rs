//! Mode `query`: one SQL statement over the records of the input.

mod input;

use std::sync::Arc;

use eyes_log::Folding;
use eyes_mask::{Masked, find_mask_spans, masked};
use eyes_query::{Dataset, Parts, QueryError, QueryResult, Value, map_string_literals};
use eyes_text::{FileId, Ref, Selection};
use input::{JobInput, collect_dataset_parts};
use jiff::tz::TimeZone;

use super::EarlierJob;
use crate::error::{Error, Result};
use crate::job::Job;
use crate::logs::{Logs, resolve_zone};
use crate::output::{Cell, Labels, ModeResult, Output};
use crate::services::Services;

/// The outline of more files than this lists no columns.
const MAX_DESCRIBED_FILES: usize = 50;

/// `earlier` is the job whose input is queried, for `eyes_result {sql}`.
pub fn run(job: &Job<'_>, earlier: Option<&EarlierJob<'_>>) -> Result<ModeResult> {
    let sql =
        map_string_literals(job.request.sql.as_deref().unwrap_or_default(), |literal| tag_ids(job.services, literal));
    eyes_query::check_statement(&sql)?;
    let zone = resolve_zone(job.get_time_zone_name())?;
    let earlier_labels = earlier.and_then(|earlier| earlier.labels);
    let files = job.visible.files().map(|(file, _)| file);
    let unread_files: Vec<FileId> = files.filter(|file| !job.input.sources[*file].is_complete()).collect();
    let mut logs = None;
    let result = match execute_without_folding(job, &sql, &zone)? {
        Some(result) => result,
        None => {
            let parts = collect_dataset_parts(job, &zone, Parts::default())?;
            if parts.needs_folding(&sql) {
                logs = Some(Logs::rebuild_folding(
                    job.services,
                    job.input,
                    &job.visible,
                    job.get_time_zone_name(),
                    earlier_labels,
                )?);
            }
            execute_statement(job, &sql, &zone, parts, logs.as_ref().map(|logs| &logs.folding))?
        }
    };
    cache_block_tables(job, &unread_files, logs.as_ref());

    let mut notes: Vec<Masked> = result.notes.iter().map(|note| job.services.mask(note)).collect();
    notes.extend(logs.as_ref().filter(|_| result.reads_time).and_then(Logs::describe_ambiguous_zone));
    if result.rows.is_empty() {
        notes.push("rows: 0".into());
    }
    let labels = match logs {
        Some(logs) if result.reads_template => Some(logs.into_labels(Vec::new())),
        _ => earlier_labels.map(Labels::without_listed_groups),
    };
    let lines = collect_cited_lines(job, &result);
    // SQL can assemble text that its input does not hold, so each text is masked again.
    let columns = result.columns.iter().map(|name| job.services.mask(name)).collect();
    let rows = result.rows.into_iter().map(|row| row.into_iter().map(|value| to_cell(job.services, value)).collect());
    Ok(ModeResult {
        output: Output::Table { columns, rows: rows.collect() },
        lines,
        notes,
        labels,
        ..ModeResult::default()
    })
}

fn execute_statement(
    job: &Job<'_>,
    sql: &str,
    zone: &TimeZone,
    parts: Parts,
    folding: Option<&Folding>,
) -> Result<QueryResult> {
    // Two scans of one statement run at once, and only one scan at a time may read a block for the first time.
    if !eyes_query::has_single_scan(sql) {
        job.input.clamp_to_existing_lines(&job.visible)?;
    }
    let input = JobInput(job.input);
    let control = job.control.reading.clone();
    eyes_query::run_query(&Dataset::new(&input, parts, folding, zone), sql, Arc::new(move || control.is_cancelled()))
}

/// Runs `sql` on the lines of the job's logs, which takes half the time of folding them first. Returns `None` if a line
/// may not be a whole record, or if the statement needs the index: for a built-in column, or to list rare fields.
fn execute_without_folding(job: &Job<'_>, sql: &str, zone: &TimeZone) -> Result<Option<QueryResult>> {
    if !eyes_query::reads_only_named_fields(sql) {
        return Ok(None);
    }
    let parts = collect_dataset_parts(job, zone, Parts::without_folding())?;
    if parts.needs_folding(sql) || !parts.has_unfolded_logs() {
        return Ok(None);
    }
    // A large log that had an irregular line is marked, so that each later statement does not read up to that line.
    let mut block_keys = job.visible.files().filter_map(|(file, _)| job.input.derive_block_cache_key(file));
    let marker_key =
        block_keys.next().map(|key| job.services.cache_keys.derive_key("irregular-lines", &[key.as_bytes()]));
    if marker_key.as_ref().is_some_and(|key| matches!(job.services.store.get_bytes(key), Ok(Some(_)))) {
        return Ok(None);
    }
    match execute_statement(job, sql, zone, parts, None) {
        Err(Error::Query(QueryError::IrregularLine { .. })) => {
            let stored = marker_key.map(|key| job.services.store.put_bytes(&key, &[1]));
            tracing::debug!(?stored, "folding the logs, since a line may not be a whole record");
            Ok(None)
        }
        Err(Error::Query(QueryError::UnknownColumn { .. })) => Ok(None),
        result => result.map(Some),
    }
}

/// Returns the line of an outline that lists the columns, if most of the job's files are logs, tables or JSON.
pub fn describe_columns(job: &Job<'_>, logs: &Logs<'_>) -> Result<Option<Masked>> {
    if job.input.sources.len() > MAX_DESCRIBED_FILES {
        return Ok(None);
    }
    let zone = resolve_zone(job.get_time_zone_name())?;
    let mut parts = collect_dataset_parts(job, &zone, Parts::default())?;
    if parts.retain_data_files(&logs.folding) * 2 <= job.input.sources.len() {
        return Ok(None);
    }
    match eyes_query::describe_columns(&Dataset::new(&JobInput(job.input), parts, Some(&logs.folding), &zone)) {
        // A JSON file that is truncated or too large for a query still has an outline.
        Err(Error::Query(_)) => Ok(None),
        description => Ok(description?.map(|text| job.services.mask(&text))),
    }
}

/// Stores the block tables of the `files` that were read to their end, so that the next statement does not mask them
/// again. That of a log is stored with its index. A failure only makes the next job slower.
fn cache_block_tables(job: &Job<'_>, files: &[FileId], logs: Option<&Logs<'_>>) {
    for &file in files {
        let source = &job.input.sources[file];
        if source.is_complete()
            && source.is_plain_file()
            && logs.is_none_or(|logs| logs.folding.get_file(file).is_none())
        {
            let stored = job.input.cache_blocks(file);
            tracing::debug!(?file, ?stored, "stored a block table");
        }
    }
}

/// Returns `literal` with each whole id as its tag, which is how the records hold it.
fn tag_ids(services: &Services, literal: &str) -> Option<String> {
    let masked = services.mask(literal).into_string();
    let has_tag = find_mask_spans(&masked).any(|span| masked[span].contains(':'));
    has_tag.then_some(masked)
}

/// Returns the first line of the record behind each row, if the result has the built-in `line` column.
fn collect_cited_lines(job: &Job<'_>, result: &QueryResult) -> Selection {
    let refs = result.rows.iter().filter_map(|row| {
        let file = match result.file_column.map(|column| &row[column]) {
            Some(Value::Text(name)) => job.input.names.find_file(name)?,
            _ => (job.input.sources.len() == 1).then_some(FileId::FIRST)?,
        };
        let Value::Integer(line @ 1..) = row[result.line_column?] else { return None };
        Some(Ref { file, first: line as u64, last: line as u64 })
    });
    refs.collect()
}

fn to_cell(services: &Services, value: Value) -> Cell {
    match value {
        Value::Null => Cell::Null,
        Value::Integer(integer) => Cell::Integer(integer),
        Value::Real(real) if real.is_finite() => Cell::Real(real),
        Value::Real(real) => Cell::Text(if real > 0.0 { "Inf" } else { "-Inf" }.into()),
        Value::Text(text) => Cell::Text(services.mask(&text)),
        Value::Blob(bytes) => Cell::Text(masked!("(blob of {} bytes)", bytes.len())),
    }
}
