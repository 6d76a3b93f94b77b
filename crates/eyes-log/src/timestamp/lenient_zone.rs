//! Zones in forms that could also be a word or a number of a message, such as `cet`, `PT` or `+1`.
//!
//! One line cannot show that such a token is a zone. `qualifiers` accepts it if the file has one on nearly every line.

use jiff::tz::TimeZone;

use super::cursor::Cursor;
use super::zone::{Abbreviation, REGIONS, RawZone};
use super::{HOUR, MINUTE};
use crate::rules::RulesVersion;

const MAX_LONG_NAME_BYTES: usize = 40;
const LONG_NAME_SUFFIXES: [&str; 3] = [" Standard Time", " Daylight Time", " Summer Time"];

/// Abbreviations that are rare or local, in upper case, with their offsets in minutes east of UTC.
#[rustfmt::skip]
const RARE_ABBREVIATIONS: [(&str, i64); 42] = [
    ("UT", 0), ("ZULU", 0), ("AZOST", 0), ("HNEC", 60), ("HAEC", 120), ("МСК", 180), ("MUT", 240), ("SCT", 240),
    ("AFT", 270), ("IRDT", 270), ("AQTT", 300), ("MVT", 300), ("TJT", 300), ("TMT", 300), ("SLST", 330), ("ALMT", 360),
    ("BTT", 360), ("KGT", 360), ("BNT", 480), ("ULAT", 480), ("北京时间", 480), ("YAKT", 540), ("CHST", 600),
    ("PGT", 600), ("MAGT", 660), ("NCT", 660), ("VUT", 660), ("FJT", 720), ("PETT", 720), ("CHAST", 765),
    ("CHADT", 825), ("AZOT", -60), ("CVT", -60), ("GFT", -180), ("PYST", -180), ("GYT", -240), ("PYT", -240),
    ("HAE", -240), ("HNE", -300), ("ECT", -300), ("HADT", -540), ("HAST", -600),
];

/// Names of zones with their IANA names: North American initials, translations, and Windows names without their suffix.
#[rustfmt::skip]
const ALIASES: [(&str, &str); 39] = [
    ("ET", "America/New_York"), ("CT", "America/Chicago"), ("MT", "America/Denver"), ("PT", "America/Los_Angeles"),
    ("EST5EDT", "America/New_York"), ("CST6CDT", "America/Chicago"), ("MST7MDT", "America/Denver"),
    ("PST8PDT", "America/Los_Angeles"), ("Japan", "Asia/Tokyo"), ("Singapore", "Asia/Singapore"),
    ("Israel", "Asia/Jerusalem"), ("Turkey", "Europe/Istanbul"), ("Mitteleuropäische", "Europe/Berlin"),
    ("GMT", "Europe/London"), ("Moscow", "Europe/Moscow"), ("Russian", "Europe/Moscow"), ("FLE", "Europe/Kyiv"),
    ("GTB", "Europe/Bucharest"), ("Western European", "Europe/Lisbon"), ("Taipei", "Asia/Taipei"),
    ("Hong Kong", "Asia/Hong_Kong"), ("SE Asia", "Asia/Bangkok"), ("Arabian", "Asia/Dubai"), ("Gulf", "Asia/Dubai"),
    ("Arab", "Asia/Riyadh"), ("Pakistan", "Asia/Karachi"), ("Iran", "Asia/Tehran"), ("Egypt", "Africa/Cairo"),
    ("South Africa", "Africa/Johannesburg"), ("AUS Eastern", "Australia/Sydney"),
    ("Australian Eastern", "Australia/Sydney"), ("W. Australia", "Australia/Perth"),
    ("New Zealand", "Pacific/Auckland"), ("Atlantic", "America/Halifax"), ("Alaskan", "America/Anchorage"),
    ("Hawaiian", "Pacific/Honolulu"), ("US Mountain", "America/Phoenix"), ("E. South America", "America/Sao_Paulo"),
    ("Argentina", "America/Argentina/Buenos_Aires"),
];

/// Returns whether `byte` separates a zone from the other fields of its line.
pub(super) fn is_field_separator(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b',' | b';' | b'|' | b'"' | b'[' | b']' | b'(' | b')')
}

impl Cursor<'_> {
    /// Parses the zone at the cursor, in any form that `parse_zone` accepts or in one of this module.
    pub fn parse_lenient_zone(&mut self) -> Option<RawZone> {
        self.try_parse(Self::parse_suffixed_name)
            .or_else(|| self.try_parse(Self::parse_non_word_zone))
            .or_else(|| self.try_parse(Self::parse_bare_offset).map(RawZone::Offset))
            .or_else(|| self.try_parse(Self::parse_name_in_any_case))
    }

    /// Parses a whole field that `parse_zone` accepts, unless it is also an ordinary word.
    pub fn parse_non_word_zone(&mut self) -> Option<RawZone> {
        let zone = self.parse_spaced_zone().filter(|_| self.is_at_field_end())?;
        (!matches!(zone, RawZone::Abbreviation(name) if name.is_ordinary_word())).then_some(zone)
    }

    fn is_at_field_end(&self) -> bool {
        matches!(self.get_remaining_bytes(), [] | [b':' | b'.'] | [b':' | b'.', b' ', ..])
            || is_field_separator(&self.peek())
    }

    /// `Moscow Standard Time`. An unknown name is kept, so that the reply can quote it.
    fn parse_suffixed_name(&mut self) -> Option<RawZone> {
        let prefix = self.get_remaining_bytes().get(..MAX_LONG_NAME_BYTES).unwrap_or(self.get_remaining_bytes());
        let prefix = prefix.utf8_chunks().next()?.valid();
        let (name, suffix) =
            LONG_NAME_SUFFIXES.iter().find_map(|suffix| Some((prefix.split_once(suffix)?.0, suffix)))?;
        name.split(' ').all(|word| word.starts_with(char::is_uppercase)).then_some(())?;
        let mut lookahead = *self;
        let zone = find_alias(name).or_else(|| lookahead.parse_spaced_zone());
        self.offset += name.len() + suffix.len();
        Some(zone.unwrap_or(RawZone::Abbreviation(Abbreviation::from_long_name(name))))
    }

    /// `+1`, `-10`, `+530`, `+5.5`, `+ 01:00`; in milliseconds east of UTC.
    fn parse_bare_offset(&mut self) -> Option<i64> {
        let sign = self.parse_offset_sign()?;
        let has_space = self.take_byte(b" ").is_some();
        let hour_digit_count = if self.count_digits().is_multiple_of(2) { 2 } else { 1 };
        let hours = self.take_digits(hour_digit_count).filter(|hours| *hours <= 14)?;
        let has_colon = self.peek() == b':';
        let minutes = self
            .try_parse(Self::parse_offset_minutes)
            .or_else(|| self.take_literal(".75").map(|()| 45))
            .or_else(|| self.take_literal(".5").map(|()| 30));
        // In `10:15:00 - 3 rows` the dash is a separator.
        let is_offset = self.is_at_field_end() && (!has_space || sign > 0 && has_colon && minutes.is_some());
        is_offset.then(|| sign * (hours * HOUR + minutes.unwrap_or(0) * MINUTE))
    }

    /// `cet`, `gmt+1`, `europe/berlin`, `PT`, `МСК`.
    fn parse_name_in_any_case(&mut self) -> Option<RawZone> {
        let field = str::from_utf8(self.take_while(|byte| !is_field_separator(byte))).ok()?.trim_end_matches(':');
        let uppercase = field.get(..field.len().min(MAX_LONG_NAME_BYTES))?.to_uppercase();
        if let Some((_, minutes)) = RARE_ABBREVIATIONS.iter().find(|(name, _)| *name == uppercase) {
            return Some(RawZone::Offset(minutes * MINUTE));
        }
        if REGIONS
            .iter()
            .any(|region| field.get(..region.len()).is_some_and(|start| start.eq_ignore_ascii_case(region)))
        {
            return TimeZone::get(field).ok().map(RawZone::Named);
        }
        let is_alias = field.len() == 2 || field.ends_with("DT") || matches!(field, "Japan" | "Mitteleuropäische");
        let alias = is_alias.then(|| find_alias(field)).flatten();
        alias.or_else(|| Cursor::new(uppercase.as_bytes(), 0, RulesVersion::Current).parse_non_word_zone())
    }
}

fn find_alias(name: &str) -> Option<RawZone> {
    let (_, iana_name) = ALIASES.iter().find(|(alias, _)| *alias == name)?;
    TimeZone::get(iana_name).ok().map(RawZone::Named)
}
