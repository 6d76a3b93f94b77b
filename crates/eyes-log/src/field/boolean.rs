//! The words with which databases, spreadsheets and configuration files write a boolean.

const TRUE_WORDS: [&str; 14] =
    ["true", "1", "t", "yes", "y", "on", "enabled", "ja", "wahr", "oui", "vrai", "si", "sí", "verdadero"];
const FALSE_WORDS: [&str; 12] =
    ["false", "0", "f", "no", "n", "off", "disabled", "nein", "falsch", "non", "faux", "falso"];

/// Parses `true`, `t`, `Yes`, `1` and the like, in any case.
pub fn parse_boolean(text: &str) -> Option<bool> {
    let is_true = TRUE_WORDS.iter().any(|word| word.eq_ignore_ascii_case(text));
    (is_true || FALSE_WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))).then_some(is_true)
}
