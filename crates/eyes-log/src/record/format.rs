//! The format of a log file, which is detected once from its start, and the parsing of one line under it.

use std::borrow::Cow;
use std::ops::Range;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::lexer::lexicon::{Roles, is_http_status};
use crate::lexer::scan::{Visit, get_first_line};
use crate::lexer::source::{MAX_GAP_LINES, MAX_SYSLOG_GAP_LINES, ServicePrefix, SourceId};
use crate::lexer::token::{MAX_LINE_BYTES, Token, tokenize_line};
use crate::record::DETECTION_LINES;
use crate::record::access_layout::AccessLayout;
use crate::record::columns::Columns;
use crate::record::container::{Payload, Wrapper, has_complete_lines};
use crate::record::continuation::{Continuation, ContinuationPolicy, introduces_block};
use crate::record::http::find_status;
use crate::record::line_kind::LineKind;
use crate::record::multiline::MultilineLayout;
use crate::rules::RulesVersion;
use crate::timestamp::{TimestampParser, resembles_timestamp};

/// The layout of one log file.
#[derive(Debug, Clone, Default)]
pub struct LogFormat {
    rules: RulesVersion,
    timestamps: Option<TimestampParser>,
    /// A host name and a program's tag follow the timestamp, as in syslog and the journal.
    has_host: bool,
    columns: Option<Columns>,
    access_layout: Option<AccessLayout>,
    multiline: Option<MultilineLayout>,
    continuation: ContinuationPolicy,
    /// The HTTP status stands among other numbers, from which tokenization does not distinguish it.
    has_unmarked_status: bool,
    /// The wrapper around each line, and the format of the payloads.
    wrapped: Option<(Wrapper, Box<LogFormat>)>,
    /// The wrapper marks the fragments of a line that it split.
    has_split_lines: bool,
}

/// The standard prefix of a line.
#[derive(Debug, Clone, Default)]
pub(crate) struct Header {
    pub millis: Option<i64>,
    /// The timestamp and the host name, which tokenization skips.
    pub skip: Range<usize>,
    pub host: Range<usize>,
}

impl Header {
    /// Returns the host name and the tag, as in `web1 sshd[42]`, of a `line` that has a host name.
    fn get_syslog_source<'a>(&self, line: &'a str) -> &'a str {
        let tag_start = self.host.end + 1;
        let tag_length = memchr::memchr2(b' ', b':', &line.as_bytes()[tag_start..]);
        &line[self.host.start..tag_length.map_or(line.len(), |length| tag_start + length)]
    }
}

/// The properties of a line that do not depend on other lines.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ParsedLine {
    pub millis: Option<i64>,
    pub kind: LineKind,
    /// The stream, service, step or process that printed it. `None` stands for that of the line above.
    pub source: Option<SourceId>,
    /// It has a timestamp other than that of a wrapper or, in a file with none, starts with a level.
    pub(super) has_header: bool,
    /// Syslog or the journal added the header, which therefore does not imply the start of a record.
    pub(super) is_relayed: bool,
    /// It ends with a colon or an opening bracket.
    pub(super) introduces_block: bool,
    pub(super) continuation: Continuation,
    /// It is a possible continuation, and has a word of failure or warning.
    pub(super) is_problem: bool,
    /// It is a fragment of a split line, which the next line continues.
    pub is_partial: bool,
    pub(super) rules: RulesVersion,
}

impl ParsedLine {
    /// Whether the line starts a record unless the open one expects more, and gives no reason to expect more itself.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.kind == LineKind::Plain && self.continuation == Continuation::Never && !self.is_partial
    }
}

impl LogFormat {
    /// Detects the format from `sample`, the start of a file. `zone` applies to timestamps that name none, and
    /// `modified`, the file's modification time, gives the year to timestamps that lack one.
    pub fn from_sample(sample: &str, zone: &TimeZone, modified: Timestamp, rules: RulesVersion) -> Self {
        let timestamps = TimestampParser::from_sample_and_rules(sample, zone, modified, rules);
        let Some(wrapper) = Wrapper::from_sample(sample, rules) else {
            return Self::detect_unwrapped_format(sample, timestamps, rules);
        };
        let payloads: String = sample
            .lines()
            .filter_map(|line| wrapper.extract_payload(line))
            .map(|payload| payload.text + "\n")
            .collect();
        // Times come from the whole line. The inner parser only locates the program's own timestamps.
        let inner_timestamps =
            TimestampParser::from_sample_and_rules(&payloads, &TimeZone::UTC, Timestamp::UNIX_EPOCH, rules);
        let inner = Self::detect_unwrapped_format(&payloads, inner_timestamps, rules);
        let has_split_lines =
            rules != RulesVersion::V1 && (wrapper == Wrapper::Cri || has_complete_lines(wrapper, sample));
        Self { rules, timestamps, wrapped: Some((wrapper, inner.into())), has_split_lines, ..Self::default() }
    }

    fn detect_unwrapped_format(sample: &str, timestamps: Option<TimestampParser>, rules: RulesVersion) -> Self {
        let mut format =
            Self { rules, timestamps, has_host: true, columns: Columns::from_sample(sample, rules), ..Self::default() };
        format.access_layout = AccessLayout::from_sample(sample, &format);
        let lines: Vec<&str> = sample.lines().take(DETECTION_LINES).collect();
        format.has_host = format.detect_host(&lines);
        format.multiline =
            MultilineLayout::from_sample(sample, rules, |line| format.parse_header(line).millis.is_some());
        let has_unmarked_status = |line: &&&str| {
            let mut tokens = Vec::new();
            format.parse_line(line, &mut tokens);
            format.find_unmarked_status(line, &tokens).is_some()
        };
        format.has_unmarked_status = lines.iter().filter(has_unmarked_status).count() * 10 > lines.len();
        if rules != RulesVersion::V1 && format.columns.is_none() {
            format.continuation = ContinuationPolicy::from_sample(sample, &format);
        }
        format
    }

    /// Whether a host name and a program's tag follow most timestamps of `lines`.
    fn detect_host(&self, lines: &[&str]) -> bool {
        let mut timestamp_count = 0;
        let mut host_count = 0;
        let mut has_pid = false;
        for line in lines {
            let header = self.parse_header(line);
            let tag = line[header.skip.end..].split_whitespace().next().unwrap_or("");
            let is_tag =
                tag.ends_with([':', ']']) && !tag.starts_with('[') && !is_level_word(tag.trim_end_matches(':'));
            timestamp_count += usize::from(header.millis.is_some());
            host_count += usize::from(!header.host.is_empty() && is_tag);
            has_pid |= tag == "kernel:"
                || tag.strip_suffix("]:").is_some_and(|tag| tag.ends_with(|last: char| last.is_ascii_digit()));
        }
        // `10:00:00 link down: eth0` has the same form, so another sign of syslog is required.
        host_count * 10 > timestamp_count * 7 && (has_pid || !self.has_year() && self.has_date())
    }

    /// The version of the rules with which the format was detected.
    pub fn rules(&self) -> RulesVersion {
        self.rules
    }

    /// An abbreviation in the file's timestamps, such as `CST`, that names several zones. The job's zone is used instead.
    pub fn ambiguous_zone(&self) -> Option<&str> {
        self.timestamps.as_ref()?.ambiguous_zone()
    }

    pub(super) fn get_multiline_layout(&self) -> Option<MultilineLayout> {
        self.multiline
    }

    /// Whether a container runtime wrapped the lines.
    #[inline]
    pub(crate) fn is_wrapped(&self) -> bool {
        self.wrapped.is_some()
    }

    /// Returns how many adjacent lines of other sources may interrupt a record.
    pub(crate) fn get_max_gap_lines(&self) -> u64 {
        match self.rules {
            RulesVersion::V1 => 0,
            // These wrappers name no source.
            _ if matches!(self.wrapped, Some((Wrapper::RunnerTimestamp | Wrapper::NoBreakSpaces, _))) => 0,
            _ if self.is_wrapped() => MAX_GAP_LINES,
            _ if self.has_host => MAX_SYSLOG_GAP_LINES,
            _ => 0,
        }
    }

    /// Returns what the program printed of a wrapped line, and the format of that text.
    pub(crate) fn extract_payload<'a>(&self, line: &'a str) -> Option<(Payload<'a>, &Self)> {
        let (wrapper, inner) = self.wrapped.as_ref()?;
        Some((wrapper.extract_payload(line)?, inner))
    }

    /// As [`Self::extract_payload`], for all the lines of a record. The fragments of a split line are concatenated.
    pub(crate) fn extract_record_payload<'a>(&self, text: &'a str) -> Option<(Cow<'a, str>, &Self)> {
        let (first, inner) = self.extract_payload(get_first_line(text))?;
        let mut separator = self.get_separator(&first);
        let mut joined = first.text;
        for line in text.split('\n').skip(1) {
            let payload = self.extract_payload(line).map(|(payload, _)| payload);
            joined.to_mut().extend([&*separator, payload.as_ref().map_or(line, |payload| &payload.text)]);
            separator = payload.map_or("\n".into(), |payload| self.get_separator(&payload));
        }
        Some((joined, inner))
    }

    /// Returns the text between `payload` and the next one.
    fn get_separator(&self, payload: &Payload<'_>) -> Cow<'static, str> {
        if self.has_split_lines && payload.is_partial {
            " ".repeat(payload.trailing_spaces).into()
        } else {
            "\n".into()
        }
    }

    /// Whether the tokens of a line start with the name of its service, which is outside its payload.
    pub(crate) fn has_service_prefix(&self) -> bool {
        matches!(self.wrapped, Some((Wrapper::Service(_), _)))
    }

    /// Whether a record with no timestamp has the last time of its service, rather than that of the record above it.
    #[inline]
    pub(crate) fn has_service_times(&self) -> bool {
        self.has_service_prefix() && self.rules != RulesVersion::V1
    }

    /// Returns the columns, if the file is a table or declares them with a `#Fields:` line.
    pub fn columns(&self) -> Option<&Columns> {
        self.columns.as_ref()
    }

    /// Returns this format with the `columns` that the file's name or type implies.
    pub fn with_columns(self, columns: Columns) -> Self {
        Self { columns: Some(columns), wrapped: None, continuation: ContinuationPolicy::default(), ..self }
    }

    pub(crate) fn access_layout(&self) -> Option<&AccessLayout> {
        self.access_layout.as_ref()
    }

    pub(crate) fn visit_columns(&self, text: &str, visit: Visit<'_>) {
        if let Some(columns) = &self.columns {
            columns.visit_cells(text, visit);
        }
    }

    /// Returns the index of the value token that holds the HTTP status of `line`, and the byte range of the status.
    fn find_unmarked_status(&self, line: &str, tokens: &[Token]) -> Option<(usize, Range<usize>)> {
        let status = find_status(line, self)?;
        let contains_status =
            |token: &Token| token.get_range().start <= status.start && status.end <= token.get_range().end;
        let index = tokens.iter().position(contains_status).filter(|index| !tokens[*index].is_word)?;
        is_http_status(line[status.clone()].as_bytes()).then_some((index, status))
    }

    /// Whether the file has timestamps that give times.
    pub fn has_timestamps(&self) -> bool {
        self.timestamps.as_ref().is_some_and(|parser| !parser.is_ambiguous())
    }

    /// Whether the timestamps name a year.
    pub(crate) fn has_year(&self) -> bool {
        self.timestamps.as_ref().is_some_and(TimestampParser::has_year)
    }

    /// Whether the timestamps name a day. If not, only the time of day of a parsed time is exact.
    pub fn has_date(&self) -> bool {
        self.timestamps.as_ref().is_some_and(TimestampParser::has_date)
    }

    /// Whether the file has timestamps whose day and month cannot be distinguished, and which therefore give no times.
    pub(crate) fn has_ambiguous_dates(&self) -> bool {
        self.timestamps.as_ref().is_some_and(TimestampParser::is_ambiguous)
    }

    /// Returns the time of `line`, in milliseconds since the Unix epoch.
    pub(crate) fn parse_millis(&self, line: &str) -> Option<i64> {
        Some(self.timestamps.as_ref().filter(|_| self.has_timestamps())?.parse_line(line)?.millis)
    }

    /// Returns the time of the record `text`: that of its first line with a timestamp.
    pub fn parse_record_millis(&self, text: &str) -> Option<i64> {
        let first = get_first_line(text);
        self.parse_millis(first)
            .or_else(|| text[first.len()..].split('\n').skip(1).find_map(|line| self.parse_millis(line)))
    }

    /// Whether the record `text` has a timestamp in an unknown form, so that the time of the record above it does not
    /// apply.
    pub fn has_unknown_timestamp(&self, text: &str) -> bool {
        self.parse_record_millis(text).is_none() && resembles_timestamp(get_first_line(text))
    }

    pub(crate) fn parse_header(&self, line: &str) -> Header {
        let Some(timestamp) = self.timestamps.as_ref().and_then(|parser| parser.parse_line(line)) else {
            return Header::default();
        };
        let mut header = Header { millis: Some(timestamp.millis), skip: timestamp.span, host: 0..0 };
        if let [b'I' | b'W' | b'E' | b'F', b'0'..=b'9', ..] = line.as_bytes()[header.skip.clone()] {
            // glog puts the level directly before the date.
            header.skip.start += 1;
        }
        if self.has_host
            && let Some(rest) = line[header.skip.end..].strip_prefix(' ')
        {
            let length = rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(byte)).count();
            if length > 0 && rest[length..].starts_with(' ') && !is_level_word(&rest[..length]) {
                header.host = header.skip.end + 1..header.skip.end + 1 + length;
                header.skip.end = header.host.end;
            }
        }
        header
    }

    /// Parses `line`, and appends its tokens to `tokens`.
    pub(crate) fn parse_line(&self, line: &str, tokens: &mut Vec<Token>) -> ParsedLine {
        let Some((payload, inner)) = self.extract_payload(line) else {
            let mut parsed = self.parse_unwrapped_line(line, tokens);
            if self.is_wrapped() {
                // The runtime printed this line itself.
                parsed.source = Some(SourceId::default());
            }
            return parsed;
        };
        match self.wrapped {
            Some((Wrapper::Service(ServicePrefix::Compose), _)) => tokenize_line(payload.source, 0..0, tokens),
            // The name of a pod is one value.
            Some((Wrapper::Service(_), _)) if let Some(start) = line.find(payload.source) => {
                tokens.push(Token { start: start as u32, end: (start + payload.source.len()) as u32, is_word: false });
            }
            _ => {}
        }
        let first_token = tokens.len();
        let parsed = inner.parse_unwrapped_line(&payload.text, tokens);
        for token in &mut tokens[first_token..] {
            [token.start, token.end] =
                [token.start, token.end].map(|offset| payload.to_line_offset(offset as usize) as u32);
        }
        ParsedLine {
            millis: self.parse_header(line).millis,
            source: Some(SourceId::from_name(payload.source)),
            is_partial: payload.is_partial && self.has_split_lines,
            ..parsed
        }
    }

    fn parse_unwrapped_line(&self, line: &str, tokens: &mut Vec<Token>) -> ParsedLine {
        let header = self.parse_header(line);
        let first_token = tokens.len();
        tokenize_line(line, header.skip.clone(), tokens);
        if self.has_unmarked_status
            && let Some((index, status)) = self.find_unmarked_status(line, &tokens[first_token..])
        {
            let index = first_token + index;
            let parts = tokens[index].split_around_word(line, status);
            tokens.splice(index..=index, parts);
        }
        let is_current = self.rules != RulesVersion::V1;
        // In a table a record is exactly a row, whatever its cells hold.
        let is_row = is_current && self.columns.is_some();
        let is_relayed = is_current && !header.host.is_empty();
        let layout_kind = self.multiline.and_then(|layout| layout.classify_line(line)).filter(|_| !is_row);
        let kind = match layout_kind.or_else(|| self.columns.as_ref()?.classify_line(line)) {
            Some(kind) => kind,
            None if is_row && !line.trim_ascii().is_empty() => LineKind::Plain,
            None => LineKind::from_line(line, &header, &tokens[first_token..], is_relayed),
        };
        if kind == LineKind::Excerpt && line.len() <= MAX_LINE_BYTES {
            replace_excerpt_tokens(line, first_token, tokens);
        } else if is_current && line.ends_with("(s)") {
            mark_zero_count(line, &mut tokens[first_token..]);
        }
        let has_timestamp = header.millis.is_some() && !is_row;
        let class = (!has_timestamp && self.continuation.is_enabled())
            .then(|| self.continuation.classify_line(line, kind, &tokens[first_token..]));
        let class = class.unwrap_or_default();
        ParsedLine {
            millis: header.millis,
            kind,
            source: is_relayed.then(|| SourceId::from_name(header.get_syslog_source(line))),
            has_header: has_timestamp || class.is_header,
            is_relayed,
            introduces_block: introduces_block(line),
            continuation: class.continuation,
            is_problem: class.is_problem,
            is_partial: false,
            rules: self.rules,
        }
    }
}

fn is_level_word(word: &str) -> bool {
    Roles::from_word(word.as_bytes()).intersects(Roles::LEVEL)
}

/// Makes quoted source code one value, whatever its words. Its bar is a word, which separates it from other lines.
fn replace_excerpt_tokens(line: &str, first_token: usize, tokens: &mut Vec<Token>) {
    let bar = line.find('|').unwrap_or(0) as u32;
    tokens.truncate(first_token);
    tokens.push(Token { start: bar, end: bar + 1, is_word: true });
    tokens.push(Token { start: bar + 1, end: line.len() as u32, is_word: false });
}

/// Makes the zero of MSBuild's `0 Error(s)` a word, so that the line is never grouped with another count.
fn mark_zero_count(line: &str, tokens: &mut [Token]) {
    if let [.., count, _, _] = tokens {
        count.is_word |= count.get_text(line) == "0";
    }
}
