//! A timestamp as it is written, with no inferred year, day, zone or date order.

use jiff::civil::Date;

use super::zone::RawZone;

/// The Thai solar calendar is this many years ahead of the Gregorian calendar.
const BUDDHIST_ERA_OFFSET: i64 = 543;
/// A leap year, in which every month and day exists.
const LEAP_YEAR: i16 = 2000;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct RawTimestamp {
    pub date: RawDate,
    /// Milliseconds since the start of `date`.
    pub time: i64,
    pub zone: Option<RawZone>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum RawDate {
    Full(Date),
    NoYear {
        month: i8,
        day: i8,
    },
    /// `01/02/2024` or `17/06/09`.
    Unordered([i16; 3]),
    /// `01/02`.
    UnorderedNoYear([i16; 2]),
    /// The timestamp is only a time of day.
    Absent,
}

impl RawDate {
    pub fn from_year_month_day(year: i64, month: i64, day: i64) -> Option<Self> {
        let date = Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?);
        date.ok().filter(is_plausible).map(Self::Full)
    }

    pub fn from_month_day(month: i64, day: i64) -> Option<Self> {
        Self::from_year_month_day(LEAP_YEAR.into(), month, day)?;
        Some(Self::NoYear { month: month as i8, day: day as i8 })
    }

    /// Accepts a year of two digits or of four.
    pub fn from_day_month_year(parts: [i64; 3]) -> Option<Self> {
        DateOrder::DayMonthYear.to_date(parts.map(|part| part as i16)).map(Self::Full)
    }

    /// Returns `None` unless `parts` are a valid date in some order.
    pub fn from_unordered(parts: [i64; 3]) -> Option<Self> {
        Self::Unordered(parts.map(|part| part as i16)).validate_ranges()
    }

    pub fn validate_ranges(self) -> Option<Self> {
        DateOrder::ALL.iter().any(|order| self.resolve_with_order(*order).is_some()).then_some(self)
    }

    /// Returns an unordered date as read in `order`, and `None` for any other date.
    pub fn resolve_with_order(self, order: DateOrder) -> Option<Date> {
        match self {
            Self::Unordered(parts) => order.to_date(parts),
            Self::UnorderedNoYear([first, second]) => order.to_date([first, second, LEAP_YEAR]),
            _ => None,
        }
    }

    /// Resolves an unordered date by `order`. Any other date is returned unchanged.
    pub fn with_order(self, order: DateOrder) -> Option<Self> {
        match self {
            Self::Unordered(_) => self.resolve_with_order(order).map(Self::Full),
            Self::UnorderedNoYear(_) => {
                self.resolve_with_order(order).map(|date| Self::NoYear { month: date.month(), day: date.day() })
            }
            _ => Some(self),
        }
    }

    /// For a date with no year, its index from 0 to 371, as if every month had 31 days.
    pub fn estimate_day_of_year(self) -> i16 {
        match self {
            Self::NoYear { month, day } => (i16::from(month) - 1) * 31 + i16::from(day) - 1,
            _ => 0,
        }
    }
}

/// The order of the components of a numeric date.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum DateOrder {
    MonthDayYear,
    DayMonthYear,
    YearMonthDay,
}

impl DateOrder {
    pub const ALL: [Self; 3] = [Self::MonthDayYear, Self::DayMonthYear, Self::YearMonthDay];

    fn to_date(self, [first, second, third]: [i16; 3]) -> Option<Date> {
        let (year, month, day) = match self {
            Self::MonthDayYear => (third, first, second),
            Self::DayMonthYear => (third, second, first),
            Self::YearMonthDay => (first, second, third),
        };
        let century = if year < 70 { 2000 } else { 1900 * i16::from(year < 100) };
        Date::new(century + year, month.try_into().ok()?, day.try_into().ok()?).ok().filter(is_plausible)
    }
}

/// Converts a year of the Buddhist era, and returns any other year unchanged.
pub(super) fn to_gregorian_year(year: i64) -> i64 {
    if (2540..2600).contains(&year) { year - BUDDHIST_ERA_OFFSET } else { year }
}

fn is_plausible(date: &Date) -> bool {
    (1900..2200).contains(&date.year())
}
