//! The operand of a condition on `time`: a date with or without a time, or a time of day alone.

use std::cmp::Ordering;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;

use super::Operator;
use crate::field::DateValue;

const DAY_MILLIS: i64 = 86_400_000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct TimeOperand {
    start: Start,
    /// It lasts as long as its last part, so that `time = 2026-12-05` is the whole day.
    length_millis: i64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Start {
    /// A date, with the time and the offset that were written with it.
    Date(DateValue),
    Exact(Timestamp),
    Local(DateTime),
    /// For logs whose timestamps name no year.
    EveryYear(DateTime),
    EveryDay(Time),
}

/// A leap year, so that every day of a year can be placed in it.
const LEAP_YEAR: i16 = 2000;
const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

impl TimeOperand {
    /// Reads `2026-12-05T10:00`, with or without an offset; `2026-12-05`; `12-05T10:00` or `Dec 5 10:00`; or `10:00`.
    pub fn parse(text: &str) -> Option<Self> {
        let clock = text.find(':').map(|colon| text[colon..].split(['+', '-', 'Z', ' ']).next().unwrap_or(""));
        let length_millis = match clock.map(str::len) {
            None => DAY_MILLIS,
            Some(..=3) => 60_000,
            Some(4..=6) => 1000,
            Some(_) => 1,
        };
        if let Some(month) = format!("{text}-01").parse::<Date>().ok().filter(|_| text.len() == "2026-12".len()) {
            return Some(Self {
                start: Start::Local(month.into()),
                length_millis: i64::from(month.days_in_month()) * DAY_MILLIS,
            });
        }
        if let Some(date) = DateValue::parse_unambiguous_date(text) {
            return Some(Self { start: Start::Date(date), length_millis });
        }
        let start = match *text.split_whitespace().collect::<Vec<_>>() {
            [month, day, ref time @ ..] if month.starts_with(char::is_alphabetic) => {
                let month = MONTHS.iter().position(|name| month.to_ascii_lowercase().starts_with(name))? + 1;
                Start::EveryYear(parse_local_datetime(
                    format!("{LEAP_YEAR}-{month:02}-{day:0>2} {}", pad_hour(&time.concat())).trim(),
                )?)
            }
            _ => match text.find(['-', ':']).map(|at| (at, &text[at..=at]))? {
                (4, "-") => {
                    text.parse().map(Start::Exact).ok().or_else(|| parse_local_datetime(text).map(Start::Local))?
                }
                (2, "-") => Start::EveryYear(parse_local_datetime(&format!("{LEAP_YEAR}-{text}"))?),
                (_, ":") => Start::EveryDay(pad_hour(text).parse().ok()?),
                _ => return None,
            },
        };
        Some(Self { start, length_millis })
    }

    /// Returns whether the timestamp `millis` has the relation `operator` to this period.
    pub fn compare_timestamp(self, operator: Operator, millis: i64, zone: &TimeZone) -> Option<bool> {
        let timestamp = Timestamp::from_millisecond(millis).ok()?;
        let since_start = match self.start {
            Start::Date(start) if !start.has_time() => {
                zone.to_datetime(timestamp).duration_since(start.to_datetime(zone))
            }
            Start::Date(start) => timestamp.duration_since(Timestamp::from_millisecond(start.to_millis(zone)?).ok()?),
            Start::Exact(start) => timestamp.duration_since(start),
            Start::Local(start) => zone.to_datetime(timestamp).duration_since(start),
            Start::EveryYear(start) => {
                zone.to_datetime(timestamp).with().year(LEAP_YEAR).build().ok()?.duration_since(start)
            }
            Start::EveryDay(start) => zone.to_datetime(timestamp).time().duration_since(start),
        };
        let since_start = since_start.as_millis();
        let is_within = (0..self.length_millis.into()).contains(&since_start);
        let is_equal = is_within && (operator.is_equality() || self.is_whole_days());
        Some(operator.accepts_ordering(if is_equal { Ordering::Equal } else { since_start.cmp(&0) }))
    }

    /// Returns whether it recurs every day or every year.
    pub fn is_recurring(self) -> bool {
        matches!(self.start, Start::EveryDay(_) | Start::EveryYear(_))
    }

    /// Returns whether the range from here to `end` crosses midnight or the new year.
    pub fn wraps_around_to(self, end: Self) -> bool {
        match (self.start, end.start) {
            (Start::EveryDay(start), Start::EveryDay(end)) => start > end,
            (Start::EveryYear(start), Start::EveryYear(end)) => start.date() > end.date(),
            _ => false,
        }
    }

    /// Returns whether it is a time of day with no date.
    pub fn is_time_of_day(self) -> bool {
        matches!(self.start, Start::EveryDay(_))
    }

    pub fn is_whole_days(self) -> bool {
        self.length_millis > 60_000
    }
}

fn parse_local_datetime(text: &str) -> Option<DateTime> {
    text.parse().or_else(|_| text.parse::<Date>().map(DateTime::from)).ok()
}

fn pad_hour(time: &str) -> String {
    if time.find(':') == Some(1) { format!("0{time}") } else { time.to_owned() }
}
