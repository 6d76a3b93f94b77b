//! Decides whether punctuation in an unquoted value ends it, or is part of a password: `ab,cd=ef`.

use super::MAX_LOOKAROUND;
use super::values::is_field_start;
use crate::bytes::{
    WordSet, get_byte, is_blank, is_pronounceable, is_word_byte, scan_backward, scan_forward, slice_from,
};

/// The position of a value in its line, which tells what delimits it.
#[derive(Clone, Copy, Default)]
pub enum ValuePosition {
    #[default]
    Unknown,
    /// An argument of a command or a setting on a line of its own, which only white space ends.
    Word,
    /// The value of a field whose name starts at `name_start`, and which `separator` follows.
    Field { name_start: usize, separator: u8 },
}

/// Returns whether the `,`, `;`, `&` or `|` at `at` ends the value at `position`, because another field follows.
pub fn is_field_delimiter(text: &[u8], at: usize, position: ValuePosition) -> bool {
    if !is_field_start(text, at + 1) {
        return false;
    }
    let name_end = scan_forward(text, at + 1, is_name_byte);
    let name = &text[at + 1..name_end];
    match position {
        ValuePosition::Unknown => is_field_name(name),
        // These are operators of the shell.
        ValuePosition::Word => text[at] != b',' && is_common_field_name(name),
        ValuePosition::Field { separator, .. } if text[name_end] != separator => is_common_field_name(name),
        ValuePosition::Field { name_start, .. } => match find_preceding_delimiter(text, name_start) {
            Some(delimiter) => delimiter == text[at] && (is_field_name(name) || is_abbreviation(name)),
            // A form's body may be one of the line's fields.
            None => is_field_name(name) && (text[at] == b'&' || !precedes_spaced_field(text, name_end)),
        },
    }
}

fn is_name_byte(byte: u8) -> bool {
    is_word_byte(byte) || byte == b'.'
}

/// Returns the delimiter between the field at `name_start` and the previous field, if there is one. It is a space also
/// for `, `.
fn find_preceding_delimiter(text: &[u8], name_start: usize) -> Option<u8> {
    match text[..name_start] {
        [.., b',' | b';', b' '] => Some(b' '),
        [.., b' ' | b'\t'] => {
            let word_start = scan_backward(text, name_start - 1, MAX_LOOKAROUND, |byte| !is_blank(byte));
            let word = &text[word_start..name_start - 1];
            word.contains(&b'=').then_some(b' ')
        }
        [.., b'?'] => Some(b'&'),
        [.., delimiter @ (b',' | b';' | b'&' | b'|')] => Some(delimiter),
        _ => None,
    }
}

/// Returns whether the field whose name ends at `name_end` is the last of its word, and a space and a field follow.
fn precedes_spaced_field(text: &[u8], name_end: usize) -> bool {
    let rest = slice_from(text, name_end, MAX_LOOKAROUND);
    let end = scan_forward(rest, 1, |byte| !is_blank(byte) && byte != b'=');
    get_byte(rest, end) == b' ' && is_field_start(rest, end + 1)
}

fn is_common_field_name(name: &[u8]) -> bool {
    static NAMES: WordSet = WordSet::new(
        "id ip db uid gid pwd ssl tls url dsn src dst msg ttl user username host port server database domain",
    );
    NAMES.contains(name)
}

/// Matches `dc`, `OU` and `sn2`: short, in one case, and with digits only at the end.
fn is_abbreviation(name: &[u8]) -> bool {
    let letters = &name[..scan_backward(name, name.len(), 2, |byte| byte.is_ascii_digit())];
    letters.len() >= 2 && (letters.iter().all(u8::is_ascii_lowercase) || letters.iter().all(u8::is_ascii_uppercase))
}

/// Returns whether `name` consists of words, unlike a part of a generated password.
fn is_field_name(name: &[u8]) -> bool {
    let starts_word = |left: &u8, right: &u8| left.is_ascii_lowercase() && right.is_ascii_uppercase();
    let name = &name[..scan_backward(name, name.len(), 2, |byte| byte.is_ascii_digit())];
    let parts = name.split(|byte| b"_-.".contains(byte));
    let mut words = parts.flat_map(|part| part.chunk_by(|left, right| !starts_word(left, right)));
    !name.iter().any(u8::is_ascii_digit) && words.any(|word| is_pronounceable(word) || is_common_field_name(word))
}
