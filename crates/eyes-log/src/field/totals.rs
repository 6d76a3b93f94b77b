//! Finds the rows of totals that their label does not identify, by adding up the rows above them.

use std::collections::BTreeSet;

use eyes_text::{Ref, Scan, Selection};

use crate::field::notation::Convention;
use crate::field::quantity::Quantity;
use crate::field::rows::walk_rows;
use crate::record::cells::Cell;
use crate::record::columns::{Columns, RowKind};
use crate::record::summary_row::TotalLabel;

/// A total of amounts that are rounded to cents may differ from their sum by this much.
const ROUNDING_TOLERANCE: f64 = 0.0101;

/// The rows of one table that were checked against the sums of their columns.
#[derive(Debug, Clone, Default)]
pub struct TotalRows {
    /// The first lines of the rows that hold the sums of other rows.
    pub lines: BTreeSet<u64>,
    /// The line of the last row, if it resembles a row of totals and the sums do not confirm that.
    pub unconfirmed_line: Option<u64>,
}

/// The sums of some rows, by column.
#[derive(Clone, Default)]
struct ColumnSums(Vec<ColumnSum>);

#[derive(Clone, Copy, Default)]
struct ColumnSum {
    /// With a decimal point, and with a decimal comma.
    readings: [f64; 2],
    nonzero_count: u64,
}

/// Consecutive ordinary rows, or one row that may hold totals.
struct Segment {
    sums: ColumnSums,
    candidate: Option<(u64, TotalLabel)>,
}

#[derive(Default)]
struct BlockSegments {
    segments: Vec<Segment>,
    cells: Vec<Cell>,
}

/// Checks the segments of a table in order.
#[derive(Default)]
struct TotalChecker {
    table_sums: ColumnSums,
    /// The sums of the rows since the last row of totals.
    section_sums: ColumnSums,
    /// The line of the latest row, if it has no label and holds the sums. It counts only as the last row, or above a
    /// row of totals.
    unlabelled_line: Option<u64>,
    found: TotalRows,
}

/// Reads the rows in `lines`, which belong to one table with these `columns`, and returns its rows of totals.
pub fn find_total_rows<S: Scan>(input: &S, lines: &Selection, columns: &Columns) -> Result<TotalRows, S::Error> {
    let mut checker = TotalChecker::default();
    walk_rows(
        input,
        lines,
        columns,
        |block: &mut BlockSegments, lines, text| block.add_row(columns, lines, text),
        |block| block.segments.iter().for_each(|segment| checker.add_segment(segment)),
    )?;
    checker.found.lines.extend(checker.unlabelled_line);
    tracing::debug!(found = ?checker.found, "checked the possible rows of totals");
    Ok(checker.found)
}

impl BlockSegments {
    fn add_row(&mut self, columns: &Columns, lines: Ref, text: &str) {
        if columns.split_row(text, &mut self.cells) != RowKind::Data {
            return;
        }
        let candidate = columns.find_total_label(text, &self.cells).map(|label| (lines.first, label));
        if candidate.is_some() || self.segments.last().is_none_or(|last| last.candidate.is_some()) {
            let sums = ColumnSums(vec![ColumnSum::default(); columns.names().len()]);
            self.segments.push(Segment { sums, candidate });
        }
        let segment = self.segments.last_mut().expect("a segment was pushed if there was none");
        for (sum, cell) in segment.sums.0.iter_mut().zip(&self.cells) {
            let parsed = Quantity::parse(&text[cell.range.clone()]);
            let readings = [Convention::American, Convention::European]
                .map(|convention| parsed.resolve_value(Some(convention)).map_or(0.0, Quantity::to_base_unit));
            sum.add(ColumnSum { readings, nonzero_count: u64::from(readings[0] != 0.0) });
        }
    }
}

impl TotalChecker {
    fn add_segment(&mut self, segment: &Segment) {
        self.found.unconfirmed_line = None;
        let unlabelled_line = self.unlabelled_line.take();
        if let Some((line, label)) = segment.candidate {
            // `West Total` may follow a single row. `Total Wine` may equal the row above it, and the id 3 is 1 + 2.
            let min_row_count = match label {
                TotalLabel::EndsWithWord => 1,
                TotalLabel::LoneNumber => 3,
                _ => 2,
            };
            let has_label = !matches!(label, TotalLabel::Blank | TotalLabel::LoneNumber);
            let match_count = (self.table_sums.count_matches(&segment.sums, min_row_count))
                .max(self.section_sums.count_matches(&segment.sums, min_row_count));
            let number_count = segment.sums.0.iter().filter(|sum| sum.nonzero_count > 0).count();
            let is_total = label == TotalLabel::Certain || match_count * 2 > number_count;
            if is_total && has_label {
                self.found.lines.extend(unlabelled_line.into_iter().chain([line]));
                self.section_sums = ColumnSums::default();
                return;
            }
            let is_similar = match_count > 0 || has_label && number_count > 0;
            self.unlabelled_line = is_total.then_some(line);
            self.found.unconfirmed_line = (is_similar && !is_total).then_some(line);
        }
        self.table_sums.add(&segment.sums);
        self.section_sums.add(&segment.sums);
    }
}

impl ColumnSums {
    fn add(&mut self, other: &Self) {
        self.0.resize(other.0.len(), ColumnSum::default());
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| own.add(*other));
    }

    /// Returns the number of columns in which `row` holds the sum of at least `min_row_count` numbers.
    fn count_matches(&self, row: &Self, min_row_count: u64) -> usize {
        let pairs = self.0.iter().zip(&row.0);
        pairs
            .filter(|(sum, cell)| sum.nonzero_count >= min_row_count && cell.nonzero_count > 0 && sum.equals(**cell))
            .count()
    }
}

impl ColumnSum {
    fn add(&mut self, other: Self) {
        self.readings = [self.readings[0] + other.readings[0], self.readings[1] + other.readings[1]];
        self.nonzero_count += other.nonzero_count;
    }

    fn equals(self, other: Self) -> bool {
        self.readings.into_iter().zip(other.readings).any(|(own, other)| {
            let tolerance = ROUNDING_TOLERANCE.min(other.abs() * 1e-3) + other.abs() * 1e-12;
            (own - other).abs() <= tolerance
        })
    }
}
