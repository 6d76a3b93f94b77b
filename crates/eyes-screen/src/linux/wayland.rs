//! Windows from compositors with the wlroots foreign-toplevel protocol.
//!
//! Each call opens a new connection. A persistent one would receive every title change, and the compositor
//! would close it when its buffer filled.

use wayland_client::globals::{GlobalListContents, registry_queue_init};
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::{Connection, Dispatch, QueueHandle, event_created_child};
use wayland_protocols_wlr::foreign_toplevel::v1::client::zwlr_foreign_toplevel_handle_v1::{
    self as handle, ZwlrForeignToplevelHandleV1 as Handle,
};
use wayland_protocols_wlr::foreign_toplevel::v1::client::zwlr_foreign_toplevel_manager_v1::{
    self as manager, ZwlrForeignToplevelManagerV1 as Manager,
};

use crate::desktop::Window;
use crate::error::{DesktopError, PlatformError};

/// Connects to the compositor that the environment names, if there is one.
pub fn connect_to_compositor() -> Option<Connection> {
    Connection::connect_to_env().ok()
}

/// Lists the windows, or returns `None` if the compositor lacks the protocol, as GNOME's does.
pub fn list_windows(connection: Connection) -> Result<Option<Vec<Window>>, DesktopError> {
    request_toplevels(&connection).map_err(DesktopError::Wayland)
}

fn request_toplevels(connection: &Connection) -> Result<Option<Vec<Window>>, PlatformError> {
    let (globals, mut queue) = registry_queue_init::<Toplevels>(connection)?;
    if globals.bind::<Manager, _, _>(&queue.handle(), 1..=3, ()).is_err() {
        return Ok(None);
    }
    let mut toplevels = Toplevels::default();
    queue.roundtrip(&mut toplevels)?;
    Ok(Some(toplevels.0.into_iter().map(|(_, window)| window).collect()))
}

/// Returns whether `states`, an array of native-endian 32-bit values, contains `state`.
fn contains_state(states: &[u8], state: handle::State) -> bool {
    states.chunks(4).any(|word| word == u32::from(state).to_ne_bytes())
}

#[derive(Default)]
struct Toplevels(Vec<(Handle, Window)>);

impl Dispatch<WlRegistry, GlobalListContents> for Toplevels {
    fn event(
        _: &mut Self,
        _: &WlRegistry,
        _: wl_registry::Event,
        _: &GlobalListContents,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
    }
}

impl Dispatch<Manager, ()> for Toplevels {
    fn event(state: &mut Self, _: &Manager, event: manager::Event, _: &(), _: &Connection, _: &QueueHandle<Self>) {
        if let manager::Event::Toplevel { toplevel } = event {
            state.0.push((toplevel, Window::default()));
        }
    }

    event_created_child!(Toplevels, Manager, [manager::EVT_TOPLEVEL_OPCODE => (Handle, ())]);
}

impl Dispatch<Handle, ()> for Toplevels {
    fn event(state: &mut Self, from: &Handle, event: handle::Event, _: &(), _: &Connection, _: &QueueHandle<Self>) {
        let Some((_, window)) = state.0.iter_mut().find(|(handle, _)| handle == from) else { return };
        match event {
            handle::Event::Title { title } => window.title = title,
            handle::Event::AppId { app_id } => window.app = app_id,
            handle::Event::State { state } => {
                window.active = contains_state(&state, handle::State::Activated);
                window.hidden = contains_state(&state, handle::State::Minimized);
            }
            handle::Event::Closed => state.0.retain(|(handle, _)| handle != from),
            _ => {}
        }
    }
}
