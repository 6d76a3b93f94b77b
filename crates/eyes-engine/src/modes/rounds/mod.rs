//! Selects log records with a model, in rounds over the folded logs.
//!
//! 1. `phrases` and `conditions` resolve the task's times, comparisons and literals exactly. With structured output, the
//!    model confirms those that restrict the whole task, which gives a `scope`. If the task has no `remainder`, the
//!    scope is the result.
//! 2. The groups, or only those in the scope, are listed over as few requests as possible. An answer selects groups,
//!    filters them or opens them.
//! 3. Opened groups are shown with their values. Opening one again has its lines read one by one.
//!
//! A condition that no record meets gets one more request with that fact. Groups with no usable answer are unread.

mod answer;
mod conditions;
mod fields;
mod phrases;
mod prompts;
mod question;
mod remainder;
mod scope;
mod session;
mod time_phrases;

use eyes_log::{ValueMatch, ValueSearch, View};
use eyes_mask::masked;
use eyes_model::Prompt;
use jiff::Timestamp;

use self::conditions::{ResolvedPhrase, resolve_phrases};
use self::phrases::{Phrase, find_phrases, has_negation_or_union};
use self::question::QuestionContext;
pub use self::scope::Scope;
use self::scope::{ScopeQuestion, find_examples};
use self::session::Session;
use self::time_phrases::TimeContext;
use crate::error::Result;
use crate::job::Job;
use crate::logs::{Logs, extract_search_terms};
use crate::output::ModeResult;
use crate::scheduler::RequestScheduler;

/// The most tokens of groups in one request. Small models read short inputs better, whatever their context.
const MAX_GROUP_TOKENS: usize = 8000;
const MIN_GROUP_TOKENS: usize = 300;
const ANSWER_TOKENS: usize = 2048;

/// The selected records, and the exact facts about the task from which suggestions are computed.
pub struct RecordSelection {
    pub result: ModeResult,
    pub scope: Option<Scope>,
    pub value_matches: Vec<ValueMatch>,
}

/// Selects the records of `logs` that the job's task asks for. `search` is for the task's words, and the model sees
/// `task_prefix` before the task.
pub fn select_records(
    job: &Job<'_>,
    scheduler: &RequestScheduler<'_>,
    logs: &Logs<'_>,
    view: &View<'_>,
    search: ValueSearch,
    task_prefix: &'static str,
) -> Result<RecordSelection> {
    let task = &masked!("{}{}", task_prefix, job.task);
    let max_tokens = scheduler.compute_max_tokens(ANSWER_TOKENS);
    let empty_prompt =
        Prompt { system: prompts::GROUP_LIST_JSON.into(), user: task.clone(), max_tokens, json_schema: None };
    // A quarter of the budget is left for layouts, fields and ready conditions.
    let input_budget = scheduler.compute_input_budget(&empty_prompt, MIN_GROUP_TOKENS * 4 / 3)?;
    let token_budget = (input_budget * 3 / 4).min(MAX_GROUP_TOKENS);
    scheduler
        .check_byte_quota(logs.folding.iter_group_ids().map(|group| view.format_compact_line(group).len()).sum())?;

    let search_terms = extract_search_terms(&job.task, &[]);
    let value_matches = search.finish(view, job.input)?;
    let fields = fields::list_fields(logs, job.input, &job.task)?;
    let phrases = find_task_phrases(&job.task, logs);
    let resolved_phrases = resolve_phrases(logs, job.input, &job.task, &phrases, &fields)?;
    let has_structured_output = scheduler.has_structured_output();
    let mut scope = None;
    if has_structured_output && !resolved_phrases.is_empty() && !has_negation_or_union(&job.task, &phrases) {
        let choices: Vec<_> = resolved_phrases.iter().map(ResolvedPhrase::with_union).collect();
        let examples = find_examples(job, logs, view, &resolved_phrases)?;
        let question = ScopeQuestion { view, task, phrases: &choices, examples, max_tokens };
        let confirmed = scheduler.run_questions(vec![question]).pop().and_then(|(_, result)| result.ok());
        scope = Scope::from_phrases(logs, view, job.input, &job.task, &confirmed.unwrap_or_default())?;
    }
    tracing::debug!(
        scope_group_count = scope.as_ref().map(|scope| scope.record_counts.len()),
        "starting the group rounds"
    );

    let scoped_task = scope.as_ref().map(|scope| masked!("{}{}", task_prefix, scope.remainder));
    let context = QuestionContext {
        input: job.input,
        logs,
        view,
        task: scoped_task.as_ref().unwrap_or(task),
        fields: &fields,
        phrases: &resolved_phrases,
        value_matches: &value_matches,
        scope: scope.as_ref(),
        has_structured_output,
        max_tokens,
    };
    let (mut result, individually_read) = Session::new(&context, &search_terms, token_budget).run(job, scheduler)?;
    let group_count = logs.folding.groups().len();
    let method = masked!("read as {} group{}", group_count, if group_count == 1 { "" } else { "s" });
    result.summarized.push((logs.folding.lines().difference(&individually_read), method));
    Ok(RecordSelection { result, scope, value_matches })
}

fn find_task_phrases(task: &str, logs: &Logs<'_>) -> Vec<Phrase> {
    let last_millis = logs.folding.files().iter().filter_map(|file| Some(file.stats.time_span?.1)).max();
    let last_record_time = last_millis.and_then(|millis| Timestamp::from_millisecond(millis).ok());
    find_phrases(task, &TimeContext { now: Timestamp::now(), last_record_time, zone: logs.zone() })
}
