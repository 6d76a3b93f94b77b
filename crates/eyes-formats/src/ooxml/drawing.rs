//! DrawingML: shapes, tables, charts and diagrams on slides, in documents and in sheets.

use eyes_text::{Location, Segment};

use super::geometry::Geometry;
use super::{Part, chart, math};
use crate::DecodeError;
use crate::attachment::{self, EMBEDDED_OBJECT_NAME};
use crate::common::flow::{Row, TextFlow};
use crate::common::formatting::{CharacterFormat, VerticalAlign};
use crate::common::numbering::{NumberStyle, NumberingScheme, SlideNumbering};
use crate::common::symbols::SymbolFont;
use crate::common::xml::{Element, Xml};
use crate::format::Input;
use crate::writer::Writer;

/// Reads drawings, and collects their title, embedded files and errors.
#[derive(Default)]
pub struct DrawingReader {
    pub title: TextFlow,
    pub has_image: bool,
    /// On a master, placeholders hold only prompts such as "Click to edit".
    pub skips_placeholders: bool,
    /// The position of the shape that was read last.
    pub geometry: Geometry,
    /// The paths of embedded files.
    embedded: Vec<String>,
    errors: Vec<DecodeError>,
}

impl DrawingReader {
    /// Appends the text of each child of `parent` to `flow`.
    pub fn append_children(&mut self, part: &Part, xml: &mut Xml, parent: &Element, flow: &mut TextFlow) {
        while let Some(child) = xml.next_child(parent) {
            self.append_element(part, xml, &child, flow);
        }
    }

    /// Appends the text of `element` to `flow`.
    pub fn append_element(&mut self, part: &Part, xml: &mut Xml, element: &Element, flow: &mut TextFlow) {
        match element.name() {
            "sp" => self.append_shape(xml, element, flow),
            "txBody" => flow.append(parse_paragraphs(xml, element)),
            "tr" => {
                let mut row = Row::default();
                while let Some(cell) = xml.find_descendant(element, "tc") {
                    match cell.get_boolean("hMerge") {
                        Some(true) => row.skip_columns(1),
                        _ => row.push_cell(parse_paragraphs(xml, &cell), 1),
                    }
                }
                flow.push_row(row.cells);
            }
            "chart" => {
                self.append_linked_part(part, element.get_relationship_id().as_deref(), chart::parse_chart, flow)
            }
            "relIds" => self.append_linked_part(part, element.get_attribute("dm").as_deref(), parse_paragraphs, flow),
            "oleObj" | "OLEObject" | "altChunk" => {
                let path = element.get_relationship_id().and_then(|id| part.get_link_path(&id).map(str::to_owned));
                if path.as_ref() != self.embedded.last() {
                    self.embedded.extend(path);
                }
            }
            "blip" => self.has_image = true,
            "xfrm" | "ph" => self.geometry.read_element(xml, element),
            "AlternateContent" => read_first_alternative(xml, element, flow, |xml, choice, flow| {
                self.append_children(part, xml, choice, flow)
            }),
            _ => self.append_children(part, xml, element, flow),
        }
    }

    /// Reads the embedded files, and records the charts and diagrams that could not be read.
    pub fn finish(self, input: &Input, location: Location, writer: &mut Writer) -> Result<(), DecodeError> {
        for error in self.errors {
            writer.convert_error_to_gap::<()>(
                location.clone().with_segment(Segment::Label("drawing".into())),
                Err(error),
            )?;
        }
        for path in self.embedded {
            attachment::write_decompressed_bytes(
                input,
                EMBEDDED_OBJECT_NAME,
                input.as_archive()?.read_entry(&path),
                writer,
            );
        }
        Ok(())
    }

    fn append_linked_part(
        &mut self,
        part: &Part,
        id: Option<&str>,
        read: fn(&mut Xml, &Element) -> TextFlow,
        flow: &mut TextFlow,
    ) {
        match part.open_linked_part(id.unwrap_or_default()).and_then(|linked| linked.parse_xml(read)) {
            Ok(text) => flow.append(text),
            Err(error) => self.errors.push(error),
        }
    }

    fn append_shape(&mut self, xml: &mut Xml, shape: &Element, flow: &mut TextFlow) {
        self.geometry = Geometry::default();
        while let Some(element) = xml.next_descendant(shape) {
            let is_title =
                self.geometry.placeholder.as_ref().is_some_and(|(_, kind)| kind == "title" || kind == "ctrTitle");
            match element.name() {
                "ph" if self.skips_placeholders => return,
                "txBody" if is_title => self.title.append(parse_paragraphs(xml, &element)),
                "txBody" => flow.append(parse_paragraphs(xml, &element)),
                _ => self.geometry.read_element(xml, &element),
            }
        }
    }
}

/// Reads the children of an `AlternateContent` element until one yields text, so that content is not duplicated.
pub fn read_first_alternative(
    xml: &mut Xml,
    choices: &Element,
    flow: &mut TextFlow,
    mut read: impl FnMut(&mut Xml, &Element, &mut TextFlow),
) {
    let before = flow.get_position();
    while flow.get_position() == before
        && let Some(choice) = xml.next_child(choices)
    {
        read(xml, &choice, flow);
    }
}

/// Parses every paragraph within `parent`.
pub fn parse_paragraphs(xml: &mut Xml, parent: &Element) -> TextFlow {
    let mut flow = TextFlow::default();
    let mut numbers = SlideNumbering::default();
    while let Some(paragraph) = xml.find_descendant(parent, "p") {
        let mut text = TextFlow::default();
        let mut depth = 0;
        let mut scheme = None;
        let mut font = None;
        while let Some(element) = xml.next_descendant(&paragraph) {
            match element.name() {
                "pPr" => depth = element.parse_attribute("lvl").unwrap_or(0),
                "buAutoNum" => scheme = Some(parse_numbering_scheme(&element)),
                "rPr" => text.set_formatting(parse_run_format(&element)),
                "sym" => font = SymbolFont::from_name(&element.get_string("typeface")),
                "t" => {
                    match font.take() {
                        Some(font) => {
                            text.push_preformatted_text(&font.map_private_use_characters(&xml.read_text(&element)))
                        }
                        None => text.push_preformatted_text(&xml.read_text(&element)),
                    }
                    text.set_formatting(CharacterFormat::default());
                }
                "br" => {
                    // Skip the run properties of the break.
                    xml.read_text(&element);
                    text.break_line();
                }
                "oMath" => text.push_text(&math::linearize_formula(xml, &element)),
                // The location has the slide number, and the stored value may be stale.
                "fld" if element.has_attribute_value("type", "slidenum") => drop(xml.read_text(&element)),
                "Fallback" => drop(xml.read_text(&element)),
                _ => {}
            }
        }
        if !text.is_empty() {
            flow.append(text.with_label(&numbers.next_label(depth, scheme)));
        }
    }
    flow
}

fn parse_run_format(settings: &Element) -> CharacterFormat {
    CharacterFormat {
        vertical_align: VerticalAlign::from_name(&settings.get_attribute("baseline").unwrap_or_default()),
        is_strikethrough: settings.get_attribute("strike").is_some_and(|line| line != "noStrike"),
    }
}

fn parse_numbering_scheme(element: &Element) -> NumberingScheme {
    let name = element.get_string("type");
    let number_style = match name.get(..7) {
        Some("alphaLc") => NumberStyle::LOWER,
        Some("alphaUc") => NumberStyle::UPPER,
        Some("romanLc") => NumberStyle::LowerRoman,
        Some("romanUc") => NumberStyle::UpperRoman,
        _ => NumberStyle::Decimal,
    };
    let endings = [("ParenBoth", ("(", ")")), ("ParenR", ("", ")")), ("Plain", ("", ""))];
    let affixes = endings.iter().find(|(ending, _)| name.ends_with(ending)).map_or(("", "."), |ending| ending.1);
    NumberingScheme { number_style, affixes, start: element.parse_attribute("startAt").unwrap_or(1) }
}
