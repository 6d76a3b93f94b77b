//! Recall and precision, for lines, match counts and the fields of a schema.

use std::cmp::Reverse;
use std::iter::Sum;

use eyes_text::Selection;
use serde::Serialize;
use serde_json::Value;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Score {
    pub recall: f64,
    /// `None` if the result is empty.
    pub precision: Option<f64>,
}

impl Score {
    /// Scores a selection. `allowed` lines are neither required nor wrong.
    pub fn from_lines(actual: &Selection, expected: &Selection, allowed: &Selection) -> Self {
        let correct_count = actual.intersection(expected).len();
        Self::new(correct_count, expected.len(), correct_count + actual.difference(expected).difference(allowed).len())
    }

    /// Scores a count of `actual` items where `expected` are correct.
    pub fn from_count(actual: u64, expected: u64) -> Self {
        Self::new(actual.min(expected), expected, actual)
    }

    /// Scores a filled schema. Each value is one item, and a value where `null` is expected lowers the precision.
    pub fn from_values(actual: &Value, expected: &Value) -> Self {
        let counts = compare_values(actual, expected);
        Self::new(counts.correct, counts.expected, count_values(actual))
    }

    fn new(correct_count: u64, expected_count: u64, actual_count: u64) -> Self {
        let [recall, precision] =
            [expected_count, actual_count].map(|total| (total > 0).then(|| correct_count as f64 / total as f64));
        Self { recall: recall.unwrap_or(1.0), precision: precision.or((expected_count == 0).then_some(1.0)) }
    }
}

#[derive(Default)]
struct ValueCounts {
    correct: u64,
    expected: u64,
}

impl ValueCounts {
    fn from_single_value(is_correct: bool) -> Self {
        Self { correct: is_correct.into(), expected: 1 }
    }
}

impl Sum for ValueCounts {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        counts.fold(Self::default(), |a, b| Self { correct: a.correct + b.correct, expected: a.expected + b.expected })
    }
}

/// Returns the list of an expectation of the form `{name: [...]}`.
fn get_operator_list<'a>(expected: &'a Value, name: &str) -> Option<&'a Vec<Value>> {
    expected.as_object().filter(|members| members.len() == 1)?.get(name)?.as_array()
}

fn compare_values(actual: &Value, expected: &Value) -> ValueCounts {
    let value = &actual["value"];
    if let Some(alternatives) = get_operator_list(expected, "any") {
        let counts = alternatives.iter().map(|alternative| compare_values(actual, alternative));
        return counts.min_by_key(|counts| (Reverse(counts.correct), counts.expected)).unwrap_or_default();
    }
    if let Some(sides) = get_operator_list(expected, "conflict") {
        let values = value.as_array().filter(|values| values.len() == sides.len());
        let is_correct =
            values.is_some_and(|values| sides.iter().all(|side| values.iter().any(|value| is_equivalent(value, side))));
        return ValueCounts::from_single_value(is_correct);
    }
    match expected {
        Value::Null => ValueCounts::default(),
        Value::Object(members) => members.iter().map(|(name, expected)| compare_values(&actual[name], expected)).sum(),
        // Order is ignored: each expected item is paired with the most similar unpaired item.
        Value::Array(items) => {
            let mut unpaired: Vec<&Value> = actual.as_array().into_iter().flatten().collect();
            let counts = items.iter().map(|item| {
                let similarities = unpaired.iter().map(|candidate| compare_values(candidate, item).correct);
                let best =
                    similarities.enumerate().filter(|(_, correct)| *correct > 0).max_by_key(|(_, correct)| *correct);
                compare_values(best.map_or(&Value::Null, |(index, _)| unpaired.remove(index)), item)
            });
            counts.sum()
        }
        _ => ValueCounts::from_single_value(is_equivalent(value, expected)),
    }
}

/// Counts the fields of a filled schema whose value is not null.
fn count_values(result: &Value) -> u64 {
    match result {
        // Only a leaf has a scalar member. A schema can have a field named `value`, but that is an object.
        Value::Object(members) if members.values().any(|member| !member.is_object() && !member.is_array()) => {
            (!result["value"].is_null()).into()
        }
        Value::Object(members) => members.values().map(count_values).sum(),
        Value::Array(items) => items.iter().map(count_values).sum(),
        _ => 0,
    }
}

/// Returns whether the values are equal apart from case, white space and the notation of a number.
fn is_equivalent(actual: &Value, expected: &Value) -> bool {
    let [a, b] = [actual, expected].map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_lowercase));
    let numbers =
        a.parse::<f64>().ok().zip(b.parse::<f64>().ok()).filter(|_| actual.is_number() || expected.is_number());
    numbers.map_or_else(|| a.split_whitespace().eq(b.split_whitespace()), |(a, b)| a == b)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn build_leaf(value: Value) -> Value {
        json!({"value": value, "ref": "L1", "quote": "q"})
    }

    #[test]
    fn scores_fields_according_to_schema_structure() {
        let result = json!({
            "price": build_leaf(json!(1200.0)), "buyer": build_leaf(json!("acme  Ltd")), "fax": build_leaf(json!("123")),
            "phone": {"value": null, "reason": "NOT IN INPUT"},
            "days": {"value": [45, 30], "conflict": true, "refs": [], "quotes": []},
            "items": [{"name": build_leaf(json!("b"))}, {"name": build_leaf(json!("a"))}],
        });
        let expected = json!({
            "price": 1200, "buyer": {"any": ["Acme", "Acme Ltd"]}, "fax": null, "phone": {"any": ["1", null]},
            "days": {"conflict": [30, 45]}, "items": [{"name": "a"}, {"name": "b"}, {"name": "c"}, {"name": "a"}],
        });
        assert_eq!(Score::from_values(&result, &expected), Score { recall: 5.0 / 7.0, precision: Some(5.0 / 6.0) });
        assert_eq!(Score::from_values(&Value::Null, &expected), Score { recall: 0.0, precision: None });
    }
}
