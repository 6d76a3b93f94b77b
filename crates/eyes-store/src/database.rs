//! Opening a versioned SQLite file that several processes share.

use parking_lot::Mutex;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use crate::error::{Result, StoreError};
use crate::files::open_private_file;

const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Database {
    path: PathBuf,
    connection: Mutex<Connection>,
}

impl Database {
    /// `migrations[n]` takes the format from version `n` to `n + 1`. Released ones are never edited.
    pub fn open(path: &Path, migrations: &[&str]) -> Result<Self> {
        // SQLite gives its side files the permissions of this one. Closing a file drops this process's locks on it,
        // so one that exists is left alone.
        if !path.exists() {
            open_private_file(path)?;
        }
        let deadline = Instant::now() + BUSY_TIMEOUT;
        let (connection, version) = loop {
            match open_connection(path, migrations) {
                // Switching a new file to write-ahead logging does not wait for other processes by itself.
                Err(error)
                    if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) && Instant::now() < deadline =>
                {
                    std::thread::sleep(Duration::from_millis(2));
                }
                opened => break opened.map_err(|error| describe_error(path, &error))?,
            }
        };
        if version > migrations.len() {
            return Err(StoreError::NewerFormat(path.display().to_string()));
        }
        Ok(Self { path: path.into(), connection: Mutex::new(connection) })
    }

    /// Runs `work` with the connection locked, and adds the database's path to an error.
    pub fn run<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        work(&self.connection.lock()).map_err(|error| describe_error(&self.path, &error))
    }

    /// Runs `work` in a write transaction, which excludes other processes.
    pub fn run_transaction<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        self.run(|connection| run_in_transaction(connection, work))
    }
}

fn run_in_transaction<T>(
    connection: &Connection,
    work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
) -> rusqlite::Result<T> {
    let transaction = rusqlite::Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
    let value = work(&transaction)?;
    transaction.commit().map(|()| value)
}

fn open_connection(path: &Path, migrations: &[&str]) -> rusqlite::Result<(Connection, usize)> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    // A command that ends need not wait for the disk: the log is safe as it is, and a later write checkpoints it.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    let found = read_version(&connection)?;
    if found == 0 {
        // An empty file has nothing to lose in a power cut.
        connection
            .execute_batch("PRAGMA synchronous = OFF; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")?;
    }
    if found < migrations.len() {
        run_in_transaction(&connection, |db| {
            migrations.iter().skip(read_version(db)?).try_for_each(|migration| db.execute_batch(migration))?;
            db.pragma_update(None, "user_version", migrations.len() as u32)
        })?;
    }
    connection.execute_batch(
        "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 500; PRAGMA journal_size_limit = 4194304",
    )?;
    Ok((connection, found))
}

fn read_version(db: &Connection) -> rusqlite::Result<usize> {
    db.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0).map(|version| version as usize))
}

fn describe_error(path: &Path, error: &rusqlite::Error) -> StoreError {
    let advice = match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
            "it is damaged: stop cheap-eyes, move it and its -wal and -shm files away, and a new one will be made"
        }
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => "free some disk space, or set another `state_dir`",
        Some(ErrorCode::DatabaseBusy) => "another process holds it; try again",
        _ => "make that directory writable, or set another `state_dir` (CHEAP_EYES_STATE_DIR)",
    };
    StoreError::Database { path: path.into(), cause: error.to_string(), advice }
}

/// Reads a column that holds a count. SQLite's integers are signed.
pub fn read_count(row: &rusqlite::Row<'_>, column: usize) -> rusqlite::Result<u64> {
    row.get(column).map(i64::cast_unsigned)
}
