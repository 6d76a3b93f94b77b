//! The logs of a job.
//!
//! `folded` detects and folds them, with `index_cache` for large files. `labels` stores what a result's group labels
//! mean and loads it again. `summary` folds a long result for its first reply, `timeline` sorts one by time, and
//! `increment` implements the `after` argument.

mod folded;
mod groups_json;
mod increment;
mod index_cache;
mod labels;
mod search_terms;
mod summary;
mod timeline;

pub use folded::{Logs, resolve_zone};
pub use groups_json::write_groups_json;
pub use increment::Increment;
pub use labels::{format_next_step, format_selector_guide};
pub use search_terms::extract_search_terms;
pub use summary::FEW_RECORDS;
pub use timeline::sort_by_time;
