//! Masks some lines of a known block again: from its mask spans if it has them, and otherwise by the mask rules.

use std::ops::Range;

use encoding_rs::Encoding;
use eyes_mask::{MaskCounts, MaskPlan, Masked};
use eyes_text::{FileId, LineSet};

use super::Input;
use crate::blocks::Block;
use crate::error::{ReadError, Result};
use crate::stream::{DecodedBlock, decode_block, hash_block};

/// Adjacent masked lines, each ended by `\n`.
pub struct MaskedRun {
    pub first_line: u64,
    pub text: Masked,
}

/// Finds the offsets of lines in a block, in ascending order.
pub(super) struct LineCursor<'a> {
    text: &'a str,
    line: u64,
    last_line: u64,
    offset: usize,
}

impl<'a> LineCursor<'a> {
    /// `text` consists of `line_count` lines, of which the first has the number `first_line`.
    pub fn new(text: &'a str, first_line: u64, line_count: u64) -> Self {
        Self { text, line: first_line, last_line: first_line + line_count - 1, offset: 0 }
    }

    /// Returns the byte range of the lines `first..=last`, which must follow those of the previous call.
    pub fn find_range(&mut self, first: u64, last: u64) -> Range<usize> {
        self.seek_line(first)..self.seek_line(last + 1)
    }

    fn seek_line(&mut self, target: u64) -> usize {
        if target > self.last_line {
            return self.text.len();
        }
        // Counting line ends in bulk is many times faster than finding each.
        for chunk_bytes in [4096, 512] {
            while let Some(chunk) = self.text.as_bytes()[self.offset..].get(..chunk_bytes)
                && target - self.line > chunk_bytes as u64 / 128
                && let count = memchr::memchr_iter(b'\n', chunk).count() as u64
                && self.line + count < target
            {
                self.line += count;
                self.offset += chunk_bytes;
            }
        }
        if let Some(skipped_count) = (target - self.line).checked_sub(1) {
            let mut line_ends = memchr::memchr_iter(b'\n', &self.text.as_bytes()[self.offset..]);
            self.offset += line_ends.nth(skipped_count as usize).map_or(0, |end| end + 1);
        }
        self.line = target;
        self.offset
    }
}

impl Input {
    /// Returns the `requested` lines of `block`, whose bytes are now `raw`. It is an error if they have changed.
    pub(super) fn replay_block(
        &self,
        file: FileId,
        block: &Block,
        raw: Vec<u8>,
        encoding: &'static Encoding,
        requested: &LineSet,
    ) -> Result<Vec<MaskedRun>> {
        let masker = &self.context.masker;
        let plan = self
            .restore_plan(file, block, raw, encoding)
            .ok_or_else(|| self.create_unreadable_error(file, ReadError::Changed))?;
        let last_line = block.first_line + block.line_count - 1;
        if requested.iter_ranges_within(block.first_line, last_line).eq([(block.first_line, last_line)]) {
            return Ok(vec![MaskedRun { first_line: block.first_line, text: masker.apply_plan(plan) }]);
        }
        let mut cursor = LineCursor::new(plan.text(), block.first_line, block.line_count);
        let runs = requested.iter_ranges_within(block.first_line, last_line).map(|(first_line, last_line)| {
            let part = plan
                .copy_range(cursor.find_range(first_line, last_line))
                .ok_or_else(|| self.create_unreadable_error(file, ReadError::Changed))?;
            Ok(MaskedRun { first_line, text: masker.apply_plan(part) })
        });
        runs.collect()
    }

    /// Returns `None` if `raw` are no longer the bytes of `block`.
    fn restore_plan(&self, file: FileId, block: &Block, raw: Vec<u8>, encoding: &'static Encoding) -> Option<MaskPlan> {
        let is_program_output = self.sources[file].table.lock().is_program_output;
        let DecodedBlock { mut text, raw_hash, .. } = decode_block(raw, encoding, is_program_output);
        // The spans hold a hash of the text, so they also show that the block is unchanged.
        if let Some(spans) = &block.mask_spans {
            match spans.restore_plan(text) {
                Ok(plan) => return Some(plan),
                Err(unmatched) => text = unmatched,
            }
        }
        (raw_hash.unwrap_or_else(|| hash_block(text.as_bytes())) == block.hash)
            .then(|| self.context.masker.plan_block(text, &mut block.mask_state.clone(), &mut MaskCounts::default()))
    }
}

#[cfg(test)]
mod tests {
    use super::LineCursor;

    #[test]
    fn seeks_lines_of_any_length_at_any_offset() {
        let lines: Vec<String> =
            (0..3000).map(|n| "é".repeat(if n % 700 == 9 { 5000 } else { n % 37 }) + "\n").collect();
        let text = lines.concat();
        for step in [1, 3, 50, 900] {
            let mut cursor = LineCursor::new(&text, 10, 3000);
            for index in (0..3000).step_by(step) {
                assert_eq!(text[cursor.find_range(10 + index as u64, 10 + index as u64)], lines[index]);
            }
        }
    }
}
