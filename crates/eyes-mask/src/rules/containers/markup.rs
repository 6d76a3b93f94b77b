//! XML elements whose child elements hold secrets: `<passwords><alice>abc</alice></passwords>`.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::members::ContainerClass;
use super::{Container, has_scan_quota};
use crate::bytes::{get_byte, is_word_byte, scan_forward, skip_trivia, slice_from};
use crate::rules::names::{Confidence, Name};
use crate::rules::{LineContext, MAX_LOOKAROUND, pairs};

/// The state inside an element.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Markup {
    class: ContainerClass,
    /// The number of open elements.
    depth: usize,
    /// The indentation of the line of the start tag.
    indent: usize,
}

/// Masks the children of the element whose start tag has `name`, if no text follows the tag.
pub fn mask_element(line: &mut LineContext<'_>, name: &Name) {
    let text = line.text;
    if name.class.confidence < Confidence::Possible {
        return;
    }
    let Some(content) = find_tag_end(text, name.range.end) else { return };
    let next = skip_trivia(text, content);
    let indent = skip_trivia(text, 0);
    // A usage text ends with `<password>`, and a generic type has no child element.
    let has_children = get_byte(text, next) == b'<' || next == text.len() && indent + 1 == name.range.start;
    if has_children && text[content - 2] != b'/' && has_scan_quota(line) {
        let container = Markup { class: ContainerClass::from_name(text, name), depth: 1, indent };
        if let Some(container) = container.scan_children(line, next).filter(|_| next == text.len()) {
            Container::Markup(container).open(line);
        }
    }
}

/// Returns the offset after the `>` of the tag that contains `at`.
fn find_tag_end(text: &[u8], at: usize) -> Option<usize> {
    memchr::memchr(b'>', slice_from(text, at, 4 * MAX_LOOKAROUND)).map(|offset| at + offset + 1)
}

impl Markup {
    pub fn mask_line(self, line: &mut LineContext<'_>, content: Range<usize>) -> Option<Self> {
        let is_inside = content.start > self.indent || line.text[content.start] == b'<';
        is_inside.then(|| self.scan_children(line, content.start))?
    }

    /// Masks the text of the elements from `start`, and returns the container if it is open at the end of the line.
    fn scan_children(mut self, line: &mut LineContext<'_>, start: usize) -> Option<Self> {
        let text = line.text;
        let mut at = start;
        while self.depth > 0
            && let Some(name_start) = memchr::memchr(b'<', &text[at..]).map(|offset| at + offset + 1)
            && let Some(content) = find_tag_end(text, name_start)
        {
            at = content;
            if text[name_start] == b'/' {
                self.depth -= 1;
            } else if text[name_start].is_ascii_alphabetic() && text[content - 2] != b'/' {
                let name = &text[name_start..scan_forward(text, name_start, |byte| is_word_byte(byte) || byte == b':')];
                let rest = slice_from(text, content, MAX_LOOKAROUND);
                let value = &rest[..scan_forward(rest, 0, |byte| byte != b'<')];
                if let Some(class) = self.class.classify_member(name, value, self.depth == 1) {
                    pairs::mask_element(line, content, class);
                }
                self.depth += 1;
            }
        }
        line.progress.container_byte_count += if self.depth > 0 { text.len() } else { at } - start;
        (self.depth > 0).then_some(self)
    }
}
