//! The right side of a comparison, with each type that its text can have.

use std::net::IpAddr;

use super::Operator;
use super::parse::Expected;
use super::time_operand::TimeOperand;
use crate::field::DateValue;
use crate::field::name::fold_case;
use crate::field::notation::ParseResults;
use crate::field::quantity::Quantity;
use crate::lexer::level::{Level, is_level_key};

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Operand {
    pub text: String,
    /// `text` in upper case, for comparisons that ignore case.
    pub uppercase: String,
    pub kind: OperandKind,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum OperandKind {
    Text,
    /// Text that the selector asks to have ordered, as in `name >= text "m"`.
    OrderedText,
    /// An unquoted `true` or `false`, which also equals `t`, `Yes` and the like.
    Boolean(bool),
    Level(Level),
    /// `4xx`, with its first digit.
    StatusClass(u8),
    Quantity(Quantity),
    /// `10:00`, which is a duration or a time of day.
    Clock(Quantity, TimeOperand),
    Date(TimeOperand),
    /// A network in CIDR notation, with its prefix length.
    Network(IpAddr, u8),
}

impl Operand {
    /// Parses the operand of the field `name`. An operand that has no order is an error for `<` and `>`.
    pub fn parse(name: &str, operator: Operator, text: String, is_quoted: bool) -> Result<Self, Expected> {
        let kind = if operator == Operator::Contains {
            OperandKind::Text
        } else {
            infer_kind(name, operator, &text, is_quoted)
        };
        if kind == OperandKind::Text && operator != Operator::Contains {
            let is_ambiguous_date = matches!(DateValue::parse(&text), ParseResults::Ambiguous { .. });
            if is_ambiguous_date && operator.is_ordering() {
                return Err("a date as 2026-12-05, in which day and month cannot be confused");
            }
            if operator.is_ordering() && (!text.contains(|c: char| c.is_ascii_digit()) || text.contains('*')) {
                return Err("a number, size, duration, date, version or level, or text \"m\" for alphabetical order");
            }
        }
        if operator.is_ordering() && matches!(kind, OperandKind::Network(..)) {
            return Err("= or != before a network");
        }
        Ok(Self { uppercase: fold_case(&text).collect(), text, kind })
    }

    pub fn from_ordered_text(text: String) -> Self {
        Self { uppercase: fold_case(&text).collect(), text, kind: OperandKind::OrderedText }
    }
}

fn infer_kind(name: &str, operator: Operator, text: &str, is_quoted: bool) -> OperandKind {
    if let Some(level) = Level::from_name(text).filter(|_| name.rsplit('.').next().is_some_and(is_level_key)) {
        return OperandKind::Level(level);
    }
    if let Some(value) = text.to_ascii_lowercase().parse().ok().filter(|_| operator.is_equality() && !is_quoted) {
        return OperandKind::Boolean(value);
    }
    if let [digit @ b'0'..=b'9', b'x' | b'X', b'x' | b'X'] = text.as_bytes() {
        return OperandKind::StatusClass(digit - b'0');
    }
    if let Some((address, length)) = text.split_once('/')
        && let (Ok(address), Ok(length)) = (address.parse::<IpAddr>(), length.parse::<u8>())
        && length <= if address.is_ipv4() { 32 } else { 128 }
    {
        return OperandKind::Network(address, length);
    }
    // Quotes make a bare number text, so that `"1.10"` is a version. Integers have the same order either way.
    let is_text = is_quoted
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".,+-".contains(&byte))
        && (operator.is_equality() || text.contains('.') && !text.contains([',', '-']));
    // A selector has a decimal point wherever that is a possible reading.
    let quantity =
        Quantity::parse(text).resolve_with_any_convention().filter(|quantity| !is_text || quantity.unit.is_some());
    match (quantity, TimeOperand::parse(text)) {
        (Some(quantity), Some(time)) => OperandKind::Clock(quantity, time),
        (Some(quantity), None) => OperandKind::Quantity(quantity),
        (None, Some(time)) => OperandKind::Date(time),
        (None, None) => OperandKind::Text,
    }
}
