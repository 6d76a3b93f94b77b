//! The parts of the timestamp grammar that are specific to `RulesVersion::V1`.
//!
//! The extent of a timestamp determines the tokens of its line, and so the groups. This module fixes that extent as
//! version 1 had it, and must not change.

use jiff::tz::TimeZone;

use super::cursor::Cursor;
use super::names::parse_month_name;
use super::raw::{RawDate, RawTimestamp};

const MONTH_NAMES: &str = "janv ene gen sty янв 1月 févr fev lut фев 2月 Mär Mrz mars mrt мар 3月 avril avr abr kwi апр 4月 \
    Mai mai mag mei maj мая май 5月 juin giu cze июн 6月 juil lug lip июл 7月 août ago sie авг 8月 set wrz сен 9月 \
    Okt okt out ott paź окт 10月 lis ноя 11月 Dez dez déc dic gru дек 12月";
const ZONE_NAMES: &str = "UTC GMT WET CET WEST MEZ WAT CEST EET MESZ SAST EEST MSK EAT PKT WIB ICT HKT SGT AWST WITA JST \
    KST AEST AEDT NZST NZDT BRT EDT EST CDT MDT MST PDT PST AKDT AKST HST";
const REGIONS: [&str; 8] =
    ["Africa/", "America/", "Asia/", "Atlantic/", "Australia/", "Europe/", "Indian/", "Pacific/"];

impl Cursor<'_> {
    /// `Dez 05 10:15:07`, `дек 05 10:15:07`, `12月 05 10:15:07`.
    pub fn parse_v1_local_month(&mut self) -> Option<RawTimestamp> {
        let word =
            &self.get_remaining_bytes()[..self.get_remaining_bytes().iter().take(7).position(|byte| *byte == b' ')?];
        self.offset += word.len();
        self.take_spaces();
        let day = self.take_number(2)?;
        let name = str::from_utf8(word.strip_suffix(b".").unwrap_or(word)).ok()?;
        let name = MONTH_NAMES.split(' ').find(|known| *known == name)?;
        let month = name.strip_suffix('月').map_or_else(|| parse_month_name(name), |number| number.parse().ok())?;
        self.parse_time_after_date(RawDate::from_month_day(month.into(), day)?)
    }

    /// Advances past the meridiem and the zone.
    pub fn skip_v1_suffix(&mut self, date: RawDate, hour: i64, minute: i64) {
        self.try_parse(|cursor| {
            cursor.take_any_literal(&[" ", "\u{202f}"]);
            cursor.parse_english_meridiem().filter(|_| !cursor.peek().is_ascii_alphanumeric() && cursor.peek() != b'-')
        });
        let accepts_region = matches!(date, RawDate::Full(_)) && hour < 24 && minute < 60;
        if self.try_parse(Self::skip_v1_zone).is_none() && accepts_region {
            self.try_parse(Self::skip_v1_region);
        }
    }

    fn skip_v1_zone(&mut self) -> Option<()> {
        if self.take_byte(b"Z").is_some() {
            return Some(());
        }
        let has_space = self.take_byte(b" ").is_some();
        let name = self.try_parse(|cursor| {
            let name = cursor.take_uppercase_letters();
            let is_known = name.len() > 2 && ZONE_NAMES.split(' ').any(|known| known.as_bytes() == name);
            (is_known && !cursor.peek().is_ascii_alphanumeric()).then_some(())
        });
        let offset = self.try_parse(|cursor| {
            let sign = cursor.take_byte(b"+-")?;
            let is_padded = cursor.count_digits() != 1;
            cursor.take_digits(if is_padded { 2 } else { 1 }).filter(|hours| *hours <= 14)?;
            let has_minutes = cursor.try_parse(Self::parse_offset_minutes).is_some();
            let ends_field = matches!(
                cursor.get_remaining_bytes(),
                [b' ', b'[', ..] | [b':' | b']' | b'"', ..] | [b',', b'"' | b',', ..]
            );
            let is_zone = has_minutes || name.is_some() || is_padded && (!has_space || sign == b'+' || ends_field);
            (is_zone && !cursor.peek().is_ascii_alphanumeric()).then_some(())
        });
        offset.or(name)
    }

    fn skip_v1_region(&mut self) -> Option<()> {
        self.take_byte(b" ")?;
        REGIONS.iter().find(|region| self.get_remaining_bytes().starts_with(region.as_bytes()))?;
        let name = self.take_while(|byte| byte.is_ascii_alphabetic() || b"/_-".contains(byte));
        TimeZone::get(str::from_utf8(name).ok()?).ok().map(drop)
    }
}
