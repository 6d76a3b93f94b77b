//! The JSON forms of an answer about groups: their schemas, and their translation to the selector language.

use eyes_log::GroupId;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::fields::{quote_field_name, quote_text};
use crate::modes::answer_schema::{
    LabelSet, build_array_schema, build_enum_schema, build_label_reference, build_object_schema, find_json_object,
};

/// The pseudo-field for a record's whole text.
const RECORD_FIELD: &str = "record";
const OPERATORS: [&str; 8] = ["=", "!=", "<", "<=", ">", ">=", "has", "lacks"];
const SELECTION_KEYS: [&str; 5] = ["groups", "filters", "open", "first_line_only", "nothing"];
const MAX_FILTERS: usize = 16;
const MAX_CONDITIONS_PER_FILTER: usize = 6;

/// What a selection can name.
pub struct SelectionVocabulary<'a> {
    pub groups: &'a [GroupId],
    /// The groups that `open` can name.
    pub openable_groups: &'a [GroupId],
    pub field_names: &'a [String],
    pub ready_conditions: &'a [String],
    pub has_multiline_records: bool,
}

/// Why a JSON answer cannot be translated. The message is sent to the model.
#[derive(Debug, thiserror::Error)]
pub enum AnswerError {
    #[error("its JSON does not have the required form ({0})")]
    InvalidShape(#[from] serde_json::Error),
    #[error("it picks nothing, but \"nothing\" is not true")]
    EmptySelection,
    #[error("{0:?} is not a group label")]
    InvalidLabel(String),
    #[error("{0:?} is not an operator for that field")]
    InvalidOperator(String),
    #[error("it gives no \"yes\", \"no\" or \"open\" for {0}")]
    MissingVerdict(String),
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct SelectionAnswer {
    groups: Vec<String>,
    filters: Vec<Filter>,
    open: Vec<String>,
    first_line_only: bool,
    nothing: bool,
}

#[derive(Deserialize)]
struct Filter {
    #[serde(default)]
    groups: Vec<String>,
    conditions: Vec<Condition>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Condition {
    Ready(String),
    Comparison { field: String, operator: String, value: Value },
}

/// Builds the schema of a selection: whole groups, filtered groups and groups to open.
pub fn build_selection_schema(vocabulary: &SelectionVocabulary<'_>) -> Value {
    let SelectionVocabulary { groups, openable_groups, field_names, ready_conditions, .. } = vocabulary;
    let other_names = field_names.iter().map(String::as_str).filter(|name| ![RECORD_FIELD, "time"].contains(name));
    let mut condition = build_object_schema([
        ("field", build_enum_schema([RECORD_FIELD, "time"].into_iter().chain(other_names))),
        ("operator", build_enum_schema(OPERATORS)),
        ("value", json!({"type": "string"})),
    ]);
    if !ready_conditions.is_empty() {
        condition = json!({"anyOf": [build_enum_schema(ready_conditions.iter().map(String::as_str)), condition]});
    }
    let labels = build_array_schema(build_label_reference(), groups.len());
    let filter = build_object_schema([
        ("groups", labels.clone()),
        ("conditions", build_array_schema(condition, MAX_CONDITIONS_PER_FILTER)),
    ]);
    let mut properties = vec![("groups", labels.clone()), ("filters", build_array_schema(filter, MAX_FILTERS))];
    match openable_groups.len() {
        0 => {}
        count if count == groups.len() => properties.push(("open", labels)),
        count => {
            properties.push(("open", build_array_schema(LabelSet::from_groups(openable_groups).build_schema(), count)))
        }
    }
    if vocabulary.has_multiline_records {
        properties.push(("first_line_only", json!({"type": "boolean"})));
    }
    // The flag comes last, so that a model cannot answer "nothing" before it has considered the groups.
    properties.push(("nothing", json!({"type": "boolean"})));
    LabelSet::from_groups(groups).add_label_definition(build_object_schema(properties))
}

/// Builds the schema of one verdict for each of `groups`.
pub fn build_verdict_schema(groups: &[GroupId]) -> Value {
    build_object_schema(groups.iter().map(|group| (group.to_string(), build_enum_schema(["yes", "no", "open"]))))
}

/// Translates a JSON `answer` about `groups` to selectors, one on each line. No selector means that nothing fits.
///
/// Returns `None` if `answer` has neither JSON form. `scope_condition` is added to each filter.
pub fn translate_answer(
    answer: &str,
    groups: &[GroupId],
    scope_condition: Option<&str>,
) -> Option<Result<String, AnswerError>> {
    if let Some(selection) = find_json_object(answer, &SELECTION_KEYS) {
        return Some(translate_selection(selection, groups, scope_condition));
    }
    let labels: Vec<String> = groups.iter().map(GroupId::to_string).collect();
    find_json_object(answer, &labels).map(|verdicts| translate_verdicts(&verdicts, labels))
}

fn translate_verdicts(verdicts: &Map<String, Value>, labels: Vec<String>) -> Result<String, AnswerError> {
    let mut selectors = Vec::new();
    for label in labels {
        match verdicts.get(&label).and_then(Value::as_str) {
            Some("yes") => selectors.push(label),
            Some("open") => selectors.push(format!("open {label}")),
            Some("no") => {}
            _ => return Err(AnswerError::MissingVerdict(label)),
        }
    }
    Ok(selectors.join("\n"))
}

fn translate_selection(
    members: Map<String, Value>,
    shown_groups: &[GroupId],
    scope_condition: Option<&str>,
) -> Result<String, AnswerError> {
    let SelectionAnswer { groups, filters, open, first_line_only, nothing } = serde_json::from_value(members.into())?;
    let modifier = if first_line_only { " first line" } else { "" };
    let mut selectors = Vec::new();
    selectors.extend(join_labels(&groups, &[])?.map(|labels| format!("{labels}{modifier}")));
    for filter in filters {
        // Small models restate their picks with the view's `*` as a value, which would match the rest of the log.
        if !groups.is_empty() && filter.groups.is_empty() && filter.conditions.iter().all(is_wildcard) {
            continue;
        }
        // A filter adds nothing to groups that are selected whole.
        let labels = match join_labels(&filter.groups, &groups)? {
            Some(labels) => labels,
            None if filter.groups.is_empty() && groups.len() < shown_groups.len() => String::new(),
            None => continue,
        };
        let mut terms = filter.conditions.iter().map(translate_condition).collect::<Result<Vec<_>, _>>()?;
        if !terms.is_empty() {
            terms.extend(scope_condition.map(String::from));
            selectors.push(format!("{labels} where {}{modifier}", terms.join(" and ")));
        } else if !labels.is_empty() {
            selectors.push(format!("{labels}{modifier}"));
        }
    }
    selectors.extend(join_labels(&open, &groups)?.map(|labels| format!("open {labels}")));
    if selectors.is_empty() && !nothing {
        return Err(AnswerError::EmptySelection);
    }
    Ok(selectors.join("\n"))
}

fn is_wildcard(condition: &Condition) -> bool {
    matches!(condition, Condition::Comparison { value, .. } if value.as_str().is_some_and(|text| text.trim() == "*"))
}

/// Joins the distinct `labels` that are not in `excluded`. Returns `None` if there are none.
fn join_labels(labels: &[String], excluded: &[String]) -> Result<Option<String>, AnswerError> {
    let mut distinct: Vec<&str> = Vec::new();
    for label in labels.iter().filter(|label| !excluded.contains(label)) {
        if !label.starts_with('G') || !label.chars().all(|c| c.is_ascii_digit() || "G-".contains(c)) {
            return Err(AnswerError::InvalidLabel(label.clone()));
        }
        if !distinct.contains(&label.as_str()) {
            distinct.push(label);
        }
    }
    Ok((!distinct.is_empty()).then(|| distinct.join(" ")))
}

fn translate_condition(condition: &Condition) -> Result<String, AnswerError> {
    let (field, operator, value) = match condition {
        Condition::Ready(text) if text.contains(" or ") => return Ok(format!("({text})")),
        Condition::Ready(text) => return Ok(text.clone()),
        Condition::Comparison { field, operator, value } => (field.as_str(), operator.as_str(), value),
    };
    let value = value.as_str().map_or_else(|| value.to_string(), String::from);
    let name = quote_field_name(field);
    Ok(match (field, operator) {
        (RECORD_FIELD, "has" | "=") => format!("has {}", quote_text(&value)),
        (RECORD_FIELD, "lacks" | "!=") => format!("not has {}", quote_text(&value)),
        (_, "has") => format!("{name} has {}", quote_text(&value)),
        (_, "lacks") => format!("not {name} has {}", quote_text(&value)),
        _ if OPERATORS.contains(&operator) => format!("{name} {operator} {}", format_operand(&value)),
        _ => return Err(AnswerError::InvalidOperator(operator.to_owned())),
    })
}

/// Quotes `value` unless it is a number or one plain word, because quotes make a bare number text.
fn format_operand(value: &str) -> String {
    let value = value.trim();
    let is_number = value.replace(',', "").parse::<f64>().is_ok();
    let is_word = !value.is_empty() && value.chars().all(|c| c.is_alphanumeric() || ".:-+_/%".contains(c));
    if is_number || is_word { value.to_owned() } else { quote_text(value) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn translate_test_answer(answer: Value) -> Result<String, String> {
        let groups = [0, 1, 2].map(GroupId::from_index);
        translate_answer(&answer.to_string(), &groups, None).unwrap().map_err(|error| error.to_string())
    }

    #[test]
    fn translates_json_answer_to_selector_text() {
        let conditions = json!([
            "time >= 10:00",
            {"field": "took", "operator": ">", "value": "1.5s"},
            {"field": "record", "operator": "lacks", "value": "say \"hi\""},
            {"field": "user name", "operator": "=", "value": "a; G1"},
        ]);
        let answer =
            json!({"groups": ["G1", "G1"], "filters": [{"groups": ["G2"], "conditions": conditions}], "open": ["G3"]});
        assert_eq!(
            translate_test_answer(answer).unwrap(),
            "G1\nG2 where time >= 10:00 and took > 1.5s and not has \"say \\\"hi\\\"\" and \"user name\" = \"a; G1\"\nopen G3"
        );
    }

    #[test]
    fn ignores_filter_and_open_for_groups_selected_whole() {
        let filter = json!({"groups": ["G1"], "conditions": [{"field": "port", "operator": "=", "value": "*"}]});
        let answer =
            json!({"groups": ["G1"], "filters": [filter], "open": ["G1"], "first_line_only": true, "nothing": true});
        assert_eq!(translate_test_answer(answer).unwrap(), "G1 first line");
    }

    #[test]
    fn requires_flag_for_empty_selection() {
        assert_eq!(translate_test_answer(json!({"groups": [], "nothing": true})).unwrap(), "");
        assert!(translate_test_answer(json!({"groups": [], "nothing": false})).unwrap_err().contains("picks nothing"));
    }

    #[test]
    fn requires_verdict_for_each_group() {
        assert_eq!(translate_test_answer(json!({"G1": "yes", "G2": "no", "G3": "open"})).unwrap(), "G1\nopen G3");
        assert!(translate_test_answer(json!({"G1": "yes", "G2": "no"})).unwrap_err().ends_with("for G3"));
    }
}
