//! The platform interface. Its values are raw: not masked, truncated or checked against the block list.

use std::time::{Duration, Instant};

use crate::error::{DesktopError, FocusError};

/// The timeout of one call into another program. It is below `STEP_TIMEOUT`, so that the step can still return.
pub const CALL_TIMEOUT: Duration = Duration::from_millis(700);

/// The maximum characters read of any text: enough to mask a secret that starts within the reported prefix.
pub const MAX_TEXT_CHARS: usize = 4096;

/// A platform back end.
pub trait Desktop {
    /// Lists the top-level windows, front to back if the platform reports a stacking order.
    fn list_windows(&mut self) -> Result<Vec<Window>, DesktopError>;

    /// Finds the control of `window` that has the keyboard focus, before `deadline`.
    fn find_focused_control(&mut self, window: &Window, deadline: Instant) -> Result<Box<dyn Control>, FocusError>;

    /// Captures the intersection of `area` and the desktop.
    fn capture_area(&mut self, _area: Area) -> Result<Image, DesktopError> {
        Err(DesktopError::UnsupportedCapture { platform: std::env::consts::OS })
    }
}

/// A top-level window.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Window {
    /// The platform's handle, or 0.
    pub id: u64,
    pub pid: Option<u32>,
    pub app: String,
    /// Other names of the same program (process, window class), for the block list alone.
    pub aliases: Vec<String>,
    pub title: String,
    pub active: bool,
    /// Minimised or on another workspace.
    pub hidden: bool,
    /// A panel or a tool window, which is no part of the window list.
    pub auxiliary: bool,
}

/// A focused control. Its name and text are fetched on demand, so a known password is never read.
pub trait Control {
    /// Returns the platform's name for the control's type.
    fn role(&self) -> String;
    /// Classifies the control without reading its name or text.
    fn kind(&self) -> ControlKind;
    /// Returns the accessible name, or an empty string.
    fn read_name(&self) -> String;
    /// Returns a prefix of the content, or `None` if there is none or the request fails.
    fn read_text(&self) -> Option<String>;
}

/// The privacy class of a control.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ControlKind {
    /// A button, a tab, a list: its name is a caption.
    Plain,
    /// Contains the user's text, and is known not to be a password field.
    Text,
    /// A text field of a toolkit that exposes hidden text and does not identify password fields.
    #[cfg_attr(any(windows, target_os = "macos"), allow(dead_code))]
    Unmarked,
    /// A password field, or a control whose password state could not be read.
    Password,
}

/// A rectangle in desktop pixels, by its edges.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Area {
    pub left: i32,
    pub top: i32,
    pub right: i32,
    pub bottom: i32,
}

#[cfg_attr(target_os = "macos", allow(dead_code))]
impl Area {
    /// An area that contains every desktop.
    pub const UNBOUNDED: Self = Self { left: i32::MIN, top: i32::MIN, right: i32::MAX, bottom: i32::MAX };

    /// Creates an area from its top-left corner and size.
    pub fn new(x: i32, y: i32, width: i32, height: i32) -> Self {
        Self { left: x, top: y, right: x.saturating_add(width), bottom: y.saturating_add(height) }
    }

    /// Returns the intersection with `desktop` as x, y, width and height, or an error if it is empty.
    pub fn intersect(self, desktop: Self) -> Result<(i32, i32, i32, i32), DesktopError> {
        let left = self.left.max(desktop.left);
        let top = self.top.max(desktop.top);
        let right = self.right.min(desktop.right);
        let bottom = self.bottom.min(desktop.bottom);
        if left >= right || top >= bottom {
            return Err(DesktopError::EmptyRegion);
        }
        Ok((left, top, right - left, bottom - top))
    }
}

/// A bitmap in top-down rows, with four bytes per pixel: blue, green, red and padding.
pub struct Image {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<u8>,
}
