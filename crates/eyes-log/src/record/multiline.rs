//! Records whose later lines would each be a record of their own in most files.
//!
//! Such lines are joined only if the start of the file shows the layout.

use serde::{Deserialize, Serialize};

use crate::record::DETECTION_LINES;
use crate::record::boundary::LineRole;
use crate::record::level::parse_leading_level;
use crate::record::line_kind::LineKind;
use crate::rules::RulesVersion;
use crate::timestamp::{PrettyJson, split_member};

/// How far into a line the label of an addendum is searched for.
const MAX_LABEL_OFFSET: usize = 300;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum MultilineLayout {
    /// PostgreSQL: `ERROR:  `, and then `DETAIL:  ` and `STATEMENT:  ` with the same prefix.
    Addenda,
    /// A slow query log: `# Time: ` and more such comments above a statement.
    Comments,
    /// `java.util.logging`: the timestamp and the class on one line, and `SEVERE: message` on the next.
    LevelOnSecondLine,
    PrettyJson(PrettyJson),
}

impl MultilineLayout {
    pub fn from_sample(sample: &str, rules: RulesVersion, has_timestamp: impl Fn(&str) -> bool) -> Option<Self> {
        let lines: Vec<&str> = sample.lines().take(DETECTION_LINES).collect();
        let pairs = lines.array_windows::<2>();
        if pairs.clone().filter(|[line, next]| is_comment(line) && is_comment(next) && has_timestamp(line)).count() > 1
        {
            return Some(Self::Comments);
        }
        if lines
            .iter()
            .any(|line| matches!(find_label(line), Some("LOG" | "ERROR" | "FATAL" | "WARNING")) && has_timestamp(line))
        {
            return Some(Self::Addenda);
        }
        if rules == RulesVersion::V1 {
            return None;
        }
        let second_line_count = pairs
            .filter(|[line, next]| starts_with_level_label(next) && has_timestamp(line) && !has_timestamp(next))
            .count();
        if second_line_count * 10 > lines.iter().filter(|line| has_timestamp(line)).count() * 7 {
            return Some(Self::LevelOnSecondLine);
        }
        PrettyJson::from_sample(sample).map(Self::PrettyJson)
    }

    /// Returns the kind of `line` if it has a role in this layout.
    pub fn classify_line(self, line: &str) -> Option<LineKind> {
        match self {
            Self::Addenda => {
                matches!(find_label(line)?, "DETAIL" | "HINT" | "QUERY" | "CONTEXT" | "LOCATION" | "STATEMENT")
                    .then_some(LineKind::Addendum)
            }
            Self::Comments => is_comment(line).then_some(LineKind::Comment),
            Self::LevelOnSecondLine => starts_with_level_label(line).then_some(LineKind::SecondLine),
            Self::PrettyJson(layout) if layout.is_record_start(line) => Some(LineKind::JsonStart),
            Self::PrettyJson(layout) if layout.is_record_end(line) => Some(LineKind::JsonEnd),
            Self::PrettyJson(layout) => {
                (layout.is_nested_line(line) && split_member(line).is_some()).then_some(LineKind::JsonMember)
            }
        }
    }
}

/// Returns the capitals before the first colon that two spaces follow.
fn find_label(line: &str) -> Option<&str> {
    let prefix = &line.as_bytes()[..line.len().min(MAX_LABEL_OFFSET)];
    let colon = memchr::memchr_iter(b':', prefix).find(|&offset| prefix[offset..].starts_with(b":  "))?;
    Some(&line[line[..colon].trim_end_matches(|letter: char| letter.is_ascii_uppercase()).len()..colon])
}

fn is_comment(line: &str) -> bool {
    line.strip_prefix("# ").and_then(|rest| rest.split(' ').next()).is_some_and(|key| key.ends_with(':'))
}

fn starts_with_level_label(line: &str) -> bool {
    let label = line.split(' ').next().and_then(|word| word.strip_suffix(':'));
    label.is_some_and(|label| {
        !label.contains(char::is_lowercase) && (label == "CONFIG" || parse_leading_level(line).is_some())
    })
}

/// The position of the open record in a multi-line layout.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum MultilineState {
    #[default]
    None,
    Comments,
    Statement,
    /// In a quoted cell of a table's row.
    Cell,
    Json,
}

impl MultilineState {
    /// The state after a line that starts a record.
    pub fn from_first_line(kind: LineKind) -> Self {
        match kind {
            LineKind::Comment => Self::Comments,
            LineKind::OpensCell => Self::Cell,
            LineKind::JsonStart => Self::Json,
            _ => Self::None,
        }
    }

    /// Returns the role of the next line if it continues the record.
    #[inline]
    pub fn advance_line(&mut self, kind: LineKind, has_timestamp: bool) -> Option<LineRole> {
        let (role, next) = match (*self, kind) {
            (Self::None, _) => return None,
            (Self::Json, LineKind::JsonMember) => (Some(LineRole::Signature), *self),
            (Self::Json, LineKind::JsonEnd) => (Some(LineRole::Detail), Self::None),
            (Self::Json, LineKind::JsonStart) | (Self::Statement, LineKind::Comment) => (None, Self::None),
            (Self::Cell, LineKind::OpensCell | LineKind::OddQuotes) if !has_timestamp => {
                (Some(LineRole::Signature), Self::None)
            }
            _ if has_timestamp => (None, Self::None),
            (Self::Json, _) | (_, LineKind::Blank) | (Self::Cell, LineKind::Indented | LineKind::Frame) => {
                (Some(LineRole::Detail), *self)
            }
            (Self::Cell, _) | (_, LineKind::Comment) => (Some(LineRole::Signature), *self),
            _ => (Some(LineRole::Signature), Self::Statement),
        };
        *self = next;
        role
    }
}
