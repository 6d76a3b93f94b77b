//! The virtual table `records`.
//!
//! SQLite pulls rows and a scan pushes blocks, so each scan runs on threads of its own behind a bounded channel. The
//! first use of a plan streams. If SQLite uses it again, as in a join, its rows are cached and indexed.

mod cache;
mod grouping;
mod plan;

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_int};
use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::sync::mpsc::{Receiver, Sender, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use cache::RowCache;
use grouping::{GroupedPosition, GroupedRows, RowGrouper};
use jiff::tz::TimeZone;
use plan::Plan;
pub use plan::{SortPolicy, to_owned_value};
use rusqlite::vtab::{Context, Filters, IndexInfo, Module, VTab, VTabConnection, VTabCursor};
use rusqlite::{Connection, Error, Result, ffi};

use crate::batch::{Batch, ScanDiagnostics};
use crate::collation::Collation;
use crate::filter::{Filter, Operator, Test};
use crate::limits::{MAX_CACHED_BYTES, MAX_CREDITED_SCANS, MAX_GROUPED_BYTES, TIME_PER_KILOBYTE, TIME_PER_ROW};
use crate::sandbox::Guard;
use crate::scan::ScanRequest;
use crate::schema::Column;

/// How many batches a scan may be ahead of SQLite.
const CHANNEL_CAPACITY: usize = 4;

/// A request for a scan, and where to send its batches. `None` follows the last batch of a scan that succeeded.
pub type ScanOrder = (ScanRequest, SyncSender<Option<Batch>>);

/// The table as one statement uses it.
pub struct TableDefinition {
    /// The `CREATE TABLE` statement.
    pub declaration: String,
    pub columns: Vec<Column>,
    /// The indexes of the columns that the statement reads.
    pub read_columns: Vec<usize>,
    pub sort_policy: SortPolicy,
    pub zone: TimeZone,
}

/// What the table shares with the code that runs the statement.
pub struct TableContext {
    definition: TableDefinition,
    guard: Arc<Guard>,
    orders: Sender<ScanOrder>,
    state: Mutex<TableState>,
}

#[derive(Default)]
struct TableState {
    plans: Vec<(Arc<Plan>, CacheState)>,
    /// By scan.
    diagnostics: Vec<ScanDiagnostics>,
    cached_byte_count: usize,
    /// Set when the rows of a sorted scan do not fit in memory. SQLite then sorts, as it can spill.
    is_sorting_disabled: bool,
}

#[derive(Clone)]
enum CacheState {
    Unused,
    StreamedOnce,
    Cached(Arc<RowCache>),
    Grouped(Arc<GroupedRows>),
    TooLarge,
}

impl TableContext {
    /// Creates the table for `definition`, which requests its scans through `orders`.
    pub fn new(definition: TableDefinition, guard: Arc<Guard>, orders: Sender<ScanOrder>) -> Self {
        Self { definition, guard, orders, state: Mutex::default() }
    }

    /// Makes the table available on `connection`.
    pub fn register_module(self: &Arc<Self>, connection: &Connection) -> Result<()> {
        const MODULE: Module<RecordsTable> = Module::eponymous_only_module();
        connection.create_module(c"records", &MODULE, Some(AssertUnwindSafe(self.clone())))
    }

    /// Returns what all scans so far have met.
    pub fn collect_diagnostics(&self) -> ScanDiagnostics {
        let mut total = ScanDiagnostics::default();
        self.lock_state().diagnostics.iter().for_each(|diagnostics| total.merge_max_counts(diagnostics));
        total
    }

    /// Returns whether a scan gave up sorting, so that the statement must be prepared and run again.
    pub fn is_sorting_disabled(&self) -> bool {
        self.lock_state().is_sorting_disabled
    }

    /// Reads all rows of `request`, and sorts them as `plan` requires.
    fn group_rows(&self, request: ScanRequest, plan: &Plan) -> Result<GroupedRows> {
        let mut grouper = RowGrouper::new(&plan.sort_terms, request.columns.len());
        let stream = self.start_scan(request)?;
        while let Some(batch) = self.receive_batch(&stream)? {
            grouper.add_batch(&batch);
            if grouper.measure_bytes() > MAX_GROUPED_BYTES {
                tracing::debug!("too many rows to group in memory");
                self.lock_state().is_sorting_disabled = true;
                return Err(create_interrupt_error());
            }
        }
        Ok(grouper.finish(&self.definition.zone))
    }

    fn lock_state(&self) -> MutexGuard<'_, TableState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn start_scan(&self, request: ScanRequest) -> Result<Stream> {
        let (sender, receiver) = sync_channel(CHANNEL_CAPACITY);
        self.orders.send((request, sender)).map_err(|_| create_interrupt_error())?;
        let diagnostics = &mut self.lock_state().diagnostics;
        diagnostics.push(ScanDiagnostics::default());
        Ok(Stream { receiver, scan_index: diagnostics.len() - 1 })
    }

    /// Returns the next batch that has rows, or `None` at the end of the scan.
    fn receive_batch(&self, stream: &Stream) -> Result<Option<Batch>> {
        loop {
            let start = Instant::now();
            let Some(batch) = stream.receiver.recv().map_err(|_| create_interrupt_error())? else { return Ok(None) };
            if stream.scan_index < MAX_CREDITED_SCANS {
                let row_timeout =
                    TIME_PER_ROW * batch.row_ids.len() as u32 + TIME_PER_KILOBYTE * (batch.text.len() / 1000) as u32;
                self.guard.extend_timeout(start.elapsed() + row_timeout);
            }
            self.lock_state().diagnostics[stream.scan_index].add(&batch.diagnostics);
            if self.guard.should_stop() {
                return Err(create_interrupt_error());
            } else if !batch.row_ids.is_empty() {
                return Ok(Some(batch));
            }
        }
    }

    /// Reads all rows of `plan` into memory, unless they exceed what is left of the budget.
    fn fill_cache(&self, plan: &Plan) -> Result<CacheState> {
        if !plan.sort_terms.is_empty() {
            let rows = self.group_rows(plan.request.clone(), plan)?;
            let mut state = self.lock_state();
            if state.cached_byte_count + rows.measure_bytes() > MAX_CACHED_BYTES {
                return Ok(CacheState::TooLarge);
            }
            state.cached_byte_count += rows.measure_bytes();
            return Ok(CacheState::Grouped(Arc::new(rows)));
        }
        let stream = self.start_scan(plan.request.clone())?;
        let mut batches = Vec::new();
        let mut byte_count = self.lock_state().cached_byte_count;
        while let Some(mut batch) = self.receive_batch(&stream)? {
            batch.cells.shrink_to_fit();
            batch.text.shrink_to_fit();
            byte_count += batch.measure_bytes() + batch.row_ids.len() * size_of::<(u64, cache::RowPosition)>();
            if byte_count > MAX_CACHED_BYTES {
                tracing::debug!(byte_count, "the rows of an inner loop do not fit the cache");
                return Ok(CacheState::TooLarge);
            }
            batches.push(Arc::new(batch));
        }
        self.lock_state().cached_byte_count = byte_count;
        let columns = &plan.request.columns;
        let key_position = columns.iter().position(|column| Some(*column) == plan.key_column);
        Ok(CacheState::Cached(Arc::new(RowCache::new(batches, columns.len(), key_position))))
    }
}

/// The owner of the statement knows the cause: a violation of the guard, or the error of a scan.
fn create_interrupt_error() -> Error {
    Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_INTERRUPT), None)
}

struct Stream {
    receiver: Receiver<Option<Batch>>,
    scan_index: usize,
}

#[repr(C)]
struct RecordsTable {
    base: ffi::sqlite3_vtab,
    context: Arc<TableContext>,
}

// SAFETY: The pointers in `base` belong to SQLite, which uses them only on the thread that holds the connection.
unsafe impl Send for RecordsTable {}

// SAFETY: The struct is `repr(C)`, and its first field is the `sqlite3_vtab`.
unsafe impl VTab for RecordsTable {
    type Aux = AssertUnwindSafe<Arc<TableContext>>;
    type Cursor<'a> = RecordsCursor<'a>;

    fn connect(
        _: &mut VTabConnection,
        context: Option<&Self::Aux>,
        _: &str,
        _: &str,
        _: &str,
        _: &[&str],
    ) -> Result<(Cow<'static, CStr>, Self)> {
        let context = context.expect("the module is registered with its context").0.clone();
        Ok((
            CString::new(context.definition.declaration.as_str())?.into(),
            Self { base: ffi::sqlite3_vtab::default(), context },
        ))
    }

    fn best_index(&self, info: &mut IndexInfo) -> Result<bool> {
        let TableDefinition { columns, read_columns, sort_policy, .. } = &self.context.definition;
        let sort_policy = if self.context.is_sorting_disabled() { SortPolicy::None } else { *sort_policy };
        let plan = Plan::from_index_info(info, columns, read_columns, sort_policy)?;
        let plans = &mut self.context.lock_state().plans;
        info.set_idx_num(plans.len() as c_int);
        plans.push((Arc::new(plan), CacheState::Unused));
        Ok(true)
    }

    fn open<'a>(&'a self) -> Result<RecordsCursor<'a>> {
        let base = ffi::sqlite3_vtab_cursor::default();
        Ok(RecordsCursor {
            base,
            context: &self.context,
            plan: None,
            source: RowSource::Finished,
            batch: Arc::default(),
            row: 0,
        })
    }
}

#[repr(C)]
struct RecordsCursor<'a> {
    base: ffi::sqlite3_vtab_cursor,
    context: &'a TableContext,
    plan: Option<Arc<Plan>>,
    source: RowSource,
    /// The batch that holds the current row, unless the rows are grouped.
    batch: Arc<Batch>,
    row: usize,
}

enum RowSource {
    Stream(Stream),
    /// The rows of the cache that are still to be visited.
    Cache(Arc<RowCache>, Range<usize>),
    Grouped(Arc<GroupedRows>, GroupedPosition),
    Finished,
}

// SAFETY: The struct is `repr(C)`, and its first field is the `sqlite3_vtab_cursor`.
unsafe impl VTabCursor for RecordsCursor<'_> {
    fn filter(&mut self, plan_index: c_int, _: Option<&CStr>, arguments: &Filters<'_>) -> Result<()> {
        self.source = RowSource::Finished;
        let (plan, cache_state) = self.context.lock_state().plans[plan_index as usize].clone();
        let cache_state = match cache_state {
            CacheState::Unused => CacheState::StreamedOnce,
            CacheState::StreamedOnce => self.context.fill_cache(&plan)?,
            state => state,
        };
        let key = plan.key_column.and_then(|_| arguments.iter().last());
        self.source = if let CacheState::Cached(cache) = &cache_state {
            RowSource::Cache(cache.clone(), cache.find_rows(key))
        } else if let CacheState::Grouped(rows) = &cache_state {
            RowSource::Grouped(rows.clone(), GroupedPosition::default())
        } else {
            let mut request = plan.request.clone();
            request.filters.extend(plan.build_list_filters(arguments)?);
            request.filters.extend(plan.key_column.zip(key).map(|(column, key)| Filter {
                column,
                test: Test::Compare(Operator::Equal, Collation::Binary, vec![to_owned_value(key)]),
            }));
            if plan.sort_terms.is_empty() {
                self.batch = Arc::default();
                RowSource::Stream(self.context.start_scan(request)?)
            } else {
                RowSource::Grouped(Arc::new(self.context.group_rows(request, &plan)?), GroupedPosition::default())
            }
        };
        self.context.lock_state().plans[plan_index as usize].1 = cache_state;
        self.plan = Some(plan);
        self.next()
    }

    fn next(&mut self) -> Result<()> {
        let next_row = match &mut self.source {
            RowSource::Stream(_) if self.row + 1 < self.batch.row_ids.len() => {
                self.row += 1;
                return Ok(());
            }
            RowSource::Stream(stream) => self.context.receive_batch(stream)?.map(|batch| (Arc::new(batch), 0)),
            RowSource::Cache(cache, remaining) => remaining.next().map(|index| {
                let position = cache.rows[index].1;
                (cache.batches[position.batch as usize].clone(), position.row as usize)
            }),
            RowSource::Grouped(rows, position) => {
                if rows.advance_position(position) {
                    return Ok(());
                }
                None
            }
            RowSource::Finished => None,
        };
        match next_row {
            Some(next_row) => (self.batch, self.row) = next_row,
            None => self.source = RowSource::Finished,
        }
        Ok(())
    }

    fn eof(&self) -> bool {
        matches!(self.source, RowSource::Finished)
    }

    fn column(&self, context: &mut Context, index: c_int) -> Result<()> {
        let columns = self.plan.as_ref().map_or(&[][..], |plan| &plan.request.columns);
        let position = columns.iter().position(|column| *column == index as usize);
        let position = position.ok_or_else(|| {
            Error::ModuleError(format!(
                "name the column {} in the statement",
                self.context.definition.columns[index as usize].name
            ))
        })?;
        context.set_result(match &self.source {
            RowSource::Grouped(rows, current) => rows.get_value(current, position),
            _ => self.batch.resolve_cell(self.batch.cells[self.row * columns.len() + position]),
        })
    }

    fn rowid(&self) -> Result<i64> {
        match self.source {
            // Grouped rows do not keep their row ids, so the statement is run again with no grouping.
            RowSource::Grouped(..) => {
                self.context.lock_state().is_sorting_disabled = true;
                Err(create_interrupt_error())
            }
            _ => Ok(self.batch.row_ids[self.row]),
        }
    }
}
