//! The first round of a task with exact phrases: the model confirms the conditions that every requested record meets.
//!
//! Later rounds show only the groups with such records, so the model decides between few groups and copies no value.

use std::collections::{BTreeMap, HashMap};

use eyes_log::{GroupId, Match, Selector, View};
use eyes_mask::{Masked, masked};
use eyes_model::Prompt;
use eyes_rank::{Query, rank_texts};
use eyes_source::Input;
use eyes_text::Selection;
use serde_json::Value;

use super::conditions::{ConfirmedPhrase, ReadyCondition, ResolvedPhrase};
use super::prompts;
use super::remainder::{hide_phrases, is_fully_expressed};
use crate::error::Result;
use crate::formatting::truncate_line;
use crate::job::Job;
use crate::logs::Logs;
use crate::modes::answer_schema::{build_enum_schema, build_object_schema, find_json_object};
use crate::scheduler::{Question, Validation};

/// The answer for a phrase that restricts nothing.
const NO_CONDITION: &str = "none";
const MAX_EXAMPLE_BYTES: usize = 120;

/// The records that meet the confirmed conditions.
pub struct Scope {
    /// The conjunction of the conditions, in the selector language.
    pub condition: Masked,
    pub lines: Selection,
    /// The number of these records in each group that has any.
    pub record_counts: BTreeMap<GroupId, u64>,
    /// The total, and any remark about records that could not be compared.
    pub summary: Match,
    /// The job's task, with `*` for each phrase that `condition` expresses.
    pub remainder: Masked,
    /// Whether the task asks for all of these records, so that no judgement is left to make.
    pub is_whole_task: bool,
}

impl Scope {
    /// Evaluates the conjunction of the conditions of `phrases`. Returns `None` if there are none.
    pub fn from_phrases(
        logs: &Logs<'_>,
        view: &View<'_>,
        input: &Input,
        task: &Masked,
        phrases: &[ConfirmedPhrase],
    ) -> Result<Option<Self>> {
        let condition = Masked::join(phrases.iter().map(|phrase| &phrase.condition), " and ");
        let Ok(selector) = Selector::parse_strict_syntax(&format!("where {condition}"), &input.names) else {
            return Ok(None);
        };
        let mut selected = logs.apply_selector(&logs.folding.lines(), &selector)?;
        let counts = logs.folding.count_by_group(input, &selected.lines)?;
        let record_counts: BTreeMap<_, _> =
            counts.into_iter().map(|(group, stats)| (group, stats.record_count)).collect();
        let is_whole_task =
            is_fully_expressed(task, phrases, record_counts.keys().map(|group| view.get_compact_text(*group).as_str()));
        let remainder = hide_phrases(task, phrases);
        Ok(selected.matches.pop().map(|summary| Self {
            condition,
            lines: selected.lines,
            record_counts,
            summary,
            remainder,
            is_whole_task,
        }))
    }
}

/// Asks which condition, if any, expresses each phrase.
pub struct ScopeQuestion<'a> {
    pub view: &'a View<'a>,
    pub task: &'a Masked,
    /// The phrases, after [`ResolvedPhrase::with_union`].
    pub phrases: &'a [ResolvedPhrase],
    /// The result of [`find_examples`].
    pub examples: HashMap<String, GroupId>,
    pub max_tokens: usize,
}

impl ScopeQuestion<'_> {
    fn list_labels(&self) -> Vec<String> {
        (1..=self.phrases.len()).map(|number| format!("P{number}")).collect()
    }

    /// Describes `condition` by its record count and its example, if it has one.
    fn describe_condition(&self, condition: &ReadyCondition) -> Masked {
        let mut line = masked!("- `{}`: met by {} records", condition.text, condition.record_count);
        if let Some(group) = self.examples.get(condition.text.as_str()) {
            let text = self.view.get_compact_text(*group);
            let field_name = condition.text.split(' ').next().unwrap_or_default();
            let focus = text.find(field_name.rsplit('.').next().unwrap_or_default()).unwrap_or(0);
            line.push(", such as: ").push(truncate_line(text.as_masked_str(), MAX_EXAMPLE_BYTES, focus));
        }
        line
    }
}

/// Returns, by condition, the group that is most relevant to the job's task among those with a record that meets it.
///
/// Examples help only to choose between fields of different groups, so the other conditions get none.
pub fn find_examples(
    job: &Job<'_>,
    logs: &Logs<'_>,
    view: &View<'_>,
    phrases: &[ResolvedPhrase],
) -> Result<HashMap<String, GroupId>> {
    let ambiguous_phrases =
        phrases.iter().filter(|phrase| phrase.alternatives.array_windows().any(|[a, b]| a.groups != b.groups));
    let conditions = ambiguous_phrases.flat_map(|phrase| &phrase.alternatives);
    let query = Query::new(&job.task, &[""; 0]);
    let mut examples = HashMap::new();
    for condition in conditions.filter(|condition| condition.record_count > 0) {
        let Ok(selector) = Selector::parse_strict_syntax(&format!("where {}", condition.text), &job.input.names) else {
            continue;
        };
        let lines = logs.folding.select_group_lines(|group| condition.groups.binary_search(&group).is_ok());
        let counts = logs.folding.count_by_group(job.input, &logs.apply_selector(&lines, &selector)?.lines)?;
        let texts: Vec<_> = counts.iter().map(|(group, _)| view.get_compact_text(*group).as_str()).collect();
        let scored = counts.iter().zip(rank_texts(&query, &texts));
        let best = scored.max_by(|(a, a_score), (b, b_score)| {
            a_score.total_cmp(b_score).then(a.1.record_count.cmp(&b.1.record_count))
        });
        examples.extend(best.map(|((group, _), _)| (condition.text.to_string(), *group)));
    }
    Ok(examples)
}

impl Question for ScopeQuestion<'_> {
    type Output = Vec<ConfirmedPhrase>;

    fn build_prompt(&self) -> Prompt {
        let mut user = Masked::default();
        let mut properties = Vec::new();
        for (index, (phrase, label)) in self.phrases.iter().zip(self.list_labels()).enumerate() {
            user.push_line(masked!("P{} \"{}\"", index + 1, phrase.text));
            for condition in &phrase.alternatives {
                user.push_line(self.describe_condition(condition));
            }
            let texts = phrase.alternatives.iter().map(|condition| condition.text.as_str());
            properties.push((label, build_enum_schema(texts.chain([NO_CONDITION]))));
        }
        user.push(masked!("\nTask: {}", self.task));
        let json_schema = Some(build_object_schema(properties));
        Prompt { system: prompts::CONDITIONS.into(), user, max_tokens: self.max_tokens, json_schema }
    }

    /// An invalid answer confirms no condition, so the next round shows every group.
    fn validate_answer(&self, answer: &Masked) -> Validation<Vec<ConfirmedPhrase>> {
        let labels = self.list_labels();
        let Some(choices) = find_json_object(answer, &labels) else { return Validation::Flawed(Vec::new()) };
        let mut confirmed = Vec::new();
        for (phrase, label) in self.phrases.iter().zip(&labels) {
            let choice = choices.get(label).and_then(Value::as_str).unwrap_or_default().trim_matches('`');
            match phrase.alternatives.iter().find(|condition| condition.text.as_str() == choice) {
                Some(condition) => confirmed.push(phrase.confirm_condition(condition)),
                None if choice == NO_CONDITION => {}
                None => return Validation::Flawed(Vec::new()),
            }
        }
        Validation::Passed(confirmed)
    }
}
