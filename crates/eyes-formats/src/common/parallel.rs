//! Runs work on the pages of a document in parallel.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

const MAX_THREADS: usize = 8;

/// Calls `process` for each index below `count` on up to `max_threads` threads, each of which has a state `S`.
///
/// Returns the results in order. If `process` panics, that result is `None` and the thread's state is reset.
pub fn map_indexes_in_parallel<S: Default, T: Send + Sync>(
    count: usize,
    max_threads: usize,
    process: impl Fn(usize, &mut S) -> T + Sync,
) -> Vec<Option<T>> {
    let results: Vec<_> = (0..count).map(|_| OnceLock::new()).collect();
    let next_index = AtomicUsize::new(0);
    let run_worker = || {
        let mut state = S::default();
        loop {
            let index = next_index.fetch_add(1, Ordering::Relaxed);
            let Some(slot) = results.get(index) else { return };
            match catch_unwind(AssertUnwindSafe(|| process(index, &mut state))) {
                Ok(result) => drop(slot.set(result)),
                Err(_) => state = S::default(),
            }
        }
    };
    let thread_count = match max_threads.min(count).min(MAX_THREADS) {
        0 | 1 => 1,
        limit => thread::available_parallelism().map_or(1, usize::from).min(limit),
    };
    thread::scope(|scope| {
        for _ in 1..thread_count {
            // If a thread cannot be started, the others do its share.
            drop(thread::Builder::new().spawn_scoped(scope, run_worker));
        }
        run_worker();
    });
    results.into_iter().map(OnceLock::into_inner).collect()
}
