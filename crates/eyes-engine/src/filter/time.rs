//! Applies the `time` filter to a job's sources, and describes it for the reply's header.

use eyes_log::timestamp::{FilterError, TimeNotice, TimestampParser, UncertainTime, Window, filter_by_window};
use eyes_mask::Masked;
use eyes_source::{Input, SourceError};
use eyes_text::{FileId, LineId, Selection};

use crate::error::{Error, Result};
use crate::formatting::LISTED_ITEM_COUNT;
use crate::services::Services;

const NO_TIMESTAMPS: &str = "no timestamp of a known form, so `time` cannot be used; filter with `grep`";

/// Skips all sources that have no timestamps, in one step.
pub fn skip_sources_without_timestamps(input: &mut Input, window: &Window) -> Result<()> {
    let mut unusable = Vec::new();
    for file in input.iter_file_ids() {
        match detect_parser(input, file, window) {
            Err(Error::Source(SourceError::Unreadable { reason, .. })) => unusable.push((file, reason)),
            parser => drop(parser?),
        }
    }
    Ok(input.skip_sources(unusable)?)
}

/// Returns those of `lines` that are in `window` or whose time is uncertain, and the header notes that say so.
pub fn apply_window(
    input: &Input,
    lines: &Selection,
    window: &Window,
    services: &Services,
) -> Result<(Selection, Vec<Masked>)> {
    let parsers = input.iter_file_ids().map(|file| detect_parser(input, file, window)).collect::<Result<Vec<_>>>()?;
    let nonempty_files =
        Selection::from_files(FileId::iter_file_range(parsers.len()).filter(|file| parsers[*file].is_some()));
    let filtered = filter_by_window(input, &lines.intersection(&nonempty_files), &parsers, window);
    let filtered = filtered.map_err(|error| convert_filter_error(input, error))?;
    tracing::debug!(%window, notice_count = filtered.notices.len(), "applied the time window");

    let mut notes = vec![format!("time: {window}")];
    notes.extend(filtered.notices.iter().take(LISTED_ITEM_COUNT).map(|notice| describe_notice(input, notice)));
    if let omitted_count @ 1.. = filtered.notices.len().saturating_sub(LISTED_ITEM_COUNT) {
        notes.push(format!("note: {omitted_count} more notes on uncertain times are omitted"));
    }
    Ok((filtered.lines, notes.into_iter().map(|note| services.mask(note)).collect()))
}

fn convert_filter_error(input: &Input, error: FilterError<SourceError>) -> SourceError {
    match error {
        FilterError::Scan(error) => error,
        FilterError::NoTimestamps { file } => input.create_unreadable_error(file, NO_TIMESTAMPS),
        FilterError::AmbiguousDate { file, line } => {
            let location = input.format_ref(LineId { file, line });
            let problem = "may be day/month or month/day, so `time` cannot be used; filter with `grep`";
            input.create_unreadable_error(file, format!("the date on {location} {problem}"))
        }
    }
}

fn describe_notice(input: &Input, notice: &TimeNotice) -> String {
    match notice {
        TimeNotice::Retained { file, first_line, line_count, cause } => {
            let location = input.format_ref(LineId { file: *file, line: *first_line });
            let cause = match cause {
                UncertainTime::AmbiguousZone(name) => {
                    format!("the zone {name} is ambiguous; set tz to the zone that it means")
                }
                UncertainTime::UnknownForm => "their timestamps have an unknown form".to_owned(),
            };
            format!("note: {line_count} lines from {location} on were kept without a time check: {cause}")
        }
        TimeNotice::AssumedDates { file, dates: [first, last] } => {
            let dates = if first == last { first.to_string() } else { format!("{first} to {last}") };
            format!("note: {} has times but no dates, and was read as {dates}", input.sources[*file].name)
        }
    }
}

/// Returns `None` for an empty file, such as a log that has just been rotated.
fn detect_parser(input: &Input, file: FileId, window: &Window) -> Result<Option<TimestampParser>> {
    let sample = input.read_sample(file)?;
    if sample.trim().is_empty() {
        return Ok(None);
    }
    let parser = TimestampParser::from_sample(&sample, window.zone(), input.sources[file].modified);
    parser.map(Some).ok_or_else(|| input.create_unreadable_error(file, NO_TIMESTAMPS).into())
}
