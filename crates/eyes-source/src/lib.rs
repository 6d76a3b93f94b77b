//! From the `files` argument to masked lines that can be read again. Unmasked text never leaves this crate.
//!
//! `resolve` turns arguments into targets under the rules of `access`. `open` reads enough of each target to know what
//! it is, with `stream` for compression and encodings, `decoder` for documents and `web` for URLs. An [`Input`] then
//! scans its [`Source`]s block by block, on every core.

mod access;
mod blocks;
mod context;
mod control;
mod decoder;
pub mod environment;
mod error;
mod input;
mod names;
mod open;
mod resolve;
mod runtime;
mod source;
mod stored;
mod stream;
mod target;
mod web;

pub use access::{Access, AccessRules, compile_deny_globs, find_enclosing_root, is_inside};
pub use context::{OcrSettings, SourceContext, SourceLimits};
pub use control::ReadControl;
pub use decoder::{DECODER_ARGUMENT, serve_decoder};
pub use error::{ReadError, SourceError};
pub use input::{Continuation, FileChange, Input, Lines, summarize_skipped_files};
pub use names::{find_file, mask_name, mask_path};
pub use open::OpenRequest;
pub use resolve::split_range;
pub use runtime::{block_on, get_thread_count};
pub use source::Source;
pub use web::{UrlPolicy, parse_allowed_host};
