//! The zone of a timestamp: an offset, an abbreviation, an IANA name or a Windows name.

use jiff::tz::TimeZone;

use super::cursor::Cursor;
use super::{HOUR, MINUTE};

#[derive(Debug, Clone, PartialEq)]
pub(super) enum RawZone {
    /// Milliseconds east of UTC.
    Offset(i64),
    Abbreviation(Abbreviation),
    Named(TimeZone),
}

impl RawZone {
    pub const UTC: Self = Self::Offset(0);

    /// Accepts an unknown abbreviation too, for a position where only a zone can occur.
    pub fn from_any_name(name: &[u8]) -> Option<Self> {
        Abbreviation::new(name).map(Self::Abbreviation)
    }
}

const MAX_ABBREVIATION_BYTES: usize = 5;
const MAX_NAME_BYTES: usize = 15;

/// An abbreviation of three to five capitals, or the start of an unknown name, padded with zero bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Abbreviation([u8; MAX_NAME_BYTES]);

impl Abbreviation {
    pub fn new(name: &[u8]) -> Option<Self> {
        (3..=MAX_ABBREVIATION_BYTES).contains(&name.len()).then(|| Self::from_bytes(name))
    }

    /// Keeps as much of `name` as fits, for a zone whose offset is unknown.
    pub fn from_long_name(name: &str) -> Self {
        Self::from_bytes(&name.as_bytes()[..name.floor_char_boundary(MAX_NAME_BYTES)])
    }

    fn from_bytes(name: &[u8]) -> Self {
        let mut padded = [0; MAX_NAME_BYTES];
        padded[..name.len()].copy_from_slice(name);
        Self(padded)
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default().trim_end_matches('\0')
    }

    /// Whether it is also an ordinary word or acronym, with which a message may start.
    pub fn is_ordinary_word(&self) -> bool {
        matches!(
            self.as_str(),
            "ART" | "AST" | "CAT" | "COT" | "EAT" | "MET" | "PET" | "SST" | "VET" | "WEST" | "WET" | "WIT"
        )
    }

    /// The offsets that it can mean, in minutes east of UTC. Empty if it is unknown.
    pub fn get_offsets(&self) -> &'static [i16] {
        match &self.0[..MAX_ABBREVIATION_BYTES] {
            b"UTC\0\0" | b"GMT\0\0" | b"WET\0\0" => &[0],
            b"CET\0\0" | b"WEST\0" | b"MEZ\0\0" | b"MET\0\0" | b"WAT\0\0" => &[60],
            b"CEST\0" | b"EET\0\0" | b"MESZ\0" | b"MEST\0" | b"SAST\0" | b"CAT\0\0" | b"OEZ\0\0" => &[120],
            b"EEST\0" | b"MSK\0\0" | b"EAT\0\0" | b"IDT\0\0" | b"TRT\0\0" | b"OESZ\0" => &[180],
            b"IRST\0" => &[210],
            b"MSD\0\0" | b"AZT\0\0" | b"SAMT\0" => &[240],
            b"PKT\0\0" | b"UZT\0\0" | b"YEKT\0" => &[300],
            b"NPT\0\0" => &[345],
            b"BDT\0\0" | b"OMST\0" => &[360],
            b"MMT\0\0" => &[390],
            b"WIB\0\0" | b"ICT\0\0" | b"KRAT\0" | b"NOVT\0" => &[420],
            b"HKT\0\0" | b"SGT\0\0" | b"AWST\0" | b"WITA\0" | b"MYT\0\0" | b"PHT\0\0" | b"IRKT\0" => &[480],
            b"JST\0\0" | b"KST\0\0" | b"WIT\0\0" => &[540],
            b"ACST\0" => &[570],
            b"AEST\0" | b"VLAT\0" => &[600],
            b"ACDT\0" => &[630],
            b"AEDT\0" => &[660],
            b"NZST\0" => &[720],
            b"NZDT\0" => &[780],
            b"BRST\0" => &[-120],
            b"NDT\0\0" => &[-150],
            b"BRT\0\0" | b"ART\0\0" | b"ADT\0\0" | b"UYT\0\0" | b"CLST\0" => &[-180],
            b"NST\0\0" => &[-210],
            b"EDT\0\0" | b"CLT\0\0" | b"VET\0\0" => &[-240],
            b"EST\0\0" | b"CDT\0\0" | b"COT\0\0" | b"PET\0\0" => &[-300],
            b"MDT\0\0" => &[-360],
            b"MST\0\0" | b"PDT\0\0" => &[-420],
            b"PST\0\0" | b"AKDT\0" => &[-480],
            b"AKST\0" | b"HDT\0\0" => &[-540],
            b"HST\0\0" => &[-600],
            b"CST\0\0" => &[-360, -300, 480],
            b"IST\0\0" => &[60, 120, 330],
            b"BST\0\0" => &[60, 360],
            b"AST\0\0" => &[-240, 180],
            b"GST\0\0" => &[-120, 240],
            b"SST\0\0" => &[-660, 480],
            _ => &[],
        }
    }

    /// Its offset in milliseconds east of UTC, if it has exactly one meaning.
    pub fn find_unique_offset(&self) -> Option<i64> {
        if let [minutes] = self.get_offsets() { Some(i64::from(*minutes) * MINUTE) } else { None }
    }
}

/// Zone names as Windows and JavaScript spell them out, without `Standard Time`. Windows uses that suffix all year.
const LONG_NAMES: [(&str, &str); 17] = [
    ("Coordinated Universal", "UTC"),
    ("Greenwich Mean", "UTC"),
    ("British", "Europe/London"),
    ("Central European", "Europe/Berlin"),
    ("Central Europe", "Europe/Berlin"),
    ("W. Europe", "Europe/Berlin"),
    ("Romance", "Europe/Paris"),
    ("Eastern European", "Europe/Helsinki"),
    ("India", "Asia/Kolkata"),
    ("China", "Asia/Shanghai"),
    ("Japan", "Asia/Tokyo"),
    ("Tokyo", "Asia/Tokyo"),
    ("Korea", "Asia/Seoul"),
    ("Eastern", "America/New_York"),
    ("Central", "America/Chicago"),
    ("Mountain", "America/Denver"),
    ("Pacific", "America/Los_Angeles"),
];

pub(super) const REGIONS: [&str; 14] = [
    "Africa/",
    "America/",
    "Antarctica/",
    "Asia/",
    "Atlantic/",
    "Australia/",
    "Brazil/",
    "Canada/",
    "Etc/",
    "Europe/",
    "Indian/",
    "Mexico/",
    "Pacific/",
    "US/",
];

/// How a zone is separated from the time. The further apart, the more an offset must look like one.
#[derive(Clone, Copy, PartialEq)]
enum Separation {
    /// No separator, or a zone name.
    Adjacent,
    Space,
    /// Brackets, or the delimiter of a column.
    Punctuation,
}

impl Cursor<'_> {
    /// Parses the zone that follows a time.
    #[inline]
    pub fn parse_zone(&mut self) -> Option<RawZone> {
        // Most lines end their timestamp with `Z`, or continue with a level or a message.
        match self.get_remaining_bytes() {
            [b'Z', ..] => return self.take_byte(b"Z").map(|_| RawZone::UTC),
            [b'z'] | [b'z', ..=b'/' | b']', ..] => return self.take_byte(b"z").map(|_| RawZone::UTC),
            [] | [b' ', b'0'..=b'9' | b'a'..=b't' | b'v'..=b'z', ..] => return None,
            // An abbreviation of four letters ends with one of the excluded ones. `INFO` and `ERROR` do not.
            [b' ', b'A'..=b'Z', b'A'..=b'Z', b'A'..=b'Z', b'B'..=b'S' | b'U'..=b'Y', ..] => return None,
            _ => {}
        }
        let start = self.offset;
        let separator = self
            .take_while(|byte| matches!(byte, b' ' | b'\t' | b',' | b';' | b'|' | b'"' | b'_' | b']' | b'[' | b'('));
        let name_separator = self.try_parse(|cursor| {
            cursor.take_any_literal(&["- ", "-", "/", "<"]).filter(|()| cursor.peek().is_ascii_uppercase())
        });
        if name_separator.is_some() {
            return self.parse_zone_text(Separation::Punctuation);
        }
        let separation = match separator {
            [] => Separation::Adjacent,
            [b' '] | [b' ', b' '] => Separation::Space,
            _ => Separation::Punctuation,
        };
        let zone = self.parse_zone_text(separation)?;
        let closing = match separator.last() {
            Some(b'[') => b']',
            Some(b'(') => b')',
            _ if separation == Separation::Punctuation => {
                return matches!(self.peek(), 0 | b' ' | b'\t' | b',' | b';' | b'|' | b'"' | b']').then_some(zone);
            }
            _ => return Some(zone),
        };
        (self.peek() == closing).then_some(())?;
        // In `[10:00:00] [UTC]` the outer brackets stay outside the timestamp.
        self.offset += usize::from(self.line[start] != b']');
        Some(zone)
    }

    /// Parses the zone at the cursor, as if a space separated it from the time.
    pub fn parse_spaced_zone(&mut self) -> Option<RawZone> {
        self.parse_zone_text(Separation::Space)
    }

    fn parse_zone_text(&mut self, separation: Separation) -> Option<RawZone> {
        match self.get_remaining_bytes() {
            [b'+' | b'-' | b'\\' | b'%' | 0xE2, ..] => self.parse_offset(separation).map(RawZone::Offset),
            [b'Z'] | [b'Z', b' ' | b']' | b')', ..] => self.take_byte(b"Z").map(|_| RawZone::UTC),
            [b'A'..=b'Z', b'a'..=b'z' | b'.', ..] | [b'U', b'S', b'/', ..] => self.parse_zone_name(),
            [b'A'..=b'Z', ..] => self.parse_abbreviation(),
            [b'u', b't', b'c'] | [b'u', b't', b'c', b' ' | b']' | b')', ..] => {
                self.take_literal("utc").map(|()| RawZone::UTC)
            }
            _ => None,
        }
    }

    /// `CET`, `GMT+1`, `UTC -06:00`, `IST+0530`.
    fn parse_abbreviation(&mut self) -> Option<RawZone> {
        let name = Abbreviation::new(self.take_uppercase_letters())?;
        if name.get_offsets().is_empty() || self.peek().is_ascii_alphanumeric() || self.peek() == b'_' {
            return None;
        }
        // Windows calls the zone of London `GMT Standard Time`, also in summer.
        if self.get_remaining_bytes().starts_with(b" Standard Time") {
            return None;
        }
        let offset = self.try_parse(|cursor| match cursor.take_byte(b" ") {
            Some(_) if matches!(name.as_str(), "UTC" | "GMT") && cursor.peek() == b'+' => {
                cursor.parse_offset(Separation::Adjacent)
            }
            Some(_) => cursor.parse_offset(Separation::Space),
            None => cursor.parse_offset(Separation::Adjacent),
        });
        Some(offset.map_or(RawZone::Abbreviation(name), RawZone::Offset))
    }

    /// `Europe/Berlin` or `Pacific Standard Time`.
    fn parse_zone_name(&mut self) -> Option<RawZone> {
        let remaining = self.get_remaining_bytes();
        let word_length = remaining.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
        match remaining[word_length..] {
            [b'/', ..] => {
                REGIONS.iter().find(|region| remaining.starts_with(region.as_bytes()))?;
                let name = self.take_while(|byte| byte.is_ascii_alphanumeric() || b"/_-+".contains(byte));
                TimeZone::get(str::from_utf8(name).ok()?).ok().map(RawZone::Named)
            }
            // PHP escapes the slashes of a JSON string.
            [b'\\', b'/', ..] => {
                let escaped = self.take_while(|byte| byte.is_ascii_alphanumeric() || b"\\/_-+".contains(byte));
                let name = str::from_utf8(escaped).ok()?.replace('\\', "");
                Cursor::new(name.as_bytes(), 0, self.rules).parse_zone_name()
            }
            [b' ', b'D' | b'E' | b'M' | b'S' | b'U', b'a'..=b'z', ..] | [b'.', b' ', b'E', ..] => {
                let (_, zone) = LONG_NAMES.iter().find(|(name, _)| self.take_literal(name).is_some())?;
                self.take_any_literal(&[" Standard", " Daylight", " Summer"]);
                self.take_literal(" Time")?;
                TimeZone::get(zone).ok().map(RawZone::Named)
            }
            _ => None,
        }
    }

    /// `+02:00`, `-0600`, `+03`; in milliseconds east of UTC.
    fn parse_offset(&mut self, separation: Separation) -> Option<i64> {
        let before = &self.line[..self.offset];
        let follows_name = matches!(before, [.., b'A'..=b'Z' | b'a'..=b'z'])
            || separation == Separation::Adjacent && matches!(before, [.., b'C' | b'T', b' ']);
        let sign = self.parse_offset_sign()?;
        if follows_name && sign > 0 {
            self.take_byte(b" ");
        }
        let is_padded = self.count_digits() != 1 && !(follows_name && self.count_digits() == 3);
        let hours = self.take_digits(if is_padded { 2 } else { 1 }).filter(|hours| *hours <= 14)?;
        let has_colon = self.peek() == b':';
        let minutes = self.try_parse(Self::parse_offset_minutes);
        if has_colon && minutes.is_some() {
            self.take_literal(":00");
        }
        let is_zero_padded = is_padded && hours < 10;
        let is_zone = match (separation, self.get_remaining_bytes()) {
            (_, [b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z', ..] | [b'.' | b':', b'0'..=b'9', ..]) => false,
            _ if minutes.is_some() && has_colon || is_zero_padded => true,
            (Separation::Adjacent, _) => is_padded || follows_name,
            (Separation::Punctuation, _) => is_padded && minutes.is_some() && sign > 0,
            // `10:15:00 -12 degrees` has no zone, but `10:15:00 -10 [41]` and `10:15:00 -10 2026` have.
            (Separation::Space, [b' ', b'a'..=b'z', ..]) => is_padded && (sign > 0 || minutes.is_some()),
            (Separation::Space, _) => is_padded,
        };
        is_zone.then(|| sign * (hours * HOUR + minutes.unwrap_or(0) * MINUTE))
    }

    /// Returns 1 or -1. JSON and URL encoders escape the plus sign, and word processors replace the minus sign.
    pub fn parse_offset_sign(&mut self) -> Option<i64> {
        match self.take_byte(b"+-") {
            Some(b'+') => Some(1),
            Some(_) => Some(-1),
            None if self.take_any_literal(&["\\u002B", "\\u002b", "%2B", "%2b"]).is_some() => Some(1),
            // An en dash directly after a time starts the end of a range.
            None if matches!(self.line[..self.offset], [.., b' ' | b'A'..=b'Z'])
                && self.take_literal("\u{2013}").is_some() =>
            {
                Some(-1)
            }
            None => self.take_literal("\u{2212}").map(|()| -1),
        }
    }

    pub fn parse_offset_minutes(&mut self) -> Option<i64> {
        self.take_byte(b":");
        self.take_digits(2).filter(|minutes| matches!(minutes, 0 | 30 | 45))
    }
}
