//! Why a request failed.

use std::error::Error;

use tower::BoxError;

/// Why a request has no complete response. A `cause` is the message of the innermost error, and omits the URL.
#[derive(Debug, Clone, thiserror::Error)]
pub enum RequestError {
    /// No connection was opened, so the server received nothing.
    #[error("{cause}")]
    Connect { cause: String },
    /// The TLS handshake with the server failed, so it received no request.
    #[error("{cause}")]
    Tls { cause: String },
    /// The connection failed during the request or the response.
    #[error("{cause}")]
    Transfer { cause: String },
    /// The response body is longer than `limit` bytes.
    #[error("the response exceeds {limit} bytes")]
    TooLarge { limit: u64 },
}

impl From<hyper::http::Error> for RequestError {
    fn from(error: hyper::http::Error) -> Self {
        Self::Connect { cause: error.to_string() }
    }
}

/// Returns the message of the innermost source of `error`. The outer errors only name the failed stage.
pub(crate) fn describe_root_cause(error: impl Into<BoxError>) -> String {
    let error = error.into();
    let mut cause: &dyn Error = &*error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause.to_string()
}
