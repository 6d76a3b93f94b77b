//! TOML, as far as a server's entry needs it: strings and lists of them, in tables.

use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table};

use super::Syntax;
use crate::cli::error::SyntaxError;

/// Parses `text` as a TOML document.
pub fn parse(text: &str) -> Result<Box<dyn Syntax>, SyntaxError> {
    let document = text.parse::<DocumentMut>().map_err(|error| SyntaxError::Toml {
        message: error.message().into(),
        line_number: error.span().map_or(1, |span| text[..span.start].split('\n').count()),
    })?;
    Ok(Box::new(document))
}

impl Syntax for DocumentMut {
    fn get(&self, key: &[&str]) -> Option<Value> {
        let item = key.iter().try_fold(self.as_item(), |item, name| item.get(name))?;
        item.clone().into_value().ok().as_ref().map(to_json)
    }

    fn set_value(&mut self, key: &[&str], value: &Value) -> Option<()> {
        let (name, parent_key) = key.split_last()?;
        let mut parent = self.as_item_mut();
        for name in parent_key {
            let mut table = Table::new();
            table.set_implicit(true);
            let empty =
                if parent.is_inline_table() { toml_edit::value(table.into_inline_table()) } else { table.into() };
            parent = parent.as_table_like_mut()?.entry(name).or_insert(empty);
        }
        let slot = parent.as_table_like_mut()?.entry(name).or_insert(Item::None);
        let mut value = to_toml(value)?;
        // A comment at the end of the line belongs to the value.
        if let Some(old) = slot.as_value() {
            *value.decor_mut() = old.decor().clone();
        }
        *slot = value.into();
        Some(())
    }

    fn remove(&mut self, key: &[&str]) {
        let Some((name, parent_key)) = key.split_last() else { return };
        let parent =
            parent_key.iter().try_fold(self.as_item_mut(), |item, name| item.as_table_like_mut()?.get_mut(name));
        if let Some(table) = parent.and_then(Item::as_table_like_mut) {
            table.remove(name);
        }
    }
}

fn to_json(value: &toml_edit::Value) -> Value {
    match value {
        toml_edit::Value::String(text) => text.value().as_str().into(),
        toml_edit::Value::Array(items) => items.iter().map(to_json).collect(),
        other => other.to_string().trim().into(),
    }
}

fn to_toml(value: &Value) -> Option<toml_edit::Value> {
    match value {
        Value::Array(items) => items.iter().map(to_toml).collect(),
        other => other.as_str().map(Into::into),
    }
}
