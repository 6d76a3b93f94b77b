//! The block mappings and lists of YAML, and notes that are laid out like them.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::members::{ContainerClass, get_scalar, is_metadata_member, parse_member};
use super::{bracketed, is_indented_at};
use crate::bytes::{get_byte, is_quote, is_word_byte, match_any_literal, skip_trivia};
use crate::rules::blocks::{measure_name_indent, opens_code_block};
use crate::rules::classification::{has_timestamp, is_expression};
use crate::rules::names::{Confidence, Name};
use crate::rules::values::{ValueContext, mask_value};
use crate::rules::{LineContext, MAX_LOOKAROUND};

/// The state inside a container that is delimited by indentation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Indented {
    class: ContainerClass,
    /// The indentation of the container's name.
    indent: usize,
    /// The offset of the name in its line, if a prefix such as a log's timestamp may precede every line.
    name_column: Option<usize>,
    /// The indentation of its direct members, once one has been read.
    member_indent: Option<usize>,
    /// The indentation of the metadata member whose nested lines are being read.
    metadata_indent: Option<usize>,
    /// The previous line was a member whose value is on this line or below.
    expects_value: bool,
}

/// Returns whether the content at `start` belongs to a name with this `indent`. A list need not be indented.
fn is_nested_under(text: &[u8], start: usize, indent: usize) -> bool {
    start > indent || start == indent && text[start..].starts_with(b"- ")
}

/// Returns whether the rest of the line from `value` leaves the value to the lines below: nothing, a comment, an anchor, a
/// tag, the header of a block scalar, or the `Array` that PHP prints.
pub fn is_block_header(text: &[u8], value: usize) -> bool {
    let is_header = match &text[value..] {
        [] | [b'#', b' ', ..] | [b'|' | b'>'] | [b'|' | b'>', b'-' | b'+'] | b"!!map" | b"!!seq" | b"Array" => true,
        [b'&', anchor @ ..] => anchor.len() <= 64 && anchor.iter().copied().all(is_word_byte),
        _ => false,
    };
    is_header && text.len() - value <= MAX_LOOKAROUND && !opens_code_block(text)
}

impl Indented {
    pub fn from_name(text: &[u8], name: &Name) -> Self {
        let container = Self::new(ContainerClass::from_name(text, name), measure_name_indent(text));
        let prefix = &text[..name.range.start];
        let has_prefix = prefix.ends_with(b" ") && (has_timestamp(prefix) || prefix.trim_ascii_end().ends_with(b"|"));
        Self { name_column: has_prefix.then_some(name.range.start), ..container }
    }

    pub fn new(class: ContainerClass, indent: usize) -> Self {
        Self { class, indent, name_column: None, member_indent: None, metadata_indent: None, expects_value: false }
    }

    pub fn mask_line(mut self, line: &mut LineContext<'_>, content: Range<usize>) -> Option<Self> {
        let text = line.text;
        let context = ValueContext::CONFIG;
        let prefix_end = self.name_column.filter(|&column| column < content.end && is_indented_at(text, column));
        let content = prefix_end.map_or(content.start, |end| skip_trivia(text, end)).min(content.end - 1)..content.end;
        if self.member_indent.is_none() && matches!(text[content.clone()], [b'{' | b'['] | [b'{' | b'[', b'"', ..]) {
            let is_value = content.start > self.indent || content.len() == 1;
            if is_value {
                bracketed::mask_container(line, self.class, content.start, content.start, context);
            }
            return None;
        }
        if text[content.start] == b'#' && content.start <= self.indent {
            return Some(self);
        }
        if !is_nested_under(text, content.start, self.indent) {
            return None;
        }
        let is_direct = *self.member_indent.get_or_insert(content.start) >= content.start;
        let expects_value = std::mem::take(&mut self.expects_value);
        self.metadata_indent = self.metadata_indent.filter(|&indent| is_nested_under(text, content.start, indent));
        let max_confidence = if self.metadata_indent.is_some() { Confidence::Weak } else { Confidence::Certain };

        // In a list that is indented by four, the dash resembles the marker of a diff.
        let is_wide_item = text[0] == b'-' && content.start == "-   ".len();
        let item = match_any_literal(text, content.start, &["- "]).or(is_wide_item.then_some(content.start));
        let start = skip_trivia(text, item.unwrap_or(content.start));
        let member = parse_member(text, start)
            .filter(|member| text[member.separator] == b':' || text[start] == b'[' || item.is_some());
        let value = member.as_ref().map_or(start, |member| member.value);
        let is_metadata = member.as_ref().is_some_and(|member| is_metadata_member(&text[member.name.clone()]));
        if is_metadata {
            self.metadata_indent = self.metadata_indent.or(Some(start));
        }
        if b"{[".contains(&get_byte(text, value)) && is_expression(&text[value..]) {
            if self.metadata_indent.is_none() {
                bracketed::mask_container(line, self.class, start, value, context);
            }
        } else if let Some(member) = member {
            self.expects_value = value == text.len();
            let class = member.classify_member_name(text, self.class, is_direct && item.is_none());
            match class.map(|class| class.cap_confidence(max_confidence)) {
                Some(class) if prefix_end.is_some() => mask_value(line, value, class, context),
                Some(class) => member.mask_value(line, class),
                None => {}
            }
        } else if item.is_some() || expects_value && is_scalar(&text[content]) {
            let class = self.class.classify_item(get_scalar(text, start), is_direct);
            mask_value(line, start, class.cap_confidence(max_confidence), context);
        }
        Some(self)
    }
}

/// Returns whether `content` is one string or word, rather than a statement of a program.
fn is_scalar(content: &[u8]) -> bool {
    is_quote(content[0]) || !content.iter().any(|byte| b" (".contains(byte))
}
