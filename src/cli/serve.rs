//! The `serve` and `token` commands.

use std::io::{Read, Seek, Write};
use std::path::PathBuf;

use clap::Args;
use eyes_engine::settings::{CallerKind, Config};
use eyes_source::environment::read_variable;

use super::error::{CommandError, TokenError};
use super::{CommandResult, print_final_line};
use crate::mcp::{Server, http};

const TOKEN_VARIABLE: &str = "CHEAP_EYES_HTTP_TOKEN";
const MIN_TOKEN_LENGTH: usize = 32;

#[derive(Args)]
#[command(after_help = "Example:
  cheap-eyes serve --http /var/log      then `cheap-eyes token` prints the path for clients")]
pub struct Serve {
    /// Streamable HTTP; without it, stdio
    #[arg(long)]
    http: bool,
    /// 0 picks a free port
    #[arg(long, default_value_t = 3400, requires = "http")]
    port: u16,
    /// The address to listen on; put a TLS proxy in front of any but loopback
    #[arg(long, default_value = "127.0.0.1", requires = "http")]
    host: String,
    #[command(flatten)]
    source: TokenSource,
    /// The read roots
    #[arg(value_name = "DIR")]
    roots: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Token {
    /// Replace the token; a running server must be restarted
    #[arg(long)]
    new: bool,
    #[command(flatten)]
    source: TokenSource,
}

#[derive(Args)]
struct TokenSource {
    /// Keep the token in this file instead of the state directory
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
}

impl Serve {
    /// Serves MCP over HTTP if `--http` is set, and otherwise on standard input and output.
    pub fn run(self) -> CommandResult {
        if !self.http {
            return super::serve_stdio(self.roots);
        }
        let mut config = Config::load_config(CallerKind::Http, &self.roots)?;
        let token = self.source.load_token(&config, false)?;
        config.secrets.push(token.clone());
        Ok(http::serve_http(Server::with_config(config)?, (&self.host, self.port), token)?)
    }
}

impl Token {
    /// Prints the secret path and the bearer token, after replacing the token if `--new` is set.
    pub fn run(self) -> CommandResult {
        let token = self.source.load_token(&Config::load_config(CallerKind::Http, &[])?, self.new)?;
        if self.new {
            eprintln!("a running server takes the old token until it is restarted");
        }
        print_final_line(format_args!("/private_{token}/mcp\nor /mcp with the header Authorization: Bearer {token}"))
    }
}

impl TokenSource {
    /// Returns the current token. It generates and saves one if there is none, or if `replace` is set.
    fn load_token(&self, config: &Config, replace: bool) -> Result<String, CommandError> {
        let path = match (&self.token_file, read_variable(TOKEN_VARIABLE)) {
            (Some(path), _) => path.clone(),
            (None, Some(_)) if replace => {
                return Err(TokenError::SetByVariable { variable: TOKEN_VARIABLE }.into());
            }
            (None, Some(token)) => return validate_token(&token, TOKEN_VARIABLE),
            (None, None) => config.settings.state_dir.join("token"),
        };
        // The file may be a read-only mount, so it is opened for writing only if needed.
        let saved = std::fs::read(&path).unwrap_or_default();
        let saved = encoding_rs::UTF_8.decode(&saved).0;
        if !replace && !saved.trim().is_empty() {
            return validate_token(saved.trim(), &path.to_string_lossy());
        }
        eyes_store::create_private_directory(&path.with_file_name(""))?;
        let generated = generate_token(eyes_store::open_private_file(&path)?, replace);
        Ok(generated.map_err(|cause| TokenError::Write { path, cause })?)
    }
}

fn generate_token(mut file: std::fs::File, replace: bool) -> std::io::Result<String> {
    let mut token = String::new();
    // The server and the `token` command may both find none at the same moment.
    file.lock()?;
    if replace || file.read_to_string(&mut token).is_err() || token.trim().is_empty() {
        token = eyes_store::generate_random_hex(24);
        // Written over the old one and then cut to length, so that a full disk does not leave the file empty.
        file.rewind()?;
        file.write_all(format!("{token}\n").as_bytes())?;
        file.set_len(token.len() as u64 + 1)?;
    }
    Ok(token.trim().into())
}

fn validate_token(token: &str, origin: &str) -> Result<String, CommandError> {
    if token.len() < MIN_TOKEN_LENGTH || !token.bytes().all(|byte| byte.is_ascii_graphic() && !b"?#%".contains(&byte)) {
        return Err(TokenError::InvalidForUrl { origin: origin.into(), min_length: MIN_TOKEN_LENGTH }.into());
    }
    Ok(token.into())
}
