//! The rows of a scan kept in memory, for the inner loop of a join or a correlated subquery.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::FixedState;
use rusqlite::types::ValueRef;

use crate::batch::Batch;

/// The position of a cached row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct RowPosition {
    pub batch: u32,
    pub row: u32,
}

pub struct RowCache {
    pub batches: Vec<Arc<Batch>>,
    /// Every row with the hash of its key, ordered by hash and then by position. Without a key, all hashes are 0.
    pub rows: Vec<(u64, RowPosition)>,
}

impl RowCache {
    /// Indexes `batches`, whose rows have `width` cells, by the cell at `key_position`.
    pub fn new(batches: Vec<Arc<Batch>>, width: usize, key_position: Option<usize>) -> Self {
        let mut rows = Vec::with_capacity(batches.iter().map(|batch| batch.row_ids.len()).sum());
        for (batch_index, batch) in batches.iter().enumerate() {
            rows.extend((0..batch.row_ids.len()).map(|row| {
                let hash = key_position
                    .map_or(0, |position| hash_key(batch.resolve_cell(batch.cells[row * width + position])));
                (hash, RowPosition { batch: batch_index as u32, row: row as u32 })
            }));
        }
        rows.sort_unstable();
        Self { batches, rows }
    }

    /// Returns the range of `rows` whose key may equal `key`, or all rows if there is no key.
    pub fn find_rows(&self, key: Option<ValueRef<'_>>) -> std::ops::Range<usize> {
        match key {
            None => 0..self.rows.len(),
            Some(ValueRef::Null) => 0..0,
            Some(key) => {
                let hash = hash_key(key);
                self.rows.partition_point(|(own, _)| *own < hash)..self.rows.partition_point(|(own, _)| *own <= hash)
            }
        }
    }
}

/// Hashes a key so that values which SQLite may convert to each other, such as `'7'`, `7` and `7.0`, collide.
fn hash_key(key: ValueRef<'_>) -> u64 {
    let number = match key {
        ValueRef::Null => return 0,
        ValueRef::Integer(integer) => integer as f64,
        ValueRef::Real(real) => real,
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
            match str::from_utf8(bytes).ok().and_then(|text| text.trim().parse().ok()) {
                Some(number) => number,
                None => return FixedState::default().hash_one(bytes),
            }
        }
    };
    // Adding zero turns -0.0 into 0.0.
    FixedState::default().hash_one((number + 0.0).to_bits())
}
