//! The check of one field: its quote must be at its ref, and must hold its value.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use eyes_text::{FileId, Ref};
use serde_json::Value;

use super::blank::is_blank;
use super::{Field, Kind, wording};
use crate::Status;
use crate::column_units::join_with_column_units;
use crate::finding::format_excerpt;
use crate::json::to_exact_number;
use crate::normalize::{is_digit, normalize_text};
use crate::quote::{QuoteFinder, QuoteMatch, contains_phrase, normalize_quote_text, split_at_ellipses};
use crate::shown::{ShownLines, join_lines};
use crate::values::{self, DateOrder, Decimal, DecimalMark, Evidence, Fact, Unit, extract_values};

/// One value that a model gave for a field.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Candidate {
    pub value: Value,
    /// The same for equal values, however they are spelled.
    pub key: String,
    pub label: String,
    pub quote: String,
    /// The lines that contain the quote.
    pub lines: Option<Ref>,
    pub location: Option<String>,
    pub status: Status,
    pub problem: String,
    /// The other lines on which the same value was found, with their labels.
    pub repeats: BTreeMap<(FileId, u64), String>,
}

impl Candidate {
    /// Takes in another finding of the same value. The better checked one is shown.
    pub fn merge_duplicate_value(&mut self, mut other: Self) {
        if other.status < self.status {
            std::mem::swap(self, &mut other);
        }
        self.repeats.extend(other.repeats);
        let start = |lines: Ref| (lines.file, lines.first);
        self.repeats.extend(other.lines.filter(|_| !other.status.is_fault()).map(|lines| (start(lines), other.label)));
        if let Some(own) = self.lines {
            self.repeats.remove(&start(own));
        }
    }
}

type EvidenceKey = (String, DecimalMark, Option<DateOrder>);

pub(super) struct FieldChecker<'a> {
    shown: &'a ShownLines<'a>,
    quotes: QuoteFinder<'a>,
    /// The fields of one item often share their quote or their line.
    evidence: RefCell<HashMap<EvidenceKey, Rc<Evidence>>>,
}

impl<'a> FieldChecker<'a> {
    /// Creates a checker for fields that cite `shown`.
    pub fn new(shown: &'a ShownLines<'a>) -> Self {
        Self { shown, quotes: QuoteFinder::new(shown), evidence: RefCell::default() }
    }

    fn get_evidence(&self, text: &str, mark: DecimalMark, order: Option<DateOrder>) -> Rc<Evidence> {
        let read = || Evidence::with_conventions(text, mark, order).into();
        self.evidence.borrow_mut().entry((text.into(), mark, order)).or_insert_with(read).clone()
    }

    /// Returns the values in whatever the model put for a field: a leaf, a list of them, a conflict, or a bare value.
    pub fn collect_candidates(&self, field: &Field, given: &Value) -> Vec<Candidate> {
        match given {
            Value::Array(leaves) => leaves.iter().flat_map(|leaf| self.collect_candidates(field, leaf)).collect(),
            Value::Object(leaf) if leaf.contains_key("value") || leaf.contains_key("reason") || leaf.is_empty() => {
                let values = given["value"].as_array().map_or(std::slice::from_ref(&given["value"]), Vec::as_slice);
                let check = |(index, value)| {
                    let part = |one: &str, many: &str| {
                        let part = leaf.get(one).or(leaf.get(many)).unwrap_or(&Value::Null);
                        part.get(index).filter(|_| given["value"].is_array()).unwrap_or(part)
                    };
                    self.check_field(
                        field,
                        value,
                        &to_text(part("ref", "refs"), ", "),
                        &to_text(part("quote", "quotes"), " ... "),
                    )
                };
                values.iter().enumerate().filter_map(check).collect()
            }
            _ => self.check_field(field, given, "", "").into_iter().collect(),
        }
    }

    fn check_field(&self, field: &Field, given: &Value, label: &str, quote: &str) -> Option<Candidate> {
        if is_absent(given, quote) {
            return None;
        }
        let names = self.shown.names;
        let label =
            if label.starts_with(is_digit) && !label.contains('L') { format!("L{label}") } else { label.into() };
        let cited = self.resolve_label(&label);
        let value = coerce_to_type(field, given);
        let (lines, mut status, mut problem) = match self.quotes.find_quote(quote, cited) {
            QuoteMatch::Exact(lines) => (Some(lines), Status::Ok, String::new()),
            QuoteMatch::Approximate(lines) => (Some(lines), Status::Close, String::new()),
            QuoteMatch::Elsewhere(lines) => {
                (Some(lines), Status::BadRef, format!("the quote is at {}", names.format_label(lines)))
            }
            QuoteMatch::NotFound if label.is_empty() => (None, Status::BadRef, "no ref".into()),
            QuoteMatch::NotFound if cited.is_none() => {
                (None, Status::BadRef, format!("{} was not shown", format_excerpt(&label)))
            }
            QuoteMatch::NotFound if quote.trim().is_empty() => (None, Status::QuoteMismatch, "no quote".into()),
            QuoteMatch::NotFound => {
                (None, Status::QuoteMismatch, format!("the quote is not in {}", format_excerpt(&label)))
            }
        };
        // A quote that runs past its ref gets the whole of its lines; a wrong ref stays as the model gave it.
        let label = lines.filter(|_| !status.is_fault()).or(cited).map_or(label, |lines| names.format_label(lines));
        if let Some(lines) = lines {
            // The source too must hold it: a quote can stop in the middle of `3 605 044`.
            let source = join_lines(self.shown.get_lines(lines));
            let order = self.shown.detect_date_order(lines);
            let held_by = |text: &str, mark| check_value(field, &value, text, &self.get_evidence(text, mark, order));
            // Only a number can turn on the decimal mark.
            let has_figures = value.is_number() || value.as_str().is_some_and(DecimalMark::has_ambiguous_number);
            let mark = if has_figures { self.shown.detect_decimal_mark(lines) } else { DecimalMark::Unknown };
            let evidence = self.get_evidence(&join_with_column_units(self.shown, lines), mark, order);
            let mut held = check_value(field, &value, &source, &evidence);
            if source.trim() != quote.trim() {
                held = held.max(held_by(quote, DecimalMark::Either));
            }
            // An ellipsis may hide a "not", so a value must not be pieced together across one.
            if let Some(claim) = value.as_str()
                && let pieces @ [_, _, ..] = &split_at_ellipses(quote)[..]
                && !contains_phrase(&source, claim)
            {
                held = pieces
                    .iter()
                    .map(|piece| held_by(piece, DecimalMark::Either))
                    .min()
                    .map_or(held, |best| best.max(held));
            }
            let (held, what) = match field.choices.is_empty() {
                false => (held, "one of the choices".into()),
                true if has_type(field, &value) => (held, "in the quote".into()),
                true => (Status::ValueNotInQuote, format!("of type {}", field.kind.name())),
            };
            if held.is_fault() {
                let also = if problem.is_empty() { problem } else { format!("; {problem}") };
                problem = format!("{} is not {what}{also}", format_excerpt(&value.to_string()));
            }
            status = status.max(held);
        }
        let location = self.shown.get_locations(lines.as_slice()).into_iter().next();
        let key = compute_key(&value);
        let repeats = BTreeMap::new();
        Some(Candidate { key, value, label, quote: quote.into(), lines, location, status, problem, repeats })
    }

    /// Returns the span of all the refs in a label, if each was shown.
    fn resolve_label(&self, label: &str) -> Option<Ref> {
        let mut span: Option<Ref> = None;
        for found in self.shown.names.find_refs(label) {
            let lines = self.shown.resolve_ref(&found, span)?;
            span = Some(match span {
                Some(span) if span.file != lines.file => span,
                Some(span) => Ref { first: span.first.min(lines.first), last: span.last.max(lines.last), ..span },
                None => lines,
            });
        }
        span
    }
}

fn to_text(value: &Value, separator: &str) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts.iter().map(|part| to_text(part, separator)).collect::<Vec<_>>().join(separator),
        _ => value.to_string(),
    }
}

fn is_absent(value: &Value, quote: &str) -> bool {
    let Value::String(text) = value else { return value.is_null() };
    let is_null_word =
        ["null", "none", "n/a", "unknown", "not found", "not specified"].contains(&text.to_lowercase().as_str());
    text.trim().is_empty()
        || crate::is_nothing_found_answer(text)
        || (is_null_word && !quote.contains(text))
        || is_blank(text, quote)
}

/// Returns the one fact that a text states, if it is unambiguous.
fn extract_single_fact(text: &str, predicate: fn(&Fact) -> bool) -> Option<Fact> {
    let [value] = &extract_values(text)[..] else { return None };
    let mut facts = value.interpretations.iter().filter_map(|interpretation| {
        interpretation.first().filter(|fact| interpretation.len() == 1 && predicate(fact))
    });
    facts.next().filter(|first| facts.all(|other| other == *first)).cloned()
}

/// Returns the value in the field's type, where the model wrote it as the text does.
fn coerce_to_type(field: &Field, given: &Value) -> Value {
    let text = to_text(given, ", ");
    if let Some(choice) = field.choices.iter().find(|choice| to_text(choice, "").to_lowercase() == text.to_lowercase())
    {
        return choice.clone();
    }
    let converted = match (field.kind, given) {
        (Kind::Number | Kind::Integer, Value::String(_)) => {
            match extract_single_fact(&text, |fact| matches!(fact, Fact::Number(_))) {
                Some(Fact::Number(number)) => Some(to_exact_number(&number)),
                _ => None,
            }
        }
        (Kind::Date, _) => match extract_single_fact(&text, |fact| matches!(fact, Fact::Date(_))) {
            Some(Fact::Date(date)) => date.to_iso().map(Value::from),
            _ => None,
        },
        (Kind::Boolean, Value::String(_)) => match text.to_lowercase().as_str() {
            "true" | "yes" => Some(true.into()),
            "false" | "no" => Some(false.into()),
            _ => None,
        },
        (Kind::String, Value::Number(_)) => Some(text.into()),
        _ => None,
    };
    converted.unwrap_or_else(|| given.clone())
}

/// Returns whether `text` holds the value. A yes or no and a choice from a list are the model's judgement of the quote.
fn check_value(field: &Field, value: &Value, text: &str, evidence: &Evidence) -> Status {
    let verdict = |held| if held { Status::Ok } else { Status::ValueNotInQuote };
    let is_listed_number = value.is_number() && field.choices.contains(value);
    if !field.choices.is_empty() && !is_listed_number {
        return verdict(field.choices.contains(value));
    }
    match value {
        Value::Bool(_) => verdict(matches!(field.kind, Kind::Boolean | Kind::Any)),
        Value::Number(number) => {
            let unit = field.unit.as_deref().and_then(Unit::from_spelling);
            verdict(Decimal::parse(&number.to_string()).is_some_and(|number| match unit {
                Some(unit) => evidence.supports_value(&values::Value::from_quantity(number, unit)),
                None => evidence.contains_number(&number),
            }))
        }
        Value::String(claim) => {
            let is_temporal = matches!(field.kind, Kind::Date | Kind::DateTime | Kind::Time);
            wording::check_string_value(claim, is_temporal, text, evidence)
        }
        _ => Status::ValueNotInQuote,
    }
}

/// Returns whether a value, after [`coerce_to_type`], is of the field's type.
fn has_type(field: &Field, value: &Value) -> bool {
    match field.kind {
        Kind::Any | Kind::String => true,
        Kind::Number => value.is_number(),
        Kind::Integer => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        Kind::Boolean => value.is_boolean(),
        Kind::Date | Kind::DateTime | Kind::Time => !extract_values(&to_text(value, ", ")).is_empty(),
    }
}

fn compute_key(value: &Value) -> String {
    let text = to_text(value, ", ");
    let values = extract_values(&text);
    let mut rest = normalize_text(&text).into_owned();
    let mut facts = Vec::new();
    for value in values.iter().filter(|value| !value.is_name()) {
        rest = rest.replacen(&value.text, " ", 1);
        // `3.10` and `3.1` are two strings, though one number.
        let literal =
            value.interpretations.iter().find(|interpretation| matches!(interpretation[..], [Fact::Literal(_)]));
        let interpretation = literal
            .filter(|_| value.text == text && Decimal::parse(&text).is_some())
            .unwrap_or(&value.interpretations[0]);
        facts.extend(interpretation.iter().map(|fact| match fact {
            Fact::Time(time) => Fact::Time(time.trim_zeros()),
            fact => fact.clone(),
        }));
    }
    format!("{facts:?}{}", normalize_quote_text(&rest).trim_end_matches(['.', '。']))
}
