//! Where each MCP client stores its servers and its rules, and the format of our entry.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use eyes_source::environment::get_home_directory;
use serde_json::{Map, Value, json};

use crate::cli::edit::SettingsFile;
use crate::cli::error::{CommandError, FileError, InstallError};
use crate::cli::program::{NAME, Program};
use crate::client_settings::{
    get_claude_code_directory, get_codex_directory, get_gemini_directory, get_opencode_directory, resolve_directory,
};

/// Codex passes a server only the variables that its entry lists in `env_vars`.
const PROXY_VARIABLES: [&str; 8] =
    ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy", "NO_PROXY", "no_proxy"];

/// An MCP client that `init` can configure.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Client {
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    #[value(name = "vscode", alias = "vs-code")]
    VsCode,
    Codex,
    #[value(alias = "gemini")]
    GeminiCli,
    #[value(name = "opencode")]
    OpenCode,
    /// Print the block for any other client
    Other,
}

/// How a client is to start the server.
pub struct Entry {
    pub program: Program,
    pub variables: Vec<(String, String)>,
    pub secrets: Vec<(String, String)>,
    /// Whether the directory arguments of an earlier entry are kept. They take precedence over `read_roots`.
    pub keeps_root_arguments: bool,
}

impl Client {
    /// Lists the clients whose settings directory exists.
    pub fn list_installed_clients() -> Vec<Self> {
        Self::value_variants().iter().copied().filter(|client| client.is_installed()).collect()
    }

    fn is_installed(self) -> bool {
        self.find_config_path().is_some_and(|path| match self {
            Self::ClaudeCode => path.exists() || path.with_file_name(".claude").exists(),
            _ => path.with_file_name("").exists(),
        })
    }

    /// The product name.
    pub fn get_title(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::ClaudeDesktop => "Claude Desktop",
            Self::Cursor => "Cursor",
            Self::VsCode => "VS Code",
            Self::Codex => "Codex",
            Self::GeminiCli => "Gemini CLI",
            Self::OpenCode => "OpenCode",
            Self::Other => "your client",
        }
    }

    /// Returns the file that holds the user's servers for all projects.
    pub fn find_config_path(self) -> Option<PathBuf> {
        Some(match self {
            Self::ClaudeCode => resolve_directory("CLAUDE_CONFIG_DIR", "").join(".claude.json"),
            Self::ClaudeDesktop => {
                let packages =
                    cfg!(windows).then(|| resolve_directory("LOCALAPPDATA", r"AppData\Local").join("Packages"));
                find_desktop_config(&get_application_settings_directory(), packages.as_deref())
            }
            Self::Cursor => get_home_directory().join(".cursor").join("mcp.json"),
            Self::VsCode => get_application_settings_directory().join("Code").join("User").join("mcp.json"),
            Self::Codex => get_codex_directory().join("config.toml"),
            Self::GeminiCli => get_gemini_directory().join("settings.json"),
            Self::OpenCode => {
                let path = get_opencode_directory().join("opencode.jsonc");
                if path.exists() { path } else { path.with_extension("json") }
            }
            Self::Other => return None,
        })
    }

    /// Returns the Markdown file that the client adds to every conversation, if it has one.
    pub fn find_rules_path(self) -> Option<PathBuf> {
        let claude_rules = get_claude_code_directory().join("CLAUDE.md");
        Some(match self {
            Self::ClaudeCode => claude_rules,
            Self::Codex => {
                let path = get_codex_directory().join("AGENTS.override.md");
                let is_in_use = path.metadata().is_ok_and(|metadata| metadata.len() > 0);
                if is_in_use { path } else { path.with_file_name("AGENTS.md") }
            }
            Self::GeminiCli => get_gemini_directory().join("GEMINI.md"),
            Self::OpenCode => {
                // OpenCode falls back to Claude Code's file, which a new file of its own would hide.
                let path = get_opencode_directory().join("AGENTS.md");
                let fallback = get_home_directory().join(".claude").join("CLAUDE.md");
                if !path.exists() && fallback.exists() { fallback } else { path }
            }
            Self::ClaudeDesktop | Self::Cursor | Self::VsCode | Self::Other => return None,
        })
    }

    /// Writes `entry` member by member, so that what the user has added to an earlier entry is kept.
    pub fn register_server(self, entry: &Entry, file: &mut SettingsFile) -> Result<(), CommandError> {
        let servers = self.get_servers_key();
        let earlier_roots = self.read_root_arguments(file)?;
        let (command, arguments) = entry.program.get_command_line();
        let roots = earlier_roots.iter().filter(|_| entry.keeps_root_arguments).map(String::as_str);
        let arguments = arguments.iter().copied().chain(roots);
        if self == Self::OpenCode {
            file.set_value(&[servers, NAME, "type"], "local")?;
            file.set_value(&[servers, NAME, "command"], std::iter::once(command).chain(arguments).collect::<Value>())?;
        } else {
            if matches!(self, Self::ClaudeCode | Self::VsCode) {
                file.set_value(&[servers, NAME, "type"], "stdio")?;
            }
            file.set_value(&[servers, NAME, "command"], command)?;
            file.set_value(&[servers, NAME, "args"], arguments.collect::<Value>())?;
        }
        match self {
            // Cursor starts servers in the home directory, so the entry has to name the project.
            Self::Cursor => file.set_value(&[servers, NAME, "env", "CLAUDE_PROJECT_DIR"], "${workspaceFolder}")?,
            Self::Codex => write_codex_options(file)?,
            _ => {}
        }
        let environment = if self == Self::OpenCode { "environment" } else { "env" };
        for (name, value) in &entry.variables {
            file.set_value(&[servers, NAME, environment, name], value.as_str())?;
        }
        for (name, value) in &entry.secrets {
            file.set_secret(&[servers, NAME, environment, name], value)?;
        }
        Ok(())
    }

    fn get_servers_key(self) -> &'static str {
        match self {
            Self::VsCode => "servers",
            Self::Codex => "mcp_servers",
            Self::OpenCode => "mcp",
            _ => "mcpServers",
        }
    }

    /// Returns the directory arguments of an earlier entry. Fails if that entry does not start cheap-eyes itself.
    fn read_root_arguments(self, file: &SettingsFile) -> Result<Vec<String>, InstallError> {
        let servers = self.get_servers_key();
        let command_line = [file.get(&[servers, NAME, "command"]), file.get(&[servers, NAME, "args"])];
        let command_line: Vec<_> = command_line.into_iter().flatten().flat_map(convert_to_strings).collect();
        let has_url = ["url", "httpUrl"].iter().any(|name| file.get(&[servers, NAME, name]).is_some());
        let roots = match command_line.split_first() {
            Some((command, arguments)) => extract_root_arguments(command, arguments).map(<[String]>::to_vec),
            None => (!has_url).then(Vec::new),
        };
        roots.ok_or(InstallError::CustomEntry { client: self.get_title() })
    }
}

impl Entry {
    /// Returns the block that most clients accept, with a placeholder for each secret.
    pub fn to_generic_json(&self) -> Value {
        let (command, arguments) = self.program.get_command_line();
        let plain = self.variables.iter().map(|(name, value)| (name.clone(), value.as_str().into()));
        let env: Map<_, _> =
            plain.chain(self.secrets.iter().map(|(name, _)| (name.clone(), "<fill in>".into()))).collect();
        json!({"mcpServers": {NAME: {"command": command, "args": arguments, "env": env}}})
    }
}

fn write_codex_options(file: &mut SettingsFile) -> Result<(), FileError> {
    let key = ["mcp_servers", NAME, "env_vars"];
    let mut names = file.get(&key).map(convert_to_strings).unwrap_or_default();
    // An inline table in the list would not survive the conversion to strings.
    if !names.iter().any(|name| name.starts_with('{')) {
        let missing: Vec<_> =
            PROXY_VARIABLES.into_iter().map(String::from).filter(|name| !names.contains(name)).collect();
        names.extend(missing);
        file.set_value(&key, names)?;
    }
    // With `write_roots` the tool is not read-only, and Codex would prompt for every call. A user's own choice stays.
    let key = ["mcp_servers", NAME, "tools", "eyes_run", "approval_mode"];
    if file.get(&key).is_none() && file.get(&["mcp_servers", NAME, "default_tools_approval_mode"]).is_none() {
        file.set_value(&key, "approve")?;
    }
    Ok(())
}

/// Converts a string, or an array of strings.
fn convert_to_strings(value: Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text],
        other => serde_json::from_value(other).unwrap_or_default(),
    }
}

/// Returns the arguments that reach cheap-eyes itself, if `command` starts it directly or through Node.js.
fn extract_root_arguments<'a>(command: &str, arguments: &'a [String]) -> Option<&'a [String]> {
    match command.rsplit(['/', '\\']).next()?.split('.').next()? {
        NAME => Some(arguments),
        "npx" | "node" | "cmd" | "bunx" | "pnpm" => {
            let package_index = arguments
                .iter()
                .position(|argument| argument.split('@').next() == Some(NAME) || argument.ends_with(".js"))?;
            Some(&arguments[package_index + 1..])
        }
        _ => None,
    }
}

/// Returns the config file that Claude Desktop reads. Its MSIX build has a private copy of `%APPDATA%` in `packages`.
fn find_desktop_config(application_settings: &Path, packages: Option<&Path>) -> PathBuf {
    let relative_path = Path::new("Claude").join("claude_desktop_config.json");
    let standard = application_settings.join(&relative_path);
    let mut entries = packages.and_then(|packages| packages.read_dir().ok()).into_iter().flatten().flatten();
    let package = entries.find(|entry| entry.file_name().to_string_lossy().starts_with("Claude_"));
    let packaged = package.map(|package| package.path().join("LocalCache").join("Roaming").join(relative_path));
    // While there is no private copy the package sees the standard file, and a new copy would hide its servers.
    packaged.filter(|packaged| packaged.exists() || !standard.exists()).unwrap_or(standard)
}

fn get_application_settings_directory() -> PathBuf {
    match std::env::consts::OS {
        "windows" => resolve_directory("APPDATA", r"AppData\Roaming"),
        "macos" => get_home_directory().join("Library/Application Support"),
        _ => resolve_directory("XDG_CONFIG_HOME", ".config"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_file(path: &Path) {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, "{}").unwrap();
    }

    #[test]
    fn uses_msix_config_unless_it_shadows_standard_config() {
        let home = tempfile::tempdir().unwrap();
        let roaming = home.path().join("Roaming");
        let packages = home.path().join("Packages");
        let standard = roaming.join("Claude/claude_desktop_config.json");
        let packaged = packages.join("Claude_a1b2/LocalCache/Roaming/Claude/claude_desktop_config.json");
        create_file(&packages.join("Other_a1b2/settings.dat"));
        assert_eq!(find_desktop_config(&roaming, Some(&packages)), standard);
        create_file(&packages.join("Claude_a1b2/settings.dat"));
        assert_eq!(find_desktop_config(&roaming, Some(&packages)), packaged);
        create_file(&standard);
        assert_eq!(find_desktop_config(&roaming, Some(&packages)), standard);
        create_file(&packaged);
        assert_eq!(find_desktop_config(&roaming, Some(&packages)), packaged);
    }
}
