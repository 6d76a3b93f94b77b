//! Scanning: blocks are read in order, masked and mapped on every core, and their results consumed in order.
//!
//! The first scan of a file records each block's hash and mask state. Later scans read only the blocks that they need,
//! and reject one that has changed.

use std::ops::ControlFlow;

use eyes_mask::MaskedStr;
use eyes_text::{FileId, LineId, LineSet, Scan, Selection};
use parking_lot::Mutex;

use super::Input;
use super::load::{AppendedBlock, LoadedBlock, PreparedBlock};
use super::queue::{Batch, BlockQueue};
use super::reorder::ReorderBuffer;
use super::replay::LineCursor;
use super::sequencer::Sequencer;
use crate::error::{Result, SourceError};
use crate::runtime::get_thread_count;
use crate::stream::BLOCK_BYTES;

/// How far each thread may read ahead of the consumer.
const BACKLOG_BLOCKS_PER_THREAD: usize = 3;

/// Adjacent masked lines of one file, each ended by `\n`.
#[derive(Debug, Clone, Copy)]
pub struct Lines<'a> {
    pub file: FileId,
    pub first_line: u64,
    pub text: MaskedStr<'a>,
}

impl<'a> Lines<'a> {
    /// Iterates over the lines, without their line ends.
    pub fn iter(self) -> impl Iterator<Item = (LineId, MaskedStr<'a>)> {
        (self.first_line..).zip(self.text.lines()).map(move |(line, text)| (LineId { file: self.file, line }, text))
    }

    /// Returns the runs of these `line_count` lines that are in `requested`.
    pub fn select_runs(self, line_count: u64, requested: &'a LineSet) -> impl Iterator<Item = Lines<'a>> {
        let last_line = self.first_line + line_count - 1;
        let mut cursor = LineCursor::new(self.text.as_str(), self.first_line, line_count);
        requested.iter_ranges_within(self.first_line, last_line).map(move |(first, last)| {
            let range = cursor.find_range(first, last);
            Lines { first_line: first, text: self.text.slice(range), ..self }
        })
    }
}

impl Scan for Input {
    type Error = SourceError;

    fn scan<T: Send>(
        &self,
        requested: &Selection,
        map: impl Fn(eyes_text::Block<'_>) -> T + Sync,
        mut consume: impl FnMut(T) + Send,
    ) -> Result<()> {
        self.scan_until_break(
            requested,
            |Lines { file, first_line, text }| map(eyes_text::Block { file, first_line, text: text.as_str() }),
            |mapped| {
                consume(mapped);
                ControlFlow::Continue(())
            },
        )
    }
}

/// The state that the threads of one scan share.
struct ParallelScan<'a, Map, T> {
    input: &'a Input,
    requested: &'a Selection,
    queue: Mutex<BlockQueue<'a>>,
    map: Map,
    append_sequencer: Sequencer,
    /// It is closed when the scan stops.
    results: ReorderBuffer<Vec<T>>,
    error: Mutex<Option<SourceError>>,
}

impl<T: Send, Map: Fn(Lines<'_>) -> T + Sync> ParallelScan<'_, Map, T> {
    /// Runs the scan. `consume` stays on the calling thread, so that its state stays in one core's cache.
    fn run(&self, mut consume: impl FnMut(T) -> ControlFlow<()>) {
        // A small input is done before a thread would have started.
        self.mask_and_map_batch();
        if self.consume_ready_results(&mut consume).is_break() || self.queue.lock().is_empty() {
            return;
        }
        std::thread::scope(|scope| {
            let _close_guard = self.results.close_on_drop();
            for _ in 1..get_thread_count() {
                scope.spawn(|| self.run_worker());
            }
            while self.consume_ready_results(&mut consume).is_continue() {
                let has_processed = self.results.has_capacity() && self.mask_and_map_batch();
                // With capacity and no batch left to take, no other thread can reserve one either.
                if !has_processed && !self.results.wait_for_result() {
                    break;
                }
            }
        });
    }

    fn run_worker(&self) {
        // After a panic, the calling thread must not wait for this thread's result.
        let close_guard = self.results.close_on_drop();
        while self.results.wait_for_capacity() && self.mask_and_map_batch() {}
        std::mem::forget(close_guard);
    }

    fn consume_ready_results(&self, consume: &mut impl FnMut(T) -> ControlFlow<()>) -> ControlFlow<()> {
        while let Some(mapped) = self.results.pop() {
            mapped.into_iter().try_for_each(&mut *consume)?;
        }
        if self.results.is_closed() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// Masks and maps the next batch. Returns false when there is none.
    fn mask_and_map_batch(&self) -> bool {
        let Some((number, batch)) = self.take_batch() else { return false };
        let append_ticket = self.append_sequencer.issue_ticket(number);
        let prepared = batch.and_then(|batch| self.plan_batch_masks(batch));
        let blocks = append_ticket.run_in_order(|| self.append_batch(prepared));
        let mut mapped = Vec::new();
        for (file, block) in blocks.into_iter().flatten() {
            self.map_block(file, &self.input.apply_block_masks(file, block), &mut mapped);
        }
        self.results.insert(number, mapped);
        true
    }

    fn take_batch(&self) -> Option<(usize, Result<Batch>)> {
        let mut queue = self.queue.lock();
        let (number, batch) = queue.next_batch()?;
        self.results.reserve_slot(batch.iter().flatten().map(|(_, pending)| pending.get_byte_count()).sum());
        Some((number, batch))
    }

    fn plan_batch_masks(&self, batch: Batch) -> Result<Vec<(FileId, PreparedBlock)>> {
        batch
            .into_iter()
            .map(|(file, pending)| {
                Ok((file, self.input.plan_block_masks(file, pending, self.requested.get_line_set(file))?))
            })
            .collect()
    }

    fn append_batch(&self, batch: Result<Vec<(FileId, PreparedBlock)>>) -> Option<Vec<(FileId, AppendedBlock)>> {
        if self.results.is_closed() {
            return None;
        }
        let blocks = batch.and_then(|batch| {
            batch.into_iter().map(|(file, block)| Ok((file, self.input.append_block(file, block)?))).collect()
        });
        blocks.map_err(|error| self.stop_with_error(error)).ok()
    }

    fn map_block(&self, file: FileId, block: &LoadedBlock, mapped: &mut Vec<T>) {
        match block {
            LoadedBlock::Whole { text, .. } if text.is_empty() => {}
            LoadedBlock::Whole { first_line, line_count, text } => {
                let lines = Lines { file, first_line: *first_line, text: text.as_masked_str() };
                mapped.extend(lines.select_runs(*line_count, self.requested.get_line_set(file)).map(&self.map));
            }
            LoadedBlock::Runs(runs) => {
                let runs =
                    runs.iter().map(|run| Lines { file, first_line: run.first_line, text: run.text.as_masked_str() });
                mapped.extend(runs.map(&self.map));
            }
        }
    }

    fn stop_with_error(&self, error: SourceError) {
        *self.error.lock() = Some(error);
        self.results.close();
    }
}

impl Input {
    /// As [`Scan::scan`], but the text keeps its type, and an error from `consume` stops the scan.
    pub fn scan_lines<T: Send, E: From<SourceError> + Send>(
        &self,
        requested: &Selection,
        map: impl Fn(Lines<'_>) -> T + Sync,
        mut consume: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let mut consumed = Ok(());
        let scanned = self.scan_until_break(requested, map, |mapped| {
            consumed = consume(mapped);
            if consumed.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        consumed.and(scanned.map_err(E::from))
    }

    /// As [`Scan::scan`], but the text keeps its type, and the scan ends when `consume` breaks.
    pub fn scan_until_break<T: Send>(
        &self,
        requested: &Selection,
        map: impl Fn(Lines<'_>) -> T + Sync,
        consume: impl FnMut(T) -> ControlFlow<()> + Send,
    ) -> Result<()> {
        let reads_new_blocks = requested.files().any(|(file, _)| !self.sources[file].is_complete());
        let _first_read_guard = reads_new_blocks.then(|| self.first_read_lock.lock());
        let scan = ParallelScan {
            input: self,
            requested,
            queue: Mutex::new(BlockQueue::new(self, requested)),
            map,
            append_sequencer: Sequencer::default(),
            results: ReorderBuffer::new(BACKLOG_BLOCKS_PER_THREAD * BLOCK_BYTES * get_thread_count()),
            error: Mutex::default(),
        };
        scan.run(consume);
        scan.error.into_inner().map_or(Ok(()), Err)
    }
}
