//! `hook install` and `hook remove`.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use eyes_source::environment::make_absolute_path;
use serde_json::{Value, json};

use crate::cli::edit::{self, SettingsFile};
use crate::cli::error::{CommandError, FileError, InstallError};
use crate::cli::program::{NAME, Program};
use crate::cli::{CommandResult, print_line};
use crate::client_settings::{get_claude_code_directory, get_gemini_directory, get_opencode_directory};

const OPENCODE_PLUGIN: &str = include_str!("opencode_plugin.js");
const PLUGIN_HEADER: &str = "// Written by `cheap-eyes hook install`";
const TRIAGE_TIMEOUT_S: u64 = 30;

/// An event of a client for which the hook is registered.
struct Subscription {
    event: &'static str,
    matcher: &'static str,
    /// In the client's unit: seconds for Claude Code, milliseconds for Gemini CLI.
    timeout: u64,
}

const CLAUDE_SUBSCRIPTIONS: &[Subscription] = &[
    Subscription { event: "PreToolUse", matcher: "Read|Bash", timeout: 5 },
    Subscription { event: "PostToolUse", matcher: "Bash", timeout: TRIAGE_TIMEOUT_S },
    Subscription { event: "PostToolUseFailure", matcher: "Bash", timeout: 5 },
];
const GEMINI_SUBSCRIPTIONS: &[Subscription] =
    &[Subscription { event: "AfterTool", matcher: "run_shell_command", timeout: TRIAGE_TIMEOUT_S * 1000 }];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum HookClient {
    ClaudeCode,
    #[value(alias = "gemini")]
    GeminiCli,
    #[value(name = "opencode")]
    OpenCode,
}

#[derive(Args)]
#[command(after_help = "Codex is not supported: its hooks receive only output that is already truncated.")]
pub struct InstallOptions {
    /// The clients whose settings to change
    #[arg(long, value_delimiter = ',', default_value = "claude-code")]
    client: Vec<HookClient>,
    /// Use the client's settings in this directory, not those for all projects
    #[arg(long)]
    project: bool,
}

impl InstallOptions {
    /// Adds the hook to each client's settings, unless it is there already.
    pub fn install_hooks(self) -> CommandResult {
        let program = match Program::from_current_process()? {
            // A project's settings are shared with users whose executable has another path.
            Program::OnPath(_) if self.project => NAME.into(),
            Program::OnPath(path) | Program::AbsolutePath(path) => path,
            Program::NpxCache => {
                return Err(InstallError::NpxCache.into());
            }
        };
        for &client in &self.client {
            let path = client.get_path(self.project);
            let changes = match client {
                HookClient::OpenCode => write_plugin(&path, &program)?,
                _ => edit::apply_edit(&path, &|file| add_entries(file, client, &program))?,
            };
            print_changes(&path, &changes, "Installed the hook in", "The hook is already in")?;
        }
        Ok(ExitCode::SUCCESS)
    }

    /// Removes the hook from each client's settings.
    pub fn remove(self) -> CommandResult {
        for &client in &self.client {
            let path = client.get_path(self.project);
            let changes = match client {
                HookClient::OpenCode => delete_plugin(&path)?,
                _ => edit::apply_edit(&path, &|file| {
                    for Subscription { event, .. } in client.list_subscriptions() {
                        remove_entries(file, event);
                        file.remove_if_empty(&["hooks", event]);
                    }
                    Ok(())
                })?,
            };
            print_changes(&path, &changes, "Removed the hook from", "The hook is not in")?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl HookClient {
    fn get_path(self, is_project: bool) -> PathBuf {
        let (project_directory, user_directory) = match self {
            Self::ClaudeCode => (".claude", get_claude_code_directory()),
            Self::GeminiCli => (".gemini", get_gemini_directory()),
            Self::OpenCode => (".opencode", get_opencode_directory()),
        };
        let directory = if is_project { make_absolute_path(project_directory.as_ref()) } else { user_directory };
        match self {
            Self::OpenCode => directory.join("plugins").join("cheap-eyes.js"),
            _ => directory.join("settings.json"),
        }
    }

    fn list_subscriptions(self) -> &'static [Subscription] {
        match self {
            Self::ClaudeCode => CLAUDE_SUBSCRIPTIONS,
            Self::GeminiCli => GEMINI_SUBSCRIPTIONS,
            Self::OpenCode => &[],
        }
    }

    fn build_entry(self, program: &str, timeout: u64) -> Value {
        if self == Self::ClaudeCode {
            return json!({"type": "command", "command": program, "args": ["hook"], "timeout": timeout});
        }
        // Gemini CLI passes the command to a shell, which is PowerShell on Windows.
        let command = match cfg!(windows) {
            true => format!("& '{}' hook", program.replace('\'', "''")),
            false => format!("'{}' hook", program.replace('\'', r"'\''")),
        };
        json!({"name": NAME, "type": "command", "command": command, "timeout": timeout})
    }
}

fn print_changes(path: &Path, changes: &[String], changed_message: &str, unchanged_message: &str) -> io::Result<()> {
    match changes {
        [] => print_line(format!("{unchanged_message} {}", path.display())),
        _ => print_line(format!("{changed_message} {}, for new sessions:\n{}", path.display(), changes.join("\n"))),
    }
}

fn add_entries(file: &mut SettingsFile, client: HookClient, program: &str) -> Result<(), CommandError> {
    for &Subscription { event, matcher, timeout } in client.list_subscriptions() {
        let entry = client.build_entry(program, timeout);
        // The user may have narrowed the matcher or changed the timeout of an entry that is otherwise current.
        let groups = read_groups(file, event);
        if groups.iter().flat_map(get_entries).any(|old| old["command"] == entry["command"] && is_cheap_eyes_entry(old))
        {
            continue;
        }
        remove_entries(file, event);
        let group = json!({"matcher": matcher, "hooks": [entry]});
        match file.get(&["hooks", event]) {
            None | Some(Value::Null) => file.set_value(&["hooks", event], json!([group]))?,
            Some(Value::Array(groups)) => file.set_value(&["hooks", event, &groups.len().to_string()], group)?,
            Some(_) => return Err(InstallError::HooksNotList { event, path: file.path().into() }.into()),
        }
    }
    Ok(())
}

fn read_groups(file: &SettingsFile, event: &str) -> Vec<Value> {
    file.get(&["hooks", event]).and_then(|groups| serde_json::from_value(groups).ok()).unwrap_or_default()
}

fn get_entries(group: &Value) -> &[Value] {
    group["hooks"].as_array().map_or(&[], Vec::as_slice)
}

/// Removes our entries for `event`, from last to first so that the indexes stay valid.
fn remove_entries(file: &mut SettingsFile, event: &str) {
    for (group_index, group) in read_groups(file, event).iter().enumerate().rev() {
        let group_index = group_index.to_string();
        let entries = get_entries(group);
        if !entries.is_empty() && entries.iter().all(is_cheap_eyes_entry) {
            file.remove(&["hooks", event, &group_index]);
            continue;
        }
        for (entry_index, _) in entries.iter().enumerate().rev().filter(|(_, entry)| is_cheap_eyes_entry(entry)) {
            file.remove(&["hooks", event, &group_index, "hooks", &entry_index.to_string()]);
        }
    }
}

/// Whether `entry` was written by `hook install`, by hand as one shell command, or by the Node.js version.
fn is_cheap_eyes_entry(entry: &Value) -> bool {
    let command = entry["command"].as_str().unwrap_or_default().trim_start_matches("& ");
    let command = command.replace('\\', "/").replace(['"', '\''], "");
    let arguments = entry["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let line = arguments.fold(command, |line, argument| format!("{line} {}", argument.replace('\\', "/")));
    let program = line.strip_suffix(" hook").and_then(|program| Path::new(program).file_stem());
    program.is_some_and(|program| program == NAME) || line.ends_with("cheap-eyes/hooks/block-large-reads.js")
}

fn write_plugin(path: &Path, program: &str) -> Result<Vec<String>, CommandError> {
    let source = OPENCODE_PLUGIN.replace(r#"PROGRAM = "cheap-eyes""#, &format!("PROGRAM = {}", json!(program)));
    if read_plugin(path)?.is_some_and(|installed| installed == source) {
        return Ok(Vec::new());
    }
    fs::create_dir_all(path.with_file_name(""))
        .and_then(|()| fs::write(path, source))
        .map_err(|cause| FileError::Write { path: path.into(), cause })?;
    Ok(vec![format!("  + a plugin that runs {program} hook")])
}

fn delete_plugin(path: &Path) -> Result<Vec<String>, CommandError> {
    if read_plugin(path)?.is_none() {
        return Ok(Vec::new());
    }
    fs::remove_file(path).map_err(|cause| FileError::Delete { path: path.into(), cause })?;
    Ok(vec!["  - the plugin".into()])
}

/// Returns the source of the installed plugin. Fails if the file at `path` is not ours.
fn read_plugin(path: &Path) -> Result<Option<String>, CommandError> {
    match fs::read_to_string(path) {
        Ok(source) if source.starts_with(PLUGIN_HEADER) => Ok(Some(source)),
        Ok(_) => Err(InstallError::ForeignPlugin { path: path.into() }.into()),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(FileError::Read { path: path.into(), cause }.into()),
    }
}
