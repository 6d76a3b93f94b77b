//! The fields that a condition can name, with their types. They are sampled from the first record of each group.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::LazyLock;

use eyes_log::field::{FieldCatalog, FieldInfo, ValueKind};
use eyes_log::{GroupId, Record};
use eyes_source::Input;
use eyes_text::Selection;
use regex::Regex;

use super::time_phrases::compile_pattern;
use crate::error::Result;
use crate::logs::Logs;

const MAX_NAME_BYTES: usize = 60;
/// Words are compared by a prefix of this many characters, which approximates their stems.
const STEM_LENGTH: usize = 5;
/// The last words of the names of fields in which `12:30` is a time of day.
const TIME_OF_DAY_WORDS: &str = "at on by from to since until till before time timestamp ts date clock start end eta";

/// A field of one or more groups.
#[derive(Debug)]
pub struct Field {
    pub name: String,
    pub kind: ValueKind,
    /// The groups whose first record has the field, in ascending order.
    pub groups: Vec<GroupId>,
    /// The number of records in `groups`.
    record_count: u64,
    /// Whether a key, a column or the log's format names it, and not only the word before the value.
    pub is_explicit: bool,
    /// Whether it is a column, a JSON path or a standard field.
    is_structural: bool,
    /// The fraction of the words of `name` that the task has, in percent.
    pub task_overlap: usize,
}

impl Field {
    /// Returns whether the name contains the lowercase `part`. A part of under four letters must start a word.
    pub fn has_name_part(&self, part: &str) -> bool {
        split_words(&self.name)
            .iter()
            .any(|word| if part.len() < 4 { word.starts_with(part) } else { word.contains(part) })
    }
}

/// Returns the fields of `logs`: first those that `task` names, then structural or numeric ones, by record count.
pub fn list_fields(logs: &Logs<'_>, input: &Input, task: &str) -> Result<Vec<Field>> {
    let folding = &logs.folding;
    let first_records: Selection =
        folding.groups().iter().flat_map(|group| folding.iter_record_ranges(group.stats.first)).collect();
    let mut samples = Vec::new();
    folding.walk_records(input, &first_records, false, sample_fields, |block_samples| samples.extend(block_samples))?;
    samples.sort_by_key(|(group, _)| *group);

    let task_stems: Vec<String> = split_stems(task).collect();
    let mut fields: Vec<Field> = Vec::new();
    let mut indexes = HashMap::new();
    for (group, catalog) in &samples {
        for sample in catalog.fields().iter().filter(|sample| sample.name.as_str().len() <= MAX_NAME_BYTES) {
            let name = sample.name.as_str();
            let kind = if is_clock_duration(sample) { ValueKind::Duration } else { sample.infer_kind() };
            let index = *indexes.entry(name.to_lowercase()).or_insert(fields.len());
            if index == fields.len() {
                let task_overlap = compute_overlap(name, &task_stems);
                let name = name.to_owned();
                fields.push(Field {
                    name,
                    kind,
                    groups: Vec::new(),
                    record_count: 0,
                    is_explicit: false,
                    is_structural: false,
                    task_overlap,
                });
            }
            let field = &mut fields[index];
            // A group can have a placeholder such as `-` where the others have a quantity.
            if !field.kind.is_numeric() && kind.is_numeric() {
                field.kind = kind;
            }
            field.is_structural |= sample.is_structural;
            field.groups.push(*group);
            field.record_count += folding.get_group(*group).stats.record_count;
            field.is_explicit |= sample.has_key || sample.is_structural;
        }
    }
    // Any word precedes some text, so such a field is useful only if its value is a quantity.
    fields.retain(|field| field.is_explicit || field.kind.is_numeric());
    fields.sort_by_key(|field| {
        Reverse((field.task_overlap, field.is_structural || field.kind.is_numeric(), field.record_count))
    });
    Ok(fields)
}

/// Returns whether `sample` has a value such as `12:30`, and a name that does not make it a time of day.
fn is_clock_duration(sample: &FieldInfo) -> bool {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| compile_pattern(r"^[0-9]{1,3}(?::[0-5][0-9]){1,2}(?:\.[0-9]+)?$"));
    let last_word = split_words(sample.name.as_str()).pop().unwrap_or_default();
    sample.infer_kind() == ValueKind::Text
        && PATTERN.is_match(&sample.example)
        && !TIME_OF_DAY_WORDS.split(' ').any(|word| word == last_word)
}

fn sample_fields(samples: &mut Vec<(GroupId, FieldCatalog)>, record: &Record<'_>) {
    let mut catalog = FieldCatalog::default();
    catalog.add_record(record.text, record.format);
    samples.extend(record.group.map(|group| (group, catalog)));
}

/// Splits `text` into lowercase words, also at case changes.
pub fn split_words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    for character in text.chars() {
        if character.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(character);
    }
    spaced.split(|c: char| !c.is_alphabetic()).map(str::to_lowercase).collect()
}

/// Returns the stem of each word of `text` that has at least three letters.
fn split_stems(text: &str) -> impl Iterator<Item = String> {
    let words = split_words(text).into_iter().filter(|word| word.chars().count() >= 3);
    words.map(|word| word.trim_end_matches('s').chars().take(STEM_LENGTH).collect())
}

fn compute_overlap(name: &str, task_stems: &[String]) -> usize {
    const FUNCTION_WORDS: [&str; 8] = ["the", "and", "for", "from", "with", "than", "that", "over"];
    let stems: Vec<String> = split_stems(name).collect();
    let shared = stems.iter().filter(|stem| task_stems.contains(stem) && !FUNCTION_WORDS.contains(&stem.as_str()));
    shared.count() * 100 / stems.len().max(1)
}

/// Returns `name` as the selector language needs it: in quotes, unless it is a plain word.
pub fn quote_field_name(name: &str) -> String {
    const KEYWORDS: [&str; 12] =
        ["not", "with", "has", "and", "or", "but", "where", "except", "without", "contains", "includes", "like"];
    let is_label =
        name.strip_prefix(['G', 'g', 'L']).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || "_.@$-".contains(c));
    if is_plain && !is_label && !KEYWORDS.contains(&name.to_lowercase().as_str()) {
        name.to_owned()
    } else {
        quote_text(name)
    }
}

/// Returns `text` as a quoted string of the selector language.
pub fn quote_text(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace(['\n', '\r'], " "))
}
