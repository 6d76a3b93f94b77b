//! The public error types.

use std::fmt;

use crate::base_url::UrlError;
use crate::price::Price;

/// The environment variable that holds the OpenRouter key.
pub const OPENROUTER_KEY_VARIABLE: &str = "CHEAP_EYES_OPENROUTER_KEY";

/// The smallest context, in tokens, that holds the instructions, some lines and an answer.
pub(crate) const MIN_CONTEXT: usize = 1024;

/// Why an entry of the `models` setting is invalid. Each message starts with the name of the field.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the message documents each variant")]
pub enum AliasError {
    #[error("ids: name at least one model")]
    NoIds,
    #[error("ids: {0:?} is not a model id")]
    InvalidId(String),
    #[error("ids: remove {suffix} from {id}; it changes where the text goes or what it costs")]
    ForbiddenSuffix { id: String, suffix: &'static str },
    #[error("params.{name}: not allowed; use {allowed}, reasoning or reasoning_effort")]
    UnknownParam { name: String, allowed: String },
    #[error("params.{name}: must be {expected}")]
    InvalidParam { name: String, expected: &'static str },
    #[error("context: must be at least {MIN_CONTEXT} tokens, not {0}")]
    ContextTooSmall(usize),
    #[error("price: must not be negative")]
    NegativePrice,
    #[error("price: needs base_url; OpenRouter's prices come from its catalogue")]
    PriceWithoutBaseUrl,
    #[error(r#"price: a server on another machine needs one, {{"in": 0, "out": 0}} for your own"#)]
    MissingPrice,
    #[error("base_url: is missing")]
    MissingBaseUrl,
    #[error("base_url: {0}")]
    InvalidBaseUrl(#[from] UrlError),
    #[error("base_url: leave it out for OpenRouter, so that every call asks for zero retention")]
    OpenRouterBaseUrl,
    #[error("api_key_env: needs base_url; OpenRouter's key is {OPENROUTER_KEY_VARIABLE}")]
    KeyWithoutBaseUrl,
    // The value is omitted, because it can be the key itself.
    #[error("api_key_env: must be the name of an environment variable, not the key")]
    InvalidKeyVariable,
    #[error("api_key_env: {0} is never sent to another server; use a variable of its own")]
    ReservedKeyVariable(String),
}

/// Why a model of an alias is not used.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the message documents each variant")]
pub enum SkipReason {
    #[error("no zero-retention endpoint")]
    NoZeroRetention,
    #[error("no zero-retention endpoint in the standard service tier")]
    NoStandardTier,
    #[error("blocked by account")]
    BlockedByAccount,
    #[error("no known price")]
    UnknownPrice,
    #[error("over the price cap, at {0}")]
    OverPriceCap(Price),
    #[error("its context of {0} tokens is too small; give it {MIN_CONTEXT} or more")]
    ContextTooSmall(usize),
    #[error("Ollama does not have it; run `ollama pull {0}`")]
    NotPulled(String),
    #[error("it runs in Ollama's cloud, not on this machine; give the alias a price to allow that")]
    OllamaCloud,
}

/// A model of an alias that is not used.
#[derive(Debug, Clone, PartialEq)]
pub struct SkippedModel {
    /// The model id.
    pub id: String,
    /// Why it is not used.
    pub reason: SkipReason,
}

impl fmt::Display for SkippedModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.id, self.reason)
    }
}

/// Why a server or an alias cannot be used. Each message names the fix.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the message documents each variant")]
pub enum SetupError {
    #[error(transparent)]
    Alias(#[from] AliasError),
    #[error(transparent)]
    InvalidServerUrl(UrlError),
    #[error("CHEAP_EYES_OPENROUTER_URL {0}")]
    InvalidOpenRouterUrl(UrlError),
    #[error(transparent)]
    InvalidProxy(#[from] eyes_http::InvalidProxyError),
    #[error("{variable} does not hold a key: set it to the key alone")]
    InvalidKey { variable: String },
    #[error("cannot reach {origin} ({cause}): {fix}")]
    Unreachable { origin: String, cause: String, fix: &'static str },
    #[error("{url} does not answer")]
    Timeout { url: String },
    #[error("{url} sent more than {limit_mb} MB")]
    ResponseTooLarge { url: String, limit_mb: usize },
    #[error("{url} did not answer as OpenRouter does: check the network and the proxy")]
    NotOpenRouter { url: String },
    #[error("OpenRouter /{path}: {reason}")]
    OpenRouter { path: &'static str, reason: String },
    #[error("it is not on this machine; add it, with its price, by `cheap-eyes set`")]
    NotLoopback,
    #[error("no usable model ({})", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "))]
    NoUsableModel(Vec<SkippedModel>),
}

/// Why a prompt has no answer. No variant means "nothing found".
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum PromptError {
    /// The prompt exceeds the context. The caller should split the input.
    #[error("the text is too long for the model")]
    PromptTooLong,
    /// The answer reached the output limit after the contained text. The caller should split the input.
    #[error("the answer was cut at the output limit")]
    Truncated(String),
    /// This prompt failed for the contained reason. Other prompts can succeed.
    #[error("{0}")]
    Failed(String),
    /// The model's output was an echo of the prompt, a loop, or only reasoning. Other prompts can succeed.
    #[error("{0}")]
    InvalidOutput(String),
    /// No prompt can succeed until the user applies the fix in the message.
    #[error("{0}")]
    Fatal(String),
    /// The cancellation token was triggered.
    #[error("cancelled")]
    Cancelled,
}
