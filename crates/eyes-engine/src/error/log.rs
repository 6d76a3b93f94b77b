//! Failures in reading logs, and in selecting from an earlier job.

/// Why logs cannot be folded, selected from or compared with an earlier job.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum LogError {
    #[error("{0}")]
    InvalidZone(String),
    #[error("that job's groups were made by another version of cheap-eyes, or with other masks; run it again")]
    LabelsChanged,
    #[error("`select`: {cause}\n{guide}")]
    InvalidSelector { cause: String, guide: String },
    #[error("`select`: {0}")]
    UnusableSelector(String),
    #[error("`select`: {lines} starts past the last line, {last_line}")]
    LinesPastEnd { lines: String, last_line: u64 },
    #[error("`select`: open shows groups instead of selecting; ask for each in a call of its own")]
    OpenWithSelection,
    #[error("`after`: job {0} is still running; wait for its result")]
    AfterRunningJob(String),
    #[error("`after`: job {0} read nothing; name a job that finished")]
    AfterEmptyJob(String),
    #[error("`baseline`: mode outline compares the templates of logs, and `{0}` names no log")]
    NothingToCompare(&'static str),
}
