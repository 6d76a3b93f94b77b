//! Credentials in URLs and connection strings.

use std::ops::Range;

use super::classification::{is_generated, is_password_like};
use super::values::{ValueContext, find_unquoted_end, mask_password};
use super::{LineContext, MAX_LOOKAROUND, Rule};
use crate::bytes::{
    contains, find_substring, get_byte, is_random, is_word_byte, match_any_literal, scan_backward, scan_forward,
    skip_trivia, slice_before,
};
use crate::finding::SecretKind;

pub const RULES: &[(&[&str], Rule)] = &[
    (&["%40"], mask_encoded_user_info),
    (&[":5432:"], mask_pgpass_line),
    (&["]:25", "]:465", "]:587"], mask_sasl_passwd_line),
    (&["BUNDLE_"], mask_bundler_credentials),
    (&["?code=", "&code=", "?k=", "&appid=", "?appid="], mask_query_value),
    (
        &[
            "hooks.slack.com/services/",
            "hooks.slack.com/workflows/",
            "hooks.slack.com/triggers/",
            "/api/webhooks/",
            "/api/webhook/",
            "webhook.office.com/",
            "office.com/webhook/",
            "hooks.zapier.com/hooks/catch/",
            "/bot/v2/hook/",
            "hc-ping.com/",
            "/private_",
        ],
        mask_webhook_path,
    ),
];

/// The maximum number of further `@` a user's name and password may hold.
const MAX_AT_SIGNS: usize = 8;

/// Masks the secret in `scheme://user:password@host`, and the same without a scheme.
pub(super) fn mask_user_info(line: &mut LineContext<'_>, sign: Range<usize>) {
    let text = line.text;
    let at = sign.start;
    let is_host = |byte: u8| byte.is_ascii_alphanumeric() || b"[($%{<_/".contains(&byte) || byte >= 0x80;
    // A whole line `bob@example.com:abc123`, as in lists of accounts.
    if at <= 64 && text.len() <= 128 && text[..at].iter().all(|&byte| is_word_byte(byte) || b".+".contains(&byte)) {
        let colon = scan_forward(text, sign.end, |byte| is_word_byte(byte) || byte == b'.');
        if let [b':', password @ ..] = &text[colon..]
            && text[at..colon].contains(&b'.')
            && is_password_like(password)
            && !password.contains(&b'/')
        {
            mask_password(line, colon + 1..text.len());
        }
    }
    if !is_host(get_byte(text, sign.end)) || memchr::memrchr(b':', slice_before(text, at, 8 * MAX_LOOKAROUND)).is_none()
    {
        return;
    }
    let near = slice_before(text, at, 8 * MAX_LOOKAROUND);
    let reach = memchr::memrchr_iter(b'@', near).nth(MAX_AT_SIGNS).map_or(near.len(), |sign| near.len() - sign);
    let start = scan_backward(text, at, reach, |byte| byte > b' ' && byte != b'"');
    let word = &text[start..at];
    let authority =
        memchr::memrchr_iter(b':', word).find_map(|colon| match_any_literal(word, colon, &["://", ":\\/\\/"]));
    let Some(authority) = authority else { return mask_schemeless_user_info(line, start, sign) };
    let user_info = &word[authority..];
    let user_end = scan_forward(user_info, 0, |byte| !b":/?#\\[".contains(&byte));
    if user_end == user_info.len() {
        if is_generated(user_info) {
            line.mask(start + authority..at, SecretKind::Token);
        }
    } else if user_info[user_end] == b':' {
        let password = &user_info[user_end + 1..];
        let digits = scan_forward(password, 0, |byte| byte.is_ascii_digit());
        let is_port = (1..=5).contains(&digits)
            && b"/?,;\\".contains(&get_byte(password, digits))
            && (digits > 1 || !is_random(password));
        // An earlier `@` that a host and a path follow was the real one.
        let is_past_host = find_substring(password, "@").is_some_and(|sign| {
            let host_end = scan_forward(password, sign + 1, |byte| is_word_byte(byte) || b".:".contains(&byte));
            host_end > sign + 4 && b"/?,".contains(&get_byte(password, host_end))
        });
        if !is_port && !is_past_host {
            mask_password(line, at - password.len()..at);
            if is_generated(&user_info[..user_end]) && password.starts_with(b"x-oauth")
                || password.is_empty() && is_generated(&user_info[..user_end])
            {
                line.mask(start + authority..start + authority + user_end, SecretKind::Token);
            }
        }
    }
}

/// Masks the secret in `user:password@tcp(host)`, `user:password@host:5432` and Oracle's `thin:user/password@host`.
fn mask_schemeless_user_info(line: &mut LineContext<'_>, start: usize, sign: Range<usize>) {
    let text = line.text;
    let word = &text[start..sign.start];
    if let Some(driver) = find_substring(word, ":thin:") {
        if let Some(slash) = find_substring(&word[driver..], "/") {
            mask_password(line, start + driver + slash + 1..sign.start);
        }
        return;
    }
    let Some(colon) = find_substring(word, ":").filter(|&colon| colon > 0 && is_word_byte(word[colon - 1])) else {
        return;
    };
    let password = &word[colon + 1..];
    let host_end = scan_forward(text, sign.end, |byte| is_word_byte(byte) || byte == b'.');
    let is_socket = match_any_literal(text, sign.end, &["tcp(", "unix("]).is_some();
    let has_port = get_byte(text, host_end) == b':' && get_byte(text, host_end + 1).is_ascii_digit();
    let is_address = has_port || get_byte(text, host_end) == b'/';
    // An image's digest, and the addresses of SIP and mail, have the same shape.
    let is_other = match_any_literal(text, sign.end, &["sha256:"]).is_some()
        || ["sip", "sips", "mailto"].iter().any(|scheme| word[..colon].ends_with(scheme.as_bytes()));
    if is_socket
        || is_address && !is_other && is_password_like(password) && !password.iter().any(|byte| b":/[".contains(byte))
    {
        mask_password(line, start + colon + 1..sign.start);
    }
}

/// Masks a URL with a password, percent-encoded inside another.
fn mask_encoded_user_info(line: &mut LineContext<'_>, sign: Range<usize>) {
    let start =
        scan_backward(line.text, sign.start, MAX_LOOKAROUND, |byte| is_word_byte(byte) || b"%.".contains(&byte));
    let word = &line.text[start..sign.start];
    if let Some(user) = find_substring(word, "%3A%2F%2F").map(|scheme| scheme + 9)
        && let Some(colon) = find_substring(&word[user..], "%3A")
        && !contains(&word[user..], "%2F")
    {
        mask_password(line, start + user + colon + 3..sign.start);
    }
}

/// Masks a line of `.pgpass`: `host:5432:database:user:password`.
fn mask_pgpass_line(line: &mut LineContext<'_>, port: Range<usize>) {
    let text = line.text;
    if text.len() <= MAX_LOOKAROUND
        && !text.contains(&b' ')
        && text.iter().any(|byte| matches!(byte, b'g'..=b'z'))
        && let Some(password) = text[port.end..].splitn(3, |&byte| byte == b':').nth(2)
    {
        mask_password(line, text.len() - password.len()..text.len());
    }
}

/// Masks a line of Postfix's `sasl_passwd`: `[smtp.example.com]:587 user:password`.
fn mask_sasl_passwd_line(line: &mut LineContext<'_>, port: Range<usize>) {
    let text = line.text;
    let port_end = scan_forward(text, port.end, |byte| byte.is_ascii_digit());
    let user = skip_trivia(text, port_end);
    if text.len() <= MAX_LOOKAROUND && text[0] == b'[' && user > port_end && !text[..port.start].contains(&b' ') {
        mask_password_in_user_pair(line, user);
    }
}

/// Masks the password in Bundler's `BUNDLE_GEMS__EXAMPLE__COM=user:password`.
fn mask_bundler_credentials(line: &mut LineContext<'_>, prefix: Range<usize>) {
    let near = &line.text[..line.text.len().min(prefix.end + MAX_LOOKAROUND)];
    let end = scan_forward(near, prefix.end, is_word_byte);
    if ["__COM", "__ORG", "__NET", "__IO", "__DEV"].iter().any(|ending| near[..end].ends_with(ending.as_bytes())) {
        mask_password_in_user_pair(line, scan_forward(near, end, |byte| b"=: \"'".contains(&byte)));
    }
}

/// Masks the password of the `user:password` at `user`.
fn mask_password_in_user_pair(line: &mut LineContext<'_>, user: usize) {
    let near = &line.text[..line.text.len().min(user + MAX_LOOKAROUND)];
    let colon = scan_forward(near, user, |byte| is_word_byte(byte) || b".@+".contains(&byte));
    if colon > user && get_byte(near, colon) == b':' && get_byte(near, colon + 1) != b'/' {
        mask_password(line, colon + 1..scan_forward(near, colon + 1, |byte| !b" \t\"'".contains(&byte)));
    }
}

/// Masks a random value of a query parameter with a generic name, such as OAuth's `code`.
fn mask_query_value(line: &mut LineContext<'_>, name: Range<usize>) {
    let near = &line.text[..line.text.len().min(name.end + 64)];
    let context = ValueContext { terminator: Some(b'&'), ..ValueContext::default() };
    if is_generated(&near[name.end..find_unquoted_end(near, name.end, context)]) {
        line.mask(name.end..find_unquoted_end(line.text, name.end, context), SecretKind::Token);
    }
}

/// Masks the path of a webhook URL, which is its credential.
fn mask_webhook_path(line: &mut LineContext<'_>, prefix: Range<usize>) {
    let near = &line.text[..line.text.len().min(prefix.end + 2 * MAX_LOOKAROUND)];
    let end = scan_forward(near, prefix.end, |byte| is_word_byte(byte) || b"/@".contains(&byte));
    let mut parts = near[prefix.end..end].split(|&byte| byte == b'/');
    if parts.any(|part| part.len() >= 20 && !part.contains(&b'_') || part.len() >= 6 && is_random(part)) {
        line.mask(prefix.end..end, SecretKind::Token);
    }
}
