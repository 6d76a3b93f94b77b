//! Why a server stops, or the screen tool fails.

use std::io;

/// Why a server cannot start.
#[derive(Debug, thiserror::Error)]
pub enum ServeError {
    #[error("cannot listen on {host}:{port} ({cause}); choose another --host or --port")]
    Listen { host: String, port: u16, cause: io::Error },
    #[error(transparent)]
    Engine(#[from] eyes_engine::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Why a call of `screen_sight` failed.
#[derive(Debug, thiserror::Error)]
pub enum ScreenToolError {
    /// The arguments or the settings are invalid.
    #[error(transparent)]
    Engine(#[from] eyes_engine::Error),
    #[error(transparent)]
    Desktop(#[from] eyes_screen::DesktopUnavailable),
    #[error(transparent)]
    Thread(#[from] tokio::task::JoinError),
}
