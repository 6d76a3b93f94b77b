//! Finds the phrases of a task that can be resolved exactly: time windows, comparisons, codes and literals.
//!
//! Keywords are English. Dates, clock times, addresses, ids and quoted text are found in any language.

use std::net::IpAddr;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::time_phrases::{TimeContext, compile_pattern, find_time_phrases};

const MAX_PHRASES: usize = 6;

const LOWER_BOUND_WORDS: &str =
    "(?:more|greater|larger|bigger|longer|slower|higher) than|over|above|exceed(?:s|ed|ing)?|>";
const UPPER_BOUND_WORDS: &str = "(?:less|fewer|smaller|shorter|faster|quicker|lower) than|under|below|<";
const NUMBER_PATTERN: &str = r"[0-9]+(?::[0-9]{2}){1,2}|[0-9]{1,3}(?:,[0-9]{3})+(?:\.[0-9]+)?|[0-9]+(?:[.,][0-9]+)?";
const UNIT_PATTERN: &str = r"(?:milli|micro|nano)?seconds?|secs?|minutes?|mins?|hours?|days?|(?:kilo|mega|giga|tera)?bytes?|[kmgt]i?b|[mµun]?s|[hb]";
/// Number words, at the index of their value. They count only before a unit.
const NUMBER_WORDS: [&str; 11] =
    ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];

/// A part of a task with an exact meaning.
#[derive(Debug, Clone, PartialEq)]
pub struct Phrase {
    /// The byte range in the task.
    pub span: Range<usize>,
    pub kind: PhraseKind,
}

#[derive(Debug, Clone, PartialEq)]
pub enum PhraseKind {
    /// Alternative conditions on the timestamp, in the selector language.
    Time(Vec<String>),
    /// One or two bounds on a field that the task does not name exactly.
    Comparison(Vec<Bound>),
    /// A number that a field can be equal to, such as `404`.
    Code(String),
    /// Text that a record can contain. An address or id has only one spelling, so its absence is conclusive.
    Literal { text: String, has_one_spelling: bool },
}

/// One side of a comparison, such as `> 1.5 s`.
#[derive(Debug, Clone, PartialEq)]
pub struct Bound {
    pub operator: &'static str,
    /// The number without group separators.
    pub number: String,
    pub unit: Option<Unit>,
}

/// A unit of time or size.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Unit {
    /// Its symbol in the selector language.
    pub symbol: &'static str,
    /// Its size in seconds, or in bytes if it is not a unit of time.
    pub factor: f64,
    pub is_time: bool,
}

/// Each unit's symbol, its name and its size in seconds.
const TIME_UNITS: [(&str, &str, f64); 7] = [
    ("ns", "nanosecond", 1e-9),
    ("us", "microsecond", 1e-6),
    ("ms", "millisecond", 1e-3),
    ("s", "second", 1.0),
    ("min", "minute", 60.0),
    ("h", "hour", 3600.0),
    ("d", "day", 86_400.0),
];

/// Each unit's symbol, its name and its size in bytes.
const SIZE_UNITS: [(&str, &str, f64); 9] = [
    ("B", "byte", 1.0),
    ("KB", "kilobyte", 1e3),
    ("MB", "megabyte", 1e6),
    ("GB", "gigabyte", 1e9),
    ("TB", "terabyte", 1e12),
    ("KiB", "kibibyte", (1u64 << 10) as f64),
    ("MiB", "mebibyte", (1u64 << 20) as f64),
    ("GiB", "gibibyte", (1u64 << 30) as f64),
    ("TiB", "tebibyte", (1u64 << 40) as f64),
];

impl Unit {
    fn parse(text: &str) -> Option<Self> {
        let text = text.to_lowercase().replace('µ', "u");
        let singular = text.strip_suffix('s').filter(|_| text.len() > 2).unwrap_or(&text);
        let time_units = TIME_UNITS.iter().map(|unit| (unit, true));
        let mut units = time_units.chain(SIZE_UNITS.iter().map(|unit| (unit, false)));
        let (&(symbol, _, factor), is_time) = units.find(|((symbol, name, _), _)| {
            symbol.eq_ignore_ascii_case(singular) || *name == singular || singular == "sec" && *symbol == "s"
        })?;
        Some(Self { symbol, factor, is_time })
    }
}

/// Returns the phrases of `task` in order. They do not overlap.
pub fn find_phrases(task: &str, time_context: &TimeContext<'_>) -> Vec<Phrase> {
    let times = find_time_phrases(task, time_context).into_iter();
    let times = times.map(|(span, conditions)| Phrase { span, kind: PhraseKind::Time(conditions) });
    // An earlier kind takes precedence, so that `longer than 10:00` is a duration and `"at 10:00"` is text.
    let comparisons = find_comparisons(task).filter(|phrase| !starts_with_meridiem(&task[phrase.span.end..]));
    let candidates = find_quotations(task).chain(comparisons).chain(times).chain(find_identifiers(task));
    let mut phrases: Vec<Phrase> = Vec::new();
    for candidate in candidates {
        if phrases
            .iter()
            .all(|phrase| phrase.span.end <= candidate.span.start || candidate.span.end <= phrase.span.start)
        {
            phrases.push(candidate);
        }
    }
    phrases.truncate(MAX_PHRASES);
    phrases.sort_by_key(|phrase| phrase.span.start);
    phrases
}

/// Returns whether `text` starts with `am` or `pm`, which makes the number before it a clock time.
fn starts_with_meridiem(text: &str) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| compile_pattern(r"^ ?[ap]\.?m\b"));
    PATTERN.is_match(text)
}

/// Returns whether the text of `task` outside `phrases` has a negation or a union, such as `not` or `, and`.
///
/// A phrase of such a task need not hold for every requested record.
pub fn has_negation_or_union(task: &str, phrases: &[Phrase]) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        compile_pattern(
            r"\b(?:or|not|never|except|excluding|without|other than|outside|besides|also|plus)\b|n't\b|[,;] and\b",
        )
    });
    PATTERN.find_iter(task).any(|found| !phrases.iter().any(|phrase| phrase.span.contains(&found.start())))
}

fn find_quotations(task: &str) -> impl Iterator<Item = Phrase> {
    // An apostrophe inside a word does not open a quotation.
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        compile_pattern(
            r#""([^"\n]+)"|`([^`\n]+)`|“([^”\n]+)”|„([^“\n]+)“|«([^»\n]+)»|「([^」\n]+)」|(?:^|[ (])'([^'\n]+)'(?:$|[ ,.;:?!)])"#,
        )
    });
    PATTERN.captures_iter(task).filter_map(|captures| {
        let quoted = captures.iter().skip(1).flatten().next()?;
        let text = quoted.as_str().trim();
        (!text.is_empty()).then(|| Phrase { span: quoted.range(), kind: classify_literal(text) })
    })
}

fn find_comparisons(task: &str) -> impl Iterator<Item = Phrase> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let words = NUMBER_WORDS.join("|");
        let [first, second, suffixed, prefixed] = ["first", "second", "suffixed", "prefixed"].map(|name| {
            format!(
                r"[$€£]?(?:(?<{name}>{NUMBER_PATTERN})(?: ?(?<{name}_unit>{UNIT_PATTERN}))?|(?<{name}_word>an?|{words}) (?<{name}_word_unit>{UNIT_PATTERN}))\b"
            )
        });
        compile_pattern(&format!(
            r"\bbetween {first} and {second}|\b{suffixed}%? (?:or|and) (?:(?<or_more>more|above|higher|greater|longer|larger|up)|less|fewer|below|lower|shorter|smaller)\b|(?<negation>\bnot? )?(?:(?<at_least>\bat least|>=|≥)|(?<at_most>\bat most|\bup to|<=|≤)|(?:\b|(?:^| ))(?:(?<lower>{LOWER_BOUND_WORDS})|{UPPER_BOUND_WORDS})) ?{prefixed}"
        ))
    });
    PATTERN.captures_iter(task).filter_map(|captures| {
        let whole = captures.get_match();
        // A date, a version or an address continues after the number.
        let mut following = task[whole.end()..].chars();
        let is_prefix =
            following.next().is_some_and(|c| "-./".contains(c)) && following.next().is_some_and(char::is_numeric);
        let start = whole.end() - whole.as_str().trim_start().len();
        let bounds = parse_bounds(&captures).filter(|_| !is_prefix)?;
        Some(Phrase { span: start..whole.end(), kind: PhraseKind::Comparison(bounds) })
    })
}

fn parse_bounds(captures: &Captures<'_>) -> Option<Vec<Bound>> {
    if let Some(lower) = parse_bound(captures, "first", ">=") {
        let upper = parse_bound(captures, "second", "<=")?;
        // Two clock times are a time window.
        return (!lower.number.contains(':')).then(|| vec![Bound { unit: lower.unit.or(upper.unit), ..lower }, upper]);
    }
    if let Some(bound) = parse_bound(captures, "suffixed", if captures.name("or_more").is_some() { ">=" } else { "<=" })
    {
        return Some(vec![bound]);
    }
    let (operator, negated_operator) = match ["at_least", "at_most", "lower"].map(|name| captures.name(name).is_some())
    {
        [true, ..] => (">=", "<"),
        [_, true, _] => ("<=", ">"),
        [.., true] => (">", "<="),
        _ => ("<", ">="),
    };
    let is_negated = captures.name("negation").is_some();
    Some(vec![parse_bound(captures, "prefixed", if is_negated { negated_operator } else { operator })?])
}

/// Parses the quantity whose capture groups start with `name`.
fn parse_bound(captures: &Captures<'_>, name: &str, operator: &'static str) -> Option<Bound> {
    let [number, unit, word, word_unit] = ["", "_unit", "_word", "_word_unit"]
        .map(|suffix| captures.name(&format!("{name}{suffix}")).map(|found| found.as_str()));
    let number = match number {
        // A comma separates groups of three digits, and is a decimal mark otherwise.
        Some(number) => {
            match number.split(['.', ',']).nth(1).is_some_and(|group| group.len() == 3) && !number.starts_with('0') {
                true => number.replace(',', ""),
                false => number.replace(',', "."),
            }
        }
        None => {
            let word = word?;
            NUMBER_WORDS.iter().position(|known| known.eq_ignore_ascii_case(word)).unwrap_or(1).to_string()
        }
    };
    Some(Bound { operator, number, unit: unit.or(word_unit).and_then(Unit::parse) })
}

/// Finds addresses, ids, paths, names such as `user_42`, and codes.
fn find_identifiers(task: &str) -> impl Iterator<Item = Phrase> {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| compile_pattern(r"\[(?:uuid|id):[0-9a-z-]+\]|[0-9a-z_/@:.%=~+\\-]+"));
    PATTERN.find_iter(task).filter_map(|found| {
        let text = found.as_str().trim_end_matches(['.', ':', '-']);
        let span = found.start()..found.start() + text.len();
        if text.len() >= 3 && text.bytes().all(|byte| byte.is_ascii_digit()) || is_status_class(text) {
            return Some(Phrase { span, kind: PhraseKind::Code(text.to_owned()) });
        }
        is_identifier(text).then(|| Phrase { span, kind: classify_literal(text) })
    })
}

/// Returns whether `text` is a class of HTTP statuses, such as `5xx`.
fn is_status_class(text: &str) -> bool {
    matches!(text.as_bytes(), [b'1'..=b'5', b'x' | b'X', b'x' | b'X'])
}

/// Distinguishes an identifier from a word such as `IPv6`, `e.g`, `I/O` or `read-only`.
fn is_identifier(text: &str) -> bool {
    let has_long_parts = text.split('.').count() > 1 && text.split('.').all(|part| part.len() >= 2);
    text.len() >= 4
        && (has_one_spelling(text)
            || text.starts_with('/')
            || text.contains(['_', '@', '='])
            || text.contains(char::is_alphabetic)
                && (has_long_parts || text.bytes().filter(u8::is_ascii_digit).count() >= 2))
}

fn has_one_spelling(text: &str) -> bool {
    text.starts_with("[uuid:")
        || text.starts_with("[id:")
        || text.parse::<IpAddr>().is_ok_and(|address| address.is_ipv4())
}

fn classify_literal(text: &str) -> PhraseKind {
    PhraseKind::Literal { text: text.to_owned(), has_one_spelling: has_one_spelling(text) }
}

#[cfg(test)]
mod tests {
    use jiff::tz::TimeZone;

    use super::*;

    fn find_test_phrases(task: &str) -> Vec<Phrase> {
        let now = "2027-01-07T10:30:20Z".parse().unwrap();
        let last_record_time = "2026-12-05T18:00:00Z".parse().ok();
        find_phrases(task, &TimeContext { now, last_record_time, zone: &TimeZone::UTC })
    }

    fn describe_phrase(phrase: &Phrase) -> String {
        match &phrase.kind {
            PhraseKind::Time(conditions) => conditions.join(" | "),
            PhraseKind::Comparison(bounds) => (bounds.iter())
                .map(|bound| format!("{}{}{}", bound.operator, bound.number, bound.unit.map_or("", |unit| unit.symbol)))
                .collect(),
            PhraseKind::Code(code) => format!("={code}"),
            PhraseKind::Literal { text, .. } => format!("has {text}"),
        }
    }

    #[track_caller]
    fn assert_phrases(task: &str, expected: &[&str]) {
        assert_eq!(find_test_phrases(task).iter().map(describe_phrase).collect::<Vec<_>>(), expected, "{task}");
    }

    #[test]
    fn finds_comparisons() {
        assert_phrases("uploads bigger than 2,500,000 bytes", &[">2500000B"]);
        assert_phrases("queries over 1.5 seconds.", &[">1.5s"]);
        assert_phrases("jobs that took more than a minute", &[">1min"]);
        assert_phrases("files under 10 KiB, slower than 0,25s", &["<10KiB", ">0.25s"]);
        assert_phrases("a status of 500 or above", &[">=500"]);
        assert_phrases("no more than 3 retries, at least 20 ms apart", &["<=3", ">=20ms"]);
        assert_phrases("latency between 100 and 250 ms", &[">=100ms<=250ms"]);
        assert_phrases("load > 7, queue>=12", &[">7", ">=12"]);
        assert_phrases("calls longer than 10:00", &[">10:00"]);
        assert_phrases("more than 5 sessions", &[">5"]);
        assert_phrases("failover 2 times, with over a dozen nodes", &[]);
    }

    #[test]
    fn finds_time_windows() {
        assert_phrases("errors between 9:30 and 11:00", &["time >= 09:30 and time < 11:00"]);
        assert_phrases("Fehler zwischen 23:50 und 00:10", &["time >= 23:50 and time < 00:10"]);
        assert_phrases("from 2026-12-05 10:00 to 10:15", &["time >= 2026-12-05T10:00 and time < 2026-12-05T10:15"]);
        assert_phrases("from 2026-12-05 23:00 to 01:00", &["time >= 2026-12-05T23:00 and time < 2026-12-06T01:00"]);
        assert_phrases("on December 5th, 2pm-4:30 pm", &["time >= 12-05T14:00 and time < 12-05T16:30"]);
        assert_phrases("between 2 and 4 pm", &["time >= 14:00 and time < 16:00"]);
        assert_phrases("between 5 Dec 2026 and 7 Dec 2026", &["time >= 2026-12-05 and time <= 2026-12-07"]);
        assert_phrases("restarts after noon on Jun 30", &["time >= 12:00", "time = 06-30"]);
        assert_phrases("before 08:15:30 UTC", &["time < \"08:15:30 UTC\""]);
        assert_phrases("since 2026-12-05T10:00:00Z", &["time >= 2026-12-05T10:00:00Z"]);
        assert_phrases("what failed at 12:05 am?", &["time = 00:05"]);
        assert_phrases("what failed around 10:05?", &[]);
        assert_phrases("it may 5xx", &["=5xx"]);
    }

    #[test]
    fn resolves_relative_times() {
        assert_phrases("logins yesterday", &["time = 2027-01-06"]);
        assert_phrases("over the last 2 hours", &["time >= 2027-01-07T08:30:00Z | time >= 2026-12-05T16:00:00Z"]);
    }

    #[test]
    fn finds_literals_and_codes() {
        assert_phrases("from 10.0.0.1.", &["has 10.0.0.1"]);
        assert_phrases("the user's \"nightly backup\" at 'db one'", &["has nightly backup", "has db one"]);
        assert_phrases("vm [uuid:96abccce-x1y2] and /var/log", &["has [uuid:96abccce-x1y2]", "has /var/log"]);
        assert_phrases(
            "mail to bob@example.org by job_7 on web-03",
            &["has bob@example.org", "has job_7", "has web-03"],
        );
        assert_phrases("来自10.0.0.1的503错误", &["has 10.0.0.1", "=503"]);
        assert_phrases("read-only I/O errors on IPv6, e.g. timeouts", &[]);
    }

    #[test]
    fn detects_negation_and_union_outside_phrases() {
        for (task, expected) in [
            ("requests not from 10.0.0.1", true),
            ("status 404 or 500", true),
            ("every error, and requests over 5 s", true),
            ("a status of 500 or above", false),
            ("\"not found\" between 10:00 and 11:00", false),
        ] {
            assert_eq!(has_negation_or_union(task, &find_test_phrases(task)), expected, "{task}");
        }
    }
}
