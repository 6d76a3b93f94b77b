//! Definitions, references and search for source code, by tree-sitter. No I/O.
//!
//! [`parse_definitions`] extracts the definitions of one file. [`SymbolPath`] finds one by name, [`build_outline`] and
//! [`build_map_entry`] summarise files, and [`search`] ranks whole definitions for a task. Callers load and cache the
//! files, so only those that a task needs are parsed.

mod definition;
mod language;
mod lexical;
mod markdown;
mod outline;
mod parser;
pub mod search;
mod signature;
mod symbol;

pub use definition::{Definition, Kind, ParsedFile};
pub use language::{FileKind, Language};
pub use markdown::{build_sections, parse_headings};
pub use outline::{build_map_entry, build_outline};
pub use parser::{MAX_PARSED_BYTES, PARSER_VERSION, ParseError, parse_definitions};
pub use signature::{format_qualified_name, format_signature};
pub use symbol::SymbolPath;
