//! The output hook, on events in each client's format. `clients.rs` runs it inside the real clients.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Sandbox, assert_contains_all};

const ERROR_LINE: &str = "src/ledger.c:88:5: error: 'balance' undeclared";
const SECRET: &str = "correct-horse-9";

fn build_long_output() -> String {
    let progress: String = (0..1500).map(|index| format!("compiling build/module_{index}.o\n")).collect();
    format!("{progress}{ERROR_LINE} with password={SECRET}\n{progress}")
}

#[track_caller]
fn run_hook(sandbox: &Sandbox, event: &Value) -> Option<Value> {
    let output = sandbox.run_with_input(&["hook"], event.to_string().as_bytes());
    assert_eq!((output.code, output.stderr.as_str()), (Some(0), ""));
    for forbidden in [SECRET, "updatedInput", "\"allow\""] {
        assert!(!output.stdout.contains(forbidden), "{}", output.stdout);
    }
    (!output.stdout.is_empty()).then(|| serde_json::from_str(&output.stdout).unwrap())
}

fn build_claude_event(response: Value) -> Value {
    json!({"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "make"}, "tool_response": response})
}

fn build_gemini_event(sandbox: &Sandbox, output: &str) -> Value {
    let content =
        format!("<untrusted_context>\nOutput: {output}\nExit Code: 3\nProcess Group PGID: 7\n</untrusted_context>");
    json!({"hook_event_name": "AfterTool", "tool_name": "run_shell_command", "cwd": sandbox.path(""),
        "tool_response": {"llmContent": content, "returnDisplay": output}})
}

#[test]
fn replaces_truncated_output_with_stored_masked_triage() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("../saved.txt", build_long_output()).path("../saved.txt");
    let claude_event = build_claude_event(json!({"stdout": "compiling", "stderr": "", "persistedOutputPath": path}));
    let opencode_event = json!({"hook_event_name": "tool.execute.after", "tool_name": "bash",
        "tool_response": {"outputPath": path, "exit": 3}});
    let replacements = [
        run_hook(&sandbox, &claude_event).unwrap()["hookSpecificOutput"]["updatedToolOutput"]["stdout"].take(),
        run_hook(&sandbox, &build_gemini_event(&sandbox, &build_long_output())).unwrap()["reason"].take(),
        run_hook(&sandbox, &opencode_event).unwrap()["output"].take(),
    ];
    fs::remove_file(path).unwrap();
    let mut session = sandbox.start_server();
    for (index, replacement) in replacements.iter().enumerate() {
        let text = replacement.as_str().unwrap();
        assert_contains_all(text, &[&format!("L1501| {ERROR_LINE}")]);
        assert_eq!(text.contains("Exit Code: 3"), index > 0, "{text}");
        let id = text.lines().find_map(|line| line.strip_prefix("eyes_run result: ")).unwrap();
        assert_contains_all(
            &session.call("eyes_result", json!({"id": id, "select": "L1"})),
            &["L1| compiling build/module_0.o"],
        );
    }
}

#[test]
fn preserves_untruncated_output() {
    let sandbox = Sandbox::new();
    let events = [
        build_claude_event(json!({"stdout": "error: x\n".repeat(3000), "stderr": ""})),
        build_claude_event(json!("a string")),
        json!({"hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "error": "Exit code 1\nerror: x"}),
        json!({"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": {"file_path": "big.log"}}),
        build_gemini_event(&sandbox, "error: x"),
        // 90,000 bytes, but 30,000 characters.
        build_gemini_event(&sandbox, &"字".repeat(30_000)),
    ];
    for event in &events {
        assert_eq!(run_hook(&sandbox, event), None);
    }
    for limit in [0, 500_000] {
        sandbox.write(".gemini/settings.json", json!({"tools": {"truncateToolOutputThreshold": limit}}).to_string());
        assert_eq!(run_hook(&sandbox, &build_gemini_event(&sandbox, &build_long_output())), None);
    }
    assert!(!sandbox.get_state_directory().exists(), "the hook opens no database");
}

#[test]
fn preserves_output_on_any_error() {
    let sandbox = Sandbox::new();
    let event = build_claude_event(json!({"persistedOutputPath": sandbox.path("saved.txt")}));
    assert_eq!(run_hook(&sandbox, &event), None, "the file is missing");
    sandbox.write("saved.txt", build_long_output());
    fs::write(sandbox.get_config_path(), "{").unwrap();
    assert_eq!(run_hook(&sandbox, &event), None, "the config is invalid");
    fs::write(sandbox.get_config_path(), "{}").unwrap();
    fs::write(sandbox.get_state_directory(), "not a directory").unwrap();
    assert_eq!(run_hook(&sandbox, &event), None, "the result cannot be stored");
}

#[test]
fn adds_one_advice_line_for_failed_command_with_truncated_output() {
    let error = format!("Exit code 3\n{0}\n\n... [20012 characters truncated] ...\n\n{0}", "line\n".repeat(1000));
    let event = json!({"hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "error": error});
    let response = run_hook(&Sandbox::new(), &event).unwrap();
    let context = response["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
    assert_contains_all(context, &["set -o pipefail", " triage`"]);
    assert_eq!(context.lines().count(), 1);
}

#[test]
fn installs_gemini_and_opencode_hooks_idempotently_and_reversibly() {
    let sandbox = Sandbox::new();
    let original = "{\n  // mine\n  \"theme\": \"dark\"\n}\n";
    sandbox.write(".gemini/settings.json", original);
    let options = ["--client", "gemini-cli,opencode", "--project"];
    let install = [&["hook", "install"][..], &options].concat();
    assert_eq!(sandbox.run_expecting_success(&install).matches("Installed").count(), 2);
    assert_eq!(sandbox.run_expecting_success(&install).matches("already").count(), 2);
    assert_eq!(
        sandbox.run_expecting_success(&[&["hook", "remove"][..], &options].concat()).matches("Removed").count(),
        2
    );
    assert_eq!(fs::read_to_string(sandbox.path(".gemini/settings.json")).unwrap(), original);
    assert!(!sandbox.path(".opencode/plugins/cheap-eyes.js").exists());

    sandbox.write(".opencode/plugins/cheap-eyes.js", "// mine");
    assert_contains_all(&sandbox.run_expecting_failure(&install), &["was not written by"]);
}
