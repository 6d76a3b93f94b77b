//! The zone and the meridiem of a file's timestamps, where the grammar of a single timestamp does not include them.
//!
//! They may be in an unusual form, in another field of the line, or in the file's header. A form or a position is
//! accepted if nearly all sampled lines have it.

use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::cursor::Cursor;
use super::lenient_zone::is_field_separator;
use super::locator::{LocatedTimestamp, skip_bytes};
use super::meridiem::to_24_hour_clock;
use super::raw::RawDate;
use super::zone::RawZone;
use super::{HOUR, SECOND};
use crate::rules::RulesVersion;

/// How many timestamped lines detection examines.
const MAX_SAMPLE_LINES: usize = 64;
const MAX_HEADER_LINES: usize = 40;
/// How many fields may be between a timestamp and its zone.
const MAX_SKIPPED_FIELDS: usize = 3;

/// Keys under which a record gives the zone of a timestamp that has none.
#[rustfmt::skip]
const ZONE_KEYS: [&str; 16] = [
    " tz=", " TZ=", " timezone=", " time_zone=", " zone=", " utc_offset=", "\"tz\":", "\"timezone\":", "\"timeZone\":",
    "\"TimeZone\":", "\"time_zone\":", "\"zone\":", "\"utc_offset\":", "\"utcOffset\":", "\"tz_offset\":", "\"offset\":",
];
/// Phrases with which a header declares the zone of the whole file, in lower case.
const ZONE_LABELS: [&str; 6] = ["time zone", "timezone", "times are in", "times are", "times in", "timestamps are in"];

/// A line with its timestamp.
pub(super) type SampleLine<'a> = (&'a str, LocatedTimestamp);

/// What must be added to each timestamp of one file.
#[derive(Debug, Clone, Default)]
pub(super) struct Qualifiers {
    has_meridiem: bool,
    zone_source: Option<ZoneSource>,
}

#[derive(Debug, Clone)]
enum ZoneSource {
    Key(&'static str),
    /// The field after the timestamp and this many other fields.
    FollowingField(usize),
    /// The only field before the timestamp.
    PrecedingField,
    Header(RawZone),
}

impl Qualifiers {
    /// Detects the qualifiers from `sample`, the start of a file, and `lines`, those of it that have a timestamp.
    pub fn from_sample(sample: &str, lines: &[SampleLine<'_>]) -> Self {
        let uses_12_hours = lines.iter().all(|(_, (timestamp, _))| (1..=12).contains(&(timestamp.time / HOUR)));
        let mut lines = lines[..lines.len().min(MAX_SAMPLE_LINES)].to_vec();
        let has_meridiem =
            uses_12_hours && holds_for_most_lines(&lines, |(line, located)| parse_meridiem(line, located).is_some());
        let qualifiers = Self { has_meridiem, zone_source: None };
        lines.iter_mut().for_each(|(line, located)| qualifiers.complete_timestamp(line, located));
        if lines.iter().all(|(_, (timestamp, _))| timestamp.zone.is_some()) {
            return qualifiers;
        }
        let fields = (0..=MAX_SKIPPED_FIELDS).map(ZoneSource::FollowingField).chain([ZoneSource::PrecedingField]);
        let zone_source =
            fields.chain(ZONE_KEYS.map(ZoneSource::Key)).find(|source| source.is_consistent_with_lines(&lines));
        let zone_source = zone_source.or_else(|| find_header_zone(sample, lines.first()?.0).map(ZoneSource::Header));
        Self { has_meridiem, zone_source }
    }

    /// Completes the timestamp of `line`. Its span grows over a qualifier that directly follows it.
    #[inline]
    pub fn complete_timestamp(&self, line: &str, located: &mut LocatedTimestamp) {
        if self.has_meridiem
            && let Some((is_afternoon, end)) = parse_meridiem(line, located)
        {
            let time = located.0.time;
            located.0.time = to_24_hour_clock(time / HOUR, is_afternoon) * HOUR + time % HOUR;
            located.1.end = end;
        }
        if let Some(source) = &self.zone_source
            && located.0.zone.is_none()
            && let Some((zone, end)) = source.parse_zone(line, located)
        {
            located.0.zone = Some(zone);
            located.1.end = end;
        }
    }
}

impl ZoneSource {
    fn is_consistent_with_lines(&self, lines: &[SampleLine<'_>]) -> bool {
        if !holds_for_most_lines(lines, |(line, located)| {
            located.0.zone.is_some() || self.parse_zone(line, located).is_some()
        }) {
            return false;
        }
        let unzoned = lines.iter().filter(|(_, (timestamp, _))| timestamp.zone.is_none());
        let mut zones: Vec<_> = unzoned.filter_map(|(line, located)| Some(self.parse_zone(line, located)?.0)).collect();
        zones.dedup();
        // A field that varies more than a daylight saving change explains is data, such as a score or a user's zone.
        match (self, zones.as_slice()) {
            (_, []) => false,
            (Self::Key(_), _) => true,
            (_, [RawZone::Offset(_)]) => lines.len() > 1,
            (_, [RawZone::Offset(first), RawZone::Offset(second)]) => (first - second).abs() <= HOUR,
            (Self::FollowingField(0), _) => zones.iter().all(|zone| !matches!(zone, RawZone::Offset(_))),
            _ => matches!(zones[..], [_] | [RawZone::Abbreviation(_), RawZone::Abbreviation(_)]),
        }
    }

    /// Returns the zone of the timestamp of `line`, and the end of the timestamp's span.
    fn parse_zone(&self, line: &str, located: &LocatedTimestamp) -> Option<(RawZone, usize)> {
        let span = &located.1;
        let zone = match self {
            Self::Header(zone) => zone.clone(),
            Self::Key(key) => {
                let offset = skip_bytes(line.as_bytes(), line.find(key)? + key.len(), b" \"");
                create_cursor(line, offset).parse_zone()?
            }
            Self::PrecedingField => {
                let mut cursor = create_cursor(&line[..span.start], 0);
                cursor.take_while(is_field_separator);
                cursor.parse_non_word_zone().filter(|_| cursor.get_remaining_bytes().iter().all(is_field_separator))?
            }
            Self::FollowingField(0) => {
                let mut cursor = advance_to_next_field(line, located)?;
                let start = cursor.offset;
                let zone = cursor.parse_lenient_zone()?;
                let is_adjacent = matches!(&line[span.end..start], "" | " ");
                return Some((zone, if is_adjacent { cursor.offset } else { span.end }));
            }
            Self::FollowingField(skipped_count) => parse_zone_after_fields(line, located, *skipped_count)?,
        };
        Some((zone, span.end))
    }
}

fn create_cursor(line: &str, offset: usize) -> Cursor<'_> {
    Cursor::new(line.as_bytes(), offset, RulesVersion::Current)
}

/// Returns whether `is_accepted` holds for over nine tenths of `lines`.
fn holds_for_most_lines(lines: &[SampleLine<'_>], is_accepted: impl Fn(&SampleLine<'_>) -> bool) -> bool {
    let max_rejected = lines.len().saturating_sub(1) / 10;
    lines.iter().filter(|line| !is_accepted(line)).nth(max_rejected).is_none()
}

/// Returns a cursor at the field after the timestamp. In syslog that is a host name, which may be any word.
fn advance_to_next_field<'a>(line: &'a str, (timestamp, span): &LocatedTimestamp) -> Option<Cursor<'a>> {
    let mut cursor = create_cursor(line, span.end);
    let separator = cursor.take_while(is_field_separator);
    let is_syslog = matches!(timestamp.date, RawDate::NoYear { .. }) && separator == b" ";
    let is_next_json_member = line.starts_with('{') && separator.contains(&b'"');
    (!is_syslog && !is_next_json_member).then_some(cursor)
}

/// Returns whether the marker after the timestamp means the afternoon, and the end of the timestamp's span.
fn parse_meridiem(line: &str, located: &LocatedTimestamp) -> Option<(bool, usize)> {
    let mut cursor = advance_to_next_field(line, located)?;
    Some((cursor.parse_rare_meridiem()?, cursor.offset))
}

/// Parses the zone that is `skipped_count` fields after the timestamp, as in `10:15:07 INFO +0100`.
fn parse_zone_after_fields(line: &str, located: &LocatedTimestamp, skipped_count: usize) -> Option<RawZone> {
    let mut cursor = advance_to_next_field(line, located)?;
    let mut continues_timestamp = true;
    for _ in 0..skipped_count {
        let field = cursor.take_while(|byte| !is_field_separator(byte));
        continues_timestamp &= field.iter().all(u8::is_ascii_digit) || matches!(field, b"Uhr" | b"hrs" | b"h");
        cursor.take_while(is_field_separator);
    }
    let start = cursor.offset;
    let zone = cursor.parse_non_word_zone()?;
    let is_in_message = cursor.line[..start].ends_with(b" ") && matches!(cursor.peek(), 0 | b' ' | b':' | b'.');
    let is_zone = match zone {
        // `INFO ADT message received`
        RawZone::Abbreviation(_) => continues_timestamp || !is_in_message,
        RawZone::Offset(_) => cursor.offset - start >= "+0100".len(),
        RawZone::Named(_) => true,
    };
    is_zone.then_some(zone)
}

/// Returns the zone that a line above `first_record` declares: `# Time zone: Asia/Tokyo`, or the column `Time (UTC+1)`.
fn find_header_zone(sample: &str, first_record: &str) -> Option<RawZone> {
    sample.lines().take_while(|line| *line != first_record).take(MAX_HEADER_LINES).find_map(|line| {
        let lowercase = line.to_ascii_lowercase();
        let after_labels = ZONE_LABELS.iter().filter_map(|label| Some(lowercase.find(label)? + label.len()));
        let after_columns = lowercase.match_indices(['(', '[']).map(|(offset, _)| offset).filter(|offset| {
            ["time", "date", "timestamp"].iter().any(|name| lowercase[..*offset].trim_end().ends_with(name))
        });
        after_labels.chain(after_columns).find_map(|offset| {
            create_cursor(line, skip_bytes(line.as_bytes(), offset, b" \t:=,;\"([")).parse_lenient_zone()
        })
    })
}

/// Parses all of `text`, which follows the time in a field's value, as an optional meridiem and an optional zone.
///
/// Returns `written` in the 24-hour clock, and its offset. Returns `None` for other text and for an ambiguous zone.
pub(crate) fn parse_time_qualifiers(text: &str, written: DateTime) -> Option<(DateTime, Option<Offset>)> {
    let mut cursor = Cursor::new(text.as_bytes(), 0, RulesVersion::Current);
    let is_afternoon =
        cursor.try_parse(Cursor::parse_meridiem).or_else(|| cursor.try_parse(Cursor::parse_rare_meridiem));
    let hour = is_afternoon.map(|is_afternoon| to_24_hour_clock(written.hour().into(), is_afternoon));
    let datetime = hour.map_or(Ok(written), |hour| written.with().hour(hour as i8).build()).ok()?;
    cursor.take_spaces();
    if cursor.get_remaining_bytes().is_empty() {
        return Some((datetime, None));
    }
    let to_offset = |millis: i64| Offset::from_seconds((millis / SECOND) as i32).ok();
    let offset = match cursor.try_parse(Cursor::parse_lenient_zone).or_else(|| cursor.parse_zone())? {
        RawZone::Offset(millis) => to_offset(millis)?,
        RawZone::Abbreviation(name) => to_offset(name.find_unique_offset()?)?,
        RawZone::Named(zone) => zone.to_offset(zone.to_timestamp(datetime).ok()?),
    };
    // Go and Java follow an offset with the zone's name.
    matches!(cursor.peek(), 0 | b' ' | b'[').then_some((datetime, Some(offset)))
}
