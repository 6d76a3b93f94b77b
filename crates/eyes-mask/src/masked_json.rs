//! JSON whose keys and strings are all masked.
//!
//! Masking serialised JSON as a whole could break its syntax, so each string is masked by itself.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Masked, Masker};

/// A JSON value that holds masked text and numbers only.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct MaskedJson(Value);

impl MaskedJson {
    /// Masks each key and string of `value`. A string that equals one of `already_masked` is left exactly as it is.
    pub fn new(masker: &Masker, value: Value, already_masked: &[&Masked]) -> Self {
        Self(match value {
            Value::String(text) if already_masked.iter().any(|known| known.as_str() == text) => text.into(),
            Value::String(text) => masker.mask(&text).into_string().into(),
            Value::Array(items) => items.into_iter().map(|item| Self::new(masker, item, already_masked).0).collect(),
            Value::Object(members) => members
                .into_iter()
                .map(|(key, member)| (masker.mask(&key).into_string(), Self::new(masker, member, already_masked).0))
                .collect(),
            scalar => scalar,
        })
    }

    /// Returns the value, for reading.
    pub fn as_value(&self) -> &Value {
        &self.0
    }

    /// Serialises the value on one line.
    pub fn to_text(&self) -> Masked {
        Masked(self.0.to_string())
    }

    /// Serialises the value with one line for each object that has a scalar member, so that it can be paged and searched.
    pub fn to_indented_text(&self) -> Masked {
        Masked(format_indented_json(&self.0, ""))
    }
}

impl FromIterator<MaskedJson> for MaskedJson {
    fn from_iter<I: IntoIterator<Item = Self>>(items: I) -> Self {
        Self(items.into_iter().map(|item| item.0).collect())
    }
}

fn format_indented_json(value: &Value, indent: &str) -> String {
    let inner = format!("{indent}  ");
    let (open, rows, close): (_, Vec<_>, _) = match value {
        Value::Array(items) if !items.is_empty() => {
            ('[', items.iter().map(|item| format_indented_json(item, &inner)).collect(), ']')
        }
        Value::Object(members) if members.values().all(|member| member.is_object() || member.is_array()) => {
            let rows = members.iter().map(|(key, member)| {
                format!("{}: {}", Value::from(key.as_str()), format_indented_json(member, &inner))
            });
            ('{', rows.collect(), '}')
        }
        leaf => return leaf.to_string(),
    };
    format!("{open}\n{inner}{}\n{indent}{close}", rows.join(&format!(",\n{inner}")))
}
