//! The OpenDocument styles that affect text: list numbering, character formats and hidden text.

use std::collections::HashMap;

use crate::common::formatting::{CharacterFormat, FormatOverride, VerticalAlign};
use crate::common::numbering::{LEVELS, Level, Levels, NumberStyle};
use crate::common::xml::{Element, Xml};

/// Our name for the list style that numbers headings. No real style's name has a space.
pub const OUTLINE: &str = "outline style";

/// The named styles and list styles of a document.
#[derive(Default)]
pub struct Styles {
    pub lists: HashMap<String, Levels>,
    by_name: HashMap<String, Style>,
}

struct Style {
    parent: String,
    list: Option<String>,
    is_hidden: bool,
    formatting: FormatOverride,
}

impl Styles {
    const MAX_PARENTS: usize = 16;

    /// Adds the styles within `parent`.
    pub fn read_child_styles(&mut self, xml: &mut Xml, parent: &Element) {
        while let Some(style) = xml.next_child(parent) {
            match style.name() {
                "list-style" => drop(self.lists.insert(style.get_string("name"), parse_list_levels(xml, &style))),
                "outline-style" => {
                    let levels = parse_list_levels(xml, &style);
                    self.lists.insert(style.get_string("name"), levels.clone());
                    self.lists.insert(OUTLINE.to_owned(), levels);
                }
                "style" => {
                    let text = xml.find_descendant(&style, "text-properties");
                    let is_hidden = text.as_ref().is_some_and(|text| text.has_attribute_value("display", "none"));
                    let formatting = text.as_ref().map(parse_format_override).unwrap_or_default();
                    let list = style.get_attribute("list-style-name").map(Into::into);
                    self.by_name.insert(
                        style.get_string("name"),
                        Style { parent: style.get_string("parent-style-name"), list, is_hidden, formatting },
                    );
                }
                _ => {}
            }
        }
    }

    /// Whether the style of `element` hides its text.
    pub fn is_hidden(&self, element: &Element) -> bool {
        self.iter_styles(element).next().is_some_and(|style| style.is_hidden)
    }

    /// Applies the style of `element` and its ancestors to the `inherited` format.
    pub fn resolve_formatting(&self, element: &Element, inherited: CharacterFormat) -> CharacterFormat {
        inherited.with_styles(self.iter_styles(element).map(|style| style.formatting))
    }

    /// Returns the format of the cells in `column` that have no style of their own.
    pub fn resolve_column_formatting(&self, column: &Element) -> CharacterFormat {
        CharacterFormat::default()
            .with_styles(self.iter_styles_by_attribute("default-cell-style-name", column).map(|style| style.formatting))
    }

    /// The list style that a paragraph's own style names. An empty name turns numbering off.
    pub fn get_list_style(&self, paragraph: &Element) -> Option<&str> {
        self.iter_styles(paragraph).find_map(|style| style.list.as_deref())
    }

    /// Whether `paragraph` has the Title style or one derived from it.
    pub fn is_title(&self, paragraph: &Element) -> bool {
        paragraph.has_attribute_value("style-name", "Title")
            || self.iter_styles(paragraph).next().is_some_and(|style| style.parent == "Title")
    }

    fn iter_styles(&self, element: &Element) -> impl Iterator<Item = &Style> {
        self.iter_styles_by_attribute("style-name", element)
    }

    fn iter_styles_by_attribute(&self, attribute: &str, element: &Element) -> impl Iterator<Item = &Style> {
        let first = element.get_attribute(attribute).and_then(|name| self.by_name.get(&*name));
        std::iter::successors(first, |style| self.by_name.get(&style.parent)).take(Self::MAX_PARENTS)
    }
}

fn parse_format_override(text: &Element) -> FormatOverride {
    FormatOverride {
        vertical_align: text.get_attribute("text-position").map(|position| VerticalAlign::from_name(&position)),
        is_strikethrough: text.get_attribute("text-line-through-style").map(|line| line != "none"),
    }
}

fn parse_list_levels(xml: &mut Xml, style: &Element) -> Levels {
    let mut levels = Levels::default();
    while let Some(level) = xml.next_child(style) {
        let Some(last) = level.parse_attribute::<usize>("level").filter(|number| (1..=LEVELS).contains(number)) else {
            continue;
        };
        let number_style = match level.name() {
            "list-level-style-number" | "outline-level-style" => {
                NumberStyle::from_first_numeral(&level.get_string("num-format"))
            }
            _ => NumberStyle::Bullet,
        };
        let first = last.saturating_sub(level.parse_attribute("display-levels").unwrap_or(1));
        let is_shown = |index: &usize| {
            number_style != NumberStyle::None
                && (*index == last - 1 || levels[*index].number_style != NumberStyle::None)
        };
        let numbers: Vec<String> = (first..last).filter(is_shown).map(|index| char::from(index as u8).into()).collect();
        let template = [level.get_string("num-prefix"), numbers.join("."), level.get_string("num-suffix")].concat();
        levels[last - 1] = Level {
            number_style,
            template,
            start: level.parse_attribute("start-value").unwrap_or(1),
            ..Level::default()
        };
    }
    levels
}
