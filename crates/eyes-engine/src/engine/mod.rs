//! The entry point of the crate: accepting jobs, finding earlier ones, and reporting on the process.

mod jobs;
mod lookup;
mod stats;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use eyes_mask::Masked;
pub use jobs::PendingJob;
pub use lookup::Lookup;
use parking_lot::Mutex;

use crate::control::JobControl;
use crate::error::Result;
use crate::models::ModelRegistry;
use crate::services::Services;
use crate::settings::Config;

/// What all jobs of a process share.
pub struct Engine {
    pub(crate) services: Arc<Services>,
    models: ModelRegistry,
    /// This process's unfinished jobs, by id.
    running: Mutex<HashMap<String, Arc<JobControl>>>,
}

impl Engine {
    /// Opens the store and builds the masker. It makes no network call.
    pub fn new(config: Config) -> Result<Arc<Self>> {
        let services = Arc::new(Services::new(config)?);
        Ok(Arc::new(Self { models: ModelRegistry::new(services.clone()), services, running: Mutex::default() }))
    }

    /// The settings in force.
    pub fn config(&self) -> &Config {
        &self.services.config
    }

    /// The configured models.
    pub fn models(&self) -> &ModelRegistry {
        &self.models
    }

    /// Formats and masks `text`.
    pub fn mask(&self, text: impl std::fmt::Display) -> Masked {
        self.services.mask(text)
    }

    /// Stops every job, and waits up to `timeout` for them to book their spend and store what they found.
    pub fn shut_down(&self, timeout: Duration) {
        self.running.lock().values().for_each(|control| control.interrupt());
        let deadline = Instant::now() + timeout;
        while !self.running.lock().is_empty() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(2));
        }
        self.services.store.release_process_lock();
    }
}
