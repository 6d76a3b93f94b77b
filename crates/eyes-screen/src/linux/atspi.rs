//! Finding windows and the focused control in the apps' accessibility trees.
//!
//! Independent requests are sent concurrently, so unresponsive apps cost one timeout in total.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::time::Instant;

use futures_util::future::{join, join_all, try_join};
use futures_util::stream::{FuturesUnordered, StreamExt};
use zbus::block_on;

use super::bus::{Object, State, StateSet};
use super::control::AccessibleControl;
use crate::desktop::Window;
use crate::error::FocusError;

/// The maximum number of concurrent requests during a tree search.
const MAX_CONCURRENT_REQUESTS: usize = 32;

/// A connection to the accessibility bus, with its caches.
pub struct Accessibility {
    registry: Object,
    /// Process ids by bus name.
    pids: HashMap<String, Option<u32>>,
    /// The last focused control. Focus rarely moves between calls, and checking it is cheaper than a search.
    last_focused: Option<(Window, Object)>,
}

struct Frame {
    object: Object,
    title: String,
    states: StateSet,
}

impl Frame {
    /// Returns whether the frame has the title of `window`, and whether it is active.
    fn compute_match_key(&self, window: &Window) -> (bool, bool) {
        (self.title == window.title, self.states.contains(State::Active))
    }
}

impl From<zbus::Error> for FocusError {
    fn from(error: zbus::Error) -> Self {
        match error {
            zbus::Error::InputOutput(error) if error.kind() == ErrorKind::TimedOut => Self::TimedOut,
            _ => Self::NotExposed,
        }
    }
}

impl Accessibility {
    /// Connects to the accessibility bus.
    pub fn connect() -> zbus::Result<Self> {
        Ok(Self { registry: block_on(Object::connect_to_registry())?, pids: HashMap::new(), last_focused: None })
    }

    /// Returns whether the connection is still open.
    pub fn is_open(&self) -> bool {
        self.registry.is_open()
    }

    /// Lists the windows of responsive, accessible apps, for compositors that provide no window list.
    pub fn list_windows(&mut self) -> Result<Vec<Window>, FocusError> {
        block_on(async {
            let apps = self.list_apps().await?;
            let replies = join_all(apps.iter().map(|(app, pid)| list_app_windows(app, *pid))).await;
            let mut by_app: Vec<_> = replies.into_iter().flatten().collect();
            // Electron apps can report the active state from the background, so other apps take precedence.
            by_app.sort_by_key(|(toolkit, _)| toolkit == "Chromium");
            let mut windows: Vec<_> = by_app.into_iter().flat_map(|(_, windows)| windows).collect();
            windows.iter_mut().filter(|window| window.active).skip(1).for_each(|window| window.active = false);
            Ok(windows)
        })
    }

    /// Finds the focused control of `window` before `deadline`.
    pub fn find_focused_control(
        &mut self,
        window: &Window,
        deadline: Instant,
    ) -> Result<AccessibleControl, FocusError> {
        block_on(async {
            if let Some((_, object)) = self.last_focused.as_ref().filter(|(last, _)| last == window) {
                match AccessibleControl::read(object.clone()).await.map_err(FocusError::from) {
                    Ok(control) if control.has_focus() => return Ok(control),
                    Err(FocusError::TimedOut) => return Err(FocusError::TimedOut),
                    _ => {}
                }
            }
            let frame = self.find_frame(window).await?;
            let found = match frame.find_focused_descendant().await.map_err(FocusError::from) {
                Err(FocusError::NotExposed) => search_for_focus(frame, deadline).await?,
                found => found?.ok_or(FocusError::NothingFocused)?,
            };
            self.last_focused = Some((window.clone(), found.clone()));
            Ok(AccessibleControl::read(found).await?)
        })
    }

    async fn list_apps(&mut self) -> Result<Vec<(Object, Option<u32>)>, FocusError> {
        let apps = self.registry.get_children().await.map_err(|_| FocusError::NoService)?;
        let cached_pids = &self.pids;
        let pids = join_all(apps.iter().map(async |app| match cached_pids.get(&app.owner) {
            Some(pid) => *pid,
            None => app.get_pid().await.ok(),
        }))
        .await;
        self.pids = apps.iter().map(|app| app.owner.clone()).zip(pids.iter().copied()).collect();
        Ok(apps.into_iter().zip(pids).collect())
    }

    /// Finds the accessible frame that corresponds to `window`.
    async fn find_frame(&mut self, window: &Window) -> Result<Object, FocusError> {
        let (matching_apps, others): (Vec<_>, Vec<_>) =
            self.list_apps().await?.into_iter().partition(|(_, pid)| pid.is_some() && *pid == window.pid);
        // Wayland reports no pid and a sandbox a different one. The frame must then be active and match the title.
        let same_process = !matching_apps.is_empty();
        let candidates = if same_process { matching_apps } else { others };
        let mut replies: FuturesUnordered<_> = candidates.iter().map(|(app, _)| list_frames(app)).collect();
        let mut reason = FocusError::NotExposed;
        while let Some(reply) = replies.next().await {
            let frames = reply.unwrap_or_else(|error| {
                if FocusError::from(error) == FocusError::TimedOut {
                    reason = FocusError::TimedOut;
                }
                Vec::new()
            });
            match frames
                .into_iter()
                .map(|frame| (frame.compute_match_key(window), frame.object))
                .max_by_key(|(score, _)| *score)
            {
                Some(((true, true), frame)) => return Ok(frame),
                Some(((true, _) | (_, true), frame)) if same_process => return Ok(frame),
                Some(((true, false), _)) => reason = FocusError::NothingFocused,
                _ => {}
            }
        }
        Err(reason)
    }
}

async fn list_frames(app: &Object) -> zbus::Result<Vec<Frame>> {
    let frames = app.get_children().await?.into_iter().map(async |object| {
        let (title, states) = try_join(object.get_name(), object.get_states()).await.ok()?;
        Some(Frame { object, title, states })
    });
    Ok(join_all(frames).await.into_iter().flatten().collect())
}

/// Returns the toolkit name and the visible windows of `app`.
async fn list_app_windows(app: &Object, pid: Option<u32>) -> zbus::Result<(String, Vec<Window>)> {
    let (replies, toolkit) =
        join(try_join(app.get_name(), list_frames(app)), app.get_app_property("ToolkitName")).await;
    let (name, frames) = replies?;
    let windows = frames.into_iter().filter(|frame| frame.states.contains(State::Visible)).map(|frame| Window {
        pid,
        app: name.clone(),
        title: frame.title,
        active: frame.states.contains(State::Active),
        ..Window::default()
    });
    Ok((toolkit.unwrap_or_default(), windows.collect()))
}

/// Searches breadth-first for the focused object, for toolkits without the Collection interface.
async fn search_for_focus(frame: Object, deadline: Instant) -> Result<Object, FocusError> {
    let mut queue = frame.get_children().await?;
    while !queue.is_empty() {
        if Instant::now() >= deadline {
            return Err(FocusError::TimedOut);
        }
        let batch: Vec<_> = queue.drain(..queue.len().min(MAX_CONCURRENT_REQUESTS)).collect();
        let states = join_all(batch.iter().map(Object::get_states)).await;
        let mut expandable = Vec::new();
        for (object, states) in batch.into_iter().zip(states) {
            match states.map_err(FocusError::from) {
                Ok(states) if states.contains(State::AccessibleControl) => return Ok(object),
                // A table that creates its cells on demand may have millions.
                Ok(states) if states.contains(State::Visible) && !states.contains(State::ManagesDescendants) => {
                    expandable.push(object)
                }
                Err(FocusError::TimedOut) => return Err(FocusError::TimedOut),
                _ => {}
            }
        }
        queue.extend(join_all(expandable.iter().map(Object::get_children)).await.into_iter().flatten().flatten());
    }
    Err(FocusError::NothingFocused)
}
