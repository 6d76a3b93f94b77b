//! One bound of a time window, as a person types it or copies it from a log.

use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Span, Timestamp, ZonedDateTime};

use super::SECOND;
use super::cursor::Cursor;
use super::names::ENGLISH_WEEKDAYS;
use super::parser::{add_days, list_abbreviations, resolve_abbreviation, to_date_in_year, to_offset_millis};
use super::raw::{DateOrder, RawDate, RawTimestamp};
use super::syntax::Syntax;
use super::zone::RawZone;
use crate::rules::RulesVersion;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum BoundError {
    Invalid,
    AmbiguousDate,
    AmbiguousZone,
}

#[derive(Debug, Clone)]
pub(super) struct Bound {
    date: Date,
    /// `None` for a whole day.
    time: Option<Time>,
    zone: TimeZone,
    /// The text named no date, so `date` is today unless the other bound gives one.
    is_time_of_day: bool,
}

impl Bound {
    /// `now` has the zone that applies if `text` names none.
    pub fn parse(text: &str, now: &ZonedDateTime) -> Result<Self, BoundError> {
        if let Some(bound) = Self::parse_iso_8601(text, now).or_else(|| Self::parse_relative_time(text, now)) {
            return Ok(bound);
        }
        let mut words: Vec<&str> = text.split_whitespace().filter(|word| *word != "at").collect();
        let named_day = take_named_day(&mut words, now.date());
        let text = normalize_words(&words);
        let (timestamp, has_time) = parse_raw_timestamp(&text).ok_or(BoundError::Invalid)?;
        let zone = resolve_zone(timestamp.zone, now.time_zone())?;
        let today = zone.to_datetime(now.timestamp()).date();
        let date = match (named_day, timestamp.date) {
            (Some(date), RawDate::Absent) => date,
            (Some(_), _) => return Err(BoundError::Invalid),
            (None, date) => resolve_date(date, today)?,
        };
        let is_time_of_day = named_day.is_none() && timestamp.date == RawDate::Absent;
        if is_time_of_day && !has_time {
            return Err(BoundError::Invalid);
        }
        let date_time = DateTime::from(date).saturating_add(SignedDuration::from_millis(timestamp.time));
        Ok(Self { date: date_time.date(), time: has_time.then(|| date_time.time()), zone, is_time_of_day })
    }

    fn parse_iso_8601(text: &str, now: &ZonedDateTime) -> Option<Self> {
        let pieces = Pieces::parse(text).ok()?;
        let zone = match pieces.to_numeric_offset() {
            Some(offset) => TimeZone::fixed(offset),
            None => pieces.to_time_zone().ok()?.unwrap_or_else(|| now.time_zone().clone()),
        };
        Some(Self { date: pieces.date(), time: pieces.time(), zone, is_time_of_day: false })
    }

    /// `now`, `1h`, `-90m`, `now-1h`, `2 hours ago`, `an hour ago`, `last 15 minutes`, `PT1H`. All are in the past.
    fn parse_relative_time(text: &str, now: &ZonedDateTime) -> Option<Self> {
        let text = text.to_ascii_lowercase();
        let mut duration = text.as_str();
        for prefix in ["now", "-", "the ", "last ", "past ", "an ", "a ", "one "] {
            duration = duration.strip_prefix(prefix).unwrap_or(duration).trim_start();
        }
        let duration = duration.strip_suffix("ago").unwrap_or(duration).trim_end();
        let span: Span = match duration {
            _ if text == "now" => Span::new(),
            "minute" | "hour" | "day" | "week" | "month" | "year" if duration != text => {
                format!("1 {duration}").parse().ok()?
            }
            // jiff would read `08:00:00` as a duration, and `+1h` is not in the past.
            _ if duration.contains(':') || duration.starts_with(['+', '-']) => return None,
            _ => duration.parse().ok()?,
        };
        let instant = now.checked_sub(span).ok()?;
        let zone = TimeZone::fixed(instant.offset());
        Some(Self { date: instant.date(), time: Some(instant.time()), zone, is_time_of_day: false })
    }

    pub fn is_time_of_day(&self) -> bool {
        self.is_time_of_day
    }

    /// Gives a bound that is only a time of day the date nearest to the other bound that keeps them in order.
    pub fn align_dates(mut since: Self, mut until: Self) -> (Self, Self) {
        if since.is_time_of_day {
            since.date = until.date;
            since.date = add_days(since.date, -i16::from(since.to_start_timestamp() > until.to_end_timestamp()));
        } else if until.is_time_of_day {
            until.date = since.date;
            until.date = add_days(until.date, i16::from(since.to_start_timestamp() > until.to_end_timestamp()));
        }
        (since, until)
    }

    /// The first instant that the bound can mean. A time that a daylight saving change repeats has two.
    pub fn to_start_timestamp(&self) -> Timestamp {
        let candidates = self.zone.to_ambiguous_timestamp(self.date.to_datetime(self.time.unwrap_or(Time::MIN)));
        candidates.earlier().unwrap_or(self.get_saturated_timestamp())
    }

    /// The last instant that the bound can mean: the end of its second, or of its day if it has no time.
    pub fn to_end_timestamp(&self) -> Timestamp {
        let time = self.time.unwrap_or(Time::MAX);
        let rest_of_second = SignedDuration::from_millis(if time.subsec_nanosecond() == 0 { SECOND - 1 } else { 0 });
        let candidates = self.zone.to_ambiguous_timestamp(self.date.to_datetime(time + rest_of_second));
        candidates.later().unwrap_or(self.get_saturated_timestamp())
    }

    /// The substitute for a bound outside the range of `Timestamp`.
    fn get_saturated_timestamp(&self) -> Timestamp {
        if self.date.year() < 0 { Timestamp::MIN } else { Timestamp::MAX }
    }
}

/// Removes `today`, `yesterday`, `tomorrow`, `monday` or `last monday` from `words`, and returns its date.
fn take_named_day(words: &mut Vec<&str>, today: Date) -> Option<Date> {
    let is_last = words.first().is_some_and(|word| word.eq_ignore_ascii_case("last"));
    let (index, day_count) = words.iter().enumerate().find_map(|(index, word)| {
        let word = word.trim_end_matches(',').to_ascii_lowercase();
        let day_count = match word.as_str() {
            "today" => 0,
            "yesterday" => -1,
            "tomorrow" => 1,
            // Before a date, a weekday is a part of that date.
            _ if words.len() > index + 1
                && parse_raw_timestamp(&normalize_words(&words[index + 1..]))?.0.date != RawDate::Absent =>
            {
                return None;
            }
            _ => {
                let weekday = ENGLISH_WEEKDAYS.iter().position(|name| word.len() >= 3 && name.starts_with(&word))?;
                let elapsed = (i16::from(today.weekday().to_monday_zero_offset()) - weekday as i16).rem_euclid(7);
                if is_last && elapsed == 0 { -7 } else { -elapsed }
            }
        };
        Some((index, day_count))
    })?;
    words.drain(if is_last { 0 } else { index }..=index);
    Some(add_days(today, day_count))
}

/// Joins `words`, with the zone `utc` in capitals and each time completed: `8:00` and `8am` get minutes and seconds.
fn normalize_words(words: &[&str]) -> String {
    let is_meridiem = |text: &str| ["am", "pm", "a.m.", "p.m."].contains(&text.to_ascii_lowercase().as_str());
    let normalized = words.iter().enumerate().map(|(index, word)| {
        let (number, suffix) =
            word.split_at(word.find(|letter: char| !letter.is_ascii_digit() && letter != ':').unwrap_or(word.len()));
        let has_meridiem = is_meridiem(if suffix.is_empty() { words.get(index + 1).unwrap_or(&"") } else { suffix });
        match number.matches(':').count() {
            0 if has_meridiem && matches!(number.len(), 1 | 2) => format!("{number}:00:00{suffix}"),
            1 => format!("{number}:00{suffix}"),
            _ if index + 1 == words.len() && word.bytes().all(|byte| byte.is_ascii_alphabetic()) => {
                word.to_ascii_uppercase()
            }
            _ => (*word).to_owned(),
        }
    });
    normalized.collect::<Vec<_>>().join(" ")
}

/// Parses all of `text` by the grammar of log timestamps. Also returns whether it has a time.
fn parse_raw_timestamp(text: &str) -> Option<(RawTimestamp, bool)> {
    let text = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')).unwrap_or(text).trim_start_matches('@');
    if let Some(timestamp) = parse_entire_timestamp(text) {
        return Some((timestamp, true));
    }
    // A date alone, perhaps with a zone, is parsed with a time inserted.
    let (date, zone) = text.rsplit_once(' ').unwrap_or(("", text));
    let candidates = [format!("{text} 00:00:00"), format!("{date} 00:00:00 {zone}")];
    candidates.iter().find_map(|text| parse_entire_timestamp(text.trim_start())).map(|timestamp| (timestamp, false))
}

fn parse_entire_timestamp(text: &str) -> Option<RawTimestamp> {
    [Syntax::DateTime, Syntax::TimeOfDay, Syntax::Epoch].into_iter().find_map(|syntax| {
        let mut cursor = Cursor::new(text.as_bytes(), 0, RulesVersion::Current);
        cursor.parse(syntax).filter(|_| cursor.get_remaining_bytes().is_empty())
    })
}

fn resolve_zone(zone: Option<RawZone>, default_zone: &TimeZone) -> Result<TimeZone, BoundError> {
    let millis = match zone {
        None => return Ok(default_zone.clone()),
        Some(RawZone::Named(zone)) => return Ok(zone),
        Some(RawZone::Offset(millis)) => millis,
        Some(RawZone::Abbreviation(name)) => {
            let fixed_offset = default_zone.to_fixed_offset().ok().map(to_offset_millis);
            resolve_abbreviation(name, &list_abbreviations(default_zone), fixed_offset)
                .ok_or(BoundError::AmbiguousZone)?
        }
    };
    Offset::from_seconds((millis / SECOND) as i32).map(TimeZone::fixed).map_err(|_| BoundError::Invalid)
}

/// A date with no year is the latest one that is not after tomorrow.
fn resolve_date(date: RawDate, today: Date) -> Result<Date, BoundError> {
    let mut interpretations = DateOrder::ALL.into_iter().filter_map(|order| date.with_order(order));
    let date = interpretations.next().ok_or(BoundError::Invalid)?;
    if interpretations.any(|other| other != date) {
        return Err(BoundError::AmbiguousDate);
    }
    match date {
        RawDate::Full(date) => Ok(date),
        RawDate::Absent => Ok(today),
        _ => {
            let mut candidates =
                [today.year(), today.year() - 1].into_iter().filter_map(|year| to_date_in_year(date, year));
            candidates.find(|candidate| *candidate <= add_days(today, 1)).ok_or(BoundError::Invalid)
        }
    }
}
