//! A resumable scanner for the values of a JSON object, which builds the path of a value only on request.
//!
//! Masks and truncated lines are not valid JSON, so the scanner does not validate: it continues for as long as the
//! structure is recognisable.

use std::fmt::Write;
use std::ops::Range;

use crate::lexer::escapes::decode_json_string;
use crate::lexer::scan::Visit;
use crate::lexer::swar::{HIGH_BITS, find_marked_byte, load_word, mark_bytes};
use crate::lexer::token::{find_closing_quote, measure_mask_length};

const MAX_DEPTH: usize = 32;
const ROOT_PATH: PathId = PathId(0);

/// The syntactic type of a JSON value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum JsonKind {
    /// Its range excludes the quotes.
    String,
    /// A number, `true`, `false`, `null` or a mask.
    Literal,
    /// An object or an array. It follows its members.
    Container,
}

/// An index into [`JsonScanner::steps`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct PathId(usize);

/// A value nested in the scanned object.
#[derive(Debug, Clone)]
pub(crate) struct JsonValue {
    pub path: PathId,
    pub range: Range<usize>,
    pub kind: JsonKind,
}

/// The last step of a path.
#[derive(Debug, Clone, Default)]
struct PathStep {
    parent: PathId,
    /// The last key of the path. For an element, that is the key of its array.
    key: Range<usize>,
    /// Whether the key is ASCII, and has no escape and no `[`.
    is_key_plain: bool,
    /// The index of an element. `None` for a member.
    index: Option<usize>,
}

/// An object or array whose end has not been reached.
#[derive(Debug)]
struct OpenContainer {
    start: usize,
    path: PathId,
    /// The index of an array's next element.
    next_index: Option<usize>,
}

/// The position in one text. Every method must be given the text that [`Self::seek_first_object`] was given.
#[derive(Debug, Default)]
pub(crate) struct JsonScanner {
    offset: usize,
    path: PathId,
    stack: Vec<OpenContainer>,
    steps: Vec<PathStep>,
}

impl JsonScanner {
    /// Moves to the first JSON object in `text`, or to its end if there is none.
    pub fn seek_first_object(&mut self, text: &str) {
        let bytes = text.as_bytes();
        let mut braces = memchr::memchr_iter(b'{', bytes);
        let opening = braces.find(|&brace| bytes[brace + 1..].trim_ascii_start().starts_with(b"\""));
        self.offset = opening.unwrap_or(text.len());
        self.path = ROOT_PATH;
        self.stack.clear();
        self.steps.clear();
        self.steps.extend(opening.map(|_| PathStep::default()));
    }

    /// Returns the next value, or `None` at the end of the object.
    #[inline]
    pub fn scan_value(&mut self, text: &str) -> Option<JsonValue> {
        let value = self.scan_next_value(text.as_bytes());
        if value.is_none() {
            self.offset = text.len();
        }
        value
    }

    /// Returns the last key of `path`, if it is ASCII and has no escape and no `[`.
    #[inline]
    pub fn get_verbatim_key<'a>(&self, text: &'a str, path: PathId) -> Option<&'a [u8]> {
        let step = &self.steps[path.0];
        step.is_key_plain.then(|| &text.as_bytes()[step.key.clone()])
    }

    /// Returns `path` in the form `db.peers[1].up`, which is built in `buffer` unless it is one plain key.
    #[inline]
    pub fn format_path<'a>(&self, text: &'a str, path: PathId, buffer: &'a mut String) -> &'a str {
        let step = &self.steps[path.0];
        if step.parent == ROOT_PATH && step.is_key_plain {
            return &text[step.key.clone()];
        }
        buffer.clear();
        self.append_path(text, path, buffer);
        buffer
    }

    fn append_path(&self, text: &str, path: PathId, output: &mut String) {
        if path == ROOT_PATH {
            return;
        }
        let step = &self.steps[path.0];
        self.append_path(text, step.parent, output);
        if let Some(index) = step.index {
            return write!(output, "[{index}]").expect("writing to a String cannot fail");
        }
        if !output.is_empty() {
            output.push('.');
        }
        let key = &text[step.key.clone()];
        if step.is_key_plain { output.push_str(key) } else { output.push_str(&decode_json_string(key)) }
    }

    #[inline(always)]
    fn scan_next_value(&mut self, bytes: &[u8]) -> Option<JsonValue> {
        loop {
            let start = self.offset;
            let byte = *bytes.get(start)?;
            self.offset += 1;
            let (range, kind) = match byte {
                b'"' => match self.scan_string(bytes) {
                    Some(range) => (range, JsonKind::String),
                    None => continue,
                },
                b',' | b':' | ..=b' ' => continue,
                b'}' | b']' => {
                    let closed = self.stack.pop().filter(|_| !self.stack.is_empty())?;
                    self.path = closed.path;
                    let range = closed.start..self.offset;
                    return Some(JsonValue { path: closed.path, range, kind: JsonKind::Container });
                }
                b'{' | b'[' if measure_mask_length(&bytes[start..]) == 0 => {
                    if self.stack.len() == MAX_DEPTH {
                        return None;
                    }
                    self.enter_element();
                    self.stack.push(OpenContainer { start, path: self.path, next_index: (byte == b'[').then_some(0) });
                    continue;
                }
                _ => {
                    let mask_end = start + measure_mask_length(&bytes[start..]);
                    let rest = bytes[mask_end..].iter();
                    self.offset =
                        mask_end + rest.take_while(|byte| !matches!(byte, b',' | b']' | b'}' | ..=b' ')).count();
                    (start..self.offset, JsonKind::Literal)
                }
            };
            self.enter_element();
            return Some(JsonValue { path: self.path, range, kind });
        }
    }

    /// Scans the string whose opening quote was just passed. Returns its range, or `None` if it is a key.
    #[inline(always)]
    fn scan_string(&mut self, bytes: &[u8]) -> Option<Range<usize>> {
        let start = self.offset;
        let special = find_marked_byte(start, bytes.len(), |offset| {
            let word = load_word(bytes, offset);
            mark_bytes(word, *b"\"\\[") | word & HIGH_BITS
        });
        let plain_end = special.filter(|offset| bytes[*offset] == b'"');
        let end = plain_end.unwrap_or_else(|| find_closing_quote(bytes, start));
        self.offset = bytes.len().min(end + 1);
        let Some(&OpenContainer { path: parent, next_index: None, .. }) = self.stack.last() else {
            return Some(start..end);
        };
        let [b':', value @ ..] = bytes[self.offset..].trim_ascii_start() else { return Some(start..end) };
        self.offset = bytes.len() - value.len();
        self.push_step(PathStep { parent, key: start..end, is_key_plain: plain_end.is_some(), index: None });
        None
    }

    /// Sets the path to that of the next element, if the innermost container is an array.
    #[inline(always)]
    fn enter_element(&mut self) {
        if let Some(OpenContainer { path, next_index: Some(index), .. }) = self.stack.last_mut() {
            let step = PathStep { parent: *path, index: Some(*index), ..self.steps[path.0].clone() };
            *index += 1;
            self.push_step(step);
        }
    }

    #[inline(always)]
    fn push_step(&mut self, step: PathStep) {
        self.path = PathId(self.steps.len());
        self.steps.push(step);
    }
}

/// Visits the path and the range of each scalar of the first JSON object in `text`.
pub(crate) fn visit_json_fields(text: &str, visit: Visit<'_>) {
    scan_json_object(text, |path, range, kind| {
        if kind != JsonKind::Container {
            visit(path, range);
        }
    });
}

/// Visits the path, the range and the kind of each value nested in the first JSON object in `text`.
pub(crate) fn scan_json_object(text: &str, mut visit: impl FnMut(&str, Range<usize>, JsonKind)) {
    let mut scanner = JsonScanner::default();
    scanner.seek_first_object(text);
    // One allocation holds the paths of a typical record.
    scanner.steps.reserve(((text.len() - scanner.offset) / 8).min(24));
    let mut buffer = String::new();
    while let Some(value) = scanner.scan_value(text) {
        visit(scanner.format_path(text, value.path, &mut buffer), value.range, value.kind);
    }
}

#[cfg(test)]
mod tests {
    use super::scan_json_object;

    #[track_caller]
    fn assert_values(text: &str, expected: &str) {
        let mut values = Vec::new();
        scan_json_object(text, |path, range, _| values.push(format!("{path}={}", &text[range])));
        assert_eq!(values.join(" "), expected);
    }

    #[test]
    fn visits_container_after_its_members() {
        assert_values(
            r#"x {"a": {"b" : [1, {"c":"\"]"}]}, "d":[token]} {"e":1}"#,
            concat!(
                r#"a.b[0]=1 a.b[1].c=\"] a.b[1]={"c":"\"]"} a.b=[1, {"c":"\"]"}] "#,
                r#"a={"b" : [1, {"c":"\"]"}]} d=[token]"#
            ),
        );
    }

    #[test]
    fn decodes_keys_and_scans_truncated_text() {
        assert_values(
            r#"{"\u00e9":1,"ü[":[[2]],"":{"k":null},"z":"cut"#,
            "é=1 ü[[0][0]=2 ü[[0]=[2] ü[=[[2]] k=null ={\"k\":null} z=cut",
        );
    }
}
