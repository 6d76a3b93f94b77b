//! The view that `open` gives: a group's slots and fields, each with all its values, or a range and the commonest.

use std::cmp::Reverse;

use eyes_mask::{Masked, Masker, masked};
use eyes_text::Scan;

use super::field_counts::{FieldCounts, GroupCounts, MAX_EXAMPLE_LINE_BYTES, MAX_EXAMPLE_RECORDS, count_fields};
use super::parts::{mask_field_value, mask_prefix, truncate_masked_text};
use super::{View, format_heading};
use crate::field::quantity::Quantity;
use crate::template::group::Group;
use crate::template::id::GroupId;
use crate::template::signature::Separator;

/// The number of fields that are shown whatever the byte limit.
const MIN_SHOWN_FIELDS: usize = 16;
const MIN_FIELD_BYTES: usize = 120;
const MAX_CONSTANT_BYTES: usize = 60;

impl View<'_> {
    /// Returns the expanded text of each of `groups`, in about `max_bytes` each. Values and fields that contain one of
    /// the `terms` come first.
    pub fn open_groups<S: Scan>(
        &self,
        input: &S,
        groups: &[GroupId],
        terms: &[impl AsRef<str>],
        max_bytes: usize,
    ) -> Result<Vec<Masked>, S::Error> {
        let counts = count_fields(self.folding, input, groups)?;
        let terms: Vec<String> = terms.iter().map(|term| term.as_ref().to_lowercase()).collect();
        Ok(groups
            .iter()
            .map(|id| self.format_expanded_group(self.folding.get_group(*id), &counts[id], &terms, max_bytes))
            .collect())
    }

    /// Returns the values of only the fields or slots (`$3`) in `field_names`, for each of `groups`.
    pub fn format_requested_fields<S: Scan>(
        &self,
        input: &S,
        groups: &[GroupId],
        field_names: &[String],
        max_bytes: usize,
    ) -> Result<Vec<Masked>, S::Error> {
        let counts = count_fields(self.folding, input, groups)?;
        let field_bytes = (max_bytes / field_names.len().max(1)).max(MIN_FIELD_BYTES);
        let texts = groups.iter().map(|id| {
            let mut text = format_heading(self.folding.get_group(*id));
            for name in field_names {
                let values = format_named_field(&counts[id], name, field_bytes, self.masker);
                text.push(masked!("\n  {}: {}", self.masker.mask(name), values));
            }
            text
        });
        Ok(texts.collect())
    }

    fn format_expanded_group(&self, group: &Group, counts: &GroupCounts, terms: &[String], max_bytes: usize) -> Masked {
        let mut text = masked!("{} {}", format_heading(group), format_template(group, counts, self.masker));
        let shows_all = group.stats.record_count <= MAX_EXAMPLE_RECORDS as u64 || group.is_mixed;
        for (first, record) in counts.examples.iter().take(if shows_all { MAX_EXAMPLE_RECORDS } else { 1 }) {
            for (line, row) in self.folding.iter_record_lines(*first).zip(record.split('\n')) {
                text.push("\n  ").push(self.format_source_line(line, row, MAX_EXAMPLE_LINE_BYTES));
            }
        }
        let is_example_truncated = group.example.len() > MAX_EXAMPLE_LINE_BYTES;
        if group.stats.record_count == 1 && !is_example_truncated {
            return text;
        }
        if let Some(span) = self.format_time_span(&group.stats) {
            text.push("\n  logged ").push(span);
        }
        let fields = choose_fields(counts, terms, is_example_truncated);
        let text_field_count = fields.iter().filter(|field| !field.is_numeric()).count().clamp(1, 8);
        let field_bytes = (max_bytes.saturating_sub(text.len()) / text_field_count).max(MIN_FIELD_BYTES);
        for (index, field) in fields.iter().enumerate() {
            if text.len() > max_bytes && index >= MIN_SHOWN_FIELDS {
                return masked!("{}\n  and {} more fields", text, fields.len() - index);
            }
            let values = summarize_values(field, terms, field_bytes, false, self.masker);
            text.push(masked!("\n  {}: {}", format_label(field, counts, self.masker), values));
        }
        text
    }
}

/// Returns the fields to show, in order. Constant fields are included only if the example does not show them.
fn choose_fields<'a>(counts: &'a GroupCounts, terms: &[String], includes_constants: bool) -> Vec<&'a FieldCounts> {
    let mut fields: Vec<&FieldCounts> = counts.fields.iter().collect();
    fields.retain(|field| {
        field.values.len() > 1 || includes_constants || field.slot > 0 && !field.values.contains_key("-")
    });
    if fields.len() > MIN_SHOWN_FIELDS {
        fields.sort_by_key(|field| {
            (Reverse(count_terms(&field.name, terms)), field.values.len() == 1, field.name.matches('.').count())
        });
    } else {
        fields.sort_by_key(|field| field.slot);
    }
    fields
}

/// Returns the values of the field or slot `name`, or a message that lists the fields of the group.
fn format_named_field(counts: &GroupCounts, name: &str, max_bytes: usize, masker: &Masker) -> Masked {
    let slot = name.strip_prefix('$').and_then(|number| number.parse::<u16>().ok());
    let exact = counts.fields.iter().find(|field| Some(field.slot) == slot || field.name.eq_ignore_ascii_case(name));
    let path_suffix = format!(".{name}");
    match exact.or_else(|| counts.fields.iter().find(|field| field.name.ends_with(&path_suffix))) {
        Some(field) => summarize_values(field, &[], max_bytes, true, masker),
        None if counts.fields.is_empty() => "no such field varies; this group has no varying values".into(),
        None => {
            let labels = Masked::join(counts.fields.iter().map(|field| format_label(field, counts, masker)), ", ");
            masked!("no such field varies; this group has {}", truncate_masked_text(&labels, max_bytes))
        }
    }
}

fn count_terms(text: &str, terms: &[String]) -> usize {
    let text = text.to_lowercase();
    terms.iter().filter(|term| text.contains(term.as_str())).count()
}

/// Returns the group's words and constant values, with the name or number of each slot in its position.
fn format_template(group: &Group, counts: &GroupCounts, masker: &Masker) -> Masked {
    let mut text = Masked::default();
    for position in &group.positions {
        let has_key = position.cell.separator == Separator::Key;
        let item = match (
            position.slot.and_then(|slot| counts.find_slot_field(slot)),
            position.cell.values.get_listed_values().get_first_value(),
        ) {
            (Some(field), _) if has_unique_name(field, counts) && has_key => "*".into(),
            (Some(field), _) if has_unique_name(field, counts) => masked!("<{}>", masker.mask(&field.name)),
            (Some(field), _) => format_label(field, counts, masker),
            (None, Some(constant))
                if position.slot.is_none() && position.cell.values.get_listed_values().len() == 1 =>
            {
                mask_prefix(masker, constant, MAX_CONSTANT_BYTES)
            }
            (None, _) => "*".into(),
        };
        let separator = match (has_key, text.is_empty()) {
            (true, _) => "=",
            (false, true) => "",
            (false, false) => " ",
        };
        text.push(separator).push(item);
    }
    truncate_masked_text(&text, MAX_EXAMPLE_LINE_BYTES)
}

fn has_unique_name(field: &FieldCounts, counts: &GroupCounts) -> bool {
    field.slot == 0
        || !field.name.is_empty() && counts.fields.iter().filter(|other| other.name == field.name).count() == 1
}

fn format_label(field: &FieldCounts, counts: &GroupCounts, masker: &Masker) -> Masked {
    if has_unique_name(field, counts) { masker.mask(&field.name) } else { masked!("${}", field.slot) }
}

/// Returns `a x3, b` or `0.1 to 7.5`, in about `max_bytes`. Unless `lists_ids` is set, only a few ids are shown.
fn summarize_values(
    field: &FieldCounts,
    terms: &[String],
    max_bytes: usize,
    lists_ids: bool,
    masker: &Masker,
) -> Masked {
    let mut values: Vec<_> = field.values.iter().collect();
    values.sort_by_cached_key(|(value, entry)| (Reverse(count_terms(value, terms)), Reverse(entry.count), entry.order));
    let mut parts = Vec::new();
    if let (Some((_, minimum)), Some((_, maximum))) = (&field.minimum, &field.maximum)
        && field.is_numeric()
        && (values.len() > 6 || field.has_more)
    {
        parts.push(masked!(
            "{} to {}",
            mask_field_value(masker, &field.name, minimum),
            mask_field_value(masker, &field.name, maximum)
        ));
        values.retain(|(value, _)| Quantity::parse(value).resolve_with_any_convention().is_none());
    }
    let are_ids = !lists_ids && values.len() > 8 && values.iter().take(8).all(|(value, _)| is_id(value));
    let max_values = if are_ids { 3 } else { usize::MAX };
    let mut byte_count = 0;
    for (index, (value, entry)) in values.iter().enumerate() {
        if byte_count > max_bytes || index == max_values {
            parts.push(masked!("and {}{} more", if field.has_more { "over " } else { "" }, values.len() - index));
            return Masked::join(&parts, ", ");
        }
        let needs_quotes = value.is_empty() || value.contains([' ', ',']);
        let value = mask_field_value(masker, &field.name, value);
        let value = if needs_quotes { masked!("\"{}\"", value) } else { value };
        let part = if entry.count > 1 { masked!("{} x{}", value, entry.count) } else { value };
        byte_count += part.len() + 2;
        parts.push(part);
    }
    parts.extend((field.has_more && !field.is_numeric()).then(|| "and more".into()));
    Masked::join(&parts, ", ")
}

fn is_id(value: &str) -> bool {
    value.contains("id:") || value.bytes().filter(u8::is_ascii_digit).count() * 3 > value.len()
}
