//! Collects what the visible text of a page omits, so that grep can search it.

use std::borrow::Cow;

use foldhash::HashSet;
use html5ever::tokenizer::Tag;

use super::tokenizer::get_attribute;

const BASE64_MARKER: &str = ";base64,";

/// The markup of one page, as lines.
#[derive(Default)]
pub struct MarkupCollector {
    lines: String,
    seen_tags: HashSet<String>,
}

impl MarkupCollector {
    /// Adds `tag` as one line, unless it has no attributes or an identical tag has been added.
    pub fn add_tag(&mut self, tag: &Tag) {
        if tag.attrs.is_empty() {
            return;
        }
        let is_password = get_attribute(tag, "type").is_some_and(|kind| kind.eq_ignore_ascii_case("password"));
        let mut line = ["<", &tag.name].concat();
        for attribute in tag.attrs.iter().filter(|attribute| !is_password || &*attribute.name.local != "value") {
            line.extend([" ", &attribute.name.local, "=\"", &attribute.value, "\""]);
        }
        line.push('>');
        if !self.seen_tags.contains(&line) {
            self.end_line();
            self.lines.extend(
                line.split(['\n', '\r'])
                    .enumerate()
                    .flat_map(|(index, part)| [if index == 0 { "" } else { " " }, part]),
            );
            self.end_line();
            self.seen_tags.insert(line);
        }
    }

    /// Adds the comment `text`.
    pub fn add_comment(&mut self, text: &str) {
        if text.contains(char::is_alphanumeric) {
            self.end_line();
            self.lines.extend(["<!--", text, "-->\n"]);
        }
    }

    /// Appends the `text` of a script, a style sheet or a hidden element to the current line.
    pub fn add_text(&mut self, text: &str) {
        self.lines.push_str(text);
    }

    /// Ends the current line.
    pub fn end_line(&mut self) {
        if !self.lines.ends_with('\n') {
            self.lines.push('\n');
        }
    }

    /// Returns the lines, without embedded binary data.
    pub fn finish(self) -> String {
        match elide_data_uris(&self.lines) {
            Cow::Owned(elided) => elided,
            Cow::Borrowed(_) => self.lines,
        }
    }
}

/// Replaces the payload of each base64 `data:` URI in `text` with an ellipsis.
pub fn elide_data_uris(text: &str) -> Cow<'_, str> {
    if !text.contains(BASE64_MARKER) {
        return Cow::Borrowed(text);
    }
    let mut pieces = text.split(BASE64_MARKER);
    let mut elided = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest =
            piece.trim_start_matches(|character: char| character.is_ascii_alphanumeric() || "+/=".contains(character));
        elided.extend([BASE64_MARKER, if rest.len() < piece.len() { "…" } else { "" }, rest]);
    }
    Cow::Owned(elided)
}
