//! Ready conditions: the task's phrases as exact conditions, each evaluated over the logs before a model sees it.

use std::ops::Range;

use eyes_log::field::ValueKind;
use eyes_log::{GroupId, Match, Selector};
use eyes_mask::{Masked, masked};
use eyes_source::{Input, SourceError};

use super::fields::{Field, quote_field_name, quote_text};
use super::phrases::{Bound, Phrase, PhraseKind, Unit};
use crate::error::Result;
use crate::logs::Logs;

/// The number of fields on which one phrase is evaluated.
const MAX_TESTED_FIELDS: usize = 6;
/// The number of conditions that are offered for one phrase.
const MAX_ALTERNATIVES: usize = 4;

/// Parts of the names of fields whose bare numbers can be durations, sizes or codes.
const DURATION_NAMES: [&str; 13] =
    ["time", "took", "dur", "latenc", "elaps", "delay", "wait", "rtt", "ms", "sec", "cost", "spent", "lag"];
const SIZE_NAMES: [&str; 8] = ["size", "byte", "len", "sent", "mem", "rss", "written", "heap"];
const CODE_NAMES: [&str; 5] = ["status", "code", "port", "id", "err"];

/// A condition in the selector language, with its result over all records.
#[derive(Debug, Clone)]
pub struct ReadyCondition {
    pub text: Masked,
    pub record_count: u64,
    /// The groups that have the condition's field. It is empty for a condition on the time or the text.
    pub groups: Vec<GroupId>,
}

/// A phrase of the task, with the conditions that can express it, the likeliest first.
#[derive(Debug)]
pub struct ResolvedPhrase {
    pub text: Masked,
    /// The byte range in the job's task.
    pub span: Range<usize>,
    /// Whether the phrase is an address, an id or quoted text.
    pub is_literal: bool,
    pub alternatives: Vec<ReadyCondition>,
}

/// A phrase of the task, with the condition that the model chose for it.
#[derive(Debug)]
pub struct ConfirmedPhrase {
    pub span: Range<usize>,
    pub is_literal: bool,
    pub condition: Masked,
}

impl ResolvedPhrase {
    /// Returns the phrase with `condition`, which is one of its alternatives.
    pub fn confirm_condition(&self, condition: &ReadyCondition) -> ConfirmedPhrase {
        ConfirmedPhrase { span: self.span.clone(), is_literal: self.is_literal, condition: condition.text.clone() }
    }

    /// Returns the phrase with an additional first alternative: the union of its conditions on disjoint sets of groups.
    ///
    /// Different programs name the same quantity differently, and the next round can still reject a whole group.
    pub fn with_union(&self) -> Self {
        let mut members: Vec<&ReadyCondition> = Vec::new();
        for condition in self.alternatives.iter().filter(|condition| condition.record_count > 0) {
            let is_disjoint =
                members.iter().flat_map(|member| &member.groups).all(|group| !condition.groups.contains(group));
            if is_disjoint && !condition.groups.is_empty() {
                members.push(condition);
            }
        }
        let union = (members.len() > 1).then(|| ReadyCondition {
            text: masked!("({})", Masked::join(members.iter().map(|member| &member.text), " or ")),
            record_count: members.iter().map(|member| member.record_count).sum(),
            groups: members.iter().flat_map(|member| member.groups.iter().copied()).collect(),
        });
        Self {
            text: self.text.clone(),
            span: self.span.clone(),
            is_literal: self.is_literal,
            alternatives: union.into_iter().chain(self.alternatives.iter().cloned()).collect(),
        }
    }
}

/// A condition before evaluation.
struct Candidate<'a> {
    phrase_index: usize,
    text: String,
    field: Option<&'a Field>,
    /// Whether a result of no records is a valid answer, and not a sign of another spelling or field.
    is_conclusive: bool,
    /// Whether it guesses the field's unit. It is offered only if the comparison with a unit fails.
    is_unit_assumed: bool,
}

/// Evaluates the conditions for `phrases` of `task` in one pass. A phrase with no usable condition is omitted.
pub fn resolve_phrases(
    logs: &Logs<'_>,
    input: &Input,
    task: &Masked,
    phrases: &[Phrase],
    fields: &[Field],
) -> Result<Vec<ResolvedPhrase>> {
    let all_lines = logs.folding.lines();
    let mut combined = Selector::default();
    let mut candidates = Vec::new();
    for candidate in phrases.iter().enumerate().flat_map(|(index, phrase)| list_candidates(index, phrase, fields)) {
        // A time condition is invalid on a log without timestamps, and the masker must not alter a condition.
        if let Ok(selector) = Selector::parse_strict_syntax(&format!("where {}", candidate.text), &input.names)
            && selector.iter_tested_groups().count() == 1
            && logs.folding.validate_selector::<SourceError>(&all_lines, &selector).is_ok()
            && logs.mask_text(&candidate.text).as_str() == candidate.text
        {
            combined.add(&selector);
            candidates.push(candidate);
        }
    }
    if candidates.is_empty() {
        return Ok(Vec::new());
    }
    let matches = logs.apply_selector(&all_lines, &combined)?.matches;
    let results: Vec<(&Candidate<'_>, &Match)> = candidates.iter().zip(&matches).collect();
    let mut resolved = Vec::new();
    for results in results.chunk_by(|a, b| a.0.phrase_index == b.0.phrase_index) {
        let phrase = &phrases[results[0].0.phrase_index];
        let alternatives = choose_alternatives(logs, &phrase.kind, results);
        if !alternatives.is_empty() {
            let is_literal = matches!(phrase.kind, PhraseKind::Literal { .. });
            let text = task.as_masked_str().slice(phrase.span.clone()).to_masked();
            resolved.push(ResolvedPhrase { text, span: phrase.span.clone(), is_literal, alternatives });
        }
    }
    tracing::debug!(phrase_count = phrases.len(), resolved_count = resolved.len(), "resolved the task's phrases");
    Ok(resolved)
}

fn list_candidates<'a>(phrase_index: usize, phrase: &Phrase, fields: &'a [Field]) -> Vec<Candidate<'a>> {
    let base =
        Candidate { phrase_index, text: String::new(), field: None, is_conclusive: true, is_unit_assumed: false };
    match &phrase.kind {
        PhraseKind::Time(conditions) => {
            conditions.iter().map(|text| Candidate { text: text.clone(), ..base }).collect()
        }
        PhraseKind::Literal { text, has_one_spelling } => {
            vec![Candidate { text: format!("has {}", quote_text(text)), is_conclusive: *has_one_spelling, ..base }]
        }
        PhraseKind::Code(code) => {
            let equalities = choose_fields(fields, None, &CODE_NAMES).map(|field| {
                let text = format!("{} = {code}", quote_field_name(&field.name));
                Candidate { text, field: Some(field), is_conclusive: false, ..base }
            });
            equalities
                .chain([Candidate { text: format!("has {}", quote_text(code)), is_conclusive: false, ..base }])
                .collect()
        }
        PhraseKind::Comparison(bounds) => {
            let unit = bounds.iter().find_map(|bound| bound.unit);
            let likely_names: &[&str] = match unit {
                Some(Unit { is_time: true, .. }) => &DURATION_NAMES,
                Some(_) => &SIZE_NAMES,
                None => &[],
            };
            let mut candidates = Vec::new();
            for field in choose_fields(fields, unit, likely_names) {
                let field_base = Candidate { text: String::new(), field: Some(field), ..base };
                candidates.push(Candidate { text: format_comparison(field, bounds, None), ..field_base });
                if unit.is_some_and(|unit| unit.is_time) && field.kind == ValueKind::Number {
                    for field_unit_seconds in [1.0, 1e-3] {
                        let text = format_comparison(field, bounds, Some(field_unit_seconds));
                        candidates.push(Candidate { text, is_unit_assumed: true, ..field_base });
                    }
                }
            }
            candidates
        }
    }
}

/// Returns the numeric fields that can hold a quantity in `unit`. Those with one of `likely_names` come first.
fn choose_fields<'a>(
    fields: &'a [Field],
    unit: Option<Unit>,
    likely_names: &[&str],
) -> impl Iterator<Item = &'a Field> {
    let mut ranked = Vec::new();
    for field in fields {
        let has_likely_name = likely_names.iter().any(|part| field.has_name_part(part));
        let is_likely = match (field.kind, unit) {
            (ValueKind::Duration, Some(unit)) if unit.is_time => true,
            (ValueKind::Size, Some(unit)) if !unit.is_time => true,
            // The number in `session 42` is an id, although the task has its word.
            (ValueKind::Number, Some(_)) if has_likely_name || field.task_overlap > 0 && field.is_explicit => {
                has_likely_name
            }
            (kind, None) if kind.is_numeric() => has_likely_name,
            _ => continue,
        };
        ranked.push((is_likely, field));
    }
    ranked.sort_by_key(|(is_likely, _)| !is_likely);
    ranked.into_iter().map(|(_, field)| field).take(MAX_TESTED_FIELDS)
}

/// Formats `bounds` on `field`. With `field_unit_seconds`, durations become bare numbers in that unit.
fn format_comparison(field: &Field, bounds: &[Bound], field_unit_seconds: Option<f64>) -> String {
    let name = quote_field_name(&field.name);
    let mut terms = Vec::new();
    for Bound { operator, number, unit } in bounds {
        let operand = match (unit.zip(field_unit_seconds), number.parse::<f64>()) {
            (Some((unit, field_unit)), Ok(value)) => {
                ((value * unit.factor / field_unit * 1e9).round() / 1e9).to_string()
            }
            _ => format!("{number}{}", unit.map_or("", |unit| unit.symbol)),
        };
        terms.push(format!("{name} {operator} {operand}"));
    }
    terms.join(" and ")
}

/// Returns the conditions of one phrase that are worth offering. Those that select no record come last.
fn choose_alternatives(
    logs: &Logs<'_>,
    kind: &PhraseKind,
    results: &[(&Candidate<'_>, &Match)],
) -> Vec<ReadyCondition> {
    let has_equal_field = results.iter().any(|(candidate, found)| candidate.field.is_some() && found.records > 0);
    let mut alternatives = Vec::new();
    let mut is_unit_missing = false;
    for (candidate, found) in results {
        // The remark of a result without records says that the values could not be compared.
        let is_incomparable = found.records == 0 && found.remark.is_some();
        if !candidate.is_unit_assumed {
            is_unit_missing = is_incomparable;
        }
        let is_redundant = match kind {
            PhraseKind::Code(_) => has_equal_field && candidate.field.is_none(),
            _ => candidate.is_unit_assumed && !is_unit_missing,
        };
        let is_valid = found.records > 0 || candidate.is_conclusive && (!is_incomparable || candidate.field.is_none());
        if is_valid && !is_redundant {
            let groups = candidate.field.map(|field| field.groups.clone()).unwrap_or_default();
            alternatives.push(ReadyCondition {
                text: logs.mask_text(&candidate.text),
                record_count: found.records,
                groups,
            });
        }
    }
    alternatives.truncate(MAX_ALTERNATIVES);
    alternatives.sort_by_key(|condition| condition.record_count == 0);
    alternatives
}
