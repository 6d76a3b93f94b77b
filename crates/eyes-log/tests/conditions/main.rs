//! Conditions on typed fields. Each case runs at several block sizes, with the file folded and not folded.

mod comparisons;
mod differential;
mod lookups;
mod tables;

use eyes_log::{Folding, LogFormat, RulesVersion, Selector};
use eyes_text::{FileId, FileNames, MemoryInput, Selection};
use jiff::tz::TimeZone;

/// The selected line numbers and the remark of the first condition, which is empty if there is none.
type Outcome = (Vec<u64>, String);

struct File {
    input: MemoryInput,
    folding: Folding,
}

impl File {
    fn new(text: &str, block_lines: usize, is_folded: bool) -> Self {
        let input = MemoryInput::new([text], block_lines);
        let sample = &text[..text.floor_char_boundary(64 << 10)];
        let modified = "2027-12-31T00:00:00Z".parse().unwrap();
        let format = LogFormat::from_sample(sample, &TimeZone::UTC, modified, RulesVersion::Current);
        let Ok(folding) =
            Folding::new(&input, &Selection::from_files(is_folded.then_some(FileId::FIRST)), vec![format]);
        Self { input, folding }
    }

    fn apply_selector(&self, selector: &str) -> Result<Outcome, String> {
        let selector =
            Selector::parse_strict_syntax(selector, &FileNames::new(["file"])).map_err(|error| error.to_string())?;
        let selected =
            self.folding.apply_selector(&self.input, &Selection::from_file(FileId::FIRST), &selector, &TimeZone::UTC);
        let selected = selected.map_err(|error| error.to_string())?;
        let remark = selected.matches.first().and_then(|found| found.remark.clone());
        Ok((selected.lines.get_line_set(FileId::FIRST).lines().collect(), remark.unwrap_or_default()))
    }
}

/// Checks the lines that `selector` gives, and that its remark contains `expected_remark`, or is empty if that is.
#[track_caller]
fn check_remark(text: &str, selector: &str, expected_lines: &[u64], expected_remark: &str) {
    for (block_lines, is_folded) in [(1, true), (2, false), (3, true), (1000, true), (1000, false)] {
        let (lines, remark) = File::new(text, block_lines, is_folded).apply_selector(selector).unwrap();
        let context = format!("`{selector}` gave `{remark}` (blocks of {block_lines}, folded: {is_folded}) in\n{text}");
        assert_eq!(lines, expected_lines, "{context}");
        assert!(remark.contains(expected_remark) && remark.is_empty() == expected_remark.is_empty(), "{context}");
    }
}

#[track_caller]
fn assert_selected_lines(text: &str, selector: &str, expected_lines: &[u64]) {
    check_remark(text, selector, expected_lines, "");
}

#[track_caller]
fn check_error(selector: &str, expected: &str) {
    let error = File::new("status=200\n", 10, true).apply_selector(selector).expect_err(selector);
    assert!(error.contains(expected), "{selector}: {error}");
}

/// Returns a log with one `key=value` line for each value.
fn build_log(key: &str, values: &[&str]) -> String {
    values.iter().map(|value| format!("2026-03-14T10:00:00Z INFO done {key}={value}\n")).collect()
}

/// Returns a table with the columns `name` and `value`. The first value is on line 2.
fn build_table(delimiter: char, values: &[&str]) -> String {
    let rows = values.iter().zip('a'..).map(|(value, letter)| format!("row {letter}{delimiter}\"{value}\"\n"));
    format!("name{delimiter}value\n{}", rows.collect::<String>())
}
