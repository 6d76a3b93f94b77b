//! The timestamp parser of one file.

use std::borrow::Cow;
use std::ops::Range;

use jiff::civil::Date;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

use super::locator::{LocatedTimestamp, Locator};
use super::qualifiers::Qualifiers;
use super::raw::{DateOrder, RawDate, RawTimestamp};
use super::survey::{MAX_TIME_REGRESSION, Sequence, Survey, is_newest_first};
use super::zone::{Abbreviation, RawZone};
use super::{DAY, MINUTE, SECOND};
use crate::lexer::scan::DETECTION_LINES;
use crate::lexer::source::ServicePrefix;
use crate::lexer::spaces::{NO_BREAK_SPACE, uses_no_break_spaces};
use crate::rules::RulesVersion;

/// How much of the start of a file [`TimestampParser::from_sample`] reads.
pub const SAMPLE_BYTES: usize = 64 * 1024;
/// A date with no year that is at most this many days before the file's first is out of order, not in the next year.
const MAX_DAYS_OUT_OF_ORDER: i16 = 31;

/// The timestamp of a line.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LineTimestamp {
    /// Its byte range in the line, without brackets or a key.
    pub span: Range<usize>,
    /// Milliseconds since the Unix epoch.
    pub millis: i64,
}

/// Parses the timestamps of one file, as detected from its start.
#[derive(Debug, Clone)]
pub struct TimestampParser {
    pub(super) locator: Locator,
    /// The zone of timestamps that name none.
    zone: TimeZone,
    /// The offset of `zone` in milliseconds, if it is constant.
    fixed_offset: Option<i64>,
    /// Local times around the first timestamp that all have this offset in `zone`, which saves looking it up.
    usual_period: (Range<i64>, i64),
    /// The abbreviations of the job's zone with their offsets, which take precedence over other meanings.
    local_abbreviations: Vec<(Abbreviation, i64)>,
    /// Nearly all timestamps name a zone, so an abbreviation that is also a word (`CAT`) is one too.
    expects_zone: bool,
    qualifiers: Qualifiers,
    ambiguous_zone: Option<Abbreviation>,
    has_no_break_spaces: bool,
    /// Set if most lines start with the name of a service.
    pub(super) service_prefix: Option<ServicePrefix>,
    pub(super) modified: Timestamp,
    /// `None` if the sample leaves the order of day and month open.
    pub(super) order: Option<DateOrder>,
    likely_order: DateOrder,
    has_year: bool,
    /// The timestamps have no year, and are in descending order.
    pub(super) is_newest_first: bool,
    /// The year and the approximate day of the year of the first timestamp that has no year.
    first_yearless: (i16, i16),
    /// The date and the time of the first timestamp, if some have no date.
    first_undated: Option<(Date, i64)>,
}

impl TimestampParser {
    /// Detects the timestamps in `sample`, the start of a file. `zone` applies to timestamps that name none, and
    /// `modified`, the file's modification time, gives the year or the date to those that lack it.
    pub fn from_sample(sample: &str, zone: &TimeZone, modified: Timestamp) -> Option<Self> {
        Self::from_sample_and_rules(sample, zone, modified, RulesVersion::Current)
    }

    pub(crate) fn from_sample_and_rules(
        sample: &str,
        zone: &TimeZone,
        modified: Timestamp,
        rules: RulesVersion,
    ) -> Option<Self> {
        let sample = &sample[..sample.floor_char_boundary(SAMPLE_BYTES)];
        let has_no_break_spaces = rules != RulesVersion::V1 && uses_no_break_spaces(sample);
        let sample = if has_no_break_spaces { sample.replace(NO_BREAK_SPACE, " ").into() } else { Cow::from(sample) };
        let locator = Locator::from_sample(&sample, rules)?;
        let (line_numbers, mut located): (Vec<u64>, Vec<_>) = (1..)
            .zip(sample.lines())
            .filter_map(|(number, line)| Some((number, (line, locator.locate_timestamp(line)?))))
            .unzip();
        let qualifiers =
            if rules == RulesVersion::V1 { Qualifiers::default() } else { Qualifiers::from_sample(&sample, &located) };
        located.iter_mut().for_each(|(line, located)| qualifiers.complete_timestamp(line, located));
        let located: Vec<_> =
            line_numbers.into_iter().zip(located.into_iter().map(|(_, (timestamp, _))| timestamp)).collect();
        let zone_count = located.iter().filter(|(_, timestamp)| timestamp.zone.is_some()).count();
        let is_undated = located.iter().any(|(_, timestamp)| timestamp.date == RawDate::Absent);
        let build_survey = |order: Option<DateOrder>| {
            let mut survey = Survey::default();
            for (number, timestamp) in &located {
                let date = order.and_then(|order| timestamp.date.with_order(order)).unwrap_or(timestamp.date);
                survey.add(*number, RawTimestamp { date, ..timestamp.clone() }, is_undated);
            }
            survey
        };
        let (likely_order, ambiguous_line) = build_survey(None).orders.infer_order();
        let survey = build_survey(Some(likely_order));
        let file_zone = if locator.has_utc_key() || has_utc_header(&sample) { TimeZone::UTC } else { zone.clone() };
        let first_lines: Vec<&str> = sample.lines().take(DETECTION_LINES).collect();
        let mut parser = Self {
            qualifiers,
            fixed_offset: file_zone.to_fixed_offset().ok().map(to_offset_millis),
            zone: file_zone,
            usual_period: (0..0, 0),
            local_abbreviations: list_abbreviations(zone),
            expects_zone: zone_count * 10 > located.len() * 9,
            ambiguous_zone: None,
            has_no_break_spaces,
            service_prefix: ServicePrefix::from_lines(&first_lines, rules).filter(|_| rules != RulesVersion::V1),
            modified,
            order: ambiguous_line.is_none().then_some(likely_order),
            likely_order,
            has_year: survey.yearless.endpoints.is_none() && !is_undated,
            is_newest_first: rules != RulesVersion::V1
                && is_newest_first(located.iter().map(|(_, timestamp)| timestamp)),
            first_yearless: (0, 0),
            first_undated: None,
            locator,
        };
        parser.ambiguous_zone = located.iter().find_map(|(_, timestamp)| parser.find_ambiguous_zone(timestamp));
        parser.first_yearless = parser.infer_first_year_and_day(&survey.yearless);
        if let Some([(_, first), _]) = &survey.times.endpoints {
            parser.first_undated = Some((parser.infer_first_date(&survey), first.time));
        }
        if let Some(first) = sample.lines().find_map(|line| parser.parse_line(line)) {
            parser.usual_period = find_offset_period(&parser.zone, Timestamp::from_millisecond(first.millis).ok()?);
        }
        Some(parser)
    }

    /// Returns the timestamp of `line`. In the hour that a daylight saving change repeats, it is the earlier instant.
    pub fn parse_line(&self, line: &str) -> Option<LineTimestamp> {
        let (timestamp, span) = self.locate_timestamp(line)?;
        let [millis, _] = self.to_instants(&timestamp, self.infer_date(&timestamp)?)?;
        Some(LineTimestamp { span, millis })
    }

    /// The zone of timestamps that name none.
    pub fn zone(&self) -> &TimeZone {
        &self.zone
    }

    /// False if the year of [`LineTimestamp::millis`] is inferred.
    pub fn has_year(&self) -> bool {
        self.has_year
    }

    /// False if the timestamps are times of day, so that the date of [`LineTimestamp::millis`] is inferred.
    pub fn has_date(&self) -> bool {
        self.first_undated.is_none()
    }

    /// Whether the sample leaves open if `01/02` is in January or in February. If so, only [`LineTimestamp::span`] is
    /// reliable.
    pub fn is_ambiguous(&self) -> bool {
        self.order.is_none()
    }

    /// An abbreviation in the sample, such as `CST`, that names several zones, none of which is the job's zone.
    pub fn ambiguous_zone(&self) -> Option<&str> {
        self.ambiguous_zone.as_ref().map(Abbreviation::as_str)
    }

    pub(super) fn with_order(&self, order: DateOrder) -> Self {
        Self { order: Some(order), likely_order: order, ..self.clone() }
    }

    #[inline]
    pub(super) fn locate_timestamp(&self, line: &str) -> Option<LocatedTimestamp> {
        if self.has_no_break_spaces {
            self.locate_timestamp_in_normalized_line(line)
        } else {
            self.locate_qualified_timestamp(line)
        }
    }

    #[inline]
    fn locate_qualified_timestamp(&self, line: &str) -> Option<LocatedTimestamp> {
        let mut located = self.locator.locate_timestamp(line)?;
        self.qualifiers.complete_timestamp(line, &mut located);
        Some(located)
    }

    #[cold]
    fn locate_timestamp_in_normalized_line(&self, line: &str) -> Option<LocatedTimestamp> {
        let normalized = line.replace(NO_BREAK_SPACE, " ");
        let (timestamp, span) = self.locate_qualified_timestamp(&normalized)?;
        let [start, end] = [span.start, span.end].map(|offset| {
            let char_count = normalized[..offset].chars().count();
            line.char_indices().nth(char_count).map_or(line.len(), |(offset, _)| offset)
        });
        Some((timestamp, start..end))
    }

    /// Returns the date of `timestamp`, assuming that the file spans less than the period that its timestamps omit.
    #[inline]
    pub(super) fn infer_date(&self, timestamp: &RawTimestamp) -> Option<Date> {
        match timestamp.date.with_order(self.likely_order)? {
            RawDate::Full(date) => Some(date),
            RawDate::Absent => {
                let (date, time) = self.first_undated?;
                Some(add_days(date, i16::from(timestamp.time < time - MAX_TIME_REGRESSION)))
            }
            date => {
                let (year, day) = self.first_yearless;
                to_date_in_year(
                    date,
                    year - (date.estimate_day_of_year() - day + MAX_DAYS_OUT_OF_ORDER).div_euclid(372),
                )
            }
        }
    }

    fn infer_first_year_and_day(&self, yearless: &Sequence) -> (i16, i16) {
        let modified = Offset::UTC.to_datetime(self.modified).date();
        let (last_year, last_date) = match &yearless.endpoints {
            Some([(_, first), _]) if self.is_newest_first => (self.infer_latest_year(first), first.date),
            Some([(_, first), _]) => return (self.infer_first_year(yearless), first.date.estimate_day_of_year()),
            None => (modified.year(), RawDate::NoYear { month: modified.month(), day: modified.day() }),
        };
        // All are taken to lie in the year that ends with that date.
        (last_year - 1, last_date.estimate_day_of_year() + MAX_DAYS_OUT_OF_ORDER + 2)
    }

    /// Returns the latest year that does not put `timestamp` after the modification time.
    fn infer_latest_year(&self, timestamp: &RawTimestamp) -> i16 {
        let year = Offset::UTC.to_datetime(self.modified).year();
        // The job's zone may not be that of the file, hence a tolerance of one day.
        let limit = self.modified.as_millisecond() + DAY;
        let is_past =
            |year: &i16| self.to_instants_in_year(timestamp, *year).is_some_and(|[millis, _]| millis <= limit);
        [year + 1, year].into_iter().find(is_past).unwrap_or(year - 1)
    }

    /// Returns the latest year for the first of `yearless` that does not put the last after the modification time.
    pub(super) fn infer_first_year(&self, yearless: &Sequence) -> i16 {
        match &yearless.endpoints {
            Some([_, (_, last)]) => self.infer_latest_year(last) - yearless.count_periods().min(100),
            None => Offset::UTC.to_datetime(self.modified).year(),
        }
    }

    /// Returns the date of the first timestamp of a file in which some have no date: by the first full date in the
    /// file, or else the latest that does not put the last timestamp after the modification time.
    pub(super) fn infer_first_date(&self, survey: &Survey) -> Date {
        if let Some(&(dated_line, date)) = survey.dates.first() {
            let earlier = survey.times.rollovers.iter().filter(|(line, _)| *line <= dated_line);
            return earlier.fold(date, |date, (_, step)| add_days(date, -step));
        }
        let modified = self.zone.to_datetime(self.modified).date();
        let Some([_, (_, last)]) = &survey.times.endpoints else { return modified };
        let limit = self.modified.as_millisecond() + MINUTE;
        let is_past = |date: &Date| self.to_instants(last, *date).is_some_and(|[millis, _]| millis <= limit);
        let last_date = [add_days(modified, 1), modified].into_iter().find(is_past).unwrap_or(add_days(modified, -1));
        add_days(last_date, -survey.times.count_periods())
    }

    pub(super) fn to_instants_in_year(&self, timestamp: &RawTimestamp, year: i16) -> Option<[i64; 2]> {
        self.to_instants(timestamp, to_date_in_year(timestamp.date, year)?)
    }

    /// Returns the earlier and the later instant that `timestamp` can mean on `date`. They differ only in the hour that
    /// a daylight saving change repeats.
    #[inline]
    pub(super) fn to_instants(&self, timestamp: &RawTimestamp, date: Date) -> Option<[i64; 2]> {
        let local = date.duration_since(Date::constant(1970, 1, 1)).as_secs() * SECOND + timestamp.time;
        let (offset, zone) = match &timestamp.zone {
            None if self.usual_period.0.contains(&local) => (Some(self.usual_period.1), &self.zone),
            None => (self.fixed_offset, &self.zone),
            Some(RawZone::Offset(offset)) => (Some(*offset), &self.zone),
            Some(RawZone::Abbreviation(name)) => (self.resolve_abbreviation(*name).or(self.fixed_offset), &self.zone),
            Some(RawZone::Named(zone)) => (None, zone),
        };
        if let Some(offset) = offset {
            return Some([local - offset; 2]);
        }
        let civil = Offset::UTC.to_datetime(Timestamp::from_millisecond(local).ok()?);
        let offsets = match zone.to_ambiguous_timestamp(civil).offset() {
            AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Gap { before: offset, .. } => [offset; 2],
            AmbiguousOffset::Fold { before, after } => [before, after],
        };
        Some(offsets.map(|offset| local - to_offset_millis(offset)))
    }

    /// Returns the zone abbreviation of `timestamp` if its offset cannot be determined.
    pub(super) fn find_ambiguous_zone(&self, timestamp: &RawTimestamp) -> Option<Abbreviation> {
        let Some(RawZone::Abbreviation(name)) = timestamp.zone else { return None };
        (self.is_zone(name) && self.resolve_abbreviation(name).is_none()).then_some(name)
    }

    fn is_zone(&self, name: Abbreviation) -> bool {
        self.expects_zone || !name.is_ordinary_word()
    }

    fn resolve_abbreviation(&self, name: Abbreviation) -> Option<i64> {
        resolve_abbreviation(name, &self.local_abbreviations, self.fixed_offset).filter(|_| self.is_zone(name))
    }
}

/// Returns the offset of `zone` at `instant`, after the local times that certainly have it: those between the adjacent
/// transitions, and more than a day from both.
fn find_offset_period(zone: &TimeZone, instant: Timestamp) -> (Range<i64>, i64) {
    let previous = zone.preceding(instant + SignedDuration::from_nanos(1)).next();
    let start = previous.map_or(i64::MIN, |transition| transition.timestamp().as_millisecond() + DAY);
    let end =
        zone.following(instant).next().map_or(i64::MAX, |transition| transition.timestamp().as_millisecond() - DAY);
    (start..end, to_offset_millis(zone.to_offset(instant)))
}

/// Returns the offset that `name` means for a job whose zone has `local_abbreviations` and perhaps a `fixed_offset`.
pub(super) fn resolve_abbreviation(
    name: Abbreviation,
    local_abbreviations: &[(Abbreviation, i64)],
    fixed_offset: Option<i64>,
) -> Option<i64> {
    let local = local_abbreviations.iter().find(|(local_name, _)| *local_name == name).map(|(_, offset)| *offset);
    let is_meaning = |offset: &i64| {
        name.get_offsets().iter().any(|minutes| i64::from(*minutes) * MINUTE == *offset)
            || name.get_offsets().is_empty() && *offset != 0
    };
    local.or_else(|| name.find_unique_offset()).or_else(|| fixed_offset.filter(is_meaning))
}

/// Returns the abbreviations of `zone` in winter and in summer, with their offsets in milliseconds.
pub(super) fn list_abbreviations(zone: &TimeZone) -> Vec<(Abbreviation, i64)> {
    /// The middle of January and of July 2026.
    const INSTANTS: [Timestamp; 2] = [Timestamp::constant(1_768_435_200, 0), Timestamp::constant(1_784_073_600, 0)];
    let infos = INSTANTS.into_iter().map(|instant| zone.to_offset_info(instant));
    infos
        .filter_map(|info| Some((Abbreviation::new(info.abbreviation().as_bytes())?, to_offset_millis(info.offset()))))
        .collect()
}

/// Whether the file's header says that its times are in UTC: that of the W3C format, or a column such as `Time (UTC)`.
fn has_utc_header(sample: &str) -> bool {
    let directives = || sample.lines().take_while(|line| line.trim_start_matches('\u{feff}').starts_with('#'));
    let is_w3c = directives().any(|line| line.contains("#Fields: date time") || line.contains("#Fields: date\ttime"));
    let first_line = sample.lines().next().unwrap_or_default().to_ascii_lowercase();
    let is_utc_column = |name: &str| name.contains("utc") && (name.contains("time") || name.contains("date"));
    let is_column_header = first_line.contains([',', ';', '\t']) && !first_line.contains([':', '=']);
    is_w3c && !directives().any(|line| line.starts_with("#Time Format: Local"))
        || is_column_header && first_line.split([',', ';', '\t']).any(is_utc_column)
}

/// Completes a date that has no year. 29 February becomes 1 March if `year`, which is inferred, is no leap year.
pub(super) fn to_date_in_year(date: RawDate, year: i16) -> Option<Date> {
    let RawDate::NoYear { month, day } = date else { return None };
    Date::new(year, month, day).or_else(|_| Date::new(year, 3, 1)).ok()
}

pub(super) fn add_days(date: Date, day_count: i16) -> Date {
    date.saturating_add(SignedDuration::from_hours(24 * i64::from(day_count)))
}

pub(super) fn to_offset_millis(offset: Offset) -> i64 {
    i64::from(offset.seconds()) * SECOND
}
