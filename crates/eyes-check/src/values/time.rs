//! Times of day and their zones.

use super::{Cursor, Fact, Match, Value, numerals};
use crate::normalize::{is_digit, is_letter};

/// A time of day.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Time {
    hour: u32,
    minute: u32,
    /// The digits after the minute: two for the second, then its fraction.
    subminute_digits: String,
}

impl Time {
    /// Returns whether this time supports `claim`, which may omit the seconds or add zeros but may not round.
    pub fn supports_claim(&self, claim: &Self) -> bool {
        let adds_zeros = claim
            .subminute_digits
            .strip_prefix(&self.subminute_digits)
            .is_some_and(|rest| rest.bytes().all(|digit| digit == b'0'));
        (self.hour, self.minute) == (claim.hour, claim.minute)
            && (self.subminute_digits.starts_with(&claim.subminute_digits) || adds_zeros)
    }

    /// Removes trailing zeros, so that equal times compare equal.
    pub fn trim_zeros(&self) -> Self {
        Self { subminute_digits: self.subminute_digits.trim_end_matches('0').into(), ..*self }
    }

    fn validate_ranges(self) -> Option<Self> {
        (self.hour <= 24 && self.minute < 60 && self.subminute_digits.as_str() < "61").then_some(self)
    }
}

const MORNING_BEFORE: [&str; 6] = ["上午", "早上", "凌晨", "午前", "오전", "早晨"];
const EVENING_BEFORE: [&str; 6] = ["下午", "晚上", "傍晚", "午後", "오후", "晚"];
const MORNING_AFTER: [&str; 4] = ["am", "a.m.", "a.m", "утра"];
const EVENING_AFTER: [&str; 4] = ["pm", "p.m.", "p.m", "вечера"];
const HOURS: [&str; 8] = ["часов", "часа", "час.", "час", "ч.", "ч", "heures", "h"];

/// Hours east of UTC.
#[rustfmt::skip]
const ZONES: [(&str, i32); 17] = [
    ("UTC", 0), ("GMT", 0),
    ("EST", -5), ("EDT", -4), ("CST", -6), ("CDT", -5), ("MST", -7), ("MDT", -6), ("PST", -8), ("PDT", -7), ("BST", 1),
    ("CET", 1), ("CEST", 2), ("MSK", 3), ("МСК", 3), ("JST", 9), ("KST", 9),
];

/// Parses a word for noon at `at` as the time 12:00.
pub fn parse_noon(at: Cursor<'_>) -> Match<'_> {
    Some((
        Value::from_hint(Fact::Time(Time { hour: 12, ..Time::default() })),
        at.match_word(&["noon", "正午", "полдень"])?,
    ))
}

/// Parses the time of day that starts at `at`.
pub fn parse_time(at: Cursor<'_>) -> Match<'_> {
    let before = parse_meridiem(at, &MORNING_BEFORE, &EVENING_BEFORE);
    let start = before.map_or(at, |(_, end)| end.skip_spaces());
    let (mut time, mut end, mut is_certain) =
        parse_colon_time(start).or_else(|| parse_unit_time(start)).or_else(|| parse_bare_time(start))?;
    let after = parse_meridiem(end.skip_spaces(), &MORNING_AFTER, &EVENING_AFTER).filter(|_| time.hour <= 12);
    if let Some((hours, _)) = before.or(after) {
        time.hour = if time.hour <= 12 { time.hour % 12 + hours } else { time.hour };
        (end, is_certain) = (after.map_or(end, |(_, end)| end), Some(true));
    } else if let Some(hours) = parse_range_meridiem(end, &time).filter(|_| is_certain == Some(true)) {
        time.hour = time.hour % 12 + hours;
    } else if let Some(next) = end.skip_spaces().match_word(&["uhr", "o'clock"]) {
        (end, is_certain) = (next, Some(true));
    }
    let mut value = Value::new("time", [Fact::Time(time.clone().validate_ranges()?)]);
    if !is_certain? {
        // `3 часа` and `3点` are also three hours and three points.
        let parts = [Some(time.hour), (time.minute > 0).then_some(time.minute)];
        value.interpretations.push(parts.into_iter().flatten().map(|part| Fact::Number(part.into())).collect());
    }
    if let Some((minutes, next)) = parse_utc_offset(end.skip_optional_char(" "), &time) {
        value.interpretations[0].push(Fact::Zone(minutes));
        end = next;
    } else if let Some((minutes, _)) =
        parse_zone_name(end.skip_spaces()).filter(|(_, next)| !next.is_at_separator_and_char("+-", is_digit))
    {
        value.interpretations[0].push(Fact::Zone(minutes));
    } else if let Some(next) = end.match_char("Z").filter(|next| !next.is_at(is_letter)) {
        value.interpretations[0].push(Fact::Zone(0));
        end = next;
    }
    Some((value, end))
}

/// Parses the abbreviation of a zone, and returns its minutes east of UTC.
fn parse_zone_name(at: Cursor<'_>) -> Option<(i32, Cursor<'_>)> {
    let (word, end) = at.take_while(is_letter);
    ZONES.iter().find(|(name, _)| *name == word).map(|(_, hours)| (hours * 60, end))
}

/// Parses the `pm` that applies to both ends of `2:00-3:30 pm`, but not of `11:00-1:00 pm`.
fn parse_range_meridiem(at: Cursor<'_>, first: &Time) -> Option<u32> {
    let start = at.skip_spaces().match_word(&["-", "—", "to", "and"])?.skip_spaces();
    let (last, end, _) = parse_colon_time(start).or_else(|| parse_bare_time(start))?;
    let (hours, _) = parse_meridiem(end.skip_spaces(), &MORNING_AFTER, &EVENING_AFTER)?;
    (first.hour <= 12 && first.hour % 12 <= last.hour % 12).then_some(hours)
}

fn parse_meridiem<'a>(at: Cursor<'a>, morning: &[&str], evening: &[&str]) -> Option<(u32, Cursor<'a>)> {
    at.match_word(morning).map(|end| (0, end)).or_else(|| Some((12, at.match_word(evening)?)))
}

/// A time, its end, and whether it is surely one (`Some(true)`), maybe one, or one only with `pm` or the like beside it.
type TimeMatch<'a> = Option<(Time, Cursor<'a>, Option<bool>)>;

fn parse_colon_time(at: Cursor<'_>) -> TimeMatch<'_> {
    let (hour, next) = at.parse_digits(1, 2)?;
    let (minute, mut end) = next.match_char(":")?.parse_digits(2, 2)?;
    let mut subminute_digits = String::new();
    if let Some((second, next)) = end.match_char(":").and_then(|next| next.parse_digits(2, 2)) {
        // After a comma only milliseconds count: anything else is the next column.
        let point = next.match_char(".").or(next.match_char(",").filter(|next| next.parse_digits(3, 3).is_some()));
        let (fraction, next) =
            point.filter(|next| next.is_at(is_digit)).map_or(("", next), |next| next.take_while(is_digit));
        (subminute_digits, end) = (format!("{second:02}{fraction}"), next);
    }
    // `main.rs:12:30` is a line and a column.
    let name = at.get_preceding_text().strip_suffix(':').filter(|name| name.ends_with(is_letter));
    let in_file = name.is_some_and(|name| name.trim_end_matches(is_letter).ends_with('.'));
    Some((Time { hour, minute, subminute_digits }, end, Some(!in_file)))
}

/// Parses `14時30分`, `3点半`, `10 ч. 30 мин`, `14h30`.
fn parse_unit_time(at: Cursor<'_>) -> TimeMatch<'_> {
    let mut time = Time::default();
    if let Some((hour, mut end)) =
        numerals::parse_count(at, "時时点點시").filter(|(_, end)| end.match_char("間间간").is_none())
    {
        time.hour = hour;
        let minutes =
            end.match_char("半").map(|end| (30, end)).or_else(|| numerals::parse_count(end.skip_spaces(), "分분"));
        if let Some(found) = minutes {
            (time.minute, end) = found;
        }
        if let Some((second, next)) = numerals::parse_count(end.skip_spaces(), "秒초") {
            (time.subminute_digits, end) = (format!("{second:02}"), next);
        }
        // `一点` and `一時` are everyday words.
        return Some((time, end, if minutes.is_some() { Some(true) } else { at.is_at(is_digit).then_some(false) }));
    }
    let (hour, next) = at.parse_digits(1, 2)?;
    let end = next.skip_spaces().match_word(&HOURS)?;
    let (minute, end) = end.skip_optional_char(" ").parse_digits(2, 2).unwrap_or((0, end));
    Some((Time { hour, minute, ..time }, end, Some(false)))
}

/// Parses `3` or `14.30`.
fn parse_bare_time(at: Cursor<'_>) -> TimeMatch<'_> {
    let (hour, end) = at.parse_digits(1, 2)?;
    let (minute, end) = end.match_char(".").and_then(|next| next.parse_digits(2, 2)).unwrap_or((0, end));
    Some((Time { hour, minute, subminute_digits: String::new() }, end, None))
}

/// Parses `+03:00` or `-0700` after a time. `10:00-12:00` is a range, and so is `08:14:09-08:15:00`.
fn parse_utc_offset<'a>(at: Cursor<'a>, time: &Time) -> Option<(i32, Cursor<'a>)> {
    let next = at.match_char("+-")?;
    let (hours, minutes, end) = match next.parse_digits(4, 4) {
        Some((both, end)) => (both / 100, both % 100, end),
        None => {
            let (hours, end) = next.parse_digits(2, 2)?;
            let (minutes, end) = end.match_char(":")?.parse_digits(2, 2)?;
            (hours, minutes, end)
        }
    };
    let west = at.get_remaining_text().starts_with('-');
    let is_range = (west && time.subminute_digits.is_empty()) || end.is_at_separator_and_char(":-", is_digit);
    (hours <= 14 && !is_range).then_some(((hours * 60 + minutes) as i32 * if west { -1 } else { 1 }, end))
}

/// Parses `UTC+3`, `GMT-05:30`.
pub fn parse_zone(at: Cursor<'_>) -> Match<'_> {
    let Some(sign) = at.match_word(&["utc", "gmt"]).filter(|sign| sign.is_at_separator_and_char("+-", is_digit)) else {
        // A source may name its zone once, for all its times.
        return parse_zone_name(at)
            .filter(|(_, end)| !end.is_at(|c| is_digit(c) || c == '_'))
            .map(|(minutes, end)| (Value::from_hint(Fact::Zone(minutes)), end));
    };
    let (hours, end) = sign.match_char("+-")?.parse_digits(1, 2)?;
    let (minutes, end) = end.match_char(":").and_then(|next| next.parse_digits(2, 2)).unwrap_or((0, end));
    let minutes = (hours * 60 + minutes) as i32 * if sign.get_remaining_text().starts_with('-') { -1 } else { 1 };
    Some((Value::new("time zone", [Fact::Zone(minutes)]), end))
}

/// Returns the time that a source may mean by `10.30`, `15.42.50` or `203615`.
pub fn parse_compact_time(number: &str) -> Option<Time> {
    let parts: Vec<&str> = match number.len() {
        6 if !number.contains('.') => vec![number.get(..2)?, number.get(2..4)?, number.get(4..)?],
        _ => number.split('.').collect(),
    };
    let [hour, minute, subminute_digits @ ..] = &parts[..] else { return None };
    let fits = minute.len() == 2 && subminute_digits.first().is_none_or(|second| second.len() == 2);
    Time {
        hour: hour.parse().ok()?,
        minute: minute.parse().ok().filter(|_| fits)?,
        subminute_digits: subminute_digits.concat(),
    }
    .validate_ranges()
}
