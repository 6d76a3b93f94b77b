//! Small JSON files in the state directory. They are not in the store, because retention would delete them.

use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::ModelRegistry;
use crate::error::ModelError;

/// Returns the path of `file_name` in the state directory.
pub fn resolve_path(registry: &ModelRegistry, file_name: &str) -> PathBuf {
    registry.services.config.settings.state_dir.join(file_name)
}

/// Returns `None` if the file is missing or invalid. Its content can be computed again.
pub fn read_json<T: DeserializeOwned>(registry: &ModelRegistry, file_name: &str) -> Option<T> {
    serde_json::from_slice(&std::fs::read(resolve_path(registry, file_name)).ok()?).ok()
}

/// Replaces the file atomically. The caller holds the probe lock.
pub fn write_json(registry: &ModelRegistry, file_name: &str, value: &impl Serialize) -> Result<(), ModelError> {
    let path = resolve_path(registry, file_name);
    let temporary_path = path.with_extension("new");
    std::fs::write(&temporary_path, serde_json::to_vec(value).expect("strings serialize"))
        .and_then(|()| std::fs::rename(&temporary_path, &path))
        .map_err(|error| ModelError::StateFile { path, cause: error.to_string() })
}
