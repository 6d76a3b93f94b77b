//! The state of the group rounds: each round's answers select records and lead to the next round's questions.

use std::collections::{BTreeSet, HashSet};

use eyes_check::NOT_IN_INPUT;
use eyes_log::{GroupId, Match, Selector};
use eyes_mask::{Masked, masked};
use eyes_text::{Selection, estimate_tokens};

use super::question::{GroupAnswer, GroupQuestion, QuestionContext, QuestionKind};
use crate::error::{Error, Result};
use crate::formatting::truncate_line;
use crate::job::Job;
use crate::modes::pointing::{self, summarize_check};
use crate::output::{CheckItem, ModeResult, UnreadLines};
use crate::scheduler::{RequestScheduler, split_into_even_batches};

/// A scope with at most this many groups gets a verdict on each, which small models give more reliably than a list.
const MAX_VERDICT_GROUPS: usize = 40;
/// An opened group with at most this many records in the scope is read line by line, which is shorter than its values.
const MAX_RECORDS_READ_UNOPENED: u64 = 8;
/// The bytes that the groups opened in one round share, and the minimum for each.
const OPENED_BYTES: usize = 5000;
const MIN_OPENED_GROUP_BYTES: usize = 500;
/// If a condition that no record met was tested on at most this many groups, they are opened.
const MAX_GROUPS_OPENED_FOR_FEEDBACK: usize = 8;
const MAX_CONDITION_NOTES: usize = 4;
const MAX_CONDITION_BYTES: usize = 200;

pub struct Session<'a> {
    context: &'a QuestionContext<'a>,
    search_terms: &'a [String],
    /// The most tokens of groups in one request.
    token_budget: usize,
    result: ModeResult,
    check_items: Vec<CheckItem>,
    condition_notes: Vec<Masked>,
    /// The groups whose lines are read one by one after the last round.
    groups_to_read: BTreeSet<GroupId>,
}

/// Groups to open in the next round, and the feedback to send with them.
struct OpenRequest {
    groups: Vec<GroupId>,
    feedback: Option<Masked>,
}

impl<'a> Session<'a> {
    pub fn new(context: &'a QuestionContext<'a>, search_terms: &'a [String], token_budget: usize) -> Self {
        Self {
            context,
            search_terms,
            token_budget,
            result: ModeResult::default(),
            check_items: Vec::new(),
            condition_notes: Vec::new(),
            groups_to_read: BTreeSet::new(),
        }
    }

    /// Runs all rounds. Returns the result, and the lines that were read one by one.
    pub fn run(mut self, job: &Job<'_>, scheduler: &RequestScheduler<'_>) -> Result<(ModeResult, Selection)> {
        if let Some(scope) = self.context.scope {
            self.add_condition_note(&scope.condition, &scope.summary);
        }
        let mut questions = Vec::new();
        match self.context.scope.filter(|scope| scope.is_whole_task) {
            Some(scope) => self.result.lines = scope.lines.clone(),
            None => questions = self.build_first_questions(),
        }
        while !questions.is_empty() {
            questions = self.run_round(scheduler, questions)?;
        }
        let lines_to_read = self.collect_lines(|group| self.groups_to_read.contains(&group));
        if !lines_to_read.is_empty() {
            match pointing::select_lines(job, scheduler, &lines_to_read) {
                Ok(mut selected) => {
                    self.check_items.extend(selected.check.take().into_iter().flat_map(|check| check.items));
                    self.result.merge(selected);
                }
                // Earlier rounds have been paid for, so their result is kept.
                Err(Error::Model(error)) => {
                    self.result
                        .unread
                        .push(UnreadLines { lines: lines_to_read.clone(), reason: job.services.mask(error) });
                }
                Err(error) => return Err(error),
            }
        }
        self.result.notes.extend(self.condition_notes.into_iter().take(MAX_CONDITION_NOTES));
        self.result.check = Some(summarize_check(self.check_items));
        Ok((self.result, lines_to_read))
    }

    fn build_first_questions(&self) -> Vec<GroupQuestion<'a>> {
        let QuestionContext { logs, view, scope, .. } = self.context;
        let Some(scope) = scope else {
            let items = logs.folding.iter_group_ids().map(|group| (group, view.format_compact_line(group)));
            return self.build_questions(items.collect(), QuestionKind::List, None);
        };
        let items = (scope.record_counts.iter()).map(|(&group, count)| {
            (group, masked!("{} x{} {}", group.to_label(), count, view.get_compact_text(group)))
        });
        let kind = if items.len() <= MAX_VERDICT_GROUPS { QuestionKind::Verdicts } else { QuestionKind::List };
        self.build_questions(items.collect(), kind, None)
    }

    fn build_questions(
        &self,
        items: Vec<(GroupId, Masked)>,
        kind: QuestionKind,
        feedback: Option<Masked>,
    ) -> Vec<GroupQuestion<'a>> {
        let batches = split_into_even_batches(items, self.token_budget, |(_, text)| estimate_tokens(text) + 1);
        batches
            .into_iter()
            .map(|items| GroupQuestion { context: self.context, kind, items, feedback: feedback.clone() })
            .collect()
    }

    /// Returns the lines of the groups that satisfy `predicate`, within the scope.
    fn collect_lines(&self, predicate: impl Fn(GroupId) -> bool) -> Selection {
        self.apply_scope(self.context.logs.folding.select_group_lines(predicate))
    }

    fn has_few_records_in_scope(&self, group: GroupId) -> bool {
        let record_count = self.context.scope.and_then(|scope| scope.record_counts.get(&group));
        record_count.is_some_and(|count| *count <= MAX_RECORDS_READ_UNOPENED)
    }

    fn apply_scope(&self, lines: Selection) -> Selection {
        match self.context.scope {
            Some(scope) => lines.intersection(&scope.lines),
            None => lines,
        }
    }

    /// Sends `questions`, records what the answers select, and returns the questions that they lead to.
    fn run_round(
        &mut self,
        scheduler: &RequestScheduler<'_>,
        questions: Vec<GroupQuestion<'a>>,
    ) -> Result<Vec<GroupQuestion<'a>>> {
        let logs = self.context.logs;
        let mut answered = Vec::new();
        let mut combined = Selector::default();
        for (question, result) in scheduler.run_questions(questions) {
            match result {
                Ok(GroupAnswer { selector, check_items }) => {
                    self.check_items.extend(check_items);
                    combined.add(&selector);
                    answered.push((question, selector));
                }
                Err(reason) => {
                    let groups = question.list_groups();
                    let lines = self.collect_lines(|group| groups.binary_search(&group).is_ok());
                    self.result.unread.push(UnreadLines { lines, reason });
                }
            }
        }
        // One pass over the logs evaluates all answers.
        let selected = logs.apply_selector(&logs.folding.lines(), &combined)?;
        self.result.lines = self.result.lines.union(&self.apply_scope(selected.lines));
        // A condition can match nothing in the groups of one request and much in those of another.
        let matched = selected.matches.iter().filter(|found| found.records > 0);
        let matched_conditions: HashSet<&str> = matched.map(|found| strip_labels(&found.selector)).collect();

        let mut matches = selected.matches.iter();
        let mut next_questions = Vec::new();
        let mut open_requests = Vec::new();
        for (question, selector) in answered {
            let groups = selector.list_opened_groups(logs.folding.groups().len());
            match question.kind {
                QuestionKind::Opened => self.groups_to_read.extend(groups),
                _ => {
                    let (small_groups, groups): (Vec<_>, _) =
                        groups.into_iter().partition(|group| self.has_few_records_in_scope(*group));
                    self.groups_to_read.extend(small_groups);
                    open_requests.push(OpenRequest { groups, feedback: None });
                }
            }
            let tests = selector
                .iter_tested_groups()
                .map(|indexes| indexes.into_iter().map(GroupId::from_index).collect())
                .zip(&mut matches);
            match self.review_conditions(&question, tests, &matched_conditions) {
                Some(request)
                    if request.groups.len() <= MAX_GROUPS_OPENED_FOR_FEEDBACK
                        && !request.groups.is_empty()
                        && question.kind != QuestionKind::Opened =>
                {
                    open_requests.push(request);
                }
                Some(OpenRequest { feedback, .. }) => next_questions.push(GroupQuestion { feedback, ..question }),
                None => {}
            }
        }
        next_questions.extend(self.open_groups(open_requests)?);
        Ok(next_questions)
    }

    /// Records the result of each condition of one answer. Returns feedback on those that no record met, unless
    /// `question` was the last attempt.
    fn review_conditions<'m>(
        &mut self,
        question: &GroupQuestion<'_>,
        tests: impl Iterator<Item = (Vec<GroupId>, &'m Match)>,
        matched_conditions: &HashSet<&str>,
    ) -> Option<OpenRequest> {
        let logs = self.context.logs;
        let mut unmatched = Vec::new();
        let mut groups = BTreeSet::new();
        for (tested_groups, found) in tests {
            let text = truncate_line(logs.mask_text(&found.selector).as_masked_str(), MAX_CONDITION_BYTES, 0);
            let is_unmatched = !matched_conditions.contains(strip_labels(&found.selector));
            if found.records > 0 || question.feedback.is_some() {
                self.add_condition_note(&text, found);
                // A remark on an empty result means that the records could not be tested.
                if is_unmatched && found.remark.is_some() {
                    let lines =
                        self.collect_lines(|group| tested_groups.contains(&group)).difference(&self.result.lines);
                    let reason = "the model's condition could not be tested on these records; reword the task".into();
                    self.result.unread.push(UnreadLines { lines, reason });
                }
            } else if is_unmatched {
                unmatched.push(masked!("`{}`{}", text, self.format_remark(found)));
                groups.extend(tested_groups);
            }
        }
        let feedback = masked!(
            "No record meets {}. Your other picks are kept. Correct this one, or, if it is right, {}{}.",
            Masked::join(&unmatched, ". Nor "),
            if self.context.has_structured_output { "pick nothing" } else { "reply " },
            if self.context.has_structured_output { "" } else { NOT_IN_INPUT }
        );
        (!unmatched.is_empty()).then(|| OpenRequest { groups: groups.into_iter().collect(), feedback: Some(feedback) })
    }

    fn add_condition_note(&mut self, condition: &Masked, found: &Match) {
        let note =
            masked!("condition: `{}` is met by {} records{}", condition, found.records, self.format_remark(found));
        self.condition_notes.push(note);
    }

    fn format_remark(&self, found: &Match) -> Masked {
        found.remark.as_ref().map(|remark| masked!("; {}", self.context.logs.mask_text(remark))).unwrap_or_default()
    }

    /// Returns the questions that show the groups of `requests` with their values.
    fn open_groups(&self, requests: Vec<OpenRequest>) -> Result<Vec<GroupQuestion<'a>>> {
        let QuestionContext { input, view, .. } = self.context;
        let groups: Vec<GroupId> = requests.iter().flat_map(|request| request.groups.iter().copied()).collect();
        let Some(group_bytes) = OPENED_BYTES.min(self.token_budget * 2).checked_div(groups.len()) else {
            return Ok(Vec::new());
        };
        let texts = view.open_groups(*input, &groups, self.search_terms, group_bytes.max(MIN_OPENED_GROUP_BYTES))?;
        let mut texts = texts.into_iter();
        let questions = requests.into_iter().flat_map(|OpenRequest { groups, feedback }| {
            self.build_questions(groups.into_iter().zip(&mut texts).collect(), QuestionKind::Opened, feedback)
        });
        Ok(questions.collect())
    }
}

/// Returns `where size < 5` for `G3 G7-G9 where size < 5`.
fn strip_labels(selector: &str) -> &str {
    selector.trim_start_matches(|c: char| c.is_ascii_digit() || "G-, ".contains(c))
}
