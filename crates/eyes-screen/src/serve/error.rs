//! Why a request of `screen serve` failed.

use std::io;
use std::path::PathBuf;

use crate::screen::{CaptureError, DesktopUnavailable};

/// The `error` member of a reply.
#[derive(Debug, thiserror::Error)]
pub(super) enum RequestError {
    #[error("bad request: {0}")]
    InvalidJson(serde_json::Error),
    #[error("bad request: longer than {max_bytes} bytes")]
    TooLong { max_bytes: usize },
    #[error("too many clients: try again")]
    TooManyClients,
    #[error("unauthorized")]
    Unauthorized,
    #[error("unknown op")]
    UnknownOperation,
    #[error("capture is off: start the server with --allow-capture")]
    CaptureDisabled,
    #[error("region needs w and h")]
    MissingSize,
    #[error("scale must be above 0 and at most 1")]
    InvalidScale,
    #[error("cannot write to {}: {cause}", directory.display())]
    WriteCapture { directory: PathBuf, cause: io::Error },
    #[error("cannot list {}: {cause}", directory.display())]
    ListCaptures { directory: PathBuf, cause: io::Error },
    #[error(transparent)]
    Unavailable(#[from] DesktopUnavailable),
    #[error(transparent)]
    Capture(#[from] CaptureError),
}
