//! The `hook` command: the hook that agent clients run, and its installation in their settings.
//!
//! The hook never rewrites a command and never answers `allow`, since either would bypass the user's permission rules.
//! After any error it prints nothing, which leaves the tool call and its output unchanged.

mod event;
mod install;
mod output;
mod redirect;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use clap::{Args, Subcommand};
use event::Event;
use serde_json::Value;

use super::CommandResult;

#[derive(Args)]
#[command(after_help = "With no command, this is the hook itself: it reads one event from standard input.")]
pub struct Hook {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Add the hook to a client's settings
    Install(install::InstallOptions),
    /// Remove the hook from a client's settings
    Remove(install::InstallOptions),
}

impl Hook {
    /// Installs or removes the hook, or handles one event if there is no subcommand.
    pub fn run(self) -> CommandResult {
        match self.action {
            Some(Action::Install(options)) => options.install_hooks(),
            Some(Action::Remove(options)) => options.remove(),
            None => Ok(handle_event()),
        }
    }
}

/// Reads one event from standard input, and prints the response, if any.
pub fn handle_event() -> ExitCode {
    if io::stdin().is_terminal() {
        eprintln!("this hook is run by an agent client; `cheap-eyes hook install` sets that up");
    } else if let Some(response) = Event::read(io::stdin().lock()).as_ref().and_then(build_response) {
        writeln!(io::stdout(), "{response}").ok();
    }
    ExitCode::SUCCESS
}

fn build_response(event: &Event) -> Option<Value> {
    match (event.hook_event_name.as_deref().unwrap_or("PreToolUse"), event.tool_name.as_str()) {
        ("PreToolUse", _) => redirect::redirect_read(event),
        ("PostToolUse", "Bash") => output::replace_claude_output(event),
        ("PostToolUseFailure", "Bash") => output::suggest_triage_pipe(event),
        ("AfterTool", "run_shell_command") => output::replace_gemini_output(event),
        ("tool.execute.after", "bash") => output::replace_opencode_output(event),
        _ => None,
    }
}

/// Whether the command line names `hook`. Clients take exit code 2, the usual one for bad usage, as "block this call".
pub fn is_hook_invocation() -> bool {
    std::env::args_os()
        .skip(1)
        .find(|argument| !argument.as_encoded_bytes().starts_with(b"-"))
        .is_some_and(|argument| argument == "hook")
}
