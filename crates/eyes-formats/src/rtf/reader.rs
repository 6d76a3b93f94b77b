//! A single pass over RTF tokens. Groups scope the formatting; notes, headers and text boxes each open a text part.

use encoding_rs::{Encoding, WINDOWS_1252};

use super::tables::Tables;
use super::tokens::{Token, Tokens};
use super::words::{
    PartKind, decode_hex, is_supported_destination, lookup_character, lookup_part_kind, parse_form_value,
};
use crate::common::binary::ByteReader;
use crate::common::encoding;
use crate::common::flow::{BULLET, TableBuilder, TextFlow};
use crate::common::formatting::{CharacterFormat, VerticalAlign};
use crate::common::text_parts::{Note, NoteCounter, TextParts};
use crate::html::HtmlContent;
use crate::{DecodeError, html};

const MAX_GROUP_DEPTH: usize = 2000;

#[derive(Clone, Copy, Default)]
struct Group {
    font: Option<i32>,
    /// How many characters follow a `\u` for readers that do not support it.
    fallback_length: usize,
    is_hidden: bool,
    is_deleted: bool,
    formatting: CharacterFormat,
    /// In wrapped HTML: shown only by programs that read the RTF.
    is_rtf_only: bool,
    paragraph: Paragraph,
    opens_part: bool,
}

#[derive(Clone, Copy, Default)]
struct Paragraph {
    table_depth: usize,
    heading: Option<u8>,
    list: usize,
    list_depth: usize,
}

#[derive(Default)]
struct TextPart {
    kind: PartKind,
    table_builder: TableBuilder,
    text: TextFlow,
    /// The list label that the producer stored.
    label: Option<String>,
    has_note_mark: bool,
}

/// The state for reading one RTF document.
#[derive(Default)]
pub struct Reader {
    pub text_parts: TextParts,
    pub objects: Vec<Vec<u8>>,
    /// The markup, if the file wraps HTML.
    html: Option<String>,
    pub is_truncated: bool,
    tables: Tables,
    encoding: Option<&'static Encoding>,
    default_font: i32,
    group: Group,
    outer_groups: Vec<Group>,
    text_part: TextPart,
    outer_parts: Vec<TextPart>,
    /// Text not yet decoded, since one character may take several tokens.
    bytes: Vec<u8>,
    high_surrogate: Option<u16>,
    to_skip: usize,
    note_counter: NoteCounter,
    author: String,
}

impl Reader {
    /// Creates a reader; `encoding` applies if the document declares no code page.
    pub fn new(encoding: Option<&'static Encoding>) -> Self {
        Reader { encoding, group: Group { fallback_length: 1, ..Group::default() }, ..Reader::default() }
    }

    /// Reads `bytes` and returns the body. Other parts are collected in `text_parts`.
    pub fn read_body(&mut self, bytes: &[u8]) -> Result<HtmlContent, DecodeError> {
        let mut tokens = Tokens(bytes.get_tail(memchr::memchr(b'{', bytes).unwrap_or(0)));
        while let Some(token) = tokens.next() {
            match token {
                Token::Text(text) => self.add_bytes(text),
                Token::Byte(byte) => self.add_bytes(&[byte]),
                Token::Open if self.outer_groups.len() == MAX_GROUP_DEPTH => {
                    return Err(DecodeError::from_exceeded_limit(format!(
                        "its groups nest more than {MAX_GROUP_DEPTH} deep"
                    )));
                }
                Token::Open => {
                    self.flush_bytes();
                    self.outer_groups.push(self.group);
                    self.group.opens_part = false;
                }
                Token::Close => {
                    self.close_group();
                    // An extra closing brace must not end the document, but padding after the last one is not text.
                    if self.outer_groups.is_empty() && !tokens.0.contains(&b'}') {
                        break;
                    }
                }
                Token::Word(word, number) => self.handle_control_word(word, number, &mut tokens),
            }
        }
        self.is_truncated = !self.outer_groups.is_empty();
        while !self.outer_groups.is_empty() {
            self.close_group();
        }
        self.flush_bytes();
        // Outlook's RTF often only wraps the HTML that was sent.
        Ok(match self.html.take() {
            Some(source) => html::parse_html(&source),
            None => HtmlContent { body: self.finish_text_part(), ..HtmlContent::default() },
        })
    }

    fn add_bytes(&mut self, bytes: &[u8]) {
        let skipped = self.to_skip.min(bytes.len());
        self.to_skip -= skipped;
        self.bytes.extend(&bytes[skipped..]);
    }

    fn flush_bytes(&mut self) {
        self.to_skip = 0;
        if self.bytes.is_empty() {
            return;
        }
        let mut bytes = std::mem::take(&mut self.bytes);
        let font = self.tables.fonts.get(&self.group.font.unwrap_or(self.default_font)).copied().unwrap_or_default();
        match font.symbols {
            Some(symbols) => self.add_text(&symbols.map_text(&bytes.decode_latin1())),
            None => self.add_text(
                &font.encoding.or(self.encoding).unwrap_or(WINDOWS_1252).decode_without_bom_handling(&bytes).0,
            ),
        }
        bytes.clear();
        self.bytes = bytes;
    }

    fn add_text(&mut self, text: &str) {
        match &mut self.html {
            Some(markup) if !self.group.is_rtf_only => markup.push_str(text),
            None if !self.group.is_hidden && !self.group.is_deleted => {
                // Labels are left unformatted, so that a bullet can be recognised.
                if self.text_part.kind != PartKind::ListLabel {
                    self.text_part.text.set_formatting(self.group.formatting);
                }
                self.text_part.text.push_preformatted_text(text);
            }
            _ => {}
        }
    }

    fn add_code_unit(&mut self, unit: u16) {
        if (0xD800..0xDC00).contains(&unit) {
            self.high_surrogate = Some(unit);
        } else {
            let units: Vec<u16> = self.high_surrogate.take().into_iter().chain([unit]).collect();
            let text = String::from_utf16_lossy(&units);
            let symbols = self.group.font.and_then(|font| self.tables.fonts.get(&font)?.symbols);
            self.add_text(&symbols.map(|symbols| symbols.map_private_use_characters(&text)).unwrap_or(text));
        }
        self.to_skip = self.group.fallback_length;
    }

    fn handle_control_word(&mut self, word: &str, number: Option<i32>, tokens: &mut Tokens) {
        self.flush_bytes();
        let is_on = number != Some(0);
        let count = number.unwrap_or(0).max(0) as usize;
        let paragraph = &mut self.group.paragraph;
        match word {
            "u" => self.add_code_unit(number.unwrap_or(0) as u16),
            "uc" => self.group.fallback_length = count,
            "f" => self.group.font = number,
            "deff" => self.default_font = number.unwrap_or(0),
            "ansicpg" => self.encoding = encoding::lookup_code_page(count).or(self.encoding),
            "mac" => self.encoding = Some(encoding_rs::MACINTOSH),
            "plain" => {
                self.group = Group {
                    font: None,
                    is_hidden: false,
                    is_deleted: false,
                    formatting: CharacterFormat::default(),
                    ..self.group
                }
            }
            "super" | "up" if is_on => self.group.formatting.vertical_align = VerticalAlign::Superscript,
            "sub" | "dn" if is_on => self.group.formatting.vertical_align = VerticalAlign::Subscript,
            "super" | "up" | "sub" | "dn" | "nosupersub" => {
                self.group.formatting.vertical_align = VerticalAlign::Baseline
            }
            "strike" | "striked" => self.group.formatting.is_strikethrough = is_on,
            "v" => self.group.is_hidden = is_on,
            "deleted" => self.group.is_deleted = is_on,
            "fromhtml" => self.html = Some(String::new()),
            "htmlrtf" => self.group.is_rtf_only = is_on,
            "htmltag" => self.group.is_rtf_only = false,
            "pard" => *paragraph = Paragraph::default(),
            "intbl" => paragraph.table_depth = paragraph.table_depth.max(1),
            "itap" => paragraph.table_depth = count,
            "s" => paragraph.heading = self.tables.headings.get(&number.unwrap_or(0)).copied(),
            "outlinelevel" => paragraph.heading = (count < 9).then(|| count as u8 + 1),
            "ls" => paragraph.list = count,
            "ilvl" => paragraph.list_depth = count,
            "par" | "sect" if self.html.is_some() => self.add_text("\n"),
            "par" | "sect" if self.group.is_deleted || self.group.is_hidden => {}
            "par" | "sect" => self.end_paragraph(self.group.paragraph.table_depth),
            "cell" | "nestcell" => {
                self.end_paragraph(self.get_cell_depth(word));
                self.text_part.table_builder.end_cell();
            }
            "row" | "nestrow" => self.text_part.table_builder.end_row(self.get_cell_depth(word)),
            "chftn" => self.text_part.has_note_mark = true,
            "ftnalt" if self.text_part.kind == PartKind::Note(Note::Foot) => {
                self.text_part.kind = PartKind::Note(Note::End)
            }
            // A destination that a reader may skip unless it supports it.
            "*" => match tokens.clone().next() {
                Some(Token::Word(next, _)) if is_supported_destination(next) || lookup_part_kind(next).is_some() => {}
                _ => drop(self.take_group(tokens)),
            },
            _ => match (lookup_character(word), lookup_part_kind(word)) {
                (Some(text), _) => self.add_text(text),
                (_, Some(kind)) => self.open_text_part(kind),
                _ => self.read_destination(word, tokens),
            },
        }
    }

    fn get_cell_depth(&self, word: &str) -> usize {
        if word.starts_with("nest") { self.group.paragraph.table_depth.max(2) } else { 1 }
    }

    fn read_destination(&mut self, word: &str, tokens: &mut Tokens) {
        let read: fn(&mut Self, Tokens) = match word {
            "fonttbl" => |reader, group| reader.tables.read_fonts(group),
            "stylesheet" => |reader, group| reader.tables.read_styles(group),
            "listtable" => |reader, group| reader.tables.read_lists(group),
            "listoverridetable" => |reader, group| reader.tables.read_list_instances(group),
            "objdata" => |reader, group| reader.objects.push(decode_hex(group)),
            "fldinst" => |reader, group| reader.add_text(&parse_form_value(group)),
            "pict" => |reader, _| reader.text_part.text.push_image(),
            "colortbl" | "info" | "sp" | "shprslt" | "nonshppict" | "nonesttables" | "xe" | "tc" | "pn" | "filetbl"
            | "revtbl" | "template" | "ftnsep" | "ftnsepc" | "aftnsep" | "aftnsepc" | "NeXTGraphic" => |_, _| {},
            // The text comes twice, and the second form is Unicode.
            "upr" if tokens.clone().next() == Some(Token::Open) => {
                tokens.next();
                tokens.take_group();
                return;
            }
            _ => return,
        };
        let group = self.take_group(tokens);
        read(self, group);
    }

    fn take_group<'a>(&mut self, tokens: &mut Tokens<'a>) -> Tokens<'a> {
        let group = tokens.take_group();
        self.close_group();
        group
    }

    fn open_text_part(&mut self, kind: PartKind) {
        if !std::mem::replace(&mut self.group.opens_part, true) {
            self.outer_parts.push(std::mem::replace(&mut self.text_part, TextPart { kind, ..TextPart::default() }));
            (self.group.paragraph, self.group.formatting) = Default::default();
        }
    }

    fn close_group(&mut self) {
        self.flush_bytes();
        if self.group.opens_part {
            self.close_text_part();
        }
        self.group = self.outer_groups.pop().unwrap_or(Group { opens_part: false, ..self.group });
    }

    fn close_text_part(&mut self) {
        let kind = self.text_part.kind;
        let text = self.finish_text_part();
        self.text_part = self.outer_parts.pop().unwrap_or_default();
        match kind {
            PartKind::SecondaryContent => self.text_part.text.push_secondary_content(text),
            PartKind::Header => self.text_parts.headers.append(text),
            PartKind::Footer => self.text_parts.footers.append(text),
            PartKind::Author => self.author = text.into_string(),
            PartKind::Comment => self.text_parts.comments.append(text.with_author(&std::mem::take(&mut self.author))),
            PartKind::ListLabel => {
                let label = text.into_string();
                let is_bullet = label == "o" || !label.is_empty() && !label.contains(char::is_alphanumeric);
                self.text_part.label = Some(if is_bullet { BULLET.to_owned() } else { label });
            }
            PartKind::Note(kind) => {
                let is_marked = std::mem::take(&mut self.text_part.has_note_mark) && !text.is_empty();
                let mark = if is_marked { self.note_counter.next_reference(kind) } else { String::new() };
                self.text_part.text.push_text(&mark);
                self.text_parts.notes_mut(kind).append(text.with_label(&mark));
            }
        }
    }

    fn finish_text_part(&mut self) -> TextFlow {
        if !self.text_part.text.is_empty() {
            if self.text_part.kind == PartKind::ListLabel {
                // The label repeats its paragraph's list settings, and must not be counted as an item.
                self.group.paragraph = Paragraph::default();
            }
            self.end_paragraph(0);
        }
        std::mem::take(&mut self.text_part.table_builder).finish()
    }

    fn end_paragraph(&mut self, table_depth: usize) {
        let Paragraph { heading, list, list_depth, .. } = self.group.paragraph;
        let counted = self.tables.lists.next_label(list, list_depth);
        let label = self.text_part.label.take().unwrap_or(counted);
        let text = std::mem::take(&mut self.text_part.text);
        self.text_part.table_builder.push_paragraph(table_depth, text.with_label(&label).with_heading_level(heading));
    }
}
