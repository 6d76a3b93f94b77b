//! Linux and the BSDs. The active window comes from the window system where possible, since an app's own active
//! state is unreliable. The focused control always comes from AT-SPI.

mod atspi;
mod bus;
mod control;
mod wayland;
mod x11;

use std::time::Instant;
use std::{env, fs};

use crate::desktop::{Area, Control, Desktop, Image, Window};
use crate::error::{DesktopError, FocusError};
use atspi::Accessibility;
use x11::X11;

/// The back end for X11 and Wayland.
#[derive(Default)]
pub struct Linux {
    x11: Option<X11>,
    accessibility: Option<Accessibility>,
}

impl Linux {
    /// Runs `request` on the X11 connection. A failed connection is dropped, so that the next call reconnects.
    fn with_x11<T>(&mut self, request: impl FnOnce(&X11) -> x11::Result<T>) -> Result<T, DesktopError> {
        if env::var_os("DISPLAY").is_none_or(|display| display.is_empty()) {
            return Err(DesktopError::NoDisplay);
        }
        let x11 = self.x11.take().map_or_else(X11::connect, Ok).map_err(DesktopError::OpenDisplay)?;
        let reply = request(&x11).map_err(DesktopError::X11)?;
        self.x11 = Some(x11);
        Ok(reply)
    }

    fn get_accessibility(&mut self) -> Result<&mut Accessibility, FocusError> {
        let open = self.accessibility.take().filter(Accessibility::is_open);
        Ok(self.accessibility.insert(open.map_or_else(Accessibility::connect, Ok).map_err(|_| FocusError::NoService)?))
    }
}

impl Desktop for Linux {
    fn list_windows(&mut self) -> Result<Vec<Window>, DesktopError> {
        // Wayland takes precedence: under it, DISPLAY refers to XWayland, which lists only some windows.
        let mut windows = match wayland::connect_to_compositor().map(wayland::list_windows).transpose()? {
            None => self.with_x11(X11::list_windows)?,
            Some(Some(windows)) => windows,
            Some(None) => {
                (self.get_accessibility().and_then(Accessibility::list_windows)).map_err(DesktopError::Accessibility)?
            }
        };
        for window in &mut windows {
            // Not cached: after pid reuse, a stale name would bypass the block list.
            let process = window.pid.and_then(|pid| fs::read_to_string(format!("/proc/{pid}/comm")).ok());
            if window.app.is_empty() {
                window.app = process.clone().unwrap_or_default();
            }
            window.aliases.extend(process);
        }
        Ok(windows)
    }

    fn find_focused_control(&mut self, window: &Window, deadline: Instant) -> Result<Box<dyn Control>, FocusError> {
        Ok(Box::new(self.get_accessibility()?.find_focused_control(window, deadline)?))
    }

    fn capture_area(&mut self, area: Area) -> Result<Image, DesktopError> {
        if wayland::connect_to_compositor().is_some() {
            return Err(DesktopError::UnsupportedCapture { platform: "Wayland" });
        }
        self.with_x11(|x11| x11.capture_area(area))
    }
}
