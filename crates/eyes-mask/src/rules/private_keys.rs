//! Private keys: PEM, OpenSSH, PGP, PuTTY, OpenVPN and JWK. The `BEGIN` and `END` lines stay, to say what was there.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::blocks::OpenConstruct;
use super::classification::is_generated;
use super::values::parse_string;
use super::{LineContext, Rule};
use crate::bytes::{
    contains, find_substring, get_byte, get_previous_byte, is_base64, is_random, match_any_literal, scan_backward,
    scan_forward, skip_trivia, slice_before, slice_from,
};
use crate::finding::SecretKind;

pub const RULES: &[(&[&str], Rule)] = &[
    (&["PRIVATE KEY", "Static key V1", "SECRET KEY-", "PRIVATE-KEY"], mask_after_pem_header),
    (&["Private-Lines:"], |line, _| line.push_open_construct(OpenConstruct::Key(KeyBlock::default()))),
    // How the usual encodings start, and `PRIVATE KEY` in base64 at each of its three alignments.
    (
        &[
            "IBADANBgkqhkiG9w0BAQEFAAS",
            "IBAAKC",
            "IBAAKBgQ",
            "b3BlbnNzaC1rZXktdjE",
            "MHcCAQEEI",
            "MIGHAgEAMBMG",
            "MC4CAQAwBQYDK2V",
        ],
        mask_headerless_key,
    ),
    (&["UFJJVkFURSBLRVk", "BSSVZBVEUgS0VZ", "QUklWQVRFIEtFW"], mask_headerless_key),
    (&["\"d\":", "\"p\":", "\"q\":", "\"k\":", "\"dp\":", "\"dq\":", "\"qi\":"], mask_json_web_key),
];

/// Headers, blank lines and other programs' log lines may come between the lines of a key.
const MAX_INTERLEAVED_LINES: u8 = 8;

/// The state inside the lines of a private key.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeyBlock {
    other_lines: u8,
    /// The line before was a full line of the key, so this one may be its short last line.
    follows_body: bool,
    /// With no `BEGIN` line there is no `END` line to wait for.
    is_headerless: bool,
}

fn mask_after_pem_header(line: &mut LineContext<'_>, word: Range<usize>) {
    let text = line.text;
    let label = slice_before(text, word.start, 32);
    let Some(begin) = find_substring(label, "BEGIN ") else { return };
    if contains(&label[begin..], "END ") {
        return;
    }
    let title_end = match_any_literal(text, word.end, &[" BLOCK"]).unwrap_or(word.end);
    let start =
        scan_forward(text, match_any_literal(text, title_end, &[" -"]).unwrap_or(title_end), |byte| byte == b'-');
    // A program that tests for the header.
    if match_any_literal(text, start, &["\")", "')"]).is_some() && matches!(text.last(), Some(b'{' | b':')) {
        return;
    }
    // Word processors join the dashes. Without four, nothing would stop the search below at the next header.
    if !text[..start].ends_with(b"----") {
        return line.push_open_construct(OpenConstruct::Key(KeyBlock::default()));
    }
    // A whole key on one line, its line ends written `\n` or as spaces. The next run of dashes ends it.
    let close = find_substring(&text[start..], "----").map(|offset| start + offset);
    let end = close.unwrap_or_else(|| scan_forward(text, start, |byte| is_base64(byte) || b"\\ ".contains(&byte)));
    let mut runs = text[start..end].split(|&byte| !is_base64(byte));
    if runs.any(|run| run.len() >= 16 && (run.len() >= 40 || is_random(run))) {
        line.mask(start..end, SecretKind::PrivateKey);
    }
    if close.is_none() {
        line.push_open_construct(OpenConstruct::Key(KeyBlock::default()));
    }
}

/// Masks a key without its `BEGIN` line, or a whole key file encoded once more.
fn mask_headerless_key(line: &mut LineContext<'_>, word: Range<usize>) {
    let text = line.text;
    let end = scan_forward(text, word.end, |byte| is_base64(byte) || byte == b'\\');
    let start = scan_backward(text, word.start, 64, |byte| is_base64(byte) && byte != b'=');
    if end - start >= 40 {
        line.mask(start..end - usize::from(text[end - 1] == b'\\'), SecretKind::PrivateKey);
        if end == text.len() {
            line.push_open_construct(OpenConstruct::Key(KeyBlock {
                other_lines: 0,
                follows_body: true,
                is_headerless: true,
            }));
        }
    }
}

fn mask_json_web_key(line: &mut LineContext<'_>, word: Range<usize>) {
    let at = skip_trivia(line.text, word.end);
    if get_byte(line.text, at) == b'"'
        && let Some(value) = parse_string(line.text, at)
        && value.inner.len() >= 43
        && is_generated(slice_from(line.text, value.inner.start, 43))
    {
        line.mask(value.inner, SecretKind::PrivateKey);
    }
}

impl KeyBlock {
    /// Masks a line of the key. It may follow a log's prefix, or in the quotes of a program's string.
    pub(super) fn mask_line(self, line: &mut LineContext<'_>) -> Option<Self> {
        let text = line.text;
        let close = find_substring(text, "--END ")
            .or_else(|| find_substring(text, "- END "))
            .or_else(|| find_substring(text, "Private-MAC"));
        let body = &text[..close.unwrap_or(text.len())];
        let is_wrapping = |byte| b" \t\"'`,;+\\.)-#>*".contains(&byte);
        let mut last_end = scan_backward(body, body.len(), 16, |byte| is_wrapping(byte) && byte != b'+');
        if get_previous_byte(body, last_end) == b'+' && !is_base64(get_previous_byte(body, last_end - 1)) {
            last_end = scan_backward(body, last_end, 16, is_wrapping);
        }
        while body[..last_end].ends_with(b"\\n") || body[..last_end].ends_with(b"\\r") {
            last_end -= 2;
        }

        let (mut at, mut is_full, mut found) = (0, false, contains(body, "[key]"));
        while at < body.len() {
            let end = scan_forward(body, at, is_base64);
            let run = &body[at..end];
            let is_last = end == last_end && !run.is_empty();
            let is_alone = is_last && body[..at].iter().all(|&byte| is_wrapping(byte));
            let is_long = run.len() >= 40 || run.len() >= 16 && is_random(run);
            let is_tail = self.follows_body
                && (is_alone || is_last && run.len().is_multiple_of(4) && (run.ends_with(b"=") || is_random(run)));
            if is_long || is_tail || is_alone && (run.len() >= 16 || run[0] == b'=') {
                line.mask(at..end, SecretKind::PrivateKey);
                is_full |= is_long;
                found = true;
            }
            at = end + 1;
        }
        let other_lines = if found { 0 } else { self.other_lines + 1 };
        let continues = if self.is_headerless { is_full } else { other_lines <= MAX_INTERLEAVED_LINES };
        let follows_body = is_full || self.follows_body && text.is_empty();
        (close.is_none() && continues).then_some(Self { other_lines, follows_body, ..self })
    }
}
