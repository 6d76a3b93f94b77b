//! The forms of a schema in a model request: a template for the prompt, and a JSON Schema for servers with structured output.

use serde_json::{Map, Value, json};

use super::{Field, Kind, Schema, Shape};

/// Structured output must be an object, so a list at the top is asked for under this key.
const LIST_KEY: &str = "items";

impl Schema {
    /// Returns the fields to fill, each described in a string.
    pub fn build_template(&self) -> Value {
        build_shape_template(&self.as_object())
    }

    /// Returns the form of an answer, within what strict structured output allows: every key required and no others.
    pub fn build_answer_schema(&self) -> Value {
        let mut definitions = Map::new();
        let mut schema = build_shape_schema(&self.as_object(), &mut definitions);
        schema["$defs"] = definitions.into();
        schema
    }

    fn as_object(&self) -> Shape {
        match &self.root {
            Shape::List(_) => Shape::Object(vec![(LIST_KEY.into(), self.root.clone())]),
            root => root.clone(),
        }
    }
}

fn build_shape_template(shape: &Shape) -> Value {
    match shape {
        Shape::Object(fields) => fields.iter().map(|(key, inner)| (key.clone(), build_shape_template(inner))).collect(),
        Shape::List(item) => json!([build_shape_template(item)]),
        Shape::Field(field) => {
            let choices: Vec<_> =
                field.choices.iter().map(|choice| choice.as_str().map_or(choice.to_string(), String::from)).collect();
            let kind = match field.kind {
                _ if !choices.is_empty() => format!("one of: {}", choices.join(" | ")),
                Kind::Any if !field.description.is_empty() => return field.description.clone().into(),
                kind => kind.name().into(),
            };
            if field.description.is_empty() { kind } else { format!("{kind} — {}", field.description) }.into()
        }
    }
}

fn build_shape_schema(shape: &Shape, definitions: &mut Map<String, Value>) -> Value {
    match shape {
        Shape::Object(fields) => {
            build_object_schema(fields.iter().map(|(key, inner)| (key.clone(), build_shape_schema(inner, definitions))))
        }
        Shape::List(item) => {
            let items = match &**item {
                Shape::Field(field) => build_leaf_schema(field, definitions),
                item => build_shape_schema(item, definitions),
            };
            json!({"type": "array", "items": items})
        }
        // A list of leaves is how one call reports a conflict.
        Shape::Field(field) => {
            let leaf = build_leaf_schema(field, definitions);
            json!({"anyOf": [leaf, {"type": "array", "items": leaf}]})
        }
    }
}

fn build_leaf_schema(field: &Field, definitions: &mut Map<String, Value>) -> Value {
    let types = match field.kind {
        Kind::Any => json!(["string", "number", "boolean", "null"]),
        Kind::Number | Kind::Integer | Kind::Boolean => json!([field.kind.name(), "null"]),
        Kind::String | Kind::Date | Kind::DateTime | Kind::Time => json!(["string", "null"]),
    };
    let text = json!({"type": ["string", "null"]});
    // The quote comes first, so that the model reads the value off it.
    let parts = [("ref", text.clone()), ("quote", text), ("value", json!({"type": types}))];
    let name = field.kind.name();
    definitions.entry(name).or_insert_with(|| build_object_schema(parts));
    json!({"$ref": format!("#/$defs/{name}")})
}

/// Builds the strict JSON Schema of an object whose members are `properties`, in that order.
pub fn build_object_schema(properties: impl IntoIterator<Item = (impl Into<String>, Value)>) -> Value {
    let properties: Map<String, Value> = properties.into_iter().map(|(name, schema)| (name.into(), schema)).collect();
    let required: Vec<_> = properties.keys().cloned().collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}
