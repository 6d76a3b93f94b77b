//! Excel binary workbooks, from Excel 5 to 2003.
//!
//! This reader is used instead of `office_oxide` 0.1.17 because it shows cells as displayed. On two public test files
//! both extract the same cells, but in the fixture `ledger.xls` that crate ignores a date format (`2026-05-17` for
//! `17.05.2026`) and drops empty rows, so that row numbers are lost.

mod records;

use std::borrow::Cow;
use std::collections::HashMap;

use encoding_rs::{Encoding, WINDOWS_1252};
use eyes_text::Segment;

use crate::DecodeError;
use crate::attachment::{self, EMBEDDED_OBJECT_NAME};
use crate::common::binary::ByteReader;
use crate::common::cells::{SheetWriter, format_boolean, parse_header_footer};
use crate::common::encoding;
use crate::common::flow::TextFlow;
use crate::common::formatting::{CharacterFormat, RichText, VerticalAlign};
use crate::common::number_formats::NumberFormats;
use crate::format::{Format, Input};
use crate::writer::Writer;
use records::{Record, iter_records};

const FORMULA: usize = 0x06;
const END: usize = 0x0A;
const HEADER: usize = 0x14;
const FOOTER: usize = 0x15;
const COMMENT: usize = 0x1C;
const DATE_SYSTEM: usize = 0x22;
const PASSWORD: usize = 0x2F;
const FONT: usize = 0x31;
const CODE_PAGE: usize = 0x42;
const OBJECT: usize = 0x5D;
const SHEET: usize = 0x85;
const MULTIPLE_RK_NUMBERS: usize = 0xBD;
const RICH_TEXT: usize = 0xD6;
const STYLE: usize = 0xE0;
const SHARED_STRINGS: usize = 0xFC;
const SHARED_TEXT: usize = 0xFD;
const OBJECT_TEXT: usize = 0x1B6;
const NUMBER: usize = 0x203;
const TEXT: usize = 0x204;
const BOOLEAN_OR_ERROR: usize = 0x205;
const FORMULA_TEXT: usize = 0x207;
const RK_NUMBER: usize = 0x27E;
const NUMBER_FORMAT: usize = 0x41E;
const BEGIN: usize = 0x809;
const CHART_TEXT: usize = 0x100D;

/// The Excel 5 to 2003 format.
pub struct Xls;

impl Format for Xls {
    fn name(&self) -> &'static str {
        "xls"
    }

    fn is_spreadsheet(&self) -> bool {
        true
    }

    fn matches(&self, input: &Input) -> bool {
        input.has_stream("Workbook") || input.has_stream("Book")
    }

    fn decode(&self, input: &Input, writer: &mut Writer) -> Result<(), DecodeError> {
        let stream = input.as_storage()?.read_stream(if input.has_stream("Workbook") { "Workbook" } else { "Book" })?;
        let (mut book, sheets) = Workbook::parse_globals(&stream, encoding::lookup_encoding_label(input.encoding)?)?;
        for (name, offset) in sheets {
            let mut content = Content::default();
            let result = book.read_sheet(stream.get_tail(offset), &mut content);
            input.quota.consume_bytes(content.bytes_read as u64)?;
            content.write_sheet_rows(&mut book, SheetWriter::new(&name, writer));
            writer.convert_error_to_gap(Segment::Sheet(name), result)?;
        }
        for object in input.as_storage()?.list_storages("MBD") {
            attachment::write_attachment(input, EMBEDDED_OBJECT_NAME, attachment::Content::Storage(object), writer);
        }
        Ok(())
    }
}

#[derive(Default)]
struct Workbook {
    legacy_encoding: Option<&'static Encoding>,
    strings: Vec<RichText>,
    formats: NumberFormats,
    fonts: Vec<CharacterFormat>,
    /// The character format of each cell style.
    character_formats: Vec<CharacterFormat>,
}

enum Value {
    /// The index of a shared string, and the cell's style.
    Shared(usize, usize),
    Own(Cow<'static, str>),
}

/// A sheet's records come in no fixed order, so all is gathered first.
#[derive(Default)]
struct Content {
    cells: Vec<((usize, usize), Value)>,
    comments: Vec<((usize, usize), TextFlow)>,
    /// The texts of comments and text boxes, after their objects' ids.
    object_texts: Vec<(usize, String)>,
    /// The cell and the author of each comment, by object id.
    comment_cells: HashMap<usize, ((usize, usize), String)>,
    unanchored: TextFlow,
    bytes_read: usize,
}

impl Workbook {
    /// Reads what all sheets share, and lists their names and offsets.
    fn parse_globals(
        stream: &[u8],
        encoding: Option<&'static Encoding>,
    ) -> Result<(Self, Vec<(String, usize)>), DecodeError> {
        if stream.read_u16(0) != BEGIN {
            return Err(DecodeError::from_unsupported_format("a workbook from before Excel 5"));
        }
        let legacy_encoding = (stream.read_u16(4) < 0x600).then_some(encoding.unwrap_or(WINDOWS_1252));
        let mut book = Workbook { legacy_encoding, ..Workbook::default() };
        let mut sheets = Vec::new();
        for record in iter_records(stream).take_while(|record| record.kind != END) {
            let body = record.body;
            let old = book.legacy_encoding;
            match record.kind {
                PASSWORD => return Err(DecodeError::from_encrypted_file()),
                CODE_PAGE => {
                    book.legacy_encoding = old.map(|old| {
                        encoding::lookup_code_page(body.read_u16(0))
                            .filter(|named| named.is_ascii_compatible())
                            .unwrap_or(old)
                    })
                }
                DATE_SYSTEM if body.read_u16(0) == 1 => book.formats.use_1904_date_system(),
                NUMBER_FORMAT => {
                    drop(book.formats.codes.insert(body.read_u16(0), book.read_versioned_string(&record, 2)))
                }
                FONT => book.fonts.push(CharacterFormat {
                    vertical_align: VerticalAlign::from_code(body.read_u16(8)),
                    is_strikethrough: body.read_u16(2) & 8 != 0,
                }),
                STYLE => {
                    book.formats.styles.push(body.read_u16(2));
                    book.character_formats.push(book.get_font_format(body.read_u16(0)));
                }
                // Kind 6 is a macro module.
                SHEET if body.read_u8(5) != 6 => {
                    sheets.push((record.create_cursor(6, old).read_string(1), body.read_u32(0)))
                }
                SHARED_STRINGS => {
                    let mut cursor = record.create_cursor(8, old);
                    let next = || {
                        cursor.has_more_bytes().then(|| cursor.read_rich_text(|number| book.get_font_format(number)))
                    };
                    book.strings = std::iter::from_fn(next).collect();
                }
                _ => {}
            }
        }
        if sheets.is_empty() {
            return Err(DecodeError::from_defect("it lists no sheets"));
        }
        Ok((book, sheets))
    }

    /// No font has the number 4.
    fn get_font_format(&self, number: usize) -> CharacterFormat {
        self.fonts.get(number - usize::from(number > 4)).copied().unwrap_or_default()
    }

    fn get_style_format(&self, style: usize) -> CharacterFormat {
        self.character_formats.get(style).copied().unwrap_or_default()
    }

    fn read_versioned_string(&self, record: &Record, offset: usize) -> String {
        record.create_cursor(offset, self.legacy_encoding).read_string(if self.legacy_encoding.is_some() {
            1
        } else {
            2
        })
    }

    fn read_sheet(&mut self, stream: &[u8], content: &mut Content) -> Result<(), DecodeError> {
        if stream.read_u16(0) != BEGIN {
            return Err(DecodeError::from_defect("the sheet is missing"));
        }
        // Charts are nested, with cells of their own that repeat the sheet's.
        let mut depth = 0;
        let mut object = 0;
        let old = self.legacy_encoding;
        let (mut formula_cell, mut formula_style) = Default::default();
        for record in iter_records(stream) {
            let body = record.body;
            let cell = (record.body.read_u16(0), record.body.read_u16(2));
            content.bytes_read += record.get_byte_count();
            match record.kind {
                BEGIN => depth += 1,
                END if depth == 1 => return Ok(()),
                END => depth -= 1,
                CHART_TEXT => {
                    content.unanchored.append(TextFlow::from_text(&record.create_cursor(2, old).read_string(1)))
                }
                OBJECT => object = body.read_u16(6),
                OBJECT_TEXT if body.read_u16(10) > 0 => {
                    content
                        .object_texts
                        .push((object, record.create_cursor(body.len(), old).read_characters(body.read_u16(10))));
                }
                _ if depth > 1 => {}
                HEADER | FOOTER => {
                    content.unanchored.append(parse_header_footer(&self.read_versioned_string(&record, 0)))
                }
                COMMENT if old.is_some() => {
                    content.comments.push((cell, TextFlow::from_text(&record.create_cursor(4, old).read_string(2))))
                }
                COMMENT => drop(
                    content.comment_cells.insert(body.read_u16(6), (cell, record.create_cursor(8, old).read_string(2))),
                ),
                FORMULA if body.read_u16(12) == 0xFFFF && body.read_u8(6) == 0 => {
                    (formula_cell, formula_style) = (cell, body.read_u16(4))
                }
                FORMULA_TEXT => {
                    let formatted =
                        self.formats.format_text(record.create_cursor(0, old).read_string(2).into(), formula_style);
                    content
                        .cells
                        .push((formula_cell, Value::Own(self.get_style_format(formula_style).render_text(formatted))));
                }
                MULTIPLE_RK_NUMBERS => {
                    for (index, number) in body.get_tail(4).as_chunks::<6>().0.iter().enumerate() {
                        let formatted =
                            self.formats.format_number(decode_rk_number(number.read_u32(2)), number.read_u16(0));
                        content.cells.push((
                            (cell.0, cell.1 + index),
                            Value::Own(self.get_style_format(number.read_u16(0)).render_text(formatted)),
                        ));
                    }
                }
                _ => content.cells.extend(self.parse_value(&record).map(|value| (cell, value))),
            }
        }
        Err(DecodeError::from_defect("the sheet ends early"))
    }

    fn parse_value(&mut self, record: &Record) -> Option<Value> {
        let body = record.body;
        let formatting = self.get_style_format(record.body.read_u16(4));
        let text: Cow<str> = match record.kind {
            SHARED_TEXT => return Some(Value::Shared(body.read_u32(6), body.read_u16(4))),
            TEXT | RICH_TEXT => self
                .formats
                .format_text(record.create_cursor(6, self.legacy_encoding).read_string(2).into(), body.read_u16(4)),
            BOOLEAN_OR_ERROR => format_boolean_or_error(body.read_u8(6), body.read_u8(7) == 1).into(),
            FORMULA if body.read_u16(12) == 0xFFFF => match body.read_u8(6) {
                kind @ (1 | 2) => format_boolean_or_error(body.read_u8(8), kind == 2).into(),
                _ => return None,
            },
            NUMBER | FORMULA => {
                self.formats.format_number(f64::from_le_bytes(body.read_array(6)), body.read_u16(4)).into()
            }
            RK_NUMBER => self.formats.format_number(decode_rk_number(body.read_u32(6)), body.read_u16(4)).into(),
            _ => return None,
        };
        Some(Value::Own(formatting.render_text(text)))
    }
}

impl Content {
    fn write_sheet_rows(mut self, book: &mut Workbook, mut sheet: SheetWriter) {
        self.cells.sort_by_key(|(cell, _)| *cell);
        for ((row, column), value) in &self.cells {
            let text = match value {
                Value::Shared(index, style) => {
                    let text = book.strings.get(*index).map(|text| text.render_text(book.get_style_format(*style)));
                    &book.formats.format_text(text.unwrap_or_default(), *style)
                }
                Value::Own(text) => text,
            };
            sheet.write_cell(*row, *column, text);
        }
        for (object, text) in self.object_texts {
            match self.comment_cells.get(&object) {
                Some((cell, author)) => self.comments.push((*cell, TextFlow::from_text(&text).with_author(author))),
                None => self.unanchored.append(TextFlow::from_text(&text)),
            }
        }
        for ((row, column), comment) in self.comments {
            sheet.write_comment(row, column, comment);
        }
        sheet.finish(self.unanchored);
    }
}

/// Decodes an RK number: 30 bits of an integer or of a float's most significant bits, optionally divided by 100.
fn decode_rk_number(bits: usize) -> f64 {
    let number = if bits & 2 != 0 { f64::from(bits as i32 >> 2) } else { f64::from_bits((bits as u64 & !3) << 32) };
    if bits & 1 != 0 { number / 100.0 } else { number }
}

fn format_boolean_or_error(code: usize, is_error: bool) -> &'static str {
    match code {
        _ if !is_error => format_boolean(code != 0),
        0x00 => "#NULL!",
        0x07 => "#DIV/0!",
        0x0F => "#VALUE!",
        0x17 => "#REF!",
        0x1D => "#NAME?",
        0x24 => "#NUM!",
        _ => "#N/A",
    }
}
