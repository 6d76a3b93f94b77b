//! What an agent client shares and forbids: MCP roots, and Claude Code's rules and saved output.

#![cfg(unix)]

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::{Sandbox, assert_contains_all};

/// A client that offers roots, and starts the server in the home directory as VS Code does.
struct RootsClient {
    child: Child,
    messages: Lines<BufReader<ChildStdout>>,
    /// Whether it uses protocol 2026-07-28, which has no handshake and no requests from the server.
    is_stateless: bool,
}

impl RootsClient {
    fn start(sandbox: &Sandbox, is_stateless: bool) -> Self {
        let mut command = sandbox.create_command(&[]);
        let mut child = command
            .current_dir(sandbox.get_home_directory())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let messages = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut client = Self { child, messages, is_stateless };
        if !is_stateless {
            let params = json!({"protocolVersion": "2025-11-25", "capabilities": {"roots": {}},
                "clientInfo": {"name": "test", "version": "1"}});
            client.send_request(json!({"id": "start", "method": "initialize", "params": params}));
            client.send_message(json!({"method": "notifications/initialized"}));
        }
        client
    }

    fn send_message(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.child.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn send_request(&mut self, message: Value) -> Value {
        self.send_message(message);
        serde_json::from_str(&self.messages.next().unwrap().unwrap()).unwrap()
    }

    /// Calls `eyes_run` on `file`, and answers the server's request for roots with `uris`.
    fn run_grep(&mut self, file: &str, uris: &[&str]) -> String {
        let roots = json!({"roots": uris.iter().map(|uri| json!({"uri": uri})).collect::<Value>()});
        let mut params = json!({"name": "eyes_run", "arguments": build_grep_arguments(file)});
        if self.is_stateless {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": "2026-07-28",
                "io.modelcontextprotocol/clientCapabilities": {"roots": {}},
                "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
            });
        }
        let request = self.send_request(json!({"id": "first", "method": "tools/call", "params": params}));
        let reply = if self.is_stateless {
            assert_eq!(request["result"]["inputRequests"]["roots"]["method"], "roots/list", "{request}");
            params["inputResponses"] = json!({"roots": roots});
            self.send_request(json!({"id": "second", "method": "tools/call", "params": params}))
        } else {
            assert_eq!(request["method"], "roots/list", "{request}");
            self.send_request(json!({"id": request["id"], "result": roots}))
        };
        reply["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{reply}")).into()
    }
}

impl Drop for RootsClient {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

fn build_grep_arguments(file: &str) -> Value {
    json!({"mode": "grep", "files": [file], "grep": {"pattern": "needle"}})
}

#[test]
fn uses_current_client_roots_as_default_read_roots() {
    for is_stateless in [false, true] {
        let sandbox = Sandbox::new();
        sandbox.write("my app/a.log", "needle 1").write("other/b.log", "needle 2");
        let first = format!("file://{}", sandbox.path("my%20app").display());
        let second = format!("file://{}", sandbox.path("other").display());
        let home = format!("file://{}", sandbox.get_home_directory().display());
        let second_file = sandbox.path("other/b.log").display().to_string();
        let mut client = RootsClient::start(&sandbox, is_stateless);
        assert_contains_all(&client.run_grep("a.log", &[&first, "https://example.invalid/"]), &["needle 1"]);
        assert_contains_all(&client.run_grep(&second_file, &[&first, &home, "file:///"]), &["outside"]);
        assert_contains_all(&client.run_grep(&second_file, &[&first, &second]), &["needle 2"]);
        assert_contains_all(&client.run_grep(&second_file, &[&first]), &["outside"]);

        let sandbox = sandbox.with_config(json!({"read_roots": ["work/my app"]}));
        assert_contains_all(
            &RootsClient::start(&sandbox, is_stateless).run_grep(&second_file, &[&second]),
            &["outside"],
        );
    }
}

#[test]
fn extends_deny_list_with_claude_code_read_rules() {
    let sandbox = Sandbox::new().env("CLAUDECODE", "1");
    let absolute_rule = format!("Read(/{}/abs/*.log)", sandbox.path("").display());
    let project_rules = [
        "Read(./private/**)",
        "Read(*.dump)",
        "Read(/top.txt)",
        "Read(docs/hr/)",
        "Read({a,b}.txt)",
        "Read(odd[.txt)",
        "Read(!public.dump)",
        "Edit(open.txt)",
        "Read",
    ];
    sandbox.write(".claude/settings.json", format!("\u{feff}{}", json!({"permissions": {"deny": project_rules}})));
    sandbox.write(".claude/settings.local.json", json!({"permissions": {"ask": ["Read(asked.txt)"]}}).to_string());
    let user_rules = ["Read(~/work/diary.txt)", "Read(/open.txt)", &absolute_rule];
    sandbox.write("../.claude/settings.json", json!({"permissions": {"deny": user_rules}}).to_string());
    let denied = [
        "private/a.txt",
        "sub/private/b.txt",
        "sub/x.dump",
        "top.txt",
        "docs/hr/pay.csv",
        "{a,b}.txt",
        "odd[.txt",
        "asked.txt",
        "diary.txt",
        "abs/a.log",
    ];
    let allowed = ["open.txt", "sub/top.txt", "a.txt", "abs/a.txt"];
    for name in denied {
        sandbox.write(name, "needle confidential");
    }
    for name in allowed {
        sandbox.write(name, "needle");
    }
    let mut session = sandbox.start_server();
    // As arguments, names with braces or brackets are globs. The directory search below covers them.
    for name in denied.iter().filter(|name| !name.contains(['{', '['])) {
        assert_contains_all(
            &session.try_call_tool("eyes_run", build_grep_arguments(name)).unwrap_err(),
            &["deny list"],
        );
    }
    let reply = session.call("eyes_run", build_grep_arguments("."));
    assert_contains_all(&reply, &allowed);
    assert!(!reply.contains("confidential"), "{reply}");

    let from_subdirectory =
        sandbox.create_command(&["grep", "needle", "../docs/hr/pay.csv"]).current_dir(sandbox.path("sub")).output();
    assert_contains_all(&String::from_utf8_lossy(&from_subdirectory.unwrap().stderr), &["deny list"]);

    sandbox.write(".claude/settings.local.json", json!({"permissions": {"deny": ["Read(open.txt)"]}}).to_string());
    assert_contains_all(
        &session.try_call_tool("eyes_run", build_grep_arguments("open.txt")).unwrap_err(),
        &["deny list"],
    );
    let without_claude = sandbox.env("CLAUDECODE", "");
    assert_contains_all(
        &without_claude.start_server().call("eyes_run", build_grep_arguments("top.txt")),
        &["confidential"],
    );
}

#[test]
fn allows_claude_code_tool_output_and_denies_transcripts() {
    let sandbox = Sandbox::new().env("CLAUDECODE", "1");
    let project =
        sandbox.get_home_directory().join("work").to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let projects = format!("{}/.claude/projects", sandbox.get_home_directory().display());
    let mut session = sandbox.write("a.log", "needle").start_server();
    session.call("eyes_run", build_grep_arguments("a.log"));
    let saved = format!("{projects}/{project}/s1/tool-results/out.txt");
    sandbox.write(&saved, "needle saved");
    assert_contains_all(&session.call("eyes_run", build_grep_arguments(&saved)), &["needle saved"]);
    assert!(!session.call("eyes_run", build_grep_arguments(".")).contains("saved"));
    for path in [format!("{projects}/{project}/s1.jsonl"), format!("{projects}/other/s1/tool-results/out.txt")] {
        sandbox.write(&path, "needle");
        assert_contains_all(&session.try_call_tool("eyes_run", build_grep_arguments(&path)).unwrap_err(), &["outside"]);
    }
}
