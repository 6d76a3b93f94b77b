//! Excel workbooks.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use eyes_text::Segment;

use super::drawing::DrawingReader;
use super::{Part, apply_run_property};
use crate::DecodeError;
use crate::common::cells::{SheetWriter, format_boolean, parse_header_footer};
use crate::common::flow::TextFlow;
use crate::common::formatting::{CharacterFormat, FormatOverride, RichText};
use crate::common::number_formats::NumberFormats;
use crate::common::xml::{Element, Xml};
use crate::format::{Format, Input};
use crate::writer::Writer;

/// The SpreadsheetML format.
pub struct Xlsx;

impl Format for Xlsx {
    fn name(&self) -> &'static str {
        "xlsx"
    }

    fn is_spreadsheet(&self) -> bool {
        true
    }

    fn matches(&self, input: &Input) -> bool {
        Part::has_main_root(input, "workbook")
    }

    fn decode(&self, input: &Input, writer: &mut Writer) -> Result<(), DecodeError> {
        let main = Part::open_main_part(input)?;
        let (formats, character_formats) = load_styles(&main)?;
        let has_text_formats = formats.has_text_affixes();
        let mut book = Workbook {
            persons: load_persons(&main)?,
            strings: load_shared_strings(&main)?,
            formats,
            has_text_formats,
            character_formats,
            is_uncalculated: false,
        };
        let mut sheets = Vec::new();
        main.parse_xml(|xml, root| {
            while let Some(element) = xml.next_descendant(root) {
                match element.name() {
                    "workbookPr" if element.get_boolean("date1904") == Some(true) => {
                        book.formats.use_1904_date_system()
                    }
                    "calcPr" => book.is_uncalculated = element.get_boolean("fullCalcOnLoad") == Some(true),
                    "sheet" => sheets.push((
                        element.get_string("name"),
                        element.get_relationship_id().unwrap_or_default().into_owned(),
                    )),
                    _ => {}
                }
            }
        })?;
        // Old macro modules are listed as sheets with no part.
        for (name, id) in sheets.iter().filter(|(_, id)| !id.is_empty()) {
            let location = Segment::Sheet(name.clone());
            let mut drawings = DrawingReader::default();
            let mut unanchored = TextFlow::default();
            let mut sheet = SheetWriter::new(name, writer);
            let result = main
                .open_linked_part(id)
                .and_then(|part| book.write_sheet(&part, &mut sheet, &mut drawings, &mut unanchored));
            sheet.finish(unanchored);
            writer.convert_error_to_gap(location.clone(), result)?;
            drawings.finish(input, location.into(), writer)?;
        }
        Ok(())
    }
}

struct Workbook {
    persons: HashMap<String, String>,
    strings: Vec<RichText>,
    formats: NumberFormats,
    /// Without any, the style of a text cell need not be looked up.
    has_text_formats: bool,
    /// The character format of each cell style; empty if no style has strikethrough.
    character_formats: Vec<CharacterFormat>,
    /// Whether the workbook requests recalculation on load, in which case a cached result of 0 is a placeholder.
    is_uncalculated: bool,
}

impl Workbook {
    fn write_sheet(
        &mut self,
        part: &Part,
        sheet: &mut SheetWriter,
        drawings: &mut DrawingReader,
        unanchored: &mut TextFlow,
    ) -> Result<(), DecodeError> {
        part.parse_xml(|xml, root| {
            while let Some(element) = xml.next_child(root) {
                match element.name() {
                    "sheetData" => self.write_rows(xml, &element, sheet),
                    "headerFooter" => {
                        while let Some(margin) = xml.next_child(&element) {
                            unanchored.append(parse_header_footer(&unescape_text(xml.read_text(&margin))));
                        }
                    }
                    _ => {}
                }
            }
        })?;
        write_comments(part, &self.persons, sheet)?;
        if let Some(drawing) = part.open_first_linked_part("drawing")? {
            drawing.parse_xml(|xml, root| drawings.append_children(&drawing, xml, root, unanchored))?;
        }
        Ok(())
    }

    fn write_rows(&mut self, xml: &mut Xml, data: &Element, sheet: &mut SheetWriter) {
        let mut next_row = 0;
        while let Some(cells) = xml.next_child(data).filter(|_| !sheet.is_full()) {
            let row = cells.parse_attribute::<u32>("r").map_or(next_row, |number| number.saturating_sub(1) as usize);
            let mut next_column = 0;
            while let Some(cell) = xml.next_child(&cells) {
                let column =
                    cell.get_attribute("r").and_then(|address| parse_column_index(&address)).unwrap_or(next_column);
                sheet.write_cell(row, column, &self.parse_cell(xml, &cell));
                next_column = column + 1;
            }
            next_row = row + 1;
        }
    }

    fn parse_cell<'a, 'x: 'a>(&'a mut self, xml: &mut Xml<'x>, cell: &Element) -> Cow<'a, str> {
        let style = || cell.parse_attribute("s").unwrap_or(0);
        let formatting =
            if self.character_formats.is_empty() { None } else { self.character_formats.get(style()).copied() }
                .unwrap_or_default();
        let mut formatted = |text| if self.has_text_formats { self.formats.format_text(text, style()) } else { text };
        let mut value = Cow::Borrowed("");
        let mut formula = Cow::Borrowed("");
        while let Some(child) = xml.next_child(cell) {
            match child.name() {
                "v" => value = xml.read_text(&child),
                "f" => formula = xml.read_text(&child),
                "is" => return formatted(parse_rich_text(xml, &child).render_text(formatting).into_owned().into()),
                _ => {}
            }
        }
        let lacks_result = value.is_empty() || self.is_uncalculated && value == "0";
        let text = match cell.get_attribute("t").as_deref() {
            Some("str") => formatted(unescape_text(value)),
            // Libraries write formulas without their results, and nothing here calculates.
            _ if lacks_result && !formula.is_empty() => format!("={formula}").into(),
            _ if value.is_empty() => value,
            Some("s") => {
                let shared = value.trim().parse().ok().and_then(|index: usize| self.strings.get(index));
                return formatted(shared.map(|text| text.render_text(formatting)).unwrap_or_default());
            }
            Some("b") => format_boolean(value == "1" || value == "true").into(),
            _ => match value.trim().parse() {
                Ok(number) => self.formats.format_number(number, style()).into(),
                Err(_) => value,
            },
        };
        formatting.render_text(text)
    }
}

fn parse_column_index(address: &str) -> Option<usize> {
    let letters = address.bytes().take_while(u8::is_ascii_alphabetic).take(4);
    letters.fold(0, |column, letter| column * 26 + usize::from(letter.to_ascii_uppercase() - b'A') + 1).checked_sub(1)
}

fn parse_rich_text(xml: &mut Xml, parent: &Element) -> RichText {
    let mut rich = RichText::default();
    let mut change = None;
    while let Some(element) = xml.next_descendant(parent) {
        match element.name() {
            "t" => {
                // Only the first run inherits the cell's format.
                if change.is_some() || !rich.text.is_empty() {
                    rich.runs.push((
                        rich.text.len(),
                        CharacterFormat::default().with_override(change.take().unwrap_or_default()),
                    ));
                }
                rich.text.push_str(&unescape_text(xml.read_text(&element)));
            }
            "rPr" => change = Some(parse_font(xml, &element)),
            // Phonetic readings, which are not displayed.
            "rPh" => drop(xml.read_text(&element)),
            _ => {}
        }
    }
    rich
}

fn parse_font(xml: &mut Xml, settings: &Element) -> FormatOverride {
    let mut change = FormatOverride::default();
    while let Some(setting) = xml.next_child(settings) {
        apply_run_property(&setting, &mut change);
    }
    change
}

/// Decodes the `_x000D_` escapes that Excel uses for characters that XML cannot hold.
fn unescape_text(text: Cow<str>) -> Cow<str> {
    if !text.contains("_x") {
        return text;
    }
    let mut units = Vec::new();
    let mut rest = &*text;
    while let Some((before, after)) = rest.split_once("_x") {
        units.extend(before.encode_utf16());
        let digits = after.get(..5).and_then(|code| code.strip_suffix('_'));
        match digits.and_then(|digits| u16::from_str_radix(digits, 16).ok()) {
            Some(unit) => {
                units.push(unit);
                rest = &after[5..];
            }
            None => {
                units.extend("_x".encode_utf16());
                rest = after;
            }
        }
    }
    (String::from_utf16_lossy(&units) + rest).into()
}

fn load_shared_strings(main: &Part) -> Result<Vec<RichText>, DecodeError> {
    let Some(part) = main.open_first_linked_part("sharedStrings")? else { return Ok(Vec::new()) };
    part.parse_xml(|xml, root| {
        std::iter::from_fn(|| xml.next_child(root).map(|item| parse_rich_text(xml, &item))).collect()
    })
}

fn load_styles(main: &Part) -> Result<(NumberFormats, Vec<CharacterFormat>), DecodeError> {
    let mut formats = NumberFormats::default();
    let mut fonts = Vec::new();
    let mut character_formats = Vec::new();
    let Some(part) = main.open_first_linked_part("styles")? else { return Ok((formats, character_formats)) };
    part.parse_xml(|xml, root| {
        while let Some(list) = xml.next_child(root) {
            while let Some(item) = xml.next_child(&list) {
                let id = || item.parse_attribute("numFmtId").unwrap_or(0);
                match list.name() {
                    "numFmts" => drop(formats.codes.insert(id(), item.get_string("formatCode"))),
                    "fonts" => fonts.push(CharacterFormat::default().with_override(parse_font(xml, &item))),
                    "cellXfs" => {
                        formats.styles.push(id());
                        character_formats
                            .push(fonts.get(item.parse_attribute("fontId").unwrap_or(0)).copied().unwrap_or_default());
                    }
                    _ => {}
                }
            }
        }
        if !character_formats.iter().any(|formatting| formatting.is_strikethrough) {
            character_formats.clear();
        }
        (formats, character_formats)
    })
}

/// Loads the display names of the authors of threaded comments, by id.
fn load_persons(main: &Part) -> Result<HashMap<String, String>, DecodeError> {
    let Some(part) = main.open_first_linked_part("person")? else { return Ok(HashMap::new()) };
    part.parse_xml(|xml, root| {
        std::iter::from_fn(|| xml.next_child(root))
            .map(|person| (person.get_string("id"), person.get_string("displayName")))
            .collect()
    })
}

/// Writes the threaded comments and the notes of the sheet `part`, each with its author.
fn write_comments(part: &Part, persons: &HashMap<String, String>, sheet: &mut SheetWriter) -> Result<(), DecodeError> {
    let mut threaded_cells = HashSet::new();
    if let Some(threads) = part.open_first_linked_part("threadedComment")? {
        threads.parse_xml(|xml, root| {
            while let Some(comment) = xml.find_descendant(root, "threadedComment") {
                let address = comment.get_string("ref");
                let text = xml.find_descendant(&comment, "text").map(|text| xml.read_text(&text)).unwrap_or_default();
                let author = persons.get(&comment.get_string("personId")).map_or("", String::as_str);
                write_comment(&address, &text, author, sheet);
                threaded_cells.insert(address);
            }
        })?;
    }
    let Some(notes) = part.open_first_linked_part("comments")? else { return Ok(()) };
    notes.parse_xml(|xml, root| {
        let mut authors = Vec::new();
        while let Some(element) = xml.next_descendant(root) {
            let address = element.get_string("ref");
            match element.name() {
                "author" => authors.push(xml.read_text(&element)),
                // Excel stores a copy of each thread as a note, for older versions.
                "comment" if !threaded_cells.contains(&address) => {
                    let author = element.parse_attribute("authorId").and_then(|index: usize| authors.get(index));
                    let author = author.filter(|name| !name.starts_with("tc={")).map_or("", |name| name);
                    let text = parse_rich_text(xml, &element);
                    let text = text.render_text(CharacterFormat::default());
                    let thread =
                        text.strip_prefix("[Threaded comment]").and_then(|notice| notice.split_once("Comment:"));
                    write_comment(&address, thread.map_or(&text, |(_, thread)| thread), author, sheet);
                }
                _ => {}
            }
        }
    })
}

fn write_comment(address: &str, text: &str, author: &str, sheet: &mut SheetWriter) {
    let row_number: usize = address.trim_start_matches(char::is_alphabetic).parse().unwrap_or(1);
    let column = parse_column_index(address).unwrap_or(0);
    sheet.write_comment(row_number.saturating_sub(1), column, TextFlow::from_text(text).with_author(author));
}
