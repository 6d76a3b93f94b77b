//! The limit on SQLite's heap.
//!
//! SQLite counts its allocations for the whole process, so the limit is the sum of the allowances of the running
//! statements. A statement that passes it is interrupted. The hard limit, at which allocations fail on every
//! connection, is higher and only catches a statement that allocates between two checks.

use std::sync::{Mutex, PoisonError};

use rusqlite::ffi;

const HARD_LIMIT_FACTOR: i64 = 2;

static TOTAL_BYTES: Mutex<i64> = Mutex::new(0);

/// The allowance of one statement, held while it runs.
pub struct HeapLimit(i64);

impl HeapLimit {
    /// Adds `byte_count` to the process's allowance for SQLite.
    pub fn new(byte_count: usize) -> Self {
        adjust_heap_limit(byte_count as i64);
        Self(byte_count as i64)
    }
}

impl Drop for HeapLimit {
    fn drop(&mut self) {
        adjust_heap_limit(-self.0);
    }
}

fn adjust_heap_limit(difference: i64) {
    let mut total = TOTAL_BYTES.lock().unwrap_or_else(PoisonError::into_inner);
    *total += difference;
    // SAFETY: Both functions are thread-safe and take any value; 0 removes the limit. Lowering the hard limit also
    // lowers the soft one, so that is set again.
    unsafe {
        ffi::sqlite3_hard_heap_limit64(*total * HARD_LIMIT_FACTOR);
        ffi::sqlite3_soft_heap_limit64(*total * HARD_LIMIT_FACTOR);
    }
}

/// Returns whether SQLite uses more memory than the process's allowance.
pub fn is_exceeded() -> bool {
    // SAFETY: The function is thread-safe and has no preconditions.
    let used_bytes = unsafe { ffi::sqlite3_memory_used() };
    used_bytes > *TOTAL_BYTES.lock().unwrap_or_else(PoisonError::into_inner)
}
