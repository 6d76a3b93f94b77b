//! Layers the settings: per field, arguments win over the environment, then the file, then the default.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use eyes_model::OPENROUTER_KEY_VARIABLE as KEY_VARIABLE;
use serde_json::{Map, Value, json};

use super::Settings;
use crate::error::{Result, SettingsError};
use crate::json;
use crate::request::Mode;
use eyes_source::environment::{
    expand_home, get_home_directory, is_set, make_absolute_path, read_variable, resolve_links,
};
use eyes_source::{Access, AccessRules, find_enclosing_root};

/// Who calls the engine, which decides what may be read.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CallerKind {
    CommandLine,
    Stdio,
    Http,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Origin {
    Arguments,
    Environment(&'static str),
    File,
    Default,
}

/// What the agent client that started this process shares and forbids.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ClientScope {
    /// The client's workspace directories.
    pub roots: Vec<PathBuf>,
    /// The directories in which the client saves long tool output.
    pub output_directories: Vec<PathBuf>,
    /// The client's own rules against reading, in the syntax of `deny_globs`.
    pub deny_globs: Vec<String>,
}

/// The settings in force and where each came from. Not `Debug`: it holds secrets.
#[derive(Clone)]
pub struct Config {
    pub settings: Settings,
    pub caller: CallerKind,
    pub openrouter_key: Option<String>,
    /// Values to mask wherever they occur: our own keys and tokens.
    pub secrets: Vec<String>,
    origins: BTreeMap<String, Origin>,
    auxiliary_roots: Vec<PathBuf>,
}

impl Config {
    /// Reads the config file and the environment. `roots` are the directories given as arguments.
    pub fn load_config(caller: CallerKind, roots: &[PathBuf]) -> Result<Self> {
        let path = get_config_path();
        let expected = read_variable("CHEAP_EYES_CONFIG").is_some() || path.exists();
        Self::from_file_value(if expected { json::read_file(&path)? } else { json!({}) }, caller, roots)
    }

    /// As `load`, with `file` in place of the config file's content.
    pub fn from_file_value(mut file: Value, caller: CallerKind, roots: &[PathBuf]) -> Result<Self> {
        let path = get_config_path();
        let in_file = |cause| SettingsError::InFile { path: path.clone(), cause: Box::new(cause) };
        drop_comments(&mut file);
        let fields = file.as_object().ok_or_else(|| in_file(SettingsError::NotAnObject))?;
        let origins = flatten_fields(fields).into_iter().map(|(field, _)| (field, Origin::File)).collect();
        let mut settings: Settings = json::deserialize_value(file).map_err(|error| in_file(error.into()))?;
        settings.validate_settings().map_err(in_file)?;

        let Settings { read_roots, write_roots, export_dir, state_dir, .. } = &mut settings;
        for field in read_roots.iter_mut().chain(write_roots).chain(export_dir).chain([state_dir]) {
            *field = make_absolute_path(&path.with_file_name("").join(expand_home(field)));
        }
        if settings
            .export_dir
            .as_ref()
            .is_some_and(|directory| find_enclosing_root(directory, &settings.write_roots).is_none())
        {
            return Err(in_file(SettingsError::ExportDirectoryOutsideRoots).into());
        }
        let openrouter_key = read_variable(KEY_VARIABLE);
        let secrets = collect_environment_secrets(&settings);
        let mut config = Self { settings, caller, openrouter_key, secrets, origins, auxiliary_roots: Vec::new() };
        config.apply_environment()?;
        config.choose_roots(roots);
        Ok(config)
    }

    /// Adds the client's deny rules. Its directories apply only if the user has not set `read_roots`.
    pub fn with_client_scope(mut self, scope: ClientScope) -> Self {
        self.settings.deny_globs.extend(scope.deny_globs);
        if !self.origins.contains_key("read_roots") {
            self.auxiliary_roots = scope.output_directories;
            if !scope.roots.is_empty() {
                self.settings.read_roots = scope.roots.into_iter().filter(|root| is_project_directory(root)).collect();
            }
        }
        self
    }

    /// Whether a key or a server of the user's own is set up.
    pub fn has_model(&self) -> bool {
        self.openrouter_key.is_some() || self.settings.models.values().any(|alias| alias.base_url.is_some())
    }

    /// Returns who reads in `mode` when the call names no model: an alias, `auto` or `builtin`.
    pub fn get_default_model_name(&self, mode: Mode) -> &str {
        let defaults = &self.settings.defaults;
        let configured = defaults.get(&mode).or(defaults.get(&Mode::Extract));
        let fallback = if self.openrouter_key.is_some() { "auto" } else { "builtin" };
        configured.or(self.settings.models.keys().next()).map_or(fallback, String::as_str)
    }

    /// Compiles the read roots and the deny list.
    pub fn build_access(&self) -> Result<Access> {
        Ok(Access::new(AccessRules {
            read_roots: &self.settings.read_roots,
            auxiliary_roots: &self.auxiliary_roots,
            deny_globs: &self.settings.deny_globs,
            state_directory: &self.settings.state_dir,
            is_command_line: self.caller == CallerKind::CommandLine,
        })?)
    }

    /// Each field by its dotted name, with the value in force and its source.
    pub fn fields(&self) -> Vec<(String, Value, Origin)> {
        let Ok(Value::Object(fields)) = serde_json::to_value(&self.settings) else { return Vec::new() };
        let with_origin = |(field, value): (String, &Value)| {
            let origin = self.origins.get(&field).copied().unwrap_or(Origin::Default);
            (field, value.clone(), origin)
        };
        flatten_fields(&fields).into_iter().map(with_origin).collect()
    }

    fn apply_environment(&mut self) -> Result<()> {
        if let Some(directory) = self.read_env_override("CHEAP_EYES_STATE_DIR", "state_dir") {
            self.settings.state_dir = make_absolute_path(&expand_home(directory.as_ref()));
        }
        if let Some(list) = self.read_env_override("CHEAP_EYES_READ_ROOTS", "read_roots") {
            let roots = std::env::split_paths(&list).filter(|root| !root.as_os_str().is_empty());
            self.settings.read_roots = roots.map(|root| make_absolute_path(&expand_home(&root))).collect();
        }
        if let Some(budget) = self.read_env_override("CHEAP_EYES_DAILY_BUDGET_USD", "daily_budget_usd") {
            self.settings.daily_budget_usd = match budget.parse::<f64>() {
                Ok(usd) if (0.0..=1e6).contains(&usd) => Some(usd),
                _ if budget.eq_ignore_ascii_case("off") => None,
                _ => return Err(SettingsError::InvalidBudgetVariable(budget).into()),
            };
        }
        Ok(())
    }

    fn read_env_override(&mut self, variable: &'static str, field: &str) -> Option<String> {
        let value = read_variable(variable)?;
        self.origins.insert(field.into(), Origin::Environment(variable));
        Some(value)
    }

    fn choose_roots(&mut self, arguments: &[PathBuf]) {
        let given = arguments.iter().filter(|root| is_set(&root.to_string_lossy()));
        let given: Vec<_> = given.map(|root| make_absolute_path(&expand_home(root))).collect();
        if !given.is_empty() {
            self.settings.read_roots = given;
            self.origins.insert("read_roots".into(), Origin::Arguments);
        } else if self.caller != CallerKind::Http && !self.origins.contains_key("read_roots") {
            let project = make_absolute_path(read_variable("CLAUDE_PROJECT_DIR").as_deref().unwrap_or(".").as_ref());
            if is_project_directory(&project) {
                self.settings.read_roots = vec![project];
            }
        }
    }
}

/// A client started from the home directory or `/` has not chosen to share everything in it.
fn is_project_directory(directory: &Path) -> bool {
    !resolve_links(&get_home_directory()).starts_with(resolve_links(directory)) && directory.parent().is_some()
}

/// The keys and tokens that this process was given.
pub fn collect_environment_secrets(settings: &Settings) -> Vec<String> {
    let alias_keys = settings.models.values().filter_map(|alias| alias.api_key_env.as_deref());
    alias_keys.chain([KEY_VARIABLE, "CHEAP_EYES_HTTP_TOKEN"]).filter_map(read_variable).collect()
}

/// Returns the path that `CHEAP_EYES_CONFIG` names, or that of `config.json` in the user's directory.
pub fn get_config_path() -> PathBuf {
    match read_variable("CHEAP_EYES_CONFIG") {
        Some(path) => make_absolute_path(&expand_home(path.as_ref())),
        None => get_user_directory("APPDATA", ".config").join("config.json"),
    }
}

pub(super) fn get_default_state_directory() -> PathBuf {
    get_user_directory("LOCALAPPDATA", ".local/state")
}

fn get_user_directory(windows_variable: &str, in_home: &str) -> PathBuf {
    let chosen = read_variable(windows_variable).filter(|_| cfg!(windows)).map(PathBuf::from);
    chosen.unwrap_or_else(|| get_home_directory().join(in_home)).join("cheap-eyes")
}

fn drop_comments(value: &mut Value) {
    if let Value::Object(fields) = value {
        fields.shift_remove("$comment");
        fields.values_mut().for_each(drop_comments);
    }
}

/// Fields by the names that `set` takes: the members of a section are `section.member`.
fn flatten_fields(fields: &Map<String, Value>) -> Vec<(String, &Value)> {
    let mut flat = Vec::new();
    for (field, value) in fields {
        match (field.as_str(), value) {
            ("mask" | "time" | "hook" | "ocr" | "screen", Value::Object(members)) => {
                flat.extend(members.iter().map(|(member, value)| (format!("{field}.{member}"), value)));
            }
            _ => flat.push((field.clone(), value)),
        }
    }
    flat
}
