//! Failures of the state directory.

use std::path::{Path, PathBuf};

/// Why the store could not do what was requested. Each message ends with the next step.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum StoreError {
    #[error("cannot write {path} ({cause}); free disk space and allow writing there, or set another `state_dir`")]
    Unwritable { path: PathBuf, cause: String },
    #[error("cannot use {path} ({cause}); {advice}")]
    Database { path: PathBuf, cause: String, advice: &'static str },
    #[error("{0} was written by a newer cheap-eyes; upgrade, or set another `state_dir`")]
    NewerFormat(String),
    #[error("no result has the id `{0}`: it is mistyped, or retention has dropped it; run the job again")]
    UnknownJob(String),
    #[error(
        "the daily budget of ${budget_usd} is used up (${spent_usd:.6} spent or reserved, and this call may cost \
         ${call_usd:.6}); use model builtin or mode grep, raise `daily_budget_usd`, or wait for 00:00 UTC"
    )]
    BudgetExhausted { budget_usd: f64, spent_usd: f64, call_usd: f64 },
}

impl StoreError {
    /// Describes a failed write to `path`.
    pub fn from_write_failure(path: &Path, error: &std::io::Error) -> Self {
        Self::Unwritable { path: path.into(), cause: error.to_string() }
    }
}

pub(crate) type Result<T> = std::result::Result<T, StoreError>;
