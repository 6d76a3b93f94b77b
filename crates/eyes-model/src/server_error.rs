//! Classifies a server's error.
//!
//! The error's details take precedence over the HTTP status: a 402 can be temporary, and a 403 can mean an exhausted
//! key or one rejected prompt.

use std::time::Duration;

use serde_json::Value;

use crate::http::ApiKey;
use crate::json::iter_elements;
use crate::retry::{AttemptError, CompatibilityFallback, RetryAction};

const MAX_MESSAGE_BYTES: usize = 200;

/// llama.cpp's message when concurrent requests overflow a shared context. Each of them can fit alone.
const SHARED_CONTEXT_PHRASE: &str = "context size has been exceeded";

const PROMPT_TOO_LONG_PHRASES: [&str; 8] = [
    "context length",
    "context size",
    "context window",
    "maximum context",
    "maximum model length",
    "maximum number of tokens allowed",
    "prompt is too long",
    "prompt too long",
];

/// Gemini's messages for an invalid key, which it sends with status 400.
const INVALID_KEY_PHRASES: [&str; 2] = ["api key not valid", "pass a valid api key"];

/// Phrases that identify a rejected schema. LM Studio and Ollama also send them after status 200 or with status 500.
const SCHEMA_PHRASES: [&str; 5] =
    ["response_format", "schema", "grammar", "structured output", "'type' must be a string"];

/// Phrases that identify another rejected field, each with the fallback that avoids the field.
const FIELD_PHRASES: [(&str, CompatibilityFallback); 8] = [
    ("reasoning is mandatory", CompatibilityFallback::DefaultReasoning),
    ("reasoning_effort", CompatibilityFallback::DefaultReasoning),
    ("think value", CompatibilityFallback::DefaultReasoning),
    ("chat_template", CompatibilityFallback::NoChatTemplateKwargs),
    ("enable_thinking", CompatibilityFallback::NoChatTemplateKwargs),
    ("max_completion_tokens", CompatibilityFallback::MaxCompletionTokens),
    ("temperature", CompatibilityFallback::NoTemperature),
    ("stream_options", CompatibilityFallback::NoStreamOptions),
];

/// The `error` member of a response, with its effective status.
pub(crate) struct ServerError<'a> {
    status: u16,
    error: &'a Value,
    key: Option<&'a ApiKey>,
}

impl<'a> ServerError<'a> {
    /// If `http_status` is 200, the status is taken from `error`. `key` is removed from quoted messages.
    pub fn new(http_status: u16, error: &'a Value, key: Option<&'a ApiKey>) -> Self {
        let mut codes = [&error["code"], &error["http_status"]].into_iter();
        let inner_status = codes.find_map(|code| code.as_u64()?.try_into().ok());
        let status = match http_status {
            200 => inner_status.filter(|status| (400..600).contains(status)).unwrap_or(502),
            _ => http_status,
        };
        Self { status, error, key }
    }

    /// Returns whether it is a timeout, after which the provider can complete and bill the request.
    pub fn is_possibly_billed(&self) -> bool {
        matches!(self.status, 408 | 504 | 524)
    }

    /// Returns whether the server rejected the key, or requires one.
    pub fn is_authentication_error(&self) -> bool {
        self.status == 401
            || self.status == 400 && contains_any(&self.get_message().to_lowercase(), &INVALID_KEY_PHRASES)
    }

    /// Returns the retry action and a message for the user. `key_source` names where the key is configured.
    pub fn to_attempt_error(&self, key_source: &str) -> AttemptError {
        if let Some(fix) = self.explain_account_error(key_source) {
            return AttemptError::new(RetryAction::Abort, fix);
        }
        if self.status == 403 && self.error["metadata"]["patterns"].is_array() {
            return AttemptError::new(RetryAction::FailPrompt, "a guardrail of the account blocked this text");
        }
        let message = self.sanitize_message(self.get_message());
        let separator = if message.is_empty() { "" } else { ": " };
        AttemptError {
            action: self.choose_action(),
            reason: format!("HTTP {}{separator}{message}", self.status),
            retry_after: self.parse_retry_delay().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
            is_model_error: false,
        }
    }

    /// Returns the delay in seconds that the body requests. Gemini writes it as `37s`.
    fn parse_retry_delay(&self) -> Option<f64> {
        let error = self.error;
        let openrouter_delay =
            error["metadata"]["retry_after_seconds"].as_f64().or(error["availability"]["retry_after"].as_f64());
        let gemini_delay = iter_elements(&error["details"]).find_map(|detail| detail["retryDelay"].as_str());
        openrouter_delay.or_else(|| gemini_delay?.strip_suffix('s')?.parse().ok())
    }

    /// The server's message is not quoted here, because it can contain part of the key or its hash.
    fn explain_account_error(&self, key_source: &str) -> Option<String> {
        let metadata = &self.error["metadata"];
        let source = metadata["limit_source"].as_str().unwrap_or_default();
        let message = self.get_message().to_lowercase();
        Some(match self.status {
            _ if source == "openrouter_in_flight_budget" => return None,
            _ if metadata["reason"] == "weight_exceeds_budget" => {
                "the account's credit does not cover one call of this size: add credit or lower max_tokens".into()
            }
            _ if self.is_authentication_error() => describe_rejected_key(key_source),
            402 | 403 if source == "openrouter_key_limit" || message.contains("key limit exceeded") => {
                "the key's spending limit is used up: raise it in the account, or wait until it resets".into()
            }
            402 | 403 if source.ends_with("_budget") || metadata["resets_at"].is_string() => {
                let time =
                    metadata["resets_at"].as_str().map_or("it resets".into(), |time| self.sanitize_message(time));
                format!("a budget set in the account is used up: raise it, or wait until {time}")
            }
            402 => "the account has no credit left: add some".into(),
            429 if self.get_error_type() == "insufficient_quota" => "the account's quota is used up: add credit".into(),
            403 if self.error.is_string() || self.error.is_null() => {
                "the server refuses this network or region, and the key may be fine: set CHEAP_EYES_HTTPS_PROXY".into()
            }
            300..=399 => "the server answered with a redirect, which is never followed: set its final address".into(),
            _ => return None,
        })
    }

    fn choose_action(&self) -> RetryAction {
        // OpenRouter forwards the provider's own message in `raw`.
        let provider_message = self.error["metadata"]["raw"].as_str().unwrap_or_default();
        let message = format!("{} {provider_message}", self.get_message()).to_lowercase();
        let is_too_long = matches!(self.get_error_type(), "context_length_exceeded" | "exceed_context_size_error")
            || self.status == 413
            || self.status != 429 && contains_any(&message, &PROMPT_TOO_LONG_PHRASES);
        match (self.status, self.error["availability"]["retryable"].as_bool()) {
            _ if message.contains(SHARED_CONTEXT_PHRASE) => RetryAction::LimitSharedContext,
            _ if is_too_long => RetryAction::SplitPrompt,
            (402 | 429 | 529, None | Some(true)) => RetryAction::ReduceConcurrency,
            (_, Some(true)) => RetryAction::Retry,
            (_, Some(false)) | (404 | 405, _) => RetryAction::DisableModel,
            (400 | 422, _) => {
                let named_fields = FIELD_PHRASES.iter().filter(|(phrase, _)| message.contains(phrase));
                // Providers differ in the schema keywords that they accept, and some do not say what they rejected.
                let fallbacks = named_fields.map(|(_, fallback)| *fallback).chain([CompatibilityFallback::NoSchema]);
                RetryAction::ApplyFallback(fallbacks.collect())
            }
            (500.., _) if contains_any(&message, &SCHEMA_PHRASES) => {
                RetryAction::ApplyFallback(vec![CompatibilityFallback::NoSchema])
            }
            (408 | 409 | 425 | 500.., _) => RetryAction::Retry,
            _ => RetryAction::NextModel,
        }
    }

    fn get_error_type(&self) -> &str {
        let error = self.error;
        let members = [&error["metadata"]["error_type"], &error["error_type"], &error["code"], &error["type"]];
        members.into_iter().find_map(Value::as_str).unwrap_or_default()
    }

    fn get_message(&self) -> &str {
        self.error.as_str().or(self.error["message"].as_str()).unwrap_or_default()
    }

    /// Returns `text` as one short line, without the key and without URLs, which can contain the key's hash.
    fn sanitize_message(&self, text: &str) -> String {
        let mut line = String::new();
        for word in text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty()) {
            let is_private = word.contains("://") || self.key.is_some_and(|key| word.contains(key.expose_secret()));
            let word = if is_private { "…" } else { word };
            // The text is truncated between words, because the masker would not recognize part of a secret.
            if line.len() + word.len() > MAX_MESSAGE_BYTES {
                line.push('…');
                break;
            }
            line.extend([word, " "]);
        }
        line.trim_end().to_owned()
    }
}

/// Returns the message for a rejected key that is configured in `key_source`.
pub(crate) fn describe_rejected_key(key_source: &str) -> String {
    format!("the key was refused: check {key_source}")
}

fn contains_any(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}
