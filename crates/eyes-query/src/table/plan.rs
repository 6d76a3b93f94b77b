//! Chooses which of a statement's constraints a scan applies, and tells SQLite's planner what that costs.

use std::sync::Arc;

use eyes_mask::SearchPattern;
use rusqlite::Result;
use rusqlite::fallible_streaming_iterator::FallibleStreamingIterator;
use rusqlite::types::{Value, ValueRef};
use rusqlite::vtab::{DistinctMode, Filters, IndexConstraintOp, IndexInfo};

use super::grouping::SortTerm;
use crate::collation::Collation;
use crate::filter::{Filter, MAX_LIST_LENGTH, Operator, Test};
use crate::scan::ScanRequest;
use crate::schema::Column;
use crate::statement::tokenize_sql;

/// `IndexInfo::col_used` has one bit for each column up to this one, which stands for all later ones too.
const LAST_COLUMN_BIT: usize = 63;
const SCAN_COST: f64 = 1e6;
/// A lookup is served from a hash index, so the planner should put it in the inner loop of a join.
const LOOKUP_COST: f64 = 10.0;

/// How one use of the table in a statement is scanned.
#[derive(Debug, Clone)]
pub struct Plan {
    /// The columns, and the filters whose operands are literals.
    pub request: ScanRequest,
    /// The columns of the `IN` lists that are the first arguments of `filter`.
    list_columns: Vec<(usize, Collation)>,
    /// The column that must equal the last argument of `filter`, which comes from an outer loop.
    pub key_column: Option<usize>,
    /// The columns by which the scan must sort its rows.
    pub sort_terms: Vec<SortTerm>,
}

/// Which sorts a scan takes over from SQLite.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SortPolicy {
    None,
    /// A sort by all the columns that are read. For `ORDER BY` with `LIMIT`, SQLite keeps only the first rows.
    WholeRows,
    /// Any sort by columns, since `GROUP BY` makes SQLite keep every row.
    Any,
}

impl SortPolicy {
    /// Selects the variant by whether `sql` has the keyword `GROUP`.
    pub fn from_statement(sql: &str) -> Self {
        if tokenize_sql(sql).iter().any(|token| token.is_one_of(&["group"])) { Self::Any } else { Self::WholeRows }
    }
}

impl Plan {
    /// `read_columns` holds the indexes of the columns that the whole statement reads.
    pub fn from_index_info(
        info: &mut IndexInfo,
        columns: &[Column],
        read_columns: &[usize],
        sort_policy: SortPolicy,
    ) -> Result<Self> {
        let used = read_columns.iter().copied().filter(|&index| info.col_used() >> index.min(LAST_COLUMN_BIT) & 1 == 1);
        let mut plan = Self {
            request: ScanRequest { columns: used.collect(), filters: Vec::new() },
            list_columns: Vec::new(),
            key_column: None,
            sort_terms: Vec::new(),
        };
        let constraints: Vec<_> = info
            .constraints()
            .map(|constraint| (constraint.is_usable(), constraint.column(), constraint.operator()))
            .collect();
        let mut key_constraint = None;
        for (index, (is_usable, column, operator)) in constraints.into_iter().enumerate() {
            let Some(column) =
                usize::try_from(column).ok().filter(|column| is_usable && plan.request.columns.contains(column))
            else {
                continue;
            };
            let is_equality = operator == IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_EQ;
            let collation = columns[column].get_collation();
            let has_own_collation = info.collation(index)?.eq_ignore_ascii_case(collation.name());
            if let Some(test) =
                build_predicate(operator, info.rhs_value(index)?, has_own_collation.then_some(collation))
            {
                plan.request.filters.push(Filter { column, test });
            } else if is_equality && has_own_collation && info.is_in_constraint(index)? {
                plan.list_columns.push((column, collation));
                info.constraint_usage(index).set_argv_index(plan.list_columns.len() as i32);
                info.set_in_constraint(index, true)?;
            } else if is_equality
                && has_own_collation
                && collation.has_binary_equality()
                && !info.is_in_constraint(index)?
            {
                key_constraint = key_constraint.or(Some((index, column)));
            }
        }
        if let Some((index, column)) = key_constraint {
            info.constraint_usage(index).set_argv_index(plan.list_columns.len() as i32 + 1);
            plan.key_column = Some(column);
        }
        if plan.key_column.is_none()
            && let Some(terms) = plan.find_sort_terms(info, columns, sort_policy)
        {
            plan.sort_terms = terms;
            info.set_order_by_consumed(true);
        }
        // A filtered scan still reads every record, so two of them for an `OR` must cost more than one plain scan.
        let filter_count = (plan.request.filters.len() + plan.list_columns.len()).min(4) as f64;
        let cost = if plan.key_column.is_some() { LOOKUP_COST } else { SCAN_COST * (1.0 - filter_count / 10.0) };
        info.set_estimated_cost(cost);
        info.set_estimated_rows(cost as i64);
        Ok(plan)
    }

    /// Returns the order that SQLite asks for, if `policy` lets the scan provide it.
    fn find_sort_terms(&self, info: &IndexInfo, columns: &[Column], policy: SortPolicy) -> Option<Vec<SortTerm>> {
        let read = &self.request.columns;
        let terms = info.order_bys().map(|term| {
            let position = read.iter().position(|column| *column as i32 == term.column())?;
            let is_descending = term.is_order_by_desc();
            Some(SortTerm { position, collation: columns[read[position]].get_collation(), is_descending })
        });
        let terms: Vec<SortTerm> = terms.collect::<Option<_>>()?;
        let is_allowed = match policy {
            SortPolicy::None => false,
            // SQLite gives `GROUP BY` the directions of the `ORDER BY` that follows it.
            _ if info.distinct() == DistinctMode::Grouped => true,
            // `max(x)` asks for a descending order, and needs no sort.
            _ if terms.iter().any(|term| term.is_descending) => false,
            SortPolicy::WholeRows => (0..read.len()).all(|position| {
                terms.iter().any(|term| term.position == position && term.collation == Collation::Binary)
            }),
            SortPolicy::Any => true,
        };
        (is_allowed && !terms.is_empty()).then_some(terms)
    }

    /// Returns the filters for the `IN` lists among the `arguments` of `filter`.
    pub fn build_list_filters(&self, arguments: &Filters<'_>) -> Result<Vec<Filter>> {
        let mut filters = Vec::new();
        for (index, &(column, collation)) in self.list_columns.iter().enumerate() {
            let mut list = arguments.in_values(index)?;
            let mut operands = Vec::new();
            while operands.len() <= MAX_LIST_LENGTH
                && let Some(value) = list.next()?
            {
                operands.push(to_owned_value(value.into()));
            }
            if operands.len() <= MAX_LIST_LENGTH {
                filters.push(Filter { column, test: Test::Compare(Operator::Equal, collation, operands) });
            }
        }
        Ok(filters)
    }
}

/// Returns the test for a constraint whose operand is a literal. `collation` is `None` if the statement overrides it.
fn build_predicate(
    operator: IndexConstraintOp,
    operand: Option<ValueRef<'_>>,
    collation: Option<Collation>,
) -> Option<Test> {
    let operator = match operator {
        IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_ISNOTNULL => return Some(Test::NotNull),
        IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_LIKE => return Test::from_like_pattern(operand?.as_str().ok()?),
        IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_REGEXP => {
            return Some(Test::Matches(Arc::new(SearchPattern::new(operand?.as_str().ok()?, false).ok()?)));
        }
        IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_EQ => Operator::Equal,
        IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_NE => Operator::NotEqual,
        IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_LT => Operator::Less,
        IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_LE => Operator::LessOrEqual,
        IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_GT => Operator::Greater,
        IndexConstraintOp::SQLITE_INDEX_CONSTRAINT_GE => Operator::GreaterOrEqual,
        _ => return None,
    };
    // SQLite reports the collation of `!=` as BINARY whatever it is, so only numbers are safe to compare for it.
    if operator == Operator::NotEqual && matches!(operand, Some(ValueRef::Text(_))) {
        return None;
    }
    Some(Test::Compare(operator, collation?, vec![to_owned_value(operand?)]))
}

/// Copies `value`, replacing the bytes of a text that are not UTF-8.
pub fn to_owned_value(value: ValueRef<'_>) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(integer) => Value::Integer(integer),
        ValueRef::Real(real) => Value::Real(real),
        ValueRef::Text(bytes) => Value::Text(String::from_utf8_lossy(bytes).into_owned()),
        ValueRef::Blob(bytes) => Value::Blob(bytes.to_owned()),
    }
}
