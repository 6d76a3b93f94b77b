//! Resource limits, which stop a small file from expanding into an unbounded amount of work.

use std::cell::Cell;
use std::io::Read;

use serde::{Deserialize, Serialize};

use crate::DecodeError;

/// Resource limits. Each applies to a document together with its attachments.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// The maximum number of decompressed bytes. Parts without text, such as images, are not decompressed.
    pub max_unpacked_bytes: u64,
    /// The maximum number of bytes of extracted text.
    pub max_text_bytes: u64,
    /// The maximum number of archive entries and attachments.
    pub max_entries: u64,
    /// The maximum nesting depth of attachments.
    pub max_nesting: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Limits { max_unpacked_bytes: 1 << 30, max_text_bytes: 256 << 20, max_entries: 100_000, max_nesting: 8 }
    }
}

/// The usage counters for a set of [`Limits`].
pub(crate) struct Quota {
    pub limits: Limits,
    unpacked: Cell<u64>,
    entries: Cell<u64>,
}

impl Quota {
    /// Creates a quota with nothing consumed.
    pub fn new(limits: Limits) -> Self {
        Quota { limits, unpacked: Cell::new(0), entries: Cell::new(0) }
    }

    /// Counts `bytes` against `max_unpacked_bytes`.
    pub fn consume_bytes(&self, bytes: u64) -> Result<(), DecodeError> {
        let limit = self.limits.max_unpacked_bytes;
        try_consume_quota(&self.unpacked, bytes, limit)
            .ok_or_else(|| DecodeError::from_exceeded_limit(format!("it unpacks to more than {limit} bytes")))
    }

    /// Counts `count` against `max_entries`.
    pub fn consume_entries(&self, count: u64) -> Result<(), DecodeError> {
        let limit = self.limits.max_entries;
        try_consume_quota(&self.entries, count, limit)
            .ok_or_else(|| DecodeError::from_exceeded_limit(format!("it has more than {limit} parts")))
    }

    /// Runs `decode` with the entry count restored afterwards, so that each message of a mailbox has the full limit.
    pub fn with_entry_scope<T>(&self, decode: impl FnOnce() -> T) -> T {
        let entry_count = self.entries.get();
        let result = decode();
        self.entries.set(entry_count);
        result
    }

    /// Reads a decompressing `stream` of unknown size to its end, counting against `max_unpacked_bytes`.
    pub fn read_stream(&self, mut stream: impl Read) -> Result<Vec<u8>, DecodeError> {
        let mut bytes = Vec::new();
        loop {
            let read = stream.by_ref().take(1 << 20).read_to_end(&mut bytes);
            match read.map_err(|_| DecodeError::from_defect("it cannot be decompressed"))? {
                0 => return Ok(bytes),
                count => self.consume_bytes(count as u64)?,
            }
        }
    }
}

/// Adds `amount` to `used` unless that exceeds `limit`, so one oversized attachment does not block the others.
fn try_consume_quota(used: &Cell<u64>, amount: u64, limit: u64) -> Option<()> {
    used.get().checked_add(amount).filter(|total| *total <= limit).map(|total| used.set(total))
}
