//! The basic text types of cheap-eyes: documents, lines, locations and refs. No I/O.

mod cut;
mod digits;
mod document;
mod file_id;
mod grouping;
mod line_set;
mod location;
mod range_list;
mod refs;
mod scan;
mod terminal;
mod tokens;

pub use cut::{CUT_MARK, compute_excerpt_range};
pub use digits::{to_ascii_digit, to_ascii_forms};
pub use document::{Document, Gap, Heading, Layout};
pub use file_id::{FileId, enumerate_files};
pub use grouping::group_by_key;
pub use line_set::{LineSet, Selection};
pub use location::{Location, Segment};
pub use refs::{DECLINES, FileNames, FoundRef, LineId, Ref};
pub use scan::{Block, MemoryInput, Scan, measure_indentation, split_lines};
pub use terminal::{PlainText, restore_literal_escapes, strip_controls};
pub use tokens::estimate_tokens;
