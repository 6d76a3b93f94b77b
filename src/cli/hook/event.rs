//! The event that a client sends to the hook. The clients share one layout, and differ in `tool_response`.

use std::io::Read;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

/// Gemini CLI sends a command's whole output, twice.
const MAX_EVENT_BYTES: u64 = 256 << 20;

/// The members of an event that the hook uses. All others are skipped without being copied.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Event {
    pub hook_event_name: Option<String>,
    pub session_id: String,
    pub cwd: PathBuf,
    /// Set inside a subagent of Claude Code, which may have no MCP tools.
    pub agent_id: Option<Value>,
    pub tool_name: String,
    pub tool_input: Value,
    pub tool_response: ToolResponse,
    /// Claude Code: the exit code and truncated output of a failed command.
    pub error: String,
    /// Claude Code: whether the user interrupted the failed command.
    pub is_interrupt: bool,
}

/// The result of a shell tool.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ToolResponse {
    /// Claude Code and OpenCode: the file with the whole output, if it was truncated.
    #[serde(alias = "outputPath")]
    pub persisted_output_path: Option<PathBuf>,
    /// Claude Code: the client's own notices. The command's standard error is part of the output.
    pub stderr: String,
    pub interrupted: bool,
    pub is_image: bool,
    /// OpenCode: the exit code, which is missing after a timeout.
    pub exit: Option<i64>,
    /// Gemini CLI: the whole output, followed by status lines.
    pub llm_content: String,
}

impl Event {
    /// Parses one event. Returns `None` if `input` has another shape.
    pub fn read(input: impl Read) -> Option<Self> {
        let mut bytes = Vec::new();
        input.take(MAX_EVENT_BYTES).read_to_end(&mut bytes).ok()?;
        serde_json::from_slice(&bytes).ok()
    }
}
