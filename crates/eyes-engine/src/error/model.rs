//! Failures in choosing, probing or prompting a model.

use std::path::PathBuf;

use eyes_model::{OPENROUTER_KEY_VARIABLE, Price, SetupError};

/// How a user without a model gets one.
pub const MODEL_SETUP_HINT: &str = "set CHEAP_EYES_OPENROUTER_KEY, or run `cheap-eyes init` to find a local server";

/// Why a job cannot use a model.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ModelError {
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error("mode {0} needs a model (grep, outline and extract do not): {MODEL_SETUP_HINT}")]
    NotConfigured(&'static str),
    #[error("the built-in reader cannot do mode {0}: set `model` to an alias or auto")]
    UnsupportedByBuiltin(&'static str),
    #[error("`model`: `{name}` is not one of {known_names}; a model id needs `allow_raw_model_ids`")]
    UnknownName { name: String, known_names: String },
    #[error("--probe: `{name}` is not an alias in `models`; the aliases are: {known_names}")]
    UnknownAlias { name: String, known_names: String },
    #[error("model {0} runs on OpenRouter: set {OPENROUTER_KEY_VARIABLE}, or use model builtin")]
    MissingOpenRouterKey(String),
    #[error("its key variable {0} is not set")]
    MissingKeyVariable(String),
    #[error("{name}: {cause}; see `cheap-eyes models`, or use model builtin")]
    Unusable { name: String, cause: Box<ModelError> },
    #[error(
        "auto: the account allows no zero-retention model within {0}; raise `max_price_usd_per_mtok`, allow more models \
         in the account, or name one in `models`"
    )]
    NoCandidates(Price),
    #[error(
        "auto: no model passed the probe; name one with `cheap-eyes set models.fast ID` (see `cheap-eyes models \
         --candidates`), probe again with `cheap-eyes models --pick`, or use model builtin{}",
        .0.iter().map(|result| format!("\n  {result}")).collect::<String>()
    )]
    NoModelPassed(Vec<String>),
    /// No model can be probed, as with a rejected key or an exhausted budget.
    #[error("the probe stopped: {0}")]
    ProbeAborted(String),
    #[error("cannot write {path} ({cause}); free some disk space, or set another `state_dir`")]
    StateFile { path: PathBuf, cause: String },
    #[error(
        "`task` and the instructions use {prompt_tokens} of the model's {context} context tokens, and the answer \
         {output_tokens}; shorten `task`, lower `max_tokens`, or use a model with a larger `context`"
    )]
    ContextTooSmall { prompt_tokens: usize, output_tokens: usize, context: usize },
    #[error(
        "this job would send a model over {0} bytes (`max_job_bytes`); narrow it with `grep`, `time` or fewer files, or \
         use model builtin"
    )]
    ByteQuotaExceeded(usize),
    #[error("`schema` is not valid JSON: {0}")]
    SchemaSyntax(String),
    /// The message names the member of `schema`.
    #[error("{0}")]
    InvalidSchema(String),
}

/// Why a suite cannot be run.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum BenchError {
    #[error("{path}: {cause}")]
    InSuite { path: PathBuf, cause: String },
    #[error("case {id}: {cause}")]
    InCase { id: String, cause: String },
    #[error("`expect`: {0}")]
    InvalidExpectation(String),
    #[error("`expect` needs `matches`, a count")]
    MissingMatchCount,
    #[error("mode {0} cannot be scored; use extract, triage, schema or grep")]
    UnsupportedMode(&'static str),
    #[error("`expect`: L{0} needs a file name, as the case has several files")]
    MissingFileName(u64),
    #[error("`expect`: `{0}` is not one file of the case")]
    UnknownFile(String),
    #[error("the suite has no case to run; check `cases` and --modes")]
    NoCases,
    #[error("schema cases need a model: {MODEL_SETUP_HINT}")]
    NoModel,
    #[error("cannot write the built-in suite to a temporary directory: {0}")]
    TemporaryDirectory(String),
}
