//! The stack of open elements with their computed styles, which give the format of the current text and the separation
//! before it.

use html5ever::LocalName;
use html5ever::tokenizer::Tag;

use super::css::{ClassRules, Display, Style};
use super::page::is_block;
use super::separation::{Separation, is_item};
use super::tokenizer::get_attribute;
use crate::common::formatting::{CharacterFormat, FormatOverride, VerticalAlign};
use crate::common::numbering::NumberStyle;

/// Deeper elements inherit the character format of their parent.
const MAX_OPEN: usize = 256;

/// The open elements, outermost first.
#[derive(Default)]
pub struct StyleStack {
    open: Vec<OpenElement>,
    /// Whether the element that just ended is an item; `None` if text has followed it.
    ended: Option<bool>,
}

struct OpenElement {
    name: LocalName,
    formatting: CharacterFormat,
    children: usize,
    keeps_line_breaks: bool,
    number_style: Option<NumberStyle>,
    separation_after: Separation,
    is_item: bool,
    is_flex: bool,
    /// Whether the element is inside an inline box, where block children do not break the line.
    is_boxed: bool,
}

impl StyleStack {
    /// The character format of the current text.
    pub fn formatting(&self) -> CharacterFormat {
        self.open.last().map(|open| open.formatting).unwrap_or_default()
    }

    /// Whether the current `white-space` value preserves line breaks.
    pub fn keeps_line_breaks(&self) -> bool {
        self.open.last().is_some_and(|open| open.keeps_line_breaks)
    }

    /// The list style of the innermost element.
    pub fn number_style(&self) -> Option<NumberStyle> {
        self.open.last()?.number_style
    }

    /// Records that text followed the last end tag.
    pub fn record_text(&mut self) {
        self.ended = None;
    }

    /// Opens the element and returns the separation before it.
    pub fn handle_start_tag(&mut self, tag: &Tag, classes: &ClassRules) -> Separation {
        let name = &*tag.name;
        if tag.self_closing || is_void(name) {
            return Separation::from_element(tag, &Style::default());
        }
        // These elements have optional end tags.
        match name {
            "li" => self.close_innermost_element(&["li"], &["ul", "ol", "table"]),
            "dt" | "dd" => self.close_innermost_element(&["dt", "dd"], &["dl", "table"]),
            "td" | "th" => self.close_innermost_element(&["td", "th"], &["table"]),
            "tr" => self.close_innermost_element(&["tr"], &["table"]),
            _ => {}
        }
        if is_block(name) {
            self.close_innermost_element(&["p"], &["table"]);
        }
        let mut change = FormatOverride::from_tag(name);
        if let Some(parent) = self.open.last_mut() {
            parent.children += 1;
            // MathML identifies a superscript or subscript by its child index.
            match (&*parent.name, parent.children) {
                ("msup", 2) | ("msubsup", 3) => change.vertical_align = Some(VerticalAlign::Superscript),
                ("msub" | "msubsup", 2) => change.vertical_align = Some(VerticalAlign::Subscript),
                _ => {}
            }
        }
        let style = Style { formatting: change, ..Style::default() }
            .with_override(classes.compute_style(name, get_attribute(tag, "class").unwrap_or_default()))
            .with_override(Style::parse(get_attribute(tag, "style").unwrap_or_default()));
        self.push_element(tag, &style, classes)
    }

    /// Closes the element and returns the separation after it.
    pub fn handle_end_tag(&mut self, name: &str) -> Separation {
        let nearest = self.find_innermost_element(&[name], &["table"]);
        let Some(closed) = nearest.and_then(|index| self.open.drain(index..).next()) else {
            return Separation::Nothing;
        };
        self.ended = (closed.formatting.vertical_align == VerticalAlign::Baseline)
            .then_some(closed.is_item || self.ended == Some(true));
        closed.separation_after
    }

    fn push_element(&mut self, tag: &Tag, style: &Style, classes: &ClassRules) -> Separation {
        let name = &*tag.name;
        let parent_has = |predicate: fn(&OpenElement) -> bool| self.open.last().is_some_and(predicate);
        let vertical_align = style.formatting.vertical_align.filter(|_| !is_block(name));
        // `text-decoration: none` does not cancel an inherited strikethrough.
        let formatting = self.formatting().with_override(FormatOverride {
            vertical_align,
            is_strikethrough: style.formatting.is_strikethrough.filter(|is_strikethrough| *is_strikethrough),
        });
        let own = Separation::from_element(tag, style);
        let is_boxed = !is_block(name) && parent_has(|parent| parent.is_boxed);
        let separation = if parent_has(|parent| parent.is_flex) || is_boxed && own == Separation::Lines {
            Separation::Words
        } else {
            own
        };
        let [before, separation_after] = style.has_margin.map(|has_margin| match formatting.vertical_align {
            VerticalAlign::Baseline if has_margin => separation.max(Separation::Words),
            VerticalAlign::Baseline => separation,
            // An exponent stays attached to its base, even if it is an inline box.
            _ => Separation::Nothing,
        });
        let is_item = is_item(tag, classes, parent_has(|parent| parent.is_item));
        let follows_sibling = formatting.vertical_align == VerticalAlign::Baseline
            && self.ended.is_some_and(|was_item| was_item || is_item);
        if self.open.len() < MAX_OPEN {
            self.open.push(OpenElement {
                name: tag.name.clone(),
                formatting,
                children: 0,
                keeps_line_breaks: style.keeps_line_breaks.unwrap_or(self.keeps_line_breaks()),
                number_style: style.number_style,
                separation_after,
                is_item,
                is_flex: matches!(style.display, Some(Display::Flex | Display::InlineFlex)),
                is_boxed: is_boxed || !is_block(name) && separation == Separation::Words,
            });
        }
        if follows_sibling { before.max(Separation::Digits) } else { before }
    }

    fn close_innermost_element(&mut self, names: &[&str], boundaries: &[&str]) {
        if let Some(index) = self.find_innermost_element(names, boundaries) {
            self.open.truncate(index);
        }
    }

    /// Returns the index of the innermost open element in `names`, unless one in `boundaries` is nearer.
    fn find_innermost_element(&self, names: &[&str], boundaries: &[&str]) -> Option<usize> {
        let nearest = self.open.iter().rposition(|open| has_any_name(open, names) || has_any_name(open, boundaries));
        nearest.filter(|index| has_any_name(&self.open[*index], names))
    }
}

#[rustfmt::skip]
fn is_void(name: &str) -> bool {
    matches!(name,
        "area" | "base" | "br" | "col" | "embed" | "hr" | "img" | "input" | "link" | "meta" | "source" | "track" | "wbr")
}

fn has_any_name(open: &OpenElement, names: &[&str]) -> bool {
    names.contains(&&*open.name)
}
