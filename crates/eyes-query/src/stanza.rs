//! Files whose records are stanzas: paragraphs of `Key: value` lines, or the `[[package]]` tables of a lock file.
//!
//! The fields of a stanza are converted to a JSON object, so that they are named and typed as those of any record.

use serde_json::{Map, Value};
use toml_edit::{DocumentMut, Item};

use crate::limits::MAX_VALUE_BYTES;

const PACKAGE_HEADER: &str = "[[package]]";
/// The first keys of apt's history and of dpkg's database, for which one paragraph is enough evidence.
const KNOWN_FIRST_KEYS: [&str; 2] = ["Start-Date", "Package"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StanzaSyntax {
    /// Blank lines separate the stanzas, and an indented line continues a value, as in Debian's control files.
    Paragraphs,
    /// The TOML of Cargo, Poetry, PDM and uv.
    PackageTables,
}

/// Collects the lines of each stanza, as the lines of a file arrive.
pub struct StanzaSplitter {
    syntax: StanzaSyntax,
    text: String,
    first_line: u64,
}

impl StanzaSyntax {
    /// Returns whether `sample`, the start of a file, has a package table.
    pub fn has_package_tables(sample: &str) -> bool {
        sample.lines().any(|line| line.trim_end() == PACKAGE_HEADER)
    }

    /// Returns whether `sample` consists of paragraphs that start with the same key and repeat none.
    pub fn has_paragraphs(sample: &str) -> bool {
        let lines: Vec<&str> = sample.lines().collect();
        let paragraphs = lines.split(|line| line.trim().is_empty()).filter(|paragraph| !paragraph.is_empty());
        let first_keys: Vec<Option<&str>> = paragraphs.map(find_first_key).collect();
        let Some(&Some(first_key)) = first_keys.first() else { return false };
        let matching_count = first_keys.iter().filter(|key| **key == Some(first_key)).count();
        matching_count * 10 >= first_keys.len() * 9 && (matching_count > 1 || KNOWN_FIRST_KEYS.contains(&first_key))
    }

    /// Returns the fields of the stanza `text` as a JSON object, or `None` if it is not valid.
    pub fn convert_to_json(self, text: &str) -> Option<String> {
        let object = match self {
            Self::Paragraphs => convert_paragraph(text),
            Self::PackageTables => {
                let document: DocumentMut = text.parse().ok()?;
                let package = document.get("package")?.as_array_of_tables()?.get(0)?;
                convert_toml_value(&Item::Table(package.clone()).into_value().ok()?)
            }
        };
        Some(object.to_string())
    }
}

impl StanzaSplitter {
    /// Creates an empty stanza in `syntax`.
    pub fn new(syntax: StanzaSyntax) -> Self {
        Self { syntax, text: String::new(), first_line: 0 }
    }

    /// Reads the line with this `number`, and calls `emit` with the first line and the text of a stanza that it ends.
    pub fn push_line(&mut self, number: u64, line: &str, emit: impl FnOnce(u64, &str)) {
        let (ends_stanza, may_start_stanza) = match self.syntax {
            StanzaSyntax::Paragraphs => (line.trim().is_empty(), !line.trim().is_empty()),
            StanzaSyntax::PackageTables => {
                let is_outer_header = line.starts_with('[') && !line.trim_start_matches('[').starts_with("package.");
                (is_outer_header, line.trim_end() == PACKAGE_HEADER)
            }
        };
        if ends_stanza || self.text.len() + line.len() > MAX_VALUE_BYTES {
            self.finish_stanza(emit);
        }
        if self.text.is_empty() {
            self.first_line = number;
        }
        if may_start_stanza || !self.text.is_empty() {
            self.text.extend([line, "\n"]);
        }
    }

    /// Calls `emit` with the open stanza, if there is one.
    pub fn finish_stanza(&mut self, emit: impl FnOnce(u64, &str)) {
        if !self.text.is_empty() {
            emit(self.first_line, self.text.trim_end());
            self.text.clear();
        }
    }
}

/// Splits `Key: value`.
fn split_field(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':')?;
    let is_key = key.starts_with(char::is_alphabetic)
        && key.chars().all(|character| character.is_alphanumeric() || matches!(character, '-' | '_'));
    (is_key && (value.is_empty() || value.starts_with(char::is_whitespace))).then(|| (key, value.trim()))
}

/// Returns the first key of `paragraph`, if it has several fields with distinct keys and no other unindented line.
fn find_first_key<'a>(paragraph: &[&'a str]) -> Option<&'a str> {
    let unindented = paragraph.iter().filter(|line| !line.starts_with(char::is_whitespace));
    let keys: Vec<&str> = unindented.map(|line| Some(split_field(line)?.0)).collect::<Option<_>>()?;
    let are_distinct = keys.iter().collect::<foldhash::HashSet<_>>().len() == keys.len();
    keys.first().copied().filter(|_| keys.len() > 1 && are_distinct)
}

/// A line that is not a field, and the value of a repeated key, are appended to the value as a further line.
fn convert_paragraph(text: &str) -> Value {
    let mut object = Map::new();
    let mut key = None;
    for line in text.lines() {
        let field = split_field(line);
        key = field.map(|(key, _)| key).or(key);
        if let Some(key) = key
            && let Value::String(value) = object.entry(key).or_insert("".into())
        {
            let separator = if value.is_empty() { "" } else { "\n" };
            value.extend([separator, field.map_or(line.trim(), |(_, value)| value)]);
        }
    }
    object.into()
}

fn convert_toml_value(value: &toml_edit::Value) -> Value {
    use toml_edit::Value as Toml;
    match value {
        Toml::String(text) => text.value().as_str().into(),
        Toml::Integer(integer) => (*integer.value()).into(),
        Toml::Float(real) => (*real.value()).into(),
        Toml::Boolean(boolean) => (*boolean.value()).into(),
        Toml::Datetime(datetime) => datetime.value().to_string().into(),
        Toml::Array(array) => array.iter().map(convert_toml_value).collect(),
        Toml::InlineTable(table) => table.iter().map(|(key, value)| (key, convert_toml_value(value))).collect(),
    }
}
