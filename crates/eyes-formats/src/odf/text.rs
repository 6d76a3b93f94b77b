//! Paragraphs, lists, tables and frames, which are the same in every kind of OpenDocument.

use std::collections::HashMap;

use super::styles::{OUTLINE, Styles};
use crate::common::flow::{BULLET, Row, TextFlow};
use crate::common::formatting::CharacterFormat;
use crate::common::numbering::Counters;
use crate::common::text_parts::{Note, TextParts};
use crate::common::xml::{Element, Node, Xml};
use crate::container::resolve_path;

/// More repeats than this, of a space or of a cell in running text, are only layout.
const MAX_REPEATS: usize = 64;

/// The state for reading one OpenDocument file.
#[derive(Default)]
pub struct Reader {
    pub styles: Styles,
    pub text_parts: TextParts,
    /// The text of embedded charts and formulas, by directory.
    pub objects: HashMap<String, TextFlow>,
    pub masters: HashMap<String, TextFlow>,
    /// The paths of embedded foreign files.
    pub embedded: Vec<String>,
    pub has_image: bool,
    /// Whether slides are being read, where bullets and page numbers are omitted.
    pub is_on_slides: bool,
    /// The character format of the current spreadsheet cell.
    pub cell_format: CharacterFormat,
    counters: Vec<Counters>,
    /// Which counters a list continues, by its id or else its style.
    counters_by_name: HashMap<String, usize>,
}

/// The list that contains an item.
#[derive(Clone)]
struct List {
    style: String,
    counters: usize,
    depth: usize,
}

impl Reader {
    /// Parses the block elements within `parent`.
    pub fn parse_content(&mut self, xml: &mut Xml, parent: &Element) -> TextFlow {
        let mut flow = TextFlow::default();
        while let Some(child) = xml.next_child(parent) {
            self.append_block(xml, &child, &mut flow);
        }
        flow
    }

    /// Parses an embedded chart, table or formula.
    pub fn parse_object(&mut self, xml: &mut Xml, root: &Element) -> TextFlow {
        if root.name() == "math" {
            return parse_formula(xml, root);
        }
        xml.find_descendant(root, "body").map(|body| self.parse_content(xml, &body)).unwrap_or_default()
    }

    /// Collects the displayed headers and footers of the master pages.
    pub fn read_headers_and_footers(&mut self, xml: &mut Xml, masters: &Element) {
        while let Some(margin) = xml.next_descendant(masters) {
            let is_header = margin.name().starts_with("header");
            if is_header || margin.name().starts_with("footer") {
                let text = self.parse_content(xml, &margin);
                if margin.get_boolean("display") != Some(false) {
                    if is_header { &mut self.text_parts.headers } else { &mut self.text_parts.footers }.append(text);
                }
            }
        }
    }

    /// Appends the text of the block `element` to `flow`.
    pub fn append_block(&mut self, xml: &mut Xml, element: &Element, flow: &mut TextFlow) {
        match element.name() {
            "p" | "h" => {
                let label = self.next_outline_label(element);
                flow.append(self.parse_paragraph(xml, element).with_label(&label));
            }
            "list" => self.append_list(xml, element, None, flow),
            "table-row" => {
                let mut row = Row::default();
                while let Some(cell) = xml.next_child(element) {
                    let text = self.parse_content(xml, &cell);
                    let repeats = cell.parse_attribute("number-columns-repeated").unwrap_or(1);
                    if cell.name() == "covered-table-cell" {
                        row.skip_columns(repeats);
                    } else {
                        // Only short cells are copied, or tables within tables would multiply.
                        let is_copied = repeats > 1 && text.clone().into_string().len() <= MAX_REPEATS;
                        let repeats = if is_copied { repeats.min(MAX_REPEATS) } else { 1 };
                        std::iter::repeat_n(text, repeats).for_each(|text| row.push_cell(text, 1));
                    }
                }
                flow.push_row(row.cells);
            }
            "annotation" => {
                let comment = self.parse_comment(xml, element);
                self.text_parts.comments.append(comment);
            }
            "object" | "object-ole" => {
                let path = resolve_path("", &element.get_string("href"));
                match self.objects.remove(&path) {
                    Some(object) => flow.append(object),
                    None if path.is_empty() => flow.append(self.parse_content(xml, element)),
                    None => self.embedded.push(path),
                }
            }
            "document" | "math" => flow.append(self.parse_object(xml, element)),
            "image" => {
                self.has_image = true;
                flow.append(self.parse_content(xml, element));
            }
            "tracked-changes" | "forms" => {}
            "section" if element.has_attribute_value("display", "none") => {}
            _ => flow.append(self.parse_content(xml, element)),
        }
    }

    /// Parses a comment, prefixed with its author.
    pub fn parse_comment(&mut self, xml: &mut Xml, annotation: &Element) -> TextFlow {
        let mut flow = TextFlow::default();
        let mut author = String::new();
        while let Some(child) = xml.next_child(annotation) {
            match child.name() {
                "creator" => author = xml.read_text(&child).into_owned(),
                _ => self.append_block(xml, &child, &mut flow),
            }
        }
        flow.with_author(&author)
    }

    fn parse_paragraph(&mut self, xml: &mut Xml, paragraph: &Element) -> TextFlow {
        let mut text = TextFlow::default();
        if !self.styles.is_hidden(paragraph) {
            text.set_formatting(self.cell_format);
            self.append_inline_content(xml, paragraph, &mut text);
        }
        let is_heading = paragraph.name() == "h" || self.styles.is_title(paragraph);
        text.with_heading_level(is_heading.then(|| paragraph.parse_attribute("outline-level").unwrap_or(1).max(1)))
    }

    fn append_inline_content(&mut self, xml: &mut Xml, parent: &Element, flow: &mut TextFlow) {
        let inherited = flow.formatting();
        flow.set_formatting(self.styles.resolve_formatting(parent, inherited));
        while let Some(node) = xml.next_node(parent) {
            let element = match node {
                Node::Element(element) => element,
                Node::Text(text) => {
                    flow.push_collapsed_text(&text);
                    continue;
                }
            };
            match element.name() {
                "s" => flow.push_text(&" ".repeat(element.parse_attribute("c").unwrap_or(1).min(MAX_REPEATS))),
                "tab" => flow.push_text("\t"),
                "line-break" => flow.break_line(),
                "note" => self.append_note(xml, &element, flow),
                "span" if self.styles.is_hidden(&element) => {}
                "page-number" if self.is_on_slides => {}
                "number" | "script" | "binary-data" => {}
                "ruby-text" => flow.push_secondary_content(TextFlow::from_text(&xml.read_text(&element))),
                // Frames and shapes.
                name if matches!(name, "annotation" | "frame" | "g" | "p" | "list")
                    || element.get_attribute("anchor-type").is_some() =>
                {
                    let mut secondary = TextFlow::default();
                    self.append_block(xml, &element, &mut secondary);
                    flow.push_secondary_content(secondary);
                    if name == "frame" {
                        flow.push_image();
                    }
                }
                _ => self.append_inline_content(xml, &element, flow),
            }
        }
        flow.set_formatting(inherited);
    }

    fn append_note(&mut self, xml: &mut Xml, note: &Element, flow: &mut TextFlow) {
        let kind = if note.has_attribute_value("note-class", "endnote") { Note::End } else { Note::Foot };
        let mut mark = String::new();
        while let Some(part) = xml.next_child(note) {
            if part.name() == "note-citation" {
                mark = format!("[{}]", xml.read_text(&part));
                flow.push_text(&mark);
            } else {
                let text = self.parse_content(xml, &part).with_label(&mark);
                self.text_parts.notes_mut(kind).append(text);
            }
        }
    }

    /// Returns the outline number of a `heading` that is not in a list.
    fn next_outline_label(&mut self, heading: &Element) -> String {
        if heading.name() != "h"
            || heading.get_boolean("is-list-header") == Some(true)
            || self.styles.get_list_style(heading) == Some("")
        {
            return String::new();
        }
        let depth = heading.parse_attribute::<usize>("outline-level").unwrap_or(1).saturating_sub(1);
        let list = List { style: OUTLINE.to_owned(), counters: self.resolve_counters(Some(OUTLINE), [OUTLINE]), depth };
        self.next_label(&list, heading.parse_attribute("start-value"))
    }

    /// Returns the index of the counters named `continued`, or of new counters, and registers it under `names`.
    fn resolve_counters<const N: usize>(&mut self, continued: Option<&str>, names: [&str; N]) -> usize {
        let index = continued.and_then(|name| self.counters_by_name.get(name).copied()).unwrap_or_else(|| {
            self.counters.push(Counters::default());
            self.counters.len() - 1
        });
        self.counters_by_name.extend(names.map(|name| (name.to_owned(), index)));
        index
    }

    fn next_label(&mut self, list: &List, restart: Option<u32>) -> String {
        let label = match self.styles.lists.get(&list.style) {
            Some(levels) => self.counters[list.counters].next_label(|index| &levels[index], list.depth, restart),
            None => String::new(),
        };
        if self.is_on_slides && label == BULLET { String::new() } else { label }
    }

    fn append_list(&mut self, xml: &mut Xml, element: &Element, outer: Option<&List>, flow: &mut TextFlow) {
        let style = element.get_attribute("style-name").map(Into::into);
        let mut list = match outer {
            Some(outer) => List { style: style.unwrap_or(outer.style.clone()), depth: outer.depth + 1, ..*outer },
            None => {
                let style = style.unwrap_or_default();
                let named = element.get_attribute("continue-list");
                let continued =
                    named.as_deref().or((element.get_boolean("continue-numbering") == Some(true)).then_some(&*style));
                List {
                    counters: self.resolve_counters(continued, [&style, &element.get_string("id")]),
                    style,
                    depth: 0,
                }
            }
        };
        while let Some(item) = xml.next_child(element) {
            // Only an item that starts with a paragraph shows a number.
            let mut is_numbered = item.name() == "list-item";
            while let Some(child) = xml.next_child(&item) {
                match child.name() {
                    "list" => self.append_list(xml, &child, Some(&list), flow),
                    "p" | "h" => {
                        if list.style.is_empty() {
                            self.styles.get_list_style(&child).unwrap_or_default().clone_into(&mut list.style);
                        }
                        let text = self.parse_paragraph(xml, &child);
                        let shows_label = is_numbered && !(self.is_on_slides && text.is_empty());
                        let label = if shows_label {
                            self.next_label(&list, item.parse_attribute("start-value"))
                        } else {
                            String::new()
                        };
                        flow.append(text.with_label(&label));
                    }
                    _ => continue,
                }
                is_numbered = false;
            }
        }
    }
}

/// Returns the formula's source annotation, or else its symbols in document order.
fn parse_formula(xml: &mut Xml, math: &Element) -> TextFlow {
    let mut flow = TextFlow::default();
    while let Some(element) = xml.next_descendant(math) {
        match element.name() {
            "annotation" => return TextFlow::from_text(&xml.read_text(&element)),
            "mi" | "mn" | "mo" | "mtext" => flow.push_collapsed_text(&xml.read_text(&element)),
            _ => {}
        }
    }
    flow
}
