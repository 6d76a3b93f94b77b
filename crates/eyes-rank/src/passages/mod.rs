//! Passage ranking for prose and data, in two passes and constant memory.
//!
//! `shortlist` scans the whole input for the best windows of lines. `scoring` reads those again and scores each line by
//! its own terms, its context, its headings and its file name. `selection` takes lines in score order, each with the
//! rest of its sentence, until relevance falls off or the token budget is exhausted.

mod file;
mod headings;
mod scoring;
mod selection;
mod sentences;
mod shortlist;
#[cfg(test)]
mod tests;

use eyes_text::{LineId, Ref, Scan, Selection};
pub use file::FileMetadata;
pub use scoring::find_focus_offset;

use crate::query::Query;

/// A longer line is scored, and charged to the budget, by its best substring of this size.
pub const LONG_LINE_BYTES: usize = 1800;

/// A run of adjacent lines that matches a query.
#[derive(Debug, Clone, PartialEq)]
pub struct Passage {
    /// The file and the line range.
    pub lines: Ref,
    /// The score of the best line.
    pub score: f32,
    /// The size of the text, with long lines truncated.
    pub bytes: usize,
    /// For each line longer than [`LONG_LINE_BYTES`], the byte offset of its best match.
    pub focus: Vec<(LineId, usize)>,
}

/// Passages in descending score order. Both lists are empty if no word matches.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Ranking {
    /// The relevant passages that fit the token budget.
    pub first: Vec<Passage>,
    /// The next best passages.
    pub more: Vec<Passage>,
}

/// Ranks the lines of `input` that are in `selection`. `files` is indexed by file number.
pub fn rank_passages<S: Scan>(
    input: &S,
    selection: &Selection,
    files: &[FileMetadata<'_>],
    query: &Query,
    token_budget: usize,
) -> Result<Ranking, S::Error> {
    let shortlist = shortlist::build_shortlist(input, selection, files, query)?;
    let mut lines = Vec::new();
    input.scan(
        &shortlist.select_with_margins().intersection(selection),
        |block| scoring::analyze_lines(block, &files[block.file], query, &shortlist.scorer),
        |block_lines| lines.extend(block_lines),
    )?;
    let mut spans = Vec::with_capacity(lines.len());
    for run in lines.chunk_by_mut(scoring::are_adjacent) {
        scoring::score_lines(run, &shortlist);
        let offset = spans.len();
        let run_spans = sentences::find_sentence_spans(run, files[run[0].id.file].detect_syntax());
        spans.extend(run_spans.into_iter().map(|span| offset + span.start..offset + span.end));
    }
    Ok(selection::select_passages(&lines, &spans, files, token_budget))
}
