//! Lenient accessors for the JSON that model servers return.

use serde_json::Value;

/// Iterates over the elements of `array`. Any other value has no elements.
pub(crate) fn iter_elements(array: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

/// Iterates over the `data` array of a list response.
pub(crate) fn iter_rows(list: &Value) -> impl Iterator<Item = &Value> {
    iter_elements(&list["data"])
}

/// Returns whether `array` contains the string `expected`.
pub(crate) fn contains_string(array: &Value, expected: &str) -> bool {
    iter_elements(array).any(|element| element == expected)
}

/// Parses a positive count. Servers report 0 for a limit that they do not know.
pub(crate) fn parse_count(value: &Value) -> Option<usize> {
    value.as_u64().filter(|count| *count > 0).and_then(|count| count.try_into().ok())
}

/// Parses an amount given as a number or a decimal string. A negative amount means unknown.
pub(crate) fn parse_usd(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).filter(|usd: &f64| usd.is_finite() && *usd >= 0.0)
}

/// Returns the object of a response body. Gemini wraps an error object in an array.
pub(crate) fn unwrap_array(body: Value) -> Value {
    match body {
        Value::Array(elements) => elements.into_iter().next().unwrap_or_default(),
        other => other,
    }
}
