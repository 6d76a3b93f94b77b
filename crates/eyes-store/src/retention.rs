//! Keeps results and caches within their age and size limits. The ledger and running jobs are never evicted.

use rusqlite::{Connection, params};

use crate::time::{convert_days_to_ms, read_clock_ms};

pub(crate) struct Retention {
    max_bytes: i64,
    max_age_ms: i64,
}

impl Retention {
    /// Converts the size limit `max_megabytes` and the age limit `retention_days`.
    pub fn new(max_megabytes: f64, retention_days: f64) -> Self {
        Self { max_bytes: (max_megabytes * f64::from(1 << 20)) as i64, max_age_ms: convert_days_to_ms(retention_days) }
    }

    /// Deletes expired entries, then the least recently used ones until `incoming_bytes` fit.
    pub fn evict_entries(
        &self,
        db: &Connection,
        incoming_bytes: i64,
        is_process_alive: impl Fn(&str) -> bool,
    ) -> rusqlite::Result<()> {
        let expiry_ms = read_clock_ms() - self.max_age_ms;
        let max_bytes = self.max_bytes - incoming_bytes;
        if !exceeds_limits(db, max_bytes, expiry_ms)? {
            return Ok(());
        }
        let in_use_since_ms = find_oldest_running_job(db, expiry_ms, is_process_alive)?;
        let mut delete_oldest =
            db.prepare("DELETE FROM entries WHERE id = (SELECT id FROM entries WHERE used < ? ORDER BY used LIMIT 1)")?;
        while exceeds_limits(db, max_bytes, expiry_ms)? && delete_oldest.execute([in_use_since_ms])? > 0 {}
        tracing::debug!("evicted store entries");
        // The pragma frees one page for each row that is fetched.
        db.pragma_query(None, "incremental_vacuum", |_| Ok(()))
    }
}

fn exceeds_limits(db: &Connection, max_bytes: i64, expiry_ms: i64) -> rusqlite::Result<bool> {
    let select = "SELECT stored_bytes > ? OR EXISTS (SELECT 1 FROM entries WHERE used < ?) FROM installation";
    db.prepare_cached(select)?.query_row(params![max_bytes, expiry_ms], |row| row.get(0))
}

/// Returns the start time of the oldest running job. Entries stored since then may be its input.
fn find_oldest_running_job(
    db: &Connection,
    expiry_ms: i64,
    is_process_alive: impl Fn(&str) -> bool,
) -> rusqlite::Result<i64> {
    let mut select_owners = db.prepare("SELECT DISTINCT owner FROM running WHERE owner IS NOT NULL")?;
    let owners: Vec<String> = select_owners.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    for owner in owners.iter().filter(|owner| !is_process_alive(owner)) {
        db.execute("UPDATE running SET owner = NULL WHERE owner = ?", [owner])?;
    }
    db.execute("DELETE FROM running WHERE owner IS NULL AND started < ?", [expiry_ms])?;
    let select_oldest = "SELECT coalesce(min(started), ?) FROM running WHERE owner IS NOT NULL";
    db.query_row(select_oldest, [i64::MAX], |row| row.get(0))
}
