//! Fields in free text: `key=value`, `key: value`, a URL's query, and the word before a value (`port 22`).

use std::ops::{ControlFlow, Range};

use crate::field::name::equals_ignoring_case;
use crate::lexer::scan::{Visit, find_value_at};
use crate::lexer::swar::{HIGH_BITS, broadcast_byte, find_byte, find_marked_byte, load_word, mark_bytes};
use crate::lexer::token::find_closing_quote;

/// How far the end of an unquoted value with spaces is searched for.
const MAX_SPACED_VALUE_BYTES: usize = 200;

/// How a name introduces a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum PairSyntax {
    Equals,
    Colon,
    /// A key inside a quoted string or inside the bracketed value of another key.
    Nested,
    Query,
    PrecedingWord,
}

/// Visits each value that `name` introduces in `text`, until `visit` breaks.
pub(super) fn visit_named_values(
    text: &str,
    name: &str,
    mut visit: impl FnMut(PairSyntax, Range<usize>) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let mut nesting = NestingScanner { text, offset: 0 };
    let mut offset = 0;
    while let Some(word) = find_word(text, offset, name) {
        offset = word.start + 1;
        if let Some(value) = find_value_after_key(text, &word) {
            let syntax = if text[..word.start].ends_with(['?', '&']) {
                PairSyntax::Query
            } else if nesting.is_nested(word.start) {
                PairSyntax::Nested
            } else if matches!(text.as_bytes()[word.end..], [b'=', ..] | [b' ', b'=', ..]) {
                PairSyntax::Equals
            } else {
                PairSyntax::Colon
            };
            visit(syntax, value)?;
        } else if text[word.end..].starts_with(' ')
            && let Some(value) = find_value_at(text, word.end + 1, false)
        {
            visit(PairSyntax::PrecedingWord, value)?;
        }
    }
    ControlFlow::Continue(())
}

/// Visits every `key=value` and `key: value` of `text`.
pub(super) fn visit_pairs(text: &str, visit: Visit<'_>) {
    for separator in memchr::memchr2_iter(b'=', b':', text.as_bytes()) {
        let key = text[..separator].trim_end_matches(is_name_character).len()..separator;
        if text[key.clone()].starts_with(char::is_alphabetic)
            && let Some(value) = find_value_after_key(text, &key)
        {
            visit(&text[key], value);
        }
    }
}

/// Visits every word of `text` that a number follows, as in `took 12 ms`.
pub(super) fn visit_preceding_words(text: &str, visit: Visit<'_>) {
    for space in memchr::memchr_iter(b' ', text.as_bytes()) {
        if !text[space + 1..].starts_with(|c: char| c.is_ascii_digit()) {
            continue;
        }
        let word = &text[text[..space].trim_end_matches(is_name_character).len()..space];
        if word.len() > 1
            && word.chars().all(char::is_lowercase)
            && let Some(value) = find_value_at(text, space + 1, false)
        {
            visit(word, value);
        }
    }
}

/// Tells whether offsets, given in increasing order, lie inside a quoted string or a bracketed value.
struct NestingScanner<'a> {
    text: &'a str,
    /// The text before this offset has been scanned, and every string in it is closed.
    offset: usize,
}

impl NestingScanner<'_> {
    fn is_nested(&mut self, target: usize) -> bool {
        let bytes = self.text.as_bytes();
        while self.offset < target {
            let Some(start) = find_byte(&bytes[..target], self.offset, *b"\"'[{(") else { break };
            let end = match bytes[start..] {
                [b'"', ..] => Some(find_closing_quote(bytes, start + 1)).filter(|end| *end < bytes.len()),
                [b'\'', ..] if matches!(bytes[..start], [.., b'='] | [.., b':', b' ']) => {
                    memchr::memchr(b'\'', &bytes[start + 1..]).map(|length| start + 1 + length)
                }
                [open @ (b'[' | b'{' | b'('), ..] if bytes[..start].ends_with(b"=") => {
                    let close = if open == b'(' { b')' } else { open + 2 };
                    memchr::memchr(close, &bytes[start..]).map(|length| start + length)
                }
                _ => None,
            };
            self.offset = end.unwrap_or(start) + 1;
        }
        self.offset > target
    }
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '.' | '-')
}

/// Returns the first range at or after `start` at which `name` starts a word of `text`, in any case.
fn find_word(text: &str, mut start: usize, name: &str) -> Option<Range<usize>> {
    loop {
        let offset = find_word_candidate(text.as_bytes(), start, name)?;
        let word = offset..offset + name.len();
        if text.get(word.clone()).is_some_and(|word| equals_ignoring_case(word, name))
            && !text[..offset].trim_end_matches('-').ends_with(is_name_character)
        {
            return Some(word);
        }
        start = offset + 1;
    }
}

/// Returns the first offset at or after `start` at which `bytes` may hold `name` in some case.
#[inline]
fn find_word_candidate(bytes: &[u8], start: usize, name: &str) -> Option<usize> {
    /// The bit in which the two cases of an ASCII letter differ.
    const CASE_BIT: u8 = 0x20;
    let last_index = name.len().checked_sub(1)?;
    if !name.is_ascii() {
        let first = name.chars().next()?;
        let cases = [first.to_lowercase().next(), first.to_uppercase().next()];
        return find_byte(
            bytes,
            start,
            cases.map(|letter| letter.unwrap_or(first).encode_utf8(&mut [0; 4]).as_bytes()[0]),
        );
    }
    let first = name.as_bytes()[0] | CASE_BIT;
    let last = name.as_bytes()[last_index] | CASE_BIT;
    find_marked_byte(start, bytes.len().saturating_sub(last_index), |offset| {
        let first_word = load_word(bytes, offset) | broadcast_byte(CASE_BIT);
        let last_word = load_word(bytes, offset + last_index) | broadcast_byte(CASE_BIT);
        // `ß` equals `ss`, so a last byte that is not ASCII is a candidate too.
        mark_bytes(first_word, [first]) & (mark_bytes(last_word, [last]) | last_word & HIGH_BITS)
    })
}

/// Returns the range of the value after `key`, if the text there makes it a key.
fn find_value_after_key(text: &str, key: &Range<usize>) -> Option<Range<usize>> {
    let is_in_query = text[..key.start].ends_with(['?', '&']);
    let end = key.end;
    match &text.as_bytes()[end..] {
        [b'=', b' ', ..] => Some(end + 1..end + 1),
        [b'=', ..] => Some(
            find_value_at(text, end + 1, is_in_query)
                .map_or(end + 1..end + 1, |value| extend_comma_delimited_value(text, key, value)),
        ),
        [b':', b' ', ..] => find_value_at(text, end + 2, false),
        [b':', b'0'..=b'9', ..] if !text[..key.start].ends_with(['[', '/']) => find_value_at(text, end + 1, false),
        [b' ', b'=' | b':', b' ', ..] | [b'\'', b':', b' ', ..] => find_value_at(text, end + 3, false),
        _ => None,
    }
}

/// Extends the unquoted `value` of `key` over its spaces if commas delimit the pairs, as in `Order(city=New York, n=1)`.
#[inline]
fn extend_comma_delimited_value(text: &str, key: &Range<usize>, value: Range<usize>) -> Range<usize> {
    let bytes = text.as_bytes();
    // Words after a number are its unit or its explanation.
    if bytes.get(value.end) != Some(&b' ') || !text[key.end + 1..].starts_with(char::is_alphabetic) {
        return value;
    }
    let limit = bytes.len().min(value.end + MAX_SPACED_VALUE_BYTES);
    let end = find_byte(&bytes[..limit], value.end, *b"=,)]}([{\"\n").unwrap_or(limit);
    if bytes.get(end) == Some(&b'=') {
        return value;
    }
    let Some((words, after)) = text[value.end..].split_at_checked(end - value.end) else { return value };
    let before = &text[..key.start];
    let follows_pair = before.ends_with(", ") && before.contains('=');
    let precedes_pair =
        after.strip_prefix(", ").is_some_and(|next| next.trim_start_matches(is_name_character).starts_with('='));
    let is_delimited =
        (follows_pair || before.ends_with(['(', '[', '{'])) && (precedes_pair || after.starts_with([')', ']', '}']));
    // With a delimiter on one side only, the words may be the message, unless they are a name.
    let is_name = text[value.start..end].split_whitespace().all(|word| word.starts_with(char::is_uppercase));
    let is_last = after.is_empty() || after.starts_with('\n');
    if is_delimited || is_name && (precedes_pair || follows_pair && is_last) {
        value.start..value.end + words.trim_end().len()
    } else {
        value
    }
}
