//! The common timestamp forms, which have a fixed order and punctuation. `free_form` parses the others.

use jiff::civil::Date;

use super::cursor::Cursor;
use super::meridiem::to_24_hour_clock;
use super::names::{ENGLISH_MONTHS, ENGLISH_WEEKDAYS};
use super::raw::{RawDate, RawTimestamp};
use super::zone::RawZone;
use super::{HOUR, MINUTE, SECOND};

/// The syntax that a position in a line is expected to hold.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    DateTime,
    Epoch,
    TimeOfDay,
}

impl Cursor<'_> {
    #[inline]
    pub fn parse(&mut self, syntax: Syntax) -> Option<RawTimestamp> {
        match syntax {
            Syntax::DateTime => self.parse_date_time(),
            Syntax::Epoch => self.parse_epoch(),
            Syntax::TimeOfDay => self.parse_time_of_day(),
        }
    }

    fn parse_date_time(&mut self) -> Option<RawTimestamp> {
        let fixed = match self.line.get(self.offset)? {
            b'0'..=b'9' if let Some(timestamp) = self.try_parse(Self::parse_iso_8601) => return Some(timestamp),
            b'0'..=b'9' if self.is_at_non_timestamp_number() => return None,
            b'0'..=b'9' => self.try_parse(Self::parse_digit_first_timestamp),
            _ => self.try_parse(Self::parse_letter_first_timestamp),
        };
        fixed.or_else(|| if self.is_v1() { self.parse_v1_local_month() } else { self.parse_free_form() })
    }

    /// The most common form, `2026-12-05T10:15:07`, which the general grammar would parse more slowly.
    #[inline]
    fn parse_iso_8601(&mut self) -> Option<RawTimestamp> {
        let text = self.get_remaining_bytes().first_chunk::<19>()?;
        let [_, _, _, _, b'-', _, _, b'-', _, _, b'T' | b' ', _, _, b':', _, _, b':', _, _] = text else { return None };
        let [century, year, month, day, hour, minute, second] = [0, 2, 5, 8, 11, 14, 17].map(|offset| {
            let [tens, ones] = [text[offset], text[offset + 1]].map(|byte| byte.wrapping_sub(b'0'));
            (tens < 10 && ones < 10).then(|| i64::from(tens * 10 + ones))
        });
        let date = RawDate::from_year_month_day(century? * 100 + year?, month?, day?)?;
        self.offset += text.len();
        (!self.peek().is_ascii_digit()).then_some(())?;
        self.parse_time_suffix(date, [hour?, minute?, second?])
    }

    /// Whether the number at the cursor starts no date: it has the wrong length, or starts an IPv4 address, as each
    /// line of an access log does.
    #[inline]
    fn is_at_non_timestamp_number(mut self) -> bool {
        match self.count_digits() {
            1 | 2 => {}
            digit_count => return !matches!(digit_count, 4 | 6 | 8 | 14 | 17),
        }
        (0..3).all(|_| self.take_number(3).and_then(|_| self.take_byte(b".")).is_some()) && self.peek().is_ascii_digit()
    }

    /// Seconds (with or without a fraction), milli-, micro- or nanoseconds since 1970, in the years 2001 to 2039.
    fn parse_epoch(&mut self) -> Option<RawTimestamp> {
        let start = self.offset;
        let time = match self.count_digits() {
            10 => {
                let seconds = self.take_digits(10)?;
                let fraction = self.try_parse(|cursor| cursor.take_byte(b".").and_then(|_| cursor.take_fraction()));
                seconds * SECOND + fraction.unwrap_or(0)
            }
            13 | 16 | 19 => self.take_digits(10)? * SECOND + self.take_fraction()?,
            // Go's `1.797329707123e+09`.
            1 => {
                self.take_while(|byte| byte.is_ascii_digit() || *byte == b'.');
                self.take_literal("e+09")?;
                (str::from_utf8(&self.line[start..self.offset]).ok()?.parse::<f64>().ok()? * 1000.0).round() as i64
            }
            _ => return None,
        };
        let is_recent = (1_000_000_000..2_200_000_000).contains(&(time / SECOND));
        let date = RawDate::Full(Date::constant(1970, 1, 1));
        (is_recent && !self.peek().is_ascii_alphabetic()).then_some(RawTimestamp {
            date,
            time,
            zone: Some(RawZone::UTC),
        })
    }

    /// `16:07:11.428`, with no date.
    fn parse_time_of_day(&mut self) -> Option<RawTimestamp> {
        let hour = self.take_number(2)?;
        let minute = self.take_byte(b":").and_then(|_| self.take_digits(2))?;
        let second = self.take_byte(b":").and_then(|_| self.take_digits(2))?;
        // A MAC address continues with another pair of hexadecimal digits.
        let continues = matches!(self.get_remaining_bytes(), [b'0'..=b'9', ..] | [b':', _, _, b':', ..]);
        self.parse_time_suffix(RawDate::Absent, [hour, minute, second]).filter(|_| !continues)
    }

    fn parse_digit_first_timestamp(&mut self) -> Option<RawTimestamp> {
        let digit_count = self.count_digits();
        let date = match digit_count {
            4 => self.parse_year_first_date()?,
            1 | 2 => self.parse_year_last_date()?,
            6 | 8 | 14 => return self.parse_compact_timestamp(digit_count),
            17 if !self.is_v1() => return self.parse_compact_timestamp_with_millis(),
            _ => return None,
        };
        let mut timestamp = self.parse_time_after_date(date)?;
        if !self.is_v1() {
            self.parse_trailing_year(&mut timestamp, false);
        }
        Some(timestamp)
    }

    fn parse_letter_first_timestamp(&mut self) -> Option<RawTimestamp> {
        // glog and klog: `I1205 10:15:00.123456`.
        if matches!(self.get_remaining_bytes(), [b'I' | b'W' | b'E' | b'F', b'0'..=b'9', ..]) {
            self.offset += 1;
            if self.count_digits() != 4 {
                return self.parse_compact_timestamp(8);
            }
            let date = RawDate::from_month_day(self.take_digits(2)?, self.take_digits(2)?)?;
            return self.parse_time_after_date(date);
        }
        let has_weekday = self.take_english_name(&ENGLISH_WEEKDAYS).is_some();
        if has_weekday {
            self.take_byte(b",");
            self.take_spaces()?;
        }
        let mut timestamp = if has_weekday && self.peek().is_ascii_digit() {
            let timestamp = self.parse_digit_first_timestamp()?;
            if self.is_v1() {
                return Some(timestamp);
            }
            timestamp
        } else {
            let date = self.parse_month_first_date()?;
            self.parse_time_after_date(date)?
        };
        if has_weekday || !self.is_v1() {
            self.parse_trailing_year(&mut timestamp, has_weekday);
        }
        Some(timestamp)
    }

    /// `Dec  5` or `December 5, 2026`.
    fn parse_month_first_date(&mut self) -> Option<RawDate> {
        let month = self.take_english_name(&ENGLISH_MONTHS)?;
        self.take_byte(b".");
        self.take_spaces()?;
        let day = self.take_number(2)?;
        let year = self.try_parse(|cursor| {
            cursor.take_byte(b",");
            cursor.take_spaced_year()
        });
        match year {
            Some(year) => RawDate::from_year_month_day(year, month, day),
            // In `13. Jan 08:00:00` the number after the month is the hour.
            None if self.peek() == b':' && !self.is_v1() => None,
            None => RawDate::from_month_day(month, day),
        }
    }

    /// `2026-12-05`, `2026/12/5`, `2026-Dec-05`, `2026 Dec 5`, `2026年12月5日`.
    fn parse_year_first_date(&mut self) -> Option<RawDate> {
        let year = self.take_digits(4)?;
        let Some(separator) = self.take_byte(b"-/. ") else {
            let month = self.take_literal("年").and_then(|()| self.take_number(2))?;
            let day = self.take_literal("月").and_then(|()| self.take_number(2))?;
            return self.take_literal("日").and_then(|()| RawDate::from_year_month_day(year, month, day));
        };
        let is_numeric = separator != b' ' && self.peek().is_ascii_digit();
        let month = if is_numeric { self.take_number(2)? } else { self.take_english_name(&ENGLISH_MONTHS)? };
        self.take_byte(&[separator])?;
        self.take_byte(b" ");
        RawDate::from_year_month_day(year, month, self.take_number(2)?)
    }

    /// `05/Dec/2026`, `5 December 2026`, `05.12.2026`, `12/05/26`, and Android's `12-05`.
    fn parse_year_last_date(&mut self) -> Option<RawDate> {
        let start = self.offset;
        let first = self.take_number(2)?;
        let separator = self.take_byte(b"-/. ")?;
        if let Some(month) = self.take_english_name(&ENGLISH_MONTHS) {
            let year = self.try_parse(|cursor| {
                cursor.take_byte(&[separator])?;
                cursor.take_number(4).filter(|year| separator != b' ' || *year > 99)
            });
            return match year {
                Some(year) => RawDate::from_day_month_year([first, month, year]),
                None => RawDate::from_month_day(month, first),
            };
        }
        let second = self.take_number(2).filter(|_| separator != b' ')?;
        if self.take_byte(&[separator]).is_none() {
            return RawDate::from_month_day(first, second).filter(|_| separator == b'-' && self.offset == start + 5);
        }
        let parts = [first, second, self.take_number(4)?];
        // No locale puts the month first between dots.
        if separator == b'.' && parts[2] > 99 {
            RawDate::from_day_month_year(parts)
        } else {
            RawDate::from_unordered(parts)
        }
    }

    /// `20261205T101500Z`, `20261205101500`, `20261205-10:15:00`, and Hadoop's `261205 101500`.
    fn parse_compact_timestamp(&mut self, digit_count: usize) -> Option<RawTimestamp> {
        let year = if digit_count == 6 { 2000 + self.take_digits(2)? } else { self.take_digits(4)? };
        let date = RawDate::from_year_month_day(year, self.take_digits(2)?, self.take_digits(2)?)?;
        if let Some(timestamp) = self.try_parse(|cursor| cursor.parse_time_after_date(date)) {
            return Some(timestamp);
        }
        if digit_count != 14 {
            self.take_byte(b"T -_")?;
        }
        let start = self.offset;
        let mut timestamp = self.parse_compact_time(date)?;
        if digit_count == 14 && self.offset - start == "101500.000000".len() && !self.is_v1() {
            timestamp.zone = self.try_parse(Self::parse_offset_in_minutes);
        }
        Some(timestamp)
    }

    /// The end of WMI's `20261205101500.000000+060`.
    fn parse_offset_in_minutes(&mut self) -> Option<RawZone> {
        let sign = self.parse_offset_sign().filter(|_| self.count_digits() == 3)?;
        Some(RawZone::Offset(sign * self.take_digits(3)? * MINUTE))
    }

    /// `20261205101500123`
    fn parse_compact_timestamp_with_millis(&mut self) -> Option<RawTimestamp> {
        let mut timestamp = Self::new(&self.get_remaining_bytes()[..14], 0, self.rules).parse_compact_timestamp(14)?;
        self.offset += 14;
        timestamp.time += self.take_fraction()?;
        timestamp.zone = self.try_parse(Self::parse_zone);
        Some(timestamp)
    }

    /// `101500`
    pub fn parse_compact_time(&mut self, date: RawDate) -> Option<RawTimestamp> {
        (self.count_digits() == 6).then_some(())?;
        let time = [self.take_digits(2)?, self.take_digits(2)?, self.take_digits(2)?];
        self.parse_time_suffix(date, time)
    }

    /// The separator between the date and the time, and the time.
    pub fn parse_time_after_date(&mut self, date: RawDate) -> Option<RawTimestamp> {
        let date_separator = self.take_byte(b"T _-:,;\t")?;
        if !self.peek().is_ascii_digit() {
            self.take_spaces();
            self.take_any_literal(&["- ", "at ", "@ ", "time="]);
        }
        let hour = self.take_number(2)?;
        let separator = self.take_byte(if b"T _-".contains(&date_separator) { b":.-" } else { b":" })?;
        let minute = self.take_number(2)?;
        let second = self.try_parse(|cursor| cursor.take_byte(&[separator]).and_then(|_| cursor.take_number(2)));
        // `10.15` with no seconds is as likely a decimal number.
        self.parse_time_suffix(date, [hour, minute, second.or((separator == b':').then_some(0))?])
    }

    /// The fraction of the second, the meridiem and the zone.
    pub fn parse_time_suffix(&mut self, date: RawDate, [hour, minute, second]: [i64; 3]) -> Option<RawTimestamp> {
        let millis = self.try_parse(|cursor| {
            let separator = cursor.take_byte(b".,:")?;
            // After a comma, a number of other than three or six digits is the next column.
            (separator == b'.' || matches!(cursor.count_digits(), 3 | 6) || cursor.is_at_long_fraction())
                .then(|| cursor.take_fraction())?
        });
        let mut v1_cursor = *self;
        let may_have_meridiem = matches!(
            self.get_remaining_bytes(),
            [_, b'M' | b'm' | b'.' | 0x80.., ..]
                | [b' ', _, b'M' | b'm' | b'.', ..]
                | [b' ', b'd' | b'a' | b'i' | b'o' | b'n' | b'v' | b'N' | b'V', ..]
        );
        let is_afternoon = if may_have_meridiem { self.try_parse(Self::parse_meridiem) } else { None };
        let hour = is_afternoon.map_or(hour, |is_afternoon| to_24_hour_clock(hour, is_afternoon));
        let zone = self.try_parse(Self::parse_zone);
        if self.is_v1() {
            v1_cursor.skip_v1_suffix(date, hour, minute);
            *self = v1_cursor;
        }
        let time = hour * HOUR + minute * MINUTE + second * SECOND + millis.unwrap_or(0);
        (hour < 24 && minute < 60 && second <= 60).then_some(RawTimestamp { date, time, zone })
    }

    /// Whether seven or nine digits and a zone follow, as after the comma in the output of `date -Ins`.
    fn is_at_long_fraction(mut self) -> bool {
        matches!(self.take_while(u8::is_ascii_digit).len(), 7 | 9)
            && !self.is_v1()
            && matches!(self.peek(), b'Z' | b'+' | b'-' | b' ')
            && self.parse_zone().is_some()
    }

    /// Completes a date that has no year from a year after the time, as in `Sat Dec  5 10:15:00 CET 2026`.
    pub fn parse_trailing_year(&mut self, timestamp: &mut RawTimestamp, has_weekday: bool) {
        let RawDate::NoYear { month, day } = timestamp.date else { return };
        if !matches!(self.get_remaining_bytes(), [b' ', b' ' | b'0'..=b'9' | b'A'..=b'Z', ..]) {
            if has_weekday && !self.is_v1() {
                self.try_parse(|cursor| cursor.parse_lenient_zone_and_year(timestamp, month, day));
            }
            return;
        }
        let mut zone_name: &[u8] = &[];
        let year = self.try_parse(|cursor| {
            if has_weekday {
                let name = cursor.try_parse(|cursor| {
                    cursor.take_spaces()?;
                    Some(cursor.take_uppercase_letters()).filter(|name| !name.is_empty())
                });
                zone_name = name.unwrap_or_default();
            }
            let year = cursor.take_spaced_year()?;
            // In syslog a host name or the message follows the time, and either may start with a number.
            let is_delimited = matches!(cursor.peek(), b':' | b']' | b')' | b'>');
            let precedes_zone = !cursor.is_v1() && { *cursor }.parse_zone().is_some();
            (has_weekday || timestamp.zone.is_some() || is_delimited || precedes_zone).then_some(year)
        });
        let Some(year) = year else { return };
        timestamp.date = RawDate::from_year_month_day(year, month.into(), day.into()).unwrap_or(timestamp.date);
        if timestamp.zone.is_none() {
            let mut lookahead = *self;
            timestamp.zone = RawZone::from_any_name(zone_name).or_else(|| lookahead.try_parse(Self::parse_zone));
            if !self.is_v1() {
                *self = lookahead;
            }
        }
    }

    /// The end of `Sat Dec  5 10:15:00 cet 2026` or `Sat Dec  5 10:15:00 +1 2026`.
    fn parse_lenient_zone_and_year(&mut self, timestamp: &mut RawTimestamp, month: i8, day: i8) -> Option<()> {
        self.take_spaces()?;
        let mut lookahead = *self;
        lookahead.take_while(|byte| *byte != b' ');
        let date = RawDate::from_year_month_day(lookahead.take_spaced_year()?, month.into(), day.into())?;
        timestamp.zone = Some(self.parse_lenient_zone()?);
        timestamp.date = date;
        *self = lookahead;
        Some(())
    }

    fn take_spaced_year(&mut self) -> Option<i64> {
        self.take_spaces()?;
        self.take_number(4).filter(|year| *year >= 1900)
    }

    /// Consumes a prefix of three letters or more of one of `names`, and returns that name's index, counted from 1.
    #[inline(always)]
    fn take_english_name<const N: usize>(&mut self, names: &[&str; N]) -> Option<i64> {
        let remaining = self.get_remaining_bytes();
        let prefix = remaining.first_chunk::<3>()?.map(|byte| byte | 32);
        if !prefix[0].is_ascii_lowercase() {
            return None;
        }
        let index = names.iter().position(|name| name.as_bytes().first_chunk() == Some(&prefix))?;
        if !remaining.get(3).is_some_and(u8::is_ascii_alphabetic) {
            self.offset += 3;
            return Some(index as i64 + 1);
        }
        let word = &remaining[..remaining.iter().take_while(|byte| byte.is_ascii_alphabetic()).count()];
        names[index].as_bytes().get(..word.len()).filter(|name| name.eq_ignore_ascii_case(word))?;
        self.offset += word.len();
        Some(index as i64 + 1)
    }
}
