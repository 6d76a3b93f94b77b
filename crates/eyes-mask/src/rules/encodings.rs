//! Text with secrets inside another encoding: base64, percent-encoding, or a string with `\n` for its line ends.

use std::ops::Range;

use super::LineContext;
use super::decoded::{DecodedLine, Decoding};
use crate::bytes::{
    decode_base64, get_byte, get_previous_byte, is_base64, is_word_start, match_any_literal, parse_hex_byte,
    scan_backward, scan_forward,
};
use crate::finding::SecretKind;

/// The number of leading bytes that must be ASCII text before the rest of a base64 string is decoded.
const PROBED_BYTE_COUNT: usize = 15;

/// Masks the base64 string that contains the alphanumeric run `word`, if the rules find a secret in its decoded text.
pub fn mask_base64_text(line: &mut LineContext<'_>, word: Range<usize>) {
    let text = line.text;
    // In the base64 of ASCII, `+` and `/` only end a group of four digits, so a run after one is aligned too.
    let escape_length = if b"\\%".contains(&get_previous_byte(text, word.start)) { 5 } else { 0 };
    let mut starts = (word.start..=word.start + escape_length).filter(|&start| is_word_start(text, start));
    let Some(start) = starts.find(|&start| is_encoded_text(&text[start..word.end])) else { return };
    // The parts of a web token are masked by its own rule.
    let is_token_part = get_previous_byte(text, start) == b'.';
    if start < line.progress.base64_end || is_token_part || !line.allows_decoding(Decoding::Base64) {
        return;
    }
    let is_digit = |byte| is_base64(byte) && byte != b'=';
    let digits_end = scan_forward(text, word.end, is_digit);
    line.progress.base64_end = digits_end;
    let head_length = (start - scan_backward(text, start, 64, is_digit)) / 4 * 4;
    let has_head = head_length > 0 && decode_base64(&text[start - head_length..start]).all(is_text_byte);
    let start = if has_head { start - head_length } else { start };
    // PowerShell encodes its commands in UTF-16.
    let decoded: Vec<u8> = decode_base64(&text[start..digits_end]).filter(|&byte| byte != 0).collect();
    let (findings, _) = line.scan_decoded_text(&String::from_utf8_lossy(&decoded), Decoding::Base64);
    if !findings.is_empty() {
        line.mask(start..scan_forward(text, digits_end, |byte| byte == b'='), SecretKind::Token);
    }
}

fn is_text_byte(byte: u8) -> bool {
    matches!(byte, b' '..=b'~' | b'\n' | b'\r' | b'\t')
}

/// Returns whether `digits` start with the base64 of ASCII text, in UTF-8 or UTF-16.
fn is_encoded_text(digits: &[u8]) -> bool {
    let mut bytes = decode_base64(digits).take(PROBED_BYTE_COUNT).enumerate();
    bytes.all(|(index, byte)| is_text_byte(byte) || byte == 0 && index % 2 == 1)
}

/// Applies the rules to the percent-decoded line, if an encoded quote, colon, bracket or `%` follows a name at `name_end`.
///
/// Returns whether it is a quote. After the others, a decoded `&` or space may be part of the value, so the rules must
/// also read the line as it is.
pub fn mask_percent_encoded_line(line: &mut LineContext<'_>, name_end: usize) -> bool {
    let text = line.text;
    let is_quoted = match_any_literal(text, name_end, &["%22", "%27", "%5C%22"]).is_some();
    let is_encoded = is_quoted || match_any_literal(text, name_end, &["%3A", "%5B", "%25"]).is_some();
    if is_encoded && line.begin_decoding(Decoding::Percent) {
        decode_percent_escapes(text).apply_rules(line, Decoding::Percent);
    }
    is_quoted && line.allows_decoding(Decoding::Percent)
}

fn decode_percent_escapes(text: &[u8]) -> DecodedLine<'_> {
    let mut decoded = DecodedLine::new(text);
    for start in memchr::memchr_iter(b'%', text) {
        // A URL inside a URL is encoded twice.
        let is_nested = text[start..].starts_with(b"%25") && parse_hex_byte(text, start + 3).is_some();
        let digits = start + if is_nested { 3 } else { 1 };
        let end = digits + 2;
        let Some(byte @ b' '..=b'~') = parse_hex_byte(text, digits) else { continue };
        decoded.replace_range(start, end, byte);
        if b":,".contains(&byte) && get_byte(text, end) == b'+' {
            decoded.replace_range(end, end + 1, b' ');
        }
    }
    decoded
}

/// Applies the rules to the strings of the line as documents of their own, with `\n` as their line end.
pub fn mask_embedded_documents(line: &mut LineContext<'_>) {
    let text = line.text;
    if !line.begin_decoding(Decoding::LineEnds) {
        return;
    }
    let mut decoded = DecodedLine::new(text);
    let mut at = 0;
    while let Some(start) = memchr::memchr2(b'\\', b'"', &text[at..]).map(|offset| at + offset) {
        let (replacement, length) = match text[start..] {
            [b'"', ..] => (b'\n', 1),
            [_, b'n', ..] => (b'\n', 2),
            [_, b'r', ..] => (b'\r', 2),
            [_, b't', ..] => (b'\t', 2),
            [_, escaped @ (b'"' | b'\\'), ..] => (escaped, 2),
            _ => (b'\\', 1),
        };
        at = start + length;
        decoded.replace_range(start, at, replacement);
    }
    decoded.apply_rules(line, Decoding::LineEnds);
}
