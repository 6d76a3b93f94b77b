//! The lines that were sent to a model. Its answer may cite no others.

use std::collections::BTreeMap;

use eyes_text::{FileId, FileNames, FoundRef, LineId, Ref};

use crate::values::{DateOrder, DecimalMark};

/// How many lines around a ref are read for their conventions.
const RADIUS: u64 = 20;
/// Longer lines are not read for their conventions, which bounds the work for one value.
const MAX_LINE_LENGTH: usize = 1000;

pub(crate) type Line<'a> = (LineId, &'a str);

/// The source lines that were sent to a model in one request.
pub struct ShownLines<'a> {
    pub(crate) names: &'a FileNames,
    /// In order. The pieces of a line that was split share its id.
    pub(crate) lines: Vec<Line<'a>>,
    annotations: BTreeMap<LineId, &'a str>,
    locate_line: Box<dyn Fn(LineId) -> Option<String> + 'a>,
}

impl<'a> ShownLines<'a> {
    /// Collects `lines`, which may be in any order.
    pub fn new(names: &'a FileNames, lines: impl IntoIterator<Item = (LineId, &'a str)>) -> Self {
        let mut lines: Vec<_> = lines.into_iter().collect();
        lines.sort_by_key(|(at, _)| *at);
        Self { names, lines, annotations: BTreeMap::new(), locate_line: Box::new(|_| None) }
    }

    /// Sets the function that returns the location of a line in a document, such as `p.3`.
    pub fn with_locations(self, locate_line: impl Fn(LineId) -> Option<String> + 'a) -> Self {
        Self { locate_line: Box::new(locate_line), ..self }
    }

    /// Returns the locations of the first and last line of each ref, without repeats.
    pub(crate) fn get_locations(&self, refs: &[Ref]) -> Vec<String> {
        let mut locations: Vec<_> =
            refs.iter().flat_map(|lines| <[_; 2]>::from(get_endpoints(*lines))).filter_map(&self.locate_line).collect();
        locations.dedup();
        locations
    }

    /// Records the annotation that the prompt had for a line, such as its group's count and time span.
    /// A draft that cites the line may state it.
    pub fn add_line_facts(&mut self, at: LineId, facts: &'a str) {
        self.annotations.insert(at, facts);
    }

    pub(crate) fn get_annotations(&self, lines: Ref) -> impl Iterator<Item = &'a str> {
        let (first, last) = get_endpoints(lines);
        self.annotations.range(first..=last).map(|(_, facts)| *facts)
    }

    pub(crate) fn get_lines(&self, lines: Ref) -> &[Line<'a>] {
        let (first, last) = get_endpoints(lines);
        let from = self.lines.partition_point(|(at, _)| *at < first);
        &self.lines[from..self.lines.partition_point(|(at, _)| *at <= last)]
    }

    pub(crate) fn get_surrounding_lines(&self, lines: Ref, radius: u64) -> &[Line<'a>] {
        self.get_lines(Ref {
            first: lines.first.saturating_sub(radius),
            last: lines.last.saturating_add(radius),
            ..lines
        })
    }

    /// Returns the decimal mark of the figures around these lines, if they hold one that can be read in two ways.
    pub(crate) fn detect_decimal_mark(&self, lines: Ref) -> DecimalMark {
        if !self.get_lines(lines).iter().any(|(_, text)| DecimalMark::has_ambiguous_number(text)) {
            return DecimalMark::Unknown;
        }
        DecimalMark::from_lines(self.iter_surrounding_texts(lines))
    }

    /// Returns the order of the dates around these lines, if they hold one that can be read in both orders.
    pub(crate) fn detect_date_order(&self, lines: Ref) -> Option<DateOrder> {
        let is_ambiguous = self.get_lines(lines).iter().any(|(_, text)| DateOrder::has_ambiguous_date(text));
        is_ambiguous.then(|| DateOrder::from_lines(self.iter_surrounding_texts(lines)))?
    }

    fn iter_surrounding_texts(&self, lines: Ref) -> impl Iterator<Item = &'a str> {
        self.get_surrounding_lines(lines, RADIUS)
            .iter()
            .map(|(_, text)| *text)
            .filter(|text| text.len() <= MAX_LINE_LENGTH)
    }

    /// Returns the file that a ref with no name must mean.
    pub(crate) fn get_only_file(&self) -> Option<FileId> {
        let first = self.lines.first()?.0.file;
        let last = self.lines.last()?.0.file;
        (first == last).then_some(first)
    }

    /// Returns the lines that a ref means, if both its ends were shown. In `a.log:L3, L5` the second takes the file of
    /// the first.
    pub(crate) fn resolve_ref(&self, found: &FoundRef, previous: Option<Ref>) -> Option<Ref> {
        let implied = || previous.map(|lines| lines.file).or(self.get_only_file()).filter(|_| !found.named);
        let lines = FoundRef { file: found.file.or_else(implied), ..found.clone() }.to_ref()?;
        let shown = self.get_lines(lines);
        ((shown.first()?.0, shown.last()?.0) == get_endpoints(lines)).then_some(lines)
    }
}

fn get_endpoints(lines: Ref) -> (LineId, LineId) {
    (LineId { file: lines.file, line: lines.first }, LineId { file: lines.file, line: lines.last })
}

pub(crate) fn join_lines(lines: &[Line<'_>]) -> String {
    lines.iter().map(|(_, text)| *text).collect::<Vec<_>>().join("\n")
}
