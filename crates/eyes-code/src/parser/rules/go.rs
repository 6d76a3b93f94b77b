//! Go. A method's owner is its receiver type.

use tree_sitter::Node;

use super::{Candidate, Context, Rules, descend_fields};
use crate::definition::Kind;

/// Builds the rules for Go.
pub fn build_rules() -> Rules {
    Rules { is_wrapper, closure_kinds: &["func_literal"], ..Rules::new(tree_sitter_go::LANGUAGE, match_definition) }
}

fn match_definition<'tree>(node: Node<'tree>, context: &Context<'_, 'tree>) -> Option<Candidate<'tree>> {
    match node.kind() {
        "function_declaration" => Candidate::from_fields(Kind::Function, node),
        "method_elem" if context.is_in_type => Candidate::from_fields(Kind::Function, node),
        "method_declaration" => Some(Candidate::from_fields(Kind::Method, node)?.with_owner(find_receiver_type(node))),
        "type_spec" | "type_alias" => Candidate::from_fields(Kind::Type, node),
        "const_spec" | "var_spec" if !context.is_in_function => {
            Candidate::from_fields(Kind::Variable, node).filter(|found| &context.text[found.name.clone()] != "_")
        }
        _ => None,
    }
}

fn find_receiver_type(method: Node<'_>) -> Option<Node<'_>> {
    let receiver = method.child_by_field_name("receiver")?.named_child(0)?.child_by_field_name("type")?;
    let pointee = if receiver.kind() == "pointer_type" { receiver.named_child(0)? } else { receiver };
    Some(descend_fields(pointee, &["type"]))
}

/// A declaration belongs to its specification unless it is a parenthesised group.
fn is_wrapper(parent: Node<'_>, child: Node<'_>) -> bool {
    matches!(parent.kind(), "type_declaration" | "const_declaration" | "var_declaration")
        && parent.child(1) == Some(child)
}
