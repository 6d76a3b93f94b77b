//! The long-lived values of a process that every layer may need.

use std::sync::Arc;

use eyes_mask::{Masked, Masker};
use eyes_source::SourceContext;
use eyes_store::{CacheKeys, Store};

use crate::error::Result;
use crate::settings::Config;

/// The configuration, and what is built from it once per process.
pub struct Services {
    pub config: Config,
    pub masker: Arc<Masker>,
    pub store: Arc<Store>,
    pub cache_keys: CacheKeys,
    pub sources: Arc<SourceContext>,
}

impl Services {
    /// Opens the store, and creates the other services for `config`.
    pub fn new(config: Config) -> Result<Self> {
        let settings = &config.settings;
        let store = Arc::new(Store::open(settings.to_store_config()));
        let secret = store.read_secret().unwrap_or_else(|_| eyes_store::generate_random_bytes());
        let masker = Arc::new(settings.build_masker(&secret, &config.secrets)?);
        let cache_keys = CacheKeys::new(secret, &settings.mask.extra_patterns, &config.secrets);
        let sources = Arc::new(SourceContext {
            masker: masker.clone(),
            store: store.clone(),
            cache_keys: cache_keys.clone(),
            access: config.build_access()?,
            limits: settings.to_source_limits(),
            url_policy: settings.to_url_policy(),
        });
        Ok(Self { config, masker, store, cache_keys, sources })
    }

    /// Formats and masks `text`.
    pub fn mask(&self, text: impl std::fmt::Display) -> Masked {
        self.masker.mask(&text.to_string())
    }
}
