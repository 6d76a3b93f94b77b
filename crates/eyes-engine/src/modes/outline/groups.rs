//! The groups of an outline, and which of them its first reply shows.

use std::cmp::Reverse;

use eyes_log::{Folding, GroupId, Severity, View};
use eyes_mask::{Masked, masked};
use eyes_text::estimate_tokens;

use crate::job::Job;
use crate::logs::Logs;

/// The tokens of groups in a first reply.
pub const FIRST_REPLY_TOKENS: usize = 900;
/// The part of those tokens that errors and warnings leave to the largest other groups.
const NORMAL_GROUP_TOKENS: usize = 300;
/// A group without errors and with less than this percentage of the records is not in a shortened first reply.
const MIN_RECORD_PERCENT: u64 = 1;

/// The rows about groups.
#[derive(Default)]
pub struct GroupRows {
    /// The rows of the first reply.
    pub leading_rows: Vec<Masked>,
    /// The rows that paging gives.
    pub trailing_rows: Vec<Masked>,
    /// A header line that explains their order.
    pub note: Option<Masked>,
}

impl GroupRows {
    /// Appends `rows` to the first reply while they fit in `token_budget`, and the others to the later pages.
    pub fn push_rows(&mut self, rows: impl IntoIterator<Item = Masked>, token_budget: usize) {
        let mut token_count = 0;
        for row in rows {
            if token_count <= token_budget {
                token_count += estimate_tokens(&row) + 1;
            }
            if token_count <= token_budget { &mut self.leading_rows } else { &mut self.trailing_rows }.push(row);
        }
    }

    /// Returns the part of `FIRST_REPLY_TOKENS` that is not used yet.
    pub fn count_remaining_tokens(&self) -> usize {
        FIRST_REPLY_TOKENS.saturating_sub(self.leading_rows.iter().map(|row| estimate_tokens(row) + 1).sum())
    }
}

/// Lists every group. The order of first appearance is kept if all fit in the first reply.
pub fn list_groups(job: &Job<'_>, logs: &Logs<'_>, view: &View<'_>) -> GroupRows {
    let folding = &logs.folding;
    let mut rows = GroupRows::default();
    let mut groups: Vec<GroupId> = folding.iter_group_ids().collect();
    if let Some(increment) = job.increment.filter(|_| !groups.is_empty()) {
        let mut new_groups = increment.find_new_groups(folding);
        groups.retain(|group| new_groups.binary_search(group).is_err());
        sort_by_importance(folding, &mut new_groups);
        let new_rows = new_groups.iter().map(|group| masked!("new: {}", view.format_compact_line(*group)));
        rows.push_rows(new_rows, FIRST_REPLY_TOKENS - NORMAL_GROUP_TOKENS);
        rows.note = Some(masked!("groups: {}, of which {} new", folding.groups().len(), new_groups.len()));
    }
    let free_tokens = rows.count_remaining_tokens();
    let mut token_count = 0;
    if groups.iter().all(|group| {
        token_count += estimate_tokens(&view.format_compact_line(*group)) + 1;
        token_count <= free_tokens
    }) {
        rows.leading_rows.extend(format_rows(view, &groups));
        return rows;
    }
    sort_by_importance(folding, &mut groups);
    let normal_start = groups.partition_point(|group| folding.get_group(*group).severity > Severity::Normal);
    let (problems, normal) = groups.split_at(normal_start);
    rows.push_rows(format_rows(view, problems), free_tokens.saturating_sub(NORMAL_GROUP_TOKENS));
    // If no group stands out by its size, the largest still show what the log is about.
    let threshold = folding.get_record_count() * MIN_RECORD_PERCENT;
    let large_count = normal.partition_point(|group| folding.get_group(*group).stats.record_count * 100 >= threshold);
    let (large, small) = normal.split_at(large_count.max(5).min(normal.len()));
    rows.push_rows(format_rows(view, large), rows.count_remaining_tokens());
    rows.trailing_rows.extend(format_rows(view, small));
    let note = rows.note.take().unwrap_or_else(|| masked!("groups: {}", groups.len()));
    rows.note = Some(masked!("{}; errors and warnings ({}) first, then the largest", note, problems.len()));
    rows
}

/// Sorts `groups` by severity and then by size, in descending order.
pub fn sort_by_importance(folding: &Folding, groups: &mut [GroupId]) {
    groups.sort_by_key(|id| Reverse((folding.get_group(*id).severity, folding.get_group(*id).stats.record_count)));
}

fn format_rows(view: &View<'_>, groups: &[GroupId]) -> impl Iterator<Item = Masked> {
    groups.iter().map(|group| view.format_compact_line(*group))
}
