//! Visual separation between text that has no white space in the source: at the edges of boxes and around images.

use html5ever::tokenizer::Tag;

use super::css::{ClassRules, Display, Style};
use super::tokenizer::get_attribute;

/// The separation at an element's edge, from the weakest to the strongest.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Separation {
    #[default]
    Nothing,
    /// Separates only a digit from a digit.
    Digits,
    /// Separates a digit from an adjacent letter or digit, such as a linked line number from its code.
    Link,
    Words,
    Lines,
}

impl Separation {
    /// Returns the separation at both edges of the element `tag`.
    pub fn from_element(tag: &Tag, style: &Style) -> Separation {
        match style.display {
            _ if style.is_out_of_flow => Separation::Words,
            Some(Display::Block | Display::Flex) => Separation::Lines,
            Some(Display::InlineBox | Display::InlineFlex) => Separation::Words,
            _ if is_media_element(&tag.name) => Separation::Words,
            _ if &*tag.name == "a" && get_attribute(tag, "href").is_some() => Separation::Link,
            _ => Separation::Nothing,
        }
    }

    /// Whether a space belongs between two pieces of text.
    pub fn needs_space(self, before: &str, after: &str) -> bool {
        let mut earlier = before.chars().rev();
        let Some((last, next)) = earlier.next().zip(after.chars().next()) else { return false };
        match self {
            Separation::Nothing | Separation::Lines => false,
            Separation::Digits => last.is_numeric() && next.is_numeric(),
            Separation::Link => {
                [last, next].iter().all(char::is_ascii_alphanumeric) && (last.is_numeric() || next.is_numeric())
            }
            Separation::Words => {
                let is_drop_cap = last.is_uppercase() && earlier.next().is_none() && next.is_lowercase();
                let opens = last.is_whitespace() || "([{“‘$€£¥".contains(last);
                let closes = next.is_whitespace() || ".,;:!?)]}”’%".contains(next);
                !is_drop_cap && !opens && !closes
            }
        }
    }
}

/// Whether an element is a standalone item, such as a badge, rather than a formatting run. The formatting of a run is
/// given by its `style` attribute or by a parsed class rule.
pub fn is_item(tag: &Tag, classes: &ClassRules, is_in_item: bool) -> bool {
    match &*tag.name {
        "time" | "data" | "kbd" | "output" => true,
        "span" if tag.attrs.is_empty() => is_in_item,
        name => {
            get_attribute(tag, "style").is_none()
                && classes.has_unknown_class(name, get_attribute(tag, "class").unwrap_or_default())
        }
    }
}

fn is_media_element(name: &str) -> bool {
    matches!(name, "img" | "image" | "svg" | "canvas" | "video" | "audio" | "iframe" | "embed" | "meter" | "progress")
}
