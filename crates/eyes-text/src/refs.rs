//! Refs: how lines are named in requests, answers and replies (`L3`, `L3-L6`, `app.log:L8`).

use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::FileId;

/// Phrases with which a model rejects a label that it mentions.
pub const DECLINES: [&str; 4] = ["not relevant", "irrelevant", "not related", "unrelated"];

const DASHES: [&str; 9] = ["-", "–", "—", "..", "~", "〜", "～", "至", "から"];
const RANGE_WORDS: [&str; 3] = ["to ", "through ", "bis "];
/// The Markdown and list characters that may enclose a label.
const MARKUP: [char; 4] = ['*', '`', '[', ']'];

/// One line of one of a job's files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LineId {
    pub file: FileId,
    pub line: u64,
}

/// An inclusive run of lines in one file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Ref {
    pub file: FileId,
    pub first: u64,
    pub last: u64,
}

impl From<LineId> for Ref {
    fn from(at: LineId) -> Self {
        Self { file: at.file, first: at.line, last: at.line }
    }
}

/// A ref as parsed from text, before validation. `last` may be below `first`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FoundRef {
    /// The byte range of the ref, including its file name if that is known.
    pub span: Range<usize>,
    /// `None` when the name is unknown, or is missing and there are several files.
    pub file: Option<FileId>,
    /// Whether a file name, known or not, precedes it.
    pub named: bool,
    pub first: u64,
    pub last: u64,
}

impl FoundRef {
    /// Returns the range, or `None` if its file is unknown or its ends are reversed.
    pub fn to_ref(&self) -> Option<Ref> {
        self.file.filter(|_| self.first <= self.last).map(|file| Ref { file, first: self.first, last: self.last })
    }
}

/// The short, distinct names of a job's files.
#[derive(Debug, Clone, Default)]
pub struct FileNames {
    names: Vec<String>,
    by_name: HashMap<String, FileId>,
    longest: usize,
}

impl FileNames {
    /// Assigns file ids to `names` in order.
    pub fn new<S: Into<String>>(names: impl IntoIterator<Item = S>) -> Self {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        let by_name = names.iter().cloned().zip(FileId::iter_file_range(names.len())).collect();
        let longest = names.iter().map(String::len).max().unwrap_or(0);
        Self { names, by_name, longest }
    }

    /// Returns the number of files.
    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// Returns whether there is no file.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// Returns the name of `file`.
    pub fn get_name(&self, file: FileId) -> &str {
        &self.names[file]
    }

    /// Returns the file whose name is exactly `name`.
    pub fn find_file(&self, name: &str) -> Option<FileId> {
        self.by_name.get(name).copied()
    }

    /// `L3` or `L3-L6`, with the file's name in front when there are several.
    pub fn format_label(&self, lines: impl Into<Ref>) -> String {
        let Ref { file, first, last } = lines.into();
        let (name, colon) = if self.len() > 1 { (self.get_name(file), ":") } else { ("", "") };
        if first == last { format!("{name}{colon}L{first}") } else { format!("{name}{colon}L{first}-L{last}") }
    }

    /// Every ref in `text`, in order.
    pub fn find_refs(&self, text: &str) -> Vec<FoundRef> {
        let labelled = self.parse_refs_at(text, memchr::memchr_iter(b'L', text.as_bytes()).map(|at| (at, at + 1)));
        if !labelled.is_empty() {
            return labelled;
        }
        // In a sentence, `line 3` may be a quote from a traceback.
        let starts = [0].into_iter().chain(text.match_indices(['(', '[']).map(|(at, _)| at + 1));
        self.parse_refs_at(text, starts.filter_map(|at| Some((at, text.len() - strip_line_word(&text[at..])?.len()))))
    }

    /// The refs at `positions`, each given as its start and the start of its number.
    fn parse_refs_at(&self, text: &str, positions: impl Iterator<Item = (usize, usize)>) -> Vec<FoundRef> {
        let mut found: Vec<FoundRef> = Vec::new();
        for (at, digits) in positions {
            let inside_last = found.last().is_some_and(|last| at < last.span.end);
            if inside_last || text[..at].ends_with(is_word_character) {
                continue;
            }
            let Some((first, rest)) = parse_number(&text[digits..]) else { continue };
            let (name_start, file) = self.find_file_name_before(&text[..at]);
            let named = name_start < at || text[..at].ends_with(':');
            let (last, mut rest) = parse_range_end(rest, &text[name_start..at]).unwrap_or((first, rest));
            if rest.starts_with(is_word_character) {
                continue;
            }
            let file = file.or_else(|| self.find_file(parse_parenthesized_name(rest)?).filter(|_| !named));
            found.push(FoundRef { span: name_start..text.len() - rest.len(), file, named, first, last });
            while let Some((start, (first, last), after)) = parse_next_list_item(rest) {
                let span = text.len() - start.len()..text.len() - after.len();
                found.push(FoundRef { span, file, named, first, last });
                rest = after;
            }
        }
        found
    }

    /// Where the file name that ends `before` starts, and which file it is. Names may hold spaces, so the longest wins.
    fn find_file_name_before(&self, before: &str) -> (usize, Option<FileId>) {
        let only_file = (self.len() == 1).then_some(FileId::FIRST);
        let unmarked = before.trim_end_matches([' ', '*', '`']).strip_suffix([':', '：']);
        let Some(before_colon) = unmarked.map(|name| name.trim_end_matches(['*', '`'])) else {
            return (before.len(), only_file);
        };
        let is_of_another = || before.ends_with(':') && self.refers_to_unknown_file(before_colon);
        (before_colon.len().saturating_sub(self.longest)..before_colon.len())
            .filter(|&start| {
                before_colon.is_char_boundary(start) && !before_colon[..start].ends_with(is_word_character)
            })
            .find_map(|start| Some((start, Some(self.find_file(&before_colon[start..])?))))
            .unwrap_or((before.len(), only_file.filter(|_| !is_of_another())))
    }

    /// `Lines:L3` is a label with a remark in front, but `other.log:L3` is not about the only file.
    fn refers_to_unknown_file(&self, before_colon: &str) -> bool {
        let word = before_colon.rsplit([' ', '(', '/']).next().unwrap_or_default();
        word.contains('.') && !self.names.iter().any(|name| name.ends_with(word))
    }
}

fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn parse_number(text: &str) -> Option<(u64, &str)> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    Some((text[..digits].parse().ok()?, &text[digits..]))
}

/// Returns the location or file name in parentheses directly after a label.
fn parse_parenthesized_name(text: &str) -> Option<&str> {
    let inner = text.strip_prefix(" (")?;
    Some(&inner[..inner[..inner.floor_char_boundary(200)].find(')')?])
}

fn strip_line_word(text: &str) -> Option<&str> {
    ["line ", "lines ", "Line ", "Lines "].iter().find_map(|word| text.strip_prefix(word))
}

/// The second half of `L3-L6`, `L3-6`, `**L3** to **L6**`, `L3 (p.1)-L6` or `a:L3-a:L6`.
fn parse_range_end<'a>(text: &'a str, name: &str) -> Option<(u64, &'a str)> {
    let after_location = parse_parenthesized_name(text).map_or(text, |location| &text[location.len() + 3..]);
    let joined = after_location.trim_start_matches(MARKUP).trim_start_matches(' ');
    let end = DASHES.iter().chain(&RANGE_WORDS).find_map(|separator| joined.strip_prefix(separator))?;
    let end = end.trim_start_matches(' ').trim_start_matches(MARKUP);
    let labelled = end.strip_prefix(name).unwrap_or(end).strip_prefix('L');
    // `L3 - 6 retries` is a ref and a remark.
    parse_number(labelled.or((text.len() - end.len() == 1).then_some(end))?)
}

/// The `5` of `L3, 5, 7` or `L3 and line 5`: the text from it on, its lines, and the text after it.
fn parse_next_list_item(text: &str) -> Option<(&str, (u64, u64), &str)> {
    let start = [", and ", " and ", ", "].iter().find_map(|separator| text.strip_prefix(separator))?;
    let after_word = strip_line_word(start);
    let (first, rest) = parse_number(after_word.unwrap_or(start))?;
    let (last, rest) = parse_range_end(rest, "").unwrap_or((first, rest));
    // `L3, 30 s` is a ref and a remark.
    let ends_item = ["", "."].contains(&rest) || [", ", ")", "]", " and "].iter().any(|end| rest.starts_with(end));
    (ends_item || after_word.is_some()).then_some((start, (first, last), rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_refs(names: &[&str], text: &str, expected: &[&str]) {
        let names = FileNames::new(names.iter().copied());
        let label = |found: &FoundRef| found.to_ref().map_or("?".into(), |lines| names.format_label(lines));
        assert_eq!(names.find_refs(text).iter().map(label).collect::<Vec<_>>(), expected, "{text}");
    }

    #[test]
    fn parses_ref_syntax_variants() {
        assert_refs(&["a"], "L3-L6, L8 (L10–L12) L1-2 L4 - 6 retries", &["L3-L6", "L8", "L10-L12", "L1-L2", "L4"]);
        assert_refs(&["x/a.log"], "Lines:L1 a.log:L2 other.log:L3", &["L1", "L2", "?"]);
        for range in
            ["L3 (p.1)-L5 (p.1)", "L3 to L5", "**L3**-**L5**", "[L3]-[L5]", "L3〜L5", "Lines 3-5", "a (line 3-5)"]
        {
            assert_refs(&["a"], range, &["L3-L5"]);
        }
        assert_refs(&["a"], "L3, 5, 7-8 and line 9 say so; L1, 30 s, 1,200", &["L3", "L5", "L7-L8", "L9", "L1"]);
        assert_refs(&["a"], "SyntaxError (line 42) in a.py, line 7 (L3)", &["L3"]);
        assert_refs(&["a", "b"], "a:L1 b: L2 **b**：L3 L4 (b), L5", &["a:L1", "b:L2", "b:L3", "b:L4", "?"]);
        assert_refs(&["a"], "URL3 L3x L Lx L9-L2", &["?"]);
        assert_refs(
            &["a.log", "my a.log"],
            "my a.log:L3 a.log:L4-a.log:L5 b:L1 L2",
            &["my a.log:L3", "a.log:L4-L5", "?", "?"],
        );
    }
}
