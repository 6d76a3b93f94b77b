//! Collations that make comparisons of times, levels, booleans and versions independent of how a literal spells them.

use std::borrow::Cow;
use std::cmp::Ordering;

use eyes_log::field::{DateValue, Level, compare_versions, parse_boolean, parse_labelled_number};
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

/// The value of each part that an ISO 8601 text leaves out.
const TIME_PADDING: &[u8] = b"0000-01-01T00:00:00.000000000";
pub const DATE_LENGTH: usize = "2026-12-05".len();

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Collation {
    Binary,
    /// `2026-12-05 10:00` equals `2026-12-05T10:00:00`, and an offset is converted to the job's zone.
    Time,
    /// `WARN` equals `warning`, which is less than `error`.
    Level,
    /// `true` equals `Yes` and `1`, which is what SQL's `TRUE` becomes.
    Boolean,
    /// Texts are ordered by their numbers, and only identical ones are equal.
    Numeric(NumericOrder),
    /// As `Numeric`, but `1.9` equals `v1.9.0`, and `5kg` equals `5.0 kg`.
    Bound(NumericOrder),
}

/// An order of texts by their numbers. A text with no number comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NumericOrder {
    /// `1.9.2` is less than `1.10.0`.
    Version,
    /// `9.5 kg` is less than `1,200 kg`.
    DecimalPoint,
    /// `9,5 kg` is less than `1.200 kg`.
    DecimalComma,
}

impl Collation {
    pub const CUSTOM: [Self; 9] = [
        Self::Time,
        Self::Level,
        Self::Boolean,
        Self::Numeric(NumericOrder::Version),
        Self::Numeric(NumericOrder::DecimalPoint),
        Self::Numeric(NumericOrder::DecimalComma),
        Self::Bound(NumericOrder::Version),
        Self::Bound(NumericOrder::DecimalPoint),
        Self::Bound(NumericOrder::DecimalComma),
    ];

    /// Returns whether only identical texts are equal, so that a hash table finds all equal ones.
    pub fn has_binary_equality(self) -> bool {
        matches!(self, Self::Binary | Self::Numeric(_))
    }

    /// Returns its name in SQL, which must have six letters. `Column::format_definition` gives the reason.
    pub fn name(self) -> &'static str {
        match self {
            Self::Binary => "BINARY",
            Self::Time => "c_time",
            Self::Level => "c_rank",
            Self::Boolean => "c_bool",
            Self::Numeric(NumericOrder::Version) => "c_vers",
            Self::Numeric(NumericOrder::DecimalPoint) => "c_dpnt",
            Self::Numeric(NumericOrder::DecimalComma) => "c_dcom",
            Self::Bound(NumericOrder::Version) => "b_vers",
            Self::Bound(NumericOrder::DecimalPoint) => "b_dpnt",
            Self::Bound(NumericOrder::DecimalComma) => "b_dcom",
        }
    }

    /// Orders `left` and `right` by this collation. `zone` applies to times.
    pub fn compare_texts(self, left: &str, right: &str, zone: &TimeZone) -> Ordering {
        match self {
            _ if left == right => Ordering::Equal,
            Self::Binary => left.cmp(right),
            Self::Time if left.len() == right.len() && is_iso_form_equal(left.as_bytes(), right.as_bytes()) => {
                left.cmp(right)
            }
            Self::Time => {
                compare_padded_text(normalize_time(left, zone).as_bytes(), normalize_time(right, zone).as_bytes())
            }
            Self::Level => Level::from_value(left).ok_or(left).cmp(&Level::from_value(right).ok_or(right)),
            Self::Boolean => parse_boolean(left).ok_or(left).cmp(&parse_boolean(right).ok_or(right)),
            Self::Numeric(order) => order.compare_texts(left, right).then_with(|| left.cmp(right)),
            Self::Bound(order) => order.compare_texts(left, right),
        }
    }
}

impl NumericOrder {
    fn compare_texts(self, left: &str, right: &str) -> Ordering {
        if self == Self::Version {
            return match [left, right].map(get_version_prefix) {
                [None, None] => left.cmp(right),
                [own, other] => own.cmp(&other).then_with(|| compare_versions(left, right)),
            };
        }
        match [left, right].map(|text| parse_labelled_number(text, self == Self::DecimalComma)) {
            [None, None] => left.cmp(right),
            [own, other] => own.partial_cmp(&other).unwrap_or(Ordering::Equal),
        }
    }
}

/// Returns the text before the first digit, without the `v` of `v1.2`, or `None` if there is no digit.
fn get_version_prefix(text: &str) -> Option<&str> {
    text.find(|c: char| c.is_ascii_digit()).map(|length| text[..length].trim_end_matches(['v', 'V']))
}

/// Returns whether `text` is a prefix of the form of `TIME_PADDING`, with `T` or a space after the date.
pub fn is_local_iso(text: &[u8]) -> bool {
    text.len() <= TIME_PADDING.len()
        // With no early exit, the loop is vectorised.
        && text.iter().zip(TIME_PADDING).fold(true, |is_iso, (&byte, &padding)| {
            let is_digit = byte.is_ascii_digit() & padding.is_ascii_digit();
            is_iso & ((byte == padding) | is_digit | (byte == b' ') & (padding == b'T'))
        })
}

fn is_iso_form_equal(left: &[u8], right: &[u8]) -> bool {
    left.get(DATE_LENGTH) == right.get(DATE_LENGTH) && is_local_iso(left) && is_local_iso(right)
}

fn normalize_time<'a>(text: &'a str, zone: &TimeZone) -> Cow<'a, str> {
    match (!is_local_iso(text.as_bytes())).then(|| DateValue::parse_unambiguous_date(text)).flatten() {
        Some(date) => date.to_datetime(zone).to_string().into(),
        None => text.into(),
    }
}

fn compare_padded_text(left: &[u8], right: &[u8]) -> Ordering {
    pad_time(left).cmp(pad_time(right))
}

fn pad_time(text: &[u8]) -> impl Iterator<Item = u8> {
    let is_time_of_day = text.get(2) == Some(&b':');
    let padding = TIME_PADDING.iter().skip(text.len() + if is_time_of_day { DATE_LENGTH + 1 } else { 0 });
    text.iter().chain(padding).map(|&byte| if byte == b' ' { b'T' } else { byte })
}

/// Parses a text as the `Time` collation reads it. Returns `None` if it is not a date.
pub fn parse_time(text: &str, zone: &TimeZone) -> Option<DateTime> {
    let normalized = normalize_time(text, zone);
    let is_date = normalized.len() >= "2026".len() && is_local_iso(normalized.as_bytes());
    is_date.then(|| String::from_utf8(pad_time(normalized.as_bytes()).collect()).ok()?.parse().ok())?
}
