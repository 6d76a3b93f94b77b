//! The list of files that we exported.

use eyes_mask::Masked;
use rusqlite::{OptionalExtension, params};

use crate::error::Result;
use crate::store::Store;
use crate::time::{convert_days_to_ms, read_clock_ms};

impl Store {
    /// Records that this program wrote content with `hash` to `path`.
    pub fn record_export(&self, path: &Masked, hash: &str) -> Result<()> {
        let insert = "INSERT OR REPLACE INTO exports VALUES (?, ?, ?)";
        self.results()?.run(|db| db.execute(insert, params![path.as_str(), hash, read_clock_ms()])).map(drop)
    }

    /// Returns the hash of what this program wrote to `path`, if it did.
    pub fn get_export_hash(&self, path: &Masked) -> Result<Option<String>> {
        let select = "SELECT hash FROM exports WHERE path = ?";
        self.results()?.run(|db| db.query_row(select, [path.as_str()], |row| row.get(0)).optional())
    }

    /// Forgets the exports older than `days`, and returns their paths and hashes.
    pub fn take_expired_exports(&self, days: f64) -> Result<Vec<(String, String)>> {
        let delete = "DELETE FROM exports WHERE written < ? RETURNING path, hash";
        let expiry_ms = read_clock_ms() - convert_days_to_ms(days);
        self.results()?
            .run(|db| db.prepare(delete)?.query_map([expiry_ms], |row| Ok((row.get(0)?, row.get(1)?)))?.collect())
    }
}
