//! Blanks that a form or a contract template leaves to be filled in. They are no values.

use crate::normalize::normalize_text;

const BRACKETS: [(&str, &str); 5] = [("{{", "}}"), ("[", "]"), ("<", ">"), ("【", "】"), ("(", ")")];
/// Words that tell the reader to fill something in.
const INSTRUCTIONS: [&str; 20] = [
    "insert",
    "enter ",
    "specify",
    "fill in",
    "to be completed",
    "to be inserted",
    "your ",
    "placeholder",
    "указать",
    "укажите",
    "вставить",
    "заполнить",
    "einfügen",
    "eintragen",
    "à compléter",
    "填写",
    "填入",
    "待填",
    "記入",
    "入力",
];
/// Words that, last in square or angle brackets, name what belongs there: `[Company Name]`.
const SLOTS: [&str; 15] = [
    "name",
    "date",
    "address",
    "amount",
    "number",
    "title",
    "фио",
    "дата",
    "адрес",
    "сумма",
    "наименование",
    "名称",
    "姓名",
    "氏名",
    "日期",
];

/// Returns whether `value` is a blank, or is the wording of one that occurs in `quote`.
pub(super) fn is_blank(value: &str, quote: &str) -> bool {
    let value = normalize_text(value);
    let quote = normalize_text(quote);
    let value = value.trim();
    let bracketed = BRACKETS.iter().any(|&(open, close)| {
        let inside = value.strip_prefix(open).and_then(|rest| rest.strip_suffix(close));
        let inside = inside.or(quote.contains(&format!("{open}{value}{close}")).then_some(value));
        inside.is_some_and(|inside| open == "{{" || is_fill_in_instruction(&inside.to_lowercase(), open != "("))
    });
    bracketed || is_fill_in_blank(value)
}

fn is_fill_in_instruction(inside: &str, may_name_a_slot: bool) -> bool {
    let names_slot = SLOTS.iter().any(|slot| inside.ends_with(slot) || inside.starts_with(&format!("{slot} of ")));
    !inside.contains(char::is_alphanumeric)
        || INSTRUCTIONS.iter().any(|word| {
            if word.is_ascii() { inside.starts_with(word) || inside.ends_with(word) } else { inside.contains(word) }
        })
        || (may_name_a_slot && names_slot && !inside.contains(['@', '/']))
}

/// Matches `____`, `$ ....`, `"__" ______ 20__ г.`, `○○株式会社`, `XX.XX.XXXX`; not `__init__` or a name beside a line to
/// sign on.
fn is_fill_in_blank(value: &str) -> bool {
    let is_crossed_out =
        value.contains("XX") && value.len() > 3 && value.chars().all(|c| c == 'X' || !c.is_alphanumeric());
    let is_dunder = value.starts_with("__") && value.trim_matches('_').starts_with(|c: char| c.is_ascii_alphabetic());
    let is_joint = |(at, _): (usize, &str)| {
        value[..at].ends_with(|c: char| c.is_ascii_alphabetic())
            && value[at + 2..].starts_with(|c: char| c.is_ascii_alphanumeric())
    };
    let has_rule = (value.match_indices("__").any(|found| !is_joint(found)) && !is_dunder)
        || ["....", "○○", "●●", "××"].iter().any(|rule| value.contains(rule));
    let has_name = value.chars().zip(value.chars().skip(1)).any(|(a, b)| a.is_uppercase() && b.is_lowercase());
    is_crossed_out || (has_rule && !has_name && value.chars().filter(|c| c.is_alphanumeric()).count() <= 12)
}
