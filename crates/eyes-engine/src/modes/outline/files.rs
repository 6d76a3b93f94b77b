//! The part of an outline that describes each file.

use eyes_log::{FoldedFile, View};
use eyes_mask::{Masked, masked};
use eyes_text::{FileId, Selection};

use super::headings::{format_locations, list_headings};
use crate::error::Result;
use crate::formatting::format_byte_count;
use crate::job::Job;
use crate::logs::Logs;
use crate::modes::code::CodeOutline;

/// More logs than this are described by one row in the first reply, so that the groups are not crowded out.
const MAX_LEADING_LOGS: usize = 4;

/// The rows about files.
#[derive(Default)]
pub struct FileRows {
    /// The rows that precede the groups.
    pub leading_rows: Vec<Masked>,
    /// The rows that follow the groups.
    pub trailing_rows: Vec<Masked>,
}

/// Describes each file that has visible lines. `non_log_lines` are the visible lines of the files that are not logs.
pub fn describe_files(
    job: &Job<'_>,
    logs: &Logs<'_>,
    view: &View<'_>,
    non_log_lines: &Selection,
    code: &CodeOutline,
) -> Result<FileRows> {
    let file_count = job.input.sources.len();
    job.input.clamp_to_existing_lines(&Selection::from_files(FileId::iter_file_range(file_count)))?;
    let folded_files = logs.folding.files();
    let has_many_logs = folded_files.len() > MAX_LEADING_LOGS;
    let mut headings = list_headings(job, &code.filter_unmapped_lines(non_log_lines))?.into_iter().peekable();
    let mut rows = FileRows::default();
    let mut filtered_count = 0;
    for file in FileId::iter_file_range(file_count).filter(|file| !code.is_mapped(*file)) {
        let is_log = logs.folding.get_file(file).is_some();
        let is_filtered =
            !is_log && non_log_lines.get_line_set(file).is_empty() && job.input.sources[file].get_line_count() > 0;
        if is_filtered {
            filtered_count += 1;
            continue;
        }
        let target = if is_log && has_many_logs { &mut rows.trailing_rows } else { &mut rows.leading_rows };
        target.push(describe_file(job, logs, view, file, code.get_language_name(file)));
        target.extend_from_slice(code.get_rows(file));
        // A job that follows a log has already seen its layout.
        target.extend(view.format_typical_line(file).filter(|_| job.increment.is_none()));
        target.extend(format_locations(job, file));
        while let Some((_, heading)) = headings.next_if(|(line, _)| line.file == file) {
            target.push(heading);
        }
    }
    rows.leading_rows.extend_from_slice(&code.map_rows);
    if has_many_logs {
        rows.leading_rows.extend(summarize_logs(view, folded_files));
    }
    if filtered_count > 0 && !rows.leading_rows.is_empty() {
        let noun = if filtered_count == 1 { "file" } else { "files" };
        rows.leading_rows.push(masked!("# {} other {}: all lines filtered", filtered_count, noun));
    }
    Ok(rows)
}

/// Formats `# app.log: log (gzip), 2.1 MB, 20000 lines, 2026-12-05T10:00:00 to 12:00:00`.
fn describe_file(
    job: &Job<'_>,
    logs: &Logs<'_>,
    view: &View<'_>,
    file: FileId,
    language: Option<&'static str>,
) -> Masked {
    let source = &job.input.sources[file];
    let folded = logs.folding.get_file(file);
    let kind = match folded {
        Some(_) => "log".into(),
        None if source.is_document() => job.services.mask(&source.layout.format),
        None => language.unwrap_or("text").into(),
    };
    let mut row = masked!("# {}: {}", source.name, kind);
    if let Some(compression) = &source.compression {
        row.push(masked!(" ({})", job.services.mask(compression)));
    }
    let size = format_byte_count(source.get_byte_count());
    row.push(masked!(
        ", {}{}, {} lines",
        size,
        if source.is_document() { " of text" } else { "" },
        source.get_line_count()
    ));
    if let Some(time_span) = folded.and_then(|folded| view.format_time_span(&folded.stats)) {
        row.push(masked!(", {}", time_span));
    }
    row
}

/// Returns one row about all the `files`, and a typical line of the first.
fn summarize_logs(view: &View<'_>, files: &[FoldedFile]) -> Vec<Masked> {
    let mut stats = files[0].stats;
    files[1..].iter().for_each(|file| stats.merge(&file.stats));
    let mut row = masked!("# {} logs, listed last: {} lines", files.len(), stats.line_count);
    if let Some(time_span) = view.format_time_span(&stats) {
        row.push(masked!(", {}", time_span));
    }
    std::iter::once(row).chain(view.format_typical_line(stats.first.file)).collect()
}
