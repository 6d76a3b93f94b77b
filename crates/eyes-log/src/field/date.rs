//! Dates as field values: `2027-01-15T10:00Z`, `1/15/2027 3:04 PM`, `15.01.27`, `15-Jan-27`, `January 15th, 2027`.
//!
//! `timestamp` finds the one timestamp of a log line and requires a time of day. This module parses a whole value.

use eyes_text::to_ascii_forms;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

use crate::field::notation::ParseResults;
use crate::field::quantity::split_digits;
use crate::timestamp::{parse_month_name, parse_time_qualifiers};

/// A two-digit year is from 1950 to 2049, as on Windows and in Oracle.
const CENTURY_PIVOT: i16 = 50;
/// Day 0 of the serial dates of Excel, LibreOffice and Google Sheets.
const SERIAL_EPOCH: Date = Date::constant(1899, 12, 30);
/// The serial dates of the years 1927 to 2099.
const SERIAL_DAYS: std::ops::RangeInclusive<i64> = 10_000..=73_050;
const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

/// A calendar date, with the time of day and the offset that were written with it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct DateValue {
    date: Date,
    time: Option<Time>,
    offset: Option<Offset>,
}

/// One of the three parts of a date.
#[derive(Clone, Copy)]
enum DatePart {
    Number { value: i16, digit_count: usize },
    MonthName(i16),
}

impl DateValue {
    /// Parses a date that does not depend on the order of day and month.
    pub fn parse_unambiguous_date(text: &str) -> Option<Self> {
        Self::parse(text).resolve_value(None)
    }

    /// Parses `text` under both orders of day and month.
    pub(crate) fn parse(text: &str) -> ParseResults<Self> {
        Self::try_parse(to_ascii_forms(text).trim()).unwrap_or(ParseResults::Invalid)
    }

    /// Parses `20270115`, or Unix time in seconds, milliseconds, microseconds or nanoseconds. Such text is a number
    /// unless it is compared with a date.
    pub(crate) fn parse_numeric_form(text: &str) -> Option<Self> {
        let (digits, rest) = split_digits(text);
        let divisor = match digits.len() {
            8 if rest.is_empty() => return Some(Self { date: text.parse().ok()?, time: None, offset: None }),
            10 => 1e-3,
            13 => 1.0,
            16 => 1e3,
            19 => 1e6,
            _ => return None,
        };
        let timestamp = Timestamp::from_millisecond((text.parse::<f64>().ok()? / divisor).round() as i64).ok()?;
        let utc = Offset::UTC.to_datetime(timestamp);
        Some(Self { date: utc.date(), time: Some(utc.time()), offset: Some(Offset::UTC) })
    }

    /// Parses a spreadsheet's serial date of five digits, such as `46100` or `46100,75`, which counts days.
    pub(crate) fn parse_serial_number(text: &str) -> Option<Self> {
        let (digits, rest) = split_digits(text);
        let day_count = digits.parse::<i64>().ok().filter(|days| digits.len() == 5 && SERIAL_DAYS.contains(days))?;
        let date = SERIAL_EPOCH.checked_add(SignedDuration::from_hours(24 * day_count)).ok()?;
        if rest.is_empty() {
            return Some(Self { date, time: None, offset: None });
        }
        let (decimals, "") = split_digits(rest.strip_prefix(['.', ','])?) else { return None };
        let seconds = format!("0.{decimals}").parse::<f64>().ok()? * 86_400.0;
        let datetime = date.at(0, 0, 0, 0).checked_add(SignedDuration::from_secs(seconds.round() as i64)).ok()?;
        Some(Self { date: datetime.date(), time: Some(datetime.time()), offset: None })
    }

    /// Returns whether a time of day was written.
    pub fn has_time(self) -> bool {
        self.time.is_some()
    }

    /// Returns the date and time in `zone`. A value with no offset is taken to be in `zone` already.
    pub fn to_datetime(self, zone: &TimeZone) -> DateTime {
        let written = self.date.to_datetime(self.time.unwrap_or_default());
        let timestamp = self.offset.and_then(|offset| offset.to_timestamp(written).ok());
        timestamp.map_or(written, |timestamp| zone.to_datetime(timestamp))
    }

    pub(crate) fn to_millis(self, zone: &TimeZone) -> Option<i64> {
        let written = self.date.to_datetime(self.time.unwrap_or_default());
        let timestamp = self.offset.map_or_else(|| zone.to_timestamp(written), |offset| offset.to_timestamp(written));
        Some(timestamp.ok()?.as_millisecond())
    }

    /// `time` has the text that follows it. Returns `None` if that is not a meridiem or a zone with a known offset.
    fn from_parts(date: Date, time: Option<(Time, &str)>) -> Option<Self> {
        let Some((time, suffix)) = time else { return Some(Self { date, time: None, offset: None }) };
        let (time, offset) = match suffix {
            "" => (time, None),
            "Z" => (time, Some(Offset::UTC)),
            _ => parse_time_qualifiers(suffix, date.to_datetime(time))
                .map(|(written, offset)| (written.time(), offset))?,
        };
        Some(Self { date, time: Some(time), offset })
    }

    fn try_parse(text: &str) -> Option<ParseResults<Self>> {
        if !(6..=60).contains(&text.len()) {
            return None;
        }
        let (first, rest) = parse_date_component(strip_weekday(text))?;
        let (first_separator, rest) = split_separator(rest)?;
        let (second, rest) = parse_date_component(rest)?;
        let (second_separator, rest) = split_separator(rest)?;
        let (third, rest) = parse_date_component(rest)?;
        let rest = rest.trim_start_matches(['日', '일']).trim_start_matches(['T', ' ', ',', ':', '_']);
        let time = if matches!(rest, "" | ".") { None } else { Some(parse_time(rest)?) };
        let build = |year, month, day| Self::from_parts(build_date(year, month, day)?, time);
        let neutral = match (first, second) {
            (DatePart::MonthName(_), _) => build(third, first, second),
            (DatePart::Number { digit_count: 4, .. }, _) if first_separator != " " => build(first, second, third),
            (_, DatePart::MonthName(_)) => build(third, second, first),
            _ if first_separator != second_separator || first_separator == " " => None,
            // No convention writes the month first with dots. `1.2.26` is a version.
            _ if first_separator.starts_with('.') => {
                let is_padded = matches!(
                    (first, second),
                    (DatePart::Number { digit_count: 2, .. }, DatePart::Number { digit_count: 2, .. })
                );
                let has_full_year = matches!(third, DatePart::Number { digit_count: 4, .. });
                let day_first = build(third, second, first).filter(|_| is_padded || has_full_year);
                return Some(ParseResults::from_results(
                    build(third, first, second).filter(|_| day_first.is_none() && has_full_year),
                    day_first,
                ));
            }
            _ => return Some(ParseResults::from_results(build(third, first, second), build(third, second, first))),
        };
        neutral.map(ParseResults::Neutral)
    }
}

fn strip_weekday(text: &str) -> &str {
    let (word, rest) = split_letters(text);
    let is_weekday = word.get(..3).is_some_and(|start| WEEKDAYS.iter().any(|day| day.eq_ignore_ascii_case(start)));
    if is_weekday { rest.trim_start_matches([',', '.', ' ']) } else { text }
}

fn split_letters(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_alphabetic()).unwrap_or(text.len()))
}

fn parse_date_component(text: &str) -> Option<(DatePart, &str)> {
    let (digits, rest) = split_digits(text);
    if digits.is_empty() {
        let (name, rest) = split_letters(text);
        return Some((DatePart::MonthName(parse_month(name)?.into()), rest));
    }
    let rest = ["st", "nd", "rd", "th"].iter().find_map(|suffix| rest.strip_prefix(suffix)).unwrap_or(rest);
    Some((DatePart::Number { value: digits.parse().ok()?, digit_count: digits.len() }, rest))
}

/// Parses a month's name. Names in other languages are known by their abbreviations.
fn parse_month(name: &str) -> Option<i8> {
    let mut abbreviations = name.char_indices().skip(3).take(2).map(|(length, _)| &name[..length]);
    let is_month_length = name.chars().count() <= "septiembre".len();
    parse_month_name(name).or_else(|| abbreviations.find_map(parse_month_name).filter(|_| is_month_length))
}

fn split_separator(text: &str) -> Option<(&str, &str)> {
    let rest = text.trim_start_matches(['-', '/', '.', ',', ' ', '年', '月', '년', '월']);
    let separator = &text[..text.len() - rest.len()];
    (!separator.is_empty()).then_some((separator, rest.strip_prefix("de ").unwrap_or(rest)))
}

fn build_date(year: DatePart, month: DatePart, day: DatePart) -> Option<Date> {
    let year = match year {
        DatePart::Number { value, digit_count: 4 } => value,
        DatePart::Number { value, digit_count: 2 } => value + if value < CENTURY_PIVOT { 2000 } else { 1900 },
        _ => return None,
    };
    let (DatePart::MonthName(month) | DatePart::Number { value: month, digit_count: 1 | 2 }) = month else {
        return None;
    };
    let DatePart::Number { value: day, digit_count: 1 | 2 } = day else { return None };
    Date::new(year, month as i8, day as i8).ok()
}

/// Parses the time of day that `text` starts with, and returns the rest. `3 PM` has no minutes.
fn parse_time(text: &str) -> Option<(Time, &str)> {
    let (hour, rest) = split_digits(text.strip_prefix("at ").unwrap_or(text));
    let has_meridiem = ["am", "pm"].iter().any(|name| name.eq_ignore_ascii_case(rest.trim_start()));
    let (minute, rest) = if has_meridiem { ("0", rest) } else { split_digits(rest.strip_prefix(':')?) };
    let (second, rest) = rest.strip_prefix(':').map_or(("0", rest), split_digits);
    let (fraction, rest) = rest.strip_prefix(['.', ',']).map_or(("", rest), split_digits);
    let nanosecond = fraction.bytes().chain([b'0'; 9]).take(9).fold(0, |sum, digit| sum * 10 + i32::from(digit - b'0'));
    Some((Time::new(hour.parse().ok()?, minute.parse().ok()?, second.parse().ok()?, nanosecond).ok()?, rest))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::field::notation::Convention;

    fn parse_to_utc(text: &str, order: Option<Convention>) -> Option<String> {
        DateValue::parse(text).resolve_value(order).map(|value| value.to_datetime(&TimeZone::UTC).to_string())
    }

    #[test]
    fn parses_unambiguous_dates_without_order() {
        for text in [
            "2027-01-15",
            "2027/1/15",
            "1/15/2027",
            "15/01/27",
            "15.1.2027",
            "15-Jan-27",
            "15 January 2027",
            "Jan 15, 2027",
            "Friday, January 15th, 2027",
            "2027年1月15日",
            "15. Januar 2027",
            "2027-01-15T01:00:00+01:00",
            "14/Jan/2027:19:00:00 -0500",
            "1/15/2027 12:00 AM",
            "Fri, 15 Jan 2027 00:00:00 GMT",
            "２０２７／０１／１５",
            "2027-01-15 12 AM",
            "15/01/2027 12:00 a.m.",
            "15/01/2027 12:00:00 SA",
            "1/15/2027 12:00\u{202f}AM",
            "15.01.2027 01:00 cet",
            "15.01.2027 01:00 +1",
            "15.01.2027 01:00 GMT+1",
            "15.01.2027 01:00 Europe/Berlin",
            "2027-01-15 00:00:00 +0000 UTC",
            "2027-01-15T01:00+01:00[Europe/Paris]",
        ] {
            assert_eq!(parse_to_utc(text, None).as_deref(), Some("2027-01-15T00:00:00"), "{text}");
        }
    }

    #[test]
    fn parses_ambiguous_dates_by_order() {
        assert_eq!(parse_to_utc("01/02/2026", None), None);
        assert_eq!(parse_to_utc("01/02/2026", Some(Convention::American)).unwrap(), "2026-01-02T00:00:00");
        assert_eq!(parse_to_utc("01/02/2026 3:04 pm", Some(Convention::European)).unwrap(), "2026-02-01T15:04:00");
    }

    #[test]
    fn rejects_non_date_text() {
        for text in ["1.2.26", "10.0.0.1", "2027-02-30", "1 2 2026", "2027-01-15 10:00 CST", "2027-01-15x", "12,500.10"]
        {
            assert_eq!(DateValue::parse(text), ParseResults::Invalid, "{text}");
        }
    }
}
