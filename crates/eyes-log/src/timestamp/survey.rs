//! Infers from the sequence of a file's timestamps where the year or the day changes, and the order of day and month.

use jiff::civil::Date;

use super::raw::{DateOrder, RawDate, RawTimestamp};
use super::{DAY, HOUR};

/// A time of day that is more than this much before its predecessor is on the next day. A daylight saving change
/// moves the time back by one hour.
pub(super) const MAX_TIME_REGRESSION: i64 = 2 * HOUR;

/// A timestamp with its line number.
pub(super) type Observation = (u64, RawTimestamp);

/// Timestamps must be added in line order. Surveys of adjacent blocks can be made separately and then appended.
#[derive(Debug, Clone, Default)]
pub(super) struct Survey {
    /// The timestamps with a month and a day but no year.
    pub yearless: Sequence,
    /// The times of day of all timestamps, if the file has some with no date.
    pub times: Sequence,
    /// Each line whose timestamp has a full date, in a file that has some with no date.
    pub dates: Vec<(u64, Date)>,
    pub orders: OrderEvidence,
}

/// A sequence of values that wrap around, as dates do each year and times each day.
#[derive(Debug, Clone, Default)]
pub(super) struct Sequence {
    /// The first and the last timestamp.
    pub endpoints: Option<[Observation; 2]>,
    /// Each line that is in another period than the preceding timestamp, with 1 or -1.
    pub rollovers: Vec<(u64, i16)>,
}

/// Returns 1 if the second timestamp is in the period after that of the first, -1 if in the one before, and else 0.
type PeriodStep = fn(&RawTimestamp, &RawTimestamp) -> i16;

impl Sequence {
    /// How many periods the last timestamp is after the first.
    pub fn count_periods(&self) -> i16 {
        self.rollovers.iter().fold(0i16, |sum, (_, step)| sum.saturating_add(*step)).max(0)
    }

    fn add(&mut self, observation: Observation, compute_step: PeriodStep) {
        if let Some([_, (_, previous)]) = &self.endpoints {
            let step = compute_step(previous, &observation.1);
            self.rollovers.extend((step != 0).then_some((observation.0, step)));
        }
        set_last_entry(&mut self.endpoints, observation);
    }

    fn append(&mut self, next: Self, compute_step: PeriodStep) {
        if let Some([first, last]) = next.endpoints {
            self.add(first, compute_step);
            self.rollovers.extend(next.rollovers);
            set_last_entry(&mut self.endpoints, last);
        }
    }
}

/// Whether nearly all the `timestamps` with no year are earlier than the one before them, as with `journalctl -r`.
pub(super) fn is_newest_first<'a>(timestamps: impl Iterator<Item = &'a RawTimestamp>) -> bool {
    const YEAR: i64 = 372 * DAY;
    let yearless = timestamps.filter(|timestamp| matches!(timestamp.date, RawDate::NoYear { .. }));
    let times: Vec<i64> =
        yearless.map(|timestamp| i64::from(timestamp.date.estimate_day_of_year()) * DAY + timestamp.time).collect();
    let steps = times.array_windows().map(|[time, next]| (next - time).rem_euclid(YEAR)).filter(|step| *step != 0);
    let backward_count = steps.clone().filter(|step| *step > YEAR / 2).count();
    backward_count > 1 && backward_count * 10 >= steps.count() * 9
}

/// Lines are slightly out of order, and rotated files are concatenated newest first. Neither starts a new year.
fn compute_year_step(previous: &RawTimestamp, next: &RawTimestamp) -> i16 {
    match next.date.estimate_day_of_year() - previous.date.estimate_day_of_year() {
        ..-183 => 1,
        365.. => -1,
        _ => 0,
    }
}

fn compute_day_step(previous: &RawTimestamp, next: &RawTimestamp) -> i16 {
    let elapsed = next.time - previous.time;
    i16::from(elapsed < -MAX_TIME_REGRESSION) - i16::from(elapsed > DAY - MAX_TIME_REGRESSION)
}

impl Survey {
    /// `tracks_days` says that the file has timestamps with no date.
    pub fn add(&mut self, line: u64, timestamp: RawTimestamp, tracks_days: bool) {
        match timestamp.date {
            RawDate::Full(date) if tracks_days => {
                self.dates.push((line, date));
                self.times.add((line, timestamp), compute_day_step);
            }
            RawDate::Full(_) => {}
            RawDate::Absent => self.times.add((line, timestamp), compute_day_step),
            RawDate::NoYear { .. } => self.yearless.add((line, timestamp), compute_year_step),
            RawDate::Unordered(_) | RawDate::UnorderedNoYear(_) => self.orders.add((line, timestamp)),
        }
    }

    pub fn append(&mut self, next: Self) {
        self.yearless.append(next.yearless, compute_year_step);
        self.times.append(next.times, compute_day_step);
        self.dates.extend(next.dates);
        self.orders.append(next.orders);
    }
}

/// What the unordered dates of a file show about each of [`DateOrder::ALL`].
#[derive(Debug, Clone, Default)]
pub(super) struct OrderEvidence {
    endpoints: Option<[Observation; 2]>,
    /// Some date is invalid in this order.
    is_impossible: [bool; 3],
    /// In this order the log continues through a midnight.
    is_continuous: [bool; 3],
    /// The first line on which this order and the next give different dates.
    first_difference: [Option<u64>; 3],
}

impl OrderEvidence {
    /// Returns the most likely order, and a line that has another interpretation if the order is ambiguous.
    pub fn infer_order(&self) -> (DateOrder, Option<u64>) {
        let mut is_candidate = self.is_impossible.map(|is_impossible| !is_impossible);
        if (0..3).any(|order| is_candidate[order] && self.is_continuous[order]) {
            is_candidate = std::array::from_fn(|order| is_candidate[order] && self.is_continuous[order]);
        }
        let Some(best) = is_candidate.iter().position(|is_candidate| *is_candidate) else {
            return (DateOrder::MonthDayYear, self.endpoints.as_ref().map(|[(line, _), _]| *line));
        };
        let competing = (0..3).filter(|order| is_candidate[*order] && is_candidate[(order + 1) % 3]);
        (DateOrder::ALL[best], competing.filter_map(|order| self.first_difference[order]).min())
    }

    fn add(&mut self, (line, timestamp): Observation) {
        let previous = self.endpoints.as_ref().map(|[_, (_, last)]| last);
        if previous.is_none_or(|previous| previous.date != timestamp.date) {
            let dates = DateOrder::ALL.map(|order| timestamp.date.resolve_with_order(order));
            let before_midnight = previous.filter(|previous| DAY + timestamp.time - previous.time < 3 * HOUR);
            for (index, order) in DateOrder::ALL.into_iter().enumerate() {
                self.is_impossible[index] |= dates[index].is_none();
                if dates[index] != dates[(index + 1) % 3] {
                    self.first_difference[index].get_or_insert(line);
                }
                let next_day =
                    before_midnight.and_then(|previous| previous.date.resolve_with_order(order)?.tomorrow().ok());
                self.is_continuous[index] |= next_day.is_some() && next_day == dates[index];
            }
        }
        set_last_entry(&mut self.endpoints, (line, timestamp));
    }

    fn append(&mut self, next: Self) {
        if let Some([first, last]) = next.endpoints {
            self.add(first);
            set_last_entry(&mut self.endpoints, last);
        }
        for order in 0..3 {
            self.is_impossible[order] |= next.is_impossible[order];
            self.is_continuous[order] |= next.is_continuous[order];
            self.first_difference[order] = self.first_difference[order].or(next.first_difference[order]);
        }
    }
}

fn set_last_entry(endpoints: &mut Option<[Observation; 2]>, observation: Observation) {
    match endpoints {
        Some([_, last]) => *last = observation,
        None => *endpoints = Some([observation.clone(), observation]),
    }
}
