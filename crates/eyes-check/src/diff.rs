//! Accepted edits as a unified diff.
//!
//! The diff is written from masked lines alone. The file's own bytes only confirm that each of those lines is the
//! file's, and tell how it ends, so neither a secret can reach the diff nor a mask the file.

use std::collections::BTreeMap;
use std::fmt::Write;

use eyes_mask::find_mask_spans;
use eyes_text::LineId;

use crate::edits::Edit;

/// Unchanged lines on each side of a change, where they can be shown.
pub const CONTEXT: u64 = 3;
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// The unified diff of one file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FileDiff {
    /// Empty when no edit could go in.
    pub text: String,
    /// The lines whose edits are left out, and why.
    pub left_out: BTreeMap<LineId, &'static str>,
}

/// What is known of a file, by line number, within [`CONTEXT`] of its edits.
#[derive(Debug, Default)]
pub struct EditContext<'a> {
    /// The lines that may appear in a diff.
    pub masked: BTreeMap<u64, &'a str>,
    /// The bytes on disk, each line with its end.
    pub raw: BTreeMap<u64, Vec<u8>>,
    pub is_utf8: bool,
}

/// Returns the diff for one file's `edits`, which are given in order.
pub fn build_unified_diff(path: &str, edits: &[&Edit], surroundings: &EditContext<'_>) -> FileDiff {
    let EditContext { masked, raw, is_utf8 } = surroundings;
    let file = File::from_verified_lines(surroundings);
    let mut diff = FileDiff::default();
    let mut changed = BTreeMap::new();
    for edits in edits.chunk_by(|a, b| a.at == b.at) {
        let at = edits[0].at;
        // Git takes a change with no line after it for the end of the file.
        let mut least_context = (at.line - 1..=at.line + 1).filter(|line| *line == at.line || raw.contains_key(line));
        let exclusion_reason = match least_context.find(|line| !file.lines.contains_key(line)) {
            Some(line) if masked.get(&line).is_some_and(|text| find_mask_spans(text).next().is_some()) => {
                "the line or one next to it holds a mask"
            }
            Some(_) => "the line or one next to it is not byte for byte the file's",
            None if !is_utf8 && edits.iter().any(|edit| !edit.new.is_ascii()) => "the file is not UTF-8",
            None => match file.apply_edits(at.line, edits) {
                Some(text) => {
                    changed.insert(at.line, text);
                    continue;
                }
                None => "the line has changed since it was read",
            },
        };
        diff.left_out.insert(at, exclusion_reason);
    }
    if !changed.is_empty() {
        // With no `diff --git` line, git takes the paths from the directory it runs in, inside a repository or not.
        diff.text =
            format!("--- {}\n+++ {}\n{}", quote_path("a", path), quote_path("b", path), file.format_hunks(&changed));
    }
    diff
}

/// A masked line that is byte for byte the file's, with what the file has around it.
struct Line<'a> {
    start: &'static str,
    text: &'a str,
    end: &'static str,
}

impl Line<'_> {
    fn to_raw_line(&self) -> String {
        [self.start, self.text, self.end].concat()
    }
}

struct File<'a> {
    lines: BTreeMap<u64, Line<'a>>,
}

impl<'a> File<'a> {
    fn from_verified_lines(surroundings: &EditContext<'a>) -> Self {
        let confirmed = |(&number, &text): (&u64, &&'a str)| {
            let bytes = surroundings.raw.get(&number)?;
            let start = if number == 1 && bytes.starts_with(BYTE_ORDER_MARK.as_bytes()) { BYTE_ORDER_MARK } else { "" };
            let raw_end = bytes[start.len()..].strip_prefix(text.as_bytes())?;
            let end = ["\n", "\r\n", ""].into_iter().find(|end| raw_end == end.as_bytes())?;
            Some((number, Line { start, text, end }))
        };
        Self { lines: surroundings.masked.iter().filter_map(confirmed).collect() }
    }

    /// Returns the lines that replace line `number`.
    fn apply_edits(&self, number: u64, edits: &[&Edit]) -> Option<String> {
        let line = &self.lines[&number];
        let line_break = self.lines.range(..=number).map(|(_, line)| line.end).rfind(|end| !end.is_empty());
        let mut text = line.start.to_owned();
        let mut from = 0;
        for edit in edits {
            line.text.get(edit.get_span()).filter(|old| *old == edit.old)?;
            text.extend([line.text.get(from..edit.column)?, &edit.new.replace('\n', line_break.unwrap_or("\n"))]);
            from = edit.get_span().end;
        }
        Some(text + &line.text[from..] + line.end)
    }

    fn format_hunks(&self, changed: &BTreeMap<u64, String>) -> String {
        let mut spans: Vec<(u64, u64)> = Vec::new();
        for &line in changed.keys() {
            let known = |line: &u64| self.lines.contains_key(line);
            let first = (line.saturating_sub(CONTEXT)..=line).rev().take_while(known).last().unwrap_or(line);
            let last = (line..=line + CONTEXT).take_while(known).last().unwrap_or(line);
            match spans.last_mut() {
                Some(span) if first <= span.1 + 1 => span.1 = last,
                _ => spans.push((first, last)),
            }
        }
        let mut text = String::new();
        let mut shift = 0;
        for (first, last) in spans {
            let mut body = String::new();
            let mut new_length = 0;
            for (number, line) in self.lines.range(first..=last) {
                let new = changed.get(number);
                let old_length = push_lines(&mut body, if new.is_some() { '-' } else { ' ' }, &line.to_raw_line());
                new_length += new.map_or(old_length, |new| push_lines(&mut body, '+', new));
            }
            let old_length = (last - first + 1) as i64;
            let new_first = first as i64 + shift - i64::from(new_length == 0);
            let _ = write!(text, "@@ -{first},{old_length} +{new_first},{new_length} @@\n{body}");
            shift += new_length - old_length;
        }
        text
    }
}

/// Returns how many lines there were.
fn push_lines(body: &mut String, sign: char, lines: &str) -> i64 {
    let mut count = 0;
    for line in lines.split_inclusive('\n') {
        let end = if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
        let _ = write!(body, "{sign}{line}{end}");
        count += 1;
    }
    count
}

/// Returns a path as git reads it: in C's quotes if it holds a space, a quotation mark, a backslash or a control
/// character.
fn quote_path(side: &str, path: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_ascii_control() => format!("\\{:03o}", c as u32),
        _ => c.into(),
    };
    let escaped: String = path.chars().map(escape).collect();
    if escaped == path && !path.contains(' ') { format!("{side}/{path}") } else { format!("\"{side}/{escaped}\"") }
}
