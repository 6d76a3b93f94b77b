//! The columns of a table: a CSV file, a sheet, or a log with a W3C `#Fields:` line.

use crate::lexer::scan::Visit;
use crate::lexer::unit::Unit;
use crate::record::cells::{Cell, Dialect};
use crate::record::header_row::{self, HeaderRow};
use crate::record::line_kind::LineKind;
use crate::record::summary_row::{TotalLabel, classify_label, is_footer, is_rule};
use crate::rules::RulesVersion;

/// The column names and the dialect of a table.
#[derive(Debug, Clone)]
pub struct Columns {
    names: Vec<String>,
    dialect: Dialect,
    /// The header row and the rows above it. They are recognised by their text, so a repeated header is skipped too.
    non_data_rows: Vec<String>,
    /// By column, the unit that a row of units gives. It is empty if there is no such row.
    units: Vec<Option<Unit>>,
    /// The index of the first column that the header names, in which a row of totals has its label.
    label_column: usize,
    is_w3c: bool,
    multiline_cells: MultilineCells,
}

/// Which quoted cells may continue on the next line. Version 1 record boundaries depend on this.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum MultilineCells {
    None,
    AfterFirstColumn,
    All,
}

/// What a record of a table is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RowKind {
    /// A data row. It may omit trailing cells.
    Data,
    /// A title, the header, a comment, a rule, a footer or an empty row.
    NonData,
    /// A row whose cells cannot be assigned to columns, because it has too many.
    Malformed,
}

impl Columns {
    /// Detects a table from the start of a file whose name does not say that it is one.
    pub(crate) fn from_sample(sample: &str, rules: RulesVersion) -> Option<Self> {
        let sample = sample.trim_start_matches('\u{feff}');
        let is_v1 = rules == RulesVersion::V1;
        let released = is_v1.then(|| header_row::detect_v1_header(sample)).flatten();
        let multiline_cells = if is_v1 { MultilineCells::AfterFirstColumn } else { MultilineCells::All };
        if let Some(names) = sample.lines().find_map(|line| line.strip_prefix("#Fields:")) {
            let has_tabs = sample.lines().find(|line| !line.starts_with('#'))?.contains('\t');
            return Some(Self {
                names: names.split_whitespace().map(String::from).collect(),
                dialect: Dialect::Delimited(if has_tabs { b'\t' } else { b' ' }),
                non_data_rows: Vec::new(),
                units: Vec::new(),
                label_column: 0,
                is_w3c: true,
                multiline_cells,
            });
        }
        match released {
            Some(header) => Some(Self::new(header, multiline_cells)),
            None => Some(Self::new(
                header_row::detect_header_row(sample)?,
                if is_v1 { MultilineCells::None } else { multiline_cells },
            )),
        }
    }

    /// Detects the columns of a file that is named as CSV or TSV. Without a header row they are `c1`, `c2` and so on.
    pub fn from_csv(sample: &str) -> Self {
        Self::new(header_row::detect_table_header(sample.trim_start_matches('\u{feff}'), None), MultilineCells::All)
    }

    /// Detects the columns of a sheet from its first rows.
    pub fn from_sheet(sample: &str) -> Self {
        Self::new(header_row::detect_table_header(sample, Some(Dialect::Sheet)), MultilineCells::None)
    }

    fn new(header: HeaderRow, multiline_cells: MultilineCells) -> Self {
        let HeaderRow { names, dialect, non_data_rows, units } = header;
        let label_column = names.iter().zip(1..).position(|(name, number)| *name != format!("c{number}")).unwrap_or(0);
        Self { names, dialect, non_data_rows, units, label_column, is_w3c: false, multiline_cells }
    }

    /// Returns the column names, which are unique and not empty.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Returns whether the columns come from the `#Fields:` line of a log.
    pub fn is_w3c(&self) -> bool {
        self.is_w3c
    }

    /// Returns the unit of the column `name`, if a row under the header gives one.
    pub(crate) fn get_unit(&self, name: &str) -> Option<Unit> {
        *self.units.iter().zip(&self.names).find(|(_, column)| column.eq_ignore_ascii_case(name))?.0
    }

    pub(crate) fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// Replaces `cells` with those of the row that `text` starts with, and classifies the row.
    pub(crate) fn split_row(&self, text: &str, cells: &mut Vec<Cell>) -> RowKind {
        let length = self.dialect.split_row(text, cells);
        let row = text[..length.unwrap_or(text.len())].trim_start_matches('\u{feff}').trim_end_matches('\r');
        let has_all_cells = cells.len() == self.names.len();
        // `#1001` is an order number, and `# exported` is a comment.
        let is_comment =
            row.starts_with('#') && (self.is_w3c || !has_all_cells && !row[1..].starts_with(char::is_numeric));
        if is_comment
            || row.starts_with("```")
            || is_rule(row)
            || cells[1..].iter().all(|cell| cell.range.is_empty()) && is_empty_or_footer(text, &cells[0])
            || self.non_data_rows.iter().any(|other| other == row)
        {
            RowKind::NonData
        } else if self.is_w3c && !has_all_cells && (length.is_some() || cells.len() > self.names.len())
            || cells.iter().skip(self.names.len()).any(|cell| !cell.range.is_empty())
        {
            RowKind::Malformed
        } else {
            RowKind::Data
        }
    }

    /// Returns how the data row `text` is labelled, if it may hold the totals of other rows.
    #[inline]
    pub(crate) fn find_total_label(&self, text: &str, cells: &[Cell]) -> Option<TotalLabel> {
        let texts = cells.iter().map(|cell| &text[cell.range.clone()]);
        let mut filled = texts.enumerate().filter(|(_, cell)| !matches!(*cell, "" | "-" | "NULL"));
        let (index, first) = filled.next().filter(|_| cells.len() > 1 && !self.is_w3c)?;
        if let Some(label) = classify_label(first) {
            let is_uncertain = label == TotalLabel::Certain && !filled.all(|(_, cell)| header_row::is_numeric(cell));
            return Some(if is_uncertain { TotalLabel::StartsWithWord } else { label });
        } else if index <= self.label_column {
            return (filled.next().is_none() && header_row::is_numeric(first)).then_some(TotalLabel::LoneNumber);
        }
        // `,,EUR,65` repeats a currency.
        let max_text_count = usize::from(index >= 2);
        let mut texts = filled.map(|(_, cell)| cell).chain([first]).filter(|cell| !header_row::is_numeric(cell));
        texts.nth(max_text_count).is_none().then_some(TotalLabel::Blank)
    }

    /// Visits each cell of the data row that `text` starts with, under its column's name.
    pub(crate) fn visit_cells(&self, text: &str, visit: Visit<'_>) {
        let mut cells = Vec::with_capacity(self.names.len());
        if self.split_row(text, &mut cells) == RowKind::Data {
            self.names.iter().zip(cells).for_each(|(name, cell)| visit(name, cell.range));
        }
    }

    /// Returns the kind of a line that opens a quoted cell or may close one.
    pub(crate) fn classify_line(&self, line: &str) -> Option<LineKind> {
        let has_odd_quotes = memchr::memchr_iter(b'"', line.as_bytes()).count() % 2 == 1;
        if !has_odd_quotes || self.multiline_cells == MultilineCells::None {
            return None;
        }
        let mut cells = Vec::new();
        let is_open = self.dialect.split_row(line, &mut cells).is_none();
        let may_continue =
            self.multiline_cells == MultilineCells::All || cells.last().is_some_and(|cell| cell.range.start > 1);
        Some(if is_open && may_continue { LineKind::OpensCell } else { LineKind::OddQuotes })
    }
}

fn is_empty_or_footer(text: &str, cell: &Cell) -> bool {
    cell.range.is_empty() || !cell.is_quoted && is_footer(&text[cell.range.clone()])
}
