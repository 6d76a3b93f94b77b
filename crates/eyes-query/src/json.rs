//! Splits a JSON file into the elements of its top-level array, or else into its top-level values.
//!
//! A JSON parser would reject masked text, in which a number may have become `[token]`, and would lose line numbers.

use std::borrow::Cow;

/// Copies each value without white space and comments, as the lines of a file arrive.
#[derive(Debug, Default)]
pub struct JsonSplitter {
    depth: usize,
    /// The depth at which values are emitted: 1 inside a top-level array, else 0.
    element_depth: usize,
    is_in_comment: bool,
    element: String,
    element_line: u64,
}

impl JsonSplitter {
    /// Reads the line with this `number`, and calls `emit` with the first line and the text of each value it ends.
    pub fn push_line(&mut self, number: u64, line: &str, mut emit: impl FnMut(u64, &str)) {
        let mut rest = line.trim_start_matches('\u{feff}');
        while let Some(first) = rest.chars().next() {
            if self.is_in_comment {
                let Some((_, after)) = rest.split_once("*/") else { return };
                self.is_in_comment = false;
                rest = after;
                continue;
            }
            let (token, after) = rest.split_at(measure_token(rest, first));
            rest = after;
            match token {
                "//" => return,
                "/*" => self.is_in_comment = true,
                _ if first.is_whitespace() => {}
                "[" if self.depth == 0 => {
                    self.depth = 1;
                    self.element_depth = 1;
                }
                "," if self.depth == self.element_depth => self.emit_element(&mut emit),
                "]" if self.depth == self.element_depth => {
                    self.emit_element(&mut emit);
                    self.depth = 0;
                    self.element_depth = 0;
                }
                _ => {
                    self.push_token(number, token);
                    if matches!(token, "]" | "}") && self.depth == self.element_depth {
                        self.emit_element(&mut emit);
                    }
                }
            }
        }
    }

    /// Returns the first line and the size of the value that has not ended, if there is one.
    pub fn get_unterminated_value(&self) -> Option<(u64, usize)> {
        (self.depth > 0).then_some((self.element_line.max(1), self.element.len()))
    }

    fn push_token(&mut self, line: u64, token: &str) {
        if self.element.is_empty() {
            self.element_line = line;
        }
        match token {
            "[" | "{" => self.depth += 1,
            "]" | "}" => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        let quote = if token.len() > 1 && token.starts_with('[') { "\"" } else { "" };
        self.element.extend([quote, token, quote]);
    }

    fn emit_element(&mut self, emit: &mut impl FnMut(u64, &str)) {
        if !self.element.is_empty() {
            emit(self.element_line, &self.element);
            self.element.clear();
        }
    }
}

/// Returns the length of the string, mask, comment mark or single character that `text` starts with.
fn measure_token(text: &str, first: char) -> usize {
    let bytes = text.as_bytes();
    match bytes {
        [b'"', ..] => {
            let mut end = 1;
            while let Some(length) = bytes.get(end..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
                if bytes[end + length] == b'"' {
                    return end + length + 1;
                }
                end += length + 2;
            }
            text.len()
        }
        [b'/', b'/' | b'*', ..] => 2,
        [b'[', b'a'..=b'z', ..] => {
            let start = &text[..text.floor_char_boundary(40)];
            eyes_mask::find_mask_spans(start).next().filter(|span| span.start == 0).map_or(1, |span| span.end)
        }
        _ => first.len_utf8(),
    }
}

/// Returns the JSON object or array `text` with quotes around each mask that replaced a bare value.
pub fn quote_masks(text: &str) -> Cow<'_, str> {
    if !eyes_mask::find_mask_spans(text).any(|span| text[..span.start].trim_end().ends_with([':', ',', '['])) {
        return text.into();
    }
    // At this depth no value is emitted, so all of `text` is copied.
    let mut splitter = JsonSplitter { depth: 2, ..JsonSplitter::default() };
    text.lines().for_each(|line| splitter.push_line(0, line, |_, _| {}));
    splitter.element.into()
}
