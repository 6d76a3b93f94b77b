//! Secrets that a later line identifies, and the block boundaries that keep such lines together.
//!
//! These rules read other lines of their block, so they cannot use a [`MaskState`](super::MaskState). Instead, a
//! stream is split only at [`find_block_end`].

use std::ops::Range;

use memchr::{memchr, memrchr};

use super::LineContext;
use super::names::{NameClass, skip_closing_delimiters};
use super::pairs::{mask_element, mask_field};
use crate::bytes::{
    WordSet, contains, get_byte, is_blank, is_quote, is_word_byte, match_any_literal, scan_forward, skip_trivia,
    slice_from,
};

/// The maximum number of lines between a value and the line that identifies it as a secret.
pub const MAX_LINE_DISTANCE: usize = 12;
/// How far [`find_block_end`] searches for a safe boundary.
const MAX_SEARCH_BYTES: usize = 32 * 1024;
/// Bound values that a driver logs before their statement: Entity Framework and PostgreSQL's error context.
pub const EARLY_BIND_LABELS: &[&str] = &["[Parameters=[", "portal with parameters: "];

/// The labels of fields whose value is the name of another field's value.
pub static NAME_LABELS: WordSet = WordSet::new(
    "name key id type parameterkey variable param field fieldname path loc pointer property propertyname propertypath
     instancepath attribute",
);
static VALUE_LABELS: WordSet = WordSet::new(
    "value val default parametervalue defaultvalue default_value currentvalue initialvalue stringvalue string_value
     rejectedvalue invalidvalue attemptedvalue",
);

/// One line of a record that has a field on each line.
struct FieldLine<'a> {
    indent: usize,
    /// The line starts a record, or is blank.
    is_record_start: bool,
    label: &'a [u8],
    /// The offset of the field's value, or `None` if the line is no field.
    value: Option<usize>,
}

impl<'a> FieldLine<'a> {
    /// Parses `"label": v`, `- label: v`, `label = v`, `--label v`, `<label>v` and `<tag label="v"`.
    fn parse(line: &'a [u8]) -> Self {
        let text = slice_from(line, 0, 256);
        let indent = scan_forward(text, 0, is_blank);
        let tag_end = match_any_literal(text, indent, &["<"]).map(|name| scan_forward(text, name, is_word_byte));
        let attribute = tag_end.filter(|&end| get_byte(text, end) == b' ');
        let item = attribute.or_else(|| match_any_literal(text, indent, &["- ", "{", "[{"]));
        let content = skip_trivia(text, item.unwrap_or(indent));
        let start = scan_forward(text, content, |byte| is_quote(byte) || b"<:-".contains(&byte));
        let end = scan_forward(text, start, is_word_byte);
        let separator = skip_trivia(text, skip_closing_delimiters(text, end));
        let is_flag = text[content..].starts_with(b"--") && separator > end;
        let value = match_any_literal(text, separator, &["=>", ":", "=", ">"]).or(is_flag.then_some(separator));
        let is_record_start = item.is_some() || matches!(text[indent..].trim_ascii_end(), [] | [b'[', .., b']']);
        Self { indent, is_record_start, label: &text[start..end], value: value.map(|at| skip_trivia(text, at)) }
    }

    fn has_any_label(&self, labels: &WordSet) -> bool {
        self.value.is_some() && labels.contains(self.label)
    }
}

/// Returns the ranges of the lines before the line that starts at `start`, nearest first and without their `\n`.
fn list_previous_lines(text: &[u8], mut start: usize) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let end = start.checked_sub(1)?;
        start = memrchr(b'\n', &text[..end]).map_or(0, |newline| newline + 1);
        Some(start..end)
    })
}

/// Masks the `value` field on an earlier line of the record whose name field is at `name_start` on this line.
pub(super) fn mask_value_on_previous_lines(line: &mut LineContext<'_>, name_start: usize, class: NameClass) {
    if name_start > 256 {
        return;
    }
    let name_line = FieldLine::parse(line.text);
    if name_line.is_record_start || !name_line.has_any_label(&NAME_LABELS) {
        return;
    }
    let block = line.block.as_bytes();
    let mut previous_lines = list_previous_lines(block, line.range.start);
    let mut lines_between = Vec::new();
    while let Some(range) = previous_lines.next().filter(|_| lines_between.len() < MAX_LINE_DISTANCE) {
        let field = FieldLine::parse(&block[range.clone()]);
        let is_nested = field.indent > name_line.indent;
        if let Some(value) = field.value.filter(|_| field.has_any_label(&VALUE_LABELS)) {
            // Without record delimiters, a value directly below a name belongs to that name.
            let above = previous_lines.next().map(|above| FieldLine::parse(&block[above]));
            let has_own_name = above.is_some_and(|above| above.value.is_some() && above.label == name_line.label);
            if !is_nested && (field.is_record_start || !has_own_name) {
                mask_field_value(
                    &mut line.create_context_at(range.start),
                    value,
                    &lines_between,
                    name_line.indent,
                    class,
                );
            }
            return;
        }
        if field.is_record_start || field.indent < name_line.indent || !is_nested && field.label == name_line.label {
            return;
        }
        lines_between.push((range.start, field.indent));
    }
}

/// Masks the value at `value`. `lines_below` has the start and indent of the following lines, in reverse order.
fn mask_field_value(
    line: &mut LineContext<'_>,
    value: usize,
    lines_below: &[(usize, usize)],
    field_indent: usize,
    class: NameClass,
) {
    let value = value.min(line.text.len());
    if matches!(&line.text[value..], [b'|' | b'>'] | [b'|' | b'>', b'-' | b'+']) {
        for &(start, indent) in lines_below.iter().rev().take_while(|(_, indent)| *indent > field_indent) {
            let mut scalar_line = line.create_context_at(start);
            scalar_line.mask(indent..scalar_line.text.len(), class.kind);
        }
    } else if line.text.trim_ascii_end().ends_with(b">") && contains(&line.text[value..], "</") {
        mask_element(line, value, class);
    } else {
        mask_field(line, value, class, true);
    }
}

/// Returns whether `line` logs bound values whose statement follows on a later line.
pub(super) fn has_binds_before_statement(line: &[u8]) -> bool {
    EARLY_BIND_LABELS.iter().any(|label| memchr::memmem::find(line, label.as_bytes()).is_some())
}

/// Returns the offset of the last line boundary in `text` at which a stream may be split into blocks for masking.
///
/// `text` starts at a line boundary and may end anywhere. Returns `None` if more text is needed to find a boundary.
pub fn find_block_end(text: &[u8]) -> Option<usize> {
    let complete_end = memrchr(b'\n', text)? + 1;
    let mut fallback = None;
    for line in list_previous_lines(text, complete_end).filter(|line| line.start > 0) {
        if is_safe_boundary(text, line.start) {
            return Some(line.start);
        }
        // Splitting before a value never separates it from a later name, though it may mask a harmless one.
        let is_value = FieldLine::parse(&text[line.clone()]).has_any_label(&VALUE_LABELS);
        fallback =
            fallback.or_else(|| (is_value || has_binds_before_statement(&text[line.clone()])).then_some(line.start));
        if complete_end - line.start > MAX_SEARCH_BYTES && fallback.is_some() {
            return fallback;
        }
    }
    (complete_end > MAX_SEARCH_BYTES).then_some(fallback.unwrap_or(complete_end))
}

/// Returns whether no rule reads across the boundary before the complete line that starts at `start`.
fn is_safe_boundary(text: &[u8], start: usize) -> bool {
    let line = &text[start..start + memchr(b'\n', &text[start..]).unwrap_or(0)];
    let field = FieldLine::parse(line);
    let mut previous_lines = list_previous_lines(text, start).take(MAX_LINE_DISTANCE).map(|range| &text[range]);
    let Some(previous) = previous_lines.next() else { return true };
    let may_continue_statement = field.indent > 0 && !is_blank(get_byte(previous, 0));
    let may_follow_name = !field.is_record_start && FieldLine::parse(previous).has_any_label(&NAME_LABELS);
    let is_early_binds = has_binds_before_statement(line);
    let is_unfinished = |earlier: &[u8]| {
        !field.is_record_start && FieldLine::parse(earlier).has_any_label(&VALUE_LABELS)
            || !is_early_binds && has_binds_before_statement(earlier)
    };
    !(may_continue_statement || may_follow_name || is_unfinished(previous) || previous_lines.any(is_unfinished))
}
