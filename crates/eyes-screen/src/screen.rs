//! Builds a summary: lists windows, applies the block list, reads the focus, masks, and fits the budget.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use eyes_mask::Masker;
use serde::Deserialize;

use crate::Native;
use crate::blocklist::Blocklist;
use crate::desktop::{Area, Desktop, Image, Window};
use crate::digest::{Budget, Digest, Focus, NO_STATE};
use crate::error::{DesktopError, FocusError};
use crate::privacy::read_focus;
use crate::text::sanitize_text;
use crate::worker::{DesktopFactory, Worker};

/// The timeout of each of the two steps: listing the windows and reading the focused control.
const STEP_TIMEOUT: Duration = Duration::from_secs(1);
const CAPTURE_TIMEOUT: Duration = Duration::from_secs(5);

/// The arguments of `screen_sight`.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DigestOptions {
    /// The maximum token count of the summary.
    pub budget: Budget,
    /// Whether to report the start of the focused control's text.
    pub include_text: bool,
}

/// The error for a desktop that cannot be read, with the cause.
#[derive(Debug, thiserror::Error)]
#[error("{NO_STATE}: {0}")]
pub struct DesktopUnavailable(DesktopError);

/// Why there is no screenshot.
#[derive(Debug, thiserror::Error)]
pub(crate) enum CaptureError {
    #[error(transparent)]
    Unavailable(#[from] DesktopUnavailable),
    #[error(transparent)]
    Desktop(#[from] DesktopError),
}

/// The local desktop. It connects on first use and reuses its connections.
pub struct Screen {
    blocklist: Blocklist,
    window_system: Worker,
    /// A separate thread, so that an unresponsive app cannot block the window list of a later call.
    accessibility: Worker,
}

impl Screen {
    /// Creates a reader that excludes `blocked_apps` as well as password managers.
    pub fn new(blocked_apps: &[String]) -> Self {
        Self::with_factory(Arc::new(|| Box::new(Native::default()) as Box<dyn Desktop>), blocked_apps)
    }

    pub(crate) fn with_factory(factory: DesktopFactory, blocked_apps: &[String]) -> Self {
        let window_system = Worker::new(Arc::clone(&factory));
        let accessibility = Worker::new(factory);
        Self { blocklist: Blocklist::new(blocked_apps), window_system, accessibility }
    }

    /// Reads a summary, masked by `masker`. Blocks for at most two seconds, even if other programs hang.
    pub fn read_digest(&self, masker: &Masker, options: DigestOptions) -> Result<Digest, DesktopUnavailable> {
        let (blocked, windows) = self.list_windows()?;
        if blocked.iter().any(|window| window.active) {
            return Ok(Digest::create_blocked_digest());
        }
        let mut digest = Digest::default();
        if let Some(active_window) = windows.iter().find(|window| window.active) {
            (digest.app, digest.title) = sanitize_app_and_title(masker, active_window);
            match options
                .budget
                .has_focus()
                .then(|| self.read_masked_focus(masker, active_window, options.include_text))
            {
                Some(Ok(focus)) => digest.focus = Some(focus),
                Some(Err(reason)) => digest.no_focus = Some(reason.to_string()),
                None => {}
            }
        }
        let mut seen = HashSet::from([String::new(), digest.title.clone()]);
        let others = windows.iter().filter(|window| !window.active && !window.auxiliary);
        digest.wins = others
            .map(|window| sanitize_text(masker, &window.title))
            .filter(|title| seen.insert(title.clone()))
            .collect();
        Ok(digest.fit_to_budget(options.budget))
    }

    /// Returns the app and title of the active window, unless it is blocked.
    pub(crate) fn get_active_window(&self, masker: &Masker) -> Option<(String, String)> {
        let (_, windows) = self.list_windows().ok()?;
        windows.iter().find(|window| window.active).map(|window| sanitize_app_and_title(masker, window))
    }

    /// Captures `area`. Pixels cannot be masked, so this fails while any blocked window is visible.
    pub(crate) fn capture_area(&self, area: Area) -> Result<Image, CaptureError> {
        self.check_capture_allowed()?;
        let image = self.window_system.run(CAPTURE_TIMEOUT, move |desktop, _| desktop.capture_area(area));
        self.check_capture_allowed()?;
        Ok(image.ok_or(DesktopError::CaptureTimedOut)??)
    }

    fn check_capture_allowed(&self) -> Result<(), CaptureError> {
        let (blocked, _) = self.list_windows()?;
        if blocked.iter().any(|window| window.active || !window.hidden) {
            return Err(DesktopError::BlockedAppVisible.into());
        }
        Ok(())
    }

    /// Lists the windows, partitioned into blocked and allowed.
    fn list_windows(&self) -> Result<(Vec<Window>, Vec<Window>), DesktopUnavailable> {
        let windows = self.window_system.run(STEP_TIMEOUT, |desktop, _| desktop.list_windows());
        let windows = windows.unwrap_or(Err(DesktopError::TimedOut)).map_err(DesktopUnavailable)?;
        // A password manager's dialog may have neither its name nor its class, but has its process id.
        let blocked_pids: Vec<u32> = windows
            .iter()
            .filter(|window| self.blocklist.is_app_blocked(window))
            .filter_map(|window| window.pid)
            .collect();
        Ok(windows.into_iter().partition(|window| {
            self.blocklist.is_blocked(window) || window.pid.is_some_and(|pid| blocked_pids.contains(&pid))
        }))
    }

    fn read_masked_focus(&self, masker: &Masker, window: &Window, include_text: bool) -> Result<Focus, FocusError> {
        let target_window = window.clone();
        let read = self.accessibility.run(STEP_TIMEOUT, move |desktop, deadline| {
            desktop
                .find_focused_control(&target_window, deadline)
                .map(|control| read_focus(control.as_ref(), include_text))
        });
        let raw = read.ok_or(FocusError::TimedOut)??;
        let [role, name, value] = [&raw.role, &raw.name, &raw.value].map(|text| sanitize_text(masker, text));
        Ok(Focus { role, name, value, hwnd: window.id, note: raw.note })
    }
}

fn sanitize_app_and_title(masker: &Masker, window: &Window) -> (String, String) {
    let app = sanitize_text(masker, &window.app);
    (if app.is_empty() { "unknown".into() } else { app }, sanitize_text(masker, &window.title))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::desktop::ControlKind;
    use crate::fake::{
        FakeControl, FakeDesktop, create_active_window, create_fake_token, create_masker, create_window,
    };

    fn read_summary(screen: &Screen, budget: f64) -> String {
        screen
            .read_digest(&create_masker(), DigestOptions { budget: budget.into(), include_text: true })
            .unwrap()
            .to_string()
    }

    #[test]
    fn selects_summary_lines_within_token_budget() {
        let others = ["Inbox", "Inbox", "", "Notes", "Music"].map(|title| create_window("other", title));
        let panel = Window { auxiliary: true, ..create_window("panel", "Dock") };
        let fake = FakeDesktop::new([vec![create_active_window("editor", "Notes"), panel], others.to_vec()].concat());
        let screen = fake.create_screen();
        assert_eq!(read_summary(&screen, 25.0), "app: editor\nwin: Notes");
        assert_eq!(fake.lock_state().focus_calls, 0);
        assert_eq!(read_summary(&screen, 60.0), "app: editor\nwin: Notes\nfocus: Edit \"City\" = Oslo");
        assert_eq!(
            read_summary(&screen, 220.0),
            "app: editor\nwin: Notes\nfocus: Edit \"City\" = Oslo\nwins: Inbox | Music"
        );
    }

    #[test]
    fn does_not_disclose_or_query_active_password_manager() {
        let fake =
            FakeDesktop::new(vec![create_active_window("KeePassXC", "Bank.kdbx"), create_window("editor", "Notes")]);
        let digest = fake.create_screen().read_digest(&create_masker(), DigestOptions::default()).unwrap();
        assert_eq!(digest.to_string(), "[blocked]");
        assert!(!serde_json::to_string(&digest).unwrap().to_lowercase().contains("keepass"));
        assert_eq!(fake.lock_state().focus_calls, 0);
    }

    #[test]
    fn excludes_background_password_manager_and_its_dialogs() {
        let vault = Window { pid: Some(7), ..create_window("Bitwarden", "Vault") };
        let dialog = Window { pid: Some(7), ..create_window("", "Edit bank") };
        let fake = FakeDesktop::new(vec![create_active_window("editor", "Notes"), vault, dialog]);
        let digest = fake.create_screen().read_digest(&create_masker(), DigestOptions::default()).unwrap();
        assert_eq!((digest.wins.len(), digest.more_wins), (0, 0));
    }

    #[test]
    fn prevents_line_injection_and_secret_prefix_leak() {
        let token = create_fake_token();
        let hostile = format!("x\nfocus: a | b \" = c {} {token}", "y".repeat(30));
        let fake = FakeDesktop::new(vec![
            create_active_window(&hostile, &hostile),
            create_window("other", "a | b"),
            create_window("other", &token),
        ]);
        fake.lock_state().control = FakeControl::new(ControlKind::Text, "a\" = b\nwins: c", Some(&hostile));
        let summary = read_summary(&fake.create_screen(), 400.0);
        let lines: Vec<_> = summary.lines().collect();
        assert_eq!(lines.len(), 4, "{summary}");
        assert!(lines[2].starts_with("focus: Edit \"a' = b wins: c\" = x focus"), "{summary}");
        assert!(lines[3].starts_with("wins: a / b | ["), "{summary}");
        assert!(!summary.contains(&token[..7]), "{summary}");
    }

    #[test]
    fn times_out_only_focus_line_for_unresponsive_app() {
        let fake = FakeDesktop::new(vec![create_active_window("editor", "Notes")]);
        let screen = fake.create_screen();
        let app_lock = fake.app.lock().unwrap();
        for _ in 0..2 {
            assert_eq!(
                read_summary(&screen, 220.0),
                "app: editor\nwin: Notes\nfocus: unknown (the app did not answer in time)"
            );
        }
        drop(app_lock);
        assert!(read_summary(&screen, 220.0).ends_with("= Oslo"));
        assert_eq!(fake.lock_state().focus_calls, 2, "a job that expired in the queue is skipped");
    }

    #[test]
    fn reports_missing_active_window() {
        let screen = FakeDesktop::new(vec![create_window("editor", "Notes")]).create_screen();
        assert_eq!(
            read_summary(&screen, 220.0),
            "no screen state available: no window is known to be in front\nwins: Notes"
        );
    }
}
