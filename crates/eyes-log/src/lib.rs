//! Timestamps, records, fields, templates and selectors of logs, for cheap-eyes. This crate does no I/O.
//!
//! The modules form layers: `lexer`, `timestamp`, `record`, `field`, `template`, `index`, `selector` and `view`.
//!
//! A log is indexed in one pass. Each line is split into words and values, a line is joined with its traceback into a
//! record, and records with the same words are counted under one signature. A [`LogIndex`] holds that state for one
//! file. A [`Folding`] merges the signatures of a job's files that differ only in names into [`Group`]s, and maps every
//! line to its group, so that a [`Selector`] gives exact lines. A [`View`] formats the groups for a reader.

pub mod field;
mod index;
mod lexer;
mod record;
mod rules;
mod selector;
mod template;
pub mod timestamp;
mod view;

pub use index::comparison::{Comparison, RateChange};
pub use index::fields::IndexedField;
pub use index::folding::{FoldedFile, Folding, FoldingBuilder};
pub use index::log_index::LogIndex;
pub use index::stored::DecodeError;
pub use index::template_set::TemplateSet;
pub use index::walk::Record;
pub use lexer::lexicon::Severity;
pub use record::format::LogFormat;
pub use record::line_shape::LineShape;
pub use rules::RulesVersion;
pub use selector::{GUIDE, Match, SelectError, Selector, SelectorError, SelectorResult};
pub use template::group::Group;
pub use template::id::{GroupId, TemplateId};
pub use template::stats::{RecordStats, TimeSpan};
pub use view::{Menu, Ranking, ValueMatch, ValueSearch, View};
