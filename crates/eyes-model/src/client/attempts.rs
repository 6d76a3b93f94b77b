//! Sends one prompt: attempts, backoff, compatibility fallbacks and the fallback to the alias's next model.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use eyes_http::header::HeaderValue;
use eyes_http::{RequestError, read_chunk};
use tokio_util::sync::CancellationToken;

use super::{ModelClient, ModelState};
use crate::error::PromptError;
use crate::http::explain_unreachable_server;
use crate::ledger::{Ledger, Reservation, Spend};
use crate::limiter::Permit;
use crate::prompt::{Answer, Prompt};
use crate::reply::Reply;
use crate::request::{Dialect, Request};
use crate::response::{Decoder, Framing};
use crate::retry::{AttemptError, CompatibilityFallback, RetryAction};

const MAX_ATTEMPTS: u32 = 3;
/// A rate limit is temporary, and a rejected request is free.
const MAX_RATE_LIMITED_ATTEMPTS: u32 = 4;
/// A server that requests a longer delay is treated as unavailable.
const MAX_RETRY_DELAY: Duration = Duration::from_secs(180);

/// The resources that one attempt holds.
struct Admission<'a> {
    permit: Permit<'a>,
    reservation: Reservation<'a>,
    /// The model's fallbacks at the time of admission.
    fallbacks: Vec<CompatibilityFallback>,
}

impl ModelClient {
    /// Sends `prompt` to the alias's models in order, until one returns a complete answer.
    ///
    /// Any number of calls can run concurrently; the client enforces its concurrency limit. Every attempt is reserved
    /// and settled in `ledger`, also if `cancellation` is triggered or the future is dropped.
    pub async fn send_prompt(
        &self,
        prompt: &Prompt,
        ledger: &dyn Ledger,
        cancellation: &CancellationToken,
    ) -> Result<Answer, PromptError> {
        tokio::select! {
            biased;
            () = cancellation.cancelled() => Err(PromptError::Cancelled),
            result = self.try_each_model(prompt, ledger) => result,
        }
    }

    async fn try_each_model(&self, prompt: &Prompt, ledger: &dyn Ledger) -> Result<Answer, PromptError> {
        let mut reasons = Vec::new();
        let mut has_server_error = false;
        for model in &self.models {
            let id = &model.capabilities.id;
            let AttemptError { action, reason, is_model_error, .. } =
                match self.send_with_retries(model, prompt, ledger).await {
                    Ok(text) => return Ok(Answer { text, model: id.clone() }),
                    Err(error) => error,
                };
            has_server_error |= !is_model_error;
            match action {
                RetryAction::SplitPrompt => return Err(PromptError::PromptTooLong),
                RetryAction::ReportTruncation(text) => return Err(PromptError::Truncated(text)),
                RetryAction::FailPrompt => return Err(PromptError::Failed(reason)),
                RetryAction::Abort | RetryAction::Reconnect => return Err(PromptError::Fatal(reason)),
                _ => reasons.push(format!("{id}: {reason}")),
            }
        }
        let reasons = reasons.join("; ");
        Err(match self.is_exhausted() {
            true => PromptError::Fatal(format!("no model is available ({reasons}); see `cheap-eyes models`")),
            false if has_server_error => PromptError::Failed(reasons),
            false => PromptError::InvalidOutput(reasons),
        })
    }

    async fn send_with_retries(
        &self,
        model: &ModelState,
        prompt: &Prompt,
        ledger: &dyn Ledger,
    ) -> Result<String, AttemptError> {
        let mut failure_count = 0;
        let mut needs_whole_context = false;
        loop {
            let Admission { permit, reservation, fallbacks } = self.admit_request(model, prompt, ledger).await?;
            let context_permit = match model.context_limiter.is_enabled() {
                true if needs_whole_context => Some(model.context_limiter.acquire_permit(usize::MAX).await),
                true => Some(
                    model.context_limiter.acquire_permit(prompt.estimate_context_tokens() + prompt.max_tokens).await,
                ),
                false => None,
            };
            let request = self.create_request(model, &fallbacks, prompt);
            let error = match self.run_attempt(request, reservation).await {
                Ok(text) => {
                    permit.increase_limit();
                    return Ok(text);
                }
                Err(error) => error,
            };
            let max_attempts = match &error.action {
                RetryAction::ApplyFallback(candidates) => {
                    let fallback = find_effective_fallback(request, candidates).ok_or(error)?;
                    tracing::debug!(?fallback, "retrying with a compatibility fallback");
                    model.add_fallback(fallback);
                    continue;
                }
                RetryAction::LimitSharedContext => {
                    if self.get_max_concurrency() == 1 || context_permit.as_ref().is_some_and(|held| held.is_exclusive)
                    {
                        return Err(AttemptError { action: RetryAction::SplitPrompt, ..error });
                    }
                    tracing::debug!("the server's slots share one context; limiting the tokens in flight");
                    needs_whole_context = context_permit.is_some();
                    model.context_limiter.enable_limit();
                    continue;
                }
                RetryAction::DisableModel => {
                    model.disabled_reason.get_or_init(|| error.reason.clone());
                    return Err(error);
                }
                RetryAction::ReduceConcurrency => {
                    permit.decrease_limit();
                    MAX_RATE_LIMITED_ATTEMPTS
                }
                RetryAction::Retry | RetryAction::Reconnect => {
                    drop(permit);
                    MAX_ATTEMPTS
                }
                _ => return Err(error),
            };
            drop(context_permit);
            let backoff = self.limits.initial_backoff * 4u32.pow(failure_count);
            let delay = error.retry_after.unwrap_or_else(|| add_jitter(backoff));
            failure_count += 1;
            if failure_count >= max_attempts || delay > MAX_RETRY_DELAY {
                return Err(error);
            }
            tracing::debug!(action = ?error.action, ?delay, failure_count, "retrying after a delay");
            tokio::time::sleep(delay).await;
        }
    }

    /// Waits for a concurrency permit and reserves the maximum cost of the request.
    async fn admit_request<'a>(
        &'a self,
        model: &ModelState,
        prompt: &Prompt,
        ledger: &'a dyn Ledger,
    ) -> Result<Admission<'a>, AttemptError> {
        let capabilities = &model.capabilities;
        loop {
            let permit = self.concurrency_limiter.acquire_permit().await;
            if let Some(reason) = model.disabled_reason.get() {
                return Err(AttemptError::new(RetryAction::NextModel, reason));
            }
            let fallbacks = model.get_fallbacks();
            let max_tokens_out = self.create_request(model, &fallbacks, prompt).compute_output_limit();
            let max_cost = capabilities.compute_cost(prompt.compute_max_prompt_tokens() as u64, max_tokens_out as u64);
            let is_exclusive = permit.is_exclusive();
            match Reservation::new(ledger, &capabilities.id, max_cost) {
                Ok(reservation) => return Ok(Admission { permit, reservation, fallbacks }),
                Err(error) if is_exclusive => return Err(AttemptError::new(RetryAction::Abort, error.to_string())),
                // Running requests reserve far more than they spend, so the budget can suffice after they settle.
                Err(_) => permit.decrease_limit(),
            }
        }
    }

    async fn run_attempt(
        &self,
        request: Request<'_>,
        mut reservation: Reservation<'_>,
    ) -> Result<String, AttemptError> {
        let (action, reason) = match tokio::time::timeout(self.limits.timeout, self.fetch_reply(request)).await {
            Ok(Ok(reply)) => {
                reservation.spend = reply.compute_billed_usage(self.settings.dialect, request.model);
                return reply.extract_answer(request.prompt, self.connection.key.as_ref(), &self.key_source);
            }
            Ok(Err(RequestError::Connect { cause } | RequestError::Tls { cause })) => {
                reservation.spend = Spend::FREE;
                (RetryAction::Reconnect, explain_unreachable_server(&self.chat_url, cause).to_string())
            }
            Ok(Err(error)) => (RetryAction::Retry, format!("the connection broke: {error}")),
            Err(_) => {
                (RetryAction::Retry, format!("no answer within {} s (timeout_s)", self.limits.timeout.as_secs_f64()))
            }
        };
        Err(AttemptError::new(action, reason))
    }

    async fn fetch_reply(&self, request: Request<'_>) -> Result<Reply, RequestError> {
        let dialect = self.settings.dialect;
        let mut http_request = self.connection.build_request(&self.chat_url, Some(&request.build_body()))?;
        if dialect == Dialect::OpenRouter {
            // The response cache would store the answer despite zero retention. The metadata reports compression.
            http_request.headers_mut().insert("x-openrouter-cache", HeaderValue::from_static("false"));
            http_request.headers_mut().insert("x-openrouter-metadata", HeaderValue::from_static("enabled"));
        }
        let mut response = self.connection.client.send_request_with_decompression(http_request).await?;
        let retry_after = response.headers().get("retry-after").and_then(|value| parse_seconds(value.to_str().ok()?));
        let mut decoder = Decoder::new(if dialect == Dialect::Ollama { Framing::JsonLines } else { Framing::Events });
        while !decoder.is_done()
            && let Some(bytes) = read_chunk(response.body_mut()).await?
        {
            decoder.push_bytes(&bytes);
        }
        Ok(Reply { status: response.status().as_u16(), retry_after, completion: decoder.finish() })
    }
}

/// Returns the first of `candidates` that changes the body of `request`.
fn find_effective_fallback(
    request: Request<'_>,
    candidates: &[CompatibilityFallback],
) -> Option<CompatibilityFallback> {
    let rejected_body = request.build_body();
    candidates.iter().copied().find(|candidate| {
        let fallbacks = [request.fallbacks, &[*candidate]].concat();
        Request { fallbacks: &fallbacks, ..request }.build_body() != rejected_body
    })
}

fn parse_seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().parse().ok()?).ok()
}

/// Scales `delay` by a random factor from 0.75 to 1.25, so that requests that failed together do not retry together.
fn add_jitter(delay: Duration) -> Duration {
    delay.mul_f64(0.75 + (RandomState::new().hash_one(()) % 500) as f64 / 1000.0)
}
