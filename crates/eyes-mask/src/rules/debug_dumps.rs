//! The pointers, types and lengths that debuggers and dump functions print before a string.

use super::values::parse_string;
use crate::bytes::{contains, get_byte, is_identifier_byte, match_any_literal, scan_forward, skip_trivia};

const MAX_PREFIX_BYTES: usize = 160;

/// Returns the offset of the string in `0x5555555592a0 "abc"`, `(string) (len=3) "abc"` and `{String@812} "abc"`.
pub fn skip_debug_prefix(text: &[u8], start: usize) -> Option<usize> {
    let near = &text[..text.len().min(start + MAX_PREFIX_BYTES)];
    // GDB prints `password=password@entry=0x...`.
    let entry = match_any_literal(near, scan_forward(near, start, is_identifier_byte), &["@entry="]);
    let mut at = entry.unwrap_or(start);
    while let Some(end) = match_pointer(near, at).or_else(|| match_type(near, at)) {
        at = skip_trivia(near, end);
    }
    (at > start && parse_string(near, at).is_some()).then_some(at)
}

/// Returns the end of the address at `at`, and of the `<symbol>` that follows it.
fn match_pointer(text: &[u8], at: usize) -> Option<usize> {
    let digits = match_any_literal(text, at, &["0x"])?;
    // WinDbg separates the halves of an address with a backtick.
    let end = scan_forward(text, digits, |byte| byte.is_ascii_hexdigit() || byte == b'`');
    let symbol_end =
        match_any_literal(text, end, &[" <"]).and_then(|name| Some(name + memchr::memchr(b'>', &text[name..])? + 1));
    ((4..=17).contains(&(end - digits)) && get_byte(text, end) == b' ').then(|| symbol_end.unwrap_or(end))
}

/// Returns the end of the string type, length or address in brackets at `at`, or of Xdebug's and R's bare type.
fn match_type(text: &[u8], at: usize) -> Option<usize> {
    if !b"({".contains(&get_byte(text, at)) {
        return match_any_literal(text, at, &["string ", "chr "]);
    }
    // go-spew puts the target of a pointer in further parentheses.
    let start = scan_forward(text, at + 1, |byte| byte == b'(');
    let end = scan_forward(text, start, |byte| is_identifier_byte(byte) || b" *&.:@=[]".contains(&byte));
    let is_type = ["str", "Str", "char", "len=", "0x"].iter().any(|part| contains(&text[start..end], part))
        || text[end..].starts_with(b") (len=");
    (is_type && b")}".contains(&get_byte(text, end))).then_some(end + 1)
}
