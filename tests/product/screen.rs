//! The screen commands: with no desktop, and on real windows through the rigs in tests/rigs.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Sandbox, Session, assert_contains_all};

fn list_tool_names(session: &mut Session) -> Vec<String> {
    let list = session.call_method("tools/list", json!({}));
    assert!(list.to_string().len() < 4500, "{}", list.to_string().len());
    list["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn lists_screen_tool_only_when_enabled() {
    let sandbox = Sandbox::new();
    assert!(!list_tool_names(&mut sandbox.start_server()).contains(&"screen_sight".into()));
    assert_eq!(sandbox.start_server().call_method("tools/call", json!({"name": "screen_sight"})), Value::Null);
    assert_eq!(list_tool_names(&mut Session::start(sandbox.create_command(&["screen", "mcp"]))), ["screen_sight"]);
    let write_roots = [sandbox.path("")];
    let sandbox = sandbox.with_config(json!({"screen": {"enabled": true}, "write_roots": write_roots}));
    assert_eq!(list_tool_names(&mut sandbox.start_server()), ["eyes_run", "eyes_result", "eyes_stats", "screen_sight"]);
}

#[test]
fn rejects_invalid_arguments_and_config_by_name() {
    let sandbox = Sandbox::new().with_config(json!({"screen": {"blocked_app": ["signal"]}}));
    let mut session = Session::start(sandbox.create_command(&["screen", "mcp"]));
    let mut refusal = |arguments| session.try_call_tool("screen_sight", arguments).unwrap_err();
    assert_contains_all(&refusal(json!({"region": [0, 0, 9, 9]})), &["region"]);
    assert_contains_all(&refusal(json!({"include_text": "no"})), &["include_text"]);
    assert_contains_all(&refusal(json!({})), &["blocked_app"]);
    assert_contains_all(&sandbox.run_expecting_failure(&["screen"]), &["blocked_app"]);
}

#[test]
#[cfg(target_os = "linux")]
fn reports_missing_desktop_in_each_interface_without_writing_files() {
    let sandbox = Sandbox::new();
    let why = ["no screen state available", "DISPLAY"];
    assert_contains_all(&sandbox.run_expecting_failure(&["screen"]), &why);
    assert_contains_all(&sandbox.run_with_input(&["screen", "serve"], b"{\"op\":\"digest\"}\n").stdout, &why);
    let mut session = Session::start(sandbox.create_command(&["screen", "mcp"]));
    assert_contains_all(&session.try_call_tool("screen_sight", json!({"budget": null})).unwrap_err(), &why);
    assert_eq!(
        std::fs::read_dir(sandbox.get_home_directory()).unwrap().count(),
        2,
        "the config and the working directory"
    );
}

#[test]
fn reads_port_token_from_file_or_generates_it() {
    let sandbox = Sandbox::new();
    let saved = "t0".repeat(8);
    sandbox.write("short", "abc").write("saved", format!("\u{feff}{saved}\r\n"));
    assert_contains_all(
        &sandbox.run_expecting_failure(&["screen", "serve", "--port", "0", "--token-file", "short"]),
        &["16 characters"],
    );
    for options in [&[][..], &["--token-file", "saved"]] {
        let mut command = sandbox.create_command(&["screen", "serve", "--port", "0"]);
        let mut server = command.args(options).stdout(Stdio::piped()).spawn().unwrap();
        let ready = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let ready: Value = serde_json::from_str(&ready).unwrap();
        let stop = |token: &str| {
            let mut stream = TcpStream::connect(format!("127.0.0.1:{}", ready["port"])).unwrap();
            writeln!(stream, "{}", json!({"op": "stop", "token": token})).unwrap();
            serde_json::from_reader::<_, Value>(stream).unwrap()["ok"] == true
        };
        let stopped = [stop("a guess"), stop(ready["token"].as_str().unwrap_or(&saved))];
        if !stopped.contains(&true) {
            server.kill().unwrap();
        }
        assert_eq!((stopped, server.wait().unwrap().code()), ([false, true], Some(0)));
        assert_eq!(ready["token"].is_string(), options.is_empty());
    }
}

#[cfg(target_os = "linux")]
fn run_script_on_x11(script: &str) {
    let rigs = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/rigs");
    let sandbox = Sandbox::new();
    let mut rig = sandbox.create_program_command(rigs.join("desktop.sh"));
    rig.args(["x11", "/usr/bin/python3", "-B"]).arg(rigs.join(script)).arg(crate::support::BINARY);
    let output = rig.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(!sandbox.get_state_directory().exists());
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs Xvfb, Openbox and GTK: see tests/rigs/desktop.sh"]
fn summarizes_real_gtk_windows() {
    run_script_on_x11("check_gtk.py");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs Xvfb, Openbox and GTK: see tests/rigs/desktop.sh"]
fn never_shows_password_through_any_interface_or_option() {
    run_script_on_x11("check_commands.py");
}
