//! JSON, with the comments and trailing commas that editors allow in their settings.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObjectProp, CstRootNode};
use serde_json::Value;

use super::Syntax;
use crate::cli::error::SyntaxError;

/// Parses `text`, which must hold one object or nothing.
pub fn parse(text: &str) -> Result<Box<dyn Syntax>, SyntaxError> {
    let options = ParseOptions {
        allow_missing_commas: false,
        allow_loose_object_property_names: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    let root = CstRootNode::parse(text, &options)?;
    root.object_value_or_create().ok_or(SyntaxError::NotObject)?;
    Ok(Box::new(root))
}

impl Syntax for CstRootNode {
    fn get(&self, key: &[&str]) -> Option<Value> {
        find_node(self, key)?.to_serde_value()
    }

    fn set_value(&mut self, key: &[&str], value: &Value) -> Option<()> {
        let (name, parent_key) = key.split_last()?;
        let Some(parent) = find_node(self, parent_key).filter(|parent| parent.as_null_keyword().is_none()) else {
            return self.set_value(parent_key, &Value::from_iter([(*name, value.clone())]));
        };
        if let Some(list) = parent.as_array() {
            return (name.parse() == Ok(list.elements().len())).then(|| drop(list.append(to_input(value))));
        }
        match find_member(&parent, name) {
            Some(member) => member.set_value(to_input(value)),
            None => drop(parent.as_object()?.append(name, to_input(value))),
        }
        Some(())
    }

    fn remove(&mut self, key: &[&str]) {
        let Some((name, parent_key)) = key.split_last() else { return };
        // If the name is duplicated, the earlier member would take effect.
        while let Some(member) = find_node(self, parent_key).and_then(|parent| find_member(&parent, name)) {
            member.remove();
        }
        if let Some(item) = find_node(self, key) {
            item.remove();
        }
    }
}

fn find_node(root: &CstRootNode, key: &[&str]) -> Option<CstNode> {
    key.iter().try_fold(root.value()?, |node, name| match node.as_array() {
        Some(list) => list.elements().into_iter().nth(name.parse().ok()?),
        None => find_member(&node, name)?.value(),
    })
}

/// If `name` is duplicated, the last member wins, as it does in the programs that read these files.
fn find_member(object: &CstNode, name: &str) -> Option<CstObjectProp> {
    object.as_object()?.properties().into_iter().rfind(|member| member.decoded_name().as_deref() == Some(name))
}

fn to_input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(to_input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(name, value)| (name.clone(), to_input(value))).collect())
        }
    }
}
