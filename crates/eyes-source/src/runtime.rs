//! The threads of a process: how many scan, and the runtime for network work.

use std::sync::LazyLock;

/// Reading in order keeps one core busy for about this many that mask.
const MAX_THREADS: usize = 8;

/// Returns the number of threads that a scan uses.
pub fn get_thread_count() -> usize {
    static CORE_COUNT: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    CORE_COUNT.min(MAX_THREADS)
}

/// Runs network work to completion. The runtime starts on first use, so that local jobs never pay for it.
pub fn block_on<F: Future>(work: F) -> F::Output {
    static RUNTIME: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| {
        tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().expect("threads can start")
    });
    RUNTIME.block_on(work)
}
