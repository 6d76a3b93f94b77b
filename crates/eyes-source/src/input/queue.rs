//! The serial half of a scan: reading the requested files' blocks in order.

use std::collections::VecDeque;
use std::sync::Arc;

use encoding_rs::Encoding;
use eyes_text::{FileId, LineSet, Selection};

use super::Input;
use crate::blocks::{Block, PlannedBlock};
use crate::error::{ReadError, Result};
use crate::source::SourceStorage;
use crate::stream::{BLOCK_BYTES, LineReader, PositionalReader, hash_block};

/// A block between the file and the scan's `map` function.
pub enum PendingBlock {
    /// It is in the block table. `raw` holds its bytes if it was read from a file.
    Known { block: Block, index: usize, raw: Option<(Vec<u8>, &'static Encoding)> },
    /// It is in the block table, and the thread that masks it will also read it.
    Deferred { block: Block, reader: Arc<PositionalReader> },
    /// No scan has read it before.
    New { raw: Vec<u8>, encoding: &'static Encoding, is_last: bool },
}

impl PendingBlock {
    /// Returns the number of its bytes in the source.
    pub fn get_byte_count(&self) -> usize {
        match self {
            Self::Known { block, .. } | Self::Deferred { block, .. } => block.length,
            Self::New { raw, .. } => raw.len(),
        }
    }
}

/// Blocks, each with the index of its file.
pub type Batch = Vec<(FileId, PendingBlock)>;

pub struct BlockQueue<'a> {
    input: &'a Input,
    files: VecDeque<(FileId, &'a LineSet)>,
    cursor: Option<FileCursor>,
    batch_count: usize,
}

impl<'a> BlockQueue<'a> {
    /// Creates a queue of the blocks of `input` that hold `requested` lines.
    pub fn new(input: &'a Input, requested: &'a Selection) -> Self {
        Self { input, files: requested.files().collect(), cursor: None, batch_count: 0 }
    }

    /// Returns whether every file has been read to its last requested block.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.cursor.is_none()
    }

    /// Returns the next batch and its number. A batch holds about a block's bytes, so that small files share one.
    pub fn next_batch(&mut self) -> Option<(usize, Result<Batch>)> {
        if self.is_empty() {
            return None;
        }
        let batch = self.fill_batch();
        if batch.is_err() {
            self.files.clear();
            self.cursor = None;
        }
        self.batch_count += 1;
        Some((self.batch_count - 1, batch))
    }

    fn fill_batch(&mut self) -> Result<Batch> {
        self.input.control.check_cancelled()?;
        let mut batch = Vec::new();
        let mut byte_count = 0;
        while byte_count < BLOCK_BYTES / 2 {
            if self.cursor.is_none() {
                self.cursor = self.open_next_file()?;
            }
            let Some(cursor) = &mut self.cursor else { break };
            if let Some(pending) = cursor.read_next_block(self.input)? {
                byte_count += pending.get_byte_count();
                batch.push((cursor.file, pending));
            }
            self.cursor.take_if(|cursor| cursor.known.is_empty() && cursor.unread_position.is_none());
        }
        Ok(batch)
    }

    fn open_next_file(&mut self) -> Result<Option<FileCursor>> {
        let Some((file, requested)) = self.files.pop_front() else { return Ok(None) };
        refresh_mask_states(self.input, file, requested.get_last_line().unwrap_or(0))?;
        self.input.load_mask_spans(file, requested);
        let table = self.input.sources[file].table.lock();
        let blocks = table.blocks.iter().enumerate().filter(|(_, block)| {
            requested.iter_ranges_within(block.first_line, block.first_line + block.line_count - 1).next().is_some()
        });
        let known = blocks.map(|(index, block)| (index, block.clone())).collect();
        let unread_position = (!table.is_complete).then(|| table.get_byte_count());
        Ok(Some(FileCursor { known, unread_position, ..FileCursor::new(file) }))
    }
}

/// Reads the first block of `file`, or returns `None` if no block is known.
pub fn read_first_pending_block(input: &Input, file: FileId) -> Result<Option<PendingBlock>> {
    let first = input.sources[file].table.lock().blocks.first().cloned();
    first.map(|block| FileCursor::new(file).read_indexed_block(input, 0, block)).transpose()
}

/// Computes the mask states of the blocks up to `last_line` again, if they were stored under other mask rules.
fn refresh_mask_states(input: &Input, file: FileId, last_line: u64) -> Result<()> {
    let source = &input.sources[file];
    let mut table = source.table.lock();
    let mut cursor = FileCursor::new(file);
    while let (Some(index), SourceStorage::File { .. }) = (table.stale_from_block, &source.storage) {
        let Some(block) = table.blocks.get(index) else {
            table.stale_from_block = None;
            break;
        };
        if block.first_line > last_line {
            break;
        }
        input.control.check_cancelled()?;
        let previous = &table.blocks[index - 1];
        let raw = cursor.read_verified_bytes(input, previous)?;
        let encoding = cursor.open_reader(input)?.encoding;
        let planned = PlannedBlock::new(
            raw,
            encoding,
            table.is_program_output,
            previous.mask_state.clone(),
            &input.context.masker,
        );
        table.blocks[index].mask_state = planned.end_state;
        table.stale_from_block = Some(index + 1);
    }
    Ok(())
}

/// A scan's position in one file.
struct FileCursor {
    file: FileId,
    /// The requested blocks that are in the block table, with their indexes.
    known: VecDeque<(usize, Block)>,
    /// Where the part that no scan has read begins.
    unread_position: Option<u64>,
    reader: Option<LineReader>,
    positional_reader: Option<Arc<PositionalReader>>,
}

impl FileCursor {
    fn new(file: FileId) -> Self {
        Self { file, known: VecDeque::new(), unread_position: None, reader: None, positional_reader: None }
    }

    fn read_next_block(&mut self, input: &Input) -> Result<Option<PendingBlock>> {
        if let Some((index, block)) = self.known.pop_front() {
            return self.read_indexed_block(input, index, block).map(Some);
        }
        let Some(position) = self.unread_position else { return Ok(None) };
        if self.reader.is_none() {
            // The file must still be the one whose start was read.
            let last_block = input.sources[self.file].table.lock().blocks.last().cloned();
            last_block.map(|block| self.read_verified_bytes(input, &block)).transpose()?;
        }
        let file = self.file;
        let reader = self.open_reader(input)?;
        let raw = reader.skip_to_position(position).and_then(|()| reader.read_next_block(BLOCK_BYTES));
        let raw = raw.map_err(|error| input.create_unreadable_error(file, ReadError::from(error)))?;
        let pending = PendingBlock::New { raw, encoding: reader.encoding, is_last: reader.is_at_end };
        input.sources[file].table.lock().early_end = reader.early_end.take();
        self.unread_position = (!reader.is_at_end).then_some(reader.position);
        Ok(Some(pending))
    }

    /// Reads the bytes of `block`, and checks them against its hash.
    fn read_verified_bytes(&mut self, input: &Input, block: &Block) -> Result<Vec<u8>> {
        let raw = self.open_reader(input)?.read_block_at(block.position, block.length);
        let verified = raw.ok().filter(|raw| hash_block(raw) == block.hash);
        verified.ok_or_else(|| input.create_unreadable_error(self.file, ReadError::Changed))
    }

    /// The hash is checked later, in parallel.
    fn read_indexed_block(&mut self, input: &Input, index: usize, block: Block) -> Result<PendingBlock> {
        let file = self.file;
        if block.cached_text.is_some() || matches!(input.sources[file].storage, SourceStorage::Store { .. }) {
            return Ok(PendingBlock::Known { block, index, raw: None });
        }
        if self.reader.is_none() {
            self.positional_reader = self.open_reader(input)?.to_positional_reader().map(Arc::new);
        }
        if let Some(reader) = self.positional_reader.clone() {
            return Ok(PendingBlock::Deferred { block, reader });
        }
        let reader = self.open_reader(input)?;
        let raw = reader.read_block_at(block.position, block.length);
        let raw = raw.map_err(|_| input.create_unreadable_error(file, ReadError::Changed))?;
        Ok(PendingBlock::Known { block, index, raw: Some((raw, reader.encoding)) })
    }

    fn open_reader(&mut self, input: &Input) -> Result<&mut LineReader> {
        let reader = self.reader.take().map_or_else(|| input.open_line_reader(self.file), Ok)?;
        Ok(self.reader.insert(reader))
    }
}
