//! The properties of an input file that affect passage ranking.

use eyes_text::Heading;

use crate::category::Category;

/// The factor applied to the score of secondary text that the task does not request.
pub const DEMOTED_WEIGHT: f32 = 0.5;

/// The metadata of one input file.
#[derive(Debug, Clone, Copy, Default)]
pub struct FileMetadata<'a> {
    /// The file's relative path.
    pub name: &'a str,
    /// The file's headings in line order. If it is empty, lines of plain text that start with `#` are headings.
    pub headings: &'a [Heading],
    /// The tokens that a line's label adds to each line of a reply.
    pub label_tokens: usize,
}

/// How the lines of a file relate to each other.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Syntax {
    /// Prose with `#` headings.
    Markdown,
    /// Sentences that may wrap across lines.
    Prose,
    /// Independent lines.
    Data,
}

impl FileMetadata<'_> {
    pub(super) fn detect_syntax(&self) -> Syntax {
        let extension = self.name.rsplit_once('.').map_or(String::new(), |(_, extension)| extension.to_lowercase());
        match extension.as_str() {
            "" | "md" | "markdown" | "mdx" | "txt" => Syntax::Markdown,
            "log" | "csv" | "tsv" | "xlsx" | "ods" | "json" | "jsonl" | "ndjson" | "yaml" | "yml" | "toml" | "ini"
            | "xml" | "lock" | "css" | "sql" => Syntax::Data,
            _ => Syntax::Prose,
        }
    }

    pub(super) fn detect_category(&self) -> Option<Category> {
        Category::from_path(self.name, false)
    }

    /// Returns the level of the heading at `line_number`, whose content is `text`, or `None` if it is not a heading.
    pub(super) fn get_heading_level(&self, syntax: Syntax, line_number: u64, text: &str) -> Option<u8> {
        if !self.headings.is_empty() {
            let index = self.headings.binary_search_by_key(&line_number, |heading| heading.line).ok()?;
            return Some(self.headings[index].level);
        }
        let level = text.bytes().take_while(|byte| *byte == b'#').count();
        (syntax == Syntax::Markdown && (1..=6).contains(&level) && text[level..].starts_with(' '))
            .then_some(level as u8)
    }
}
