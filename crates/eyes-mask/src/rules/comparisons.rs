//! String literals that code compares with a secret-like variable, in either order.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::blocks::OpenConstruct;
use super::classification::{is_algorithm_name, is_secret};
use super::functions::{is_conversion, skip_wrappers};
use super::names::{Confidence, Keyword, NameClass};
use super::values::{mask_quoted_string, parse_string};
use super::{LineContext, Rule};
use crate::bytes::{
    find_substring, get_byte, is_blank, is_identifier_byte, is_quote, match_any_literal, scan_backward, scan_forward,
    skip_trivia, slice_before, slice_from,
};
use crate::finding::SecretKind;

/// The maximum number of bytes between a variable and the literal or function name of its comparison.
const MAX_DISTANCE: usize = 96;
const MAX_CASE_LINES: u8 = 50;

#[rustfmt::skip]
const OPERATORS: &[&str] = &[
    "===", "!==", "==", "!=", "<>", "~=", "-eq ", "-ne ", "-ceq ", "-cne ", "eq ", "ne ", "isEqualToString:", "isEqual:",
];
/// Parts of the lowercase names of functions and methods that compare their arguments.
#[rustfmt::skip]
const COMPARISON_NAMES: &[&str] = &[
    "cmp", "equal", "compare", "assert_eq", "assert_ne", "expect_eq", "streq", "assertsame", "verify", "checkpw",
    "check_password", "matches", "tobe", "eql", "ct_eq", "startswith", "starts_with",
];

pub const RULES: &[(&[&str], Rule)] = &[(&["getpass()"], |line, call| {
    let operator = skip_trivia(line.text, skip_operand_suffix(line.text, call.end));
    mask_right_operand(line, call.start, operator, NameClass::PASSWORD);
})];

/// Masks the literals that are compared with the identifier that contains the keyword at `word`.
pub(super) fn mask_compared_literals(line: &mut LineContext<'_>, keyword: &Keyword, word: Range<usize>) {
    let text = line.text;
    let has_quote =
        memchr::memchr2(b'"', b'\'', slice_from(text, word.start.saturating_sub(MAX_DISTANCE), 2 * MAX_DISTANCE))
            .is_some();
    let indent = scan_forward(slice_from(text, 0, MAX_DISTANCE), 0, is_blank);
    let is_switch = match_any_literal(text, indent, &["switch", "match ", "case ", "when ("]).is_some();
    if !has_quote && !is_switch && !is_shell_variable(text, word.start) {
        return;
    }
    let identifier_end = word.end + scan_forward(slice_from(text, word.end, 64), 0, is_identifier_byte);
    let operand_end = skip_operand_suffix(text, find_call_end(text, identifier_end).unwrap_or(identifier_end));
    let next = skip_trivia(text, operand_end);
    // In a sentence or an assignment, the name is no operand.
    let is_operand = match get_byte(text, next) {
        b'=' => get_byte(text, next + 1) == b'=' || is_shell_variable(text, word.start),
        b':' => next + 1 == text.len(),
        byte if byte.is_ascii_alphanumeric() && text[operand_end - 1] != b')' => {
            match_any_literal(text, next, &["eq ", "ne ", "in", "isEqual", "and ", "or ", "then", "not in "]).is_some()
        }
        _ => true,
    };
    let Some(name) = is_operand.then(|| keyword.parse_name(&text[..identifier_end], word)).flatten() else { return };
    let is_certain = name.class.kind == SecretKind::Password || name.class.confidence == Confidence::Certain;
    let class = if is_certain { name.class } else { name.class.cap_confidence(Confidence::Possible) };
    mask_right_operand(line, name.range.start, next, class);
    mask_left_operand(line, name.range.start, class);

    let is_subject = is_switch && matches!(&text[next..], b"" | b"{" | b":" | b"in");
    if is_subject && class.confidence == Confidence::Certain {
        line.push_open_construct(OpenConstruct::Switch(Switch { class, indent, line_count: 0 }));
    }
}

fn is_shell_variable(text: &[u8], at: usize) -> bool {
    let before = &text[..scan_backward(text, at, 64, is_identifier_byte)];
    [&b" \"$"[..], b" \"${", b"[ $", b"[ ${"].iter().any(|prefix| before.ends_with(prefix))
}

/// Returns the end of the call in whose string argument a name ends at `name_end`: `input("Password: ")`,
/// `get("password", "")`.
fn find_call_end(text: &[u8], name_end: usize) -> Option<usize> {
    let rest = slice_from(text, name_end, 48);
    let quote = memchr::memchr2(b'"', b'\'', rest)?;
    let is_prompt = matches!(rest[..quote].trim_ascii_end(), [.., b':' | b'?' | b'>']);
    let endings: &[&str] = match quote {
        0 => &[", \"\")", ", '')", ", None)"],
        _ if is_prompt => &[")"],
        _ => return None,
    };
    match_any_literal(text, name_end + quote + 1, endings)
}

/// Skips closing quotes and brackets, and accessors that keep the value: `"]`, `()`, `.trim()`, `.value`.
fn skip_operand_suffix(text: &[u8], mut at: usize) -> usize {
    let text = &text[..text.len().min(at + MAX_DISTANCE)];
    loop {
        at = scan_forward(text, at, |byte| b"\"')]}".contains(&byte));
        let member = match_any_literal(text, at, &[".", "?.", "->"]);
        let member_end = member.map_or(at, |start| scan_forward(text, start, is_identifier_byte));
        let is_value = member.is_some_and(|start| matches!(&text[start..member_end], b"value" | b"text" | b"Text"));
        let is_metadata =
            member.and_then(|start| match_any_literal(text, start, &["len", "size", "get", "type", "kind"])).is_some();
        let is_conversion_call =
            get_byte(text, member_end) == b'(' && member.is_some_and(|start| is_conversion(&text[start..member_end]));
        let call_end = if is_conversion_call {
            memchr::memchr(b')', &text[member_end..]).map(|length| member_end + length + 1)
        } else {
            match_any_literal(text, member_end, &["()"]).filter(|_| !is_metadata)
        };
        match call_end.or(is_value.then_some(member_end)) {
            Some(end) => at = end,
            None => return at,
        }
    }
}

/// Masks the literal after the operator, method or comma at `at`.
fn mask_right_operand(line: &mut LineContext<'_>, name_start: usize, at: usize, class: NameClass) {
    let text = line.text;
    if let Some(mut item) = match_any_literal(text, at, &["in (", "in [", "in {", "not in (", "not in ["]) {
        while let Some(end) =
            mask_quoted_string(line, item, class).filter(|&end| get_byte(text, end) == b',' && end < at + 1024)
        {
            item = skip_trivia(text, end + 1);
        }
        return;
    }
    let is_shell_test = is_shell_variable(text, name_start);
    let operator_end = match_operator(text, at)
        .or_else(|| match_any_literal(text, at, &["= "]).filter(|_| is_shell_test))
        .or_else(|| match_any_literal(text, at, &[","]).filter(|_| is_first_argument_of_comparison(text, name_start)));
    let Some(start) = operator_end.map(|end| skip_trivia(text, end)) else { return };
    if mask_quoted_string(line, skip_wrappers(text, start), class).is_none() && is_shell_test {
        let end = start + scan_forward(slice_from(text, start, MAX_DISTANCE), 0, |byte| !is_blank(byte));
        if text[end..].starts_with(b" ]") && is_secret(&text[start..end], class) {
            line.mask(start..end, class.kind);
        }
    }
}

/// Masks the literal in `"abc" == name`, `"abc".equals(name)` and `strcmp("abc", name)`.
fn mask_left_operand(line: &mut LineContext<'_>, name_start: usize, class: NameClass) {
    let text = line.text;
    let window = slice_before(text, name_start, MAX_DISTANCE);
    let window_start = name_start - window.len();
    // The variable's own expression may have a quote: `form["password"]`.
    for close in memchr::memrchr2_iter(b'"', b'\'', window).take(3).map(|offset| window_start + offset) {
        let next = skip_trivia(text, skip_operand_suffix(&text[..name_start], close + 1));
        let is_argument = get_byte(text, next) == b',';
        let operator_end = match_operator(text, next)
            .or_else(|| match_any_literal(text, next, &["= "]).filter(|_| is_shell_variable(text, name_start)))
            .or_else(|| match_any_literal(text, next, &["="]).filter(|_| is_sql_condition(text, close)))
            .or(is_argument.then_some(next + 1));
        let is_operand_prefix = |start: usize| {
            let prefix = text.get(skip_trivia(text, start)..name_start);
            prefix.is_some_and(|prefix| {
                // A quoted name on its own is a literal, not a variable.
                !matches!(prefix, b"\"" | b"'")
                    && prefix.iter().all(|&byte| is_identifier_byte(byte) || b".$@&*([]{)\"'->:?".contains(&byte))
            })
        };
        if operator_end.is_some_and(is_operand_prefix)
            && let literal = slice_before(text, close, MAX_DISTANCE)
            && let Some(open) = memchr::memrchr(text[close], literal).map(|offset| close - literal.len() + offset)
            && (!is_argument || is_first_argument_of_comparison(text, open))
            && is_secret(&text[open + 1..close], class)
            && !is_algorithm_name(&text[open + 1..close])
        {
            return line.mask(open + 1..close, class.kind);
        }
    }
}

/// Returns whether the literal that ends at `close` starts an SQL condition, in which `=` compares.
fn is_sql_condition(text: &[u8], close: usize) -> bool {
    let literal = slice_before(text, close, MAX_DISTANCE);
    let open = memchr::memrchr(b'\'', literal).map(|offset| close - literal.len() + offset);
    let before = open.map_or_default(|open| slice_before(text, open, 6).to_ascii_lowercase());
    text[close] == b'\'' && [&b"where "[..], b" and ", b" or "].iter().any(|keyword| before.ends_with(keyword))
}

/// Returns the end of the comparison operator, or of the `.equals(` or similar call, at `at`.
fn match_operator(text: &[u8], at: usize) -> Option<usize> {
    match_any_literal(text, at, OPERATORS).or_else(|| {
        let start = match_any_literal(text, at, &[".", "?.", "->"])?;
        let rest = slice_from(text, start, 32);
        let method = &rest[..scan_forward(rest, 0, |byte| is_identifier_byte(byte) || b".?".contains(&byte))];
        let is_comparison = get_byte(rest, method.len()) == b'(' && (method == b"eq" || has_comparison_name(method));
        is_comparison.then_some(start + method.len() + 1)
    })
}

fn has_comparison_name(text: &[u8]) -> bool {
    let lowercase = text.to_ascii_lowercase();
    COMPARISON_NAMES.iter().any(|name| find_substring(&lowercase, name).is_some())
}

/// Returns whether `at` is in the first argument of a call such as `strcmp(` or `hash_equals(`.
fn is_first_argument_of_comparison(text: &[u8], at: usize) -> bool {
    let start = scan_backward(text, at, MAX_DISTANCE, |byte| !b" ,;=".contains(&byte));
    memchr::memrchr(b'(', &text[start..at]).is_some_and(|open| has_comparison_name(&text[start..start + open]))
}

/// A `switch`, `match` or `case` statement on a secret-like variable.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Switch {
    class: NameClass,
    indent: usize,
    line_count: u8,
}

impl Switch {
    /// Masks the label of a branch, and returns the statement if it remains open.
    pub(super) fn mask_line(self, line: &mut LineContext<'_>, indent: usize) -> Option<Self> {
        let text = line.text;
        let keyword_end = match_any_literal(text, indent, &["case ", "when "]);
        let start = keyword_end.unwrap_or(indent);
        let is_label = keyword_end.is_some()
            || is_quote(get_byte(text, start))
                && parse_string(text, start)
                    .and_then(|label| match_any_literal(text, label.end, &[" =>", " ->", ")"]))
                    .is_some();
        if is_label {
            mask_quoted_string(line, start, self.class);
        }
        let is_inside = indent > self.indent || is_label || get_byte(text, indent) == b'{';
        (is_inside && self.line_count < MAX_CASE_LINES).then_some(Self { line_count: self.line_count + 1, ..self })
    }
}
