//! Text under construction. Paragraphs, cells and notes nest, so each is a [`TextFlow`] that is appended to its parent.

use eyes_text::Location;

use super::formatting::{CharacterFormat, InlineFormatting};
use crate::writer::{Writer, join_cells};

/// The label of an unnumbered list item.
pub const BULLET: &str = "•";
/// A longer heading indicates an unclosed tag or a misused style, and is treated as body text.
const MAX_HEADING_BYTES: usize = 600;

/// A completed line of a [`TextFlow`].
#[derive(Clone)]
pub struct Line {
    pub text: String,
    pub heading: Option<u8>,
    pub is_row: bool,
}

/// A sequence of completed lines and one line that is still open.
#[derive(Clone, Default)]
pub struct TextFlow {
    lines: Vec<Line>,
    current: String,
    character_formats: InlineFormatting,
    /// Secondary content such as text boxes, which is emitted after the current paragraph.
    secondary_lines: Vec<Line>,
    /// Whether an inline image follows the digit that ends the open line.
    has_image_after_digit: bool,
}

impl TextFlow {
    /// Creates a flow from `text`, keeping its line breaks.
    pub fn from_text(text: &str) -> TextFlow {
        let mut flow = TextFlow::default();
        flow.push_preformatted_text(text);
        flow
    }

    /// The character format that applies to the next text.
    pub fn formatting(&self) -> CharacterFormat {
        self.character_formats.get_current_format()
    }

    /// Sets the character format of the text that follows.
    pub fn set_formatting(&mut self, formatting: CharacterFormat) {
        self.character_formats.set_format(&self.current, formatting);
    }

    /// Records an inline image, so that digits on its two sides are not joined into one number.
    pub fn push_image(&mut self) {
        self.has_image_after_digit = self.current.ends_with(char::is_numeric);
    }

    /// Appends `text` to the open line unchanged.
    pub fn push_text(&mut self, text: &str) {
        if !text.is_empty() && std::mem::take(&mut self.has_image_after_digit) && text.starts_with(char::is_numeric) {
            self.current.push(' ');
        }
        self.current.push_str(text);
    }

    /// Appends `text` with each run of white space collapsed to one space.
    pub fn push_collapsed_text(&mut self, text: &str) {
        for (index, word) in text.split(|character: char| character.is_ascii_whitespace()).enumerate() {
            if index > 0 && !self.current.is_empty() && !self.current.ends_with(' ') {
                self.current.push(' ');
            }
            self.push_text(word);
        }
    }

    /// Appends `text`, keeping its line breaks.
    pub fn push_preformatted_text(&mut self, text: &str) {
        for (index, line) in text.split(['\n', '\r', '\u{B}']).enumerate() {
            if index > 0 {
                self.break_line();
            }
            self.push_text(line);
        }
    }

    /// Ends the open line. A blank line is dropped.
    pub fn break_line(&mut self) {
        self.has_image_after_digit = false;
        let text = self.character_formats.render_line(std::mem::take(&mut self.current));
        if !text.trim().is_empty() {
            self.lines.push(Line { text, heading: None, is_row: false });
        }
    }

    /// Ends the open line and emits pending secondary content.
    pub fn end_paragraph(&mut self) {
        self.break_line();
        self.lines.append(&mut self.secondary_lines);
    }

    /// Queues `other` to be emitted after the current paragraph.
    pub fn push_secondary_content(&mut self, other: TextFlow) {
        self.secondary_lines.extend(other.into_lines());
    }

    /// Ends the current paragraph and appends the lines of `other`.
    pub fn append(&mut self, other: TextFlow) {
        self.end_paragraph();
        self.lines.extend(other.into_lines());
    }

    /// Prefixes the first line with `label`. An empty paragraph keeps a number but not a bullet.
    pub fn with_label(mut self, label: &str) -> TextFlow {
        self.break_line();
        match (self.lines.first_mut(), label.trim()) {
            (_, "") | (None, BULLET) => {}
            (Some(first), label) => first.text = format!("{label} {}", first.text.trim_start()),
            (None, label) => self.push_text(label),
        }
        self
    }

    /// Prefixes a comment with the name of its `author`, unless it starts with that name, as Excel's notes do.
    pub fn with_author(mut self, author: &str) -> TextFlow {
        let label = format!("{}:", author.trim());
        let needs_label = self.finish_lines().first().is_some_and(|first| !first.text.trim_start().starts_with(&label));
        if needs_label && !author.trim().is_empty() { self.with_label(&label) } else { self }
    }

    /// Joins the text into one heading line if `level` is set.
    pub fn with_heading_level(mut self, level: Option<u8>) -> TextFlow {
        self.break_line();
        if level.is_some() && !self.lines.is_empty() {
            let text = join_lines(&self.lines);
            if text.len() <= MAX_HEADING_BYTES {
                self.lines = vec![Line { text, heading: level, is_row: false }];
            }
        }
        self
    }

    /// Appends a table row as one line. A single cell is only a frame, so its paragraphs are kept.
    pub fn push_row(&mut self, mut cells: Vec<TextFlow>) {
        if cells.len() == 1 {
            return self.append(cells.remove(0));
        }
        let cells: Vec<String> = cells.into_iter().map(TextFlow::into_cell).collect();
        self.end_paragraph();
        self.lines.extend(join_cells(&cells).map(|text| Line { text, heading: None, is_row: true }));
    }

    /// The text since the last line break.
    pub fn get_current_line(&self) -> &str {
        &self.current
    }

    /// An opaque position that changes whenever text is added.
    pub fn get_position(&self) -> (usize, usize) {
        (self.lines.len() + self.secondary_lines.len(), self.current.len())
    }

    /// Whether the flow has no visible text.
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty() && self.secondary_lines.is_empty() && self.current.trim().is_empty()
    }

    /// Ends the current paragraph and returns all lines.
    pub fn finish_lines(&mut self) -> &[Line] {
        self.end_paragraph();
        &self.lines
    }

    /// Keeps only the lines for which `keep` returns true.
    pub fn retain(&mut self, mut keep: impl FnMut(&str) -> bool) {
        self.end_paragraph();
        self.lines.retain(|line| keep(&line.text));
    }

    /// Joins all lines with spaces.
    pub fn into_string(self) -> String {
        join_lines(&self.into_lines())
    }

    /// Writes all lines at the writer's current location.
    pub fn write_lines(self, writer: &mut Writer) {
        for line in self.into_lines() {
            writer.write_line_with_heading_level(line.heading, &line.text);
        }
    }

    /// Writes all lines at `location`.
    pub fn write_lines_at_location(self, location: impl Into<Location>, writer: &mut Writer) {
        writer.set_location(location);
        self.write_lines(writer);
    }

    /// Joins the lines of a cell. Rows of a nested table become `[a; b] [c; d]`, so that they add no columns.
    fn into_cell(self) -> String {
        let mut lines = self.into_lines();
        for line in lines.iter_mut().filter(|line| line.is_row) {
            line.text = format!("[{}]", line.text.replace(" | ", "; "));
        }
        join_lines(&lines)
    }

    fn into_lines(mut self) -> Vec<Line> {
        self.end_paragraph();
        self.lines
    }
}

fn join_lines(lines: &[Line]) -> String {
    lines.iter().map(|line| line.text.trim()).collect::<Vec<_>>().join(" ")
}

/// The cells of a row. A merged cell is followed by empty ones, so that later cells stay in their columns.
#[derive(Default)]
pub struct Row {
    pub cells: Vec<TextFlow>,
    covered: usize,
}

impl Row {
    const MAX_SPAN: usize = 64;

    /// Leaves `columns` empty cells before the next cell.
    pub fn skip_columns(&mut self, columns: usize) {
        self.covered = self.covered.saturating_add(columns).min(Self::MAX_SPAN);
    }

    /// The zero-based column of the next cell.
    pub fn next_column(&self) -> usize {
        self.cells.len() + self.covered
    }

    /// Appends a cell that spans `span` columns.
    pub fn push_cell(&mut self, cell: TextFlow, span: usize) {
        self.cells.resize_with(self.next_column(), TextFlow::default);
        self.cells.push(cell);
        self.covered = 0;
        self.skip_columns(span.saturating_sub(1));
    }
}

/// Builds tables for DOC and RTF, which mark only the ends of cells and rows, and each paragraph's depth.
#[derive(Default)]
pub struct TableBuilder {
    body: TextFlow,
    /// The finished cells and the open one, for each depth.
    open: Vec<(Vec<TextFlow>, TextFlow)>,
}

impl TableBuilder {
    const MAX_DEPTH: usize = 16;

    /// Appends `paragraph` at table nesting level `depth`, where 0 is outside any table.
    pub fn push_paragraph(&mut self, depth: usize, paragraph: TextFlow) {
        self.close_tables_to_depth(depth);
        self.open.resize_with(depth.min(Self::MAX_DEPTH), Default::default);
        self.innermost_flow_mut().append(paragraph);
    }

    /// Ends the cell that holds the last paragraph.
    pub fn end_cell(&mut self) {
        if let Some((cells, cell)) = self.open.last_mut() {
            cells.push(std::mem::take(cell));
        }
    }

    /// Ends the current row of the table at `depth`.
    pub fn end_row(&mut self, depth: usize) {
        self.close_tables_to_depth(depth.saturating_sub(1));
    }

    /// Closes all open tables and returns the text.
    pub fn finish(mut self) -> TextFlow {
        self.close_tables_to_depth(0);
        self.body
    }

    fn close_tables_to_depth(&mut self, depth: usize) {
        while self.open.len() > depth
            && let Some((cells, unfinished)) = self.open.pop()
        {
            self.innermost_flow_mut().push_row(cells);
            self.innermost_flow_mut().append(unfinished);
        }
    }

    fn innermost_flow_mut(&mut self) -> &mut TextFlow {
        self.open.last_mut().map_or(&mut self.body, |(_, cell)| cell)
    }
}
