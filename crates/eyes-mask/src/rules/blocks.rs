//! Multi-line constructs: secrets that an earlier line introduces.

use std::mem::discriminant;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::comparisons::Switch;
use super::config_values::{is_byte_literal, is_key};
use super::containers::{self, Container, parse_member};
use super::expressions::Expression;
use super::http::mask_cookie_field;
use super::names::{Confidence, Name, NameClass};
use super::pairs::{mask_escaped_value_field, mask_value_field};
use super::private_keys::KeyBlock;
use super::prose::is_description;
use super::replies::Reply;
use super::sql::TableSchema;
use super::statements::Statement;
use super::tables::{Table, is_heading_word};
use super::validation_errors::ValidationError;
use super::values::mask_concatenation;
use super::values::{ValueContext, is_field_start, mask_quoted_string, mask_value, skip_length_prefix};
use super::{LineContext, MAX_LOOKAROUND, Rule};
use crate::bytes::{
    WordSet, contains, decode_printable_base64, find_substring, get_byte, is_blank, is_quote, is_word_byte,
    match_any_literal, scan_forward, skip_trivia, slice_before, slice_from,
};
use crate::finding::SecretKind;

pub const RULES: &[(&[&str], Rule)] = &[
    (&["data:", "\"data\": {"], open_kubernetes_data),
    (&["\"stringData\":"], containers::mask_secret_data),
    (&["\"v1\",\"data\":{"], mask_inline_kubernetes_data),
    (&["\"random_password\","], open_generated_password),
];

/// A string left open by mistake must not hide the rest of a file.
const MAX_STRING_LINES: u8 = 100;
const MAX_LINES_TO_VALUE: u8 = 64;
const MAX_RESOURCE_LINES: u8 = 40;
const MAX_OPEN_STATEMENTS: usize = 4;
const MAX_OPEN_SCHEMAS: usize = 32;
const MAX_OPEN_CONTAINERS: usize = 8;
const MAX_OPEN_TABLES: usize = 8;
const MAX_OPEN_EXPRESSIONS: usize = 4;

/// The multi-line constructs that are open after a line. It contains no text, and is the default after an ordinary
/// line.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MaskState(Vec<OpenConstruct>);

/// A construct that affects the masking of the following lines.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum OpenConstruct {
    Key(KeyBlock),
    Table(Table),
    /// After `"passwords": {` or `[secrets]`, the members.
    Container(Container),
    /// After `password: |`, every line indented deeper.
    Scalar {
        indent: usize,
        kind: SecretKind,
    },
    /// After `password = """`, up to the closing quotes.
    String {
        kind: SecretKind,
        lines: u8,
    },
    /// After `password:` or `"key": [`, the words and bytes indented deeper.
    Nested {
        indent: usize,
        class: NameClass,
        /// The indentation of the first nested line, once one has been read.
        item_depth: Option<usize>,
    },
    /// After a Kubernetes `data:`, the fields that hold text in base64.
    Encoded {
        indent: usize,
    },
    /// After `Password` or `<password>`, a line of one word.
    NextLine(NameClass),
    /// After `- --password`, the next item of the list.
    NextArgument(NameClass),
    /// After `name: DB_PASSWORD`, the `value` field of the same record.
    ValueField {
        class: NameClass,
        /// The indentation of the record's fields. Before the next line is read, it is that of the name's line.
        indent: usize,
        /// The number of lines since the name.
        line_count: u8,
    },
    /// After a value that a diff removes, the one that it adds.
    NewValue(NameClass),
    /// After `"name": "Cookie",`, the header's value.
    Cookies,
    /// An SQL statement that may continue, or whose bound values may follow.
    Statement(Statement),
    /// After `CREATE TABLE`, the rows that are inserted into the table.
    Schema(TableSchema),
    /// After `switch (password)`, the labels of the branches.
    Switch(Switch),
    /// After `password = "abc" +`, the remaining parts of the string.
    Concatenation(SecretKind),
    /// After `password = getenv(`, the rest of the expression.
    Expression(Expression),
    /// After `"loc": ["password"],`, the rejected input.
    ValidationError(ValidationError),
    /// After `what is the password?`, the answer.
    Reply(Reply),
    /// After `"type": "random_password"` in Terraform's state, the `result` attribute.
    GeneratedPassword {
        line_count: u8,
    },
}

/// Applies each open construct to the following lines, until it ends.
pub(super) fn apply_multiline_rules(line: &mut LineContext<'_>, MaskState(open): &mut MaskState) {
    let mut pending_states = std::mem::take(&mut line.pending_states);
    // They come from several passes over the block.
    pending_states.sort_by_key(|&(next_line, _)| next_line);
    pending_states.dedup();
    let mut pending_states = pending_states.into_iter().peekable();
    let mut at = 0;
    loop {
        if open.is_empty() {
            let Some(&(next_line, _)) = pending_states.peek() else { return };
            at = next_line;
        }
        while let Some((_, new)) = pending_states.next_if(|&(next_line, _)| next_line == at) {
            new.append_to_open_constructs(open);
        }
        evict_oldest_constructs(open, MAX_OPEN_CONTAINERS, |construct| {
            matches!(construct, OpenConstruct::Container(_))
        });
        if at >= line.block.len() {
            return;
        }
        line.seek_line(at);
        at = line.range.end + 1;
        open.retain_mut(|open| open.mask_line(line).map(|next| *open = next).is_some());
        // The member of a container may open a construct of its own.
        line.pending_states.drain(..).for_each(|(_, new)| new.append_to_open_constructs(open));
        evict_oldest_constructs(open, MAX_OPEN_STATEMENTS, |construct| {
            matches!(construct, OpenConstruct::Statement(_))
        });
        evict_oldest_constructs(open, MAX_OPEN_SCHEMAS, |construct| matches!(construct, OpenConstruct::Schema(_)));
    }
}

/// Keeps the newest `max_count` of the constructs that satisfy `predicate`, which bounds the work for each line.
fn evict_oldest_constructs(open: &mut Vec<OpenConstruct>, max_count: usize, predicate: fn(&OpenConstruct) -> bool) {
    let mut excess = open.iter().filter(|construct| predicate(construct)).count().saturating_sub(max_count);
    open.retain(|construct| {
        let is_dropped = excess > 0 && predicate(construct);
        excess -= usize::from(is_dropped);
        !is_dropped
    });
}

impl OpenConstruct {
    pub fn create_value_field(text: &[u8], class: NameClass) -> Self {
        let indent = measure_indent(slice_from(text, 0, MAX_LOOKAROUND));
        OpenConstruct::ValueField { class, indent, line_count: 0 }
    }

    /// Adds this construct to `open`. Content of an open block that resembles the start of another does not end it.
    fn append_to_open_constructs(self, open: &mut Vec<OpenConstruct>) {
        let is_same_variant = |old: &OpenConstruct| discriminant(old) == discriminant(&self);
        match self {
            OpenConstruct::Scalar { .. } | OpenConstruct::String { .. } if open.iter().any(is_same_variant) => return,
            OpenConstruct::Table(table)
                if open.iter().any(|old| matches!(old, OpenConstruct::Table(old) if old.has_same_layout(table))) =>
            {
                return;
            }
            OpenConstruct::Table(_) if open.iter().filter(|old| is_same_variant(old)).count() < MAX_OPEN_TABLES => {}
            OpenConstruct::Expression(_)
                if open.iter().filter(|old| is_same_variant(old)).count() < MAX_OPEN_EXPRESSIONS => {}
            OpenConstruct::Container(_) if open.contains(&self) => return,
            OpenConstruct::Statement(_) | OpenConstruct::Schema(_) | OpenConstruct::Container(_) => {}
            _ => open.retain(|old| !is_same_variant(old)),
        }
        open.push(self);
    }

    /// Masks one line, and returns the construct if it remains open.
    fn mask_line(self, line: &mut LineContext<'_>) -> Option<OpenConstruct> {
        let text = line.text;
        let depth = measure_indent(text);
        let content = depth..text.trim_ascii_end().len().max(depth);
        match self {
            OpenConstruct::Key(block) => block.mask_line(line).map(OpenConstruct::Key),
            OpenConstruct::Table(table) => table.mask_line(line).map(OpenConstruct::Table),
            OpenConstruct::Statement(statement) => statement.mask_line(line),
            OpenConstruct::Expression(expression) => expression.mask_line(line, depth).map(OpenConstruct::Expression),
            OpenConstruct::ValidationError(error) => error.mask_line(line, depth).map(OpenConstruct::ValidationError),
            _ if content.is_empty() => Some(self),
            OpenConstruct::Reply(reply) => reply.mask_line(line, content).map(OpenConstruct::Reply),
            OpenConstruct::Container(container) => container.mask_line(line, content).map(OpenConstruct::Container),
            OpenConstruct::Schema(schema) => Some(OpenConstruct::Schema(schema.mask_line(line))),
            OpenConstruct::Switch(switch) => switch.mask_line(line, depth).map(OpenConstruct::Switch),
            OpenConstruct::Concatenation(kind) => mask_concatenation(line, depth, kind).then_some(self),
            OpenConstruct::GeneratedPassword { line_count } => {
                let result = match_any_literal(text, depth, &["\"result\": "]);
                let is_found = result.and_then(|value| mask_quoted_string(line, value, NameClass::PASSWORD)).is_some();
                (!is_found && line_count < MAX_RESOURCE_LINES)
                    .then_some(OpenConstruct::GeneratedPassword { line_count: line_count + 1 })
            }
            OpenConstruct::Scalar { indent, kind } => (depth > indent).then(|| {
                if !text[depth..].starts_with(b"-----") {
                    line.mask(content, kind);
                }
                self
            }),
            OpenConstruct::String { kind, lines } => {
                let close = find_substring(text, "\"\"\"").or_else(|| find_substring(text, "'''"));
                line.mask(depth..close.unwrap_or(content.end), kind);
                (close.is_none() && lines < MAX_STRING_LINES)
                    .then_some(OpenConstruct::String { kind, lines: lines + 1 })
            }
            OpenConstruct::Nested { indent, class, item_depth } => {
                let is_first = item_depth.is_none();
                let is_inside = depth > indent || depth == indent && text[depth..].starts_with(b"- ");
                if skip_length_prefix(text, depth).is_some() && is_first {
                    mask_value(line, depth, class, ValueContext::default());
                } else if is_inside {
                    mask_nested_line(line, content, class, item_depth);
                } else if is_first {
                    // `Password:` and a lowercase word, as a note or an email has them.
                    let word = &text[content.clone()];
                    let is_plain_password = class == NameClass::PASSWORD
                        && word.len() >= 6
                        && word.iter().all(u8::is_ascii_lowercase)
                        && !is_description(word)
                        && !is_heading_word(word);
                    let max_confidence = if is_plain_password { Confidence::Certain } else { Confidence::Possible };
                    mask_single_word(line, content, class.cap_confidence(max_confidence));
                }
                is_inside.then_some(OpenConstruct::Nested { indent, class, item_depth: item_depth.or(Some(depth)) })
            }
            OpenConstruct::Encoded { indent } => (depth > indent).then(|| {
                if let Some((_, value)) = parse_field(text, depth) {
                    mask_base64_value(line, value);
                }
                self
            }),
            OpenConstruct::NextLine(class) => {
                mask_single_word(line, content, class);
                None
            }
            OpenConstruct::NextArgument(class) => {
                let start = match_any_literal(text, depth, &["- "]).unwrap_or(depth);
                let is_item = start > depth || is_quote(text[depth]);
                if is_item
                    && match_any_literal(text, start, &["-", "\"-", "'-"]).is_none()
                    && parse_field(text, start).is_none()
                {
                    mask_value(
                        line,
                        start,
                        class,
                        ValueContext { starts_line: true, is_variable: true, ..ValueContext::default() },
                    );
                }
                None
            }
            // The next item of a list whose values come before their names.
            OpenConstruct::ValueField { .. } if contains(slice_from(text, 0, MAX_LOOKAROUND), "  - value:") => None,
            OpenConstruct::ValueField { indent, line_count: 1.., .. } if depth < indent => None,
            OpenConstruct::ValueField { class, indent, line_count } => {
                let is_nested = line_count > 0 && (depth > indent || indent > 0 && text[depth..].starts_with(b"- "));
                if !is_nested && (mask_value_field(line, 0, class) || mask_escaped_value_field(line, depth, class)) {
                    return (text[0] == b'-').then_some(OpenConstruct::NewValue(class));
                }
                let indent = if line_count == 0 { depth.max(indent) } else { indent };
                (line_count < MAX_LINES_TO_VALUE && (is_nested || continues_record(text, depth, line_count)))
                    .then_some(OpenConstruct::ValueField { class, indent, line_count: line_count + 1 })
            }
            OpenConstruct::Cookies => {
                mask_cookie_field(line, depth);
                None
            }
            OpenConstruct::NewValue(class) => {
                if text[0] == b'+' {
                    mask_value_field(line, 0, class);
                }
                None
            }
        }
    }
}

/// Returns the indentation of `text`, including a diff marker. A `-` and one space start a list item instead.
pub(super) fn measure_indent(text: &[u8]) -> usize {
    scan_forward(text, usize::from(text.starts_with(b"+ ") || text.starts_with(b"-  ")), is_blank)
}

/// Returns the indentation of the name that starts the line, which the dash of a list item adds to.
pub(super) fn measure_name_indent(text: &[u8]) -> usize {
    let margin = measure_indent(slice_from(text, 0, MAX_LOOKAROUND));
    margin + if text[margin..].starts_with(b"- ") { 2 } else { 0 }
}

/// Returns whether the line starts like `if not password:`.
pub(super) fn opens_code_block(text: &[u8]) -> bool {
    let margin = measure_indent(slice_from(text, 0, MAX_LOOKAROUND));
    match_any_literal(text, margin, &["if ", "elif ", "for ", "while ", "with ", "class ", "case "]).is_some()
}

/// Returns whether the line is a field that names no other record, or closes the value of one. `line_count` lines of
/// the record precede it.
fn continues_record(text: &[u8], depth: usize, line_count: u8) -> bool {
    static NAMES: WordSet = WordSet::new("name key id");
    let closes_value = line_count > 0 && matches!(text[depth..].trim_ascii_end(), b"]," | b"},");
    let name = parse_member(text, depth).map(|member| &text[member.name]);
    let is_field = name.is_some_and(|name| !name.contains(&b' ') && !NAMES.contains(name));
    closes_value || is_field
}

/// Opens a construct if the value at `value` continues on the following lines. Returns whether it does.
pub(super) fn open_block_value(line: &mut LineContext<'_>, name: &Name, value: usize) -> bool {
    let text = line.text;
    if text.len() - value > MAX_LOOKAROUND {
        return false;
    }
    let rest = &text[value..];
    let rest = rest[..find_substring(rest, " #").unwrap_or(rest.len())].trim_ascii();
    let rest = rest.strip_prefix(b"!vault ").or(rest.strip_prefix(b"!!binary ")).unwrap_or(rest);
    let NameClass { kind, confidence } = name.class;
    let indent = measure_name_indent(text);
    let open = match rest {
        [b'|' | b'>', marks @ ..] if marks.len() <= 2 && marks.iter().all(|mark| b"+-123456789".contains(mark)) => {
            if confidence >= Confidence::Likely || name.is_plural && confidence == Confidence::Possible {
                OpenConstruct::Scalar { indent, kind }
            } else {
                OpenConstruct::Nested { indent, class: name.class, item_depth: None }
            }
        }
        // Behind a label such as `L3|`, the lines that follow need not be the string's.
        b"\"\"\"" | b"'''"
            if confidence == Confidence::Certain && !slice_before(text, value, MAX_LOOKAROUND).contains(&b'|') =>
        {
            OpenConstruct::String { kind, lines: 0 }
        }
        b"" if opens_code_block(text) => return true,
        b"" | b"[" | b"(" | b"\\" | b"{" => OpenConstruct::Nested { indent, class: name.class, item_depth: None },
        _ => return false,
    };
    line.push_open_construct(open);
    true
}

/// Returns the name of the field that starts at `at`, and the offset of its value.
fn parse_field(text: &[u8], at: usize) -> Option<(&[u8], usize)> {
    let start = at + usize::from(is_quote(get_byte(text, at)));
    let end = scan_forward(text, start, |byte| is_word_byte(byte) || byte == b'.');
    let value = match_any_literal(text, end + usize::from(start > at && end < text.len()), &[": ", " = "])?;
    Some((&text[start..end], skip_trivia(text, value)))
}

fn mask_nested_line(line: &mut LineContext<'_>, content: Range<usize>, class: NameClass, item_depth: Option<usize>) {
    let text = line.text;
    let is_first = item_depth.is_none();
    let is_wide_item = text[0] == b'-' && content.start == "-   ".len();
    let item = match_any_literal(text, content.start, &["- "]).or(is_wide_item.then_some(content.start));
    let start = item.unwrap_or(content.start);
    let item_end = content.end - usize::from(text[content.end - 1] == b',');
    if is_key(class) && is_byte_literal(&text[start.min(item_end)..item_end]) {
        return line.mask(start..item_end, class.kind);
    }
    // Members and list items are masked by their container.
    let is_member = parse_member(text, start).is_some_and(|member| {
        member.name.start > start || member.value > member.separator + 1 || member.value == text.len()
    });
    if is_member || item.is_some() {
        return;
    }
    if is_first && is_quote(text[start]) {
        mask_value(line, start, class, ValueContext::CONFIG);
    } else if item_depth.is_some_and(|depth| content.start > depth) && class.kind != SecretKind::Password {
        // A lexer's `tokens = {` holds lists of its own, far down.
        mask_single_word(line, content, class.cap_confidence(Confidence::Weak));
    } else {
        mask_single_word(line, content, if is_first { class } else { class.cap_confidence(Confidence::Possible) });
    }
}

fn mask_single_word(line: &mut LineContext<'_>, content: Range<usize>, class: NameClass) {
    let word = &line.text[content.clone()];
    let is_code = matches!(word[word.len() - 1], b',' | b';' | b'(' | b')' | b'{' | b'>' | b':' | b']');
    if is_quote(word[0]) {
        if parse_member(line.text, content.start).is_none() {
            mask_quoted_string(line, content.start, class.cap_confidence(Confidence::Possible));
        }
    } else if !is_code && !word.contains(&b' ') && !is_field_start(word, 0) && !word.iter().any(|&byte| is_quote(byte))
    {
        mask_value(
            line,
            content.start,
            class,
            ValueContext { starts_line: true, is_spaced: true, ..ValueContext::default() },
        );
    }
}

fn open_generated_password(line: &mut LineContext<'_>, _: Range<usize>) {
    line.push_open_construct(OpenConstruct::GeneratedPassword { line_count: 0 });
}

/// Opens the `data:` or `stringData:` block of a Kubernetes secret. `kind` may follow it, and is not checked.
fn open_kubernetes_data(line: &mut LineContext<'_>, word: Range<usize>) {
    if word.end != line.text.len() {
        return;
    }
    let indent = measure_indent(line.text);
    match &line.text[indent..] {
        b"data:" | b"\"data\": {" => line.push_open_construct(OpenConstruct::Encoded { indent }),
        b"stringData:" => containers::open_secret_data(line, indent),
        _ => {}
    }
}

/// Masks the one-line copy of a secret's `data` that `kubectl apply` stores in an annotation.
fn mask_inline_kubernetes_data(line: &mut LineContext<'_>, opening: Range<usize>) {
    let text = line.text;
    let mut next = Some(opening.end);
    while let Some(name) = next.and_then(|at| match_any_literal(text, at, &["\""]))
        && let name_end = scan_forward(text, name, |byte| is_word_byte(byte) || byte == b'.')
        && let Some(value) = match_any_literal(text, name_end, &["\":"])
    {
        next = match_any_literal(text, mask_base64_value(line, value), &["\","]);
    }
}

/// Masks the value at `at` if it is text in base64, and returns its end.
fn mask_base64_value(line: &mut LineContext<'_>, at: usize) -> usize {
    let text = line.text;
    let start = at + usize::from(is_quote(get_byte(text, at)));
    let end = scan_forward(text, start, |byte| !is_quote(byte) && !is_blank(byte));
    if decode_printable_base64(&text[start..end]).is_some() {
        line.mask(start..end, SecretKind::Token);
    }
    end
}
