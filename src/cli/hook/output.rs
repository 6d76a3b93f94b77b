//! Replaces shell output that the client would truncate with a masked triage of all of it.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::event::Event;
use crate::cli::program::{NAME, Program};
use crate::client_settings::{get_gemini_directory, read_json_file};

/// The default of Gemini CLI's `tools.truncateToolOutputThreshold`, in UTF-16 code units.
const GEMINI_MAX_OUTPUT_LENGTH: usize = 40_000;
/// The lines that Gemini CLI appends to a command's output, from last to first.
const GEMINI_STATUS_PREFIXES: [&str; 4] = ["Process Group PGID: ", "Background PIDs: ", "Signal: ", "Exit Code: "];
/// Claude Code truncates the output of a failed command to about this many characters.
const CLAUDE_MAX_ERROR_LENGTH: usize = 10_000;

enum CommandOutput<'a> {
    SavedFile(&'a Path),
    Text(&'a str),
}

/// Handles Claude Code's `PostToolUse`, which it sends only for commands that succeeded.
pub fn replace_claude_output(event: &Event) -> Option<Value> {
    let response = &event.tool_response;
    let path = response.persisted_output_path.as_deref().filter(|_| !response.interrupted && !response.is_image)?;
    let output = json!({
        "stdout": build_replacement(CommandOutput::SavedFile(path), &[])?,
        "stderr": crate::mask_with_defaults(&response.stderr).into_string(),
        "interrupted": false,
    });
    Some(json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": output}}))
}

/// Handles Claude Code's `PostToolUseFailure`, in which a hook can neither see the whole output nor replace it.
pub fn suggest_triage_pipe(event: &Event) -> Option<Value> {
    let is_truncated = event.error.len() >= CLAUDE_MAX_ERROR_LENGTH && event.error.contains(" truncated] ...");
    if !is_truncated || event.is_interrupt {
        return None;
    }
    let context = format!(
        "cheap-eyes: this output was truncated and may lack the cause; if the command is safe to repeat, run \
         `set -o pipefail; COMMAND 2>&1 | {} triage` to get the failures from all of it.",
        format_program_name()?
    );
    Some(json!({"hookSpecificOutput": {"hookEventName": "PostToolUseFailure", "additionalContext": context}}))
}

/// Handles Gemini CLI's `AfterTool`. There, `deny` is the only way to replace a result; the command has already run.
pub fn replace_gemini_output(event: &Event) -> Option<Value> {
    let content = &event.tool_response.llm_content;
    // No text has more UTF-16 code units than bytes, so short output needs neither counting nor the settings.
    if content.len() <= GEMINI_MAX_OUTPUT_LENGTH || content.encode_utf16().count() <= read_gemini_limit(&event.cwd)? {
        return None;
    }
    let (output, status_lines) = parse_gemini_content(content)?;
    Some(json!({"decision": "deny", "reason": build_replacement(CommandOutput::Text(output), &status_lines)?}))
}

/// Handles the event that our OpenCode plugin sends for truncated output.
pub fn replace_opencode_output(event: &Event) -> Option<Value> {
    let response = &event.tool_response;
    let output = CommandOutput::SavedFile(response.persisted_output_path.as_deref()?);
    Some(json!({"output": build_replacement(output, &[&format!("Exit Code: {}", response.exit?)])?}))
}

/// Returns the length above which Gemini CLI truncates, or `None` if the user has turned truncation off.
fn read_gemini_limit(project: &Path) -> Option<usize> {
    let configured = [project.join(".gemini"), get_gemini_directory()].iter().find_map(|directory| {
        read_json_file(&directory.join("settings.json"))?["tools"]["truncateToolOutputThreshold"].as_f64()
    });
    match configured {
        Some(limit) => (limit > 0.0).then_some(limit as usize),
        None => Some(GEMINI_MAX_OUTPUT_LENGTH),
    }
}

/// Separates a command's output from the status lines. Returns `None` for a command that was cancelled.
fn parse_gemini_content(content: &str) -> Option<(&str, Vec<&str>)> {
    let content = match content.strip_suffix("\n</untrusted_context>") {
        Some(wrapped) => wrapped.split_once('\n')?.1,
        None => content,
    };
    let mut output = content.strip_prefix("Output: ")?;
    let mut status_lines = Vec::new();
    for prefix in GEMINI_STATUS_PREFIXES {
        if let Some((rest, line)) = output.rsplit_once('\n')
            && line.strip_prefix(prefix).is_some_and(is_status_value)
        {
            status_lines.insert(0, line);
            output = rest;
        }
    }
    if !status_lines.iter().any(|line| line.starts_with("Exit Code") || line.starts_with("Signal")) {
        status_lines.insert(0, "Exit Code: 0");
    }
    Some((output, status_lines))
}

/// Status lines bypass the masker, so they may hold only short numbers or a signal's name.
fn is_status_value(value: &str) -> bool {
    value.split(", ").all(|item| item.parse::<i32>().is_ok() || item.starts_with("SIG") && item.len() <= 9)
}

/// Builds the text that the agent receives in place of `output`.
fn build_replacement(output: CommandOutput<'_>, status_lines: &[&str]) -> Option<String> {
    let triage = run_triage(&output)?;
    let id = triage.lines().next()?.strip_prefix("eyes_run result: ")?;
    let mut lines = vec![
        "cheap-eyes: the command ran. Its output was too long to show, so this is a triage of all of it.".to_owned(),
    ];
    lines.extend(status_lines.iter().map(|line| line.to_string()));
    lines.push(triage.trim_end().into());
    lines.push(format!(
        "For other lines, call eyes_result {{id, select}} with `L1-L80` or `has \"text\"`, or run `{} result {id} --select L1-L80`.",
        format_program_name()?
    ));
    if let CommandOutput::SavedFile(path) = output {
        lines.push(format!("The client saved the unmasked output in {}", path.display()));
    }
    Some(lines.join("\n"))
}

/// Runs `cheap-eyes triage` in a child process, so that a crash there is an ordinary error here. Text from standard
/// input is stored with the result, so its id works in a server with any read roots.
fn run_triage(output: &CommandOutput<'_>) -> Option<String> {
    let stdin = match output {
        CommandOutput::SavedFile(path) => File::open(path).ok()?.into(),
        CommandOutput::Text(_) => Stdio::piped(),
    };
    let mut command = Command::new(std::env::current_exe().ok()?);
    command.arg("triage").stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().ok()?;
    let is_written = match (output, child.stdin.take()) {
        (CommandOutput::Text(text), Some(mut pipe)) => pipe.write_all(text.as_bytes()).is_ok(),
        _ => true,
    };
    let result = child.wait_with_output().ok()?;
    let triage = String::from_utf8(result.stdout).ok()?;
    let is_stored = !triage.lines().any(|line| line.starts_with("store: [not_stored]"));
    tracing::debug!(is_written, is_stored, exit_code = result.status.code(), "ran triage for the hook");
    (is_written && is_stored && result.status.success()).then_some(triage)
}

/// Returns this program as the agent's shell can start it.
fn format_program_name() -> Option<String> {
    match Program::from_current_process().ok()? {
        Program::OnPath(_) => Some(NAME.into()),
        Program::AbsolutePath(path) => Some(shlex::try_quote(&path).ok()?.into()),
        Program::NpxCache => Some(format!("npx -y {NAME}")),
    }
}
