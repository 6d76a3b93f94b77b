//! One text of a slide, with its list numbers.

use super::records::{FIELDS, NARROW_TEXT, Record, TEXT_HEADER, TEXT_STYLES, WIDE_TEXT};
use crate::common::binary::ByteReader;
use crate::common::flow::TextFlow;
use crate::common::formatting::{CharacterFormat, VerticalAlign};
use crate::common::numbering::{NumberStyle, NumberingScheme, SlideNumbering};
use crate::common::symbols::SymbolFont;

/// The characters and style runs of one text body.
#[derive(Clone, Default)]
pub struct Text<'a> {
    pub is_title: bool,
    /// The numbering schemes, which are stored apart from the text.
    pub schemes: &'a [u8],
    units: Vec<u16>,
    styles: &'a [u8],
}

impl<'a> Text<'a> {
    /// Adds one of the records that make up the text.
    pub fn add_record(&mut self, record: Record<'a>) {
        match record.kind {
            TEXT_HEADER => self.is_title = matches!(record.body.read_u32(0), 0 | 6),
            WIDE_TEXT => {
                self.units = record.body.as_chunks::<2>().0.iter().map(|unit| unit.read_u16(0) as u16).collect()
            }
            NARROW_TEXT => self.units = record.body.iter().map(|byte| u16::from(*byte)).collect(),
            TEXT_STYLES => self.styles = record.body,
            kind if FIELDS.contains(&kind) => {
                if let Some(unit) = self.units.get_mut(record.body.read_u32(0)).filter(|unit| **unit == u16::from(b'*'))
                {
                    *unit = u16::from(b' ');
                }
            }
            _ => {}
        }
    }

    /// Converts the text to labelled paragraphs.
    pub fn into_flow(self) -> TextFlow {
        let schemes = parse_numbering_schemes(self.schemes);
        let (paragraphs, characters) = self.parse_runs();
        let mut flow = TextFlow::default();
        let mut numbers = SlideNumbering::default();
        let mut position = 0;
        for units in self.units.split(|unit| *unit == u16::from(b'\r')) {
            let (depth, has_bullet) = get_run_value(&paragraphs, position);
            let scheme = schemes.get(get_run_value(&characters, position).0).copied().flatten().filter(|_| has_bullet);
            let mut text = TextFlow::default();
            for character in char::decode_utf16(units.iter().copied()) {
                let character = character.unwrap_or(char::REPLACEMENT_CHARACTER);
                text.set_formatting(get_run_value(&characters, position).1);
                text.push_preformatted_text(map_symbol(character).encode_utf8(&mut [0; 4]));
                position += character.len_utf16();
            }
            if !text.is_empty() {
                flow.append(text.with_label(&numbers.next_label(depth, scheme)));
            }
            position += 1;
        }
        flow
    }

    fn parse_runs(&self) -> (Runs<DepthAndBullet>, Runs<SchemeAndFormat>) {
        const POSITION: usize = 0x8_0000;
        let mut rest = self.styles;
        let mut end = 0;
        let mut paragraphs = Vec::new();
        let mut characters = Vec::new();
        while end <= self.units.len() && !rest.is_empty() {
            let present = rest.read_u32(6);
            end += rest.read_u32(0);
            paragraphs.push((end, (rest.read_u16(4), present & 1 == 0 || rest.read_u16(10) & 1 == 1)));
            let length = 10
                + measure_optional_fields(
                    present,
                    &[0xF, 0x10, 0x40, 0x80, 0x100, 0x400, 0x800, 0x1000, 0x2000, 0x4000, 0x8000],
                    &[0x20],
                );
            let tabs = if present & 0x10_0000 != 0 { 2 + 4 * rest.read_u16(length) } else { 0 };
            rest =
                rest.get_tail(length + tabs + measure_optional_fields(present, &[0x1_0000, 0xE_0000, 0x20_0000], &[]));
        }
        end = 0;
        while !rest.is_empty() {
            let present = rest.read_u32(4);
            end += rest.read_u32(0);
            let scheme = if present & 0x3C00 != 0 { rest.read_u16(8) >> 10 & 15 } else { 0 };
            let length = 8 + measure_optional_fields(
                present,
                &[0xFFFF, 0x1_0000, 0x2_0000, 0x20_0000, 0x40_0000, 0x80_0000],
                &[0x4_0000],
            );
            let rise = if present & POSITION != 0 { i16::from_le_bytes(rest.read_array(length)) } else { 0 };
            characters.push((
                end,
                (
                    scheme,
                    CharacterFormat { vertical_align: VerticalAlign::from_rise(rise.into()), is_strikethrough: false },
                ),
            ));
            rest = rest.get_tail(length + measure_optional_fields(present, &[POSITION], &[]));
        }
        (paragraphs, characters)
    }
}

/// Values, each with the position at which it ends.
type Runs<T> = Vec<(usize, T)>;
/// Of a paragraph.
type DepthAndBullet = (usize, bool);
/// Of a character.
type SchemeAndFormat = (usize, CharacterFormat);

fn get_run_value<T: Copy + Default>(runs: &Runs<T>, position: usize) -> T {
    runs.get(runs.partition_point(|(end, _)| *end <= position)).map(|run| run.1).unwrap_or_default()
}

/// The bytes taken by the optional fields that `present` announces, given the masks of those of two and of four bytes.
fn measure_optional_fields(present: usize, short: &[usize], long: &[usize]) -> usize {
    2 * count_present_properties(present, short) + 4 * count_present_properties(present, long)
}

/// Symbols come from Symbol, except for the arrows and faces that typing `-->` or `:)` takes from Wingdings.
fn map_symbol(character: char) -> char {
    match character {
        '\u{F04A}' | '\u{F0DF}' | '\u{F0E0}' | '\u{F0E7}' | '\u{F0E8}' | '\u{F0FB}'..='\u{F0FE}' => {
            SymbolFont::Wingdings.map_character(character)
        }
        '\u{F020}'..='\u{F0FF}' => SymbolFont::Symbol.map_character(character),
        _ => character,
    }
}

fn parse_numbering_schemes(mut rest: &[u8]) -> Vec<Option<NumberingScheme>> {
    const PICTURE: usize = 0x80_0000;
    const SCHEME: usize = 0x100_0000;
    const IS_NUMBERED: usize = 0x200_0000;
    let mut schemes = Vec::new();
    while !rest.is_empty() && schemes.len() < 16 {
        let present = rest.read_u32(0);
        let is_numbered =
            present & IS_NUMBERED != 0 && rest.read_u16(4 + measure_optional_fields(present, &[PICTURE], &[])) == 1;
        let offset = 4 + measure_optional_fields(present, &[PICTURE, IS_NUMBERED], &[]);
        let (code, start) =
            if present & SCHEME != 0 { (rest.read_u16(offset), rest.read_u16(offset + 2)) } else { (3, 1) };
        schemes.push(is_numbered.then(|| build_numbering_scheme(code, start as u32)));
        // Settings for characters and for spelling follow.
        rest = rest.get_tail(offset + measure_optional_fields(present, &[], &[SCHEME]));
        rest = rest.get_tail(4 + measure_optional_fields(rest.read_u32(0), &[], &[0x10_0000]));
        rest = rest.get_tail(4 + measure_optional_fields(rest.read_u32(0), &[1, 2, 4, 0x40], &[0x20]));
    }
    schemes
}

fn build_numbering_scheme(code: usize, start: u32) -> NumberingScheme {
    let number_style = match code {
        0 | 8 | 9 => NumberStyle::LOWER,
        1 | 10 | 11 => NumberStyle::UPPER,
        4..=6 => NumberStyle::LowerRoman,
        7 | 14 | 15 => NumberStyle::UpperRoman,
        _ => NumberStyle::Decimal,
    };
    let affixes = match code {
        4 | 8 | 10 | 12 | 14 => ("(", ")"),
        2 | 5 | 9 | 11 | 15 => ("", ")"),
        13 => ("", ""),
        _ => ("", "."),
    };
    NumberingScheme { number_style, affixes, start }
}

fn count_present_properties(present: usize, masks: &[usize]) -> usize {
    masks.iter().filter(|mask| present & **mask != 0).count()
}
