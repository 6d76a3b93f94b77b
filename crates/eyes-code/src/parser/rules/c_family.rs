//! C and C++. A name is found by descending through nested declarators.

use tree_sitter::Node;

use super::{Candidate, Context, Rules, descend_fields, is_constant_name};
use crate::definition::Kind;

/// Builds the rules for `grammar`, which is that of C or C++.
pub fn build_rules(grammar: tree_sitter::Language) -> Rules {
    Rules {
        is_wrapper: |parent, _| {
            matches!(parent.kind(), "template_declaration" | "friend_declaration" | "linkage_specification")
        },
        opaque_kinds: &["parameter_list", "expression_statement", "initializer_list", "return_statement"],
        closure_kinds: &["lambda_expression", "compound_statement"],
        ..Rules::new(grammar, match_definition)
    }
}

fn match_definition<'tree>(node: Node<'tree>, context: &Context<'_, 'tree>) -> Option<Candidate<'tree>> {
    match node.kind() {
        "function_definition" => match_function(node, context),
        "struct_specifier" | "class_specifier" | "union_specifier" | "enum_specifier" => {
            let body = node.child_by_field_name("body")?;
            let (name, owner) = split_qualified_name(node.child_by_field_name("name")?);
            (!has_same_name_as_typedef(name, context))
                .then(|| Candidate::new(Kind::Type, name, Some(body)).with_owner(owner))
        }
        "namespace_definition" => Candidate::from_fields(Kind::Module, node),
        "alias_declaration" | "concept_definition" if !context.is_in_function => {
            Candidate::from_fields(Kind::Type, node)
        }
        "type_definition" if !context.is_in_function => {
            Some(Candidate::new(Kind::Type, unwrap_declarator(node)?.0, None))
        }
        "preproc_function_def" => {
            Some(Candidate::new(Kind::Macro, node.child_by_field_name("name")?, node.child_by_field_name("value")))
        }
        // An include guard has no value.
        "preproc_def" if node.child_by_field_name("value").is_some() => Candidate::from_fields(Kind::Variable, node),
        "declaration" | "field_declaration" if !context.is_in_function => match_declaration(node, context),
        _ => None,
    }
}

fn match_function<'tree>(node: Node<'tree>, context: &Context<'_, 'tree>) -> Option<Candidate<'tree>> {
    let (declared, is_function) = unwrap_declarator(node)?;
    let (name, owner) = split_qualified_name(declared);
    // Error recovery can turn `else if (ready) {` or a loop macro into a nested function definition.
    if !is_function || context.is_in_function && !context.is_in_type && is_statement_name(context.get_text(name)) {
        return None;
    }
    let mut cursor = node.walk();
    let initializers = node.children(&mut cursor).find(|child| child.kind() == "field_initializer_list");
    let mut candidate = Candidate::new(Kind::Function, name, initializers.or(node.child_by_field_name("body")));
    if name.kind() == "operator_cast" {
        candidate.name.end = name.child_by_field_name("type")?.end_byte();
    }
    Some(candidate.with_owner(owner))
}

fn is_statement_name(name: &str) -> bool {
    matches!(name, "if" | "for" | "while" | "switch") || is_constant_name(name) || name.contains("each")
}

/// Matches a prototype, or a variable that is not a data member and not `extern`.
fn match_declaration<'tree>(node: Node<'tree>, context: &Context<'_, 'tree>) -> Option<Candidate<'tree>> {
    let (declared, is_function) = unwrap_declarator(node)?;
    let (name, owner) = split_qualified_name(declared);
    if is_function {
        return Some(Candidate { is_prototype: true, ..Candidate::new(Kind::Function, name, None).with_owner(owner) });
    }
    let is_variable = node.kind() == "declaration" && !context.get_text(node).starts_with("extern ");
    (is_variable && !node.has_error()).then(|| Candidate::new(Kind::Variable, name, None).with_owner(owner))
}

/// Returns the node that `declaration` declares, and whether it is a function rather than a pointer to one.
fn unwrap_declarator(declaration: Node<'_>) -> Option<(Node<'_>, bool)> {
    let mut node = declaration.child_by_field_name("declarator")?;
    let mut is_function = false;
    loop {
        match node.kind() {
            "function_declarator" => is_function = true,
            "pointer_declarator" | "array_declarator" | "reference_declarator" => is_function = false,
            "parenthesized_declarator" | "attributed_declarator" | "init_declarator" => {}
            _ => return Some((node, is_function || descend_fields(node, &["name"]).kind() == "operator_cast")),
        }
        node = node.child_by_field_name("declarator").or(node.named_child(0))?;
    }
}

/// Splits `ns::Pool<T>::close` into `close` and `Pool`.
fn split_qualified_name(mut name: Node<'_>) -> (Node<'_>, Option<Node<'_>>) {
    let mut owner = None;
    while let Some(inner) = name.child_by_field_name("name") {
        owner = name.child_by_field_name("scope").map(|scope| descend_fields(scope, &["name"])).or(owner);
        name = inner;
    }
    (name, owner)
}

/// Returns whether `name` is the tag in `typedef struct pool { ... } pool;`, which is reported once.
fn has_same_name_as_typedef(name: Node<'_>, context: &Context<'_, '_>) -> bool {
    let [.., parent, _] = context.path else { return false };
    parent.kind() == "type_definition"
        && unwrap_declarator(*parent).is_some_and(|(alias, _)| context.get_text(alias) == context.get_text(name))
}
