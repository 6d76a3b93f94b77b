//! Scanners for the values of a line: quoted strings and words.

use std::ops::Range;

use crate::lexer::token::find_closing_quote;

/// How many lines of the sample most detection rules read.
pub(crate) const DETECTION_LINES: usize = 200;

/// By byte, whether it ends an unquoted value or changes the depth of its brackets.
const MAY_END_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < table.len() {
        table[byte] =
            matches!(byte as u8, 0..=b' ' | b'(' | b'[' | b'{' | b')' | b']' | b'}' | b',' | b';' | b'"' | b'&');
        byte += 1;
    }
    table
};

/// Takes a field's name and where its value stands.
pub(crate) type Visit<'a> = &'a mut dyn FnMut(&str, Range<usize>);

pub(crate) fn get_first_line(text: &str) -> &str {
    &text[..memchr::memchr(b'\n', text.as_bytes()).unwrap_or(text.len())]
}

/// Returns the range of the quoted string, or else of the word, at `start`. With `is_in_query`, `&` ends a word.
#[inline]
pub(crate) fn find_value_at(text: &str, start: usize, is_in_query: bool) -> Option<Range<usize>> {
    let start = start + text.get(start..)?.bytes().take_while(|byte| *byte == b' ').count();
    let bytes = text.as_bytes();
    match bytes.get(start)? {
        b'"' => return Some(start + 1..find_closing_quote(bytes, start + 1)),
        b'\'' if let Some(length) = memchr::memchr(b'\'', &bytes[start + 1..]) => {
            return Some(start + 1..start + 1 + length);
        }
        _ => {}
    }
    let mut end = start;
    let mut depth = 0;
    loop {
        end += bytes[end..].iter().take_while(|byte| !MAY_END_WORD[usize::from(**byte)]).count();
        match bytes.get(end) {
            Some(b'(' | b'[' | b'{') => depth += 1,
            Some(b')' | b']' | b'}') if depth > 0 => depth -= 1,
            Some(b',') if bytes.get(end + 1).is_some_and(u8::is_ascii_digit) => {}
            Some(b'&') if !is_in_query => {}
            _ => break,
        }
        end += 1;
    }
    end -= bytes[start..end].iter().rev().take_while(|byte| matches!(byte, b':' | b'.')).count();
    (end > start).then_some(start..end)
}
