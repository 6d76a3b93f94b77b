//! A chart, as its titles and a small table of the values that it draws.

use super::drawing::parse_paragraphs;
use crate::common::flow::TextFlow;
use crate::common::number_formats::NumberFormats;
use crate::common::xml::{Element, Xml};

const MAX_BLANK_POINTS: usize = 64;

/// Returns the titles of the chart at `root` and one table row per series.
pub fn parse_chart(xml: &mut Xml, root: &Element) -> TextFlow {
    let mut flow = TextFlow::default();
    let mut last_categories = Vec::new();
    while let Some(element) = xml.next_descendant(root) {
        match element.name() {
            "rich" => flow.append(parse_paragraphs(xml, &element)),
            // A title taken from a cell.
            "strRef" => flow.append(TextFlow::from_text(&parse_points(xml, &element).join(" "))),
            "ser" => {
                let mut name = String::new();
                let mut categories = Vec::new();
                let mut values = Vec::new();
                let mut sizes = Vec::new();
                while let Some(field) = xml.next_child(&element) {
                    match field.name() {
                        "tx" => name = parse_points(xml, &field).join(" "),
                        "cat" | "xVal" => categories = parse_points(xml, &field),
                        "val" | "yVal" => values = parse_points(xml, &field),
                        "bubbleSize" => sizes = parse_points(xml, &field),
                        _ => {}
                    }
                }
                if categories != last_categories {
                    flow.push_row(build_row("", &categories));
                    last_categories = categories;
                }
                flow.push_row(build_row(&name, &values));
                if !sizes.is_empty() {
                    flow.push_row(build_row(&format!("{name} (bubble size)"), &sizes));
                }
            }
            _ => {}
        }
    }
    flow
}

fn build_row(name: &str, values: &[String]) -> Vec<TextFlow> {
    std::iter::once(name).chain(values.iter().map(String::as_str)).map(TextFlow::from_text).collect()
}

/// Parses the cached cell values of a data reference.
fn parse_points(xml: &mut Xml, parent: &Element) -> Vec<String> {
    let mut points = Vec::<String>::new();
    let mut index = 0;
    let mut format = None;
    while let Some(element) = xml.next_descendant(parent) {
        match element.name() {
            "formatCode" => format = Some(NumberFormats::from_code(&xml.read_text(&element))),
            "pt" => index = element.parse_attribute("idx").unwrap_or(points.len()),
            "v" => {
                let text = xml.read_text(&element);
                let shown =
                    format.as_mut().zip(text.parse().ok()).map(|(format, value)| format.format_number(value, 0));
                let index = index.min(points.len() + MAX_BLANK_POINTS);
                points.resize(points.len().max(index + 1), String::new());
                // Categories of several levels share an index.
                let space = if points[index].is_empty() { "" } else { " " };
                points[index].extend([space, shown.as_deref().unwrap_or(&text)]);
            }
            _ => {}
        }
    }
    points
}
