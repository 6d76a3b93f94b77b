//! A schema with the values that calls found for it, and how those are merged.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use eyes_text::{Ref, Selection};
use serde_json::{Value, json};

use super::field::{Candidate, FieldChecker};
use super::omitted_fields::find_omitted_fields;
use super::{Path, Schema, Shape};
use crate::finding::format_excerpt;
use crate::json::{Fragment, parse_fragments};
use crate::shown::ShownLines;
use crate::{Finding, NOT_IN_INPUT, Status};

/// What an empty field says when part of the input was not read, and the value may be there.
const NOT_IN_PART_READ: &str = "NOT IN THE PART THAT WAS READ";
/// What an empty field says when an answer had no key for it.
const NOT_ANSWERED: &str = "NOT ANSWERED";

/// A schema with the checked values of one or more answers.
#[derive(Debug, Clone, PartialEq)]
pub struct FilledSchema {
    root: Node,
    /// The paths of the fields that some answer did not mention.
    omitted_fields: HashSet<String>,
}

#[derive(Debug, Clone, PartialEq)]
enum Node {
    /// Its different values: none if it is absent, several if they conflict.
    Field(DistinctItems<Candidate>),
    Object(Vec<(String, Node)>),
    List(DistinctItems<Node>),
}

/// Items in the order found, one for each key.
#[derive(Debug, Clone, PartialEq)]
struct DistinctItems<T> {
    items: Vec<T>,
    by_key: HashMap<String, usize>,
}

impl<T> DistinctItems<T> {
    fn new() -> Self {
        Self { items: Vec::new(), by_key: HashMap::new() }
    }

    /// Adds the item, or returns it with the one that has its key.
    fn add(&mut self, key: String, item: T) -> Option<(&mut T, T)> {
        let index = *self.by_key.entry(key).or_insert(self.items.len());
        if index < self.items.len() {
            return Some((&mut self.items[index], item));
        }
        self.items.push(item);
        None
    }
}

/// The result of a job.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Report {
    /// In the schema's shape.
    pub result: Value,
    pub findings: Vec<Finding>,
    /// The lines that hold the quotes.
    pub quoted: Selection,
}

impl Schema {
    /// Returns the schema with no values, into which answers are merged.
    pub fn create_empty_schema(&self) -> FilledSchema {
        FilledSchema { root: Node::from_shape(&self.root), omitted_fields: HashSet::new() }
    }

    /// Checks one call's answer. `None` if it holds no JSON of the schema's shape.
    pub fn check_answer(&self, answer: &str, shown: &ShownLines<'_>) -> Option<FilledSchema> {
        let mut fragments = parse_fragments(answer);
        if fragments.is_empty() {
            return crate::is_nothing_found_answer(answer).then(|| self.create_empty_schema());
        }
        // Some models repeat the form before they fill it in.
        if fragments.len() > 1 {
            let form = self.build_template();
            fragments.retain(|found| found.value.as_ref() != Some(&form));
        }
        let parts: Vec<_> = fragments.iter().filter_map(|found| self.unwrap_answer(found.value.as_ref()?)).collect();
        // A broken answer must not be passed over for a small whole one, which may be a part of it.
        let attempts = fragments
            .iter()
            .filter(|found| found.value.as_ref().is_none_or(|value| self.unwrap_answer(value).is_some()));
        attempts.max_by_key(|found| found.text.len())?.value.as_ref()?;
        let omitted_fields: HashSet<_> =
            find_omitted_fields(&self.root, &parts, &Path::default()).into_iter().collect();
        // A missing field may be in an object that could not be parsed.
        let is_unread = |found: &Fragment<'_>| {
            found
                .value
                .as_ref()
                .is_none_or(|value| value.is_object() && !is_empty_answer(value) && self.unwrap_answer(value).is_none())
        };
        if !omitted_fields.is_empty() && fragments.iter().any(is_unread) {
            return None;
        }
        let checker = FieldChecker::new(shown);
        let mut nodes = parts.iter().map(|part| Node::from_answer(&self.root, part, &checker));
        let mut root = nodes.next()??;
        for node in nodes {
            root.merge(node?);
        }
        Some(FilledSchema { root, omitted_fields })
    }

    /// Returns the answer itself, or what it holds under a single key such as `result`.
    fn unwrap_answer<'v>(&self, value: &'v Value) -> Option<&'v Value> {
        let fits = match (&self.root, value) {
            (Shape::Object(fields), Value::Object(_)) => fields.iter().any(|(key, _)| get_member(value, key).is_some()),
            (Shape::List(_), Value::Array(items)) => items.iter().all(Value::is_object),
            _ => false,
        };
        match value {
            _ if fits => Some(value),
            Value::Object(wrapper) if wrapper.len() == 1 => self.unwrap_answer(wrapper.values().next()?),
            Value::Array(wrapper) if wrapper.len() == 1 => self.unwrap_answer(&wrapper[0]),
            _ => None,
        }
    }
}

pub(super) fn get_member<'v>(object: &'v Value, key: &str) -> Option<&'v Value> {
    let alike = || object.as_object()?.iter().find(|(other, _)| is_same_key(other, key)).map(|(_, value)| value);
    object.get(key).or_else(alike)
}

/// Returns whether two keys differ only in case and separators: `dueDate`, `Due date`, `due_date`.
fn is_same_key(a: &str, b: &str) -> bool {
    let letters = |key: &str| key.replace(['_', '-', ' '], "").to_lowercase();
    letters(a) == letters(b)
}

/// Returns whether a field is left out while a finding is under a name that the schema lacks.
fn has_misnamed_field(fields: &[(String, Shape)], given: &Value) -> bool {
    let is_stray = |(name, value): (&String, &Value)| {
        (value.is_object() || value.is_array())
            && !is_empty_answer(value)
            && !fields.iter().any(|(key, _)| is_same_key(name, key))
    };
    fields.iter().any(|(key, _)| get_member(given, key).is_none())
        && given.as_object().into_iter().flatten().any(is_stray)
}

/// Returns the member `key`. In `{"name": "Acme", "ref": "L3", "quote": "..."}` a bare value takes the ref and quote
/// beside it.
fn get_member_with_quote<'v>(object: &'v Value, key: &str) -> Cow<'v, Value> {
    match get_member(object, key).unwrap_or(&Value::Null) {
        bare @ (Value::String(_) | Value::Number(_) | Value::Bool(_)) if object["quote"].is_string() => {
            Cow::Owned(json!({"value": bare, "ref": object["ref"], "quote": object["quote"]}))
        }
        given => Cow::Borrowed(given),
    }
}

fn is_empty_answer(given: &Value) -> bool {
    match given {
        Value::Object(members) => members.values().all(is_empty_answer),
        Value::Array(items) => items.iter().all(is_empty_answer),
        Value::String(text) => text.is_empty() || crate::is_nothing_found_answer(text),
        _ => given.is_null(),
    }
}

impl FilledSchema {
    /// Merges `other`. Equal values become one, different ones a conflict, and lists are joined without duplicates.
    pub fn merge(&mut self, other: Self) {
        self.root.merge(other.root);
        self.omitted_fields.extend(other.omitted_fields);
    }

    /// Returns whether any value failed its check.
    pub fn has_fault(&self) -> bool {
        self.root.has_fault()
    }

    /// Renders the result. `all_was_read` selects the reason that is given for an absent value.
    pub fn build_report(&self, all_was_read: bool) -> Report {
        let mut writer =
            Writer { all_was_read, omitted_fields: &self.omitted_fields, findings: Vec::new(), quoted: Vec::new() };
        let result = writer.render_node(&self.root, &Path::default());
        Report { result, findings: writer.findings, quoted: writer.quoted.into_iter().collect() }
    }
}

impl Node {
    fn from_shape(shape: &Shape) -> Self {
        match shape {
            Shape::Field(_) => Self::Field(DistinctItems::new()),
            Shape::Object(fields) => {
                Self::Object(fields.iter().map(|(key, inner)| (key.clone(), Self::from_shape(inner))).collect())
            }
            Shape::List(_) => Self::List(DistinctItems::new()),
        }
    }

    /// Checks `given` against `shape`. Returns `None` if a part does not fit, since dropping it would read as "not in
    /// the input".
    fn from_answer(shape: &Shape, given: &Value, checker: &FieldChecker<'_>) -> Option<Self> {
        let mut node = Self::from_shape(shape);
        match (shape, given) {
            (Shape::Field(field), _) => {
                checker.collect_candidates(field, given).into_iter().for_each(|found| node.add_value(found))
            }
            (Shape::Object(_), Value::Array(several)) => {
                for one in several {
                    node.merge(Self::from_answer(shape, one, checker)?);
                }
            }
            (Shape::Object(fields), _) if fields.iter().any(|(key, _)| get_member(given, key).is_some()) => {
                if has_misnamed_field(fields, given) {
                    return None;
                }
                let from_answer = |(key, inner): &(String, Shape)| {
                    Some((key.clone(), Self::from_answer(inner, &get_member_with_quote(given, key), checker)?))
                };
                node = Self::Object(fields.iter().map(from_answer).collect::<Option<_>>()?);
            }
            (Shape::Object(_), _) if is_empty_answer(given) => {}
            (Shape::Object(fields), _) => {
                let [(key, only)] = &fields[..] else { return None };
                node = Self::Object(vec![(key.clone(), Self::from_answer(only, given, checker)?)]);
            }
            (Shape::List(item), _) => match &**item {
                // In a list, several values are several items and no conflict.
                Shape::Field(field) => {
                    for found in checker.collect_candidates(field, given) {
                        let mut one = Self::from_shape(item);
                        one.add_value(found);
                        node.add_item(one);
                    }
                }
                _ => {
                    for one in given
                        .as_array()
                        .or(given["value"].as_array())
                        .map_or(std::slice::from_ref(given), Vec::as_slice)
                    {
                        node.add_item(Self::from_answer(item, one, checker)?);
                    }
                }
            },
        }
        Some(node)
    }

    fn add_value(&mut self, value: Candidate) {
        if let Self::Field(values) = self
            && let Some((known, value)) = values.add(value.key.clone(), value)
        {
            known.merge_duplicate_value(value);
        }
    }

    fn add_item(&mut self, item: Self) {
        if let Self::List(items) = self
            && !item.is_empty()
            && let Some((known, item)) = items.add(item.compute_key(), item)
        {
            known.merge(item);
        }
    }

    fn merge(&mut self, other: Self) {
        match (self, other) {
            (Self::Object(fields), Self::Object(more)) => {
                fields.iter_mut().zip(more).for_each(|((_, node), (_, other))| node.merge(other))
            }
            (node, Self::Field(values)) => values.items.into_iter().for_each(|value| node.add_value(value)),
            (node, Self::List(items)) => items.items.into_iter().for_each(|item| node.add_item(item)),
            (_, Self::Object(_)) => {}
        }
    }

    fn compute_key(&self) -> String {
        let keys: Vec<String> = match self {
            Self::Field(values) => values.items.iter().map(|value| value.key.clone()).collect(),
            Self::Object(fields) => fields.iter().map(|(_, node)| node.compute_key()).collect(),
            Self::List(items) => items.items.iter().map(Self::compute_key).collect(),
        };
        format!("({})", keys.join("\0"))
    }

    fn is_empty(&self) -> bool {
        !self.has_value(&|_| true)
    }

    fn has_fault(&self) -> bool {
        self.has_value(&|value| value.status.is_fault())
    }

    fn has_value(&self, test: &dyn Fn(&Candidate) -> bool) -> bool {
        match self {
            Self::Field(values) => values.items.iter().any(test),
            Self::Object(fields) => fields.iter().any(|(_, node)| node.has_value(test)),
            Self::List(items) => items.items.iter().any(|node| node.has_value(test)),
        }
    }
}

struct Writer<'a> {
    all_was_read: bool,
    omitted_fields: &'a HashSet<String>,
    findings: Vec<Finding>,
    quoted: Vec<Ref>,
}

impl Writer<'_> {
    fn get_absence_reason(&self, path: &Path) -> &'static str {
        match (self.all_was_read, self.omitted_fields.contains(&path.text)) {
            (false, _) => NOT_IN_PART_READ,
            (true, true) => NOT_ANSWERED,
            (true, false) => NOT_IN_INPUT,
        }
    }

    fn render_node(&mut self, node: &Node, path: &Path) -> Value {
        match node {
            Node::Field(values) => self.render_field(&values.items, path),
            Node::Object(fields) => {
                fields.iter().map(|(key, node)| (key.clone(), self.render_node(node, &path.join_key(key)))).collect()
            }
            Node::List(items) if items.items.is_empty() => {
                self.add_finding(path, Status::Null, self.get_absence_reason(path).into());
                json!([])
            }
            Node::List(items) => items
                .items
                .iter()
                .enumerate()
                .map(|(index, node)| self.render_node(node, &path.join_index(index)))
                .collect(),
        }
    }

    fn render_field(&mut self, values: &[Candidate], path: &Path) -> Value {
        self.quoted.extend(values.iter().filter_map(|value| value.lines));
        let brief = |value: &Candidate| {
            format!("{} ({})", format_excerpt(&value.value.to_string()), format_excerpt(&value.label))
        };
        match values {
            [] => {
                self.add_finding(path, Status::Null, self.get_absence_reason(path).into());
                json!({"value": null, "reason": self.get_absence_reason(path)})
            }
            [one] => {
                let mut leaf = json!({"value": one.value, "ref": one.label, "quote": one.quote});
                if let Some(location) = &one.location {
                    leaf["place"] = location.as_str().into();
                }
                // Two equal rows of an invoice are one item here, so their lines are listed for a caller that sums them.
                if path.text.contains('[') && !one.repeats.is_empty() {
                    leaf["also_at"] = one.repeats.values().cloned().collect();
                }
                if one.status.is_fault() {
                    (leaf["check"], leaf["problem"]) = (one.status.name().into(), one.problem.clone().into());
                }
                self.add_finding(
                    path,
                    one.status,
                    if one.status.is_fault() { one.problem.clone() } else { brief(one) },
                );
                leaf
            }
            _ => {
                let each = |part: fn(&Candidate) -> Value| values.iter().map(part).collect::<Value>();
                let mut leaf = json!({
                    "value": each(|value| value.value.clone()),
                    "conflict": true,
                    "refs": each(|value| value.label.as_str().into()),
                    "quotes": each(|value| value.quote.as_str().into()),
                });
                if values.iter().any(|value| value.location.is_some()) {
                    leaf["places"] = each(|value| value.location.clone().into());
                }
                let first: Vec<_> = values.iter().take(3).map(brief).collect();
                self.add_finding(path, Status::Conflict, format!("{} values: {}", values.len(), first.join(", ")));
                for value in values.iter().filter(|value| value.status.is_fault()) {
                    self.add_finding(path, value.status, format!("{}: {}", brief(value), value.problem));
                }
                if values.iter().any(|value| value.status.is_fault()) {
                    leaf["checks"] = each(|value| value.status.name().into());
                }
                leaf
            }
        }
    }

    fn add_finding(&mut self, path: &Path, status: Status, detail: String) {
        let subject = if path.text.is_empty() { "[]".into() } else { path.text.clone() };
        self.findings.push(Finding { subject, status, detail });
    }
}
