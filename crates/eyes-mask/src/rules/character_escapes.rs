//! Characters written as escapes, as JSON encoders and web servers write them: `\u0061`, `\x61`, `\/`.

use std::ops::Range;

use super::decoded::{DecodedLine, Decoding};
use super::{LineContext, Rule};
use crate::bytes::{get_byte, parse_hex_byte, scan_forward};

#[rustfmt::skip]
pub const RULES: &[(&[&str], Rule)] = &[(
    &[
        "\\u0", "\\u1", "\\u2", "\\u3", "\\u4", "\\u5", "\\u6", "\\u7", "\\u8", "\\u9", "\\ua", "\\ub", "\\uc", "\\ud",
        "\\uf", "\\x2", "\\x3", "\\x4", "\\x5", "\\x6", "\\x7", "\\xc", "\\xd", "\\xe", "\\xf",
    ],
    |line, escape| mask_around_escape(line, escape.start),
)];

/// A longer line is decoded in windows of this size, which bounds the memory.
const WINDOW_BYTES: usize = 256 * 1024;
/// A window has this many bytes before its first escape, and after the last escape that it accounts for.
const WINDOW_MARGIN_BYTES: usize = 16 * 1024;

/// Applies the rules to the decoded text around the escape at `at`, unless that has been done.
pub fn mask_around_escape(line: &mut LineContext<'_>, at: usize) {
    let text = line.text;
    if at < line.progress.escapes_end || text[at] != b'\\' || !line.allows_decoding(Decoding::CharacterEscapes) {
        return;
    }
    // The rules read colour escapes as they are.
    if parse_escape(text, at + 1, 1).is_none_or(|(character, _)| character.is_control()) {
        return;
    }
    let line_text = &line.block[line.range.start..][..text.len()];
    let start = line_text.floor_char_boundary(at.saturating_sub(WINDOW_MARGIN_BYTES));
    let end = line_text.floor_char_boundary(start + WINDOW_BYTES);
    line.progress.escapes_end = if end == text.len() { end } else { end - WINDOW_MARGIN_BYTES };
    decode_escapes(text, start..end).apply_rules(line, Decoding::CharacterEscapes);
}

/// Returns `name` with its escapes decoded.
pub fn decode_name(name: &[u8]) -> Vec<u8> {
    decode_escapes(name, 0..name.len()).into_text()
}

/// Decodes the escapes in `range`. A quote or a backslash gets its short escape, so that strings keep their ends.
fn decode_escapes(text: &[u8], range: Range<usize>) -> DecodedLine<'_> {
    let mut decoded = DecodedLine::from_range(text, range.clone());
    let text = &text[..range.end];
    let mut at = range.start;
    while let Some(offset) = text[at..].iter().position(|&byte| byte == b'\\') {
        let run_start = at + offset;
        at = scan_forward(text, run_start, |byte| byte == b'\\');
        // Each level of nested strings doubles the backslash of an escape.
        let backslash_count = 1 << (at - run_start).trailing_zeros().min(2);
        let Some((character, end)) = parse_escape(text, at, backslash_count) else { continue };
        let escape = at - backslash_count..end;
        let mut buffer = [b'\\'; 8];
        let length = match character {
            '"' | '\\' => {
                buffer[2 * backslash_count - 1] = character as u8;
                (2 * backslash_count).min(escape.len())
            }
            _ if character.is_control() => continue,
            _ => character.encode_utf8(&mut buffer).len(),
        };
        decoded.replace_with_bytes(escape, &buffer[..length]);
        at = end;
    }
    decoded
}

/// Parses the escape whose `backslash_count` backslashes end at `at`. Returns its character and its end.
fn parse_escape(text: &[u8], at: usize, backslash_count: usize) -> Option<(char, usize)> {
    match get_byte(text, at) {
        b'/' => Some(('/', at + 1)),
        b'u' => {
            let code = u16::from_be_bytes([parse_hex_byte(text, at + 1)?, parse_hex_byte(text, at + 3)?]);
            Some((char::from_u32(code.into())?, at + 5))
        }
        b'x' => {
            let byte = parse_hex_byte(text, at + 1)?;
            parse_utf8_escapes(text, at, backslash_count, byte).or(Some((byte.into(), at + 3)))
        }
        _ => None,
    }
}

/// Parses a character whose UTF-8 bytes are each an escape. The `x` of the first, `lead_byte`, is at `at`.
fn parse_utf8_escapes(text: &[u8], at: usize, backslash_count: usize, lead_byte: u8) -> Option<(char, usize)> {
    let length = Some(lead_byte.leading_ones() as usize).filter(|length| (2..=4).contains(length))?;
    let mut bytes = [lead_byte; 4];
    let mut end = at + 3;
    for byte in &mut bytes[1..length] {
        let marker = end + backslash_count;
        *byte = parse_hex_byte(text, marker + 1).filter(|_| text[end] == b'\\' && text[marker] == b'x')?;
        end = marker + 3;
    }
    Some((str::from_utf8(&bytes[..length]).ok()?.chars().next()?, end))
}
