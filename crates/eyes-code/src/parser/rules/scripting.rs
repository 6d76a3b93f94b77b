//! Ruby, PHP and shell.

use tree_sitter::Node;

use super::{Candidate, Context, Rules, find_child, is_constant_name};
use crate::definition::Kind;

/// Builds the rules for Ruby.
pub fn build_ruby_rules() -> Rules {
    Rules {
        is_wrapper: is_ruby_wrapper,
        block_kinds: &["body_statement"],
        ..Rules::new(tree_sitter_ruby::LANGUAGE, match_ruby_definition)
    }
}

/// Builds the rules for PHP.
pub fn build_php_rules() -> Rules {
    Rules::new(tree_sitter_php::LANGUAGE_PHP, match_php_definition)
}

/// Builds the rules for shell scripts.
pub fn build_shell_rules() -> Rules {
    Rules {
        is_wrapper: |parent, _| parent.kind() == "redirected_statement",
        opaque_kinds: &["command"],
        ..Rules::new(tree_sitter_bash::LANGUAGE, match_shell_definition)
    }
}

fn match_ruby_definition<'tree>(node: Node<'tree>, context: &Context<'_, 'tree>) -> Option<Candidate<'tree>> {
    let kind = match node.kind() {
        "method" | "singleton_method" => Kind::Function,
        "class" => Kind::Type,
        "module" => Kind::Module,
        "assignment" => {
            let name = node.child_by_field_name("left").filter(|name| name.kind() == "constant")?;
            return (!context.is_in_function).then(|| Candidate::new(Kind::Variable, name, None));
        }
        _ => return None,
    };
    let path = node.child_by_field_name("name")?;
    let name = path.child_by_field_name("name").unwrap_or(path);
    let body = node.child_by_field_name("body").or_else(|| node.child(node.child_count() - 1));
    Some(Candidate::new(kind, name, body).with_owner(path.child_by_field_name("scope")))
}

/// Returns whether `parent` is part of a visibility call such as `private def close ... end`.
fn is_ruby_wrapper(parent: Node<'_>, child: Node<'_>) -> bool {
    match parent.kind() {
        "argument_list" => parent.child_count() == 1,
        "call" => child.kind() == "argument_list",
        _ => false,
    }
}

fn match_php_definition<'tree>(node: Node<'tree>, _context: &Context<'_, 'tree>) -> Option<Candidate<'tree>> {
    let kind = match node.kind() {
        "function_definition" => Kind::Function,
        "method_declaration" => Kind::Method,
        "class_declaration" | "interface_declaration" | "trait_declaration" | "enum_declaration" => Kind::Type,
        "namespace_definition" if node.child_by_field_name("body").is_some() => Kind::Module,
        "const_declaration" => {
            return Some(Candidate::new(Kind::Variable, find_child(node, "const_element")?.named_child(0)?, None));
        }
        _ => return None,
    };
    Candidate::from_fields(kind, node)
}

fn match_shell_definition<'tree>(node: Node<'tree>, context: &Context<'_, 'tree>) -> Option<Candidate<'tree>> {
    match node.kind() {
        "function_definition" => Candidate::from_fields(Kind::Function, node),
        "variable_assignment" => {
            let statement_distance = 1 + usize::from(context.get_ancestor_kind(1) == "declaration_command");
            let is_top_level = context.get_ancestor_kind(statement_distance) == "program";
            Candidate::from_fields(Kind::Variable, node)
                .filter(|found| is_top_level && is_constant_name(&context.text[found.name.clone()]))
        }
        _ => None,
    }
}
