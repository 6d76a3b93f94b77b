//! Java and C#, whose grammars name declarations alike and nest attributes inside them.

use tree_sitter::Node;

use super::{Candidate, Context, Rules, find_child};
use crate::definition::Kind;

/// Builds the rules for Java.
pub fn build_java_rules() -> Rules {
    Rules::new(tree_sitter_java::LANGUAGE, match_definition)
}

/// Builds the rules for C#.
pub fn build_c_sharp_rules() -> Rules {
    Rules {
        is_wrapper: |parent, _| parent.kind() == "global_statement",
        ..Rules::new(tree_sitter_c_sharp::LANGUAGE, match_definition)
    }
}

fn match_definition<'tree>(node: Node<'tree>, context: &Context<'_, 'tree>) -> Option<Candidate<'tree>> {
    let kind = match node.kind() {
        "class_declaration"
        | "interface_declaration"
        | "enum_declaration"
        | "record_declaration"
        | "struct_declaration"
        | "union_declaration"
        | "annotation_type_declaration"
        | "delegate_declaration" => Kind::Type,
        "method_declaration"
        | "constructor_declaration"
        | "compact_constructor_declaration"
        | "destructor_declaration"
        | "annotation_type_element_declaration" => Kind::Method,
        "local_function_statement" => Kind::Function,
        "namespace_declaration" => Kind::Module,
        "property_declaration" | "event_declaration" => return match_property(node, node.child_by_field_name("name")?),
        "indexer_declaration" => {
            return match_property(node, node.children(&mut node.walk()).find(|child| child.kind() == "this")?);
        }
        "operator_declaration" | "conversion_operator_declaration" => {
            let name = node.child_by_field_name("operator").or(node.child_by_field_name("type"))?;
            return Some(Candidate::new(Kind::Method, name, node.child_by_field_name("body")));
        }
        "field_declaration" | "constant_declaration" => return match_constant(node, context),
        _ => return None,
    };
    Candidate::from_fields(kind, node)
}

fn match_property<'tree>(node: Node<'tree>, name: Node<'tree>) -> Option<Candidate<'tree>> {
    let body = node.child_by_field_name("accessors").or(node.child_by_field_name("value"));
    Some(Candidate::new(Kind::Property, name, body))
}

/// Matches a field that is `const`, `static final` or `static readonly`, or that belongs to a Java interface.
fn match_constant<'tree>(node: Node<'tree>, context: &Context<'_, 'tree>) -> Option<Candidate<'tree>> {
    let declaration = find_child(node, "variable_declaration").unwrap_or(node);
    let name = find_child(declaration, "variable_declarator")?.child_by_field_name("name")?;
    let modifiers: Vec<&str> = context.text[node.start_byte()..name.start_byte()].split_whitespace().collect();
    let is_immutable = modifiers.contains(&"final") || modifiers.contains(&"readonly");
    let is_constant = modifiers.contains(&"const") || is_immutable && modifiers.contains(&"static");
    (is_constant || node.kind() == "constant_declaration").then(|| Candidate::new(Kind::Variable, name, None))
}
