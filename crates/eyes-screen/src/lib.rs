//! A short, private summary of the screen, for cheap-eyes.
//!
//! A back end (`desktop`) reports raw platform data. `blocklist` and `privacy` decide what may be read and
//! reported, `text` masks it, and `digest` fits it to a token budget. Nothing runs between calls.

mod blocklist;
mod desktop;
mod digest;
mod error;
#[cfg(test)]
mod fake;
mod privacy;
mod screen;
pub mod serve;
mod text;
mod tokens;
mod worker;

#[cfg(not(any(windows, target_os = "macos")))]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(windows)]
mod win32;

#[cfg(not(any(windows, target_os = "macos")))]
use linux::Linux as Native;
#[cfg(target_os = "macos")]
use macos::MacOs as Native;
#[cfg(windows)]
use win32::Win32 as Native;

pub use digest::{Budget, Digest, Focus};
pub use error::DesktopError;
pub use screen::{DesktopUnavailable, DigestOptions, Screen};
