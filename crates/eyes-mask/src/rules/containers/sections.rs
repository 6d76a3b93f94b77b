//! The sections of TOML and INI files, and members that are written with their container's name: `passwords.alice`.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::members::{ContainerClass, Member, is_metadata_member, parse_member};
use super::{Container, bracketed};
use crate::bytes::{get_byte, is_quote, is_word_byte, match_any_literal, scan_forward, skip_trivia, slice_from};
use crate::rules::classification::{is_expression, is_file_or_host};
use crate::rules::names::{Name, find_last_name};
use crate::rules::values::{ValueContext, parse_string};
use crate::rules::{LineContext, MAX_LOOKAROUND};

/// The number of lines in a row that are no setting, as in a multi-line string, after which a section has ended.
const MAX_OTHER_LINES: u8 = 100;

/// The state inside a section.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Section {
    class: ContainerClass,
    /// The number of lines since the last setting, or `None` before the first.
    other_line_count: Option<u8>,
    /// A multi-line string is open.
    is_in_string: bool,
}

/// Returns the range of the name in `[name]` or `[[name]]`, if the line is such a header.
fn parse_header(text: &[u8]) -> Option<Range<usize>> {
    let text = slice_from(text, 0, MAX_LOOKAROUND);
    let opener = skip_trivia(text, 0);
    let start = match_any_literal(text, opener, &["[[", "["])?;
    let end = scan_forward(text, start, |byte| is_word_byte(byte) || byte >= 0x80 || b". :\"'".contains(&byte));
    let rest = skip_trivia(text, match_any_literal(text, end, &["]]", "]"])?);
    b"\0#;".contains(&get_byte(text, rest)).then_some(start..end)
}

/// Returns the class of the container that a dotted `path` is or is in: `db.credentials`, `secrets.prod`.
fn classify_path(text: &[u8], path: Range<usize>) -> Option<ContainerClass> {
    let mut start = path.start;
    let mut container = None;
    for segment in text[path].split(|&byte| byte == b'.') {
        // Without its quotes, and without a subsection: `"secrets"`, `credentials prod`.
        let name_start = scan_forward(segment, 0, is_quote);
        let name_end = scan_forward(segment, name_start, |byte| byte != b' ' && !is_quote(byte));
        let name = find_last_name(text, start + name_start..start + name_end);
        let class = name.map(|name| ContainerClass::from_name(text, &name));
        container = class.filter(|class| class.is_certain()).or(container.filter(|_| !is_metadata_member(segment)));
        start += segment.len() + 1;
    }
    container
}

/// Opens a section if the line is the header of a container of secrets.
pub fn open_section(line: &mut LineContext<'_>) {
    let text = line.text;
    if text.len() <= MAX_LOOKAROUND
        && let Some(class) = parse_header(text).and_then(|path| classify_path(text, path))
    {
        Container::Section(Section { class, other_line_count: None, is_in_string: false }).open(line);
    }
}

/// Masks the value in `passwords.alice = "abc"`, `passwords["alice"] = "abc"` and `password[current]=abc`.
/// `closed` is the offset after `name` and its closing delimiters.
pub fn mask_qualified_member(line: &mut LineContext<'_>, name: &Name, closed: usize) {
    let text = line.text;
    let near = &text[..text.len().min(closed + MAX_LOOKAROUND)];
    let (path_end, member_name, end) = if get_byte(near, closed) == b'[' {
        let start = scan_forward(near, closed + 1, is_quote);
        let name_end = scan_forward(near, start, |byte| byte > b' ' && !is_quote(byte) && !b"[]".contains(&byte));
        let Some(end) = match_any_literal(near, scan_forward(near, name_end, is_quote), &["]"]) else { return };
        (name.range.end, start..name_end, end)
    } else if text[closed..].starts_with(b".\"") {
        let Some(key) = parse_string(near, closed + 1) else { return };
        (name.range.end, key.inner, key.end)
    } else if let Some(dot) = memchr::memrchr(b'.', &text[name.range.clone()]).map(|offset| name.range.start + offset) {
        (dot, dot + 1..name.range.end, closed)
    } else {
        return;
    };
    let separator = skip_trivia(text, end);
    let is_assigned = matches!(text[separator..], [b'=', next, ..] if !b"=>".contains(&next))
        || get_byte(text, separator) == b':' && !is_file_or_host(&text[name.range.clone()]) && {
            let before = &text[..name.range.start];
            closed > name.range.end || before.len() <= MAX_LOOKAROUND && before.trim_ascii().is_empty()
        };
    if is_assigned && let Some(class) = classify_path(text, name.range.start..path_end) {
        let member = Member { name: member_name, separator, value: skip_trivia(text, separator + 1) };
        // In a program, `credentials.region = region` copies a variable.
        let is_property = name.range.start == 0 && end == closed;
        let is_setting = is_quote(get_byte(text, member.value)) || is_property || member.value == end + 1;
        if is_setting && let Some(class) = member.classify_member_name(text, class, true) {
            member.mask_value(line, class);
        }
    }
}

impl Section {
    pub fn mask_line(mut self, line: &mut LineContext<'_>, content: Range<usize>) -> Option<Self> {
        let text = line.text;
        let was_in_string = self.is_in_string;
        let string_delimiter_count = text.windows(3).filter(|&bytes| bytes == b"\"\"\"" || bytes == b"'''").count();
        self.is_in_string ^= string_delimiter_count % 2 == 1;
        if was_in_string {
            return self.count_non_setting_line();
        }
        if parse_header(text).is_some() {
            return None;
        }
        let is_comment = b"#;".contains(&text[content.start]);
        let start = scan_forward(text, content.start, |byte| b"#; ".contains(&byte));
        let member = parse_member(text, start).filter(|member| !is_comment || text[member.separator] == b'=');
        let Some(member) = member else {
            let is_empty_setting = text[content.end - 1] == b'=';
            if is_comment || is_empty_setting {
                return Some(self);
            }
            // An unindented line that is no setting shows that this was no settings file, or that it has ended.
            let is_continuation = content.start > 0 || b"]}\"'".contains(&text[0]);
            return self.count_non_setting_line().filter(|_| is_continuation);
        };
        if !b"{[".contains(&get_byte(text, member.value)) || !is_expression(&text[member.value..]) {
            if let Some(class) = member.classify_member_name(text, self.class, true) {
                member.mask_value(line, class);
            }
        } else if !is_metadata_member(&text[member.name.clone()]) {
            bracketed::mask_container(line, self.class, start, member.value, ValueContext::default());
        }
        Some(Self { other_line_count: Some(0), ..self })
    }

    /// Returns the state after a line that is no setting, unless that ends the section.
    fn count_non_setting_line(self) -> Option<Self> {
        let count = self.other_line_count.filter(|&count| count < MAX_OTHER_LINES)?;
        Some(Self { other_line_count: Some(count + 1), ..self })
    }
}
