//! The block table of a source: the position, hash and mask state of each block that has been read.

use std::sync::Arc;

use encoding_rs::Encoding;
use eyes_mask::{MaskCounts, MaskPlan, MaskSpans, MaskState, Masked, Masker};
use eyes_text::LineSet;

use crate::error::ReadError;
use crate::stream::{DecodeErrors, DecodedBlock, decode_block};

/// Red lines past this many ranges are not recorded, which bounds their memory at 4 MB.
const MAX_RED_RANGES: usize = 1 << 18;

#[derive(Debug, Clone, Default)]
pub struct BlockTable {
    pub blocks: Vec<Block>,
    /// The masker's state after the last block.
    pub mask_state: MaskState,
    /// The index of the first block whose `mask_state` was computed under other mask rules.
    pub stale_from_block: Option<usize>,
    /// Whether the last block ends the source.
    pub is_complete: bool,
    /// Why the text ends before the file does.
    pub early_end: Option<String>,
    pub mask_counts: MaskCounts,
    pub decode_errors: DecodeErrors,
    /// `mask_counts` and `decode_errors` before the last block was pushed.
    pub previous_counts: (MaskCounts, DecodeErrors),
    /// Whether the counts omit some blocks, which an earlier job has read.
    pub has_partial_counts: bool,
    /// Whether the block cache has been searched for this table.
    pub has_checked_cache: bool,
    /// Whether colour escapes that are spelled out are removed, as real ones always are.
    pub is_program_output: bool,
    /// The lines that had red text. The block cache keeps them, and a stored job does not.
    pub red_lines: LineSet,
}

/// A run of whole lines.
#[derive(Debug, Clone)]
pub struct Block {
    pub position: u64,
    pub length: usize,
    pub hash: u64,
    pub first_line: u64,
    pub line_count: u64,
    /// The masker's state at its start, so that it can be masked again without the blocks before it.
    pub mask_state: MaskState,
    /// Its masked text, if that is held in memory.
    pub cached_text: Option<Arc<Masked>>,
    /// Where its masks are. A stored job does not keep them, and the block cache does.
    pub mask_spans: Option<Arc<MaskSpans>>,
}

/// A block whose secrets have been found, and which has no position or line numbers yet.
pub struct PlannedBlock {
    plan: MaskPlan,
    start_state: MaskState,
    pub end_state: MaskState,
    mask_counts: MaskCounts,
    mask_spans: MaskSpans,
    bytes: BlockBytes,
}

/// The properties of a block that do not depend on the masker's state.
struct BlockBytes {
    length: usize,
    /// See [`DecodedBlock::raw_hash`].
    raw_hash: Option<u64>,
    line_count: u64,
    decode_errors: DecodeErrors,
    red_lines: LineSet,
}

impl PlannedBlock {
    /// Decodes `raw`, and runs the mask rules on it from `start_state`.
    pub fn new(
        raw: Vec<u8>,
        encoding: &'static Encoding,
        is_program_output: bool,
        start_state: MaskState,
        masker: &Masker,
    ) -> Self {
        let length = raw.len();
        let DecodedBlock { text, raw_hash, red_lines, errors } = decode_block(raw, encoding, is_program_output);
        let line_count = memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64;
        let bytes = BlockBytes { length, raw_hash, line_count, decode_errors: errors, red_lines };
        Self::from_text(text, bytes, start_state, masker)
    }

    fn from_text(text: String, bytes: BlockBytes, start_state: MaskState, masker: &Masker) -> Self {
        let mut end_state = start_state.clone();
        let mut mask_counts = MaskCounts::default();
        let plan = masker.plan_block(text, &mut end_state, &mut mask_counts);
        Self { mask_spans: MaskSpans::from_plan(&plan), plan, start_state, end_state, mask_counts, bytes }
    }

    /// Returns the number of its bytes in the source.
    pub fn length(&self) -> usize {
        self.bytes.length
    }
}

impl BlockTable {
    /// Returns the number of the first line after the known blocks.
    pub fn get_next_line_number(&self) -> u64 {
        self.blocks.last().map_or(1, |block| block.first_line + block.line_count)
    }

    /// Returns the offset at which the known blocks end.
    pub fn get_byte_count(&self) -> u64 {
        self.blocks.last().map_or(0, |block| block.position + block.length as u64)
    }

    /// Appends `block`, and returns its plan. If it was planned from another state than `self.mask_state`, the mask
    /// rules are run again.
    pub fn push(&mut self, mut block: PlannedBlock, masker: &Masker) -> MaskPlan {
        if block.start_state != self.mask_state {
            block = PlannedBlock::from_text(block.plan.into_text(), block.bytes, self.mask_state.clone(), masker);
        }
        let BlockBytes { length, raw_hash, line_count, decode_errors, red_lines } = block.bytes;
        let line_offset = self.get_next_line_number() - 1;
        let spare_count = MAX_RED_RANGES.saturating_sub(self.red_lines.ranges().len());
        for (first, last) in red_lines.ranges().take(spare_count) {
            self.red_lines.add(line_offset + first, line_offset + last);
        }
        self.blocks.push(Block {
            position: self.get_byte_count(),
            length,
            hash: raw_hash.unwrap_or(block.mask_spans.text_hash()),
            first_line: self.get_next_line_number(),
            line_count,
            mask_state: block.start_state,
            cached_text: None,
            mask_spans: Some(Arc::new(block.mask_spans)),
        });
        self.previous_counts = (self.mask_counts.clone(), self.decode_errors);
        self.mask_state = block.end_state;
        self.mask_counts.add(&block.mask_counts);
        self.decode_errors.bad_bytes += decode_errors.bad_bytes;
        self.decode_errors.nul_runs += decode_errors.nul_runs;
        self.decode_errors.nul_bytes += decode_errors.nul_bytes;
        block.plan
    }

    /// Appends the block whose bytes are `raw`, and returns its masked text.
    pub fn mask_and_push_block(&mut self, raw: Vec<u8>, encoding: &'static Encoding, masker: &Masker) -> Arc<Masked> {
        let block = PlannedBlock::new(raw, encoding, self.is_program_output, self.mask_state.clone(), masker);
        Arc::new(masker.apply_plan(self.push(block, masker)))
    }

    /// Keeps `text`, the masked text of the last block, in memory.
    pub fn cache_last_text(&mut self, text: Arc<Masked>) {
        if let Some(block) = self.blocks.last_mut() {
            block.cached_text = Some(text);
        }
    }

    /// Returns the table as it was before its last block was pushed, unless that would be empty.
    pub fn copy_without_last_block(&self) -> Option<Self> {
        let (last, blocks) = self.blocks.split_last().filter(|(_, blocks)| !blocks.is_empty())?;
        let (mask_counts, decode_errors) = self.previous_counts.clone();
        Some(Self {
            blocks: blocks.to_vec(),
            mask_state: last.mask_state.clone(),
            stale_from_block: self.stale_from_block,
            mask_counts,
            decode_errors,
            has_partial_counts: self.has_partial_counts,
            has_checked_cache: true,
            is_program_output: self.is_program_output,
            red_lines: self.red_lines.iter_ranges_within(1, last.first_line - 1).collect(),
            ..Self::default()
        })
    }

    /// Replaces this table with `longer`, a verified table of the same file. The text of the first block is kept.
    pub fn replace_blocks(&mut self, mut longer: Self) {
        if let (Some(own), Some(other)) = (self.blocks.first_mut(), longer.blocks.first_mut())
            && own.hash == other.hash
        {
            other.cached_text = own.cached_text.take();
        }
        *self = longer;
    }

    /// Restarts the counts of masks and invalid bytes, which then cover only the blocks that are pushed from now on.
    pub fn reset_counts(&mut self) {
        self.mask_counts = MaskCounts::default();
        self.decode_errors = DecodeErrors::default();
        self.has_partial_counts = true;
    }

    /// Whether each block starts at the byte and the line at which the previous one ends.
    pub fn is_contiguous(&self) -> bool {
        let mut next = (0, 1);
        self.blocks.iter().all(|block| {
            let end =
                (block.position.wrapping_add(block.length as u64), block.first_line.wrapping_add(block.line_count));
            std::mem::replace(&mut next, end) == (block.position, block.first_line)
        })
    }

    /// Rejects the text read so far if it is longer than `max_bytes`, or if invalid bytes are frequent in it.
    pub fn validate_text(&self, encoding: &'static Encoding, max_bytes: u64) -> Result<(), ReadError> {
        if self.get_byte_count() > max_bytes {
            Err(ReadError::TooLarge { setting: "max_file_bytes", limit: max_bytes })
        } else if self.decode_errors.nul_bytes == self.get_byte_count().max(1) {
            Err(ReadError::OnlyNulBytes)
        } else if self.is_error_rate_high(self.decode_errors.nul_runs) {
            Err(ReadError::Binary)
        } else if self.is_error_rate_high(self.decode_errors.bad_bytes) {
            Err(ReadError::WrongEncoding(encoding.name()))
        } else {
            Ok(())
        }
    }

    fn is_error_rate_high(&self, error_count: u64) -> bool {
        error_count >= 4 && error_count * 100 >= self.get_byte_count()
    }
}
