//! Formulas as KaTeX, MathJax and MediaWiki render them.
//!
//! Such a formula is usually present twice: as MathML, and as positioned glyphs whose source order is not their reading
//! order. Only the MathML is kept. Where there is none, it is reconstructed from the rendering.

use html5ever::LocalName;
use html5ever::tokenizer::{Tag, TagKind};
use unicode_normalization::UnicodeNormalization;

use super::tokenizer::{Event, get_attribute, has_any_class, tokenize_html};

const CONTAINER_CLASSES: &[&str] =
    &["katex", "MathJax", "MathJax_CHTML", "MathJax_SVG", "MathJax_Preview", "mwe-math-element"];
/// The MathML elements that MathJax mirrors in its output.
const MATHML_ELEMENTS: &[&str] = &["mfrac", "msqrt", "msup", "msub", "msubsup", "mrow", "mn", "mi", "mo"];
/// A longer container is assumed to be unclosed, and its events are forwarded unchanged.
const MAX_EVENTS: usize = 50_000;
const MAX_DEPTH: usize = 200;

/// A filter on the event stream that replaces each rendered formula with its MathML.
#[derive(Default)]
pub struct FormulaFilter {
    /// The events of the open container, starting with its start tag.
    buffer: Vec<Event>,
    /// The number of open elements that have the container's tag name.
    open_count: usize,
    /// Whether a formula was emitted and no text has followed, so that its TeX source would be a duplicate.
    follows_formula: bool,
}

impl FormulaFilter {
    /// Passes `event` to `emit`, or buffers it if it is part of a formula.
    pub fn forward_event(&mut self, event: Event, emit: &mut impl FnMut(Event)) {
        let Some(Event::Start(container)) = self.buffer.first() else {
            match &event {
                Event::Start(tag) if is_container(tag) => {
                    self.open_count = 1;
                    return self.buffer.push(event);
                }
                Event::Text(text) if self.follows_formula => self.follows_formula = text.trim().is_empty(),
                _ => {}
            }
            return emit(event);
        };
        match &event {
            Event::Start(tag) if tag.name == container.name && !tag.self_closing => self.open_count += 1,
            Event::End(name) if *name == container.name => self.open_count -= 1,
            _ => {}
        }
        self.buffer.push(event);
        if self.open_count == 0 {
            let events = std::mem::take(&mut self.buffer);
            self.emit_formula(&events, emit);
        } else if self.buffer.len() > MAX_EVENTS {
            self.flush_events(emit);
        }
    }

    /// Passes any buffered events to `emit` unchanged.
    pub fn flush_events(&mut self, emit: &mut impl FnMut(Event)) {
        self.buffer.drain(..).for_each(emit);
    }

    fn emit_formula(&mut self, events: &[Event], emit: &mut impl FnMut(Event)) {
        let [Event::Start(container), content @ .., _] = events else { return };
        if has_any_class(container, &["MathJax_Preview"]) {
            return;
        }
        if &*container.name == "script" {
            if std::mem::take(&mut self.follows_formula) {
                return events.iter().cloned().for_each(emit);
            }
            return content.iter().cloned().for_each(emit);
        }
        let is_block = get_attribute(container, "display") == Some("true");
        if is_block {
            emit(create_start_event("br"));
        }
        if let Some(mathml) = find_mathml(content) {
            mathml.iter().cloned().for_each(&mut *emit);
        } else if let Some(source) = get_attribute(container, "data-mathml") {
            tokenize_html(source, &mut *emit);
        } else {
            let nodes = build_tree(&mut content.iter(), 0);
            emit_element("math", &nodes, emit);
        }
        if is_block {
            emit(create_start_event("br"));
        }
        self.follows_formula = true;
    }
}

fn is_container(tag: &Tag) -> bool {
    match &*tag.name {
        _ if tag.self_closing => false,
        "mjx-container" => true,
        "script" => get_attribute(tag, "type").is_some_and(|kind| kind.starts_with("math/tex")),
        "span" | "div" => has_any_class(tag, CONTAINER_CLASSES),
        _ => false,
    }
}

fn find_mathml(events: &[Event]) -> Option<&[Event]> {
    let start = events.iter().position(|event| matches!(event, Event::Start(tag) if &*tag.name == "math"))?;
    let end = events.iter().rposition(|event| matches!(event, Event::End(name) if &**name == "math"))?;
    events.get(start..=end)
}

fn create_start_event(name: &str) -> Event {
    Event::Start(Tag {
        kind: TagKind::StartTag,
        name: name.into(),
        self_closing: false,
        attrs: Vec::new(),
        had_duplicate_attributes: false,
    })
}

/// A node of a formula's rendering.
enum Node<'a> {
    Element(&'a Tag, Vec<Node<'a>>),
    Text(&'a str),
}

/// Consumes `events` up to the end of the current element, and returns its children.
fn build_tree<'a>(events: &mut std::slice::Iter<'a, Event>, depth: usize) -> Vec<Node<'a>> {
    let mut nodes = Vec::new();
    while let Some(event) = events.next() {
        match event {
            Event::Start(tag) if tag.self_closing || depth == MAX_DEPTH || matches!(&*tag.name, "img" | "br") => {
                nodes.push(Node::Element(tag, Vec::new()))
            }
            Event::Start(tag) => nodes.push(Node::Element(tag, build_tree(events, depth + 1))),
            Event::Text(text) => nodes.push(Node::Text(text)),
            Event::End(_) if depth > 0 => break,
            Event::End(_) | Event::Comment(_) => {}
        }
    }
    nodes
}

/// Emits the MathML element `name` with the translation of `children` as its content.
fn emit_element(name: &str, children: &[Node], emit: &mut impl FnMut(Event)) {
    emit(create_start_event(name));
    children.iter().for_each(|child| emit_node(child, emit));
    emit(Event::End(LocalName::from(name)));
}

fn emit_node(node: &Node, emit: &mut impl FnMut(Event)) {
    let (tag, children) = match node {
        Node::Text(text) => {
            return emit(Event::Text(
                text.nfkc().filter(|character| *character != '\u{200B}').collect::<String>().into(),
            ));
        }
        Node::Element(tag, children) => (*tag, children),
    };
    let mathjax_name = tag.name.strip_prefix("mjx-").or(get_attribute(tag, "data-mml-node"));
    if let Some(character) = get_mathjax_character(tag).filter(|_| children.is_empty()) {
        emit(Event::Text(character.nfkc().collect::<String>().into()));
    } else if let Some(name) = mathjax_name.filter(|name| MATHML_ELEMENTS.contains(name)) {
        emit_element(name, children, emit);
    } else if &*tag.name == "img" {
        emit(Event::Text(get_attribute(tag, "alt").unwrap_or_default().into()));
    } else if has_any_class(tag, &["mfrac"]) {
        emit(create_start_event("mfrac"));
        // KaTeX stacks its boxes from the bottom up, so the denominator comes first.
        for (_, term) in list_stacked_boxes(children).into_iter().rev() {
            let is_atomic = collect_text(term).chars().all(char::is_alphanumeric);
            emit_element(if is_atomic { "mn" } else { "mrow" }, term, emit);
        }
        emit(Event::End("mfrac".into()));
    } else if has_any_class(tag, &["msupsub"]) {
        for (top, script) in list_stacked_boxes(children) {
            // KaTeX offsets a box by the height of its strut, which is 2.7em for scripts.
            emit_element(if top < -2.7 { "sup" } else { "sub" }, script, emit);
        }
    } else if has_any_class(tag, &["sqrt"]) {
        emit_element("msqrt", children, emit);
    } else if !matches!(&*tag.name, "mjx-surd" | "title" | "style") {
        children.iter().for_each(|child| emit_node(child, emit));
    }
}

/// Returns the character that MathJax encodes in a class name or a `data-c` attribute.
fn get_mathjax_character(tag: &Tag) -> Option<char> {
    let class_code = || get_attribute(tag, "class")?.split(' ').find_map(|class| class.strip_prefix("mjx-c"));
    char::from_u32(u32::from_str_radix(get_attribute(tag, "data-c").or_else(class_code)?, 16).ok()?)
}

/// Returns the `top` offset in ems and the content of each non-empty box in KaTeX's outermost vertical lists.
fn list_stacked_boxes<'a>(nodes: &'a [Node<'a>]) -> Vec<(f32, &'a [Node<'a>])> {
    let mut boxes = Vec::new();
    for node in nodes {
        let Node::Element(tag, children) = node else { continue };
        let top = get_attribute(tag, "style")
            .and_then(|style| style.strip_prefix("top:")?.split("em").next()?.trim().parse().ok());
        match top {
            Some(_) if collect_text(children).is_empty() => {}
            Some(top) => boxes.push((top, &children[..])),
            None => boxes.extend(list_stacked_boxes(children)),
        }
    }
    boxes
}

fn collect_text(nodes: &[Node]) -> String {
    nodes
        .iter()
        .map(|node| match node {
            Node::Text(text) => text.trim().replace('\u{200B}', ""),
            Node::Element(_, children) => collect_text(children),
        })
        .collect()
}
