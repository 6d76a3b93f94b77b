//! Backslash escapes, as JSON and logfmt write them.

use std::borrow::Cow;

use crate::lexer::swar::find_byte;

/// Returns the UTF-16 code unit of the `\uXXXX` escape that `text` starts with.
pub(crate) fn parse_leading_escape(text: &[u8]) -> Option<u16> {
    let digits = text.strip_prefix(b"\\u")?.get(..4)?;
    digits.iter().try_fold(0, |unit, digit| Some(unit << 4 | char::from(*digit).to_digit(16)? as u16))
}

/// Decodes the `\uXXXX` escapes of printable non-ASCII characters, for display. All other escapes are kept.
pub(crate) fn decode_unicode_escapes(text: &str) -> Cow<'_, str> {
    decode_escapes(text, |escape| parse_unicode_escape(escape).filter(|(decoded, _)| *decoded >= '\u{A0}'))
}

/// Decodes every escape of a JSON string. An invalid escape is kept as written.
pub(crate) fn decode_json_string(text: &str) -> Cow<'_, str> {
    decode_escapes(text, |escape| match escape.as_bytes().get(1)? {
        b'n' => Some(('\n', 2)),
        b'r' => Some(('\r', 2)),
        b't' => Some(('\t', 2)),
        b'b' => Some(('\u{8}', 2)),
        b'f' => Some(('\u{C}', 2)),
        _ => parse_quoting_escape(escape),
    })
}

/// Decodes a quoted value outside JSON. `\n` and `\t` are kept, because `"C:\new\table"` is often not escaped.
pub(crate) fn decode_quoted_string(text: &str) -> Cow<'_, str> {
    decode_escapes(text, parse_quoting_escape)
}

/// Replaces each escape for which `parse_escape` returns a character and the length of the escape.
fn decode_escapes(text: &str, parse_escape: impl Fn(&str) -> Option<(char, usize)>) -> Cow<'_, str> {
    if find_byte(text.as_bytes(), 0, *b"\\").is_none() {
        return text.into();
    }
    let mut decoded = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(offset) = rest.find('\\') {
        decoded.push_str(&rest[..offset]);
        let (character, length) = parse_escape(&rest[offset..]).unwrap_or(('\\', 1));
        decoded.push(character);
        rest = &rest[offset + length..];
    }
    decoded.push_str(rest);
    decoded.into()
}

fn parse_quoting_escape(escape: &str) -> Option<(char, usize)> {
    match *escape.as_bytes().get(1)? {
        byte @ (b'"' | b'\\' | b'/') => Some((byte.into(), 2)),
        _ => parse_unicode_escape(escape),
    }
}

/// Parses `\uXXXX`, or two of them that form a surrogate pair.
fn parse_unicode_escape(escape: &str) -> Option<(char, usize)> {
    let first = parse_leading_escape(escape.as_bytes())?;
    let units = std::iter::once(first).chain(parse_leading_escape(&escape.as_bytes()[6..]));
    let character = char::decode_utf16(units).next()?.unwrap_or(char::REPLACEMENT_CHARACTER);
    Some((character, 6 * character.len_utf16()))
}
