//! SQL over the typed records of logs, tables and JSON documents, for cheap-eyes.
//!
//! A job's files become the parts of a [`Dataset`]. [`run_query`] infers the columns from a sample, and gives SQLite a
//! virtual table, `records`, on a connection of its own. A scan of that table decodes only the columns that the
//! statement names, on every core, and drops the rows that the statement's constraints exclude before SQLite sees them.
//!
//! Modules in layer order: `limits`, `error`, `statement`, `dialect`, `collation`, `json`, `stanza`, `part`, `dataset`,
//! `schema`, `lint`, `periods`, `bounds`, `batch`, `filter`, `scan`, `functions`, `sandbox`, `table`, `execute`.

mod batch;
mod bounds;
mod collation;
mod dataset;
mod dialect;
mod error;
mod execute;
mod filter;
mod functions;
mod json;
mod limits;
mod lint;
mod part;
mod periods;
mod sandbox;
mod scan;
mod schema;
mod stanza;
mod statement;
mod table;

pub use dataset::{Dataset, QueryInput};
pub use error::QueryError;
pub use execute::{Cancellation, QueryResult, describe_columns, run_query};
pub use part::{Parts, Sheet, SourceFile};
pub use rusqlite::types::Value;
pub use statement::{check_statement, has_single_scan, map_string_literals, reads_only_named_fields};
