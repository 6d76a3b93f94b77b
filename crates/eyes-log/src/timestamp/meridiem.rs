//! The markers of the 12-hour clock that follow a time.

use super::cursor::Cursor;
use super::lenient_zone::is_field_separator;

/// Meridiem markers that follow the time, other than the English ones, and whether each means the afternoon.
const LOCAL_MERIDIEMS: [(&str, bool); 22] = [
    ("上午", false),
    ("下午", true),
    ("午前", false),
    ("午後", true),
    ("오전", false),
    ("오후", true),
    ("π.μ.", false),
    ("μ.μ.", true),
    ("πμ", false),
    ("μμ", true),
    ("ÖÖ", false),
    ("ÖS", true),
    ("ص", false),
    ("م", true),
    ("vorm.", false),
    ("nachm.", true),
    ("VORM.", false),
    ("NACHM.", true),
    ("dop.", false),
    ("odp.", true),
    ("ap.", false),
    ("ip.", true),
];

/// Meridiem markers that are rare or could be words of a message: the morning's, then the afternoon's.
const RARE_MERIDIEMS: [[&str; 2]; 13] = [
    ["AM", "PM"],
    ["SA", "CH"],
    ["PG", "PTG"],
    ["PD", "MD"],
    ["fm", "em"],
    ["vm.", "nm."],
    ["de.", "du."],
    ["дп", "пп"],
    ["पूर्वाह्न", "अपराह्न"],
    ["ก่อนเที่ยง", "หลังเที่ยง"],
    ["ق.ظ", "ب.ظ"],
    ["ق.ظ.", "ب.ظ."],
    ["לפנה״צ", "אחה״צ"],
];

impl Cursor<'_> {
    /// Returns whether the meridiem at the cursor means the afternoon.
    #[inline]
    pub fn parse_meridiem(&mut self) -> Option<bool> {
        // Java writes a narrow no-break space here.
        self.take_byte(b" ").map(drop).or_else(|| self.take_any_literal(&["\u{202f}", "\u{a0}"]));
        if !matches!(self.peek(), b'A' | b'P' | b'a' | b'p' | b'v' | b'V' | b'n' | b'N' | b'd' | b'o' | b'i' | 0x80..) {
            return None;
        }
        let is_afternoon = self.try_parse(Self::parse_english_meridiem).or_else(|| {
            let is_next = |(marker, _): &&(&str, bool)| {
                marker.as_bytes()[0] == self.peek() && self.get_remaining_bytes().starts_with(marker.as_bytes())
            };
            let &(marker, is_afternoon) = LOCAL_MERIDIEMS.iter().find(is_next)?;
            self.offset += marker.len();
            Some(is_afternoon)
        })?;
        // `am-server` is a host name, but `AM-0600` has an offset.
        let is_word_end = match self.get_remaining_bytes() {
            [b'-', ..] => { *self }.parse_zone().is_some(),
            [next, ..] => !next.is_ascii_alphanumeric() && !(0xC3..0xE2).contains(next) && *next < 0xE4,
            [] => true,
        };
        is_word_end.then_some(is_afternoon)
    }

    /// `PM`, `pm`, `p.m.` and the Spanish `p. m.`.
    pub fn parse_english_meridiem(&mut self) -> Option<bool> {
        let letter = self.take_byte(b"APap")?;
        self.take_any_literal(&["M", "m", ".m.", ". m.", ".\u{a0}m."])
            .or_else(|| if self.is_v1() { None } else { self.take_literal(".M.") })?;
        Some(letter.eq_ignore_ascii_case(&b'p'))
    }

    /// Returns whether the marker of `RARE_MERIDIEMS` after the cursor means the afternoon.
    pub fn parse_rare_meridiem(&mut self) -> Option<bool> {
        self.take_spaces();
        let marker = self.take_while(|byte| !is_field_separator(byte));
        let marker = marker.strip_suffix(b":").unwrap_or(marker);
        RARE_MERIDIEMS.as_flattened().iter().position(|known| known.as_bytes() == marker).map(|index| index % 2 == 1)
    }
}

/// An `hour` above 12 is already in the 24-hour clock.
pub(super) fn to_24_hour_clock(hour: i64, is_afternoon: bool) -> i64 {
    if hour > 12 { hour } else { hour % 12 + 12 * i64::from(is_afternoon) }
}
