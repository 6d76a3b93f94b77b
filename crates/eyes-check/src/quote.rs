//! Finding a model's quote in the source, whatever it did to line breaks, spaces and quotation marks.

use std::cell::OnceCell;
use std::ops::Range;

use eyes_text::{LineId, Ref};

use crate::normalize::{is_digit, is_letter, normalize_text};
use crate::shown::{Line, ShownLines, join_lines};

/// How many lines a quote may run past those that it cites. One with an ellipsis may not: it could join any two rows.
const MAX_EXTRA_LINES: u64 = 8;

/// Where and how exactly a quote occurs in the source.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum QuoteMatch {
    /// On the cited lines, as written.
    Exact(Ref),
    /// On them, but for spacing, case, punctuation or an ellipsis.
    Approximate(Ref),
    Elsewhere(Ref),
    NotFound,
}

/// Searches the shown lines for quotes.
pub struct QuoteFinder<'a> {
    shown: &'a ShownLines<'a>,
    /// Made only when some ref is off.
    all_lines: OnceCell<CompactText>,
}

impl<'a> QuoteFinder<'a> {
    /// Creates a finder that searches `shown`.
    pub fn new(shown: &'a ShownLines<'a>) -> Self {
        Self { shown, all_lines: OnceCell::new() }
    }

    /// Locates `quote` in the shown lines. `cited` is where the model says that it is.
    pub fn find_quote(&self, quote: &str, cited: Option<Ref>) -> QuoteMatch {
        let quote = self.strip_labels(quote);
        let pieces: Vec<String> = split_at_ellipses(&quote).iter().map(|piece| normalize_quote_text(piece)).collect();
        let pieces: Vec<&str> = pieces.iter().map(|piece| piece.trim_matches(['.', ',', ';', '。', '、'])).collect();
        let pieces: Vec<&str> = pieces.into_iter().filter(|piece| !piece.is_empty()).collect();
        if let Some(cited) = cited {
            let overlaps = |found: &Ref| found.first <= cited.last && cited.first <= found.last;
            let near = |reach| {
                CompactText::from_lines(self.shown.get_surrounding_lines(cited, reach))
                    .find_fragments(&pieces)
                    .find(overlaps)
            };
            if let Some(found) = near(0).or_else(|| near(MAX_EXTRA_LINES).filter(|_| pieces.len() == 1)) {
                let exact = join_lines(self.shown.get_lines(found))
                    .replace('\n', " ")
                    .contains(&quote.trim().replace('\n', " "));
                return if exact { QuoteMatch::Exact(found) } else { QuoteMatch::Approximate(found) };
            }
        }
        let distance = |found: &Ref| cited.map(|cited| (found.file != cited.file, found.first.abs_diff(cited.first)));
        let all_lines = self.all_lines.get_or_init(|| CompactText::from_lines(&self.shown.lines));
        all_lines.find_fragments(&pieces).min_by_key(distance).map_or(QuoteMatch::NotFound, QuoteMatch::Elsewhere)
    }

    /// Models often copy the `L12| ` in front of a line.
    fn strip_labels(&self, quote: &str) -> String {
        let is_label = |text: &str| self.shown.names.find_refs(text).first().is_some_and(|found| found.span.start == 0);
        let lines = quote.lines().map(|line| {
            line.split_once('|').filter(|(label, _)| is_label(label)).map_or(line, |(_, text)| text.trim_start())
        });
        lines.collect::<Vec<_>>().join("\n")
    }
}

/// Normalizes `quote` and splits it at each `...` and `[...]`.
pub fn split_at_ellipses(quote: &str) -> Vec<String> {
    normalize_text(quote).replace("[...]", "...").split("...").map(String::from).collect()
}

/// Returns `text` without the whitespace, case and punctuation that a quote may change.
pub fn normalize_quote_text(text: &str) -> String {
    let mut compact = CompactText::default();
    compact.push(text);
    compact.text
}

/// Returns whether `text` has `phrase`, but for what [`normalize_quote_text`] drops, and not inside a longer word: `inactive`
/// lacks `active`.
pub fn contains_phrase(text: &str, phrase: &str) -> bool {
    // Arabic and Hebrew, which have no capitals, join their prepositions to the next word.
    let joins = |c: char| c.is_lowercase() || c.is_uppercase() || is_digit(c);
    let mut source = CompactText::default();
    let phrase = normalize_quote_text(phrase);
    source.push(text);
    let mut found = source.text.match_indices(&phrase);
    found.any(|(at, _)| !source.is_inside_run(at, joins) && !source.is_inside_run(at + phrase.len(), joins))
}

#[derive(Default)]
struct CompactText {
    text: String,
    /// Where each line starts in `text`.
    lines: Vec<(usize, LineId)>,
    /// The offsets at which a removed character preceded a letter or digit.
    gaps: Vec<usize>,
}

impl CompactText {
    fn from_lines(lines: &[Line<'_>]) -> Self {
        let mut compact = Self::default();
        let mut previous: Option<LineId> = None;
        for &(at, text) in lines {
            // No quote runs from one file or window into the next.
            if previous.is_some_and(|previous| previous.file != at.file || at.line > previous.line + 1) {
                compact.text.push('\n');
            }
            compact.lines.push((compact.text.len(), at));
            compact.push(text);
            previous = Some(at);
        }
        compact
    }

    fn push(&mut self, text: &str) {
        let mut previous = ' ';
        let mut dropped = true;
        let text = normalize_text(text);
        let mut chars = text.chars().peekable();
        while let Some(c) = chars.next() {
            // A hyphen may be the typesetter's, but a minus sign or the dash of a range counts.
            let is_hyphen =
                matches!(c, '-' | '—') && (is_letter(previous) || !chars.peek().is_some_and(|c| is_digit(*c)));
            previous = c;
            if c.is_whitespace() || is_hyphen || matches!(c, '"' | '\'' | '`' | '*' | '|' | '\\') {
                dropped = true;
                continue;
            }
            if std::mem::take(&mut dropped) && c.is_alphanumeric() {
                self.gaps.push(self.text.len());
            }
            match c {
                _ if c.is_ascii() => self.text.push(c.to_ascii_lowercase()),
                'ё' | 'Ё' => self.text.push('е'),
                '—' => self.text.push('-'),
                _ => self.text.extend(c.to_lowercase()),
            }
        }
    }

    /// Returns the lines where the pieces occur in order, close together.
    fn find_fragments<'s>(&'s self, pieces: &'s [&str]) -> impl Iterator<Item = Ref> + 's {
        const MAX_ELLIPSIS_LENGTH: usize = 2000;
        let starts = pieces.first().into_iter().flat_map(|first| self.find_matches(first, 0..self.text.len()));
        starts.filter_map(|start| {
            let end = pieces[1..].iter().try_fold(start.end, |from, piece| {
                let to = self.text.floor_char_boundary(from + MAX_ELLIPSIS_LENGTH + piece.len());
                Some(self.find_matches(piece, from..to).next()?.end)
            })?;
            let first = self.find_line(start.start);
            let last = self.find_line(end - 1);
            (first.file == last.file).then_some(Ref { file: first.file, first: first.line, last: last.line })
        })
    }

    fn find_matches<'s>(&'s self, piece: &'s str, within: Range<usize>) -> impl Iterator<Item = Range<usize>> + 's {
        let from = within.start;
        let found = self.text[within].match_indices(piece).map(move |(at, _)| from + at..from + at + piece.len());
        // `timeout 30` is no quote of `timeout 300`.
        found.filter(|found| !self.is_inside_run(found.start, is_digit) && !self.is_inside_run(found.end, is_digit))
    }

    /// Returns whether `at` lies inside a run of characters that `joins` takes.
    fn is_inside_run(&self, at: usize, joins: fn(char) -> bool) -> bool {
        self.text[..at].ends_with(joins) && self.text[at..].starts_with(joins) && self.gaps.binary_search(&at).is_err()
    }

    fn find_line(&self, at: usize) -> LineId {
        self.lines[self.lines.partition_point(|(start, _)| *start <= at) - 1].1
    }
}
