//! DOCX styles and numbering, which give a paragraph its heading level, list label and character format.

use std::collections::HashMap;

use super::{Part, apply_run_property};
use crate::DecodeError;
use crate::common::formatting::{CharacterFormat, FormatOverride};
use crate::common::numbering::{Instance, Level, Levels, NumberStyle, WordNumbering};
use crate::common::text_parts::parse_heading_style;
use crate::common::xml::{Element, Xml};

/// The properties of a paragraph or a style.
#[derive(Clone, Default)]
pub struct Properties {
    /// The paragraph's style, or a style's parent.
    pub style: Option<String>,
    /// From 0; 9 is body text.
    pub outline: Option<u8>,
    pub list: Option<usize>,
    pub depth: Option<usize>,
    /// The paragraph's end is a tracked deletion, or hidden.
    pub is_mark_removed: bool,
    /// For a style, the format of its text; for a paragraph, the format of its end mark only.
    formatting: FormatOverride,
    /// Whether the text is hidden, with the same scope as `formatting`.
    is_hidden: Option<bool>,
}

impl Properties {
    /// Reads the property elements within `parent`.
    pub fn read_property_elements(&mut self, xml: &mut Xml, parent: &Element) {
        while let Some(setting) = xml.next_child(parent) {
            match setting.name() {
                "pStyle" | "basedOn" => self.style = Some(setting.get_string("val")),
                "name" => self.outline = parse_heading_style(&setting.get_string("val")).map(|level| level - 1),
                "outlineLvl" => self.outline = setting.parse_attribute("val"),
                "numId" => self.list = setting.parse_attribute("val"),
                "ilvl" => self.depth = setting.parse_attribute("val"),
                "del" | "moveFrom" => self.is_mark_removed = true,
                "vanish" => {
                    self.is_hidden = setting.get_boolean("val").or(Some(true));
                    self.is_mark_removed |= self.is_hidden == Some(true);
                }
                "pPr" | "numPr" | "rPr" => self.read_property_elements(xml, &setting),
                _ => apply_run_property(&setting, &mut self.formatting),
            }
        }
    }
}

/// The styles and numbering definitions of a document.
#[derive(Default)]
pub struct Styles {
    by_id: HashMap<String, Properties>,
    lists: WordNumbering,
}

impl Styles {
    const MAX_PARENTS: usize = 16;

    /// Loads the styles and numbering parts that `main` links to.
    pub fn load_styles(main: &Part) -> Result<Styles, DecodeError> {
        let mut styles = Styles::default();
        if let Some(part) = main.open_first_linked_part("styles")? {
            part.parse_xml(|xml, root| {
                while let Some(style) = xml.next_child(root) {
                    if style.name() == "style" {
                        styles
                            .by_id
                            .entry(style.get_string("styleId"))
                            .or_default()
                            .read_property_elements(xml, &style);
                    }
                }
            })?;
        }
        if let Some(part) = main.open_first_linked_part("numbering")? {
            part.parse_xml(|xml, root| styles.read_lists(xml, root))?;
        }
        Ok(styles)
    }

    /// Advances the list of `paragraph`, and returns its label and its heading level.
    pub fn next_label_and_heading(&mut self, paragraph: &Properties) -> (String, Option<u8>) {
        let chain = || std::iter::once(paragraph).chain(self.iter_ancestors(paragraph.style.as_deref()));
        let heading =
            chain().find_map(|properties| properties.outline).filter(|level| *level < 9).map(|level| level + 1);
        let list = chain().find_map(|properties| properties.list);
        let depth = chain().find_map(|properties| properties.depth);
        (list.map(|list| self.lists.next_label(list, depth.unwrap_or(0))).unwrap_or_default(), heading)
    }

    /// Applies `style` and its ancestors to the `inherited` format.
    pub fn resolve_formatting(&self, style: Option<&str>, inherited: CharacterFormat) -> CharacterFormat {
        inherited.with_styles(self.iter_ancestors(style).map(|style| style.formatting))
    }

    /// Whether `style` hides text, or `None` if neither it nor an ancestor sets that property.
    pub fn resolve_hidden_property(&self, style: Option<&str>) -> Option<bool> {
        self.iter_ancestors(style).find_map(|style| style.is_hidden)
    }

    /// A style and its parents.
    fn iter_ancestors(&self, id: Option<&str>) -> impl Iterator<Item = &Properties> {
        let parent = |child: &&Properties| self.by_id.get(child.style.as_ref()?);
        std::iter::successors(id.and_then(|id| self.by_id.get(id)), parent).take(Self::MAX_PARENTS)
    }

    fn read_lists(&mut self, xml: &mut Xml, root: &Element) {
        // A definition may only point at a list style, which another definition holds.
        let mut style_links = HashMap::new();
        let mut linked_definitions = HashMap::new();
        while let Some(list) = xml.next_child(root) {
            if let Some(id) = list.parse_attribute("abstractNumId") {
                let mut levels = Levels::default();
                while let Some(child) = xml.next_child(&list) {
                    match (child.name(), child.parse_attribute("ilvl").and_then(|depth: usize| levels.get_mut(depth))) {
                        ("lvl", Some(slot)) => *slot = parse_list_level(xml, &child),
                        ("numStyleLink", _) => drop(style_links.insert(id, child.get_string("val"))),
                        ("styleLink", _) => drop(linked_definitions.insert(child.get_string("val"), id)),
                        _ => {}
                    }
                }
                self.lists.definitions.insert(id, levels);
            } else if let Some(id) = list.parse_attribute("numId").filter(|id| *id != 0) {
                self.lists.instances.insert(id, parse_list_instance(xml, &list));
            }
        }
        for instance in self.lists.instances.values_mut() {
            if let Some(definition) =
                style_links.get(&instance.definition).and_then(|style| linked_definitions.get(style))
            {
                instance.definition = *definition;
            }
        }
    }
}

fn parse_list_instance(xml: &mut Xml, list: &Element) -> Instance {
    let mut instance = Instance::default();
    let mut depth = 0;
    while let Some(element) = xml.next_descendant(list) {
        match element.name() {
            "abstractNumId" => instance.definition = element.parse_attribute("val").unwrap_or(0),
            "lvlOverride" => depth = element.parse_attribute("ilvl").unwrap_or(0),
            "startOverride" => drop(instance.restarts.insert(depth, element.parse_attribute("val").unwrap_or(1))),
            "lvl" => drop(instance.levels.insert(depth, parse_list_level(xml, &element))),
            _ => {}
        }
    }
    instance
}

fn parse_list_level(xml: &mut Xml, parent: &Element) -> Level {
    let mut level = Level { number_style: NumberStyle::Decimal, ..Level::default() };
    while let Some(setting) = xml.next_descendant(parent) {
        match setting.name() {
            "start" => level.start = setting.parse_attribute("val").unwrap_or(1),
            "numFmt" => {
                level.number_style = NumberStyle::from_word_name(
                    &setting.get_attribute("format").or(setting.get_attribute("val")).unwrap_or_default(),
                );
            }
            "lvlText" => {
                let marks = (1..=9u8).map(|number| (format!("%{number}"), char::from(number - 1).to_string()));
                level.template = marks.fold(setting.get_string("val"), |text, (mark, code)| text.replace(&mark, &code));
            }
            "isLgl" => level.is_legal = setting.get_boolean("val").unwrap_or(true),
            "lvlRestart" => level.never_restarts = setting.has_attribute_value("val", "0"),
            "Fallback" => drop(xml.read_text(&setting)),
            _ => {}
        }
    }
    level
}
