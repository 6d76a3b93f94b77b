//! Recognizes lines that have a timestamp which the file's parser cannot read.

use super::key::has_time_key;

/// How far into a line an unrecognized timestamp is searched for.
const MAX_OFFSET: usize = 48;

/// Whether `line`, on which no timestamp was parsed, appears to have one of its own. Such a line starts a record, and
/// does not inherit the time of the line above it.
pub(crate) fn resembles_timestamp(line: &str) -> bool {
    let line = line.as_bytes();
    if line.first().is_none_or(u8::is_ascii_whitespace) {
        return false;
    }
    let prefix = &line[..line.len().min(MAX_OFFSET)];
    let time_offset = memchr::memchr_iter(b':', prefix).find(|&colon| is_time_at_colon(line, colon));
    time_offset.is_some_and(|colon| !is_quoted_time(&line[..colon]))
        || starts_with_date_digits(prefix)
        || has_time_key(line)
}

/// Whether `H:MM:SS` has its first colon at `colon`, and is not a part of a MAC address.
fn is_time_at_colon(line: &[u8], colon: usize) -> bool {
    matches!(line[..colon], [.., b'0'..=b'9'])
        && !matches!(line[..colon], [.., b':', _, _, b':', _, _])
        && match line[colon..] {
            [_, _, _, b':', _, _, b':', _, _, b':', ..] => false,
            [_, b'0'..=b'5', b'0'..=b'9', b':', b'0'..=b'6', b'0'..=b'9', ..] => true,
            _ => false,
        }
}

/// Whether `prefix`, the text before a time, is a label or a sentence that quotes the time.
fn is_quoted_time(prefix: &[u8]) -> bool {
    let mut words = prefix.split(|byte| *byte == b' ').take_while(|word| !word.iter().any(u8::is_ascii_digit));
    words.clone().filter(|word| word.iter().any(u8::is_ascii_alphabetic)).count() > 2
        || words
            .any(|word| word.ends_with(b":") || matches!(word, b"at" | b"since" | b"until" | b"=" | b"in" | b"took"))
        || prefix.contains(&b'\'')
}

/// Whether `prefix` starts with an epoch number, a TAI64 label, or a year and enough digits for a date and a time.
fn starts_with_date_digits(prefix: &[u8]) -> bool {
    let text = &prefix[prefix.iter().take_while(|byte| b"[(<@".contains(byte)).count()..];
    let digit_count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let has_date_punctuation = matches!(text.get(4), Some(b'-' | b'/' | b'.' | b'_' | b'W'));
    let total_digits = || text.iter().take(24).filter(|byte| byte.is_ascii_digit()).count();
    match text {
        [b'1', b'4'..=b'9', ..] if matches!(digit_count, 10 | 13 | 16 | 19) => true,
        [b'2', b'0', b'0'..=b'9', b'0'..=b'9', ..] => {
            (has_date_punctuation || digit_count >= 7) && total_digits() >= 10
        }
        _ => prefix.starts_with(b"@4000000"),
    }
}
