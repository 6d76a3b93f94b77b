//! The text that form controls display.

use html5ever::tokenizer::Tag;

use super::tokenizer::{get_attribute, has_hidden_attribute};
use crate::common::symbols::format_checkbox;

/// Returns the text of the `input` element `tag`: its value, or the state of a check box or radio button.
pub fn get_input_text(tag: &Tag) -> &str {
    let is_checked = get_attribute(tag, "checked").is_some();
    match get_attribute(tag, "type").unwrap_or_default().trim().to_ascii_lowercase().as_str() {
        "hidden" | "password" => "",
        "checkbox" | "radio" if !is_checked && is_menu_toggle(tag) => "",
        "checkbox" | "radio" => format_checkbox(is_checked),
        "image" => get_attribute(tag, "alt").unwrap_or_default(),
        _ => get_attribute(tag, "value").unwrap_or_default(),
    }
}

/// Returns the state symbol of a custom check box, radio button or switch, which declares its state with ARIA.
pub fn get_aria_state(tag: &Tag) -> Option<&'static str> {
    let state = get_attribute(tag, "aria-checked").filter(|_| &*tag.name != "input")?;
    Some(if state == "mixed" { "⊟" } else { format_checkbox(state == "true") })
}

/// Whether a check box only opens a menu. A hidden one with a `name` is a form field that has custom styling.
fn is_menu_toggle(tag: &Tag) -> bool {
    get_attribute(tag, "role") == Some("button")
        || get_attribute(tag, "aria-haspopup").is_some()
        || has_hidden_attribute(tag) && get_attribute(tag, "name").is_none()
}
