//! A stored source: all that is needed to read the same lines again.

use eyes_mask::Masked;
use eyes_text::{LineSet, Location};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::store::Storable;

/// One file, page or stream of a job.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredSource {
    pub name: Masked,
    pub path: Masked,
    pub range: LineSet,
    pub layout: StoredLayout,
    pub compression: Option<String>,
    pub modified: jiff::Timestamp,
    pub is_explicit: bool,
    pub storage: StoredStorage,
    pub blocks: StoredBlockTable,
}

/// Where a source's text is read from.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StoredStorage {
    File { encoding: String, member: Option<StoredMember> },
    Store { key: String, mask_rules_id: u64 },
}

/// The location of a file inside an archive.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredMember {
    pub archive_path: Masked,
    /// From the outermost archive inwards.
    pub extents: Vec<StoredExtent>,
}

/// Where a member's bytes are in its archive.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredExtent {
    pub offset: u64,
    pub length: u64,
    pub inflated_size: Option<u64>,
    pub crc32: Option<u32>,
}

/// A document's structure. Its strings are masked.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredLayout {
    pub format: String,
    pub is_spreadsheet: bool,
    /// The first line of each location, and the location. Version 1 stored it as the string that replies show.
    pub places: Vec<(u64, Location)>,
    pub headings: Vec<StoredHeading>,
    pub gaps: Vec<StoredGap>,
    pub bad_bytes: u64,
}

/// A heading of a document.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredHeading {
    pub line: u64,
    pub level: u8,
}

/// A part of a document that gave no lines.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredGap {
    pub place: Location,
    pub reason: String,
}

/// The blocks of a source's text.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredBlockTable {
    pub blocks: Vec<StoredBlock>,
    pub is_complete: bool,
    /// Why the text ends before the file does.
    pub early_end: Option<String>,
    /// Whether colour escapes that are spelled out were removed from the text.
    pub is_program_output: bool,
    /// The mask rules under which the blocks' mask states were computed. Under others they are computed again.
    pub mask_rules_id: Option<u64>,
    /// The masker's state after the last block, in the masker's own encoding.
    pub end_mask_state: Value,
    /// The number of masks of each kind, in the masker's own encoding.
    pub mask_counts: Value,
    pub decode_errors: StoredDecodeErrors,
}

/// The position and hash of a run of whole lines.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredBlock {
    pub position: u64,
    pub length: usize,
    pub hash: u64,
    pub first_line: u64,
    pub line_count: u64,
    /// The masker's state at the block's start; `null` for the initial state.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub mask_state: Value,
}

/// Counts of bytes that did not decode as text.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredDecodeErrors {
    pub bad_bytes: u64,
    pub nul_runs: u64,
    pub nul_bytes: u64,
}

/// A cached document, without its blocks' text.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredDocument {
    pub layout: StoredLayout,
    /// The blocks of the text alone.
    pub blocks: StoredBlockTable,
    /// The blocks of the text followed by those of the markup and mail headers, if there are any.
    pub blocks_with_supplement: Option<StoredBlockTable>,
}

impl Storable for StoredDocument {}
