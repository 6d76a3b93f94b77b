//! Failures in a job's life cycle.

use std::path::PathBuf;

/// Why a job cannot start, or an earlier one cannot be used.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum JobError {
    #[error("{0} jobs are running; wait for some to end, or cancel them")]
    TooManyRunning(usize),
    #[error("that job read nothing, so nothing can be selected; run it again")]
    NoInput,
    #[error("those edits hold text that `mask.extra_patterns` or a newer mask rule now masks; run the job again")]
    EditsNowMasked,
}

/// Why a result cannot be written to a file.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ExportError {
    #[error("`export_to`: exports are off; the user can allow them with `cheap-eyes set write_roots DIR`")]
    Disabled,
    #[error("cannot export to {path}: it is outside `write_roots` ({roots})")]
    OutsideRoots { path: PathBuf, roots: String },
    #[error(
        "cannot export to {0}: hidden names, `..`, `:` and names on the deny list are not written; choose another name"
    )]
    ForbiddenName(PathBuf),
    #[error("cannot export to {0}: it is a link; choose another name")]
    Link(PathBuf),
    #[error("cannot export to {0}: it exists; pass `overwrite` to replace it")]
    EarlierExport(PathBuf),
    #[error("cannot export to {0}: it exists, and is not an unmodified export of ours; choose another name")]
    ForeignFile(PathBuf),
    #[error("cannot write {path}: {cause}")]
    Write { path: PathBuf, cause: String },
}
