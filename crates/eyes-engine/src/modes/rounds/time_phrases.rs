//! Resolves the dates, clock times and relative times in a task to conditions on `time`.

use std::ops::Range;
use std::sync::LazyLock;

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use regex::{Captures, Regex};

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const MONTH_PATTERN: &str = "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?";
/// A leap year, so that a date without a year is valid if it is valid in any year.
const PLACEHOLDER_YEAR: i16 = 2000;

/// What relative times are resolved against.
pub struct TimeContext<'a> {
    pub now: Timestamp,
    /// The latest timestamp in the logs.
    pub last_record_time: Option<Timestamp>,
    pub zone: &'a TimeZone,
}

/// A date, a clock time, or both.
#[derive(Clone, Default)]
struct TimePoint {
    span: Range<usize>,
    date: Option<Date>,
    has_year: bool,
    time: Option<Time>,
    has_seconds: bool,
    /// The zone as written, with any space before it.
    zone: String,
}

/// Returns the byte range of each time phrase in `task`, with its alternative conditions.
pub fn find_time_phrases(task: &str, context: &TimeContext<'_>) -> Vec<(Range<usize>, Vec<String>)> {
    let mut phrases = find_recent_periods(task, context);
    let mut points = find_time_points(task, context).into_iter().peekable();
    while let Some(point) = points.next() {
        let start = find_phrase_start(task, &point);
        match points.next_if(|end| is_window(task, &point, end)) {
            Some(end) => phrases.push((start..end.span.end, vec![format_window(point, end)])),
            None => phrases.extend(
                format_time_point_condition(task, &point).map(|condition| (start..point.span.end, vec![condition])),
            ),
        }
    }
    phrases
}

/// Compiles a case-insensitive pattern in which `\b` is an ASCII word boundary.
pub fn compile_pattern(pattern: &str) -> Regex {
    Regex::new(&format!("(?i){}", pattern.replace(r"\b", r"(?-u:\b)"))).expect("the pattern is valid")
}

/// Finds `the last 2 hours`, which can end now or at the end of the logs.
fn find_recent_periods(task: &str, context: &TimeContext<'_>) -> Vec<(Range<usize>, Vec<String>)> {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| compile_pattern(r"\b(?:last|past) (?:([0-9]{1,5}) ?)?(minute|min|hour|h|day|week)s?\b"));
    let mut phrases = Vec::new();
    for captures in PATTERN.captures_iter(task) {
        let unit_minutes = match captures[2].as_bytes()[0].to_ascii_lowercase() {
            b'm' => 1,
            b'h' => 60,
            b'd' => 24 * 60,
            _ => 7 * 24 * 60,
        };
        let duration = SignedDuration::from_mins(parse_group(&captures, 1).unwrap_or(1) * unit_minutes);
        let end_times = [Some(context.now), context.last_record_time].into_iter().flatten();
        let start_times = end_times.filter_map(|end| end.checked_sub(duration).ok());
        // Seconds are dropped, so that a repeated job can use cached answers.
        let mut conditions: Vec<_> =
            start_times.map(|start| format!("time >= {}", start.strftime("%Y-%m-%dT%H:%M:00Z"))).collect();
        conditions.dedup();
        phrases.push((captures.get_match().range(), conditions));
    }
    phrases
}

/// Finds dates and clock times, and joins a date with the clock time that follows it.
fn find_time_points(task: &str, context: &TimeContext<'_>) -> Vec<TimePoint> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let day = "[0-9]{1,2}";
        let clock = r"(?<hour>[0-9]{1,2})(?::(?<minute>[0-9]{2})(?::(?<second>[0-9]{2})(?:\.[0-9]+)?)?)?(?: ?(?<meridiem>[ap])\.?m\b)?";
        let zone = r"(?<zone>(?-i:Z\b| (?:UTC|GMT|[A-Z]{1,3}[SDE]T)\b(?:[+-][0-9:]{1,5})?)|\+[0-9]{2}:?[0-9]{2}\b)?";
        compile_pattern(&format!(
            r"\b(?<iso>[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}})|\b(?:(?<month>{MONTH_PATTERN})\.? (?<day>{day})(?:st|nd|rd|th)?|(?<day_first>{day})(?:st|nd|rd|th)? (?:of )?(?<month_last>{MONTH_PATTERN}))\b(?:,? (?<year>[0-9]{{4}})\b)?|\b(?<word>today|yesterday|noon|midnight)\b|(?:\b|T){clock}{zone}"
        ))
    });
    let mut points: Vec<TimePoint> = Vec::new();
    for point in PATTERN.captures_iter(task).filter_map(|captures| parse_time_point(task, &captures, context)) {
        match points.last_mut() {
            Some(date)
                if date.time.is_none()
                    && point.date.is_none()
                    && is_date_time_separator(&task[date.span.end..point.span.start]) =>
            {
                *date = TimePoint {
                    span: date.span.start..point.span.end,
                    date: date.date,
                    has_year: date.has_year,
                    ..point
                };
            }
            _ => points.push(point),
        }
    }
    points
}

fn is_date_time_separator(text: &str) -> bool {
    ["", "at"].contains(&text.trim_matches([' ', ',']))
}

fn parse_group<T: std::str::FromStr>(captures: &Captures<'_>, index: usize) -> Option<T> {
    captures.get(index)?.as_str().parse().ok()
}

fn parse_named_group<T: std::str::FromStr>(captures: &Captures<'_>, name: &str) -> Option<T> {
    captures.name(name)?.as_str().parse().ok()
}

fn parse_time_point(task: &str, captures: &Captures<'_>, context: &TimeContext<'_>) -> Option<TimePoint> {
    let mut point = TimePoint { span: captures.get_match().range(), has_year: true, ..TimePoint::default() };
    if let Some(word) = captures.name("word") {
        let today = context.zone.to_datetime(context.now).date();
        match word.as_str().to_lowercase().as_str() {
            "today" => point.date = Some(today),
            "yesterday" => point.date = today.yesterday().ok(),
            "noon" => point.time = Some(Time::constant(12, 0, 0, 0)),
            _ => point.time = Some(Time::midnight()),
        }
    } else if let Some(month) = captures.name("month").or(captures.name("month_last")) {
        let month = MONTHS.iter().position(|name| month.as_str().to_lowercase().starts_with(name))? as i8 + 1;
        let day = parse_named_group(captures, "day").or(parse_named_group(captures, "day_first"))?;
        let year = parse_named_group(captures, "year");
        point.has_year = year.is_some();
        point.date = Some(Date::new(year.unwrap_or(PLACEHOLDER_YEAR), month, day).ok()?);
    } else if captures.name("iso").is_some() {
        point.date = Some(parse_named_group(captures, "iso")?);
    } else {
        point.time = Some(parse_clock_time(task, captures)?);
        point.has_seconds = captures.name("second").is_some();
        point.zone = captures.name("zone").map_or("", |zone| zone.as_str()).to_owned();
    }
    Some(point)
}

fn parse_clock_time(task: &str, captures: &Captures<'_>) -> Option<Time> {
    // In `2 to 4 pm`, the first hour takes the suffix of the second.
    static LATER_MERIDIEM: LazyLock<Regex> =
        LazyLock::new(|| compile_pattern(r"^(?: and | to | ?[-–] ?)([0-9]{1,2})(?::[0-9]{2})? ?([ap])\.?m\b"));
    let whole = captures.get_match();
    let (before, after) = (&task[..whole.start()], &task[whole.end()..]);
    // A port, a MAC address or a longer number is not a clock time.
    let is_embedded = before.ends_with(['.', ':']) || after.starts_with(|c: char| c.is_ascii_alphanumeric());
    let hour: i8 = parse_named_group(captures, "hour").filter(|_| !is_embedded)?;
    let minute = parse_named_group(captures, "minute");
    let is_afternoon = match (captures.name("meridiem"), LATER_MERIDIEM.captures(after)) {
        (Some(meridiem), _) => Some(meridiem.as_str().eq_ignore_ascii_case("p")),
        (None, Some(later)) => {
            Some(later[2].eq_ignore_ascii_case("p") == (hour % 12 <= parse_group::<i8>(&later, 1)? % 12))
        }
        (None, None) => minute.map(|_| None)?,
    };
    let hour = match is_afternoon.filter(|_| hour <= 12) {
        Some(is_afternoon) => hour % 12 + if is_afternoon { 12 } else { 0 },
        None => hour,
    };
    Time::new(hour, minute.unwrap_or(0), parse_named_group(captures, "second").unwrap_or(0), 0).ok()
}

/// Returns the last word of `task` before `point`, in lowercase.
fn find_preceding_word(task: &str, point: &TimePoint) -> String {
    task[..point.span.start].split_whitespace().rfind(|word| *word != "the").unwrap_or_default().to_lowercase()
}

/// Returns the offset of the preposition directly before `point`, such as `between`, or else that of `point`.
fn find_phrase_start(task: &str, point: &TimePoint) -> usize {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        compile_pattern(r"\b(?:between|from|after|since|starting|before|until|till|through|by|at|on) $")
    });
    PATTERN.find(&task[..point.span.start]).map_or(point.span.start, |found| found.start())
}

/// Returns whether `start` and `end` are of the same kind, and are joined by one word or dash that denotes a range.
fn is_window(task: &str, start: &TimePoint, end: &TimePoint) -> bool {
    let joiner = task[start.span.end..end.span.start].trim().to_lowercase();
    let is_list =
        ["or", ",", ""].contains(&joiner.as_str()) || joiner == "and" && find_preceding_word(task, start) != "between";
    start.time.is_some() == end.time.is_some() && !is_list && joiner.chars().count() <= 7 && !joiner.contains(' ')
}

/// A window of clock times excludes its end. A window of dates includes its last day.
fn format_window(mut start: TimePoint, mut end: TimePoint) -> String {
    let is_overnight = end.time < start.time;
    if let (Some(date), None) = (start.date, end.date) {
        end.date = if is_overnight { date.tomorrow().ok() } else { Some(date) };
        end.has_year = start.has_year;
    }
    if start.zone.is_empty() {
        start.zone.clone_from(&end.zone);
    }
    let end_operator = if end.time.is_some() { "<" } else { "<=" };
    format!("time >= {} and time {end_operator} {}", start.format_operand(), end.format_operand())
}

fn format_time_point_condition(task: &str, point: &TimePoint) -> Option<String> {
    let is_date = point.time.is_none();
    let operator = match find_preceding_word(task, point).as_str() {
        "after" if is_date => ">",
        "after" | "since" | "starting" => ">=",
        "from" if !is_date => ">=",
        "until" | "till" | "through" | "by" if is_date => "<=",
        "before" | "until" | "till" | "by" => "<",
        "around" | "about" | "near" => return None,
        word if is_date || word == "at" || point.date.is_some() => "=",
        _ => return None,
    };
    Some(format!("time {operator} {}", point.format_operand()))
}

impl TimePoint {
    /// Formats it for the selector language.
    fn format_operand(&self) -> String {
        let date = self.date.map(|date| date.strftime(if self.has_year { "%Y-%m-%d" } else { "%m-%d" }).to_string());
        let time = self.time.map(|time| time.strftime(if self.has_seconds { "%H:%M:%S" } else { "%H:%M" }).to_string());
        let operand = date.into_iter().chain(time).collect::<Vec<_>>().join("T") + &self.zone;
        if operand.contains(' ') { format!("\"{operand}\"") } else { operand }
    }
}
