//! The short form of a schema: the shape of the result, with a description for each leaf.

use serde_json::Value;

use super::{DefinitionError, Field, Kind, Limits, Path, SchemaError, Shape};

pub(super) fn parse_template(template: &Value, path: &Path, limits: &mut Limits) -> Result<Shape, SchemaError> {
    limits.count_field(path)?;
    match template {
        Value::String(description) => Ok(Shape::Field(parse_field(description))),
        Value::Object(fields) if fields.is_empty() => Err(path.create_error(DefinitionError::NoFields)),
        Value::Object(fields) => {
            let read_field =
                |(key, inner): (&String, _)| Ok((key.clone(), parse_template(inner, &path.join_key(key), limits)?));
            fields.iter().map(read_field).collect::<Result<_, _>>().map(Shape::Object)
        }
        Value::Array(items) => match &items[..] {
            [item] => Ok(Shape::List(Box::new(parse_template(item, &path.join_index(""), limits)?))),
            _ => Err(path.create_error(DefinitionError::ListLength)),
        },
        _ => Err(path.create_error(DefinitionError::NotDescription)),
    }
}

/// Parses a description and its optional type: `number — the price` has one, and `number of staff` has none.
fn parse_field(text: &str) -> Field {
    let text = text.trim();
    let rest = text.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    let is_mark = |c| "—–-:,;|：".contains(c);
    let stands_alone = rest.trim_start().chars().next().is_none_or(|c| is_mark(c) || c == '(');
    let (kind, description) = match Kind::from_name(&text[..text.len() - rest.len()]).filter(|_| stands_alone) {
        Some(kind) => (kind, rest.trim_start_matches(|c| is_mark(c) || c == ' ')),
        None => (Kind::Any, text),
    };
    Field { kind, description: description.into(), ..Field::default() }
}
