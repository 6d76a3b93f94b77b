//! `screen`, `screen mcp` and `screen serve`.

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;
use std::{fs, io};

use clap::{Args, Subcommand};
use eyes_screen::DigestOptions;
use eyes_screen::serve::{CaptureDirectory, Server, build_digest_reply};
use serde_json::json;

use super::error::{CommandError, FileError, TokenError};
use super::{CommandResult, print_final_line, print_line};
use crate::screen_reader::ScreenReader;

const MIN_TOKEN_LENGTH: usize = 16;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Screen {
    /// The most tokens, from 25 to 400: 25 gives app and title, 60 the focused control too, 220 the other windows
    #[arg(long, value_name = "N", default_value_t = 220.0, allow_negative_numbers = true)]
    budget: f64,
    /// Also show the start of the focused control's text; never a password
    #[arg(long)]
    include_text: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Serve MCP on stdio, with screen_sight as the only tool
    Mcp,
    /// Answer line-JSON requests as the dsh-whale-eyes daemon does, on stdio or a loopback port
    Serve(Serve),
}

#[derive(Args)]
struct Serve {
    /// Listen on this port of 127.0.0.1; 0 picks one
    #[arg(long)]
    port: Option<u16>,
    /// Read the token from this file, instead of making one and printing it
    #[arg(long, value_name = "FILE", requires = "port")]
    token_file: Option<PathBuf>,
    /// Allow the ops that take screenshots, which are not masked
    #[arg(long)]
    allow_capture: bool,
    /// Write screenshots here, instead of in a new temporary directory
    #[arg(long, value_name = "DIR", requires = "allow_capture")]
    capture_dir: Option<PathBuf>,
}

impl Screen {
    /// Prints a summary of the screen, or starts the server that the subcommand names.
    pub fn run(self) -> CommandResult {
        match self.command {
            None => self.print_summary(),
            Some(Command::Mcp) => Ok(crate::mcp::stdio::serve_stdio(crate::mcp::Server::for_screen())?),
            Some(Command::Serve(serve)) => serve.run(),
        }
    }

    fn print_summary(&self) -> CommandResult {
        let start = Instant::now();
        let reader = ScreenReader::open()?;
        let options = DigestOptions { budget: self.budget.into(), include_text: self.include_text };
        let digest = reader.screen.read_digest(&reader.masker, options)?;
        if self.json {
            print_final_line(build_digest_reply(&digest, options.budget, start))
        } else {
            print_final_line(digest)
        }
    }
}

impl Serve {
    fn run(self) -> CommandResult {
        let reader = ScreenReader::open()?;
        let captures = (self.allow_capture.then(|| CaptureDirectory::new(self.capture_dir.as_deref())).transpose())
            .map_err(CommandError::CaptureDirectory)?;
        let server = Server::new(&reader.screen, &reader.masker, captures);
        let Some(port) = self.port else {
            server.serve_streams(io::stdin().lock(), io::stdout())?;
            return Ok(ExitCode::SUCCESS);
        };
        let token = self.token_file.as_deref().map_or_else(|| Ok(eyes_store::generate_random_hex(16)), read_token)?;
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|cause| CommandError::ScreenPort { port, cause })?;
        let mut ready = json!({"ok": true, "port": listener.local_addr()?.port()});
        if self.token_file.is_none() {
            ready["token"] = token.as_str().into();
        }
        print_line(ready)?;
        server.serve_tcp(&listener, &token)?;
        Ok(ExitCode::SUCCESS)
    }
}

fn read_token(file: &Path) -> Result<String, CommandError> {
    let bytes = fs::read(file).map_err(|cause| FileError::Read { path: file.into(), cause })?;
    // Windows PowerShell saves text with a byte-order mark, and often as UTF-16.
    let token = encoding_rs::UTF_8.decode(&bytes).0.trim().to_owned();
    if token.chars().count() < MIN_TOKEN_LENGTH {
        return Err(TokenError::TooShort { path: file.into(), min_length: MIN_TOKEN_LENGTH }.into());
    }
    Ok(token)
}
