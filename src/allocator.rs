//! Tunes glibc's allocator. Other allocators are left at their defaults.

/// Sets the allocator's thresholds. It must be called before any other thread starts.
pub fn configure_allocator() {
    // A scan frees and allocates its blocks thousands of times a second. By default glibc returns each to the kernel,
    // and the page faults on reuse take an eighth of the scan's time.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: these only set thresholds, and no other thread has started.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 8 << 20);
    }
}

/// Limits a server to two arenas per scan thread, because each arena retains free memory up to the trim threshold.
pub fn limit_arena_count() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: this only sets a limit, under the allocator's own lock.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, (2 * eyes_source::get_thread_count()).try_into().unwrap_or(i32::MAX));
    }
}

/// Returns free pages to the kernel. glibc does so by itself only at the top of an arena.
pub fn release_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` is thread-safe and changes no allocated block.
    unsafe {
        libc::malloc_trim(0);
    }
}
