//! Limits on concurrent requests.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use tokio::sync::{Semaphore, SemaphorePermit};

/// An adaptive concurrency limit. It decreases by one after each overload and increases by one after each success.
pub(crate) struct ConcurrencyLimiter {
    permits: Semaphore,
    limit: AtomicUsize,
    pub max_limit: usize,
}

/// The permission to run one request.
pub(crate) struct Permit<'a> {
    limiter: &'a ConcurrencyLimiter,
    permit: SemaphorePermit<'a>,
}

impl ConcurrencyLimiter {
    /// Creates a limiter that starts at `max_limit` concurrent requests, or at one if that is zero.
    pub fn new(max_limit: usize) -> Self {
        let max_limit = max_limit.clamp(1, Semaphore::MAX_PERMITS);
        Self { permits: Semaphore::new(max_limit), limit: AtomicUsize::new(max_limit), max_limit }
    }

    /// Waits until one more request may run.
    pub async fn acquire_permit(&self) -> Permit<'_> {
        Permit { limiter: self, permit: self.permits.acquire().await.expect("the semaphore is never closed") }
    }
}

impl Permit<'_> {
    /// Returns whether the limit is 1, so that no other request is running.
    pub fn is_exclusive(&self) -> bool {
        self.limiter.limit.load(SeqCst) == 1
    }

    /// Releases the permit and decreases the limit, to a minimum of 1.
    pub fn decrease_limit(self) {
        if self.limiter.limit.try_update(SeqCst, SeqCst, |limit| (limit > 1).then(|| limit - 1)).is_ok() {
            self.permit.forget();
        }
    }

    /// Releases the permit and increases the limit, up to `max_limit`.
    pub fn increase_limit(self) {
        let ConcurrencyLimiter { permits, limit, max_limit } = self.limiter;
        if limit.try_update(SeqCst, SeqCst, |limit| (limit < *max_limit).then(|| limit + 1)).is_ok() {
            permits.add_permits(1);
        }
    }
}

/// Limits the total tokens of concurrent requests, for a server whose slots share one context.
///
/// llama.cpp reports the same context size whether or not its slots share it, so the limiter is disabled until the
/// first overflow.
pub(crate) struct ContextLimiter {
    tokens: Semaphore,
    context: u32,
    is_enabled: AtomicBool,
}

/// A part of the shared context, held for the duration of one request.
pub(crate) struct ContextPermit<'a> {
    _tokens: SemaphorePermit<'a>,
    /// Whether it covers the whole context, so that no other request is running.
    pub is_exclusive: bool,
}

impl ContextLimiter {
    /// Creates a disabled limiter for a server with `context` tokens.
    pub fn new(context: usize) -> Self {
        let context = context.min(Semaphore::MAX_PERMITS).try_into().unwrap_or(u32::MAX);
        Self { tokens: Semaphore::new(context as usize), context, is_enabled: AtomicBool::new(false) }
    }

    /// Makes later requests share the context.
    pub fn enable_limit(&self) {
        self.is_enabled.store(true, SeqCst);
    }

    /// Returns whether requests share the context.
    pub fn is_enabled(&self) -> bool {
        self.is_enabled.load(SeqCst)
    }

    /// Waits until `token_count` tokens, at most the whole context, are free.
    pub async fn acquire_permit(&self, token_count: usize) -> ContextPermit<'_> {
        let token_count = token_count.min(self.context as usize) as u32;
        let tokens = self.tokens.acquire_many(token_count).await.expect("the semaphore is never closed");
        ContextPermit { _tokens: tokens, is_exclusive: token_count == self.context }
    }
}
