//! Cancellation and progress of a job's reading.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use tokio_util::sync::CancellationToken;

use crate::error::{Result, SourceError};

/// Shared between a job's scans and whoever watches or cancels it.
#[derive(Debug, Default)]
pub struct ReadControl {
    /// Fires when the job is cancelled.
    pub cancellation: CancellationToken,
    is_finalizing: AtomicBool,
    read_byte_count: AtomicU64,
}

impl ReadControl {
    /// Lets a cancelled job read again, to copy the lines that it has already paid to find.
    pub fn begin_finalization(&self) {
        self.is_finalizing.store(true, Relaxed);
    }

    /// Whether reading must stop.
    pub fn is_cancelled(&self) -> bool {
        self.cancellation.is_cancelled() && !self.is_finalizing.load(Relaxed)
    }

    /// Returns [`SourceError::Cancelled`] if reading must stop.
    pub fn check_cancelled(&self) -> Result<()> {
        if self.is_cancelled() { Err(SourceError::Cancelled) } else { Ok(()) }
    }

    /// The number of bytes read for the first time so far.
    pub fn read_byte_count(&self) -> u64 {
        self.read_byte_count.load(Relaxed)
    }

    pub(crate) fn add_read_bytes(&self, byte_count: usize) {
        self.read_byte_count.fetch_add(byte_count as u64, Relaxed);
    }
}
