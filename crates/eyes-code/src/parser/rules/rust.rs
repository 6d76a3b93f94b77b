//! Rust. Line ranges equal those of `syn`: attributes and doc comments are included, and other comments are not.

use tree_sitter::Node;

use super::{Candidate, Context, Rules, Trivia, descend_fields};
use crate::definition::Kind;

/// Builds the rules for Rust.
pub fn build_rules() -> Rules {
    Rules {
        classify_trivia,
        find_embedded_items,
        opaque_kinds: &["token_tree", "macro_definition", "attribute_item", "use_declaration"],
        closure_kinds: &["closure_expression"],
        ..Rules::new(tree_sitter_rust::LANGUAGE, match_definition)
    }
}

fn match_definition<'tree>(node: Node<'tree>, context: &Context<'_, 'tree>) -> Option<Candidate<'tree>> {
    let kind = match node.kind() {
        "function_item" | "function_signature_item" => Kind::Function,
        "struct_item" | "enum_item" | "union_item" | "trait_item" | "type_item" | "associated_type" => Kind::Type,
        "const_item" | "static_item" if !context.is_in_function => Kind::Variable,
        "mod_item" if node.child_by_field_name("body").is_some() => Kind::Module,
        "macro_definition" => {
            let name = node.child_by_field_name("name")?;
            return Some(Candidate::new(Kind::Macro, name, name.next_sibling()));
        }
        "impl_item" => {
            let name = descend_fields(node.child_by_field_name("type")?, &["type", "name"]);
            return Some(Candidate::new(Kind::Impl, name, node.child_by_field_name("body")));
        }
        _ => return None,
    };
    Candidate::from_fields(kind, node)
}

fn classify_trivia(node: Node<'_>, _text: &str) -> Option<Trivia> {
    match node.kind() {
        "attribute_item" => Some(Trivia::Attribute),
        "line_comment" | "block_comment" if node.child_by_field_name("outer").is_some() => Some(Trivia::Attribute),
        "line_comment" | "block_comment" => Some(Trivia::Transparent),
        _ => None,
    }
}

/// Returns the inside of a macro invocation's braces, as in `cfg_unix! { pub fn open() {} }`.
fn find_embedded_items(path: &[Node<'_>]) -> Option<tree_sitter::Range> {
    let [.., parent, node] = path else { return None };
    if node.kind() != "token_tree" || parent.kind() != "macro_invocation" {
        return None;
    }
    let open = node.child(0).filter(|open| open.kind() == "{")?;
    let close = node.child(node.child_count() - 1).filter(|close| close.kind() == "}")?;
    Some(tree_sitter::Range {
        start_byte: open.end_byte(),
        end_byte: close.start_byte(),
        start_point: open.end_position(),
        end_point: close.start_position(),
    })
}
