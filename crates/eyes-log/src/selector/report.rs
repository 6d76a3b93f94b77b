//! What the header must say about a condition, so that a missing field or a value that could not be compared never
//! reads as "nothing found".

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::compare::Incomparable;
use super::values::{FieldId, FieldTable};
use crate::field::Assumption;
use crate::field::quantity::{Quantity, Spelling};
use crate::field::suffix::SuffixStats;
use crate::lexer::unit::Unit;
use crate::template::values::truncate;

const MAX_NAMES_LISTED: usize = 12;
const MAX_NAMES_KEPT: usize = 2000;
const MAX_NAME_BYTES: usize = 60;
const MAX_EXAMPLE_BYTES: usize = 40;
const MAX_REASONS_LISTED: usize = 3;

/// A comparison whose result is unknown.
#[derive(Debug, Clone)]
pub(super) struct Unknown {
    pub field: FieldId,
    pub reason: Incomparable,
    /// The range of the value in the current record's `ValueCache`.
    pub value: Option<Range<usize>>,
}

/// What the records tested against one condition have shown.
#[derive(Debug, Clone, Default)]
pub(super) struct Observations {
    pub has_tested_records: bool,
    /// The condition's fields that some record had.
    pub present_fields: BTreeSet<FieldId>,
    /// The fields that the records do have, each weighted by the number of records that its sample represents.
    names: BTreeMap<String, u64>,
    /// The number of records left unknown by each field and reason, with the first such value.
    unknowns: BTreeMap<(FieldId, Incomparable), (u64, String)>,
    /// For each field compared with a bare number, the unit and currency of its first value.
    first_units: BTreeMap<FieldId, (Option<Unit>, Option<&'static str>)>,
    mixed_unit_fields: BTreeSet<FieldId>,
    /// The fields that were compared with a bare number and had a value with no unit, other than zero.
    unitless_fields: BTreeSet<FieldId>,
    /// The fields whose bare values were compared with a size.
    assumed_byte_fields: BTreeSet<FieldId>,
    /// The clock forms of each field that was compared with a number or a duration.
    clock_forms: BTreeMap<FieldId, SuffixStats>,
}

impl Observations {
    pub fn add_names(&mut self, names: impl IntoIterator<Item = (String, u64)>) {
        for (name, weight) in names.into_iter().filter(|(name, _)| name.len() <= MAX_NAME_BYTES) {
            *self.names.entry(name).or_default() += weight;
        }
    }

    /// Counts a record that `unknown` left undecided. `buffer` holds its value.
    pub fn add_undecided_record(&mut self, unknown: Unknown, buffer: &str) {
        let example = unknown.value.map_or("", |range| &buffer[range]);
        let entry = self.unknowns.entry((unknown.field, unknown.reason));
        entry.or_insert_with(|| (0, truncate(example.lines().next().unwrap_or(""), MAX_EXAMPLE_BYTES))).0 += 1;
    }

    /// Records the assumptions about units that comparing `value` with `operand` makes.
    pub fn record_unit_assumptions(&mut self, field: FieldId, value: Quantity, operand: Quantity) {
        if matches!(value.spelling, Spelling::ShortClock | Spelling::LongClock) {
            self.clock_forms.entry(field).or_default().add_quantity(value, None);
        }
        match (operand.unit, operand.currency) {
            (None, None) if value.unit.is_some() || value.currency.is_some() => {
                self.add_unit(field, (value.unit, value.currency))
            }
            (None, None) if value.number != 0.0 && !self.unitless_fields.contains(&field) => {
                self.unitless_fields.insert(field);
            }
            (Some(unit), _) if unit.dimension == Unit::BYTE.dimension && value.unit.is_none() => {
                self.assumed_byte_fields.insert(field);
            }
            _ => {}
        }
    }

    fn add_unit(&mut self, field: FieldId, unit: (Option<Unit>, Option<&'static str>)) {
        if *self.first_units.entry(field).or_insert(unit) != unit {
            self.mixed_unit_fields.insert(field);
        }
    }

    /// Adds the observations of a later block.
    pub fn merge(&mut self, other: Self) {
        self.has_tested_records |= other.has_tested_records;
        self.present_fields.extend(other.present_fields);
        self.add_names(other.names);
        // Which names are dropped must not depend on the block boundaries.
        while self.names.len() > MAX_NAMES_KEPT {
            self.names.pop_last();
        }
        for (key, (count, example)) in other.unknowns {
            self.unknowns.entry(key).or_insert((0, example)).0 += count;
        }
        other.first_units.into_iter().for_each(|(field, unit)| self.add_unit(field, unit));
        self.mixed_unit_fields.extend(other.mixed_unit_fields);
        self.unitless_fields.extend(other.unitless_fields);
        self.assumed_byte_fields.extend(other.assumed_byte_fields);
        for (field, forms) in other.clock_forms {
            self.clock_forms.entry(field).or_default().merge(&forms);
        }
    }

    /// Returns the remark for a condition on `fields`, if there is anything to say.
    pub fn format_remark(&self, fields: &[FieldId], table: &FieldTable) -> Option<String> {
        let mut remarks: Vec<String> =
            self.format_absent_fields(fields, table).into_iter().chain(self.format_uncompared_records(table)).collect();
        // Beside `2`, the `250m` of the same field is not 250.
        let partly_unitless = self.unitless_fields.iter().filter(|field| {
            self.first_units.get(field).is_some_and(|(unit, _)| unit.is_some_and(|unit| unit != Unit::BYTE))
        });
        for field in self.mixed_unit_fields.iter().chain(partly_unitless).collect::<BTreeSet<_>>() {
            let name = &table.entries[field.0].field;
            remarks.push(format!("{name} has several units or currencies, and its numbers were compared as written: add one to the condition"));
        }
        for field in &self.assumed_byte_fields {
            remarks.push(format!("{} has no unit and was read as bytes", table.entries[field.0].field));
        }
        for (field, forms) in &self.clock_forms {
            let name = &table.entries[field.0].field;
            remarks.extend(
                forms.find_assumption().map(Assumption::describe_assumption).map(|text| format!("{name} {text}")),
            );
        }
        (!remarks.is_empty()).then(|| remarks.join("; "))
    }

    /// Returns `none of the records tested has the field stauts; they have status, path`.
    fn format_absent_fields(&self, fields: &[FieldId], table: &FieldTable) -> Option<String> {
        let absent = fields.iter().filter(|field| !self.present_fields.contains(field));
        let absent: Vec<String> = absent.map(|field| table.entries[field.0].field.to_string()).collect();
        if absent.is_empty() || !self.has_tested_records {
            return None;
        }
        let mut names: Vec<&str> = self.names.keys().map(String::as_str).collect();
        names.sort_by_key(|name| Reverse(self.names[*name]));
        let present = match names.split_at_checked(MAX_NAMES_LISTED) {
            Some((listed, [_, ..])) => format!("; they have {} and more", listed.join(", ")),
            _ if names.is_empty() => String::new(),
            _ => format!("; they have {}", names.join(", ")),
        };
        Some(format!("none of the records tested has the field {}{present}", absent.join(" or ")))
    }

    /// Returns `3 records could not be compared: amount is not a number ("n/a")`.
    fn format_uncompared_records(&self, table: &FieldTable) -> Option<String> {
        let total: u64 = self.unknowns.values().map(|(count, _)| count).sum();
        let mut unknowns: Vec<_> = self.unknowns.iter().collect();
        unknowns.sort_by_key(|(_, (count, _))| Reverse(*count));
        let reasons = unknowns.into_iter().take(MAX_REASONS_LISTED).map(|((field, reason), (_, example))| {
            format_reason(*reason, &table.entries[field.0].field.to_string(), example)
        });
        let noun = if total == 1 { "record" } else { "records" };
        (total > 0)
            .then(|| format!("{total} {noun} could not be compared: {}", reasons.collect::<Vec<_>>().join(", and ")))
    }
}

fn format_reason(reason: Incomparable, name: &str, example: &str) -> String {
    let (problem, advice) = match reason {
        Incomparable::MalformedRow => return "the row's cells do not match the header".into(),
        Incomparable::TotalRow => return "the row holds the totals of the others".into(),
        Incomparable::NoTimestamp => return "there is no timestamp".into(),
        Incomparable::UnknownTimestamp => return "the timestamp has an unknown form".into(),
        Incomparable::NoDate => return "the timestamps have no date, so give a time of day".into(),
        Incomparable::NotNumber => ("is not a number", ""),
        Incomparable::RangeOperand => ("is a single number", ", so write a range as between 400 and 499"),
        Incomparable::NotDate => ("is not a date", ""),
        Incomparable::NotLevel => ("is not a level", ""),
        Incomparable::OtherForm => ("does not have the form of the operand", ""),
        Incomparable::NoUnit => ("has no unit", ", so a duration is ambiguous: compare with a bare number"),
        Incomparable::UnknownUnit => {
            ("has a suffix that is not converted", ", so give the operand the same one, as in 10kg")
        }
        Incomparable::OtherUnit => ("has another kind of unit", ""),
        Incomparable::OtherCurrency => ("is in another currency", ""),
        Incomparable::AmbiguousDecimalMark => ("has an ambiguous decimal mark", ""),
        Incomparable::AmbiguousDateOrder => ("has an ambiguous order of day and month", ""),
        Incomparable::AmbiguousClock => ("may be a duration or a time of day", ", so write 10:00:00 or 10m"),
        Incomparable::AmbiguousVersion => ("may be a number or a version", ", so write 1.5 or v1.5"),
    };
    format!("{name} {problem} (\"{example}\"){advice}")
}
