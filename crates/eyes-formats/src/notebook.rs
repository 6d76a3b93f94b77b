//! Jupyter notebooks, in nbformat 3 and 4: each cell's source, then its outputs. Images and metadata are omitted.

use std::collections::HashMap;

use eyes_text::{Location, Segment};
use pulldown_cmark::{Event, Parser, Tag};
use serde_json::Value;

use crate::common::encoding;
use crate::format::{Format, Input};
use crate::sniff::Kind;
use crate::writer::Writer;
use crate::{DecodeError, html};

/// The text representations of a rich output in order of preference, by their keys in nbformat 4 and 3.
const TEXT_KEYS: [&str; 5] = ["text/markdown", "text/latex", "latex", "text/plain", "text"];
const HTML_KEYS: [&str; 2] = ["text/html", "html"];

/// The Jupyter notebook format.
pub struct Notebook;

impl Format for Notebook {
    fn name(&self) -> &'static str {
        "ipynb"
    }

    fn matches(&self, input: &Input) -> bool {
        input.kind() == Some(Kind::Notebook)
    }

    fn decode(&self, input: &Input, writer: &mut Writer) -> Result<(), DecodeError> {
        let notebook: Value = serde_json::from_str(&encoding::decode_text(input.bytes, None, input.encoding)?)
            .map_err(|error| DecodeError::from_defect(format!("its JSON is invalid at line {}", error.line())))?;
        let worksheets = std::iter::once(&notebook).chain(iter_array(&notebook["worksheets"]));
        for (index, cell) in worksheets.flat_map(|worksheet| iter_array(&worksheet["cells"])).enumerate() {
            let location = Location::from(Segment::Cell(index + 1));
            writer.set_location(location.clone());
            write_source(cell, writer);
            writer.set_location(location.with_segment(Segment::Output));
            iter_array(&cell["outputs"]).for_each(|output| write_output(output, writer));
        }
        Ok(())
    }
}

fn iter_array(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Joins a multiline string, which a notebook stores as one string or as a list of lines.
fn join_multiline_string(value: &Value) -> String {
    value.as_str().map_or_else(|| iter_array(value).filter_map(Value::as_str).collect(), str::to_owned)
}

fn write_source(cell: &Value, writer: &mut Writer) {
    let source = join_multiline_string(cell.get("source").unwrap_or(&cell["input"]));
    let source = html::elide_data_uris(&source);
    match cell["cell_type"].as_str() {
        Some("markdown") => write_markdown(&source, writer),
        Some("heading") => writer.write_heading(cell["level"].as_u64().unwrap_or(1).clamp(1, 6) as u8, &source),
        _ => source.lines().for_each(|line| writer.write_line(line)),
    }
}

/// Writes the lines of `source` unchanged, and marks those that start a heading.
fn write_markdown(source: &str, writer: &mut Writer) {
    let mut levels = HashMap::new();
    for (event, range) in Parser::new(source).into_offset_iter() {
        if let Event::Start(Tag::Heading { level, .. }) = event {
            let line_start = source[..range.start].rfind('\n').map_or(0, |offset| offset + 1);
            levels.insert(line_start, level as u8);
        }
    }
    let mut offset = 0;
    for line in source.split_inclusive('\n') {
        writer.write_line_with_heading_level(levels.get(&offset).copied(), line);
        offset += line.len();
    }
}

fn write_output(output: &Value, writer: &mut Writer) {
    match output["output_type"].as_str() {
        Some("stream") => write_terminal_text(&join_multiline_string(&output["text"]), writer),
        Some("error" | "pyerr") => write_error(output, writer),
        _ => write_rich_output(output.get("data").unwrap_or(output), writer),
    }
}

/// Writes `text` as a terminal shows it: of a line that was redrawn after carriage returns, only the last state.
fn write_terminal_text(text: &str, writer: &mut Writer) {
    for line in html::elide_data_uris(text).lines() {
        writer.write_line(line.rsplit('\r').find(|state| !state.trim().is_empty()).unwrap_or_default());
    }
}

fn write_error(error: &Value, writer: &mut Writer) {
    let traceback: Vec<&str> = iter_array(&error["traceback"]).filter_map(Value::as_str).collect();
    traceback.iter().for_each(|frame| write_terminal_text(frame, writer));
    let message = error["evalue"].as_str().unwrap_or_default();
    if traceback.is_empty() || !traceback.iter().any(|frame| frame.contains(message)) {
        write_terminal_text(&format!("{}: {message}", error["ename"].as_str().unwrap_or("Error")), writer);
    }
}

/// Writes one representation from the MIME bundle `data`.
fn write_rich_output(data: &Value, writer: &mut Writer) {
    let text = TEXT_KEYS.iter().find_map(|key| data.get(key)).map(join_multiline_string).unwrap_or_default();
    // A default representation, such as `<IPython.core.display.HTML object>`.
    let is_placeholder = text.is_empty() || text.starts_with('<') && text.trim_end().ends_with('>');
    let markup = HTML_KEYS.iter().find_map(|key| data.get(key)).map(join_multiline_string);
    // The plain form of a data frame wraps and truncates its columns.
    if let Some(markup) = markup.filter(|markup| is_placeholder || markup.contains("<table")) {
        let body = html::parse_html(&markup).body;
        if !body.is_empty() {
            return body.write_lines(writer);
        }
    }
    if let Some(json) = data.get("application/json").filter(|_| is_placeholder) {
        return writer.write_line(&json.to_string());
    }
    let mut keys = data.as_object().into_iter().flat_map(|bundle| bundle.keys());
    if is_placeholder && keys.any(|key| key.starts_with("image/") || matches!(key.as_str(), "png" | "jpeg" | "svg")) {
        return writer.write_line(&if text.is_empty() {
            "[image]".to_owned()
        } else {
            format!("[image: {}]", text.trim())
        });
    }
    write_terminal_text(&text, writer);
}
