//! OpenRouter's catalogue, cached in the store so that a job does not wait for megabytes of lists.

use std::sync::Arc;

use eyes_model::Catalogue;
use eyes_source::environment::read_variable;
use eyes_store::Storable;
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{ModelRegistry, run_cancellable};
use crate::control::JobControl;
use crate::error::{Error, Result};

const MAX_FRESH_AGE: SignedDuration = SignedDuration::from_hours(6);
/// A catalogue without the account's model list is fetched again sooner.
const MAX_INCOMPLETE_AGE: SignedDuration = SignedDuration::from_mins(10);
/// A stale catalogue is used while the lists are unavailable. Each request enforces retention and price by itself.
const MAX_STALE_AGE: SignedDuration = SignedDuration::from_hours(7 * 24);

/// It is locked during a fetch, so that concurrent jobs share one.
pub type Cache = Mutex<Option<Arc<CachedCatalogue>>>;

#[derive(Serialize, Deserialize)]
pub struct CachedCatalogue {
    pub catalogue: Catalogue,
    #[serde(rename = "fetched")]
    fetch_time: Timestamp,
}

impl Storable for CachedCatalogue {}

impl CachedCatalogue {
    fn is_within_max_age(&self, age: SignedDuration) -> bool {
        (SignedDuration::ZERO..age).contains(&Timestamp::now().duration_since(self.fetch_time))
    }

    fn is_within_ttl(&self) -> bool {
        self.is_within_max_age(if self.catalogue.has_account_models() { MAX_FRESH_AGE } else { MAX_INCOMPLETE_AGE })
    }
}

/// Returns the catalogue from memory or the store, and fetches it if it is stale.
pub fn load_cached_catalogue(registry: &ModelRegistry, control: &JobControl) -> Result<Arc<CachedCatalogue>> {
    let mut cache = registry.catalogue.lock();
    if !cache.as_ref().is_some_and(|cached| cached.is_within_ttl()) {
        *cache = registry.services.store.get(&derive_store_key(registry)).ok().flatten().map(Arc::new).or(cache.take());
    }
    match cache.clone() {
        Some(cached) if cached.is_within_ttl() => Ok(cached),
        stale => match refresh_cache(registry, control, &mut cache) {
            Err(error @ Error::Model(_)) => stale.filter(|stale| stale.is_within_max_age(MAX_STALE_AGE)).ok_or(error),
            result => result,
        },
    }
}

/// Fetches the catalogue, and updates the cache.
pub fn fetch_current_catalogue(registry: &ModelRegistry, control: &JobControl) -> Result<Arc<CachedCatalogue>> {
    refresh_cache(registry, control, &mut registry.catalogue.lock())
}

fn refresh_cache(
    registry: &ModelRegistry,
    control: &JobControl,
    cache: &mut Option<Arc<CachedCatalogue>>,
) -> Result<Arc<CachedCatalogue>> {
    let catalogue = run_cancellable(registry.connect_openrouter()?.fetch_catalogue(), control)?;
    let cached = CachedCatalogue { catalogue, fetch_time: Timestamp::now() };
    registry.services.store.put_value(&derive_store_key(registry), &cached).ok();
    Ok(cache.insert(Arc::new(cached)).clone())
}

/// Cache keys already depend on the OpenRouter key, and therefore on the account.
fn derive_store_key(registry: &ModelRegistry) -> String {
    let url = read_variable("CHEAP_EYES_OPENROUTER_URL").unwrap_or_default();
    registry.services.cache_keys.derive_key("catalogue", &[url.as_bytes()])
}
