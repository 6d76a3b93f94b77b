//! Determines the level of a record.
//!
//! A level that the logger wrote (a key, a code, a delimited word) takes precedence over that of a transport such as
//! syslog or the journal, and both take precedence over a word in the message.

mod code;
mod json;
mod text;

use std::ops::Range;

pub(crate) use text::parse_leading_level;

use crate::lexer::level::{Level, is_level_key};
use crate::lexer::lexicon::Severity;
use crate::lexer::outcome::compute_severity_with_negation;
use crate::lexer::scan::get_first_line;
use crate::lexer::token::Token;
use crate::record::format::LogFormat;
use crate::record::multiline::MultilineLayout;

/// How certain it is that some text is the level of its record.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Confidence {
    /// A word in the message.
    Word,
    /// A word at a position where a level may occur, with no delimiter.
    Probable,
    /// A key, a code or a delimited word.
    Explicit,
}

#[derive(Debug, Clone)]
struct LevelMatch {
    level: Level,
    /// The text that names the level. `None` if it is encoded or implied.
    span: Option<Range<usize>>,
    confidence: Confidence,
}

impl LevelMatch {
    fn from_name(level: Level, span: Range<usize>) -> Self {
        Self { level, span: Some(span), confidence: Confidence::Explicit }
    }

    fn from_code(level: Level) -> Self {
        Self { level, span: None, confidence: Confidence::Explicit }
    }
}

impl LogFormat {
    /// Returns the byte range of the text that names the level of `line`. A wrapper has no level of its own.
    pub(crate) fn find_level(&self, line: &str) -> Option<Range<usize>> {
        if self.extract_payload(line).is_some() {
            return None;
        }
        text::find_level(line, self.parse_header(line).skip)?.span
    }

    /// Returns the level of the record `text`, which is given with all its lines and any container wrapper.
    pub(crate) fn parse_level(&self, text: &str) -> Option<Level> {
        match self.extract_record_payload(text) {
            Some((payload, inner)) => inner.parse_unwrapped_level(&payload),
            None => self.parse_unwrapped_level(text),
        }
    }

    /// Returns the severity of the records whose signature is `text`, with `tokens`: that of its words, or that of its
    /// level if higher.
    pub(crate) fn compute_severity(&self, text: &str, tokens: &[Token]) -> Severity {
        let level = self.parse_level(text.trim_end_matches('\n'));
        compute_severity_with_negation(text, tokens).max(level.map(Level::severity).unwrap_or_default())
    }

    fn parse_unwrapped_level(&self, text: &str) -> Option<Level> {
        let line = get_first_line(text);
        let mut cell = None;
        self.visit_columns(text, &mut |name, span| {
            if name.len() > 1 && is_level_key(name) {
                cell.get_or_insert(&text[span]);
            }
        });
        if let Some(cell) = cell {
            return Level::from_label(cell).or_else(|| Level::from_number(cell.as_bytes()));
        }
        let level_of_layout = match self.get_multiline_layout() {
            Some(MultilineLayout::PrettyJson(layout)) if layout.is_record_start(line) => {
                return json::parse_pretty_json_level(text);
            }
            Some(MultilineLayout::LevelOnSecondLine) => text.split('\n').nth(1).and_then(parse_leading_level),
            _ => None,
        };
        level_of_layout.or_else(|| Some(text::find_level(line, self.parse_header(line).skip)?.level))
    }
}
