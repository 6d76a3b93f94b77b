//! Sends a job's questions to its model concurrently.
//!
//! A mode builds prompts and validates answers. The scheduler caches answers, shares requests between identical jobs,
//! books their cost, retries an unusable answer once, and splits a question that is too long.

mod chunks;
mod ledger;
mod question;

use std::collections::VecDeque;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

pub use chunks::{Chunk, ChunkReader};
use eyes_mask::{Masked, MaskedJson, Masker, masked};
use eyes_model::{ModelClient, Prompt, PromptError};
use eyes_source::{block_on, get_thread_count};
use eyes_store::{FileLock, Storable};
use futures_util::stream::{FuturesUnordered, StreamExt};
use ledger::JobLedger;
use parking_lot::Mutex;
pub use question::{Question, QuestionResult, Validation, split_into_even_batches};
use serde::{Deserialize, Serialize};

use crate::control::JobControl;
use crate::error::{Error, ModelError, Result};
use crate::output::{ModeResult, Output, Usage};
use crate::request::RunRequest;
use crate::services::Services;

/// A question is split at most this many times, so that a model with endless output cannot multiply the cost.
const MAX_SPLIT_DEPTH: usize = 4;
/// A job with many questions encodes its requests and validates their answers on several threads.
const MIN_QUESTIONS_PER_THREAD: usize = 16;
const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(10);
const TOO_LONG: &str = "the text or its answer was too long for the model; raise `max_tokens`, or narrow the task";

/// The model of one job.
pub struct Model {
    /// The name in the header, such as `alias fast`.
    pub name: Masked,
    pub client: ModelClient,
    /// Header lines about the model.
    pub notes: Vec<Masked>,
}

/// The response to one prompt, as it is cached.
#[derive(Serialize, Deserialize)]
enum Response {
    Answer {
        text: Masked,
        model: Masked,
    },
    /// The prompt or its answer was too long. Caching this avoids paying for it twice.
    #[serde(rename = "Split")]
    TooLong,
}

impl Storable for Response {}

struct QueuedQuestion<Q> {
    /// The question's index, followed by the index of its half in each split.
    path: Vec<usize>,
    cache_key: String,
    prompt: Prompt,
    question: Q,
}

/// Why a question has no output.
enum QuestionError {
    TooLong,
    Unread(Masked),
}

/// The requests of one job.
pub struct RequestScheduler<'a> {
    pub model: Model,
    services: &'a Services,
    request: &'a RunRequest,
    control: &'a JobControl,
    ledger: JobLedger<'a>,
    cache_identity: String,
    /// Set when no further request can succeed.
    fatal_error: OnceLock<Masked>,
    server_failure_count: AtomicUsize,
    dry_run_prompts: Mutex<Vec<Prompt>>,
}

impl<'a> RequestScheduler<'a> {
    pub fn new(services: &'a Services, request: &'a RunRequest, control: &'a JobControl, model: Model) -> Self {
        Self {
            cache_identity: model.client.build_cache_identity(),
            model,
            services,
            request,
            control,
            ledger: JobLedger::new(services, control.spend_limit.get().map(|shared| &**shared)),
            fatal_error: OnceLock::new(),
            server_failure_count: AtomicUsize::new(0),
            dry_run_prompts: Mutex::default(),
        }
    }

    pub fn get_usage(&self) -> Usage {
        self.ledger.get_usage()
    }

    /// Returns why no further request can succeed, if that is so.
    pub fn get_fatal_error(&self) -> Option<&Masked> {
        self.fatal_error.get()
    }

    /// Returns the number of prompts that got no answer for a reason other than the model's output.
    pub fn get_server_failure_count(&self) -> usize {
        self.server_failure_count.load(Relaxed)
    }

    /// Returns whether prompts should ask for JSON and carry a schema.
    pub fn has_structured_output(&self) -> bool {
        self.model.client.has_structured_output()
    }

    /// Returns the output limit for a prompt whose answer normally takes at most `default_tokens`.
    pub fn compute_max_tokens(&self, default_tokens: usize) -> usize {
        let context = self.model.client.get_context_size();
        match self.request.max_tokens {
            Some(requested) => (requested as usize).min(context / 2),
            None => default_tokens.min(context / 4),
        }
    }

    /// Returns the tokens of input that can be added to `empty_prompt`. Fails if they are fewer than `min_tokens`.
    ///
    /// A quarter of the space is left unused, because tokenizers differ.
    pub fn compute_input_budget(&self, empty_prompt: &Prompt, min_tokens: usize) -> Result<usize, ModelError> {
        let client = &self.model.client;
        let context = client.get_context_size();
        let output_tokens = (empty_prompt.max_tokens + client.get_reasoning_reserve()).min(context / 2);
        let prompt_tokens = empty_prompt.estimate_tokens();
        match ((context - output_tokens) * 3 / 4).saturating_sub(prompt_tokens) {
            budget if budget < min_tokens => Err(ModelError::ContextTooSmall { prompt_tokens, output_tokens, context }),
            budget => Ok(budget),
        }
    }

    /// Fails if `byte_count` bytes of source text are more than a job may send.
    pub fn check_byte_quota(&self, byte_count: usize) -> Result<(), ModelError> {
        let limit = self.services.config.settings.max_job_bytes;
        if byte_count > limit { Err(ModelError::ByteQuotaExceeded(limit)) } else { Ok(()) }
    }

    /// Sends `questions` concurrently and returns their results in order. A split question is replaced by its parts.
    pub fn run_questions<Q: Question>(&self, questions: Vec<Q>) -> Vec<QuestionResult<Q>> {
        let queue: VecDeque<_> = questions
            .into_iter()
            .enumerate()
            .map(|(index, question)| self.enqueue_question(vec![index], question))
            .collect();
        let _lock = self.wait_for_identical_job(queue.iter().map(|queued| queued.cache_key.as_bytes()).collect());

        let concurrency = self.model.client.get_max_concurrency();
        let thread_count = (queue.len() / MIN_QUESTIONS_PER_THREAD).min(get_thread_count()).min(concurrency).max(1);
        let queue = &Mutex::new(queue);
        let mut results = std::thread::scope(|scope| {
            let request_count = concurrency.div_ceil(thread_count);
            let workers: Vec<_> = (1..thread_count)
                .map(|_| scope.spawn(move || block_on(self.drain_queue(queue, request_count))))
                .collect();
            let mut results = block_on(self.drain_queue(queue, request_count));
            for worker in workers {
                results.extend(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            results
        });
        if self.control.get_stop_status().is_some() {
            self.control.reading.begin_finalization();
        }
        results.sort_by(|a, b| a.0.cmp(&b.0));
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// Answers questions of `queue`, `request_count` at a time, until it is empty. Returns each result with its path.
    async fn drain_queue<Q: Question>(
        &self,
        queue: &Mutex<VecDeque<QueuedQuestion<Q>>>,
        request_count: usize,
    ) -> Vec<(Vec<usize>, QuestionResult<Q>)> {
        let mut running = FuturesUnordered::new();
        let mut results = Vec::new();
        loop {
            while running.len() < request_count
                && let Some(QueuedQuestion { path, cache_key, prompt, question }) = queue.lock().pop_front()
            {
                running
                    .push(async move { (self.answer_question(&question, &cache_key, prompt).await, path, question) });
            }
            let Some((result, path, question)) = running.next().await else { return results };
            self.control.calls_done.fetch_add(1, Relaxed);
            let result = match result {
                Ok(output) => Ok(output),
                Err(QuestionError::Unread(reason)) => Err(reason),
                Err(QuestionError::TooLong) => {
                    match question.bisect_question().filter(|_| path.len() <= MAX_SPLIT_DEPTH) {
                        Some(halves) => {
                            tracing::debug!(?path, "splitting a question that is too long");
                            for (index, half) in halves.into_iter().enumerate() {
                                let queued = self.enqueue_question([&path[..], &[index]].concat(), half);
                                queue.lock().push_back(queued);
                            }
                            continue;
                        }
                        None => Err(TOO_LONG.into()),
                    }
                }
            };
            results.push((path, (question, result)));
        }
    }

    fn enqueue_question<Q: Question>(&self, path: Vec<usize>, question: Q) -> QueuedQuestion<Q> {
        self.control.calls_planned.fetch_add(1, Relaxed);
        let prompt = question.build_prompt();
        QueuedQuestion { path, cache_key: self.derive_cache_key(&prompt), prompt, question }
    }

    /// Gets a usable answer from the cache or the model. An answer that passes on a retry is cached for the first prompt.
    async fn answer_question<Q: Question>(
        &self,
        question: &Q,
        cache_key: &str,
        mut prompt: Prompt,
    ) -> Result<Q::Output, QuestionError> {
        if self.request.dry_run {
            self.dry_run_prompts.lock().push(prompt);
            return Err(QuestionError::Unread("dry run".into()));
        }
        let store = &self.services.store;
        let mut cached = if self.request.fresh { None } else { store.get(cache_key).ok().flatten() };
        let mut is_retry = false;
        loop {
            let is_cached = cached.is_some();
            let response = match cached.take() {
                Some(response) => response,
                None => self.send_prompt(&prompt).await.map_err(QuestionError::Unread)?,
            };
            let Response::Answer { text, model } = &response else {
                if !is_cached && question.bisect_question().is_some() {
                    store.put_value(cache_key, &response).ok();
                }
                return Err(QuestionError::TooLong);
            };
            self.ledger.record_answer(model, is_cached);
            match question.validate_answer(text) {
                Validation::Passed(output) => {
                    if !is_cached {
                        store.put_value(cache_key, &response).ok();
                    }
                    return Ok(output);
                }
                Validation::Flawed(output) => return Ok(output),
                Validation::Retry { feedback, .. } if !is_retry => {
                    tracing::debug!("retrying a question whose answer is unusable");
                    prompt.user.push(masked!("\nYour last answer could not be used: {}. Answer again.", feedback));
                    is_retry = true;
                }
                Validation::Retry { reason, .. } | Validation::Unusable(reason) => {
                    return Err(QuestionError::Unread(reason));
                }
            }
        }
    }

    async fn send_prompt(&self, prompt: &Prompt) -> Result<Response, Masked> {
        if let Some(reason) = self.fatal_error.get() {
            return Err(reason.clone());
        }
        let masker = &self.services.masker;
        let result = self.model.client.send_prompt(prompt, &self.ledger, &self.control.reading.cancellation).await;
        if matches!(result, Err(PromptError::Failed(_) | PromptError::Fatal(_) | PromptError::Cancelled)) {
            self.server_failure_count.fetch_add(1, Relaxed);
        }
        match result {
            Ok(answer) => Ok(Response::Answer {
                text: mask_answer(masker, prompt, &answer.text),
                model: masker.mask(&answer.model),
            }),
            Err(PromptError::PromptTooLong | PromptError::Truncated(_)) => Ok(Response::TooLong),
            Err(PromptError::Fatal(reason)) => Err(self.fatal_error.get_or_init(|| masker.mask(&reason)).clone()),
            Err(PromptError::Failed(reason) | PromptError::InvalidOutput(reason)) => Err(masker.mask(&reason)),
            Err(PromptError::Cancelled) => Err(self.services.mask(Error::Cancelled)),
        }
    }

    /// Waits while a job in any process sends the same prompts, so that its answers are read from the cache.
    fn wait_for_identical_job(&self, cache_keys: Vec<&[u8]>) -> Option<FileLock> {
        if cache_keys.is_empty() || self.request.fresh || self.request.dry_run {
            return None;
        }
        let lock_name = self.services.cache_keys.derive_key("asking", &cache_keys);
        while self.control.get_stop_status().is_none() {
            match self.services.store.try_lock(&lock_name) {
                Ok(None) => std::thread::sleep(LOCK_POLL_INTERVAL),
                Ok(lock) => return lock,
                Err(error) => {
                    self.fatal_error.get_or_init(|| self.services.mask(error));
                    break;
                }
            }
        }
        None
    }

    fn derive_cache_key(&self, prompt: &Prompt) -> String {
        let schema =
            prompt.json_schema.as_ref().map(|schema| serde_json::to_vec(schema).expect("a JSON value serializes"));
        let max_tokens = prompt.max_tokens.to_string();
        let parts = [
            self.cache_identity.as_bytes(),
            prompt.system.as_bytes(),
            prompt.user.as_bytes(),
            &schema.unwrap_or_default(),
            max_tokens.as_bytes(),
        ];
        self.services.cache_keys.derive_key("answer", &parts)
    }

    /// Adds the header lines about the model to `result`. For a dry run, it replaces `result` with the requests.
    pub fn annotate_result(&self, result: &mut ModeResult) {
        if self.request.dry_run {
            *result = ModeResult { unread: std::mem::take(&mut result.unread), ..self.build_dry_run_result() };
        }
        result.notes.splice(0..0, self.model.notes.iter().cloned());
    }

    fn build_dry_run_result(&self) -> ModeResult {
        let client = &self.model.client;
        let prompts = std::mem::take(&mut *self.dry_run_prompts.lock());
        let token_count: usize = prompts.iter().map(Prompt::estimate_tokens).sum();
        let mut min_cost = 0.0;
        let mut max_cost = 0.0;
        let mut requests = Vec::new();
        for prompt in &prompts {
            let cost_range = client.estimate_cost_range(prompt);
            min_cost += cost_range.start();
            max_cost += cost_range.end();
            let body = client.build_request_body(prompt);
            requests.push(MaskedJson::new(&self.services.masker, body, &[&prompt.system, &prompt.user]));
        }
        let note = masked!(
            "dry run: {} calls, about {} tokens in; estimated cost ${:.6} to ${:.6}{}",
            prompts.len(),
            token_count,
            min_cost,
            max_cost,
            if prompts.len() > client.get_max_concurrency() { "; a `grep` filter would cut that" } else { "" }
        );
        ModeResult {
            output: Output::DryRun { requests, estimated_cost_usd: max_cost },
            notes: vec![note],
            ..ModeResult::default()
        }
    }
}

/// Masks the `answer` to `prompt`. Structured output is masked string by string, because its keys are the caller's:
/// what a model copies from masked text into a field `credentials` is no secret.
fn mask_answer(masker: &Masker, prompt: &Prompt, answer: &str) -> Masked {
    let masked = masker.mask(answer);
    if prompt.json_schema.is_none() || masked.as_str() == answer {
        return masked;
    }
    let json = answer.trim().trim_matches('`').trim_start_matches("json");
    serde_json::from_str(json).map_or(masked, |value| MaskedJson::new(masker, value, &[]).to_text())
}
