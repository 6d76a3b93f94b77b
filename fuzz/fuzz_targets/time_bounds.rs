//! Any `since`, `until` and `tz`, which are the first three lines of the input, give a window or an error.
#![no_main]

use eyes_log::timestamp::Window;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let mut lines = input.split('\n');
    let [since, until, tz] = [(); 3].map(|()| lines.next());
    let now = "2026-10-25T00:30Z".parse().expect("it is valid");
    if let Ok(window) = Window::parse_bounds_at_instant(since, until, tz, "Europe/Berlin", now) {
        assert!(!window.to_string().is_empty());
    }
});
