//! The character and paragraph properties that affect text: tables, lists, headings, deletions and character formats.

use std::ops::Range;

use encoding_rs::Encoding;

use super::file::{File, Piece, Table, parse_plex, split_length_prefixed_string};
use crate::common::binary::ByteReader;
use crate::common::encoding;
use crate::common::formatting::{CharacterFormat, VerticalAlign};
use crate::common::symbols::SymbolFont;

const PAGE_BYTES: usize = 512;

const IN_TABLE: usize = 0x2416;
const ROW_END: usize = 0x2417;
const TABLE_DEPTH: usize = 0x6649;
const INNER_CELL_END: usize = 0x244B;
const INNER_ROW_END: usize = 0x244C;
const LIST: usize = 0x460B;
const LIST_DEPTH: usize = 0x260A;
const OUTLINE_LEVEL: usize = 0x2640;
const MORE_IN_DATA: [usize; 2] = [0x6646, 0x646B];
const DELETED: usize = 0x0800;
const HIDDEN: usize = 0x083C;
const STRIKETHROUGH: [usize; 2] = [0x0837, 0x2A53];
const VERTICAL_ALIGN: usize = 0x2A48;
const FONT: usize = 0x4A4F;
const SYMBOL: usize = 0x6A09;
const DATA_OFFSET: usize = 0x6A03;
const IS_FORM_DATA: usize = 0x0806;
const TABLE_DEFINITION: usize = 0xD608;

/// The resolved properties of a character or a paragraph.
#[derive(Clone, Copy, Default)]
pub struct Properties {
    pub table_depth: usize,
    pub ends_cell: bool,
    pub ends_row: bool,
    pub heading: Option<u8>,
    pub list: usize,
    pub list_depth: usize,
    pub is_deleted: bool,
    pub is_hidden: bool,
    pub formatting: CharacterFormat,
    pub font: Option<usize>,
    /// The font index and the code of a symbol that replaces the stored character.
    pub symbol: Option<(usize, usize)>,
    pub data_offset: usize,
    pub is_form_data: bool,
}

impl Properties {
    fn set_property(&mut self, code: usize, value: &[u8]) {
        let is_on = value.read_u8(0) & 1 == 1;
        match code {
            IN_TABLE => self.table_depth = if is_on { self.table_depth.max(1) } else { 0 },
            TABLE_DEPTH => self.table_depth = value.read_u32(0),
            ROW_END | INNER_ROW_END => self.ends_row |= is_on,
            INNER_CELL_END => self.ends_cell = is_on,
            LIST => self.list = usize::from(i16::from_le_bytes(value.read_array(0)).unsigned_abs()),
            LIST_DEPTH => self.list_depth = value.read_u8(0),
            OUTLINE_LEVEL => self.heading = value.first().filter(|level| **level < 9).map(|level| level + 1),
            DELETED => self.is_deleted = is_on,
            HIDDEN => self.is_hidden = is_on,
            VERTICAL_ALIGN => self.formatting.vertical_align = VerticalAlign::from_code(value.read_u8(0)),
            _ if STRIKETHROUGH.contains(&code) => self.formatting.is_strikethrough |= is_on,
            FONT => self.font = Some(value.read_u16(0)),
            SYMBOL => self.symbol = Some((value.read_u16(0), value.read_u16(2))),
            DATA_OFFSET => self.data_offset = value.read_u32(0),
            IS_FORM_DATA => self.is_form_data = is_on,
            _ => {}
        }
    }

    /// Applies a list of changes. `data` is the stream that a long list continues in.
    fn apply_property_modifiers(&mut self, mut changes: &[u8], data: &[u8]) {
        while changes.len() > 2 {
            let code = changes.read_u16(0);
            let length = match code >> 13 {
                0 | 1 => 1,
                2 | 4 | 5 => 2,
                3 => 4,
                7 => 3,
                _ if code == TABLE_DEFINITION => changes.read_u16(2) + 1,
                _ => changes.read_u8(2) + 1,
            };
            let value = changes.get_slice(2, length);
            if MORE_IN_DATA.contains(&code) {
                let more = data.get_tail(value.read_u32(0));
                self.apply_property_modifiers(more.get_slice(2, more.read_u16(0)), &[]);
            }
            self.set_property(code, value);
            changes = changes.get_tail(2 + length);
        }
    }

    /// Applies Word 6 changes, whose one-byte codes do not encode the operand length. Stops at an unknown code.
    fn apply_word_6_modifiers(&mut self, mut changes: &[u8]) {
        while changes.len() > 1 {
            let length = match changes[0] {
                0 | 83 => 0,
                4..=11 | 13 | 14 | 24 | 25 | 29 | 37 | 44 | 50 | 51 | 65..=67 | 71 | 75 | 85..=92 | 117 | 118 => 1,
                2 | 16..=19 | 21 | 22 | 26..=28 | 30..=36 | 38..=43 | 45..=49 | 69 | 72 | 80 | 93 => 2,
                94 | 98 | 100 | 102 | 104 => 1,
                96 | 97 | 99 | 101 => 2,
                73 | 95 => 3,
                20 | 70 => 4,
                3 | 12 | 15 | 23 | 68 | 74 | 81 | 82 | 103 => changes.read_u8(1) + 1,
                _ => return,
            };
            self.set_word_6_property(changes.read_u8(0), changes.get_slice(1, length));
            changes = changes.get_tail(1 + length);
        }
    }

    fn set_word_6_property(&mut self, code: usize, value: &[u8]) {
        match code {
            24 => self.set_property(IN_TABLE, value),
            25 => self.set_property(ROW_END, value),
            65 => self.set_property(DELETED, value),
            74 => self.symbol = Some((value.read_u16(1), value.read_u8(3))),
            87 => self.set_property(STRIKETHROUGH[0], value),
            92 => self.set_property(HIDDEN, value),
            93 => self.set_property(FONT, value),
            104 => self.set_property(VERTICAL_ALIGN, value),
            _ => {}
        }
    }
}

/// An entry of the font table.
pub struct Font {
    pub encoding: Option<&'static Encoding>,
    pub symbols: Option<SymbolFont>,
}

/// Changes of formatting, by the offsets of the text that they hold for.
type Runs<'a> = Vec<(Range<usize>, &'a [u8])>;

/// The formatting runs, styles and fonts of a document.
pub struct Formatting<'a> {
    file: &'a File,
    characters: Runs<'a>,
    paragraphs: Runs<'a>,
    styles: Vec<Properties>,
    pub fonts: Vec<Font>,
}

impl<'a> Formatting<'a> {
    /// Parses the formatting tables of `file`.
    pub fn parse(file: &'a File) -> Self {
        let characters = parse_runs(file, Table::CharacterPages, 1, |offset| offset.get_slice(1, offset.read_u8(0)));
        let paragraphs = match file.is_word_6() {
            true => parse_runs(file, Table::ParagraphPages, 7, |offset| offset.get_slice(1, offset.read_u8(0) * 2)),
            false => parse_runs(file, Table::ParagraphPages, 13, |offset| match offset.read_u8(0) {
                0 => offset.get_slice(2, offset.read_u8(1) * 2),
                words => offset.get_slice(1, words * 2 - 1),
            }),
        };
        Formatting { file, characters, paragraphs, styles: parse_styles(file), fonts: parse_fonts(file) }
    }

    /// The properties of the character at `offset`, and the offset at which they may change.
    pub fn get_character_properties(&self, piece: &Piece, offset: usize) -> (Properties, usize) {
        let (changes, end) = find_run(&self.characters, offset);
        (self.resolve_properties(Properties::default(), changes, piece), end)
    }

    /// The properties of the paragraph whose end mark is at `offset`.
    pub fn get_paragraph_properties(&self, piece: &Piece, offset: usize) -> Properties {
        let (changes, _) = find_run(&self.paragraphs, offset);
        self.resolve_properties(
            self.styles.get(changes.read_u16(0)).copied().unwrap_or_default(),
            changes.get_tail(2),
            piece,
        )
    }

    fn resolve_properties(&self, mut properties: Properties, changes: &[u8], piece: &Piece) -> Properties {
        for changes in [changes, piece.changes] {
            if self.file.is_word_6() {
                properties.apply_word_6_modifiers(changes)
            } else {
                properties.apply_property_modifiers(changes, &self.file.data)
            }
        }
        if let Some((code, value)) = piece.change {
            properties.set_word_6_property(code, &[value]);
        }
        properties
    }
}

fn find_run<'a>(runs: &Runs<'a>, offset: usize) -> (&'a [u8], usize) {
    match runs.get(runs.partition_point(|(offsets, _)| offsets.end <= offset)) {
        Some((offsets, changes)) if offsets.start <= offset => (changes, offsets.end),
        Some((offsets, _)) => (&[], offsets.start),
        None => (&[], usize::MAX),
    }
}

fn parse_runs<'a>(file: &'a File, table: Table, entry_bytes: usize, changes_at: fn(&[u8]) -> &[u8]) -> Runs<'a> {
    let listed = parse_plex(file.get_table(table), if file.is_word_6() { 2 } else { 4 });
    let mut pages: Vec<usize> = listed
        .map(|(_, page)| if file.is_word_6() { page.read_u16(0) } else { page.read_u32(0) & 0x3F_FFFF })
        .collect();
    if file.is_word_6() {
        // Word 6 may list only the first pages of a row of them.
        let count = file.main.read_u16(if matches!(table, Table::CharacterPages) { 0x18E } else { 0x190 });
        let next = pages.last().map_or(0, |last| last + 1);
        pages.extend((next..).take(count.saturating_sub(pages.len())));
    }
    let mut runs = Runs::new();
    for page in pages.into_iter().map(|number| file.main.get_slice(number * PAGE_BYTES, PAGE_BYTES)) {
        let count = page.read_u8(PAGE_BYTES - 1);
        for (offsets, entry) in parse_plex(page.get_slice(0, 4 + count * (4 + entry_bytes)), entry_bytes) {
            if runs.last().is_none_or(|(last, _)| last.end <= offsets.start) && !offsets.is_empty() {
                runs.push((
                    offsets,
                    if entry.read_u8(0) == 0 { &[] } else { changes_at(page.get_tail(entry.read_u8(0) * 2)) },
                ));
            }
        }
    }
    runs
}

fn parse_styles(file: &File) -> Vec<Properties> {
    const TITLE: usize = 62;
    let sheet = file.get_table(Table::Styles);
    let mut rest = sheet.get_tail(2 + sheet.read_u16(0));
    let mut stored = Vec::new();
    while !rest.is_empty() && stored.len() < sheet.read_u16(2) {
        stored.push(rest.get_slice(2, rest.read_u16(0)));
        rest = rest.get_tail(2 + rest.read_u16(0));
    }
    let resolve = |style: &&[u8]| {
        let parent = |style: &&[u8]| stored.get(style.read_u16(2) >> 4).copied();
        let chain: Vec<&[u8]> = std::iter::successors(Some(*style), parent).take(12).collect();
        let mut properties = Properties::default();
        for style in chain.into_iter().rev().filter(|style| style.read_u16(2) & 15 == 1) {
            if !file.is_word_6() {
                // After the name and its terminator: a length, the style's own index, its changes.
                let paragraph = split_length_prefixed_string(style.get_tail(sheet.read_u16(4))).1.get_tail(2);
                properties.apply_property_modifiers(paragraph.get_slice(2, paragraph.read_u16(0)).get_tail(2), &[]);
            }
            match style.read_u16(0) & 0xFFF {
                level @ 1..=9 => properties.heading = Some(level as u8),
                TITLE => properties.heading = Some(1),
                _ => {}
            }
        }
        properties
    };
    stored.iter().map(resolve).collect()
}

fn parse_fonts(file: &File) -> Vec<Font> {
    let mut rest = file.get_table(Table::Fonts).get_tail(if file.is_word_6() { 2 } else { 4 });
    let mut fonts = Vec::new();
    while !rest.is_empty() {
        let font = rest.get_slice(0, rest.read_u8(0) + 1);
        let names = if file.is_word_6() { font.get_tail(6).decode_latin1() } else { font.get_tail(40).decode_utf16() };
        let symbols = SymbolFont::from_name(names.split('\0').next().unwrap_or_default());
        fonts.push(Font { encoding: encoding::lookup_font_charset(font.read_u8(4)), symbols });
        rest = rest.get_tail(font.len());
    }
    fonts
}
