//! Excel 2003 XML workbooks (SpreadsheetML 2003), which many applications export with the extension `.xls`.

use std::collections::HashMap;

use eyes_text::Segment;
use jiff::civil::{DateTime, date};

use crate::DecodeError;
use crate::common::cells::{MAX_COLUMNS, SheetWriter, format_boolean, parse_header_footer};
use crate::common::encoding;
use crate::common::flow::TextFlow;
use crate::common::formatting::{CharacterFormat, FormatOverride};
use crate::common::number_formats::NumberFormats;
use crate::common::xml::{Element, Node, Xml};
use crate::format::{Format, Input};
use crate::sniff::Kind;
use crate::writer::Writer;

const SECONDS_PER_DAY: f64 = 86_400.0;

/// The Excel 2003 XML format.
pub struct SpreadsheetXml;

impl Format for SpreadsheetXml {
    fn name(&self) -> &'static str {
        "xls"
    }

    fn is_spreadsheet(&self) -> bool {
        true
    }

    fn matches(&self, input: &Input) -> bool {
        input.kind() == Some(Kind::SpreadsheetXml)
    }

    fn decode(&self, input: &Input, writer: &mut Writer) -> Result<(), DecodeError> {
        let text = encoding::decode_text(input.bytes, encoding::parse_xml_declaration(input.bytes), input.encoding)?;
        let mut xml = Xml::new(&text);
        let root = xml.read_root()?;
        let mut workbook = Workbook::default();
        while let Some(element) = xml.next_child(&root) {
            match element.name() {
                "Styles" => workbook.read_styles(&mut xml, &element),
                "Worksheet" => {
                    workbook.write_sheet(&mut xml, &element, SheetWriter::new(&element.get_string("Name"), writer))
                }
                _ => {}
            }
        }
        if let Some(error) = xml.error() {
            writer.record_error(Segment::Label("the rest".into()), error.clone());
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Default)]
struct Style {
    /// The style index in [`Workbook::formats`], if the style has a number format.
    format_index: Option<usize>,
    character_format: CharacterFormat,
}

#[derive(Default)]
struct Workbook {
    styles: HashMap<String, Style>,
    formats: NumberFormats,
}

impl Workbook {
    fn read_styles(&mut self, xml: &mut Xml, styles: &Element) {
        while let Some(element) = xml.next_child(styles) {
            let mut style = self.styles.get(&element.get_string("Parent")).copied().unwrap_or_default();
            while let Some(property) = xml.next_child(&element) {
                if let Some(name) = property.get_attribute("Format") {
                    let index = self.formats.styles.len();
                    self.formats.styles.push(index);
                    self.formats.codes.insert(index, resolve_format_name(&name).to_owned());
                    style.format_index = (name != "General").then_some(index);
                }
                if let Some(is_strikethrough) = property.get_boolean("StrikeThrough") {
                    style.character_format.is_strikethrough = is_strikethrough;
                }
            }
            self.styles.insert(element.get_string("ID"), style);
        }
    }

    fn find_style(&self, element: &Element) -> Option<Style> {
        self.styles.get(&*element.get_attribute("StyleID")?).copied()
    }

    fn write_sheet(&mut self, xml: &mut Xml, worksheet: &Element, mut sheet: SheetWriter) {
        let mut unanchored = TextFlow::default();
        let mut column_styles = Vec::new();
        let mut next_row = 0;
        while let Some(element) = xml.next_descendant(worksheet).filter(|_| !sheet.is_full()) {
            match element.name() {
                "Column" => {
                    let first = parse_index(&element).unwrap_or(column_styles.len()).min(MAX_COLUMNS);
                    column_styles.resize(first, None);
                    column_styles.resize(
                        (first + 1 + parse_count(&element, "Span")).min(MAX_COLUMNS),
                        self.find_style(&element),
                    );
                }
                "Row" => {
                    let row = parse_index(&element).unwrap_or(next_row);
                    self.write_row(xml, &element, row, &column_styles, &mut sheet);
                    next_row = row + 1 + parse_count(&element, "Span");
                }
                "Header" | "Footer" => unanchored.append(parse_header_footer(&element.get_string("Data"))),
                _ => {}
            }
        }
        sheet.finish(unanchored);
    }

    fn write_row(
        &mut self,
        xml: &mut Xml,
        element: &Element,
        row: usize,
        column_styles: &[Option<Style>],
        sheet: &mut SheetWriter,
    ) {
        let row_style = self.find_style(element);
        let mut comments = Vec::new();
        let mut next_column = 0;
        while let Some(cell) = xml.next_child(element) {
            let column = parse_index(&cell).unwrap_or(next_column);
            let style = self.find_style(&cell).or(row_style).or(column_styles.get(column).copied().flatten());
            // A formula that was saved without its result is shown as such.
            let mut text = cell.get_string("Formula");
            while let Some(child) = xml.next_child(&cell) {
                match child.name() {
                    "Data" => text = self.parse_value(xml, &child, style.unwrap_or_default()),
                    "Comment" => comments.push((
                        column,
                        TextFlow::from_text(&xml.read_text(&child)).with_author(&child.get_string("Author")),
                    )),
                    _ => {}
                }
            }
            sheet.write_cell(row, column, &text);
            next_column = column + 1 + parse_count(&cell, "MergeAcross");
        }
        comments.into_iter().for_each(|(column, comment)| sheet.write_comment(row, column, comment));
    }

    fn parse_value(&mut self, xml: &mut Xml, data: &Element, style: Style) -> String {
        let format_index = style.format_index.unwrap_or(usize::MAX);
        let kind = data.get_attribute("Type").unwrap_or_default();
        if !matches!(&*kind, "Number" | "DateTime" | "Boolean") {
            let mut flow = TextFlow::default();
            append_rich_text(xml, data, style.character_format, &mut flow);
            return flow.into_string();
        }
        let value = xml.read_text(data);
        let value = value.trim();
        let formatted = match &*kind {
            "Boolean" => Some(format_boolean(value == "1" || value.eq_ignore_ascii_case("true")).to_owned()),
            "Number" => value.parse().ok().map(|number| self.formats.format_number(number, format_index)),
            _ => style
                .format_index
                .and(parse_iso_date_as_serial(value))
                .map(|serial| self.formats.format_number(serial, format_index)),
        };
        style.character_format.render_text(formatted.unwrap_or_else(|| value.to_owned())).into_owned()
    }
}

/// Appends the text of `parent`, whose formatting is given by HTML-like child elements.
fn append_rich_text(xml: &mut Xml, parent: &Element, format: CharacterFormat, flow: &mut TextFlow) {
    while let Some(node) = xml.next_node(parent) {
        match node {
            Node::Text(text) => {
                flow.set_formatting(format);
                flow.push_preformatted_text(&text);
            }
            Node::Element(child) => append_rich_text(
                xml,
                &child,
                format.with_override(FormatOverride::from_tag(&child.name().to_ascii_lowercase())),
                flow,
            ),
        }
    }
}

/// Converts the one-based `Index` attribute to a zero-based index.
fn parse_index(element: &Element) -> Option<usize> {
    parse_count(element, "Index").checked_sub(1)
}

fn parse_count(element: &Element, name: &str) -> usize {
    element.parse_attribute::<u32>(name).unwrap_or(0).min(1 << 24) as usize
}

/// Converts an ISO 8601 date and time to Excel's serial number.
fn parse_iso_date_as_serial(text: &str) -> Option<f64> {
    let time: DateTime = text.trim_end_matches('Z').parse().ok()?;
    // Excel counts 29 February 1900, which did not exist. A time without a date is stored on 31 December 1899.
    let epoch = if time.date() < date(1900, 3, 1) { date(1899, 12, 31) } else { date(1899, 12, 30) };
    Some(time.duration_since(epoch.at(0, 0, 0, 0)).as_secs_f64() / SECONDS_PER_DAY)
}

/// Returns the format code for a named number format, or `name` itself if it is already a code.
fn resolve_format_name(name: &str) -> &str {
    match name {
        "General Number" => "General",
        "General Date" => "m/d/yyyy h:mm",
        "Long Date" => "dddd, mmmm d, yyyy",
        "Medium Date" => "d-mmm-yy",
        "Short Date" => "m/d/yyyy",
        "Long Time" => "h:mm:ss AM/PM",
        "Medium Time" => "h:mm AM/PM",
        "Short Time" => "h:mm",
        "Currency" => "$#,##0.00;($#,##0.00)",
        "Euro Currency" => "€#,##0.00;(€#,##0.00)",
        "Fixed" => "0.00",
        "Standard" => "#,##0.00",
        "Percent" => "0.00%",
        "Scientific" => "0.00E+00",
        "Yes/No" => r#""Yes";"Yes";"No""#,
        "True/False" => r#""True";"True";"False""#,
        "On/Off" => r#""On";"On";"Off""#,
        code => code,
    }
}
