//! JavaScript, TypeScript and TSX, including functions that are assigned to variables and properties.

use tree_sitter::Node;

use super::{Candidate, Context, Rules, Trivia, classify_comment, descend_fields};
use crate::definition::Kind;

const FUNCTION_KINDS: &[&str] = &["arrow_function", "function_expression", "generator_function"];

/// Builds the rules for `grammar`, which is that of JavaScript or of a TypeScript dialect.
pub fn build_rules(grammar: tree_sitter::Language) -> Rules {
    Rules {
        is_wrapper,
        classify_trivia,
        opaque_kinds: &["import_statement", "string", "formal_parameters", "type_annotation"],
        closure_kinds: FUNCTION_KINDS,
        ..Rules::new(grammar, match_definition)
    }
}

fn match_definition<'tree>(node: Node<'tree>, context: &Context<'_, 'tree>) -> Option<Candidate<'tree>> {
    let kind = match node.kind() {
        "function_declaration" | "generator_function_declaration" | "function_signature" => Kind::Function,
        "method_definition" | "method_signature" | "abstract_method_signature" => Kind::Method,
        "class_declaration"
        | "abstract_class_declaration"
        | "interface_declaration"
        | "enum_declaration"
        | "type_alias_declaration" => Kind::Type,
        "internal_module" | "module" => Kind::Module,
        "function_expression" | "generator_function" | "arrow_function" => {
            return match_expression(Kind::Function, node, context);
        }
        "class" => return match_expression(Kind::Type, node, context),
        "variable_declarator" => return match_variable(node, context),
        "assignment_expression" => return match_assignment(node, context),
        "pair" => return match_binding(node.child_by_field_name("key")?, node.child_by_field_name("value")?),
        "field_definition" | "public_field_definition" => {
            let name = node.child_by_field_name("name").or(node.child_by_field_name("property"))?;
            return match_binding(name, node.child_by_field_name("value")?);
        }
        _ => return None,
    };
    Candidate::from_fields(kind, node)
}

/// Matches a function or class expression that has a name of its own and is not the value of a binding.
fn match_expression<'tree>(kind: Kind, node: Node<'tree>, context: &Context<'_, 'tree>) -> Option<Candidate<'tree>> {
    let [.., parent, _] = context.path else { return None };
    match parent.kind() {
        "variable_declarator" | "pair" | "field_definition" | "public_field_definition" => None,
        "assignment_expression" if match_assignment(*parent, context).is_some() => None,
        _ => Candidate::from_fields(kind, node),
    }
}

/// Matches a function or a class that is bound to `name`.
fn match_binding<'tree>(name: Node<'tree>, value: Node<'tree>) -> Option<Candidate<'tree>> {
    let kind = match value.kind() {
        "class" => Kind::Type,
        kind if FUNCTION_KINDS.contains(&kind) => Kind::Function,
        _ => return None,
    };
    let name = if name.kind() == "string" { name.named_child(0)? } else { name };
    Some(Candidate::new(kind, name, value.child_by_field_name("body")))
}

fn match_variable<'tree>(node: Node<'tree>, context: &Context<'_, 'tree>) -> Option<Candidate<'tree>> {
    let name = node.child_by_field_name("name").filter(|name| name.kind() == "identifier")?;
    let Some(value) = node.child_by_field_name("value") else {
        let is_ambient = matches!(context.get_ancestor_kind(2), "ambient_declaration" | "export_statement");
        return is_ambient.then(|| Candidate::new(Kind::Variable, name, None));
    };
    if let Some(function) = match_binding(name, value) {
        return Some(function);
    }
    let is_import = context.get_text(descend_fields(value, &["object", "function"])) == "require";
    let is_local = context.is_in_function || context.get_ancestor_kind(2).starts_with("for_");
    (!is_import && !is_local).then(|| Candidate::new(Kind::Variable, name, None))
}

/// Matches `Pool.prototype.close = function () {}`, `exports.close = () => {}` and `close = function () {}`.
fn match_assignment<'tree>(node: Node<'tree>, context: &Context<'_, 'tree>) -> Option<Candidate<'tree>> {
    let target = node.child_by_field_name("left")?;
    let value = node.child_by_field_name("right")?;
    if target.kind() == "identifier" {
        return match_binding(target, value);
    }
    let name = target.child_by_field_name("property")?;
    if context.get_text(target) == "module.exports" && value.child_by_field_name("name").is_some() {
        return None;
    }
    let mut object = target.child_by_field_name("object")?;
    if object.child_by_field_name("property").is_some_and(|property| context.get_text(property) == "prototype") {
        object = object.child_by_field_name("object")?;
    }
    let owner = Some(descend_fields(object, &["property"])).filter(|owner| {
        owner.kind().ends_with("identifier") && !matches!(context.get_text(*owner), "exports" | "module")
    });
    Some(match_binding(name, value)?.with_owner(owner))
}

fn is_wrapper(parent: Node<'_>, child: Node<'_>) -> bool {
    match parent.kind() {
        "export_statement" | "ambient_declaration" | "expression_statement" | "assignment_expression" => true,
        "lexical_declaration" | "variable_declaration" => {
            parent.named_child_count() == 1 && child.kind() == "variable_declarator"
        }
        _ => false,
    }
}

fn classify_trivia(node: Node<'_>, text: &str) -> Option<Trivia> {
    if node.kind() == "decorator" { Some(Trivia::Attribute) } else { classify_comment(node, text) }
}
