//! Why a schema is invalid.

use super::{MAX_DEPTH, MAX_FIELDS};

/// Why a schema is invalid. Each message says what to change.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the message documents each variant")]
pub enum SchemaError {
    #[error(r#"the schema must be an object, such as {{"price": "number — the total price"}}"#)]
    NotObject,
    #[error("the schema has more than {MAX_FIELDS} fields; split it over several jobs")]
    TooManyFields,
    #[error("the schema {0}")]
    InvalidRoot(DefinitionError),
    #[error("schema field `{path}` {cause}")]
    InvalidField { path: String, cause: DefinitionError },
}

/// Why the definition of one field, or of the root, is invalid.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the message documents each variant")]
pub enum DefinitionError {
    #[error("is nested more than {MAX_DEPTH} deep, or refers to itself; flatten it")]
    TooDeep,
    #[error("refers to itself; flatten it")]
    Recursive,
    #[error("refers to `{0}`, which is not in the schema")]
    UnknownReference(String),
    #[error("has the unknown type `{0}`")]
    UnknownType(String),
    #[error("is an object with no `properties`; name its fields")]
    NoProperties,
    #[error("has no fields; name at least one")]
    NoFields,
    #[error(r#"must hold exactly one item to show the list's form, such as ["string"]"#)]
    ListLength,
    #[error(r#"must be a description, such as "number — the total price""#)]
    NotDescription,
}
