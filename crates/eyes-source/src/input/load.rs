//! Turns a block that the queue has handed out into masked text, in three steps. Only the second runs in block order.

use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};
use eyes_mask::{MaskPlan, Masked};
use eyes_text::{FileId, LineSet};

use super::Input;
use super::queue::{PendingBlock, read_first_pending_block};
use super::replay::MaskedRun;
use crate::blocks::{Block, PlannedBlock};
use crate::error::{ReadError, Result};
use crate::source::{SourceStorage, format_block_key};

const EXPANSION_LIMIT_REACHED: &str = "its archive expands to over `max_file_bytes` or 200 times its size; unpack it";

/// The masked text that a scan has of one block.
pub enum LoadedBlock {
    Whole {
        first_line: u64,
        line_count: u64,
        text: Arc<Masked>,
    },
    /// Only the requested lines.
    Runs(Vec<MaskedRun>),
}

/// The result of [`Input::plan_block_masks`].
pub enum PreparedBlock {
    Known(LoadedBlock),
    /// No scan has read it before. The mask rules have run from a predicted state.
    New {
        block: Box<PlannedBlock>,
        encoding: &'static Encoding,
        is_last: bool,
    },
}

/// The result of [`Input::append_block`].
pub enum AppendedBlock {
    Known(LoadedBlock),
    /// It has been added to its block table at `index`.
    New {
        plan: MaskPlan,
        index: usize,
        caches_text: bool,
    },
}

impl LoadedBlock {
    fn from_text(block: &Block, text: Arc<Masked>) -> Self {
        Self::Whole { first_line: block.first_line, line_count: block.line_count, text }
    }
}

impl Input {
    pub(super) fn read_first_block(&self, file: FileId) -> Result<Arc<Masked>> {
        let Some(pending) = read_first_pending_block(self, file)? else { return Ok(Arc::default()) };
        let appended = self.append_block(file, self.plan_block_masks(file, pending, &LineSet::all())?)?;
        Ok(match self.apply_block_masks(file, appended) {
            LoadedBlock::Whole { text, .. } => text,
            LoadedBlock::Runs(mut runs) => runs.pop().map(|run| Arc::new(run.text)).unwrap_or_default(),
        })
    }

    /// Does the part of masking that needs no other block, for at least the `requested` lines.
    pub(super) fn plan_block_masks(
        &self,
        file: FileId,
        pending: PendingBlock,
        requested: &LineSet,
    ) -> Result<PreparedBlock> {
        let loaded = match pending {
            PendingBlock::New { raw, encoding, is_last } => {
                // The previous block may still be in the masker, but it nearly always ends in this state.
                let table = self.sources[file].table.lock();
                let predicted_state = table.mask_state.clone();
                let is_program_output = table.is_program_output;
                drop(table);
                let block = PlannedBlock::new(raw, encoding, is_program_output, predicted_state, &self.context.masker);
                return Ok(PreparedBlock::New { block: block.into(), encoding, is_last });
            }
            PendingBlock::Deferred { block, reader } => {
                let raw = reader.read_block_at(block.position, block.length);
                let raw = raw.map_err(|_| self.create_unreadable_error(file, ReadError::Changed))?;
                LoadedBlock::Runs(self.replay_block(file, &block, raw, UTF_8, requested)?)
            }
            PendingBlock::Known { block, raw: Some((raw, encoding)), .. } => {
                LoadedBlock::Runs(self.replay_block(file, &block, raw, encoding, requested)?)
            }
            PendingBlock::Known { mut block, index, raw: None } => {
                let text = match (block.cached_text.take(), &self.sources[file].storage) {
                    (None, SourceStorage::Store { key, mask_rules_id }) => {
                        self.load_stored_block(file, &format_block_key(key, index), *mask_rules_id)?.into()
                    }
                    (cached_text, _) => cached_text.unwrap_or_default(),
                };
                LoadedBlock::from_text(&block, text)
            }
        };
        Ok(PreparedBlock::Known(loaded))
    }

    /// Appends a new block to its table, which corrects a wrongly predicted state. It must be called in block order.
    pub(super) fn append_block(&self, file: FileId, prepared: PreparedBlock) -> Result<AppendedBlock> {
        let (block, encoding, is_last) = match prepared {
            PreparedBlock::Known(loaded) => return Ok(AppendedBlock::Known(loaded)),
            PreparedBlock::New { block, encoding, is_last } => (block, encoding, is_last),
        };
        let length = block.length();
        let is_member = matches!(self.sources[file].storage, SourceStorage::File { member: Some(_), .. });
        if is_member && !self.member_byte_quota.try_reserve_bytes(length) {
            return Err(self.create_unreadable_error(file, ReadError::UnreadableMember(EXPANSION_LIMIT_REACHED)));
        }
        let mut table = self.sources[file].table.lock();
        let index = table.blocks.len();
        let plan = table.push(*block, &self.context.masker);
        table.is_complete = is_last;
        let validated = table.validate_text(encoding, self.context.limits.max_file_bytes);
        validated.map_err(|reason| self.create_unreadable_error(file, reason))?;
        self.control.add_read_bytes(length);
        Ok(AppendedBlock::New { plan, index, caches_text: self.cache_quota.try_reserve_bytes(length) })
    }

    /// Replaces the secrets of a new block.
    pub(super) fn apply_block_masks(&self, file: FileId, appended: AppendedBlock) -> LoadedBlock {
        let (plan, index, caches_text) = match appended {
            AppendedBlock::Known(loaded) => return loaded,
            AppendedBlock::New { plan, index, caches_text } => (plan, index, caches_text),
        };
        let text = Arc::new(self.context.masker.apply_plan(plan));
        let block = &mut self.sources[file].table.lock().blocks[index];
        block.cached_text = caches_text.then(|| text.clone());
        LoadedBlock::from_text(block, text)
    }
}
