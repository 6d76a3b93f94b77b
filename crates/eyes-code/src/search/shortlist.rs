//! The first stage: one streaming pass that scores whole files and selects those to parse.

use eyes_rank::{Category, DocumentFrequencies, Matcher, Scorer, TermCounts, TermId};
use eyes_text::{Block, FileId, Scan, Selection};

use super::query::CodeQuery;
use crate::language::FileKind;
use crate::lexical::{LineKind, classify_line, find_declared_name, find_word};
use crate::parser::MAX_PARSED_BYTES;

/// Term proximity and the document frequencies of definitions are measured in windows of this many lines.
const WINDOW_LINES: u64 = 16;
/// The number of distinct term sets that are kept per file.
const MAX_WINDOW_SETS: usize = 12;
const MAX_CANDIDATES: usize = 24;
const MIN_CANDIDATES: usize = 8;
/// Beyond `MIN_CANDIDATES`, candidates are added only while their total size is below this.
const CANDIDATE_BYTES: usize = 1 << 20;
/// The total size of candidates beyond which even a file that appears to declare a requested name is not parsed.
const DECLARING_BYTES: usize = 16 << 20;
/// A file with a greater mean line length is minified.
const MAX_MEAN_LINE_BYTES: usize = 250;
/// The number of lines at the start of a file that can mark it as generated.
const HEADER_LINES: usize = 8;
/// Below this share of the input's bytes, source code is incidental and other text is not demoted.
const MIN_SOURCE_SHARE: f32 = 0.1;

const DEMOTED_WEIGHT: f32 = 0.45;
const DOCUMENTATION_WEIGHT: f32 = 0.7;
/// The weight of a file that only declares types, such as `.d.ts` or `.pyi`.
const STUB_WEIGHT: f32 = 0.7;
const IMPORT_WEIGHT: f32 = 0.2;
const DECLARED_NAME_WEIGHT: f32 = 3.0;
const WINDOW_WEIGHT: f32 = 0.8;
const PATH_WEIGHT: f32 = 1.0;
const DIRECTORY_WEIGHT: f32 = 0.5;
/// The share of a file name's score that does not depend on how much of the name the query accounts for.
const PARTIAL_NAME_WEIGHT: f32 = 0.4;
/// File names that stand for their directory.
const INDEX_FILE_STEMS: [&str; 4] = ["__init__", "index", "mod", "init"];

/// The metadata of one input file.
#[derive(Debug, Clone, Copy)]
pub struct FileInfo<'a> {
    /// The path relative to the searched directory.
    pub path: &'a str,
    /// What the file contains.
    pub kind: FileKind,
    /// The tokens that a line's label adds to each line of a reply.
    pub label_tokens: usize,
}

/// The statistics and the scores of one file.
#[derive(Debug, Clone, Default)]
pub(super) struct FileStats {
    byte_count: usize,
    line_count: usize,
    counts: TermCounts,
    /// The term sets of the windows, as bit masks, without those that are a subset of another.
    window_sets: Vec<u64>,
    is_generated: bool,
    /// The number of lines that contain the requested identifier.
    pub identifier_lines: usize,
    /// Whether a line appears to declare one of the query's symbols.
    declares_symbol: bool,
    /// The BM25 score of the whole text.
    pub content_score: f32,
    /// The summed weight of the terms in the best window.
    window_score: f32,
    pub path_score: f32,
    /// The factor on all of the file's scores, from its category.
    pub weight: f32,
    score: f32,
}

/// The result of the first stage.
pub struct Shortlist<'a> {
    pub(super) files: &'a [FileInfo<'a>],
    pub(super) stats: Vec<FileStats>,
    /// Weights terms by the number of windows that contain them.
    pub(super) scorer: Scorer,
    candidates: Vec<FileId>,
}

impl Shortlist<'_> {
    /// Returns the indices of the source files to parse, in descending order of priority.
    pub fn candidates(&self) -> &[FileId] {
        &self.candidates
    }

    /// Returns whether `file` is source code that is small enough for the second stage. Other files need passages.
    pub fn is_searchable_source(&self, file: FileId) -> bool {
        self.files[file].kind.is_source() && self.stats[file].byte_count <= MAX_PARSED_BYTES
    }

    /// Returns the indices of the source files that match at all, best first.
    pub fn rank_source_files(&self) -> Vec<FileId> {
        let mut order: Vec<FileId> = FileId::iter_file_range(self.files.len())
            .filter(|&file| self.is_searchable_source(file) && self.stats[file].score > 0.0)
            .collect();
        order.sort_by(|&a, &b| self.stats[b].score.total_cmp(&self.stats[a].score));
        order
    }

    /// Returns the best score of a file that is not searched as code, divided by the best score of one that is.
    pub fn compute_text_relevance(&self) -> f32 {
        let [text_score, source_score] = [false, true].map(|is_searchable_source| {
            let files = FileId::iter_file_range(self.files.len())
                .filter(|file| self.is_searchable_source(*file) == is_searchable_source);
            files.fold(0.0, |best, file| self.stats[file].score.max(best))
        });
        text_score / source_score.max(f32::MIN_POSITIVE)
    }

    /// Selects the files that appear to declare a symbol, then those that use the identifier, then the best matches.
    fn select_candidates(&self) -> Vec<FileId> {
        let mut order = self.rank_source_files();
        order.sort_by_key(|&file| {
            let stats = &self.stats[file];
            (!stats.declares_symbol, stats.identifier_lines == 0, stats.declares_symbol && stats.weight < STUB_WEIGHT)
        });
        let mut candidates = Vec::new();
        let mut total_bytes = 0;
        let mut other_count = 0;
        for file in order {
            let FileStats { byte_count, declares_symbol, weight, .. } = self.stats[file];
            let is_required =
                candidates.is_empty() || weight >= STUB_WEIGHT && (declares_symbol || other_count < MIN_CANDIDATES);
            let byte_limit = if is_required { DECLARING_BYTES } else { CANDIDATE_BYTES };
            if other_count < MAX_CANDIDATES && total_bytes + byte_count <= byte_limit {
                candidates.push(file);
                total_bytes += byte_count;
                other_count += usize::from(!declares_symbol);
            }
        }
        tracing::debug!(file_count = candidates.len(), total_bytes, "selected the source files to parse");
        candidates
    }
}

/// Scans the lines of `input` that are in `selection`. `files` is indexed by file number.
pub fn build_shortlist<'a, S: Scan>(
    input: &S,
    selection: &Selection,
    files: &'a [FileInfo<'a>],
    query: &CodeQuery,
) -> Result<Shortlist<'a>, S::Error> {
    let mut stats = vec![FileStats::default(); files.len()];
    let mut window_frequencies = DocumentFrequencies::new(&query.terms);
    input.scan(
        selection,
        |block| (block.file, analyze_block(block, query, files[block.file].kind.is_source())),
        |(file, (block_stats, block_frequencies))| {
            stats[file].merge(block_stats);
            window_frequencies.merge(&block_frequencies);
        },
    )?;
    let scorer = window_frequencies.build_scorer(&query.terms);
    assign_weights(&mut stats, files, query);
    assign_scores(&mut stats, files, query, &scorer, window_frequencies.contains_query_word(&query.terms));
    let shortlist = Shortlist { files, stats, scorer, candidates: Vec::new() };
    Ok(Shortlist { candidates: shortlist.select_candidates(), ..shortlist })
}

impl FileStats {
    fn merge(&mut self, other: Self) {
        self.byte_count += other.byte_count;
        self.line_count += other.line_count;
        self.counts.add_frequencies(&other.counts);
        self.is_generated |= other.is_generated;
        self.identifier_lines += other.identifier_lines;
        self.declares_symbol |= other.declares_symbol;
        other.window_sets.into_iter().for_each(|set| self.add_window_set(set));
    }

    fn add_window_set(&mut self, set: u64) {
        if self.window_sets.iter().all(|existing| set & !existing != 0) {
            self.window_sets.retain(|existing| existing & !set != 0);
            self.window_sets.push(set);
        }
        if self.window_sets.len() > MAX_WINDOW_SETS {
            self.window_sets.sort_by_key(|set| set.count_zeros());
            self.window_sets.pop();
        }
    }

    fn add_window(&mut self, counts: TermCounts, frequencies: &mut DocumentFrequencies) {
        frequencies.add_document(&counts);
        self.counts.add_frequencies(&counts);
        self.add_window_set(counts.iter().fold(0, |set, (term, _)| set | 1u64.unbounded_shl(term.into())));
    }
}

fn analyze_block(block: Block<'_>, query: &CodeQuery, is_source: bool) -> (FileStats, DocumentFrequencies) {
    let mut matcher = query.terms.create_matcher();
    let mut frequencies = DocumentFrequencies::new(&query.terms);
    let mut stats = FileStats { byte_count: block.text.len(), ..FileStats::default() };
    stats.is_generated = block.first_line == 1 && has_generated_header(block.text);
    let mut window = TermCounts::default();
    let mut occurrences: Vec<(usize, TermId)> = Vec::new();
    for (id, line) in block.lines() {
        if id.line % WINDOW_LINES == 0 {
            stats.add_window(std::mem::take(&mut window), &mut frequencies);
        }
        stats.line_count += 1;
        occurrences.clear();
        matcher.find_terms(line, |offset, term| occurrences.push((offset, term)));
        if occurrences.is_empty() {
            continue;
        }
        let kind = if is_source { classify_line(line) } else { LineKind::Comment };
        let declared = if kind == LineKind::Code { find_declared_name(line).unwrap_or_default() } else { 0..0 };
        let line_weight = if kind == LineKind::Import { IMPORT_WEIGHT } else { 1.0 };
        for &(offset, term) in &occurrences {
            window.add(term, if declared.contains(&offset) { DECLARED_NAME_WEIGHT } else { line_weight });
        }
        stats.declares_symbol |= query.symbols.iter().any(|symbol| symbol.name() == &line[declared.clone()]);
        if let Some(request) = &query.identifier {
            stats.identifier_lines += usize::from(find_word(line, request.symbol.name()).next().is_some());
        }
    }
    stats.add_window(window, &mut frequencies);
    (stats, frequencies)
}

fn has_generated_header(text: &str) -> bool {
    const MARKERS: [&str; 6] =
        ["@generated", "DO NOT EDIT", "Code generated", "auto-generated", "utomatically generated", "Autogenerated"];
    let mut header = text.lines().take(HEADER_LINES).filter(|line| classify_line(line) == LineKind::Comment);
    header.any(|line| MARKERS.iter().any(|marker| line.contains(marker)))
}

fn assign_weights(stats: &mut [FileStats], files: &[FileInfo<'_>], query: &CodeQuery) {
    let total_bytes: usize = stats.iter().map(|stats| stats.byte_count).sum();
    let source_stats = stats.iter().zip(files).filter(|(_, file)| file.kind.is_source());
    let source_bytes: usize = source_stats.map(|(stats, _)| stats.byte_count).sum();
    let is_code_base = source_bytes as f32 >= MIN_SOURCE_SHARE * total_bytes as f32;
    for (stats, file) in stats.iter_mut().zip(files) {
        let is_source = file.kind.is_source();
        let is_generated = stats.is_generated || is_source && stats.byte_count > stats.line_count * MAX_MEAN_LINE_BYTES;
        let category = Category::from_path(file.path, is_source).or(is_generated.then_some(Category::Generated));
        stats.weight = if query.terms.is_demoted(category) {
            DEMOTED_WEIGHT
        } else if !is_source
            && category.is_none()
            && is_code_base
            && query.terms.is_demoted(Some(Category::Documentation))
        {
            DOCUMENTATION_WEIGHT
        } else if [".d.ts", ".d.mts", ".d.cts", ".pyi"].iter().any(|suffix| file.path.ends_with(suffix)) {
            STUB_WEIGHT
        } else {
            1.0
        };
    }
}

fn assign_scores(stats: &mut [FileStats], files: &[FileInfo<'_>], query: &CodeQuery, scorer: &Scorer, has_match: bool) {
    let mut matcher = query.terms.create_matcher();
    let path_counts: Vec<TermCounts> = files.iter().map(|file| match_path(file.path, &mut matcher)).collect();
    let mut path_frequencies = DocumentFrequencies::new(&query.terms);
    path_counts.iter().for_each(|counts| path_frequencies.add_document(counts));
    let path_scorer = path_frequencies.build_scorer(&query.terms);
    let mean_bytes = stats.iter().map(|stats| stats.byte_count).sum::<usize>() as f32 / stats.len() as f32;
    for ((stats, counts), file) in stats.iter_mut().zip(&path_counts).zip(files) {
        // An approximate match in a path counts only if the input contains a word of the query.
        let is_eligible = stats.line_count > 0 && (has_match || !matcher.count_terms(file.path).is_empty());
        let path_terms = counts.iter().map(|(term, count)| count * path_scorer.term_weights()[usize::from(term)]);
        stats.path_score = if is_eligible { path_terms.sum() } else { 0.0 };
        let relative_length = stats.byte_count as f32 / mean_bytes.max(1.0);
        stats.content_score = if has_match { scorer.score_counts(&stats.counts, relative_length) } else { 0.0 };
        let set_scores = stats.window_sets.iter().map(|set| score_term_set(*set, scorer));
        stats.window_score = if has_match { set_scores.fold(0.0, f32::max) } else { 0.0 };
    }
    normalize_scores(stats.iter_mut().map(|stats| &mut stats.content_score).collect(), 0.0);
    normalize_scores(stats.iter_mut().map(|stats| &mut stats.window_score).collect(), 0.0);
    // One word of a long query that matches a file name must not count as a full match.
    let min_path_scale = path_scorer.term_weights().iter().fold(0.0, |max, weight| weight.max(max));
    normalize_scores(stats.iter_mut().map(|stats| &mut stats.path_score).collect(), min_path_scale);
    for stats in stats {
        stats.score =
            stats.weight * (stats.content_score + WINDOW_WEIGHT * stats.window_score + PATH_WEIGHT * stats.path_score);
    }
}

/// Divides `scores` by their maximum, or by `min_scale` if that is greater.
pub(super) fn normalize_scores(scores: Vec<&mut f32>, min_scale: f32) {
    let scale = scores.iter().fold(min_scale.max(f32::MIN_POSITIVE), |max, score| score.max(max));
    scores.into_iter().for_each(|score| *score /= scale);
}

fn score_term_set(set: u64, scorer: &Scorer) -> f32 {
    let weights = scorer.term_weights().iter().take(u64::BITS as usize).enumerate();
    weights.filter(|(term, _)| set >> term & 1 == 1).map(|(_, weight)| weight).sum()
}

/// Returns the strength of each term's match in the stem and the directories of `path`.
fn match_path(path: &str, matcher: &mut Matcher<'_>) -> TermCounts {
    let mut components = path.rsplit(['/', '\\']);
    let file_name = components.next().unwrap_or_default();
    let mut stem = file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem);
    if INDEX_FILE_STEMS.contains(&stem) {
        stem = components.next().unwrap_or(stem);
    }
    let stem_match = matcher.match_name(stem);
    let mut counts = TermCounts::default();
    counts.add_weighted_frequencies(
        &stem_match.counts,
        PARTIAL_NAME_WEIGHT + (1.0 - PARTIAL_NAME_WEIGHT) * stem_match.coverage,
    );
    for directory in components {
        for (term, count) in matcher.match_name(directory).counts.iter() {
            if counts.get(term) == 0.0 {
                counts.add(term, count * DIRECTORY_WEIGHT);
            }
        }
    }
    counts
}
