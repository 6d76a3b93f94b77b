//! Word binary documents, from Word 6 to 2003, as they read with every tracked change accepted.
//!
//! All text parts form one character stream, in which control characters encode the structure.
//!
//! This reader is used instead of `office_oxide` 0.1.17 because it extracts more. On six public test files both find
//! all 15 expected phrases, but that crate loses list numbers, note references, comment authors and strikethrough.

mod file;
mod lists;
mod properties;

use std::ops::Range;

use encoding_rs::WINDOWS_1252;

use crate::DecodeError;
use crate::attachment::{self, Content, EMBEDDED_OBJECT_NAME};
use crate::common::binary::ByteReader;
use crate::common::flow::{TableBuilder, TextFlow};
use crate::common::numbering::WordNumbering;
use crate::common::symbols::format_checkbox;
use crate::common::text_parts::{FieldStack, Note, NoteCounter, TextParts};
use crate::format::{Format, Input};
use crate::writer::Writer;
use file::{File, Piece, Table, TextPart, parse_plex, split_length_prefixed_string};
use properties::{Formatting, Properties};

/// The Word 6 to 2003 format.
pub struct Doc;

impl Format for Doc {
    fn name(&self) -> &'static str {
        "doc"
    }

    fn matches(&self, input: &Input) -> bool {
        input.has_stream("WordDocument")
    }

    fn decode(&self, input: &Input, writer: &mut Writer) -> Result<(), DecodeError> {
        let file = File::open(input.as_storage()?)?;
        let document = Document { file: &file, pieces: file.parse_pieces()?, formatting: Formatting::parse(&file) };
        let mut lists = lists::parse_lists(&file);
        let mut read = |text_part, characters| Reader::new(&document, text_part, &mut lists).read_range(characters);
        let mut whole = |text_part| read(text_part, file.get_character_range(text_part));
        let mut body = whole(TextPart::Body);
        body.append(whole(TextPart::TextBoxes));
        let mut text_parts = TextParts {
            footnotes: whole(TextPart::Footnotes),
            endnotes: whole(TextPart::Endnotes),
            comments: whole(TextPart::Comments),
            headers: whole(TextPart::HeaderTextBoxes),
            footers: TextFlow::default(),
        };
        for (characters, is_footer) in list_headers_and_footers(&file) {
            if is_footer { &mut text_parts.footers } else { &mut text_parts.headers }
                .append(read(TextPart::HeadersFooters, characters));
        }
        text_parts.write_body_and_text_parts(body, writer);
        for object in input.as_storage()?.list_storages("ObjectPool").iter().flat_map(|pool| pool.list_storages("_")) {
            attachment::write_attachment(input, EMBEDDED_OBJECT_NAME, Content::Storage(object), writer);
        }
        Ok(())
    }
}

/// After six note separators, each section has two headers, two footers, and the header and footer of its first page.
fn list_headers_and_footers(file: &File) -> Vec<(Range<usize>, bool)> {
    let all = file.get_character_range(TextPart::HeadersFooters);
    if file.is_word_6() {
        return vec![(all, false)];
    }
    let mut margins = Vec::new();
    let mut end = all.start;
    for (index, (range, _)) in parse_plex(file.get_table(Table::HeadersFooters), 0).enumerate() {
        let start = end;
        end = (all.start + range.end).clamp(start, all.end);
        margins.push((start..end, matches!(index % 6, 2 | 3 | 5)));
    }
    margins.push((end..all.end, false));
    margins
}

struct Document<'a> {
    file: &'a File,
    pieces: Vec<Piece<'a>>,
    formatting: Formatting<'a>,
}

struct Reader<'a> {
    document: &'a Document<'a>,
    text_part: TextPart,
    lists: &'a mut WordNumbering,
    tables: TableBuilder,
    text: TextFlow,
    fields: FieldStack,
    note_counter: NoteCounter,
    endnote_positions: Vec<usize>,
    /// The authors of the comments that are still to come.
    authors: std::vec::IntoIter<String>,
}

impl<'a> Reader<'a> {
    fn new(document: &'a Document, text_part: TextPart, lists: &'a mut WordNumbering) -> Self {
        let endnotes = if text_part == TextPart::Body { document.file.get_table(Table::EndnoteMarks) } else { &[] };
        Reader {
            document,
            text_part,
            lists,
            tables: TableBuilder::default(),
            text: TextFlow::default(),
            fields: FieldStack::default(),
            note_counter: NoteCounter::default(),
            endnote_positions: parse_plex(endnotes, 2).map(|(range, _)| range.start).collect(),
            authors: if text_part == TextPart::Comments { list_comment_authors(document.file) } else { Vec::new() }
                .into_iter(),
        }
    }

    fn read_range(mut self, requested: Range<usize>) -> TextFlow {
        let Document { file, pieces, formatting } = self.document;
        let first = pieces.partition_point(|piece| piece.characters.end <= requested.start);
        for piece in pieces[first..].iter().take_while(|piece| piece.characters.start < requested.end) {
            let mut position = piece.characters.start.max(requested.start);
            let end = piece.characters.end.min(requested.end);
            while position < end {
                let offset = piece.offset + (position - piece.characters.start) * piece.width;
                let (properties, run_end) = formatting.get_character_properties(piece, offset);
                let run = file
                    .main
                    .get_slice(offset, ((end - position) * piece.width).min((run_end - offset).max(piece.width)));
                let is_text = |unit: &&[u8]| unit[0] >= 0x20 || unit.read_u8(1) != 0;
                let length = run.chunks_exact(piece.width).take_while(is_text).count();
                self.text.set_formatting(properties.formatting);
                if length == 0 {
                    self.handle_control_character(run.read_u8(0), &properties, position, || {
                        formatting.get_paragraph_properties(piece, offset)
                    });
                } else if self.is_visible(&properties) {
                    self.text.push_text(&self.decode_run(&run[..length * piece.width], piece.width, &properties));
                }
                position += length.max(1);
            }
        }
        self.tables.push_paragraph(0, self.text);
        self.tables.finish()
    }

    fn is_visible(&self, properties: &Properties) -> bool {
        !(properties.is_deleted || properties.is_hidden || self.fields.is_in_field_code())
    }

    fn decode_run(&self, bytes: &[u8], width: usize, properties: &Properties) -> String {
        let Document { file, formatting, .. } = self.document;
        let font =
            properties.symbol.map(|symbol| symbol.0).or(properties.font).and_then(|index| formatting.fonts.get(index));
        let symbols = font.and_then(|font| font.symbols);
        let text = match properties.symbol {
            Some((_, code)) => char::from_u32(code as u32).unwrap_or(' ').to_string().repeat(bytes.len() / width),
            None if width == 2 => bytes.decode_utf16(),
            None if symbols.is_some() => bytes.decode_latin1(),
            None => {
                let old = || font.and_then(|font| font.encoding).unwrap_or(file.get_default_encoding());
                if file.is_word_6() { old() } else { WINDOWS_1252 }.decode_without_bom_handling(bytes).0.into_owned()
            }
        };
        symbols.map(|symbols| symbols.map_text(&text)).unwrap_or(text)
    }

    fn handle_control_character(
        &mut self,
        code: usize,
        character: &Properties,
        position: usize,
        paragraph: impl Fn() -> Properties,
    ) {
        match code {
            0x13 => self.fields.begin_field(),
            0x14 => self.fields.begin_field_result(),
            0x15 => self.fields.end_field(),
            0x07 => self.end_paragraph(Properties { ends_cell: true, table_depth: 1, ..paragraph() }, character),
            0x0D => self.end_paragraph(paragraph(), character),
            0x01 if character.is_form_data && !character.is_deleted => {
                self.text.push_text(&parse_form_value(self.document.file.data.get_tail(character.data_offset)));
            }
            0x05 if self.text_part == TextPart::Comments => {
                self.text.push_text(&self.authors.next().unwrap_or_default())
            }
            _ if !self.is_visible(character) => {}
            0x01 => self.text.push_image(),
            0x02 => {
                let is_endnote =
                    self.text_part == TextPart::Endnotes || self.endnote_positions.binary_search(&position).is_ok();
                self.text.push_text(&self.note_counter.next_reference(if is_endnote { Note::End } else { Note::Foot }));
            }
            // A note's mark is followed by a tab or a space.
            0x09 if matches!(self.text_part, TextPart::Footnotes | TextPart::Endnotes) => {
                self.text.push_collapsed_text(" ")
            }
            0x09 => self.text.push_text("\t"),
            0x0A..=0x0C | 0x0E => self.text.break_line(),
            0x1E => self.text.push_text("-"),
            _ => {}
        }
    }

    fn end_paragraph(&mut self, paragraph: Properties, mark: &Properties) {
        self.fields = FieldStack::default();
        if paragraph.ends_row {
            return self.tables.end_row(paragraph.table_depth.max(1));
        }
        if self.is_visible(mark) || !self.text.is_empty() && (paragraph.ends_cell || !mark.is_deleted) {
            let label = self.lists.next_label(paragraph.list, paragraph.list_depth);
            self.text = std::mem::take(&mut self.text).with_label(&label).with_heading_level(paragraph.heading);
        } else if !paragraph.ends_cell {
            // With its end deleted, the paragraph runs on into the next.
            return;
        }
        self.tables.push_paragraph(paragraph.table_depth, std::mem::take(&mut self.text));
        if paragraph.ends_cell {
            self.tables.end_cell();
        }
    }
}

/// Each comment's author, as the start of its first line.
fn list_comment_authors(file: &File) -> Vec<String> {
    const MAX_NAME_CHARS: usize = 60;
    let mut rest = if file.is_word_6() { &[] } else { file.get_table(Table::Authors) };
    let mut names = Vec::new();
    while !rest.is_empty() {
        let name;
        (name, rest) = split_length_prefixed_string(rest);
        names.push(name.chars().take(MAX_NAME_CHARS).chain(": ".chars()).collect::<String>());
    }
    parse_plex(file.get_table(Table::CommentMarks), 30)
        .map(|(_, mark)| names.get(mark.read_u16(20)).cloned().unwrap_or_default())
        .collect()
}

/// What a check box or a drop-down list of a form shows.
fn parse_form_value(data: &[u8]) -> String {
    const UNSET: usize = 25;
    let field = data.get_slice(0, data.read_u32(0)).get_tail(data.read_u16(4));
    let after_name = split_length_prefixed_string(field.get_tail(10)).1.get_tail(2);
    let value = Some(field.read_u16(4) >> 2 & 31).filter(|chosen| *chosen != UNSET).unwrap_or(after_name.read_u16(0));
    match field.read_u16(4) & 3 {
        _ if field.read_u32(0) != 0xFFFF_FFFF => String::new(),
        1 => format_checkbox(value != 0).to_owned(),
        2 => {
            // Five strings (a format, help texts and macros) and the list's head come before the entries.
            let entries = (0..5)
                .fold(after_name.get_tail(2), |rest, _| split_length_prefixed_string(rest).1.get_tail(2))
                .get_tail(6);
            split_length_prefixed_string(
                (0..value.min(UNSET)).fold(entries, |rest, _| split_length_prefixed_string(rest).1),
            )
            .0
            .chars()
            .take(255)
            .collect()
        }
        _ => String::new(),
    }
}
