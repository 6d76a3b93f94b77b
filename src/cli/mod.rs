//! The command line. Each command's arguments live beside the code that runs it.

mod bench;
mod check_config;
mod edit;
mod error;
mod hook;
mod init;
mod jobs;
mod models;
mod program;
mod result;
mod screen;
mod serve;
mod set;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};
use eyes_engine::Engine;
use eyes_engine::request::StatsRequest;
use eyes_engine::settings::{CallerKind, ClientScope, Config};

use self::error::CommandError;
use crate::claude_code;

const EXAMPLES: &str = "Examples:
  cheap-eyes run \"why did the upload fail?\" app.log
  cheap-eyes grep -i \"timeout|refused\" logs/ -C 1
  cheap-eyes outline app.log.2.gz
  cheap-eyes ~/projects /var/log          serve MCP on stdio, reading only these directories";

/// Reads big logs, documents, web pages and code for an AI agent: secrets masked, every line checked.
#[derive(Parser)]
#[command(name = "cheap-eyes", version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
struct Arguments {
    /// Log decisions to standard error; CHEAP_EYES_LOG=debug does the same
    #[arg(long, global = true)]
    verbose: bool,
    /// With no command: serve MCP on stdio, with these directories as the read roots
    #[arg(value_name = "DIR")]
    roots: Vec<PathBuf>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Find, draft, propose edits or fill a schema from files, directories, globs or URLs
    Run(jobs::Run),
    /// Show what failed in build, test or service output; reads standard input if no file is named
    Triage(jobs::Triage),
    /// Count, rank and correlate with SQL over logs, tables and JSON
    Query(jobs::Query),
    /// Search masked text, documents and compressed logs
    Grep(jobs::Grep),
    /// Show what files hold: a log's groups, a document's headings
    Outline(jobs::Outline),
    /// Show an earlier result, or select more lines from its input
    Result(result::ResultOptions),
    /// Show what is not set up yet, and what has been spent
    Stats,
    /// Show each alias's price, context, availability and pass rate
    Models(models::Models),
    /// Score readers on cases with known answers: recall, precision, tokens, cost and time
    Bench(bench::Bench),
    /// Say what is on the screen, in a few lines and without a screenshot
    Screen(screen::Screen),
    /// Serve MCP over HTTP, for remote clients
    Serve(serve::Serve),
    /// Print the secret path and bearer token of the HTTP server
    Token(serve::Token),
    /// Show each setting in force and where it comes from
    CheckConfig(check_config::CheckConfig),
    /// Find a model, set the directories, and register with your MCP clients
    Init(init::Init),
    /// Write a setting into the config file
    Set(set::Set),
    /// Give an agent a triage of command output that its client would truncate
    Hook(hook::Hook),
    /// Print the script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
}

/// A command's exit code, or an error that is printed with exit code 1.
type CommandResult = Result<ExitCode, CommandError>;

/// Parses the arguments of the process, runs the command, and returns its exit code.
pub fn main() -> ExitCode {
    // The hook runs at every tool call, so it skips building the argument parser.
    if std::env::args_os().skip(1).eq(["hook"]) {
        crate::logging::start_logging(false);
        return hook::handle_event();
    }
    let Arguments { verbose, roots, command } = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() && hook::is_hook_invocation() => {
            error.print().ok();
            return ExitCode::FAILURE;
        }
        Err(error) => error.exit(),
    };
    crate::logging::start_logging(verbose);
    let result = match command {
        None => serve_stdio(roots),
        Some(Command::Run(run)) => run.run(),
        Some(Command::Triage(triage)) => triage.run(),
        Some(Command::Query(query)) => query.run(),
        Some(Command::Grep(grep)) => grep.run(),
        Some(Command::Outline(outline)) => outline.run(),
        Some(Command::Result(show)) => show.run(),
        Some(Command::Screen(screen)) => screen.run(),
        Some(Command::Serve(serve)) => serve.run(),
        Some(Command::Token(token)) => token.run(),
        Some(Command::Bench(bench)) => bench.run(),
        Some(Command::Stats) => print_stats(),
        Some(Command::Models(models)) => models.run(),
        Some(Command::CheckConfig(check)) => check.run(),
        Some(Command::Init(init)) => init.run(),
        Some(Command::Set(set)) => set.run(),
        Some(Command::Hook(hook)) => hook.run(),
        Some(Command::Completions { shell }) => print_completions(shell),
    };
    result.unwrap_or_else(|error| {
        // A consumer such as `head` may close the pipe early, which is no failure.
        if matches!(&error, CommandError::Io(cause) if cause.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        eprintln!("cheap-eyes: {}", crate::mask_with_defaults(error));
        ExitCode::FAILURE
    })
}

fn serve_stdio(roots: Vec<PathBuf>) -> CommandResult {
    let is_bare_word = |root: &&PathBuf| root.to_string_lossy().chars().all(|c| c.is_ascii_alphabetic() || c == '-');
    if let Some(word) = roots.first().filter(is_bare_word).filter(|word| !word.as_os_str().is_empty() && !word.exists())
    {
        let message = format!("`{}` is neither a command nor a directory", word.display());
        Arguments::command().error(ErrorKind::InvalidSubcommand, message).exit();
    }
    if io::stdin().is_terminal() {
        eprintln!("cheap-eyes is waiting for an MCP client on standard input; `cheap-eyes --help` lists the commands");
    }
    Ok(crate::mcp::stdio::serve_stdio(crate::mcp::Server::new(CallerKind::Stdio, roots))?)
}

fn print_stats() -> CommandResult {
    let engine = open_engine()?;
    print_final_line(engine.render_stats(&StatsRequest::default())?)
}

fn print_completions(shell: clap_complete::Shell) -> CommandResult {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), program::NAME, &mut script);
    // For bash, clap_complete 4.6 spells the hyphen in our name in two ways, and then completes nothing after a command.
    print_final_line(String::from_utf8_lossy(&script).trim_end().replace("cheap__subcmd__eyes", "cheap__eyes"))
}

fn open_engine() -> eyes_engine::Result<Arc<Engine>> {
    let mut scope = ClientScope::default();
    // A rule that allows this command must not open the files that the agent is forbidden to read.
    if claude_code::is_ancestor_process() {
        scope.deny_globs = claude_code::load_deny_globs();
    }
    Engine::new(Config::load_config(CallerKind::CommandLine, &[])?.with_client_scope(scope))
}

fn print_report(report: &eyes_engine::Report) -> CommandResult {
    print_line(&report.text)?;
    Ok(if report.has_errors { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Prints the last output of a command that has succeeded.
fn print_final_line(text: impl std::fmt::Display) -> CommandResult {
    print_line(text)?;
    Ok(ExitCode::SUCCESS)
}

/// As `println!`, but a closed pipe is an error instead of a panic.
fn print_line(text: impl std::fmt::Display) -> io::Result<()> {
    writeln!(io::stdout(), "{text}")
}
