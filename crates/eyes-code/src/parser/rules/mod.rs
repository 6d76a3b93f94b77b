//! Per-language rules: which nodes are definitions, and which neighbouring nodes belong to them.

mod c_family;
mod go;
mod java_family;
mod javascript;
mod python;
mod rust;
mod scripting;

use std::ops::Range;

use tree_sitter::Node;

use crate::definition::Kind;
use crate::language::Language;

/// The rules of one language.
pub struct Rules {
    pub grammar: tree_sitter::Language,
    /// Returns the definition that a node introduces.
    pub match_definition: for<'tree> fn(Node<'tree>, &Context<'_, 'tree>) -> Option<Candidate<'tree>>,
    /// Returns whether the first node is part of the definition that its child, the second node, introduces.
    pub is_wrapper: fn(Node<'_>, Node<'_>) -> bool,
    /// Classifies a node, given with its text, that can precede a definition and belong to it.
    pub classify_trivia: fn(Node<'_>, &str) -> Option<Trivia>,
    /// Returns a range that must be parsed again as items, given the path to an opaque node.
    pub find_embedded_items: fn(&[Node<'_>]) -> Option<tree_sitter::Range>,
    /// Node kinds whose children are not visited.
    pub opaque_kinds: &'static [&'static str],
    /// Node kinds of anonymous functions. Variables inside them are local.
    pub closure_kinds: &'static [&'static str],
    /// Node kinds of undelimited blocks, whose first child owns the comment before the block.
    pub block_kinds: &'static [&'static str],
}

impl Rules {
    /// Creates rules with no wrappers, in which adjacent comments belong to the following definition.
    fn new(
        grammar: impl Into<tree_sitter::Language>,
        match_definition: for<'tree> fn(Node<'tree>, &Context<'_, 'tree>) -> Option<Candidate<'tree>>,
    ) -> Self {
        Self {
            grammar: grammar.into(),
            match_definition,
            is_wrapper: |_, _| false,
            classify_trivia: classify_comment,
            find_embedded_items: |_| None,
            opaque_kinds: &[],
            closure_kinds: &[],
            block_kinds: &[],
        }
    }
}

/// Returns the rules of `language`, or `None` for Markdown, which tree-sitter does not parse here.
pub fn get_rules(language: Language) -> Option<Rules> {
    Some(match language {
        Language::C => c_family::build_rules(tree_sitter_c::LANGUAGE.into()),
        Language::Cpp => c_family::build_rules(tree_sitter_cpp::LANGUAGE.into()),
        Language::CSharp => java_family::build_c_sharp_rules(),
        Language::Go => go::build_rules(),
        Language::Java => java_family::build_java_rules(),
        Language::JavaScript => javascript::build_rules(tree_sitter_javascript::LANGUAGE.into()),
        Language::Markdown => return None,
        Language::Php => scripting::build_php_rules(),
        Language::Python => python::build_rules(),
        Language::Ruby => scripting::build_ruby_rules(),
        Language::Rust => rust::build_rules(),
        Language::Shell => scripting::build_shell_rules(),
        Language::Tsx => javascript::build_rules(tree_sitter_typescript::LANGUAGE_TSX.into()),
        Language::TypeScript => javascript::build_rules(tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into()),
    })
}

/// How a node before a definition attaches to it.
#[derive(Debug, Clone, Copy)]
pub enum Trivia {
    /// It attaches at any distance.
    Attribute,
    /// It attaches across one blank line, unless it is the file header.
    DocBlock,
    /// It attaches if no blank line intervenes.
    Comment,
    /// It does not attach, and does not detach what precedes it.
    Transparent,
}

/// The position of a node in its tree.
pub struct Context<'a, 'tree> {
    /// The nodes from the root to the node itself.
    pub path: &'a [Node<'tree>],
    pub text: &'a str,
    pub is_in_function: bool,
    /// Whether the innermost enclosing definition is a type or an `impl` block.
    pub is_in_type: bool,
}

impl<'tree> Context<'_, 'tree> {
    /// Returns the kind of the ancestor `distance` levels up, or `""` above the root.
    fn get_ancestor_kind(&self, distance: usize) -> &'tree str {
        self.path.len().checked_sub(distance + 1).map_or("", |index| self.path[index].kind())
    }

    fn get_text(&self, node: Node<'_>) -> &str {
        &self.text[node.byte_range()]
    }
}

/// A definition as a rule reports it.
pub struct Candidate<'tree> {
    pub kind: Kind,
    pub name: Range<usize>,
    pub owner: Option<Range<usize>>,
    /// The node at which the signature ends.
    pub body: Option<Node<'tree>>,
    pub is_prototype: bool,
}

impl<'tree> Candidate<'tree> {
    fn new(kind: Kind, name: Node<'_>, body: Option<Node<'tree>>) -> Self {
        Self { kind, name: name.byte_range(), owner: None, body, is_prototype: false }
    }

    /// Builds a candidate from the `name` and `body` fields of `node`.
    fn from_fields(kind: Kind, node: Node<'tree>) -> Option<Self> {
        Some(Self::new(kind, node.child_by_field_name("name")?, node.child_by_field_name("body")))
    }

    fn with_owner(self, owner: Option<Node<'_>>) -> Self {
        Self { owner: owner.map(|owner| owner.byte_range()), ..self }
    }
}

fn classify_comment(node: Node<'_>, text: &str) -> Option<Trivia> {
    let is_comment = node.kind().ends_with("comment") && !text.starts_with("#!");
    is_comment.then(|| if text.starts_with("/**") { Trivia::DocBlock } else { Trivia::Comment })
}

/// Returns the first named child of `node` that has `kind`.
fn find_child<'tree>(node: Node<'tree>, kind: &str) -> Option<Node<'tree>> {
    node.named_children(&mut node.walk()).find(|child| child.kind() == kind)
}

/// Follows the first of `fields` that each node has, down to a node that has none of them.
fn descend_fields<'tree>(mut node: Node<'tree>, fields: &[&str]) -> Node<'tree> {
    while let Some(child) = fields.iter().find_map(|field| node.child_by_field_name(field)) {
        node = child;
    }
    node
}

/// Returns whether `name` is written in upper snake case.
fn is_constant_name(name: &str) -> bool {
    name.contains(char::is_uppercase) && !name.contains(char::is_lowercase)
}
