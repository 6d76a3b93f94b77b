//! The definitions of a file, and the parsed file that holds them.

use std::ops::{Range, RangeInclusive};

use eyes_mask::MaskedStr;
use eyes_text::FileId;
use serde::{Deserialize, Serialize};

/// What a definition defines.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// A free or nested function.
    Function,
    /// A function that is a member of a type, including constructors.
    Method,
    /// A C# property, indexer or event.
    Property,
    /// A Rust or C macro.
    Macro,
    /// A class, struct, enum, interface, trait or type alias.
    Type,
    /// A Rust `impl` block. Its name is that of the implementing type.
    Impl,
    /// A module or a namespace.
    Module,
    /// A constant, or a variable at module level.
    Variable,
    /// A heading with the text under it.
    Section,
}

impl Kind {
    /// Returns the lowercase name of the kind.
    pub fn name(self) -> &'static str {
        match self {
            Self::Function => "function",
            Self::Method => "method",
            Self::Property => "property",
            Self::Macro => "macro",
            Self::Type => "type",
            Self::Impl => "impl",
            Self::Module => "module",
            Self::Variable => "variable",
            Self::Section => "section",
        }
    }

    /// Returns whether the body consists of statements.
    pub fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Method | Self::Property | Self::Macro)
    }
}

/// A named definition. Line numbers start at 1, and byte offsets refer to the parsed text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    /// What is defined.
    pub kind: Kind,
    /// The unqualified name.
    pub name: String,
    /// The qualifier written in the definition itself, such as a Go receiver type or `Pool` in `Pool::close`.
    pub owner: Option<String>,
    /// The index of the enclosing definition, which precedes this one in the file's list.
    pub parent: Option<usize>,
    /// The first line, including the doc comment, attributes and decorators.
    pub first_line: u64,
    /// The line on which the signature starts.
    pub signature_line: u64,
    /// The last line.
    pub last_line: u64,
    /// The bytes of the signature, without attributes and body.
    pub signature: Range<usize>,
    /// The bytes of the name. For a section, those of its heading line.
    pub name_range: Range<usize>,
    /// Whether this is a C or C++ prototype, whose definition is elsewhere.
    pub is_prototype: bool,
    /// Whether this is a test, or is nested in one.
    pub is_test: bool,
}

impl Definition {
    /// Returns the line range.
    pub fn get_line_range(&self) -> RangeInclusive<u64> {
        self.first_line..=self.last_line
    }

    /// Returns the number of lines.
    pub fn get_line_count(&self) -> u64 {
        self.last_line - self.first_line + 1
    }
}

/// The text of a file with its definitions.
#[derive(Debug, Clone, Copy)]
pub struct ParsedFile<'a> {
    /// The file's index in the job's input.
    pub file: FileId,
    /// The whole masked text, with `\n` line endings.
    pub text: MaskedStr<'a>,
    /// The definitions in pre-order. It is empty for a language without a grammar.
    pub definitions: &'a [Definition],
}

impl<'a> ParsedFile<'a> {
    /// Iterates over the definitions that enclose the one at `index`, innermost first.
    pub fn iter_ancestors(self, index: usize) -> impl Iterator<Item = &'a Definition> {
        let parents =
            std::iter::successors(self.definitions[index].parent, move |index| self.definitions[*index].parent);
        parents.map(move |index| &self.definitions[index])
    }

    /// Iterates over the indices of the definitions nested at any depth in the one at `index`.
    pub fn iter_descendants(self, index: usize) -> impl Iterator<Item = usize> + 'a {
        (index + 1..self.definitions.len())
            .take_while(move |candidate| self.definitions[*candidate].parent.is_some_and(|parent| parent >= index))
    }

    /// Returns the index of the innermost definition that contains `line`.
    pub fn find_enclosing_definition(self, line: u64) -> Option<usize> {
        let last_started = self.definitions.partition_point(|definition| definition.first_line <= line).checked_sub(1);
        std::iter::successors(last_started, |index| self.definitions[*index].parent)
            .find(|index| self.definitions[*index].get_line_range().contains(&line))
    }

    /// Returns the index of the innermost definition that contains `line` and other lines.
    pub fn find_enclosing_multiline_definition(self, line: u64) -> Option<usize> {
        std::iter::successors(self.find_enclosing_definition(line), |index| self.definitions[*index].parent)
            .find(|index| self.definitions[*index].get_line_count() > 1)
    }

    /// Returns the qualifiers of the definition at `index`, outermost first: enclosing names and written owners.
    pub fn get_qualifiers(self, index: usize) -> Vec<&'a str> {
        let mut qualifiers: Vec<&str> = self.definitions[index].owner.as_deref().into_iter().collect();
        for ancestor in self.iter_ancestors(index) {
            qualifiers.push(&ancestor.name);
            qualifiers.extend(ancestor.owner.as_deref());
        }
        qualifiers.reverse();
        qualifiers
    }
}
