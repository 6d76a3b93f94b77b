//! The limits of one statement. `docs/query.md` states each of them.

use std::time::Duration;

pub const MAX_SQL_BYTES: usize = 100_000;
pub const MAX_RESULT_ROWS: usize = 100_000;
pub const MAX_RESULT_BYTES: usize = 32 << 20;

/// The size of one string or blob. It is raised to fit the JSON documents of the input.
pub const MAX_VALUE_BYTES: usize = 2 << 20;
pub const MAX_JSON_VALUE_BYTES: usize = 64 << 20;

/// SQLite's heap. Sorts and subqueries that need more than their cache spill to temporary files.
pub const MAX_HEAP_BYTES: usize = 128 << 20;
pub const MAX_TEMPORARY_FILE_BYTES: u64 = 2 << 30;
/// The rows kept in memory for the inner loop of a join.
pub const MAX_CACHED_BYTES: usize = 96 << 20;
/// The rows that a scan groups. SQLite sorts the rows itself if there are more.
pub const MAX_GROUPED_BYTES: usize = 48 << 20;
/// The values of one `median` or `percentile`.
pub const MAX_PERCENTILE_VALUES: usize = 16_000_000;

/// A statement may run for this long, plus the time that it waits for its input and an allowance for each row.
pub const BASE_TIMEOUT: Duration = Duration::from_secs(3);
pub const TIME_PER_ROW: Duration = Duration::from_micros(50);
pub const TIME_PER_KILOBYTE: Duration = Duration::from_micros(500);
/// Later scans extend the timeout no further, so that a nested loop ends.
pub const MAX_CREDITED_SCANS: usize = 16;
