//! The latest conclusive probe result of each model, in `probes.json`.

use std::fmt;

use eyes_mask::Masked;
use eyes_model::ModelClient;
use eyes_store::format_utc_day;
use serde::{Deserialize, Serialize};

use super::{ModelRegistry, state_file};
use crate::error::ModelError;

const FILE_NAME: &str = "probes.json";

/// This is a stored format.
#[derive(Default, Serialize, Deserialize)]
pub struct ProbeHistory {
    records: Vec<ProbeRecord>,
}

#[derive(Serialize, Deserialize)]
pub struct ProbeRecord {
    /// The server's chat URL, which has no credentials.
    server: String,
    id: String,
    pub day: String,
    /// `None` if the model passed.
    pub failure: Option<Masked>,
}

impl fmt::Display for ProbeRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.failure {
            None => write!(f, "probe passed on {}", self.day),
            Some(failure) => write!(f, "probe failed on {}, at {failure}", self.day),
        }
    }
}

impl ProbeHistory {
    /// Loads the saved history, or returns an empty one if it cannot be read.
    pub fn load_history(registry: &ModelRegistry) -> Self {
        state_file::read_json(registry, FILE_NAME).unwrap_or_default()
    }

    /// Writes the history to the state directory.
    pub fn save_history(&self, registry: &ModelRegistry) -> Result<(), ModelError> {
        state_file::write_json(registry, FILE_NAME, self)
    }

    /// Returns the record of the model `id` on the server of `client`.
    pub fn find_record(&self, client: &ModelClient, id: &str) -> Option<&ProbeRecord> {
        self.records.iter().find(|record| record.server == client.chat_url().as_str() && record.id == id)
    }

    /// Replaces the record of the model `id` on `server` with today's result.
    pub fn set_record(&mut self, server: &str, id: &str, failure: Option<Masked>) {
        self.records.retain(|record| record.server != server || record.id != id);
        self.records.push(ProbeRecord { server: server.into(), id: id.into(), day: format_utc_day(), failure });
    }
}
