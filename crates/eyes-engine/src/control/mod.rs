//! A job's status and progress, and the means to stop it.

mod spend_limit;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use eyes_mask::{Masked, masked};
use eyes_source::ReadControl;
use serde::Serialize;
pub use spend_limit::SpendLimit;
use tokio_util::sync::CancellationToken;

/// How a finished job ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Done,
    Partial,
    Failed,
    Cancelled,
    Interrupted,
}

impl Status {
    pub(crate) const ALL: [Self; 5] = [Self::Done, Self::Partial, Self::Failed, Self::Cancelled, Self::Interrupted];

    /// The documented name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Partial => "partial",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
            Self::Interrupted => "interrupted",
        }
    }
}

/// Shared between a running job and whoever watches or cancels it.
#[derive(Debug)]
pub struct JobControl {
    /// Fires when every explicit source is known to be readable.
    pub opened: CancellationToken,
    pub(crate) reading: Arc<ReadControl>,
    /// A cap on spending that this job shares with others.
    pub(crate) spend_limit: OnceLock<Arc<SpendLimit>>,
    pub(crate) calls_planned: AtomicU64,
    pub(crate) calls_done: AtomicU64,
    is_interrupted: AtomicBool,
    start_time: Instant,
}

impl Default for JobControl {
    fn default() -> Self {
        Self {
            opened: CancellationToken::new(),
            reading: Arc::default(),
            spend_limit: OnceLock::new(),
            calls_planned: 0.into(),
            calls_done: 0.into(),
            is_interrupted: false.into(),
            start_time: Instant::now(),
        }
    }
}

impl JobControl {
    /// Stops the job's reading and model calls. What it has found is kept.
    pub fn cancel(&self) {
        self.reading.cancellation.cancel();
    }

    /// The time since the job was accepted.
    pub fn elapsed(&self) -> Duration {
        self.start_time.elapsed()
    }

    /// Describes how much has been read, and how many model calls are done.
    pub fn format_progress(&self) -> Masked {
        let read = masked!("{:.1} MB read", self.reading.read_byte_count() as f64 / 1e6);
        match self.calls_planned.load(Relaxed) {
            0 => read,
            planned => masked!("{}, {} of {} model calls done", read, self.calls_done.load(Relaxed), planned),
        }
    }

    /// Cancels the job because the process is ending.
    pub(crate) fn interrupt(&self) {
        self.is_interrupted.store(true, Relaxed);
        self.cancel();
    }

    /// Returns how the job was stopped, if it was.
    pub(crate) fn get_stop_status(&self) -> Option<Status> {
        let status = if self.is_interrupted.load(Relaxed) { Status::Interrupted } else { Status::Cancelled };
        self.reading.cancellation.is_cancelled().then_some(status)
    }
}
