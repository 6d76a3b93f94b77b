//! Whether `01/02/2026` has the day or the month first, which other dates in the same text can show.

use super::{Cursor, Fact, Value};
use crate::normalize::is_digit;

/// The order of day and month in a text's numeric dates.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

impl DateOrder {
    /// Returns the order of the unambiguous dates in `lines`, such as `27/11/2026`, if they all agree.
    pub fn from_lines<'a>(lines: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut orders = lines.flat_map(find_numeric_dates).filter_map(|parts| match parts {
            (13..=31, 1..=12) => Some(Self::DayFirst),
            (1..=12, 13..=31) => Some(Self::MonthFirst),
            _ => None,
        });
        orders.next().filter(|first| orders.all(|other| other == *first))
    }

    /// Returns whether `text` has a date that can be read in both orders.
    pub fn has_ambiguous_date(text: &str) -> bool {
        find_numeric_dates(text).any(|(first, second)| first <= 12 && second <= 12 && first != second)
    }

    /// Removes the interpretation of an ambiguous date that has the other order.
    pub(super) fn apply_to_value(self, value: &mut Value) {
        let Some((first, _)) = find_numeric_dates(&value.text).next().filter(|_| value.interpretations.len() > 1)
        else {
            return;
        };
        value.interpretations.retain(|facts| match facts[..] {
            [Fact::Date(date)] => Some(first) == if self == Self::DayFirst { date.day } else { date.month },
            _ => true,
        });
    }
}

/// Returns the first two numbers of each date such as `01/02/2026` or `01-02-2026`.
fn find_numeric_dates(text: &str) -> impl Iterator<Item = (u32, u32)> {
    text.split(|c| !is_digit(c) && c != '/' && c != '-').filter_map(|token| {
        let (first, next) = Cursor::new(token).parse_digits(1, 2)?;
        let (second, next) = next.match_char("/-")?.parse_digits(1, 2)?;
        next.match_char("/-")?.parse_digits(4, 4).map(|_| (first, second))
    })
}
