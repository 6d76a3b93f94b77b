//! The limit on open HTTP connections. At the limit, connections that have not authenticated are evicted first.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

/// A younger connection is not evicted, so that a burst of valid clients queues instead of evicting its own members.
const GRACE_PERIOD: Duration = Duration::from_millis(250);
const EVICTION_RETRY_INTERVAL: Duration = Duration::from_millis(25);

/// Unauthenticated connections by sequence number, each with its start time and its eviction signal.
type UnauthenticatedConnections = BTreeMap<u64, (Instant, CancellationToken)>;

/// Issues a permit for each connection.
pub struct ConnectionLimiter {
    max_connections: u32,
    semaphore: Arc<Semaphore>,
    next_sequence_number: AtomicU64,
    unauthenticated: Arc<Mutex<UnauthenticatedConnections>>,
}

/// Counts towards the limit until it is dropped.
pub struct ConnectionPermit {
    sequence_number: u64,
    eviction: CancellationToken,
    unauthenticated: Arc<Mutex<UnauthenticatedConnections>>,
    _permit: OwnedSemaphorePermit,
}

impl ConnectionLimiter {
    /// Creates a limiter that admits `max_connections` at a time.
    pub fn new(max_connections: u32) -> Self {
        Self {
            max_connections,
            semaphore: Arc::new(Semaphore::new(max_connections as usize)),
            next_sequence_number: AtomicU64::new(0),
            unauthenticated: Arc::default(),
        }
    }

    /// Returns a permit for a new connection. It waits only while no connection can be evicted.
    pub async fn acquire_permit(&self) -> ConnectionPermit {
        let permit = loop {
            if self.semaphore.available_permits() == 0 {
                self.evict_unauthenticated_connection();
            }
            if let Ok(Ok(permit)) = timeout(EVICTION_RETRY_INTERVAL, self.semaphore.clone().acquire_owned()).await {
                break permit;
            }
        };
        let sequence_number = self.next_sequence_number.fetch_add(1, Ordering::Relaxed);
        let eviction = CancellationToken::new();
        lock_connections(&self.unauthenticated).insert(sequence_number, (Instant::now(), eviction.clone()));
        ConnectionPermit { sequence_number, eviction, unauthenticated: self.unauthenticated.clone(), _permit: permit }
    }

    /// Signals the oldest unauthenticated connection to close, if its grace period has ended.
    pub fn evict_unauthenticated_connection(&self) {
        let mut unauthenticated = lock_connections(&self.unauthenticated);
        if let Some(oldest) = unauthenticated.first_entry().filter(|entry| entry.get().0.elapsed() >= GRACE_PERIOD) {
            tracing::debug!(sequence_number = oldest.key(), "evicting an unauthenticated connection");
            oldest.remove().1.cancel();
        }
    }

    /// Completes when all permits have been dropped.
    pub async fn wait_until_idle(&self) {
        self.semaphore.acquire_many(self.max_connections).await.ok();
    }
}

impl ConnectionPermit {
    /// Exempts the connection from eviction.
    pub fn mark_authenticated(&self) {
        lock_connections(&self.unauthenticated).remove(&self.sequence_number);
    }

    /// Completes when the connection must close.
    pub async fn wait_for_eviction(&self) {
        self.eviction.cancelled().await;
    }
}

impl Drop for ConnectionPermit {
    fn drop(&mut self) {
        lock_connections(&self.unauthenticated).remove(&self.sequence_number);
    }
}

fn lock_connections(unauthenticated: &Mutex<UnauthenticatedConnections>) -> MutexGuard<'_, UnauthenticatedConnections> {
    unauthenticated.lock().expect("nothing panics under this lock")
}
