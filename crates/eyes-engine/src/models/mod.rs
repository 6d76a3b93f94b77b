//! Chooses the model of a job: an alias, `auto`, or none.

mod auto;
mod catalogue;
mod probe;
mod probe_history;
mod report;
mod state_file;

use std::sync::Arc;
use std::time::Duration;

use eyes_mask::{Masked, masked};
use eyes_model::{
    Alias, ApiKey, Http, Limits, ModelClient, OPENROUTER_KEY_VARIABLE, OpenRouter, ProxySettings, SetupError,
};
use eyes_source::block_on;
use eyes_source::environment::read_variable;
pub use probe::{ProbeOutcome, ProbeResult};
use probe_history::ProbeHistory;
pub use report::Report;

use crate::control::JobControl;
use crate::error::{Error, ModelError, Result};
use crate::request::{Mode, RunRequest};
use crate::scheduler::Model;
use crate::services::Services;

const AUTO: &str = "auto";
pub const BUILTIN: &str = "builtin";
/// The output tokens that are added for a model that can reason, unless the request sets `max_tokens`.
const REASONING_TOKENS: usize = 4000;

/// The configured models, and what a process caches about them between jobs.
pub struct ModelRegistry {
    services: Arc<Services>,
    http: Http,
    catalogue: catalogue::Cache,
}

impl ModelRegistry {
    pub(crate) fn new(services: Arc<Services>) -> Self {
        let http = Http::new(ProxySettings::from_variables(read_variable));
        Self { services, http, catalogue: catalogue::Cache::default() }
    }

    /// Returns the model for `request`, or `None` for the built-in reader and for a mode that needs no reader.
    pub(crate) fn choose_model(&self, request: &RunRequest, control: &Arc<JobControl>) -> Result<Option<Model>> {
        let config = &self.services.config;
        let mode = request.mode;
        let name = request.model.as_deref().unwrap_or_else(|| config.get_default_model_name(mode));
        let mut limits = self.build_limits();
        if request.max_tokens.is_some() {
            limits.reasoning_tokens = 0;
        }
        let (kind, alias) = match (name, config.settings.models.get(name)) {
            _ if !mode.requires_model() => return Ok(None),
            (BUILTIN, _) if mode == Mode::Extract => return Ok(None),
            (BUILTIN, _) if config.has_model() => return Err(ModelError::UnsupportedByBuiltin(mode.name()).into()),
            (BUILTIN, _) => return Err(ModelError::NotConfigured(mode.name()).into()),
            (AUTO, _) => return auto::choose_model(self, request, limits, control).map(Some),
            (_, Some(alias)) => ("alias", alias.clone()),
            _ if config.settings.allow_raw_model_ids => ("id", Alias::from_ids([name])),
            _ => {
                let known_names: Vec<_> =
                    config.settings.models.keys().map(String::as_str).chain([AUTO, BUILTIN]).collect();
                return Err(ModelError::UnknownName { name: name.into(), known_names: known_names.join(", ") }.into());
            }
        };
        // The catalogue is public, so a dry run needs no key.
        if alias.base_url.is_none() && !request.dry_run {
            self.require_openrouter_key(name)?;
        }
        let client = self.connect_client(&alias, limits, control).map_err(|error| match error {
            Error::Model(cause) => ModelError::Unusable { name: format!("{kind} {name}"), cause: cause.into() }.into(),
            other => other,
        })?;
        Ok(Some(self.build_model(masked!("{} {}", kind, self.services.mask(name)), client)))
    }

    /// Removes the pin of `auto` if its models were unavailable in a job. Returns the header line that says so.
    pub(crate) fn finish_job(&self, model: &Model) -> Option<Masked> {
        (model.name.as_str() == AUTO && model.client.is_exhausted()).then(|| {
            auto::remove_pin(self);
            "auto: its models are gone; run the job again to pick new ones".into()
        })
    }

    fn build_model(&self, name: Masked, client: ModelClient) -> Model {
        let skipped = client.skipped_models().iter();
        let mut notes: Vec<_> = skipped.map(|model| format!("model {} [skipped] {}", model.id, model.reason)).collect();
        if !client.is_zero_retention() {
            notes.push("retention: not verified for this server".into());
        }
        let id = &client.get_primary_model().id;
        if ProbeHistory::load_history(self).find_record(&client, id).is_some_and(|record| record.failure.is_some()) {
            notes.push(format!("warning: {id} failed the probe, so it can miss or add lines; see `cheap-eyes models`"));
        }
        Model { name, client, notes: notes.iter().map(|note| self.services.mask(note)).collect() }
    }

    fn require_openrouter_key(&self, model_name: &str) -> Result<(), ModelError> {
        match self.services.config.openrouter_key {
            Some(_) => Ok(()),
            None => Err(ModelError::MissingOpenRouterKey(model_name.into())),
        }
    }

    fn build_limits(&self) -> Limits {
        let settings = &self.services.config.settings;
        Limits {
            max_price: settings.max_price_usd_per_mtok,
            max_context: settings.max_context,
            concurrency: settings.concurrency,
            timeout: Duration::from_secs_f64(settings.timeout_s),
            reasoning_tokens: REASONING_TOKENS,
            ..Limits::default()
        }
    }

    fn connect_openrouter(&self) -> Result<OpenRouter> {
        let key = self.services.config.openrouter_key.as_ref();
        let key = key.map(|key| ApiKey::new(OPENROUTER_KEY_VARIABLE, key)).transpose()?;
        Ok(OpenRouter::new(&self.http, read_variable("CHEAP_EYES_OPENROUTER_URL").as_deref(), key)?)
    }

    fn connect_client(&self, alias: &Alias, limits: Limits, control: &JobControl) -> Result<ModelClient> {
        if alias.base_url.is_some() {
            let key = alias.api_key_env.as_deref().map(read_api_key).transpose()?;
            return run_cancellable(ModelClient::from_custom_server(alias, &self.http, key, limits), control);
        }
        let account = self.connect_openrouter()?;
        // A model that the cached catalogue rejects can have been allowed in the account since.
        ModelClient::from_openrouter(
            alias,
            &account,
            &catalogue::load_cached_catalogue(self, control)?.catalogue,
            limits,
        )
        .or_else(|_| {
            Ok(ModelClient::from_openrouter(
                alias,
                &account,
                &catalogue::fetch_current_catalogue(self, control)?.catalogue,
                limits,
            )?)
        })
    }
}

/// Returns, for each of the loopback addresses `base_urls`, the model ids that the server there lists.
pub fn list_served_models(base_urls: &[String]) -> Vec<Result<Vec<String>, SetupError>> {
    let http = Http::default();
    block_on(futures_util::future::join_all(base_urls.iter().map(|url| eyes_model::list_served_models(&http, url))))
}

fn read_api_key(variable: &str) -> Result<ApiKey> {
    let value = read_variable(variable).ok_or_else(|| ModelError::MissingKeyVariable(variable.into()))?;
    Ok(ApiKey::new(variable, &value)?)
}

/// Blocks until `request` completes or the job is cancelled.
fn run_cancellable<T>(request: impl Future<Output = Result<T, SetupError>>, control: &JobControl) -> Result<T> {
    Ok(block_on(control.reading.cancellation.run_until_cancelled(request)).ok_or(Error::Cancelled)??)
}
