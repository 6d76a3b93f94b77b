//! Looks up the fields of a record by name.
//!
//! Fields are read from the record itself and not from its group, so one name serves every group that has the field.
//! A record is split into cells, JSON values and HTTP fields at most once, however many names are looked up.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::{ControlFlow, Range};

use crate::field::name::{FieldName, PathMatch, Position, equals_ignoring_case, strip_indexes};
use crate::field::pairs::{PairSyntax, visit_named_values, visit_pairs};
use crate::field::standard::{StandardField, visit_standard_fields};
use crate::field::text::{Encoding, FieldSource, FieldText};
use crate::lexer::escapes::decode_json_string;
use crate::lexer::json::{JsonKind, JsonScanner, JsonValue, visit_json_fields};
use crate::lexer::level::{Level, parse_journal_level};
use crate::lexer::scan::{Visit, get_first_line};
use crate::lexer::spaces::replace_word_separators;
use crate::record::cells::Cell;
use crate::record::columns::RowKind;
use crate::record::format::LogFormat;
use crate::record::http::{HttpField, HttpFields};
use crate::record::summary_row::TotalLabel;

/// Reusable buffers for reading the fields of one record after another.
#[derive(Debug, Default)]
pub struct FieldReader {
    outer: ParsedText,
    payload: ParsedText,
}

/// The fields of one record.
pub struct RecordFields<'a> {
    reader: &'a mut FieldReader,
    text: &'a str,
    format: &'a LogFormat,
    /// What the program printed, if a container runtime wrapped the record.
    payload: Option<(Cow<'a, str>, &'a LogFormat)>,
}

/// The parts of one text that have been parsed so far.
#[derive(Debug, Default)]
struct ParsedText {
    row_kind: Option<RowKind>,
    cells: Vec<Cell>,
    first_line_length: Option<usize>,
    is_json_started: bool,
    json_scanner: JsonScanner,
    /// The values that `json_scanner` has returned so far.
    json_values: Vec<JsonValue>,
    path_buffer: String,
    http: Option<HttpFields>,
    /// The matches of the current lookup that have the highest precedence so far.
    matches: Vec<FieldMatch>,
}

/// One search for a field in a text.
#[derive(Clone, Copy)]
struct Lookup<'a> {
    text: &'a str,
    format: &'a LogFormat,
    name: &'a FieldName,
    /// Whether the search ends at a match that no later one can outrank.
    stops_early: bool,
}

#[derive(Debug)]
struct FieldMatch {
    source: FieldSource,
    range: Range<usize>,
    /// `None` for free text, where it depends on the quotes around the value.
    encoding: Option<Encoding>,
    is_array_element: bool,
}

impl FieldReader {
    /// Starts reading the record `text`.
    #[inline]
    pub fn read<'a>(&'a mut self, text: &'a str, format: &'a LogFormat) -> RecordFields<'a> {
        self.outer.reset_buffers();
        self.payload.reset_buffers();
        let payload = if format.is_wrapped() {
            format.extract_record_payload(text)
        } else if format.columns().is_none() && !text.starts_with('{') {
            replace_word_separators(text).map(|text| (text.into(), format))
        } else {
            None
        };
        RecordFields { reader: self, text, format, payload }
    }
}

impl RecordFields<'_> {
    /// Classifies the record as a row, if its file is a table.
    #[inline]
    pub fn classify_row(&mut self) -> Option<RowKind> {
        self.reader.outer.split_row(self.text, self.format)
    }

    /// Returns how the record is labelled, if it may be a table's row of totals, which a sum must not count again.
    #[inline]
    pub fn find_total_label(&mut self) -> Option<TotalLabel> {
        self.classify_row().filter(|kind| *kind == RowKind::Data)?;
        self.format.columns()?.find_total_label(self.text, &self.reader.outer.cells)
    }

    /// Returns whether the record is a row that has too many cells to give a value for the column `name`.
    pub fn has_malformed_field(&mut self, name: &FieldName) -> bool {
        let is_column = self
            .format
            .columns()
            .is_some_and(|columns| columns.is_w3c() || find_column(columns.names(), name).is_some());
        is_column && self.classify_row() == Some(RowKind::Malformed)
    }

    /// Returns what the program printed, if a container runtime wrapped the record.
    pub(crate) fn payload(&self) -> Option<&str> {
        self.payload.as_ref().map(|(text, _)| &**text)
    }

    /// Returns the record's normalised level.
    pub fn parse_level(&self) -> Option<Level> {
        // The payload of an unwrapped record is its text with no-break spaces replaced.
        self.format.parse_level(self.payload().filter(|_| !self.format.is_wrapped()).unwrap_or(self.text))
    }

    /// Visits every value of the field `name` in the source of highest precedence that has it. A JSON object or array
    /// is visited after its scalars. A container's payload takes precedence over the runtime's own fields.
    pub fn visit_values(&mut self, name: &FieldName, visit: &mut dyn FnMut(FieldText<'_>)) {
        self.look_up_field(name, false, visit);
    }

    /// As [`Self::visit_values`], but may omit the values after the first one that is not an element of an array.
    #[inline]
    pub fn visit_leading_values(&mut self, name: &FieldName, mut visit: impl FnMut(FieldText<'_>)) {
        self.look_up_field(name, true, &mut visit);
    }

    #[inline]
    fn look_up_field(&mut self, name: &FieldName, stops_early: bool, visit: &mut (impl FnMut(FieldText<'_>) + ?Sized)) {
        let lookup = Lookup { text: self.text, format: self.format, name, stops_early };
        let payload = self.payload.as_ref().filter(|_| name.position.is_none());
        if !payload
            .is_some_and(|(text, format)| self.reader.payload.visit_values(&Lookup { text, format, ..lookup }, visit))
        {
            self.reader.outer.visit_values(&lookup, visit);
        }
    }
}

impl ParsedText {
    #[inline]
    fn reset_buffers(&mut self) {
        self.row_kind = None;
        self.first_line_length = None;
        self.is_json_started = false;
        self.http = None;
    }

    #[inline]
    fn split_row(&mut self, text: &str, format: &LogFormat) -> Option<RowKind> {
        let columns = format.columns()?;
        Some(*self.row_kind.get_or_insert_with(|| columns.split_row(text, &mut self.cells)))
    }

    /// Visits the values of a field, and returns whether there were any.
    #[inline]
    fn visit_values(&mut self, lookup: &Lookup<'_>, visit: &mut (impl FnMut(FieldText<'_>) + ?Sized)) -> bool {
        let Lookup { text, format, name, .. } = *lookup;
        if let Some(row_kind) = self.split_row(text, format) {
            match (row_kind, format.columns().and_then(|columns| find_column(columns.names(), name))) {
                (RowKind::Data, Some(column)) => {
                    visit(FieldText::from_cell(text, self.cells.get(column)));
                    return true;
                }
                (RowKind::NonData, _) | (RowKind::Malformed, Some(_)) => return false,
                _ if name.position.is_some() => return false,
                _ => {}
            }
        } else if let Some(position) = name.position {
            return find_positional_word(get_first_line(text), position).map(visit).is_some();
        }
        if let Some(level) = self.collect_matches(lookup) {
            visit(FieldText::from_range(level, 0..level.len(), FieldSource::Standard));
            return true;
        }
        if self.is_outranked_by(FieldSource::StandardAlias)
            && self.visit_escaped_strings(lookup, &mut |value| visit(value))
        {
            return true;
        }
        for found in &self.matches {
            let value = FieldText::from_range(text, found.range.clone(), found.source);
            visit(FieldText {
                encoding: found.encoding.unwrap_or(value.encoding),
                is_array_element: found.is_array_element,
                ..value
            });
        }
        !self.matches.is_empty()
    }

    /// Fills `matches`, and skips each source that cannot outrank them. Returns a level that is implied instead.
    fn collect_matches(&mut self, lookup: &Lookup<'_>) -> Option<&'static str> {
        let Lookup { text, name, .. } = *lookup;
        self.matches.clear();
        // The standard field knows which key of a JSON record holds its level.
        let is_level = name.standard == Some(StandardField::Level);
        let is_json_record = !is_level && text.trim_ascii_start().starts_with('{');
        if is_json_record {
            self.match_json(lookup, FieldSource::JsonRecord);
        } else if is_level && let Some(level) = find_implied_level(text) {
            return Some(level);
        }
        if name.is_standard_name && self.is_outranked_by(FieldSource::Standard) {
            self.match_standard_field(lookup, false);
        }
        if !is_json_record && self.is_outranked_by(FieldSource::EmbeddedJson) {
            self.match_json(lookup, FieldSource::EmbeddedJson);
        }
        if self.is_outranked_by(FieldSource::EqualsKey) {
            self.match_pairs(lookup);
        }
        let is_status = name.standard == Some(StandardField::Http(HttpField::Status));
        let may_match_standard = match name.is_standard_name {
            true => is_status && self.is_outranked_by(FieldSource::InferredStatus),
            false => self.is_outranked_by(FieldSource::StandardAlias),
        };
        if may_match_standard {
            self.match_standard_field(lookup, true);
        }
        None
    }

    /// Returns whether a match from `source` would replace the matches found so far.
    #[inline]
    fn is_outranked_by(&self, source: FieldSource) -> bool {
        self.matches.first().is_none_or(|best| source < best.source)
    }

    /// Matches the paths of the text's JSON object. `whole_source` is the source of a match with a whole path.
    fn match_json(&mut self, lookup: &Lookup<'_>, whole_source: FieldSource) {
        let Lookup { text, name, stops_early, .. } = *lookup;
        if !std::mem::replace(&mut self.is_json_started, true) {
            self.json_scanner.seek_first_object(text);
            self.json_values.clear();
        }
        for index in 0.. {
            if index == self.json_values.len() {
                let Some(value) = self.json_scanner.scan_value(text) else { return };
                self.json_values.push(value);
            }
            let value = &self.json_values[index];
            if self.json_scanner.get_verbatim_key(text, value.path).is_some_and(|key| !name.may_match_key(key)) {
                continue;
            }
            let path = self.json_scanner.format_path(text, value.path, &mut self.path_buffer);
            let source = match name.match_path(path) {
                Some(PathMatch::Whole) => whole_source,
                Some(PathMatch::Suffix) => FieldSource::JsonPathSuffix,
                None if name.standard.is_some_and(|field| field.has_json_key(path)) => FieldSource::JsonPathSuffix,
                None => continue,
            };
            let is_array_element = count_indexes(path) > count_indexes(name.as_str());
            let encoding = Some(Encoding::Json(value.kind));
            add_match(&mut self.matches, FieldMatch { source, range: value.range.clone(), encoding, is_array_element });
            if stops_early && source == whole_source && !is_array_element {
                return;
            }
        }
    }

    #[inline]
    fn match_standard_field(&mut self, lookup: &Lookup<'_>, may_infer: bool) {
        let Lookup { text, format, name, .. } = *lookup;
        let Some(field) = name.standard else { return };
        let line = &text[..*self.first_line_length.get_or_insert_with(|| get_first_line(text).len())];
        let Some(range) = field.find_range(line, format, &mut self.http, may_infer) else { return };
        let is_inferred = field == StandardField::Http(HttpField::Status)
            && self.http.as_ref().is_some_and(|http| http.is_status_inferred);
        let source = match (name.is_standard_name, is_inferred) {
            (false, _) => FieldSource::StandardAlias,
            (true, true) => FieldSource::InferredStatus,
            (true, false) => FieldSource::Standard,
        };
        let encoding = (field == StandardField::Program).then_some(Encoding::ProgramTag);
        add_match(&mut self.matches, FieldMatch { source, range, encoding, is_array_element: false });
    }

    fn match_pairs(&mut self, lookup: &Lookup<'_>) {
        let _ = visit_named_values(lookup.text, lookup.name.as_str(), |syntax, range| {
            let source = match syntax {
                PairSyntax::Equals => FieldSource::EqualsKey,
                PairSyntax::Colon => FieldSource::ColonKey,
                PairSyntax::Nested => FieldSource::NestedKey,
                // `?status=open` is never the status of the request.
                PairSyntax::Query if lookup.name.is_standard_name => return ControlFlow::Continue(()),
                PairSyntax::Query => FieldSource::QueryKey,
                PairSyntax::PrecedingWord => FieldSource::PrecedingWord,
            };
            add_match(&mut self.matches, FieldMatch { source, range, encoding: None, is_array_element: false });
            let is_final = lookup.stops_early && source == FieldSource::EqualsKey;
            if is_final { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
    }

    /// Looks in the JSON strings that have escapes, such as a message that holds JSON or `user=\"bob\"`.
    fn visit_escaped_strings(&self, lookup: &Lookup<'_>, visit: &mut dyn FnMut(FieldText<'_>)) -> bool {
        if self.json_values.is_empty()
            || lookup.name.as_str().is_empty()
            || memchr::memchr(b'\\', lookup.text.as_bytes()).is_none()
        {
            return false;
        }
        let strings = self.json_values.iter().filter(|value| value.kind == JsonKind::String);
        strings.map(|value| &lookup.text[value.range.clone()]).any(|raw| {
            let decoded = decode_json_string(raw);
            let visit_nested: &mut dyn FnMut(FieldText<'_>) =
                &mut |value| visit(FieldText { source: value.source.max(FieldSource::NestedKey), ..value });
            decoded.len() < raw.len()
                && Self::default()
                    .visit_values(&Lookup { text: &decoded, format: &LogFormat::default(), ..*lookup }, visit_nested)
        })
    }
}

fn count_indexes(path: &str) -> usize {
    path.bytes().filter(|byte| *byte == b'[').count()
}

/// Returns the word of `line` at `position`. Its unit may not be in the next word, which has a position of its own.
fn find_positional_word(line: &str, position: Position) -> Option<FieldText<'_>> {
    let raw = match position {
        Position::Index(index) => line.split_ascii_whitespace().nth(index),
        Position::FromEnd(distance) => line.split_ascii_whitespace().nth_back(distance),
    }?;
    Some(FieldText::from_range(raw, 0..raw.len(), FieldSource::Standard))
}

/// Adds `found` to `matches` if it has their precedence, or replaces them if it has a higher one.
fn add_match(matches: &mut Vec<FieldMatch>, found: FieldMatch) {
    match matches.first().map(|best| best.source) {
        Some(best) if best < found.source => return,
        Some(best) if best > found.source => matches.clear(),
        _ => {}
    }
    matches.push(found);
}

#[inline]
fn find_column(columns: &[String], name: &FieldName) -> Option<usize> {
    match name.position {
        Some(Position::Index(index)) => return (index < columns.len()).then_some(index),
        Some(Position::FromEnd(distance)) => return (0..columns.len()).nth_back(distance),
        None => {}
    }
    let name = name.as_str();
    let ascii_match = columns.iter().position(|column| column.eq_ignore_ascii_case(name));
    ascii_match.or_else(|| columns.iter().position(|column| equals_ignoring_case(column, name)))
}

/// Returns the name of a level that a JSON record does not spell out.
fn find_implied_level(text: &str) -> Option<&'static str> {
    // Serilog's compact JSON omits the default level.
    let is_serilog_default = text.starts_with("{\"@t\":") && !text.contains("\"@l\":");
    is_serilog_default.then_some("Information").or_else(|| parse_journal_level(text))
}

/// Visits every named field of `text`, which is not wrapped by a container runtime.
pub(crate) fn visit_fields(text: &str, format: &LogFormat, visit: Visit<'_>) {
    visit_standard_fields(text, format, visit);
    format.visit_columns(get_first_line(text), visit);
    visit_json_fields(text, visit);
    visit_pairs(text, visit);
}

/// Returns the names of a record's fields, as a condition would give them.
pub(crate) fn list_field_names(text: &str, format: &LogFormat) -> BTreeSet<String> {
    let (text, format) = format.extract_record_payload(text).unwrap_or((text.into(), format));
    if let Some(columns) = format.columns() {
        return columns.names().iter().cloned().collect();
    }
    let mut names = BTreeSet::new();
    let is_json = text.trim_ascii_start().starts_with('{');
    visit_fields(if is_json { &text } else { get_first_line(&text) }, format, &mut |name, _| {
        names.extend([strip_indexes(name)])
    });
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_field(text: &str, name: &str, expected: &[&str]) {
        let mut values = Vec::new();
        FieldReader::default()
            .read(text, &LogFormat::default())
            .visit_values(&FieldName::new(name), &mut |value| values.push(value.decode_value().into_owned()));
        assert_eq!(values, expected, "{name} in {text}");
    }

    #[test]
    fn matches_json_paths_fully_or_by_suffix() {
        let line =
            r#"INFO {"n":1,"pw":[token],"db":{"n":2,"peers":[{"up":true},{"up":false}]},"msg":"took=5ms \"x\""}"#;
        assert_field(line, "n", &["1"]);
        assert_field(line, "db.n", &["2"]);
        assert_field(line, "pw", &["[token]"]);
        assert_field(line, "peers.up", &["true", "false"]);
        assert_field(line, "db.peers[1].up", &["false"]);
        assert_field(line, "took", &["5ms"]);
        assert_field(line, "level", &["INFO"]);
    }

    #[test]
    fn prefers_keys_to_preceding_word() {
        let line = r#"ruser= user=root (uid=0) msg="a b", for user bob status: 404 port 22."#;
        assert_field(line, "user", &["root"]);
        assert_field(line, "ruser", &[""]);
        assert_field(line, "uid", &["0"]);
        assert_field(line, "MSG", &["a b"]);
        assert_field(line, "status", &["404"]);
        assert_field(line, "port", &["22"]);
        assert_field(line, "ser", &[]);
    }

    #[test]
    fn extracts_standard_fields_of_access_log() {
        let line = r#"10.0.0.1 - - [17/May/2015:10:05:03 +0000] "GET /a?q=1&r=2 HTTP/1.1" 404 512 "-" "curl 8""#;
        let fields =
            [("ip", "10.0.0.1"), ("path", "/a?q=1&r=2"), ("status", "404"), ("bytes", "512"), ("agent", "curl 8")];
        for (name, value) in fields {
            assert_field(line, name, &[value]);
        }
    }
}
