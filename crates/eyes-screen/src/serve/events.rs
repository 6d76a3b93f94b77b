//! An in-memory history of changes of the active window.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::{Value, json};

use super::get_unix_seconds;
use crate::text::truncate_text;

const MAX_EVENTS: usize = 60;
const MAX_EVENT_TEXT_CHARS: usize = 40;
const IDLE_POLL_INTERVAL: Duration = Duration::from_secs(5);
/// The polling interval after a recent query.
pub const ACTIVE_POLL_INTERVAL: Duration = Duration::from_secs(1);
const ACTIVE_POLL_DURATION: Duration = Duration::from_secs(120);

#[derive(Serialize)]
struct Event {
    seq: i64,
    ts: u64,
    app: String,
    title: String,
}

/// The last `MAX_EVENTS` changes of the active window.
#[derive(Default)]
pub struct Events {
    log: Mutex<Log>,
    /// Held while sampling, so that samples are recorded in order.
    sampling: Mutex<()>,
}

#[derive(Default)]
struct Log {
    events: VecDeque<Event>,
    last_query: Option<Instant>,
}

impl Events {
    /// Records the app and title that `get_active_window` returns, if they differ from the last event.
    pub fn record_active_window(&self, get_active_window: impl FnOnce() -> Option<(String, String)>) {
        let _sampling = self.sampling.lock();
        let Some((app, title)) = get_active_window() else { return };
        let app = truncate_text(&app, MAX_EVENT_TEXT_CHARS);
        let title = truncate_text(&title, MAX_EVENT_TEXT_CHARS);
        let seq = self.get_last_sequence_number() + 1;
        let events = &mut self.lock_log().events;
        if events.back().is_none_or(|last| last.app != app || last.title != title) {
            events.push_back(Event { seq, ts: get_unix_seconds(), app, title });
            events.drain(..events.len().saturating_sub(MAX_EVENTS));
        }
    }

    /// Builds the reply to `events`, with the events whose sequence number exceeds `seq`.
    pub fn list_events_since(&self, seq: i64) -> Value {
        self.record_query();
        let poll_ms = self.get_poll_interval().as_millis() as u64;
        let log = self.lock_log();
        let events: Vec<_> = log.events.iter().filter(|event| event.seq > seq).collect();
        json!({"ok": true, "granularity": "window", "poll_ms": poll_ms, "events": events})
    }

    /// Returns the sequence number of the last event, or 0.
    pub fn get_last_sequence_number(&self) -> i64 {
        self.lock_log().events.back().map_or(0, |event| event.seq)
    }

    /// Records the time of a client query, which shortens the polling interval.
    pub fn record_query(&self) {
        self.lock_log().last_query = Some(Instant::now());
    }

    /// Returns the polling interval, which is shorter for `ACTIVE_POLL_DURATION` after a query.
    pub fn get_poll_interval(&self) -> Duration {
        let has_recent_query = self.lock_log().last_query.is_some_and(|query| query.elapsed() < ACTIVE_POLL_DURATION);
        if has_recent_query { ACTIVE_POLL_INTERVAL } else { IDLE_POLL_INTERVAL }
    }

    fn lock_log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
