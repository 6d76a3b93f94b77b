//! Python. Line ranges equal those of the `ast` module, with decorators; `#` comments above are not included.

use tree_sitter::Node;

use super::{Candidate, Context, Rules, descend_fields, is_constant_name};
use crate::definition::Kind;

/// Builds the rules for Python.
pub fn build_rules() -> Rules {
    Rules {
        is_wrapper: |parent, _| parent.kind() == "decorated_definition",
        classify_trivia: |_, _| None,
        opaque_kinds: &["assignment", "call", "string", "parameters", "return_statement"],
        ..Rules::new(tree_sitter_python::LANGUAGE, match_definition)
    }
}

fn match_definition<'tree>(node: Node<'tree>, context: &Context<'_, 'tree>) -> Option<Candidate<'tree>> {
    match node.kind() {
        "function_definition" => Candidate::from_fields(Kind::Function, node),
        "class_definition" => Candidate::from_fields(Kind::Type, node),
        "type_alias_statement" if !context.is_in_function => {
            let target = node.child_by_field_name("left")?.named_child(0)?;
            let name = target.named_child(0).unwrap_or(target);
            (name.kind() == "identifier").then(|| Candidate::new(Kind::Type, name, None))
        }
        "assignment" if !context.is_in_function => {
            let name = descend_fields(node, &["left"]);
            let is_listed = !context.is_in_type || is_constant_name(context.get_text(name));
            (name.kind() == "identifier" && is_listed).then(|| Candidate::new(Kind::Variable, name, None))
        }
        _ => None,
    }
}
