//! Selection of the best lines, each with its span, until relevance falls off or the token budget is exhausted.

use std::ops::Range;

use eyes_text::Ref;

use super::file::FileMetadata;
use super::scoring::{ScoredLine, are_adjacent};
use super::{Passage, Ranking};

/// A line is relevant if its score is at least this fraction of the best score.
const MIN_RELEVANT_RATIO: f32 = 0.52;
/// That fraction rises by this much over the token budget, so a long reply needs better lines than a short one.
const RELEVANT_RATIO_GROWTH: f32 = 0.5;
/// A line without a match of its own is ranked only if its score is at least this fraction of the best score.
const MIN_CONTEXT_RATIO: f32 = 0.25;
/// The size of [`Ranking::more`], in multiples of the token budget.
const MORE_BUDGET_FACTOR: usize = 4;
/// The largest fraction of the token budget that one span may use.
const MAX_SPAN_RATIO: f32 = 0.7;

/// The list of a [`Ranking`] that a line is assigned to.
#[derive(Clone, Copy, PartialEq)]
enum Tier {
    Unselected,
    First,
    More,
}

/// Builds the ranking. `spans[index]` is the range of `lines` that must be shown with `lines[index]`.
pub fn select_passages(
    lines: &[ScoredLine],
    spans: &[Range<usize>],
    files: &[FileMetadata<'_>],
    token_budget: usize,
) -> Ranking {
    let costs: Vec<usize> = lines.iter().map(|line| line.token_count + files[line.id.file].label_tokens).collect();
    let order = sort_candidates(lines);
    let best_score = order.first().map_or(0.0, |best| lines[*best].score);
    let mut tiers = vec![Tier::Unselected; lines.len()];
    let mut used_tokens = 0;
    let mut deferred_tokens = 0;
    for index in order {
        let span = fit_span(index, &spans[index], &costs, (token_budget as f32 * MAX_SPAN_RATIO) as usize);
        // A span may overlap a deferred one, but a span that was deferred entirely stays deferred.
        if tiers[span.clone()].iter().all(|tier| *tier != Tier::Unselected) {
            continue;
        }
        let added: Vec<usize> = span.filter(|&index| tiers[index] != Tier::First).collect();
        let cost: usize = added.iter().map(|&index| costs[index]).sum();
        // After a span that does not fit, only the next few spans may use the remaining budget.
        let fits = used_tokens + cost <= token_budget && deferred_tokens < token_budget / 2;
        let used_fraction = used_tokens as f32 / token_budget as f32;
        let min_relevant_score = best_score * (MIN_RELEVANT_RATIO + RELEVANT_RATIO_GROWTH * used_fraction);
        let tier = if used_tokens == 0 || fits && lines[index].score >= min_relevant_score {
            used_tokens += cost;
            Tier::First
        } else if deferred_tokens <= token_budget * MORE_BUDGET_FACTOR {
            deferred_tokens += cost;
            Tier::More
        } else {
            break;
        };
        added.into_iter().for_each(|index| tiers[index] = tier);
    }
    Ranking { first: collect_passages(lines, &tiers, Tier::First), more: collect_passages(lines, &tiers, Tier::More) }
}

/// Returns the indices of the lines that can start a passage, in descending score order.
fn sort_candidates(lines: &[ScoredLine]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..lines.len())
        .filter(|&index| lines[index].score > 0.0 && lines[index].text.contains(char::is_alphanumeric))
        .collect();
    order.sort_by(|&a, &b| lines[b].score.total_cmp(&lines[a].score));
    let min_score = order.first().map_or(0.0, |best| lines[*best].score * MIN_CONTEXT_RATIO);
    order.retain(|&index| lines[index].score >= min_score || !lines[index].counts.is_empty());
    order
}

/// Returns `span` if it fits `max_tokens`; otherwise its prefix if it starts at `index`; otherwise that line alone.
fn fit_span(index: usize, span: &Range<usize>, costs: &[usize], max_tokens: usize) -> Range<usize> {
    let mut total = 0;
    let first_excess = span.clone().find(|&line| {
        total += costs[line];
        total > max_tokens
    });
    match first_excess {
        None => span.clone(),
        Some(end) if index == span.start => index..end.max(index + 1),
        Some(_) => index..index + 1,
    }
}

/// Merges the adjacent lines of `tier` into passages, in descending score order.
fn collect_passages(lines: &[ScoredLine], tiers: &[Tier], tier: Tier) -> Vec<Passage> {
    let selected: Vec<_> = (0..lines.len()).filter(|&index| tiers[index] == tier).map(|index| &lines[index]).collect();
    let runs = selected.chunk_by(|previous, next| are_adjacent(previous, next));
    let mut passages: Vec<_> = runs.map(build_passage).collect();
    passages.sort_by(|a, b| b.score.total_cmp(&a.score));
    passages
}

fn build_passage(run: &[&ScoredLine]) -> Passage {
    Passage {
        lines: Ref { last: run[run.len() - 1].id.line, ..run[0].id.into() },
        score: run.iter().fold(0.0, |best, line| line.score.max(best)),
        bytes: run.iter().map(|line| line.text.len()).sum(),
        focus: run.iter().filter_map(|line| Some((line.id, line.focus?))).collect(),
    }
}
