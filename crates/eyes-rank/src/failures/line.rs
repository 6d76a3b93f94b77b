//! A line reduced to what ranking needs: its signals, its hashes and its size. The text is not kept.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::markers::Marker;
use super::prefix::Prefix;
use super::shapes::{detect_line_signals, strip_level};
use super::signals::Signals;
use super::words::scan_words;

/// Bytes at the start of a message that are searched for evidence.
const MAX_SCANNED_BYTES: usize = 4096;
const TAB_WIDTH: usize = 4;

/// One parsed line.
#[derive(Debug, Clone)]
pub struct Line {
    /// The line number, from 1.
    pub number: u64,
    pub signals: Signals,
    pub marker: Option<Marker>,
    pub prefix: Prefix,
    /// A hash of the source label, or 0 if there is none.
    pub label_hash: u64,
    /// The columns of white space between the prefix and the message.
    pub indent: usize,
    /// The length of the message in bytes.
    pub length: usize,
    /// The offset in the whole line of the first evidence, which stays in view when the line is truncated.
    pub evidence_offset: usize,
    /// A hash of the exact message.
    pub text_hash: u64,
    /// A hash of the message's signals and of its words, without numbers and generated identifiers.
    pub template_hash: u64,
    /// A hash of the first word.
    pub opening_hash: u64,
    /// A hash that warnings of one kind share.
    pub warning_hash: u64,
}

impl Line {
    /// Parses `text`, which has no line terminator.
    pub fn parse(number: u64, text: &str) -> Self {
        let prefix = Prefix::parse(text);
        let indented = &text[prefix.label_end..];
        let unindented = indented.trim_ascii_start();
        let whole_message = unindented.trim_ascii_end();
        let message = &whole_message[..whole_message.floor_char_boundary(MAX_SCANNED_BYTES)];
        let body = strip_level(message);
        let mut words = scan_words(message);
        let marker = Marker::parse(&text[..prefix.control_end], whole_message);
        if marker == Some(Marker::Annotation) {
            words.signals |= Signals::ERROR_LABEL;
        }
        let signals = match marker {
            _ if message.is_empty() => Signals::BLANK,
            Some(Marker::StepFailed | Marker::JobFailed) => {
                Signals::PROPAGATION | Signals::RUN_FAILED | Signals::VERDICT
            }
            None | Some(Marker::Annotation) => detect_line_signals(message, &words),
            Some(Marker::StepStart) if !message.starts_with('$') => detect_line_signals(message, &words),
            Some(_) => Signals::COMMAND,
        };
        let label = &text[prefix.timestamp_end..prefix.label_end];
        Self {
            number,
            signals,
            marker,
            prefix,
            label_hash: if label.is_empty() { 0 } else { hash_text(label.trim_ascii_end()) },
            indent: measure_indent(indented) + measure_indent(body),
            length: whole_message.len(),
            evidence_offset: text.len() - unindented.len() + words.evidence_offset.unwrap_or(0),
            text_hash: hash_text(body.trim_ascii_start()),
            template_hash: words.template_hash ^ u64::from(signals.bits()),
            opening_hash: words.opening_hash,
            warning_hash: words.warning_hash,
        }
    }

    /// Returns whether the line has any of `signals`.
    pub fn has_signals(&self, signals: Signals) -> bool {
        self.signals.intersects(signals)
    }

    /// Returns whether the line's prefix has a timestamp.
    pub fn has_timestamp(&self) -> bool {
        self.prefix.timestamp_end > self.prefix.control_end
    }

    /// Returns whether a CI service or a build tool wrote the line to delimit a step or to state an outcome.
    pub fn is_run_structure(&self) -> bool {
        let states_outcome =
            self.has_signals(Signals::VERDICT) && self.has_signals(Signals::RUN_FAILED | Signals::RUN_PASSED);
        self.marker.is_some() || states_outcome && !self.has_signals(Signals::LOG_RECORD)
    }

    /// Returns a hash that repeats of this line share. Numbers distinguish source locations and excerpts only.
    pub fn compute_identity_hash(&self) -> u64 {
        let has_significant_numbers =
            self.has_signals(Signals::LOCATION | Signals::EXCERPT | Signals::DIFF | Signals::SEPARATOR);
        if has_significant_numbers && !self.has_signals(Signals::LOG_RECORD) {
            self.text_hash
        } else {
            self.template_hash
        }
    }
}

fn measure_indent(text: &str) -> usize {
    let indentation = text.bytes().take_while(u8::is_ascii_whitespace);
    indentation.map(|byte| if byte == b'\t' { TAB_WIDTH } else { 1 }).sum()
}

fn hash_text(text: &str) -> u64 {
    FixedState::default().hash_one(text)
}
