//! The keyless menu: the most relevant groups with an example line each, then others in compact form.

use eyes_mask::{Masked, masked};
use eyes_text::{CUT_MARK, FileId, compute_excerpt_range, estimate_tokens};

use super::View;
use super::parts::truncate_masked_text;
use super::value_search::ValueMatch;
use crate::lexer::lexicon::{Roles, Severity};
use crate::template::group::Group;
use crate::template::id::GroupId;

/// The share of the token budget that example lines may use.
const EXAMPLE_SHARE: f64 = 0.1;
const MAX_EXAMPLES: usize = 3;
/// The weight of the other logs when the task names a log.
const UNNAMED_FILE_WEIGHT: f32 = 0.15;
/// A group with this percentage of all records is always listed.
const LARGE_GROUP_PERCENT: u64 = 2;
const MAX_LARGE_GROUPS: usize = 12;
/// The large groups may reserve at most this part of the token budget.
const LARGE_GROUP_BUDGET_DIVISOR: usize = 3;
/// The menu ends at the first group whose score is below this fraction of the best score.
const MIN_RELATIVE_SCORE: f32 = 0.02;
const HEADING_TOKENS: usize = 10;
const MAX_COMPACT_LINE_BYTES: usize = 140;
const MAX_EXAMPLE_BYTES: usize = 240;
/// Words that, like the lexicon's error and warning words, make a task one about problems.
const PROBLEM_WORDS: [&str; 10] =
    ["why", "wrong", "problem", "problems", "trouble", "issue", "issues", "cause", "break", "broke"];

/// A folding's groups in descending order of relevance to a task.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Ranking {
    /// Each group with its score.
    pub groups: Vec<(GroupId, f32)>,
    /// The number of groups that match a word of the task.
    pub match_count: usize,
}

/// The groups of a menu, each list in descending order of relevance.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Menu {
    /// The groups to show with [`View::format_group_with_example`].
    pub with_example: Vec<GroupId>,
    /// The groups to show with [`View::format_groups_by_log`].
    pub compact: Vec<GroupId>,
    /// The groups that are irrelevant or did not fit.
    pub omitted: Vec<GroupId>,
}

impl View<'_> {
    /// Returns the text by which each group is ranked: all its words, and its listed values.
    pub fn build_search_texts(&self) -> Vec<String> {
        self.folding.groups().iter().map(build_search_text).collect()
    }

    /// Ranks the groups. `text_scores` are the scores of [`Self::build_search_texts`] for `question`, which is the task with
    /// its keywords.
    pub fn rank_groups(&self, text_scores: &[f32], value_matches: &[ValueMatch], question: &str) -> Ranking {
        let best_text_score = text_scores.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        let mut scores: Vec<f32> = text_scores.iter().map(|score| score / best_text_score).collect();
        for found in value_matches {
            let bonus = if found.is_name() { 1.0 } else { 0.2 } / (found.groups.len() as f32).sqrt();
            found.groups.iter().for_each(|(group, _)| scores[group.index()] += bonus);
        }
        let match_count = scores.iter().filter(|score| **score > 0.0).count();
        let words: Vec<String> = question.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase).collect();
        let is_about_problems = words.iter().any(|word| is_problem_word(word));
        // "Why did the shop fail?" is first about shop.log.1.
        let is_named: Vec<bool> = FileId::iter_file_range(self.names.len())
            .map(|file| words.contains(&self.get_base_name(file).to_lowercase()))
            .collect();
        let names_a_file = is_named.contains(&true);
        let mut groups = Vec::with_capacity(scores.len());
        for (group, score) in self.folding.groups().iter().zip(scores) {
            let weight = if names_a_file && !is_named[group.stats.first.file] { UNNAMED_FILE_WEIGHT } else { 1.0 };
            groups.push((group.id, weight * add_priors(score, group, is_about_problems)));
        }
        groups.sort_by(|a, b| b.1.total_cmp(&a.1));
        // The priors favour large groups, but the group that has the task's own words is the likeliest answer.
        let is_best_match = |group: &GroupId| text_scores[group.index()] == best_text_score;
        if let Some(rank) = groups.iter().position(|(group, _)| is_best_match(group)).filter(|_| !names_a_file) {
            groups[rank].1 = groups[0].1;
            groups[..=rank].rotate_right(1);
        }
        Ranking { groups, match_count }
    }

    /// Chooses the groups of a menu of at most `token_budget` tokens.
    pub fn build_menu(&self, ranking: &Ranking, token_budget: usize) -> Menu {
        // Each log that could be listed needs a heading, up to a tenth of the budget in all.
        let heading_tokens = (HEADING_TOKENS * self.names.len().saturating_sub(1)).min(token_budget / 10);
        let mut example_budget = (token_budget as f64 * EXAMPLE_SHARE) as usize;
        // A large group is listed whatever its words, which may be jargon for those of the task.
        let mut large_groups = self.find_large_groups(ranking);
        let mut reserved = 0;
        large_groups.retain(|group| {
            let total = reserved + self.count_compact_tokens(*group);
            let fits = total <= token_budget / LARGE_GROUP_BUDGET_DIVISOR;
            reserved = if fits { total } else { reserved };
            fits
        });
        let mut remaining = token_budget.saturating_sub(heading_tokens + reserved);
        let min_score = ranking.groups.first().map_or(0.0, |(_, best)| best * MIN_RELATIVE_SCORE);
        let mut menu = Menu::default();
        for (rank, &(group, score)) in ranking.groups.iter().enumerate() {
            let is_large = large_groups.contains(&group);
            if !is_large && (score < min_score || remaining <= 4) {
                menu.omitted.push(group);
                continue;
            }
            let compact_tokens = self.count_compact_tokens(group);
            remaining += if is_large { compact_tokens } else { 0 };
            if rank < MAX_EXAMPLES && menu.with_example.len() == rank {
                let tokens = estimate_tokens(&self.format_group_with_example(group)) + 1;
                let example_tokens = tokens.saturating_sub(compact_tokens);
                if tokens <= remaining && (rank == 0 || example_tokens <= example_budget) {
                    example_budget = example_budget.saturating_sub(example_tokens);
                    remaining -= tokens;
                    menu.with_example.push(group);
                    continue;
                }
            }
            if compact_tokens <= remaining {
                remaining -= compact_tokens;
                menu.compact.push(group);
            } else {
                menu.omitted.push(group);
            }
        }
        menu
    }

    /// Returns the compact lines of `groups`. In a job of several files they are listed under the name of the log in
    /// which they first appear, starting with the log of the first group.
    pub fn format_groups_by_log(&self, groups: &[GroupId]) -> Vec<Masked> {
        let mut remaining = groups.to_vec();
        let mut rows = Vec::new();
        while let Some(file) = remaining.first().map(|group| self.folding.get_group(*group).stats.first.file) {
            let base_name = self.get_base_name(file);
            match FileId::iter_file_range(self.names.len())
                .filter(|other| self.get_base_name(*other) == base_name)
                .count()
            {
                _ if self.names.len() == 1 => {}
                1 => rows.push(masked!("# {}", self.masker.mask(self.names.get_name(file)))),
                file_count => rows.push(masked!("# {}* ({} files)", self.masker.mask(base_name), file_count)),
            }
            let in_log = remaining.extract_if(.., |group| {
                self.get_base_name(self.folding.get_group(*group).stats.first.file) == base_name
            });
            rows.extend(in_log.map(|group| self.format_menu_line(group)));
        }
        rows
    }

    /// Returns the group's compact line and time span, and under it the group's first source line.
    pub fn format_group_with_example(&self, id: GroupId) -> Masked {
        let group = self.folding.get_group(id);
        let shown =
            compute_excerpt_range(&group.example, MAX_EXAMPLE_BYTES, self.find_focus_offset(id, &group.example));
        let example = [if shown.start > 0 { CUT_MARK } else { "" }, &group.example[shown.start..]].concat();
        let time_span = self.format_time_span(&group.stats).filter(|_| group.stats.record_count > 1);
        masked!(
            "{}{}\n{}",
            self.format_compact_line(id),
            time_span.map_or_default(|span| masked!(" ({})", span)),
            self.format_source_line(group.stats.first, &example, MAX_EXAMPLE_BYTES)
        )
    }

    fn find_large_groups(&self, ranking: &Ranking) -> Vec<GroupId> {
        let threshold = self.folding.get_record_count() * LARGE_GROUP_PERCENT;
        let groups = ranking.groups.iter().map(|(group, _)| *group);
        let large = groups.filter(|group| self.folding.get_group(*group).stats.record_count * 100 >= threshold);
        large.take(MAX_LARGE_GROUPS).collect()
    }

    /// Returns the name that `file` shares with its rotated copies: `shop` for `logs/shop.log.2.gz`.
    fn get_base_name(&self, file: FileId) -> &str {
        let name = self.names.get_name(file).rsplit(['/', '\\']).next().unwrap_or_default();
        name.split('.').next().unwrap_or(name)
    }

    /// Returns the group's compact line, truncated so that a few long ones cannot fill the menu.
    fn format_menu_line(&self, group: GroupId) -> Masked {
        truncate_masked_text(&self.format_compact_line(group), MAX_COMPACT_LINE_BYTES)
    }

    fn count_compact_tokens(&self, group: GroupId) -> usize {
        estimate_tokens(&self.format_menu_line(group)) + 1
    }
}

fn build_search_text(group: &Group) -> String {
    let values = group.positions.iter().flat_map(|position| position.cell.values.get_listed_values().iter());
    let searchable = values.filter(|value| value.contains(char::is_alphabetic) || value.len() <= 3);
    searchable.chain([group.merged_names.as_str()]).collect::<Vec<_>>().join(" ")
}

fn is_problem_word(word: &str) -> bool {
    Roles::from_word(word.as_bytes()).intersects(Roles::PROBLEM) || PROBLEM_WORDS.contains(&word)
}

/// Combines a group's text `score` with its severity and its size. Missing a large group loses many lines.
fn add_priors(score: f32, group: &Group, is_about_problems: bool) -> f32 {
    let severity = match group.severity {
        Severity::Error => 1.0,
        Severity::Warning => 0.5,
        Severity::Normal => 0.0,
    };
    let size = (group.stats.record_count as f32).ln().min(5.0) / 5.0;
    let severity_weight = if is_about_problems { 0.35 } else { 0.03 };
    let size_weight = if is_about_problems { 0.15 } else { 0.3 };
    score * (1.0 + size) + severity_weight * severity + size_weight * size * size
}
