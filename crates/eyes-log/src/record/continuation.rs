//! Decides whether an unindented line with no timestamp continues the record above it.
//!
//! A logger starts each record with a header, so in its output a line with none is the rest of a message. In a build
//! log with a few timestamps, such a line is a record of its own. The start of the file shows which case applies.

use crate::lexer::level::Level;
use crate::lexer::lexicon::Severity;
use crate::lexer::outcome::compute_severity;
use crate::lexer::token::Token;
use crate::record::format::LogFormat;
use crate::record::level::parse_leading_level;
use crate::record::line_kind::LineKind;
use crate::record::multiline::MultilineLayout;
use crate::timestamp::resembles_timestamp;

/// This many adjacent numbered lines with no timestamp are too many to be the rest of a message.
const MIN_NUMBERED_RECORDS: usize = 20;

/// Which records with a header a line may continue. As the policy of a file, it is the maximum for its lines.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Continuation {
    #[default]
    Never,
    /// One that reports a problem, or that introduces a block by ending with a colon or a bracket.
    AfterProblem,
    Always,
}

/// How the records of a file start and continue.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct ContinuationPolicy {
    maximum: Continuation,
    /// The file has no timestamps, and its records start with a level.
    is_level_header: bool,
    /// The file also holds the output of a program whose records start with a number, such as an id or an uptime.
    has_numbered_records: bool,
}

/// What [`ContinuationPolicy::classify_line`] determines about a line that has no timestamp.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct ContinuationClass {
    pub continuation: Continuation,
    /// The line starts with a level, in a file whose records do.
    pub is_header: bool,
    /// The line is a possible continuation, and has a word of failure or warning.
    pub is_problem: bool,
}

impl ContinuationPolicy {
    pub fn from_sample(sample: &str, format: &LogFormat) -> Self {
        let unindented = sample.lines().filter(|line| line.starts_with(|first: char| !first.is_whitespace()));
        let (timestamped, others): (Vec<&str>, Vec<&str>) =
            unindented.partition(|line| format.parse_header(line).millis.is_some());
        let line_count = timestamped.len() + others.len();
        // A JSON record ends with its line.
        if timestamped.iter().filter(|line| line.starts_with('{')).count() * 2 > timestamped.len() {
            return Self::default();
        }
        let checked = &timestamped[..timestamped.len().min(super::DETECTION_LINES)];
        let has_levels = format.get_multiline_layout() == Some(MultilineLayout::LevelOnSecondLine)
            || checked.iter().filter(|line| format.parse_level(line).is_some()).count() * 2 > checked.len();
        let maximum = match timestamped.len() * 100 / line_count.max(1) {
            50.. => Continuation::Always,
            15.. if has_levels => Continuation::Always,
            _ if has_levels => Continuation::AfterProblem,
            _ => Continuation::Never,
        };
        // Compilers start their messages with a level in lower case, and their progress lines with none.
        let is_header = |line: &&&str| parse_leading_level(line).is_some() && !line.starts_with(char::is_lowercase);
        if maximum == Continuation::Never && others.iter().filter(is_header).count() * 3 > line_count {
            return Self { maximum: Continuation::AfterProblem, is_level_header: true, has_numbered_records: false };
        }
        Self { maximum, is_level_header: false, has_numbered_records: detect_numbered_records(sample, format) }
    }

    pub fn is_enabled(self) -> bool {
        self.maximum != Continuation::Never
    }

    /// Classifies `line`, which has no timestamp.
    pub fn classify_line(self, line: &str, kind: LineKind, tokens: &[Token]) -> ContinuationClass {
        if !matches!(
            kind,
            LineKind::Plain | LineKind::Call | LineKind::Trailer | LineKind::Exception | LineKind::CausedBy
        ) {
            return ContinuationClass::default();
        }
        if self.is_level_header && kind != LineKind::Exception && parse_leading_level(line).is_some() {
            return ContinuationClass { is_header: true, ..ContinuationClass::default() };
        }
        if self.has_numbered_records && starts_with_number(line)
            || resembles_timestamp(line)
            || line.starts_with('{') && line.contains("\"level\":")
        {
            return ContinuationClass::default();
        }
        let severity = compute_severity(line, tokens);
        let continuation = match parse_leading_level(line) {
            // The JVM and .NET announce an uncaught exception, so a qualified name alone was passed to the logger.
            _ if kind == LineKind::Exception
                && line.split([' ', ':']).next().is_some_and(|name| name.contains('.'))
                && !line.contains(":in ") =>
            {
                Continuation::Always
            }
            // A database's `ERROR: duplicate key` inside a message. Any other level is that of another logger.
            Some(Level::Error | Level::Fatal) if !line.starts_with('[') => Continuation::AfterProblem,
            Some(_) => Continuation::Never,
            None if severity == Severity::Error => Continuation::AfterProblem,
            None => Continuation::Always,
        };
        ContinuationClass {
            continuation: continuation.min(self.maximum),
            is_header: false,
            is_problem: severity > Severity::Normal,
        }
    }
}

/// Whether `sample` has a long run of numbered lines with no timestamp that the line above does not introduce.
fn detect_numbered_records(sample: &str, format: &LogFormat) -> bool {
    let mut run_length = 0;
    let mut is_introduced = false;
    sample.lines().any(|line| {
        if !starts_with_number(line) || format.parse_header(line).millis.is_some() {
            run_length = 0;
            // A header row or a rule may lie between the introduction and the rows of a table.
            is_introduced = introduces_block(line) || is_introduced && format.parse_header(line).millis.is_none();
            return false;
        }
        run_length += 1;
        run_length >= MIN_NUMBERED_RECORDS && !is_introduced
    })
}

/// Whether `line` starts as in `1042 node-7`, `<6>` or `[  12.345678]`.
fn starts_with_number(line: &str) -> bool {
    line.trim_start_matches(['[', '<', ' ']).starts_with(|first: char| first.is_ascii_digit())
}

/// Whether `line` ends with a colon or an opening bracket.
#[inline]
pub(super) fn introduces_block(line: &str) -> bool {
    matches!(line.as_bytes(), [.., b':' | b'{' | b'[' | b'('])
}
