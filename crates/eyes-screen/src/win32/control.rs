//! The focused control, and whether it could be a password.

use windows::Win32::Foundation::{HWND, LPARAM, WPARAM};
use windows::Win32::System::Com::{CLSCTX_INPROC_SERVER, COINIT_MULTITHREADED, CoCreateInstance, CoInitializeEx};
use windows::Win32::System::Variant::VT_BOOL;
use windows::Win32::UI::Accessibility::{
    CUIAutomation8, IUIAutomation, IUIAutomation2, IUIAutomationElement, IUIAutomationTextPattern,
    IUIAutomationValuePattern, UIA_ButtonControlTypeId, UIA_E_TIMEOUT, UIA_IsPasswordPropertyId, UIA_TextPatternId,
    UIA_ValuePatternId,
};
use windows::Win32::UI::WindowsAndMessaging::{
    ES_PASSWORD, GUITHREADINFO, GWL_STYLE, GetGUIThreadInfo, GetWindowLongW, GetWindowThreadProcessId,
    SMTO_ABORTIFHUNG, SendMessageTimeoutW, WM_GETTEXT,
};
use windows::core::{Interface, Result};

use super::{get_class_name, read_utf16};
use crate::desktop::{CALL_TIMEOUT, Control, ControlKind, MAX_TEXT_CHARS};
use crate::error::FocusError;

const TIMEOUT_MS: u32 = CALL_TIMEOUT.as_millis() as u32;

/// UI Automation's control types, in the order of their ids. Its own names for them depend on the language.
const CONTROL_TYPES: &str = "Button Calendar CheckBox ComboBox Edit Hyperlink Image ListItem List Menu MenuBar MenuItem \
    ProgressBar RadioButton ScrollBar Slider Spinner StatusBar Tab TabItem Text ToolBar ToolTip Tree TreeItem Custom \
    Group Thumb DataGrid DataItem Document SplitButton Window Pane Header HeaderItem Table TitleBar Separator \
    SemanticZoom AppBar";

/// Control types whose name can be the user's input. An unrecognised edit box is a pane with its text as name.
const TEXT_TYPES: [&str; 7] = ["ComboBox", "Custom", "Document", "Edit", "Pane", "Spinner", "Text"];

/// Initializes COM on this thread and creates a UI Automation client with `CALL_TIMEOUT`.
pub fn create_automation() -> Result<IUIAutomation> {
    // SAFETY: COM is initialized on this worker thread, and the object never leaves it.
    unsafe {
        CoInitializeEx(None, COINIT_MULTITHREADED).ok()?;
        let automation: IUIAutomation = CoCreateInstance(&CUIAutomation8, None, CLSCTX_INPROC_SERVER)?;
        if let Ok(automation2) = automation.cast::<IUIAutomation2>() {
            automation2
                .SetConnectionTimeout(TIMEOUT_MS)
                .and_then(|()| automation2.SetTransactionTimeout(TIMEOUT_MS))
                .ok();
        }
        Ok(automation)
    }
}

/// Finds the focused control of `foreground_window`, through `automation` if available, or else through Win32.
pub fn find_focused_control(
    automation: Option<&IUIAutomation>,
    foreground_window: HWND,
) -> std::result::Result<Box<dyn Control>, FocusError> {
    let native_control = NativeControl::find_focused_element(foreground_window);
    // Some frameworks that wrap an edit box do not expose its password style.
    let has_password_style = native_control.as_ref().is_some_and(|control| control.kind == ControlKind::Password);
    // SAFETY: a call on a live COM object.
    match automation.filter(|_| !has_password_style).map(|automation| unsafe { automation.GetFocusedElement() }) {
        Some(Ok(element)) => Ok(match (Element::new(element), native_control) {
            // UI Automation reports an unrecognised window as a pane.
            (Element { role: "Pane", .. }, Some(native_control)) => Box::new(native_control),
            (element, _) => Box::new(element),
        }),
        Some(Err(error)) if error.code().0 as u32 == UIA_E_TIMEOUT => Err(FocusError::TimedOut),
        _ => Ok(Box::new(native_control.ok_or(FocusError::NotExposed)?)),
    }
}

struct Element {
    element: IUIAutomationElement,
    role: &'static str,
}

impl Element {
    fn new(element: IUIAutomationElement) -> Self {
        // SAFETY: a call on a live COM object.
        let id = unsafe { element.CurrentControlType() }.ok();
        let index = id.and_then(|id| usize::try_from(id.0.checked_sub(UIA_ButtonControlTypeId.0)?).ok());
        Self { element, role: index.and_then(|index| CONTROL_TYPES.split(' ').nth(index)).unwrap_or("Custom") }
    }
}

impl Control for Element {
    fn role(&self) -> String {
        self.role.into()
    }

    fn kind(&self) -> ControlKind {
        // An edit box must provide the property itself: the default value does not rule out a password.
        let ignore_default = self.role == "Edit";
        // SAFETY: a call on a live COM object; the union is read as the type that its tag specifies.
        let is_not_password = unsafe {
            let value = self.element.GetCurrentPropertyValueEx(UIA_IsPasswordPropertyId, ignore_default);
            value.is_ok_and(|value| value.vt() == VT_BOOL && !value.Anonymous.Anonymous.Anonymous.boolVal.as_bool())
        };
        match is_not_password {
            false => ControlKind::Password,
            true if TEXT_TYPES.contains(&self.role) => ControlKind::Text,
            true => ControlKind::Plain,
        }
    }

    fn read_name(&self) -> String {
        // SAFETY: a call on a live COM object.
        unsafe { self.element.CurrentName() }.map(|name| String::from_utf16_lossy(&name)).unwrap_or_default()
    }

    fn read_text(&self) -> Option<String> {
        // SAFETY: calls on live COM objects.
        let text = unsafe {
            // The text pattern can return a prefix, whereas the value pattern returns the whole text.
            (self.element.GetCurrentPatternAs::<IUIAutomationTextPattern>(UIA_TextPatternId))
                .and_then(|pattern| pattern.DocumentRange()?.GetText(MAX_TEXT_CHARS as i32))
                .or_else(|_| {
                    self.element.GetCurrentPatternAs::<IUIAutomationValuePattern>(UIA_ValuePatternId)?.CurrentValue()
                })
        };
        text.ok().map(|text| String::from_utf16_lossy(&text))
    }
}

/// A native Win32 edit box or button, which can be read without UI Automation.
struct NativeControl {
    handle: HWND,
    kind: ControlKind,
}

impl NativeControl {
    fn find_focused_element(foreground_window: HWND) -> Option<Self> {
        let mut info = GUITHREADINFO { cbSize: size_of::<GUITHREADINFO>() as u32, ..Default::default() };
        // SAFETY: `info` states its own size, and a stale handle gives an error or no style.
        let style = unsafe {
            GetGUIThreadInfo(GetWindowThreadProcessId(foreground_window, None), &mut info).ok()?;
            GetWindowLongW(info.hwndFocus, GWL_STYLE)
        };
        let kind = match get_class_name(info.hwndFocus).to_lowercase().as_str() {
            class if class.contains("edit") && style & ES_PASSWORD != 0 => ControlKind::Password,
            "edit" => ControlKind::Text,
            "button" => ControlKind::Plain,
            _ => return None,
        };
        Some(Self { handle: info.hwndFocus, kind })
    }

    fn get_window_text(&self) -> String {
        read_utf16(|buffer| {
            let size = WPARAM(buffer.len());
            let target = LPARAM(buffer.as_mut_ptr() as isize);
            let mut length = 0;
            // SAFETY: the system copies at most `size` units into the buffer, and only before this call returns.
            unsafe {
                SendMessageTimeoutW(
                    self.handle,
                    WM_GETTEXT,
                    size,
                    target,
                    SMTO_ABORTIFHUNG,
                    TIMEOUT_MS,
                    Some(&mut length),
                )
            };
            length
        })
    }
}

impl Control for NativeControl {
    fn role(&self) -> String {
        if self.kind == ControlKind::Plain { "Button" } else { "Edit" }.into()
    }

    fn kind(&self) -> ControlKind {
        self.kind
    }

    fn read_name(&self) -> String {
        if self.kind == ControlKind::Plain { self.get_window_text() } else { String::new() }
    }

    fn read_text(&self) -> Option<String> {
        (self.kind == ControlKind::Text).then(|| self.get_window_text())
    }
}
