//! A streaming XML cursor with a tree-like interface. Requesting the next child skips any unread content.

use std::borrow::Cow;
use std::str::FromStr;

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesRef, BytesStart, Event};

use crate::DecodeError;

/// Bounds the recursion of the format readers, which follows the XML nesting.
const MAX_DEPTH: usize = 200;

/// A forward-only cursor over an XML document.
pub struct Xml<'a> {
    reader: Reader<&'a [u8]>,
    depth: usize,
    error: Option<DecodeError>,
}

/// A start tag returned by the cursor.
pub struct Element<'a> {
    tag: BytesStart<'a>,
    /// The cursor's depth inside the element, or `usize::MAX` for an empty element.
    depth: usize,
}

/// A child of an element.
pub enum Node<'a> {
    Element(Element<'a>),
    Text(Cow<'a, str>),
}

/// Calls `read` with the root element of `text`, and fails if the XML is malformed or truncated.
pub fn parse_document<'a, T>(
    text: &'a str,
    read: impl FnOnce(&mut Xml<'a>, &Element<'a>) -> T,
) -> Result<T, DecodeError> {
    let mut xml = Xml::new(text);
    let root = xml.read_root()?;
    let value = read(&mut xml, &root);
    xml.error.map_or(Ok(value), Err)
}

impl<'a> Xml<'a> {
    /// Creates a cursor before the root element of `text`.
    pub fn new(text: &'a str) -> Self {
        let mut reader = Reader::from_str(text);
        reader.config_mut().allow_dangling_amp = true;
        Xml { reader, depth: 0, error: None }
    }

    /// Advances to the root element.
    pub fn read_root(&mut self) -> Result<Element<'a>, DecodeError> {
        let root = self.next_child(&Element { tag: BytesStart::new(""), depth: 0 });
        root.ok_or_else(|| DecodeError::from_defect("a part is not XML"))
    }

    /// The error that stopped the cursor, if any.
    pub fn error(&self) -> Option<&DecodeError> {
        self.error.as_ref()
    }

    /// Advances to the next child element or text of `parent`.
    pub fn next_node(&mut self, parent: &Element) -> Option<Node<'a>> {
        self.read_node_in_parent(parent, false)
    }

    /// Advances to the next child element of `parent`.
    pub fn next_child(&mut self, parent: &Element) -> Option<Element<'a>> {
        self.next_element(parent, false)
    }

    /// Advances to the next element at any depth within `parent`.
    pub fn next_descendant(&mut self, parent: &Element) -> Option<Element<'a>> {
        self.next_element(parent, true)
    }

    /// Advances to the next element called `name` at any depth within `parent`.
    pub fn find_descendant(&mut self, parent: &Element, name: &str) -> Option<Element<'a>> {
        std::iter::from_fn(|| self.next_descendant(parent)).find(|element| element.name() == name)
    }

    /// Consumes the rest of `parent` and returns its text.
    pub fn read_text(&mut self, parent: &Element) -> Cow<'a, str> {
        let mut all = Cow::Borrowed("");
        while let Some(node) = self.read_node_in_parent(parent, true) {
            match node {
                Node::Text(text) if all.is_empty() => all = text,
                Node::Text(text) => all.to_mut().push_str(&text),
                Node::Element(_) => {}
            }
        }
        all
    }

    fn next_element(&mut self, parent: &Element, any_depth: bool) -> Option<Element<'a>> {
        loop {
            if let Node::Element(element) = self.read_node_in_parent(parent, any_depth)? {
                return Some(element);
            }
        }
    }

    fn read_node_in_parent(&mut self, parent: &Element, any_depth: bool) -> Option<Node<'a>> {
        while self.depth >= parent.depth && self.error.is_none() {
            let is_selected = any_depth || self.depth == parent.depth;
            match self.reader.read_event() {
                Ok(Event::Start(_)) if self.depth == MAX_DEPTH => {
                    self.error =
                        Some(DecodeError::from_exceeded_limit(format!("its XML nests more than {MAX_DEPTH} deep")));
                }
                Ok(Event::Start(tag)) => {
                    self.depth += 1;
                    if is_selected {
                        return Some(Node::Element(Element { tag, depth: self.depth }));
                    }
                }
                Ok(Event::End(_)) => self.depth = self.depth.saturating_sub(1),
                Ok(Event::Empty(tag)) if is_selected => return Some(Node::Element(Element { tag, depth: usize::MAX })),
                Ok(Event::Text(text)) if is_selected => return Some(Node::Text(text.into_inner())),
                Ok(Event::CData(text)) if is_selected => return Some(Node::Text(text.into_inner())),
                Ok(Event::GeneralRef(name)) if is_selected => return Some(Node::Text(resolve_entity(&name).into())),
                Ok(Event::Eof) => self.error = Some(DecodeError::from_defect("its XML ends early")),
                Ok(_) => {}
                // The parser's message would quote the document.
                Err(_) => self.error = Some(DecodeError::from_defect("its XML is malformed")),
            }
        }
        None
    }
}

/// Resolves a character reference or an HTML entity, which e-books use undeclared. DTD entities are never expanded.
fn resolve_entity(name: &BytesRef) -> String {
    if let Ok(Some(item)) = name.resolve_char_ref() {
        return item.to_string();
    }
    let name = format!("{};", &**name);
    match html5ever::data::NAMED_ENTITIES.get(name.as_str()) {
        Some(&(first, second)) => {
            [first, second].into_iter().filter(|code| *code != 0).filter_map(char::from_u32).collect()
        }
        None => format!("&{name}"),
    }
}

impl Element<'_> {
    /// The name without its prefix.
    pub fn name(&self) -> &str {
        strip_namespace(self.tag.name().0)
    }

    /// Returns the attribute whose local name is `name`.
    pub fn get_attribute(&self, name: &str) -> Option<Cow<'_, str>> {
        self.find_attribute(|key| strip_namespace(key) == name)
    }

    /// Returns the `r:id` attribute, as distinct from a plain `id`.
    pub fn get_relationship_id(&self) -> Option<Cow<'_, str>> {
        self.find_attribute(|key| key.ends_with(":id"))
    }

    /// Parses the attribute `name` as a `T`.
    pub fn parse_attribute<T: FromStr>(&self, name: &str) -> Option<T> {
        self.get_attribute(name)?.trim().parse().ok()
    }

    /// Whether the attribute `name` equals `value`.
    pub fn has_attribute_value(&self, name: &str, value: &str) -> bool {
        self.get_attribute(name).is_some_and(|item| item == value)
    }

    /// Parses the attribute `name` as a boolean.
    pub fn get_boolean(&self, name: &str) -> Option<bool> {
        self.get_attribute(name).map(|value| matches!(&*value, "1" | "true" | "on"))
    }

    /// Returns the attribute `name`, or an empty string.
    pub fn get_string(&self, name: &str) -> String {
        self.get_attribute(name).unwrap_or_default().into_owned()
    }

    fn find_attribute(&self, predicate: impl Fn(&str) -> bool) -> Option<Cow<'_, str>> {
        let value = self.tag.attributes().with_checks(false).flatten().find(|item| predicate(item.key.0))?.value;
        if value.contains('&')
            && let Ok(plain) = unescape(&value)
        {
            return Some(plain.into_owned().into());
        }
        Some(value)
    }
}

fn strip_namespace(name: &str) -> &str {
    name.bytes().position(|byte| byte == b':').map_or(name, |colon| &name[colon + 1..])
}
