//! The standard fields, which a line holds at a known position and without a key: those of syslog and access logs,
//! and the level.

use std::ops::Range;

use crate::lexer::level::is_level_key;
use crate::lexer::scan::{Visit, get_first_line};
use crate::record::format::LogFormat;
use crate::record::http::{HttpField, HttpFields};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum StandardField {
    Host,
    Program,
    Pid,
    Level,
    Http(HttpField),
}

/// Each field with its name and its aliases.
const NAMES: [(StandardField, &str, &[&str]); 11] = [
    (StandardField::Host, "host", &["hostname"]),
    (StandardField::Program, "program", &["process", "service", "unit"]),
    (StandardField::Pid, "pid", &[]),
    (StandardField::Level, "level", &["severity"]),
    (StandardField::Http(HttpField::Client), "client", &["ip", "client_ip", "remote_addr"]),
    (StandardField::Http(HttpField::Method), "method", &["verb"]),
    (StandardField::Http(HttpField::Path), "path", &["url", "uri"]),
    (StandardField::Http(HttpField::Status), "status", &["code", "status_code"]),
    (StandardField::Http(HttpField::Bytes), "bytes", &["size", "body_bytes_sent"]),
    (StandardField::Http(HttpField::Referer), "referer", &["referrer"]),
    (StandardField::Http(HttpField::Agent), "agent", &["user_agent", "ua"]),
];

/// The JSON keys under which the journal, OpenTelemetry, Traefik and web frameworks give a standard field.
const JSON_KEYS: [(&str, StandardField); 7] = [
    ("_HOSTNAME", StandardField::Host),
    ("SYSLOG_IDENTIFIER", StandardField::Program),
    ("_PID", StandardField::Pid),
    ("severityText", StandardField::Level),
    ("status_code", StandardField::Http(HttpField::Status)),
    ("statusCode", StandardField::Http(HttpField::Status)),
    ("DownstreamStatus", StandardField::Http(HttpField::Status)),
];

impl StandardField {
    pub fn from_name(name: &str) -> Option<Self> {
        let found = NAMES
            .iter()
            .find(|(_, own, aliases)| aliases.iter().chain([own]).any(|known| known.eq_ignore_ascii_case(name)));
        found.map(|(field, ..)| *field)
    }

    pub fn name(self) -> &'static str {
        NAMES.iter().find(|(field, ..)| *field == self).map_or("", |(_, name, _)| name)
    }

    /// Returns the JSON keys of this field, other than its name.
    pub fn list_json_keys(self) -> impl Iterator<Item = &'static str> {
        JSON_KEYS.iter().filter(move |(_, field)| *field == self).map(|(key, _)| *key)
    }

    /// Returns whether `path` ends with one of the JSON keys of this field.
    pub fn has_json_key(self, path: &str) -> bool {
        self.list_json_keys()
            .any(|key| path.strip_suffix(key).is_some_and(|rest| rest.is_empty() || rest.ends_with('.')))
    }

    /// Returns the range of this field in `line`. `http` caches the HTTP fields of `line` between calls. A status is
    /// inferred from the words around it only if `may_infer` is set.
    #[inline]
    pub fn find_range(
        self,
        line: &str,
        format: &LogFormat,
        http: &mut Option<HttpFields>,
        may_infer: bool,
    ) -> Option<Range<usize>> {
        match self {
            Self::Host => find_host(line, format),
            Self::Program => find_program(line, format),
            Self::Pid => {
                let start = find_program(line, format)?.end + 1;
                Some(start..start + line[start - 1..].strip_prefix('[')?.find(']')?)
            }
            Self::Level => find_level_column(line, format).or_else(|| format.find_level(line)),
            Self::Http(field) => {
                let is_new = http.is_none();
                let http = http.get_or_insert_default();
                if is_new {
                    http.parse_request_lazily(line, format);
                }
                if may_infer && field == HttpField::Status {
                    http.infer_missing_status(line);
                }
                http.find_range(line, field)
            }
        }
    }
}

/// Visits each standard field of the first line of `text`.
pub(crate) fn visit_standard_fields(text: &str, format: &LogFormat, visit: Visit<'_>) {
    let mut http = None;
    for (field, name, _) in NAMES {
        if let Some(range) = field.find_range(get_first_line(text), format, &mut http, true) {
            visit(name, range);
        }
    }
}

fn find_host(line: &str, format: &LogFormat) -> Option<Range<usize>> {
    Some(format.parse_header(line).host).filter(|host| !host.is_empty())
}

/// Finds the tag of `timestamp host program[pid]:`.
fn find_program(line: &str, format: &LogFormat) -> Option<Range<usize>> {
    let start = find_host(line, format)?.end + 1;
    Some(start..start + line[start..].find(['[', ':'])?)
}

fn find_level_column(line: &str, format: &LogFormat) -> Option<Range<usize>> {
    let mut column = None;
    format.visit_columns(line, &mut |name, cell| {
        if name.len() > 1 && is_level_key(name) {
            column.get_or_insert(cell);
        }
    });
    column
}
