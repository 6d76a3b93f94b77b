//! Lexical ranking for the keyless reader of cheap-eyes: stemmed BM25 in any script, with no index and no I/O.
//!
//! A [`Query`] converts a task into weighted terms. [`rank_texts`] scores short texts in memory, and [`rank_passages`]
//! streams an input of any size. [`Matcher`] and [`Scorer`] are the building blocks for rankers in other crates.

mod bm25;
mod category;
pub mod failures;
mod language;
mod passages;
mod query;
mod tokenizer;

pub use bm25::{DocumentFrequencies, Scorer, rank_texts};
pub use category::{Category, is_test_name};
pub use passages::{FileMetadata, LONG_LINE_BYTES, Passage, Ranking, find_focus_offset, rank_passages};
pub use query::{Matcher, NameMatch, Query, TermCounts, TermId};
