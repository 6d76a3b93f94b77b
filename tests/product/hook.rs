//! The hook that redirects big reads, and its installation in Claude Code's settings.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Sandbox, assert_contains_all};

fn build_large_text() -> String {
    "a line of text, with a 字 in it\n".repeat(2000)
}

fn create_sandbox_with_large_log() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("big.log", build_large_text());
    sandbox
}

fn build_read_event(sandbox: &Sandbox, name: &str) -> Value {
    json!({"session_id": "s1", "cwd": sandbox.path(""), "tool_name": "Read", "tool_input": {"file_path": sandbox.path(name)}})
}

fn build_bash_event(sandbox: &Sandbox, command: &str) -> Value {
    json!({"session_id": command, "cwd": sandbox.path(""), "tool_name": "Bash", "tool_input": {"command": command}})
}

/// The reason, if the call is denied. Any other output or exit code fails the test.
#[track_caller]
fn get_denial_reason(sandbox: &Sandbox, event: &Value) -> Option<String> {
    let output = sandbox.run_with_input(&["hook"], event.to_string().as_bytes());
    assert_eq!((output.code, output.stderr.as_str()), (Some(0), ""));
    if output.stdout.is_empty() {
        return None;
    }
    let answer = &serde_json::from_str::<Value>(&output.stdout).unwrap()["hookSpecificOutput"];
    assert_eq!((&answer["hookEventName"], &answer["permissionDecision"]), (&json!("PreToolUse"), &json!("deny")));
    Some(answer["permissionDecisionReason"].as_str().unwrap().into())
}

#[test]
fn allows_second_read_of_file() {
    let sandbox = create_sandbox_with_large_log();
    let mut event = build_read_event(&sandbox, "big.log");
    assert_contains_all(
        &get_denial_reason(&sandbox, &event).unwrap(),
        &["big.log (65 KB)", "eyes_run", "repeat this same call"],
    );
    assert_eq!(get_denial_reason(&sandbox, &event), None);
    assert_eq!(get_denial_reason(&sandbox, &event), None);
    event["session_id"] = "s2".into();
    assert!(get_denial_reason(&sandbox, &event).is_some());
    let stored: Vec<_> =
        fs::read_dir(sandbox.get_state_directory()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(stored, ["hook"], "the hook opens no database");
}

#[test]
fn allows_read_for_subagent_or_invalid_config() {
    let sandbox = create_sandbox_with_large_log();
    let mut in_subagent = build_read_event(&sandbox, "big.log");
    in_subagent["agent_id"] = "a1".into();
    assert_eq!(get_denial_reason(&sandbox, &in_subagent), None);
    for broken in ["{", r#"{"hook": {"max_bytes": "big"}}"#] {
        fs::write(sandbox.get_config_path(), broken).unwrap();
        assert_eq!(get_denial_reason(&sandbox, &build_read_event(&sandbox, "big.log")), None);
    }
}

#[test]
fn allows_read_when_denial_cannot_be_recorded() {
    let sandbox = create_sandbox_with_large_log();
    fs::write(sandbox.get_state_directory(), "a file where the directory should be").unwrap();
    assert_eq!(get_denial_reason(&sandbox, &build_read_event(&sandbox, "big.log")), None);
}

#[test]
fn allows_ranges_images_small_files_and_inaccessible_files() {
    let sandbox = create_sandbox_with_large_log();
    for (option, value) in [("offset", json!(0)), ("limit", json!(200)), ("allow_large", json!(true))] {
        let mut event = build_read_event(&sandbox, "big.log");
        event["tool_input"][option] = value;
        assert_eq!(get_denial_reason(&sandbox, &event), None, "{option}");
    }
    sandbox.write("small.log", "short").write("photo.png", [0x89, 0, 0xff].repeat(20_000));
    for name in ["logo.SVG", "study.ipynb", ".env", "node_modules/a.js", "../outside.log"] {
        assert_eq!(
            get_denial_reason(sandbox.write(name, build_large_text()), &build_read_event(&sandbox, name)),
            None,
            "{name}"
        );
    }
    for name in ["small.log", "photo.png", "missing.log", ""] {
        assert_eq!(get_denial_reason(&sandbox, &build_read_event(&sandbox, name)), None, "{name}");
    }
    let sandbox = sandbox.with_config(json!({"hook": {"max_bytes": 4}}));
    assert!(get_denial_reason(&sandbox, &build_read_event(&sandbox, "small.log")).is_some());
}

#[test]
fn redirects_only_simple_cat_command_with_untruncated_output() {
    let sandbox = create_sandbox_with_large_log().with_config(json!({"hook": {"max_bytes": 10_000}}));
    assert_eq!(
        get_denial_reason(&sandbox, &build_bash_event(&sandbox, "cat ././big.log")),
        None,
        "Claude Code truncates this itself"
    );
    let text = "a line\n".repeat(2000);
    sandbox.write("big.log", &text).write("my notes.txt", &text).write("small.log", "short");
    for command in ["cat big.log", "cat -n small.log ./big.log\n", "cat 'my notes.txt' big.log", r"cat my\ notes.txt"] {
        assert!(get_denial_reason(&sandbox, &build_bash_event(&sandbox, command)).is_some(), "{command}");
        assert_eq!(get_denial_reason(&sandbox, &build_bash_event(&sandbox, command)), None, "{command}");
    }
    for command in
        ["cat big.log | head", "cat big.log > copy", "cat big.log && ls", "wc big.log", "cat", "cat 'big", ""]
    {
        assert_eq!(get_denial_reason(&sandbox, &build_bash_event(&sandbox, command)), None, "{command}");
    }
}

#[test]
fn adapts_advice_to_claude_code_limits_and_rules() {
    let sandbox = create_sandbox_with_large_log();
    let reason = get_denial_reason(
        sandbox.write("huge.log", build_large_text().repeat(5)),
        &build_read_event(&sandbox, "huge.log"),
    )
    .unwrap();
    assert!(reason.contains("in ranges") && !reason.contains("repeat this same call"), "{reason}");
    sandbox.write(".claude/settings.json", r#"{"permissions": {"deny": ["Read(big.log)"]}}"#);
    assert_eq!(get_denial_reason(&sandbox, &build_read_event(&sandbox, "big.log")), None);
}

#[test]
fn never_blocks_on_invalid_input_or_arguments() {
    let sandbox = Sandbox::new();
    for input in [&b""[..], b"{", b"[]", b"\xff\xfe", br#"{"tool_name": "Read", "tool_input": 3}"#] {
        let output = sandbox.run_with_input(&["hook"], input);
        assert_eq!((output.code, output.stdout.as_str()), (Some(0), ""));
    }
    for arguments in [&["hook", "--bad"][..], &["hook", "instal"], &["hook", "install", "x"], &["--bad", "hook"]] {
        assert_contains_all(&sandbox.run_expecting_failure(arguments), &["Usage"]);
    }
    assert_eq!(sandbox.run(&["grep", "--bad", "hook"]).code, Some(2));
}

fn create_sandbox_with_settings(text: &str) -> (Sandbox, PathBuf) {
    let sandbox = Sandbox::new();
    let path = sandbox.write("claude/settings.json", text).path("claude/settings.json");
    (sandbox.env("CLAUDE_CONFIG_DIR", &path.parent().unwrap().to_string_lossy()), path)
}

#[test]
fn installs_idempotently_and_restores_file_on_removal() {
    let others = r#"{
    "model": "opus",
    "hooks": {
        "PreToolUse": [
            { "matcher": "Bash", "hooks": [{ "type": "command", "command": "audit hook" }] }
        ]
    }
}
"#;
    for before in [others, &others.replace('\n', "\r\n"), "\u{feff}{\n  \"model\": \"opus\"\n}\n"] {
        let (sandbox, path) = create_sandbox_with_settings(before);
        assert_contains_all(&sandbox.run_expecting_success(&["hook", "install"]), &["Installed", "Read|Bash"]);
        let installed = fs::read_to_string(&path).unwrap();
        assert_contains_all(&sandbox.run_expecting_success(&["hook", "install"]), &["already"]);
        assert_eq!(fs::read_to_string(&path).unwrap(), installed);

        let settings: Value = serde_json::from_str(installed.trim_start_matches('\u{feff}')).unwrap();
        let hook = &settings["hooks"]["PreToolUse"].as_array().unwrap().last().unwrap()["hooks"][0];
        assert_eq!(hook["args"], json!(["hook"]));
        assert!(
            sandbox
                .create_program_command(hook["command"].as_str().unwrap())
                .arg("hook")
                .output()
                .unwrap()
                .status
                .success()
        );

        assert_contains_all(&sandbox.run_expecting_success(&["hook", "remove"]), &["Removed"]);
        assert_eq!(fs::read_to_string(&path).unwrap(), before);
        assert_contains_all(&sandbox.run_expecting_success(&["hook", "remove"]), &["is not in"]);
    }
}

#[test]
fn replaces_node_hook_and_preserves_other_hooks() {
    let old = json!({"type": "command", "command": r#"node "C:\npm\cheap-eyes\hooks\block-large-reads.js""#});
    let neighbour = json!({"type": "command", "command": "audit"});
    let before = json!({"hooks": {"PreToolUse": [{"matcher": "Read", "hooks": [old, neighbour]}]}});
    let (sandbox, path) = create_sandbox_with_settings(&before.to_string());
    sandbox.run_expecting_success(&["hook", "install"]);
    let groups = &serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap()["hooks"]["PreToolUse"];
    assert_eq!((&groups[0]["hooks"], &groups[1]["matcher"]), (&json!([neighbour]), &json!("Read|Bash")));
}

#[test]
fn isolates_project_settings_and_preserves_invalid_file() {
    let sandbox = Sandbox::new();
    sandbox.run_expecting_success(&["hook", "remove", "--project"]);
    assert!(!sandbox.path(".claude").exists());
    sandbox.run_expecting_success(&["hook", "install", "--project"]);
    assert_contains_all(&fs::read_to_string(sandbox.path(".claude/settings.json")).unwrap(), &["PreToolUse"]);
    for broken in ["{\"model\": ", "[]", r#"{"hooks": 3}"#, r#"{"hooks": {"PreToolUse": {}}}"#] {
        sandbox.write(".claude/settings.json", broken);
        assert_contains_all(&sandbox.run_expecting_failure(&["hook", "install", "--project"]), &["settings.json"]);
        assert_eq!(fs::read_to_string(sandbox.path(".claude/settings.json")).unwrap(), broken);
    }
}
