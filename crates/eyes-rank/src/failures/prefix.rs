//! Per-line prefixes that CI services and process multiplexers put before a program's output.

/// Bytes of a line in which a prefix is looked for.
const MAX_PREFIX_BYTES: usize = 240;
const MAX_LABEL_BYTES: usize = 80;

/// The end offsets of a line's prefixes, which occur in the order of the fields.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Prefix {
    /// The end of control tokens that a terminal would have overwritten, such as `travis_time:start:1a2b`.
    pub control_end: usize,
    /// The end of a CI service's timestamp, with the job and step names of `gh run view --log`.
    pub timestamp_end: usize,
    /// The end of a source label: `web-1  | `, `[pod/api/app] `, `app:build: `, `#12 3.456 `.
    pub label_end: usize,
}

impl Prefix {
    /// Finds the prefixes of `line`. An absent one ends where the one before it ends.
    pub fn parse(line: &str) -> Self {
        let control_end = line.len() - skip_control_tokens(line).len();
        let rest = &line[control_end..];
        let timestamp_end = line.len() - skip_timestamp(rest).or_else(|| skip_step_columns(rest)).unwrap_or(rest).len();
        let rest = &line[timestamp_end..];
        let label_end = line.len() - skip_label(rest).unwrap_or(rest).len();
        Self { control_end, timestamp_end, label_end }
    }
}

fn skip_control_tokens(line: &str) -> &str {
    const TOKENS: [&str; 4] = ["travis_time:", "travis_fold:", "section_start:", "section_end:"];
    let mut rest = line.trim_start_matches('\u{feff}');
    loop {
        let trimmed = rest.trim_start_matches(' ');
        if !TOKENS.iter().any(|token| trimmed.starts_with(token)) {
            return rest;
        }
        rest = trimmed.split_once(' ').map_or("", |(_, after)| after);
    }
}

/// Skips `job<TAB>step<TAB>timestamp`.
fn skip_step_columns(line: &str) -> Option<&str> {
    let head = &line.as_bytes()[..line.len().min(MAX_PREFIX_BYTES)];
    let second_tab = memchr::memchr_iter(b'\t', head).nth(1)?;
    skip_timestamp(line[second_tab + 1..].trim_start_matches('\u{feff}'))
}

/// Skips a date and time, or a time of day, which may be in brackets.
fn skip_timestamp(line: &str) -> Option<&str> {
    const PATTERNS: [&str; 3] = ["0000-00-00T00:00:00", "0000-00-00 00:00:00", "00:00:00"];
    let bracketed = line.strip_prefix('[');
    let text = bracketed.unwrap_or(line);
    let after_seconds = PATTERNS.iter().find_map(|pattern| strip_pattern(text, pattern)).or_else(|| {
        // The form of syslog and of `ts`: `Jan 07 10:00:00`.
        let after_month = text.get(3..).filter(|_| text.starts_with(|c: char| c.is_ascii_uppercase()))?;
        strip_pattern(after_month, " 00 00:00:00").or_else(|| strip_pattern(after_month, "  0 00:00:00"))
    })?;
    let mut rest = after_seconds.trim_start_matches(|c: char| matches!(c, '.' | ',' | 'Z') || c.is_ascii_digit());
    if bracketed.is_some() {
        rest = rest.strip_prefix(']')?;
    }
    if rest.is_empty() {
        return Some(rest);
    }
    rest = rest.strip_prefix(' ')?;
    // GitLab adds a stream number and a continuation flag.
    let after_stream = ["00O ", "00E ", "00O+", "00E+"].iter().find_map(|pattern| strip_pattern(rest, pattern));
    Some(after_stream.unwrap_or(rest))
}

fn skip_label(line: &str) -> Option<&str> {
    let head = &line.as_bytes()[..line.len().min(MAX_LABEL_BYTES)];
    let word_end = memchr::memchr(b' ', head).unwrap_or(head.len());
    let (word, after_word) = line.split_at_checked(word_end)?;
    let rest = if word.strip_prefix('#').is_some_and(is_number) {
        let (seconds, _) = after_word.get(1..)?.split_once(' ').unwrap_or((&after_word[1..], ""));
        let (whole, fraction) = seconds.split_once('.')?;
        (is_number(whole) && is_number(fraction)).then(|| &after_word[1 + seconds.len()..])?
    } else if word.starts_with("[pod/") && word.ends_with(']') || is_task_label(word) {
        after_word
    } else if is_container_name(word) {
        after_word.trim_start_matches(' ').strip_prefix('|')?
    } else {
        return None;
    };
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix(' ') }
}

/// Matches Turborepo's `package:task:`.
fn is_task_label(word: &str) -> bool {
    let Some((package, task)) = word.strip_suffix(':').and_then(|label| label.split_once(':')) else { return false };
    !package.is_empty()
        && package.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'@' | b'/' | b'-' | b'_'))
        && ["build", "test", "lint", "check", "type", "dev", "e2e"].iter().any(|name| task.starts_with(name))
}

/// Matches Compose's `web-1` and `web_1`, and Foreman's `web.1`.
fn is_container_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic())
        && word.rsplit_once(['-', '_', '.']).is_some_and(|(_, replica)| is_number(replica))
}

/// Returns whether `text` is one or more ASCII digits.
pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Strips `pattern` from the start of `text`. A `0` in the pattern matches any digit.
pub fn strip_pattern<'a>(text: &'a str, pattern: &str) -> Option<&'a str> {
    let head = text.as_bytes().get(..pattern.len())?;
    let is_match = head.iter().zip(pattern.bytes()).all(|(byte, expected)| match expected {
        b'0' => byte.is_ascii_digit(),
        _ => *byte == expected,
    });
    is_match.then(|| &text[pattern.len()..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_message_after_each_prefix_kind() {
        let cases = [
            ("\u{feff}2026-03-01T08:00:00.1234567Z   at main", "  at main"),
            ("unit (linux)\tRun tests\t2026-03-01T08:00:00.1234567Z boom", "boom"),
            ("[2026-03-01T08:00:00.123Z] boom", "boom"),
            ("2026-03-01T08:00:00.123456Z 01O boom", "boom"),
            ("08:00:00 boom", "boom"),
            ("2026-03-01T08:00:00.1234567Z", ""),
            ("travis_fold:end:install travis_time:start:0a1b $ make", "$ make"),
            ("#12 3.456 boom", "boom"),
            ("api-1    | boom", "boom"),
            ("@shop/web:build: boom", "boom"),
            ("#12 [build 2/3] RUN make", "#12 [build 2/3] RUN make"),
            ("12 | let x = 1;", "12 | let x = 1;"),
            ("main.c:12: boom", "main.c:12: boom"),
            ("#1", "#1"),
        ];
        for (line, expected) in cases {
            assert_eq!(&line[Prefix::parse(line).label_end..], expected, "{line}");
        }
    }
}
