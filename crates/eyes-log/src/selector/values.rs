//! The typed values of the fields that a selector names. Each is found and parsed at most once per record.

use std::ops::Range;

use eyes_text::{FileId, Ref};
use foldhash::HashMap;

use super::Field;
use super::operand::{Operand, OperandKind};
use crate::field::name::fold_case;
use crate::field::notation::ParseResults;
use crate::field::quantity::Quantity;
use crate::field::standard::StandardField;
use crate::field::text::FieldSource;
use crate::field::{ColumnStats, DateValue, FieldName, FieldText, RecordFields};
use crate::index::walk::Record;
use crate::lexer::level::Level;
use crate::lexer::unit::Unit;
use crate::record::boundary::SignatureText;
use crate::record::format::LogFormat;

/// An index into a [`FieldTable`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct FieldId(pub usize);

/// The distinct fields of a selector.
#[derive(Debug, Default)]
pub(super) struct FieldTable {
    pub entries: Vec<FieldEntry>,
    ids: HashMap<Field, FieldId>,
}

/// A field, and the types that its operands require its values to be parsed as.
#[derive(Debug)]
pub(super) struct FieldEntry {
    pub field: Field,
    pub name: FieldName,
    needs_quantity: bool,
    pub needs_date: bool,
    needs_level: bool,
}

/// A record to test: one of a folded log, a row of a table, or a line of any other file.
pub(super) struct Candidate<'a> {
    pub lines: Ref,
    pub text: &'a str,
    pub format: &'a LogFormat,
    pub millis: Option<i64>,
    /// The index of its group, if it was folded.
    pub group: Option<usize>,
    pub record: Option<&'a Record<'a>>,
}

/// Identifies the values that share a notation: a field of one file, and for a slot also of one group.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ColumnKey {
    pub file: FileId,
    pub field: FieldId,
    group: Option<usize>,
}

/// One value of a field. Its ranges index [`ValueCache::text`].
#[derive(Debug, Clone)]
pub(super) struct TypedValue {
    /// The decoded text.
    pub text: Range<usize>,
    /// The decoded text in upper case.
    pub uppercase: Range<usize>,
    /// The text as written in upper case, if that differs from the decoded text, or else a program's bare name.
    pub raw_uppercase: Option<Range<usize>>,
    pub quantity: ParseResults<Quantity>,
    pub date: ParseResults<DateValue>,
    pub level: Option<Level>,
    pub source: FieldSource,
}

/// The values of the current record.
#[derive(Debug, Default)]
pub(super) struct ValueCache {
    pub text: String,
    pub values: Vec<TypedValue>,
    /// For each field that has been loaded, its range of `values`.
    loaded: Vec<Option<Range<usize>>>,
    signature: SignatureText,
    /// What the values loaded from all records so far show of each column's notation.
    pub stats: HashMap<ColumnKey, ColumnStats>,
}

impl FieldTable {
    /// Returns the id of `field`, and records what comparing it with `operand` requires.
    pub fn register_field(&mut self, field: &Field, operand: Option<&Operand>) -> FieldId {
        let id = *self.ids.entry(field.clone()).or_insert(FieldId(self.entries.len()));
        if id.0 == self.entries.len() {
            let name = FieldName::new(&field.to_string());
            self.entries.push(FieldEntry {
                field: field.clone(),
                name,
                needs_quantity: false,
                needs_date: false,
                needs_level: false,
            });
        }
        let entry = &mut self.entries[id.0];
        let kind = operand.map(|operand| operand.kind);
        entry.needs_quantity |=
            matches!(kind, Some(OperandKind::Quantity(_) | OperandKind::Clock(..) | OperandKind::StatusClass(_)));
        entry.needs_date |= matches!(kind, None | Some(OperandKind::Date(_) | OperandKind::Clock(..)));
        entry.needs_level |= matches!(kind, Some(OperandKind::Level(_)));
        id
    }

    pub fn build_key(&self, field: FieldId, candidate: &Candidate<'_>) -> ColumnKey {
        let is_slot = matches!(self.entries[field.0].field, Field::Slot(_));
        ColumnKey { file: candidate.lines.file, field, group: candidate.group.filter(|_| is_slot) }
    }
}

impl ValueCache {
    /// Forgets the values of the previous record.
    pub fn clear_values(&mut self, table: &FieldTable) {
        self.text.clear();
        self.values.clear();
        self.loaded.clear();
        self.loaded.resize(table.entries.len(), None);
        self.signature.clear();
    }

    /// Returns the range of `self.values` that holds the values of `field` in the current record.
    pub fn load_field(
        &mut self,
        table: &FieldTable,
        field: FieldId,
        candidate: &Candidate<'_>,
        fields: &mut RecordFields<'_>,
    ) -> Range<usize> {
        if let Some(range) = &self.loaded[field.0] {
            return range.clone();
        }
        let entry = &table.entries[field.0];
        let start = self.values.len();
        match entry.field {
            Field::Named(_) => {
                let unit = entry.name.unit.or_else(|| candidate.format.columns()?.get_unit(entry.name.as_str()));
                fields.visit_values(&entry.name, &mut |value| self.push(entry, unit, &value));
                if entry.needs_level && entry.name.standard == Some(StandardField::Level) {
                    self.apply_record_level(start, entry, fields.parse_level());
                }
            }
            Field::Slot(number) => self.load_slot(entry, number, candidate),
        }
        for value in &self.values[start..] {
            let quantity = value.quantity.resolve_with_any_convention();
            let is_currency_amount = quantity.is_some_and(|quantity| quantity.currency.is_some());
            let suffixed = quantity.filter(|quantity| {
                entry.name.measure.is_none()
                    && (quantity.may_have_magnitude()
                        || quantity.unit.is_some_and(Unit::is_size) && entry.name.unit.is_none())
            });
            if is_currency_amount
                || suffixed.is_some()
                || value.quantity.depends_on_convention()
                || value.date.depends_on_convention()
            {
                let stats = self.stats.entry(table.build_key(field, candidate)).or_default();
                stats.add_quantity(&value.quantity);
                stats.date_orders.add(&value.date);
                if let Some(quantity) = suffixed {
                    stats.suffixes.add_quantity(quantity, None);
                }
            }
        }
        self.loaded[field.0] = Some(start..self.values.len());
        start..self.values.len()
    }

    fn load_slot(&mut self, entry: &FieldEntry, number: u16, candidate: &Candidate<'_>) {
        let Some(record) = candidate.record else { return };
        let Some(index) = record.slots.iter().position(|slot| *slot == number) else {
            return;
        };
        let mut signature = std::mem::take(&mut self.signature);
        if signature.text.is_empty() {
            record.parse_signature_text(&mut signature);
        }
        if let Some(token) = signature.tokens.get(index) {
            // The token before a slot is its key, which may state its unit.
            let key =
                index.checked_sub(1).map_or("", |key_index| signature.tokens[key_index].get_text(&signature.text));
            let value = FieldText::from_range(&signature.text, token.get_range(), FieldSource::PrecedingWord);
            self.push(entry, Unit::from_field_name(key), &value);
        }
        self.signature = signature;
    }

    /// Makes the record's own level the level of the field, unless a column or several JSON members hold it.
    fn apply_record_level(&mut self, start: usize, entry: &FieldEntry, level: Option<Level>) {
        let values = &self.values[start..];
        let is_explicit = match values {
            [value] if value.source == FieldSource::Column => value.level.is_some() || level.is_none(),
            [value] => {
                level.is_none()
                    && matches!(
                        value.source,
                        FieldSource::Standard | FieldSource::EmbeddedJson | FieldSource::JsonPathSuffix
                    )
            }
            _ => values.iter().any(|value| value.source == FieldSource::JsonPathSuffix),
        };
        if is_explicit {
            return;
        }
        if let (Some(level), []) = (level, values) {
            self.push(
                entry,
                entry.name.unit,
                &FieldText::from_range(level.name(), 0..level.name().len(), FieldSource::Standard),
            );
        }
        if level.is_none() {
            // A key such as `level=7` stays, so that the record is counted as not compared. A word in a message does not.
            let keyed: Vec<TypedValue> = self
                .values
                .drain(start..)
                .filter(|value| value.source <= FieldSource::EqualsKey && value.level.is_none())
                .collect();
            self.values.extend(keyed);
        }
        self.values[start..].iter_mut().for_each(|value| value.level = level);
    }

    fn push(&mut self, entry: &FieldEntry, field_unit: Option<Unit>, value: &FieldText<'_>) {
        if value.is_container() {
            return;
        }
        let decoded = value.decode_value();
        let quantity = if entry.needs_quantity {
            Quantity::parse_in_context(&decoded, value.following, field_unit)
        } else {
            ParseResults::Invalid
        };
        let date = match entry.needs_date.then(|| DateValue::parse(&decoded)) {
            Some(ParseResults::Invalid) => {
                parse_numeric_date(entry, value, &decoded).map_or(ParseResults::Invalid, ParseResults::Neutral)
            }
            date => date.unwrap_or(ParseResults::Invalid),
        };
        let level = entry.needs_level.then(|| Level::from_value(&decoded)).flatten();
        let start = self.text.len();
        self.text.push_str(&decoded);
        let text = start..self.text.len();
        let uppercase = self.push_uppercase_text(&decoded);
        let alias =
            if decoded.len() == value.raw.len() { find_program_name(entry, value.raw) } else { Some(value.raw) };
        let raw_uppercase = alias.map(|alias| self.push_uppercase_text(alias));
        self.values.push(TypedValue { text, uppercase, raw_uppercase, quantity, date, level, source: value.source });
    }

    fn push_uppercase_text(&mut self, text: &str) -> Range<usize> {
        let start = self.text.len();
        if text.is_ascii() {
            self.text.push_str(text);
            self.text[start..].make_ascii_uppercase();
        } else {
            self.text.extend(fold_case(text));
        }
        start..self.text.len()
    }
}

/// Parses a number that is compared with a date. A column named `time` is more likely a duration than a serial date.
fn parse_numeric_date(entry: &FieldEntry, value: &FieldText<'_>, text: &str) -> Option<DateValue> {
    let may_be_serial = value.source == FieldSource::Column && !entry.name.as_str().eq_ignore_ascii_case("time");
    DateValue::parse_numeric_form(text).or_else(|| DateValue::parse_serial_number(text).filter(|_| may_be_serial))
}

/// Returns `cron` for the program `/usr/sbin/cron`, and `postfix` for `postfix/smtpd`.
fn find_program_name<'a>(entry: &FieldEntry, tag: &'a str) -> Option<&'a str> {
    (entry.name.standard == Some(StandardField::Program)).then_some(())?;
    if tag.starts_with('/') { tag.rsplit('/').next() } else { tag.split_once('/').map(|(name, _)| name) }
}
