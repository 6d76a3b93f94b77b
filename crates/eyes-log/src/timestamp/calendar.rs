//! Assigns a date to every timestamp of a file.
//!
//! [`TimestampParser::parse_line`] sees one line. Here the whole file is available, so the year, the day and the order
//! of day and month are determined by the sequence of all its timestamps.

use eyes_text::{Block, FileId, Scan, Selection};
use jiff::Timestamp;
use jiff::civil::Date;

use super::parser::{add_days, to_date_in_year};
use super::raw::{RawDate, RawTimestamp};
use super::survey::{Sequence, Survey};
use super::{DAY, FilterError, MINUTE, TimestampParser, Window};

/// A file with times of day only whose last line is at most this much before its modification time is no copy.
const MAX_WRITE_DELAY: i64 = 5 * MINUTE;

/// A file's parser, with the years and days that its timestamps omit.
pub(super) struct Calendar {
    pub parser: TimestampParser,
    /// `(first line, year)`, in line order. Empty if the sample has no timestamp without a year, or is newest first.
    years: Vec<(u64, i16)>,
    /// `(first line, date)`, in line order. Empty if the sample has no timestamp without a date.
    days: Vec<(u64, Date)>,
    /// The first and the last date, if no timestamp in the file has one.
    pub assumed_dates: Option<[Date; 2]>,
}

impl Calendar {
    pub fn from_file<S: Scan>(
        input: &S,
        file: FileId,
        parser: &TimestampParser,
        window: &Window,
    ) -> Result<Self, FilterError<S::Error>> {
        let parser = match parser.order {
            Some(_) => parser.clone(),
            None => match collect_file_time_stats(input, file, parser)?.orders.infer_order() {
                (_, Some(line)) => return Err(FilterError::AmbiguousDate { file, line }),
                (order, None) => parser.with_order(order),
            },
        };
        let survey = if parser.has_year() { Survey::default() } else { collect_file_time_stats(input, file, &parser)? };
        let years = assign_years(&parser, &survey.yearless, window);
        let days = assign_days(&parser, &survey, window);
        let endpoints = days.first().zip(days.last()).filter(|_| survey.dates.is_empty());
        let assumed_dates = endpoints.map(|(first, last)| [first.1, last.1]);
        Ok(Self { parser, years, days, assumed_dates })
    }

    /// Returns the earlier and the later instant that `timestamp`, which is on `line`, can mean.
    pub fn to_instants(&self, line: u64, timestamp: &RawTimestamp) -> Option<[i64; 2]> {
        let date = match timestamp.date.with_order(self.parser.order?)? {
            RawDate::Absent => get_period(&self.days, line),
            date => get_period(&self.years, line).and_then(|year| to_date_in_year(date, year)),
        };
        self.parser.to_instants(timestamp, date.or_else(|| self.parser.infer_date(timestamp))?)
    }
}

fn get_period<T: Copy>(periods: &[(u64, T)], line: u64) -> Option<T> {
    periods[..periods.partition_point(|(first_line, _)| *first_line <= line)].last().map(|(_, period)| *period)
}

fn collect_file_time_stats<S: Scan>(
    input: &S,
    file: FileId,
    parser: &TimestampParser,
) -> Result<Survey, FilterError<S::Error>> {
    let mut survey = Survey::default();
    let scan = input.scan(
        &Selection::from_file(file),
        |block| collect_block_time_stats(block, parser),
        |next| survey.append(next),
    );
    scan.map_err(FilterError::Scan)?;
    Ok(survey)
}

fn collect_block_time_stats(block: Block<'_>, parser: &TimestampParser) -> Survey {
    let mut survey = Survey::default();
    for (id, line) in block.lines() {
        if let Some((mut timestamp, _)) = parser.locate_timestamp(line) {
            timestamp.date = parser.order.and_then(|order| timestamp.date.with_order(order)).unwrap_or(timestamp.date);
            survey.add(id.line, timestamp, !parser.has_date());
        }
    }
    survey
}

fn assign_years(parser: &TimestampParser, yearless: &Sequence, window: &Window) -> Vec<(u64, i16)> {
    if yearless.endpoints.is_none() || parser.is_newest_first {
        return Vec::new();
    }
    let mut year = choose_first_year(parser, yearless, window);
    let mut years = vec![(0, year)];
    for &(line, step) in &yearless.rollovers {
        year = year.saturating_add(step);
        years.push((line, year));
    }
    years
}

/// A file that was last modified when its last line was written takes its year from the modification time. A copy was
/// modified later, so it takes the year in which it overlaps `window`.
fn choose_first_year(parser: &TimestampParser, yearless: &Sequence, window: &Window) -> i16 {
    let year_by_modification = parser.infer_first_year(yearless);
    let year_count = yearless.count_periods().min(100);
    let compute_span = |year: i16| {
        let [(_, first), (_, last)] = yearless.endpoints.as_ref()?;
        Some((parser.to_instants_in_year(first, year)?[0], parser.to_instants_in_year(last, year + year_count)?[1]))
    };
    // Archives that store no times set them to the start of 1970 or 1980.
    let is_original = year_by_modification > 1980
        && compute_span(year_by_modification).is_some_and(|(_, last)| parser.modified.as_millisecond() - last < DAY);
    let (start, end) = window.to_closed_range();
    let Some(requested) = to_local_date(end, parser).filter(|_| !is_original) else { return year_by_modification };
    let overlaps =
        |year: &i16| compute_span(*year).is_some_and(|(first, last)| first - DAY <= end && start <= last + DAY);
    let candidates = (requested.year() - year_count - 1..=requested.year() + 1).rev();
    std::iter::once(year_by_modification).chain(candidates).find(overlaps).unwrap_or(year_by_modification)
}

fn assign_days(parser: &TimestampParser, survey: &Survey, window: &Window) -> Vec<(u64, Date)> {
    if survey.times.endpoints.is_none() {
        return Vec::new();
    }
    let mut date = choose_first_date(parser, survey, window);
    let mut days = vec![(0, date)];
    let mut full_dates = survey.dates.iter().copied().peekable();
    for &(line, step) in &survey.times.rollovers {
        while let Some(full_date) = full_dates.next_if(|(dated_line, _)| *dated_line < line) {
            date = full_date.1;
            days.push(full_date);
        }
        date = add_days(date, step);
        days.push((line, date));
    }
    days.extend(full_dates);
    days
}

/// As [`choose_first_year`], for a file whose timestamps are times of day.
fn choose_first_date(parser: &TimestampParser, survey: &Survey, window: &Window) -> Date {
    let date_by_modification = parser.infer_first_date(survey);
    let day_count = survey.times.count_periods();
    let compute_span = |date: Date| {
        let [(_, first), (_, last)] = survey.times.endpoints.as_ref()?;
        Some((parser.to_instants(first, date)?[0], parser.to_instants(last, add_days(date, day_count))?[1]))
    };
    let is_original = compute_span(date_by_modification)
        .is_some_and(|(_, last)| parser.modified.as_millisecond() - last < MAX_WRITE_DELAY);
    if !survey.dates.is_empty() || is_original && !window.is_time_of_day() {
        return date_by_modification;
    }
    let (start, end) = window.to_closed_range();
    let Some(requested) = to_local_date(end, parser) else { return date_by_modification };
    let overlaps = |date: &Date| compute_span(*date).is_some_and(|(first, last)| first <= end && start <= last);
    // The last day of the file is the preferred match.
    let ending_on_requested = add_days(requested, -day_count);
    let candidates = (0..=day_count).chain([-1]).map(|shift| add_days(ending_on_requested, shift));
    let date = candidates.clone().find(overlaps).unwrap_or(ending_on_requested);
    // No line was written after the file was last modified.
    if window.is_time_of_day() { date } else { date.min(date_by_modification) }
}

fn to_local_date(millis: i64, parser: &TimestampParser) -> Option<Date> {
    Some(parser.zone().to_datetime(Timestamp::from_millisecond(millis).ok()?).date())
}
