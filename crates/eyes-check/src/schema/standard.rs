//! JSON Schema, as people, Pydantic and Zod write it. Only shape, types, choices and descriptions are used.

use serde_json::{Map, Value, json};

use super::{DefinitionError, Field, Kind, Limits, Path, SchemaError, Shape};

/// Distinguishes a JSON Schema from a template by the values of `type` and `properties`, which a template may also
/// have.
pub(super) fn is_json_schema(schema: &Value) -> bool {
    let describes = |inner: &Value| ["type", "$ref", "anyOf", "enum"].iter().any(|key| inner.get(key).is_some());
    let properties = schema["properties"].as_object();
    ["$schema", "$ref", "$defs"].iter().any(|key| schema.get(key).is_some())
        || schema["type"] == "object"
        || (schema["type"] == "array" && schema["items"].is_object())
        || properties.is_some_and(|fields| !fields.is_empty() && fields.values().all(describes))
}

pub(super) fn parse_json_schema(
    schema: &Value,
    root: &Value,
    path: &Path,
    limits: &mut Limits,
) -> Result<Shape, SchemaError> {
    limits.count_field(path)?;
    let mut flat = Map::new();
    flatten_schema(schema, root, &mut flat, &mut 0).map_err(|cause| path.create_error(cause))?;
    let flat = Value::Object(flat);
    let types = flat["type"].as_array().map_or(std::slice::from_ref(&flat["type"]), Vec::as_slice);
    let types: Vec<&str> = types.iter().filter_map(Value::as_str).filter(|name| *name != "null").collect();
    if let Some(fields) = flat["properties"].as_object().filter(|fields| !fields.is_empty()) {
        let read_field = |(key, inner): (&String, _)| {
            Ok((key.clone(), parse_json_schema(inner, root, &path.join_key(key), limits)?))
        };
        return fields.iter().map(read_field).collect::<Result<_, _>>().map(Shape::Object);
    }
    let description = flat["description"].as_str().unwrap_or_default();
    let kind = match (&types[..], flat["format"].as_str()) {
        (["object"], _) => return Err(path.create_error(DefinitionError::NoProperties)),
        // One value or a list of them is a list.
        _ if types.contains(&"array") || flat["items"].is_object() => {
            let mut item = parse_json_schema(&flat["items"], root, &path.join_index(""), limits)?;
            if let Shape::Field(field) = &mut item
                && field.description.is_empty()
            {
                field.description = description.into();
            }
            return Ok(Shape::List(Box::new(item)));
        }
        (["string"], Some("date")) => Kind::Date,
        (["string"], Some("date-time")) => Kind::DateTime,
        (["string"], Some("time")) => Kind::Time,
        ([name], _) => {
            Kind::from_name(name).ok_or_else(|| path.create_error(DefinitionError::UnknownType(name.to_string())))?
        }
        _ => Kind::Any,
    };
    let choices = flat["enum"].as_array().into_iter().flatten().filter(|choice| !choice.is_null()).cloned().collect();
    Ok(Shape::Field(Field { kind, description: description.into(), choices, unit: None }))
}

/// Gathers a schema and all that it refers to or combines into one. Every field may be absent anyway, so the
/// alternatives of `anyOf` and `oneOf` are joined like the parts of `allOf`.
fn flatten_schema(
    schema: &Value,
    root: &Value,
    flat: &mut Map<String, Value>,
    steps: &mut usize,
) -> Result<(), DefinitionError> {
    *steps += 1;
    if *steps > 200 {
        return Err(DefinitionError::Recursive);
    }
    let Some(keywords) = schema.as_object().filter(|_| schema["type"] != "null") else { return Ok(()) };
    merge_keywords(keywords, flat);
    if let Some(choice) = keywords.get("const") {
        flatten_schema(&json!({"enum": [choice]}), root, flat, steps)?;
    }
    if let Some(target) = schema["$ref"].as_str() {
        let found = target.strip_prefix('#').and_then(|pointer| root.pointer(pointer));
        flatten_schema(found.ok_or_else(|| DefinitionError::UnknownReference(target.into()))?, root, flat, steps)?;
    }
    let mut is_open = false;
    for key in ["allOf", "anyOf", "oneOf"] {
        for part in schema[key].as_array().into_iter().flatten() {
            let mut own = Map::new();
            flatten_schema(part, root, &mut own, steps)?;
            is_open |= key != "allOf" && own.contains_key("type") && !own.contains_key("enum");
            merge_keywords(&own, flat);
        }
    }
    // One alternative without choices allows any value.
    if is_open && !keywords.contains_key("enum") {
        flat.remove("enum");
    }
    Ok(())
}

fn merge_keywords(keywords: &Map<String, Value>, flat: &mut Map<String, Value>) {
    for (key, value) in keywords {
        match (key.as_str(), flat.get_mut(key), value) {
            ("$defs" | "definitions", ..) => {}
            ("properties", Some(Value::Object(known)), Value::Object(more)) => {
                for (name, field) in more {
                    let earlier = known.get(name).filter(|earlier| *earlier != field);
                    let joined = earlier.map_or_else(|| field.clone(), |earlier| json!({"anyOf": [earlier, field]}));
                    known.insert(name.clone(), joined);
                }
            }
            ("enum", Some(Value::Array(known)), Value::Array(more)) => {
                let new: Vec<_> = more.iter().filter(|choice| !known.contains(choice)).cloned().collect();
                known.extend(new);
            }
            ("type", Some(known), _) if known != value => *known = Value::Null,
            (_, None, _) => drop(flat.insert(key.clone(), value.clone())),
            _ => {}
        }
    }
}
