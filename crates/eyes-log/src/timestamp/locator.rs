//! Detects where the lines of a file hold their timestamps.
//!
//! A date at the start of a line is always its timestamp. A date further in is one only at a position that the file's
//! sample uses regularly, which excludes the dates that messages and tracebacks quote.

use std::collections::BTreeMap;
use std::ops::Range;

use eyes_text::measure_indentation;
use memchr::memchr_iter;

use super::cursor::Cursor;
use super::key::{TimeKey, UNUSUAL_KEY_RANK, rank_time_key};
use super::pretty_json::{PrettyJson, split_member};
use super::raw::RawTimestamp;
use super::syntax::Syntax;
use crate::lexer::swar::find_byte;
use crate::rules::RulesVersion;

const MAX_POSITIONS: usize = 6;
const MAX_LEVEL_BYTES: usize = 9;

/// A timestamp and its byte range in the line.
pub(super) type LocatedTimestamp = (RawTimestamp, Range<usize>);

/// The timestamp forms that are accepted in a file.
#[derive(Debug, Clone, Copy)]
pub(super) struct Grammar {
    rules: RulesVersion,
    /// A time of day with no date is a timestamp.
    accepts_time_of_day: bool,
}

impl Grammar {
    #[inline]
    fn parse(self, line: &[u8], offset: usize, syntax: Syntax) -> Option<LocatedTimestamp> {
        let mut cursor = Cursor::new(line, offset, self.rules);
        Some((cursor.parse(syntax)?, offset..cursor.offset))
    }

    /// Parses a timestamp that is not an epoch number.
    #[inline]
    fn parse_calendar_timestamp(self, line: &[u8], offset: usize) -> Option<LocatedTimestamp> {
        let date_time = self.parse(line, offset, Syntax::DateTime);
        date_time.or_else(|| {
            self.accepts_time_of_day.then_some(())?;
            // After a date that could not be parsed, the time alone would be assigned to another day.
            self.parse(line, offset, Syntax::TimeOfDay).filter(|_| !ends_with_date(&line[..offset]))
        })
    }

    /// Parses the value of a key, which may have any syntax.
    pub fn parse_value(self, line: &[u8], offset: usize) -> Option<LocatedTimestamp> {
        self.parse_calendar_timestamp(line, offset).or_else(|| self.parse(line, offset, Syntax::Epoch))
    }

    fn parse_field(self, line: &[u8], offset: usize, is_epoch: bool) -> Option<LocatedTimestamp> {
        let offset = self.skip_opening_delimiters(line, offset);
        if is_epoch { self.parse(line, offset, Syntax::Epoch) } else { self.parse_calendar_timestamp(line, offset) }
    }

    /// Whether a timestamp may start after `byte`.
    fn is_delimiter(self, byte: u8) -> bool {
        matches!(byte, b' ' | b'\t' | b'[' | b'(' | b'|' | b',' | b';' | b':' | b'=' | b']' | b'>')
            || self.rules != RulesVersion::V1 && matches!(byte, b'<' | b'{' | b'#' | b'*' | b'@' | b'\'')
    }

    /// The part of `line` in which a timestamp with no key may start.
    fn get_search_prefix(self, line: &[u8]) -> &[u8] {
        &line[..line.len().min(if self.rules == RulesVersion::V1 { 160 } else { 320 })]
    }

    /// Skips brackets, quotes, color escapes and byte order marks.
    #[inline(always)]
    fn skip_opening_delimiters(self, line: &[u8], mut offset: usize) -> usize {
        loop {
            match line[offset..] {
                [b'[' | b'(' | b'"', ..] => offset += 1,
                [0x1b, b'[', ..] => offset = line.len().min(skip_bytes(line, offset + 2, b"0123456789;") + 1),
                // wget: `--2026-12-05 10:15:07--`
                [b'-', b'-', b'0'..=b'9', ..] if self.rules != RulesVersion::V1 => offset += 2,
                // U+FEFF and U+3010, the CJK square bracket.
                [0xEF, 0xBB, 0xBF, ..] | [0xE3, 0x80, 0x90, ..] if self.rules != RulesVersion::V1 => offset += 3,
                _ => return offset,
            }
        }
    }

    /// Parses a timestamp that only brackets, colors, a syslog priority or a level precede.
    #[inline]
    fn parse_line_start(self, line: &[u8]) -> Option<LocatedTimestamp> {
        let start = self.skip_opening_delimiters(line, 0);
        let word_end =
            start + line[start..].iter().take(MAX_LEVEL_BYTES).take_while(|byte| byte.is_ascii_alphabetic()).count();
        // Each line of a JSON or logfmt file would otherwise be tried against all the calendar words.
        if matches!(line.get(word_end), Some(b'{' | b'=')) {
            return None;
        }
        self.parse_calendar_timestamp(line, start).or_else(|| {
            let offset = if line[0] == b'<' {
                let closing = skip_bytes(line, 1, b"0123456789");
                (line.get(closing) == Some(&b'>')).then_some(())?;
                closing + if line[closing..].starts_with(b">1 ") { 3 } else { 1 }
            } else {
                let is_after_level = word_end > start && is_level(&line[start..word_end]);
                is_after_level.then(|| skip_bytes(line, self.skip_opening_delimiters(line, word_end), b" \t]):,|-"))?
            };
            self.parse_field(line, offset, false)
        })
    }

    fn parse_access_log_field(self, line: &[u8], offset: usize) -> Option<LocatedTimestamp> {
        matches!(line[offset..], [_, _, b'/', b'A'..=b'Z', ..]).then(|| self.parse(line, offset, Syntax::DateTime))?
    }
}

/// Finds the timestamp of each line of one file.
#[derive(Debug, Clone)]
pub(super) struct Locator {
    grammar: Grammar,
    positions: Vec<Position>,
    /// The whole log is indented, as when it was pasted. Otherwise an indented line continues a record.
    is_indented: bool,
    member: Option<Member>,
}

/// The member of a pretty-printed JSON record that holds its timestamp.
#[derive(Debug, Clone)]
struct Member {
    layout: PrettyJson,
    indentation: usize,
    key: String,
}

#[derive(Debug, Clone, PartialEq)]
enum Position {
    /// `[05/Dec/2026:10:15:00 +0000]`, after the client and the user.
    AccessLog,
    /// After `count` occurrences of `delimiter`. `punctuation` ends the text before it, if any does.
    Field {
        delimiter: u8,
        count: usize,
        punctuation: Option<u8>,
        is_epoch: bool,
    },
    Key(Box<TimeKey>),
}

/// How many lines of the sample must use a position for it to be accepted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum DetectionThreshold {
    /// One line.
    Certain,
    /// A tenth of the lines.
    Likely,
    /// A third of the lines, and twice as many as have a timestamp at other positions.
    Weak,
}

impl Locator {
    pub fn from_sample(sample: &str, rules: RulesVersion) -> Option<Self> {
        let grammar = Grammar { rules, accepts_time_of_day: false };
        let dated =
            [false, true].into_iter().find_map(|is_indented| Self::detect_positions(sample, grammar, is_indented));
        if rules == RulesVersion::V1 {
            return dated.map(|(locator, _)| locator);
        }
        let time_of_day = Grammar { accepts_time_of_day: true, ..grammar };
        if let Some(member) = Member::from_sample(sample, time_of_day) {
            return Some(Self {
                grammar: time_of_day,
                positions: Vec::new(),
                is_indented: false,
                member: Some(member),
            });
        }
        let line_count = sample.lines().filter(|line| !line.trim_ascii().is_empty()).count();
        let dated_count = dated.as_ref().map_or(0, |(_, count)| *count);
        // A few times of day among dated lines, or in output with no timestamps, are values in messages.
        let time_count =
            sample.as_bytes().windows(4).filter(|window| matches!(window, [b':', b'0'..=b'5', _, b':'])).count();
        let undated = (dated_count * 2 < line_count && time_count > 2 * dated_count && time_count * 20 >= line_count)
            .then(|| Self::detect_positions(sample, time_of_day, false))
            .flatten();
        let undated = undated.filter(|(_, count)| *count > 2 * dated_count && count * 20 >= line_count);
        undated.or(dated).map(|(locator, _)| locator)
    }

    /// Returns the locator and the number of lines of `sample` on which it finds a timestamp.
    fn detect_positions(sample: &str, grammar: Grammar, is_indented: bool) -> Option<(Self, usize)> {
        let mut locator = Self { grammar, positions: Vec::new(), is_indented, member: None };
        let mut line_count = 0;
        let mut located_count = 0;
        let mut votes: Vec<(Position, DetectionThreshold, usize)> = Vec::new();
        for line in sample.lines().map(str::as_bytes) {
            let Some(line) = locator.find_text_start(line).map(|start| &line[start..]) else { continue };
            line_count += 1;
            if grammar.parse_line_start(line).is_some() {
                located_count += 1;
                continue;
            }
            let key = TimeKey::from_line(line, grammar).map(|(key, trust)| (Position::Key(key.into()), trust));
            let fields =
                [false, true].into_iter().filter_map(|is_epoch| Position::detect_field(line, grammar, is_epoch));
            for (position, trust) in key.into_iter().chain(fields) {
                match votes.iter_mut().find(|vote| vote.0 == position && vote.1 == trust) {
                    Some(vote) => vote.2 += 1,
                    None => votes.push((position, trust, 1)),
                }
            }
        }
        votes.sort_by_key(|&(_, trust, count)| (trust, usize::MAX - count));
        for (position, trust, count) in votes {
            let is_accepted = match trust {
                // A time of day inside a line is as likely a duration.
                DetectionThreshold::Certain | DetectionThreshold::Likely if grammar.accepts_time_of_day => {
                    count > 1 && count * 3 >= line_count
                }
                DetectionThreshold::Weak if grammar.accepts_time_of_day => false,
                DetectionThreshold::Certain => true,
                DetectionThreshold::Likely => count * 10 >= line_count && (count > 1 || located_count == 0),
                DetectionThreshold::Weak => count * 3 >= line_count && count > 2 * located_count,
            };
            if is_accepted && locator.positions.len() < MAX_POSITIONS && !locator.positions.contains(&position) {
                located_count += count;
                locator.positions.push(position);
            }
        }
        // A few indented dates are examples, not timestamps.
        (located_count > if is_indented { line_count / 3 } else { 0 }).then_some((locator, located_count))
    }

    #[inline]
    pub fn locate_timestamp(&self, line: &str) -> Option<LocatedTimestamp> {
        let Some(start) = self.find_text_start(line.as_bytes()) else {
            return self.member.as_ref()?.locate_timestamp(line, self.grammar);
        };
        let text = &line.as_bytes()[start..];
        let (timestamp, span) = self
            .grammar
            .parse_line_start(text)
            .or_else(|| self.positions.iter().find_map(|position| position.locate_timestamp(text, self.grammar)))?;
        Some((timestamp, start + span.start..start + span.end))
    }

    /// The layout of the file, if its timestamps are members of pretty-printed JSON records.
    pub fn get_pretty_json_layout(&self) -> Option<PrettyJson> {
        self.member.as_ref().map(|member| member.layout)
    }

    /// Whether `line` is the member of a pretty-printed JSON record that holds its time, whatever its value.
    pub fn is_time_member(&self, line: &str) -> bool {
        self.member.as_ref().is_some_and(|member| member.find_value(line).is_some())
    }

    /// Whether the timestamps are under a key such as `time_utc`.
    pub fn has_utc_key(&self) -> bool {
        self.positions.iter().any(|position| matches!(position, Position::Key(key) if key.declares_utc()))
    }

    /// Returns the offset of the first byte of text, unless the line is blank or continues a record.
    fn find_text_start(&self, line: &[u8]) -> Option<usize> {
        let start = skip_bytes(line, 0, b" \t\0");
        (start < line.len() && (self.is_indented || !matches!(line[0], b' ' | b'\t'))).then_some(start)
    }
}

impl Member {
    fn from_sample(sample: &str, grammar: Grammar) -> Option<Self> {
        let layout = PrettyJson::from_sample(sample)?;
        let mut counts = BTreeMap::<_, usize>::new();
        for line in sample.lines().filter(|line| layout.is_nested_line(line)) {
            if let Some((key, offset)) = split_member(line)
                && grammar.parse_value(line.as_bytes(), offset).is_some()
                && let Some(rank) = rank_time_key(key)
            {
                *counts.entry((rank == UNUSUAL_KEY_RANK, measure_indentation(line), rank, key)).or_default() += 1;
            }
        }
        let record_count = sample.lines().filter(|line| layout.is_record_start(line)).count();
        let ((_, indentation, _, key), _) = counts.into_iter().find(|(_, count)| count * 2 >= record_count)?;
        Some(Self { layout, indentation, key: key.to_owned() })
    }

    fn locate_timestamp(&self, line: &str, grammar: Grammar) -> Option<LocatedTimestamp> {
        grammar.parse_value(line.as_bytes(), self.find_value(line)?)
    }

    fn find_value(&self, line: &str) -> Option<usize> {
        (measure_indentation(line) == self.indentation).then_some(())?;
        split_member(line).filter(|(key, _)| *key == self.key).map(|(_, offset)| offset)
    }
}

impl Position {
    /// Returns the position of the first written date, or of the first epoch number, in `line`.
    fn detect_field(line: &[u8], grammar: Grammar, is_epoch: bool) -> Option<(Self, DetectionThreshold)> {
        if line[0] == b'{' && (grammar.rules == RulesVersion::V1 || !line.get(1).is_some_and(u8::is_ascii_digit)) {
            return None;
        }
        let offsets = 0..grammar.get_search_prefix(line).len();
        let mut starts = offsets.filter(|&offset| offset == 0 || grammar.is_delimiter(line[offset - 1]));
        let start =
            starts.find(|&offset| line[offset] != b' ' && grammar.parse_field(line, offset, is_epoch).is_some())?;
        let prefix = &line[..start];
        if line[start] == b'[' && grammar.parse_access_log_field(line, start + 1).is_some() && !is_sentence(prefix) {
            return Some((Self::AccessLog, DetectionThreshold::Certain));
        }
        let delimiter = prefix.last().copied().unwrap_or(b' ');
        let count = list_field_starts(&line[..=start], delimiter).count();
        // A date in single quotes is usually a literal in a statement.
        let is_weak = is_sentence(prefix) || delimiter == b'\'' || (is_epoch && start > 0);
        let position = Self::Field { delimiter, count, punctuation: get_final_punctuation(prefix), is_epoch };
        Some((position, if is_weak { DetectionThreshold::Weak } else { DetectionThreshold::Likely }))
    }

    fn locate_timestamp(&self, line: &[u8], grammar: Grammar) -> Option<LocatedTimestamp> {
        let prefix = grammar.get_search_prefix(line);
        match self {
            Self::AccessLog => {
                memchr_iter(b'[', prefix).find_map(|offset| grammar.parse_access_log_field(line, offset + 1))
            }
            &Self::Field { delimiter, count, punctuation, is_epoch } => {
                let start = if count == 0 { 0 } else { list_field_starts(prefix, delimiter).nth(count - 1)? };
                let located = grammar.parse_field(line, start, is_epoch)?;
                (get_final_punctuation(&line[..start]) == punctuation).then_some(located)
            }
            Self::Key(key) => key.locate_timestamp(line, grammar),
        }
    }
}

/// Whether the last bytes of `prefix` hold a numeric date, or a year that is a word of its own.
fn ends_with_date(prefix: &[u8]) -> bool {
    let tail = &prefix[prefix.len().saturating_sub(24)..];
    tail.windows(6).any(|window| {
        matches!(
            window,
            [b'0'..=b'9', b'-' | b'/', b'0'..=b'9', b'0'..=b'9', b'-' | b'/', b'0'..=b'9']
                | [b' ' | b'.' | b'/', b'2', b'0', b'0'..=b'3', b'0'..=b'9', b' ' | b',']
        )
    })
}

fn is_level(word: &[u8]) -> bool {
    const LEVELS: [&str; 11] =
        ["info", "debug", "warn", "warning", "error", "trace", "fatal", "notice", "critical", "severe", "verbose"];
    matches!(word, [b'D' | b'I' | b'W' | b'E' | b'F'])
        || LEVELS.iter().any(|level| level.as_bytes().eq_ignore_ascii_case(word))
}

/// Whether a date after `prefix` is quoted by a message, as in `ValueError: bad date` or `token expired at`.
fn is_sentence(prefix: &[u8]) -> bool {
    let mut words = prefix.split(|byte| *byte == b' ').filter(|word| !word.is_empty());
    let Some(first) = words.next() else { return false };
    let is_plain = |word: &[u8]| word.iter().all(|byte| byte.is_ascii_lowercase() || b":=(".contains(byte));
    let is_access_log = first.iter().any(u8::is_ascii_digit) && prefix.windows(3).any(|part| part == b" - ");
    !is_access_log && (first.ends_with(b":") || words.next_back().is_some_and(is_plain))
}

/// The offset after each `delimiter`. A run of spaces counts once, because columns are padded.
fn list_field_starts(line: &[u8], delimiter: u8) -> impl Iterator<Item = usize> {
    let find_next = move |offset: usize| Some(find_byte(line, offset, [delimiter])? + 1);
    let offsets = std::iter::successors(find_next(0), move |&offset| find_next(offset));
    offsets.filter(move |&offset| line.get(offset).is_some_and(|&byte| delimiter != b' ' || byte != b' '))
}

fn get_final_punctuation(prefix: &[u8]) -> Option<u8> {
    prefix.trim_ascii_end().last().copied().filter(|byte| b":|=>,;".contains(byte))
}

/// Returns the offset of the first byte from `offset` on that is not one of `skipped`.
#[inline]
pub(super) fn skip_bytes(line: &[u8], offset: usize, skipped: &[u8]) -> usize {
    offset + line[offset..].iter().take_while(|byte| skipped.iter().any(|candidate| candidate == *byte)).count()
}
