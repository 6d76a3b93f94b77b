//! Lists the fields of a sample of records, each with its type and an example.

use foldhash::{HashMap, HashSet};

use crate::field::column::ColumnStats;
use crate::field::conversion::{ValueKind, is_null_marker};
use crate::field::name::FieldName;
use crate::field::pairs::{visit_pairs, visit_preceding_words};
use crate::field::reader::FieldReader;
use crate::field::standard::visit_standard_fields;
use crate::field::text::FieldSource;
use crate::lexer::json::{JsonKind, scan_json_object};
use crate::lexer::scan::get_first_line;
use crate::lexer::unit::find_unit_suffix;
use crate::record::format::LogFormat;

/// The number of fields that are listed. SQLite allows 2,000 columns in a table.
pub const MAX_FIELD_COUNT: usize = 1500;
const MAX_DOCUMENT_MEMBERS: usize = 100;
const MAX_TRAILING_NUMBERS: usize = 4;
const MAX_NAME_BYTES: usize = 200;
const MAX_EXAMPLE_BYTES: usize = 80;

/// The fields of the records added so far, in order of first appearance.
#[derive(Debug, Default)]
pub struct FieldCatalog {
    fields: Vec<FieldInfo>,
    /// The index in `fields` of each lowercase name.
    indexes: HashMap<String, usize>,
    record_count: u64,
    reader: FieldReader,
}

/// What a sample shows of one field.
#[derive(Debug, Clone)]
pub struct FieldInfo {
    pub name: FieldName,
    pub stats: ColumnStats,
    /// The first value that is not empty, as written and with its unit. A long one is truncated.
    pub example: String,
    /// Whether it is a column, a JSON path or a standard field, rather than a name in free text.
    pub is_structural: bool,
    /// Whether some record gives it by a column or a key, rather than only by position or as the word before a value.
    pub has_key: bool,
}

impl FieldInfo {
    pub fn infer_kind(&self) -> ValueKind {
        self.stats.infer_kind(&self.name)
    }
}

impl FieldCatalog {
    /// Adds the fields of the record `text`.
    pub fn add_record(&mut self, text: &str, format: &LogFormat) {
        self.add_fields(text, format, list_candidates(text, format));
    }

    /// Adds the top-level members of the JSON document `text`. Its paths would be too many to list.
    pub fn add_document(&mut self, text: &str) {
        let mut names = Vec::new();
        scan_json_object(text, |path, _, _| {
            names.extend((!path.contains(['.', '['])).then(|| (path.to_owned(), true)))
        });
        names.truncate(MAX_DOCUMENT_MEMBERS);
        self.add_fields(text, &LogFormat::default(), names);
    }

    fn add_fields(&mut self, text: &str, format: &LogFormat, candidates: Vec<(String, bool)>) {
        self.record_count += 1;
        let mut visited = HashSet::default();
        let mut record = self.reader.read(text, format);
        for (name, has_key) in candidates {
            let key = name.to_lowercase();
            if name.is_empty() || name.len() > MAX_NAME_BYTES || !visited.insert(key.clone()) {
                continue;
            }
            let index = self.indexes.get(&key).copied().unwrap_or(self.fields.len());
            if index == MAX_FIELD_COUNT {
                continue;
            } else if index == self.fields.len() {
                self.indexes.insert(key, index);
                let position = FieldName::from_position(&name).filter(|_| !text.contains(&name));
                let name = position.unwrap_or_else(|| FieldName::new(&name));
                self.fields.push(FieldInfo {
                    name,
                    stats: ColumnStats::default(),
                    example: String::new(),
                    is_structural: false,
                    has_key,
                });
            }
            let FieldInfo { name, stats, example, is_structural, has_key: field_has_key } = &mut self.fields[index];
            *field_has_key |= has_key;
            record.visit_values(name, &mut |value| {
                if value.is_array_element {
                    return;
                }
                stats.add(name, &value);
                *is_structural |=
                    value.source <= FieldSource::EmbeddedJson || value.source == FieldSource::InferredStatus;
                if is_null_marker(example) && !value.is_null() {
                    let decoded = value.decode_value();
                    let unit = find_unit_suffix(value.following).filter(|_| value.source > FieldSource::EmbeddedJson);
                    *example = get_first_line(&decoded[..decoded.floor_char_boundary(MAX_EXAMPLE_BYTES)]).to_owned();
                    example.extend(unit.map(|unit| format!(" {unit}")));
                }
            });
        }
    }

    pub fn record_count(&self) -> u64 {
        self.record_count
    }

    pub fn fields(&self) -> &[FieldInfo] {
        &self.fields
    }
}

/// Returns the positional names of the numbers with which `line` ends, such as nginx's `$request_time`.
fn list_trailing_number_names(line: &str) -> impl Iterator<Item = String> {
    let words = line.split_ascii_whitespace().rev().take(MAX_TRAILING_NUMBERS);
    let count =
        words.take_while(|word| word.starts_with(|c: char| c.is_ascii_digit()) && word.parse::<f64>().is_ok()).count();
    (0..count).rev().map(|distance| if distance == 0 { "$NF".to_owned() } else { format!("$(NF-{distance})") })
}

/// Returns the names that the record may have a field for, each with whether it is written as a column or a key.
fn list_candidates(text: &str, format: &LogFormat) -> Vec<(String, bool)> {
    let (text, format) = format.extract_record_payload(text).unwrap_or((text.into(), format));
    let mut names = Vec::new();
    if let Some(columns) = format.columns() {
        names.extend(columns.names().iter().map(|name| (name.clone(), true)));
        if !columns.is_w3c() {
            return names;
        }
    }
    let is_json_record = text.trim_ascii_start().starts_with('{');
    let mut is_access_line = false;
    let mut standard_end = 0;
    if !is_json_record {
        visit_standard_fields(&text, format, &mut |name, range| {
            is_access_line |= name == "client";
            standard_end = standard_end.max(range.end);
            names.push((name.to_owned(), false));
        });
    }
    // An array is one field. An object is not, since its members are.
    scan_json_object(&text, |path, range, kind| {
        if !path.contains('[') && (kind != JsonKind::Container || text[range].starts_with('[')) {
            names.push((path.to_owned(), true));
        }
    });
    if !is_json_record {
        // The quoted request, referer and agent of an access log hold no fields of the record.
        let line = get_first_line(&text);
        let line = if is_access_line { &line[standard_end..] } else { line };
        if is_access_line {
            names.extend(list_trailing_number_names(line).map(|name| (name, true)));
        }
        visit_pairs(line, &mut |name, range| {
            let is_in_query = line[..range.start]
                .trim_end_matches(['=', '"'])
                .strip_suffix(name)
                .is_some_and(|before| before.ends_with(['?', '&']));
            // `T10:00:00` is not the key `T10`.
            let is_clock_prefix = name.ends_with(|c: char| c.is_ascii_digit()) && line[..range.start].ends_with(':');
            names.extend((!is_in_query && !is_clock_prefix).then(|| (name.to_owned(), true)));
        });
        visit_preceding_words(line, &mut |name, _| names.push((name.to_owned(), false)));
    }
    names
}
