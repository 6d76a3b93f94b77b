//! Conversions between sources and their stored format.

use eyes_mask::MaskState;
use eyes_store::format::{
    StoredBlock, StoredBlockTable, StoredDecodeErrors, StoredExtent, StoredGap, StoredHeading, StoredLayout,
    StoredMember, StoredSource, StoredStorage,
};
use eyes_text::{Gap, Heading, Layout};
use serde_json::{Value, json};

use crate::blocks::{Block, BlockTable};
use crate::source::{ArchiveMember, Source, SourceStorage};
use crate::stream::DecodeErrors;
use crate::stream::archive::MemberExtent;

impl Source {
    /// Converts to the stored format. `mask_rules_id` identifies the mask rules in force.
    pub(crate) fn to_stored(&self, mask_rules_id: u64) -> StoredSource {
        StoredSource {
            name: self.name.clone(),
            path: self.path.clone(),
            range: self.range.clone(),
            layout: build_stored_layout(&self.layout),
            compression: self.compression.clone(),
            modified: self.modified,
            is_explicit: self.is_explicit,
            storage: match &self.storage {
                SourceStorage::File { encoding, member } => {
                    StoredStorage::File { encoding: encoding.clone(), member: member.as_ref().map(build_stored_member) }
                }
                SourceStorage::Store { key, mask_rules_id } => {
                    StoredStorage::Store { key: key.clone(), mask_rules_id: *mask_rules_id }
                }
            },
            blocks: build_stored_block_table(&self.table.lock(), mask_rules_id),
        }
    }

    /// Converts from the stored format. `mask_rules_id` identifies the mask rules in force.
    pub(crate) fn from_stored(stored: StoredSource, mask_rules_id: u64) -> Self {
        Self {
            name: stored.name,
            path: stored.path,
            range: stored.range,
            layout: restore_layout(stored.layout),
            compression: stored.compression,
            modified: stored.modified,
            is_explicit: stored.is_explicit,
            storage: match stored.storage {
                StoredStorage::File { encoding, member } => {
                    SourceStorage::File { encoding, member: member.map(restore_member) }
                }
                StoredStorage::Store { key, mask_rules_id } => SourceStorage::Store { key, mask_rules_id },
            },
            table: restore_block_table(stored.blocks, mask_rules_id).into(),
            masked_locations: Default::default(),
        }
    }
}

fn build_stored_member(member: &ArchiveMember) -> StoredMember {
    let extents = member.address.iter().map(|&MemberExtent { offset, length, inflated_size, crc32 }| StoredExtent {
        offset,
        length,
        inflated_size,
        crc32,
    });
    StoredMember { archive_path: member.archive_path.clone(), extents: extents.collect() }
}

fn restore_member(stored: StoredMember) -> ArchiveMember {
    let extents = stored.extents.into_iter().map(|StoredExtent { offset, length, inflated_size, crc32 }| {
        MemberExtent { offset, length, inflated_size, crc32 }
    });
    ArchiveMember { archive_path: stored.archive_path, address: extents.collect() }
}

pub(crate) fn build_stored_layout(layout: &Layout) -> StoredLayout {
    let headings = layout.headings.iter().map(|heading| StoredHeading { line: heading.line, level: heading.level });
    let gaps = layout.gaps.iter().map(|gap| StoredGap { place: gap.location.clone(), reason: gap.reason.clone() });
    StoredLayout {
        format: layout.format.clone(),
        is_spreadsheet: layout.is_spreadsheet,
        places: layout.locations.clone(),
        headings: headings.collect(),
        gaps: gaps.collect(),
        bad_bytes: layout.bad_bytes,
    }
}

pub(crate) fn restore_layout(stored: StoredLayout) -> Layout {
    let headings = stored.headings.into_iter().map(|heading| Heading { line: heading.line, level: heading.level });
    let gaps = stored.gaps.into_iter().map(|gap| Gap { location: gap.place, reason: gap.reason });
    Layout {
        format: stored.format,
        is_spreadsheet: stored.is_spreadsheet,
        locations: stored.places,
        headings: headings.collect(),
        gaps: gaps.collect(),
        bad_bytes: stored.bad_bytes,
        supplement_start: None,
    }
}

pub(crate) fn build_stored_block_table(table: &BlockTable, mask_rules_id: u64) -> StoredBlockTable {
    let blocks = table.blocks.iter().map(|block| StoredBlock {
        position: block.position,
        length: block.length,
        hash: block.hash,
        first_line: block.first_line,
        line_count: block.line_count,
        mask_state: serialize_mask_state(&block.mask_state),
    });
    let DecodeErrors { bad_bytes, nul_runs, nul_bytes } = table.decode_errors;
    StoredBlockTable {
        blocks: blocks.collect(),
        is_complete: table.is_complete,
        early_end: table.early_end.clone(),
        is_program_output: table.is_program_output,
        mask_rules_id: table.stale_from_block.is_none().then_some(mask_rules_id),
        end_mask_state: serialize_mask_state(&table.mask_state),
        mask_counts: json!(table.mask_counts),
        decode_errors: StoredDecodeErrors { bad_bytes, nul_runs, nul_bytes },
    }
}

pub(crate) fn restore_block_table(stored: StoredBlockTable, mask_rules_id: u64) -> BlockTable {
    let mut is_stale = stored.mask_rules_id != Some(mask_rules_id);
    let mut blocks = Vec::with_capacity(stored.blocks.len());
    for StoredBlock { position, length, hash, first_line, line_count, mask_state } in stored.blocks {
        let mask_state = restore_mask_state(mask_state, &mut is_stale);
        blocks.push(Block {
            position,
            length,
            hash,
            first_line,
            line_count,
            mask_state,
            cached_text: None,
            mask_spans: None,
        });
    }
    let mask_state = restore_mask_state(stored.end_mask_state, &mut is_stale);
    let StoredDecodeErrors { bad_bytes, nul_runs, nul_bytes } = stored.decode_errors;
    BlockTable {
        blocks,
        mask_state,
        // The first block always starts in the initial state.
        stale_from_block: is_stale.then_some(1),
        is_complete: stored.is_complete,
        early_end: stored.early_end,
        is_program_output: stored.is_program_output,
        mask_counts: serde_json::from_value(stored.mask_counts).unwrap_or_default(),
        decode_errors: DecodeErrors { bad_bytes, nul_runs, nul_bytes },
        // The counts before the last block are not stored, so this table cannot be cached unless it grows.
        has_partial_counts: stored.is_complete,
        ..BlockTable::default()
    }
}

fn serialize_mask_state(state: &MaskState) -> Value {
    if *state == MaskState::default() { Value::Null } else { json!(state) }
}

/// Sets `is_stale` if `stored` is not a state of this masker.
fn restore_mask_state(stored: Value, is_stale: &mut bool) -> MaskState {
    let state = serde_json::from_value::<Option<MaskState>>(stored);
    *is_stale |= state.is_err();
    state.ok().flatten().unwrap_or_default()
}
