//! The parts of the modes that are specific to source code.

mod enclosing;
mod map;
mod narrowing;
mod outline;
mod search;

pub use enclosing::label_enclosing_definitions;
pub use narrowing::select_lines_in_tree;
pub use outline::{CodeOutline, list_markdown_headings};
pub use search::{CodeSearch, search_code};
