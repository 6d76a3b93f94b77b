//! Why a command failed. `main` masks the message, prints it, and exits with code 1.

use std::io;
use std::path::PathBuf;

use eyes_mask::Masked;

/// The failure of a command.
#[derive(Debug, thiserror::Error)]
pub enum CommandError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Engine(#[from] eyes_engine::Error),
    /// An error of an open engine, masked with the user's own patterns.
    #[error("{0}")]
    Job(Masked),
    #[error(transparent)]
    Store(#[from] eyes_store::StoreError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Setting(#[from] SettingError),
    #[error(transparent)]
    Install(#[from] InstallError),
    #[error(transparent)]
    Token(#[from] TokenError),
    #[error(transparent)]
    Serve(#[from] crate::mcp::ServeError),
    #[error(transparent)]
    Desktop(#[from] eyes_screen::DesktopUnavailable),
    #[error("cannot create the directory for captures (--capture-dir): {0}")]
    CaptureDirectory(io::Error),
    #[error("cannot listen on port {port}: {cause}; choose another --port, or 0 for any")]
    ScreenPort { port: u16, cause: io::Error },
    #[error("--out: {0}")]
    BenchOutput(FileError),
}

/// Why a file cannot be read or changed.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("cannot delete {}: {cause}", path.display())]
    Delete { path: PathBuf, cause: io::Error },
    #[error("{} was left as it is; correct it first: {cause}", path.display())]
    Syntax { path: PathBuf, cause: SyntaxError },
    #[error("{} was left as it is: a parent of `{key}` has the wrong type", path.display())]
    ParentType { path: PathBuf, key: String },
    #[error("the path {} is not valid Unicode", .0.display())]
    NonUnicodePath(PathBuf),
}

/// Why a settings file cannot be parsed.
#[derive(Debug, thiserror::Error)]
pub enum SyntaxError {
    #[error("it is not UTF-8 text")]
    NotUtf8,
    #[error("it is not valid JSON: {0}")]
    Json(#[from] jsonc_parser::errors::ParseError),
    #[error("it must hold one JSON object")]
    NotObject,
    /// The parser's error is not kept: it quotes the line, which may hold another program's key.
    #[error("it is not valid TOML: {message} on line {line_number}")]
    Toml { message: String, line_number: usize },
}

/// Why a setting is not written. No message quotes a value, as it may be an API key pasted by mistake.
#[derive(Debug, thiserror::Error)]
pub enum SettingError {
    #[error(
        "`set` never takes a secret. Put the key in the environment variable CHEAP_EYES_OPENROUTER_KEY, or in one that \
         `models.ALIAS.api_key_env` names; for HTTP see `cheap-eyes token`"
    )]
    Secret,
    #[error("`{key}` is not a setting; `cheap-eyes check-config` lists them")]
    UnknownKey { key: String },
    #[error("there is no alias `{alias}` yet; start with `cheap-eyes set models.{alias} MODEL_ID`")]
    UnknownAlias { alias: String },
    #[error("`{key}` is a section; name one of its fields, as `{key}.NAME`")]
    Section { key: String },
    #[error("`{key}` takes model ids; its other fields are {}", other_fields.join(", "))]
    ExpectedModelIds { key: String, other_fields: &'static [&'static str] },
    #[error("`{key}` takes one value; put it in quotes if it holds a space")]
    ExpectedOneValue { key: String },
    #[error("`{key}` takes true or false")]
    ExpectedBool { key: String },
    #[error("`{key}` takes two prices, in and out, in dollars per million tokens")]
    ExpectedPrices { key: String },
    #[error("`{key}` takes a number, such as {examples}")]
    ExpectedNumber { key: String, examples: &'static str },
    #[error("`{key}` must be from 0 to 10^18")]
    OutOfRange { key: String },
    #[error("set both halves first: `cheap-eyes set {key} IN OUT`")]
    IncompletePrice { key: String },
    #[error("a path is empty")]
    EmptyPath,
    #[error("nothing was written: {} is not valid JSON: {cause}", path.display())]
    InvalidJson { path: PathBuf, cause: serde_json::Error },
    #[error("nothing was written: {0}")]
    InvalidConfig(eyes_engine::Error),
}

/// The advice for a local model that does not pass the probe.
pub const MODEL_ALTERNATIVES: &str =
    "Use a larger local model, or set CHEAP_EYES_OPENROUTER_KEY. The built-in reader needs neither.";

/// Why `init` or `hook install` cannot set up a model or a client.
#[derive(Debug, thiserror::Error)]
pub enum InstallError {
    #[error("--roots: {root} does not exist")]
    MissingRoot { root: String },
    #[error("--server: {0}")]
    Server(eyes_engine::SetupError),
    #[error("--server: it lists no model that can read; load one first")]
    NoChatModel,
    #[error("--model: no server on this machine lists `{id}`")]
    UnlistedModel { id: String },
    #[error("--model: `{id}` did not pass the probe, so nothing was written. {MODEL_ALTERNATIVES}")]
    FailedProbe { id: String },
    #[error("a model id cannot be quoted for a shell: {0}")]
    UnquotableModel(#[from] shlex::QuoteError),
    #[error("{client} reaches cheap-eyes by a URL or a wrapper of yours; remove that entry to replace it")]
    CustomEntry { client: &'static str },
    #[error("nothing was written, as there is no terminal to ask; add --yes to make these changes")]
    Unconfirmed,
    #[error("not everything is set up; see above, and run this again")]
    Incomplete,
    #[error("cannot determine the path of this program: {0}")]
    ProgramPath(io::Error),
    #[error("npx keeps this program in a cache that moves; run `npm install -g cheap-eyes` first")]
    NpxCache,
    #[error("`hooks.{event}` in {} is not a list; correct it", path.display())]
    HooksNotList { event: &'static str, path: PathBuf },
    #[error("{} was not written by `hook install`; rename it first", path.display())]
    ForeignPlugin { path: PathBuf },
}

/// Why a server has no usable token. No message quotes the token.
#[derive(Debug, thiserror::Error)]
pub enum TokenError {
    #[error("{variable} sets the token; change it there")]
    SetByVariable { variable: &'static str },
    /// `origin` is a variable's name or a path.
    #[error(
        "{origin} must hold {min_length} or more characters that fit in a URL path (no spaces, ?, # or %); remove it \
         to have one made"
    )]
    InvalidForUrl { origin: String, min_length: usize },
    #[error("{} must hold {min_length} characters or more", path.display())]
    TooShort { path: PathBuf, min_length: usize },
    #[error("cannot write {} ({cause}); free some disk space", path.display())]
    Write { path: PathBuf, cause: io::Error },
}
