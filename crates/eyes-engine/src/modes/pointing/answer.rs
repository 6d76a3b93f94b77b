//! Validates an answer of line labels against the chunk that the model was shown.
//!
//! A line of the answer selects the labels with which it starts. They can be followed by a quote, which is compared with
//! the source, or by a separate remark. A label inside a sentence selects nothing.

use eyes_check::{NOT_IN_INPUT, is_nothing_found_answer};
use eyes_mask::{Masked, MaskedStr, masked};
use eyes_source::Input;
use eyes_text::{DECLINES, FileId, FoundRef, LineId, Ref, Selection};

use crate::formatting::truncate_line;
use crate::output::CheckItem;
use crate::scheduler::{Chunk, Validation};

const NOT_SHOWN: &str = "not among the lines that the model was shown";
const MAX_SOURCE_QUOTE_BYTES: usize = 160;
/// The characters that separate a list of labels from a remark.
const REMARK_MARKS: [char; 8] = [':', '|', '-', '–', '—', '(', '#', '"'];

/// The lines that an answer selects, and the check of each label.
#[derive(Default)]
pub struct LineAnswer {
    pub lines: Selection,
    pub check_items: Vec<CheckItem>,
}

pub struct AnswerValidator<'a> {
    input: &'a Input,
    chunk: &'a Chunk,
    shown: Selection,
    answer: LineAnswer,
    /// The labels inside sentences that do not reject them.
    prose_refs: Vec<Option<Ref>>,
}

impl<'a> AnswerValidator<'a> {
    pub fn new(input: &'a Input, chunk: &'a Chunk) -> Self {
        Self { input, chunk, shown: chunk.to_selection(), answer: LineAnswer::default(), prose_refs: Vec::new() }
    }

    pub fn validate_text(mut self, text: &Masked) -> Validation<LineAnswer> {
        text.as_masked_str().lines().for_each(|line| self.read_line(line));
        if self.answer.check_items.is_empty() {
            let reason = masked!("the model's answer held neither a list of line labels nor {}", NOT_IN_INPUT);
            return match is_nothing_found_answer(text) {
                true => Validation::Passed(self.answer),
                false if self.prose_refs.is_empty() => Validation::Unusable(reason),
                false => Validation::Retry { feedback: "it has sentences, and not only labels".into(), reason },
            };
        }
        if self.answer.check_items.iter().all(|item| item.detail.as_str() == NOT_SHOWN) {
            return Validation::reject_unknown_refs();
        }
        for range in self.prose_refs.into_iter().flatten() {
            if !self.answer.lines.contains(LineId { file: range.file, line: range.first }) {
                let detail = "only mentioned in a sentence, so not selected".into();
                let item =
                    CheckItem { label: self.input.format_ref(range), status: "bad".into(), detail, passed: false };
                self.answer.check_items.push(item);
            }
        }
        match self.answer.check_items.iter().all(|item| item.passed) {
            true => Validation::Passed(self.answer),
            false => Validation::Flawed(self.answer),
        }
    }

    fn read_line(&mut self, line: MaskedStr<'_>) {
        let mut refs = self.input.names.find_refs(&line);
        // Any label inside a quote is part of the quoted text.
        let quoted = refs.iter().enumerate().find_map(|(index, found)| Some((index, self.find_quote(line, found)?)));
        refs.truncate(quoted.map_or(refs.len(), |(index, _)| index + 1));
        let listed_count = count_listed_refs(&line, &refs);
        let mut previous_file = None;
        for (index, found) in refs.iter().enumerate() {
            let range = resolve_ref(found, previous_file, &self.shown);
            previous_file = range.map(|range| range.file).or(previous_file);
            let quote = quoted.filter(|(quoted_index, _)| *quoted_index == index).map(|(_, quote)| quote);
            let rest = &line[found.span.end..];
            if quote.is_none() && is_declined(rest) {
                continue;
            } else if index >= listed_count && quote.is_none() {
                self.prose_refs.push(range);
                continue;
            }
            let (status, detail) = self.check_ref(range, quote.as_deref(), rest);
            let passed = status != "bad";
            if let Some(Ref { file, first, last }) = range.filter(|_| passed) {
                self.shown
                    .get_line_set(file)
                    .iter_ranges_within(first, last)
                    .for_each(|(first, last)| self.answer.lines.add(Ref { file, first, last }));
            }
            let label =
                range.map_or_else(|| line.slice(found.span.clone()).to_masked(), |range| self.input.format_ref(range));
            self.answer.check_items.push(CheckItem { label, status: status.into(), detail, passed });
        }
    }

    /// Returns the text of `L3| text` or `L3 (p.2)| text`. A bar can also separate labels or the cells of a table.
    fn find_quote<'l>(&self, line: MaskedStr<'l>, found: &FoundRef) -> Option<MaskedStr<'l>> {
        let rest = line[found.span.end..].trim_start_matches('*');
        let after_location =
            if rest.starts_with(" (") { &rest[rest.find(")|")? + 1..] } else { rest.trim_start_matches(' ') };
        let quote = after_location.strip_prefix('|')?;
        let quote = quote.strip_prefix("** ").or(quote.strip_prefix(' ')).unwrap_or(quote);
        let is_label_list = rest.starts_with(" |") && quote.split('|').all(|cell| self.is_label(cell.trim()));
        let is_quote = !quote.trim().is_empty() && !line.starts_with('|') && !is_label_list;
        is_quote.then(|| line.slice(line.len() - quote.len()..line.len()))
    }

    fn is_label(&self, text: &str) -> bool {
        self.input.names.find_refs(text).first().is_some_and(|first| first.span == (0..text.len()))
    }

    /// Returns the status and the detail of the check of `range`. `rest` is the text after its label.
    fn check_ref(&self, range: Option<Ref>, quote: Option<&str>, rest: &str) -> (&'static str, Masked) {
        let Some(range) = range else { return ("bad", NOT_SHOWN.into()) };
        // Text after a colon is a remark or a quote. It is a wrong quote only if it equals another line.
        let remark = rest.trim_matches([':', '|', '*', '`', ' ']);
        let Some(text) = quote.or(rest.trim_start().starts_with([':', '|', '*', '`']).then_some(remark)) else {
            return ("ok", Masked::default());
        };
        let pieces = self.chunk.find_fragments(LineId { file: range.file, line: range.first });
        if let Some(status) = pieces.iter().find_map(|piece| compare_quote(text, &piece.get_text())) {
            return (if quote.is_some() { status } else { "ok" }, Masked::default());
        }
        // The detail shows the source line, and never the model's text.
        let source = truncate_line(pieces[0].get_text(), MAX_SOURCE_QUOTE_BYTES, 0);
        let mismatch = masked!("text differs from the source line: {}", source);
        let cited = Selection::from_iter([range]);
        let mut other_lines = self.chunk.iter_lines().filter(|(id, _)| !cited.contains(*id));
        match other_lines.find(|(_, other)| !text.trim().is_empty() && other.trim() == text.trim()) {
            Some((id, _)) => ("bad", masked!("the quote is {}; {}", self.input.format_ref(id), mismatch)),
            None if quote.is_some() => ("bad", mismatch),
            None => ("ok", Masked::default()),
        }
    }
}

/// Returns how many of the first `refs` of `line` form a list, and are not part of a sentence.
///
/// A list has no words before it, except an introduction that ends in a colon. It ends the line or precedes a remark.
fn count_listed_refs(line: &str, refs: &[FoundRef]) -> usize {
    let Some(first) = refs.first() else { return 0 };
    let prefix = line[..first.span.start].trim_end_matches([' ', '*', '`', '[', '"']);
    if !prefix.ends_with([':', '：']) && !is_separator(prefix.trim_start_matches(|c: char| c.is_ascii_digit())) {
        return 0;
    }
    let separators = refs.array_windows().map(|[previous, next]| &line[previous.span.end..next.span.start]);
    let count = 1 + separators.take_while(|text| is_separator(text)).count();
    let suffix = line[refs[count - 1].span.end..].trim_start_matches([' ', '*', '`', ']']);
    if suffix.starts_with(REMARK_MARKS) || is_separator(suffix) { count } else { 0 }
}

/// Returns whether `text` has no word, apart from conjunctions, `line` and anything in parentheses.
fn is_separator(text: &str) -> bool {
    let outside = text.split('(').map(|part| part.rsplit(')').next().unwrap_or(part));
    let mut words = outside.flat_map(|part| part.split(|c: char| !c.is_alphanumeric())).filter(|word| !word.is_empty());
    words.all(|word| ["and", "line", "lines"].iter().any(|allowed| word.eq_ignore_ascii_case(allowed)))
}

/// Returns the lines that `found` denotes, if both its ends are in `shown`.
///
/// A ref without a file name belongs to `previous_file`, or to the only file that has such a line.
fn resolve_ref(found: &FoundRef, previous_file: Option<FileId>, shown: &Selection) -> Option<Ref> {
    let FoundRef { first, last, .. } = *found;
    let files = shown.files().filter(|(_, lines)| first <= last && lines.contains(first) && lines.contains(last));
    let candidates: Vec<FileId> = files.map(|(file, _)| file).collect();
    let file = match (found.file, &candidates[..]) {
        (None, [only]) if !found.named => *only,
        (None, _) if !found.named => previous_file?,
        (file, _) => file?,
    };
    candidates.contains(&file).then_some(Ref { file, first, last })
}

/// Returns whether the clause after a label rejects it, as in `L8 is not relevant`.
fn is_declined(text_after_label: &str) -> bool {
    let clause =
        text_after_label.split(['.', ',', ';', ')']).next().unwrap_or_default().trim_end().to_ascii_lowercase();
    DECLINES.iter().any(|phrase| clause.trim_end_matches(" to the task").ends_with(phrase))
}

/// Returns the status of a `quote` that matches `source` exactly, apart from white space, or as a marked prefix.
fn compare_quote(quote: &str, source: &str) -> Option<&'static str> {
    let prefix = quote.trim_end().strip_suffix('…').or_else(|| quote.trim_end().strip_suffix("..."));
    match prefix {
        _ if quote == source => Some("ok"),
        _ if collapse_whitespace(quote) == collapse_whitespace(source) => Some("ok~"),
        Some(prefix) if collapse_whitespace(source).starts_with(&collapse_whitespace(prefix)) => Some("partial"),
        _ => None,
    }
}

fn collapse_whitespace(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
