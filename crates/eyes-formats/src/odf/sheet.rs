//! The tables of a spreadsheet. Each cell stores the text that it displays.

use super::text::Reader;
use crate::common::cells::{MAX_COLUMNS, SheetWriter};
use crate::common::flow::TextFlow;
use crate::common::formatting::CharacterFormat;
use crate::common::xml::{Element, Xml};
use crate::writer::Writer;

/// Writes every sheet within `body`.
pub fn write_sheets(reader: &mut Reader, xml: &mut Xml, body: &Element, writer: &mut Writer) {
    let Some(book) = xml.find_descendant(body, "spreadsheet") else { return };
    while let Some(element) = xml.next_child(&book) {
        if element.name() == "table" {
            let sheet = SheetWriter::new(&element.get_string("name"), writer);
            let mut table = Table { sheet, unanchored: TextFlow::default(), row: 0, column_formats: Vec::new() };
            table.write_rows(reader, xml, &element);
            table.sheet.finish(table.unanchored);
        }
    }
    // Every file has page styles that show only the sheet's name and the page number.
    let mut text_parts = std::mem::take(&mut reader.text_parts);
    for margin in [&mut text_parts.headers, &mut text_parts.footers] {
        margin.retain(|line| !line.contains("???") && !line.starts_with("Page ") && line.contains(char::is_alphabetic));
    }
    text_parts.write_body_and_text_parts(TextFlow::default(), writer);
}

struct Table<'a> {
    sheet: SheetWriter<'a>,
    unanchored: TextFlow,
    row: usize,
    column_formats: Vec<CharacterFormat>,
}

impl Table<'_> {
    fn write_rows(&mut self, reader: &mut Reader, xml: &mut Xml, parent: &Element) {
        while let Some(child) = xml.next_child(parent) {
            match child.name() {
                "table-row" => self.write_row(reader, xml, &child),
                "table-column" => {
                    let end = MAX_COLUMNS
                        .min(self.column_formats.len() + parse_repeat_count(&child, "number-columns-repeated"));
                    self.column_formats.resize(end, reader.styles.resolve_column_formatting(&child));
                }
                "shapes" => reader.append_block(xml, &child, &mut self.unanchored),
                _ => self.write_rows(reader, xml, &child),
            }
        }
    }

    fn write_row(&mut self, reader: &mut Reader, xml: &mut Xml, row: &Element) {
        let mut cells = Vec::new();
        let mut comments = Vec::new();
        let mut column = 0;
        while let Some(cell) = xml.next_child(row) {
            let mut text = TextFlow::default();
            while let Some(child) = xml.next_child(&cell) {
                match child.name() {
                    "p" | "h" | "list" => {
                        reader.cell_format = match cell.get_attribute("style-name") {
                            Some(_) => reader.styles.resolve_formatting(&cell, CharacterFormat::default()),
                            None => self.column_formats.get(column).copied().unwrap_or_default(),
                        };
                        reader.append_block(xml, &child, &mut text);
                        reader.cell_format = CharacterFormat::default();
                    }
                    "annotation" => comments.push((column, reader.parse_comment(xml, &child))),
                    _ => reader.append_block(xml, &child, &mut self.unanchored),
                }
            }
            let end = MAX_COLUMNS.min(column + parse_repeat_count(&cell, "number-columns-repeated"));
            if !text.is_empty() {
                cells.push((column..end, text.into_string()));
            } else if !cell.has_attribute_value("value-type", "string") {
                // Libraries may store the value alone.
                let value = ["value", "date-value", "time-value", "boolean-value"]
                    .iter()
                    .find_map(|name| cell.get_attribute(name));
                cells.extend(value.map(|value| (column..end, value.into_owned())));
            }
            column = end;
        }
        cells.retain(|(columns, text)| !columns.is_empty() && !text.is_empty());
        let rows = self.row..self.row + parse_repeat_count(row, "number-rows-repeated");
        for number in rows.clone() {
            if cells.is_empty() || self.sheet.is_full() {
                break;
            }
            for (columns, text) in &cells {
                columns.clone().for_each(|column| self.sheet.write_cell(number, column, text));
            }
        }
        comments.into_iter().for_each(|(column, comment)| self.sheet.write_comment(rows.start, column, comment));
        self.row = rows.end;
    }
}

/// Parses the repeat count attribute `name`, capped at the largest row count of any spreadsheet.
fn parse_repeat_count(element: &Element, name: &str) -> usize {
    element.parse_attribute(name).unwrap_or(1).min(1 << 24)
}
