//! Environment variables, and paths as users write them.

use std::path::{Path, PathBuf};

/// Reads the variable `name`, unless it is empty or a placeholder that a client did not substitute.
pub fn read_variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| is_set(value))
}

/// Whether `value` is neither empty nor a placeholder such as `${KEY}`.
pub fn is_set(value: &str) -> bool {
    !(value.is_empty() || value.starts_with("${") && value.ends_with('}'))
}

/// Returns the user's home directory, or the temporary directory if there is none.
pub fn get_home_directory() -> PathBuf {
    std::env::home_dir().unwrap_or_else(std::env::temp_dir)
}

/// Replaces a leading `~` with the home directory.
pub fn expand_home(path: &Path) -> PathBuf {
    path.strip_prefix("~").map_or_else(|_| path.into(), |rest| get_home_directory().join(rest))
}

/// Joins a relative `path` to the working directory, without resolving links.
pub fn make_absolute_path(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.into())
}

/// Resolves the links in `path`, or returns it unchanged if it does not exist.
pub fn resolve_links(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.into())
}

/// Resolves the links in as much of `path` as exists.
pub fn resolve_existing_prefix(path: &Path) -> PathBuf {
    let resolved = path.ancestors().find_map(|existing| {
        let mut resolved = dunce::canonicalize(existing).ok()?;
        resolved.extend(path.strip_prefix(existing).ok()?);
        Some(resolved)
    });
    resolved.unwrap_or_else(|| path.into())
}
