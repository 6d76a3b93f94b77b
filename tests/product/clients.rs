//! The official MCP client, the conformance suite and four agent clients against the binary. `.ci/run` installs them.

use eyes_mock::{Mock, Reply};
use serde_json::{Value, json};

use crate::http::HttpServer;
use crate::support::{BINARY, Sandbox, assert_contains_all, get_shared_path};

fn read_required_variable(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("this test needs {variable}; see .ci/run"))
}

/// The replies that the official Python client gets. `server` is a URL, or a directory to serve on stdio.
pub fn call_with_official_client(sandbox: &Sandbox, server: &str, era: &str, calls: &[Value]) -> Vec<String> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rigs/mcp_client.py");
    let mut command = sandbox.create_program_command(read_required_variable("RIG_PYTHON"));
    let output = command.args(["-B", script, BINARY, server, era, &json!(calls).to_string()]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let mut report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["version"], if era == "legacy" { "2025-11-25" } else { "2026-07-28" });
    serde_json::from_value(report["replies"].take()).unwrap()
}

#[test]
#[ignore = "needs ../shared and the Python MCP client"]
fn serves_official_client_over_both_transports_and_protocol_versions() {
    let mock = Mock::start_openrouter(|call| Reply::text(call.cite_matching_lines(|item| item.contains("Accepted"))));
    let sandbox = Sandbox::with_model(&mock);
    let files = get_shared_path("corpus/reading/files");
    let server = HttpServer::start(&sandbox, &files);
    let url = format!("http://{}{}", server.address, server.path);
    let job =
        |model| json!({"task": "who got in?", "keywords": ["accepted"], "files": ["openssh.log"], "model": model});
    for (target, era) in [(&files, "legacy"), (&files, "auto"), (&url, "legacy"), (&url, "auto")] {
        let replies = call_with_official_client(&sandbox, target, era, &[job("builtin"), job("fast")]);
        for reply in &replies {
            assert_contains_all(reply, &["L956", "Accepted password for fztu from 119.137.62.142"]);
        }
        let (_, picked_lines) = replies[1].split_once("--- source text").unwrap();
        assert!(!picked_lines.contains("Failed password"), "{}", replies[1]);
    }
}

#[test]
#[ignore = "needs Node and the MCP conformance suite"]
fn passes_generic_conformance_scenarios() {
    let sandbox = Sandbox::new();
    let server = HttpServer::start(&sandbox, ".");
    let url = format!("http://{}{}", server.address, server.path);
    let node = read_required_variable("RIG_NODE");
    let suite = read_required_variable("RIG_CONFORMANCE");
    let needs_fixture_tools = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rigs/conformance-expected.yml");
    let current = ["tools-list", "http-header-validation", "dns-rebinding-protection", "caching", "server-stateless"];
    let handshake = ["server-initialize", "ping", "tools-list"];
    for (scenario, version) in
        current.map(|name| (name, "2026-07-28")).into_iter().chain(handshake.map(|name| (name, "2025-11-25")))
    {
        let mut command = sandbox.create_program_command(&node);
        command.args([&suite, "server", "--url", &url, "--scenario", scenario, "--spec-version", version]);
        let output = command.args(["--expected-failures", needs_fixture_tools]).output().unwrap();
        assert!(
            output.status.success(),
            "{scenario}: {}{}",
            String::from_utf8_lossy(&output.stdout),
            String::from_utf8_lossy(&output.stderr)
        );
    }
}

/// Runs a real agent client, isolated from the network, against a scripted model.
fn check_agent_client(name: &str) {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rigs/check_agent.py");
    let modules = read_required_variable("RIG_AGENT_MODULES");
    let output =
        Sandbox::new().create_program_command("python3").args(["-B", script, BINARY, &modules, name]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
#[ignore = "needs the agent clients and network namespaces"]
fn runs_job_and_hook_under_claude_code_with_deny_rules() {
    check_agent_client("claude-code");
}

#[test]
#[ignore = "needs the agent clients and network namespaces"]
fn runs_job_under_codex_without_prompt() {
    check_agent_client("codex");
}

#[test]
#[ignore = "needs the agent clients and network namespaces"]
fn runs_job_and_hook_under_gemini_cli() {
    check_agent_client("gemini-cli");
}

#[test]
#[ignore = "needs the agent clients and network namespaces"]
fn runs_job_and_hook_under_opencode() {
    check_agent_client("opencode");
}

fn has_type_list(value: &Value) -> bool {
    value.as_object().is_some_and(|members| value["type"].is_array() || members.values().any(has_type_list))
}

#[test]
fn fits_tool_list_and_instructions_within_client_limits() {
    let sandbox = Sandbox::new().with_config(json!({"write_roots": ["work"], "screen": {"enabled": true}}));
    let mut session = sandbox.write("a.log", "needle").start_server();
    let list = session.call_method("tools/list", json!({}));
    assert!(list.to_string().len() < 4500, "{}", list.to_string().len());
    assert!(!list["tools"].as_array().unwrap().iter().any(has_type_list), "{list}");
    let call = json!({"files": ["a.log#L1"], "wait_for_previous": true});
    assert_contains_all(&session.call("eyes_run", call), &["needle"]);

    let params =
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params});
    let reply: Value =
        serde_json::from_str(&sandbox.run_with_input(&[], format!("{request}\n").as_bytes()).stdout).unwrap();
    let first_paragraph = reply["result"]["instructions"].as_str().unwrap().lines().next().unwrap();
    assert!(first_paragraph.len() <= 250, "{}", first_paragraph.len());
    assert_contains_all(first_paragraph, &["triage", "sql", "FILE#NAME"]);
}
