//! Sorts the rows of a scan by hashing their keys.
//!
//! SQLite implements `GROUP BY` by sorting every row on one thread, after the scan has ended. Here the rows are hashed
//! while the scan runs, and only the distinct keys are sorted. If a statement reads only the columns that it groups by,
//! as a count does, equal rows are interchangeable, so only their number is kept.

use std::cmp::Ordering;

use foldhash::HashMap;
use jiff::tz::TimeZone;
use rusqlite::types::ValueRef;

use crate::batch::{Batch, Cell};
use crate::collation::Collation;

/// What a distinct key costs besides its cells and its encoding: the entry of the hash table and the count.
const BYTES_PER_KEY: usize = 80;

/// A column by which rows are sorted.
#[derive(Debug, Clone, Copy)]
pub struct SortTerm {
    /// The index of its cell in a row of the scan.
    pub position: usize,
    pub collation: Collation,
    pub is_descending: bool,
}

/// Where the cell at some position of a row is kept.
#[derive(Clone, Copy)]
enum CellSlot {
    Key(usize),
    Payload(usize),
}

/// The rows seen so far, each split into its key and its payload, which is the rest of its cells.
pub struct RowGrouper {
    rows: GroupedRows,
    terms: Vec<SortTerm>,
    payload_positions: Vec<usize>,
    key_indexes: HashMap<Box<[u8]>, u32>,
}

/// The rows of a scan in sorted order. Rows with equal keys keep the order of the input.
pub struct GroupedRows {
    /// By position.
    slots: Vec<CellSlot>,
    key_width: usize,
    payload_width: usize,
    /// The cells of each distinct key.
    keys: Batch,
    /// The number of rows with each key.
    row_counts: Vec<u64>,
    /// The payload of each row.
    payloads: Batch,
    /// The index of each row's key. It is empty if there is no payload.
    row_keys: Vec<u32>,
    /// The indexes of the rows in sorted order or, if there is no payload, those of the keys.
    order: Vec<u32>,
}

/// A position in [`GroupedRows`]. The default is before the first row.
#[derive(Default)]
pub struct GroupedPosition {
    /// The next index into `order`.
    next_index: usize,
    /// How many more times the current row is repeated.
    repeat_count: u64,
    key: usize,
    row: usize,
}

impl RowGrouper {
    /// Creates a grouper for rows of `width` cells.
    pub fn new(terms: &[SortTerm], width: usize) -> Self {
        let mut payload_positions = Vec::new();
        let mut slots = Vec::new();
        for position in 0..width {
            let key_index = terms.iter().position(|term| term.position == position);
            slots.push(key_index.map_or(CellSlot::Payload(payload_positions.len()), CellSlot::Key));
            payload_positions.extend(key_index.is_none().then_some(position));
        }
        let rows = GroupedRows {
            slots,
            key_width: terms.len(),
            payload_width: payload_positions.len(),
            keys: Batch::default(),
            row_counts: Vec::new(),
            payloads: Batch::default(),
            row_keys: Vec::new(),
            order: Vec::new(),
        };
        Self { rows, terms: terms.to_vec(), payload_positions, key_indexes: HashMap::default() }
    }

    /// Assigns the rows of `batch` to groups by their key.
    pub fn add_batch(&mut self, batch: &Batch) {
        let mut encoded_key = Vec::new();
        for cells in batch.cells.chunks_exact(self.rows.slots.len()) {
            encoded_key.clear();
            self.terms.iter().for_each(|term| encode_value(batch.resolve_cell(cells[term.position]), &mut encoded_key));
            let key = match self.key_indexes.get(&encoded_key[..]) {
                Some(key) => *key,
                None => self.add_key(&encoded_key, batch, cells),
            };
            self.rows.row_counts[key as usize] += 1;
            if !self.payload_positions.is_empty() {
                self.rows.row_keys.push(key);
                self.payload_positions
                    .iter()
                    .for_each(|position| self.rows.payloads.copy_cell(batch, cells[*position]));
            }
        }
    }

    fn add_key(&mut self, encoded_key: &[u8], batch: &Batch, cells: &[Cell]) -> u32 {
        let key = self.rows.row_counts.len() as u32;
        self.key_indexes.insert(encoded_key.into(), key);
        self.rows.row_counts.push(0);
        self.terms.iter().for_each(|term| self.rows.keys.copy_cell(batch, cells[term.position]));
        key
    }

    /// Returns an estimate of the memory that the rows and the keys take.
    pub fn measure_bytes(&self) -> usize {
        self.rows.measure_bytes() + self.rows.keys.measure_bytes() + self.key_indexes.len() * BYTES_PER_KEY
    }

    /// Sorts the rows. `zone` is that of the collation for times.
    pub fn finish(mut self, zone: &TimeZone) -> GroupedRows {
        self.key_indexes = HashMap::default();
        let mut sorted_keys: Vec<u32> = (0..self.rows.row_counts.len() as u32).collect();
        sorted_keys.sort_by(|left, right| self.compare_keys(*left, *right, zone));
        let order = if self.payload_positions.is_empty() { sorted_keys } else { self.sort_rows(&sorted_keys, zone) };
        GroupedRows { order, ..self.rows }
    }

    /// Returns the indexes of the rows, by a counting sort. Keys that a collation makes equal share a bucket.
    fn sort_rows(&self, sorted_keys: &[u32], zone: &TimeZone) -> Vec<u32> {
        let mut key_buckets = vec![0; sorted_keys.len()];
        let mut bucket_offsets = Vec::new();
        let mut row_count = 0;
        for equal_keys in sorted_keys.chunk_by(|left, right| self.compare_keys(*left, *right, zone).is_eq()) {
            equal_keys.iter().for_each(|key| key_buckets[*key as usize] = bucket_offsets.len());
            bucket_offsets.push(row_count);
            row_count += equal_keys.iter().map(|key| self.rows.row_counts[*key as usize] as usize).sum::<usize>();
        }
        let mut order = vec![0; row_count];
        for (row, key) in (0..).zip(&self.rows.row_keys) {
            let offset = &mut bucket_offsets[key_buckets[*key as usize]];
            order[*offset] = row;
            *offset += 1;
        }
        order
    }

    fn compare_keys(&self, left: u32, right: u32, zone: &TimeZone) -> Ordering {
        let mut orders = self.terms.iter().enumerate().map(|(index, term)| {
            let [left, right] = [left, right].map(|key| self.rows.get_key_value(key as usize, index));
            let order = compare_values(left, right, term.collation, zone);
            if term.is_descending { order.reverse() } else { order }
        });
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }
}

impl GroupedRows {
    /// Returns the size of the rows once they are sorted.
    pub fn measure_bytes(&self) -> usize {
        let index_bytes = 2 * size_of_val(&self.row_keys[..]) + 2 * size_of_val(&self.row_counts[..]);
        self.keys.measure_bytes() + self.payloads.measure_bytes() + index_bytes
    }

    /// Moves `position` to the next row, and returns whether there is one.
    #[inline]
    pub fn advance_position(&self, position: &mut GroupedPosition) -> bool {
        if position.repeat_count > 0 {
            position.repeat_count -= 1;
            return true;
        }
        let Some(&index) = self.order.get(position.next_index) else { return false };
        position.next_index += 1;
        if self.payload_width == 0 {
            position.key = index as usize;
            position.repeat_count = self.row_counts[position.key] - 1;
        } else {
            position.row = index as usize;
            position.key = self.row_keys[position.row] as usize;
        }
        true
    }

    /// Returns the cell at `cell_position` of the row at `position`.
    #[inline]
    pub fn get_value(&self, position: &GroupedPosition, cell_position: usize) -> ValueRef<'_> {
        match self.slots[cell_position] {
            CellSlot::Key(index) => self.get_key_value(position.key, index),
            CellSlot::Payload(index) => {
                self.payloads.resolve_cell(self.payloads.cells[position.row * self.payload_width + index])
            }
        }
    }

    fn get_key_value(&self, key: usize, index: usize) -> ValueRef<'_> {
        self.keys.resolve_cell(self.keys.cells[key * self.key_width + index])
    }
}

fn encode_value(value: ValueRef<'_>, key: &mut Vec<u8>) {
    let (tag, number, bytes) = match value {
        ValueRef::Null => (0, 0, &[][..]),
        ValueRef::Integer(integer) => (1, integer as u64, &[][..]),
        ValueRef::Real(real) => (2, real.to_bits(), &[][..]),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => (3, bytes.len() as u64, bytes),
    };
    key.push(tag);
    key.extend_from_slice(&number.to_le_bytes());
    key.extend_from_slice(bytes);
}

/// Orders the values of one column as SQLite does: `NULL`, then numbers, then text.
fn compare_values(left: ValueRef<'_>, right: ValueRef<'_>, collation: Collation, zone: &TimeZone) -> Ordering {
    match (left, right) {
        (ValueRef::Integer(left), ValueRef::Integer(right)) => left.cmp(&right),
        (ValueRef::Real(left), ValueRef::Real(right)) => left.partial_cmp(&right).unwrap_or(Ordering::Equal),
        (ValueRef::Integer(left), ValueRef::Real(right)) => compare_integer(left, right),
        (ValueRef::Real(left), ValueRef::Integer(right)) => compare_integer(right, left).reverse(),
        (ValueRef::Text(left), ValueRef::Text(right)) if collation == Collation::Binary => left.cmp(right),
        (ValueRef::Text(_), ValueRef::Text(_)) => {
            collation.compare_texts(left.as_str().unwrap_or_default(), right.as_str().unwrap_or_default(), zone)
        }
        _ => get_type_rank(left).cmp(&get_type_rank(right)),
    }
}

fn get_type_rank(value: ValueRef<'_>) -> u8 {
    match value {
        ValueRef::Null => 0,
        ValueRef::Integer(_) | ValueRef::Real(_) => 1,
        ValueRef::Text(_) | ValueRef::Blob(_) => 2,
    }
}

/// Compares exactly, also where `integer` has more digits than a float.
fn compare_integer(integer: i64, real: f64) -> Ordering {
    (integer as f64).partial_cmp(&real).unwrap_or(Ordering::Equal).then(i128::from(integer).cmp(&(real as i128)))
}
