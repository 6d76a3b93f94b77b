//! Checks that a file still has the bytes of known blocks. Raw bytes are hashed, and nothing is masked.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use eyes_text::FileId;

use super::Input;
use crate::blocks::Block;
use crate::error::{ReadError, Result};
use crate::open::parse_encoding;
use crate::runtime::get_thread_count;
use crate::source::{ArchiveMember, SourceStorage};
use crate::stream::{ByteStream, LineReader, hash_block};

/// Fewer blocks than this are verified before a thread would have started.
const MIN_BLOCKS_PER_THREAD: usize = 8;

/// What follows a block that a file still has.
pub(super) struct BlockEnd {
    pub ends_with_newline: bool,
    pub is_followed_by_text: bool,
}

impl Input {
    /// Opens source `file`, which must be stored in a file, at its start.
    pub(super) fn open_line_reader(&self, file: FileId) -> Result<LineReader> {
        let SourceStorage::File { encoding, member } = &self.sources[file].storage else {
            unreachable!("stored text is complete, and is read from the store")
        };
        let stream = match member {
            Some(member) => self.reopen_member(file, member)?,
            None => ByteStream::from_file(self.reopen_file(file)?),
        };
        let stream = stream.map_err(|_| self.create_unreadable_error(file, ReadError::Changed))?;
        Ok(stream.into_lines(parse_encoding(encoding)?))
    }

    /// The outer error is a refusal by the access rules that are in force now.
    fn reopen_member(&self, file: FileId, member: &ArchiveMember) -> Result<std::io::Result<ByteStream>> {
        if self.context.access.is_denied(self.sources[file].path.as_str().as_ref()) {
            return Err(self.create_unreadable_error(file, ReadError::Denied));
        }
        let archive = self.reopen_path(file, &member.archive_path)?;
        Ok(self
            .containers
            .open_member(member.archive_path.as_str().as_ref(), archive, &member.address)
            .and_then(ByteStream::from_reader))
    }

    /// Returns a reader that is positioned after `blocks`, if source `file` has all their bytes.
    pub(super) fn verify_blocks(&self, file: FileId, blocks: &[Block]) -> Result<Option<LineReader>> {
        let mut reader = self.open_line_reader(file)?;
        let is_unchanged = AtomicBool::new(true);
        let thread_count = if reader.is_seekable() { get_thread_count() } else { 1 };
        let mut chunks = blocks.chunks(blocks.len().div_ceil(thread_count).max(MIN_BLOCKS_PER_THREAD));
        let last_chunk = chunks.next_back().unwrap_or_default();
        std::thread::scope(|scope| -> Result<()> {
            for chunk in chunks {
                let mut reader = self.open_line_reader(file)?;
                let is_unchanged = &is_unchanged;
                scope.spawn(move || self.verify_chunk(&mut reader, chunk, is_unchanged));
            }
            self.verify_chunk(&mut reader, last_chunk, &is_unchanged);
            Ok(())
        })?;
        self.control.check_cancelled()?;
        Ok(is_unchanged.into_inner().then_some(reader))
    }

    /// Clears `is_unchanged` at the first of `blocks` that differs, and stops when another thread has cleared it.
    fn verify_chunk(&self, reader: &mut LineReader, blocks: &[Block], is_unchanged: &AtomicBool) {
        let is_equal = blocks.iter().all(|block| {
            is_unchanged.load(Relaxed)
                && !self.control.is_cancelled()
                && reader.read_block_at(block.position, block.length).is_ok_and(|raw| hash_block(&raw) == block.hash)
        });
        is_unchanged.fetch_and(is_equal, Relaxed);
    }
}

/// Reads `block` and one more byte from `reader`. Returns `None` if the block has changed.
pub(super) fn inspect_block_end(reader: &mut LineReader, block: &Block) -> Option<BlockEnd> {
    let raw = reader.read_block_at(block.position, block.length + 1).ok()?;
    let (own, following) = raw.split_at_checked(block.length)?;
    let ends_with_newline = own.last().is_none_or(|byte| *byte == b'\n');
    (hash_block(own) == block.hash)
        .then_some(BlockEnd { ends_with_newline, is_followed_by_text: !following.is_empty() })
}
