//! The constraints of a statement that the scanning threads apply.
//!
//! A filter only saves work: SQLite checks every row again. So it drops a row only if SQLite certainly would, and
//! passes whatever depends on SQLite's conversions between numbers and text.

use std::cmp::Ordering;
use std::ops::RangeInclusive;
use std::sync::Arc;

use eyes_mask::SearchPattern;
use jiff::tz::TimeZone;
use rusqlite::types::{Value, ValueRef};

use crate::collation::{Collation, parse_time};

const HOUR_MILLIS: i64 = 3_600_000;
/// A longer `IN` list is left to SQLite, which indexes it.
pub const MAX_LIST_LENGTH: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Debug, Clone)]
pub struct Filter {
    /// An index into the schema's columns.
    pub column: usize,
    pub test: Test,
}

#[derive(Debug, Clone)]
pub enum Test {
    NotNull,
    /// The comparison holds for one of the operands.
    Compare(Operator, Collation, Vec<Value>),
    /// The text contains the literal part of a `LIKE` pattern.
    Contains(regex::bytes::Regex),
    Matches(Arc<SearchPattern>),
}

impl Test {
    /// Returns the test for the longest run of `pattern` that has no wildcard.
    pub fn from_like_pattern(pattern: &str) -> Option<Self> {
        let literal =
            pattern.split(['%', '_']).max_by_key(|literal| literal.len()).filter(|literal| !literal.is_empty())?;
        regex::bytes::RegexBuilder::new(&regex::escape(literal)).case_insensitive(true).build().ok().map(Self::Contains)
    }

    /// Returns `false` only if `value` certainly fails the constraint.
    #[inline]
    pub fn may_accept(&self, value: ValueRef<'_>, zone: &TimeZone) -> bool {
        match (self, value) {
            (_, ValueRef::Null) => false,
            (Self::Compare(operator, collation, operands), _) => operands.iter().any(|operand| {
                compare_values(value, operand, *collation, zone).is_none_or(|order| operator.accepts_ordering(order))
            }),
            (Self::Contains(literal), ValueRef::Text(text)) => literal.is_match(text),
            (Self::Matches(pattern), ValueRef::Text(_)) => value.as_str().is_ok_and(|text| pattern.is_match(text)),
            _ => true,
        }
    }

    /// Returns a range that holds every timestamp that this test on the `time` column accepts.
    pub fn to_millis_range(&self, zone: &TimeZone) -> Option<RangeInclusive<i64>> {
        let Self::Compare(operator, Collation::Time, operands) = self else { return None };
        let [Value::Text(text)] = &operands[..] else { return None };
        let millis = zone.to_timestamp(parse_time(text, zone)?).ok()?.as_millisecond();
        // Local time runs backwards when daylight saving time ends.
        let margin = if zone.to_fixed_offset().is_ok() { 1 } else { 2 * HOUR_MILLIS };
        match operator {
            Operator::Equal => Some(millis - margin..=millis + margin),
            Operator::Less | Operator::LessOrEqual => Some(i64::MIN..=millis + margin),
            Operator::Greater | Operator::GreaterOrEqual => Some(millis - margin..=i64::MAX),
            Operator::NotEqual => None,
        }
    }
}

impl Operator {
    fn accepts_ordering(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        }
    }
}

/// Returns the order of two values of the same type, or `None` if SQLite must decide.
#[inline]
fn compare_values(value: ValueRef<'_>, operand: &Value, collation: Collation, zone: &TimeZone) -> Option<Ordering> {
    match (value, operand) {
        (ValueRef::Integer(own), Value::Integer(other)) => Some(own.cmp(other)),
        (ValueRef::Real(own), Value::Real(other)) => own.partial_cmp(other),
        (ValueRef::Integer(own), Value::Real(other)) => convert_to_exact_float(own)?.partial_cmp(other),
        (ValueRef::Real(own), Value::Integer(other)) => own.partial_cmp(&convert_to_exact_float(*other)?),
        (ValueRef::Text(own), Value::Text(other)) if collation == Collation::Binary => Some(own.cmp(other.as_bytes())),
        (ValueRef::Text(_), Value::Text(other)) => Some(collation.compare_texts(value.as_str().ok()?, other, zone)),
        _ => None,
    }
}

fn convert_to_exact_float(integer: i64) -> Option<f64> {
    (integer.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS).then_some(integer as f64)
}
