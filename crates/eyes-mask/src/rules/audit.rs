//! Command lines as Linux's audit log records them: `argc=2 a0="mysql" a1="-pabc"`, or in hex.

use std::ops::Range;

use super::classification::is_password_like;
use super::decoded::{DecodedLine, Decoding};
use super::{LineContext, Rule};
use crate::bytes::{get_byte, parse_hex_byte, scan_forward, slice_from};
use crate::finding::SecretKind;

pub const RULES: &[(&[&str], Rule)] = &[
    (&["argc="], |line, field| {
        let count_end = scan_forward(line.text, field.end, |byte| byte.is_ascii_digit());
        mask_execve_arguments(line, count_end);
    }),
    (&["a0=\"", "a1=\""], |line, label| {
        if label.start == 0 || line.text[label.start - 1] == b' ' {
            mask_execve_arguments(line, label.start);
        }
    }),
    (&["proctitle="], mask_process_title),
];

fn mask_execve_arguments(line: &mut LineContext<'_>, mut at: usize) {
    let text = line.text;
    if !line.allows_decoding(Decoding::AuditArguments) || match_argument_label(text, at).is_none() {
        return;
    }
    let mut decoded = DecodedLine::new(text);
    // The closing quote of one argument, the label of the next and its opening quote become one space.
    let mut gap = at;
    while let Some(value) = match_argument_label(text, at) {
        let is_quoted = get_byte(text, value) == b'"';
        let start = value + usize::from(is_quoted);
        let end = scan_forward(text, start, |byte| byte != b'"' && byte != b' ');
        decoded.replace_range(gap, start, b' ');
        // The program may be a wrapper that no rule knows.
        if text[start..end].strip_prefix(b"-p").is_some_and(is_attached_password) {
            line.mask(start + 2..end, SecretKind::Password);
        }
        if !is_quoted {
            decode_hex_word(&mut decoded, text, start);
        }
        (gap, at) = (end, end + usize::from(get_byte(text, end) == b'"'));
    }
    if gap < at {
        decoded.replace_range(gap, at, b' ');
    }
    decoded.apply_rules(line, Decoding::AuditArguments);
    line.progress.is_done = true;
}

/// Returns whether `rest` is a password after `-p`, rather than the rest of an option such as `-pkcs12`.
fn is_attached_password(rest: &[u8]) -> bool {
    is_password_like(rest) && !rest.contains(&b'=') && (rest.len() >= 8 || rest.iter().any(u8::is_ascii_uppercase))
}

/// Matches the offset after ` a1=`.
fn match_argument_label(text: &[u8], at: usize) -> Option<usize> {
    let at = at + usize::from(get_byte(text, at) == b' ');
    let number = slice_from(text, at, 8).strip_prefix(b"a")?;
    let digits = scan_forward(number, 0, |byte| byte.is_ascii_digit());
    (digits > 0 && get_byte(number, digits) == b'=').then_some(at + digits + 2)
}

fn mask_process_title(line: &mut LineContext<'_>, field: Range<usize>) {
    if line.allows_decoding(Decoding::AuditArguments) && parse_hex_byte(line.text, field.end).is_some() {
        let mut decoded = DecodedLine::new(line.text);
        decode_hex_word(&mut decoded, line.text, field.end);
        decoded.apply_rules(line, Decoding::AuditArguments);
        line.progress.is_done = true;
    }
}

/// Decodes the word at `start` if it is hex. That is written in capitals, and only for text that needs it.
fn decode_hex_word(decoded: &mut DecodedLine<'_>, text: &[u8], start: usize) {
    let end = scan_forward(text, start, |byte| matches!(byte, b'0'..=b'9' | b'A'..=b'F'));
    let bytes = || (start..end).step_by(2).filter_map(|at| Some((at, parse_hex_byte(&text[..end], at)?)));
    if get_byte(text, end).is_ascii_lowercase() || bytes().all(|(_, byte)| byte.is_ascii_graphic() && byte != b'"') {
        return;
    }
    for (at, byte) in bytes() {
        decoded.replace_range(at, at + 2, if byte.is_ascii() { byte.max(b' ') } else { b'x' });
    }
}
