//! A mutable fake desktop for tests.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use eyes_mask::Masker;

use crate::Screen;
use crate::desktop::{Area, Control, ControlKind, Desktop, Image, Window};
use crate::error::{DesktopError, FocusError};

pub fn create_masker() -> Masker {
    Masker::new(&[7; 32], &[], &[]).unwrap()
}

pub fn create_fake_token() -> String {
    ["gh", "p_", "Zk3vQ9xLm2Rt7Wb5", "Nc8Yd4Hs6Jf1Ga0PeUiO"].concat()
}

pub fn create_window(app: &str, title: &str) -> Window {
    Window { app: app.into(), title: title.into(), ..Window::default() }
}

pub fn create_active_window(app: &str, title: &str) -> Window {
    Window { active: true, ..create_window(app, title) }
}

#[derive(Clone)]
pub struct FakeControl {
    kind: ControlKind,
    name: String,
    text: Option<String>,
}

impl FakeControl {
    pub fn new(kind: ControlKind, name: &str, text: Option<&str>) -> Self {
        Self { kind, name: name.into(), text: text.map(Into::into) }
    }
}

impl Control for FakeControl {
    fn role(&self) -> String {
        "Edit".into()
    }

    fn kind(&self) -> ControlKind {
        self.kind
    }

    fn read_name(&self) -> String {
        self.name.clone()
    }

    fn read_text(&self) -> Option<String> {
        self.text.clone()
    }
}

pub struct State {
    pub windows: Vec<Window>,
    pub control: FakeControl,
    pub focus_calls: usize,
}

#[derive(Clone)]
pub struct FakeDesktop {
    state: Arc<Mutex<State>>,
    /// Holding this lock simulates an unresponsive foreground app.
    pub app: Arc<Mutex<()>>,
}

impl FakeDesktop {
    pub fn new(windows: Vec<Window>) -> Self {
        let control = FakeControl::new(ControlKind::Text, "City", Some("Oslo"));
        Self { state: Arc::new(Mutex::new(State { windows, control, focus_calls: 0 })), app: Arc::default() }
    }

    pub fn lock_state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn create_screen(&self) -> Screen {
        let fake = self.clone();
        Screen::with_factory(Arc::new(move || Box::new(fake.clone())), &[])
    }
}

impl Desktop for FakeDesktop {
    fn list_windows(&mut self) -> Result<Vec<Window>, DesktopError> {
        Ok(self.lock_state().windows.clone())
    }

    fn find_focused_control(&mut self, _: &Window, _: Instant) -> Result<Box<dyn Control>, FocusError> {
        drop(self.app.lock());
        let mut state = self.lock_state();
        state.focus_calls += 1;
        Ok(Box::new(state.control.clone()))
    }

    /// 80 by 60 pixels of orange.
    fn capture_area(&mut self, area: Area) -> Result<Image, DesktopError> {
        let (_, _, width, height) = area.intersect(Area::new(0, 0, 80, 60))?;
        let width = width as usize;
        let height = height as usize;
        Ok(Image { width, height, pixels: [0, 128, 255, 0].repeat(width * height) })
    }
}
