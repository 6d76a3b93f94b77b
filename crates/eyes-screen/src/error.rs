//! Why the desktop cannot be read or captured.

use std::error::Error;

/// An error of a window system's client library.
pub type PlatformError = Box<dyn Error + Send + Sync>;

/// Why a back end cannot list the windows or capture an area.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the message documents each variant")]
pub enum DesktopError {
    #[error("the desktop did not answer in time")]
    TimedOut,
    #[error("no desktop here: pass DISPLAY or WAYLAND_DISPLAY, and XDG_RUNTIME_DIR, to this program")]
    NoDisplay,
    #[error("no desktop in this session")]
    NoSession,
    #[error("cannot open DISPLAY: {0}")]
    OpenDisplay(PlatformError),
    #[error(transparent)]
    X11(PlatformError),
    #[error("no window manager tells which windows this X display has")]
    NoWindowManager,
    #[error("the Wayland compositor failed: {0}")]
    Wayland(PlatformError),
    #[error("this compositor lists windows through accessibility alone, and {0}")]
    Accessibility(FocusError),
    #[error("capture works on X11 and Windows only, and this is {platform}")]
    UnsupportedCapture { platform: &'static str },
    #[error("capture needs a display with 24-bit colour")]
    UnsupportedColorDepth,
    #[error("the region is empty or lies outside the desktop")]
    EmptyRegion,
    #[error("Windows gave no pixels: the session may be locked")]
    NoPixels,
    #[error("the capture took too long")]
    CaptureTimedOut,
    #[error("a blocked app is on screen: minimise or close it")]
    BlockedAppVisible,
}

/// The reason that a summary has no focused control. The message is part of the summary.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[allow(dead_code, reason = "each platform constructs only some variants")]
pub enum FocusError {
    #[error("the app reports no focused control")]
    NothingFocused,
    #[error("the app did not answer in time")]
    TimedOut,
    #[error("the app exposes no accessibility")]
    NotExposed,
    #[error("no accessibility service is running")]
    NoService,
    #[error("grant Accessibility in System Settings")]
    NotPermitted,
    #[error("another window came to the front")]
    ForegroundChanged,
}
