//! Cells that span rows in a table without vertical borders. Such a cell is centred vertically, so with an even number
//! of rows it is printed between two of them. Its text is moved to the first row that it spans.

use std::ops::Range;

use super::cells::{Cell, CellRow};

/// The maximum distance between the baselines of two adjacent table rows, in ems.
const MAX_ROW_PITCH: f32 = 3.0;
/// The minimum horizontal distance between a spanning cell and the cells of its rows, in ems.
const MIN_COLUMN_GAP: f32 = 1.0;

/// In a table of two columns, a wider cell, in ems, is taken for a line of prose or a formula.
const MAX_SINGLE_CELL_WIDTH: f32 = 8.0;

/// Moves each vertically centred cell to the first row that it spans, and removes the rows that this empties.
pub fn merge_spanning_cells(rows: &mut Vec<CellRow>) {
    let is_between: Vec<bool> = (0..rows.len()).map(|index| is_between_rows(rows, index)).collect();
    let mut start = 0;
    while let Some(index) = (start..rows.len()).find(|index| is_between[*index]) {
        let table = find_table(rows, &is_between, index, start);
        start = table.end;
        merge_spanning_cells_in_table(&mut rows[table.clone()], &is_between[table]);
    }
    rows.retain(|row| row.spans[0].table.is_some() || !row.cells.is_empty());
}

/// Returns the rows, from `min_row` on, of the table around row `index`, which lies between two of its rows.
fn find_table(rows: &[CellRow], is_between: &[bool], index: usize, min_row: usize) -> Range<usize> {
    let reference = &rows[index + 1];
    let is_member = |row: usize, neighbour: usize| {
        are_adjacent(&rows[row], &rows[neighbour]) && (is_between[row] || has_columns_of(&rows[row], reference))
    };
    let start = (min_row..index).rev().take_while(|row| is_member(*row, row + 1)).last().unwrap_or(index);
    let last = (index + 1..rows.len()).take_while(|row| is_member(*row, row - 1)).last().unwrap_or(index);
    start..last + 1
}

/// Whether `row` has a cell in each column of `reference`.
fn has_columns_of(row: &CellRow, reference: &CellRow) -> bool {
    let size = reference.spans[0].size;
    row.cells.len() >= reference.cells.len()
        && reference.cells.iter().all(|column| row.cells.iter().any(|cell| are_aligned(cell, column, size)))
}

/// Whether two cells share a left edge, a right edge or a centre, within the font `size`.
fn are_aligned(a: &Cell, b: &Cell, size: f32) -> bool {
    [a.x - b.x, a.end - b.end, (a.x + a.end - b.x - b.end) / 2.0].iter().any(|offset| offset.abs() < size)
}

fn merge_spanning_cells_in_table(rows: &mut [CellRow], is_between: &[bool]) {
    let mut columns: Vec<SpannedColumn> = Vec::new();
    for cell in rows.iter().zip(is_between).filter(|(_, is_between)| **is_between).flat_map(|(row, _)| &row.cells) {
        if !columns.iter().any(|column| column.overlaps_cell(cell)) {
            columns.push(SpannedColumn { x: cell.x, end: cell.end });
        }
    }
    for column in &columns {
        column.move_cells_up(rows, is_between);
    }
}

/// The horizontal extent of a column that has a spanning cell.
struct SpannedColumn {
    x: f32,
    end: f32,
}

impl SpannedColumn {
    fn overlaps_cell(&self, cell: &Cell) -> bool {
        cell.x < self.end && self.x < cell.end
    }

    /// Moves the cells of this column from top to bottom. Each spans as many free rows above it as below it.
    fn move_cells_up(&self, rows: &mut [CellRow], is_between: &[bool]) {
        let mut first_free = 0;
        for index in 0..rows.len() {
            let Some(position) =
                rows[index].cells.iter().position(|cell| self.overlaps_cell(cell) && !cell.text.is_empty())
            else {
                continue;
            };
            let above = self.list_spannable_rows(rows, is_between, index, (first_free..index).rev());
            let below = self.list_spannable_rows(rows, is_between, index, index + 1..rows.len());
            let count = above.len().min(below.len());
            if count == 0 {
                first_free = index + 1;
                continue;
            }
            let cell = rows[index].cells.remove(position);
            // The other spanned rows get an empty cell, so that their columns stay aligned.
            let own_row = (!is_between[index]).then_some(index);
            for row in above[..count - 1].iter().chain(&own_row).chain(&below[..count]) {
                insert_cell(&mut rows[*row], Cell { text: String::new(), ..cell });
            }
            insert_cell(&mut rows[above[count - 1]], cell);
            first_free = below[count - 1] + 1;
        }
    }

    /// Returns the leading `candidates` that continue the table from row `start` and have no cell in this column.
    fn list_spannable_rows(
        &self,
        rows: &[CellRow],
        is_between: &[bool],
        start: usize,
        candidates: impl Iterator<Item = usize>,
    ) -> Vec<usize> {
        let mut free = Vec::new();
        for index in candidates {
            let row = &rows[index];
            let previous = &rows[free.last().copied().unwrap_or(start)];
            if row.cells.iter().any(|cell| self.overlaps_cell(cell)) || !are_adjacent(previous, row) {
                break;
            }
            if !is_between[index] {
                free.push(index);
            }
        }
        free
    }
}

fn insert_cell(row: &mut CellRow, cell: Cell) {
    let position = row.cells.partition_point(|other| other.x < cell.x);
    row.cells.insert(position, cell);
}

fn are_adjacent(a: &CellRow, b: &CellRow) -> bool {
    let [a, b] = [a, b].map(|row| &row.spans[0]);
    a.table.is_none() && b.table.is_none() && (a.y - b.y).abs() <= MAX_ROW_PITCH * a.size
}

/// Whether row `index` lies midway between two adjacent, aligned rows, in columns that are empty in both.
fn is_between_rows(rows: &[CellRow], index: usize) -> bool {
    let Some([above, row, below]) = index.checked_sub(1).and_then(|first| rows.get(first..first + 3)) else {
        return false;
    };
    let size = row.spans[0].size;
    let upper_distance = row.spans[0].y - above.spans[0].y;
    let lower_distance = below.spans[0].y - row.spans[0].y;
    if row.spans[0].table.is_some()
        || !are_adjacent(above, below)
        || (upper_distance - lower_distance).abs() > 0.35 * size
    {
        return false;
    }
    // Unless the three rows overlap vertically, only a table with more columns than the middle row qualifies.
    let is_interleaved = upper_distance < size || above.cells.len().min(below.cells.len()) > row.cells.len();
    let gap = MIN_COLUMN_GAP * size;
    let mut neighbours = above.cells.iter().chain(&below.cells);
    is_interleaved
        && (above.cells.len() > 1
            || [above, row, below]
                .iter()
                .all(|row| row.cells.iter().all(|cell| cell.end - cell.x < MAX_SINGLE_CELL_WIDTH * size)))
        && above.cells.len() == below.cells.len()
        && has_columns_of(above, below)
        && neighbours.all(|other| row.cells.iter().all(|cell| cell.end + gap < other.x || other.end + gap < cell.x))
        && row
            .cells
            .iter()
            .any(|cell| cell.text.matches(char::is_alphanumeric).nth(1).is_some() && !cell.text.ends_with('='))
        && is_closer_than_row_pitch(rows, index)
}

/// Whether row `index` is closer to its neighbours than they are to the rows beyond. A group heading that has a row of
/// its own is not.
fn is_closer_than_row_pitch(rows: &[CellRow], index: usize) -> bool {
    let distance = rows[index].spans[0].y - rows[index - 1].spans[0].y;
    let above = index.checked_sub(2).map(|outer| rows[index - 1].spans[0].y - rows[outer].spans[0].y);
    let below = rows.get(index + 2).map(|outer| outer.spans[0].y - rows[index + 1].spans[0].y);
    distance < rows[index].spans[0].size || above.into_iter().chain(below).all(|pitch| distance < 0.7 * pitch)
}
