//! Header lines for what the built-in reader ranks high and the model did not pick, so that a miss is visible.

use eyes_log::{GroupId, View};
use eyes_mask::{Masked, masked};
use eyes_rank::rank_texts;
use eyes_text::Selection;

use crate::error::Result;
use crate::formatting::truncate_line;
use crate::job::Job;
use crate::logs::{Logs, extract_search_terms};
use crate::modes::passages;
use crate::modes::pointing::find_best_offset;
use crate::modes::rounds::RecordSelection;
use crate::output::{Excerpt, ModeResult};

/// The number of best-ranked groups that are compared with the model's picks.
const RANKED_GROUP_COUNT: usize = 20;
/// Inside a scope, few groups remain, and the model has given a verdict on each.
const MAX_SCOPED_GROUPS: usize = 3;
const MAX_GROUP_BYTES: usize = 90;
/// The size of the best-ranked passages that are compared with the model's picks.
const RANKED_PASSAGE_TOKENS: usize = 600;
const MAX_PASSAGES: usize = 4;
const MAX_PASSAGE_BYTES: usize = 120;

/// Returns the lines that the model picked or could not read. Neither kind is a miss.
fn collect_excluded_lines(result: &ModeResult) -> Selection {
    result.unread.iter().fold(result.lines.clone(), |lines, unread| lines.union(&unread.lines))
}

/// Returns the header lines that suggest groups of which `selection` has no record.
pub fn suggest_groups(
    job: &Job<'_>,
    logs: &Logs<'_>,
    view: &View<'_>,
    selection: &RecordSelection,
) -> Result<Vec<Masked>> {
    let scope = selection.scope.as_ref().filter(|scope| !scope.lines.is_empty());
    if scope.is_some_and(|scope| scope.is_whole_task) {
        return Ok(Vec::new());
    }
    let excluded = collect_excluded_lines(&selection.result);
    let mut is_excluded = vec![false; logs.folding.groups().len()];
    logs.folding.for_each_run(|group, run| {
        is_excluded[group.index()] = is_excluded[group.index()]
            || excluded.get_line_set(run.file).iter_ranges_within(run.first, run.last).next().is_some();
    });
    let keyword_matches = match job.keywords.is_empty() || scope.is_some() {
        true => None,
        false => Some(view.find_hidden_values(job.input, &extract_search_terms(&job.task, &job.keywords))?),
    };
    let question = masked!("{} {}", job.task, Masked::join(&job.keywords, " "));
    let text_scores = rank_texts(&job.build_query(), &view.build_search_texts());
    let ranking =
        view.rank_groups(&text_scores, keyword_matches.as_ref().unwrap_or(&selection.value_matches), &question);

    let mut groups: Vec<(GroupId, u64)> = match scope {
        Some(scope) => (ranking.groups.iter())
            .filter(|(group, _)| !is_excluded[group.index()])
            .filter_map(|(group, _)| Some((*group, *scope.record_counts.get(group)?)))
            .collect(),
        None => (ranking.groups.iter().take(RANKED_GROUP_COUNT))
            .filter(|(group, score)| *score > 0.0 && !is_excluded[group.index()])
            .map(|(group, _)| (*group, logs.folding.get_group(*group).stats.record_count))
            .collect(),
    };
    let unlisted_groups = groups.split_off(scope.map_or(groups.len(), |_| groups.len().min(MAX_SCOPED_GROUPS)));
    let rows = groups.into_iter().map(|(group, record_count)| {
        let text = view.get_compact_text(group).clone();
        masked!("G{} x{} {}", group.number(), record_count, truncate_line(text.as_masked_str(), MAX_GROUP_BYTES, 0))
    });
    let unlisted_count: u64 = unlisted_groups.iter().map(|(_, record_count)| record_count).sum();
    let rows = rows.chain(
        (unlisted_count > 0)
            .then(|| masked!("and {} records of other groups; without LABELS, the selector gets all", unlisted_count)),
    );
    let selector_hint = scope.map_or("LABELS".into(), |scope| masked!("LABELS where {}", scope.condition));
    Ok(format_suggestions(rows.collect(), &selector_hint))
}

/// Returns the header lines that suggest passages of `lines` of which `result` has no line.
pub fn suggest_passages(job: &Job<'_>, lines: &Selection, result: &ModeResult) -> Result<Vec<Masked>> {
    let excluded = collect_excluded_lines(result);
    if lines.difference(&excluded).is_empty() {
        return Ok(Vec::new());
    }
    let ranked = passages::rank_lines_within_budget(job, lines, RANKED_PASSAGE_TOKENS)?.lines;
    let unpicked = ranked
        .refs()
        .filter(|range| excluded.get_line_set(range.file).iter_ranges_within(range.first, range.last).next().is_none());
    let query = job.build_query();
    let mut rows = Vec::new();
    for range in unpicked.take(MAX_PASSAGES) {
        let excerpt = Excerpt::from_input(job.input, &Selection::from_iter([range]))?;
        let lines: Vec<_> = excerpt.runs().iter().flat_map(|run| run.text.as_masked_str().lines()).collect();
        let scores = rank_texts(&query, &lines.iter().map(|line| line.as_str()).collect::<Vec<_>>());
        if let Some((line, _)) = lines.iter().zip(scores).rev().max_by(|a, b| a.1.total_cmp(&b.1)) {
            let best_part = truncate_line(*line, MAX_PASSAGE_BYTES, find_best_offset(&query, line, MAX_PASSAGE_BYTES));
            rows.push(masked!("{} {}", job.input.format_ref(range), best_part));
        }
    }
    Ok(format_suggestions(rows, &"LABELS".into()))
}

fn format_suggestions(rows: Vec<Masked>, selector_hint: &Masked) -> Vec<Masked> {
    if rows.is_empty() {
        return rows;
    }
    let heading = masked!(
        "not picked by the model, but ranked high by words; eyes_result {{id, select: `{}`}} gets them:",
        selector_hint
    );
    [heading].into_iter().chain(rows.iter().map(|row| masked!("  {}", row))).collect()
}
