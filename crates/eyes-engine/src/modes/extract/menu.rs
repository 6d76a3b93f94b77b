//! The built-in reader for logs: a menu of groups, from which the calling agent picks with `select`.

use eyes_log::{GroupId, Menu, ValueSearch, View};
use eyes_mask::{Masked, masked};
use eyes_rank::rank_texts;
use eyes_text::{Ref, estimate_tokens};

use crate::error::Result;
use crate::job::Job;
use crate::logs::Logs;
use crate::output::{ModeResult, Output, Row};

/// The default size of a menu, without the header and the guide.
const DEFAULT_TOKENS: usize = 1500;
/// Each further file may have templates of its own, so it raises the default, up to a maximum.
const TOKENS_PER_EXTRA_FILE: usize = 250;
const MAX_DEFAULT_TOKENS: usize = 2200;
/// What the header, the frame and the guide take of `reply_tokens`.
const FRAME_TOKENS: usize = 150;
const LISTED_VALUE_MATCHES: usize = 3;

/// Returns the tokens that the menu and any passages may take together.
pub fn get_token_budget(job: &Job<'_>) -> usize {
    let extra_tokens = TOKENS_PER_EXTRA_FILE * (job.input.sources.len() - 1);
    let default_tokens = (DEFAULT_TOKENS + extra_tokens).min(MAX_DEFAULT_TOKENS);
    job.get_reply_token_limit().map_or(default_tokens, |limit| limit.saturating_sub(FRAME_TOKENS).max(limit / 2))
}

/// Returns `leading_rows` followed by a menu of at most `token_budget` tokens, and the groups on the menu.
pub fn run(
    job: &Job<'_>,
    logs: &Logs<'_>,
    view: &View<'_>,
    search: ValueSearch,
    mut leading_rows: Vec<Row>,
    token_budget: usize,
) -> Result<(ModeResult, Vec<GroupId>)> {
    let text_scores = rank_texts(&job.build_query(), &view.build_search_texts());
    let mut value_matches = search.finish(view, job.input)?;
    let question = masked!("{} {}", job.task, Masked::join(&job.keywords, " "));
    let ranking = view.rank_groups(&text_scores, &value_matches, &question);

    // Addresses and ids come first, then the words of the task itself.
    value_matches.sort_by_key(|found| (!found.is_name(), !job.task.contains(&found.term)));
    let match_rows: Vec<Masked> =
        value_matches.iter().take(LISTED_VALUE_MATCHES).map(|found| job.services.mask(found)).collect();
    let match_tokens: usize = match_rows.iter().map(|row| estimate_tokens(row)).sum();
    let menu = view.build_menu(&ranking, token_budget.saturating_sub(match_tokens));
    let example_rows = menu.with_example.iter().map(|&group| view.format_group_with_example(group));
    let rows = example_rows.chain(view.format_groups_by_log(&menu.compact)).chain(match_rows);
    leading_rows.push(Row::Text(Masked::join(rows, "\n")));

    let result = ModeResult {
        lines: menu.with_example.iter().map(|&group| Ref::from(logs.folding.get_group(group).stats.first)).collect(),
        output: Output::Listing { rows: leading_rows },
        summarized: vec![(logs.folding.lines(), "ranked".into())],
        notes: vec![describe_menu(logs, &menu)],
        ..ModeResult::default()
    };
    Ok((result, [menu.with_example, menu.compact].concat()))
}

fn describe_menu(logs: &Logs<'_>, menu: &Menu) -> Masked {
    let group_count = logs.folding.groups().len();
    let mut note = masked!("menu: {} of {} groups, likeliest first", group_count - menu.omitted.len(), group_count);
    if !menu.omitted.is_empty() {
        let record_count: u64 =
            menu.omitted.iter().map(|&group| logs.folding.get_group(group).stats.record_count).sum();
        note.push(masked!("; mode outline lists the rest ({} records)", record_count));
    }
    note
}
