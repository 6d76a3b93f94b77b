//! Reading a source tree that exceeds `max_job_bytes` with a model.
//!
//! The built-in reader ranks the files. The model is shown the signature lines of the best ones, as a map, and points
//! at definitions. It then reads those, and the built-in reader's best matches, line by line.

use eyes_mask::masked;
use eyes_text::{FileId, LineId, Ref, Selection};

use super::search::search_code;
use crate::code::{LoadedFile, limit_total_size, load_files};
use crate::error::Result;
use crate::job::Job;
use crate::modes::pointing::select_lines;
use crate::output::ModeResult;
use crate::scheduler::RequestScheduler;

const MAX_MAPPED_FILES: usize = 40;
const MAX_MAPPED_BYTES: u64 = 3 << 20;
const MAX_MAP_LINES: u64 = 800;
/// The map and the selected definitions each take at most this, and at most a third of `max_job_bytes`.
const MAX_ROUND_BYTES: usize = 120_000;
/// The number of the built-in reader's matches that are read whatever the model points at.
const RANKED_MATCH_COUNT: usize = 12;
/// The approximate size of a line, for ranges in files that are not loaded.
const TYPICAL_LINE_BYTES: usize = 50;

/// Has the model point at the lines that answer the task. A source tree that is too large is narrowed first.
pub fn select_lines_in_tree(job: &Job<'_>, scheduler: &RequestScheduler<'_>, lines: &Selection) -> Result<ModeResult> {
    let max_job_bytes = job.services.config.settings.max_job_bytes;
    let is_tree = lines.files().filter(|(file, _)| !job.input.sources[*file].is_explicit()).count() > 1;
    if !is_tree || estimate_bytes(job, lines)? <= max_job_bytes as u64 {
        return select_lines(job, scheduler, lines);
    }
    let Some(search) = search_code(job, lines, usize::MAX)?.filter(|search| !search.ranked_files.is_empty()) else {
        return select_lines(job, scheduler, lines);
    };
    // A tree that is mostly prose or data is not code, and is refused as any other input of its size is.
    if estimate_bytes(job, &search.text_lines)? > max_job_bytes as u64 && search.text_relevance > 1.0 {
        return select_lines(job, scheduler, lines);
    }
    let round_bytes = MAX_ROUND_BYTES.min(max_job_bytes / 3);
    let best_files = &search.ranked_files[..search.ranked_files.len().min(MAX_MAPPED_FILES)];
    let loaded = load_files(job.services, job.input, limit_total_size(job.input, best_files, MAX_MAPPED_BYTES))?;
    let map = select_ranges_within_budget(
        &loaded,
        loaded.iter().flat_map(list_signature_lines).take(MAX_MAP_LINES as usize),
        round_bytes,
    );
    let map_task =
        masked!("These lines are the signatures of definitions. Which could hold the answer to this? {}", job.task);
    let map_job = Job { task: map_task, keywords: job.keywords.clone(), visible: Selection::default(), ..*job };
    let chosen = select_lines(&map_job, scheduler, &map.intersection(lines))?;

    let pointed = chosen
        .lines
        .refs()
        .flat_map(|range| (range.first..=range.last).map(move |line| LineId { file: range.file, line }));
    let definitions = pointed.filter_map(|line| find_definition_range(&loaded, line));
    let (best_matches, other_matches) =
        search.answer.matches.split_at(search.answer.matches.len().min(RANKED_MATCH_COUNT / 4));
    let other_matches = other_matches.iter().take(RANKED_MATCH_COUNT - best_matches.len());
    let ranges = best_matches.iter().copied().chain(definitions).chain(other_matches.copied());
    let narrowed = select_ranges_within_budget(&loaded, ranges, round_bytes).intersection(lines);
    tracing::debug!(map_lines = map.len(), narrowed_lines = narrowed.len(), "narrowed a source tree");

    let mut result = select_lines(job, scheduler, &narrowed)?;
    result.unread.extend(chosen.unread);
    result.summarized.push((lines.difference(&narrowed), "ranked but not shown to the model".into()));
    result.notes.push(masked!(
        "note: the tree is over `max_job_bytes`, so the model read the best-matching definitions of {} files",
        narrowed.files().count()
    ));
    Ok(result)
}

/// Estimates the size of `lines` from each file's mean line length.
fn estimate_bytes(job: &Job<'_>, lines: &Selection) -> Result<u64> {
    let existing = job.input.clamp_to_existing_lines(lines)?;
    let sizes = existing.files().map(|(file, lines)| {
        let source = &job.input.sources[file];
        (source.get_byte_count() as f64 * lines.len() as f64 / source.get_line_count().max(1) as f64) as u64
    });
    Ok(sizes.sum())
}

fn list_signature_lines(loaded: &LoadedFile) -> impl Iterator<Item = Ref> + '_ {
    let definitions =
        loaded.definitions.iter().filter(|definition| definition.get_line_count() > 1 && !definition.is_test);
    definitions.map(|definition| LineId { file: loaded.file, line: definition.signature_line }.into())
}

fn find_definition_range(loaded: &[LoadedFile], line: LineId) -> Option<Ref> {
    let file = loaded.iter().find(|file| file.file == line.file)?;
    let definition = &file.definitions[file.as_parsed().find_enclosing_definition(line.line)?];
    Some(Ref { file: line.file, first: definition.first_line, last: definition.last_line })
}

/// Selects each of `ranges`, in order, that fits what is left of `max_bytes`.
fn select_ranges_within_budget(
    loaded: &[LoadedFile],
    ranges: impl Iterator<Item = Ref>,
    max_bytes: usize,
) -> Selection {
    let line_lengths: std::collections::HashMap<FileId, Vec<usize>> =
        loaded.iter().map(|file| (file.file, eyes_text::split_lines(&file.text).map(str::len).collect())).collect();
    let mut selection = Selection::default();
    let mut remaining_bytes = max_bytes;
    for range in ranges {
        let added = (range.first..=range.last).filter(|line| !selection.get_line_set(range.file).contains(*line));
        let lengths = line_lengths.get(&range.file);
        let byte_count =
            added.map(|line| lengths.map_or(TYPICAL_LINE_BYTES, |lengths| lengths[line as usize - 1] + 1)).sum();
        if let Some(remainder) = remaining_bytes.checked_sub(byte_count) {
            remaining_bytes = remainder;
            selection.add(range);
        }
    }
    selection
}
