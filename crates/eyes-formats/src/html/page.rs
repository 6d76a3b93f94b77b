//! Converts a stream of HTML tags to lines without building a tree. Only elements that affect line structure are
//! tracked.

use html5ever::LocalName;
use html5ever::tokenizer::Tag;

use super::HtmlContent;
use super::css::ClassRules;
use super::forms::{get_aria_state, get_input_text};
use super::markup::MarkupCollector;
use super::math::Formula;
use super::separation::Separation;
use super::styles::StyleStack;
use super::tokenizer::{Event, get_attribute, has_hidden_attribute};
use crate::common::flow::{Row, TextFlow};
use crate::common::formatting::CharacterFormat;
use crate::common::numbering::NumberStyle;
use crate::common::symbols::format_checkbox;

/// Deeper elements still give their text, as plain blocks.
const MAX_OPEN: usize = 128;
/// A row with more text than this is a page laid out with a table.
const MAX_DATA_ROW_BYTES: usize = 4000;

/// The state of an HTML document being converted.
#[derive(Default)]
pub struct Page {
    title: TextFlow,
    has_scripts: bool,
    has_images: bool,
    markup: MarkupCollector,
    /// Whether a `math` element has ended and no text has followed.
    follows_math: bool,
    body: TextFlow,
    open: Vec<(OpenElement, TextFlow)>,
    /// The element whose content is not shown, and how many of its name are open.
    hidden_element: Option<(LocalName, usize)>,
    is_in_title: bool,
    preformatted: usize,
    styles: StyleStack,
    /// The strongest separation since the last text.
    separation: Separation,
    formula: Formula,
    classes: ClassRules,
    /// The text of the open `style` element.
    style_sheet: Option<String>,
}

enum OpenElement {
    Heading(u8),
    List {
        number_style: NumberStyle,
        next: i64,
        step: i64,
    },
    Item(String),
    /// For each column, the rows that a cell above still covers.
    Table(Vec<usize>),
    Row(Row),
    Cell {
        columns: usize,
        rows: usize,
    },
    /// A reading aid above East Asian text.
    Ruby,
}

impl OpenElement {
    fn is_closed_by(&self, name: &str) -> bool {
        match self {
            OpenElement::Heading(_) => parse_heading_level(name).is_some(),
            OpenElement::List { .. } => matches!(name, "ol" | "ul"),
            OpenElement::Item(_) => name == "li",
            OpenElement::Table(_) => name == "table",
            OpenElement::Row(_) => name == "tr",
            OpenElement::Cell { .. } => matches!(name, "td" | "th"),
            OpenElement::Ruby => matches!(name, "rt" | "ruby"),
        }
    }

    /// Whether this element stops the tag `name` from closing its ancestors.
    fn is_scope_boundary(&self, name: &str) -> bool {
        match self {
            OpenElement::Table(_) => true,
            OpenElement::List { .. } => name == "li",
            _ => false,
        }
    }
}

impl Page {
    /// Creates an empty page with the class rules of its linked style sheets.
    pub fn with_rules(classes: ClassRules) -> Page {
        Page { classes, ..Page::default() }
    }

    /// Closes all open elements and returns the content.
    pub fn finish(mut self) -> HtmlContent {
        self.close_elements_to_depth(0);
        HtmlContent {
            title: self.title.into_string(),
            body: self.body,
            markup: self.markup.finish(),
            has_scripts: self.has_scripts,
            has_images: self.has_images,
        }
    }

    /// Processes the next `event` of the document.
    pub fn handle_event(&mut self, event: Event) {
        match event {
            Event::Start(tag) => self.handle_start_tag(&tag),
            Event::End(name) => self.handle_end_tag(&name),
            Event::Comment(text) => self.markup.add_comment(&text),
            Event::Text(text) => {
                if self.hidden_element.is_some() {
                    self.markup.add_text(&text);
                }
                self.follows_math = self.follows_math && text.trim().is_empty();
                self.handle_text(&text);
            }
        }
    }

    fn handle_text(&mut self, text: &str) {
        if self.is_in_title {
            self.title.push_collapsed_text(text);
        } else if let Some(sheet) = &mut self.style_sheet {
            sheet.push_str(text);
        } else if self.hidden_element.is_none() {
            self.apply_separation(text);
            self.styles.record_text();
            let formatting = self.styles.formatting();
            self.flow_mut().set_formatting(formatting);
            if self.preformatted > 0 || self.styles.keeps_line_breaks() {
                self.flow_mut().push_preformatted_text(text)
            } else {
                self.flow_mut().push_collapsed_text(text)
            }
            self.flow_mut().set_formatting(CharacterFormat::default());
        }
    }

    fn handle_start_tag(&mut self, tag: &Tag) {
        let name = &*tag.name;
        self.markup.add_tag(tag);
        if !tag.self_closing {
            let operators = self.formula.open_element(name);
            operators.into_iter().for_each(|operator| self.push_operator(operator));
        }
        let separation = self.styles.handle_start_tag(tag, &self.classes);
        self.style_sheet = (name == "style" && !tag.self_closing).then(String::new);
        self.has_scripts |= name == "script";
        self.end_unclosed_hidden_element(name);
        if let Some((hidden_element, count)) = &mut self.hidden_element {
            *count += usize::from(*hidden_element == tag.name && !tag.self_closing);
        } else if name == "title" && !tag.self_closing && self.title.is_empty() && self.body.is_empty() {
            self.is_in_title = true;
        } else if !tag.self_closing && (is_hidden(tag) || self.is_rendering_of_math(tag)) {
            self.hidden_element = Some((tag.name.clone(), 1));
        } else {
            self.separation = self.separation.max(separation);
            self.start_visible_element(tag);
            if tag.self_closing && matches!(name, "td" | "th" | "pre") {
                self.handle_end_tag(&tag.name);
            }
        }
    }

    fn handle_end_tag(&mut self, name: &LocalName) {
        self.follows_math |= &**name == "math";
        self.is_in_title = false;
        if let Some(sheet) = self.style_sheet.take() {
            self.classes.add_style_sheet(&sheet);
        }
        let operator = self.formula.close_element(name);
        self.push_operator(operator);
        let separation = self.styles.handle_end_tag(name);
        self.end_unclosed_hidden_element(name);
        if let Some((hidden_element, count)) = &mut self.hidden_element {
            *count -= usize::from(hidden_element == name);
            if *count == 0 {
                self.markup.end_line();
                self.hidden_element = None;
            }
            return;
        }
        self.separation = self.separation.max(separation);
        if is_preformatted(name) {
            self.preformatted = self.preformatted.saturating_sub(1);
        }
        if is_block(name) || matches!(&**name, "rt" | "ruby") {
            self.close_element(name);
        }
        self.separate_element(name);
    }

    /// Whether `tag` starts a second, purely visual copy of the preceding formula.
    fn is_rendering_of_math(&self, tag: &Tag) -> bool {
        self.follows_math && &*tag.name == "span" && get_attribute(tag, "aria-hidden") == Some("true")
    }

    fn apply_separation(&mut self, text: &str) {
        match std::mem::take(&mut self.separation) {
            Separation::Lines => self.flow_mut().break_line(),
            separation if separation.needs_space(self.flow_mut().get_current_line(), text) => {
                self.flow_mut().push_text(" ")
            }
            _ => {}
        }
    }

    fn push_operator(&mut self, operator: &str) {
        if !operator.is_empty() {
            self.handle_text(operator);
        }
    }

    /// Ends an unclosed hidden element at a block tag, so that it cannot hide the rest of the page. Only `template` may
    /// contain blocks.
    fn end_unclosed_hidden_element(&mut self, name: &str) {
        if self.hidden_element.as_ref().is_some_and(|(hidden_element, _)| &**hidden_element != "template")
            && is_block(name)
        {
            self.hidden_element = None;
        }
    }

    fn separate_element(&mut self, name: &str) {
        if is_block(name) {
            self.flow_mut().end_paragraph();
        } else if matches!(name, "button" | "label" | "input" | "text") {
            self.flow_mut().push_collapsed_text(" ");
        }
    }

    fn start_visible_element(&mut self, tag: &Tag) {
        let name = &*tag.name;
        let number = |key| get_attribute(tag, key).and_then(|value| value.trim().parse::<i64>().ok());
        let span = |key| number(key).unwrap_or(1).clamp(1, 1000) as usize;
        self.separate_element(name);
        self.preformatted += usize::from(is_preformatted(name));
        match name {
            "img" | "image" => {
                self.has_images = true;
                if let Some(description) = get_attribute(tag, "alt").filter(|alt| !alt.trim().is_empty()) {
                    let mut flow = TextFlow::default();
                    flow.push_collapsed_text(&format!("[image: {}]", description.trim()));
                    self.flow_mut().push_secondary_content(flow);
                }
            }
            "input" => self.push_form_control_text(get_input_text(tag)),
            "math" if get_attribute(tag, "display") == Some("block") => self.flow_mut().break_line(),
            "optgroup" => self.flow_mut().append(TextFlow::from_text(get_attribute(tag, "label").unwrap_or_default())),
            // A further line of a drawing's label.
            "tspan" if get_attribute(tag, "x").and(get_attribute(tag, "dy").or(get_attribute(tag, "y"))).is_some() => {
                self.flow_mut().push_collapsed_text(" ")
            }
            "option" if get_attribute(tag, "selected").is_some() => self.push_form_control_text(format_checkbox(true)),
            "ul" => self.push_element(OpenElement::List { number_style: NumberStyle::None, next: 1, step: 1 }),
            "ol" => {
                let typed = get_attribute(tag, "type").map_or(NumberStyle::Decimal, NumberStyle::from_first_numeral);
                let number_style = self.styles.number_style().unwrap_or(typed);
                let counts_down = get_attribute(tag, "reversed").is_some() && number("start").is_some();
                self.push_element(OpenElement::List {
                    number_style,
                    next: number("start").unwrap_or(1),
                    step: if counts_down { -1 } else { 1 },
                });
            }
            "li" => self.start_list_item(number("value")),
            "table" => self.push_element(OpenElement::Table(Vec::new())),
            "tr" => {
                self.close_element(name);
                self.push_element(OpenElement::Row(Row::default()));
            }
            "td" | "th" => {
                self.close_element(name);
                if matches!(self.open.last(), Some((OpenElement::Table(_), _))) {
                    self.push_element(OpenElement::Row(Row::default()));
                }
                self.push_element(OpenElement::Cell { columns: span("colspan"), rows: span("rowspan") });
            }
            "rt" => self.push_element(OpenElement::Ruby),
            _ => {
                if let Some(level) = parse_heading_level(name) {
                    self.close_element(name);
                    self.push_element(OpenElement::Heading(level));
                }
            }
        }
        if let Some(state) = get_aria_state(tag) {
            self.push_form_control_text(state);
        }
    }

    /// Appends the `text` of a form control, separated from the labels on both sides.
    fn push_form_control_text(&mut self, text: &str) {
        self.apply_separation(text);
        self.flow_mut().push_collapsed_text(&format!(" {text} "));
    }

    fn start_list_item(&mut self, value: Option<i64>) {
        self.close_element("li");
        let mut label = String::new();
        if let Some((OpenElement::List { number_style, next, step }, _)) = self.open.last_mut()
            && *number_style != NumberStyle::None
        {
            let number = value.unwrap_or(*next);
            *next = number.saturating_add(*step);
            label = u32::try_from(number)
                .map_or_else(|_| number.to_string(), |number| number_style.format_number(number))
                + ".";
        }
        self.push_element(OpenElement::Item(label));
    }

    fn flow_mut(&mut self) -> &mut TextFlow {
        self.open.last_mut().map_or(&mut self.body, |(_, flow)| flow)
    }

    fn push_element(&mut self, open: OpenElement) {
        if self.open.len() < MAX_OPEN {
            self.open.push((open, TextFlow::default()));
        }
    }

    /// Closes the nearest element that `name` ends, with all that was left open inside it.
    fn close_element(&mut self, name: &str) {
        let nearest = self.open.iter().rposition(|(open, _)| open.is_closed_by(name) || open.is_scope_boundary(name));
        if let Some(index) = nearest.filter(|index| self.open[*index].0.is_closed_by(name)) {
            self.close_elements_to_depth(index);
        }
    }

    fn close_elements_to_depth(&mut self, depth: usize) {
        while self.open.len() > depth
            && let Some((open, flow)) = self.open.pop()
        {
            match open {
                OpenElement::Heading(level) => self.flow_mut().append(flow.with_heading_level(Some(level))),
                OpenElement::Item(label) if !flow.is_empty() => self.flow_mut().append(flow.with_label(&label)),
                OpenElement::Ruby => self.flow_mut().push_secondary_content(flow),
                OpenElement::Cell { columns, rows } => self.end_cell(flow, columns, rows),
                OpenElement::Row(row) => self.end_row(row, flow),
                _ => self.flow_mut().append(flow),
            }
        }
    }

    fn end_cell(&mut self, cell: TextFlow, columns: usize, rows: usize) {
        match &mut self.open[..] {
            [.., (OpenElement::Table(covered), _), (OpenElement::Row(row), _)] => {
                let taken = covered.iter().skip(row.next_column()).take_while(|rows| **rows > 0).count();
                row.skip_columns(taken);
                let first = row.next_column();
                row.push_cell(cell, columns);
                if rows > 1 && first < 1000 {
                    covered.resize(covered.len().max(first + columns), 0);
                    covered[first..first + columns].fill(rows);
                }
            }
            // A list or a heading was left open between the row and its cell.
            _ => self.flow_mut().append(cell),
        }
    }

    fn end_row(&mut self, mut row: Row, stray: TextFlow) {
        if let Some((OpenElement::Table(covered), _)) = self.open.last_mut() {
            covered.iter_mut().for_each(|rows| *rows = rows.saturating_sub(1));
        }
        self.flow_mut().append(stray);
        let mut filled = row.cells.iter_mut().filter(|cell| !cell.is_empty());
        let is_framed_text = filled.next().is_some_and(has_block_content) && filled.next().is_none();
        if is_framed_text || row.cells.iter_mut().any(is_layout_cell) {
            row.cells.into_iter().for_each(|cell| self.flow_mut().append(cell));
        } else {
            self.flow_mut().push_row(row.cells);
        }
    }
}

/// Whether `cell` holds a column of a page laid out with a table, rather than a data value.
fn is_layout_cell(cell: &mut TextFlow) -> bool {
    let lines = cell.finish_lines();
    let has_structure = lines.iter().any(|line| line.heading.is_some() || line.text.contains(" | "));
    let bytes: usize = lines.iter().map(|line| line.text.len()).sum();
    lines.len() > 1 && bytes > if has_structure { MAX_DATA_ROW_BYTES / 20 } else { MAX_DATA_ROW_BYTES }
}

/// Whether the content of `tag` is excluded. Hidden blocks are kept, because they are mostly tabs and collapsed
/// sections; hidden spans are sort keys and machine-readable copies.
fn is_hidden(tag: &Tag) -> bool {
    match &*tag.name {
        "script" | "style" | "title" | "iframe" | "noembed" | "rp" | "annotation" | "desc" | "datalist" | "xml" => true,
        "template" => get_attribute(tag, "shadowrootmode").is_none(),
        "annotation-xml" | "mphantom" => true,
        "span" => has_hidden_attribute(tag),
        _ => false,
    }
}

fn parse_heading_level(name: &str) -> Option<u8> {
    match name.as_bytes() {
        [b'h', digit @ b'1'..=b'6'] => Some(digit - b'0'),
        _ => None,
    }
}

fn is_preformatted(name: &str) -> bool {
    matches!(name, "pre" | "textarea" | "xmp" | "listing")
}

/// Whether the element `name` starts a new line.
#[rustfmt::skip]
pub(super) fn is_block(name: &str) -> bool {
    parse_heading_level(name).is_some() || is_preformatted(name) || matches!(name,
        "address" | "article" | "aside" | "blockquote" | "body" | "br" | "caption" | "center" | "dd" | "details" | "dialog"
        | "div" | "dl" | "dt" | "fieldset" | "figcaption" | "figure" | "footer" | "form" | "header" | "hgroup" | "hr"
        | "legend" | "li" | "main" | "menu" | "nav" | "ol" | "option" | "p" | "section" | "select" | "summary" | "table"
        | "td" | "th" | "tr" | "ul")
}

/// Whether `cell` has several lines or a table, as opposed to one value.
fn has_block_content(cell: &mut TextFlow) -> bool {
    !matches!(cell.finish_lines(), [line] if !line.is_row)
}
