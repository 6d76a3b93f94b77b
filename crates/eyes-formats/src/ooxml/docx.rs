//! Word documents, as they read with every tracked change accepted.

use std::collections::HashMap;

use eyes_text::{Location, Segment};

use super::docx_styles::{Properties, Styles};
use super::drawing::{DrawingReader, read_first_alternative};
use super::{Part, apply_run_property, math};
use crate::DecodeError;
use crate::common::flow::{Row, TextFlow};
use crate::common::formatting::FormatOverride;
use crate::common::symbols::{SymbolFont, format_checkbox};
use crate::common::text_parts::{FieldStack, Note, NoteCounter, TextParts};
use crate::common::xml::{Element, Xml};
use crate::format::{Format, Input};
use crate::writer::Writer;

/// The WordprocessingML format.
pub struct Docx;

impl Format for Docx {
    fn name(&self) -> &'static str {
        "docx"
    }

    fn matches(&self, input: &Input) -> bool {
        Part::has_main_root(input, "document")
    }

    fn decode(&self, input: &Input, writer: &mut Writer) -> Result<(), DecodeError> {
        let main = Part::open_main_part(input)?;
        let mut reader = Reader { styles: Styles::load_styles(&main)?, ..Reader::default() };
        let body = main.parse_xml(|xml, root| reader.parse_content(&main, xml, root))?;
        let mut text_parts = TextParts::default();
        for (kind, segment, flow) in [
            ("footnotes", Segment::Footnotes, &mut text_parts.footnotes),
            ("endnotes", Segment::Endnotes, &mut text_parts.endnotes),
            ("comments", Segment::Comments, &mut text_parts.comments),
            ("header", Segment::Header, &mut text_parts.headers),
            ("footer", Segment::Footer, &mut text_parts.footers),
        ] {
            for path in main.list_link_paths(kind) {
                let part = Part::open(main.archive, path);
                let text_part =
                    part.and_then(|part| part.parse_xml(|xml, root| reader.parse_content(&part, xml, root)));
                flow.append(writer.convert_error_to_gap(segment.clone(), text_part)?.unwrap_or_default());
            }
        }
        text_parts.write_body_and_text_parts(body, writer);
        reader.drawings.finish(input, Location::default(), writer)
    }
}

#[derive(Default)]
struct Reader {
    styles: Styles,
    drawings: DrawingReader,
    note_counter: NoteCounter,
    mark_by_note: HashMap<(Note, String), String>,
    fields: FieldStack,
    /// The paragraph's style hides its text.
    is_hidden: bool,
}

impl Reader {
    fn parse_content(&mut self, part: &Part, xml: &mut Xml, parent: &Element) -> TextFlow {
        let mut flow = TextFlow::default();
        self.append_children(part, xml, parent, &mut flow);
        flow
    }

    fn append_children(&mut self, part: &Part, xml: &mut Xml, parent: &Element, flow: &mut TextFlow) {
        while let Some(child) = xml.next_child(parent) {
            self.append_element(part, xml, &child, flow);
        }
    }

    fn append_element(&mut self, part: &Part, xml: &mut Xml, element: &Element, flow: &mut TextFlow) {
        match element.name() {
            "r" => self.append_run(part, xml, element, flow),
            "p" => self.append_paragraph(part, xml, element, flow),
            "drawing" | "pict" | "object" => {
                flow.push_image();
                self.append_children(part, xml, element, flow);
            }
            "tr" => {
                let mut row = Row::default();
                self.append_cells(part, xml, element, &mut row);
                flow.push_row(row.cells);
            }
            "del" | "moveFrom" | "sdtPr" | "tblPr" | "sectPr" => {}
            "footnote" | "endnote" => {
                let kind = if element.name() == "footnote" { Note::Foot } else { Note::End };
                let mark = self.mark_by_note.remove(&(kind, element.get_string("id"))).unwrap_or_default();
                flow.append(self.parse_content(part, xml, element).with_label(&mark));
            }
            "comment" => flow.append(self.parse_content(part, xml, element).with_author(&element.get_string("author"))),
            "txbxContent" | "rt" => flow.push_secondary_content(self.parse_content(part, xml, element)),
            // WordArt and watermarks.
            "textpath" => flow.push_secondary_content(TextFlow::from_text(&element.get_string("string"))),
            "oMath" => flow.push_text(&math::linearize_formula(xml, element)),
            "chart" | "relIds" | "txBody" | "OLEObject" | "altChunk" => {
                let mut drawing = TextFlow::default();
                self.drawings.append_element(part, xml, element, &mut drawing);
                flow.push_secondary_content(drawing);
            }
            "AlternateContent" => {
                read_first_alternative(xml, element, flow, |xml, choice, flow| self.append_run(part, xml, choice, flow))
            }
            _ => self.append_children(part, xml, element, flow),
        }
    }

    fn append_paragraph(&mut self, part: &Part, xml: &mut Xml, paragraph: &Element, flow: &mut TextFlow) {
        let mut text = TextFlow::default();
        let mut properties = Properties::default();
        let outer = (std::mem::take(&mut self.fields), std::mem::take(&mut self.is_hidden));
        while let Some(child) = xml.next_child(paragraph) {
            match child.name() {
                "pPr" => {
                    properties.read_property_elements(xml, &child);
                    self.is_hidden = self.styles.resolve_hidden_property(properties.style.as_deref()) == Some(true);
                    properties.is_mark_removed |= self.is_hidden;
                    text.set_formatting(self.styles.resolve_formatting(properties.style.as_deref(), text.formatting()));
                }
                _ => self.append_element(part, xml, &child, &mut text),
            }
        }
        (self.fields, self.is_hidden) = outer;
        if !(properties.is_mark_removed && text.is_empty()) {
            let (label, heading) = self.styles.next_label_and_heading(&properties);
            flow.append(text.with_label(&label).with_heading_level(heading));
        }
    }

    fn append_cells(&mut self, part: &Part, xml: &mut Xml, parent: &Element, row: &mut Row) {
        while let Some(child) = xml.next_child(parent) {
            match child.name() {
                "tc" => {
                    let mut cell = TextFlow::default();
                    let mut span = None;
                    while let Some(block) = xml.next_child(&child) {
                        match block.name() {
                            "tcPr" => {
                                span =
                                    xml.find_descendant(&block, "gridSpan").and_then(|span| span.parse_attribute("val"))
                            }
                            _ => self.append_element(part, xml, &block, &mut cell),
                        }
                    }
                    row.push_cell(cell, span.unwrap_or(1));
                }
                "gridBefore" => row.skip_columns(child.parse_attribute("val").unwrap_or(0)),
                "trPr" | "sdt" | "sdtContent" | "customXml" => self.append_cells(part, xml, &child, row),
                _ => {}
            }
        }
    }

    fn append_run(&mut self, part: &Part, xml: &mut Xml, run: &Element, flow: &mut TextFlow) {
        let mut font = None;
        let mut is_hidden = self.is_hidden;
        let inherited = flow.formatting();
        while let Some(child) = xml.next_child(run) {
            match child.name() {
                "rPr" => {
                    let mut styled = inherited;
                    let mut change = FormatOverride::default();
                    while let Some(setting) = xml.next_child(&child) {
                        match setting.name() {
                            "vanish" => is_hidden = setting.get_boolean("val").unwrap_or(true),
                            "rFonts" => {
                                font = setting.get_attribute("ascii").and_then(|name| SymbolFont::from_name(&name))
                            }
                            "rStyle" => {
                                let style = setting.get_attribute("val");
                                styled = self.styles.resolve_formatting(style.as_deref(), inherited);
                                is_hidden = self.styles.resolve_hidden_property(style.as_deref()).unwrap_or(is_hidden);
                            }
                            _ => apply_run_property(&setting, &mut change),
                        }
                    }
                    flow.set_formatting(styled.with_override(change));
                }
                _ if is_hidden => break,
                "fldChar" => self.handle_field_character(xml, &child, flow),
                _ if self.fields.is_in_field_code() => {}
                "t" => match font {
                    Some(font) => flow.push_text(&font.map_text(&xml.read_text(&child))),
                    None => flow.push_text(&xml.read_text(&child)),
                },
                "tab" | "ptab" => flow.push_text("\t"),
                "br" | "cr" => flow.break_line(),
                "noBreakHyphen" => flow.push_text("-"),
                "sym" => flow.push_text(&parse_symbol(&child).unwrap_or_default()),
                "footnoteReference" => self.append_note_reference(Note::Foot, &child, flow),
                "endnoteReference" => self.append_note_reference(Note::End, &child, flow),
                _ => self.append_element(part, xml, &child, flow),
            }
        }
        flow.set_formatting(inherited);
    }

    fn handle_field_character(&mut self, xml: &mut Xml, mark: &Element, flow: &mut TextFlow) {
        flow.push_text(&parse_form_value(xml, mark));
        match mark.get_attribute("fldCharType").as_deref() {
            Some("begin") => self.fields.begin_field(),
            Some("separate") => self.fields.begin_field_result(),
            _ => self.fields.end_field(),
        }
    }

    fn append_note_reference(&mut self, kind: Note, reference: &Element, flow: &mut TextFlow) {
        if reference.get_boolean("customMarkFollows") != Some(true) {
            let mark = self.note_counter.next_reference(kind);
            flow.push_text(&mark);
            self.mark_by_note.insert((kind, reference.get_string("id")), mark);
        }
    }
}

fn parse_symbol(element: &Element) -> Option<String> {
    let code = char::from_u32(u32::from_str_radix(&element.get_attribute("char")?, 16).ok()?)?;
    Some(SymbolFont::from_name(&element.get_string("font")).map_or(code, |font| font.map_character(code)).to_string())
}

/// What a check box or a drop-down list of a form shows.
fn parse_form_value(xml: &mut Xml, field: &Element) -> String {
    let mut is_box = false;
    let mut default = 0;
    let mut chosen = None;
    let mut entries = Vec::new();
    while let Some(setting) = xml.next_descendant(field) {
        let value =
            || setting.parse_attribute("val").unwrap_or(usize::from(setting.get_boolean("val").unwrap_or(true)));
        match setting.name() {
            "checkBox" => is_box = true,
            "default" => default = value(),
            "checked" | "result" => chosen = Some(value()),
            "listEntry" => entries.push(setting.get_string("val")),
            _ => {}
        }
    }
    let value = chosen.unwrap_or(default);
    if is_box { format_checkbox(value != 0).to_owned() } else { entries.into_iter().nth(value).unwrap_or_default() }
}
