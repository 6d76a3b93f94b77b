//! Compares one value with one operand. The result is true, false, or the reason why it cannot be known.

use std::net::{IpAddr, SocketAddr};

use jiff::tz::TimeZone;

use super::operand::{Operand, OperandKind};
use super::text_match::{compare_in_natural_order, compare_numbered_operand, contains_text, matches_pattern};
use super::time_operand::TimeOperand;
use super::values::{FieldEntry, TypedValue};
use super::{Field, Operator};
use crate::field::notation::{Convention, Notation, ParseResults};
use crate::field::quantity::Quantity;
use crate::field::suffix::{Measure, split_label};
use crate::field::{is_null_marker, parse_boolean};
use crate::lexer::unit::Dimension;

/// Why a value cannot be compared with an operand.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Incomparable {
    NotNumber,
    NotDate,
    NotLevel,
    OtherForm,
    NoUnit,
    UnknownUnit,
    OtherUnit,
    OtherCurrency,
    AmbiguousDecimalMark,
    AmbiguousDateOrder,
    AmbiguousClock,
    AmbiguousVersion,
    MalformedRow,
    TotalRow,
    RangeOperand,
    NoTimestamp,
    UnknownTimestamp,
    NoDate,
}

pub(super) type Comparison = Result<bool, Incomparable>;

/// A value with all that is needed to compare it.
pub(super) struct ComparedValue<'a> {
    pub value: &'a TypedValue,
    /// The buffer that the ranges of `value` index.
    pub buffer: &'a str,
    pub entry: &'a FieldEntry,
    pub notation: Notation,
    pub zone: &'a TimeZone,
}

impl ComparedValue<'_> {
    pub fn text(&self) -> &str {
        &self.buffer[self.value.text.clone()]
    }

    /// Returns the decoded text and, if it differs, the text as written, both in upper case.
    pub fn iter_uppercase_forms(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.value.uppercase.clone())
            .chain(self.value.raw_uppercase.clone())
            .map(|range| &self.buffer[range])
    }

    /// Returns `quantity`, which is the value or an operand, as the field's name and its column mean its suffix.
    pub fn apply_measure(&self, quantity: Quantity) -> Quantity {
        quantity.apply_measure(self.entry.name.measure.or(self.notation.has_magnitudes.then_some(Measure::Count)))
    }

    pub fn compare_with_operand(&self, operator: Operator, operand: &Operand) -> Comparison {
        let typed = match operand.kind {
            _ if operator == Operator::Contains => {
                return Ok(self.iter_uppercase_forms().any(|text| contains_text(text, &operand.uppercase)));
            }
            OperandKind::Text if operator == Operator::Equal && self.is_integer_range_comparison(operand) => {
                Err(Incomparable::RangeOperand)
            }
            OperandKind::Text if operator.is_equality() => Err(Incomparable::OtherForm),
            OperandKind::Text => self.compare_numbered_text(operator, operand),
            OperandKind::OrderedText => Ok(operator.accepts_ordering(compare_in_natural_order(
                &self.buffer[self.value.uppercase.clone()],
                &operand.uppercase,
            ))),
            OperandKind::Boolean(expected) => parse_boolean(self.text())
                .map(|own| operator.accepts_ordering(own.cmp(&expected)))
                .ok_or(Incomparable::OtherForm),
            OperandKind::Level(level) => {
                self.value.level.map(|own| operator.accepts_ordering(own.cmp(&level))).ok_or(Incomparable::NotLevel)
            }
            OperandKind::StatusClass(class) => self.compare_status_class(operator, class),
            OperandKind::Quantity(_) if operator.is_ordering() && self.is_version_comparison(operand) => {
                self.compare_numbered_text(operator, operand)
            }
            OperandKind::Quantity(quantity) => self.compare_quantity(operator, quantity),
            OperandKind::Clock(duration, time) => self.compare_clock(operator, operand, duration, time),
            OperandKind::Date(period) => self.compare_date(operator, period),
            OperandKind::Network(network, length) => self.compare_address(operator, network, length),
        };
        match typed {
            // A value of another type is not equal, unless its text is.
            Err(
                Incomparable::NotNumber
                | Incomparable::NotDate
                | Incomparable::NotLevel
                | Incomparable::OtherForm
                | Incomparable::OtherUnit,
            ) if operator.is_equality() => {
                let is_equal = self.iter_uppercase_forms().any(|text| matches_pattern(text, &operand.uppercase));
                Ok(is_equal == (operator == Operator::Equal))
            }
            Err(Incomparable::NotNumber) if split_label(self.text()).is_some_and(|(_, label)| !label.is_empty()) => {
                Err(Incomparable::UnknownUnit)
            }
            Err(_) if is_null_marker(self.text()) => Ok(false),
            typed => typed,
        }
    }

    /// Returns whether the value is an integer and `operand` is written as a range, such as `400-499` or `400..499`.
    fn is_integer_range_comparison(&self, operand: &Operand) -> bool {
        is_integer(self.text())
            && ["..", "-"]
                .iter()
                .filter_map(|separator| operand.text.split_once(separator))
                .any(|(low, high)| is_integer(low) && is_integer(high))
    }

    /// Returns whether the field holds versions, and the value and `operand` are like `1.10`, which follows `1.9`.
    fn is_version_comparison(&self, operand: &Operand) -> bool {
        self.entry.name.implies_version
            && [self.text(), &operand.text].iter().all(|text| text.contains('.') && text.split('.').all(is_integer))
    }

    pub fn compare_date(&self, operator: Operator, period: TimeOperand) -> Comparison {
        let reasons = (Incomparable::NotDate, Incomparable::AmbiguousDateOrder);
        compare_interpretations(self.value.date, self.notation.date_order, reasons, |date| {
            let millis = date.to_millis(self.zone).filter(|_| date.has_time() || !period.is_time_of_day());
            millis.and_then(|millis| period.compare_timestamp(operator, millis, self.zone)).ok_or(Incomparable::NotDate)
        })
    }

    fn compare_quantity(&self, operator: Operator, operand: Quantity) -> Comparison {
        let reasons = (Incomparable::NotNumber, Incomparable::AmbiguousDecimalMark);
        let operand = self.apply_measure(operand);
        compare_interpretations(self.value.quantity, self.notation.decimal_mark, reasons, |own| {
            let own = self.apply_measure(own);
            let order = match (own.unit, operand.unit) {
                _ if own.currency.zip(operand.currency).is_some_and(|(own, other)| own != other) => {
                    return Err(Incomparable::OtherCurrency);
                }
                (_, None) => own.compare_numbers(operand),
                (Some(own), Some(other)) if own.dimension != other.dimension => return Err(Incomparable::OtherUnit),
                // A duration may be in any unit, whereas a size is in bytes by convention. Zero is the same in all.
                (None, Some(other))
                    if other.dimension == Dimension::Seconds && own.number != 0.0 && operand.number != 0.0 =>
                {
                    return Err(Incomparable::NoUnit);
                }
                _ => own.compare_in_base_unit(operand),
            };
            Ok(operator.accepts_ordering(order))
        })
    }

    /// Compares with `10:00`, which is a time of day for a date, and minutes and seconds for a duration.
    fn compare_clock(
        &self,
        operator: Operator,
        operand: &Operand,
        duration: Quantity,
        time: TimeOperand,
    ) -> Comparison {
        if self.value.quantity == ParseResults::Invalid {
            return self.compare_date(operator, time);
        }
        let as_duration = self.compare_quantity(operator, duration)?;
        let may_be_time_of_day = self.text().matches(':').count() == 2
            && operand.text.matches(':').count() == 1
            && !self.entry.name.implies_duration
            && !matches!(self.entry.field, Field::Slot(_));
        let hours_and_minutes = Quantity { number: duration.number * 60.0, ..duration };
        if may_be_time_of_day && self.compare_quantity(operator, hours_and_minutes)? != as_duration {
            return Err(Incomparable::AmbiguousClock);
        }
        Ok(as_duration)
    }

    fn compare_status_class(&self, operator: Operator, class: u8) -> Comparison {
        let status = self
            .value
            .quantity
            .resolve_with_any_convention()
            .and_then(|quantity| quantity.integer)
            .ok_or(Incomparable::NotNumber)?;
        Ok(operator.accepts_ordering((status / 100).cmp(&class.into())))
    }

    fn compare_numbered_text(&self, operator: Operator, operand: &Operand) -> Comparison {
        let order = compare_numbered_operand(&self.buffer[self.value.uppercase.clone()], &operand.uppercase);
        let as_version = order.map(|order| operator.accepts_ordering(order)).ok_or(Incomparable::OtherForm)?;
        // `"0.5"` may be a quoted number as well as a version.
        match (self.text().parse::<f64>(), operand.text.parse::<f64>()) {
            (Ok(own), Ok(other))
                if !self.entry.name.implies_version
                    && operator.accepts_ordering(own.total_cmp(&other)) != as_version =>
            {
                Err(Incomparable::AmbiguousVersion)
            }
            _ => Ok(as_version),
        }
    }

    fn compare_address(&self, operator: Operator, network: IpAddr, prefix_length: u8) -> Comparison {
        let text = self.text().trim_start_matches('/');
        let address = text
            .parse::<IpAddr>()
            .or_else(|_| text.parse::<SocketAddr>().map(|socket| socket.ip()))
            .map_err(|_| Incomparable::OtherForm)?;
        let common_bits = match (address.to_canonical(), network) {
            (IpAddr::V4(own), IpAddr::V4(other)) => Some((own.to_bits() ^ other.to_bits()).leading_zeros()),
            (IpAddr::V6(own), IpAddr::V6(other)) => Some((own.to_bits() ^ other.to_bits()).leading_zeros()),
            _ => None,
        };
        Ok(common_bits.is_some_and(|bits| bits >= prefix_length.into()) == (operator == Operator::Equal))
    }
}

fn is_integer(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Applies `compare` to the value under the column's `convention`. If that is undecided, both readings must agree.
fn compare_interpretations<T: Copy + PartialEq>(
    parsed: ParseResults<T>,
    convention: Option<Convention>,
    (if_invalid, if_ambiguous): (Incomparable, Incomparable),
    compare: impl Fn(T) -> Comparison,
) -> Comparison {
    match (parsed.resolve_value(convention), parsed) {
        (Some(value), _) => compare(value),
        (None, ParseResults::Ambiguous { american, european }) => {
            let result = compare(american)?;
            if result == compare(european)? { Ok(result) } else { Err(if_ambiguous) }
        }
        (None, _) => Err(if_invalid),
    }
}
