//! Evaluates a selector: resolves its labels, tests its conditions, and applies its modifiers.

use eyes_text::{Ref, Scan, Selection};
use jiff::tz::TimeZone;

use super::evaluate::Evaluation;
use super::{Clause, Condition, Field, Selector};
use crate::Folding;

/// The result of a selector.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SelectorResult {
    /// The selected lines.
    pub lines: Selection,
    /// One for each selector with a condition.
    pub matches: Vec<Match>,
}

/// The outcome of one clause that has a condition.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Match {
    /// The source text of the clause.
    pub selector: String,
    /// The number of records that met its condition.
    pub records: u64,
    /// Names a field that no tested record has, and counts the records that could not be compared.
    pub remark: Option<String>,
}

/// Why a selector that parsed cannot be evaluated.
#[derive(Debug, thiserror::Error)]
pub enum SelectError<E> {
    #[error(transparent)]
    Scan(E),
    #[error("there is no group G{number}: {}", if *groups == 0 { "nothing in this input was folded".into() } else { format!("the groups are G1-G{groups}") })]
    NoSuchGroup { number: usize, groups: usize },
    #[error("a condition on `time` needs timestamps, and this input has none in a known format")]
    NoTimestamps,
    #[error(
        "a condition on time cannot be met: the order of day and month is ambiguous in these timestamps; use has \"...\""
    )]
    AmbiguousDates,
}

impl Folding {
    /// Returns the lines that `selector` selects among those in `scope`: all the job's lines, folded or not.
    pub fn apply_selector<S: Scan>(
        &self,
        input: &S,
        scope: &Selection,
        selector: &Selector,
        zone: &TimeZone,
    ) -> Result<SelectorResult, SelectError<S::Error>> {
        self.validate_selector(scope, selector)?;
        let (tested, plain): (Vec<&Clause>, Vec<&Clause>) =
            selector.clauses.iter().partition(|clause| clause.condition.is_some());
        let (hits, matches) = Evaluation::new(self, &tested, zone).run(input, scope).map_err(SelectError::Scan)?;

        // Plain labels are by far the most common answer, so however many there are, they take one pass.
        let (bare, widened): (Vec<&Clause>, Vec<&Clause>) =
            plain.into_iter().partition(|clause| clause.has_no_modifiers());
        let mut lines = self.collect_target_lines(&bare);
        let widened =
            widened.into_iter().map(|clause| (clause, self.collect_target_lines(&[clause]).intersection(scope)));
        for (clause, hits) in tested.iter().copied().zip(hits).chain(widened) {
            let hits = if (clause.first, clause.last) == (None, None) {
                hits
            } else {
                self.select_first_and_last_records(&hits, clause)
            };
            let hits = match (clause.before, clause.after) {
                (0, 0) => hits,
                (before, after) => self.complete_interrupted_records(
                    hits.refs().map(|hit| self.expand_by_parts(hit, before, after)).collect(),
                ),
            };
            let hits =
                if clause.keeps_first_line_only { self.keep_first_lines(&hits.intersection(scope)) } else { hits };
            lines = if lines.is_empty() { hits } else { lines.union(&hits) };
        }
        Ok(SelectorResult { lines: lines.intersection(scope), matches })
    }

    /// Checks that the groups of `selector` exist, and that the input has timestamps if a condition needs them.
    pub fn validate_selector<E>(&self, scope: &Selection, selector: &Selector) -> Result<(), SelectError<E>> {
        let groups = self.groups().len();
        let mut named = selector.iter_named_groups().flat_map(|numbers| [*numbers.start(), *numbers.end()]);
        let formats = || scope.files().map(|(file, _)| self.get_format(file));
        let columns: Vec<&String> = formats()
            .filter_map(|format| format.columns().filter(|columns| !columns.is_w3c()))
            .flat_map(|columns| columns.names())
            .collect();
        let mut conditions = selector.clauses.iter().flat_map(|clause| &clause.condition);
        // A column, or a JSON member such as `date`, is compared whether or not the records have timestamps.
        let needs_timestamps = conditions.any(|condition| {
            condition.has_time_term(&|field| {
                let name = field.to_string();
                !name.eq_ignore_ascii_case("date") && !columns.iter().any(|column| column.eq_ignore_ascii_case(&name))
            })
        });
        match named.find(|number| !(1..=groups).contains(number)) {
            Some(number) => Err(SelectError::NoSuchGroup { number, groups }),
            None if needs_timestamps && formats().any(|format| format.has_ambiguous_dates()) => {
                Err(SelectError::AmbiguousDates)
            }
            None if needs_timestamps && !formats().any(|format| format.has_timestamps()) => {
                Err(SelectError::NoTimestamps)
            }
            None => Ok(()),
        }
    }

    /// Returns the first and last records of `hits`, by the counts in `clause`.
    fn select_first_and_last_records(&self, hits: &Selection, clause: &Clause) -> Selection {
        let last_from = clause.last.map(|last| (self.iter_first_parts(hits).count() as u64).saturating_sub(last));
        let kept = (0..)
            .zip(self.iter_first_parts(hits))
            .take_while(|(index, _)| last_from.is_some() || Some(*index) < clause.first);
        let kept =
            kept.filter(|(index, _)| Some(*index) < clause.first || last_from.is_some_and(|from| *index >= from));
        self.complete_interrupted_records(kept.map(|(_, part)| part).collect()).intersection(hits)
    }

    /// Returns, for each group, whether one of `clauses` names it.
    pub(super) fn mark_named_groups(&self, clauses: &[&Clause]) -> Vec<bool> {
        let mut is_named = vec![false; self.groups().len()];
        for numbers in clauses.iter().flat_map(|clause| &clause.groups) {
            is_named[numbers.start() - 1..*numbers.end()].fill(true);
        }
        is_named
    }

    fn collect_target_lines(&self, clauses: &[&Clause]) -> Selection {
        let is_named = self.mark_named_groups(clauses);
        let named: Selection = clauses.iter().flat_map(|clause| clause.lines.iter().copied()).collect();
        match (is_named.contains(&true), named.is_empty()) {
            (false, _) => named,
            (true, true) => self.select_group_lines(|group| is_named[group.index()]),
            (true, false) => self.select_group_lines(|group| is_named[group.index()]).union(&named),
        }
    }

    /// Returns the first line of each record in `lines`.
    fn keep_first_lines(&self, lines: &Selection) -> Selection {
        self.iter_first_parts(lines).map(|record| Ref { last: record.first, ..record }).collect()
    }
}

impl Condition {
    /// Returns whether it has a term on `time` for which `is_relevant` holds.
    pub(super) fn has_time_term(&self, is_relevant: &impl Fn(&Field) -> bool) -> bool {
        match self {
            Self::Time(field, ..) => is_relevant(field),
            Self::Not(inner) => inner.has_time_term(is_relevant),
            Self::All(terms) | Self::Any(terms) => terms.iter().any(|term| term.has_time_term(is_relevant)),
            Self::Has(_) | Self::In(_) | Self::Compare(..) => false,
        }
    }
}
