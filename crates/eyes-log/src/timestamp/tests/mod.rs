mod bounds;
mod forms;
mod qualifiers;
mod windows;

use std::convert::Infallible;

use eyes_text::{FileId, LineSet, MemoryInput, Selection};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::*;

const MODIFIED: &str = "2027-01-02T12:00:00Z";

fn detect_parser(text: &str) -> Option<TimestampParser> {
    TimestampParser::from_sample(text, &TimeZone::UTC, MODIFIED.parse().unwrap())
}

/// `expected` has each line's time in UTC, or `""`.
fn check_times(text: &str, expected: &[&str]) {
    let parser = detect_parser(text).unwrap_or_else(|| panic!("no parser for {text}"));
    let time = |line| {
        parser
            .parse_line(line)
            .map_or(String::new(), |timestamp| Timestamp::from_millisecond(timestamp.millis).unwrap().to_string())
    };
    assert_eq!(text.lines().map(time).collect::<Vec<_>>(), expected, "{text}");
    assert!(!parser.is_ambiguous(), "{text}");
}

/// Returns the retained lines, which must not depend on block boundaries.
fn filter_lines(
    text: &str,
    modified: &str,
    [since, until, tz]: [&str; 3],
) -> Result<Vec<u64>, FilterError<Infallible>> {
    let window = Window::parse(Some(since), Some(until), Some(tz), "UTC").unwrap();
    let parsers = [TimestampParser::from_sample(text, window.zone(), modified.parse().unwrap())];
    let [first, others @ ..] = [1, 2, 3, 10_000].map(|block_lines| {
        let filtered = filter_by_window(
            &MemoryInput::new([text], block_lines),
            &Selection::from_file(FileId::FIRST),
            &parsers,
            &window,
        )?;
        Ok(filtered.lines.get_line_set(FileId::FIRST).lines().collect())
    });
    assert!(others.iter().all(|other| *other == first), "{text}");
    first
}
