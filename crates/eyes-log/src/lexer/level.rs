//! Log levels: their order, their spellings and their keys.

use std::sync::LazyLock;

use eyes_text::to_ascii_forms;
use foldhash::HashMap;

use crate::lexer::lexicon::Severity;

const SYSLOG_SEVERITIES: [&str; 8] = ["emerg", "alert", "crit", "err", "warning", "notice", "info", "debug"];

/// A log level. The order is that of severity.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Trace,
    Debug,
    Info,
    Notice,
    Warning,
    Error,
    Fatal,
    Alert,
    Emergency,
}

impl Level {
    /// Reads a name, a short form or a letter, in any case.
    pub fn from_name(name: &str) -> Option<Self> {
        let mut buffer = [0; 13];
        let lower = buffer.get_mut(..name.len())?;
        lower.copy_from_slice(name.as_bytes());
        lower.make_ascii_lowercase();
        Some(match &*lower {
            b"trace" | b"trce" | b"trc" | b"verbose" | b"vrb" | b"v" | b"finer" | b"finest" => Self::Trace,
            b"debug" | b"dbug" | b"dbg" | b"fine" | b"d" | [b'd', b'1'..=b'5'] => Self::Debug,
            b"info" | b"inf" | b"information" | b"informational" | b"i" | b"log" => Self::Info,
            b"notice" | b"note" => Self::Notice,
            b"warning" | b"warn" | b"wrn" | b"w" => Self::Warning,
            b"error" | b"err" | b"erro" | b"eror" | b"severe" | b"fail" | b"e" => Self::Error,
            b"fatal" | b"fata" | b"ftl" | b"critical" | b"crit" | b"panic" | b"f" => Self::Fatal,
            b"alert" => Self::Alert,
            b"emergency" | b"emerg" => Self::Emergency,
            _ => return None,
        })
    }

    /// As [`Self::from_name`], and also reads rare short forms and the translations of `java.util.logging` and Windows.
    /// Tokenization does not use it, so a new name changes no group.
    pub fn from_label(label: &str) -> Option<Self> {
        const LABELS: [(Level, &str); 7] = [
            (Level::Debug, "DEBG DEBU DEBUG1 DEBUG2 DEBUG3 FEIN 详细 调试"),
            (
                Level::Info,
                "INFOS INFORMACIÓN INFORMAZIONI INFORMAÇÕES Informationen Informations Información 信息 情報 정보 Сведения",
            ),
            (Level::Notice, "NOTI NOTC"),
            (
                Level::Warning,
                "WARNUNG Warnung AVERTISSEMENT Avertissement ADVERTENCIA Advertencia AVVERTENZA ADVERTÊNCIA 警告 경고 Предупреждение",
            ),
            (
                Level::Error,
                "SCHWERWIEGEND GRAVE FEHLER Fehler ERREUR Erreur ERRORE Errore 严重 错误 重大 エラー 심각 오류 Ошибка ОШИБКА",
            ),
            (Level::Fatal, "CRT DPANIC dpanic Kritisch Critique"),
            (Level::Emergency, "EMER EMRG"),
        ];
        static LEVELS: LazyLock<HashMap<&str, Level>> = LazyLock::new(|| {
            LABELS.iter().flat_map(|(level, labels)| labels.split(' ').map(|label| (label, *level))).collect()
        });
        Self::from_name(label).or_else(|| LEVELS.get(label).copied())
    }

    /// As [`Self::from_label`], for a field's whole value, which may be padded, end with punctuation or be full-width.
    pub fn from_value(value: &str) -> Option<Self> {
        Self::from_name(value)
            .or_else(|| Self::from_label(to_ascii_forms(value).trim().trim_end_matches(['.', '!', ':'])))
    }

    /// Decodes a syslog severity, from 0 to 7.
    pub fn from_syslog_severity(severity: u8) -> Option<Self> {
        Self::from_name(SYSLOG_SEVERITIES.get(usize::from(severity))?)
    }

    /// Reads the numbers of pino and bunyan (tens) and of Monolog (hundreds).
    pub fn from_number(number: &[u8]) -> Option<Self> {
        Some(match number {
            b"10" => Self::Trace,
            b"20" | b"100" => Self::Debug,
            b"30" | b"200" => Self::Info,
            b"250" => Self::Notice,
            b"40" | b"300" => Self::Warning,
            b"50" | b"400" => Self::Error,
            b"60" | b"500" => Self::Fatal,
            b"550" => Self::Alert,
            b"600" => Self::Emergency,
            _ => return None,
        })
    }

    /// The level that ends `production.ERROR`.
    pub fn from_channel_suffix(word: &str) -> Option<(Self, &str)> {
        let name = word.trim_end_matches(|c: char| c.is_ascii_uppercase()).strip_suffix('.')?;
        let name = &word[name.len() + 1..];
        Some((Self::from_name(name).filter(|_| name.len() > 3)?, name))
    }

    /// Returns the normalised name.
    pub fn name(self) -> &'static str {
        ["trace", "debug", "info", "notice", "warning", "error", "fatal", "alert", "emergency"][self as usize]
    }

    pub fn severity(self) -> Severity {
        match self {
            Self::Warning => Severity::Warning,
            level if level > Self::Warning => Severity::Error,
            _ => Severity::Normal,
        }
    }
}

/// Keys under which a record gives its level, most likely first.
const KEYS: [&str; 21] = [
    "level",
    "@l",
    "lvl",
    "loglevel",
    "log.level",
    "log_level",
    "levelname",
    "level_name",
    "severity",
    "severity_text",
    "severitytext",
    "severity_label",
    "@level",
    "log-level",
    "levelstr",
    "leveldisplayname",
    "severitylevel",
    "sev",
    "lv",
    "s",
    "l",
];

pub(crate) fn is_level_key(name: &str) -> bool {
    get_key_rank(name).is_some()
}

pub(crate) fn get_key_rank(name: &str) -> Option<usize> {
    KEYS.iter().position(|key| key.eq_ignore_ascii_case(name))
}

/// The letters of logcat, glog and MongoDB.
pub(crate) fn is_level_letter(word: &[u8]) -> bool {
    matches!(word, [b'V' | b'D' | b'I' | b'W' | b'E' | b'F'])
}

/// Whether `text` starts as logcat's `E/Tag: ` or `E/Tag( 12): ` does, and not as `I/O error` does.
pub(crate) fn starts_with_logcat_tag(text: &[u8]) -> bool {
    let [letter, b'/', rest @ ..] = text else { return false };
    let len = rest.iter().take_while(|byte| !b" :(".contains(byte)).count();
    is_level_letter(&[*letter]) && len > 1 && matches!(rest[len..].trim_ascii_start(), [b':' | b'(', ..])
}

/// Whether a number under the key `level` can be the record's level, given the text `before` that key. In a message
/// it is a measurement, such as a battery level.
pub(crate) fn allows_numeric_level(before: &[u8]) -> bool {
    match before {
        [.., b'"'] => before.iter().position(|byte| *byte == b'{').is_some_and(|open| {
            let count = |mark| memchr::memchr_iter(mark, before).count();
            count(b'{') == count(b'}') + 1
                && !before[..open].trim_ascii_end().last().is_some_and(u8::is_ascii_lowercase)
        }),
        _ => {
            let starts_with_time_key = before.starts_with(b"time=") || before.starts_with(b"ts=");
            before.is_empty() || starts_with_time_key && memchr::memchr_iter(b'=', before).count() == 1
        }
    }
}

/// The name of the level that an entry of the journal, as JSON, gives as a number.
pub(crate) fn parse_journal_level(line: &str) -> Option<&'static str> {
    let object = line.strip_prefix('{')?;
    // Few records have a capital Y, and setting up a substring search costs more than this scan.
    memchr::memchr(b'Y', object.as_bytes())?;
    let (_, rest) = object.split_once("\"PRIORITY\":")?;
    match rest.trim_start().as_bytes() {
        [b'"', digit @ b'0'..=b'7', b'"', ..] => Some(SYSLOG_SEVERITIES[usize::from(digit - b'0')]),
        _ => None,
    }
}
