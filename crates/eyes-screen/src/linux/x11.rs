//! Windows and pixels from an X server, by the window manager's EWMH properties.

use x11rb::connection::Connection;
use x11rb::cookie::Cookie;
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt, GetPropertyReply, ImageFormat, ImageOrder, Screen};
use x11rb::rust_connection::RustConnection;

use crate::desktop::{Area, Image, MAX_TEXT_CHARS, Window};
use crate::error::{DesktopError, PlatformError};

/// The result of an X11 request.
pub type Result<T> = std::result::Result<T, PlatformError>;

x11rb::atom_manager! {
    Atoms: AtomsCookie {
        _NET_ACTIVE_WINDOW,
        _NET_CLIENT_LIST,
        _NET_CLIENT_LIST_STACKING,
        _NET_WM_NAME,
        _NET_WM_PID,
        _NET_WM_STATE,
        _NET_WM_STATE_HIDDEN,
        _NET_WM_STATE_SKIP_TASKBAR,
        _NET_WM_WINDOW_TYPE,
        _NET_WM_WINDOW_TYPE_DESKTOP,
        _NET_WM_WINDOW_TYPE_DOCK,
    }
}

/// A connection to an X server.
pub struct X11 {
    connection: RustConnection,
    screen: usize,
    atoms: Atoms,
}

impl X11 {
    /// Connects to the display that `DISPLAY` names.
    pub fn connect() -> Result<Self> {
        let (connection, screen) = RustConnection::connect(None)?;
        let atoms = Atoms::new(&connection)?.reply()?;
        Ok(Self { connection, screen, atoms })
    }

    /// Lists the windows in two round trips, by sending all requests before awaiting any reply.
    pub fn list_windows(&self) -> Result<Vec<Window>> {
        let atoms = &self.atoms;
        let lists = [atoms._NET_ACTIVE_WINDOW, atoms._NET_CLIENT_LIST_STACKING, atoms._NET_CLIENT_LIST];
        let [active, stacked, unordered] =
            self.request_properties(self.screen().root, lists).map(Property::from_pending);
        let active = active?;
        let stacked = stacked?;
        let unordered = unordered?;
        if !(active.exists() || stacked.exists() || unordered.exists()) {
            return Err(DesktopError::NoWindowManager.into());
        }
        let active = active.decode_u32_list().first().copied().filter(|&id| id != x11rb::NONE);
        let mut ids = if stacked.exists() { stacked.decode_u32_list() } else { unordered.decode_u32_list() };
        ids.extend(active.filter(|id| !ids.contains(id)));

        let properties = [
            atoms._NET_WM_NAME,
            AtomEnum::WM_NAME.into(),
            AtomEnum::WM_CLASS.into(),
            atoms._NET_WM_PID,
            atoms._NET_WM_STATE,
            atoms._NET_WM_WINDOW_TYPE,
        ];
        let pending: Vec<_> = ids.iter().rev().map(|&id| (id, self.request_properties(id, properties))).collect();
        // A window that closed in the meantime returns an error and is omitted.
        Ok(pending
            .into_iter()
            .filter_map(|(id, replies)| self.read_window(id, active == Some(id), replies).ok())
            .collect())
    }

    fn read_window(&self, id: u32, active: bool, replies: [PendingProperty<'_>; 6]) -> Result<Window> {
        let atoms = &self.atoms;
        let [title, legacy_title, class, pid, state, kind] = replies.map(Property::from_pending);
        let title = title?;
        let state = state?.decode_u32_list();
        let kind = kind?.decode_u32_list();
        // The instance name, then the class.
        let aliases: Vec<String> = class?.decode_text().split_terminator('\0').map(Into::into).collect();
        Ok(Window {
            id: id.into(),
            pid: pid?.decode_u32_list().first().copied(),
            app: aliases.last().cloned().unwrap_or_default(),
            aliases,
            title: if title.exists() { title.decode_text() } else { legacy_title?.decode_text() },
            active,
            hidden: state.contains(&atoms._NET_WM_STATE_HIDDEN),
            auxiliary: state.contains(&atoms._NET_WM_STATE_SKIP_TASKBAR)
                || kind.contains(&atoms._NET_WM_WINDOW_TYPE_DESKTOP)
                || kind.contains(&atoms._NET_WM_WINDOW_TYPE_DOCK),
        })
    }

    /// Captures the intersection of `area` and the root window.
    pub fn capture_area(&self, area: Area) -> Result<Image> {
        let setup = self.connection.setup();
        let root = self.screen().root;
        // Not cached, since monitors can be added or removed during a connection.
        let size = self.connection.get_geometry(root)?.reply()?;
        let (x, y, width, height) = area.intersect(Area::new(0, 0, size.width.into(), size.height.into()))?;
        let x = x.try_into()?;
        let y = y.try_into()?;
        let width = width.try_into()?;
        let height = height.try_into()?;
        let reply = self.connection.get_image(ImageFormat::Z_PIXMAP, root, x, y, width, height, !0)?.reply()?;
        let image = Image { width: width.into(), height: height.into(), pixels: reply.data };
        let is_supported_format = matches!(reply.depth, 24 | 32) && setup.image_byte_order == ImageOrder::LSB_FIRST;
        if !is_supported_format || image.pixels.len() != image.width * image.height * 4 {
            return Err(DesktopError::UnsupportedColorDepth.into());
        }
        Ok(image)
    }

    fn screen(&self) -> &Screen {
        &self.connection.setup().roots[self.screen]
    }

    fn request_properties<const N: usize>(&self, window: u32, properties: [u32; N]) -> [PendingProperty<'_>; N] {
        // The length is in 4-byte units, and a UTF-8 character takes at most 4 bytes.
        let length = MAX_TEXT_CHARS as u32;
        properties
            .map(|property| Ok(self.connection.get_property(false, window, property, AtomEnum::ANY, 0, length)?))
    }
}

type PendingProperty<'a> = Result<Cookie<'a, RustConnection, GetPropertyReply>>;

struct Property(GetPropertyReply);

impl Property {
    fn from_pending(pending: PendingProperty<'_>) -> Result<Self> {
        Ok(Self(pending?.reply()?))
    }

    fn exists(&self) -> bool {
        self.0.type_ != x11rb::NONE
    }

    fn decode_u32_list(&self) -> Vec<u32> {
        self.0.value32().into_iter().flatten().collect()
    }

    fn decode_text(&self) -> String {
        // The type STRING is Latin-1 by definition.
        if self.0.type_ == u32::from(AtomEnum::STRING) {
            self.0.value.iter().copied().map(char::from).collect()
        } else {
            String::from_utf8_lossy(&self.0.value).into_owned()
        }
    }
}
