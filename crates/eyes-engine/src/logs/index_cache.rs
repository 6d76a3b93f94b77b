//! Loads, resumes and stores the indexes of large logs.
//!
//! An entry is found by the file's first block, and holds a digest of all the blocks that its index covers. It is used
//! only if the file still starts with those blocks. An entry that is missing, stale or corrupt is rebuilt.

use eyes_log::{Folding, FoldingBuilder, LogFormat, LogIndex};
use eyes_source::{Input, SourceError};
use eyes_text::{FileId, LineSet, Scan, Selection};
use jiff::tz::TimeZone;

use crate::error::Result;
use crate::services::Services;

pub(super) struct IndexCache<'a> {
    pub services: &'a Services,
    pub input: &'a Input,
    pub zone: &'a TimeZone,
}

impl IndexCache<'_> {
    /// Folds `lines`, reading through `scanner`, which wraps `self.input`.
    pub fn fold_lines<S>(&self, scanner: &S, lines: &Selection, formats: Vec<LogFormat>) -> Result<Folding>
    where
        S: Scan<Error = SourceError>,
    {
        let mut builder = FoldingBuilder::new(formats);
        // Files with no index are read in one scan, which spreads small files over the threads.
        let mut unindexed = Vec::new();
        std::thread::scope(|scope| {
            for (file, file_lines) in lines.files() {
                let format = builder.get_format(file).clone();
                if let Some(index) = self.index_prefix(scanner, file, file_lines, &format)? {
                    builder.add_lines(scanner, &unindexed.drain(..).collect())?;
                    builder.add_index(index);
                    continue;
                }
                let is_whole_file = self.input.sources[file].is_covered_by(file_lines);
                let Some(key) = is_whole_file.then(|| self.derive_key(file, &format)).transpose()?.flatten() else {
                    unindexed.push((file, file_lines.clone()));
                    continue;
                };
                builder.add_lines(scanner, &unindexed.drain(..).collect())?;
                self.input.restore_cached_blocks(file)?;
                let mut index = self.load_index(&key, file, &format).unwrap_or_else(|| LogIndex::new(file, format));
                let loaded_line = index.get_resume_line();
                index.extend(scanner)?;
                if index.get_resume_line() > loaded_line
                    && let Some(digest) = self.input.digest_blocks_before(file, index.get_resume_line())
                {
                    let entry = [&digest.to_le_bytes()[..], &index.to_bytes()].concat();
                    scope.spawn(move || self.store_entry(&key, file, &entry));
                }
                builder.add_index(index);
            }
            builder.add_lines(scanner, &unindexed.into_iter().collect())?;
            Ok(builder.finish())
        })
    }

    /// Completes the stored index of `file` up to the end of `lines`, if they are the start of a file that has grown, as
    /// the lines before an `after` are. Nothing is stored.
    fn index_prefix<S>(
        &self,
        scanner: &S,
        file: FileId,
        lines: &LineSet,
        format: &LogFormat,
    ) -> Result<Option<LogIndex>>
    where
        S: Scan<Error = SourceError>,
    {
        let source = &self.input.sources[file];
        let Some((1, last_line)) = lines.as_single_range() else { return Ok(None) };
        // An index is loaded only if its blocks are among those read so far, so it cannot pass `last_line`.
        if source.is_covered_by(lines) || last_line < source.get_line_count() {
            return Ok(None);
        }
        let key = self.derive_key(file, format)?;
        let Some(mut index) = key.and_then(|key| self.load_index(&key, file, format)) else { return Ok(None) };
        index.extend_to_line(scanner, last_line)?;
        Ok(Some(index))
    }

    /// Returns the store key of the index of `file`, or `None` if the file is small.
    fn derive_key(&self, file: FileId, format: &LogFormat) -> Result<Option<String>> {
        let Some(blocks_key) = self.input.derive_block_cache_key(file) else { return Ok(None) };
        // The first time reflects the zone's offset, and any year or date that was inferred from the modification time.
        let first_millis = format.parse_record_millis(&self.input.read_sample(file)?);
        let variant = format!("{} {:?} {first_millis:?}", LogIndex::VERSION, self.zone.iana_name());
        Ok(Some(self.services.cache_keys.derive_key("log-index", &[blocks_key.as_bytes(), variant.as_bytes()])))
    }

    fn load_index(&self, key: &str, file: FileId, format: &LogFormat) -> Option<LogIndex> {
        let entry = self.services.store.get_bytes(key).ok()??;
        let (digest, bytes) = entry.split_first_chunk()?;
        let index = LogIndex::from_bytes(bytes, file, format.clone());
        let index = index.inspect_err(|error| tracing::warn!(key, %error, "rebuilding a log index")).ok()?;
        let is_current =
            self.input.digest_blocks_before(file, index.get_resume_line()) == Some(u128::from_le_bytes(*digest));
        tracing::debug!(?file, is_current, resume_line = index.get_resume_line(), "loaded a log index");
        is_current.then_some(index)
    }

    /// A failure only makes the next job slower, so it does not fail this one.
    fn store_entry(&self, key: &str, file: FileId, entry: &[u8]) {
        let stored = self.input.cache_blocks(file).and_then(|()| self.services.store.put_bytes(key, entry));
        tracing::debug!(?file, byte_count = entry.len(), ?stored, "stored a log index");
    }
}
