//! Why a call gave no result. Each message names the argument or setting, its value, and the next step.
//!
//! A message may hold unmasked text; it is masked where it leaves the engine.

mod code;
mod job;
mod log;
mod model;
mod request;
mod settings;

pub use code::CodeError;
use eyes_query::QueryError;
use eyes_source::SourceError;
use eyes_store::StoreError;
pub use job::{ExportError, JobError};
pub use log::LogError;
pub use model::{BenchError, MODEL_SETUP_HINT, ModelError};
pub use request::RequestError;
pub use settings::{JsonError, SettingsError};

/// Any failure of the engine.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Request(#[from] RequestError),
    #[error("`time`: {0}")]
    Window(#[from] eyes_log::timestamp::WindowError),
    #[error(transparent)]
    Code(#[from] CodeError),
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error(transparent)]
    Json(#[from] JsonError),
    #[error(transparent)]
    Source(SourceError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Query(QueryError),
    #[error(transparent)]
    Job(#[from] JobError),
    #[error(transparent)]
    Export(#[from] ExportError),
    #[error(transparent)]
    Log(#[from] LogError),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Bench(#[from] BenchError),
    #[error("the job was cancelled")]
    Cancelled,
    /// A panic, which fails one call and not the server.
    #[error("this call ran into a bug in cheap-eyes; please report it")]
    Panicked,
}

impl From<SourceError> for Error {
    fn from(error: SourceError) -> Self {
        match error {
            SourceError::Cancelled => Self::Cancelled,
            error => Self::Source(error),
        }
    }
}

impl From<QueryError> for Error {
    fn from(error: QueryError) -> Self {
        match error {
            QueryError::Cancelled => Self::Cancelled,
            error => Self::Query(error),
        }
    }
}

impl From<eyes_log::SelectError<SourceError>> for Error {
    fn from(error: eyes_log::SelectError<SourceError>) -> Self {
        match error {
            eyes_log::SelectError::Scan(error) => error.into(),
            error => LogError::UnusableSelector(error.to_string()).into(),
        }
    }
}

impl From<eyes_model::SetupError> for Error {
    fn from(error: eyes_model::SetupError) -> Self {
        Self::Model(error.into())
    }
}

/// The result of an engine call.
pub type Result<T, E = Error> = std::result::Result<T, E>;
