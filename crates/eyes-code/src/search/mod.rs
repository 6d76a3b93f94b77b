//! Keyless search of source code, in two stages.
//!
//! [`build_shortlist`] streams every file once, without parsing, and selects a few candidates. The caller loads and
//! parses those. [`answer_query`] then ranks their definitions, or lists the definitions and the uses of an identifier.

mod excerpt;
mod query;
mod ranking;
mod references;
mod reply;
mod shortlist;
mod units;

use eyes_text::Selection;
pub use query::CodeQuery;
pub use reply::{Answer, Row};
pub use shortlist::{FileInfo, Shortlist, build_shortlist};

use crate::definition::ParsedFile;

/// Answers `query` from `files`, which are the parsed candidates of `shortlist`.
///
/// Only lines in `selection` are shown. The answer ends where relevance falls off, and within about `max_tokens`.
pub fn answer_query(
    query: &CodeQuery,
    shortlist: &Shortlist<'_>,
    files: &[ParsedFile<'_>],
    selection: &Selection,
    max_tokens: usize,
) -> Answer {
    let context = reply::Context { query, shortlist, selection, max_tokens };
    references::answer_identifier(&context, files)
        .unwrap_or_else(|| reply::compose_answer(&context, &ranking::rank_units(query, shortlist, files, selection)))
}
