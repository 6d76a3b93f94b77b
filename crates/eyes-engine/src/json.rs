//! Reading JSON that a person or an agent wrote, with errors that name the member.

use std::collections::HashSet;
use std::path::Path;

use jsonc_parser::{ParseOptions, ast};
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use crate::error::JsonError;

/// Reads the JSON in a file. Comments and trailing commas are allowed, and an empty file is an empty object.
pub fn read_file(path: &Path) -> Result<Value, JsonError> {
    let bytes =
        std::fs::read(path).map_err(|error| JsonError::Unreadable { path: path.into(), cause: error.to_string() })?;
    let (text, _, has_invalid_bytes) = encoding_rs::UTF_8.decode(&bytes);
    if has_invalid_bytes {
        return Err(JsonError::NotUtf8(path.into()));
    }
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    let parsed = jsonc_parser::parse_to_ast(&text, &Default::default(), &options)
        .map_err(|error| JsonError::Syntax { path: path.into(), cause: error.to_string() })?;
    let Some(root) = parsed.value else { return Ok(Value::Object(Default::default())) };
    match find_duplicate_key(&root) {
        Some(key) => Err(JsonError::DuplicateKey { path: path.into(), key }),
        None => Ok(root.into()),
    }
}

/// A [`Value`] silently keeps the last of two equal keys, which could drop a list of denied files.
fn find_duplicate_key(value: &ast::Value<'_>) -> Option<String> {
    let mut seen = HashSet::new();
    value.as_object()?.properties.iter().find_map(|property| {
        let key = property.name.as_str();
        if seen.insert(key) || key == "$comment" { find_duplicate_key(&property.value) } else { Some(key.into()) }
    })
}

/// Converts `value` to `T`.
pub fn deserialize_value<T: DeserializeOwned>(value: Value) -> Result<T, JsonError> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let problem = translate_type_names(&error.inner().to_string());
        match error.path().to_string() {
            root if root == "." => JsonError::InvalidValue(problem),
            member => JsonError::InvalidMember { member, problem },
        }
    })
}

/// Replaces the expected Rust type in serde's message with a JSON term.
fn translate_type_names(problem: &str) -> String {
    let Some((found, expected)) = problem.rsplit_once(", expected ") else { return problem.into() };
    let expected = match expected {
        "u32" | "u64" | "usize" => "a whole number, not negative and not huge",
        "f64" => "a number",
        "a sequence" => "a list in [ ]",
        _ if expected == "a map" || expected.starts_with("struct ") => "an object in { }",
        _ => expected,
    };
    format!("{found}, expected {expected}")
}
