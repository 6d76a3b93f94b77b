//! Why a statement gave no result.

use crate::limits::{
    MAX_HEAP_BYTES, MAX_JSON_VALUE_BYTES, MAX_RESULT_BYTES, MAX_RESULT_ROWS, MAX_SQL_BYTES, MAX_TEMPORARY_FILE_BYTES,
};

/// A statement that is invalid, not allowed, or over a limit.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum QueryError {
    #[error("`sql` must be one read-only SELECT over the table records; {found} is not allowed")]
    NotAllowed { found: String },
    #[error("`sql` is longer than the limit of {MAX_SQL_BYTES} bytes")]
    StatementTooLong,
    #[error("`sql`: no column {name}\n{columns}")]
    UnknownColumn { name: String, columns: String },
    #[error("`sql` names a field, but the input is empty or its filters left no record")]
    NoRecords,
    #[error("`sql`: no table {name}; all files are in the table records")]
    UnknownTable { name: String },
    /// SQLite would run the expression, and silently give a wrong result.
    #[error("`sql`: in `{expression}`, {problem}")]
    TypeMismatch { expression: String, problem: String },
    #[error("`sql`: {message}")]
    Sqlite { message: String },
    #[error("`sql` was stopped at its time limit of {seconds} s; bound any recursion, and join on equal columns")]
    Timeout { seconds: u64 },
    #[error("`sql` needs more than the memory limit of {} MiB; select fewer rows or columns", MAX_HEAP_BYTES >> 20)]
    OutOfMemory,
    #[error("`sql` needs more than the limit of {} GiB of temporary files; sort fewer rows or columns", MAX_TEMPORARY_FILE_BYTES >> 30)]
    TemporaryFilesFull,
    #[error("`sql` needs a string or blob over the limit of {limit} bytes")]
    ValueTooLarge { limit: usize },
    #[error("`sql` gives more than the limit of {MAX_RESULT_ROWS} rows or {} MiB; add LIMIT or GROUP BY", MAX_RESULT_BYTES >> 20)]
    ResultTooLarge,
    #[error("{file}: the JSON value at line {line} is over the limit of {} MiB for mode query", MAX_JSON_VALUE_BYTES >> 20)]
    JsonTooLarge { file: String, line: u64 },
    #[error("{file}: the JSON value that starts at line {line} does not end; the file is truncated or not JSON")]
    JsonTruncated { file: String, line: u64 },
    /// The caller runs the statement again on the folded logs.
    #[error("{file} has a line that may not be a whole record")]
    IrregularLine { file: String },
    #[error("the query was cancelled")]
    Cancelled,
}

impl From<rusqlite::Error> for QueryError {
    fn from(error: rusqlite::Error) -> Self {
        match error {
            rusqlite::Error::SqlInputError { msg, .. } => Self::Sqlite { message: msg },
            rusqlite::Error::MultipleStatement => Self::NotAllowed { found: "a second statement".into() },
            error => Self::Sqlite { message: error.to_string() },
        }
    }
}
