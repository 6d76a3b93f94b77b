//! The map of a directory: its main files with their main definitions, and counts for the rest.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use eyes_code::{FileKind, build_map_entry};
use eyes_mask::{Masked, MaskedStr, masked};
use eyes_rank::Category;
use eyes_text::{FileId, estimate_tokens};

use crate::code::{LoadedFile, load_files};
use crate::error::Result;
use crate::job::Job;

const DEFAULT_MAP_TOKENS: usize = 2400;
/// The tokens of the header and the frame, which count towards `reply_tokens`.
const FRAME_TOKENS: usize = 160;
/// A low estimate for paths and names, used to convert `reply_max_bytes` to tokens.
const BYTES_PER_TOKEN: usize = 5;
/// The approximate tokens of a file's row and of a directory's row.
const FILE_ROW_TOKENS: usize = 20;
const DIRECTORY_ROW_TOKENS: usize = 10;
/// Directory rows take at most the token budget divided by this.
const DIRECTORY_BUDGET_DIVISOR: usize = 3;
/// The numbers of names per file to try, in order.
const NAME_LIMITS: [usize; 4] = [12, 6, 4, 2];
/// A larger file is listed without definitions, to bound the time spent parsing.
const MAX_PARSED_FILE_BYTES: u64 = 400_000;

/// Builds the rows of the map of `files`, in path order.
pub fn build_map(job: &Job<'_>, files: &[FileId], kinds: &[FileKind]) -> Result<Vec<Masked>> {
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let requested_tokens =
        job.get_reply_token_limit().map_or(DEFAULT_MAP_TOKENS, |limit| limit.saturating_sub(FRAME_TOKENS));
    let token_budget = requested_tokens.min(job.services.config.settings.reply_max_bytes / BYTES_PER_TOKEN);
    let mut by_importance = files.to_vec();
    by_importance.sort_by_cached_key(|&file| {
        let source = &job.input.sources[file];
        let is_source = kinds[file].is_source();
        (Category::from_path(&source.name, is_source).is_some(), !is_source, Reverse(source.get_byte_count()))
    });
    let mut listed_count = files.len().min(token_budget / FILE_ROW_TOKENS);
    let parsed_files = by_importance[..listed_count].iter().copied().filter(|&file| {
        kinds[file].language().is_some() && job.input.sources[file].get_byte_count() <= MAX_PARSED_FILE_BYTES
    });
    let loaded = load_files(job.services, job.input, &parsed_files.collect::<Vec<_>>())?;
    let map = Map { job, by_importance: &by_importance, loaded: &loaded, token_budget };
    loop {
        let candidates = NAME_LIMITS.into_iter().map(|max_names| map.format_rows(listed_count, max_names));
        let mut fitting = candidates.filter(|rows| estimate_tokens(&Masked::join(rows, "\n")) <= token_budget);
        match fitting.next() {
            Some(rows) => return Ok(rows),
            None if listed_count == 0 => return Ok(map.format_rows(0, 0)),
            None => listed_count = listed_count * 5 / 6,
        }
    }
}

struct Map<'a> {
    job: &'a Job<'a>,
    by_importance: &'a [FileId],
    loaded: &'a [LoadedFile],
    token_budget: usize,
}

impl Map<'_> {
    /// Formats a row for each of the `listed_count` most important files, and counts the others by directory.
    fn format_rows(&self, listed_count: usize, max_names: usize) -> Vec<Masked> {
        let (listed, unlisted) = self.by_importance.split_at(listed_count);
        let mut listed = listed.to_vec();
        listed.sort_unstable();
        let mut rows: Vec<Masked> = listed.into_iter().map(|file| self.format_file_row(file, max_names)).collect();
        for (directory, file_count) in self.count_files_by_directory(unlisted).into_values() {
            let directory = if directory.is_empty() { "./".into() } else { directory.to_masked() };
            rows.push(masked!("{} {} more file{}", directory, file_count, if file_count == 1 { "" } else { "s" }));
        }
        rows
    }

    fn format_file_row(&self, file: FileId, max_names: usize) -> Masked {
        let source = &self.job.input.sources[file];
        let mut row = masked!("{} ({} lines)", source.name, source.get_line_count());
        let loaded = self.loaded.iter().find(|loaded| loaded.file == file);
        let names = loaded.map(|loaded| build_map_entry(loaded.as_parsed(), max_names)).unwrap_or_default();
        if !names.is_empty() {
            row.push(": ").push(names);
        }
        row
    }

    /// Counts `files` by directory, at the greatest depth whose rows fit their share of the budget.
    fn count_files_by_directory(&self, files: &[FileId]) -> BTreeMap<&str, (MaskedStr<'_>, usize)> {
        let max_rows = self.token_budget / DIRECTORY_BUDGET_DIVISOR / DIRECTORY_ROW_TOKENS;
        let names = files.iter().map(|file| self.job.input.sources[*file].name.as_masked_str());
        let mut depth = names.clone().map(|name| name.matches(['/', '\\']).count()).max().unwrap_or(0);
        loop {
            let mut counts = BTreeMap::new();
            for name in names.clone() {
                let end = name.match_indices(['/', '\\']).take(depth).last().map_or(0, |(separator, _)| separator + 1);
                let directory = name.slice(0..end);
                counts.entry(directory.as_str()).or_insert((directory, 0)).1 += 1;
            }
            if counts.len() <= max_rows || depth == 0 {
                return counts;
            }
            depth -= 1;
        }
    }
}
