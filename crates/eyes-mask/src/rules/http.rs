//! HTTP's own credentials: authorization schemes and cookies.

use std::ops::Range;

use super::blocks::OpenConstruct;
use super::classification::{is_generated, is_password_like, is_placeholder};
use super::names::{Confidence, classify_label};
use super::versions::is_version;
use super::{LineContext, MAX_LOOKAROUND, Rule};
use crate::bytes::{
    WordSet, contains, decode_printable_base64, get_byte, is_base64, is_word_byte, is_word_start, match_any_literal,
    scan_backward, scan_forward, skip_trivia, slice_before, slice_from,
};
use crate::finding::SecretKind;

pub const RULES: &[(&[&str], Rule)] = &[
    (&["bearer ", "bearer%20", "bearer+"], mask_bearer_token),
    (&["basic ", "auth plain "], mask_basic_credentials),
    (&["cookie"], mask_cookie_header),
    (&[".ASPXAUTH", "ASP.NET_SessionId", "ASPSESSIONID", ".AspNetCore.", ".AspNet.", "FedAuth"], mask_aspnet_cookie),
];

fn mask_bearer_token(line: &mut LineContext<'_>, scheme: Range<usize>) {
    let text = line.text;
    let is_token_byte = |byte| is_word_byte(byte) || b".~+/=|".contains(&byte);
    let head = slice_from(text, scheme.end, MAX_LOOKAROUND);
    let head = &head[..scan_forward(head, 0, is_token_byte)];
    let in_header = slice_before(text, scheme.start, 24).to_ascii_lowercase().windows(5).any(|word| word == b"ation")
        && head.len() >= 6
        && !is_version(head);
    let is_word = head.iter().all(|&byte| byte.is_ascii_uppercase() || byte == b'_') || head.starts_with(b"token");
    if (is_password_like(head) || is_generated(head) || in_header && !is_word) && !is_placeholder(head) {
        let end = scan_forward(text, scheme.end, is_token_byte);
        line.mask(scheme.end..end - usize::from(text[end - 1] == b'.'), SecretKind::Token);
    }
}

/// Masks `user:password` in base64, and SMTP's `AUTH PLAIN` form of it.
fn mask_basic_credentials(line: &mut LineContext<'_>, scheme: Range<usize>) {
    let end = scan_forward(line.text, scheme.end, is_base64);
    let value = &line.text[scheme.end..end];
    let is_smtp = line.text[scheme.start] == b'A' && value.len() >= 12 && value.len().is_multiple_of(4);
    if is_smtp || decode_printable_base64(value).is_some_and(|decoded| decoded.contains(&b':')) {
        line.mask(scheme.end..end, SecretKind::Password);
    }
}

fn mask_cookie_header(line: &mut LineContext<'_>, word: Range<usize>) {
    let text = line.text;
    let near = &text[..text.len().min(word.end + 16)];
    let name_end = match_any_literal(near, word.end, &["s"]).unwrap_or(word.end);
    let start = scan_forward(near, name_end, |byte| b"\"'\\:=[ ,>".contains(&byte));
    // A HAR file gives a header's name and value as two fields.
    if text[word.end..].starts_with(b"\",") && contains(slice_before(text, word.start, 16), "\"name\":") {
        if skip_trivia(text, word.end + 2) == text.len() {
            line.push_open_construct(OpenConstruct::Cookies);
        }
        return mask_cookie_field(line, word.end + 2);
    }
    let is_flag = slice_before(text, word.start, 2) == b"--";
    if is_flag
        || near[name_end..start].iter().any(|byte| b":=,".contains(byte))
            && start > name_end
            && is_word_start(text, start)
    {
        mask_cookies(line, start);
    }
}

/// Masks the cookies in the `"value"` field that starts at `at`, if one does.
pub(super) fn mask_cookie_field(line: &mut LineContext<'_>, at: usize) {
    if let Some(start) = match_any_literal(line.text, skip_trivia(line.text, at), &["\"value\": \"", "\"value\":\""]) {
        mask_cookies(line, start);
    }
}

/// Masks the cookies of ASP.NET, which IIS logs with no header before them.
fn mask_aspnet_cookie(line: &mut LineContext<'_>, word: Range<usize>) {
    let near = &line.text[..line.text.len().min(word.end + 64)];
    let name_end = scan_forward(near, word.end, |byte| is_word_byte(byte) || byte == b'.');
    // `Microsoft.AspNetCore.Hosting=Warning` sets a level of logging.
    if get_byte(near, name_end) == b'=' && is_word_start(near, word.start) && !mask_logged_cookies(line, word.start) {
        mask_cookies(line, word.start);
    }
}

/// Masks the field around `at` if it is cookies as IIS logs them: `a=b;+c=d`. Returns whether it is.
pub(super) fn mask_logged_cookies(line: &mut LineContext<'_>, at: usize) -> bool {
    let in_field = |byte: u8| byte > b' ' && byte != b'"';
    let start = scan_backward(line.text, at, 16 * MAX_LOOKAROUND, in_field);
    let field = &line.text[start..at + scan_forward(slice_from(line.text, at, 16 * MAX_LOOKAROUND), 0, in_field)];
    let is_list = contains(field, ";+");
    if is_list {
        mask_cookies(line, start);
        // The field may start with something other than a cookie.
        if line.last_found.end <= at {
            mask_cookies(line, at);
        }
    }
    is_list
}

/// Masks the values of `name=value; ...`, but not attributes and short settings such as `lang=en`.
pub(super) fn mask_cookies(line: &mut LineContext<'_>, mut at: usize) {
    static ATTRIBUTES: WordSet = WordSet::new("path domain expires max-age samesite priority version");
    let text = line.text;
    for _ in 0..MAX_LOOKAROUND {
        let name_end =
            at + scan_forward(slice_from(text, at, 128), 0, |byte| is_word_byte(byte) || b".$%[]".contains(&byte));
        if name_end == at || get_byte(text, name_end) != b'=' {
            return;
        }
        let name = &text[at..name_end];
        let start = match_any_literal(text, name_end + 1, &["\"", "\\\""]).unwrap_or(name_end + 1);
        let end = start
            + scan_forward(slice_from(text, start, 16 * MAX_LOOKAROUND), 0, |byte| {
                byte > b' ' && !b";\"'\\,".contains(&byte)
            });
        let value = &text[start..end];
        let is_named = value.len() >= 4
            && (name == b".ASPXAUTH"
                || classify_label(name).is_some_and(|class| class.confidence != Confidence::Digits));
        if !ATTRIBUTES.contains(name)
            && (is_named || value.len() >= 16 || is_password_like(value))
            && !is_placeholder(value)
        {
            line.mask(start..end, SecretKind::Token);
        }
        let Some(next) = match_any_literal(text, end, &[";", "\";", "\\\";"]) else { return };
        at = skip_trivia(text, next + usize::from(get_byte(text, next) == b'+'));
    }
}
