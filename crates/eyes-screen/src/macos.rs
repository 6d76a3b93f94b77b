//! macOS: the window list from the window server, the focused control from Accessibility.
//!
//! `NSWorkspace` is not used for the active app, because its value is stale in a process with no run loop.

use std::ptr::{self, NonNull};
use std::time::Instant;

use objc2_application_services::{AXError, AXIsProcessTrusted, AXUIElement};
use objc2_core_foundation::{CFArray, CFDictionary, CFNumber, CFRetained, CFString, CFType, ConcreteType};
use objc2_core_graphics::{CGWindowListCopyWindowInfo, CGWindowListOption, kCGNullWindowID};

use crate::desktop::{CALL_TIMEOUT, Control, ControlKind, Desktop, Window};
use crate::error::{DesktopError, FocusError};

type WindowInfo = CFDictionary<CFString, CFType>;

/// The macOS back end.
#[derive(Default)]
pub struct MacOs {}

impl Desktop for MacOs {
    fn list_windows(&mut self) -> Result<Vec<Window>, DesktopError> {
        let options = CGWindowListOption::OptionOnScreenOnly | CGWindowListOption::ExcludeDesktopElements;
        let list = CGWindowListCopyWindowInfo(options, kCGNullWindowID).ok_or(DesktopError::NoSession)?;
        // SAFETY: the list is documented to hold dictionaries with string keys.
        let list: CFRetained<CFArray<WindowInfo>> = unsafe { CFRetained::cast_unchecked(list) };
        let mut windows: Vec<_> = list.iter().map(|info| read_window(&info)).collect();

        // A floating panel can have the keyboard focus while another app's window is frontmost.
        let focused_app = Element::system_wide().get_child("AXFocusedApplication").ok();
        let pid = focused_app.as_ref().and_then(Element::get_pid);
        let candidates = windows.iter_mut().filter(|window| pid.map_or(!window.auxiliary, |_| window.pid == pid));
        if let Some(active_window) = candidates.min_by_key(|window| window.auxiliary) {
            active_window.active = true;
            if active_window.title.is_empty() {
                let title =
                    focused_app.and_then(|app| app.get_child("AXFocusedWindow").ok()?.get_string("AXTitle").ok());
                active_window.title = title.unwrap_or_default();
            }
        }
        // The window server gives titles only with the Screen Recording permission.
        for window in windows.iter_mut().filter(|window| window.title.is_empty() && !window.active) {
            window.title = window.app.clone();
        }
        Ok(windows)
    }

    fn find_focused_control(&mut self, window: &Window, _: Instant) -> Result<Box<dyn Control>, FocusError> {
        // SAFETY: has no preconditions.
        if !unsafe { AXIsProcessTrusted() } {
            return Err(FocusError::NotPermitted);
        }
        let pid = window.pid.ok_or(FocusError::NotExposed)?;
        // SAFETY: any pid is valid; calls for a terminated process return errors.
        let app = Element(unsafe { AXUIElement::new_application(pid as i32) });
        match app.get_child("AXFocusedUIElement") {
            Ok(control) => Ok(Box::new(control)),
            Err(AXError::CannotComplete) => Err(FocusError::TimedOut),
            Err(AXError::NoValue) => Err(FocusError::NothingFocused),
            Err(_) => Err(FocusError::NotExposed),
        }
    }
}

fn read_window(info: &WindowInfo) -> Window {
    Window {
        id: get_number(info, "kCGWindowNumber").unwrap_or(0) as u64,
        pid: get_number(info, "kCGWindowOwnerPID").and_then(|pid| pid.try_into().ok()),
        app: get_string(info, "kCGWindowOwnerName").unwrap_or_default(),
        title: get_string(info, "kCGWindowName").unwrap_or_default(),
        auxiliary: get_number(info, "kCGWindowLayer") != Some(0),
        ..Window::default()
    }
}

fn get_string(info: &WindowInfo, key: &'static str) -> Option<String> {
    Some(info.get(&CFString::from_static_str(key))?.downcast::<CFString>().ok()?.to_string())
}

fn get_number(info: &WindowInfo, key: &'static str) -> Option<i64> {
    info.get(&CFString::from_static_str(key))?.downcast::<CFNumber>().ok()?.as_i64()
}

struct Element(CFRetained<AXUIElement>);

impl Element {
    fn system_wide() -> Self {
        // SAFETY: neither call has preconditions.
        unsafe {
            let system = AXUIElement::new_system_wide();
            // This timeout applies to every element. Listing the windows takes up to three calls.
            system.set_messaging_timeout(CALL_TIMEOUT.as_secs_f32() / 3.0);
            Self(system)
        }
    }

    fn get_pid(&self) -> Option<u32> {
        let mut pid = 0;
        // SAFETY: `pid` outlives the call.
        (unsafe { self.0.pid(NonNull::from(&mut pid)) } == AXError::Success).then_some(pid as u32)
    }

    fn get_child(&self, name: &'static str) -> Result<Self, AXError> {
        self.get_attribute(name).map(Self)
    }

    fn get_string(&self, name: &'static str) -> Result<String, AXError> {
        self.get_attribute::<CFString>(name).map(|text| text.to_string())
    }

    fn get_attribute<T: ConcreteType>(&self, name: &'static str) -> Result<CFRetained<T>, AXError> {
        let mut value = ptr::null();
        // SAFETY: `value` outlives the call.
        match unsafe { self.0.copy_attribute_value(&CFString::from_static_str(name), NonNull::from(&mut value)) } {
            AXError::Success => {
                let value = NonNull::new(value.cast_mut()).ok_or(AXError::NoValue)?;
                // SAFETY: a "copy" function transfers ownership of one reference to the caller.
                unsafe { CFRetained::<CFType>::from_raw(value) }.downcast().map_err(|_| AXError::Failure)
            }
            error => Err(error),
        }
    }
}

impl Control for Element {
    fn role(&self) -> String {
        self.get_string("AXRole").map_or("Unknown".into(), |role| role.trim_start_matches("AX").into())
    }

    fn kind(&self) -> ControlKind {
        let subrole = match self.get_string("AXSubrole") {
            Err(AXError::NoValue | AXError::AttributeUnsupported) => Ok(String::new()),
            result => result,
        };
        match (self.get_string("AXRole").as_deref(), subrole.as_deref()) {
            (Err(_) | Ok("AXSecureTextField" | "AXUnknown"), _) | (_, Err(_) | Ok("AXSecureTextField")) => {
                ControlKind::Password
            }
            (Ok("AXTextField" | "AXTextArea" | "AXComboBox" | "AXStaticText"), _) => ControlKind::Text,
            _ => ControlKind::Plain,
        }
    }

    fn read_name(&self) -> String {
        let mut names =
            ["AXTitle", "AXDescription", "AXPlaceholderValue"].into_iter().flat_map(|name| self.get_string(name));
        names
            .find(|name| !name.is_empty())
            .or_else(|| self.get_child("AXTitleUIElement").ok()?.get_string("AXValue").ok())
            .unwrap_or_default()
    }

    fn read_text(&self) -> Option<String> {
        self.get_string("AXValue").ok()
    }
}
