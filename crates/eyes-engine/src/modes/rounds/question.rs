//! One request about some groups: its prompt, and the validation of its answer.

use eyes_check::{NOT_IN_INPUT, is_nothing_found_answer};
use eyes_log::{GroupId, SelectError, Selector, SelectorError, ValueMatch, View};
use eyes_mask::{Masked, masked};
use eyes_model::Prompt;
use eyes_source::{Input, SourceError};
use eyes_text::{LineId, Selection};

use super::answer::{AnswerError, SelectionVocabulary, build_selection_schema, build_verdict_schema, translate_answer};
use super::conditions::ResolvedPhrase;
use super::fields::Field;
use super::prompts;
use super::scope::Scope;
use crate::logs::Logs;
use crate::output::CheckItem;
use crate::scheduler::{Question, Validation};

/// The number of files of one request that get a layout line.
const MAX_LAYOUTS: usize = 8;
const MAX_LISTED_FIELDS: usize = 16;
const MAX_GROUPS_PER_CONDITION: usize = 8;
/// With structured output, a larger opened group cannot be read line by line.
const MAX_LINES_TO_READ: u64 = 2000;

/// Why an answer selects no groups. The message is sent to the model.
#[derive(Debug, thiserror::Error)]
enum GroupAnswerError {
    #[error(transparent)]
    Json(#[from] AnswerError),
    #[error(transparent)]
    Syntax(#[from] SelectorError),
    #[error(transparent)]
    Select(#[from] SelectError<SourceError>),
    #[error("it holds no selection")]
    NoSelection,
    #[error("it names no group that is listed here")]
    NoListedGroup,
}

/// What all questions of a job share.
pub struct QuestionContext<'a> {
    pub input: &'a Input,
    pub logs: &'a Logs<'a>,
    pub view: &'a View<'a>,
    pub task: &'a Masked,
    pub fields: &'a [Field],
    pub phrases: &'a [ResolvedPhrase],
    pub value_matches: &'a [ValueMatch],
    pub scope: Option<&'a Scope>,
    pub has_structured_output: bool,
    pub max_tokens: usize,
}

/// How the groups of a question are shown and answered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum QuestionKind {
    /// One line for each group. The answer is a selection.
    List,
    /// One line for each of the few groups in the scope. The answer is a verdict on each.
    Verdicts,
    /// Groups with their values. The answer is a selection.
    Opened,
}

#[derive(Clone)]
pub struct GroupQuestion<'a> {
    pub context: &'a QuestionContext<'a>,
    pub kind: QuestionKind,
    /// Each group with its text, in ascending order.
    pub items: Vec<(GroupId, Masked)>,
    /// The conditions of the previous answer that no record met. A question that has this is the last attempt.
    pub feedback: Option<Masked>,
}

/// A valid answer, restricted to what was shown, and the check of its labels.
pub struct GroupAnswer {
    pub selector: Selector,
    pub check_items: Vec<CheckItem>,
}

impl GroupQuestion<'_> {
    pub fn list_groups(&self) -> Vec<GroupId> {
        self.items.iter().map(|(group, _)| *group).collect()
    }

    /// Iterates over the rows below the headings of opened groups: example lines and field summaries.
    fn iter_detail_rows(&self) -> impl Iterator<Item = &str> {
        self.items.iter().flat_map(|(_, text)| text.lines().skip(1)).map(str::trim_start)
    }

    fn collect_shown_lines(&self) -> Selection {
        let labels = self.iter_detail_rows().filter_map(|row| Some(row.split_once("| ")?.0));
        labels.flat_map(|label| self.context.input.names.find_refs(label)).filter_map(|found| found.to_ref()).collect()
    }

    fn iter_fields(&self, groups: &[GroupId]) -> impl Iterator<Item = &Field> {
        let fields = self.context.fields.iter();
        fields
            .filter(|field| field.groups.iter().any(|group| groups.binary_search(group).is_ok()))
            .take(MAX_LISTED_FIELDS)
    }

    fn list_field_names(&self, groups: &[GroupId]) -> Vec<String> {
        let summarized = self.iter_detail_rows().filter_map(|row| Some(row.split_once(": ")?.0));
        let summarized = summarized.filter(|name| !name.contains('|'));
        let mut names: Vec<String> = Vec::new();
        for name in summarized.chain(self.iter_fields(groups).map(|field| field.name.as_str())) {
            if !names.iter().any(|known| known == name) {
                names.push(name.to_owned());
            }
        }
        names
    }

    /// Returns each ready condition that concerns `groups`, with a description of its result.
    fn list_precomputed_conditions(&self, groups: &[GroupId]) -> Vec<(String, String)> {
        let QuestionContext { value_matches, phrases, scope, .. } = self.context;
        let mut conditions = Vec::new();
        for value_match in value_matches.iter().filter_map(|value_match| value_match.restrict_to_groups(groups)) {
            if let Some((condition, counts)) = value_match.to_string().rsplit_once(": ") {
                conditions.push((condition.to_owned(), counts.to_owned()));
            }
        }
        for condition in phrases.iter().flat_map(|phrase| &phrase.alternatives) {
            let own_groups = condition.groups.iter().filter(|group| groups.binary_search(group).is_ok());
            let labels: Vec<String> = own_groups.map(GroupId::to_string).collect();
            let location = match labels.len() {
                0 if !condition.groups.is_empty() => continue,
                1..=MAX_GROUPS_PER_CONDITION => format!("; the field is in {}", labels.join(" ")),
                _ => String::new(),
            };
            if !conditions.iter().any(|(known, _)| known.eq_ignore_ascii_case(&condition.text)) {
                conditions.push((condition.text.to_string(), format!("{} records{location}", condition.record_count)));
            }
        }
        conditions.retain(|(condition, _)| scope.is_none_or(|scope| !scope.condition.contains(condition.as_str())));
        conditions
    }

    /// Formats the groups. They precede everything that depends on the task, so that a prompt cache serves a second task.
    fn format_groups(&self) -> Masked {
        let QuestionContext { input, logs, view, scope, .. } = self.context;
        let mut text = Masked::default();
        if let Some(scope) = scope {
            text.push(match self.kind {
                QuestionKind::Opened => masked!("Only records that meet `{}` are selected.", scope.condition),
                _ => masked!("Every record here meets `{}`.", scope.condition),
            });
            text.push_line(" That settles the * in the task.");
        }
        let mut current_file = None;
        let mut file_count = 0;
        for (group, group_text) in &self.items {
            let file = logs.folding.get_group(*group).stats.first.file;
            if current_file.replace(file) != Some(file) {
                file_count += 1;
                match self.kind {
                    QuestionKind::List if file_count <= MAX_LAYOUTS => text.push_line(view.format_file_layout(file)),
                    QuestionKind::Opened => {}
                    _ if input.sources.len() > 1 => text.push_line(masked!("# {}", input.sources[file].name)),
                    _ => {}
                }
            }
            text.push_line(group_text);
        }
        if self.kind == QuestionKind::List && scope.is_none() && self.items.len() < logs.folding.groups().len() {
            text.push_line(prompts::PARTIAL_LIST_NOTE);
        }
        text
    }

    fn parse_answer(&self, answer: &Masked) -> Result<GroupAnswer, GroupAnswerError> {
        let QuestionContext { input, logs, scope, .. } = self.context;
        let groups = self.list_groups();
        let translated = translate_answer(answer, &groups, scope.map(|scope| scope.condition.as_str()));
        let mut selector = match translated.transpose()?.as_deref() {
            Some("") => Selector::default(),
            Some(selectors) => Selector::parse_strict_syntax(selectors, &input.names)?,
            None if is_nothing_found_answer(answer) && !answer.lines().any(starts_with_selector) => Selector::default(),
            None => match Selector::parse_strict_syntax(answer, &input.names)? {
                selector if selector.is_empty() && answer.len() > NOT_IN_INPUT.len() => {
                    return Err(GroupAnswerError::NoSelection);
                }
                selector => selector,
            },
        };
        let shown_lines = self.collect_shown_lines();
        let check_items = check_labels(&selector, input, &groups, &shown_lines);
        let was_empty = selector.is_empty();
        selector.apply_scope(&groups.iter().map(|group| group.index()).collect::<Vec<_>>(), &shown_lines);
        if selector.is_empty() && !was_empty {
            return Err(GroupAnswerError::NoListedGroup);
        }
        logs.folding.validate_selector::<SourceError>(&logs.folding.lines(), &selector)?;
        Ok(GroupAnswer { selector, check_items })
    }
}

fn starts_with_selector(line: &str) -> bool {
    let line = line.trim_start_matches([' ', '-', '*', '`']);
    ["open G", "where ", "has \""].iter().any(|prefix| line.starts_with(prefix))
        || line.strip_prefix('G').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// Checks that both ends of each range in `selector` were shown.
fn check_labels(selector: &Selector, input: &Input, groups: &[GroupId], shown_lines: &Selection) -> Vec<CheckItem> {
    let mut labels = Vec::new();
    for numbers in selector.iter_named_groups() {
        let [first, last] = [*numbers.start(), *numbers.end()];
        let label = if first == last { masked!("G{}", first) } else { masked!("G{}-G{}", first, last) };
        let is_shown =
            [first, last].iter().all(|number| groups.binary_search_by_key(number, |group| group.number()).is_ok());
        labels.push((label, is_shown));
    }
    for range in selector.iter_named_lines() {
        let is_shown =
            [range.first, range.last].iter().all(|&line| shown_lines.contains(LineId { file: range.file, line }));
        labels.push((input.format_ref(range), is_shown));
    }
    let items = labels.into_iter().map(|(label, passed)| {
        let (status, detail) = if passed { ("ok", "") } else { ("bad", "not among what the model was shown") };
        CheckItem { label, status: status.into(), detail: detail.into(), passed }
    });
    items.collect()
}

impl Question for GroupQuestion<'_> {
    type Output = GroupAnswer;

    fn build_prompt(&self) -> Prompt {
        let QuestionContext { logs, task, has_structured_output, max_tokens, .. } = *self.context;
        let groups = self.list_groups();
        let mut user = self.format_groups();
        user.push("\n");
        let fields: Vec<_> =
            self.iter_fields(&groups).map(|field| format!("{} ({})", field.name, field.kind.name())).collect();
        if self.kind == QuestionKind::List && !fields.is_empty() {
            user.push_line(masked!("Fields: {}", Masked::join(fields.iter().map(|field| logs.mask_text(field)), ", ")));
        }
        let ready_conditions =
            if self.kind == QuestionKind::Verdicts { Vec::new() } else { self.list_precomputed_conditions(&groups) };
        if !ready_conditions.is_empty() {
            user.push_line("Ready conditions, from the words of the task:");
            ready_conditions
                .iter()
                .for_each(|(text, result)| user.push_line(logs.mask_text(format!("{text}: {result}"))));
        }
        let mut stats = groups.iter().map(|group| &logs.folding.get_group(*group).stats);
        let has_multiline_records = stats.any(|stats| stats.line_count > stats.record_count);
        if has_structured_output && has_multiline_records && self.kind != QuestionKind::Verdicts {
            user.push_line(prompts::FIRST_LINE_NOTE);
        }
        user.push(masked!("Task: {}", task));
        if let Some(feedback) = &self.feedback {
            user.push("\n").push(feedback);
        }

        let json_schema = has_structured_output.then(|| match self.kind {
            QuestionKind::Verdicts => build_verdict_schema(&groups),
            kind => {
                let mut openable_groups = groups.clone();
                openable_groups.retain(|group| {
                    kind == QuestionKind::List || logs.folding.get_group(*group).stats.line_count <= MAX_LINES_TO_READ
                });
                let ready_conditions: Vec<_> =
                    ready_conditions.iter().map(|(text, _)| logs.mask_text(text).into_string()).collect();
                build_selection_schema(&SelectionVocabulary {
                    groups: &groups,
                    openable_groups: &openable_groups,
                    field_names: &self.list_field_names(&groups),
                    ready_conditions: &ready_conditions,
                    has_multiline_records,
                })
            }
        });
        let system = match (self.kind, has_structured_output) {
            (QuestionKind::Verdicts, _) => prompts::VERDICTS,
            (QuestionKind::List, true) => prompts::GROUP_LIST_JSON,
            (QuestionKind::List, false) => prompts::GROUP_LIST_TEXT,
            (QuestionKind::Opened, true) => prompts::OPENED_GROUPS_JSON,
            (QuestionKind::Opened, false) => prompts::OPENED_GROUPS_TEXT,
        };
        Prompt { system: system.into(), user, max_tokens, json_schema }
    }

    fn validate_answer(&self, answer: &Masked) -> Validation<GroupAnswer> {
        match self.parse_answer(answer) {
            Ok(answer) if answer.check_items.iter().all(|item| item.passed) => Validation::Passed(answer),
            Ok(answer) => Validation::Flawed(answer),
            // The parser's message quotes the answer, so it is sent to the model but not shown in the header.
            Err(problem) => Validation::Retry {
                feedback: self.context.logs.mask_text(problem.to_string()),
                reason: masked!("the model's answer held neither usable selectors nor {}", NOT_IN_INPUT),
            },
        }
    }

    fn bisect_question(&self) -> Option<[Self; 2]> {
        let halves = <[_; 2]>::from(self.items.split_at(self.items.len() / 2));
        (self.items.len() > 1)
            .then(|| halves.map(|items| Self { items: items.to_vec(), feedback: self.feedback.clone(), ..*self }))
    }
}
