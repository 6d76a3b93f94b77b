//! Timestamps in any punctuation and in other languages, such as `Mi 13. Jan 08:00:00 CET 2027`,
//! `2026. 3. 14. 오후 3:04:05` or `10:15:07 14/03/2026`.
//!
//! The date is read as a sequence of numbers, calendar words and connecting words. Any other word ends the attempt, so
//! text that is no timestamp fails at its first word.

use super::cursor::Cursor;
use super::meridiem::to_24_hour_clock;
use super::names::CalendarWord;
use super::raw::{RawDate, RawTimestamp, to_gregorian_year};
use super::zone::RawZone;
use super::{DAY, HOUR};

const MAX_ITEMS: usize = 10;
const MAX_SEPARATOR_BYTES: usize = 4;
/// Words that connect the parts of a date, ordinal suffixes, and abbreviations of "year" and "o'clock".
const CONNECTORS: [&str; 32] = [
    "T", "t", "st", "nd", "rd", "th", "er", "º", "of", "at", "de", "del", "a", "las", "à", "às", "um", "om", "alle",
    "ore", "kl", "klo", "feira", "г", "года", "в", "р", "r", "o", "thg", "tháng", "time",
];
/// Meridiem markers that precede the time, and whether each means the afternoon.
const LEADING_MERIDIEMS: [(&str, bool); 13] = [
    ("上午", false),
    ("凌晨", false),
    ("下午", true),
    ("晚上", true),
    ("午前", false),
    ("午後", true),
    ("오전", false),
    ("오후", true),
    ("ÖÖ", false),
    ("ÖS", true),
    ("AM", false),
    ("PM", true),
    ("du", true),
];

#[derive(Clone, Copy, Default)]
struct Number {
    value: i64,
    digit_count: usize,
    /// The byte after it.
    separator: u8,
}

/// The components of a date that have been read so far.
#[derive(Default)]
struct DateParts {
    numbers: [Number; 3],
    number_count: usize,
    month: Option<i64>,
    /// The word that gave `month` can also be a weekday, and is one if another month follows.
    is_month_provisional: bool,
    has_weekday: bool,
    is_afternoon: Option<bool>,
}

impl DateParts {
    fn add_number(&mut self, number: Number) -> Option<()> {
        *self.numbers.get_mut(self.number_count)? = number;
        self.number_count += 1;
        Some(())
    }

    fn add_word(&mut self, word: &str) -> Option<()> {
        if self.number_count > 0 || self.month.is_some() || self.has_weekday {
            if CONNECTORS.contains(&word) {
                return Some(());
            }
            if let Some((_, is_afternoon)) = LEADING_MERIDIEMS.iter().find(|(marker, _)| *marker == word) {
                self.is_afternoon = Some(*is_afternoon);
                return Some(());
            }
        }
        let word = CalendarWord::from_word(word)?;
        match word.month {
            Some(month) if self.month.is_none() || self.is_month_provisional => {
                self.has_weekday |= self.month.is_some();
                self.is_month_provisional = word.is_weekday && self.month.is_none() && self.number_count == 0;
                self.month = Some(month.into());
            }
            _ if word.is_weekday => self.has_weekday = true,
            _ => return None,
        }
        Some(())
    }

    fn to_date(&self) -> Option<RawDate> {
        match (self.month, &self.numbers[..self.number_count]) {
            (Some(month), [day]) => RawDate::from_month_day(month, day.value),
            (Some(month), [year, day]) if year.digit_count == 4 => {
                RawDate::from_year_month_day(year.value, month, day.value)
            }
            (Some(month), [day, year]) => RawDate::from_day_month_year([day.value, month, year.value]),
            (Some(_), &[first, second, third]) if self.is_month_provisional => to_numeric_date([first, second, third]),
            (None, &[first, second, third]) => to_numeric_date([first, second, third]),
            (None, [first, second]) if first.digit_count == 2 && second.digit_count == 2 => {
                match (first.separator, second.separator) {
                    (b'.', b'.') => RawDate::from_month_day(second.value, first.value),
                    (b'.' | b'/' | b'-', b' ' | b'-' | b'|' | b'\t') => {
                        RawDate::UnorderedNoYear([first.value as i16, second.value as i16]).validate_ranges()
                    }
                    _ => None,
                }
            }
            (None, [Number { value, digit_count: 8, .. }]) => {
                RawDate::from_year_month_day(value / 10_000, value / 100 % 100, value % 100)
            }
            _ => None,
        }
    }
}

fn to_numeric_date([first, second, third]: [Number; 3]) -> Option<RawDate> {
    let values = [first.value, second.value, third.value];
    match (first.digit_count, first.separator, third.digit_count) {
        // Numbers between commas or bars are columns.
        (_, b',' | b';' | b'|' | b'\t', _) => None,
        (4, _, _) => RawDate::from_year_month_day(first.value, second.value, third.value),
        (_, b'.', 4) => RawDate::from_day_month_year(values),
        (_, _, 4) | (_, b'/' | b'-' | b'.' | b'_', 2) => RawDate::from_unordered(values),
        _ => None,
    }
}

impl Cursor<'_> {
    pub fn parse_free_form(&mut self) -> Option<RawTimestamp> {
        match self.get_remaining_bytes() {
            [b'0'..=b'9', b':', ..] | [b'0'..=b'9', b'0'..=b'9', b':', ..] => self.parse_time_then_date(),
            // Chromium: `1205/101507.123456`
            [b'0' | b'1', _, _, _, b'/', _, _, _, _, _, b'0'..=b'9', b'.' | b':', ..] => {
                let date = RawDate::from_month_day(self.take_digits(2)?, self.take_digits(2)?)?;
                self.offset += 1;
                self.parse_compact_time(date)
            }
            _ => self.parse_date_then_time(),
        }
    }

    /// The zone in `2026-12-05 CET 10:15:07` or `2026-12-05+01:00 10:15:07`.
    fn parse_zone_before_time(&mut self) -> Option<RawZone> {
        self.parse_zone().filter(|_| matches!(self.get_remaining_bytes(), [b' ', _, _, b':', ..] | [b' ', _, b':', ..]))
    }

    fn parse_date_then_time(&mut self) -> Option<RawTimestamp> {
        let mut zone = None;
        let mut parts = DateParts::default();
        for _ in 0..MAX_ITEMS {
            self.parse_date_token(&mut parts)?;
            if parts.number_count == 3 && zone.is_none() {
                zone = self.try_parse(Self::parse_zone_before_time);
            }
            self.skip_separator()?;
            if !self.peek().is_ascii_digit() || !self.is_at_time() {
                continue;
            }
            let Some(date) = parts.to_date() else { continue };
            let Some(mut timestamp) = self.try_parse(|cursor| cursor.parse_any_time(date)) else { continue };
            if let Some(is_afternoon) = parts.is_afternoon {
                timestamp.time = to_24_hour_clock(timestamp.time / HOUR, is_afternoon) * HOUR + timestamp.time % HOUR;
            }
            timestamp.zone = timestamp.zone.or(zone);
            self.parse_trailing_year(&mut timestamp, parts.has_weekday);
            return Some(timestamp).filter(|timestamp| timestamp.time <= DAY);
        }
        None
    }

    /// `10:15:07 14/03/2026`, or Cisco's `10:15:07.123 UTC Sat Mar 14 2026`. The date must have a year.
    fn parse_time_then_date(&mut self) -> Option<RawTimestamp> {
        // After a colon, the cursor is inside another time.
        (!self.line[..self.offset].ends_with(b":")).then_some(())?;
        let mut timestamp = self.parse_any_time(RawDate::Absent)?;
        let mut parts = DateParts::default();
        for _ in 0..MAX_ITEMS {
            self.skip_separator()?;
            self.parse_date_token(&mut parts)?;
            let numbers = &parts.numbers[..parts.number_count];
            // `1.2.30` is as likely a version.
            let has_year = numbers.iter().any(|number| number.digit_count == 4 || b"/-".contains(&number.separator));
            if let Some(date @ (RawDate::Full(_) | RawDate::Unordered(_))) = parts.to_date().filter(|_| has_year) {
                timestamp.date = date;
                timestamp.zone = timestamp.zone.or_else(|| self.try_parse(Self::parse_zone));
                return Some(timestamp);
            }
        }
        None
    }

    fn parse_date_token(&mut self, parts: &mut DateParts) -> Option<()> {
        let digit_count = self.count_digits();
        if digit_count == 0 {
            return parts.add_word(self.take_word());
        }
        let value = self.take_number(8).filter(|_| matches!(digit_count, 1 | 2 | 4 | 8))?;
        let separator = self.peek();
        if !separator.is_ascii() {
            if self.take_any_literal(&["月", "월"]).is_some() {
                return parts.month.replace(value).is_none().then_some(());
            }
            self.take_any_literal(&["年", "년", "日", "일", "号"]);
        }
        parts.add_number(Number { value: to_gregorian_year(value), digit_count, separator })
    }

    fn skip_separator(&mut self) -> Option<()> {
        let start = self.offset;
        loop {
            self.take_while(|byte| {
                matches!(byte, b' ' | b'\t' | b','..=b'/' | b'_' | b':' | b';' | b'|' | b'@' | b'=' | b'"' | b'\'')
                    || matches!(byte, b'[' | b']' | b'(' | b')' | b'<' | b'>')
            });
            if self.peek().is_ascii()
                || self.take_any_literal(&["\u{a0}", "\u{202f}", "\u{200e}", "（", "）", "،"]).is_none()
            {
                break;
            }
        }
        let separator = &self.line[start..self.offset];
        (separator.len() <= MAX_SEPARATOR_BYTES || !separator.is_ascii()).then_some(())
    }

    /// Whether the number at the cursor can be the start of a time.
    fn is_at_time(&self) -> bool {
        match self.count_digits() {
            digit_count @ (1 | 2) => {
                matches!(
                    self.get_remaining_bytes()[digit_count..],
                    [b':' | b'.' | b'-' | b'_' | b'h' | 0x80.., ..] | [b' ', b'h', ..]
                )
            }
            6 => b"T_-.".contains(&self.line[self.offset - 1]),
            _ => false,
        }
    }

    /// `15:04`, `15:04:05`, `15.04.05`, `15h04`, `15时04分05秒`, `15시 4분 5초` or `150405`, with its suffix.
    fn parse_any_time(&mut self, date: RawDate) -> Option<RawTimestamp> {
        if self.count_digits() == 6 {
            return self.parse_compact_time(date);
        }
        let hour = self.take_number(2)?;
        let Some(separator) = self.take_byte(b":.-_") else { return self.parse_time_with_units(date, hour) };
        let minute = self.take_digits(2)?;
        let second = self.try_parse(|cursor| cursor.take_byte(&[separator]).and_then(|_| cursor.take_number(2)));
        let may_omit_seconds = separator == b':' && !matches!(date, RawDate::UnorderedNoYear(_));
        self.parse_time_suffix(date, [hour, minute, second.or(may_omit_seconds.then_some(0))?])
    }

    fn parse_time_with_units(&mut self, date: RawDate, hour: i64) -> Option<RawTimestamp> {
        self.take_any_literal(&["h", " h", "时", "時", "点", "시"])?;
        self.take_byte(b" ");
        let minute = self.take_number(2)?;
        let second = self.take_any_literal(&["min", " min", "m", ":", "分", "분"]).and_then(|()| {
            self.try_parse(|cursor| {
                cursor.take_byte(b" ");
                let second = cursor.take_number(2)?;
                cursor.take_any_literal(&["s", " s", "秒", "초"]);
                Some(second)
            })
        });
        self.parse_time_suffix(date, [hour, minute, second.unwrap_or(0)])
    }
}
