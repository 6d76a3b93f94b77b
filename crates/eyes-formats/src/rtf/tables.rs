//! The tables at the head of an RTF file: fonts, styles and lists.

use std::collections::HashMap;

use encoding_rs::Encoding;

use super::tokens::{Token, Tokens};
use crate::common::binary::ByteReader;
use crate::common::encoding;
use crate::common::numbering::{Instance, Level, Levels, NumberStyle, WordNumbering};
use crate::common::symbols::SymbolFont;
use crate::common::text_parts::parse_heading_style;

/// An entry of the font table.
#[derive(Clone, Copy, Default)]
pub struct Font {
    pub encoding: Option<&'static Encoding>,
    pub symbols: Option<SymbolFont>,
}

/// The fonts, heading styles and lists of a document.
#[derive(Default)]
pub struct Tables {
    pub fonts: HashMap<i32, Font>,
    /// The heading level of each style that has one.
    pub headings: HashMap<i32, u8>,
    pub lists: WordNumbering,
}

impl Tables {
    /// Reads the font table group.
    pub fn read_fonts(&mut self, mut tokens: Tokens) {
        let mut number = 0;
        while let Some(token) = tokens.next() {
            let font = self.fonts.entry(number).or_default();
            match token {
                Token::Word("f", Some(next)) => number = next,
                Token::Word("fcharset", Some(0)) => font.encoding = Some(encoding_rs::WINDOWS_1252),
                Token::Word("fcharset", Some(charset)) => {
                    font.encoding = encoding::lookup_font_charset(charset as usize)
                }
                Token::Word("cpg", Some(page)) => {
                    font.encoding = encoding::lookup_code_page(page as usize).or(font.encoding)
                }
                Token::Word("*", _) => drop(tokens.take_group()),
                Token::Text(name) => {
                    font.symbols = font.symbols.or(SymbolFont::from_name(name.decode_latin1().trim_end_matches(';')))
                }
                _ => {}
            }
        }
    }

    /// Reads the style sheet group.
    pub fn read_styles(&mut self, tokens: Tokens) {
        let mut number = 0;
        for token in tokens {
            match token {
                Token::Word("s", Some(next)) => number = next,
                Token::Close => number = 0,
                Token::Text(name) if number != 0 => {
                    let level = parse_heading_style(name.decode_latin1().trim_end_matches(';'));
                    self.headings.extend(level.map(|level| (number, level)));
                }
                _ => {}
            }
        }
    }

    /// Reads the list table group.
    pub fn read_lists(&mut self, mut tokens: Tokens) {
        let mut levels = Vec::new();
        while let Some(token) = tokens.next() {
            match token {
                Token::Word("listlevel", _) => levels.push(parse_list_level(tokens.take_group())),
                Token::Word("listid", Some(id)) => {
                    let mut read = levels.drain(..);
                    let levels: Levels = std::array::from_fn(|_| read.next().unwrap_or_default());
                    self.lists.definitions.insert(id as usize, levels);
                }
                _ => {}
            }
        }
    }

    /// Reads the list override table group.
    pub fn read_list_instances(&mut self, tokens: Tokens) {
        let mut definition = 0;
        for token in tokens {
            match token {
                Token::Word("listid", Some(id)) => definition = id as usize,
                Token::Word("ls", Some(id)) => {
                    drop(self.lists.instances.insert(id as usize, Instance { definition, ..Instance::default() }))
                }
                _ => {}
            }
        }
    }
}

fn parse_list_level(mut tokens: Tokens) -> Level {
    let mut level = Level { number_style: NumberStyle::Decimal, start: 1, ..Level::default() };
    while let Some(token) = tokens.next() {
        match token {
            Token::Word("levelnfc", Some(code)) => level.number_style = NumberStyle::from_word_code(code as usize),
            Token::Word("levelstartat", Some(start)) => level.start = start.max(0) as u32,
            Token::Word("leveltext", _) => {
                let bytes = tokens.take_group().fold(Vec::new(), |mut bytes, token| {
                    match token {
                        Token::Byte(byte) => bytes.push(byte),
                        Token::Text(text) => bytes.extend(text),
                        _ => {}
                    }
                    bytes
                });
                level.template = bytes.get_slice(1, bytes.read_u8(0)).decode_latin1();
            }
            _ => {}
        }
    }
    level
}
