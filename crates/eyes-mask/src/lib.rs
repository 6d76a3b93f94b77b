//! Secret masking for cheap-eyes.
//!
//! One pass finds the keywords that may introduce a secret (`triggers`), and the hand-written `rules` parse the line
//! around each. Constructs that span lines are tracked in a [`MaskState`].

mod bytes;
mod counts;
mod finding;
mod ids;
mod long_runs;
mod masked;
mod masked_json;
mod masker;
mod plan;
mod rules;
mod search;
mod spans;
mod triggers;

pub use counts::MaskCounts;
pub use finding::find_mask_spans;
pub use masked::{Masked, MaskedStr, Safe, require_safe};
pub use masked_json::MaskedJson;
pub use masker::{InvalidPattern, Masker};
pub use plan::MaskPlan;
pub use rules::{MaskState, find_block_end};
pub use search::{LineMatch, SearchPattern};
pub use spans::MaskSpans;

/// Part of the key of every cache of masked text. Increment it whenever a rule changes.
pub const RULES_VERSION: u32 = 10;
