//! String literals that can become the value of an expression: branches, defaults and wrapped arguments.
//!
//! One scanner reads the expression syntax that programming and template languages share. Outside brackets, it stops at
//! the first token that cannot continue an expression, so it reads at most two words of a log message.

use std::ops::ControlFlow::{self, Break, Continue};

use serde::{Deserialize, Serialize};

use super::blocks::{OpenConstruct, measure_indent};
use super::classification::{is_algorithm_name, is_complex_password, is_secret, is_status_value};
use super::functions::{FunctionKind, classify_function, is_conversion};
use super::names::{Confidence, Name, NameClass};
use super::values::{StringLiteral, parse_string, skip_auth_scheme};
use super::{LineContext, MAX_LOOKAROUND};
use crate::bytes::{
    WordSet, get_byte, get_previous_byte, is_blank, is_identifier_byte, is_quote, match_any_literal, scan_backward,
    scan_forward, skip_trivia, slice_before, slice_from,
};

const MAX_DEPTH: usize = 8;
const MAX_CONTINUATION_LINES: u8 = 12;
/// The number of bytes of each line in which a token may start.
const MAX_SCAN_BYTES: usize = 2 * MAX_LOOKAROUND;

/// How a literal contributes to the value of the whole expression.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Role {
    /// It is an index, the name of a variable or a part of a condition.
    Unrelated,
    /// It is the argument of an unknown function, and is masked only if it is a complex password.
    Unknown,
    Value,
}

/// The token that the scanner expects next.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Expected {
    /// An operand that may be the result.
    Result,
    /// Any other operand.
    Operand,
    Operator,
}

/// The state in one pair of brackets, or outside all of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Scope {
    function: FunctionKind,
    /// The role of the bracketed expression as a whole.
    outer_role: Role,
    argument_index: u8,
    /// The current argument is named `default` or similarly.
    is_default: bool,
    is_in_condition: bool,
    /// The current argument has the `?` of a conditional expression.
    has_ternary: bool,
}

impl Scope {
    fn new(function: FunctionKind, outer_role: Role) -> Self {
        Self { function, outer_role, argument_index: 0, is_default: false, is_in_condition: false, has_ternary: false }
    }

    fn get_role(self) -> Role {
        let role = match (self.function, self.argument_index) {
            _ if self.is_in_condition => Role::Unrelated,
            _ if self.is_default => Role::Value,
            (FunctionKind::Selector, _) | (FunctionKind::Wrapper, 0) | (FunctionKind::Lookup, 1) => Role::Value,
            (FunctionKind::Lookup, 0) => Role::Unrelated,
            _ => Role::Unknown,
        };
        role.min(self.outer_role)
    }
}

/// The state inside an expression whose value is a secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Expression {
    class: NameClass,
    scopes: [Scope; MAX_DEPTH],
    depth: u8,
    expected: Expected,
    /// The first operand is the secret, so that the branches of a conditional expression only describe it.
    follows_secret: bool,
    /// The least indentation of a line that continues the expression.
    min_indent: usize,
    line_count: u8,
}

/// Masks the literals that the expression at `at` may assign to `name`. A literal at `at` is left to the caller.
pub fn mask_assigned_expression(line: &mut LineContext<'_>, name: &Name, at: usize) {
    static BOOLEAN_PREFIXES: WordSet = WordSet::new("is has show hide use need needs check require requires");
    let text = line.text;
    let word = &text[name.range.clone()];
    let first_word = &word[..scan_forward(word, 0, |byte| byte.is_ascii_lowercase())];
    let is_certain = name.class.confidence == Confidence::Certain && !BOOLEAN_PREFIXES.contains(first_word);
    let class = if is_certain { name.class } else { name.class.cap_confidence(Confidence::Possible) };
    let template = at + usize::from(is_quote(get_byte(text, at)));
    match match_any_literal(text, template, &["{{-", "{{", "${{", "<%="]) {
        Some(start) => Expression::new(class, Expected::Result, Role::Value).scan_first_line(line, start),
        None => Expression::new(class, Expected::Operand, Role::Value).scan_first_line(line, at),
    }
}

/// Masks the literals that may become the argument at `at`, which is a secret of this `class`.
pub fn mask_argument_expression(line: &mut LineContext<'_>, at: usize, class: NameClass) {
    Expression::new(class, Expected::Result, Role::Value).scan_first_line(line, at);
}

/// Masks the defaults of a secret that is read by the call that ends at `end`: `.unwrap_or_else(|_| "abc".into())`.
pub fn mask_defaults(line: &mut LineContext<'_>, end: usize, class: NameClass) {
    Expression { follows_secret: true, ..Expression::new(class, Expected::Operator, Role::Value) }
        .scan_first_line(line, end);
}

/// Masks a complex password in the list item at `at`, which may be on the next line at the same indentation.
pub fn mask_next_item(line: &mut LineContext<'_>, at: usize, class: NameClass) {
    let expression = Expression::new(class, Expected::Result, Role::Unknown);
    if let Some(open) = expression.scan_line(line, at) {
        line.push_open_construct(OpenConstruct::Expression(Expression {
            min_indent: measure_line_indent(line),
            ..open
        }));
    }
}

fn measure_line_indent(line: &LineContext<'_>) -> usize {
    measure_indent(slice_from(line.text, 0, MAX_LOOKAROUND))
}

impl Expression {
    fn new(class: NameClass, expected: Expected, role: Role) -> Self {
        let scopes = [Scope::new(FunctionKind::Selector, role); MAX_DEPTH];
        Self { class, scopes, depth: 0, expected, follows_secret: false, min_indent: 0, line_count: 0 }
    }

    /// Scans the first line from `at`, and records the state if the expression may continue.
    fn scan_first_line(self, line: &mut LineContext<'_>, at: usize) {
        if self.class.confidence >= Confidence::Possible
            && let Some(open) = self.scan_line(line, at)
        {
            line.push_open_construct(OpenConstruct::Expression(Self {
                min_indent: measure_line_indent(line) + 1,
                ..open
            }));
        }
    }

    /// Masks a continuation line, and returns the expression if it remains open.
    pub(super) fn mask_line(self, line: &mut LineContext<'_>, indent: usize) -> Option<Self> {
        let first_byte = *line.text.get(indent)?;
        let is_continuation = indent >= self.min_indent || b")]}".contains(&first_byte);
        if !is_continuation || self.line_count == MAX_CONTINUATION_LINES {
            return None;
        }
        Self { line_count: self.line_count + 1, ..self }.scan_line(line, indent)
    }

    /// Scans the tokens from `start`, and returns the expression if it reaches the end of the line or a comment.
    fn scan_line(mut self, line: &mut LineContext<'_>, start: usize) -> Option<Self> {
        let text = line.text;
        let mut at = skip_trivia(text, start);
        while at < text.len() && match_any_literal(text, at, &["# ", "// "]).is_none() {
            if at > start + MAX_SCAN_BYTES {
                return None;
            }
            at = skip_trivia(text, self.scan_token(line, at).continue_value()?);
        }
        Some(self)
    }

    fn get_scope(&mut self) -> &mut Scope {
        &mut self.scopes[usize::from(self.depth)]
    }

    /// Scans the token at `at`, and continues with its end. Breaks at the end of the expression.
    fn scan_token(&mut self, line: &mut LineContext<'_>, at: usize) -> ControlFlow<(), usize> {
        let text = line.text;
        let may_be_string = is_quote(text[at]) || text[at] == b'\\' || b"\"'#".contains(&get_byte(text, at + 1));
        if may_be_string && let Some(literal) = parse_string(text, at) {
            return self.scan_literal(line, at, literal);
        }
        match text[at] {
            b'(' | b'[' | b'{' => self.open_scope(text, at),
            b')' | b']' | b'}' | b',' | b';' if self.depth == 0 => Break(()),
            b')' | b']' | b'}' => {
                self.depth -= 1;
                self.expected = Expected::Operator;
                Continue(at + 1)
            }
            b',' | b';' => {
                let scope = self.get_scope();
                let argument_index = scope.argument_index.saturating_add(1);
                *scope = Scope { argument_index, ..Scope::new(scope.function, scope.outer_role) };
                self.expected = Expected::Result;
                Continue(at + 1)
            }
            byte if is_identifier_byte(byte) => self.scan_word(text, at),
            _ => self.scan_operator(text, at),
        }
    }

    fn scan_literal(
        &mut self,
        line: &mut LineContext<'_>,
        at: usize,
        literal: StringLiteral,
    ) -> ControlFlow<(), usize> {
        let text = line.text;
        // Kotlin and Scala write `if (condition) "abc" else "def"`.
        if self.get_scope().is_in_condition && text[..at].ends_with(b") ") {
            self.start_branch();
        }
        if literal.end == literal.inner.end || self.expected == Expected::Operator && self.depth == 0 {
            return Break(());
        }
        let scope = *self.get_scope();
        if self.expected == Expected::Result && is_whole_result(text, literal.end, scope.has_ternary) {
            let start =
                skip_auth_scheme(&text[..literal.inner.end], literal.inner.start).unwrap_or(literal.inner.start);
            if self.is_secret_literal(&text[start..literal.inner.end], scope.get_role()) {
                line.mask(start..literal.inner.end, self.class.kind);
            }
        }
        self.expected = Expected::Operator;
        Continue(literal.end)
    }

    fn is_secret_literal(&self, value: &[u8], role: Role) -> bool {
        let is_candidate = match role {
            Role::Unrelated => false,
            Role::Unknown => self.class.confidence == Confidence::Certain && is_complex_password(value),
            Role::Value => !is_status_value(value),
        };
        is_candidate && is_secret(value, self.class) && !is_algorithm_name(value)
    }

    /// Ends a condition.
    fn start_branch(&mut self) {
        self.get_scope().is_in_condition = false;
        self.expected = Expected::Result;
    }

    fn open_scope(&mut self, text: &[u8], at: usize) -> ControlFlow<(), usize> {
        if text[at..].starts_with(b"[]byte") {
            return Continue(at + "[]".len());
        }
        let is_block = text[at] == b'{' && (self.get_scope().is_in_condition || self.expected == Expected::Result);
        if is_block {
            self.start_branch();
        }
        if usize::from(self.depth) + 1 == MAX_DEPTH || text[at] == b'{' && !is_block && self.depth == 0 {
            return Break(());
        }
        let role = self.get_scope().get_role();
        let scope = match text[at] {
            b'(' if self.expected == Expected::Operator => Scope::new(classify_function(text, at), role),
            b'(' => Scope::new(FunctionKind::Selector, role),
            _ if is_block => Scope::new(FunctionKind::Selector, role),
            _ => Scope::new(FunctionKind::Unknown, Role::Unrelated),
        };
        self.depth += 1;
        *self.get_scope() = scope;
        self.expected = Expected::Result;
        Continue(at + 1)
    }

    fn scan_word(&mut self, text: &[u8], at: usize) -> ControlFlow<(), usize> {
        let end = at + scan_forward(slice_from(text, at, MAX_LOOKAROUND), 0, is_identifier_byte);
        let is_keyword = get_previous_byte(text, at) != b'.' && get_byte(text, end) <= b' ';
        match if is_keyword { &text[at..end] } else { &[] } {
            b"if" | b"unless" | b"elif" | b"match" | b"in" | b"is" => {
                if self.follows_secret && self.depth == 0 {
                    return Break(());
                }
                self.get_scope().is_in_condition = true;
                self.expected = Expected::Operand;
            }
            b"else" | b"then" => self.start_branch(),
            // Go templates write `default "abc"`.
            b"or" | b"default" => self.expected = Expected::Result,
            b"and" | b"not" | b"as" | b"new" | b"await" | b"move" => self.expected = Expected::Operand,
            _ if self.expected == Expected::Operator && self.depth == 0 => return Break(()),
            _ => self.expected = Expected::Operator,
        }
        Continue(end)
    }

    fn scan_operator(&mut self, text: &[u8], at: usize) -> ControlFlow<(), usize> {
        let is_nested = self.depth > 0;
        let (expected, length) = match text[at..] {
            [b'|', b'|', ..] | [b'?', b'?' | b':', ..] => (Expected::Result, 2),
            [b'=', b'>', ..] | [b'-', b'>', b' ', ..] if is_nested => {
                self.start_branch();
                (Expected::Result, 2)
            }
            // The parameters of a closure.
            [b'|', ..] if is_nested && self.expected == Expected::Result => {
                let parameters = slice_from(text, at + 1, 32);
                (Expected::Result, memchr::memchr(b'|', parameters).map_or(1, |length| length + 2))
            }
            [b'=' | b'!', b'=', ..] | [b'<' | b'>', b'=' | b' ', ..] => {
                self.get_scope().is_in_condition = true;
                (Expected::Operand, 1 + scan_forward(slice_from(text, at + 1, 2), 0, |byte| byte == b'='))
            }
            [b'?', b'.', ..] | [b':', b':', ..] | [b'-', b'>', b'A'..=b'z', ..] => (Expected::Operand, 2),
            [b'?', ..] if is_blank(get_previous_byte(text, at)) || is_quote(get_byte(text, at + 1)) => {
                if self.follows_secret && !is_nested {
                    return Break(());
                }
                self.get_scope().has_ternary = true;
                self.start_branch();
                (Expected::Result, 1)
            }
            [b':', ..] if self.get_scope().has_ternary => {
                self.start_branch();
                (Expected::Result, 1)
            }
            [b':' | b'=', ..] if is_nested => {
                let is_default = follows_default_label(text, at);
                self.get_scope().is_default = is_default;
                (if is_default { Expected::Result } else { Expected::Operand }, 1)
            }
            [b'&', b'&', ..] => (Expected::Operand, 2),
            // Prefixes and suffixes of an operand.
            [b'$' | b'@' | b'&' | b'!' | b'?', ..] => (self.expected, 1),
            [b'.' | b'|' | b'+', ..] => (Expected::Operand, 1),
            _ if is_nested => (Expected::Operand, 1),
            _ => return Break(()),
        };
        self.expected = expected;
        Continue(at + length)
    }
}

/// Returns whether the separator at `at` follows the name of an argument that gives a default.
fn follows_default_label(text: &[u8], at: usize) -> bool {
    static LABELS: WordSet = WordSet::new("default defaultValue default_value fallback lambda");
    let before = slice_before(text, at, 24).trim_ascii_end();
    LABELS.contains(&before[scan_backward(before, before.len(), 24, is_identifier_byte)..])
}

/// Returns whether the literal that ends at `end` is a result, and not an operand of a comparison, a format or a key.
fn is_whole_result(text: &[u8], end: usize, has_ternary: bool) -> bool {
    static TRANSLATION_FILTERS: WordSet = WordSet::new("t trans translate transloco i18n gettext _");
    let next = skip_trivia(text, end);
    let get_next_word = || {
        let rest = slice_from(text, skip_trivia(text, next + 1), 32);
        &rest[..scan_forward(rest, 0, is_identifier_byte)]
    };
    match get_byte(text, next) {
        0 | b',' | b';' | b')' | b']' | b'}' | b'#' => true,
        b':' => has_ternary,
        // Go templates write `default "abc" .Values.name`.
        b'.' => is_conversion(get_next_word()) || get_next_word() == b"Values",
        b'|' => !TRANSLATION_FILTERS.contains(get_next_word()),
        _ => match_any_literal(text, next, &["if ", "else", "or ", "end", "unless ", "as ", "??", "//", "-}}", "%>"])
            .is_some(),
    }
}
