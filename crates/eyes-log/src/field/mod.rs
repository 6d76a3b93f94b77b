//! A record's named fields and their typed values, shared by selectors, SQL and views.
//!
//! [`FieldReader`] finds the text of a field. `quantity` and `date` parse that text, and [`ColumnStats`] decides per
//! column what no single value shows: the type, the decimal mark and the order of day and month.

mod boolean;
mod catalog;
mod collection;
mod column;
mod conversion;
pub(crate) mod date;
pub(crate) mod name;
pub(crate) mod notation;
mod pairs;
pub(crate) mod quantity;
pub(crate) mod reader;
mod rows;
pub(crate) mod standard;
pub(crate) mod suffix;
pub(crate) mod text;
mod totals;
pub(crate) mod version;

pub use boolean::parse_boolean;
pub use catalog::{FieldCatalog, FieldInfo, MAX_FIELD_COUNT};
pub use collection::JsonCollection;
pub use column::{ColumnStats, TextForm};
pub(crate) use conversion::is_null_marker;
pub use conversion::{ColumnType, Conversion, Value, ValueKind};
pub use date::DateValue;
pub use name::FieldName;
pub use reader::{FieldReader, RecordFields};
pub(crate) use reader::{list_field_names, visit_fields};
pub use rows::walk_rows;
pub use suffix::{Assumption, parse_labelled_number};
pub use text::FieldText;
pub use totals::{TotalRows, find_total_rows};
pub use version::{compare_versions, is_version};

pub use crate::lexer::level::Level;
pub use crate::record::columns::{Columns, RowKind};
pub use crate::record::summary_row::TotalLabel;
