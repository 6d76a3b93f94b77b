//! The client for one alias.

mod attempts;

use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use serde_json::{Value, json};
use url::Url;

use crate::alias::Alias;
use crate::base_url::join_path;
use crate::capabilities::ModelCapabilities;
use crate::catalogue::Catalogue;
use crate::discovery::{ServerInfo, discover_server};
use crate::error::{AliasError, MIN_CONTEXT, OPENROUTER_KEY_VARIABLE, SetupError, SkipReason, SkippedModel};
use crate::http::{ApiKey, Connection, Http};
use crate::limiter::{ConcurrencyLimiter, ContextLimiter};
use crate::openrouter::OpenRouter;
use crate::price::Price;
use crate::prompt::Prompt;
use crate::reasoning::is_reasoning_requested;
use crate::request::{Dialect, Request, RequestSettings};
use crate::retry::CompatibilityFallback;
use crate::server_error::describe_rejected_key;

/// The limits that apply to every alias.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limits {
    /// The highest allowed price.
    pub max_price: Option<Price>,
    /// The largest context to use, in tokens.
    pub max_context: Option<usize>,
    /// The maximum number of concurrent requests.
    pub concurrency: usize,
    /// The timeout of one request, including its body. Servers pad a slow reply, so an idle timeout would not fire.
    pub timeout: Duration,
    /// The delay before the first retry, unless the server specifies one. Each later delay is four times longer.
    pub initial_backoff: Duration,
    /// The output tokens added to [`Prompt::max_tokens`] for a model that can reason. If reasoning uses them all, the
    /// request is retried with four times as many. With 0, `max_tokens` is never exceeded.
    pub reasoning_tokens: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_price: None,
            max_context: None,
            concurrency: 8,
            timeout: Duration::from_secs(180),
            initial_backoff: Duration::from_millis(300),
            reasoning_tokens: 0,
        }
    }
}

/// Sends prompts to the models of one alias.
///
/// Create one for each job. It records which models are unavailable and which request fields they reject.
pub struct ModelClient {
    connection: Connection,
    chat_url: Url,
    settings: RequestSettings,
    /// Where the key is configured, for error messages.
    key_source: String,
    is_key_rejected: bool,
    /// The usable models. There is at least one.
    models: Vec<ModelState>,
    skipped_models: Vec<SkippedModel>,
    limits: Limits,
    concurrency_limiter: ConcurrencyLimiter,
}

struct ModelState {
    capabilities: ModelCapabilities,
    fallbacks: Mutex<Vec<CompatibilityFallback>>,
    context_limiter: ContextLimiter,
    /// Set when the server reports that the model is unavailable.
    disabled_reason: OnceLock<String>,
}

impl ModelState {
    fn new(capabilities: ModelCapabilities) -> Self {
        let context_limiter = ContextLimiter::new(capabilities.context);
        Self { capabilities, fallbacks: Mutex::default(), context_limiter, disabled_reason: OnceLock::new() }
    }

    fn get_fallbacks(&self) -> Vec<CompatibilityFallback> {
        self.fallbacks.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn add_fallback(&self, fallback: CompatibilityFallback) {
        self.fallbacks.lock().unwrap_or_else(PoisonError::into_inner).push(fallback);
    }
}

impl ModelClient {
    /// Creates a client for an `alias` without `base_url`.
    pub fn from_openrouter(
        alias: &Alias,
        account: &OpenRouter,
        catalogue: &Catalogue,
        limits: Limits,
    ) -> Result<Self, SetupError> {
        alias.validate_fields()?;
        let server = ServerInfo {
            dialect: Dialect::OpenRouter,
            chat_url: join_path(&account.base_url, "chat/completions"),
            slot_count: None,
            models: alias.ids.iter().map(|id| catalogue.get_capabilities(id, limits.max_price)).collect(),
            is_key_rejected: false,
        };
        Self::new(alias, account.connection.clone(), server, limits)
    }

    /// Creates a client for an `alias` with `base_url`. `key` is the value of its `api_key_env`.
    ///
    /// It queries the server's metadata and runs no model.
    pub async fn from_custom_server(
        alias: &Alias,
        http: &Http,
        key: Option<ApiKey>,
        limits: Limits,
    ) -> Result<Self, SetupError> {
        alias.validate_fields()?;
        let base_url = alias.parse_server_url()?.ok_or(AliasError::MissingBaseUrl)?;
        let connection = http.create_connection(&base_url, key)?;
        let server = discover_server(&connection, &base_url, alias).await?;
        Self::new(alias, connection, server, limits)
    }

    fn new(alias: &Alias, connection: Connection, server: ServerInfo, limits: Limits) -> Result<Self, SetupError> {
        let mut models = Vec::new();
        let mut skipped_models = Vec::new();
        for (id, capabilities) in alias.ids.iter().zip(server.models) {
            match capabilities.and_then(|capabilities| apply_limits(capabilities, alias, &limits)) {
                Ok(capabilities) => models.push(ModelState::new(capabilities)),
                Err(reason) => skipped_models.push(SkippedModel { id: id.clone(), reason }),
            }
        }
        if models.is_empty() {
            return Err(SetupError::NoUsableModel(skipped_models));
        }
        let key_source = match (&alias.api_key_env, server.dialect) {
            (Some(variable), _) => variable,
            (None, Dialect::OpenRouter) => OPENROUTER_KEY_VARIABLE,
            (None, _) => "the alias's api_key_env",
        };
        Ok(Self {
            connection,
            chat_url: server.chat_url,
            settings: RequestSettings {
                dialect: server.dialect,
                params: alias.params.clone(),
                max_price: limits.max_price,
                reasoning_tokens: limits.reasoning_tokens,
            },
            key_source: key_source.to_owned(),
            is_key_rejected: server.is_key_rejected,
            models,
            skipped_models,
            limits,
            concurrency_limiter: ConcurrencyLimiter::new(
                limits.concurrency.min(server.slot_count.unwrap_or(usize::MAX)),
            ),
        })
    }

    /// Iterates over the usable models in fallback order. There is at least one.
    pub fn iter_models(&self) -> impl Iterator<Item = &ModelCapabilities> {
        self.models.iter().map(|model| &model.capabilities)
    }

    /// Returns the model that is tried first.
    pub fn get_primary_model(&self) -> &ModelCapabilities {
        &self.models[0].capabilities
    }

    /// Returns the alias's models that cannot be used.
    pub fn skipped_models(&self) -> &[SkippedModel] {
        &self.skipped_models
    }

    /// Returns the URL to which prompts are sent.
    pub fn chat_url(&self) -> &Url {
        &self.chat_url
    }

    /// Returns a message if the server rejected the key on a metadata route.
    ///
    /// The client is still created, because a restricted key can be valid for chat requests only.
    pub fn get_authentication_error(&self) -> Option<String> {
        self.is_key_rejected.then(|| describe_rejected_key(&self.key_source))
    }

    /// Returns whether the server has reported every model as unavailable.
    pub fn is_exhausted(&self) -> bool {
        self.models.iter().all(|model| model.disabled_reason.get().is_some())
    }

    /// Returns the smallest context size among the models, in tokens.
    pub fn get_context_size(&self) -> usize {
        self.iter_models().map(|model| model.context).min().expect("a client has at least one model")
    }

    /// Returns the maximum number of concurrent requests.
    pub fn get_max_concurrency(&self) -> usize {
        self.concurrency_limiter.max_limit
    }

    /// Returns the context tokens that a caller should leave free for reasoning, which is 0 unless it is certain.
    pub fn get_reasoning_reserve(&self) -> usize {
        let is_certain = is_reasoning_requested(&self.settings.params)
            || self.iter_models().any(ModelCapabilities::is_reasoning_mandatory);
        if is_certain { self.limits.reasoning_tokens } else { 0 }
    }

    /// Returns whether the primary model supports [`Prompt::json_schema`]. Answers must be validated in either case.
    pub fn has_structured_output(&self) -> bool {
        self.get_primary_model().has_structured_output
    }

    /// Returns whether every request enforces zero data retention. That cannot be verified for a custom server.
    pub fn is_zero_retention(&self) -> bool {
        self.settings.dialect == Dialect::OpenRouter
    }

    /// Returns the body that [`send_prompt`](Self::send_prompt) sends first for `prompt`.
    pub fn build_request_body(&self, prompt: &Prompt) -> Value {
        let model = &self.models[0];
        self.create_request(model, &model.get_fallbacks(), prompt).build_body()
    }

    /// Estimates the cost in USD of the first request for `prompt`, from no output to the whole output limit.
    pub fn estimate_cost_range(&self, prompt: &Prompt) -> std::ops::RangeInclusive<f64> {
        let model = &self.models[0];
        let tokens_in = prompt.estimate_tokens() as u64;
        let max_tokens_out = self.create_request(model, &[], prompt).compute_output_limit() as u64;
        model.capabilities.compute_cost(tokens_in, 0)..=model.capabilities.compute_cost(tokens_in, max_tokens_out)
    }

    /// Returns a string that is equal for clients with interchangeable answers. It contains no key.
    pub fn build_cache_identity(&self) -> String {
        let mut params = Value::Object(self.settings.params.clone());
        params.sort_all_objects();
        let ids: Vec<_> = self.iter_models().map(|model| &model.id).collect();
        json!([self.chat_url.as_str(), ids, params]).to_string()
    }

    fn create_request<'a>(
        &'a self,
        model: &'a ModelState,
        fallbacks: &'a [CompatibilityFallback],
        prompt: &'a Prompt,
    ) -> Request<'a> {
        Request { settings: &self.settings, model: &model.capabilities, fallbacks, prompt }
    }
}

/// Checks `model` against the price cap and the minimum context, and reduces its context to the configured sizes.
fn apply_limits(mut model: ModelCapabilities, alias: &Alias, limits: &Limits) -> Result<ModelCapabilities, SkipReason> {
    if !model.price.is_within(limits.max_price) {
        return Err(SkipReason::OverPriceCap(model.price));
    }
    if model.context < MIN_CONTEXT {
        return Err(SkipReason::ContextTooSmall(model.context));
    }
    model.context = alias.context.into_iter().chain(limits.max_context).fold(model.context, usize::min);
    Ok(model)
}
