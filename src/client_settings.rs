//! The settings directories of agent clients, and reading their JSON files.

use std::path::{Path, PathBuf};

use eyes_source::environment::{get_home_directory, make_absolute_path, read_variable};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde_json::Value;

/// Returns the directory that `variable` names, or else `home_relative_path` in the home directory.
pub fn resolve_directory(variable: &str, home_relative_path: &str) -> PathBuf {
    match read_variable(variable) {
        Some(directory) => make_absolute_path(directory.as_ref()),
        None => get_home_directory().join(home_relative_path),
    }
}

/// Returns the directory of Claude Code's user settings.
pub fn get_claude_code_directory() -> PathBuf {
    resolve_directory("CLAUDE_CONFIG_DIR", ".claude")
}

/// Returns the directory of Codex's user settings.
pub fn get_codex_directory() -> PathBuf {
    resolve_directory("CODEX_HOME", ".codex")
}

/// Returns the directory of Gemini CLI's user settings.
pub fn get_gemini_directory() -> PathBuf {
    resolve_directory("GEMINI_CLI_HOME", "").join(".gemini")
}

/// Returns the directory of OpenCode's user settings, which follows the XDG convention on every platform.
pub fn get_opencode_directory() -> PathBuf {
    resolve_directory("XDG_CONFIG_HOME", ".config").join("opencode")
}

/// Reads a JSON file that may have comments. Returns `None` if it is missing or invalid.
pub fn read_json_file(path: &Path) -> Option<Value> {
    let bytes = std::fs::read(path).ok()?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let root = CstRootNode::parse(&text, &ParseOptions::default()).ok()?;
    root.value()?.to_serde_value()
}
