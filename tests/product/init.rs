//! The `init` command. Each run has a key, `--server` or `--no-search`, so that none looks at the usual ports.

#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use eyes_mock::{Flavor, Mock, Model, Reply, Setup};
use serde_json::{Value, json};

use crate::basics::LOG;
use crate::support::{BINARY, Sandbox, Session, assert_contains_all};

const DESKTOP_SETTINGS: &str = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };

fn get_client_path(sandbox: &Sandbox, client: &str) -> PathBuf {
    sandbox.get_home_directory().join(match client {
        "claude-code" => ".claude.json".into(),
        "claude-desktop" => format!("{DESKTOP_SETTINGS}/Claude/claude_desktop_config.json"),
        "cursor" => ".cursor/mcp.json".into(),
        "vscode" => format!("{DESKTOP_SETTINGS}/Code/User/mcp.json"),
        "gemini-cli" => ".gemini/settings.json".into(),
        "opencode" => ".config/opencode/opencode.jsonc".into(),
        _ => ".codex/config.toml".into(),
    })
}

fn write_client_file(sandbox: &Sandbox, client: &str, text: &str) {
    sandbox.write(get_client_path(sandbox, client).to_str().unwrap(), text);
}

fn read_client_file(sandbox: &Sandbox, client: &str) -> String {
    fs::read_to_string(get_client_path(sandbox, client)).unwrap()
}

fn read_entry(sandbox: &Sandbox, client: &str) -> Value {
    serde_json::from_str::<Value>(&read_client_file(sandbox, client)).unwrap()["mcpServers"]["cheap-eyes"].take()
}

fn cite_error_lines(call: &eyes_mock::Call) -> Reply {
    Reply::text(call.cite_matching_lines(|line| line.contains("ERROR")))
}

/// Runs the main job on a server started as a desktop client does it: from the entry alone.
fn run_job(sandbox: &Sandbox, entry: &Value) -> String {
    let mut command = std::process::Command::new(entry["command"].as_str().unwrap());
    command.env_clear().env("HOME", sandbox.get_home_directory()).current_dir("/");
    command.args(entry["args"].as_array().unwrap().iter().map(|argument| argument.as_str().unwrap()));
    command.envs(entry["env"].as_object().unwrap().iter().map(|(name, value)| (name, value.as_str().unwrap())));
    assert!(entry["env"]["CHEAP_EYES_OPENROUTER_URL"].is_string());
    sandbox.write("app.log", LOG);
    Session::start(command).call("eyes_run", json!({"task": "every error", "files": ["app.log"]}))
}

#[test]
fn registers_each_installed_client_once_and_preserves_other_settings() {
    let mock = Mock::start_openrouter(cite_error_lines);
    let sandbox = Sandbox::with_model(&mock);
    let files = [
        ("claude-code", "{\n  \"numStartups\": 1.50,\n  \"mcpServers\": {\n    \"b\": {\"command\": \"b\"}\n  }\n}"),
        ("claude-desktop", ""),
        ("cursor", "{\r\n\t\"mcpServers\": null\r\n}\r\n"),
        (
            "vscode",
            "// my servers\n{\n  \"servers\": {\n    /* old */ \"b\": {\"command\": \"b\",}, // keep\n  },\n}\n",
        ),
        ("codex", "# mine\r\nmodel = 'o3'  # fast\r\n\r\n[mcp_servers.b]\r\ncommand = \"b\"\r\n"),
    ];
    files.iter().for_each(|(client, text)| write_client_file(&sandbox, client, text));

    let shown = sandbox.run(&["init", "--roots", "."]);
    assert_eq!(shown.code, Some(1));
    assert_contains_all(
        &shown.stdout,
        &["+ read_roots", "VS Code", "+ mcp_servers.cheap-eyes.command", "KEY: (not shown)"],
    );
    assert_contains_all(&shown.stderr, &["--yes"]);
    files.iter().for_each(|(client, text)| assert_eq!(read_client_file(&sandbox, client), *text));

    let output = sandbox.run_expecting_success(&["init", "--roots", ".", "--yes"]);
    let written = files.map(|(client, _)| read_client_file(&sandbox, client));
    for ((client, before), after) in files.iter().zip(&written) {
        assert_contains_all(after, &[BINARY, "sk-or-v1-"]);
        let mut rest = after.chars();
        assert!(before.replace("null", "").chars().all(|kept| rest.any(|found| found == kept)), "{after}");
        assert_eq!(after.contains('\r'), before.contains('\r'));
        assert_eq!(fs::metadata(get_client_path(&sandbox, client)).unwrap().permissions().mode() & 0o777, 0o600);
    }
    let codex: toml_edit::DocumentMut = written[4].parse().unwrap();
    assert_eq!(codex["mcp_servers"]["cheap-eyes"]["command"].as_str(), Some(BINARY));
    assert!(!output.contains("7a7a") && !fs::read_to_string(sandbox.get_config_path()).unwrap().contains("7a7a"));
    assert!(mock.calls().is_empty(), "setting up costs nothing");

    assert_eq!(sandbox.run_expecting_success(&["init", "--roots", "."]).matches("nothing to change").count(), 6);
    assert_eq!(files.map(|(client, _)| read_client_file(&sandbox, client)), written);
    assert_contains_all(&run_job(&sandbox, &read_entry(&sandbox, "claude-desktop")), &["alias fast", "L3| ", "L5| "]);
}

#[test]
fn sets_local_server_as_default_model() {
    let ids = ["nomic-embed-text", "giant:120b-cloud", "qwen3:8b", "other"];
    let mock = Setup::new(Flavor::Ollama).with_models(ids.map(Model::new)).start(crate::probe::answer_probe_tasks);
    let earlier = json!({"ids": ["m"], "base_url": "http://127.0.0.1:0/v1", "api_key_env": "EARLIER_KEY"});
    let sandbox = Sandbox::new().with_config(json!({"models": {"local": earlier}}));
    let init = ["init", "--client", "cursor", "--server", &mock.url(), "--roots", ".", "--yes"];
    assert_contains_all(&sandbox.run_expecting_success(&init), &["1. qwen3:8b", "2. other"]);
    assert_contains_all(&run_job(&sandbox, &read_entry(&sandbox, "cursor")), &["alias local -> qwen3:8b", "L3| "]);
    assert_contains_all(
        &sandbox.run_expecting_success(&[&init[..], &["--model", "other"]].concat()),
        &[r#"+ models.local.ids: ["other"]"#],
    );
    assert_contains_all(&sandbox.run_expecting_failure(&[&init[..], &["--model", "absent"]].concat()), &["`absent`"]);
}

#[test]
fn preserves_directories_key_and_comments_of_node_entry() {
    let sandbox = Sandbox::new();
    let old = json!({"command": "npx", "args": ["-y", "cheap-eyes@0.3.0", "/notes"], "env": {"CHEAP_EYES_OPENROUTER_KEY": "old"}});
    write_client_file(&sandbox, "claude-desktop", &json!({"mcpServers": {"cheap-eyes": old}}).to_string());
    write_client_file(
        &sandbox,
        "codex",
        "mcp_servers = { cheap-eyes = { command = \"npx\", args = [\"cheap-eyes\"] } } # inline\n",
    );
    sandbox.run_expecting_success(&["init", "--no-search", "--yes"]);
    let entry = read_entry(&sandbox, "claude-desktop");
    assert_eq!((&entry["command"], &entry["args"]), (&json!(BINARY), &json!(["/notes"])));
    assert_eq!(entry["env"]["CHEAP_EYES_OPENROUTER_KEY"], "old");
    let codex: toml_edit::DocumentMut = read_client_file(&sandbox, "codex").parse().unwrap();
    assert!(codex["mcp_servers"]["cheap-eyes"]["env"]["CHEAP_EYES_STATE_DIR"].is_str());
    assert_contains_all(&codex.to_string(), &[BINARY, "# inline"]);

    // Directories given as arguments would win over the new ones.
    sandbox.run_expecting_success(&["init", "--no-search", "--yes", "--roots", "."]);
    assert_eq!(read_entry(&sandbox, "claude-desktop")["args"], json!([]));
}

#[test]
fn skips_invalid_file_or_remote_entry_and_registers_other_clients() {
    let sandbox = Sandbox::new();
    let left = [
        ("claude-code", r#"{"mcpServers": {"cheap-eyes": {"type": "http", "url": "https://eyes.invalid/mcp"}}}"#),
        ("claude-desktop", "{\"mcpServers\": "),
        ("vscode", r#"{"servers": []}"#),
        ("codex", "a = 1\nkey = unquoted"),
    ];
    left.iter().for_each(|(client, text)| write_client_file(&sandbox, client, text));
    write_client_file(&sandbox, "cursor", "{}");
    let message = sandbox.run_expecting_failure(&["init", "--no-search", "--yes"]);
    assert_contains_all(
        &message,
        &["by a URL", "not valid JSON", "`servers.cheap-eyes.type`", "not valid TOML", "line 2"],
    );
    left.iter().for_each(|(client, text)| assert_eq!(read_client_file(&sandbox, client), *text));
    assert_eq!(read_entry(&sandbox, "cursor")["env"]["CLAUDE_PROJECT_DIR"], "${workspaceFolder}");
    assert_contains_all(
        &sandbox.run_expecting_failure(&["init", "--no-search", "--roots", "gone"]),
        &["gone does not exist"],
    );
}

#[test]
fn prints_entry_without_client_and_allows_missing_key() {
    let mock = Mock::start_openrouter(cite_error_lines);
    let sandbox = Sandbox::with_model(&mock);
    let output = sandbox.run_expecting_success(&["init"]);
    assert_contains_all(&output, &["\"mcpServers\"", BINARY, "\"CHEAP_EYES_OPENROUTER_KEY\": \"<fill in>\""]);
    sandbox.run_expecting_success(&["init", "--client", "claude-code", "--no-key", "--yes"]);
    assert!(!read_client_file(&sandbox, "claude-code").contains("OPENROUTER_KEY"));
}

#[test]
fn registers_npx_cache_copy_through_npx() {
    let sandbox = Sandbox::new();
    let cached = sandbox.write("_npx/1/keep", "").path("_npx/1/cheap-eyes");
    // Copied by another process: a file that this one has open for writing cannot be started.
    assert!(sandbox.create_program_command("cp").arg(BINARY).arg(&cached).status().unwrap().success());
    let succeeds =
        |arguments: &[&str]| sandbox.create_program_command(&cached).args(arguments).output().unwrap().status.success();
    assert!(succeeds(&["init", "--client", "cursor", "--no-search", "--yes"]));
    assert_eq!(read_entry(&sandbox, "cursor")["args"], json!(["-y", "cheap-eyes"]));
    assert!(!succeeds(&["hook", "install"]));
}

#[test]
fn writes_native_entries_for_gemini_opencode_and_codex() {
    let sandbox = Sandbox::new();
    write_client_file(&sandbox, "gemini-cli", r#"{"theme": "dark"}"#);
    write_client_file(
        &sandbox,
        "opencode",
        r#"{"mcp": {"cheap-eyes": {"command": ["npx", "-y", "cheap-eyes", "/notes"]}}}"#,
    );
    write_client_file(&sandbox, "codex", "[mcp_servers.cheap-eyes]\ncommand = \"cheap-eyes\"\nenv_vars = [\"MINE\"]\n");
    sandbox.run_expecting_success(&["init", "--no-search", "--yes", "--no-instructions"]);
    assert_eq!(read_entry(&sandbox, "gemini-cli")["command"], BINARY);
    let opencode: Value = serde_json::from_str(&read_client_file(&sandbox, "opencode")).unwrap();
    let entry = &opencode["mcp"]["cheap-eyes"];
    assert_eq!((&entry["type"], &entry["command"]), (&json!("local"), &json!([BINARY, "/notes"])));
    assert!(entry["environment"]["CHEAP_EYES_STATE_DIR"].is_string());
    assert_contains_all(
        &read_client_file(&sandbox, "codex"),
        &[r#"["MINE", "HTTPS_PROXY""#, r#"approval_mode = "approve""#],
    );
    assert!(!sandbox.get_home_directory().join(".gemini/GEMINI.md").exists());
}

#[test]
fn adds_instructions_once_and_updates_existing_section() {
    let sandbox = Sandbox::new();
    let path = sandbox.get_home_directory().join(".claude/CLAUDE.md");
    sandbox.write(path.to_str().unwrap(), "# Mine\r\nBe brief.");
    let init = ["init", "--client", "claude-code,opencode", "--no-search", "--yes"];
    sandbox.run_expecting_success(&init);
    let written = fs::read_to_string(&path).unwrap();
    assert!(written.starts_with("# Mine\r\nBe brief.\r\n\r\n<!-- cheap-eyes:start -->\r\n"), "{written}");
    assert!(
        !sandbox.get_home_directory().join(".config/opencode/AGENTS.md").exists(),
        "it would hide CLAUDE.md from OpenCode"
    );
    assert!(!sandbox.run_expecting_success(&init).contains("Instructions"));

    fs::write(&path, written.replace("triage", "outdated") + "More.\r\n").unwrap();
    sandbox.run_expecting_success(&init);
    assert_eq!(fs::read_to_string(&path).unwrap(), written + "More.\r\n");
    let instructions = include_str!("../../src/cli/init/instructions.md");
    assert!(include_str!("../../docs/agent-instructions.md").contains(instructions));
}
