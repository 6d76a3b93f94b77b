//! The steps that every job takes: open, filter, run the mode, copy the result's lines, and account for the input.

use std::sync::Arc;

use eyes_mask::{Masked, masked};
use eyes_source::{Input, OpenRequest, SourceError, summarize_skipped_files};
use eyes_text::{Selection, enumerate_files, group_by_key};

use crate::code::expand_symbols;
use crate::control::{JobControl, Status};
use crate::error::{Error, RequestError, Result};
use crate::filter::Filters;
use crate::formatting::{LISTED_ITEM_COUNT, join_truncated_list};
use crate::job::Job;
use crate::logs::{Increment, Logs, sort_by_time};
use crate::models::{self, ModelRegistry};
use crate::modes;
use crate::output::{Excerpt, ModeResult};
use crate::record::{Coverage, JobRecord, ResolvedRequest};
use crate::render::Outcome;
use crate::request::{Derivation, Mode, RunRequest, TimeRequest};
use crate::scheduler::RequestScheduler;
use crate::services::Services;

/// Runs `request`, fills in `record`, and returns the input that the record's lines refer to.
pub fn run_request(
    services: &Services,
    registry: &ModelRegistry,
    request: &RunRequest,
    control: &Arc<JobControl>,
    record: &mut JobRecord,
) -> Result<Input> {
    record.request = ResolvedRequest::new(request, services);
    let filters = Filters::new(request, services)?;
    let arguments = expand_symbols(services, request, &control.reading)?;
    let (mut input, increment) = open_input(services, request, &arguments.files, control)?;
    filters.skip_sources_without_timestamps(&mut input)?;
    let model = registry.choose_model(request, control)?;
    let scheduler = model.map(|model| RequestScheduler::new(services, request, control, model));
    record.request.reply_tokens = request.resolve_reply_tokens(scheduler.is_some());
    record.reader = match &scheduler {
        Some(scheduler) => Some(scheduler.model.name.clone()),
        None => request.mode.requires_model().then(|| models::BUILTIN.into()),
    };
    tracing::debug!(mode = request.mode.name(), source_count = input.sources.len(), "opened input");
    control.opened.cancel();

    let mut has_restarted = false;
    loop {
        let completed = filters.select_lines(&input, services).and_then(|(visible, filter_notes)| {
            let job = Job::new(services, request, control, &input, visible, scheduler.as_ref());
            let job = Job { increment: increment.as_ref(), ..job };
            let mut result = modes::run(&job, &filters)?;
            result.notes.splice(..0, arguments.notes.iter().cloned().chain(filter_notes));
            apply_log_arguments(&job, &mut result, &record.id)?;
            if let Some(scheduler) = &scheduler {
                scheduler.annotate_result(&mut result);
                result.notes.extend(registry.finish_job(&scheduler.model));
            }
            complete_record(&job, result, record)
        });
        record.usage = scheduler.as_ref().map(RequestScheduler::get_usage).unwrap_or_default();
        match completed {
            Err(Error::Source(SourceError::Unreadable { file, reason, .. })) if record.usage.calls == 0 => {
                tracing::debug!(?file, "restarting without an unreadable source");
                input.skip_sources(vec![(file, reason)])?;
                // After a second bad file, all are sought at once: restarting for each would take quadratic time.
                if std::mem::replace(&mut has_restarted, true) {
                    input.skip_unreadable_sources()?;
                }
            }
            completed => return completed.map(|()| input),
        }
    }
}

/// Applies `derivation` to the input of an `earlier` job, in that job's time zone.
pub fn run_derivation(
    services: &Services,
    earlier: Outcome,
    derivation: &Derivation,
    control: &Arc<JobControl>,
    record: &mut JobRecord,
) -> Result<Input> {
    let time_zone = earlier.record.request.time_zone.as_ref().map(Masked::to_string);
    let request = RunRequest {
        mode: if derivation.sql.is_some() { Mode::Query } else { Mode::Extract },
        time: Some(TimeRequest { tz: time_zone, ..TimeRequest::default() }),
        sql: derivation.sql.clone(),
        sort: derivation.sort,
        reply_tokens: derivation.reply_tokens,
        ..RunRequest::default()
    };
    record.request = ResolvedRequest::new(&request, services);
    let input = earlier.input.with_control(&control.reading);
    let job = Job::new(services, &request, control, &input, earlier.record.visible.clone(), None);
    let earlier_job = modes::EarlierJob {
        labels: earlier.record.result.labels.as_ref(),
        has_filtered_lines: earlier.record.coverage.filtered > 0,
    };
    let mut result = match &derivation.selector {
        Some(selector) => modes::select::run(&job, &earlier_job, selector)?,
        None => modes::query::run(&job, Some(&earlier_job))?,
    };
    if request.sort.is_some() {
        // A selection of a few lines has the earlier job's labels, without their folding.
        let logs =
            Logs::rebuild_folding(services, &input, &job.visible, job.get_time_zone_name(), result.labels.as_ref())?;
        sort_by_time(&input, &logs.folding, &mut result)?;
    }
    complete_record(&job, result, record)?;
    Ok(input)
}

/// Applies `after` and `sort` to the `result` of the job `job_id`. Both need the folded logs.
fn apply_log_arguments(job: &Job<'_>, result: &mut ModeResult, job_id: &str) -> Result<()> {
    if job.request.sort.is_none() && !job.increment.is_some_and(Increment::reports_new_templates) {
        result.notes.splice(0..0, job.increment.iter().flat_map(|increment| increment.notes.iter().cloned()));
        return Ok(());
    }
    let logs = match &mut result.labels {
        Some(labels) => Logs::from_labels(job.services, job.input, &job.visible, job.get_time_zone_name(), labels)?,
        None => job.fold_logs()?,
    };
    if let Some(increment) = job.increment {
        // An outline marks the new templates in its rows.
        let new_templates = (job.request.mode != Mode::Outline).then(|| increment.describe_new_templates(&logs));
        result.notes.splice(0..0, increment.notes.iter().cloned().chain(new_templates.flatten()));
        increment.store_templates(job.services, job_id, &logs.folding);
    }
    if job.request.sort.is_some() {
        sort_by_time(job.input, &logs.folding, result)?;
    }
    let listed = result.labels.take().map(|labels| labels.listed).unwrap_or_default();
    result.labels = Some(logs.into_labels(listed));
    Ok(())
}

/// Opens the files of `request`. With `after`, they are narrowed to the lines that they have gained.
fn open_input(
    services: &Services,
    request: &RunRequest,
    files: &[String],
    control: &JobControl,
) -> Result<(Input, Option<Increment>)> {
    const SPREADSHEET_REASON: &str = "a spreadsheet; use mode query (SQL over its rows), or grep or outline";
    let open_request = OpenRequest {
        files,
        encoding: request.encoding.as_deref(),
        // A search or an outline reads once, unless a filter goes first.
        scans_repeatedly: !matches!(request.mode, Mode::Grep | Mode::Outline) || request.time.is_some(),
        reads_supplement: request.mode == Mode::Grep,
        is_stdin_log: request.mode == Mode::Triage,
    };
    let (mut input, increment) = match &request.after {
        Some(id) => {
            let (input, increment) = Increment::open(services, request, &open_request, &control.reading, id)?;
            (input, Some(increment))
        }
        None => {
            let input = Input::open(&open_request, &services.sources, &control.reading)?;
            input.restore_uncompressed_file_blocks()?;
            validate_ranges(&input)?;
            (input, None)
        }
    };
    if request.mode.requires_model() {
        let spreadsheets = input.iter_file_ids().filter(|file| input.sources[*file].layout.is_spreadsheet);
        input.skip_sources(spreadsheets.map(|file| (file, SPREADSHEET_REASON.into())).collect())?;
    }
    Ok((input, increment))
}

/// Rejects a range that starts past the end of its file, before any money is spent on the others.
fn validate_ranges(input: &Input) -> Result<()> {
    for (file, source) in enumerate_files(input.sources.iter()) {
        if source.range.get_first_line() > Some(1)
            && input.clamp_to_existing_lines(&Selection::from_iter([(file, source.range.clone())]))?.is_empty()
        {
            let name = source.name.to_string();
            return Err(RequestError::RangePastEnd { name, last_line: source.get_line_count() }.into());
        }
    }
    Ok(())
}

/// Copies the result's lines, and accounts for every line of the input.
fn complete_record(job: &Job<'_>, mut result: ModeResult, record: &mut JobRecord) -> Result<()> {
    let input = job.input;
    let all_lines = input.clamp_to_existing_lines(&Selection::from_files(input.iter_file_ids()))?;
    job.control.reading.begin_finalization();
    result.lines = result.lines.intersection(&all_lines);
    if result.excerpt.runs().is_empty() {
        let focus = std::mem::take(&mut result.excerpt.focus);
        result.excerpt = Excerpt::from_input(input, &result.lines)?;
        result.excerpt.focus = focus;
    }
    result.is_incomplete |= input.has_early_end();
    record.visible = job.visible.intersection(&all_lines);
    record.coverage = compute_coverage(&mut result, &record.visible, all_lines.len());
    record.status = compute_status(job, &result, record.coverage);
    if record.visible.is_empty() && !all_lines.is_empty() && job.request.has_time_bounds() {
        result.notes.push("note: the filters left no line; mode outline gives each log's time span".into());
    }
    record.skipped = input.list_skipped_files();
    record.input_notes = describe_input_problems(job.services, input, &record.skipped);
    record.result = result;
    Ok(())
}

/// Also narrows the result's summarized lines to those that were visible and read.
fn compute_coverage(result: &mut ModeResult, visible: &Selection, total: u64) -> Coverage {
    let unread: Selection = result.unread.iter().flat_map(|unread| unread.lines.refs()).collect();
    let unread = unread.intersection(visible);
    for (lines, _) in &mut result.summarized {
        *lines = lines.intersection(visible).difference(&unread);
    }
    Coverage { total, read: visible.len() - unread.len(), filtered: total - visible.len(), unread: unread.len() }
}

fn compute_status(job: &Job<'_>, result: &ModeResult, coverage: Coverage) -> Status {
    match job.control.get_stop_status() {
        _ if (coverage.unread == 0 && !result.is_incomplete) || job.request.dry_run => Status::Done,
        Some(stop_status) => stop_status,
        None if coverage.read > 0 || !result.lines.is_empty() => Status::Partial,
        None => Status::Failed,
    }
}

/// Builds the header lines about gaps in documents, skipped files, invalid bytes and masks.
fn describe_input_problems(services: &Services, input: &Input, skipped: &[(Masked, Masked)]) -> Vec<Masked> {
    let mut notes = Vec::new();
    for source in &input.sources {
        if let Some(reason) = source.get_truncation() {
            notes.push(masked!(
                "  {} after L{} [unread] {}",
                source.name,
                source.get_line_count(),
                services.mask(reason)
            ));
        }
        let gaps = source.layout.gaps.iter().map(|gap| (&gap.reason, services.mask(&gap.location)));
        for (reason, locations) in group_by_key(gaps) {
            notes.push(masked!(
                "  {} {} [unread] {}",
                source.name,
                join_truncated_list(locations),
                services.mask(reason)
            ));
        }
    }
    notes.extend(summarize_skipped_files(skipped));
    if skipped.len() > LISTED_ITEM_COUNT {
        notes.push("skipped in full: eyes_result {id, check: true}".into());
    }
    // In a document's text, U+FFFD stands for a glyph without a character, which `encoding` does not change.
    let damaged: Vec<_> =
        input.sources.iter().filter(|source| source.get_invalid_byte_count() > 0 && !source.is_document()).collect();
    if !damaged.is_empty() {
        notes.push(masked!(
            "bad bytes: {} in {}, shown as \u{fffd}; if that is not UTF-8, pass `encoding`",
            damaged.iter().map(|source| source.get_invalid_byte_count()).sum::<u64>(),
            join_truncated_list(damaged.iter().map(|source| &source.name))
        ));
    }
    let mask_counts = input.count_masks();
    if !mask_counts.is_empty() {
        notes.push(masked!("masks: {}", mask_counts.format_summary()));
    }
    notes
}
