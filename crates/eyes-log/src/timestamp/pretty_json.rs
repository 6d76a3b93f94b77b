//! The layout of a log whose records are JSON objects printed over several lines.

use std::collections::BTreeMap;

use eyes_text::measure_indentation;

/// The indentation of the braces that delimit the records of a pretty-printed JSON log.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct PrettyJson {
    indentation: usize,
}

impl PrettyJson {
    /// Returns the layout if most lines of `sample` lie in objects that start on a line of their own.
    ///
    /// The records are the outermost objects that repeat, so they may be the elements of an array in one document.
    pub fn from_sample(sample: &str) -> Option<Self> {
        let mut opening_counts = BTreeMap::<usize, usize>::new();
        for line in sample.lines().filter(|line| is_opening_brace(line)) {
            *opening_counts.entry(measure_indentation(line)).or_default() += 1;
        }
        let repeated = opening_counts.iter().find(|(_, count)| **count > 1);
        let layout = Self { indentation: *repeated.or(opening_counts.first_key_value())?.0 };
        let inner_count =
            sample.lines().filter(|line| layout.is_nested_line(line) && split_member(line).is_some()).count();
        // Objects under lines of text are payloads of those lines.
        let is_text = |line: &&str| {
            line.starts_with(|first: char| !first.is_whitespace()) && line.contains(char::is_alphanumeric)
        };
        let text_count = sample.lines().filter(is_text).count();
        let record_count = opening_counts[&layout.indentation];
        (inner_count >= record_count && text_count < record_count).then_some(layout)
    }

    /// `{`, or Jackson's `[ {` and `}, {`.
    pub fn is_record_start(self, line: &str) -> bool {
        is_opening_brace(line) && measure_indentation(line) == self.indentation
    }

    pub fn is_record_end(self, line: &str) -> bool {
        line.trim_matches([' ', '\t', '\r', ']', ',']) == "}" && measure_indentation(line) == self.indentation
    }

    pub fn is_nested_line(self, line: &str) -> bool {
        measure_indentation(line) > self.indentation
    }
}

fn is_opening_brace(line: &str) -> bool {
    let prefix = line.trim_ascii_end().strip_suffix('{');
    prefix.is_some_and(|prefix| prefix.trim_matches([' ', '\t', '[', '}', ',', '\u{feff}']).is_empty())
}

/// Returns the key of a line such as `"level": "info",` and the offset of its value, past any opening quote. Node.js
/// prints keys without quotes and strings in single quotes.
pub(crate) fn split_member(line: &str) -> Option<(&str, usize)> {
    let text = line.trim_ascii_start();
    let (key, after_key) = match text.as_bytes().first()? {
        quote @ (b'"' | b'\'') => text[1..].split_once(char::from(*quote))?,
        _ => text.split_at(text.find(|letter: char| !letter.is_alphanumeric() && letter != '_')?),
    };
    let value = after_key.trim_ascii_start().strip_prefix(':')?.trim_ascii_start();
    let value = value.strip_prefix(['"', '\'']).unwrap_or(value);
    (!key.is_empty()).then_some((key, line.len() - value.len()))
}
