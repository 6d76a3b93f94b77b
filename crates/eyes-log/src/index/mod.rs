//! The template of every line of a log.
//!
//! `indexer` counts records in line order. A [`LogIndex`](log_index::LogIndex) holds that state for one file, and can
//! be stored and resumed. A job combines its files in a [`Folding`](folding::Folding), which assigns the group labels.

mod abridge;
mod codes;
pub(crate) mod comparison;
mod counts;
pub(crate) mod fields;
pub(crate) mod folding;
pub(crate) mod histogram;
mod indexer;
pub(crate) mod log_index;
mod pending;
mod records;
pub(crate) mod stored;
pub(crate) mod template_set;
pub(crate) mod walk;
