//! Building blocks of the JSON Schemas that constrain a model's answers.
//!
//! The schemas stay within what strict structured output allows: every member is required, and no others are permitted.

pub use eyes_check::schema::build_object_schema;
use eyes_log::GroupId;
use eyes_text::{FileNames, Selection};
use serde_json::{Map, Value, json};

/// More labels are described by a pattern, because providers limit the size of an enum and bill its tokens.
const MAX_ENUM_LABELS: u64 = 100;
/// Servers expand `maxItems` into one grammar rule for each item, so a larger limit is omitted.
const MAX_ITEM_LIMIT: usize = 200;

/// The labels that an answer can contain.
pub struct LabelSet {
    /// Each prefix, such as `app.log:L`, with its inclusive ranges of numbers.
    ranges_by_prefix: Vec<(String, Vec<(u64, u64)>)>,
}

impl LabelSet {
    /// Returns the labels of `lines`.
    pub fn from_lines(lines: &Selection, names: &FileNames) -> Self {
        let ranges_by_prefix = lines.files().map(|(file, line_set)| {
            let prefix = if names.len() > 1 { format!("{}:L", names.get_name(file)) } else { "L".to_owned() };
            (prefix, line_set.iter_ranges_within(1, u64::MAX).collect())
        });
        Self { ranges_by_prefix: ranges_by_prefix.collect() }
    }

    /// Returns the labels of `groups`, which are in ascending order.
    pub fn from_groups(groups: &[GroupId]) -> Self {
        let runs = groups.chunk_by(|a, b| a.index() + 1 == b.index());
        let ranges = runs.map(|run| (run[0].number() as u64, run[run.len() - 1].number() as u64));
        Self { ranges_by_prefix: vec![("G".to_owned(), ranges.collect())] }
    }

    /// Builds the schema of a string that is one of the labels.
    pub fn build_schema(&self) -> Value {
        let all_ranges = self.ranges_by_prefix.iter().flat_map(|(_, ranges)| ranges);
        let label_count: u64 = all_ranges.map(|(first, last)| last - first + 1).sum();
        // Servers apply a pattern to the JSON text, in which these characters are escaped.
        let has_escapes = self
            .ranges_by_prefix
            .iter()
            .any(|(prefix, _)| prefix.contains(|c: char| c.is_control() || "\"\\".contains(c)));
        if label_count > MAX_ENUM_LABELS && !has_escapes {
            return json!({"type": "string", "pattern": self.build_pattern()});
        }
        let labels = self.ranges_by_prefix.iter().flat_map(|(prefix, ranges)| {
            ranges.iter().flat_map(|&(first, last)| first..=last).map(move |number| format!("{prefix}{number}"))
        });
        build_enum_schema(labels)
    }

    /// Adds to `schema` the definition that [`build_label_reference`] refers to.
    pub fn add_label_definition(&self, mut schema: Value) -> Value {
        schema["$defs"]["label"] = self.build_schema();
        schema
    }

    fn build_pattern(&self) -> String {
        let mut alternatives = Vec::new();
        for (prefix, ranges) in &self.ranges_by_prefix {
            let mut escaped_prefix = String::new();
            for character in prefix.chars() {
                escaped_prefix.extend("^$.[]()|{}*+?".contains(character).then_some('\\'));
                escaped_prefix.push(character);
            }
            let numbers: Vec<_> = ranges.iter().flat_map(|&(first, last)| build_number_patterns(first, last)).collect();
            alternatives.push(format!("{escaped_prefix}({})", numbers.join("|")));
        }
        format!("^({})$", alternatives.join("|"))
    }
}

/// Returns patterns that together match the decimal numbers from `first` to `last`. `first` is positive.
fn build_number_patterns(mut first: u64, last: u64) -> Vec<String> {
    let mut patterns = Vec::new();
    while first <= last {
        // The largest power of ten whose aligned block at `first` is within the range.
        let mut block_size = 1;
        while first.is_multiple_of(block_size * 10) && first + block_size * 10 - 1 <= last {
            block_size *= 10;
        }
        let leading_digits = first / block_size / 10;
        let digit = first / block_size % 10;
        let block_count = (10 - digit).min((last - first + 1) / block_size);
        let mut pattern = if leading_digits > 0 { leading_digits.to_string() } else { String::new() };
        pattern += &if block_count == 1 { digit.to_string() } else { format!("[{digit}-{}]", digit + block_count - 1) };
        pattern += &"[0-9]".repeat(block_size.ilog10() as usize);
        patterns.push(pattern);
        first += block_count * block_size;
    }
    patterns
}

/// Builds a reference to the labels of [`LabelSet::add_label_definition`].
pub fn build_label_reference() -> Value {
    json!({"$ref": "#/$defs/label"})
}

pub fn build_enum_schema(values: impl IntoIterator<Item = impl Into<Value>>) -> Value {
    let mut schema = json!({"type": "string"});
    schema["enum"] = values.into_iter().collect();
    schema
}

/// Builds the schema of an array. `max_items` stops a small model that repeats itself.
pub fn build_array_schema(items: Value, max_items: usize) -> Value {
    let mut schema = json!({"type": "array"});
    schema["items"] = items;
    if max_items <= MAX_ITEM_LIMIT {
        schema["maxItems"] = max_items.into();
    }
    schema
}

/// Returns the last top-level JSON object in `answer` whose members are all among `allowed_keys`.
///
/// Some servers accept a schema and do not enforce it, so the object can be inside a code fence or after prose.
pub fn find_json_object(answer: &str, allowed_keys: &[impl AsRef<str>]) -> Option<Map<String, Value>> {
    let mut last_object = None;
    let mut rest = answer;
    while let Some(start) = rest.find('{') {
        let mut objects = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<Map<String, Value>>();
        let object = objects.next()?.ok();
        // An object inside malformed JSON is not an answer.
        let length = if object.is_some() {
            objects.byte_offset()
        } else {
            rest[start..].find("\n\n").unwrap_or(rest.len() - start)
        };
        rest = &rest[start + length..];
        let is_allowed = object.as_ref().is_some_and(|object| {
            !object.is_empty() && object.keys().all(|key| allowed_keys.iter().any(|allowed| allowed.as_ref() == key))
        });
        if is_allowed {
            last_object = object;
        }
    }
    last_object
}

#[cfg(test)]
mod tests {
    use eyes_text::{FileId, Ref};
    use regex::Regex;

    use super::*;

    #[test]
    fn number_patterns_match_exactly_their_range() {
        for (first, last) in [(1, 1), (1, 9), (1, 10), (7, 134), (10, 99), (99, 1001), (100, 1999), (1234, 1240)] {
            let pattern = Regex::new(&format!("^({})$", build_number_patterns(first, last).join("|"))).unwrap();
            let matched: Vec<u64> = (0..2500).filter(|number: &u64| pattern.is_match(&number.to_string())).collect();
            assert_eq!(matched, (first..=last).collect::<Vec<_>>(), "{pattern}");
        }
    }

    #[test]
    fn describes_few_labels_by_enum_and_many_by_pattern() {
        let names = FileNames::new(["a (1).log", "b.log"]);
        let few: Selection =
            [Ref { file: FileId::FIRST, first: 3, last: 4 }, Ref { file: FileId::new(1), first: 9, last: 9 }]
                .into_iter()
                .collect();
        assert_eq!(
            LabelSet::from_lines(&few, &names).build_schema()["enum"],
            json!(["a (1).log:L3", "a (1).log:L4", "b.log:L9"])
        );
        let many: Selection = [Ref { file: FileId::FIRST, first: 10, last: 199 }].into_iter().collect();
        assert_eq!(
            LabelSet::from_lines(&many, &names).build_schema()["pattern"],
            r"^(a \(1\)\.log:L([1-9][0-9]|1[0-9][0-9]))$"
        );
    }

    #[test]
    fn finds_only_complete_object_with_allowed_keys() {
        let keys = ["lines", "nothing"];
        assert_eq!(
            find_json_object("Sure:\n```json\n{\"lines\": [\"L1\"]}\n```", &keys).unwrap()["lines"],
            json!(["L1"])
        );
        assert!(find_json_object("L3| {\"lines\": 4, \"level\": \"info\"}", &keys).is_none());
        assert!(find_json_object("{\"filters\": [{\"lines\": []}, oops", &keys).is_none());
    }
}
