//! Timestamps that are the value of a JSON or logfmt key.

use memchr::memchr;
use memchr::memmem::Finder;

use super::locator::{DetectionThreshold, Grammar, LocatedTimestamp, skip_bytes};

/// How far into a line a key is searched for. A minified file is one huge line.
const MAX_KEY_OFFSET: usize = 8192;
/// How many occurrences of a key are tried on one line.
const MAX_OCCURRENCES: usize = 8;
/// Keys that name the time of a record, most likely first, in lower case.
const TIME_KEYS: &[&str] = &[
    "@timestamp",
    "timestamp",
    "time",
    "ts",
    "@t",
    "t",
    "$date",
    "asctime",
    "datetime",
    "__realtime_timestamp",
    "time_iso8601",
    "time_local",
    "eventtime",
    "timemillis",
    "epochsecond",
    "timeunixnano",
    "_time",
    "date",
];
/// The rank of a key that only contains a word such as `time` or `date`.
pub(super) const UNUSUAL_KEY_RANK: usize = TIME_KEYS.len();

/// A key such as `"time"` or `time=`, at a given depth.
#[derive(Debug, Clone)]
pub(super) struct TimeKey {
    finder: Finder<'static>,
    depth: usize,
    /// The line holds nothing but the JSON or logfmt record.
    is_whole_line: bool,
}

impl PartialEq for TimeKey {
    fn eq(&self, other: &Self) -> bool {
        self.finder.needle() == other.finder.needle()
            && self.depth == other.depth
            && self.is_whole_line == other.is_whole_line
    }
}

impl TimeKey {
    /// Returns the key of `line` that most likely holds the time of its record.
    pub fn from_line(line: &[u8], grammar: Grammar) -> Option<(Self, DetectionThreshold)> {
        let line = &line[..line.len().min(MAX_KEY_OFFSET)];
        let candidates = memchr::memchr2_iter(b':', b'=', line).filter_map(|sign| {
            let is_json = line[sign] == b':';
            let name_end = if is_json { line[..sign].trim_ascii_end().strip_suffix(b"\"")?.len() } else { sign };
            let key_end = name_end + 1;
            parse_value(line, key_end, is_json, grammar)?;
            let opening = line[..name_end].iter().rposition(|byte| *byte == if is_json { b'"' } else { b' ' });
            let name_start = opening.map_or(0, |offset| offset + 1);
            let rank = rank_time_key(&String::from_utf8_lossy(&line[name_start..name_end]))?;
            let start = if is_json { opening? } else { name_start };
            let depth = if is_json { measure_depth(line, start) } else { 0 };
            Some((rank == UNUSUAL_KEY_RANK, depth, rank, start, key_end, is_json))
        });
        let (is_unusual, depth, _, start, end, is_json) = candidates.min()?;
        let is_whole_line = is_whole_record(line, is_json);
        let trust = match (is_whole_line && !is_unusual, depth) {
            (true, 0 | 1) => DetectionThreshold::Certain,
            (true, _) => DetectionThreshold::Likely,
            (false, _) => DetectionThreshold::Weak,
        };
        Some((Self { finder: Finder::new(&line[start..end]).into_owned(), depth, is_whole_line }, trust))
    }

    pub fn locate_timestamp(&self, line: &[u8], grammar: Grammar) -> Option<LocatedTimestamp> {
        let key = self.finder.needle();
        let is_json = key[0] == b'"';
        (self.is_whole_line == is_whole_record(line, is_json)).then_some(())?;
        self.finder.find_iter(line).take(MAX_OCCURRENCES).find_map(|offset| {
            let located = parse_value(line, offset + key.len(), is_json, grammar)?;
            let is_own_key = if is_json {
                measure_depth(line, offset) == self.depth
            } else {
                offset == 0 || line[offset - 1] == b' '
            };
            is_own_key.then_some(located)
        })
    }

    /// Whether the key says that its value is in UTC, as `time_utc` does.
    pub fn declares_utc(&self) -> bool {
        self.finder.needle().windows(3).any(|part| part.eq_ignore_ascii_case(b"utc"))
    }
}

/// Returns the rank of a key that can hold a time. A lower rank is more likely the time of the record.
pub(super) fn rank_time_key(name: &str) -> Option<usize> {
    let name = name.to_lowercase();
    let mentions_time =
        ["time", "date", "created", "utc"].iter().any(|part| name.contains(part)) || name.ends_with("at");
    TIME_KEYS.iter().position(|key| *key == name).or(mentions_time.then_some(UNUSUAL_KEY_RANK))
}

/// Whether `line` is a JSON or logfmt record with one of the usual time keys, whatever its value.
pub(super) fn has_time_key(line: &[u8]) -> bool {
    const USUAL_KEY_COUNT: usize = 5;
    let line = &line[..line.len().min(MAX_KEY_OFFSET)];
    let is_json = is_whole_record(line, true);
    if !is_json && !is_whole_record(line, false) {
        return false;
    }
    memchr::memchr_iter(if is_json { b':' } else { b'=' }, line).any(|sign| {
        let before = line[..sign].strip_suffix(b"\"").unwrap_or(&line[..sign]);
        let name = before.rsplit(|byte| matches!(byte, b'"' | b' ')).next().unwrap_or_default();
        TIME_KEYS[..USUAL_KEY_COUNT].iter().any(|key| key.as_bytes().eq_ignore_ascii_case(name))
    })
}

fn parse_value(line: &[u8], key_end: usize, is_json: bool, grammar: Grammar) -> Option<LocatedTimestamp> {
    let offset = if is_json { skip_bytes(line, key_end, b" :") } else { key_end };
    grammar.parse_value(line, skip_bytes(line, offset, b"\""))
}

fn is_whole_record(line: &[u8], is_json: bool) -> bool {
    if is_json { line[0] == b'{' } else { line.iter().find(|byte| matches!(byte, b' ' | b'=')) == Some(&b'=') }
}

/// Counts the JSON objects that are open at `offset`.
fn measure_depth(line: &[u8], offset: usize) -> usize {
    if line[0] == b'{' && memchr(b'{', &line[1..offset]).is_none() {
        return 1;
    }
    let mut depth = 0usize;
    let mut is_in_string = false;
    let mut is_escaped = false;
    for &byte in &line[..offset] {
        match byte {
            b'"' if !is_escaped => is_in_string = !is_in_string,
            b'{' if !is_in_string => depth += 1,
            b'}' if !is_in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    depth
}
