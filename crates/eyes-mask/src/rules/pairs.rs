//! A name and its value in two fields of one record, or in an element's tag and text.

use std::ops::Range;

use super::blocks::OpenConstruct;
use super::character_escapes::decode_name;
use super::classification::is_secret;
use super::lookahead::{NAME_LABELS, mask_value_on_previous_lines};
use super::names::{Name, NameClass, skip_closing_delimiters};
use super::validation_errors::ends_location_list;
use super::values::{ValueContext, find_unquoted_end, mask_quoted_string, mask_value, parse_string};
use super::{LineContext, MAX_LOOKAROUND, Rule, containers};
use crate::bytes::{
    contains, find_substring, get_byte, get_previous_byte, is_quote, is_word_byte, match_any_literal, scan_backward,
    skip_trivia, slice_before, slice_from,
};

/// The lengths of the strings that do not count towards the distance between a name and its `value` field.
const MIN_SKIPPED_LENGTH: usize = 12;
const MAX_SKIPPED_LENGTH: usize = 4096;

pub const RULES: &[(&[&str], Rule)] = &[(&["SecureString"], mask_secure_string)];

/// Masks the value of a name that is an element's tag or a field's content. Returns whether the form matched.
pub fn mask_paired_value(line: &mut LineContext<'_>, name: &Name, closed: usize, next: usize) -> bool {
    let text = line.text;
    let is_string = closed > name.range.end && is_quote(text[closed - 1]);
    let near = &text[..text.len().min(closed + MAX_LOOKAROUND)];
    let tag_start = scan_backward(text, name.range.start, 16, |byte| is_word_byte(byte) || byte == b':');
    let is_tag = get_previous_byte(text, tag_start) == b'<' && matches!(get_byte(text, closed), b'>' | b' ');
    let is_named = is_string
        || next == text.len()
        || b"<,}".contains(&text[next])
        || text[next..].starts_with(b"--")
        || text[next..] == *b"\\";
    if !(is_tag || is_named && follows_name_field(text, name.range.start) || ends_location_list(text, name, closed)) {
        return false;
    }
    if mask_value_field(line, closed, name.class)
        || !is_tag && mask_preceding_value_field(line, name.range.start, name.class)
    {
        return true;
    }
    if !is_tag {
        mask_value_on_previous_lines(line, name.range.start, name.class);
    }
    match find_substring(&near[closed..], ">").map(|offset| closed + offset + 1) {
        Some(content) if (is_tag || is_string) && text[content - 2] != b'/' => {
            if skip_trivia(text, content) == text.len() {
                line.push_open_construct(OpenConstruct::NextLine(name.class));
                line.push_open_construct(OpenConstruct::create_value_field(line.text, name.class));
            }
            mask_element(line, content, name.class);
        }
        _ if contains(slice_before(text, name.range.start, 32), "form-data") => {
            line.push_open_construct(OpenConstruct::NextLine(name.class))
        }
        _ => line.push_open_construct(OpenConstruct::create_value_field(line.text, name.class)),
    }
    true
}

/// Masks the value of a parameter whose type is `SecureString`, whatever its name.
fn mask_secure_string(line: &mut LineContext<'_>, word: Range<usize>) {
    if follows_name_field(line.text, word.start)
        && !mask_value_field(line, word.end, NameClass::PASSWORD)
        && !mask_preceding_value_field(line, word.start, NameClass::PASSWORD)
    {
        mask_value_on_previous_lines(line, word.start, NameClass::PASSWORD);
        line.push_open_construct(OpenConstruct::create_value_field(line.text, NameClass::PASSWORD));
    }
}

/// Returns whether `name: `, `"key": "`, `<name>` or `--name ` comes before, so that a secret's name is that field's
/// value.
fn follows_name_field(text: &[u8], name: usize) -> bool {
    let follows = |name| {
        let end = scan_backward(text, name, 8, |byte| b" \"'\\:=>".contains(&byte));
        let start = scan_backward(text, end, 16, |byte| byte.is_ascii_alphabetic());
        (text[end..name].iter().any(|byte| b":=>".contains(byte)) || end < name && text[..start].ends_with(b"--"))
            && NAME_LABELS.contains(&text[start..end])
    };
    // The name may be the end of a path: `/prod/db/password`, `Smtp:Password`.
    let path = || scan_backward(text, name, 128, |byte| is_word_byte(byte) || b"/:.#[]".contains(&byte));
    follows(name) || b"/:]".contains(&get_previous_byte(text, name)) && follows(path())
}

/// Returns the offset of the value, if the label of a `value` field starts at `at`.
fn match_value_label(text: &[u8], at: usize) -> Option<usize> {
    let end = match_any_literal(text, at, &["value", "default"])
        .or_else(|| match_meta_content(text, at))
        .or_else(|| match_wrapper_member(text, at))?;
    let next = skip_trivia(text, skip_closing_delimiters(text, end));
    let is_flag = text[..at].ends_with(b"--") && next > end;
    match_any_literal(text, next, &["=>", ":", "="]).or(is_flag.then_some(next)).map(|value| skip_trivia(text, value))
}

/// Returns the end of the label, if the member of an object that wraps a value starts at `at`, as in `{"S": "abc"}`.
fn match_wrapper_member(text: &[u8], at: usize) -> Option<usize> {
    const LABELS: &[&str] = &["val", "v", "S", "plaintext", "plain", "raw", "stringValue", "current", "new"];
    let is_first_member = get_previous_byte(text, scan_backward(text, at, 4, |byte| b" \"'\\".contains(&byte))) == b'{';
    match_any_literal(text, at, LABELS).filter(|_| is_first_member)
}

/// Returns the end of the label, if the `content` attribute of an HTML `meta` element starts at `at`.
fn match_meta_content(text: &[u8], at: usize) -> Option<usize> {
    match_any_literal(text, at, &["content"]).filter(|_| contains(slice_before(text, at, MAX_LOOKAROUND), "<meta"))
}

/// Masks the value of a `value` field, which is a literal even if it is unquoted.
pub(super) fn mask_field(line: &mut LineContext<'_>, value: usize, class: NameClass, starts_line: bool) {
    containers::mask_field_object(line, class, value);
    mask_value(
        line,
        value,
        class,
        ValueContext { starts_line, is_spaced: true, is_variable: true, ..ValueContext::default() },
    );
}

/// Masks the `value` field or element that comes next after `from`. Returns whether there is one.
pub fn mask_value_field(line: &mut LineContext<'_>, from: usize, class: NameClass) -> bool {
    let text = line.text;
    // Braces show where a record ends. Markup has no such reliable delimiter, so less of it is read.
    let is_markup = slice_from(text, from, MAX_LOOKAROUND).contains(&b'<');
    let mut remaining_bytes = if is_markup { 96 } else { 2 * MAX_LOOKAROUND };
    let mut at = from;
    while remaining_bytes > 0 && at < text.len() {
        if matches!(text[at], b'}' | b'{') || text[at..].starts_with(b"/>") {
            break;
        }
        if let Some(content) = match_any_literal(text, at, &["<value>", "<string>"]) {
            mask_element(line, content, class);
            return true;
        }
        if let Some(value) = match_value_label(text, at) {
            mask_field(line, value, class, from == 0);
            return true;
        }
        at = skip_long_string(text, at).unwrap_or(at + 1);
        remaining_bytes -= 1;
    }
    false
}

/// Masks the field at `at` if its name is `value`, written with character escapes. Returns whether it is.
pub fn mask_escaped_value_field(line: &mut LineContext<'_>, at: usize, class: NameClass) -> bool {
    let text = line.text;
    let field = containers::parse_member(text, at).filter(|member| decode_name(&text[member.name.clone()]) == b"value");
    field.map(|field| mask_field(line, field.value, class, true)).is_some()
}

/// Returns the end of the long string after the separator at `at`, such as a description or a list of CSS classes.
fn skip_long_string(text: &[u8], at: usize) -> Option<usize> {
    let start = b":=".contains(&text[at]).then(|| skip_trivia(text, at + 1))?;
    let string = parse_string(&text[..text.len().min(start + MAX_SKIPPED_LENGTH)], start)?;
    (string.inner.len() >= MIN_SKIPPED_LENGTH && string.end > string.inner.end).then_some(string.end)
}

/// Masks a `value` field that precedes the name on its line, in the same record.
fn mask_preceding_value_field(line: &mut LineContext<'_>, name: usize, class: NameClass) -> bool {
    let text = &line.text[..name];
    if let Some(element) = text.strip_suffix(b"<name>").and_then(|text| text.trim_ascii_end().strip_suffix(b"</value>"))
    {
        mask_element(line, memchr::memrchr(b'>', element).map_or(0, |tag_end| tag_end + 1), class);
        return true;
    }
    let near = slice_before(text, name, 2 * MAX_LOOKAROUND);
    let mut initials = memchr::memrchr3_iter(b'v', b'V', b'c', near).map(|offset| name - near.len() + offset);
    let Some(value) = initials.find_map(|at| match_value_label(text, at)) else { return false };
    let string_end = parse_string(text, value).map(|string| string.end);
    let value_end = string_end.unwrap_or_else(|| find_unquoted_end(text, value, ValueContext::default()));
    let is_same_record = !text[value_end..].iter().any(|byte| b"{}<>".contains(byte));
    if is_same_record {
        mask_field(line, value, class, false);
    }
    is_same_record
}

/// Masks the text of an XML element.
pub fn mask_element(line: &mut LineContext<'_>, content: usize, class: NameClass) {
    let text = line.text;
    if text[content..].starts_with(b"<![CDATA[") {
        mask_quoted_string(line, content, class);
    } else if let Some(length) = memchr::memchr(b'<', &text[content..])
        .filter(|&length| match_any_literal(text, content + length, &["</", "<\\/"]).is_some())
        && is_secret(&text[content..content + length], class)
    {
        line.mask(content..content + length, class.kind);
    }
}
