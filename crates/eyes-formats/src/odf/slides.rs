//! The pages of a presentation.

use std::collections::HashMap;

use hayro_font::kurbo::Rect;

use super::text::Reader;
use crate::common::flow::TextFlow;
use crate::common::shapes::ShapeList;
use crate::common::text_parts::Slide;
use crate::common::xml::{Element, Xml};
use crate::writer::Writer;

/// Collects the text that each master page shows on its slides. Other placeholders hold only prompts.
pub fn read_master_pages(reader: &mut Reader, xml: &mut Xml, parent: &Element) {
    reader.is_on_slides = true;
    while let Some(master) = xml.find_descendant(parent, "master-page") {
        let mut flow = TextFlow::default();
        while let Some(shape) = xml.next_child(&master) {
            let is_shown =
                matches!(shape.get_attribute("class").as_deref(), None | Some("header" | "footer" | "date-time"));
            if is_shown && shape.name() != "notes" {
                reader.append_block(xml, &shape, &mut flow);
            }
        }
        reader.masters.insert(master.get_string("name"), flow);
    }
}

/// Writes every slide within `body`.
pub fn write_slides(reader: &mut Reader, xml: &mut Xml, body: &Element, writer: &mut Writer) {
    reader.is_on_slides = true;
    let mut margins = HashMap::new();
    let mut number = 0;
    while let Some(element) = xml.next_descendant(body) {
        match element.name() {
            "header-decl" | "footer-decl" | "date-time-decl" => {
                margins.insert(element.get_string("name"), TextFlow::from_text(&xml.read_text(&element)));
            }
            "page" => {
                let mut slide = parse_slide(reader, xml, &element);
                slide.background = reader.masters.remove(&element.get_string("master-page-name")).unwrap_or_default();
                for name in ["use-header-name", "use-footer-name", "use-date-time-name"] {
                    slide.background.append(margins.remove(&element.get_string(name)).unwrap_or_default());
                }
                number += 1;
                slide.write_slide(number, writer);
            }
            _ => {}
        }
    }
}

fn parse_slide(reader: &mut Reader, xml: &mut Xml, page: &Element) -> Slide {
    let mut slide = Slide::default();
    let mut shapes = ShapeList::default();
    reader.has_image = false;
    collect_shapes(reader, xml, page, &mut slide, &mut shapes);
    let comments = std::mem::take(&mut reader.text_parts.comments);
    Slide { body: shapes.into_flow(), comments, has_image: reader.has_image, ..slide }
}

/// Adds the title and notes within `parent` to `slide`, and all other shapes to `shapes`.
fn collect_shapes(reader: &mut Reader, xml: &mut Xml, parent: &Element, slide: &mut Slide, shapes: &mut ShapeList) {
    while let Some(shape) = xml.next_child(parent) {
        match shape.name() {
            "notes" => reader.append_block(xml, &shape, &mut slide.notes),
            // The members of a group have page coordinates.
            "g" | "a" => collect_shapes(reader, xml, &shape, slide, shapes),
            _ if shape.has_attribute_value("class", "title") => reader.append_block(xml, &shape, &mut slide.title),
            _ => {
                let mut text = TextFlow::default();
                reader.append_block(xml, &shape, &mut text);
                shapes.add_shape(parse_bounds(&shape), text);
            }
        }
    }
}

/// Returns the bounds of `shape` in points. A rotated shape has its position in `transform`.
fn parse_bounds(shape: &Element) -> Option<Rect> {
    let [x, y, width, height, x1, y1, x2, y2] =
        ["x", "y", "width", "height", "x1", "y1", "x2", "y2"].map(|name| parse_length(&shape.get_attribute(name)?));
    if let (Some(x1), Some(y1), Some(x2), Some(y2)) = (x1, y1, x2, y2) {
        return Some(Rect::new(x1, y1, x2, y2));
    }
    let origin = x.zip(y).or_else(|| {
        let transform = shape.get_attribute("transform")?;
        let mut offsets = transform.split_once("translate")?.1.split([' ', ',', '(', ')']).filter_map(parse_length);
        offsets.next().zip(offsets.next())
    })?;
    Some(Rect::from_origin_size(origin, (width.unwrap_or(0.0), height.unwrap_or(0.0))))
}

/// Converts a length with a unit, such as `2.5cm`, to points.
fn parse_length(text: &str) -> Option<f64> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let points_per_unit = match &text[number.len()..] {
        "cm" => 72.0 / 2.54,
        "mm" => 72.0 / 25.4,
        "in" => 72.0,
        "pc" => 12.0,
        "px" => 0.75,
        _ => 1.0,
    };
    Some(number.parse::<f64>().ok()? * points_per_unit)
}
