//! The first pass, over the whole input: it collects document frequencies and retains the best windows of lines.

use eyes_text::{Block, FileId, LineId, Ref, Scan, Selection};

use super::file::{DEMOTED_WEIGHT, FileMetadata};
use super::headings::HeadingStack;
use crate::bm25::{DocumentFrequencies, Scorer};
use crate::query::{Query, TermCounts};

/// Windows are aligned to line numbers, so that they are independent of block boundaries.
const WINDOW_LINES: u64 = 8;
/// The lines that the second pass reads on each side of a window.
const MARGIN_LINES: u64 = 12;
/// Candidates are pruned with incomplete statistics, so this far exceeds `SHORTLIST_SIZE`.
const MAX_CANDIDATES: usize = 4096;
const SHORTLIST_SIZE: usize = 300;
/// The cap on length normalisation. The second pass scores a very long line by its best substring.
const MAX_RELATIVE_LENGTH: f32 = 4.0;
const HEADING_WEIGHT: f32 = 0.5;
const FILE_NAME_WEIGHT: f32 = 0.7;

/// Up to `WINDOW_LINES` adjacent lines, scored as one document.
pub struct Window {
    pub first_line: LineId,
    /// The headings that enclose `first_line`.
    pub enclosing_headings: HeadingStack,
    byte_count: usize,
    counts: TermCounts,
    /// The terms of the headings inside the window.
    heading_counts: TermCounts,
    score: f32,
}

impl Window {
    fn new(first_line: LineId) -> Self {
        Self {
            first_line,
            enclosing_headings: HeadingStack::default(),
            byte_count: 0,
            counts: TermCounts::default(),
            heading_counts: TermCounts::default(),
            score: 0.0,
        }
    }

    fn contains(&self, id: LineId) -> bool {
        id.file == self.first_line.file && (id.line - 1) / WINDOW_LINES == (self.first_line.line - 1) / WINDOW_LINES
    }
}

/// The result of the first pass.
pub struct Shortlist {
    /// The best windows in line order. It is empty if no word of the query occurs.
    pub windows: Vec<Window>,
    pub scorer: Scorer,
    /// The score of each file's name.
    pub file_name_scores: Vec<f32>,
    /// The factor on each file's scores, from its category.
    pub file_weights: Vec<f32>,
}

impl Shortlist {
    /// Returns the lines of the windows, with `MARGIN_LINES` on each side.
    pub fn select_with_margins(&self) -> Selection {
        self.windows
            .iter()
            .map(|&Window { first_line: LineId { file, line }, .. }| Ref {
                file,
                first: line.saturating_sub(MARGIN_LINES).max(1),
                last: line + WINDOW_LINES + MARGIN_LINES,
            })
            .collect()
    }
}

/// The part of a window that lies in one block.
struct WindowFragment {
    window: Window,
    headings: Vec<(u8, TermCounts)>,
}

/// Scans the lines of `input` that are in `selection`.
pub fn build_shortlist<S: Scan>(
    input: &S,
    selection: &Selection,
    files: &[FileMetadata<'_>],
    query: &Query,
) -> Result<Shortlist, S::Error> {
    let mut collector = Collector::new(query, files);
    input.scan(
        selection,
        |block| split_block(block, &files[block.file], query),
        |fragments| fragments.into_iter().for_each(|fragment| collector.add_fragment(fragment)),
    )?;
    Ok(collector.into_shortlist())
}

fn split_block(block: Block<'_>, file: &FileMetadata<'_>, query: &Query) -> Vec<WindowFragment> {
    let mut matcher = query.create_matcher();
    let syntax = file.detect_syntax();
    let mut fragments: Vec<WindowFragment> = Vec::new();
    for (id, line) in block.lines() {
        if !fragments.last().is_some_and(|fragment| fragment.window.contains(id)) {
            fragments.push(WindowFragment { window: Window::new(id), headings: Vec::new() });
        }
        let Some(WindowFragment { window, headings }) = fragments.last_mut() else { continue };
        window.byte_count += line.len() + 1;
        matcher.find_terms(line, |_, term| window.counts.add(term, 1.0));
        if let Some(level) = file.get_heading_level(syntax, id.line, line) {
            headings.push((level, matcher.count_terms(line)));
        }
    }
    fragments
}

/// Joins fragments into windows, in line order, and keeps a bounded number of candidates.
struct Collector<'a> {
    query: &'a Query,
    /// The terms of each file's name, discounted by the fraction of names that contain them.
    file_name_counts: Vec<TermCounts>,
    has_file_name_match: bool,
    file_weights: Vec<f32>,
    frequencies: DocumentFrequencies,
    byte_count: u64,
    headings: HeadingStack,
    current_window: Option<Window>,
    previous_file: Option<FileId>,
    candidates: Vec<Window>,
}

impl<'a> Collector<'a> {
    fn new(query: &'a Query, files: &[FileMetadata<'_>]) -> Self {
        let mut matcher = query.create_matcher();
        let name_counts: Vec<TermCounts> = files.iter().map(|file| matcher.count_terms(file.name)).collect();
        let mut name_frequencies = DocumentFrequencies::new(query);
        name_counts.iter().for_each(|counts| name_frequencies.add_document(counts));
        let file_name_counts: Vec<_> =
            name_counts.iter().map(|counts| discount_common_terms(counts, &name_frequencies)).collect();
        let are_demoted = files.iter().map(|file| query.is_demoted(file.detect_category()));
        Self {
            query,
            has_file_name_match: name_frequencies.contains_query_word(query)
                && file_name_counts.iter().any(|counts| !counts.is_empty()),
            file_name_counts,
            file_weights: are_demoted.map(|is_demoted| if is_demoted { DEMOTED_WEIGHT } else { 1.0 }).collect(),
            frequencies: DocumentFrequencies::new(query),
            byte_count: 0,
            headings: HeadingStack::default(),
            current_window: None,
            previous_file: None,
            candidates: Vec::new(),
        }
    }

    fn add_fragment(&mut self, WindowFragment { window: fragment, headings }: WindowFragment) {
        let mut window = match self.current_window.take() {
            Some(mut window) if window.contains(fragment.first_line) => {
                window.byte_count += fragment.byte_count;
                window.counts.add_frequencies(&fragment.counts);
                window
            }
            previous => {
                if previous.as_ref().is_some_and(|previous| previous.first_line.file != fragment.first_line.file) {
                    self.headings = HeadingStack::default();
                }
                previous.into_iter().for_each(|previous| self.add_window(previous));
                Window { enclosing_headings: self.headings.clone(), ..fragment }
            }
        };
        for (level, counts) in &headings {
            self.headings.push_heading(*level, counts);
            window.heading_counts.add_frequencies(counts);
        }
        self.current_window = Some(window);
    }

    fn add_window(&mut self, window: Window) {
        self.frequencies.add_document(&window.counts);
        self.byte_count += window.byte_count as u64;
        let file = window.first_line.file;
        let is_first_window = self.previous_file.replace(file) != Some(file);
        if !window.counts.is_empty() || is_first_window && !self.file_name_counts[file].is_empty() {
            self.candidates.push(window);
        }
        if self.candidates.len() == 2 * MAX_CANDIDATES {
            self.retain_top_passages(MAX_CANDIDATES);
        }
    }

    fn retain_top_passages(&mut self, count: usize) {
        let scorer = self.frequencies.build_scorer(self.query);
        let mean_bytes = self.byte_count as f32 / self.frequencies.document_count() as f32;
        for window in &mut self.candidates {
            let file = window.first_line.file;
            let heading_score = scorer.score_counts(&window.enclosing_headings.sum_counts(), 1.0)
                + scorer.score_counts(&window.heading_counts, 1.0);
            let relative_length = MAX_RELATIVE_LENGTH.min(window.byte_count as f32 / mean_bytes);
            let score = scorer.score_counts(&window.counts, relative_length)
                + HEADING_WEIGHT * heading_score
                + FILE_NAME_WEIGHT * scorer.score_counts(&self.file_name_counts[file], 1.0);
            window.score = score * self.file_weights[file];
        }
        if self.candidates.len() > count {
            self.candidates.select_nth_unstable_by(count, |a, b| {
                b.score.total_cmp(&a.score).then(a.first_line.cmp(&b.first_line))
            });
            self.candidates.truncate(count);
        }
    }

    fn into_shortlist(mut self) -> Shortlist {
        self.current_window.take().into_iter().for_each(|window| self.add_window(window));
        let has_match = self.frequencies.contains_query_word(self.query) || self.has_file_name_match;
        self.retain_top_passages(if has_match { SHORTLIST_SIZE } else { 0 });
        self.candidates.sort_by_key(|window| window.first_line);
        let scorer = self.frequencies.build_scorer(self.query);
        let file_name_scores = self.file_name_counts.iter().map(|counts| scorer.score_counts(counts, 1.0)).collect();
        Shortlist { windows: self.candidates, scorer, file_name_scores, file_weights: self.file_weights }
    }
}

/// Weights each term of `counts` by the squared fraction of documents that lack it.
fn discount_common_terms(counts: &TermCounts, frequencies: &DocumentFrequencies) -> TermCounts {
    let discounted = counts.iter().map(|(term, _)| (term, (1.0 - frequencies.get_document_ratio(term)).powi(2)));
    discounted.filter(|(_, count)| *count > 0.0).collect()
}
