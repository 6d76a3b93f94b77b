//! Code shared by several formats.

pub mod binary;
pub mod cells;
pub mod encoding;
mod eras;
pub mod flow;
pub mod formatting;
pub mod number_formats;
pub mod numbering;
pub mod parallel;
pub mod shapes;
pub mod symbols;
pub mod text_parts;
pub mod xml;
