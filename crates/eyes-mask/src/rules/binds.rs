//! The values bound to the placeholders of an SQL statement, as drivers and ORMs log them and as code passes them.

use std::ops::Range;

use super::classification::is_secret;
use super::names::NameClass;
use super::tables::SecretColumns;
use super::values::parse_string;
use super::{LineContext, MAX_LOOKAROUND};
use crate::bytes::{
    find_substring, get_byte, get_previous_byte, hash_word, is_blank, is_identifier_byte, is_quote, is_word_start,
    match_any_literal, scan_backward, scan_forward, skip_trivia, slice_from,
};
use crate::finding::match_mask;

/// The number of bytes of a line that are searched for bound values.
const MAX_SCAN_BYTES: usize = 32 * 1024;
/// Higher parameter numbers share this index. The indexes above it are for hashes of names.
const MAX_NUMBERED_INDEX: usize = 95;
const NAMED_INDEX_COUNT: u64 = 32;

/// Words that introduce a list of bound values.
const LIST_LABELS: &[&str] =
    &["parameters", "params", "arguments", "args", "bindings", "binds", "bind", "replacements", "values", "using"];

/// Returns the index in a [`SecretColumns`] of the parameter with this one-based `number`.
pub fn to_positional_index(number: usize) -> usize {
    number.min(MAX_NUMBERED_INDEX)
}

/// Returns the index in a [`SecretColumns`] of the parameter `name`: `1`, `p1` or `new_value`.
pub fn to_parameter_index(name: &[u8]) -> usize {
    parse_parameter_number(name)
        .map_or_else(|| MAX_NUMBERED_INDEX + 1 + (hash_word(name) % NAMED_INDEX_COUNT) as usize, to_positional_index)
}

fn parse_parameter_number(name: &[u8]) -> Option<usize> {
    let digits = &name[usize::from(get_byte(name, 0).is_ascii_alphabetic())..];
    str::from_utf8(digits).ok()?.parse().ok()
}

/// Masks the secret `parameters` after `from`, and returns whether the line has bound values.
///
/// `statement_end` is the end of the last placeholder, if the statement is on this line.
pub(super) fn mask_binds(
    line: &mut LineContext<'_>,
    from: usize,
    statement_end: Option<usize>,
    parameters: SecretColumns,
) -> bool {
    let list_from = statement_end.unwrap_or(from);
    mask_keyed_binds(line, list_from, parameters)
        || mask_java_bind(line, from, parameters)
        || mask_declared_binds(line, from, parameters).is_some()
        || mask_bind_list(line, list_from, statement_end.is_some(), parameters)
}

fn mask_bound_value(line: &mut LineContext<'_>, value: Range<usize>, class: Option<NameClass>) {
    if let Some(class) = class.filter(|&class| is_secret(&line.text[value.clone()], class)) {
        line.mask(value, class.kind);
    }
}

/// Masks strings that follow their parameter: `$1 = 'a'`, `@p0='a'`, `"1": "a"`, `setString(1, "a")`.
pub(super) fn mask_keyed_binds(line: &mut LineContext<'_>, mut at: usize, parameters: SecretColumns) -> bool {
    let text = &line.text[..line.text.len().min(at + MAX_SCAN_BYTES)];
    let mut has_binds = false;
    while at < text.len() {
        let name = at..scan_forward(text, at, is_identifier_byte);
        at = name.end + 1;
        if name.is_empty() {
            continue;
        }
        let prefix = &text[..scan_backward(text, name.start, 3, |byte| is_quote(byte) || b"$@:\\".contains(&byte))];
        let separator = skip_trivia(text, scan_forward(text, name.end, |byte| b"\"'\\]".contains(&byte)));
        let is_argument = prefix.ends_with(b"(") && is_identifier_byte(get_previous_byte(prefix, prefix.len() - 1));
        let separators: &[&str] = if is_argument { &[",", "="] } else { &["=>", "->", "=", ":"] };
        let value =
            match_any_literal(text, separator, separators).and_then(|end| parse_string(text, skip_trivia(text, end)));
        if let Some(value) = value {
            let class = parameters.get_class(to_parameter_index(&text[name.clone()]));
            has_binds |= class.is_some() || parse_parameter_number(&text[name]).is_some();
            // The string of another field may contain the bound values.
            at = if class.is_some() { value.end } else { at };
            mask_bound_value(line, value.inner, class);
        }
    }
    has_binds
}

/// Masks the one value of Hibernate's `binding parameter [1] as [VARCHAR] - [a]` and of Spring's equivalent.
fn mask_java_bind(line: &mut LineContext<'_>, from: usize, parameters: SecretColumns) -> bool {
    let text = &line.text[..line.text.len().min(from + MAX_SCAN_BYTES)];
    let find_end = |from: usize, labels: &[&str]| {
        labels.iter().find_map(|label| Some(from + find_substring(&text[from..], label)? + label.len()))
    };
    let Some(number) = find_end(from, &["binding parameter [", "binding parameter (", "column index "]) else {
        return false;
    };
    let number = number..scan_forward(text, number, |byte| byte.is_ascii_digit());
    if let Some(start) = find_end(number.end, &["- [", "parameter value ["]) {
        let rest = &text[start..];
        let length = find_substring(rest, "], value class").or_else(|| memchr::memrchr(b']', rest));
        let class = parameters.get_class(to_parameter_index(&text[number]));
        mask_bound_value(line, start..start + length.unwrap_or(rest.len()), class);
    }
    true
}

/// Masks the values that SQL Server's `sp_executesql N'...', N'@P0 nvarchar(9),@P1 int', N'a', 7` passes by position.
fn mask_declared_binds(line: &mut LineContext<'_>, from: usize, parameters: SecretColumns) -> Option<()> {
    let text = &line.text[..line.text.len().min(from + MAX_SCAN_BYTES)];
    let declarations = parse_string(text, from + find_substring(&text[from..], "N'@")?)?;
    let mut at = declarations.end;
    for declaration in text[declarations.inner].split(|&byte| byte == b'@').skip(1) {
        let name = &declaration[..scan_forward(declaration, 0, is_identifier_byte)];
        let start = skip_trivia(text, match_any_literal(text, at, &[","])?);
        let value = parse_string(text, start);
        at = value.as_ref().map_or_else(|| scan_forward(text, start, |byte| byte != b','), |value| value.end);
        if let Some(value) = value {
            mask_bound_value(line, value.inner, parameters.get_class(to_parameter_index(name)));
        }
    }
    Some(())
}

/// A list of bound values in the order of their placeholders.
struct BindList {
    start: usize,
    /// Unquoted items are values, as in a log, rather than variables.
    has_unquoted_values: bool,
}

fn find_bind_list(text: &[u8], from: usize, follows_statement: bool) -> Option<BindList> {
    let mut offsets = from..text.len().min(from + 4 * MAX_LOOKAROUND);
    let labelled = offsets.clone().find_map(|at| {
        let label_end = match_any_literal(text, at, LIST_LABELS).filter(|_| is_word_start(text, at))?;
        let start = scan_forward(text, label_end, |byte| b"\"'\\:=> ".contains(&byte));
        let separator = &text[label_end..start];
        let has_bracket = b"[(".contains(&get_byte(text, start)) && (text[at] | 0x20 != b'v' || separator.len() > 1);
        // The first item may start with a quote.
        let start = scan_backward(text, start, start - label_end, |byte| is_quote(byte) || byte == b'\\');
        let is_list = has_bracket || separator.iter().any(|byte| b":=".contains(byte));
        is_list.then_some(BindList { start, has_unquoted_values: separator != b" = " })
    });
    labelled.or_else(|| {
        let start = offsets.find_map(|at| match_unlabelled_list(text, at, follows_statement))?;
        Some(BindList { start, has_unquoted_values: false })
    })
}

/// Matches `('a', 1)` and `[1, "a"]`, and after a statement also the arguments of a call: `", "a", 1)`.
fn match_unlabelled_list(text: &[u8], at: usize, follows_statement: bool) -> Option<usize> {
    if follows_statement && let Some(start) = match_any_literal(text, at, &["\", ", "', ", "`, ", "; "]) {
        return Some(start).filter(|&start| text[at] != b';' || is_quote(get_byte(text, start)));
    }
    let is_call = is_identifier_byte(get_previous_byte(text, at));
    if !b"[(".contains(&text[at]) || text[..at].ends_with(b"IN ") || is_call && !text[..at].ends_with(b"ecute") {
        return None;
    }
    let first = skip_trivia(text, at + scan_forward(slice_from(text, at, 3), 0, |byte| b"[(".contains(&byte)));
    let digits_end = scan_forward(text, first, |byte| byte.is_ascii_digit());
    let first_end = match_any_literal(text, first, &["None", "null", "nil", "true", "false"]).unwrap_or(digits_end);
    (is_quote(get_byte(text, first)) || first_end > first && get_byte(text, first_end) == b',').then_some(at)
}

fn mask_bind_list(line: &mut LineContext<'_>, from: usize, follows_statement: bool, parameters: SecretColumns) -> bool {
    let text = &line.text[..line.text.len().min(from + MAX_SCAN_BYTES)];
    let Some(list) = find_bind_list(text, from, follows_statement) else { return false };
    // Rails logs a name and a value for each parameter.
    let has_pairs = text[list.start..].starts_with(b"[[") && find_substring(&text[..list.start], "$1").is_some();
    let is_bracketed = get_byte(text, list.start) == b'[';
    // Go prints a slice without commas.
    let delimiter =
        if is_bracketed && !text[list.start..].iter().take_while(|&&byte| byte != b']').any(|&byte| byte == b',') {
            b' '
        } else {
            b','
        };
    let mut at = list.start;
    let mut depth = 0;
    let mut number = 1;
    let mut is_pair_name = false;
    while let Some(&byte) = text.get(at) {
        at = match byte {
            b'(' if let Some(end) = match_type_name(text, at).filter(|&end| get_byte(text, end) == b' ') => end + 1,
            b'[' if let Some(length) = match_mask(&text[at..]) => {
                number += usize::from(!std::mem::take(&mut is_pair_name));
                at + length
            }
            b'[' | b'(' => {
                // Each inner list of a batch starts again with the first parameter.
                number = if has_pairs { number } else { 1 };
                is_pair_name = has_pairs;
                depth += 1;
                at + 1
            }
            b']' | b')' if depth <= 1 => break,
            b']' | b')' => {
                depth -= 1;
                at + 1
            }
            b',' | b' ' | b'\t' => at + 1,
            _ => {
                let string = parse_string(text, at);
                let (item, end) = string.as_ref().map_or_else(
                    || parse_unquoted_item(text, at, delimiter),
                    |string| (string.inner.clone(), string.end),
                );
                if !std::mem::take(&mut is_pair_name) {
                    if string.is_some() || list.has_unquoted_values {
                        mask_bound_value(line, item, parameters.get_class(to_positional_index(number)));
                    }
                    number += 1;
                }
                end.max(at + 1)
            }
        };
    }
    true
}

/// Returns the end of the `(String)` at `at`, by which MyBatis and OpenJPA give the type of a value.
fn match_type_name(text: &[u8], at: usize) -> Option<usize> {
    let end = scan_forward(text, at + 1, |byte| byte.is_ascii_alphabetic());
    (end > at + 3 && get_byte(text, end) == b')').then_some(end + 1)
}

/// Returns the range of the unquoted item at `start`, without its type, and the offset after it.
fn parse_unquoted_item(text: &[u8], start: usize, delimiter: u8) -> (Range<usize>, usize) {
    let mut depth = 0;
    for (at, &byte) in text.iter().enumerate().skip(start) {
        match byte {
            b'(' if let Some(end) = match_type_name(text, at).filter(|&end| b"\0,".contains(&get_byte(text, end))) => {
                return (start..at, end);
            }
            b'(' | b'[' => depth += 1,
            b')' | b']' if depth > 0 => depth -= 1,
            b')' | b']' if !get_byte(text, at + 1).is_ascii_alphanumeric() => return (start..at, at),
            _ if byte == delimiter && depth == 0 => return (start..at, at),
            _ => {}
        }
    }
    (start..scan_backward(text, text.len(), text.len() - start, is_blank), text.len())
}

/// Masks the later occurrences of the secret `literals` of a statement, which Django repeats in `args=(...)`.
pub(super) fn mask_repeated_literals(line: &mut LineContext<'_>, literals: &[Range<usize>]) {
    let text = line.text;
    for literal in literals.iter().take(8).filter(|literal| !literal.is_empty()) {
        let rest = slice_from(text, literal.end, MAX_SCAN_BYTES);
        let Some(arguments) = find_substring(rest, "args=") else { return };
        for offset in memchr::memmem::find_iter(&rest[arguments..], &text[literal.clone()]) {
            let start = literal.end + arguments + offset;
            if is_quote(text[start - 1]) && is_quote(get_byte(text, start + literal.len())) {
                line.mask(start..start + literal.len(), NameClass::PASSWORD.kind);
            }
        }
    }
}
