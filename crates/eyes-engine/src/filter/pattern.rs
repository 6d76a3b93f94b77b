//! Searches the masked text of an input for a regular expression.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use eyes_mask::{LineMatch, Masker, SearchPattern};
use eyes_source::{Input, Lines, Source};
use eyes_text::{FileId, LineId, LineSet, Selection};

use crate::error::{RequestError, Result};
use crate::formatting::MIN_TRUNCATED_BYTES;
use crate::output::{Excerpt, Run};

/// After this many long matching lines, later ones are truncated from their start instead of around the match.
const MAX_FOCUSED_LINES: usize = 10_000;
/// The size of the matching text that is copied during a search. Later lines are read from the source when shown.
const MAX_EXCERPT_BYTES: usize = 8 << 20;

/// Each ASCII character, and the class of the characters that a word processor substitutes for it.
const TYPOGRAPHIC_CLASSES: [(char, &str); 4] =
    [('-', "[-‐‑‒–—−]"), ('\'', "['‘’]"), ('"', "[\"“”„]"), (' ', "[ \u{a0}\u{202f}]")];

/// A compiled `grep` pattern.
pub struct Pattern {
    exact: PatternVariants,
    /// The pattern for documents, if it differs: `737-8` also matches `737–8`.
    typographic: Option<PatternVariants>,
    /// The pattern has a space and no unbounded repetition, so it may match across a line break of wrapped text.
    is_phrase: bool,
}

struct PatternVariants {
    general: SearchPattern,
    /// For an input in which no secret was masked, so that `[key]` and `[token]` are its own text.
    without_secrets: SearchPattern,
}

impl PatternVariants {
    fn from_pattern(pattern: &str, ignore_case: bool) -> Result<Self, regex::Error> {
        let general = SearchPattern::new(pattern, ignore_case)?;
        Ok(Self { without_secrets: general.from_secret_free_text(), general })
    }
}

/// The result of a search.
#[derive(Default)]
pub struct Matches {
    /// The number of matching lines in each file that has any.
    pub counts: Vec<(FileId, u64)>,
    /// The matching lines with their context.
    pub windows: Selection,
    /// The text of the first of those lines.
    pub excerpt: Excerpt,
}

/// The matches in one block, and the lines copied from it.
struct BlockMatches {
    file: FileId,
    first_line: u64,
    matches: Vec<LineMatch>,
    /// The size of the lines to copy. If they alone fill the excerpt, as a huge line does, `runs` is empty.
    selected_bytes: usize,
    runs: Vec<Run>,
}

impl Pattern {
    /// Compiles `pattern`. Each whole id in it is replaced by its tag, which is what masked text contains.
    pub fn new(pattern: &str, ignore_case: bool, masker: &Masker) -> Result<Self> {
        let tagged = masker.tag_pattern_ids(pattern);
        let exact = PatternVariants::from_pattern(&tagged, ignore_case).map_err(|error| {
            let message = error.to_string();
            let cause = message.lines().last().unwrap_or_default().trim_start_matches("error: ");
            RequestError::InvalidPattern { cause: cause.into() }
        })?;
        let widened = Some(add_typographic_variants(&tagged)).filter(|widened| *widened != tagged);
        Ok(Self {
            exact,
            is_phrase: pattern.contains(' ') && !pattern.contains(['*', '+']),
            typographic: widened.and_then(|widened| PatternVariants::from_pattern(&widened, ignore_case).ok()),
        })
    }

    /// Returns the variant of the pattern for `text`, which is from `source` of `input` or is no source text.
    pub fn select_variant(&self, input: &Input, source: Option<&Source>, text: &str) -> &SearchPattern {
        let variants = self.typographic.as_ref().filter(|_| source.is_some_and(Source::is_document));
        let variants = variants.unwrap_or(&self.exact);
        // The counts include `text`, because it has been read.
        let is_own_text = source.is_some()
            && variants.general.can_match_secret_mask()
            && (text.contains("[key]") || text.contains("[token]"))
            && !input.count_masks().has_secrets();
        if is_own_text { &variants.without_secrets } else { &variants.general }
    }

    /// Finds the matches in the `requested` lines and copies them with `context` lines, in one pass over `input`.
    pub fn search_input(&self, input: &Input, requested: &Selection, context: u64) -> Result<Matches> {
        let mut matches = Matches::default();
        let copied_bytes = AtomicUsize::new(0);
        input.scan_until_break(
            requested,
            |lines| self.search_block(input, lines, context, copied_bytes.load(Ordering::Relaxed) < MAX_EXCERPT_BYTES),
            |mut block| {
                // The excerpt must be a prefix of the result, whichever blocks other threads have already copied.
                if copied_bytes.load(Ordering::Relaxed) >= MAX_EXCERPT_BYTES {
                    block.runs.clear();
                }
                copied_bytes.fetch_add(block.selected_bytes, Ordering::Relaxed);
                matches.add_block(block, context);
                ControlFlow::Continue(())
            },
        )?;
        matches.windows = input.clamp_to_existing_lines(&matches.windows.intersection(requested))?;
        matches.excerpt.retain_lines(&matches.windows);
        tracing::debug!(file_count = matches.counts.len(), copied_bytes = copied_bytes.into_inner(), "searched");
        Ok(matches)
    }

    fn search_block(&self, input: &Input, lines: Lines<'_>, context: u64, copies_text: bool) -> BlockMatches {
        let Lines { file, first_line, text } = lines;
        let source = &input.sources[file];
        let pattern = self.select_variant(input, Some(source), &text);
        let mut matches = pattern.find_lines(&text);
        if self.is_phrase && source.layout.format == "pdf" {
            add_wrapped_matches(pattern, &text, &mut matches);
        }
        if !copies_text || matches.is_empty() && context == 0 {
            return BlockMatches { file, first_line, matches, selected_bytes: 0, runs: Vec::new() };
        }
        let line_count = memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64;
        let end_line = first_line + line_count;
        // The lines at the block's edges may be the context of a match in an adjacent block.
        let edges = [(first_line, first_line + context - 1), (end_line.saturating_sub(context), end_line - 1)];
        let windows = matches.iter().map(|found| get_window(first_line + found.line_index as u64, context));
        let copied: LineSet = windows.chain(edges).collect();
        let selected: Vec<Lines<'_>> = lines.select_runs(line_count, &copied).collect();
        let selected_bytes = selected.iter().map(|lines| lines.text.len() + size_of::<Run>()).sum();
        let runs = selected.into_iter().filter(|_| selected_bytes < MAX_EXCERPT_BYTES).map(Run::from).collect();
        BlockMatches { file, first_line, matches, selected_bytes, runs }
    }
}

/// Adds to `matches` each pair of adjacent lines of `text` that matches only when it is joined by a space.
fn add_wrapped_matches(pattern: &SearchPattern, text: &str, matches: &mut Vec<LineMatch>) {
    let lines: Vec<_> = eyes_text::split_lines(text).collect();
    let joined: String = lines.array_windows().flat_map(|[first, second]| [*first, " ", *second, "\n"]).collect();
    let matched: HashSet<_> = matches.iter().map(|found| found.line_index).collect();
    for found in pattern.find_lines(&joined) {
        let next_index = found.line_index + 1;
        if !matched.contains(&found.line_index) && !matched.contains(&next_index) {
            matches.extend([found, LineMatch { line_index: next_index, offset: 0 }]);
        }
    }
    matches.sort_by_key(|found| found.line_index);
    matches.dedup_by_key(|found| found.line_index);
}

/// Replaces the literal dashes, quotes and spaces in `pattern` by their typographic classes.
fn add_typographic_variants(pattern: &str) -> String {
    let mut widened = String::new();
    let mut bracket_depth = 0_u32;
    let mut is_in_flags = false;
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        let escaped = (character == '\\').then(|| characters.next()).flatten();
        match character {
            '[' | '{' => bracket_depth += 1,
            ']' | '}' => bracket_depth = bracket_depth.saturating_sub(1),
            '?' if widened.ends_with('(') => is_in_flags = true,
            ':' | ')' | '>' => is_in_flags = false,
            _ => {}
        }
        let class = TYPOGRAPHIC_CLASSES.iter().find(|(ascii, _)| *ascii == escaped.unwrap_or(character));
        match class.filter(|_| bracket_depth == 0 && !is_in_flags) {
            Some((_, class)) => widened.push_str(class),
            None => widened.extend([character].into_iter().chain(escaped)),
        }
    }
    widened
}

/// Returns the first and last line of the `context` around `line`.
fn get_window(line: u64, context: u64) -> (u64, u64) {
    (line.saturating_sub(context).max(1), line + context)
}

impl Matches {
    fn add_block(&mut self, BlockMatches { file, first_line, matches, runs, .. }: BlockMatches, context: u64) {
        match self.counts.last_mut() {
            _ if matches.is_empty() => {}
            Some((last_file, count)) if *last_file == file => *count += matches.len() as u64,
            _ => self.counts.push((file, matches.len() as u64)),
        }
        let windows = matches.iter().map(|found| get_window(first_line + found.line_index as u64, context));
        self.windows.add_ranges(file, windows);
        for LineMatch { line_index, offset } in matches {
            let line = first_line + line_index as u64;
            if offset > MIN_TRUNCATED_BYTES / 2 && self.excerpt.focus.len() < MAX_FOCUSED_LINES {
                self.excerpt.focus.push((LineId { file, line }, offset));
            }
        }
        for run in runs {
            _ = self.excerpt.push(run);
        }
    }
}
