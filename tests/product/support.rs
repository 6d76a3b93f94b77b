//! An isolated environment for the binary, and a minimal MCP client.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use eyes_mock::Mock;
use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_cheap-eyes");

/// Returns `path` in the test corpus next to the checkout. Tests that use it are `#[ignore]`d, and fail without it.
pub fn get_shared_path(path: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared").join(path);
    path.canonicalize().unwrap_or_else(|_| panic!("this test needs {}", path.display())).to_string_lossy().into()
}

/// A private working directory, config file and state directory, with no inherited environment.
pub struct Sandbox {
    home: tempfile::TempDir,
    env: Vec<(String, String)>,
    config: Value,
}

pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        std::fs::create_dir(home.path().join("work")).unwrap();
        Self { home, env: Vec::new(), config: json!({}) }.with_config(json!({}))
    }

    /// Creates a sandbox with an API key and the alias `fast`, served by `mock` as OpenRouter.
    pub fn with_model(mock: &Mock) -> Self {
        Self::new()
            .env("CHEAP_EYES_OPENROUTER_URL", &mock.url())
            .env("CHEAP_EYES_OPENROUTER_KEY", &["sk-or-v1-", &"7a".repeat(32)].concat())
            .with_config(json!({"models": {"fast": {"ids": [eyes_mock::MODEL]}}, "defaults": {"extract": "fast"}}))
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// Sets these top-level fields of the config file.
    pub fn with_config(mut self, fields: Value) -> Self {
        self.config.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        std::fs::write(self.get_config_path(), self.config.to_string()).unwrap();
        self
    }

    pub fn get_home_directory(&self) -> PathBuf {
        self.home.path().canonicalize().unwrap()
    }

    pub fn get_config_path(&self) -> PathBuf {
        self.get_home_directory().join("settings.json")
    }

    pub fn get_state_directory(&self) -> PathBuf {
        self.get_home_directory().join("state")
    }

    /// Returns the path of `name` in the working directory.
    pub fn path(&self, name: &str) -> PathBuf {
        self.get_home_directory().join("work").join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    /// Creates a command that runs `program` in this sandbox's directory and environment.
    pub fn create_program_command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("")).env_clear().env("HOME", self.get_home_directory());
        command.envs(std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "SystemRoot"));
        command
            .env("CHEAP_EYES_CONFIG", self.get_config_path())
            .env("CHEAP_EYES_STATE_DIR", self.get_state_directory());
        // An invalid default endpoint, so that no test can reach the real service.
        command.env("CHEAP_EYES_OPENROUTER_URL", "http://127.0.0.1:0/api/v1");
        command.envs(self.env.iter().cloned());
        command
    }

    pub fn create_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.create_program_command(BINARY);
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.run_with_input(arguments, b"")
    }

    pub fn run_with_input(&self, arguments: &[&str], input: &[u8]) -> Output {
        let mut command = self.create_command(arguments);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).ok();
        let output = child.wait_with_output().unwrap();
        let stdout = String::from_utf8(output.stdout).unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        Output { code: output.status.code(), stdout, stderr }
    }

    /// Asserts that the command exits with 0, and returns its standard output.
    #[track_caller]
    pub fn run_expecting_success(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert_eq!(output.code, Some(0), "{arguments:?}\n{}{}", output.stdout, output.stderr);
        output.stdout
    }

    /// Asserts that the command exits with 1, and returns its standard error.
    #[track_caller]
    pub fn run_expecting_failure(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert_eq!(output.code, Some(1), "{arguments:?}\n{}{}", output.stdout, output.stderr);
        output.stderr
    }

    /// Runs the command with `--json` and parses its output, ignoring the exit code.
    #[track_caller]
    pub fn run_and_parse_json(&self, arguments: &[&str]) -> Value {
        let output = self.run(&[arguments, &["--json"]].concat());
        serde_json::from_str(&output.stdout)
            .unwrap_or_else(|_| panic!("{arguments:?}\n{}{}", output.stdout, output.stderr))
    }

    /// Starts a stdio server and performs the MCP handshake.
    pub fn start_server(&self) -> Session {
        Session::start(self.create_command(&[]))
    }
}

/// Returns the line numbers in a `--json` result.
pub fn extract_line_numbers(result: &Value) -> Vec<u64> {
    result["lines"].as_array().unwrap().iter().map(|line| line["line"].as_u64().unwrap()).collect()
}

/// Returns the job id on the first line of `reply`.
pub fn parse_job_id(reply: &str) -> &str {
    reply.lines().next().unwrap().rsplit(' ').next().unwrap()
}

#[track_caller]
pub fn assert_contains_all(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is missing from:\n{text}");
    }
}

/// Polls until `condition` holds. The timeout only prevents a broken build from hanging.
#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "the condition did not hold within 60 s");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub struct Session {
    pub child: Child,
    replies: BufReader<ChildStdout>,
    request_count: u64,
}

impl Session {
    pub fn start(mut command: Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut session = Self { replies: BufReader::new(child.stdout.take().unwrap()), child, request_count: 0 };
        let client = json!({"name": "test", "version": "1"});
        session.call_method(
            "initialize",
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}),
        );
        session.send_message(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        session
    }

    pub fn send_message(&mut self, message: &Value) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    /// Sends a request without waiting for its reply, and returns its id.
    pub fn send_request(&mut self, method: &str, params: Value) -> u64 {
        self.request_count += 1;
        self.send_message(&json!({"jsonrpc": "2.0", "id": self.request_count, "method": method, "params": params}));
        self.request_count
    }

    pub fn read_message(&mut self) -> Value {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).expect("the server has ended, or wrote something other than JSON")
    }

    pub fn call_method(&mut self, method: &str, params: Value) -> Value {
        let id = self.send_request(method, params);
        std::iter::repeat_with(|| self.read_message()).find(|message| message["id"] == id).unwrap()["result"].take()
    }

    /// Calls `tool` and returns the text of its reply or error.
    pub fn try_call_tool(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let result = self.call_method("tools/call", json!({"name": tool, "arguments": arguments}));
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> String {
        self.try_call_tool(tool, arguments).unwrap()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
