//! Caches the block table of a large file, so that a later job does not mask its unchanged start again.
//!
//! An entry is found by the hash of the file's first block, and is used only after every block in it has been compared
//! with the file. It omits the last block, which may end in an incomplete line.

use std::sync::Arc;

use eyes_mask::MaskSpans;
use eyes_store::StoreError;
use eyes_store::format::StoredBlockTable;
use eyes_text::{FileId, LineSet};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::Input;
use crate::blocks::BlockTable;
use crate::error::{ReadError, Result, SourceError};
use crate::source::SourceStorage;
use crate::stored::{build_stored_block_table, restore_block_table};
use crate::stream::BLOCK_BYTES;

/// Part of each key. It must be incremented when the entry's format or the decoding of blocks changes.
const CACHE_VERSION: u8 = 2;
/// An uncompressed file of at most this size is read as quickly as its entry.
const MAX_UNCACHED_BYTES: u64 = 4 * BLOCK_BYTES as u64;

/// Masking this many blocks again is as quick as loading an entry.
const MAX_REMASKED_BLOCKS: usize = 4;

/// The stored type, encoded with postcard.
#[derive(Serialize, Deserialize)]
struct CacheEntry {
    /// A [`StoredBlockTable`].
    table_json: String,
    red_lines: LineSet,
    /// By block.
    mask_spans: Vec<Option<MaskSpans>>,
}

impl Input {
    /// Returns a store key that depends on the first block of source `file`, its encoding and the mask rules, or
    /// `None` if the source is small or is not read from a file.
    pub fn derive_block_cache_key(&self, file: FileId) -> Option<String> {
        let source = &self.sources[file];
        let SourceStorage::File { encoding, .. } = &source.storage else { return None };
        let table = source.table.lock();
        let max_uncached_bytes = if source.compression.is_some() { BLOCK_BYTES as u64 } else { MAX_UNCACHED_BYTES };
        let is_large = !table.is_complete || table.get_byte_count() > max_uncached_bytes;
        let first_hash = table.blocks.first().filter(|_| is_large)?.hash.to_le_bytes();
        let flags = [CACHE_VERSION, table.is_program_output.into()];
        let parts = [&flags, env!("CARGO_PKG_VERSION").as_bytes(), encoding.as_bytes(), &first_hash];
        Some(self.context.cache_keys.derive_key("blocks", &parts))
    }

    /// Returns a digest of the bytes of source `file` before `line`, if a known block ends there.
    pub fn digest_blocks_before(&self, file: FileId, line: u64) -> Option<u128> {
        let table = self.sources[file].table.lock();
        let blocks = &table.blocks[..table.blocks.partition_point(|block| block.first_line < line)];
        let mut hasher = Xxh3::new();
        blocks.iter().for_each(|block| hasher.update(&block.hash.to_le_bytes()));
        blocks.last().filter(|last| last.first_line + last.line_count == line).map(|_| hasher.digest128())
    }

    /// Stores the block table of source `file`, which has been read to its end.
    pub fn cache_blocks(&self, file: FileId) -> Result<(), StoreError> {
        let Some(key) = self.derive_block_cache_key(file) else { return Ok(()) };
        let Some(table) = self.sources[file].table.lock().copy_without_last_block() else { return Ok(()) };
        if table.has_partial_counts || table.stale_from_block.is_some() {
            return Ok(());
        }
        let stored = build_stored_block_table(&table, self.context.cache_keys.mask_rules_id());
        let entry = CacheEntry {
            table_json: serde_json::to_string(&stored).expect("a block table has only string keys"),
            mask_spans: table.blocks.iter().map(|block| block.mask_spans.as_deref().cloned()).collect(),
            red_lines: table.red_lines,
        };
        self.context.store.put_bytes(&key, &postcard::to_vec(&entry).expect("every sequence has a known length"))
    }

    /// Calls [`Self::restore_cached_blocks`] for each uncompressed file. A compressed one would be decompressed once
    /// more, which pays only if its log index is cached too.
    pub fn restore_uncompressed_file_blocks(&self) -> Result<()> {
        for file in self.iter_file_ids().filter(|file| self.sources[*file].is_plain_file()) {
            match self.restore_cached_blocks(file) {
                // The first scan meets the same error, where the job can skip the file.
                Ok(()) | Err(SourceError::Unreadable { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Takes the start of the block table of the newly opened source `file` from the cache, if the file still has it.
    pub fn restore_cached_blocks(&self, file: FileId) -> Result<()> {
        let _first_read_guard = self.first_read_lock.lock();
        let source = &self.sources[file];
        let is_unread = {
            let mut table = source.table.lock();
            !table.is_complete && table.blocks.len() == 1 && !std::mem::replace(&mut table.has_checked_cache, true)
        };
        let Some(mut cached) = is_unread.then(|| self.load_cached_table(file)).flatten() else { return Ok(()) };
        let reader = self.verify_blocks(file, &cached.blocks)?;
        tracing::debug!(
            ?file,
            block_count = cached.blocks.len(),
            is_unchanged = reader.is_some(),
            "verified cached blocks"
        );
        let Some(mut reader) = reader else { return Ok(()) };
        // Compressed text cannot be read from the middle, so the next block is read now, and kept in memory.
        let raw = reader.read_next_block(BLOCK_BYTES);
        let raw = raw.map_err(|error| self.create_unreadable_error(file, ReadError::from(error)))?;
        let text = cached.mask_and_push_block(raw, reader.encoding, &self.context.masker);
        cached.cache_last_text(text);
        cached.is_complete = reader.is_at_end;
        cached.early_end = reader.early_end.take();
        let validated = cached.validate_text(reader.encoding, self.context.limits.max_file_bytes);
        validated.map_err(|reason| self.create_unreadable_error(file, reason))?;
        self.control.add_read_bytes(cached.get_byte_count() as usize);
        source.table.lock().replace_blocks(cached);
        Ok(())
    }

    /// Gives the blocks of a stored job's source `file` their cached mask spans, if enough of them are `requested`.
    pub(super) fn load_mask_spans(&self, file: FileId, requested: &LineSet) {
        {
            let mut table = self.sources[file].table.lock();
            let mut unreplayable = table.blocks.iter().filter(|block| {
                let last_line = block.first_line + block.line_count - 1;
                block.mask_spans.is_none() && requested.iter_ranges_within(block.first_line, last_line).next().is_some()
            });
            if unreplayable.nth(MAX_REMASKED_BLOCKS).is_none() || std::mem::replace(&mut table.has_checked_cache, true)
            {
                return;
            }
        }
        let Some(cached) = self.load_cached_table(file) else { return };
        let mut table = self.sources[file].table.lock();
        // The masks of a block also depend on the blocks before it.
        for (block, cached) in
            table.blocks.iter_mut().zip(cached.blocks).take_while(|(own, cached)| own.hash == cached.hash)
        {
            block.mask_spans = cached.mask_spans;
        }
    }

    fn load_cached_table(&self, file: FileId) -> Option<BlockTable> {
        let bytes = self.context.store.get_bytes(&self.derive_block_cache_key(file)?).ok()??;
        let entry: CacheEntry = postcard::from_bytes(&bytes).ok()?;
        let stored: StoredBlockTable = serde_json::from_str(&entry.table_json).ok()?;
        let mut table = restore_block_table(stored, self.context.cache_keys.mask_rules_id());
        table.has_checked_cache = true;
        table.red_lines = entry.red_lines;
        for (block, spans) in table.blocks.iter_mut().zip(entry.mask_spans) {
            block.mask_spans = spans.map(Arc::new);
        }
        (table.stale_from_block.is_none() && table.is_contiguous()).then_some(table)
    }
}
