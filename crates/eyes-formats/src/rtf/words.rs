//! The meaning of control words and of small destinations.

use super::tokens::{Token, Tokens};
use crate::common::binary::ByteReader;
use crate::common::flow::BULLET;
use crate::common::symbols::format_checkbox;
use crate::common::text_parts::Note;

/// The kind of a text part.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum PartKind {
    #[default]
    SecondaryContent,
    Note(Note),
    Comment,
    Author,
    Header,
    Footer,
    ListLabel,
}

/// Whether the ignorable destination `word`, marked with `\*`, is read.
pub fn is_supported_destination(word: &str) -> bool {
    matches!(
        word,
        "shpinst"
            | "do"
            | "ud"
            | "nesttableprops"
            | "listtable"
            | "listoverridetable"
            | "objdata"
            | "fldinst"
            | "htmltag"
            | "moMath"
            | "moMathPara"
    )
}

/// Returns the kind of text part that the control `word` opens.
pub fn lookup_part_kind(word: &str) -> Option<PartKind> {
    Some(match word {
        "footnote" => PartKind::Note(Note::Foot),
        "annotation" => PartKind::Comment,
        "atnauthor" => PartKind::Author,
        "header" | "headerl" | "headerr" | "headerf" => PartKind::Header,
        "footer" | "footerl" | "footerr" | "footerf" => PartKind::Footer,
        "shptxt" | "dptxbxtext" => PartKind::SecondaryContent,
        "listtext" | "pntext" => PartKind::ListLabel,
        _ => return None,
    })
}

/// Returns the text that the control `word` stands for.
pub fn lookup_character(word: &str) -> Option<&'static str> {
    Some(match word {
        "tab" => "\t",
        "line" | "page" | "column" => "\n",
        "~" | "emspace" | "enspace" | "qmspace" => " ",
        "_" => "-",
        "emdash" => "—",
        "endash" => "–",
        "bullet" => BULLET,
        "lquote" => "‘",
        "rquote" => "’",
        "ldblquote" => "“",
        "rdblquote" => "”",
        "zwj" => "\u{200D}",
        "zwnj" => "\u{200C}",
        _ => return None,
    })
}

/// Decodes the hexadecimal text in `tokens`.
pub fn decode_hex(tokens: Tokens) -> Vec<u8> {
    let texts = tokens.flat_map(|token| if let Token::Text(text) = token { text } else { &[] });
    let mut digits = texts.filter_map(|digit| char::from(*digit).to_digit(16));
    std::iter::from_fn(|| Some((digits.next()? * 16 + digits.next()?) as u8)).collect()
}

/// What a check box or a drop-down list shows. Other fields store their result as text.
pub fn parse_form_value(mut tokens: Tokens) -> String {
    const UNSET: usize = 25;
    let mut kind = 0;
    let mut default = 0;
    let mut chosen = UNSET;
    let mut entries = Vec::new();
    while let Some(token) = tokens.next() {
        match token {
            Token::Word("fftype", Some(number)) => kind = number,
            Token::Word("ffdefres", Some(number)) => default = number as usize,
            Token::Word("ffres", Some(number)) => chosen = number as usize,
            Token::Word("ffl", _) => entries.push(tokens.take_group()),
            _ => {}
        }
    }
    let value = if chosen == UNSET { default } else { chosen };
    match (kind, entries.get(value)) {
        (1, _) => format_checkbox(value != 0).to_owned(),
        (2, Some(entry)) => {
            let texts = entry.clone().map(|token| match token {
                Token::Text(text) => text.decode_latin1(),
                Token::Byte(byte) => [byte].decode_latin1(),
                _ => String::new(),
            });
            texts.collect()
        }
        _ => String::new(),
    }
}
