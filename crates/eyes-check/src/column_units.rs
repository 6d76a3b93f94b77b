//! Gives the numbers of a table's row the units that its header names, so that `30` under `took (ms)` is not `30 s`.

use eyes_text::{LineId, Ref};

use crate::shown::ShownLines;
use crate::values::Unit;

const DELIMITERS: [char; 4] = ['|', '\t', ';', ','];
/// The header is searched for in this many lines above a row, and then on the first line of the file.
const MAX_HEADER_DISTANCE: u64 = 200;
const MAX_ROW_BYTES: usize = 2000;

/// Returns the text of `lines`, with each column's unit after its number if they are rows of a table.
pub(crate) fn join_with_column_units(shown: &ShownLines<'_>, lines: Ref) -> String {
    let rows = shown.get_lines(lines);
    let mut header = None;
    let annotated = rows.iter().map(|(id, row)| {
        if header.as_ref().is_none_or(|header: &Header| !header.matches_row_shape(row)) {
            header = Header::find_table_header(shown, *id, row);
        }
        header.as_ref().map_or_else(|| (*row).to_owned(), |header| header.annotate_row(row))
    });
    annotated.collect::<Vec<_>>().join("\n")
}

struct Header {
    delimiter: char,
    units: Vec<Option<Unit>>,
}

impl Header {
    /// Returns the header of the table in which `row`, the text of line `id`, is a row.
    fn find_table_header(shown: &ShownLines<'_>, id: LineId, row: &str) -> Option<Self> {
        let delimiter =
            DELIMITERS.into_iter().find(|delimiter| row.len() <= MAX_ROW_BYTES && row.contains(*delimiter))?;
        split_cells(row, delimiter).any(is_plain_number).then_some(())?;
        let cell_count = split_cells(row, delimiter).count();
        let above =
            shown.get_lines(Ref { file: id.file, first: id.line.saturating_sub(MAX_HEADER_DISTANCE), last: id.line });
        let first_line = shown.get_lines(Ref { file: id.file, first: 1, last: 1 });
        let texts = above.iter().rev().chain(first_line).map(|(_, text)| *text);
        let mut table =
            texts.take_while(|text| text.len() <= MAX_ROW_BYTES && split_cells(text, delimiter).count() == cell_count);
        let names = table
            .find(|text| text.contains(char::is_alphabetic) && !split_cells(text, delimiter).any(is_plain_number))?;
        let units =
            split_cells(names, delimiter).map(|name| Unit::from_field_name(name.trim().trim_matches(['"', '*'])));
        Some(Self { delimiter, units: units.collect() })
    }

    fn matches_row_shape(&self, row: &str) -> bool {
        split_cells(row, self.delimiter).count() == self.units.len()
            && split_cells(row, self.delimiter).any(is_plain_number)
    }

    fn annotate_row(&self, row: &str) -> String {
        let cells = split_cells(row, self.delimiter).zip(&self.units).map(|(cell, unit)| match unit {
            Some(unit) if is_plain_number(cell) => format!(" {} {} ", cell.trim().trim_matches('"'), unit.spelling),
            _ => cell.to_owned(),
        });
        cells.collect::<Vec<_>>().join(self.delimiter.encode_utf8(&mut [0; 4]))
    }
}

/// Splits `row` at each `delimiter` outside double quotes.
fn split_cells(row: &str, delimiter: char) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    row.split(move |character| {
        is_quoted ^= character == '"';
        character == delimiter && !is_quoted
    })
}

fn is_plain_number(cell: &str) -> bool {
    let number = cell.trim().trim_matches('"').trim_start_matches('-');
    number.starts_with(|character: char| character.is_ascii_digit())
        && number.chars().all(|character| character.is_ascii_digit() || ".,' ".contains(character))
}
