//! The subset of CSS that affects extracted text: vertical alignment, strikethrough, and separation between elements.

use std::collections::HashMap;
use std::rc::Rc;

use crate::common::formatting::{FormatOverride, VerticalAlign};
use crate::common::numbering::NumberStyle;

/// The values of the `display` property, grouped by their effect on text.
#[derive(Clone, Copy, PartialEq)]
pub enum Display {
    Inline,
    InlineBox,
    Block,
    /// A flex or grid container, whose children are boxes.
    Flex,
    InlineFlex,
}

/// The properties that a rule or a `style` attribute sets.
#[derive(Clone, Copy, Default)]
pub struct Style {
    pub formatting: FormatOverride,
    pub display: Option<Display>,
    /// Whether the element is floated or absolutely positioned.
    pub is_out_of_flow: bool,
    /// Whether the left and the right margin or padding is at least as wide as a space.
    pub has_margin: [bool; 2],
    pub keeps_line_breaks: Option<bool>,
    /// The `list-style-type`.
    pub number_style: Option<NumberStyle>,
}

impl Style {
    /// Parses a CSS declaration list.
    pub fn parse(declarations: &str) -> Style {
        let mut style = Style::default();
        for (property, value) in
            declarations.to_ascii_lowercase().split(';').filter_map(|declaration| declaration.split_once(':'))
        {
            style.set_property(property.trim(), value.split('!').next().unwrap_or_default().trim());
        }
        style
    }

    /// Returns this style overridden by `later`.
    pub fn with_override(self, later: Style) -> Style {
        Style {
            formatting: FormatOverride {
                vertical_align: later.formatting.vertical_align.or(self.formatting.vertical_align),
                is_strikethrough: later.formatting.is_strikethrough.or(self.formatting.is_strikethrough),
            },
            display: later.display.or(self.display),
            is_out_of_flow: self.is_out_of_flow || later.is_out_of_flow,
            has_margin: [0, 1].map(|side| self.has_margin[side] || later.has_margin[side]),
            keeps_line_breaks: later.keeps_line_breaks.or(self.keeps_line_breaks),
            number_style: later.number_style.or(self.number_style),
        }
    }

    fn set_property(&mut self, property: &str, value: &str) {
        match property {
            // Editors put `baseline` on every span, which does not lower it out of a raised parent.
            "vertical-align" if VerticalAlign::from_name(value) != VerticalAlign::Baseline => {
                self.formatting.vertical_align = Some(VerticalAlign::from_name(value))
            }
            "text-decoration" | "text-decoration-line" => {
                self.formatting.is_strikethrough = Some(value.contains("line-through"))
            }
            "display" => {
                self.display = Some(match value {
                    "block" | "list-item" | "flow-root" | "table" | "table-row" => Display::Block,
                    "flex" | "grid" => Display::Flex,
                    "inline-flex" | "inline-grid" => Display::InlineFlex,
                    // Hidden text that is extracted must not join the adjacent word.
                    "inline-block" | "inline-table" | "table-cell" | "none" => Display::InlineBox,
                    _ => Display::Inline,
                })
            }
            "white-space" => self.keeps_line_breaks = Some(value.starts_with("pre") || value == "break-spaces"),
            "list-style" | "list-style-type" => self.number_style = value.split_whitespace().find_map(parse_list_style),
            "float" | "position" => self.is_out_of_flow |= matches!(value, "left" | "right" | "absolute" | "fixed"),
            "margin-left" | "padding-left" => self.has_margin[0] |= is_wide(value),
            "margin-right" | "padding-right" => self.has_margin[1] |= is_wide(value),
            "margin" | "padding" => {
                let lengths: Vec<&str> = value.split_whitespace().collect();
                let ([sides] | [_, sides] | [_, sides, _] | [_, sides, _, _]) = lengths[..] else { return };
                self.has_margin[0] |= is_wide(lengths.get(3).unwrap_or(&sides));
                self.has_margin[1] |= is_wide(sides);
            }
            _ => {}
        }
    }
}

/// Parses a `list-style-type` keyword. `none` is ignored, because such lists usually render the numbers by other means.
fn parse_list_style(keyword: &str) -> Option<NumberStyle> {
    match keyword {
        "decimal" => Some(NumberStyle::Decimal),
        "decimal-leading-zero" => Some(NumberStyle::TwoDigits),
        "lower-alpha" | "lower-latin" => Some(NumberStyle::LOWER),
        "upper-alpha" | "upper-latin" => Some(NumberStyle::UPPER),
        "lower-roman" => Some(NumberStyle::LowerRoman),
        "upper-roman" => Some(NumberStyle::UpperRoman),
        _ => None,
    }
}

/// Whether `length` is at least as wide as a space. Smaller margins are kerning or highlight padding.
fn is_wide(length: &str) -> bool {
    let number = length.trim_end_matches(|unit: char| !unit.is_ascii_digit());
    let minimum = if matches!(&length[number.len()..], "px" | "pt") { 4.0 } else { 0.25 };
    number.parse::<f32>().is_ok_and(|number| number >= minimum)
}

/// The rules whose selector is a class alone or a tag with a class, by that selector.
#[derive(Clone, Default)]
pub struct ClassRules(Rc<HashMap<String, Style>>);

impl ClassRules {
    /// Adds the class rules of the style `sheet`.
    pub fn add_style_sheet(&mut self, sheet: &str) {
        let mut pieces = sheet.split("/*");
        let first = pieces.next();
        let after_comments = pieces.filter_map(|piece| Some(piece.split_once("*/")?.1));
        let sheet: String = first.into_iter().chain(after_comments).collect();
        // Rules within `@media` and similar blocks are conditional, and are skipped.
        let mut depth = 0;
        for rule in sheet.split('}') {
            let opened = rule.matches('{').count();
            if let Some((selectors, declarations)) = rule.split_once('{').filter(|_| depth + opened == 1) {
                self.add_rule(
                    selectors.rsplit(';').next().unwrap_or_default().trim_start().trim_start_matches("<!--"),
                    declarations,
                );
            }
            depth = (depth + opened).saturating_sub(1);
        }
    }

    /// Returns the style that the space-separated `classes` give to an element `tag`.
    pub fn compute_style(&self, tag: &str, classes: &str) -> Style {
        classes
            .split_ascii_whitespace()
            .flat_map(|class| self.find_rules(tag, class))
            .fold(Style::default(), Style::with_override)
    }

    /// Whether any of `classes` has no parsed rule.
    pub fn has_unknown_class(&self, tag: &str, classes: &str) -> bool {
        classes.split_ascii_whitespace().any(|class| self.find_rules(tag, class).next().is_none())
    }

    fn find_rules(&self, tag: &str, class: &str) -> impl Iterator<Item = Style> {
        let selector = (!self.0.is_empty()).then(|| [tag, ".", class].concat());
        let found = selector.map(|selector| [&selector[tag.len()..], &selector].map(|key| self.0.get(key).copied()));
        found.into_iter().flatten().flatten()
    }

    fn add_rule(&mut self, selectors: &str, declarations: &str) {
        let mut style = Style::parse(declarations);
        // Ignore numeric offsets, which classes use to align icons and badges.
        style.formatting.vertical_align =
            style.formatting.vertical_align.filter(|_| declarations.contains("super") || declarations.contains("sub"));
        for selector in selectors.split(',').map(str::trim).filter(|selector| !selector.contains([' ', ':', '>'])) {
            let known = Rc::make_mut(&mut self.0).entry(selector.to_owned()).or_default();
            *known = known.with_override(style);
        }
    }
}
