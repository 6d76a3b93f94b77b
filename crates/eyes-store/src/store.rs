//! The store's handle, and its key-value cache.

use parking_lot::Mutex;
use std::path::PathBuf;
use std::sync::OnceLock;

use eyes_mask::Masked;
use rusqlite::{OptionalExtension, params};
use serde::de::{DeserializeOwned, IntoDeserializer};
use serde::{Deserialize, Serialize};

use crate::database::Database;
use crate::error::{Result, StoreError};
use crate::files::create_private_directory;
use crate::ledger::Ledger;
use crate::locks::{FileLock, LockDirectory};
use crate::random::generate_random_hex;
use crate::retention::Retention;
use crate::time::read_clock_ms;

const MIGRATIONS: &[&str] = &[include_str!("results-1.sql")];
/// An entry's time of last use is updated at most this often, so that most reads need no write.
const USE_RESOLUTION_MS: i64 = 60_000;
const ROW_OVERHEAD_BYTES: usize = 100;

/// Marks a type whose text has all been masked, or is public, such as a model catalogue.
pub trait Storable: Serialize + DeserializeOwned {}

/// Where the store is, and how much it retains.
#[derive(Debug, Clone)]
pub struct StoreConfig {
    pub directory: PathBuf,
    pub max_megabytes: f64,
    pub retention_days: f64,
}

/// A process's connection to the state directory.
pub struct Store {
    directory: PathBuf,
    /// An error if the database could not be opened. Jobs without a model still answer, and say that they were not stored.
    results: Result<Database>,
    ledger: OnceLock<Result<Ledger>>,
    pub(crate) locks: LockDirectory,
    pub(crate) retention: Retention,
    /// Names this process in the table of running jobs.
    pub(crate) process_id: String,
    /// Held from this process's first job on, so that others can distinguish running jobs from interrupted ones.
    pub(crate) process_lock: Mutex<Option<FileLock>>,
}

impl Store {
    /// Opens or creates the state directory. A failure is reported by each later call, and by [`Self::get_open_error`].
    pub fn open(config: StoreConfig) -> Self {
        let lock_directory = config.directory.join("locks");
        let results = create_private_directory(&lock_directory)
            .and_then(|()| Database::open(&config.directory.join("results.db"), MIGRATIONS));
        Self {
            results,
            ledger: OnceLock::new(),
            locks: LockDirectory::new(lock_directory),
            retention: Retention::new(config.max_megabytes, config.retention_days),
            process_id: generate_random_hex(8),
            process_lock: Mutex::default(),
            directory: config.directory,
        }
    }

    /// Returns the reason why the results database is unusable, if it is.
    pub fn get_open_error(&self) -> Option<&StoreError> {
        self.results.as_ref().err()
    }

    /// Returns the ledger. It is opened on first use, as jobs without a model never need it.
    pub fn ledger(&self) -> Result<&Ledger> {
        self.ledger.get_or_init(|| Ledger::open(&self.directory.join("ledger.db"))).as_ref().map_err(StoreError::clone)
    }

    /// Acquires the lock called `name`, or returns `None` if a thread or process holds it.
    pub fn try_lock(&self, name: &str) -> Result<Option<FileLock>> {
        self.locks.try_lock(name)
    }

    /// Reads this installation's key for id tags and cache keys.
    pub fn read_secret(&self) -> Result<[u8; 32]> {
        self.results()?.run(|db| db.query_row("SELECT secret FROM installation", [], |row| row.get(0)))
    }

    /// Caches masked text until retention evicts it.
    pub fn put_text(&self, key: &str, text: &Masked) -> Result<()> {
        self.put_bytes(key, text.as_bytes())
    }

    /// Reads text that [`Self::put_text`] stored.
    pub fn get_text(&self, key: &str) -> Result<Option<Masked>> {
        let Some(text) = self.get_bytes(key)?.and_then(|bytes| String::from_utf8(bytes).ok()) else { return Ok(None) };
        Ok(Masked::deserialize(IntoDeserializer::<serde_json::Error>::into_deserializer(text)).ok())
    }

    /// Caches `value` as JSON until retention evicts it.
    pub fn put_value(&self, key: &str, value: &impl Storable) -> Result<()> {
        self.put_bytes(key, &serialize_json(value))
    }

    /// Reads a value that [`Self::put_value`] stored. An entry that does not parse counts as missing, as a cache can be refilled.
    pub fn get<T: Storable>(&self, key: &str) -> Result<Option<T>> {
        Ok(self.get_bytes(key)?.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }

    /// Caches a binary encoding, such as an index. `bytes` must be derived from masked text only.
    pub fn put_bytes(&self, key: &str, bytes: &[u8]) -> Result<()> {
        let data = compress_entry(bytes);
        self.results()?.run_transaction(|db| {
            db.prepare_cached("DELETE FROM entries WHERE key = ?")?.execute([key])?;
            insert_entry(db, key, &data)
        })
    }

    /// Reads an entry. One that fails its checksum counts as missing.
    pub fn get_bytes(&self, key: &str) -> Result<Option<Vec<u8>>> {
        let results = self.results()?;
        let entry: Option<(Vec<u8>, i64)> = results.run(|db| {
            let mut select =
                db.prepare_cached("SELECT data, used FROM entries JOIN contents USING (id) WHERE key = ?")?;
            select.query_row([key], |row| Ok((row.get(0)?, row.get(1)?))).optional()
        })?;
        tracing::trace!(key, is_hit = entry.is_some(), "store lookup");
        let Some((data, last_use_ms)) = entry else { return Ok(None) };
        let now_ms = read_clock_ms();
        if now_ms - last_use_ms > USE_RESOLUTION_MS {
            results.run(|db| db.execute("UPDATE entries SET used = ? WHERE key = ?", params![now_ms, key])).ok();
        }
        Ok(zstd::decode_all(&data[..]).inspect_err(|error| tracing::warn!(key, %error, "corrupt store entry")).ok())
    }

    pub(crate) fn results(&self) -> Result<&Database> {
        self.results.as_ref().map_err(StoreError::clone)
    }
}

pub(crate) fn insert_entry(db: &rusqlite::Connection, key: &str, data: &[u8]) -> rusqlite::Result<()> {
    let byte_count = (key.len() + data.len() + ROW_OVERHEAD_BYTES) as i64;
    let mut insert = db.prepare_cached("INSERT INTO entries (key, used, bytes) VALUES (?, ?, ?)")?;
    let id = insert.insert(params![key, read_clock_ms(), byte_count])?;
    db.prepare_cached("INSERT INTO contents (id, data) VALUES (?, ?)")?.execute(params![id, data]).map(drop)
}

pub(crate) fn serialize_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("stored types have string or number keys")
}

/// Compresses with a checksum, so that corruption shows as a missing entry and never as other text.
pub(crate) fn compress_entry(bytes: &[u8]) -> Vec<u8> {
    let compressed = zstd::bulk::Compressor::new(-1).and_then(|mut compressor| {
        compressor.include_checksum(true)?;
        compressor.compress(bytes)
    });
    let mut compressed = compressed.expect("compressing in memory cannot fail");
    // Its capacity is that of the worst case, which exceeds the length of `bytes`.
    compressed.shrink_to_fit();
    compressed
}
