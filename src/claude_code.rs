//! What Claude Code's own files say about access: its `Read(...)` rules, and where it saves long tool output.

use std::path::{Component, Path, PathBuf};

use eyes_source::environment::{get_home_directory, make_absolute_path, read_variable, resolve_existing_prefix};

use crate::client_settings::{get_claude_code_directory, read_json_file};

/// The name in Claude Code's MCP `clientInfo`.
pub const CLIENT_NAME: &str = "claude-code";

const GLOB_CHARACTERS: [char; 4] = ['*', '?', '[', '\\'];

/// Whether this process was started by Claude Code, or by a shell of its own.
pub fn is_ancestor_process() -> bool {
    read_variable("CLAUDECODE").is_some()
}

/// Returns the `Read(...)` rules of the managed, user and project settings, in the syntax of `deny_globs`.
///
/// `ask` rules are included, because this process cannot show the prompt that they require.
pub fn load_deny_globs() -> Vec<String> {
    let project = get_project_directory();
    let mut globs = Vec::new();
    for file in list_settings_files(&project) {
        let Some(settings) = read_json_file(&file.path) else { continue };
        let rules = ["deny", "ask"].iter().filter_map(|kind| settings["permissions"][kind].as_array()).flatten();
        for pattern in rules.filter_map(|rule| rule.as_str()?.trim().strip_prefix("Read(")?.strip_suffix(')')) {
            for working_directory in [&project, &file.project] {
                globs.extend(convert_pattern(pattern.trim(), &file.anchor, working_directory));
            }
        }
    }
    globs.sort();
    globs.dedup();
    globs
}

/// Lists the `tool-results` directories of the project's sessions. The transcripts beside them are not included.
pub fn list_output_directories() -> Vec<PathBuf> {
    let name = get_project_directory().to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let sessions = list_directory(&get_claude_code_directory().join("projects").join(name));
    sessions.iter().map(|session| session.join("tool-results")).filter(|directory| directory.is_dir()).collect()
}

fn get_project_directory() -> PathBuf {
    make_absolute_path(read_variable("CLAUDE_PROJECT_DIR").as_deref().unwrap_or(".").as_ref())
}

struct SettingsLocation {
    path: PathBuf,
    /// The directory that a pattern with one leading slash is relative to.
    anchor: PathBuf,
    /// The project to which the file applies.
    project: PathBuf,
}

fn list_settings_files(project: &Path) -> Vec<SettingsLocation> {
    let managed = Path::new(match std::env::consts::OS {
        "windows" => r"C:\Program Files\ClaudeCode",
        "macos" => "/Library/Application Support/ClaudeCode",
        _ => "/etc/claude-code",
    });
    let mut managed_files = list_directory(&managed.join("managed-settings.d"));
    managed_files.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    managed_files.push(managed.join("managed-settings.json"));
    let mut files = Vec::new();
    for path in managed_files {
        files.push(SettingsLocation { path, anchor: project.into(), project: project.into() });
    }
    let user = get_claude_code_directory();
    files.push(SettingsLocation { path: user.join("settings.json"), anchor: user.clone(), project: project.into() });
    // A shell of the agent may have changed to a subdirectory, so every ancestor counts as a project.
    for directory in project.ancestors() {
        for name in ["settings.json", "settings.local.json"] {
            let path = directory.join(".claude").join(name);
            if path != user.join("settings.json") {
                files.push(SettingsLocation { path, anchor: directory.into(), project: directory.into() });
            }
        }
    }
    files
}

fn list_directory(directory: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        std::fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Converts a pattern in `.gitignore` syntax to absolute globs: one as written, and one with links resolved.
fn convert_pattern(pattern: &str, anchor: &Path, working_directory: &Path) -> Vec<String> {
    // An exception only narrows another rule, so ignoring it denies more and never less.
    if pattern.is_empty() || pattern.starts_with('!') {
        return Vec::new();
    }
    let (mut prefix, relative_pattern) = split_base_directory(pattern, anchor, working_directory);
    let mut segments = relative_pattern.split('/').filter(|segment| !matches!(*segment, "" | ".")).peekable();
    while let Some(segment) = segments.next_if(|segment| !segment.contains(GLOB_CHARACTERS)) {
        match Path::new(segment).components().next() {
            Some(Component::ParentDir) => drop(prefix.pop()),
            _ => prefix.push(segment),
        }
    }
    let suffix = segments.collect::<Vec<_>>().join("/");
    if prefix.parent().is_none() && suffix.starts_with("**") {
        return vec![convert_wildcards(&suffix)];
    }
    let prefixes = [resolve_existing_prefix(&prefix), prefix];
    prefixes.iter().map(|prefix| join_glob(prefix, &suffix)).collect()
}

/// Returns the directory that `pattern` is relative to, and the rest of it.
fn split_base_directory(pattern: &str, anchor: &Path, working_directory: &Path) -> (PathBuf, String) {
    if let Some(absolute) = pattern.strip_prefix("//") {
        // On Windows, `C:\Users` is written `//c/Users`.
        return match absolute.split_once('/') {
            Some((drive, rest)) if cfg!(windows) && drive.len() == 1 => (format!("{drive}:/").into(), rest.into()),
            _ => ("/".into(), absolute.into()),
        };
    }
    if let Some(rest) = pattern.strip_prefix("~/") {
        return (get_home_directory(), rest.into());
    }
    if let Some(rest) = pattern.strip_prefix('/') {
        return (anchor.into(), rest.into());
    }
    let relative = pattern.trim_start_matches("./");
    let name = relative.trim_end_matches("/**").trim_end_matches('/');
    let matches_at_any_depth = !name.contains('/') && name != "..";
    (working_directory.into(), if matches_at_any_depth { format!("**/{relative}") } else { relative.into() })
}

fn join_glob(prefix: &Path, suffix: &str) -> String {
    let prefix = escape_glob(&prefix.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));
    if suffix.is_empty() { prefix } else { format!("{}/{}", prefix.trim_end_matches('/'), convert_wildcards(suffix)) }
}

/// Braces are literal in `.gitignore` syntax. A pattern that is no valid glob is taken literally as a whole.
fn convert_wildcards(pattern: &str) -> String {
    let glob = pattern.replace('{', "[{]").replace('}', "[}]");
    if eyes_source::compile_deny_globs(std::slice::from_ref(&glob)).is_ok() {
        return glob;
    }
    match pattern.strip_prefix("**/") {
        Some(name) => format!("**/{}", escape_glob(name)),
        None => escape_glob(pattern),
    }
}

fn escape_glob(text: &str) -> String {
    text.chars().map(|c| if "*?[]{}\\".contains(c) { format!("[{c}]") } else { c.to_string() }).collect()
}
