//! Conversions between a job's record and its stored format.

use eyes_log::GroupId;
use eyes_store::format::{
    JOB_FORMAT_VERSION, StoredCell, StoredCheck, StoredCheckItem, StoredCoverage, StoredExcerptChunk, StoredJob,
    StoredLabels, StoredOutput, StoredRequest, StoredResult, StoredRow, StoredSource, StoredUnread, StoredUsage,
};

use eyes_text::LineId;

use super::{Coverage, JobRecord, ResolvedRequest};
use crate::control::Status;
use crate::output::{Cell, Check, CheckItem, Excerpt, Labels, ModeResult, Output, Row, Run, UnreadLines, Usage};
use crate::request::Mode;

/// How much of a result's text is stored. The rest is read from the source again.
const MAX_STORED_EXCERPT_BYTES: usize = 8 << 20;
const EXCERPT_CHUNK_BYTES: usize = 128 << 10;

impl JobRecord {
    /// Converts to the stored format. `mask_rules_id` identifies the mask rules that the job ran under.
    ///
    /// The later chunks of the excerpt are copied one at a time, as the iterator yields them.
    pub fn to_stored(
        &self,
        sources: Vec<StoredSource>,
        mask_rules_id: u64,
    ) -> (StoredJob, impl Iterator<Item = StoredExcerptChunk>) {
        let mut chunks = split_excerpt(&self.result.excerpt);
        let first_chunk = to_stored_chunk(chunks.remove(0));
        let Coverage { total, read, filtered, unread } = self.coverage;
        let job = StoredJob {
            version: JOB_FORMAT_VERSION,
            id: self.id.clone(),
            request: to_stored_request(&self.request),
            status: self.status.name().into(),
            failure: self.failure.clone(),
            reader: self.reader.clone(),
            usage: to_stored_usage(self.usage.clone()),
            elapsed_ms: self.elapsed_ms,
            visible: self.visible.clone(),
            coverage: StoredCoverage { total, read, filtered, unread },
            input_notes: self.input_notes.clone(),
            skipped: self.skipped.clone(),
            mask_rules_id,
            result: to_stored_result(&self.result, first_chunk, &chunks),
            sources,
        };
        (job, chunks.into_iter().map(to_stored_chunk))
    }

    /// Converts from the stored format, and returns the sources too.
    pub fn from_stored(job: StoredJob) -> (Self, Vec<StoredSource>) {
        let StoredCoverage { total, read, filtered, unread } = job.coverage;
        let record = Self {
            id: job.id,
            request: restore_request(job.request),
            status: Status::ALL.into_iter().find(|status| status.name() == job.status).unwrap_or(Status::Failed),
            failure: job.failure,
            reader: job.reader,
            usage: restore_usage(job.usage),
            elapsed_ms: job.elapsed_ms,
            visible: job.visible,
            coverage: Coverage { total, read, filtered, unread },
            input_notes: job.input_notes,
            skipped: job.skipped,
            result: restore_result(job.result),
            has_outdated_masks: false,
        };
        (record, job.sources)
    }
}

fn to_stored_request(request: &ResolvedRequest) -> StoredRequest {
    StoredRequest {
        mode: request.mode.name().into(),
        task: request.task.clone(),
        keywords: request.keywords.clone(),
        grep_pattern: request.grep_pattern.clone(),
        since: request.since.clone(),
        until: request.until.clone(),
        time_zone: request.time_zone.clone(),
        sql: request.sql.clone(),
        reply_tokens: request.reply_tokens,
    }
}

fn restore_request(stored: StoredRequest) -> ResolvedRequest {
    let StoredRequest { mode, task, keywords, grep_pattern, since, until, time_zone, sql, reply_tokens } = stored;
    let mode = Mode::ALL.into_iter().find(|known| known.name() == mode).unwrap_or_default();
    ResolvedRequest { mode, task, keywords, grep_pattern, since, until, time_zone, sql, reply_tokens }
}

fn to_stored_usage(usage: Usage) -> StoredUsage {
    let Usage { tokens_in, tokens_out, cost_usd, calls, unpriced_calls, cached_answers, models } = usage;
    StoredUsage { tokens_in, tokens_out, cost_usd, calls, unpriced_calls, cached_answers, models }
}

fn restore_usage(stored: StoredUsage) -> Usage {
    let StoredUsage { tokens_in, tokens_out, cost_usd, calls, unpriced_calls, cached_answers, models } = stored;
    Usage { tokens_in, tokens_out, cost_usd, calls, unpriced_calls, cached_answers, models }
}

/// Returns at least one chunk. Only the first can be empty.
fn split_excerpt(excerpt: &Excerpt) -> Vec<&[Run]> {
    let runs = excerpt.runs();
    let mut chunks = Vec::new();
    let mut chunk = 0..0;
    let mut total_bytes = 0;
    let mut chunk_bytes = 0;
    for run in runs {
        total_bytes += run.byte_count();
        if total_bytes > MAX_STORED_EXCERPT_BYTES {
            break;
        }
        if chunk_bytes >= EXCERPT_CHUNK_BYTES {
            chunks.push(&runs[chunk.clone()]);
            chunk.start = chunk.end;
            chunk_bytes = 0;
        }
        chunk_bytes += run.byte_count();
        chunk.end += 1;
    }
    chunks.push(&runs[chunk]);
    chunks
}

fn to_stored_chunk(runs: &[Run]) -> StoredExcerptChunk {
    StoredExcerptChunk(runs.iter().map(|run| (run.range, run.text.clone())).collect())
}

fn find_chunk_bounds(runs: &[Run]) -> Option<(LineId, LineId)> {
    let first = runs.first()?.range;
    let last = runs.last()?.range;
    Some((LineId { file: first.file, line: first.first }, LineId { file: last.file, line: last.last }))
}

fn to_stored_result(result: &ModeResult, first_chunk: StoredExcerptChunk, later_chunks: &[&[Run]]) -> StoredResult {
    let unread = result.unread.iter().cloned().map(|UnreadLines { lines, reason }| StoredUnread { lines, reason });
    StoredResult {
        output: to_stored_output(result.output.clone()),
        lines: result.lines.clone(),
        excerpt: first_chunk.0,
        excerpt_chunks: later_chunks.iter().copied().filter_map(find_chunk_bounds).collect(),
        focus: result.excerpt.focus.clone(),
        summarized: result.summarized.clone(),
        unread: unread.collect(),
        is_incomplete: result.is_incomplete,
        check: result.check.clone().map(to_stored_check),
        notes: result.notes.clone(),
        labels: result.labels.as_ref().map(to_stored_labels),
        first_page_rows: result.first_page_rows,
    }
}

fn restore_result(stored: StoredResult) -> ModeResult {
    let mut excerpt: Excerpt = stored.excerpt.into_iter().map(|(range, text)| Run { range, text }).collect();
    excerpt.focus = stored.focus;
    excerpt.stored_chunks = stored.excerpt_chunks;
    ModeResult {
        output: restore_output(stored.output),
        lines: stored.lines,
        excerpt,
        summarized: stored.summarized,
        unread: stored.unread.into_iter().map(|StoredUnread { lines, reason }| UnreadLines { lines, reason }).collect(),
        is_incomplete: stored.is_incomplete,
        check: stored.check.map(restore_check),
        notes: stored.notes,
        labels: stored.labels.map(restore_labels),
        first_page_rows: stored.first_page_rows,
    }
}

fn to_stored_labels(labels: &Labels) -> StoredLabels {
    StoredLabels {
        version: labels.version,
        fingerprint: labels.fingerprint,
        folding_key: labels.folding_key.clone(),
        listed: labels.listed.iter().map(|group| group.index()).collect(),
    }
}

fn restore_labels(stored: StoredLabels) -> Labels {
    Labels {
        version: stored.version,
        fingerprint: stored.fingerprint,
        folding_key: stored.folding_key,
        listed: stored.listed.into_iter().map(GroupId::from_index).collect(),
        folding: None,
    }
}

fn to_stored_check(check: Check) -> StoredCheck {
    let items = check.items.into_iter();
    let items =
        items.map(|CheckItem { label, status, detail, passed }| StoredCheckItem { label, status, detail, passed });
    StoredCheck { summary: check.summary, items: items.collect() }
}

fn restore_check(stored: StoredCheck) -> Check {
    let items = stored.items.into_iter();
    let items =
        items.map(|StoredCheckItem { label, status, detail, passed }| CheckItem { label, status, detail, passed });
    Check { summary: stored.summary, items: items.collect() }
}

fn to_stored_output(output: Output) -> StoredOutput {
    match output {
        Output::Lines { summary } => StoredOutput::Lines { summary: summary.map(to_stored_rows) },
        Output::Matches { counts, headings } => StoredOutput::Matches { counts, headings },
        Output::Listing { rows } => StoredOutput::Listing { rows: to_stored_rows(rows) },
        Output::Ranked { rows, footer } => StoredOutput::Ranked { rows: to_stored_rows(rows), footer },
        Output::Timeline { records } => StoredOutput::Timeline { records },
        Output::Table { columns, rows } => {
            StoredOutput::Table { columns, rows: rows.into_iter().map(to_stored_cells).collect() }
        }
        Output::Draft { text, statements } => StoredOutput::Draft { text, statements },
        Output::Edits { text, accepted, rejected, diff, diff_root } => {
            StoredOutput::Edits { text, accepted, rejected, diff, diff_root }
        }
        Output::Schema { text, result } => StoredOutput::Schema { text, result },
        Output::DryRun { requests, estimated_cost_usd } => StoredOutput::DryRun { requests, estimated_cost_usd },
    }
}

fn restore_output(stored: StoredOutput) -> Output {
    match stored {
        StoredOutput::Lines { summary } => Output::Lines { summary: summary.map(restore_rows) },
        StoredOutput::Matches { counts, headings } => Output::Matches { counts, headings },
        StoredOutput::Listing { rows } => Output::Listing { rows: restore_rows(rows) },
        StoredOutput::Ranked { rows, footer } => Output::Ranked { rows: restore_rows(rows), footer },
        StoredOutput::Timeline { records } => Output::Timeline { records },
        StoredOutput::Table { columns, rows } => {
            Output::Table { columns, rows: rows.into_iter().map(restore_cells).collect() }
        }
        StoredOutput::Draft { text, statements } => Output::Draft { text, statements },
        StoredOutput::Edits { text, accepted, rejected, diff, diff_root } => {
            Output::Edits { text, accepted, rejected, diff, diff_root }
        }
        StoredOutput::Schema { text, result } => Output::Schema { text, result },
        StoredOutput::DryRun { requests, estimated_cost_usd } => Output::DryRun { requests, estimated_cost_usd },
    }
}

fn to_stored_rows(rows: Vec<Row>) -> Vec<StoredRow> {
    let rows = rows.into_iter().map(|row| match row {
        Row::Lines(range) => StoredRow::Lines(range),
        Row::Fragment(at, text) => StoredRow::Fragment(at, text),
        Row::Annotation(range, text) => StoredRow::Annotation(range, text),
        Row::Text(text) => StoredRow::Text(text),
    });
    rows.collect()
}

fn restore_rows(stored: Vec<StoredRow>) -> Vec<Row> {
    let rows = stored.into_iter().map(|row| match row {
        StoredRow::Lines(range) => Row::Lines(range),
        StoredRow::Fragment(at, text) => Row::Fragment(at, text),
        StoredRow::Annotation(range, text) => Row::Annotation(range, text),
        StoredRow::Text(text) => Row::Text(text),
    });
    rows.collect()
}

fn to_stored_cells(cells: Vec<Cell>) -> Vec<StoredCell> {
    let cells = cells.into_iter().map(|cell| match cell {
        Cell::Null => StoredCell::Null,
        Cell::Integer(number) => StoredCell::Integer(number),
        Cell::Real(number) => StoredCell::Real(number),
        Cell::Text(text) => StoredCell::Text(text),
    });
    cells.collect()
}

fn restore_cells(stored: Vec<StoredCell>) -> Vec<Cell> {
    let cells = stored.into_iter().map(|cell| match cell {
        StoredCell::Null => Cell::Null,
        StoredCell::Integer(number) => Cell::Integer(number),
        StoredCell::Real(number) => Cell::Real(number),
        StoredCell::Text(text) => Cell::Text(text),
    });
    cells.collect()
}
