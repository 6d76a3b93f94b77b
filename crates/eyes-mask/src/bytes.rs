//! Byte-scanning helpers that the rules share.

use std::ops::Range;
use std::sync::OnceLock;

/// A set of whitespace-separated words, compared without ASCII case.
pub struct WordSet {
    list: &'static str,
    hashes: OnceLock<Vec<u64>>,
}

impl WordSet {
    pub const fn new(list: &'static str) -> Self {
        Self { list, hashes: OnceLock::new() }
    }

    pub fn contains(&self, word: &[u8]) -> bool {
        let hashes = self.hashes.get_or_init(|| {
            let mut hashes: Vec<u64> = self.list.split_whitespace().map(|word| hash_word(word.as_bytes())).collect();
            hashes.sort_unstable();
            hashes
        });
        word.len() <= 32 && hashes.binary_search(&hash_word(word)).is_ok()
    }
}

/// Returns the FNV-1a hash of `word` in ASCII lower case.
pub fn hash_word(word: &[u8]) -> u64 {
    word.iter().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte.to_ascii_lowercase())).wrapping_mul(0x100_0000_01b3)
    })
}

/// Returns the byte at `at`, or 0 if `at` is out of bounds.
pub fn get_byte(text: &[u8], at: usize) -> u8 {
    text.get(at).copied().unwrap_or(0)
}

/// Returns the byte before `at`, or 0 at the start of `text`.
pub fn get_previous_byte(text: &[u8], at: usize) -> u8 {
    get_byte(text, at.wrapping_sub(1))
}

/// Returns at most `max_length` bytes, starting at `start`.
pub fn slice_from(text: &[u8], start: usize, max_length: usize) -> &[u8] {
    &text[start..text.len().min(start + max_length)]
}

/// Returns at most `max_length` bytes, ending at `end`.
pub fn slice_before(text: &[u8], end: usize, max_length: usize) -> &[u8] {
    &text[end.saturating_sub(max_length)..end]
}

/// Returns the offset of the first occurrence of `needle`.
pub fn find_substring(text: &[u8], needle: &str) -> Option<usize> {
    let needle = needle.as_bytes();
    memchr::memchr_iter(needle[0], text).find(|&at| text[at..].starts_with(needle))
}

pub fn contains(text: &[u8], needle: &str) -> bool {
    find_substring(text, needle).is_some()
}

/// Returns the end offset of the first of `choices` that matches at `at`, ignoring ASCII case.
#[inline]
pub fn match_any_literal(text: &[u8], at: usize, choices: &[&str]) -> Option<usize> {
    let first = text.get(at)? | 0x20;
    let is_match = |choice: &&&str| {
        choice.as_bytes()[0] | 0x20 == first
            && slice_from(text, at, choice.len()).eq_ignore_ascii_case(choice.as_bytes())
    };
    choices.iter().find(is_match).map(|choice| at + choice.len())
}

/// Returns whether `byte` is a space or a tab.
pub fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

pub fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

pub fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

/// Returns whether `byte` starts a character of a script without word spacing, or full-width punctuation.
pub fn is_wide_lead_byte(byte: u8) -> bool {
    matches!(byte, 0xe0 | 0xe3..=0xef)
}

/// Skips white space and colour escapes.
pub fn skip_trivia(text: &[u8], mut at: usize) -> usize {
    loop {
        let next = match get_byte(text, at) {
            b' ' | b'\t' => Some(at + 1),
            0x80.. => match_any_literal(text, at, &["\u{a0}", "\u{202f}", "\u{3000}"]),
            _ => match_ansi_escape(text, at),
        };
        let Some(next) = next else { return at };
        at = next;
    }
}

/// Returns the end offset of the ANSI colour escape at `at`.
pub fn match_ansi_escape(text: &[u8], at: usize) -> Option<usize> {
    if !matches!(get_byte(text, at), 0x1b | b'\\' | b'#' | b'^') {
        return None;
    }
    let end =
        scan_forward(text, match_any_literal(text, at, &ANSI_PREFIXES)?, |byte| byte.is_ascii_digit() || byte == b';');
    matches!(get_byte(text, end), b'm' | b'K').then_some(end + 1)
}

/// Decodes base64, up to its padding or any other byte that is no digit.
pub fn decode_base64(encoded: &[u8]) -> impl Iterator<Item = u8> {
    let mut bits = 0_u32;
    encoded.iter().map_while(|&digit| parse_base64_digit(digit)).enumerate().filter_map(move |(index, digit)| {
        bits = bits << 6 | u32::from(digit);
        (index % 4 > 0).then(|| (bits >> (6 - 2 * (index % 4))) as u8)
    })
}

fn parse_base64_digit(digit: u8) -> Option<u8> {
    match digit {
        b'A'..=b'Z' => Some(digit - b'A'),
        b'a'..=b'z' => Some(digit - b'a' + 26),
        b'0'..=b'9' => Some(digit - b'0' + 52),
        b'+' => Some(62),
        b'/' => Some(63),
        _ => None,
    }
}

/// Decodes the first 256 digits of base64, if the result is printable ASCII.
pub fn decode_printable_base64(encoded: &[u8]) -> Option<Vec<u8>> {
    let head = slice_from(encoded, 0, 256);
    let decoded: Vec<u8> = decode_base64(head).collect();
    let is_valid = encoded.len() >= 8 && encoded.len().is_multiple_of(4) && head.iter().copied().all(is_base64);
    (is_valid && decoded.iter().all(|byte| matches!(byte, b' '..=b'~' | b'\n'))).then_some(decoded)
}

/// Parses the two hex digits at `at`.
pub fn parse_hex_byte(text: &[u8], at: usize) -> Option<u8> {
    let digit = |at| char::from(get_byte(text, at)).to_digit(16);
    Some((16 * digit(at)? + digit(at + 1)?) as u8)
}

/// Returns the end of the run of bytes from `start` that satisfy `predicate`.
pub fn scan_forward(text: &[u8], start: usize, predicate: impl Fn(u8) -> bool) -> usize {
    start + text[start..].iter().take_while(|&&byte| predicate(byte)).count()
}

/// Returns the start of the run of at most `max_length` bytes before `end` that satisfy `predicate`.
pub fn scan_backward(text: &[u8], end: usize, max_length: usize, predicate: impl Fn(u8) -> bool) -> usize {
    end - text[..end].iter().rev().take(max_length).take_while(|&&byte| predicate(byte)).count()
}

/// Returns the range of the line that contains `at`, without its `\n`.
pub fn find_line_range(text: &[u8], at: usize) -> Range<usize> {
    let start = memchr::memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1);
    start..memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |newline| at + newline)
}

/// Returns whether `at` is a word boundary. The last character of an escape sequence counts as a separator.
pub fn is_word_start(text: &[u8], at: usize) -> bool {
    match &text[..at] {
        [.., last] if !last.is_ascii_alphanumeric() => true,
        [] | [.., b'\\', b'n' | b'r' | b't'] => true,
        [.., b'%', high, low] | [.., b'\\', b'u', b'0', b'0', high, low] | [.., b'\\', b'x', high, low] => {
            high.is_ascii_hexdigit() && low.is_ascii_hexdigit()
        }
        // A quoted-printable `=`.
        [.., b'=', b'3', b'D'] => true,
        [.., b'm' | b'K'] => {
            let codes = scan_backward(text, at - 1, 24, |byte| byte.is_ascii_digit() || byte == b';');
            ANSI_PREFIXES.iter().any(|escape| text[..codes].ends_with(escape.as_bytes()))
        }
        _ => false,
    }
}

/// How a colour escape starts, raw and as programs quote it.
const ANSI_PREFIXES: [&str; 9] =
    ["\x1b[", "\\u001b[", "\\u001B[", "\\x1b[", "\\x1B[", "\\033[", "\\e[", "#033[", "^[["];

/// Returns whether `byte` is a letter, a digit or `_`.
pub fn is_identifier_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Returns whether `byte` is a letter, a digit, `_` or `-`.
pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

/// Returns whether `text` resembles generated characters rather than an identifier made of words and numbers.
pub fn is_random(text: &[u8]) -> bool {
    let text = &text[..text.len().min(128)];
    let (mut in_words, mut letters, mut pieces, mut at) = (0, 0, 0, 0);
    while at < text.len() {
        let start = at;
        if text[at].is_ascii_digit() {
            at = scan_forward(text, at, |byte| byte.is_ascii_digit());
        } else if text[at].is_ascii_alphabetic() {
            at = scan_forward(text, at + 1, |byte| byte.is_ascii_lowercase());
            if at == start + 1 && text[start].is_ascii_uppercase() {
                at = scan_forward(text, at, |byte| byte.is_ascii_uppercase());
                // The last capital of `HTTPServer` starts the next word.
                at -= usize::from(text.get(at).is_some_and(u8::is_ascii_lowercase));
            }
            letters += at - start;
            in_words += if is_pronounceable(&text[start..at]) { at - start } else { 0 };
        } else {
            at += 1;
            continue;
        }
        pieces += 1;
    }
    let alphanumerics = text.iter().filter(|byte| byte.is_ascii_alphanumeric()).count();
    let separators = text.len() - alphanumerics;
    let is_hex = separators == 0 && pieces >= 4 && text.iter().all(u8::is_ascii_hexdigit);
    // In generated text, pieces meet with nothing between them.
    let is_fragmented = pieces > 2 * separators + 2 || pieces * 12 < alphanumerics;
    // Some generated letters spell words by chance, but then the pieces are still short.
    let is_fine_grained = alphanumerics >= 16 && pieces * 7 >= alphanumerics * 2 && in_words * 100 < letters * 85;
    let has_all_classes =
        [u8::is_ascii_digit, u8::is_ascii_lowercase, u8::is_ascii_uppercase].iter().all(|class| text.iter().any(class));
    let is_fine_grained = is_fine_grained || has_all_classes && alphanumerics >= 20 && pieces * 4 >= alphanumerics;
    is_hex || letters >= 3 && is_fragmented && (in_words * 100 < letters * 60 || is_fine_grained)
}

/// Returns whether `word` has the vowels and consonants of a word.
pub fn is_pronounceable(word: &[u8]) -> bool {
    let is_vowel = |byte: &u8| matches!(byte | 0x20, b'a' | b'e' | b'i' | b'o' | b'u' | b'y');
    let rare = word.iter().filter(|&&byte| matches!(byte | 0x20, b'j' | b'q' | b'x' | b'z')).count();
    let vowels = word.iter().filter(|byte| is_vowel(byte)).count();
    word.len() >= 3
        && vowels * 7 >= word.len()
        && rare * 4 <= word.len()
        && word.split(is_vowel).all(|consonants| consonants.len() <= 4)
}

/// Returns the `N` bytes from `start`, zero-padded in `padded` if `text` ends sooner.
pub fn load_padded_chunk<'a, const N: usize>(text: &'a [u8], start: usize, padded: &'a mut [u8; N]) -> &'a [u8; N] {
    text[start..].first_chunk().unwrap_or_else(|| {
        padded.fill(0);
        padded[..text.len() - start].copy_from_slice(&text[start..]);
        padded
    })
}
