//! Partitioning of a file into the units that are ranked: definitions, and passages for the lines outside them.

use std::ops::Range;

use eyes_text::{measure_indentation, split_lines};

use crate::definition::{Definition, Kind, ParsedFile};
use crate::lexical::{LineKind, classify_lines, find_declared_name};

/// A function nested in a function of at most this many lines is ranked as part of it.
const MAX_UNDIVIDED_LINES: u64 = 100;
const MAX_PASSAGE_LINES: usize = 60;

/// A definition or a passage. Line numbers start at 1.
#[derive(Debug, Clone)]
pub struct Unit {
    /// The index of the definition, or `None` for a passage.
    pub definition: Option<usize>,
    pub first_line: u64,
    /// The line of the signature. For a passage, its first line that is not a comment.
    pub signature_line: u64,
    pub last_line: u64,
}

impl Unit {
    /// Returns the unit of the definition at `index`.
    pub fn from_definition(file: ParsedFile<'_>, index: usize) -> Self {
        let Definition { first_line, signature_line, last_line, .. } = file.definitions[index];
        Self { definition: Some(index), first_line, signature_line, last_line }
    }
}

/// A parsed file, split into lines and units.
pub struct PartitionedFile<'a> {
    pub parsed: ParsedFile<'a>,
    pub units: Vec<Unit>,
    /// For each line, the index of the innermost unit that contains it.
    pub unit_by_line: Vec<Option<usize>>,
    line_ranges: Vec<Range<usize>>,
    line_kinds: Vec<LineKind>,
}

impl<'a> PartitionedFile<'a> {
    pub fn new(parsed: ParsedFile<'a>) -> Self {
        let mut start = 0;
        let line_ranges = split_lines(parsed.text.as_str()).map(|line| {
            start += line.len() + 1;
            start - line.len() - 1..start - 1
        });
        let line_ranges: Vec<_> = line_ranges.collect();
        let line_kinds = classify_lines(&parsed.text);
        let mut file =
            Self { parsed, units: Vec::new(), unit_by_line: vec![None; line_ranges.len()], line_ranges, line_kinds };
        for index in (0..parsed.definitions.len()).filter(|index| is_ranked(parsed, *index)) {
            file.add_unit(Unit::from_definition(parsed, index));
        }
        file.add_passages();
        file
    }

    /// Returns the number of lines in the file.
    pub fn get_line_count(&self) -> u64 {
        self.line_ranges.len() as u64
    }

    /// Returns the byte range of line `number`, without its line ending.
    pub fn get_line_range(&self, number: u64) -> Range<usize> {
        self.line_ranges[number as usize - 1].clone()
    }

    /// Returns the text of line `number`, counted from 1.
    pub fn get_line(&self, number: u64) -> &'a str {
        &self.parsed.text.as_str()[self.get_line_range(number)]
    }

    /// Returns the kind of line `number`, counted from 1.
    pub fn get_line_kind(&self, number: u64) -> LineKind {
        self.line_kinds[number as usize - 1]
    }

    /// Returns the name of `unit`. That of a passage is whatever its signature line appears to declare.
    pub fn get_name(&self, unit: &Unit) -> Option<&'a str> {
        if let Some(index) = unit.definition {
            return Some(&self.parsed.definitions[index].name);
        }
        let line = self.get_line(unit.signature_line);
        let is_declaration =
            self.parsed.definitions.is_empty() && self.get_line_kind(unit.signature_line) == LineKind::Code;
        find_declared_name(line).filter(|_| is_declaration).map(|range| &line[range])
    }

    /// Returns whether `unit` is a function or a passage, as opposed to a type or a variable.
    pub fn is_callable(&self, unit: &Unit) -> bool {
        unit.definition.is_none_or(|index| self.parsed.definitions[index].kind.is_callable())
    }

    fn add_unit(&mut self, unit: Unit) {
        self.unit_by_line[unit.first_line as usize - 1..unit.last_line as usize].fill(Some(self.units.len()));
        self.units.push(unit);
    }

    fn add_passages(&mut self) {
        let mut first_line = 1;
        while first_line <= self.get_line_count() {
            if self.is_assigned(first_line) || self.get_line(first_line).trim_ascii().is_empty() {
                first_line += 1;
                continue;
            }
            let passage = self.find_passage(first_line);
            first_line = passage.last_line + 1;
            self.add_unit(passage);
        }
    }

    fn is_assigned(&self, line: u64) -> bool {
        self.unit_by_line[line as usize - 1].is_some()
    }

    /// Returns the passage that starts at `first_line`. It ends before a paragraph that is not indented further, or
    /// that declares a name, so that it is usually one definition in a language without a grammar.
    fn find_passage(&self, first_line: u64) -> Unit {
        let indentation = measure_indentation(self.get_line(first_line));
        let mut signature_line = None;
        let mut last_line = first_line;
        for number in (first_line..=self.get_line_count()).take(MAX_PASSAGE_LINES) {
            let line = self.get_line(number);
            let kind = self.get_line_kind(number);
            let starts_paragraph = number > last_line + 1 && kind != LineKind::Blank;
            let is_boundary =
                starts_paragraph && (measure_indentation(line) <= indentation || self.starts_function(number));
            if self.is_assigned(number) || is_boundary {
                break;
            }
            if kind != LineKind::Blank {
                last_line = number;
            }
            if kind != LineKind::Blank && !self.is_preamble(number) {
                signature_line.get_or_insert(number);
            }
        }
        Unit { definition: None, first_line, signature_line: signature_line.unwrap_or(first_line), last_line }
    }

    /// Returns whether the first code line from `number` on appears to declare a name.
    fn starts_function(&self, number: u64) -> bool {
        let mut numbers = (number..=self.get_line_count()).take(MAX_PASSAGE_LINES);
        let code_line = numbers.find(|number| !self.is_preamble(*number));
        code_line.is_some_and(|number| find_declared_name(self.get_line(number)).is_some())
    }

    /// Returns whether line `number` is a comment or an annotation.
    fn is_preamble(&self, number: u64) -> bool {
        self.get_line_kind(number) == LineKind::Comment || self.get_line(number).trim_ascii_start().starts_with('@')
    }
}

/// Returns whether a definition is a unit of its own. Containers without behaviour and small closures are not.
fn is_ranked(file: ParsedFile<'_>, index: usize) -> bool {
    !matches!(file.definitions[index].kind, Kind::Impl | Kind::Module)
        && file
            .iter_ancestors(index)
            .all(|outer| !outer.kind.is_callable() || outer.get_line_count() > MAX_UNDIVIDED_LINES)
}
