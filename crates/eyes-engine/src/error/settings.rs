//! Invalid settings, and JSON that does not parse.

use std::path::PathBuf;

/// A setting with an invalid value.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum SettingsError {
    #[error("in {path}: {cause}")]
    InFile { path: PathBuf, cause: Box<SettingsError> },
    #[error(transparent)]
    Json(#[from] JsonError),
    #[error("the settings must be one JSON object")]
    NotAnObject,
    #[error("`{field}` is {value}; it must be from {min} to {max}")]
    OutOfRange { field: &'static str, value: f64, min: f64, max: f64 },
    /// A value that another component rejected, with that component's message.
    #[error("`{field}`: {cause}")]
    InvalidValue { field: String, cause: String },
    #[error("`models.{0}`: that name is taken; choose another alias")]
    ReservedAlias(String),
    #[error("`defaults.{mode}` names `{alias}`, which is not in `models`")]
    UnknownDefaultAlias { mode: &'static str, alias: String },
    #[error("`url_allow_hosts`: `{0}` is not an exact host and port, such as wiki.example:443")]
    InvalidAllowedHost(String),
    #[error(transparent)]
    DenyGlob(#[from] eyes_source::SourceError),
    #[error("`export_dir` must lie inside one of `write_roots`")]
    ExportDirectoryOutsideRoots,
    #[error("CHEAP_EYES_DAILY_BUDGET_USD is `{0}`; set dollars, such as 0.5, or `off`")]
    InvalidBudgetVariable(String),
}

impl SettingsError {
    pub(crate) fn from_invalid_value(field: impl Into<String>, cause: impl ToString) -> Self {
        Self::InvalidValue { field: field.into(), cause: cause.to_string() }
    }
}

/// JSON that cannot be read, or does not have the expected shape.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum JsonError {
    #[error("cannot read {path}: {cause}")]
    Unreadable { path: PathBuf, cause: String },
    #[error("{0} is not UTF-8 text; save it as UTF-8")]
    NotUtf8(PathBuf),
    #[error("{path} is not valid JSON: {cause}")]
    Syntax { path: PathBuf, cause: String },
    #[error("{path} has `{key}` twice; keep one")]
    DuplicateKey { path: PathBuf, key: String },
    #[error("`{member}`: {problem}")]
    InvalidMember { member: String, problem: String },
    #[error("{0}")]
    InvalidValue(String),
}
