//! A connection on which a statement can only read the virtual table, within limits on time and memory.

mod heap;
mod temporary_files;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use heap::HeapLimit;
use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::error::QueryError;
use crate::limits::{BASE_TIMEOUT, MAX_HEAP_BYTES};

/// The limits are checked after this many instructions of SQLite's virtual machine.
const INSTRUCTIONS_PER_CHECK: i32 = 2000;
/// The page cache, in KiB, which is also how much a sort holds in memory before it spills.
const CACHE_KIBIBYTES: usize = 24 << 10;

/// Returns whether the job has been cancelled.
pub type Cancellation = Arc<dyn Fn() -> bool + Send + Sync>;

/// What the callbacks of a connection share with its owner.
pub struct Guard {
    is_cancelled: Cancellation,
    state: Mutex<GuardState>,
}

struct GuardState {
    start: Instant,
    timeout: Duration,
    /// Why a callback stopped the statement.
    violation: Option<QueryError>,
    /// The names of the columns of `records` that the statement reads.
    read_columns: BTreeSet<String>,
}

pub struct Sandbox {
    pub connection: Connection,
    pub guard: Arc<Guard>,
    max_value_bytes: usize,
    _heap_limit: HeapLimit,
}

impl Sandbox {
    /// Opens a connection that has no database file. A string or blob may have `max_value_bytes`.
    pub fn open(is_cancelled: Cancellation, max_value_bytes: usize) -> Result<Self, QueryError> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_in_memory_with_flags_and_vfs(flags, temporary_files::register_vfs())?;
        connection.execute_batch(&format!("PRAGMA temp_store = FILE; PRAGMA cache_size = -{CACHE_KIBIBYTES}"))?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
        connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
        connection.set_limit(Limit::SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 2000)?;
        connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, max_value_bytes.try_into().unwrap_or(i32::MAX))?;
        let state =
            GuardState { start: Instant::now(), timeout: BASE_TIMEOUT, violation: None, read_columns: BTreeSet::new() };
        let guard = Arc::new(Guard { is_cancelled, state: Mutex::new(state) });
        // SQLite holds a JSON document as text, in its binary form, and in registers.
        let heap_limit = HeapLimit::new(MAX_HEAP_BYTES.max(4 * max_value_bytes));
        Ok(Self { connection, guard, max_value_bytes, _heap_limit: heap_limit })
    }

    /// Installs the authorizer and starts the clock. The virtual table must have been registered.
    pub fn install_authorizer(&mut self) -> Result<(), QueryError> {
        // Connecting to a virtual table declares its schema, which the authorizer would take for a write.
        self.connection.prepare("SELECT 1 FROM records, json_each('1'), json_tree('1')")?;
        let guard = self.guard.clone();
        self.connection.authorizer(Some(move |context: AuthContext<'_>| guard.authorize_action(context.action)))?;
        let guard = self.guard.clone();
        self.connection.progress_handler(INSTRUCTIONS_PER_CHECK, Some(move || guard.should_stop()))?;
        self.guard.lock_state().start = Instant::now();
        temporary_files::reset_written_bytes();
        Ok(())
    }

    /// Returns the limit or the rule behind an error of SQLite, or else that error.
    pub fn explain_error(&self, error: rusqlite::Error) -> QueryError {
        let violation = self.guard.lock_state().violation.take();
        violation.unwrap_or_else(|| match error.sqlite_error_code() {
            Some(ErrorCode::OutOfMemory) => QueryError::OutOfMemory,
            Some(ErrorCode::DiskFull) => QueryError::TemporaryFilesFull,
            Some(ErrorCode::TooBig) => QueryError::ValueTooLarge { limit: self.max_value_bytes },
            _ => error.into(),
        })
    }
}

impl Guard {
    fn lock_state(&self) -> MutexGuard<'_, GuardState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds `duration` to the statement's timeout.
    pub fn extend_timeout(&self, duration: Duration) {
        self.lock_state().timeout += duration;
    }

    /// Returns whether the statement was cancelled or is over a limit, and records which.
    pub fn should_stop(&self) -> bool {
        let mut state = self.lock_state();
        if (self.is_cancelled)() {
            state.violation = Some(QueryError::Cancelled);
        } else if state.start.elapsed() > state.timeout {
            state.violation = Some(QueryError::Timeout { seconds: state.timeout.as_secs() });
        } else if heap::is_exceeded() {
            state.violation = Some(QueryError::OutOfMemory);
        }
        state.violation.is_some()
    }

    /// Returns the names of the columns that were read since the last call.
    pub fn take_read_columns(&self) -> BTreeSet<String> {
        std::mem::take(&mut self.lock_state().read_columns)
    }

    fn authorize_action(&self, action: AuthAction<'_>) -> Authorization {
        let found = match action {
            AuthAction::Read { table_name: "records", column_name } => {
                self.lock_state().read_columns.insert(column_name.to_owned());
                return Authorization::Allow;
            }
            AuthAction::Read { table_name, .. } if is_internal_table(table_name) => format!("the table {table_name}"),
            AuthAction::Function { function_name: name @ ("load_extension" | "fts3_tokenizer") } => {
                format!("the function {name}")
            }
            AuthAction::Select | AuthAction::Recursive | AuthAction::Read { .. } | AuthAction::Function { .. } => {
                return Authorization::Allow;
            }
            AuthAction::Pragma { .. } => "PRAGMA".into(),
            AuthAction::Attach { .. } => "ATTACH".into(),
            _ => "a write".into(),
        };
        self.lock_state().violation.get_or_insert(QueryError::NotAllowed { found });
        Authorization::Deny
    }
}

fn is_internal_table(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["sqlite_", "pragma_", "dbstat"].iter().any(|prefix| name.starts_with(prefix))
}
