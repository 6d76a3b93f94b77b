//! `sort: "time"`: the records of a result, from all its files, in time order.

use eyes_log::{Folding, Record};
use eyes_mask::masked;
use eyes_source::Input;
use eyes_text::{FileId, LineId, Ref, Selection};

use crate::error::Result;
use crate::formatting::join_truncated_list;
use crate::output::{ModeResult, Output};

/// Adjacent selected lines of one record, and the record's time and first line.
struct TimedLines {
    millis: Option<i64>,
    start: LineId,
    lines: Ref,
}

/// Turns a `result` of source lines into a timeline. `folding` must cover the logs that those lines are in.
///
/// Records with equal times keep the order of files and lines. Records with no time come last.
pub fn sort_by_time(input: &Input, folding: &Folding, result: &mut ModeResult) -> Result<()> {
    if !matches!(result.output, Output::Lines { .. } | Output::Matches { .. }) {
        result.notes.push("note: `sort` orders source lines, and this result is not a list of them".into());
        return Ok(());
    }
    let selected = input.clamp_to_existing_lines(&result.lines)?;
    let whole_records = folding.expand_to_records(&selected);
    let mut records = read_timestamps(input, folding, &whole_records, &selected)?;
    // A record with no timestamp inherits its time from an earlier one, which may not be selected.
    let untimed_files =
        Selection::from_files(list_files_without_timestamps(&records).filter(|file| has_times(folding, *file)));
    if !untimed_files.is_empty() {
        records.retain(|record| untimed_files.get_line_set(record.lines.file).is_empty());
        records.extend(read_timestamps(input, folding, &folding.lines().intersection(&untimed_files), &selected)?);
    }
    records.sort_by_key(|record| (record.millis.is_none(), record.millis, record.start, record.lines));
    let mut untimed_names: Vec<_> =
        list_files_without_timestamps(&records).map(|file| &input.sources[file].name).collect();
    untimed_names.dedup();
    if !untimed_names.is_empty() {
        result.notes.push(masked!("note: lines with no time come last, in {}", join_truncated_list(untimed_names)));
    }
    result.output = Output::Timeline { records: join_adjacent_records(records) };
    Ok(())
}

fn has_times(folding: &Folding, file: FileId) -> bool {
    folding.get_file(file).is_some_and(|folded| folded.stats.time_span.is_some())
}

fn list_files_without_timestamps(records: &[TimedLines]) -> impl Iterator<Item = FileId> {
    records.iter().filter(|record| record.millis.is_none()).map(|record| record.lines.file)
}

/// Walks the records of `walked`, and returns their lines that are in `selected`.
fn read_timestamps(
    input: &Input,
    folding: &Folding,
    walked: &Selection,
    selected: &Selection,
) -> Result<Vec<TimedLines>> {
    let mut records = Vec::new();
    folding.walk_records(
        input,
        walked,
        true,
        |block: &mut Vec<TimedLines>, &Record { lines, millis, .. }| {
            let start = LineId { file: lines.file, line: lines.first };
            let selected = selected.get_line_set(lines.file);
            let ranges =
                folding.iter_record_ranges(start).flat_map(|part| selected.iter_ranges_within(part.first, part.last));
            block.extend(ranges.map(|(first, last)| TimedLines { millis, start, lines: Ref { first, last, ..lines } }));
        },
        |block| records.extend(block),
    )?;
    Ok(records)
}

/// Returns the lines of `records` in order, with consecutive lines of one file as one run.
fn join_adjacent_records(records: Vec<TimedLines>) -> Vec<Ref> {
    let mut runs: Vec<Ref> = Vec::new();
    for TimedLines { lines, .. } in records {
        match runs.last_mut() {
            Some(run) if run.file == lines.file && run.last + 1 == lines.first => run.last = lines.last,
            _ => runs.push(lines),
        }
    }
    runs
}
