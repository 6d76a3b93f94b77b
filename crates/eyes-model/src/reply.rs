//! Validates one reply. Status 200 is not sufficient: only a finished, non-empty answer to the whole prompt is valid.

use std::time::Duration;

use serde_json::Value;

use crate::answer_text::{detect_repetition, is_untagged_reasoning, strip_reasoning};
use crate::capabilities::ModelCapabilities;
use crate::http::ApiKey;
use crate::ledger::Spend;
use crate::prompt::Prompt;
use crate::request::Dialect;
use crate::response::Completion;
use crate::retry::{AttemptError, CompatibilityFallback, RetryAction};
use crate::server_error::ServerError;

/// A server's reply to one chat request.
pub(crate) struct Reply {
    pub status: u16,
    /// The value of the `Retry-After` header.
    pub retry_after: Option<Duration>,
    pub completion: Completion,
}

impl Reply {
    fn get_error<'a>(&'a self, key: Option<&'a ApiKey>) -> Option<ServerError<'a>> {
        let Completion { error, finish_reason, .. } = &self.completion;
        let has_failed = self.status != 200 || error.is_some() || finish_reason.as_deref() == Some("error");
        has_failed.then(|| ServerError::new(self.status, error.as_ref().unwrap_or(&Value::Null), key))
    }

    /// Returns the usage to record: the reported cost, else the reported tokens at the model's price.
    pub fn compute_billed_usage(&self, dialect: Dialect, model: &ModelCapabilities) -> Spend {
        let Completion { tokens_in, tokens_out, cost_usd, .. } = self.completion;
        let is_openrouter = dialect == Dialect::OpenRouter;
        let reported_cost = cost_usd.filter(|_| is_openrouter);
        // Servers that do not count tokens report 0.
        let token_counts = tokens_in.filter(|count| *count > 0).zip(tokens_out);
        let computed_cost = token_counts.map(|(tokens_in, tokens_out)| model.compute_cost(tokens_in, tokens_out));
        // OpenRouter does not bill a stream that ends in an error. Another server can.
        let is_unbilled_error = (self.status != 200 || is_openrouter)
            && self.get_error(None).is_some_and(|error| !error.is_possibly_billed());
        let is_free = model.compute_cost(1, 1) == 0.0 || is_unbilled_error;
        Spend {
            tokens_in: tokens_in.unwrap_or(0),
            tokens_out: tokens_out.unwrap_or(0),
            cost_usd: reported_cost.or(computed_cost).or(is_free.then_some(0.0)),
        }
    }

    /// Returns the answer to `prompt` if it is complete. `key_source` names where `key` is configured.
    pub fn extract_answer(
        &self,
        prompt: &Prompt,
        key: Option<&ApiKey>,
        key_source: &str,
    ) -> Result<String, AttemptError> {
        if let Some(error) = self.get_error(key) {
            let error = error.to_attempt_error(key_source);
            return Err(AttemptError { retry_after: self.retry_after.or(error.retry_after), ..error });
        }
        let completion = &self.completion;
        check_prompt_integrity(completion, prompt)?;
        let text = find_answer_text(completion, prompt);
        let finish_reason = if completion.is_oversized { Some("length") } else { completion.finish_reason.as_deref() };
        let (action, reason) = match finish_reason {
            _ if completion.is_malformed => (RetryAction::Retry, "the reply was damaged"),
            _ if completion.is_refusal => (RetryAction::NextModel, "the model refused to answer"),
            _ if prompt.is_echoed_by(text) => (RetryAction::NextModel, "the model only repeated the prompt"),
            Some("content_filter") => (RetryAction::NextModel, "the provider's content filter withheld the answer"),
            Some("length") => classify_truncation(completion, text),
            _ if text.is_empty() => (RetryAction::Retry, "the reply held no answer"),
            Some("stop" | "eos" | "eos_token" | "end_turn") => return Ok(text.to_owned()),
            _ => (RetryAction::Retry, "the answer was interrupted"),
        };
        let is_model_error = !completion.is_malformed && (finish_reason == Some("length") || prompt.is_echoed_by(text));
        Err(AttemptError { is_model_error, ..AttemptError::new(action, reason) })
    }
}

/// Fails if the server removed part of `prompt`.
fn check_prompt_integrity(completion: &Completion, prompt: &Prompt) -> Result<(), AttemptError> {
    let reason = match completion.tokens_in {
        _ if completion.is_prompt_compressed => {
            "OpenRouter shortened the prompt; turn context compression off in the account".to_owned()
        }
        Some(reported @ 1..) if prompt.is_truncated_to(reported as usize) => format!(
            "the server read only {reported} of about {} tokens; set the alias's context to its real size",
            prompt.estimate_tokens()
        ),
        _ => return Ok(()),
    };
    Err(AttemptError::new(RetryAction::NextModel, reason))
}

/// Returns the content without reasoning.
///
/// LM Studio applies a schema to the reasoning of some models, and then returns the answer as reasoning. That is
/// accepted only if the content is empty and the whole reasoning is one JSON object.
fn find_answer_text<'a>(completion: &'a Completion, prompt: &Prompt) -> &'a str {
    let content = strip_reasoning(&completion.text, &prompt.user);
    let reasoning = completion.reasoning.trim();
    let is_answer_in_reasoning = content.is_empty()
        && prompt.json_schema.is_some()
        && serde_json::from_str::<Value>(reasoning).is_ok_and(|value| value.is_object());
    if is_answer_in_reasoning { reasoning } else { content }
}

/// Chooses the action for output that reached the limit. `text` is the output without tagged reasoning.
///
/// Splitting the input shortens an answer, but it does not shorten reasoning.
fn classify_truncation(completion: &Completion, text: &str) -> (RetryAction, &'static str) {
    let tagged_bytes = completion.text.trim().len().saturating_sub(text.len()) + completion.reasoning.len();
    let is_mostly_reasoning = tagged_bytes > text.len() || completion.has_reasoning_tokens && tagged_bytes == 0;
    if detect_repetition(text) {
        (RetryAction::NextModel, "the model repeated itself up to the output limit")
    } else if text.is_empty() || is_mostly_reasoning || is_untagged_reasoning(text) {
        let action = RetryAction::ApplyFallback(vec![CompatibilityFallback::MoreReasoningTokens]);
        (action, "reasoning used up the output limit; raise max_tokens or lower reasoning")
    } else {
        (RetryAction::ReportTruncation(text.to_owned()), "the answer was cut")
    }
}
