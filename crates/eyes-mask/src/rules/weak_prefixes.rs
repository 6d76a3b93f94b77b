//! Tokens whose prefix is too short or too common to be a trigger. Each is found by its long alphanumeric run.

use std::ops::Range;

use super::LineContext;
use crate::bytes::{
    get_byte, get_previous_byte, is_random, is_word_byte, is_word_start, scan_backward, scan_forward, slice_before,
    slice_from,
};
use crate::finding::SecretKind;

/// Letters and digits in a row.
pub const MIN_WORD_LENGTH: usize = 24;
const AIRTABLE_SECRET_LENGTH: usize = 64;

type TokenMatcher = fn(&[u8], Range<usize>) -> Option<Range<usize>>;

const TOKEN_MATCHERS: [(TokenMatcher, SecretKind); 6] = [
    (match_twilio_key, SecretKind::ApiKey),
    (match_airtable_key, SecretKind::ApiKey),
    (match_vault_token, SecretKind::Token),
    (match_discord_token, SecretKind::Token),
    (match_twitter_user_token, SecretKind::Token),
    (match_twitter_app_token, SecretKind::Token),
];

/// Returns whether the long `word` starts like an id or a hash, which most long words of a log are, and no token does.
pub(super) fn starts_with_hex_id(word: &[u8]) -> bool {
    let is_digit = |byte: u8| (byte.wrapping_sub(b'0') < 10) | (byte.wrapping_sub(b'a') < 6);
    let head = word.first_chunk::<16>();
    word.len() != AIRTABLE_SECRET_LENGTH
        && head.is_some_and(|head| head.iter().fold(true, |all, &byte| all & is_digit(byte)))
}

pub(super) fn mask_long_word(line: &mut LineContext<'_>, word: Range<usize>) {
    // The word may begin with the end of an escape, as in `\nSK...`.
    let escape = if b"\\%=[;".contains(&get_previous_byte(line.text, word.start)) { 6 } else { 0 };
    for start in (word.start..=word.start + escape).filter(|&start| is_word_start(line.text, start)) {
        for (issuer, kind) in TOKEN_MATCHERS {
            if let Some(token) = issuer(line.text, start..word.end) {
                return line.mask(token, kind);
            }
        }
    }
}

/// Masks a Facebook token: the app id, `|` and a secret.
pub(super) fn mask_facebook_token(line: &mut LineContext<'_>, bar: Range<usize>) {
    let start = scan_backward(line.text, bar.start, 16, |byte| byte.is_ascii_digit());
    if bar.start - start >= 15 && is_word_start(line.text, start) {
        let secret = slice_from(line.text, bar.end, 33);
        let secret = &secret[..scan_forward(secret, 0, is_word_byte)];
        if secret.len() == 27 && is_random(secret) {
            line.mask(start..bar.end + secret.len(), SecretKind::Token);
        }
    }
}

fn is_hex(text: &[u8], digits: usize) -> bool {
    text.len() == digits && text.iter().all(u8::is_ascii_hexdigit)
}

fn match_twilio_key(text: &[u8], word: Range<usize>) -> Option<Range<usize>> {
    is_hex(text[word.clone()].strip_prefix(b"SK")?, 32).then_some(word)
}

fn match_airtable_key(text: &[u8], word: Range<usize>) -> Option<Range<usize>> {
    let id = slice_before(text, word.start, 18).strip_suffix(b".")?.strip_prefix(b"pat")?;
    (id.len() == 14 && id.iter().all(u8::is_ascii_alphanumeric) && is_hex(&text[word.clone()], AIRTABLE_SECRET_LENGTH))
        .then(|| word.start - 18..word.end)
}

/// Matches a token of Vault before version 1.10, but not a long method call on a variable `s`.
fn match_vault_token(text: &[u8], word: Range<usize>) -> Option<Range<usize>> {
    let has_mark = word.len() == 24 && text[..word.start].ends_with(b"s.") && is_word_start(text, word.start - 2);
    (has_mark && get_byte(text, word.end) != b'(' && is_random(&text[word.clone()])).then(|| word.start - 2..word.end)
}

/// Matches the bot's number in base64, a time and a signature, joined by dots.
fn match_discord_token(text: &[u8], word: Range<usize>) -> Option<Range<usize>> {
    let [b'M'..=b'O', b'D' | b'T' | b'j' | b'z', ..] = text[word.start..] else { return None };
    let rest = slice_from(text, word.end, 48).strip_prefix(b".")?;
    let time = scan_forward(rest, 0, is_word_byte);
    let signature = scan_forward(rest[time..].strip_prefix(b".")?, 0, is_word_byte);
    (word.len() <= 28 && (6..=7).contains(&time) && (27..=38).contains(&signature))
        .then_some(word.start..word.end + time + signature + 2)
}

/// Matches an account id, a dash and a secret, 50 bytes in all.
fn match_twitter_user_token(text: &[u8], word: Range<usize>) -> Option<Range<usize>> {
    let dash = text[..word.start].strip_suffix(b"-")?.len();
    let start = scan_backward(text, dash, 19, |byte| byte.is_ascii_digit());
    let secret = &text[word.clone()];
    let has_shape = dash - start >= 9 && word.end - start == 50 && is_word_start(text, start);
    (has_shape && secret.iter().any(u8::is_ascii_uppercase) && is_random(secret)).then_some(start..word.end)
}

/// Matches a run of zero bytes in base64 and the percent-encoded token after it.
fn match_twitter_app_token(text: &[u8], word: Range<usize>) -> Option<Range<usize>> {
    let near = slice_from(text, word.start, 140);
    let zeros = scan_forward(near, 0, |byte| byte == b'A');
    let token =
        &near[..scan_forward(near, zeros, |byte| zeros >= 21 && (byte.is_ascii_alphanumeric() || byte == b'%'))];
    (zeros <= 23 && (100..140).contains(&token.len()) && token.contains(&b'%'))
        .then_some(word.start..word.start + token.len())
}
