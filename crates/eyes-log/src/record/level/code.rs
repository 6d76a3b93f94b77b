//! Levels that are encoded as a number, a letter or a symbol.

use std::ops::Range;

use super::LevelMatch;
use crate::lexer::level::{Level, is_level_letter, starts_with_logcat_tag};

const MAX_SYSLOG_PRIORITY: u8 = 191;

/// Decodes the `<11>` with which a raw syslog message starts.
pub(super) fn parse_syslog_priority(line: &str) -> Option<Level> {
    let (number, _) = line.strip_prefix('<')?.split_once('>')?;
    let priority = number.parse::<u8>().ok().filter(|priority| *priority <= MAX_SYSLOG_PRIORITY)?;
    Level::from_syslog_severity(priority % 8)
}

/// Decodes the level of a format that is recognized by the start of the line. `header` holds the timestamp.
pub(super) fn find_line_level_code(line: &str, header: &Range<usize>) -> Option<LevelMatch> {
    match line.as_bytes() {
        _ if starts_with_glog_header(line) => parse_level_letter(line, 0),
        // Redis: `7:M 14 Mar 2026 10:00:00.000 # text`
        [b'0'..=b'9', ..] if matches!(line.as_bytes()[..header.start], [.., b':', b'M' | b'S' | b'C' | b'X', b' ']) => {
            match line.as_bytes()[header.end..] {
                [b' ', b'#', b' ', ..] => Some(Level::Warning),
                [b' ', b'*', b' ', ..] => Some(Level::Notice),
                [b' ', b'-' | b'.', b' ', ..] => Some(Level::Debug),
                _ => None,
            }
            .map(LevelMatch::from_code)
        }
        _ => None,
    }
}

/// Decodes the word of `line` at `word`. `follows_text` says that other words precede it, and `header` holds the
/// timestamp.
pub(super) fn find_word_level_code(
    line: &str,
    word: Range<usize>,
    follows_text: bool,
    header: &Range<usize>,
) -> Option<LevelMatch> {
    let text = &line[word.clone()];
    let before = &line[..word.start];
    let after = &line[word.end..];
    match text.as_bytes() {
        // A collector's prefix may precede it. After other words, it is quoted by a message.
        _ if starts_with_glog_header(&line[word.start..])
            && (!follows_text || before.ends_with(": ") && header.end > 0) =>
        {
            parse_level_letter(line, word.start)
        }
        [_, b'/', ..] if !follows_text && starts_with_logcat_tag(&line.as_bytes()[word.start..]) => {
            parse_level_letter(line, word.start)
        }
        [_] if is_level_letter(text.as_bytes()) => {
            let is_enclosed = [("[", "]"), ("<", ">"), ("|", "|"), ("| ", " |")]
                .iter()
                .any(|(opening, closing)| before.ends_with(opening) && after.starts_with(closing));
            let precedes_timestamp = !header.is_empty() && (word.end..=word.end + 1).contains(&header.start);
            // logcat, after the process and thread ids, and ESP-IDF's `E (312) wifi:`.
            let precedes_tag = after.starts_with(' ')
                && after.contains(':')
                && (before.trim_end().ends_with(char::is_numeric) || before.is_empty() && after.starts_with(" ("));
            parse_level_letter(line, word.start)
                .filter(|_| is_enclosed || !follows_text && (precedes_timestamp || precedes_tag))
        }
        // Telegraf: `E!`
        [letter, b'!'] if !follows_text && is_level_letter(&[*letter]) => parse_level_letter(line, word.start),
        // X.Org: `(EE)`
        [letter @ (b'I' | b'W' | b'E'), second]
            if letter == second && before.ends_with('(') && after.starts_with(')') =>
        {
            parse_level_letter(line, word.start)
        }
        [b'%', ..] => parse_vendor_code(text).map(LevelMatch::from_code),
        b"CEF" => parse_cef_severity(after).map(LevelMatch::from_code),
        _ => None,
    }
}

/// glog and klog: `E0314 10:00:00.000000`
fn starts_with_glog_header(text: &str) -> bool {
    matches!(text.as_bytes(), [b'I' | b'W' | b'E' | b'F', b'0' | b'1', _, _, b'0'..=b'9', b' ', _, _, b':', ..])
}

fn parse_level_letter(line: &str, offset: usize) -> Option<LevelMatch> {
    Some(LevelMatch::from_name(Level::from_name(&line[offset..=offset])?, offset..offset + 1))
}

/// Cisco's `%LINK-3-UPDOWN` and Huawei's `%%01IFNET/4/LINK_STATE`.
fn parse_vendor_code(word: &str) -> Option<Level> {
    word.as_bytes().windows(4).find_map(|window| match window {
        [b'A'..=b'Z' | b'a'..=b'z' | b'0'..=b'9', opening @ (b'-' | b'/'), digit @ b'0'..=b'7', closing]
            if opening == closing =>
        {
            Level::from_syslog_severity(digit - b'0')
        }
        _ => None,
    })
}

/// The seventh field of `CEF:0|vendor|product|version|id|name|severity|`. `fields` starts at the colon.
fn parse_cef_severity(fields: &str) -> Option<Level> {
    Some(match fields.strip_prefix(':')?.split('|').nth(6)? {
        "0" | "1" | "2" | "3" | "Low" => Level::Info,
        "4" | "5" | "6" | "Medium" => Level::Warning,
        "7" | "8" | "High" => Level::Error,
        "9" | "10" | "Very-High" => Level::Fatal,
        _ => return None,
    })
}
