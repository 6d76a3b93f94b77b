//! The wrappers that container runtimes and CI runners put around each line that a program prints.

use std::borrow::Cow;
use std::ops::Range;

use crate::lexer::escapes::parse_leading_escape;
use crate::lexer::source::ServicePrefix;
use crate::lexer::spaces::{NO_BREAK_SPACE, uses_no_break_spaces};
use crate::lexer::token::{MAX_LINE_BYTES, find_closing_quote};
use crate::record::DETECTION_LINES;
use crate::rules::RulesVersion;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wrapper {
    /// `2026-12-05T10:00:00.123456789Z stderr F text`
    Cri,
    /// `web-1  | text`, and the like from kubectl and stern.
    Service(ServicePrefix),
    /// `{"log":"text\n","stream":"stderr","time":"…"}`
    DockerJson,
    /// `2026-12-05T10:00:00.1234567Z text`, from GitHub Actions, Azure Pipelines or `docker logs --timestamps`.
    RunnerTimestamp,
    /// `job<TAB>step<TAB>2026-12-05T10:00:00.1234567Z text`, from `gh run view --log`.
    JobAndStep,
    /// Not a prefix but an encoding: the spaces of the line are no-break spaces.
    NoBreakSpaces,
}

/// A line as the program printed it.
pub(crate) struct Payload<'a> {
    pub text: Cow<'a, str>,
    /// The stream, service or step that printed it.
    pub source: &'a str,
    /// The runtime split a long line, and the next line from `source` continues it.
    pub is_partial: bool,
    /// The length of the whitespace that was trimmed from the end of a partial line.
    pub trailing_spaces: usize,
    /// The offset of `text` in the line.
    start: usize,
    /// For each decoded escape: its end in `text`, and by how many bytes `text` is shorter up to there.
    escapes: Vec<(usize, usize)>,
}

impl<'a> Payload<'a> {
    /// The payload is `suffix`, with which `line` ends.
    fn from_suffix(line: &'a str, suffix: &'a str, source: &'a str) -> Self {
        Self {
            text: suffix.into(),
            source,
            is_partial: false,
            trailing_spaces: 0,
            start: line.len() - suffix.len(),
            escapes: Vec::new(),
        }
    }

    /// Converts an offset in `text` to an offset in the whole line.
    pub fn to_line_offset(&self, offset: usize) -> usize {
        let escape_count = self.escapes.partition_point(|(end, _)| *end <= offset);
        self.start + offset + self.escapes[..escape_count].last().map_or(0, |(_, removed)| *removed)
    }
}

impl Wrapper {
    /// Returns the wrapper that most lines of `sample` have.
    pub fn from_sample(sample: &str, rules: RulesVersion) -> Option<Self> {
        let lines: Vec<&str> = sample.lines().take(DETECTION_LINES).collect();
        let is_majority =
            |matches: &dyn Fn(&str) -> bool| lines.iter().filter(|line| matches(line)).count() * 2 > lines.len();
        let mut runtimes = [Self::Cri, Self::DockerJson].into_iter();
        let runtime = runtimes.find(|wrapper| is_majority(&|line| wrapper.extract_payload(line).is_some()));
        let container = runtime.or_else(|| ServicePrefix::from_lines(&lines, rules).map(Self::Service));
        if container.is_some() || rules == RulesVersion::V1 {
            return container;
        }
        // An application's own timestamps can have this form. A runner's also precede markers and indented lines.
        let is_runner_output = |text: &str| {
            text.starts_with(['\t', ' ']) || text.starts_with("##[") || strip_iso_timestamp(text).is_some()
        };
        if is_majority(&|line| split_job_and_step(line).is_some_and(|(_, text)| strip_runner_timestamp(text).is_some()))
        {
            Some(Self::JobAndStep)
        } else if is_majority(&|line| strip_runner_timestamp(line).is_some())
            && sample.lines().filter_map(strip_runner_timestamp).any(is_runner_output)
        {
            Some(Self::RunnerTimestamp)
        } else {
            uses_no_break_spaces(sample).then_some(Self::NoBreakSpaces)
        }
    }

    pub fn extract_payload(self, line: &str) -> Option<Payload<'_>> {
        match self {
            _ if line.len() > MAX_LINE_BYTES => None,
            Self::Cri => extract_cri_payload(line),
            Self::Service(prefix) => extract_service_payload(prefix, line),
            Self::DockerJson => extract_docker_payload(line),
            // The later lines of a message have no timestamp.
            Self::RunnerTimestamp => Some(Payload::from_suffix(line, strip_runner_timestamp(line).unwrap_or(line), "")),
            Self::JobAndStep => {
                let (source, text) = split_job_and_step(line)?;
                Some(Payload::from_suffix(line, strip_runner_timestamp(text).unwrap_or(text), source))
            }
            Self::NoBreakSpaces => Some(replace_no_break_spaces(line)),
        }
    }
}

fn strip_space(text: &str) -> &str {
    text.strip_prefix(' ').unwrap_or(text)
}

fn extract_cri_payload(line: &str) -> Option<Payload<'_>> {
    let (stream, tagged) = strip_iso_timestamp(line)?.split_once(' ')?;
    let text = tagged.strip_prefix(['F', 'P']).filter(|text| text.is_empty() || text.starts_with(' '))?;
    let is_partial = tagged.starts_with('P');
    matches!(stream, "stdout" | "stderr")
        .then(|| Payload { is_partial, ..Payload::from_suffix(line, strip_space(text), stream) })
}

fn extract_service_payload(prefix: ServicePrefix, line: &str) -> Option<Payload<'_>> {
    let (service, text) = prefix.split_line(line)?;
    // With `--timestamps` every line has Docker's own timestamp, which has nine decimals.
    let after_timestamp = text.get(31..).filter(|_| {
        text.as_bytes()[30] == b'Z'
            && text.as_bytes()[20] == b'.'
            && text.get(1..).and_then(strip_iso_timestamp).is_some()
    });
    Some(Payload::from_suffix(line, strip_space(after_timestamp.unwrap_or(text)), service))
}

fn extract_docker_payload(line: &str) -> Option<Payload<'_>> {
    let start = line.len() - line.strip_prefix("{\"log\":\"")?.len();
    let end = find_closing_quote(line.as_bytes(), start);
    let source = line[end..].strip_prefix("\",\"stream\":\"")?.split('"').next()?;
    let (mut text, escapes) = unescape_with_offsets(&line[start..end]);
    // An escaped line break has become a space.
    let is_partial = !(line[..end].ends_with("\\n") && text.ends_with(' '));
    let length = text.trim_ascii_end().len();
    let trailing_spaces = if is_partial { text.len() - length } else { 0 };
    text.truncate(length);
    Some(Payload { text: text.into(), source, is_partial, trailing_spaces, start, escapes })
}

/// Whether the Docker records in `sample` end with their line breaks, which a collector may have removed.
pub(crate) fn has_complete_lines(wrapper: Wrapper, sample: &str) -> bool {
    sample.lines().filter_map(|line| wrapper.extract_payload(line)).any(|payload| !payload.is_partial)
}

fn replace_no_break_spaces(line: &str) -> Payload<'_> {
    let escapes = (1..).zip(line.match_indices(NO_BREAK_SPACE)).map(|(count, (offset, _))| (offset + 2 - count, count));
    Payload {
        text: line.replace(NO_BREAK_SPACE, " ").into(),
        source: "",
        is_partial: false,
        trailing_spaces: 0,
        start: 0,
        escapes: escapes.collect(),
    }
}

/// Returns what follows the `2026-12-05T10:00:00Z ` with which `text` starts.
fn strip_iso_timestamp(text: &str) -> Option<&str> {
    let (timestamp, rest) = text.split_once(' ')?;
    matches!(timestamp.as_bytes(), [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _, b'T', ..]).then_some(rest)
}

/// As [`strip_iso_timestamp`], for a UTC timestamp with seven or nine decimals. Each step's log starts with a BOM.
fn strip_runner_timestamp(text: &str) -> Option<&str> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let bytes = text.as_bytes();
    let length = [28, 30].into_iter().find(|length| bytes.get(length - 1) == Some(&b'Z'))?;
    let is_timestamp = bytes[10] == b'T' && bytes[19] == b'.' && bytes.get(length).is_none_or(|byte| *byte == b' ');
    is_timestamp.then(|| strip_space(&text[length..]))
}

/// Splits `line` after its second tab.
fn split_job_and_step(line: &str) -> Option<(&str, &str)> {
    Some(line.split_at(memchr::memchr_iter(b'\t', line.as_bytes()).nth(1)? + 1))
}

/// Decodes the JSON string at `span` of `text`. Line breaks become spaces.
pub(crate) fn unescape_json_string(text: &str, span: Range<usize>) -> String {
    unescape_with_offsets(&text[span]).0
}

/// Decodes the ASCII escapes of a JSON string, and lists them as [`Payload::escapes`] does.
fn unescape_with_offsets(escaped: &str) -> (String, Vec<(usize, usize)>) {
    let mut text = String::with_capacity(escaped.len());
    let mut escapes = Vec::new();
    let mut remaining = escaped;
    while let Some(offset) = remaining.find('\\') {
        text.push_str(&remaining[..offset]);
        remaining = &remaining[offset..];
        let (letter, length) = match remaining.as_bytes().get(1) {
            Some(b't') => ('\t', 2),
            Some(b'n' | b'r') => (' ', 2),
            Some(&byte @ (b'"' | b'\\' | b'/')) => (byte.into(), 2),
            // Escapes of other than ASCII are decoded later, as in any JSON.
            _ => match parse_leading_escape(remaining.as_bytes()).filter(|unit| *unit < 0x80 && *unit != 0x0A) {
                Some(unit) => (char::from(unit as u8), 6),
                None => ('\\', 1),
            },
        };
        text.push(letter);
        remaining = &remaining[length..];
        escapes.push((text.len(), escaped.len() - remaining.len() - text.len()));
    }
    text.push_str(remaining);
    (text, escapes)
}
