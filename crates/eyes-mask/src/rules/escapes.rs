//! Quotes and brackets as HTML, JSON, CSV and web servers escape them: `&lt;`, `\u003e`, `""`, `\x22`.

use std::ops::Range;

use super::LineContext;
use super::decoded::{DecodedLine, Decoding};
use super::names::skip_closing_delimiters;
use crate::bytes::{
    get_byte, get_previous_byte, match_any_literal, parse_hex_byte, scan_forward, skip_trivia, slice_before, slice_from,
};

/// Applies the rules to the decoded line if escapes follow `name`. Returns whether they do.
pub fn mask_escaped_line(line: &mut LineContext<'_>, name: Range<usize>) -> bool {
    let text = line.text;
    let is_doubled = text[name.end..].starts_with(b"\"\"") && get_byte(text, name.end + 2) != b'"'
        || text[name.end..].starts_with(b"=\"\"") && get_byte(text, name.end + 3).is_ascii_alphanumeric();
    let decoding = if is_doubled { Decoding::DoubledQuotes } else { Decoding::Delimiters };
    if !is_doubled && !has_escaped_delimiter(text, name.end) || !line.allows_decoding(decoding) {
        return false;
    }
    if line.begin_decoding(decoding) {
        decode_escapes(text, is_doubled).apply_rules(line, decoding);
    }
    true
}

/// Applies the rules to the line with its no-break spaces replaced, as in a command pasted from a web page.
pub fn mask_with_no_break_spaces(line: &mut LineContext<'_>, start: Range<usize>) {
    const SPACE: &[u8] = "\u{a0}".as_bytes();
    let text = line.text;
    let follows_word =
        text[start.start..].starts_with(SPACE) && get_previous_byte(text, start.start).is_ascii_alphabetic();
    if follows_word && line.begin_decoding(Decoding::NoBreakSpaces) {
        let mut decoded = DecodedLine::new(text);
        memchr::memmem::find_iter(text, SPACE).for_each(|at| decoded.replace_range(at, at + SPACE.len(), b' '));
        decoded.apply_rules(line, Decoding::NoBreakSpaces);
    }
}

/// Returns whether an escaped delimiter follows the name. After the `=` or `:`, other escapes are part of the value.
fn has_escaped_delimiter(text: &[u8], name_end: usize) -> bool {
    if decode_escape(text, name_end).is_some_and(|(sign, _)| b"\"'<>".contains(&sign)) {
        return true;
    }
    let separator = skip_trivia(text, skip_closing_delimiters(text, name_end));
    let next = if b":=".contains(&get_byte(text, separator)) { skip_trivia(text, separator + 1) } else { separator };
    get_byte(text, next) != b'%' && decode_escape(text, next).is_some_and(|(sign, _)| b"\"'=>".contains(&sign))
}

fn decode_escapes(text: &[u8], is_doubled: bool) -> DecodedLine<'_> {
    let (mut decoded, mut at) = (DecodedLine::new(text), 0);
    while at < text.len() {
        let escape =
            if is_doubled && text[at] == b'"' { Some(decode_csv_quote(text, at)) } else { decode_escape(text, at) };
        if let Some((sign, end)) = escape {
            decoded.replace_range(at, end, sign);
        }
        at = escape.map_or(at + 1, |(_, end)| end);
    }
    decoded
}

/// Decodes a doubled quote to one quote, and the delimiting quote of a cell to a space.
fn decode_csv_quote(text: &[u8], at: usize) -> (u8, usize) {
    let quotes = scan_forward(slice_from(text, at, 8), 0, |byte| byte == b'"');
    let opens_cell = quotes % 2 == 1
        && b"\0,;\t".contains(&get_previous_byte(text, at))
        && !slice_before(text, at, 3).starts_with(b"\"\"");
    if quotes == 1 || opens_cell { (b' ', at + 1) } else { (b'"', at + 2) }
}

/// Decodes the punctuation mark that an escape at `at` stands for, and the escape's end.
fn decode_escape(text: &[u8], at: usize) -> Option<(u8, usize)> {
    let (sign, end) = match get_byte(text, at) {
        b'&' => decode_entity(text, at + 1)?,
        b'\\' => {
            let digits = match_any_literal(text, at, &["\\u00", "\\x", "\\\\u00", "\\\\x"])?;
            match parse_hex_byte(text, digits)? {
                b'&' => decode_entity(text, digits + 2)?,
                sign => (sign, digits + 2),
            }
        }
        // Only for tags: in a query, an escaped quote or `=` is part of a value.
        b'%' => (parse_hex_byte(text, at + 1).filter(|sign| b"<>/".contains(sign))?, at + 3),
        _ => return None,
    };
    b"\"'<>=:/\\".contains(&sign).then_some((sign, end))
}

/// Decodes the HTML entity after an `&`, which may itself be escaped.
fn decode_entity(text: &[u8], at: usize) -> Option<(u8, usize)> {
    let at = match_any_literal(text, at, &["amp;"]).unwrap_or(at);
    let (sign, length) = match text[at..] {
        [b'l', b't', b';', ..] => (b'<', 3),
        [b'g', b't', b';', ..] => (b'>', 3),
        [b'q', b'u', b'o', b't', b';', ..] => (b'"', 5),
        [b'a', b'p', b'o', b's', b';', ..] => (b'\'', 5),
        [b'#', b'x', _, _, b';', ..] => (parse_hex_byte(text, at + 2)?, 5),
        [b'#', tens @ b'0'..=b'9', ones @ b'0'..=b'9', b';', ..] => (10 * (tens - b'0') + (ones - b'0'), 4),
        [b'#', b'0', tens @ b'0'..=b'9', ones @ b'0'..=b'9', b';', ..] => (10 * (tens - b'0') + (ones - b'0'), 5),
        _ => return None,
    };
    Some((sign, at + length))
}
