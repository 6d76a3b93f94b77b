//! Why a URL was not fetched. A message names at most the host, since the rest of a URL may hold a secret.

use eyes_http::{InvalidProxyError, StatusCode};

use crate::error::ReadError;

/// The number of redirects that are followed.
pub const MAX_REDIRECTS: usize = 5;

/// Why a URL was not fetched. An `authority` is `host:port`.
#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    #[error("URLs are disabled (`url_input`); download the file and give its path")]
    Disabled,
    #[error(transparent)]
    InvalidProxy(#[from] InvalidProxyError),
    #[error("not a valid URL: {0}")]
    InvalidUrl(url::ParseError),
    #[error("{0} URLs are not read, only http and https")]
    UnsupportedScheme(String),
    #[error("a URL with a user name or password is not read; download the file and give its path")]
    HasCredentials,
    #[error("port {port} is refused, as only 80 and 443 are read; {}", format_allow_hint(authority))]
    DeniedPort { port: u16, authority: String },
    #[error("{host} is refused, as its address is {kind}; {}", format_allow_hint(authority))]
    DeniedAddress { host: String, kind: &'static str, authority: String },
    #[error("{host} was not found ({cause}); check the URL")]
    HostNotFound { host: String, cause: std::io::Error },
    #[error(
        "{host} was not found ({cause}), so it cannot be checked before it goes to the proxy; {}",
        format_allow_hint(authority)
    )]
    HostNotCheckable { host: String, cause: std::io::Error, authority: String },
    #[error("cannot reach {authority} ({cause}); check the URL and the network")]
    Unreachable { authority: String, cause: String },
    #[error(
        "cannot reach {authority} through the proxy ({cause}); check the proxy settings, and that it allows a tunnel \
         to an IP address"
    )]
    UnreachableByProxy { authority: String, cause: String },
    #[error("cannot fetch from {host} ({cause}); check the URL, or try later")]
    RequestFailed { host: String, cause: String },
    #[error("not fetched within {seconds} s (`url_timeout_s`); try again, or raise that setting")]
    TimedOut { seconds: f64 },
    #[error("it redirects to an invalid URL: {0}")]
    InvalidRedirect(url::ParseError),
    #[error("it redirects more than {MAX_REDIRECTS} times; give the final URL")]
    TooManyRedirects,
    #[error("after a redirect, {0}")]
    AfterRedirect(Box<FetchError>),
    #[error("the server answered {0}; if it needs a login or a browser, save the page and give its path")]
    Unauthorized(StatusCode),
    #[error("the server answered {0}; check the URL, or try later")]
    UnexpectedStatus(StatusCode),
    #[error("the download was interrupted ({cause}); try again")]
    Interrupted { cause: String },
    #[error("the server sent the unsupported Content-Encoding {0}; download it and give its path")]
    UnsupportedEncoding(String),
    #[error("its {compression} data is damaged ({cause})")]
    CorruptData { compression: &'static str, cause: std::io::Error },
    #[error("it has more than two layers of compression; decompress it and give its path")]
    NestedCompression,
    #[error(transparent)]
    Read(#[from] ReadError),
}

impl From<FetchError> for ReadError {
    fn from(error: FetchError) -> Self {
        Self::Fetch(error.to_string())
    }
}

fn format_allow_hint(authority: &str) -> String {
    format!("to allow it, add \"{authority}\" to `url_allow_hosts`")
}
