//! Tests the conditions of a selector on every record that they apply to.
//!
//! The decimal mark and the date order of a column are not known before it is read. The first pass assumes the file's
//! defaults and collects evidence. Only if an ambiguous value was met and the evidence does not confirm the assumption
//! is the whole column read, and the pass repeated. Likewise, a table is added up only if a selected row may hold totals.

use std::collections::BTreeSet;

use eyes_text::{FileId, LineId, LineSet, Ref, Scan, Selection};
use foldhash::HashMap;
use jiff::tz::TimeZone;

use super::predicate::{Evaluator, Predicate};
use super::report::Observations;
use super::values::{Candidate, ColumnKey, FieldId, FieldTable, ValueCache};
use super::{Clause, Match};
use crate::Folding;
use crate::field::notation::Notation;
use crate::field::{
    ColumnStats, FieldName, FieldReader, RowKind, TotalLabel, find_total_rows, list_field_names, walk_rows,
};
use crate::index::walk::Record;

/// The other columns of a table are consulted in this many first lines, if a column does not show its own notation.
const TABLE_SAMPLE_LINES: u64 = 2000;

pub(super) struct Evaluation<'a> {
    folding: &'a Folding,
    zone: &'a TimeZone,
    tests: Vec<CompiledClause<'a>>,
    table: FieldTable,
    needs_time: bool,
    notations: HashMap<ColumnKey, Notation>,
    /// The first lines of the rows that were found to hold the sums of other rows.
    total_rows: BTreeSet<LineId>,
}

/// A clause with a condition, compiled.
struct CompiledClause<'a> {
    clause: &'a Clause,
    predicate: Predicate,
    fields: Vec<FieldId>,
    /// By group index, whether the clause names the group. `None` if it applies to every record.
    groups: Option<Vec<bool>>,
    lines: Selection,
}

/// The results of one block, and the buffers that produce them.
#[derive(Default)]
struct BlockResult {
    /// A test's index and the first part of a record that met it.
    hits: Vec<(usize, Ref)>,
    /// By test.
    observations: Vec<Observations>,
    /// The files in which a hit may be a row of totals.
    possible_total_files: BTreeSet<FileId>,
    reader: FieldReader,
    cache: ValueCache,
}

/// The results of one test.
#[derive(Clone, Default)]
struct TestResult {
    lines: Selection,
    record_count: u64,
    observations: Observations,
}

/// The results of testing every record once.
struct PassResult {
    /// By test.
    results: Vec<TestResult>,
    stats: StatsByColumn,
    possible_total_files: BTreeSet<FileId>,
}

type StatsByColumn = HashMap<ColumnKey, ColumnStats>;

impl<'a> Evaluation<'a> {
    /// Compiles `clauses`, each of which has a condition.
    pub fn new(folding: &'a Folding, clauses: &[&'a Clause], zone: &'a TimeZone) -> Self {
        let mut table = FieldTable::default();
        let mut tests = Vec::new();
        let mut needs_time = false;
        for (&clause, condition) in clauses.iter().filter_map(|clause| Some((clause, clause.condition.as_ref()?))) {
            let predicate = Predicate::from_condition(condition, &mut table);
            let mut fields = Vec::new();
            predicate.collect_fields(&mut fields);
            let has_targets = !clause.groups.is_empty() || !clause.lines.is_empty();
            let groups = has_targets.then(|| folding.mark_named_groups(&[clause]));
            tests.push(CompiledClause {
                clause,
                predicate,
                fields,
                groups,
                lines: clause.lines.iter().copied().collect(),
            });
            needs_time |= condition.has_time_term(&|_| true);
        }
        Self { folding, zone, tests, table, needs_time, notations: HashMap::default(), total_rows: BTreeSet::new() }
    }

    /// Returns, for each clause, the lines of the records in `scope` that meet its condition, and its summary.
    pub fn run<S: Scan>(mut self, input: &S, scope: &Selection) -> Result<(Vec<Selection>, Vec<Match>), S::Error> {
        if self.tests.is_empty() {
            return Ok(Default::default());
        }
        let PassResult { mut results, stats, possible_total_files } = self.evaluate_records(input, scope)?;
        let unconfirmed =
            stats.iter().filter(|(key, stats)| !stats.confirms_default_notation(self.folding.get_format(key.file)));
        let files = Selection::from_files(unconfirmed.map(|(key, _)| key.file).collect::<BTreeSet<_>>());
        let has_new_notations = !files.is_empty() && self.decide_notations(input, &scope.intersection(&files))?;
        for file in possible_total_files {
            let columns = self.folding.get_format(file).columns().expect("only a table has rows of totals");
            let found = find_total_rows(input, &scope.intersection(&Selection::from_file(file)), columns)?;
            self.total_rows.extend(found.lines.into_iter().map(|line| LineId { file, line }));
        }
        if has_new_notations || !self.total_rows.is_empty() {
            results = self.evaluate_records(input, scope)?.results;
        }
        let summaries = self.tests.iter().zip(&results).map(|(test, result)| Match {
            selector: test.clause.text.clone(),
            records: result.record_count,
            remark: result.observations.format_remark(&test.fields, &self.table),
        });
        let matches = summaries.collect();
        let hits = results.into_iter().map(|result| self.folding.complete_interrupted_records(result.lines));
        Ok((hits.collect(), matches))
    }

    fn evaluate_records<S: Scan>(&self, input: &S, scope: &Selection) -> Result<PassResult, S::Error> {
        let names_only_groups =
            !self.needs_time && self.tests.iter().all(|test| test.groups.is_some() && test.lines.is_empty());
        let near_groups = names_only_groups.then(|| {
            let is_named =
                self.folding.mark_named_groups(&self.tests.iter().map(|test| test.clause).collect::<Vec<_>>());
            self.folding.select_parts_covering_groups(|group| is_named[group.index()])
        });
        let mut results = vec![TestResult::default(); self.tests.len()];
        let mut stats = StatsByColumn::default();
        let mut possible_total_files = BTreeSet::new();
        self.walk_candidates(
            input,
            near_groups.as_ref().unwrap_or(scope),
            |block, candidate| self.evaluate_record(block, candidate),
            |block| {
                results
                    .iter_mut()
                    .zip(block.observations)
                    .for_each(|(result, observations)| result.observations.merge(observations));
                for (index, lines) in block.hits {
                    results[index].lines.add(lines);
                    results[index].record_count += 1;
                }
                merge_stats(&mut stats, &block.cache.stats);
                possible_total_files.extend(block.possible_total_files);
            },
        )?;
        Ok(PassResult { results, stats, possible_total_files })
    }

    fn evaluate_record(&self, block: &mut BlockResult, candidate: &Candidate<'_>) {
        block.observations.resize_with(self.tests.len(), Observations::default);
        block.cache.clear_values(&self.table);
        let mut evaluator = Evaluator {
            candidate,
            fields: block.reader.read(candidate.text, candidate.format),
            cache: &mut block.cache,
            table: &self.table,
            notations: &self.notations,
            has_column_sums: self
                .total_rows
                .contains(&LineId { file: candidate.lines.file, line: candidate.lines.first }),
            zone: self.zone,
        };
        for (index, test) in self.tests.iter().enumerate().filter(|(_, test)| test.applies_to_record(candidate)) {
            let observations = &mut block.observations[index];
            if observations.present_fields.len() < test.fields.len() {
                let present = test.fields.iter().filter(|field| !evaluator.load_field(**field).is_empty());
                observations.present_fields.extend(present);
                let weight = self.count_represented_records(candidate, observations.has_tested_records);
                if weight > 0 && observations.present_fields.len() < test.fields.len() {
                    observations.add_names(
                        list_field_names(candidate.text, candidate.format).into_iter().map(|name| (name, weight)),
                    );
                }
            }
            observations.has_tested_records = true;
            // Titles and headers are not rows, so `not amount > 5` does not select them.
            if !test.fields.is_empty() && evaluator.fields.classify_row() == Some(RowKind::NonData) {
                continue;
            }
            match evaluator.evaluate_predicate(&test.predicate, observations) {
                Ok(true) => {
                    block.hits.push((index, candidate.lines));
                    if !test.fields.is_empty()
                        && evaluator.fields.find_total_label().is_some_and(|label| label != TotalLabel::Certain)
                    {
                        block.possible_total_files.insert(candidate.lines.file);
                    }
                }
                Ok(false) => {}
                Err(unknown) => observations.add_undecided_record(unknown, &evaluator.cache.text),
            }
        }
    }

    /// Returns how many records `candidate` is the sample of when field names are listed: its group's, if it is first.
    fn count_represented_records(&self, candidate: &Candidate<'_>, is_block_started: bool) -> u64 {
        let Some(group) = candidate.group else {
            return u64::from(!is_block_started && candidate.format.columns().is_some());
        };
        let stats = &self.folding.groups()[group].stats;
        if stats.first == (LineId { file: candidate.lines.file, line: candidate.lines.first }) {
            stats.record_count
        } else {
            0
        }
    }

    /// Reads every value of the selector's fields in `lines`. Returns whether some notation differs from its default.
    fn decide_notations<S: Scan>(&mut self, input: &S, lines: &Selection) -> Result<bool, S::Error> {
        let mut stats = StatsByColumn::default();
        let load_fields = |block: &mut BlockResult, candidate: &Candidate<'_>| {
            block.cache.clear_values(&self.table);
            let mut fields = block.reader.read(candidate.text, candidate.format);
            for index in 0..self.table.entries.len() {
                block.cache.load_field(&self.table, FieldId(index), candidate, &mut fields);
            }
        };
        self.walk_candidates(input, lines, load_fields, |block| merge_stats(&mut stats, &block.cache.stats))?;
        let mut has_changed = false;
        for (file, file_lines) in lines.files() {
            let format = self.folding.get_format(file);
            let table_stats = self.sample_table(input, file, file_lines)?;
            for (key, stats) in stats.iter().filter(|(key, _)| key.file == file) {
                let notation = stats.decide_notation(format, &table_stats);
                tracing::debug!(?file, field = key.field.0, ?notation, "decided the notation of a column");
                has_changed |= notation != ColumnStats::decide_default_notation(format);
                self.notations.insert(*key, notation);
            }
        }
        Ok(has_changed)
    }

    /// Returns the statistics of all cells in the first rows of `file`, which are empty if it is not a table.
    fn sample_table<S: Scan>(&self, input: &S, file: FileId, lines: &LineSet) -> Result<ColumnStats, S::Error> {
        let format = self.folding.get_format(file);
        let mut total = ColumnStats::default();
        if let Some(columns) = format.columns() {
            let names: Vec<FieldName> = columns.names().iter().map(|name| FieldName::new(name)).collect();
            let sample: Selection =
                [(file, lines.intersection(&LineSet::from_range(1, TABLE_SAMPLE_LINES)))].into_iter().collect();
            walk_rows(
                input,
                &sample,
                columns,
                |(stats, reader): &mut (ColumnStats, FieldReader), _, row| stats.add_row(reader, &names, row, format),
                |(stats, _)| total.merge(&stats),
            )?;
        }
        Ok(total)
    }

    /// Visits the records of folded logs, the rows of other tables, and the lines of all remaining files.
    fn walk_candidates<S: Scan>(
        &self,
        input: &S,
        lines: &Selection,
        visit: impl Fn(&mut BlockResult, &Candidate<'_>) + Sync,
        mut take: impl FnMut(BlockResult) + Send,
    ) -> Result<(), S::Error> {
        let visit_record = |block: &mut BlockResult, record: &Record<'_>| {
            let group = record.group.map(|group| group.index());
            let Record { lines, text, format, millis, .. } = *record;
            visit(block, &Candidate { lines, text, format, millis, group, record: Some(record) });
        };
        let mut other_files: Vec<(FileId, LineSet)> = Vec::new();
        for (file, file_lines) in lines.files() {
            let format = self.folding.get_format(file);
            let Some(columns) = format.columns().filter(|_| self.folding.get_file(file).is_none()) else {
                other_files.push((file, file_lines.clone()));
                continue;
            };
            // Hits are collected in file order.
            self.folding.walk_records(
                input,
                &other_files.drain(..).collect(),
                self.needs_time,
                visit_record,
                &mut take,
            )?;
            let visit_row = |block: &mut BlockResult, lines: Ref, text: &str| {
                let millis = self.needs_time.then(|| format.parse_record_millis(text)).flatten();
                visit(block, &Candidate { lines, text, format, millis, group: None, record: None });
            };
            walk_rows(input, &[(file, file_lines.clone())].into_iter().collect(), columns, visit_row, &mut take)?;
        }
        self.folding.walk_records(input, &other_files.into_iter().collect(), self.needs_time, visit_record, take)
    }
}

impl CompiledClause<'_> {
    fn applies_to_record(&self, candidate: &Candidate<'_>) -> bool {
        self.groups.as_ref().is_none_or(|groups| {
            candidate.group.is_some_and(|group| groups[group])
                || self.lines.contains(LineId { file: candidate.lines.file, line: candidate.lines.first })
        })
    }
}

fn merge_stats(total: &mut StatsByColumn, block: &StatsByColumn) {
    for (key, stats) in block {
        total.entry(*key).or_default().merge(stats);
    }
}
