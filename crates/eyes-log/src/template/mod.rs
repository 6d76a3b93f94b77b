//! Templates: the words that records share when they differ only in their values.
//!
//! `table` counts records by `signature`. `merge` clusters the signatures that differ only in names, and `group`
//! turns each cluster into a template with slots.

pub(crate) mod group;
pub(crate) mod id;
pub(crate) mod merge;
pub(crate) mod signature;
pub(crate) mod stats;
pub(crate) mod table;
pub(crate) mod value_list;
pub(crate) mod values;
