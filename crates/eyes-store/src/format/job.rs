//! A stored job: its resolved request, its output and its accounting.

use std::collections::BTreeMap;

use eyes_mask::{Masked, MaskedJson};
use eyes_text::{FileId, LineId, Ref, Selection};
use serde::{Deserialize, Serialize};

use super::source::StoredSource;

/// Everything that is kept of a finished job.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredJob {
    pub version: u32,
    pub id: Masked,
    pub request: StoredRequest,
    /// The status's documented name, such as `partial`.
    pub status: String,
    pub failure: Option<Masked>,
    pub reader: Option<Masked>,
    pub usage: StoredUsage,
    pub elapsed_ms: u64,
    /// The lines that ranges and filters left.
    #[serde(with = "super::packed_selection")]
    pub visible: Selection,
    pub coverage: StoredCoverage,
    pub input_notes: Vec<Masked>,
    /// The name of each skipped file, and the reason.
    pub skipped: Vec<(Masked, Masked)>,
    /// [`crate::CacheKeys::mask_rules_id`] when the job ran.
    pub mask_rules_id: u64,
    pub result: StoredResult,
    pub sources: Vec<StoredSource>,
}

/// The arguments of a job, masked, with defaults resolved. The files are in [`StoredJob::sources`].
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredRequest {
    /// The mode's documented name.
    pub mode: String,
    pub task: Option<Masked>,
    pub keywords: Vec<Masked>,
    pub grep_pattern: Option<Masked>,
    pub since: Option<Masked>,
    pub until: Option<Masked>,
    /// `None` only for a version 1 job that read no log.
    pub time_zone: Option<Masked>,
    pub sql: Option<Masked>,
    pub reply_tokens: Option<u32>,
}

/// What a job's model calls used.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredUsage {
    pub tokens_in: u64,
    pub tokens_out: u64,
    pub cost_usd: f64,
    pub calls: u64,
    pub unpriced_calls: u64,
    pub cached_answers: u64,
    pub models: BTreeMap<Masked, u64>,
}

/// Line counts.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct StoredCoverage {
    pub total: u64,
    pub read: u64,
    pub filtered: u64,
    pub unread: u64,
}

/// What a mode returned.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredResult {
    pub output: StoredOutput,
    #[serde(with = "super::packed_selection")]
    pub lines: Selection,
    /// The text of the first of `lines`, in runs of adjacent lines.
    pub excerpt: Vec<(Ref, Masked)>,
    /// The first and last line of each further part of that text. See [`crate::Store::load_excerpt_chunk`].
    pub excerpt_chunks: Vec<(LineId, LineId)>,
    /// The byte offset to keep in view when a long line is truncated.
    pub focus: Vec<(LineId, usize)>,
    pub summarized: Vec<(Selection, Masked)>,
    pub unread: Vec<StoredUnread>,
    pub is_incomplete: bool,
    pub check: Option<StoredCheck>,
    pub notes: Vec<Masked>,
    pub labels: Option<StoredLabels>,
    /// The number of rows in the first reply, if that ends before the output does.
    pub first_page_rows: Option<u64>,
}

/// A part of a long result's text, stored apart from its job so that a page loads only what it shows.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct StoredExcerptChunk(pub Vec<(Ref, Masked)>);

impl crate::store::Storable for StoredExcerptChunk {}

/// The part of a result that depends on its kind.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StoredOutput {
    Lines { summary: Option<Vec<StoredRow>> },
    Matches { counts: Vec<(FileId, u64)>, headings: Vec<(LineId, Masked)> },
    Listing { rows: Vec<StoredRow> },
    Ranked { rows: Vec<StoredRow>, footer: Vec<Masked> },
    Timeline { records: Vec<Ref> },
    Table { columns: Vec<Masked>, rows: Vec<Vec<StoredCell>> },
    Draft { text: Masked, statements: MaskedJson },
    Edits { text: Masked, accepted: MaskedJson, rejected: MaskedJson, diff: Masked, diff_root: Masked },
    Schema { text: Masked, result: MaskedJson },
    DryRun { requests: Vec<MaskedJson>, estimated_cost_usd: f64 },
}

/// An element of an output that has an order of its own.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StoredRow {
    Lines(Ref),
    Fragment(LineId, Masked),
    Annotation(Ref, Masked),
    Text(Masked),
}

/// A value in a table.
#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum StoredCell {
    Null,
    Integer(i64),
    Real(f64),
    Text(Masked),
}

/// Lines that were not read, and why.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredUnread {
    pub lines: Selection,
    pub reason: Masked,
}

/// The result of checking a model's answers.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredCheck {
    pub summary: Masked,
    pub items: Vec<StoredCheckItem>,
}

/// One checked ref, statement or field.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredCheckItem {
    pub label: Masked,
    pub status: Masked,
    pub detail: Masked,
    pub passed: bool,
}

/// What a result's group labels mean.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredLabels {
    /// The format version of the job that assigned the labels. A selection from an older job keeps that job's.
    pub version: u32,
    /// A hash of each group's first line and line count.
    pub fingerprint: u64,
    /// The key of the entry that holds the group of every line. Version 1 had none.
    pub folding_key: Option<String>,
    /// The indexes of the groups that the result shows.
    pub listed: Vec<usize>,
}
