//! `time_bucket('5m', time)` and `date_trunc('hour', time)`: the start of the interval that holds a time.

use std::cell::RefCell;
use std::sync::Arc;

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, SpanRelativeTo};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Result};

use super::{FLAGS, create_error, to_text};
use crate::collation::{is_local_iso, parse_time};

/// Intervals are counted from this Monday, as in DuckDB and TimescaleDB.
const ORIGIN: DateTime = DateTime::constant(2000, 1, 3, 0, 0, 0, 0);

const MINUTE_MILLIS: i64 = 60_000;
const MINUTE_PREFIX_LENGTH: usize = "2026-12-05T10:00".len();

#[derive(Clone, Copy, PartialEq)]
enum Width {
    Millis(i64),
    Months(i32),
}

/// The first argument of `function` is not a positive width.
#[derive(Debug, thiserror::Error)]
#[error("{function} takes a width first, such as '5m', '1h', '1d' or '1mo', and was given '{text:.40}'")]
struct WidthError {
    function: &'static str,
    text: String,
}

/// The last result. The times of a log are nearly sorted, so most are in the same minute as the one before.
struct CachedBucket {
    width: Width,
    minute: [u8; MINUTE_PREFIX_LENGTH],
    start: Arc<str>,
}

pub(super) fn register_time_bucket(connection: &Connection, zone: &TimeZone) -> Result<()> {
    for name in ["time_bucket", "date_trunc"] {
        let zone = zone.clone();
        let cache = RefCell::new(None::<CachedBucket>);
        connection.create_scalar_function(name, 2, FLAGS, move |context| {
            let width = *context.get_or_create_aux(0, |width| parse_width(width, name))?;
            let minute = get_minute_prefix(context.get_raw(1), width);
            if let Some(cached) = &*cache.borrow()
                && cached.width == width
                && Some(cached.minute) == minute
            {
                return Ok(Some(cached.start.clone()));
            }
            let Some(text) = to_text(context.get_raw(1)) else { return Ok(None) };
            let start: Arc<str> = format_bucket_start(&text, width, &zone).map(Arc::from).ok_or_else(|| {
                create_error(format!("{name} needs an ISO date, such as the column _time, and was given '{text:.40}'"))
            })?;
            cache.replace(minute.map(|minute| CachedBucket { width, minute, start: start.clone() }));
            Ok(Some(start))
        })?;
    }
    Ok(())
}

/// Returns the text of `time` up to its minute, if that determines its interval.
fn get_minute_prefix(time: ValueRef<'_>, width: Width) -> Option<[u8; MINUTE_PREFIX_LENGTH]> {
    let ValueRef::Text(text) = time else { return None };
    let divides_minutes = matches!(width, Width::Millis(millis) if millis % MINUTE_MILLIS != 0);
    text.first_chunk().copied().filter(|_| !divides_minutes && is_local_iso(text))
}

fn format_bucket_start(text: &str, width: Width, zone: &TimeZone) -> Option<String> {
    let local = is_local_iso(text.as_bytes()).then(|| text.parse().ok()).flatten();
    if let Some(datetime) = local.or_else(|| parse_time(text, zone)) {
        return Some(floor_datetime(datetime, width)?.to_string());
    }
    // A log whose timestamps have no date has a time of day in this column.
    let time: Time = text.parse().ok().filter(|_| text.contains(':'))?;
    Some(floor_datetime(ORIGIN.date().to_datetime(time), width)?.time().to_string())
}

fn parse_width(value: ValueRef<'_>, function: &'static str) -> Result<Width, WidthError> {
    let text = to_text(value).unwrap_or_default().to_lowercase().replace("quarter", "3mo");
    let has_count = text.starts_with(|c: char| c.is_ascii_digit());
    let span: Option<Span> = format!("{}{text}", if has_count { "" } else { "1" }).parse().ok();
    let width = span.and_then(|span| match i32::from(span.get_years()) * 12 + span.get_months() {
        0 => Some(Width::Millis(span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.as_millis() as i64)),
        months => Some(Width::Months(months)),
    });
    width.filter(|width| matches!(width, Width::Millis(1..) | Width::Months(1..))).ok_or(WidthError { function, text })
}

fn floor_datetime(datetime: DateTime, width: Width) -> Option<DateTime> {
    match width {
        Width::Millis(width) => {
            let millis = datetime.duration_since(ORIGIN).as_millis() as i64;
            ORIGIN.checked_add(SignedDuration::from_millis(millis - millis.rem_euclid(width))).ok()
        }
        Width::Months(width) => {
            let months = i32::from(datetime.year()) * 12 + i32::from(datetime.month()) - 1;
            let start = months - months.rem_euclid(width);
            Date::new((start / 12) as i16, (start % 12 + 1) as i8, 1).ok().map(DateTime::from)
        }
    }
}
