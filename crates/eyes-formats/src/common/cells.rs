//! Spreadsheet output, with one line per row.

use eyes_text::{Location, Segment};

use super::flow::TextFlow;
use crate::writer::Writer;

/// The column limit of current spreadsheet applications.
pub const MAX_COLUMNS: usize = 16_384;

/// Returns the text that a spreadsheet displays for `value`.
pub fn format_boolean(value: bool) -> &'static str {
    if value { "TRUE" } else { "FALSE" }
}

/// Parses a page header or footer, removing its `&` codes for fonts, alignment and page numbers.
pub fn parse_header_footer(coded: &str) -> TextFlow {
    let mut flow = TextFlow::default();
    let mut chars = coded.chars().peekable();
    while let Some(character) = chars.next() {
        match if character == '&' { chars.next() } else { None } {
            None | Some('&') => flow.push_preformatted_text(character.encode_utf8(&mut [0; 4])),
            Some('L' | 'C' | 'R') => flow.break_line(),
            Some('"') => while chars.next().is_some_and(|character| character != '"') {},
            Some('K') => drop(chars.nth(5)),
            Some('0'..='9') => while chars.next_if(char::is_ascii_digit).is_some() {},
            Some(_) => {}
        }
    }
    // Drop lines such as "Page &P of &N", which have no content without the numbers.
    flow.retain(|line| line.split_whitespace().any(|word| !matches!(word, "Page" | "of" | "/" | "-")));
    flow
}

/// Writes one sheet. The sheet name is written as a heading before the first non-empty row.
pub struct SheetWriter<'a> {
    writer: &'a mut Writer,
    name: String,
    is_started: bool,
    row: usize,
    cells: Vec<String>,
    row_bytes: usize,
}

impl<'a> SheetWriter<'a> {
    /// Bounds the sheet name, which is repeated in the location of every row.
    const MAX_NAME_CHARS: usize = 100;

    /// Creates a writer for the sheet `name`.
    pub fn new(name: &str, writer: &'a mut Writer) -> Self {
        let name = name.chars().take(Self::MAX_NAME_CHARS).collect();
        SheetWriter { writer, name, is_started: false, row: 0, cells: Vec::new(), row_bytes: 0 }
    }

    /// Sets a cell. `row` and `column` are zero-based, and the cells of a row must be consecutive.
    pub fn write_cell(&mut self, row: usize, column: usize, text: &str) {
        if text.is_empty() || column >= MAX_COLUMNS || self.is_full() {
            return;
        }
        if row != self.row {
            self.end_row();
            self.row = row;
        }
        if self.cells.len() <= column {
            self.cells.resize(column + 1, String::new());
        }
        self.row_bytes += text.len();
        text.clone_into(&mut self.cells[column]);
    }

    /// Whether the text limit has been reached.
    pub fn is_full(&self) -> bool {
        self.writer.count_remaining_bytes().is_none_or(|remaining_bytes| self.row_bytes as u64 > remaining_bytes)
    }

    /// Writes a comment on the cell at the zero-based `row` and `column`.
    pub fn write_comment(&mut self, row: usize, column: usize, comment: TextFlow) {
        if comment.is_empty() {
            return;
        }
        let mut letters = String::new();
        let mut rest = column.min(MAX_COLUMNS) + 1;
        while rest > 0 {
            letters.insert(0, char::from(b'A' + ((rest - 1) % 26) as u8));
            rest = (rest - 1) / 26;
        }
        self.end_row();
        self.set_row_location(Some(row));
        self.writer.write_line(&format!("Comment on {letters}{}: {}", row.saturating_add(1), comment.into_string()));
    }

    /// Ends the sheet with `unanchored`, the text outside the rows: text boxes, charts and page headers.
    pub fn finish(mut self, unanchored: TextFlow) {
        self.end_row();
        if !unanchored.is_empty() {
            self.set_row_location(None);
            unanchored.write_lines(self.writer);
        }
    }

    fn end_row(&mut self) {
        if !self.cells.is_empty() {
            self.set_row_location(Some(self.row));
            self.writer.write_row(&self.cells);
            self.cells.clear();
            self.row_bytes = 0;
        }
    }

    fn set_row_location(&mut self, row: Option<usize>) {
        if !std::mem::replace(&mut self.is_started, true) {
            self.set_row_location(None);
            self.writer.write_heading(1, &self.name);
        }
        let sheet = Location::from(Segment::Sheet(self.name.clone()));
        self.writer.set_location(match row {
            Some(row) => sheet.with_segment(Segment::Row(row.saturating_add(1))),
            None => sheet,
        });
    }
}
