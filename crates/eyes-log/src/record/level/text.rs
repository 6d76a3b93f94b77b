//! Finds the level in a line of text.

use std::ops::Range;

use super::{Confidence, LevelMatch, code, json};
use crate::lexer::level::{Level, allows_numeric_level, is_level_key};
use crate::lexer::lexicon::Roles;
use crate::lexer::negation::is_negated;
use crate::lexer::token::find_closing_quote;

/// How many words of a line are searched.
const MAX_WORDS: usize = 40;
const SYSLOG_FACILITIES: [&str; 13] =
    ["kern", "user", "mail", "daemon", "auth", "authpriv", "syslog", "lpr", "news", "uucp", "cron", "ftp", "local"];

/// Returns the level of `line`. `header` holds its timestamp and host.
pub(super) fn find_level(line: &str, header: Range<usize>) -> Option<LevelMatch> {
    // OpenWrt writes `daemon.err` in the position of the host.
    let host_start = line[header.clone()].rfind(' ').map_or(header.end, |space| header.start + space + 1);
    let found = code::find_line_level_code(line, &header)
        .or_else(|| find_compound_level(line, host_start..header.end))
        .or_else(|| scan_words(line, &header));
    match code::parse_syslog_priority(line) {
        Some(level) if found.as_ref().is_none_or(|found| found.confidence < Confidence::Explicit) => {
            Some(LevelMatch::from_code(level))
        }
        _ => found,
    }
}

/// Returns the level with which `line` starts, as in `WARN disk full`, `[error] ...` or `SEVERE: ...`.
pub(crate) fn parse_leading_level(line: &str) -> Option<Level> {
    let text = &line[measure_color_escape(line.as_bytes())..];
    let text = text.strip_prefix('[').unwrap_or(text);
    let (word, after) = text.split_at(text.find(|letter: char| !letter.is_alphabetic()).unwrap_or(text.len()));
    let is_delimited =
        after.starts_with([':', ']']) || is_uppercase(word) && after.starts_with([' ', '\t', '[', '|', '\x1b']);
    Level::from_label(word).filter(|_| word.len() > 2 && is_delimited)
}

/// Returns the first level that is more than a word in the message, or else the first such word.
fn scan_words(line: &str, header: &Range<usize>) -> Option<LevelMatch> {
    let bytes = line.as_bytes();
    let mut offset = 0;
    let mut word_count = 0;
    let mut follows_text = false;
    let mut follows_quote = false;
    let mut message_word = None;
    while offset < bytes.len() && word_count < MAX_WORDS {
        if header.contains(&offset) {
            offset = header.end;
            continue;
        }
        match bytes[offset] {
            b'{' if bytes[offset + 1..].trim_ascii_start().starts_with(b"\"") => {
                return json::find_level(line).or(message_word);
            }
            b'"' => {
                let end = find_closing_quote(bytes, offset + 1);
                // A quoted cell of a row with no header.
                if bytes[..offset].ends_with(b",")
                    && let Some(level) = parse_level_word(&line[offset + 1..end])
                {
                    return Some(LevelMatch::from_name(level, offset + 1..end));
                }
                offset = end + 1;
                follows_quote = true;
            }
            0x1b | b'^' => offset += measure_color_escape(&bytes[offset..]).max(1),
            byte if is_word_break(byte) => offset += 1,
            _ => {
                let end = offset + bytes[offset..].iter().take_while(|byte| !is_word_break(**byte)).count();
                let word = offset..if offset < header.start { header.start.min(end) } else { end };
                let mut found = find_keyed_level(line, word.clone());
                if found.is_none() && !follows_quote {
                    found = code::find_word_level_code(line, word.clone(), follows_text, header)
                        .or_else(|| find_compound_level(line, word.clone()))
                        .or_else(|| classify_word(line, word.clone(), follows_text, header.end));
                }
                match found {
                    Some(found) if found.confidence > Confidence::Word => return Some(found),
                    found => message_word = message_word.or(found),
                }
                follows_text |= bytes[offset].is_ascii_alphabetic();
                word_count += 1;
                offset = word.end;
            }
        }
    }
    message_word
}

fn is_word_break(byte: u8) -> bool {
    matches!(
        byte,
        b' ' | b'\t'
            | b'\r'
            | b'['
            | b']'
            | b'('
            | b')'
            | b'{'
            | b'<'
            | b'>'
            | b'|'
            | b':'
            | b','
            | b';'
            | b'"'
            | 0x1b
            | b'^'
    )
}

/// Returns the length of the color escape with which `text` starts, or 0. `gh` prints the escape byte as `^[`.
fn measure_color_escape(text: &[u8]) -> usize {
    let Some(parameters) = text.strip_prefix(b"\x1b[").or_else(|| text.strip_prefix(b"^[[")) else { return 0 };
    let length = parameters.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b';')).count();
    text.len() - parameters.len() + length + usize::from(parameters.get(length) == Some(&b'm'))
}

fn is_uppercase(word: &str) -> bool {
    !word.contains(char::is_lowercase)
}

/// Parses a name of three letters or more.
fn parse_level_word(word: &str) -> Option<Level> {
    Level::from_label(word).filter(|_| word.len() > 2 && !word.eq_ignore_ascii_case("log"))
}

/// `level=warn`
fn find_keyed_level(line: &str, word: Range<usize>) -> Option<LevelMatch> {
    let (key, _) = line[word.clone()].split_once('=').filter(|(key, _)| key.len() > 1 && is_level_key(key))?;
    let value = line[word.start + key.len() + 1..].trim_start_matches(['"', '\'']);
    let start = line.len() - value.len();
    let value = value.split(|letter: char| !letter.is_alphanumeric()).next()?;
    let number =
        || Level::from_number(value.as_bytes()).filter(|_| allows_numeric_level(&line.as_bytes()[..word.start]));
    let level = Level::from_label(value).or_else(number)?;
    let is_in_sentence = count_preceding_words(&line[..word.start]) > 0;
    let confidence = if is_in_sentence { Confidence::Probable } else { Confidence::Explicit };
    Some(LevelMatch { level, span: Some(start..start + value.len()), confidence })
}

/// A level that is a part of a word: `production.ERROR:`, `daemon.err`, `[main/WARN]`, `[ERROR/Worker-1]`, `*ERROR*`,
/// `-ERROR-`, `=ERROR REPORT`, `ERR!`.
fn find_compound_level(line: &str, word: Range<usize>) -> Option<LevelMatch> {
    let text = &line[word.clone()];
    let after = &line[word.end..];
    let is_facility =
        |name: &str| SYSLOG_FACILITIES.contains(&name.to_ascii_lowercase().trim_end_matches(char::is_numeric));
    let name = match text.find(['.', '/', '*', '-', '=', '!']).map(|offset| (offset, text.as_bytes()[offset]))? {
        (offset, b'.') if is_facility(&text[..offset]) && !line[..word.start].ends_with('[') => &text[offset + 1..],
        (_, b'.') if after.starts_with(':') => Level::from_channel_suffix(text)?.1,
        _ if after.starts_with(']') && text.contains('/') => {
            text.split('/').find(|part| is_uppercase(part) && parse_level_word(part).is_some())?
        }
        _ => match Level::from_channel_suffix(text).filter(|_| after.starts_with(':')) {
            Some((_, name)) => name,
            None => Some(text.trim_matches(['*', '-', '=', '!']))
                .filter(|name| is_uppercase(name) && !text.ends_with('='))?,
        },
    };
    let start = word.start + text.rfind(name)?;
    Some(LevelMatch::from_name(parse_level_word(name)?, start..start + name.len()))
}

/// A level name on its own. Its case and the punctuation around it determine the confidence.
fn classify_word(line: &str, word: Range<usize>, follows_text: bool, header_end: usize) -> Option<LevelMatch> {
    let text = &line[word.clone()];
    let after = &line[word.end..];
    if text.eq_ignore_ascii_case("log") {
        // The level of PostgreSQL and NestJS. In lower case it names a logger or a file.
        let is_level = text == "LOG" && (after.starts_with(':') || after.starts_with(" ["));
        return is_level.then(|| LevelMatch::from_name(Level::Info, word));
    }
    let before = &line[if header_end <= word.start { header_end } else { 0 }..word.start];
    // The levels of loguru and MySQL. They may also name a thread, so only the words of the message yield to them.
    if matches!(text, "SUCCESS" | "System") && is_enclosed(before, after) {
        return Some(LevelMatch { level: Level::Info, span: None, confidence: Confidence::Word });
    }
    let name = text.trim_end_matches(['.', '!']);
    let level = parse_level_word(name)?;
    let span = word.start..word.start + name.len();
    let is_common = Roles::from_word(name.as_bytes()).intersects(Roles::LEVEL);
    // `Err:-1` in a message is a key.
    let is_key = follows_text && matches!(after.as_bytes(), [b':', b'-' | b'0'..=b'9', ..]) && !is_uppercase(name);
    if is_key || is_negated(line, span.clone()) || !is_uppercase(name) && precedes_level_column(after) {
        return None;
    }
    let is_delimited = after.starts_with([':', '[', ']', '|', '\t', '\x1b', ';'])
        || after.starts_with("  ")
        || after.starts_with(" - ");
    let confidence = match count_preceding_words(before) {
        _ if is_enclosed(before, after) || matches!(before.trim_start_matches([']', ' ']), "PHP " | "PHP Parse ") => {
            Confidence::Explicit
        }
        0 if is_uppercase(name) || is_delimited && (is_common || !follows_text) => Confidence::Explicit,
        _ if !is_common => return None,
        1 if is_uppercase(name) => Confidence::Probable,
        // No sentence starts with these.
        0 if ["info", "debug", "warn"].iter().any(|known| known.eq_ignore_ascii_case(name)) => Confidence::Probable,
        0 => Confidence::Word,
        // In a sentence, `alert`, `note` and `trace` are ordinary words.
        _ if is_uppercase(name) || after.starts_with(':') || (Level::Warning..=Level::Fatal).contains(&level) => {
            Confidence::Word
        }
        _ => return None,
    };
    Some(LevelMatch { level, span: Some(span), confidence })
}

fn is_enclosed(before: &str, after: &str) -> bool {
    before.trim_end().ends_with(['[', '<', '|', '\t']) && after.trim_start().starts_with([']', '>', '|'])
}

/// Whether a level in capitals is the next column, so that the word before `after` names a logger: `alert - INFO - `.
fn precedes_level_column(after: &str) -> bool {
    let is_level = |name: &str| is_uppercase(name) && parse_level_word(name).is_some();
    // Or it names a thread: `[alert] INFO `.
    let word_after_bracket = after.strip_prefix("] ").and_then(|rest| rest.split_once(' '));
    word_after_bracket.is_some_and(|(word, _)| is_level(word))
        || [" - ", "|", ":"].into_iter().any(|separator| {
            let columns = after.strip_prefix(separator).or_else(|| after.trim_start().strip_prefix(separator));
            let column = columns.and_then(|columns| columns.split_once(separator)).map(|(column, _)| column);
            // After a colon and a space, the message starts.
            let name = column.filter(|column| separator != ":" || !column.starts_with(' ')).map(str::trim);
            name.is_some_and(is_level)
        })
}

/// Counts, up to two, the plain words with which `before` ends.
fn count_preceding_words(before: &str) -> usize {
    let Some(before) = before.strip_suffix(' ') else { return 0 };
    before
        .rsplit(' ')
        .take(2)
        .take_while(|word| word.ends_with(char::is_alphabetic) && !word.contains(['=', '\x1b']))
        .count()
}
