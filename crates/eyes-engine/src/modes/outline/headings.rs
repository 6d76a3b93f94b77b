//! The headings of documents and Markdown files, and where pages, slides and sheets start.

use std::collections::BTreeMap;

use eyes_mask::{Masked, MaskedStr, masked};
use eyes_text::{FileId, LineId, Ref, Selection};

use crate::error::{Error, Result};
use crate::formatting::truncate_line;
use crate::job::Job;
use crate::modes::code::list_markdown_headings;

const MAX_HEADING_BYTES: usize = 160;
const LOCATIONS_PER_ROW: usize = 12;
const MAX_LOCATIONS: usize = 240;

/// Formats the first line of each page, slide or sheet of `file`. The rows of a sheet count as one location.
pub fn format_locations(job: &Job<'_>, file: FileId) -> Vec<Masked> {
    let locations = job.input.sources[file].layout.list_sections();
    let step = locations.len().div_ceil(MAX_LOCATIONS).max(1);
    let items =
        locations.iter().step_by(step).map(|(line, location)| masked!("{} L{}", job.services.mask(location), line));
    let items: Vec<Masked> = items.collect();
    let rows = items.chunks(LOCATIONS_PER_ROW).enumerate().map(|(index, row)| {
        let title = match (index, step) {
            (0, 1) => masked!("places ({})", locations.len()),
            (0, _) => masked!("places (one in {} of {})", step, locations.len()),
            _ => "places".into(),
        };
        masked!("{}: {}", title, Masked::join(row, ", "))
    });
    rows.collect()
}

/// Returns the headings among `lines` as indented source lines, in order.
pub fn list_headings(job: &Job<'_>, lines: &Selection) -> Result<Vec<(LineId, Masked)>> {
    let document_headings = lines.files().map(|(file, _)| (file, job.input.sources[file].layout.headings.clone()));
    let mut levels = BTreeMap::new();
    for (file, headings) in document_headings.chain(list_markdown_headings(job, lines)?) {
        levels.extend(headings.iter().map(|heading| (LineId { file, line: heading.line }, heading.level)));
    }
    let heading_lines: Selection = levels.keys().copied().map(Ref::from).collect();
    let mut headings = Vec::new();
    job.input.scan_lines(
        &heading_lines.intersection(lines),
        |lines| lines.iter().map(|(line, text)| (line, format_heading(job, line, levels[&line], text))).collect(),
        |formatted: Vec<_>| {
            headings.extend(formatted);
            Ok::<_, Error>(())
        },
    )?;
    Ok(headings)
}

fn format_heading(job: &Job<'_>, line: LineId, level: u8, text: MaskedStr<'_>) -> Masked {
    let indent = Masked::join(std::iter::repeat_n("  ", usize::from(level.clamp(1, 6) - 1)), "");
    masked!("{}{}", indent, job.input.format_line(line, truncate_line(text, MAX_HEADING_BYTES, 0).as_masked_str()))
}
