//! Rows to lines. Where a row is part of a table without borders, its cells are joined by ` | `.

use super::graphics::Direction;
use super::spans::{Span, WIDE_GAP};
use super::{Line, TextLayer, row_spans, words};

/// A gap of this many ems always separates cells; justification never stretches a space this far.
pub const CERTAIN_GAP: f32 = 3.0;
/// A gap of this many ems probably separates cells.
const LIKELY_GAP: f32 = 1.5;

/// A cell of a row, with its horizontal extent.
pub struct Cell {
    pub x: f32,
    pub end: f32,
    pub text: String,
}

/// A printed row, split into cells.
pub struct CellRow<'s> {
    pub spans: &'s [Span],
    pub cells: Vec<Cell>,
}

/// Appends one line per row of spans, and the lines of ruled tables, to `lines`.
pub fn write_rows(rows: &[&[Span]], layer: &mut TextLayer, lines: &mut Vec<Line>) {
    let mut cell_rows: Vec<_> =
        (0..rows.len()).map(|index| CellRow { spans: rows[index], cells: split_cells(rows, index, layer) }).collect();
    row_spans::merge_spanning_cells(&mut cell_rows);
    let mut rest = cell_rows.into_iter().peekable();
    while let Some(mut row) = rest.next() {
        if let Some(table) = row.spans[0].table {
            lines.append(&mut layer.tables[table]);
        } else if row.cells.len() == 1 {
            let size = row.spans.iter().max_by_key(|span| span.glyphs.len()).map_or(0.0, |span| span.size);
            lines.push(Line {
                size,
                baseline: get_baseline(row.spans, layer),
                ..Line::from_text(row.cells.swap_remove(0).text)
            });
        } else {
            let mut table = vec![row];
            table.extend(std::iter::from_fn(|| rest.next_if(|row| row.cells.len() > 1)));
            let columns = measure_columns(&table);
            lines.extend(table.into_iter().map(|row| Line {
                baseline: get_baseline(row.spans, layer),
                ..join_cells(align_to_columns(row.cells, &columns), layer)
            }));
        }
    }
}

fn get_baseline(row: &[Span], layer: &TextLayer) -> Option<f32> {
    (layer.glyphs[0].direction == Direction::RIGHT).then_some(row[0].y)
}

/// One line for the cells of a row, which are given from left to right.
pub fn join_cells(mut cells: Vec<String>, layer: &TextLayer) -> Line {
    if layer.is_right_to_left {
        cells.reverse();
    }
    Line::from_text(cells.join(" | "))
}

fn split_cells(rows: &[&[Span]], index: usize, layer: &TextLayer) -> Vec<Cell> {
    let row = rows[index];
    let mut cells = Vec::new();
    let mut first = 0;
    let mut end = f32::MIN;
    for (position, span) in row.iter().enumerate().filter(|(_, span)| span.table.is_none()) {
        end = end.max(span.end);
        let ends_cell = row.get(position + 1).is_none_or(|next| {
            !is_prefix_span(row, position, layer) && is_cell_boundary(end, next, span.size.max(next.size), rows, index)
        });
        if ends_cell {
            cells.push(Cell { x: row[first].x, end, text: words::extract_text(&row[first..=position], layer.glyphs) });
            first = position + 1;
        }
    }
    cells
}

/// Whether the span is a bullet, a list or section number, a label or a currency sign, and so belongs to the next.
fn is_prefix_span(row: &[Span], position: usize, layer: &TextLayer) -> bool {
    let glyphs = &layer.glyphs[row[position].glyphs.clone()];
    let last = glyphs[glyphs.len() - 1].character;
    let is_near = row[position + 1].x - row[position].end < CERTAIN_GAP * row[position].size;
    let is_number = glyphs.len() <= 8 && (matches!(last, '.' | ')' | ']') || last.is_ascii_digit());
    let is_bullet = glyphs.len() == 1 && (!last.is_alphanumeric() || last == 'o');
    let starts_text = || !layer.glyphs[row[position + 1].glyphs.start].character.is_numeric();
    glyphs.len() == 1 && matches!(last, '$' | '£' | '¥')
        || row.len() == 2 && (last == ':' || is_near && (is_bullet || is_number && starts_text()))
}

/// Whether the gap before `next` separates cells. A moderate gap must recur, aligned, in nearby rows.
fn is_cell_boundary(gap_start: f32, next: &Span, size: f32, rows: &[&[Span]], index: usize) -> bool {
    let gap = (next.x - gap_start) / size;
    if !(WIDE_GAP..CERTAIN_GAP).contains(&gap) {
        return gap >= CERTAIN_GAP;
    }
    let nearby = (index.saturating_sub(3)..rows.len().min(index + 4)).filter(|other| *other != index);
    nearby.filter(|other| has_aligned_gap(gap_start, next, size, rows[*other])).count()
        >= if gap > LIKELY_GAP { 1 } else { 2 }
}

/// The reach of each column, as the fullest rows show it.
fn measure_columns(table: &[CellRow]) -> Vec<(f32, f32)> {
    let count = table.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    let mut columns = vec![(f32::MAX, f32::MIN); count];
    for (column, cell) in
        table.iter().filter(|row| row.cells.len() == count).flat_map(|row| row.cells.iter().enumerate())
    {
        columns[column] = (columns[column].0.min(cell.x), columns[column].1.max(cell.end));
    }
    let are_distinct = columns.windows(2).all(|pair| pair[0].1 < pair[1].0);
    if are_distinct { columns } else { Vec::new() }
}

fn align_to_columns(cells: Vec<Cell>, columns: &[(f32, f32)]) -> Vec<String> {
    let column_indexes: Option<Vec<usize>> = cells.iter().map(|cell| find_cell_column(columns, cell)).collect();
    let Some(column_indexes) = column_indexes.filter(|column_indexes| column_indexes.is_sorted_by(|a, b| a < b)) else {
        return cells.into_iter().map(|cell| cell.text).collect();
    };
    let mut texts = vec![String::new(); columns.len()];
    for (cell, column) in cells.into_iter().zip(column_indexes) {
        texts[column] = cell.text;
    }
    texts
}

/// Whether `row` also has a gap at `gap_start`, followed by text that is aligned with `next`.
fn has_aligned_gap(gap_start: f32, next: &Span, size: f32, row: &[Span]) -> bool {
    let (before, after) = row.split_at(row.partition_point(|span| span.x < gap_start));
    before.last().zip(after.first()).is_some_and(|(before, after)| {
        let start = after.x - next.x;
        let end = after.end - next.end;
        after.x.min(next.x) - before.end.max(gap_start) > 0.5 * size
            && [start, end, (start + end) / 2.0].iter().any(|shift| shift.abs() < 0.3 * size)
    })
}

fn find_cell_column(columns: &[(f32, f32)], cell: &Cell) -> Option<usize> {
    let column = columns.partition_point(|(_, end)| *end <= cell.x);
    columns.get(column).filter(|(x, _)| *x < cell.end).map(|_| column)
}
