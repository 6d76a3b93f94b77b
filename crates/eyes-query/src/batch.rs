//! Decoded rows, as the scanning threads hand them to SQLite.

use std::collections::{BTreeMap, BTreeSet};

use eyes_log::field::Value;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use rusqlite::types::ValueRef;

/// A value of a [`Batch`]. Text is a range of the batch's buffer.
#[derive(Debug, Clone, Copy)]
pub enum Cell {
    Null,
    Integer(i64),
    Real(f64),
    Text { start: u32, end: u32 },
}

/// The rows of one block that passed the scan's filters.
#[derive(Debug, Default)]
pub struct Batch {
    pub row_ids: Vec<i64>,
    /// Row by row, one cell for each column of the scan.
    pub cells: Vec<Cell>,
    pub text: String,
    pub diagnostics: ScanDiagnostics,
}

/// What a scan met that the header must report.
#[derive(Debug, Clone, Default)]
pub struct ScanDiagnostics {
    /// The rows of a table whose cells do not match its header: their number, and the first one's line.
    pub malformed_rows: Option<(u64, u64)>,
    /// The rows of a table that hold the totals of other rows, likewise.
    pub total_rows: Option<(u64, u64)>,
    /// The indexes of the parts that have not been added up, and have a selected row that may hold totals.
    pub unchecked_parts: BTreeSet<usize>,
    /// The line of a selected row that resembles a row of totals, although the sums do not confirm it.
    pub unconfirmed_total_line: Option<u64>,
    /// By column index.
    pub columns: BTreeMap<usize, ColumnFindings>,
}

#[derive(Debug, Clone, Default)]
pub struct ColumnFindings {
    /// The number of values that are not of the column's type. For `time`, of records with no timestamp.
    pub unparsed_count: u64,
    pub first_unparsed: String,
    /// The number of records in which the name matches several JSON paths.
    pub multi_valued_count: u64,
    pub depends_on_sample: bool,
    pub currencies: BTreeSet<&'static str>,
}

impl Batch {
    /// Returns the memory that the row ids, the cells and their text take.
    pub fn measure_bytes(&self) -> usize {
        size_of_val(&self.row_ids[..]) + size_of_val(&self.cells[..]) + self.text.len()
    }

    /// Returns the value of `cell`, whose text is borrowed from this batch.
    #[inline]
    pub fn resolve_cell(&self, cell: Cell) -> ValueRef<'_> {
        match cell {
            Cell::Null => ValueRef::Null,
            Cell::Integer(integer) => ValueRef::Integer(integer),
            Cell::Real(real) => ValueRef::Real(real),
            Cell::Text { start, end } => ValueRef::Text(&self.text.as_bytes()[start as usize..end as usize]),
        }
    }

    /// Appends a copy of a `cell` of `source`.
    #[inline]
    pub fn copy_cell(&mut self, source: &Self, cell: Cell) {
        let copy = match cell {
            Cell::Text { start, end } => self.push_text(&source.text[start as usize..end as usize]),
            cell => cell,
        };
        self.cells.push(copy);
    }

    /// Stores `text`, and returns the cell that refers to it.
    #[inline]
    pub fn push_text(&mut self, text: &str) -> Cell {
        let start = self.text.len() as u32;
        self.text.push_str(text);
        Cell::Text { start, end: self.text.len() as u32 }
    }

    /// Converts `value` to a cell, and stores any text that it needs. `zone` applies to a time.
    #[inline]
    pub fn push_value(&mut self, value: &Value<'_>, zone: &TimeZone) -> Cell {
        match value {
            Value::Null => Cell::Null,
            Value::Integer(integer) => Cell::Integer(*integer),
            Value::Real(real) => Cell::Real(*real),
            Value::Text(text) => self.push_text(text),
            Value::Date(date) => self.push_datetime(date.to_datetime(zone), true, date.has_time()),
        }
    }

    /// Appends `datetime` in ISO 8601, with milliseconds if it has any.
    pub fn push_datetime(&mut self, datetime: DateTime, has_date: bool, has_time: bool) -> Cell {
        let start = self.text.len() as u32;
        if has_date {
            self.push_digits("", datetime.year(), 4);
            self.push_digits("-", datetime.month().into(), 2);
            self.push_digits("-", datetime.day().into(), 2);
        }
        if has_time {
            self.push_digits(if has_date { "T" } else { "" }, datetime.hour().into(), 2);
            self.push_digits(":", datetime.minute().into(), 2);
            self.push_digits(":", datetime.second().into(), 2);
            if datetime.millisecond() > 0 {
                self.push_digits(".", datetime.millisecond(), 3);
            }
        }
        Cell::Text { start, end: self.text.len() as u32 }
    }

    /// Appends `prefix` and the last `width` digits of `number`. `write!` would dominate the cost of a time column.
    #[inline(always)]
    fn push_digits(&mut self, prefix: &str, number: i16, width: usize) {
        self.text.push_str(prefix);
        for divisor in &[1000, 100, 10, 1][4 - width..] {
            self.text.push(char::from(b'0' + (number.unsigned_abs() / divisor % 10) as u8));
        }
    }
}

impl ScanDiagnostics {
    /// Adds the findings of a later batch of the same scan.
    pub fn add(&mut self, later: &Self) {
        self.merge_counts_with(later, |own, other| own + other);
    }

    /// Adds the findings of another scan, which may have read the same rows.
    pub fn merge_max_counts(&mut self, other: &Self) {
        self.merge_counts_with(other, u64::max);
    }

    fn merge_counts_with(&mut self, other: &Self, combine_counts: fn(u64, u64) -> u64) {
        for (own, other) in [(&mut self.malformed_rows, other.malformed_rows), (&mut self.total_rows, other.total_rows)]
        {
            if let Some((count, line)) = other {
                let (own_count, _) = own.get_or_insert((0, line));
                *own_count = combine_counts(*own_count, count);
            }
        }
        self.unchecked_parts.extend(&other.unchecked_parts);
        self.unconfirmed_total_line = self.unconfirmed_total_line.or(other.unconfirmed_total_line);
        for (index, other) in &other.columns {
            let own = self.columns.entry(*index).or_default();
            if own.unparsed_count == 0 {
                own.first_unparsed.clone_from(&other.first_unparsed);
            }
            own.unparsed_count = combine_counts(own.unparsed_count, other.unparsed_count);
            own.multi_valued_count = combine_counts(own.multi_valued_count, other.multi_valued_count);
            own.depends_on_sample |= other.depends_on_sample;
            own.currencies.extend(&other.currencies);
        }
    }
}
