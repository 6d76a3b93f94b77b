//! FictionBook 2, plain or zipped. A chapter is a section at the top of the book's body.

use std::borrow::Cow;

use eyes_text::{Location, Segment};

use crate::DecodeError;
use crate::common::encoding;
use crate::common::flow::{Row, TextFlow};
use crate::common::formatting::FormatOverride;
use crate::common::xml::{Element, Node, Xml};
use crate::format::{Format, Input};
use crate::sniff::{Kind, detect_kind};
use crate::writer::Writer;

/// The FictionBook 2 format.
pub struct FictionBook;

impl Format for FictionBook {
    fn name(&self) -> &'static str {
        "fb2"
    }

    fn matches(&self, input: &Input) -> bool {
        input.kind() == Some(Kind::FictionBook) || find_zipped_book(input).is_some()
    }

    fn decode(&self, input: &Input, writer: &mut Writer) -> Result<(), DecodeError> {
        let bytes = match find_zipped_book(input) {
            Some(name) => Cow::Owned(input.as_archive()?.read_entry(name)?),
            None => Cow::Borrowed(input.bytes),
        };
        let text = encoding::decode_text(&bytes, encoding::parse_xml_declaration(&bytes), input.encoding)?;
        let mut xml = Xml::new(&text);
        let root = xml.read_root()?;
        let mut chapters = 0;
        while let Some(part) = xml.next_child(&root) {
            match part.name() {
                "description" => {
                    parse_description(&mut xml, &part).write_lines_at_location(Location::default(), writer)
                }
                "body" if part.has_attribute_value("name", "notes") || part.has_attribute_value("name", "comments") => {
                    parse_content(&mut xml, &part, None).write_lines_at_location(Segment::Footnotes, writer);
                }
                "body" => write_body(&mut xml, &part, &mut chapters, writer),
                _ => {}
            }
        }
        match xml.error() {
            Some(error) if chapters == 0 => return Err(error.clone()),
            Some(error) => writer.record_error(Segment::Label(format!("from chapter {chapters} on")), error.clone()),
            None => {}
        }
        Ok(())
    }
}

/// Returns the entry name of the book if `input` is a small ZIP archive with exactly one book.
fn find_zipped_book<'a>(input: &'a Input) -> Option<&'a str> {
    let archive = input.as_archive().ok().filter(|archive| archive.names.len() <= 8)?;
    let mut books =
        archive.names.iter().filter(|name| detect_kind(&archive.read_entry_head(name), "") == Some(Kind::FictionBook));
    books.next().filter(|_| books.next().is_none()).map(String::as_str)
}

fn parse_description(xml: &mut Xml, description: &Element) -> TextFlow {
    let mut flow = TextFlow::default();
    let Some(about) = xml.find_descendant(description, "title-info") else { return flow };
    while let Some(field) = xml.next_child(&about) {
        match field.name() {
            "book-title" | "annotation" => flow.append(parse_content(xml, &field, None)),
            "author" | "translator" => {
                while let Some(part) = xml.next_child(&field) {
                    if part.name().ends_with("name") {
                        flow.push_collapsed_text(&format!("{} ", xml.read_text(&part)));
                    }
                }
                flow.end_paragraph();
            }
            _ => {}
        }
    }
    flow
}

fn write_body(xml: &mut Xml, body: &Element, chapters: &mut usize, writer: &mut Writer) {
    writer.set_location(Location::default());
    while let Some(part) = xml.next_child(body) {
        if part.name() == "section" {
            *chapters += 1;
            writer.set_location(Segment::Chapter(*chapters));
        }
        let mut flow = TextFlow::default();
        append_element(xml, &part, Some(0), &mut flow);
        flow.write_lines(writer);
    }
}

/// Parses the children of `parent`. `depth` is the section nesting level; with `None`, titles are not headings.
fn parse_content(xml: &mut Xml, parent: &Element, depth: Option<u8>) -> TextFlow {
    let mut flow = TextFlow::default();
    append_children(xml, parent, depth, &mut flow);
    flow
}

fn append_children(xml: &mut Xml, parent: &Element, depth: Option<u8>, flow: &mut TextFlow) {
    while let Some(node) = xml.next_node(parent) {
        match node {
            Node::Text(text) => flow.push_collapsed_text(&text),
            Node::Element(child) => append_element(xml, &child, depth, flow),
        }
    }
}

fn append_element(xml: &mut Xml, element: &Element, depth: Option<u8>, flow: &mut TextFlow) {
    match element.name() {
        "section" => flow.append(parse_content(xml, element, depth.map(|depth| depth.saturating_add(1)))),
        "title" => flow.append(parse_content(xml, element, None).with_heading_level(depth.map(|depth| depth.max(1)))),
        "p" | "v" | "subtitle" | "text-author" | "date" | "poem" => flow.append(parse_content(xml, element, None)),
        "tr" => {
            let mut row = Row::default();
            while let Some(cell) = xml.next_child(element) {
                row.push_cell(parse_content(xml, &cell, None), cell.parse_attribute("colspan").unwrap_or(1));
            }
            flow.push_row(row.cells);
        }
        name => {
            let inherited = flow.formatting();
            flow.set_formatting(inherited.with_override(FormatOverride::from_tag(name)));
            append_children(xml, element, depth, flow);
            flow.set_formatting(inherited);
        }
    }
}
