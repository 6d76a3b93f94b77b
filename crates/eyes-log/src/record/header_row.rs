//! Finds the delimiter and the header row of a table, below any title, metadata or `sep=` rows.

use eyes_text::to_ascii_forms;

use crate::lexer::unit::Unit;
use crate::record::cells::Dialect;
use crate::record::summary_row::{is_footer, is_rule};
use crate::record::units_row::{is_units_row, parse_unit};

/// In order of preference when several split the rows equally well: commas also occur in numbers and prose.
const DELIMITERS: [u8; 4] = *b"\t;|,";
/// The header is one of this many first non-empty rows.
const MAX_HEADER_INDEX: usize = 40;
/// The number of rows below a header candidate that it is checked against.
const BODY_ROW_COUNT: usize = 40;
const MAX_NAME_BYTES: usize = 80;

pub(super) struct HeaderRow {
    pub names: Vec<String>,
    pub dialect: Dialect,
    /// The text of the header row, of the rows above it, and of a row of units below it.
    pub non_data_rows: Vec<String>,
    /// By column, the unit that a row of units gives. It is empty if there is no such row.
    pub units: Vec<Option<Unit>>,
}

/// A non-empty row of the sample.
struct Row<'a> {
    text: &'a str,
    cells: Vec<&'a str>,
    has_quotes: bool,
    follows_empty_row: bool,
}

/// Detects a header in a file of unknown type. A log or prose must not pass for a table.
pub(super) fn detect_header_row(sample: &str) -> Option<HeaderRow> {
    find_best_header(sample, &list_dialects(sample), false)
}

/// Detects the header of a file that is known to be a table, in `dialect` if that is known too.
pub(super) fn detect_table_header(sample: &str, dialect: Option<Dialect>) -> HeaderRow {
    let dialects = dialect.map_or_else(|| list_dialects(sample), |dialect| vec![dialect]);
    find_best_header(sample, &dialects, true).unwrap_or_else(|| guess_header(sample, &dialects))
}

/// Detects a header as version 1 did: on the first line, with rows of the same cell count below it.
pub(super) fn detect_v1_header(sample: &str) -> Option<HeaderRow> {
    b",\t;".iter().copied().map(Dialect::Delimited).find_map(|dialect| {
        let rows = split_rows(sample, dialect);
        let (header, rest) = rows.split_first().filter(|(header, _)| !header.follows_empty_row)?;
        let has_names = header.cells.iter().all(|name| {
            name.starts_with(|c: char| c.is_alphabetic() || c == '@' || c == '_')
                && name.len() <= 40
                && !name.contains([':', '=', '\n'])
        });
        let body: Vec<&Row<'_>> = rest.iter().filter(|row| !row.text.starts_with('#')).take(20).collect();
        let exact_count = body.iter().filter(|row| row.cells.len() == header.cells.len()).count();
        let row_count = body.len() + body.iter().filter(|row| row.follows_empty_row).count();
        let is_table = header.cells.len() >= 2 && has_names && exact_count * 4 > row_count * 3;
        (is_table && !header.shares_cell_with(body[0]))
            .then(|| HeaderRow { non_data_rows: vec![header.text.to_owned()], ..build_header(&rows, 0, dialect) })
    })
}

/// Returns the dialect that Excel's `sep=;` line declares, or else all dialects.
fn list_dialects(sample: &str) -> Vec<Dialect> {
    let first_line = sample.lines().next().unwrap_or("").trim_matches('"').to_ascii_lowercase();
    match first_line.strip_prefix("sep=").map(str::as_bytes) {
        Some(&[delimiter, ..]) if delimiter.is_ascii_punctuation() || delimiter == b'\t' => {
            vec![Dialect::Delimited(delimiter)]
        }
        _ => DELIMITERS.map(Dialect::Delimited).into(),
    }
}

fn find_best_header(sample: &str, dialects: &[Dialect], is_declared: bool) -> Option<HeaderRow> {
    let headers = dialects.iter().filter_map(|&dialect| {
        let mut rows = split_rows(sample, dialect);
        if has_unnamed_message_column(&rows) {
            rows[0].cells.push("Message");
        }
        let index = find_header_index(&rows, is_declared)?;
        Some(build_header(&rows, index, dialect))
    });
    headers.min_by_key(|header| std::cmp::Reverse(header.names.len()))
}

/// Whether each row ends with a quoted text for which the first row has no name, as in an export of Windows events.
fn has_unnamed_message_column(rows: &[Row<'_>]) -> bool {
    let Some((header, body)) = rows.split_first() else { return false };
    let body = &body[..body.len().min(BODY_ROW_COUNT)];
    // R puts its unnamed column first, and quotes it.
    let has_message = |row: &&Row<'_>| row.cells.len() == header.cells.len() + 1 && !row.text.starts_with('"');
    let rows_with_message: Vec<&Row<'_>> = body.iter().filter(has_message).collect();
    header.cells.len() >= 3
        && rows_with_message.len() * 10 >= body.len() * 9
        && rows_with_message.iter().any(|row| row.text.trim_end().ends_with('"'))
        && header.has_only_names(false)
        && has_typed_column(header, &rows_with_message)
}

fn find_header_index(rows: &[Row<'_>], is_declared: bool) -> Option<usize> {
    (0..rows.len().min(MAX_HEADER_INDEX)).find(|&index| {
        let header = &rows[index];
        // Rows of the same shape above a candidate show that the table has no header.
        let full_rows_above =
            rows[..index].iter().filter(|row| row.count_filled_cells() >= header.cells.len().max(3)).count();
        full_rows_above < 3
            && header.has_only_names(is_declared)
            && is_header_consistent_with_body(header, &list_body(rows, index), is_declared, index == 0)
            && !is_preamble_row(rows, index)
    })
}

fn list_body<'a>(rows: &'a [Row<'a>], header_index: usize) -> Vec<&'a Row<'a>> {
    let header = &rows[header_index];
    let body = rows[header_index + 1..].iter().filter(|row| !row.text.starts_with("# ") && row.text != header.text);
    body.filter(|row| !is_rule(row.text) && !is_footer(row.text)).take(BODY_ROW_COUNT).collect()
}

fn is_header_consistent_with_body(header: &Row<'_>, body: &[&Row<'_>], is_declared: bool, is_first_row: bool) -> bool {
    let Some(first_row) = body.first() else { return is_declared };
    let width = header.cells.len();
    let fitting_count = body.iter().filter(|row| row.cells.len() >= 2 && row.measure_width() <= width).count();
    let exact_count =
        body.iter().filter(|row| row.cells.len() == width || row.measure_width() == header.measure_width()).count();
    let body_width = body.iter().map(|row| row.count_filled_cells()).max().unwrap_or(0).min(width);
    let has_typed_column = has_typed_column(header, body);
    let names_most_columns = header.count_filled_cells() * 2 > body_width;
    if fitting_count * 3 < body.len() * 2
        || !names_most_columns
        || header.shares_cell_with(first_row) && !has_typed_column
    {
        return false;
    }
    // `Starting, please wait` above `10:00:00,123 INFO ready` is prose above a log.
    let is_prose = header.text.contains(", ") && !header.has_quotes && body.iter().all(|row| !row.text.contains(", "));
    let is_regular = exact_count * 4 > body.len() * 3;
    let has_terse_names = !header.text.contains(", ") && header.cells.iter().all(|name| name.split(' ').count() <= 3);
    let is_plain_table = has_terse_names && fitting_count == body.len() && exact_count > 0;
    is_declared
        || !(is_prose && header.text.matches(", ").count() + 1 == width)
            && (is_regular && (is_first_row || width >= 3 || header.follows_empty_row)
                || has_typed_column
                || is_plain_table)
}

/// Returns whether some column has a name above numbers or dates.
fn has_typed_column(header: &Row<'_>, body: &[&Row<'_>]) -> bool {
    header.cells.iter().enumerate().filter(|(_, name)| !name.is_empty() && !is_numeric(name)).any(|(column, _)| {
        let cells: Vec<&str> =
            body.iter().filter_map(|row| row.cells.get(column).copied()).filter(|cell| !cell.is_empty()).collect();
        // A column that only the widest rows reach says little about the rest.
        cells.iter().filter(|cell| is_numeric(cell)).count() * 3 > cells.len() * 2 && cells.len() * 2 >= body.len()
    })
}

/// Returns whether the candidate at `index` is a title, a metadata row or a group heading above the real header.
fn is_preamble_row(rows: &[Row<'_>], index: usize) -> bool {
    let candidate = &rows[index];
    let has_label = candidate.cells[0].ends_with(':') || candidate.text.starts_with("# ");
    (index + 1..rows.len().min(index + 12)).any(|later_index| {
        let later = &rows[later_index];
        let is_wider = later.count_filled_cells() > candidate.count_filled_cells();
        let is_prose = candidate.text.contains(", ") && !later.text.contains(", ");
        // A second table further down does not replace a first one that already has typed rows.
        let rows_between: Vec<&Row<'_>> = rows[index + 1..later_index].iter().collect();
        let starts_table = rows_between.len() >= 2 && !is_wider && has_typed_column(candidate, &rows_between);
        (is_wider || later.follows_empty_row || has_label || is_prose)
            && !starts_table
            && later.count_filled_cells() >= candidate.count_filled_cells()
            && later.text != candidate.text
            && later.has_only_names(true)
            && has_typed_column(later, &list_body(rows, later_index))
    })
}

/// Handles a declared table with one column, or with no row that looks like a header.
fn guess_header(sample: &str, dialects: &[Dialect]) -> HeaderRow {
    let splits = dialects.iter().map(|&dialect| {
        let rows = split_rows(sample, dialect);
        let mut widths: Vec<usize> = rows.iter().map(|row| row.cells.len()).collect();
        widths.sort_unstable();
        // Every row of a one-column file may hold a decimal comma, but its header does not.
        let has_single_name = dialect == Dialect::Delimited(b',')
            && rows.first().is_some_and(|row| row.cells.len() == 1 && !is_numeric(row.text))
            && rows[1..].iter().filter(|row| is_numeric(row.text)).count() * 2 >= rows.len() - 1;
        let width = if has_single_name { 1 } else { widths.get(widths.len() / 2).copied().unwrap_or(1) };
        (dialect, rows, width)
    });
    let (dialect, rows, width) =
        splits.min_by_key(|(.., width)| std::cmp::Reverse(*width)).expect("`dialects` is not empty");
    let index = match width {
        1 => rows.iter().take(MAX_HEADER_INDEX).position(|row| row.follows_empty_row).filter(|index| *index <= 3),
        _ => rows.iter().position(|row| row.cells.len() >= width),
    };
    let index = index.unwrap_or(0);
    let has_header = rows.get(index).is_some_and(|row| {
        has_typed_column(row, &list_body(&rows, index)) || row.cells.iter().all(|cell| !is_numeric(cell))
    });
    if has_header {
        return build_header(&rows, index, dialect);
    }
    let column_count = rows.iter().map(|row| row.cells.len()).max().unwrap_or(1);
    HeaderRow {
        names: (1..=column_count).map(|number| format!("c{number}")).collect(),
        dialect,
        non_data_rows: rows[..index].iter().map(|row| row.text.to_owned()).collect(),
        units: Vec::new(),
    }
}

fn build_header(rows: &[Row<'_>], index: usize, dialect: Dialect) -> HeaderRow {
    let width = rows[index..].iter().map(Row::measure_width).max().unwrap_or(0);
    let mut names: Vec<String> = Vec::new();
    for (column, cell) in rows[index].cells.iter().take(width).enumerate() {
        let cell = if column == 0 { cell.strip_prefix("# ").unwrap_or(cell) } else { cell };
        let words: Vec<&str> = cell.split_whitespace().collect();
        let base = if words.is_empty() { format!("c{}", column + 1) } else { words.join(" ").replace("\"\"", "\"") };
        let mut name = base.clone();
        for number in 2.. {
            if !names.iter().any(|other| other.eq_ignore_ascii_case(&name)) {
                break;
            }
            name = format!("{base}_{number}");
        }
        names.push(name);
    }
    let units_row = find_units_row(rows, index);
    let underline = rows.get(index + 1).filter(|row| row.is_underline_of(&rows[index]));
    HeaderRow {
        names,
        dialect,
        non_data_rows: rows[..=index].iter().chain(units_row).chain(underline).map(|row| row.text.to_owned()).collect(),
        units: units_row.iter().flat_map(|row| &row.cells).map(|cell| parse_unit(cell)).collect(),
    }
}

fn find_units_row<'a>(rows: &'a [Row<'a>], header_index: usize) -> Option<&'a Row<'a>> {
    let (candidate, body) = rows[header_index + 1..].split_first()?;
    let is_numeric_column = |column: usize| {
        body.iter().filter(|row| row.cells.get(column).is_some_and(|cell| is_numeric(cell))).count() * 2 > body.len()
    };
    is_units_row(&candidate.cells, is_numeric_column).then_some(candidate)
}

fn split_rows(sample: &str, dialect: Dialect) -> Vec<Row<'_>> {
    let mut rows = Vec::new();
    let mut cells = Vec::new();
    let mut rest = sample;
    let mut follows_empty_row = false;
    while !rest.is_empty() && rows.len() < MAX_HEADER_INDEX + BODY_ROW_COUNT {
        let length = dialect.split_row(rest, &mut cells).unwrap_or(rest.len());
        let row = Row {
            text: rest[..length].trim_end_matches('\r'),
            cells: cells.iter().map(|cell| &rest[cell.range.clone()]).collect(),
            has_quotes: cells.iter().any(|cell| cell.is_quoted),
            follows_empty_row,
        };
        follows_empty_row = row.count_filled_cells() == 0;
        if !follows_empty_row {
            rows.push(row);
        }
        rest = rest.get(length + 1..).unwrap_or("");
    }
    rows
}

impl Row<'_> {
    fn count_filled_cells(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// Returns the cell count without trailing empty cells.
    fn measure_width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |index| index + 1)
    }

    /// Returns whether the row has a dash under each character of `header`, as sqlcmd writes `--,-` under `id,n`.
    fn is_underline_of(&self, header: &Row<'_>) -> bool {
        self.cells.iter().copied().eq(header.cells.iter().map(|name| "-".repeat(name.chars().count())))
    }

    fn shares_cell_with(&self, other: &Row<'_>) -> bool {
        self.cells.iter().zip(&other.cells).any(|(own, other)| !own.is_empty() && own == other)
    }

    fn has_only_names(&self, is_declared: bool) -> bool {
        // `region,2025,2026` is a header, and `Year,2026` is metadata.
        let allows_periods =
            self.cells.iter().filter(|cell| starts_with_year(cell)).count() >= 2 && !is_numeric(self.cells[0]);
        let is_lenient = is_declared || self.has_quotes;
        self.count_filled_cells() >= 2
            && self.cells.iter().all(|cell| {
                let is_name = !is_numeric(cell) && (is_lenient || is_valid_column_name(cell));
                cell.is_empty() || is_name || allows_periods && starts_with_year(cell)
            })
            && !self.text.starts_with(['{', '['])
    }
}

/// Returns whether `cell` has none of the syntax of a log line or of source code.
fn is_valid_column_name(cell: &str) -> bool {
    let has_time = cell.as_bytes().windows(3).any(|window| matches!(window, [b'0'..=b'9', b':', b'0'..=b'9']));
    cell.len() <= MAX_NAME_BYTES
        && !has_time
        && !cell.contains(['=', '{', '"'])
        && !cell.contains(": ")
        && cell.matches('(').count() == cell.matches(')').count()
}

/// Returns whether `cell` looks like a number, an amount, a date or an address: digits, and at most a short unit.
pub(super) fn is_numeric(cell: &str) -> bool {
    let cell = to_ascii_forms(cell);
    let digit_count = cell.bytes().filter(u8::is_ascii_digit).count();
    let letter_count = cell.chars().filter(|c| c.is_alphabetic()).count();
    let starts_with_digit = cell.starts_with(|c: char| c.is_ascii_digit());
    digit_count > 0 && (letter_count == 0 || letter_count <= 3 && starts_with_digit && digit_count >= letter_count)
}

/// Returns whether `cell` starts with a year, as `2026` and `2026-03` do.
fn starts_with_year(cell: &str) -> bool {
    matches!(cell.as_bytes(), [b'1', b'9', b'0'..=b'9', b'0'..=b'9', rest @ ..] | [b'2', b'0', b'0'..=b'9', b'0'..=b'9', rest @ ..]
        if matches!(rest, [] | [b'-' | b'/' | b' ', _, _]))
}
