//! Screen access under the user's settings. It needs no engine, so it writes nothing to disk.

use eyes_engine::settings::{CallerKind, Config};
use eyes_mask::Masker;
use eyes_screen::Screen;

/// The screen, with the masker for its text.
pub struct ScreenReader {
    pub screen: Screen,
    pub masker: Masker,
}

impl ScreenReader {
    /// Fails on an invalid config instead of using the defaults, because the config may set `screen.blocked_apps`.
    pub fn open() -> eyes_engine::Result<Self> {
        let Config { settings, secrets, .. } = Config::load_config(CallerKind::CommandLine, &[])?;
        // The installation's key for id tags is stored in the state directory, so this one lasts as long as the process.
        let masker = settings.build_masker(&eyes_store::generate_random_bytes(), &secrets)?;
        Ok(Self { screen: Screen::new(&settings.screen.blocked_apps), masker })
    }
}
