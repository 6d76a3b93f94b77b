//! The names and types of a log's fields, including those that only rare kinds of record have.
//!
//! Parsing the fields of every record would double the cost of indexing. Only the first record of a signature is
//! parsed, and only if the signature has a key that no earlier one has.

use eyes_text::FileId;
use foldhash::HashSet;

use crate::field::{FieldCatalog, FieldName, ValueKind};
use crate::lexer::lexicon::Roles;
use crate::template::signature::{Cell, Separator, TokenizedRecord};

/// No further record is parsed once this many keys or fields are known.
const MAX_NAME_COUNT: usize = 1000;

/// A field as the first record that has it shows it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct IndexedField {
    /// The file of that record.
    pub file: FileId,
    /// The name by which a selector or a statement refers to the field.
    pub name: String,
    /// Whether `name` is a position such as `$NF`.
    pub is_positional: bool,
    /// The type of `example`. A query infers the column's type from more values.
    pub kind: ValueKind,
    /// The value in that record, truncated if it is long.
    pub example: String,
    /// Whether it is a column, a JSON path or a standard field, rather than a key in a message.
    pub is_structural: bool,
}

impl IndexedField {
    /// Returns the name in the form that reads the field from a record.
    pub fn to_field_name(&self) -> FieldName {
        let position = FieldName::from_position(&self.name).filter(|_| self.is_positional);
        position.unwrap_or_else(|| FieldName::new(&self.name))
    }
}

/// The keys of the signatures whose first records have been parsed.
#[derive(Debug, Default)]
pub(super) struct KnownKeys(pub HashSet<Box<str>>);

impl KnownKeys {
    /// Adds the keys among `cells`, and returns whether one is new. An HTTP method stands for the fields of a request.
    pub fn add_keys(&mut self, cells: &[Cell]) -> bool {
        let old_count = self.0.len();
        for [cell, next] in cells.array_windows().take_while(|_| old_count < MAX_NAME_COUNT) {
            if let Some(word) = cell.word()
                && (next.separator == Separator::Key || Roles::from_word(word.as_bytes()).intersects(Roles::METHOD))
                && !self.0.contains(word)
            {
                self.0.insert(word.into());
            }
        }
        self.0.len() > old_count
    }
}

/// Returns the fields of `record` that have a key or are structural.
pub(super) fn list_record_fields(record: TokenizedRecord<'_>) -> Vec<IndexedField> {
    let mut catalog = FieldCatalog::default();
    catalog.add_record(record.text.strip_suffix('\n').unwrap_or(record.text), record.format);
    let named = catalog.fields().iter().filter(|field| field.has_key || field.is_structural);
    let fields = named.map(|field| IndexedField {
        file: record.first.file,
        name: field.name.as_str().to_owned(),
        is_positional: field.name.is_positional(),
        kind: field.infer_kind(),
        example: field.example.clone(),
        is_structural: field.is_structural,
    });
    fields.collect()
}

/// Appends those of `added` whose names are not yet in `fields`.
pub(super) fn merge_fields(fields: &mut Vec<IndexedField>, added: Vec<IndexedField>) {
    for field in added {
        if fields.len() < MAX_NAME_COUNT && !fields.iter().any(|known| known.name.eq_ignore_ascii_case(&field.name)) {
            fields.push(field);
        }
    }
}
