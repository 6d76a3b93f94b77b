//! The actions that follow a failed attempt.

use std::time::Duration;

/// A change to the request for a server or model that cannot handle the default one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum CompatibilityFallback {
    /// Do not disable reasoning or set its level.
    DefaultReasoning,
    /// Raise the output limit, because reasoning used all of it.
    MoreReasoningTokens,
    /// Send `max_completion_tokens` instead of `max_tokens`.
    MaxCompletionTokens,
    NoTemperature,
    NoSchema,
    NoStreamOptions,
    NoChatTemplateKwargs,
}

/// What to do after a failed attempt.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum RetryAction {
    Retry,
    /// Retry with a lower concurrency limit.
    ReduceConcurrency,
    /// Retry with fewer tokens in flight, because concurrent requests overflowed a shared context.
    LimitSharedContext,
    /// Retry. If the server stays unreachable, the error is fatal.
    Reconnect,
    /// Retry with the first of these fallbacks that changes the request. If none does, use the next model.
    ApplyFallback(Vec<CompatibilityFallback>),
    NextModel,
    /// Use the next model, and skip this one for the rest of the job.
    DisableModel,
    /// Report that the prompt is too long.
    SplitPrompt,
    /// Report that the answer was truncated after this text.
    ReportTruncation(String),
    /// Fail this prompt without trying another model.
    FailPrompt,
    /// Fail all prompts.
    Abort,
}

/// Why one attempt failed.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct AttemptError {
    pub action: RetryAction,
    /// A message for the user.
    pub reason: String,
    /// The delay that the server requested.
    pub retry_after: Option<Duration>,
    /// Whether the model caused it, and not the server or the network.
    pub is_model_error: bool,
}

impl AttemptError {
    /// Creates an error with no retry delay that is not attributed to the model.
    pub fn new(action: RetryAction, reason: impl Into<String>) -> Self {
        Self { action, reason: reason.into(), retry_after: None, is_model_error: false }
    }
}
