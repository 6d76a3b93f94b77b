//! Invalid arguments.

/// An argument that is missing, out of range or not applicable.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum RequestError {
    #[error("`files` is empty: name a file, directory, glob or URL")]
    NoFiles,
    #[error("mode {0} needs a `task`: say what to find or write")]
    MissingTask(&'static str),
    #[error("mode {mode} needs `{argument}`, such as {example}")]
    MissingArgument { mode: &'static str, argument: &'static str, example: &'static str },
    #[error("`{argument}` has no use in mode {mode}: set `mode` to {valid_modes}")]
    InapplicableArgument { argument: &'static str, mode: &'static str, valid_modes: &'static str },
    #[error("`task` is over {0} bytes; long text goes in `files`")]
    TaskTooLong(usize),
    #[error("`keywords` has over {0} entries; keep the best")]
    TooManyKeywords(usize),
    #[error("`{0}` must be 1 or more")]
    ZeroLimit(&'static str),
    #[error("`grep.context` is at most {0}; for more, name a range such as app.log#L100-L4000")]
    ContextTooLarge(u64),
    #[error(
        "the grep pattern is not a valid regular expression: {cause}; put `\\` before ( [ {{ * + ? to mean them literally"
    )]
    InvalidPattern { cause: String },
    #[error("`offset` and `limit` count from 1")]
    ZeroOffsetOrLimit,
    #[error("`select` and `sql` each make a new result; send them in separate calls")]
    SelectWithSql,
    #[error("`source`: `{name}` is not one input of that job; name one of: {known_names}")]
    UnknownSource { name: String, known_names: String },
    #[error("{name}: the range starts past its last line, {last_line}")]
    RangePastEnd { name: String, last_line: u64 },
}
