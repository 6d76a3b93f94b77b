//! The types of columns, and the conversion of a value to its column's type.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::field::date::DateValue;
use crate::field::name::FieldName;
use crate::field::notation::{Convention, Notation, ParseResults};
use crate::field::quantity::{Quantity, Spelling, parse_short_integer};
use crate::field::suffix::{Measure, split_label};
use crate::field::text::{FieldSource, FieldText};
use crate::lexer::unit::{Dimension, find_unit_suffix};

/// Placeholders that say a value is missing. They are not evidence against a column's type.
const MISSING_MARKERS: [&str; 11] = ["n/a", "na", "#n/a", "nan", "none", "nil", "<nil>", "\\n", "?", "--", "—"];

/// The type of a column.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ValueKind {
    Number,
    /// In bytes.
    Size,
    /// In seconds.
    Duration,
    Date,
    /// Text that is `true` or `false`.
    Boolean,
    /// A JSON object or array.
    Json,
    Text,
}

impl ValueKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Number => "number",
            Self::Size => "bytes",
            Self::Duration => "seconds",
            Self::Date => "date",
            Self::Boolean => "boolean",
            Self::Json => "json",
            Self::Text => "text",
        }
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Number | Self::Size | Self::Duration)
    }
}

/// A typed value of a field.
#[derive(Debug, Clone, PartialEq)]
pub enum Value<'a> {
    Null,
    Integer(i64),
    Real(f64),
    Date(DateValue),
    Text(Cow<'a, str>),
}

/// The result of converting a value to its column's type.
#[derive(Debug, Clone, PartialEq)]
pub struct Conversion<'a> {
    /// `None` if the text is not a value of the column's type.
    pub value: Option<Value<'a>>,
    /// Whether a column type inferred from all values, not from a sample, might convert this one differently.
    pub depends_on_sample: bool,
    pub currency: Option<&'static str>,
}

/// A column's type, with the conventions by which the values of one file are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ColumnType {
    pub kind: ValueKind,
    pub(super) notation: Notation,
    /// Whether `notation` rests on values that show it, rather than on a default.
    pub(super) has_decimal_evidence: bool,
    /// Whether a number is taken as written, without its label.
    pub(super) is_labelled: bool,
}

impl ColumnType {
    /// Returns the type that reads the numbers of a column such as `9.5 kg`, without their labels.
    pub fn to_labelled_number(self) -> Self {
        Self { kind: ValueKind::Number, is_labelled: true, ..self }
    }

    /// Returns whether the column's decimal mark is known to be a comma.
    pub fn has_decimal_comma(&self) -> bool {
        self.notation.decimal_mark == Some(Convention::European)
    }

    /// Returns whether both types convert every value alike.
    pub fn has_same_conversion(&self, other: &Self) -> bool {
        self.kind == other.kind
            && (self.notation == other.notation || !self.kind.is_numeric() && self.kind != ValueKind::Date)
    }

    /// Converts a value of the field `name` to this type.
    #[inline]
    pub fn convert_value<'a>(&self, name: &FieldName, value: &FieldText<'a>) -> Conversion<'a> {
        // Most values are integers with no unit, or text that needs no decoding.
        let plain_value = match self.kind {
            ValueKind::Number | ValueKind::Size if !matches!(value.raw.as_bytes(), [b'0', _, ..]) => {
                parse_short_integer(value.raw)
                    .filter(|_| find_unit_suffix(value.following).is_none())
                    .map(Value::Integer)
            }
            ValueKind::Text if value.is_verbatim_ascii() => Some(Value::Text(value.raw.into())),
            _ => None,
        };
        match plain_value {
            Some(_) => Conversion { value: plain_value, depends_on_sample: false, currency: None },
            None => self.decode_and_convert_value(name, value),
        }
    }

    fn decode_and_convert_value<'a>(&self, name: &FieldName, value: &FieldText<'a>) -> Conversion<'a> {
        let text = value.decode_value();
        let is_typed = self.kind.is_numeric() || self.kind == ValueKind::Date;
        if value.is_null() || is_typed && is_null_marker(&text) {
            return Conversion { value: Some(Value::Null), depends_on_sample: false, currency: None };
        } else if !is_typed {
            // macOS writes `ü` as two characters, and nobody types it so.
            let text = if text.is_ascii() || is_nfc(&text) { text } else { text.nfc().collect() };
            return Conversion { value: Some(Value::Text(text)), depends_on_sample: false, currency: None };
        } else if self.kind == ValueKind::Date {
            let date = DateValue::parse(&text)
                .resolve_value(self.notation.date_order)
                .or_else(|| parse_serial_date(name, value, &text));
            return Conversion {
                value: date.map(Value::Date),
                depends_on_sample: date.is_none() && !is_missing_marker(&text),
                currency: None,
            };
        }
        let parsed = match self.is_labelled {
            true => split_label(&text).map_or(ParseResults::Invalid, |(number, _)| number),
            false => parse_measurement(name, &text, value.following),
        };
        let measure = self.notation.has_magnitudes.then_some(Measure::Count);
        let quantity = parsed.resolve_value(self.notation.decimal_mark).map(|quantity| quantity.apply_measure(measure));
        let may_be_billions =
            name.measure.is_none() && quantity.is_some_and(|own| own.spelling == Spelling::Letter(b'B'));
        let number = quantity.and_then(|quantity| self.convert_quantity(name, quantity));
        let is_guess = matches!(parsed, ParseResults::Ambiguous { .. }) && !self.has_decimal_evidence;
        Conversion {
            depends_on_sample: is_guess
                || may_be_billions
                || is_code(&text)
                || number.is_none() && !is_missing_marker(&text),
            value: number,
            currency: quantity.and_then(|quantity| quantity.currency),
        }
    }

    fn convert_quantity(&self, name: &FieldName, quantity: Quantity) -> Option<Value<'static>> {
        let number = match (self.kind, quantity.unit, name.unit) {
            (ValueKind::Number, own, named) if own.is_none() || own == named => None,
            // A field whose name states a unit stays in that unit.
            (ValueKind::Number, Some(own), Some(named)) if own.dimension == named.dimension => {
                Some(quantity.number * (own.factor / named.factor))
            }
            (ValueKind::Size, None, _) => None,
            (ValueKind::Duration, None, _) if quantity.number == 0.0 => None,
            (ValueKind::Size, Some(own), _) if own.dimension == Dimension::Bytes => {
                Some(quantity.to_base_unit().round())
            }
            (ValueKind::Duration, Some(own), _) if own.dimension == Dimension::Seconds => {
                return Some(Value::Real(quantity.to_base_unit()));
            }
            _ => return None,
        };
        Some(match (number, quantity.integer.and_then(|integer| i64::try_from(integer).ok())) {
            (Some(number), _) if number.fract() == 0.0 && number.abs() < 9e18 => Value::Integer(number as i64),
            (Some(number), _) => Value::Real(number),
            (None, Some(integer)) => Value::Integer(integer),
            (None, None) => Value::Real(quantity.number),
        })
    }
}

/// Parses a value as a quantity, except for a time of day and a hexadecimal code, which are shown as written.
pub(super) fn parse_measurement(name: &FieldName, text: &str, following: &str) -> ParseResults<Quantity> {
    if text.starts_with("0x") || !name.implies_duration && text.bytes().take(4).any(|byte| byte == b':') {
        return ParseResults::Invalid;
    }
    let following = if name.standard.is_some() && name.unit.is_some() { "" } else { following };
    Quantity::parse_in_context(text, following, None).map(|quantity| quantity.apply_measure(name.measure))
}

/// Parses `text`, the decoded `value`, as a spreadsheet's serial date, if it is a cell of a column that is named as a date.
pub(super) fn parse_serial_date(name: &FieldName, value: &FieldText<'_>, text: &str) -> Option<DateValue> {
    (name.implies_date && value.source == FieldSource::Column).then(|| DateValue::parse_serial_number(text))?
}

/// Returns whether `text` says that there is no value, so that no comparison is expected to hold.
pub(crate) fn is_null_marker(text: &str) -> bool {
    matches!(text, "" | "-" | "null" | "NULL")
}

pub(super) fn is_missing_marker(text: &str) -> bool {
    MISSING_MARKERS.iter().any(|marker| marker.eq_ignore_ascii_case(text))
}

/// Returns whether `text` is an integer that would change as a 64-bit number: `01234`, 20 digits, or a phone
/// number with its `+`.
pub(super) fn is_code(text: &str) -> bool {
    if let Some(digits) = text.strip_prefix('+') {
        return (10..=15).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit());
    }
    let is_zero_padded = text.len() > 1 && text.starts_with('0') && text.bytes().any(|byte| byte != b'0');
    (is_zero_padded || text.len() > 18 && text.parse::<i64>().is_err())
        && text.bytes().all(|byte| byte.is_ascii_digit())
}
