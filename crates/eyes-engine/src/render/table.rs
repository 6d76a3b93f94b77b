//! A table as compact text, and as a bar chart for a terminal.

use eyes_mask::{Masked, masked};

use super::Outcome;
use crate::formatting::{sanitize_line, truncate_line};
use crate::output::{Cell, Output};

/// A sum of decimals differs from the exact one after this many digits, as SQLite's shell also assumes.
const SIGNIFICANT_DIGITS: usize = 15;
const MAX_CHART_ROWS: usize = 200;
const MAX_LABEL_BYTES: usize = 60;
const MAX_HEADER_BYTES: usize = 8000;
const BAR_WIDTH: f64 = 40.0;
/// The end of a bar, by eighths of a character.
const PARTIAL_BLOCKS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

impl Outcome {
    /// Formats the column names and then each row on one line, with bars between the cells. If the rows cite source
    /// lines, `line` is written as `L12`, and joined with `file` into `app.log:L12`.
    pub(super) fn format_table(&self, columns: &[Masked], rows: &[Vec<Cell>]) -> Masked {
        let has_refs = !self.record.result.lines.is_empty();
        let line_column = find_builtin_column(columns, "line").filter(|_| has_refs);
        let file_column = find_builtin_column(columns, "file").filter(|column| {
            let is_source = matches!(rows.first().map(|row| &row[*column]), Some(Cell::Text(name)) if self.input.names.find_file(name).is_some());
            line_column.is_some() && is_source
        });
        let shown: Vec<usize> = (0..columns.len()).filter(|column| Some(*column) != file_column).collect();
        let mut text = Masked::join(
            shown.iter().map(|&column| match file_column {
                Some(file) if Some(column) == line_column => masked!("{}:{}", columns[file], columns[column]),
                _ => escape_text(&columns[column]),
            }),
            "|",
        );
        for row in rows {
            let cells = shown.iter().map(|&column| match (&row[column], file_column) {
                (Cell::Integer(line), Some(file)) if Some(column) == line_column => {
                    masked!("{}:L{}", format_cell(&row[file]), line)
                }
                (Cell::Integer(line), None) if Some(column) == line_column => masked!("L{}", line),
                (cell, _) => format_cell(cell),
            });
            text.push("\n").push(Masked::join(cells, "|"));
        }
        text
    }

    /// Returns the header and a bar chart, if the result is a short table of labels and counts.
    pub fn render_bar_chart(&self, shows_status: bool) -> Option<Masked> {
        let Output::Table { columns, rows } = &self.record.result.output else { return None };
        if columns.len() != 2 || !(2..=MAX_CHART_ROWS).contains(&rows.len()) || !self.record.result.lines.is_empty() {
            return None;
        }
        let mut chart = self.format_header(shows_status, MAX_HEADER_BYTES);
        chart.push(draw_bars(columns, rows)?);
        Some(chart)
    }
}

/// Returns the index of the built-in column `name`, which has an underscore if a field has taken its name.
fn find_builtin_column(columns: &[Masked], name: &str) -> Option<usize> {
    let underscored = columns.iter().position(|column| column.strip_prefix('_') == Some(name));
    underscored.or_else(|| columns.iter().position(|column| column.eq_ignore_ascii_case(name)))
}

/// Returns `None` unless the second cell of every row is a count.
fn draw_bars(columns: &[Masked], rows: &[Vec<Cell>]) -> Option<Masked> {
    let counts = rows.iter().map(|row| if let Cell::Integer(count @ 0..) = row[1] { Some(count) } else { None });
    let counts: Vec<i64> = counts.collect::<Option<_>>()?;
    let max_count = counts.iter().copied().max().filter(|count| *count > 0)?;
    let mut lines = vec![(sanitize_line(columns[0].as_masked_str()), sanitize_line(columns[1].as_masked_str()), 0)];
    for (row, count) in rows.iter().zip(counts) {
        let label = truncate_line(format_cell(&row[0]).as_masked_str(), MAX_LABEL_BYTES, 0);
        lines.push((label, masked!("{}", count), (count as f64 / max_count as f64 * BAR_WIDTH * 8.0).ceil() as usize));
    }
    let width = lines.iter().map(|(label, count, _)| label.chars().count() + count.chars().count()).max()?;
    let mut chart = Masked::default();
    for (label, count, eighths) in lines {
        let padding = repeat_text(" ", width + 2 - label.chars().count() - count.chars().count());
        let gap = if eighths > 0 { " " } else { "" };
        chart.push_line(masked!(
            "{}{}{}{}{}{}",
            label,
            padding,
            count,
            gap,
            repeat_text("█", eighths / 8),
            PARTIAL_BLOCKS[eighths % 8]
        ));
    }
    Some(chart)
}

fn repeat_text(text: &'static str, count: usize) -> Masked {
    Masked::join(std::iter::repeat_n(text, count), "")
}

fn format_cell(cell: &Cell) -> Masked {
    match cell {
        Cell::Null => "NULL".into(),
        Cell::Integer(number) => masked!("{}", number),
        Cell::Real(number) => {
            let rounded: f64 = format!("{number:.*e}", SIGNIFICANT_DIGITS - 1).parse().unwrap_or(*number);
            if rounded == 0.0 || (1e-6..1e18).contains(&rounded.abs()) {
                masked!("{}", rounded)
            } else {
                masked!("{:e}", rounded)
            }
        }
        Cell::Text(text) => escape_text(text),
    }
}

/// Writes `|` as `\|` and a line break as `\n`, so that a row is one line with a fixed number of cells.
fn escape_text(text: &Masked) -> Masked {
    let mut escaped = Masked::default();
    let mut start = 0;
    for (offset, found) in text.match_indices(['|', '\n']) {
        escaped.push(text.as_masked_str().slice(start..offset)).push(if found == "|" { "\\|" } else { "\\n" });
        start = offset + 1;
    }
    escaped.push(text.as_masked_str().slice(start..text.len()));
    sanitize_line(escaped.as_masked_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn renders_bars_proportional_to_counts() {
        let rows = [("GET", 80), ("POST", 3), ("PUT", 0)]
            .map(|(label, count)| vec![Cell::Text(label.into()), Cell::Integer(count)]);
        let expected = format!("method  n\nGET    80 {}\nPOST    3 █▌\nPUT     0\n", "█".repeat(40));
        assert_eq!(draw_bars(&["method".into(), "n".into()], &rows).unwrap().as_str(), expected);
    }

    #[test]
    fn omits_bars_for_non_count_column() {
        let rows = [vec![Cell::Integer(1), Cell::Real(0.5)], vec![Cell::Integer(2), Cell::Integer(3)]];
        assert_eq!(draw_bars(&["a".into(), "b".into()], &rows), None);
    }
}
