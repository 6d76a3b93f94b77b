//! Rewriting of text that a grammar cannot parse. Every rewrite preserves byte offsets and line numbers.

use std::borrow::Cow;
use std::ops::Range;

use crate::language::Language;
use crate::lexical::is_identifier_char;

/// Returns `text` with each mask replaced by an identifier, or `None` if it has no mask in operand position.
///
/// An unquoted mask, as in `int pin = [token];`, is a syntax error in many languages.
pub fn substitute_masks(text: &str) -> Option<String> {
    let spans = eyes_mask::find_mask_spans(text).filter(|span| {
        // `table[key]` is a subscript that only resembles a mask.
        !text[..span.start].ends_with(|c| is_identifier_char(c) || matches!(c, ')' | ']' | '#'))
    });
    let spans: Vec<_> = spans.collect();
    (!spans.is_empty()).then(|| overwrite_spans(text, &spans, "_"))
}

/// Returns C or C++ `text` with attribute-like macros replaced by spaces. Other languages are returned unchanged.
///
/// The grammars do not expand macros, so `class API_EXPORT Pool {` would otherwise parse as a function.
pub fn blank_macros(language: Language, text: &str) -> Cow<'_, str> {
    if !matches!(language, Language::C | Language::Cpp) {
        return text.into();
    }
    let mut spans = Vec::new();
    let mut line_start = 0;
    let mut previous = "";
    for line in text.split_inclusive('\n') {
        if !previous.ends_with('\\') {
            let found = find_attribute_macros(line.trim_end(), previous);
            spans.extend(found.into_iter().map(|span| line_start + span.start..line_start + span.end));
        }
        line_start += line.len();
        previous = if line.trim().is_empty() { "" } else { line.trim() };
    }
    if spans.is_empty() { text.into() } else { overwrite_spans(text, &spans, " ").into() }
}

/// Returns the byte ranges of the macros in `line` that stand for attributes. `previous` is the preceding line.
fn find_attribute_macros(line: &str, previous: &str) -> Vec<Range<usize>> {
    let trimmed = line.trim_start();
    if trimmed.starts_with(['#', '/', '*']) || !trimmed.contains('_') {
        return Vec::new();
    }
    if is_macro_name(trimmed) {
        // The last enumerator or argument of a list also stands alone on its line.
        let is_operand = previous.ends_with([',', '(', '=', '|', '+', '?', '&']);
        return (!is_operand).then_some(line.len() - trimmed.len()..line.len()).into_iter().collect();
    }
    let head = line.split(['(', '{', '=', ';', '"', ',']).next().unwrap_or_default();
    let head = head.split(" : ").next().unwrap_or_default();
    let words: Vec<&str> = head.split_whitespace().filter(|word| *word != "final").collect();
    let mut spans = Vec::new();
    // A type and a name must remain. A qualified constructor name needs no type.
    let mut surplus =
        words.len().saturating_sub(2) + usize::from(words.last().is_some_and(|name| is_constructor(name)));
    for word in words.iter().take(words.len().saturating_sub(1)) {
        if !word.starts_with(|c| is_identifier_char(c) || matches!(c, '*' | '&')) || matches!(*word, "return" | "case")
        {
            return Vec::new();
        }
        if matches!(*word, "static" | "const" | "extern" | "inline" | "typedef" | "virtual" | "*" | "&") {
            surplus = surplus.saturating_sub(1);
        } else if surplus > 0 && is_macro_name(word) {
            let start = word.as_ptr() as usize - line.as_ptr() as usize;
            spans.push(start..start + word.len());
            surplus -= 1;
        }
    }
    spans.extend(find_trailing_macro(line));
    spans
}

/// Returns the range of a macro that follows a parameter list, as in `void close() const LIB_NOEXCEPT {`.
fn find_trailing_macro(line: &str) -> Option<Range<usize>> {
    let declaration = line.trim_end_matches(['{', ';', ' ']);
    let (before, word) = declaration.rsplit_once(' ')?;
    let follows_parameters = before.trim_end_matches(" const").ends_with(')') && !before.contains('=');
    let is_statement = ["if", "for", "while", "return", "else", "("].iter().any(|start| line.trim().starts_with(start));
    (follows_parameters && !is_statement && is_macro_name(word)).then_some(before.len() + 1..declaration.len())
}

fn is_constructor(name: &str) -> bool {
    let mut components = name.rsplit("::").map(|component| component.trim_start_matches('~'));
    components.next().is_some_and(|last| components.next() == Some(last))
}

fn is_macro_name(word: &str) -> bool {
    word.contains('_')
        && word.starts_with(|c: char| c.is_ascii_uppercase() || c == '_')
        && word.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
}

fn overwrite_spans(text: &str, spans: &[Range<usize>], filler: &str) -> String {
    let mut result = text.to_owned();
    spans.iter().for_each(|span| result.replace_range(span.clone(), &filler.repeat(span.len())));
    result
}
