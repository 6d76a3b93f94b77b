//! Parsing timestamps never panics, a span is always a part of its line,
//! and a window does not depend on block boundaries.
#![no_main]

use eyes_log::timestamp::{TimestampParser, Window, filter_by_window};
use eyes_text::{FileId, MemoryInput, Selection};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    Window::parse(text.lines().next(), None, None, "UTC").ok();

    let window = Window::parse(Some("2026-10-25T02:30+01:00"), None, None, "Europe/Berlin").expect("it is valid");
    let modified = "2027-01-02T00:00Z".parse().expect("it is valid");
    let Some(parser) = TimestampParser::from_sample(&text, window.zone(), modified) else { return };
    for line in text.lines() {
        assert!(
            parser
                .parse_line(line)
                .is_none_or(|timestamp| line.get(timestamp.span).is_some_and(|span| !span.is_empty()))
        );
    }
    let parsers = [Some(parser)];
    let [by_line, by_block] = [1, 1000].map(|block_line_count| {
        filter_by_window(
            &MemoryInput::new([&text], block_line_count),
            &Selection::from_file(FileId::FIRST),
            &parsers,
            &window,
        )
    });
    assert_eq!(by_line, by_block);
});
