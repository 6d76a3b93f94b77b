//! Objects, mappings and lists under a secret-like name, whose members are secrets whatever they are called.
//!
//! `members` decides which members are secrets. Each other module reads one syntax, and its state carries an open
//! container to the next line.

mod bracketed;
mod indented;
mod markup;
mod members;
mod sections;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use self::bracketed::Bracketed;
use self::indented::Indented;
use self::markup::Markup;
use self::members::ContainerClass;
pub use self::members::parse_member;
use self::sections::Section;
use super::LineContext;
use super::blocks::OpenConstruct;
use super::names::{Name, NameClass};
use super::values::{ValueContext, mask_value};
use crate::bytes::{get_byte, get_previous_byte, skip_trivia, slice_from};
use crate::finding::SecretKind;

/// The number of containers in a line that may contain the same byte. It keeps time linear.
const MAX_SCANS_PER_BYTE: usize = 8;

/// A container that is open after a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Container {
    Bracketed(Bracketed),
    Indented(Indented),
    Markup(Markup),
    Section(Section),
}

impl Container {
    /// Masks the members on the line, and returns the container if it remains open.
    pub(super) fn mask_line(self, line: &mut LineContext<'_>, content: Range<usize>) -> Option<Self> {
        match self {
            Self::Bracketed(container) => container.mask_line(line, content).map(Self::Bracketed),
            Self::Indented(container) => container.mask_line(line, content).map(Self::Indented),
            Self::Markup(container) => container.mask_line(line, content).map(Self::Markup),
            Self::Section(container) => container.mask_line(line, content).map(Self::Section),
        }
    }

    fn open(self, line: &mut LineContext<'_>) {
        line.push_open_construct(OpenConstruct::Container(self));
    }
}

/// Masks the members of the container that starts at `value` or below it, if the value of `name` is one.
pub fn mask_container_value(line: &mut LineContext<'_>, name: &Name, value: usize, context: ValueContext) {
    let text = line.text;
    if let Some(opener) = bracketed::match_opener(text, name, value) {
        bracketed::mask_container(line, ContainerClass::from_name(text, name), name.range.start, opener, context);
    } else if indented::is_block_header(text, value) {
        Container::Indented(Indented::from_name(text, name)).open(line);
    } else if name.is_plural && name.class.kind == SecretKind::Password && context.is_variable && context.starts_line {
        // `PASSWORDS=alice:abc,bob:def`
        if !get_byte(text, value).is_ascii_digit() {
            mask_value(line, value, ContainerClass::from_name(text, name).get_default_class(true), context);
        }
    }
}

/// Masks the members of the object at `value`, if there is one. It is the `value` field of a secret of this `class`.
pub fn mask_field_object(line: &mut LineContext<'_>, class: NameClass, value: usize) {
    if get_byte(line.text, value) == b'{' {
        let class = ContainerClass::from_value_class(class);
        bracketed::mask_container(line, class, value, value, ValueContext::default());
    }
}

/// Opens the `stringData` of a Kubernetes secret.
pub fn open_secret_data(line: &mut LineContext<'_>, indent: usize) {
    Container::Indented(Indented::new(ContainerClass::SECRET_DATA, indent)).open(line);
}

/// Masks the members of the JSON object after `label`, which is the `stringData` of a Kubernetes secret.
pub fn mask_secret_data(line: &mut LineContext<'_>, label: Range<usize>) {
    let opener = skip_trivia(line.text, label.end);
    if get_byte(line.text, opener) == b'{' {
        bracketed::mask_container(line, ContainerClass::SECRET_DATA, label.start + 1, opener, ValueContext::default());
    }
}

/// Masks the members of the element, section or path that `name` names, if it names one. `closed` is the offset after
/// the name and its closing delimiters.
pub fn mask_named_container(line: &mut LineContext<'_>, name: &Name, closed: usize) {
    let text = line.text;
    if b"[.=:".contains(&get_byte(text, skip_trivia(text, closed))) {
        sections::mask_qualified_member(line, name, closed);
    }
    if get_previous_byte(text, name.range.start) == b'<' {
        markup::mask_element(line, name);
    } else if get_byte(text, skip_trivia(slice_from(text, 0, 64), 0)) == b'[' {
        sections::open_section(line);
    }
}

/// Returns whether the line is indented deeper than a name at `name_column`, behind a prefix such as a log's timestamp.
fn is_indented_at(text: &[u8], name_column: usize) -> bool {
    text.get(name_column..name_column + 2) == Some(b"  ")
}

/// Returns whether another container may be scanned in this line.
fn has_scan_quota(line: &LineContext<'_>) -> bool {
    line.progress.container_byte_count <= MAX_SCANS_PER_BYTE * line.text.len()
}
