//! Counts the values in the slots and fields of some groups.

use std::ops::Range;

use eyes_text::{CUT_MARK, LineId, Scan};
use foldhash::HashMap;

use crate::field::name::strip_indexes;
use crate::field::quantity::Quantity;
use crate::field::standard::visit_standard_fields;
use crate::field::visit_fields;
use crate::index::folding::Folding;
use crate::index::walk::Record;
use crate::lexer::escapes::decode_unicode_escapes;
use crate::lexer::json::visit_json_fields;
use crate::lexer::scan::get_first_line;
use crate::lexer::unit::find_unit_suffix;
use crate::record::boundary::SignatureText;
use crate::record::format::LogFormat;
use crate::template::id::GroupId;
use crate::template::values::truncate;

/// The number of distinct values that are counted in one field.
const MAX_DISTINCT_PER_FIELD: usize = 5000;
/// The number of distinct values that are counted in all fields together.
const MAX_DISTINCT_TOTAL: usize = 400_000;
/// The number of distinct values that a field may count even when the total is used up.
const MIN_DISTINCT_PER_FIELD: usize = 8;
const MAX_FIELDS_PER_GROUP: usize = 1000;
const MAX_VALUE_BYTES: usize = 100;
pub(super) const MAX_EXAMPLE_RECORDS: usize = 3;
pub(super) const MAX_EXAMPLE_LINE_BYTES: usize = 400;
const MAX_EXAMPLE_LINES: usize = 12;

/// The counts of one group.
#[derive(Default)]
pub(super) struct GroupCounts {
    pub fields: Vec<FieldCounts>,
    /// The first line and the text of the group's first records.
    pub examples: Vec<(LineId, String)>,
    by_slot: HashMap<u16, usize>,
    by_name: HashMap<String, usize>,
}

/// The counts of one slot or named field.
#[derive(Default)]
pub(super) struct FieldCounts {
    /// 0 for a field that is not a slot.
    pub slot: u16,
    /// Empty unless the slot has the same name in every record.
    pub name: String,
    pub values: HashMap<Box<str>, ValueCount>,
    /// Whether there are distinct values beyond those in `values`.
    pub has_more: bool,
    pub minimum: Option<(f64, String)>,
    pub maximum: Option<(f64, String)>,
    value_count: u64,
    number_count: u64,
}

pub(super) struct ValueCount {
    pub count: u64,
    /// The rank of the value's first appearance.
    pub order: usize,
}

/// The values of one block, extracted in parallel so that counting them in line order is quick.
#[derive(Default)]
struct ExtractedBlock {
    /// The names and values that `values` refers to.
    text: String,
    values: Vec<ExtractedValue>,
    examples: Vec<(GroupId, LineId, String)>,
    example_counts: HashMap<GroupId, usize>,
    signature_text: SignatureText,
}

struct ExtractedValue {
    group: GroupId,
    slot: u16,
    name: Range<usize>,
    value: Range<usize>,
    /// In bytes or seconds, if the value is a quantity.
    number: Option<f64>,
}

/// Reads the records of `groups`, and counts the values of each of their slots and fields.
pub(super) fn count_fields<S: Scan>(
    folding: &Folding,
    input: &S,
    groups: &[GroupId],
) -> Result<HashMap<GroupId, GroupCounts>, S::Error> {
    let mut counts: HashMap<_, _> = groups.iter().map(|group| (*group, GroupCounts::default())).collect();
    let is_selected: Vec<bool> = folding.iter_group_ids().map(|group| counts.contains_key(&group)).collect();
    let mut distinct_budget = MAX_DISTINCT_TOTAL;
    folding.walk_records(
        input,
        &folding.select_parts_covering_groups(|group| is_selected[group.index()]),
        false,
        |block: &mut ExtractedBlock, record| {
            if let Some(group) = record.group.filter(|group| is_selected[group.index()]) {
                block.add_example(group, record);
                block.add_values(group, record);
            }
        },
        |block| {
            for value in &block.values {
                counts.entry(value.group).or_default().add_value(value, &block.text, &mut distinct_budget);
            }
            for (group, first, text) in block.examples {
                let examples = &mut counts.entry(group).or_default().examples;
                examples.extend((examples.len() < MAX_EXAMPLE_RECORDS).then_some((first, text)));
            }
        },
    )?;
    Ok(counts)
}

impl ExtractedBlock {
    fn add_example(&mut self, group: GroupId, record: &Record<'_>) {
        let example_count = self.example_counts.entry(group).or_default();
        if *example_count == MAX_EXAMPLE_RECORDS {
            return;
        }
        *example_count += 1;
        let lines = record.text.split('\n').take(MAX_EXAMPLE_LINES);
        let mut lines: Vec<String> = lines.map(|line| truncate(line, MAX_EXAMPLE_LINE_BYTES + 8)).collect();
        let has_more_lines = record.text.split('\n').nth(MAX_EXAMPLE_LINES).is_some();
        if let Some(last) = lines.last_mut().filter(|_| has_more_lines) {
            *last = format!("{} … to L{}", truncate(last, 100), record.last_line);
        }
        self.examples.push((group, LineId { file: record.lines.file, line: record.lines.first }, lines.join("\n")));
    }

    fn add_values(&mut self, group: GroupId, record: &Record<'_>) {
        let mut signature_text = std::mem::take(&mut self.signature_text);
        let format = record.parse_signature_text(&mut signature_text);
        let text = signature_text.text.as_str();
        let slots = signature_text.tokens.iter().map(|token| token.get_range()).zip(record.slots.iter().copied());
        let mut unnamed_slots: Vec<(Range<usize>, u16)> = slots.filter(|(_, slot)| *slot > 0).collect();
        let mut named_starts = Vec::new();
        // A slot takes the name of the field that starts at the same offset.
        visit_fields(text, format, &mut |name, value| {
            let index = unnamed_slots.iter().position(|(token, _)| {
                token.start == value.start && (*token == value || !text[value.clone()].contains(' '))
            });
            if let Some(index) = index.filter(|_| !name.contains('[')) {
                named_starts.push(value.start);
                self.push_value(group, unnamed_slots.remove(index).1, name, text, value);
            }
        });
        let is_json = visit_structured_fields(text, format, |name, value| {
            if !named_starts.contains(&value.start) {
                self.push_value(group, 0, &strip_indexes(name), text, value);
            }
        });
        for (token, slot) in unnamed_slots {
            // In JSON, only a value inside a message needs a slot number.
            let before = &text[..token.start];
            if !is_json || before.ends_with(' ') && !before.ends_with("\": ") {
                self.push_value(group, slot, "", text, token);
            }
        }
        self.signature_text = signature_text;
    }

    fn push_value(&mut self, group: GroupId, slot: u16, name: &str, text: &str, range: Range<usize>) {
        let after = &text[range.end..];
        let number = Quantity::parse_in_context(&text[range.clone()], after, None)
            .resolve_with_any_convention()
            .map(Quantity::to_base_unit);
        let unit_bytes = number.and(find_unit_suffix(after)).map_or(0, |unit| unit.len() + 1);
        let value = decode_unicode_escapes(&text[range.start..range.end + unit_bytes]);
        let kept = &value[..value.floor_char_boundary(MAX_VALUE_BYTES)];
        let name_start = self.text.len();
        let value_start = name_start + name.len();
        self.text.extend([name, kept, if kept.len() < value.len() { CUT_MARK } else { "" }]);
        let value = value_start..self.text.len();
        self.values.push(ExtractedValue { group, slot, name: name_start..value_start, value, number });
    }
}

/// Calls `visit` with each standard field, column and JSON member of `text`. Returns whether there are JSON members.
fn visit_structured_fields(text: &str, format: &LogFormat, mut visit: impl FnMut(&str, Range<usize>)) -> bool {
    let mut standard_ranges = Vec::new();
    visit_standard_fields(text, format, &mut |name, value| {
        standard_ranges.push(value.clone());
        // The level of a JSON record is shown under its own key.
        if name != "level" || !text.starts_with('{') {
            visit(name, value);
        }
    });
    format.visit_columns(get_first_line(text), &mut |name, cell| {
        if !standard_ranges.contains(&cell) {
            visit(name, cell);
        }
    });
    let mut is_json = false;
    visit_json_fields(text, &mut |name, value| {
        is_json = true;
        visit(name, value);
    });
    is_json
}

impl GroupCounts {
    pub fn find_slot_field(&self, slot: u16) -> Option<&FieldCounts> {
        self.by_slot.get(&slot).map(|index| &self.fields[*index])
    }

    /// Counts `extracted`, whose ranges refer to `text`.
    fn add_value(&mut self, extracted: &ExtractedValue, text: &str, distinct_budget: &mut usize) {
        let name = &text[extracted.name.clone()];
        let Some(field) = self.find_or_insert_field(extracted.slot, name) else { return };
        if field.name != name {
            field.name.clear();
        }
        field.add_value(&text[extracted.value.clone()], extracted.number, distinct_budget);
    }

    fn find_or_insert_field(&mut self, slot: u16, name: &str) -> Option<&mut FieldCounts> {
        if let Some(&index) = if slot > 0 { self.by_slot.get(&slot) } else { self.by_name.get(name) } {
            return self.fields.get_mut(index);
        }
        let index = self.fields.len();
        match slot {
            0 if index >= MAX_FIELDS_PER_GROUP => return None,
            0 => self.by_name.insert(name.into(), index),
            _ => self.by_slot.insert(slot, index),
        };
        self.fields.push(FieldCounts { slot, name: name.into(), ..FieldCounts::default() });
        self.fields.last_mut()
    }
}

impl FieldCounts {
    /// Whether most of the values are quantities.
    pub fn is_numeric(&self) -> bool {
        self.number_count * 2 > self.value_count
    }

    fn add_value(&mut self, value: &str, number: Option<f64>, distinct_budget: &mut usize) {
        self.value_count += 1;
        let order = self.values.len();
        let has_capacity = order < MIN_DISTINCT_PER_FIELD || order < MAX_DISTINCT_PER_FIELD && *distinct_budget > 0;
        match self.values.get_mut(value) {
            Some(entry) => entry.count += 1,
            None if has_capacity && !self.has_more => {
                *distinct_budget = distinct_budget.saturating_sub(1);
                self.values.insert(value.into(), ValueCount { count: 1, order });
            }
            None => self.has_more = true,
        }
        let Some(number) = number else { return };
        self.number_count += 1;
        if self.minimum.as_ref().is_none_or(|(minimum, _)| number < *minimum) {
            self.minimum = Some((number, value.into()));
        }
        if self.maximum.as_ref().is_none_or(|(maximum, _)| number > *maximum) {
            self.maximum = Some((number, value.into()));
        }
    }
}
