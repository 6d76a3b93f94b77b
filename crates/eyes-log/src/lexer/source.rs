//! The source of a line: the service, stream or process that printed it, in a file that several share.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;
use serde::{Deserialize, Serialize};

use crate::lexer::level::Level;
use crate::rules::RulesVersion;

/// The number of lines of other sources that may interrupt a record. A container runtime buffers each stream, so it
/// can deliver many lines of one at once.
pub(crate) const MAX_GAP_LINES: u64 = 1000;
/// The same number for syslog and the journal, which write lines in the order of their arrival.
pub(crate) const MAX_SYSLOG_GAP_LINES: u64 = 100;

/// Identifies a source by a hash of its name, which is the same in every process.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct SourceId(u64);

impl SourceId {
    pub fn from_name(name: &str) -> Self {
        Self(FixedState::default().hash_one(name))
    }
}

/// How a tool that merges the output of several containers names the one that printed a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ServicePrefix {
    /// `web-1  | text`
    Compose,
    /// `[pod/web-5d9c/app] text`, from `kubectl logs --prefix`.
    Kubectl,
    /// `web-5d9c app text`, from stern. With all namespaces, the namespace is a third word before these.
    Stern { word_count: usize },
}

impl ServicePrefix {
    /// Returns the prefix that most of `lines` have.
    pub fn from_lines(lines: &[&str], rules: RulesVersion) -> Option<Self> {
        let prefixes = [Self::Compose, Self::Kubectl, Self::Stern { word_count: 2 }, Self::Stern { word_count: 3 }];
        let mut known = prefixes.into_iter().filter(|prefix| *prefix == Self::Compose || rules != RulesVersion::V1);
        known.find(|prefix| lines.iter().filter(|line| prefix.has_record_after_prefix(line)).count() * 2 > lines.len())
    }

    /// Any message may start with two such words, so those of stern are evident only before the start of a record.
    fn has_record_after_prefix(self, line: &str) -> bool {
        self.split_line(line).is_some_and(|(_, text)| !matches!(self, Self::Stern { .. }) || starts_record(text))
    }

    /// Splits `line` into the name of the service and what follows the prefix, which starts with a space or is empty.
    pub fn split_line(self, line: &str) -> Option<(&str, &str)> {
        match self {
            Self::Compose => {
                let (service, text) = line.split_at(measure_name_length(line));
                let text = text.strip_prefix(' ')?.trim_start_matches(' ').strip_prefix('|')?;
                is_name(service).then_some((service, text))
            }
            Self::Kubectl => line.strip_prefix("[pod/")?.split_once(']'),
            Self::Stern { word_count } => {
                let mut words = line.split(' ').take(word_count).zip((0..word_count).rev());
                let mut length = 0;
                let has_names = words.all(|(word, later_count)| {
                    length += word.len() + usize::from(later_count > 0);
                    let is_label = measure_name_length(word) == word.len() && !word.contains(char::is_uppercase);
                    is_label && is_name(word) && (later_count != 1 || word.contains('-'))
                });
                line.split_at_checked(length).filter(|_| has_names)
            }
        }
    }
}

fn measure_name_length(text: &str) -> usize {
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte)).count()
}

fn is_name(word: &str) -> bool {
    word.starts_with(char::is_alphabetic) && Level::from_name(word).is_none()
}

/// Whether a space and then a date, a JSON object, a klog header or a logfmt time start `text`.
fn starts_record(text: &str) -> bool {
    let text = text.trim_start_matches([' ', '[']);
    let has_header = matches!(
        text.as_bytes(),
        [b'2', b'0', _, _, b'-' | b'/', ..]
            | [b'{', b'"', ..]
            | [b'I' | b'W' | b'E' | b'F', b'0' | b'1', _, _, _, b' ', ..]
    );
    has_header || ["time=", "ts=", "level="].iter().any(|key| text.starts_with(key))
}

/// The last time of each service, with the line at which it was set.
///
/// Docker Compose and kubectl do not merge services in time order, so the line above one with no timestamp may be from
/// another hour.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ServiceTimes<T>(HashMap<SourceId, (u64, T)>);

impl<T> Default for ServiceTimes<T> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<T: Copy> ServiceTimes<T> {
    /// Returns the time of `service`, unless more than [`MAX_GAP_LINES`] lines lie between it and `line`.
    pub fn get_time(&self, service: SourceId, line: u64) -> Option<T> {
        let &(last_line, time) = self.0.get(&service)?;
        (line.saturating_sub(last_line) <= MAX_GAP_LINES + 1).then_some(time)
    }

    pub fn set_time(&mut self, service: SourceId, line: u64, time: T) {
        if self.0.len() as u64 > 4 * MAX_GAP_LINES {
            self.0.retain(|_, (last_line, _)| line.saturating_sub(*last_line) <= MAX_GAP_LINES + 1);
        }
        self.0.insert(service, (line, time));
    }
}
