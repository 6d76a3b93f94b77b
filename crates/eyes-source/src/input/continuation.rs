//! Compares a job's files with those of an earlier job, to find the lines that they have gained.
//!
//! Files are matched by content, so a log is recognised after it was renamed or compressed by a rotation.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use eyes_mask::{Masked, masked};
use eyes_store::format::StoredSource;
use eyes_text::{FileId, LineSet, Scan, Selection, enumerate_files};
use jiff::Timestamp;
use xxhash_rust::xxh3::Xxh3;

use super::verify::inspect_block_end;
use super::{Input, collect_names};
use crate::context::SourceContext;
use crate::control::ReadControl;
use crate::error::Result;
use crate::names::find_file;
use crate::open::OpenRequest;
use crate::source::{Source, SourceStorage};

const COMPRESSION_EXTENSIONS: [&str; 4] = [".gz", ".zst", ".bz2", ".xz"];

/// What became of a source since an earlier job.
#[derive(Debug, Clone, PartialEq)]
pub enum FileChange {
    /// It has the same path and the same text.
    Unchanged,
    /// It has the same path, and text was appended.
    Grown,
    /// It starts with the text that the earlier job read under `earlier_name`.
    Renamed { earlier_name: Masked },
    /// It has the path of an earlier source whose text was not found.
    Replaced,
    /// The earlier job read none of it.
    Created,
}

/// Where a source continues after the text that an earlier job read.
#[derive(Debug, Clone, PartialEq)]
pub struct Continuation {
    /// The number of its first lines that the earlier job read completely.
    pub seen_line_count: u64,
    pub change: FileChange,
}

/// The start of a source that equals the text of an earlier source.
#[derive(Clone, Copy)]
struct CommonPrefix {
    earlier_file: FileId,
    line_count: u64,
    has_grown: bool,
}

impl Input {
    /// Opens the files of `request`, and the rotated copies that hold the rest of an `earlier` source. Returns the
    /// continuation of each source.
    pub fn open_appended_lines(
        request: &OpenRequest<'_>,
        earlier: Vec<StoredSource>,
        context: &Arc<SourceContext>,
        control: &Arc<ReadControl>,
    ) -> Result<(Self, Vec<Continuation>)> {
        let earlier = Self::from_stored(earlier, context, control);
        let mut input = Self::open(request, context, control)?;
        let mut prefixes = input.match_sources(&earlier)?;
        for earlier_file in earlier.iter_file_ids() {
            let path = &earlier.sources[earlier_file].path;
            if has_prefix_match(&prefixes, earlier_file) {
                continue;
            }
            let Some(index) = input.sources.iter().position(|source| source.path == *path) else { continue };
            let Some((prefix, copies)) = input.find_rotated_copies(request, &earlier, earlier_file)? else { continue };
            let later_prefixes = std::iter::repeat_n(None, copies.len() - 1);
            prefixes.splice(index..index, std::iter::once(Some(prefix)).chain(later_prefixes));
            input.sources.splice(index..index, copies);
        }
        input.names = collect_names(&input.sources);
        let continuations = input.sources.iter().zip(&prefixes).map(|(source, prefix)| Continuation {
            seen_line_count: prefix.map_or(0, |prefix| prefix.line_count),
            change: classify_change(source, *prefix, &earlier, &prefixes),
        });
        let continuations: Vec<Continuation> = continuations.collect();
        tracing::debug!(?continuations, "compared the files with an earlier job's");
        Ok((input, continuations))
    }

    /// Returns one note for the files that have grown since this input was read, and one for those that were rewritten.
    pub fn describe_changes_since_read(&self) -> Vec<Masked> {
        let mut grown = Vec::new();
        let mut rewritten = Vec::new();
        for (file, source) in enumerate_files(self.sources.iter()).filter(|(_, source)| source.is_plain_file()) {
            let Ok(metadata) = self.reopen_file(file).map(|opened| opened.metadata()) else { continue };
            let Ok(metadata) = metadata else { continue };
            let is_touched =
                metadata.modified().ok().and_then(|time| Timestamp::try_from(time).ok()) != Some(source.modified);
            let last_block = source.table.lock().blocks.last().cloned();
            let Some(mut reader) = is_touched.then(|| self.open_line_reader(file).ok()).flatten() else { continue };
            match last_block.map(|block| inspect_block_end(&mut reader, &block).map(|end| end.is_followed_by_text)) {
                Some(None) => rewritten.push(&source.name),
                Some(Some(true)) => grown.push(&source.name),
                None if metadata.len() > 0 => grown.push(&source.name),
                _ => {}
            }
        }
        let notes = [
            (grown, "grown since this result; run with `after` set to its id for the new lines"),
            (rewritten, "changed since this result"),
        ];
        let notes = notes.into_iter().filter(|(names, _)| !names.is_empty());
        notes
            .map(|(names, change)| {
                let verb = if names.len() == 1 { "has" } else { "have" };
                masked!("note: {} {} {}", Masked::join_first_items(super::LISTED_SKIPPED_NAMES, names), verb, change)
            })
            .collect()
    }

    /// Returns, for each source, the earlier source that it starts with.
    fn match_sources(&self, earlier: &Self) -> Result<Vec<Option<CommonPrefix>>> {
        let mut prefixes = vec![None; self.sources.len()];
        let mut unmatched: Vec<FileId> = earlier.iter_file_ids().collect();
        // The cheap tests come first, so that few pairs are left to be compared by reading.
        let tests: [fn(&Source, &Source) -> bool; 3] = [is_path_equal, is_first_block_equal, may_be_rotated_copy];
        for is_candidate in tests {
            for (file, prefix) in enumerate_files(prefixes.iter_mut()) {
                for index in 0..unmatched.len() {
                    let earlier_file = unmatched[index];
                    if prefix.is_none() && is_candidate(&self.sources[file], &earlier.sources[earlier_file]) {
                        *prefix = self.find_common_prefix(file, earlier, earlier_file)?;
                        if prefix.is_some() {
                            unmatched.remove(index);
                        }
                    }
                    if prefix.is_some() {
                        break;
                    }
                }
            }
        }
        Ok(prefixes)
    }

    /// Tests whether source `file` starts with the text of `earlier_file`. If so, its blocks are not masked again.
    fn find_common_prefix(&self, file: FileId, earlier: &Self, earlier_file: FileId) -> Result<Option<CommonPrefix>> {
        let source = &self.sources[file];
        let earlier_source = &earlier.sources[earlier_file];
        if !is_read_from_file(source) || !is_read_from_file(earlier_source) {
            return self.find_common_line_prefix(file, earlier, earlier_file);
        }
        let earlier_table = earlier_source.table.lock();
        let Some((last_block, blocks)) = earlier_table.blocks.split_last() else {
            return Ok(Some(CommonPrefix { earlier_file, line_count: 0, has_grown: source.get_byte_count() > 0 }));
        };
        let reader = self.verify_blocks(file, blocks)?;
        let Some(end) = reader.and_then(|mut reader| inspect_block_end(&mut reader, last_block)) else {
            return Ok(None);
        };
        let mut table = source.table.lock();
        if let Some(known) = earlier_table.copy_without_last_block()
            && known.stale_from_block.is_none()
            && !table.is_complete
        {
            table.replace_blocks(known);
            table.reset_counts();
        }
        // An incomplete last line is read again, now that it has more text.
        let is_last_line_extended = end.is_followed_by_text && !end.ends_with_newline;
        let line_count = earlier_table.get_next_line_number() - 1 - u64::from(is_last_line_extended);
        Ok(Some(CommonPrefix { earlier_file, line_count, has_grown: end.is_followed_by_text }))
    }

    /// As [`Self::find_common_prefix`], by masked lines, for a pipe, a page or a document, whose bytes are not kept.
    fn find_common_line_prefix(
        &self,
        file: FileId,
        earlier: &Self,
        earlier_file: FileId,
    ) -> Result<Option<CommonPrefix>> {
        let line_count = earlier.sources[earlier_file].get_line_count();
        // If the earlier text is no longer stored, it cannot be shown to be a prefix.
        let Ok(earlier_digest) = earlier.digest_lines(earlier_file, line_count) else { return Ok(None) };
        let is_prefix = self.digest_lines(file, line_count)? == earlier_digest;
        let has_grown = self.sources[file].get_line_count() > line_count;
        Ok(is_prefix.then_some(CommonPrefix { earlier_file, line_count, has_grown }))
    }

    fn digest_lines(&self, file: FileId, line_count: u64) -> Result<u128> {
        let mut hasher = Xxh3::new();
        let lines = Selection::from_iter([(file, LineSet::from_range(1, line_count))]);
        self.scan(&lines, |block| block.text.to_owned(), |text| hasher.update(text.as_bytes()))?;
        Ok(hasher.digest128())
    }

    /// Looks beside `earlier_file` for the rotated copy that starts with its text. Returns that copy, followed by the
    /// copies of later rotations.
    fn find_rotated_copies(
        &self,
        request: &OpenRequest<'_>,
        earlier: &Self,
        earlier_file: FileId,
    ) -> Result<Option<(CommonPrefix, Vec<Source>)>> {
        let earlier_source = &earlier.sources[earlier_file];
        if !is_read_from_file(earlier_source) {
            return Ok(None);
        }
        let mut prefix = None;
        let mut copies = Vec::new();
        for path in list_rotated_paths(&find_file(&earlier_source.path, &self.context.masker), earlier_source.modified)
        {
            let files = [path.to_string_lossy().into_owned()];
            // A copy that the access rules deny, or that cannot be read, is not followed.
            let Ok(mut copy) = Self::open(&OpenRequest { files: &files, ..*request }, &self.context, &self.control)
            else {
                continue;
            };
            if self.sources.iter().any(|source| source.path == copy.sources[0].path) {
                continue;
            }
            if prefix.is_none() {
                prefix = copy.find_common_prefix(FileId::FIRST, earlier, earlier_file)?;
            }
            copies.extend(copy.sources.pop().filter(|_| prefix.is_some()));
        }
        Ok(prefix.map(|prefix| (prefix, copies)))
    }
}

fn is_read_from_file(source: &Source) -> bool {
    matches!(source.storage, SourceStorage::File { .. })
}

fn has_prefix_match(prefixes: &[Option<CommonPrefix>], earlier_file: FileId) -> bool {
    prefixes.iter().flatten().any(|prefix| prefix.earlier_file == earlier_file)
}

fn is_path_equal(source: &Source, earlier: &Source) -> bool {
    source.path == earlier.path
}

fn is_first_block_equal(source: &Source, earlier: &Source) -> bool {
    let first_hash = source.table.lock().blocks.first().map(|block| block.hash);
    source.path != earlier.path
        && first_hash.is_some()
        && first_hash == earlier.table.lock().blocks.first().map(|block| block.hash)
}

fn may_be_rotated_copy(source: &Source, earlier: &Source) -> bool {
    let path = Path::new(source.path.as_str());
    let earlier_path = Path::new(earlier.path.as_str());
    path != earlier_path
        && path.parent() == earlier_path.parent()
        && earlier.get_byte_count() > 0
        && is_read_from_file(earlier)
}

fn classify_change(
    source: &Source,
    prefix: Option<CommonPrefix>,
    earlier: &Input,
    prefixes: &[Option<CommonPrefix>],
) -> FileChange {
    let Some(prefix) = prefix else {
        let predecessor = earlier.iter_file_ids().find(|file| earlier.sources[*file].path == source.path);
        let is_replaced = predecessor.is_some_and(|earlier_file| !has_prefix_match(prefixes, earlier_file));
        return if is_replaced { FileChange::Replaced } else { FileChange::Created };
    };
    match &earlier.sources[prefix.earlier_file] {
        earlier if earlier.path != source.path => FileChange::Renamed { earlier_name: earlier.name.clone() },
        _ if prefix.has_grown => FileChange::Grown,
        _ => FileChange::Unchanged,
    }
}

/// Returns the rotated copies of `path` that were modified at or after `since`, the oldest first.
fn list_rotated_paths(path: &Path, since: Timestamp) -> Vec<PathBuf> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let entries = path.parent().and_then(|directory| std::fs::read_dir(directory).ok()).into_iter().flatten().flatten();
    let copies = entries.filter(|entry| is_rotated_name(&entry.file_name().to_string_lossy(), &name));
    let mut copies: Vec<(Timestamp, PathBuf)> = copies
        .filter_map(|entry| {
            let metadata = entry.metadata().ok().filter(std::fs::Metadata::is_file)?;
            Some((metadata.modified().ok()?.try_into().ok()?, entry.path()))
        })
        .collect();
    // A compressor may keep the modification time only to the second.
    copies.retain(|(modified, _)| modified.as_second() >= since.as_second());
    // Of numbered copies with equal times, the higher number is the older.
    copies.sort_by(|a, b| a.0.cmp(&b.0).then_with(|| b.1.cmp(&a.1)));
    copies.into_iter().map(|(_, path)| path).collect()
}

/// Whether `name` is `original` with a number or a date added, as in `app.log.1.gz` or `app-2026-12-05.log`.
fn is_rotated_name(name: &str, original: &str) -> bool {
    let name = COMPRESSION_EXTENSIONS.iter().find_map(|extension| name.strip_suffix(extension)).unwrap_or(name);
    let (stem, extension) = original.split_at(original.rfind('.').unwrap_or(original.len()));
    let suffix = name.strip_prefix(original).or_else(|| name.strip_prefix(stem)?.strip_suffix(extension));
    suffix.is_some_and(|suffix| {
        let is_number_or_date = suffix.chars().all(|c| c.is_ascii_digit() || ".-_:TZ".contains(c));
        suffix.starts_with(['.', '-', '_']) && (is_number_or_date || suffix == ".old")
    })
}

#[cfg(test)]
mod tests {
    use super::is_rotated_name;

    #[test]
    fn accepts_only_number_or_date_suffix_as_rotated_name() {
        for name in ["app.log.1", "app.log.2.gz", "app.log-20261205", "app.1.log", "app-2026-12-05T10-00-00.000.log.gz"]
        {
            assert!(is_rotated_name(name, "app.log"), "{name}");
        }
        for name in ["app.log", "app2.log", "app-error.log", "apple.log.1", "app.log.bak"] {
            assert!(!is_rotated_name(name, "app.log"), "{name}");
        }
    }
}
