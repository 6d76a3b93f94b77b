//! Windows: the window list from Win32, the focused control from UI Automation.

mod capture;
mod control;

use std::path::Path;
use std::time::Instant;

use windows::Win32::Foundation::{CloseHandle, HWND, LPARAM};
use windows::Win32::Graphics::Dwm::{DWMWA_CLOAKED, DwmGetWindowAttribute};
use windows::Win32::System::Threading::{
    OpenProcess, PROCESS_NAME_WIN32, PROCESS_QUERY_LIMITED_INFORMATION, QueryFullProcessImageNameW,
};
use windows::Win32::UI::Accessibility::IUIAutomation;
use windows::Win32::UI::WindowsAndMessaging::{
    EnumChildWindows, EnumWindows, GWL_EXSTYLE, GetForegroundWindow, GetWindowLongW, GetWindowThreadProcessId,
    InternalGetWindowText, IsIconic, IsWindowVisible, RealGetWindowClassW, WS_EX_TOOLWINDOW,
};
use windows::core::{BOOL, PWSTR};

use crate::desktop::{Area, Control, Desktop, Image, MAX_TEXT_CHARS, Window};
use crate::error::{DesktopError, FocusError};

const STORE_HOST: &str = "ApplicationFrameHost";

/// The Windows back end.
#[derive(Default)]
pub struct Win32 {
    automation: Option<IUIAutomation>,
}

impl Desktop for Win32 {
    fn list_windows(&mut self) -> Result<Vec<Window>, DesktopError> {
        let foreground_window = get_foreground_window();
        // SAFETY: accepts any handle, and returns false for a stale one.
        let mut handles: Vec<_> = enumerate_windows(None)
            .into_iter()
            .filter(|&handle| unsafe { IsWindowVisible(handle) }.as_bool())
            .collect();
        // The Start menu and other parts of the shell are in front without being enumerated.
        if !foreground_window.is_invalid() && !handles.contains(&foreground_window) {
            handles.insert(0, foreground_window);
        }
        Ok(handles.into_iter().map(|handle| read_window(handle, handle == foreground_window)).collect())
    }

    fn find_focused_control(&mut self, window: &Window, _: Instant) -> Result<Box<dyn Control>, FocusError> {
        if self.automation.is_none() {
            self.automation = control::create_automation().ok();
        }
        // Focus is global, so the foreground window must still be the one that passed the block list.
        let control = control::find_focused_control(self.automation.as_ref(), require_foreground(window)?)?;
        require_foreground(window).map(|_| control)
    }

    fn capture_area(&mut self, area: Area) -> Result<Image, DesktopError> {
        capture::capture_area(area)
    }
}

fn read_window(handle: HWND, active: bool) -> Window {
    let mut pid = get_process_id(handle);
    let mut app = get_process_name(pid);
    // A Store app's frame belongs to a shared host; the app itself owns a window inside it.
    if app.as_deref() == Some(STORE_HOST) {
        pid =
            enumerate_windows(Some(handle)).into_iter().map(get_process_id).find(|&inner| inner != pid).unwrap_or(pid);
        app = get_process_name(pid);
    }
    let mut cloaked = 0_u32;
    // SAFETY: the attribute and `cloaked` are both 32 bits wide. The other calls only read a handle's state.
    let (minimised, style) = unsafe {
        DwmGetWindowAttribute(handle, DWMWA_CLOAKED, (&raw mut cloaked).cast(), 4).ok();
        (IsIconic(handle).as_bool(), GetWindowLongW(handle, GWL_EXSTYLE) as u32)
    };
    // SAFETY: writes within the slice. Unlike GetWindowText it sends no message, so a hung app cannot block it.
    let title = read_utf16(|buffer| unsafe { InternalGetWindowText(handle, buffer) } as usize);
    Window {
        id: handle.0 as u64,
        pid: Some(pid),
        // Without a process name, as for a minimised Store app, the title identifies the program.
        aliases: if app.as_deref().is_none_or(|app| app == STORE_HOST) { vec![title.clone()] } else { Vec::new() },
        app: app.unwrap_or_else(|| get_class_name(handle)),
        title,
        active,
        hidden: minimised || cloaked != 0,
        // Cloaked windows are suspended Store apps and those of other virtual desktops.
        auxiliary: style & WS_EX_TOOLWINDOW.0 != 0 || cloaked != 0,
    }
}

/// Returns the handle of the foreground window, or an error if that is no longer `window`.
fn require_foreground(window: &Window) -> Result<HWND, FocusError> {
    let handle = get_foreground_window();
    if handle.0 as u64 == window.id { Ok(handle) } else { Err(FocusError::ForegroundChanged) }
}

fn get_foreground_window() -> HWND {
    // SAFETY: has no preconditions.
    unsafe { GetForegroundWindow() }
}

/// Lists the child windows of `parent`, or the top-level windows from front to back if it is `None`.
fn enumerate_windows(parent: Option<HWND>) -> Vec<HWND> {
    unsafe extern "system" fn collect(handle: HWND, list: LPARAM) -> BOOL {
        // SAFETY: `list` is the vector below, which nothing else touches during the enumeration.
        unsafe { &mut *(list.0 as *mut Vec<HWND>) }.push(handle);
        true.into()
    }
    let mut handles = Vec::new();
    let list = LPARAM(&raw mut handles as isize);
    // SAFETY: the callback runs only before these calls return. A failure shows as an empty list.
    unsafe {
        match parent {
            Some(_) => EnumChildWindows(parent, Some(collect), list).ok().ok(),
            None => EnumWindows(Some(collect), list).ok(),
        }
    };
    handles
}

fn get_process_id(handle: HWND) -> u32 {
    let mut pid = 0;
    // SAFETY: `pid` outlives the call.
    unsafe { GetWindowThreadProcessId(handle, Some(&mut pid)) };
    pid
}

fn get_class_name(handle: HWND) -> String {
    // SAFETY: writes within the slice.
    read_utf16(|buffer| unsafe { RealGetWindowClassW(handle, buffer) } as usize)
}

/// Not cached: after pid reuse, a stale name would bypass the block list.
fn get_process_name(pid: u32) -> Option<String> {
    // SAFETY: the handle is closed below.
    let process = unsafe { OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, false, pid) }.ok()?;
    let path = read_utf16(|buffer| {
        let mut length = buffer.len() as u32;
        // SAFETY: `length` is the size of the buffer.
        let found =
            unsafe { QueryFullProcessImageNameW(process, PROCESS_NAME_WIN32, PWSTR(buffer.as_mut_ptr()), &mut length) };
        found.map_or(0, |()| length as usize)
    });
    // SAFETY: opened above, and not used again.
    unsafe { CloseHandle(process) }.ok();
    Some(Path::new(&path).file_stem()?.to_string_lossy().into_owned())
}

/// Decodes the UTF-16 text that `fill` writes to a buffer. `fill` returns its length.
fn read_utf16(fill: impl FnOnce(&mut [u16]) -> usize) -> String {
    let mut buffer = [0; MAX_TEXT_CHARS];
    let length = fill(&mut buffer).min(MAX_TEXT_CHARS);
    String::from_utf16_lossy(&buffer[..length])
}
