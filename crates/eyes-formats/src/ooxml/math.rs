//! Office formulas, written on one line: `(a+b)/2`, `x^2`.

use crate::common::xml::{Element, Xml};

/// Converts the formula element `parent` to linear notation.
pub fn linearize_formula(xml: &mut Xml, parent: &Element) -> String {
    let mut text = String::new();
    let (mut open, mut between, mut close) = match parent.name() {
        "d" => ("(".to_owned(), "|".to_owned(), ")".to_owned()),
        "nary" => ("∫".to_owned(), " ".to_owned(), String::new()),
        "rad" => ("√".to_owned(), String::new(), String::new()),
        "eqArr" => (String::new(), "; ".to_owned(), String::new()),
        "mr" => ("[".to_owned(), ", ".to_owned(), "]".to_owned()),
        "func" => (String::new(), " ".to_owned(), String::new()),
        _ => Default::default(),
    };
    while let Some(child) = xml.next_child(parent) {
        match child.name() {
            "t" => text.push_str(&xml.read_text(&child)),
            "del" => {}
            "dPr" | "naryPr" => {
                while let Some(setting) = xml.next_child(&child) {
                    match setting.name() {
                        "begChr" | "chr" => open = setting.get_string("val"),
                        "sepChr" => between = setting.get_string("val"),
                        "endChr" => close = setting.get_string("val"),
                        _ => {}
                    }
                }
            }
            "num" | "deg" => text.push_str(&format_operand("", xml, &child)),
            "den" => text.push_str(&format_operand("/", xml, &child)),
            "sup" => text.push_str(&format_operand("^", xml, &child)),
            "sub" | "lim" => text.push_str(&format_operand("_", xml, &child)),
            "e" if parent.name() == "rad" => text.push_str(&format!("({})", linearize_formula(xml, &child))),
            name => {
                if name == "e" && !text.is_empty() {
                    text.extend(between.chars().take(2));
                }
                // A whole number must not join the fraction after it.
                if name == "f" && text.ends_with(char::is_numeric) {
                    text.push(' ');
                }
                text.push_str(&linearize_formula(xml, &child));
            }
        }
    }
    [open, text, close].concat()
}

fn format_operand(operator: &str, xml: &mut Xml, operand: &Element) -> String {
    match linearize_formula(xml, operand) {
        text if text.is_empty() => text,
        text if text.chars().count() == 1 || text.chars().all(char::is_numeric) => format!("{operator}{text}"),
        text => format!("{operator}({text})"),
    }
}
