//! The `time` argument: `since`, `until` and `tz`.

use std::fmt;

use jiff::Timestamp;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::{Offset, TimeZone};

use super::SECOND;
use super::bound::{Bound, BoundError};
use super::cursor::Cursor;
use super::zone::RawZone;
use crate::rules::RulesVersion;

/// A span of time that includes both its ends. Its `Display` form gives the resolved bounds and the zone.
#[derive(Debug, Clone)]
pub struct Window {
    since: Option<Timestamp>,
    until: Option<Timestamp>,
    zone: TimeZone,
    is_time_of_day: bool,
}

/// Why the `time` argument is invalid.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum WindowError {
    #[error("time needs since, until or both, such as 1h, 08:00 or 2026-12-05T10:00")]
    NoBounds,
    #[error(
        "{field} is not a time: {value:?}. Write it like 1h, \"2 hours ago\", yesterday, 08:00, \
         \"2026-12-05 8:00 UTC\" or in ISO 8601"
    )]
    InvalidTime { field: &'static str, value: String },
    #[error("{field} may be day/month or month/day: {value:?}. Write the date like 2026-12-05")]
    AmbiguousDate { field: &'static str, value: String },
    #[error(
        "{field} has a zone abbreviation with several meanings: {value:?}. Use an offset such as -06:00, or set tz"
    )]
    AmbiguousZone { field: &'static str, value: String },
    #[error("unknown time zone {0:?}. Give a name such as Europe/Berlin, an offset such as +02:00, UTC or local")]
    UnknownZone(String),
    #[error("since is after until, so no line can match. Swap them")]
    Reversed,
}

/// Parses an IANA name, an offset, an unambiguous abbreviation, or `local` for the system's zone (UTC if it has none).
pub fn parse_zone(name: &str) -> Result<TimeZone, WindowError> {
    let name = name.trim();
    let zone = match name.to_ascii_lowercase().as_str() {
        "utc" | "z" => Some(TimeZone::UTC),
        "local" => Some(TimeZone::try_system().unwrap_or(TimeZone::UTC)),
        _ if name.starts_with(['+', '-']) => DateTimeParser::new().parse_time_zone(name).ok(),
        _ => TimeZone::get(name).ok().or_else(|| parse_fixed_zone(&name.to_ascii_uppercase())),
    };
    zone.ok_or_else(|| WindowError::UnknownZone(name.to_owned()))
}

/// `PST` or `UTC+2`.
fn parse_fixed_zone(name: &str) -> Option<TimeZone> {
    let mut cursor = Cursor::new(name.as_bytes(), 0, RulesVersion::Current);
    let millis = match cursor.parse_zone().filter(|_| cursor.get_remaining_bytes().is_empty())? {
        RawZone::Offset(millis) => millis,
        RawZone::Abbreviation(name) => name.find_unique_offset()?,
        RawZone::Named(zone) => return Some(zone),
    };
    Offset::from_seconds((millis / SECOND) as i32).ok().map(TimeZone::fixed)
}

/// Returns a name that [`parse_zone`] accepts: the IANA name of `zone`, its constant offset, or else `local`.
pub fn format_zone(zone: &TimeZone) -> String {
    match (zone.iana_name(), zone.to_fixed_offset()) {
        (Some("Etc/UTC"), _) | (None, Ok(Offset::UTC)) => "UTC".to_owned(),
        (Some(name), _) => name.to_owned(),
        (None, Ok(_)) => Timestamp::UNIX_EPOCH.to_zoned_datetime(zone.clone()).strftime("%:z").to_string(),
        (None, Err(_)) => "local".to_owned(),
    }
}

impl Window {
    /// As [`Self::parse_bounds_at_instant`], at the current time.
    pub fn parse(
        since: Option<&str>,
        until: Option<&str>,
        tz: Option<&str>,
        default_tz: &str,
    ) -> Result<Self, WindowError> {
        Self::parse_bounds_at_instant(since, until, tz, default_tz, Timestamp::now())
    }

    /// Parses the bounds of a window. One with no zone is read in `tz`, else in `default_tz`, and a relative one counts
    /// back from `now`. `until` includes its whole second, or its whole day if it has no time.
    pub fn parse_bounds_at_instant(
        since: Option<&str>,
        until: Option<&str>,
        tz: Option<&str>,
        default_tz: &str,
        now: Timestamp,
    ) -> Result<Self, WindowError> {
        let zone = parse_zone(trim_optional_text(tz).unwrap_or(default_tz))?;
        let now = now.to_zoned_datetime(zone.clone());
        let since = parse_bound("since", since, &now)?;
        let until = parse_bound("until", until, &now)?;
        let is_time_of_day = since.iter().chain(&until).all(Bound::is_time_of_day);
        let (since, until) = match (since, until) {
            (None, None) => return Err(WindowError::NoBounds),
            (Some(since), Some(until)) => {
                let (since, until) = Bound::align_dates(since, until);
                (Some(since.to_start_timestamp()), Some(until.to_end_timestamp()))
            }
            (since, until) => {
                (since.map(|since| since.to_start_timestamp()), until.map(|until| until.to_end_timestamp()))
            }
        };
        if since.zip(until).is_some_and(|(since, until)| since > until) {
            return Err(WindowError::Reversed);
        }
        Ok(Self { since, until, zone, is_time_of_day })
    }

    /// The first instant in the window.
    pub fn since(&self) -> Option<Timestamp> {
        self.since
    }

    /// The last instant in the window.
    pub fn until(&self) -> Option<Timestamp> {
        self.until
    }

    /// The zone of bounds and timestamps that name none.
    pub fn zone(&self) -> &TimeZone {
        &self.zone
    }

    /// Whether the instant `millis`, in milliseconds since the Unix epoch, is in the window.
    pub fn contains(&self, millis: i64) -> bool {
        self.since.is_none_or(|since| since.as_millisecond() <= millis)
            && self.until.is_none_or(|until| millis <= until.as_millisecond())
    }

    /// Whether no bound named a date.
    pub(super) fn is_time_of_day(&self) -> bool {
        self.is_time_of_day
    }

    /// Returns the bounds in milliseconds. A missing bound equals the other one.
    pub(super) fn to_closed_range(&self) -> (i64, i64) {
        let start = self.since.or(self.until).unwrap_or_default();
        (start.as_millisecond(), self.until.unwrap_or(start).as_millisecond())
    }
}

impl fmt::Display for Window {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [since, until] = [self.since, self.until].map(|bound| Some(self.zone.to_datetime(bound?)));
        let is_one_day = since.zip(until).is_some_and(|(since, until)| since.date() == until.date());
        if let Some(since) = since {
            write!(formatter, "{}{} ", if until.is_some() { "" } else { "since " }, since.strftime("%FT%T"))?;
        }
        if let Some(until) = until {
            let preposition = if since.is_some() { "to" } else { "until" };
            write!(formatter, "{preposition} {} ", until.strftime(if is_one_day { "%T" } else { "%FT%T" }))?;
        }
        formatter.write_str(&format_zone(&self.zone))
    }
}

fn trim_optional_text(text: Option<&str>) -> Option<&str> {
    text.map(str::trim).filter(|text| !text.is_empty())
}

fn parse_bound(
    field: &'static str,
    text: Option<&str>,
    now: &jiff::ZonedDateTime,
) -> Result<Option<Bound>, WindowError> {
    let Some(text) = trim_optional_text(text) else { return Ok(None) };
    Bound::parse(text, now).map(Some).map_err(|error| {
        let value = text.to_owned();
        match error {
            BoundError::Invalid => WindowError::InvalidTime { field, value },
            BoundError::AmbiguousDate => WindowError::AmbiguousDate { field, value },
            BoundError::AmbiguousZone => WindowError::AmbiguousZone { field, value },
        }
    })
}
