//! `auto`: the cheapest zero-retention models that pass the probe.
//!
//! The choice is pinned, so that answers do not change with prices. It is made again when none of its models is usable.

use std::sync::Arc;
use std::time::Duration;

use eyes_mask::masked;
use eyes_model::{Alias, Catalogue, Limits, ModelCapabilities, ModelClient, Price};
use eyes_store::format_utc_day;
use serde::{Deserialize, Serialize};

use super::probe::{self, ProbeOutcome, ProbeResult};
use super::probe_history::ProbeHistory;
use super::{AUTO, Model, ModelRegistry, catalogue, state_file};
use crate::control::JobControl;
use crate::error::{Error, ModelError, Result};
use crate::request::RunRequest;

const PIN_FILE_NAME: &str = "auto.json";
const DEFAULT_PRICE_CAP: Price = Price { input: 1.0, output: 4.0 };
/// Enough for a chunk or a log's groups, and for a draft.
pub const MIN_CONTEXT: usize = 32_000;
const MIN_OUTPUT_TOKENS: usize = 4096;
/// The second model is the fallback for the first.
const PINNED_MODEL_COUNT: usize = 2;
const MAX_CONCURRENT_PROBES: usize = 4;
const MAX_PROBED_MODELS: usize = 12;
/// A model that needs longer for one request of the probe is too slow for jobs.
const PROBE_TIMEOUT: Duration = Duration::from_secs(30);

/// The chosen models. This is a stored format.
#[derive(Serialize, Deserialize)]
pub struct Pin {
    pub day: String,
    pub ids: Vec<String>,
}

impl Pin {
    /// Loads the saved pin, or returns `None` if it is missing or invalid.
    pub fn load_pin(registry: &ModelRegistry) -> Option<Self> {
        state_file::read_json(registry, PIN_FILE_NAME).filter(|pin: &Self| pin.to_alias().validate_fields().is_ok())
    }

    /// Returns an alias of the pinned model ids.
    pub fn to_alias(&self) -> Alias {
        Alias::from_ids(&self.ids)
    }
}

/// Deletes the saved pin, if there is one.
pub fn remove_pin(registry: &ModelRegistry) {
    std::fs::remove_file(state_file::resolve_path(registry, PIN_FILE_NAME)).ok();
}

/// Returns `limits` with the price cap of `auto`, unless the settings have one.
pub fn apply_default_cap(limits: Limits) -> Limits {
    Limits { max_price: limits.max_price.or(Some(DEFAULT_PRICE_CAP)), ..limits }
}

/// Returns the models that `auto` can choose, cheapest first. There is at least one.
pub fn list_candidates(registry: &ModelRegistry, catalogue: &Catalogue) -> Result<Vec<ModelCapabilities>> {
    let cap = registry.build_limits().max_price.unwrap_or(DEFAULT_PRICE_CAP);
    let mut candidates = catalogue.list_candidates(MIN_CONTEXT, Some(cap));
    candidates.retain(|model| model.max_output.is_none_or(|tokens| tokens >= MIN_OUTPUT_TOKENS));
    if candidates.is_empty() { Err(ModelError::NoCandidates(cap).into()) } else { Ok(candidates) }
}

/// Returns the pinned models, and picks new ones if none is usable. A dry run never probes.
pub fn choose_model(
    registry: &ModelRegistry,
    request: &RunRequest,
    limits: Limits,
    control: &Arc<JobControl>,
) -> Result<Model> {
    let limits = apply_default_cap(limits);
    if !request.dry_run {
        registry.require_openrouter_key(AUTO)?;
    }
    if let Some(model) = connect_pinned_model(registry, limits, control) {
        return Ok(model);
    }
    if request.dry_run {
        let cheapest =
            list_candidates(registry, &catalogue::load_cached_catalogue(registry, control)?.catalogue)?.remove(0);
        let name = masked!("auto (not picked yet; shown for {})", registry.services.mask(&cheapest.id));
        return Ok(
            registry.build_model(name, registry.connect_client(&Alias::from_ids([cheapest.id]), limits, control)?)
        );
    }

    // Probing is slow, and a caller that requested only the job's id need not wait for it.
    control.opened.cancel();
    let _lock = probe::acquire_lock(registry, control)?;
    if let Some(model) = connect_pinned_model(registry, limits, control) {
        return Ok(model);
    }
    let replaced =
        Pin::load_pin(registry).map(|pin| format!(" in place of {}", pin.ids.join(", "))).unwrap_or_default();
    let (pin, results) = select_and_pin_models(registry, &ProbeHistory::load_history(registry), control)?;
    let mut model = registry.build_model(AUTO.into(), registry.connect_client(&pin.to_alias(), limits, control)?);
    let cost_usd: f64 = results.iter().map(|result| result.cost_usd).sum();
    let note = format!(
        "auto: picked {}{replaced}; probing {} models cost ${cost_usd:.6} more",
        pin.ids.join(", "),
        results.len()
    );
    model.notes.push(registry.services.mask(note));
    Ok(model)
}

fn connect_pinned_model(registry: &ModelRegistry, limits: Limits, control: &JobControl) -> Option<Model> {
    let client = registry.connect_client(&Pin::load_pin(registry)?.to_alias(), limits, control).ok()?;
    Some(registry.build_model(AUTO.into(), client))
}

/// Probes the candidates that have no failure in `history`, and pins the first that pass.
///
/// If none passes, an earlier pin is kept. The caller holds the probe lock.
pub fn select_and_pin_models(
    registry: &ModelRegistry,
    history: &ProbeHistory,
    control: &Arc<JobControl>,
) -> Result<(Pin, Vec<ProbeResult>)> {
    let account = registry.connect_openrouter()?;
    let cached = catalogue::fetch_current_catalogue(registry, control)?;
    let mut limits = apply_default_cap(probe::build_limits(registry));
    limits.timeout = limits.timeout.min(PROBE_TIMEOUT);
    let mut clients = Vec::new();
    let mut earlier_failures = Vec::new();
    for model in list_candidates(registry, &cached.catalogue)? {
        let client = ModelClient::from_openrouter(&Alias::from_ids([&model.id]), &account, &cached.catalogue, limits)?;
        match history.find_record(&client, &model.id).filter(|record| record.failure.is_some()) {
            Some(record) => earlier_failures.push(format!("{}: {record}", model.id)),
            None => clients.push(client),
        }
    }
    clients.truncate(MAX_PROBED_MODELS);

    let mut results = Vec::new();
    let mut ids = Vec::new();
    let mut fatal_error = None;
    while !clients.is_empty() && ids.len() < PINNED_MODEL_COUNT && fatal_error.is_none() {
        let batch = clients.drain(..clients.len().min(MAX_CONCURRENT_PROBES).min(limits.concurrency));
        for result in probe_models_concurrently(registry, batch.collect(), control) {
            match result {
                Ok(result) => {
                    ids.extend((result.outcome == ProbeOutcome::Passed).then(|| result.id.clone()));
                    results.push(result);
                }
                Err(error) => fatal_error = fatal_error.or(Some(error)),
            }
        }
        if control.get_stop_status().is_some() {
            return Err(Error::Cancelled);
        }
    }
    probe::save_results(registry, &results)?;
    if ids.is_empty() {
        let reasons = results.iter().map(ToString::to_string).chain(earlier_failures);
        return Err(
            fatal_error.unwrap_or_else(|| ModelError::NoModelPassed(reasons.take(MAX_PROBED_MODELS).collect()).into())
        );
    }
    ids.truncate(PINNED_MODEL_COUNT);
    let pin = Pin { day: format_utc_day(), ids };
    state_file::write_json(registry, PIN_FILE_NAME, &pin)?;
    Ok((pin, results))
}

fn probe_models_concurrently(
    registry: &ModelRegistry,
    clients: Vec<ModelClient>,
    control: &Arc<JobControl>,
) -> Vec<Result<ProbeResult>> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = clients
            .into_iter()
            .map(|client| scope.spawn(move || probe::probe_model(registry, client, control)))
            .collect();
        threads.into_iter().map(|thread| thread.join().unwrap_or(Err(Error::Panicked))).collect()
    })
}
