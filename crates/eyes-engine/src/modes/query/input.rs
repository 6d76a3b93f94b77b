//! A job's input, as `eyes-query` reads it.

use std::ops::ControlFlow;

use eyes_query::{Parts, QueryInput, Sheet, SourceFile};
use eyes_source::Input;
use eyes_text::{Block, FileId, LineSet, Segment, Selection};
use jiff::tz::TimeZone;

use crate::error::{Error, Result};
use crate::job::Job;

/// The header of a sheet is looked for in this many lines.
const SHEET_SAMPLE_LINES: u64 = 100;

pub struct JobInput<'a>(pub &'a Input);

impl QueryInput for JobInput<'_> {
    type Error = Error;

    fn scan_until_break<T: Send>(
        &self,
        lines: &Selection,
        map: impl Fn(Block<'_>) -> T + Sync,
        consume: impl FnMut(T) -> ControlFlow<()> + Send,
    ) -> Result<()> {
        Ok(self.0.scan_until_break(
            lines,
            |run| map(Block { file: run.file, first_line: run.first_line, text: run.text.as_str() }),
            consume,
        )?)
    }
}

/// Divides the job's visible files into logs, tables, sheets and JSON documents, and adds them to `parts`.
pub fn collect_dataset_parts(job: &Job<'_>, zone: &TimeZone, mut parts: Parts) -> Result<Parts> {
    for (file, lines) in job.visible.files() {
        let source = &job.input.sources[file];
        let source_file = SourceFile {
            file,
            name: &source.name,
            lines: lines.clone(),
            sample: &job.input.read_sample(file)?,
            modified: source.modified,
            is_document: source.is_document(),
            sheets: if source.layout.is_spreadsheet { list_sheets(job, file)? } else { Vec::new() },
        };
        parts.add_file(source_file, zone);
    }
    Ok(parts)
}

fn list_sheets(job: &Job<'_>, file: FileId) -> Result<Vec<Sheet>> {
    let locations = &job.input.sources[file].layout.locations;
    let mut lines_by_sheet: Vec<(&str, LineSet)> = Vec::new();
    for (index, (first_line, location)) in locations.iter().enumerate() {
        let [.., Segment::Sheet(name), Segment::Row(_)] = location.segments() else { continue };
        let last_line = locations.get(index + 1).map_or(u64::MAX, |(next_line, _)| next_line - 1);
        match lines_by_sheet.iter_mut().rfind(|(known, _)| known == name) {
            Some((_, lines)) => lines.add(*first_line, last_line),
            None => lines_by_sheet.push((name, LineSet::from_range(*first_line, last_line))),
        }
    }
    let sheets = lines_by_sheet.into_iter().map(|(name, lines)| {
        let first_line = lines.lines().next().unwrap_or(1);
        let sampled = Selection::from_iter([(
            file,
            lines.intersection(&LineSet::from_range(first_line, first_line + SHEET_SAMPLE_LINES)),
        )]);
        let mut sample = String::new();
        JobInput(job.input).scan_until_break(
            &sampled,
            |block| block.text.to_owned(),
            |text| {
                sample.push_str(&text);
                ControlFlow::Continue(())
            },
        )?;
        Ok(Sheet { name: job.services.mask(name).into_string(), lines, sample })
    });
    sheets.collect()
}
