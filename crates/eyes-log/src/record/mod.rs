//! Log formats, record boundaries and levels.

pub(crate) mod access_layout;
pub(crate) mod boundary;
pub(crate) mod cells;
pub(crate) mod columns;
pub(crate) mod container;
mod continuation;
mod file_kind;
pub(crate) mod format;
mod header_row;
pub(crate) mod http;
pub(crate) mod level;
pub(crate) mod line_kind;
pub(crate) mod line_shape;
mod multiline;
pub(crate) mod summary_row;
mod units_row;

use crate::lexer::scan::DETECTION_LINES;
