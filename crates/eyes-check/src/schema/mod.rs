//! Filling a schema: reading either of its forms, checking each field of an answer, and merging the answers.

mod blank;
mod error;
mod field;
mod filled;
mod omitted_fields;
mod request;
mod standard;
mod template;
mod wording;

use serde_json::Value;

use crate::values::Unit;

pub use error::{DefinitionError, SchemaError};
pub use filled::{FilledSchema, Report};
pub use request::build_object_schema;

/// More fields than a cheap model fills well, and a bound on what `$ref`s can multiply into.
const MAX_FIELDS: usize = 500;
const MAX_DEPTH: usize = 12;

/// The fields that a model is asked to fill.
#[derive(Debug, Clone, PartialEq)]
pub struct Schema {
    root: Shape,
}

#[derive(Debug, Clone, PartialEq)]
enum Shape {
    Field(Field),
    Object(Vec<(String, Shape)>),
    List(Box<Shape>),
}

#[derive(Debug, Clone, Default, PartialEq)]
struct Field {
    kind: Kind,
    description: String,
    /// The only values allowed, if any are listed.
    choices: Vec<Value>,
    /// The unit that the key or the description asks for: `timeout_seconds`, `price in EUR`.
    unit: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Kind {
    /// No type was given.
    #[default]
    Any,
    String,
    Number,
    Integer,
    Boolean,
    Date,
    DateTime,
    Time,
}

impl Kind {
    const NAMES: [(Self, &str); 7] = [
        (Self::String, "string"),
        (Self::Number, "number"),
        (Self::Integer, "integer"),
        (Self::Boolean, "boolean"),
        (Self::Date, "date"),
        (Self::DateTime, "datetime"),
        (Self::Time, "time"),
    ];

    fn from_name(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|(_, known)| known.eq_ignore_ascii_case(name)).map(|(kind, _)| *kind)
    }

    fn name(self) -> &'static str {
        Self::NAMES.iter().find(|(kind, _)| *kind == self).map_or("any", |(_, name)| name)
    }
}

impl Schema {
    /// Reads a template or a JSON Schema. The error says what to change.
    pub fn parse(schema: &Value) -> Result<Self, SchemaError> {
        let mut limits = Limits::default();
        let mut root = if standard::is_json_schema(schema) {
            standard::parse_json_schema(schema, schema, &Path::default(), &mut limits)?
        } else {
            template::parse_template(schema, &Path::default(), &mut limits)?
        };
        infer_units(&mut root, "");
        match root {
            Shape::Field(_) => Err(SchemaError::NotObject),
            root => Ok(Self { root }),
        }
    }
}

/// Sets the `unit` of each field in `shape`, whose own key is `key`.
fn infer_units(shape: &mut Shape, key: &str) {
    match shape {
        Shape::Field(field) => {
            let described = field.description.rsplit_once("in ").map(|(_, unit)| unit.trim_end_matches([')', '.']));
            let unit = Unit::from_field_name(key).or_else(|| Unit::from_spelling(described?));
            field.unit = unit.map(|unit| unit.spelling);
        }
        Shape::Object(fields) => fields.iter_mut().for_each(|(key, inner)| infer_units(inner, key)),
        Shape::List(item) => infer_units(item, key),
    }
}

/// The path of a field: `items[2].name`.
#[derive(Debug, Clone, Default)]
struct Path {
    text: String,
    depth: usize,
}

impl Path {
    fn join_key(&self, key: &str) -> Self {
        let dot = if self.text.is_empty() { "" } else { "." };
        Self { text: format!("{}{dot}{key}", self.text), depth: self.depth + 1 }
    }

    fn join_index(&self, index: impl std::fmt::Display) -> Self {
        Self { text: format!("{}[{index}]", self.text), depth: self.depth + 1 }
    }

    fn create_error(&self, cause: DefinitionError) -> SchemaError {
        if self.text.is_empty() {
            SchemaError::InvalidRoot(cause)
        } else {
            SchemaError::InvalidField { path: self.text.clone(), cause }
        }
    }
}

#[derive(Default)]
struct Limits {
    fields: usize,
}

impl Limits {
    fn count_field(&mut self, path: &Path) -> Result<(), SchemaError> {
        self.fields += 1;
        if path.depth > MAX_DEPTH {
            return Err(path.create_error(DefinitionError::TooDeep));
        }
        if self.fields > MAX_FIELDS {
            return Err(SchemaError::TooManyFields);
        }
        Ok(())
    }
}
