//! The rejected input that a validation error reports after the location of a secret field, as Pydantic's do.

use serde::{Deserialize, Serialize};

use super::blocks::OpenConstruct;
use super::names::{Confidence, Name, NameClass, skip_closing_delimiters};
use super::pairs::mask_field;
use super::{LineContext, MAX_LOOKAROUND};
use crate::bytes::{
    WordSet, find_substring, get_byte, is_blank, is_quote, is_word_start, match_any_literal, scan_backward,
    skip_trivia, slice_before, slice_from,
};

const MAX_LINES_TO_INPUT: u8 = 4;

/// An error whose location names a secret, and whose input has not been read yet.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ValidationError {
    class: NameClass,
    line_count: u8,
}

/// Returns whether `name` is the last item of a list such as `"loc": ["body", "password"]`. `closed` is the offset
/// after its delimiters.
pub fn ends_location_list(text: &[u8], name: &Name, closed: usize) -> bool {
    static LABELS: WordSet = WordSet::new("loc path location");
    let is_last_item = match_any_literal(text, skip_trivia(text, closed), &["]", ")", ",)"]).is_some()
        || text[name.range.end..closed].ends_with(b"]");
    if !is_last_item || !is_quote(get_byte(text, name.range.end)) && get_byte(text, name.range.end) != b'\\' {
        return false;
    }
    let before = slice_before(text, name.range.start, 96);
    let opener = before.iter().rposition(|byte| b"[(]):".contains(byte)).filter(|&at| b"[(".contains(&before[at]));
    opener.is_some_and(|opener| {
        let end = scan_backward(before, opener, 8, |byte| b" \"'\\:=".contains(&byte));
        let start = scan_backward(before, end, 16, |byte| byte.is_ascii_alphabetic());
        end < opener && LABELS.contains(&before[start..end])
    })
}

/// Masks the input of the error, if `name` is its location. `closed` is the offset after the name's delimiters.
pub fn mask_rejected_input(line: &mut LineContext<'_>, name: &Name, closed: usize) {
    let text = line.text;
    if name.class.confidence == Confidence::Weak {
        return;
    }
    // The last item of an indented list, or the heading of an error in plain text.
    let fills_line =
        closed == text.len() && scan_backward(text, name.range.start, 64, |byte| is_blank(byte) || is_quote(byte)) == 0;
    if (fills_line || ends_location_list(text, name, closed))
        && let Some(error) = (ValidationError { class: name.class, line_count: 0 }).mask_line(line, closed)
    {
        line.push_open_construct(OpenConstruct::ValidationError(error));
    }
}

impl ValidationError {
    /// Masks the input if it follows `start` on this line, and otherwise returns the error if it remains open.
    pub(super) fn mask_line(self, line: &mut LineContext<'_>, start: usize) -> Option<Self> {
        let text = line.text;
        let rest = slice_from(text, start, 2 * MAX_LOOKAROUND);
        let next_error = ["\"loc\"", "'loc'", "\"loc\\"].iter().filter_map(|label| find_substring(rest, label)).min();
        let mut labels = memchr::memmem::find_iter(&rest[..next_error.unwrap_or(rest.len())], b"input");
        if let Some(value) = labels.find_map(|offset| match_input_label(text, start + offset)) {
            // The input of a missing field is the whole record, whose members have their own names.
            if !b"{[".contains(&get_byte(text, value)) {
                mask_field(line, value, self.class, false);
            }
            return None;
        }
        let is_open = next_error.is_none() && !rest.starts_with(b"}") && self.line_count < MAX_LINES_TO_INPUT;
        is_open.then_some(Self { line_count: self.line_count + 1, ..self })
    }
}

/// Returns the offset of the value, if `"input":` or `input_value=` has its word at `at`.
fn match_input_label(text: &[u8], at: usize) -> Option<usize> {
    let end = at + "input".len();
    let closed = skip_closing_delimiters(text, end);
    let separated =
        if closed > end { match_any_literal(text, closed, &[":"]) } else { match_any_literal(text, end, &["_value="]) };
    separated.filter(|_| is_word_start(text, at)).map(|value| skip_trivia(text, value))
}
