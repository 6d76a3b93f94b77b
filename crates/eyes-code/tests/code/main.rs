//! Tests of parsing, symbol lookup, outlines and search, through the public API.

mod definitions;
mod search;
mod sections;

use eyes_code::{Definition, FileKind, ParsedFile, parse_definitions};
use eyes_mask::{Masked, Masker};
use eyes_text::FileId;

/// A masked and parsed file.
struct Fixture {
    text: Masked,
    definitions: Vec<Definition>,
}

impl Fixture {
    fn new(path: &str, text: &str) -> Self {
        let text = Masker::new(&[7; 32], &[], &[]).unwrap().mask(text);
        let language = FileKind::from_path(path).and_then(FileKind::language);
        let definitions = language.map(|language| parse_definitions(language, &text).unwrap()).unwrap_or_default();
        Self { text, definitions }
    }

    fn as_parsed(&self, file: FileId) -> ParsedFile<'_> {
        ParsedFile { file, text: self.text.as_masked_str(), definitions: &self.definitions }
    }

    /// Returns the first and last line of each definition that `name` selects.
    fn find_ranges(&self, name: &str) -> Vec<(u64, u64)> {
        let indices = eyes_code::SymbolPath::new(name).find_best_definitions(self.as_parsed(FileId::FIRST));
        indices.into_iter().map(|index| self.definitions[index].get_line_range().into_inner()).collect()
    }

    fn format_outline(&self) -> String {
        Masked::join(eyes_code::build_outline(self.as_parsed(FileId::FIRST), &eyes_text::LineSet::all()), "\n")
            .into_string()
    }
}
