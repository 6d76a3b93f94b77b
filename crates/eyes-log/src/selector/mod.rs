//! Selectors: the language in which an agent or a reader model selects lines.
//!
//! `answer` finds the selectors in a text and `parse` parses one of them. `predicate` compiles a condition, `compare`
//! compares one value with one `operand`, and `select` evaluates a selector over a job's records.

mod answer;
mod compare;
mod evaluate;
mod lex;
mod operand;
mod parse;
mod predicate;
mod report;
mod select;
mod text_match;
mod time_operand;
mod values;

use std::cmp::Ordering;
use std::fmt;
use std::ops::RangeInclusive;

use eyes_text::{Ref, Selection};
use operand::Operand;
pub use select::{Match, SelectError, SelectorResult};

use crate::template::id::GroupId;
use time_operand::TimeOperand;

/// The two lines that end every menu and outline.
pub const GUIDE: &str = "select: G3 G7-G9 | L3-L6 | has \"text\" | G4 where status >= 500 and not has \"/health\" | \
    where time >= 2026-12-05T10:00 | G9 first 1 before 20 after 5\n\
    open G4 shows a group's fields and slots, for conditions such as G4 where $3 > 1MB; join selectors with ;";

/// A union of clauses, and the groups to open.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Selector {
    pub(crate) clauses: Vec<Clause>,
    open: Vec<RangeInclusive<usize>>,
    opened_fields: Vec<String>,
}

/// A selector that does not parse. The message names what was expected and quotes the text at fault.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SelectorError(String);

impl Selector {
    /// Returns whether it has no clause and opens no group, as for `NOT IN INPUT`.
    pub fn is_empty(&self) -> bool {
        self.clauses.is_empty() && self.open.is_empty()
    }

    /// Returns whether it has a clause that selects lines, rather than only `open`.
    pub fn has_selection(&self) -> bool {
        !self.clauses.is_empty()
    }

    /// The indexes of the groups to open, among this many.
    pub fn list_opened_groups(&self, groups: usize) -> Vec<GroupId> {
        (0..groups)
            .filter(|index| self.open.iter().any(|numbers| numbers.contains(&(index + 1))))
            .map(GroupId::from_index)
            .collect()
    }

    /// Returns the fields that `open` is limited to, as names or as slots such as `$3`. Empty means all fields.
    pub fn opened_fields(&self) -> &[String] {
        &self.opened_fields
    }

    /// Whether it asks for the records before or after its hits.
    pub fn has_context(&self) -> bool {
        self.clauses.iter().any(|clause| clause.before > 0 || clause.after > 0)
    }

    /// Returns whether it has only line refs, so that it can be evaluated without folding.
    pub fn has_only_line_refs(&self) -> bool {
        let is_bare =
            |clause: &Clause| clause.groups.is_empty() && clause.condition.is_none() && clause.has_no_modifiers();
        self.open.is_empty() && self.clauses.iter().all(is_bare)
    }

    /// Returns the ranges of the group numbers that it names.
    pub fn iter_named_groups(&self) -> impl Iterator<Item = &RangeInclusive<usize>> {
        self.clauses.iter().flat_map(|clause| &clause.groups).chain(&self.open)
    }

    /// Returns the line ranges that it names.
    pub fn iter_named_lines(&self) -> impl Iterator<Item = Ref> {
        self.clauses.iter().flat_map(|clause| clause.lines.iter().copied())
    }

    /// Returns, for each clause with a condition, the indexes of the groups that the condition is tested on.
    pub fn iter_tested_groups(&self) -> impl Iterator<Item = Vec<usize>> {
        let tested = self.clauses.iter().filter(|clause| clause.condition.is_some());
        tested.map(|clause| clause.groups.iter().cloned().flatten().map(|number| number - 1).collect())
    }

    /// Restricts it to the `groups` (sorted indexes) and `lines` that its author was shown. Other labels are dropped,
    /// and a condition that names no group is tested on `groups`.
    pub fn apply_scope(&mut self, groups: &[usize], lines: &Selection) {
        let runs = groups.chunk_by(|a, b| a + 1 == *b).map(|run| run[0] + 1..=run[run.len() - 1] + 1);
        let shown: Vec<RangeInclusive<usize>> = runs.collect();
        let clip = |named: &mut Vec<RangeInclusive<usize>>| {
            let overlap = |a: &RangeInclusive<usize>, b: &RangeInclusive<usize>| {
                *a.start().max(b.start())..=*a.end().min(b.end())
            };
            let parts = named.iter().flat_map(|numbers| shown.iter().map(move |run| overlap(numbers, run)));
            *named = parts.filter(|part| !part.is_empty()).collect();
        };
        clip(&mut self.open);
        self.clauses.retain_mut(|clause| {
            if clause.groups.is_empty() && clause.lines.is_empty() {
                clause.groups.clone_from(&shown);
            }
            clip(&mut clause.groups);
            clause.lines = clause.lines.iter().copied().collect::<Selection>().intersection(lines).refs().collect();
            !clause.groups.is_empty() || !clause.lines.is_empty()
        });
    }

    /// Appends the clauses of `other`.
    pub fn add(&mut self, other: &Self) {
        self.clauses.extend_from_slice(&other.clauses);
    }
}

/// One selector: the records to test, their condition, and the modifiers.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Clause {
    /// The source text of the clause.
    pub text: String,
    /// With no groups and no lines, every record is tested.
    pub groups: Vec<RangeInclusive<usize>>,
    pub lines: Vec<Ref>,
    pub condition: Option<Condition>,
    /// The number of first hits, and of last hits, to keep.
    pub first: Option<u64>,
    pub last: Option<u64>,
    pub before: u64,
    pub after: u64,
    /// Drops the continuation lines of each selected record.
    pub keeps_first_line_only: bool,
}

impl Clause {
    pub fn has_no_modifiers(&self) -> bool {
        !self.keeps_first_line_only && (self.first, self.last, self.before, self.after) == (None, None, 0, 0)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Condition {
    Has(String),
    In(RangeInclusive<usize>),
    Compare(Field, Operator, Operand),
    /// The record's timestamp, or the column or JSON member of this name if that holds a date.
    Time(Field, Operator, TimeOperand),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Field {
    Named(String),
    Slot(u16),
}

impl Field {
    fn new(name: &str) -> Self {
        let slot = name.strip_prefix('$').and_then(|number| number.parse().ok()).filter(|number| *number > 0);
        slot.map_or_else(|| Self::Named(name.to_owned()), Self::Slot)
    }
}

impl fmt::Display for Field {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => formatter.write_str(name),
            Self::Slot(number) => write!(formatter, "${number}"),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Contains,
}

impl Operator {
    fn is_equality(self) -> bool {
        matches!(self, Self::Equal | Self::NotEqual)
    }

    fn is_ordering(self) -> bool {
        !self.is_equality() && self != Self::Contains
    }

    /// Returns whether a value in this `order` to the operand satisfies the operator.
    fn accepts_ordering(self, order: Ordering) -> bool {
        match self {
            Self::Equal | Self::Contains => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        }
    }
}
