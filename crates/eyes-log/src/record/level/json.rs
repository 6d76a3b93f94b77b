//! Finds the level of a JSON record, which may be nested in an object or serialized in a string.

use std::ops::Range;

use super::{Confidence, LevelMatch, text};
use crate::lexer::json::visit_json_fields;
use crate::lexer::level::{Level, get_key_rank};
use crate::record::container::unescape_json_string;
use crate::timestamp::split_member;

/// Keys under which a collector stores the application's record, as an object or as a string.
const PAYLOAD_KEYS: [&str; 14] = [
    "log",
    "message",
    "msg",
    "@message",
    "jsonpayload",
    "textpayload",
    "log_processed",
    "record",
    "body",
    "line",
    "payload",
    "event",
    "short_message",
    "text",
];
/// Keys that hold the level in some formats, and something else in others.
const WEAK_KEYS: [&str; 4] = ["priority", "type", "status", "tags"];

/// The levels that Python numbers in steps of ten, and OpenTelemetry in steps of four.
const COMMON_LEVELS: [Level; 6] = [Level::Trace, Level::Debug, Level::Info, Level::Warning, Level::Error, Level::Fatal];

/// Where in a JSON record a level was found. An earlier variant takes precedence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    /// In the application's record, inside that of a collector.
    Payload,
    TopLevel,
    /// At the start of the message.
    Message,
    /// The syslog severity that the journal or another transport assigned.
    Transport,
    Nested,
    WeakKey,
}

/// Returns the level of the JSON object in `text`.
pub(super) fn find_level(text: &str) -> Option<LevelMatch> {
    let mut best: Option<((Origin, usize), LevelMatch)> = None;
    let mut messages: Vec<Range<usize>> = Vec::new();
    visit_json_fields(text, &mut |path, span| {
        if let Some((precedence, found)) = classify_field(text, path, span.clone()) {
            // Of several levels under one key, as in a batch of records, the highest counts.
            if best.as_ref().is_none_or(|(best, other)| (precedence, other.level) < (*best, found.level)) {
                best = Some((precedence, found));
            }
        } else if text[..span.start].ends_with('"') && is_payload_path(path) {
            messages.push(span);
        }
    });
    let origin = best.as_ref().map(|((origin, _), _)| *origin);
    // Serilog's compact JSON omits the default level.
    let is_serilog = text.starts_with("{\"@t\":");
    let has_own_level =
        is_serilog || origin.is_some_and(|origin| origin < Origin::Message) && !text.contains("\"textPayload\"");
    let embedded = messages.into_iter().find_map(|span| parse_embedded_level(text, span, has_own_level));
    let default_level = || is_serilog.then_some(Level::Info);
    match best {
        Some(((Origin::Payload, _), found)) => Some(found),
        Some(((Origin::TopLevel, _), found)) if embedded.is_none() => Some(found),
        _ => embedded.or_else(default_level).map(LevelMatch::from_code).or(best.map(|(_, found)| found)),
    }
}

/// Returns the level of a pretty-printed record, whose keys may be unquoted, as Node.js prints them.
pub(super) fn parse_pretty_json_level(text: &str) -> Option<Level> {
    find_level(text).map(|found| found.level).or_else(|| {
        let members = text.split('\n').filter_map(|line| {
            let (key, offset) = split_member(line)?;
            let value = line[offset..].split(|letter: char| !letter.is_alphanumeric()).next()?;
            Some((line.len() - line.trim_start().len(), get_key_rank(key)?, Level::from_label(value)?))
        });
        members.min().map(|(_, _, level)| level)
    })
}

fn is_payload_path(path: &str) -> bool {
    let mut keys = path.as_bytes().split(|byte| *byte == b'.');
    keys.all(|key| PAYLOAD_KEYS.iter().any(|known| known.as_bytes().eq_ignore_ascii_case(key)))
}

/// Returns the level that the field at `path` gives, with its origin and the rank of its key.
fn classify_field(text: &str, path: &str, span: Range<usize>) -> Option<((Origin, usize), LevelMatch)> {
    let value = &text[span.clone()];
    if value.len() > 32 {
        return None;
    }
    // Loguru has `record.level.name`.
    let level_path = path.strip_suffix(".name").or_else(|| path.strip_suffix(".label")).unwrap_or(path);
    let (parent, key) = match level_path.bytes().rposition(|byte| byte == b'.') {
        Some(dot) => (&level_path[..dot], &level_path[dot + 1..]),
        None => ("", level_path),
    };
    let origin = match parent {
        "" => Origin::TopLevel,
        _ if is_payload_path(parent) => Origin::Payload,
        _ => Origin::Nested,
    };
    if value.starts_with(|letter: char| letter.is_ascii_digit()) {
        let (origin, level) = decode_number(text, key, value, origin)?;
        let span = (Level::from_number(value.as_bytes()) == Some(level)).then_some(span);
        return Some(((origin, usize::MAX), LevelMatch { span, ..LevelMatch::from_code(level) }));
    }
    let precedence = match get_key_rank(key) {
        Some(rank) if origin == Origin::TopLevel || key.len() > 1 => (origin, rank),
        _ if parent.is_empty() && value.len() > 3 && value != "log" && WEAK_KEYS.contains(&key.split('[').next()?) => {
            (Origin::WeakKey, 0)
        }
        _ => return None,
    };
    Some((precedence, LevelMatch::from_name(Level::from_label(value)?, span)))
}

/// Decodes a numeric level by the convention of its key.
fn decode_number(text: &str, key: &str, value: &str, origin: Origin) -> Option<(Origin, Level)> {
    let number = value.parse::<u16>().ok()?;
    let syslog_severity = || Level::from_syslog_severity(number.try_into().ok()?);
    let is_syslog = || ["\"short_message\"", "facility\""].iter().any(|marker| text.contains(marker));
    // After a word, an object is data in a message: `tank {"level":50}`.
    let is_record = || text.find('{').is_some_and(|opening| !text[..opening].trim_end().ends_with(char::is_lowercase));
    let level = match key {
        "PRIORITY" => return Some((Origin::Transport, syslog_severity()?)),
        "level" | "severity" | "syslog_severity" if number < 8 && is_syslog() => {
            return Some((Origin::Transport, syslog_severity()?));
        }
        "level" | "lvl" if origin != Origin::Nested && is_record() => Level::from_number(value.as_bytes())?,
        // Python's `logging`.
        "levelno" => COMMON_LEVELS.get(usize::from(number / 10)).copied()?,
        // OpenTelemetry.
        "severityNumber" | "SeverityNumber" | "severity_number" => {
            COMMON_LEVELS.get(usize::from(number.checked_sub(1)? / 4)).copied()?
        }
        _ => return None,
    };
    Some((origin, level))
}

/// Returns the level of the log line that is serialized in the string at `span`. If the outer record `has_own_level`,
/// the string must be a complete record, which starts with a brace, a key or a timestamp.
fn parse_embedded_level(text: &str, span: Range<usize>, has_own_level: bool) -> Option<Level> {
    let raw = &text[span.clone()];
    let is_record = raw.starts_with("{\\\"")
        || ["time=", "ts=", "level="].iter().any(|key| raw.starts_with(key))
        || matches!(raw.trim_start_matches('[').as_bytes(), [b'2', b'0', _, _, b'-' | b'/', ..]);
    if has_own_level && !is_record {
        return None;
    }
    let found = text::find_level(&unescape_json_string(text, span), 0..0)?;
    (found.confidence == Confidence::Explicit || is_record && found.confidence == Confidence::Probable)
        .then_some(found.level)
}
