//! A condition compiled for evaluation, in three-valued logic.
//!
//! The terms of an `or` are merged: all `has` texts into one automaton, and all equalities on one field into one hash
//! table. A hundred terms therefore cost little more than one.

use std::ops::{Range, RangeInclusive};

use foldhash::HashMap;
use jiff::tz::TimeZone;

use super::compare::{ComparedValue, Incomparable};
use super::operand::{Operand, OperandKind};
use super::report::{Observations, Unknown};
use super::text_match::{TextSearch, list_equivalent_forms};
use super::time_operand::TimeOperand;
use super::values::{Candidate, ColumnKey, FieldId, FieldTable, ValueCache};
use super::{Condition, Operator};
use crate::field::notation::{Notation, ParseResults};
use crate::field::quantity::Quantity;
use crate::field::text::FieldSource;
use crate::field::{ColumnStats, RecordFields, RowKind, TotalLabel, is_null_marker};

/// Whether a record meets a condition, or the first comparison that left this unknown.
pub(super) type ConditionResult = Result<bool, Unknown>;

#[derive(Debug)]
pub(super) enum Predicate {
    Contains(TextSearch),
    InGroups(RangeInclusive<usize>),
    Compare(FieldId, Operator, Operand),
    /// `Equal`: some value equals an operand. `NotEqual`: some value equals none.
    InSet(FieldId, Operator, OperandSet),
    Time(FieldId, Operator, TimeOperand),
    Not(Box<Predicate>),
    All(Vec<Predicate>),
    Any(Vec<Predicate>),
}

/// Operands of equalities, indexed so that a value is compared only with those that it may equal.
#[derive(Debug, Default)]
pub(super) struct OperandSet {
    operands: Vec<Operand>,
    by_text: HashMap<String, Vec<usize>>,
    by_number: HashMap<u64, Vec<usize>>,
    unindexed: Vec<usize>,
}

/// The state for evaluating predicates on one record.
pub(super) struct Evaluator<'a, 'b> {
    pub candidate: &'a Candidate<'a>,
    pub fields: RecordFields<'b>,
    pub cache: &'a mut ValueCache,
    pub table: &'a FieldTable,
    /// The notations that have been decided from whole columns. Any other column has its file's default.
    pub notations: &'a HashMap<ColumnKey, Notation>,
    /// Whether the record was found to hold the sums of the rows above it.
    pub has_column_sums: bool,
    pub zone: &'a TimeZone,
}

impl Predicate {
    pub fn from_condition(condition: &Condition, table: &mut FieldTable) -> Self {
        match condition {
            Condition::Has(text) => Self::Contains(TextSearch::new(&[text])),
            Condition::In(numbers) => Self::InGroups(numbers.clone()),
            Condition::Compare(field, operator, operand) => {
                Self::Compare(table.register_field(field, Some(operand)), *operator, operand.clone())
            }
            Condition::Time(field, operator, period) => {
                Self::Time(table.register_field(field, None), *operator, *period)
            }
            Condition::Not(inner) => Self::Not(Self::from_condition(inner, table).into()),
            Condition::All(terms) => Self::All(Self::compile_terms(terms, Operator::NotEqual, table)),
            Condition::Any(terms) => Self::Any(Self::compile_terms(terms, Operator::Equal, table)),
        }
    }

    /// Compiles the terms of an `or` (`merged` is `Equal`) or of an `and` (`NotEqual`).
    fn compile_terms(terms: &[Condition], merged: Operator, table: &mut FieldTable) -> Vec<Self> {
        let mut predicates = Vec::new();
        let mut needles: Vec<&str> = Vec::new();
        let mut set_indexes: HashMap<FieldId, usize> = HashMap::default();
        for term in terms {
            match term {
                Condition::Has(text) if merged == Operator::Equal => needles.push(text),
                Condition::Not(inner)
                    if merged == Operator::NotEqual
                        && let Condition::Has(text) = &**inner =>
                {
                    needles.push(text)
                }
                Condition::Compare(field, operator, operand) if *operator == merged => {
                    let id = table.register_field(field, Some(operand));
                    let index = *set_indexes.entry(id).or_insert(predicates.len());
                    if index == predicates.len() {
                        predicates.push(Self::InSet(id, merged, OperandSet::default()));
                    }
                    if let Self::InSet(_, _, set) = &mut predicates[index] {
                        set.insert(operand.clone());
                    }
                }
                _ => predicates.push(Self::from_condition(term, table)),
            }
        }
        if !needles.is_empty() {
            let contains = Self::Contains(TextSearch::new(&needles));
            predicates.insert(0, if merged == Operator::Equal { contains } else { Self::Not(contains.into()) });
        }
        predicates
    }

    /// Appends the fields that it compares, other than timestamps, each once.
    pub fn collect_fields(&self, fields: &mut Vec<FieldId>) {
        match self {
            Self::Compare(field, ..) | Self::InSet(field, ..) if !fields.contains(field) => fields.push(*field),
            Self::Not(inner) => inner.collect_fields(fields),
            Self::All(terms) | Self::Any(terms) => terms.iter().for_each(|term| term.collect_fields(fields)),
            _ => {}
        }
    }
}

impl OperandSet {
    fn insert(&mut self, operand: Operand) {
        let index = self.operands.len();
        match operand.kind {
            OperandKind::Text if !operand.text.contains('*') => {}
            OperandKind::Quantity(quantity) if quantity.unit.is_none() && quantity.currency.is_none() => {
                self.by_number.entry(hash_number(quantity.number)).or_default().push(index);
            }
            _ => self.unindexed.push(index),
        }
        self.by_text.entry(operand.uppercase.clone()).or_default().push(index);
        self.operands.push(operand);
    }

    fn contains(&self, subject: &ComparedValue<'_>) -> Result<bool, Incomparable> {
        // An id's tag equals the start of the id, which no hash finds.
        if subject.text().contains("id:") {
            return evaluate_disjunction(
                self.operands.iter().map(|operand| subject.compare_with_operand(Operator::Equal, operand)),
            );
        }
        let readings = match subject.value.quantity {
            ParseResults::Ambiguous { american, european } => [Some(american), Some(european)],
            parsed => [parsed.resolve_with_any_convention(), None],
        };
        let numbers = readings.into_iter().flatten().map(|quantity| subject.apply_measure(quantity).number);
        let by_number = numbers.filter_map(|number| self.by_number.get(&hash_number(number)));
        let by_text =
            subject.iter_uppercase_forms().flat_map(list_equivalent_forms).filter_map(|text| self.by_text.get(text));
        let candidates = by_number.chain(by_text).flatten().chain(&self.unindexed);
        evaluate_disjunction(
            candidates.map(|&index| subject.compare_with_operand(Operator::Equal, &self.operands[index])),
        )
    }
}

fn hash_number(number: f64) -> u64 {
    // Adding zero turns -0.0 into 0.0.
    (number + 0.0).to_bits()
}

/// Three-valued `or`: true if any result is, else the first unknown, else false.
fn evaluate_disjunction<E>(results: impl Iterator<Item = Result<bool, E>>) -> Result<bool, E> {
    let mut outcome = Ok(false);
    for result in results {
        match result {
            Ok(true) => return Ok(true),
            Err(unknown) if outcome.is_ok() => outcome = Err(unknown),
            _ => {}
        }
    }
    outcome
}

impl Evaluator<'_, '_> {
    pub fn evaluate_predicate(&mut self, predicate: &Predicate, observations: &mut Observations) -> ConditionResult {
        match predicate {
            Predicate::Contains(search) => Ok(search.matches_any_needle(self.candidate.text)
                || self.fields.payload().is_some_and(|payload| search.matches_any_needle(payload))),
            Predicate::InGroups(numbers) => {
                Ok(self.candidate.group.is_some_and(|group| numbers.contains(&(group + 1))))
            }
            Predicate::Not(inner) => Ok(!self.evaluate_predicate(inner, observations)?),
            Predicate::Any(terms) => {
                evaluate_disjunction(terms.iter().map(|term| self.evaluate_predicate(term, observations)))
            }
            Predicate::All(terms) => {
                Ok(!evaluate_disjunction(terms.iter().map(|term| Ok(!self.evaluate_predicate(term, observations)?)))?)
            }
            Predicate::Time(field, operator, period) => self.compare_time(*field, *operator, *period),
            Predicate::Compare(field, operator, Operand { kind: OperandKind::Quantity(_), .. })
                if operator.is_ordering() && self.is_total_row() =>
            {
                Err(Unknown { field: *field, reason: Incomparable::TotalRow, value: None })
            }
            Predicate::Compare(field, operator, operand) => self.evaluate_field_values(*field, |subject| {
                if let (OperandKind::Quantity(quantity), Some(own)) =
                    (operand.kind, subject.value.quantity.resolve_with_any_convention())
                {
                    observations.record_unit_assumptions(
                        *field,
                        subject.apply_measure(own),
                        subject.apply_measure(quantity),
                    );
                }
                subject.compare_with_operand(*operator, operand)
            }),
            Predicate::InSet(field, operator, set) => self
                .evaluate_field_values(*field, |subject| Ok(set.contains(subject)? == (*operator == Operator::Equal))),
        }
    }

    fn is_total_row(&mut self) -> bool {
        self.has_column_sums || self.fields.find_total_label() == Some(TotalLabel::Certain)
    }

    pub fn load_field(&mut self, field: FieldId) -> Range<usize> {
        self.cache.load_field(self.table, field, self.candidate, &mut self.fields)
    }

    /// Returns whether some value of `field` passes `test`.
    fn evaluate_field_values(
        &mut self,
        field: FieldId,
        mut test: impl FnMut(&ComparedValue<'_>) -> Result<bool, Incomparable>,
    ) -> ConditionResult {
        let range = self.load_field(field);
        let entry = &self.table.entries[field.0];
        if range.is_empty() && self.fields.has_malformed_field(&entry.name) {
            return Err(Unknown { field, reason: Incomparable::MalformedRow, value: None });
        }
        evaluate_disjunction(self.cache.values[range].iter().map(|value| {
            let is_ambiguous = matches!(value.quantity, ParseResults::Ambiguous { .. })
                || matches!(value.date, ParseResults::Ambiguous { .. })
                || value.quantity.resolve_with_any_convention().is_some_and(Quantity::may_have_magnitude);
            let notation = if is_ambiguous {
                self.get_notation(field)
            } else {
                Notation { decimal_mark: None, date_order: None, has_magnitudes: false }
            };
            let subject = ComparedValue { value, buffer: &self.cache.text, entry, notation, zone: self.zone };
            test(&subject).map_err(|reason| Unknown { field, reason, value: Some(value.text.clone()) })
        }))
    }

    fn get_notation(&self, field: FieldId) -> Notation {
        let decided = self.notations.get(&self.table.build_key(field, self.candidate));
        decided.copied().unwrap_or_else(|| ColumnStats::decide_default_notation(self.candidate.format))
    }

    /// Compares the column or JSON member named by `field` if it holds a date, and else the record's timestamp.
    fn compare_time(&mut self, field: FieldId, operator: Operator, period: TimeOperand) -> ConditionResult {
        let format = self.candidate.format;
        let is_table = format.columns().is_some_and(|columns| !columns.is_w3c());
        let is_generic_name = self.table.entries[field.0].name.as_str().eq_ignore_ascii_case("time");
        if is_table || format.columns().is_none() && !(is_generic_name && format.has_timestamps()) {
            if is_table && self.fields.classify_row() == Some(RowKind::NonData) {
                return Ok(false);
            }
            let range = self.load_field(field);
            if let [value] = &self.cache.values[range]
                && value.source <= FieldSource::JsonRecord
            {
                let is_blank_cell =
                    value.source == FieldSource::Column && is_null_marker(&self.cache.text[value.text.clone()]);
                if is_blank_cell || value.date != ParseResults::Invalid || !format.has_timestamps() {
                    return self.evaluate_field_values(field, |subject| {
                        if is_blank_cell { Ok(false) } else { subject.compare_date(operator, period) }
                    });
                }
            }
        }
        let reason = match self.candidate.millis {
            Some(_) if format.has_unknown_timestamp(self.candidate.text) => Incomparable::UnknownTimestamp,
            Some(_) if !format.has_date() && !period.is_time_of_day() => Incomparable::NoDate,
            Some(millis) if let Some(result) = period.compare_timestamp(operator, millis, self.zone) => {
                return Ok(result);
            }
            _ => Incomparable::NoTimestamp,
        };
        Err(Unknown { field, reason, value: None })
    }
}
