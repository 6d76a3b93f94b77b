//! Timestamps: detecting them in a file, parsing them on each line, and filtering lines by a time window.
//!
//! | Module | Job |
//! |---|---|
//! | `syntax`, `free_form`, `zone`, `meridiem`, `names` | Parse one timestamp as written, into a `RawTimestamp` |
//! | `locator`, `key`, `pretty_json` | Detect where the lines of a file hold their timestamps |
//! | `qualifiers`, `lenient_zone` | Detect a zone or a meridiem that only the whole file identifies as one |
//! | `survey`, `calendar` | Infer from the sequence of timestamps what they omit: year, day, date order |
//! | `parser` | Holds the result of detection for one file |
//! | `bound`, `window`, `filter` | Parse `since` and `until`, and select the lines between them |

mod bound;
mod calendar;
mod cursor;
mod filter;
mod free_form;
mod key;
mod lenient_zone;
mod locator;
mod meridiem;
mod names;
mod parser;
mod pretty_json;
mod qualifiers;
mod raw;
mod survey;
mod syntax;
#[cfg(test)]
mod tests;
mod unrecognized;
mod v1;
mod window;
mod zone;

pub use filter::{FilterError, FilteredLines, TimeNotice, UncertainTime, filter_by_window};
pub(crate) use names::parse_month_name;
pub use parser::{LineTimestamp, SAMPLE_BYTES, TimestampParser};
pub(crate) use pretty_json::{PrettyJson, split_member};
pub(crate) use qualifiers::parse_time_qualifiers;
pub(crate) use unrecognized::resembles_timestamp;
pub use window::{Window, WindowError, format_zone, parse_zone};

/// Durations in milliseconds.
const SECOND: i64 = 1000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
