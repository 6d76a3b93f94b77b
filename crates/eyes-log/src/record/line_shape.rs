//! Recognises the lines that are whole records by their syntax alone.
//!
//! A traceback or a continued message has a line that is none of these. So if every line of a log has one shape, its
//! records are its lines, and they are known without tokenising.

use crate::record::format::LogFormat;

/// The keys with which a logfmt record starts.
const FIRST_KEYS: [&str; 5] = ["time=", "ts=", "t=", "timestamp=", "level="];
const ACCESS_TIME_LENGTH: usize = "[17/May/2026:10:05:03 +0000] ".len();

/// The syntax of a line that is a whole record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineShape {
    /// The common log format, with any further fields.
    Access,
    JsonObject,
    Logfmt,
}

impl LineShape {
    /// Returns the shape of all the lines of `sample` that are not blank, if there are some and they have one.
    pub fn from_sample(sample: &str) -> Option<Self> {
        let lines = sample.lines().filter(|line| !line.trim_ascii().is_empty());
        lines.clone().next()?;
        [Self::Access, Self::JsonObject, Self::Logfmt]
            .into_iter()
            .find(|shape| lines.clone().all(|line| shape.matches_line(line)))
    }

    /// Returns whether `line` has this shape.
    #[inline]
    pub fn matches_line(self, line: &str) -> bool {
        match self {
            Self::Access => {
                let prefix = &line.as_bytes()[..memchr::memchr(b'"', line.as_bytes()).unwrap_or(0)];
                matches!(prefix.last_chunk::<ACCESS_TIME_LENGTH>(), Some([b'[', _, _, b'/', .., b']', b' ']))
                    && !prefix[0].is_ascii_whitespace()
            }
            Self::JsonObject => line.starts_with("{\"") && line.trim_ascii_end().ends_with('}'),
            Self::Logfmt => FIRST_KEYS.iter().any(|key| line.starts_with(key)),
        }
    }
}

impl LogFormat {
    /// Returns whether lines of one [`LineShape`] may still form one record, as in a container's log.
    pub fn may_join_same_shape_lines(&self) -> bool {
        self.is_wrapped() || self.columns().is_some() || self.get_multiline_layout().is_some()
    }
}
