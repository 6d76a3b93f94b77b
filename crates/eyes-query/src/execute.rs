//! Runs a statement: resolves its columns, infers their types, executes it, and reports what did not parse.

use std::ops::ControlFlow;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};

use eyes_log::field::{FieldName, TextForm, ValueKind};
use jiff::Timestamp;
use jiff::tz::Offset;
use rusqlite::types::Value;

use crate::batch::ScanDiagnostics;
use crate::bounds::collate_bounds;
use crate::collation::Collation;
use crate::dataset::{Dataset, QueryInput};
use crate::error::QueryError;
use crate::limits::{MAX_RESULT_BYTES, MAX_RESULT_ROWS, MAX_VALUE_BYTES};
use crate::periods::expand_periods;
pub use crate::sandbox::Cancellation;
use crate::sandbox::Sandbox;
use crate::scan::scan_table;
use crate::schema::{Builtin, Column, Schema, Verbosity};
use crate::statement::{check_statement, collate_times, format_identifier, is_table_alias, quote_paths, tokenize_sql};
use crate::table::{ScanOrder, SortPolicy, TableContext, TableDefinition, to_owned_value};
use crate::{dialect, functions, lint};

/// A statement may name this many fields that the sample lacks.
const MAX_ADDED_COLUMNS: usize = 200;
const ORDERING_TOKENS: [&str; 8] = ["<", "<=", ">", ">=", "between", "min", "max", "order"];

/// The result of a statement.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct QueryResult {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Value>>,
    /// Header lines: the values that did not parse, and whatever else qualifies the result.
    pub notes: Vec<String>,
    /// The indexes in `columns` of the built-in `file` and `line`, where the result has them.
    pub file_column: Option<usize>,
    pub line_column: Option<usize>,
    /// Whether the statement reads the group labels.
    pub reads_template: bool,
    /// Whether the statement reads the records' timestamps.
    pub reads_time: bool,
}

/// Returns the line that lists the columns of `dataset`, each with an example, if it has fields.
pub fn describe_columns<I: QueryInput>(dataset: &Dataset<'_, I>) -> Result<Option<String>, I::Error> {
    let schema = Schema::from_dataset(dataset)?;
    Ok(schema
        .columns
        .iter()
        .any(|column| column.as_field().is_some())
        .then(|| schema.format_description(Verbosity::Brief)))
}

/// Runs one `SELECT` over `dataset`.
pub fn run_query<I: QueryInput>(
    dataset: &Dataset<'_, I>,
    sql: &str,
    is_cancelled: Cancellation,
) -> Result<QueryResult, I::Error> {
    check_statement(sql)?;
    dialect::reject_intervals(sql)?;
    let schema = Schema::from_dataset(dataset)?;
    let offset = dataset.zone.to_offset(Timestamp::now());
    let sql = dialect::convert_double_quoted_strings(sql, |name| {
        schema.find_column(name).is_some_and(|index| schema.columns[index].is_listed)
    });
    let sql = dialect::localize_now(&dialect::translate_tokens(&sql), offset);
    let sql = quote_paths(&dialect::quote_hyphenated_names(&sql, |name| schema.find_column(name).is_some()));
    let mut query = Query { dataset, schema, sql: &sql, offset, is_cancelled, read_columns: Vec::new() };
    query.resolve_columns()?;
    if let Some(absent) = query.schema.infer_types(dataset, &query.read_columns)? {
        if query.schema.measure_longest_record() == 0 {
            return Err(QueryError::NoRecords.into());
        }
        let name = format_identifier(&query.schema.columns[absent].name);
        let hint = if sql.contains(&format!("\"{}\"", query.schema.columns[absent].name)) && !name.contains(['.', '$'])
        {
            " (a string takes single quotes)"
        } else {
            ""
        };
        return Err(QueryError::UnknownColumn {
            name: name + hint,
            columns: query.schema.format_description(Verbosity::Full),
        }
        .into());
    }
    loop {
        if let Some(mismatch) = lint::find_type_mismatch(&sql, &query.schema, dataset.zone) {
            // The sample may not be typical of the column.
            if query.schema.infer_exact_types(dataset, &query.read_columns)?.has_changed
                || query.schema.columns[mismatch.column_index].switch_to_alternative_kind()
            {
                continue;
            }
            return Err(mismatch.error.into());
        }
        let (result, diagnostics) = query.execute_statement()?;
        let doubtful =
            diagnostics.columns.iter().filter(|(_, column)| column.depends_on_sample).map(|(index, _)| *index);
        let mut has_changed = query.schema.infer_exact_types(dataset, &doubtful.collect::<Vec<_>>())?.has_changed;
        for &index in &diagnostics.unchecked_parts {
            has_changed |= dataset.detect_total_rows(&dataset.parts[index])?;
        }
        if !has_changed {
            return Ok(QueryResult { notes: query.format_notes(&diagnostics), ..result });
        }
        tracing::debug!("running the statement again with other column types or rows of totals");
    }
}

struct Query<'a, I> {
    dataset: &'a Dataset<'a, I>,
    schema: Schema,
    sql: &'a str,
    /// The current offset of the job's zone.
    offset: Offset,
    is_cancelled: Cancellation,
    /// The indexes of the columns that the statement reads.
    read_columns: Vec<usize>,
}

impl<I: QueryInput> Query<'_, I> {
    fn open_sandbox(&self, orders: Sender<ScanOrder>) -> Result<(Sandbox, Arc<TableContext>), QueryError> {
        let max_value_bytes = MAX_VALUE_BYTES.max(2 * self.schema.measure_longest_record());
        let mut sandbox = Sandbox::open(self.is_cancelled.clone(), max_value_bytes)?;
        functions::register_functions(&sandbox.connection, self.dataset.zone)?;
        let definition = TableDefinition {
            declaration: self.schema.format_declaration(),
            columns: self.schema.columns.clone(),
            read_columns: self.read_columns.clone(),
            sort_policy: SortPolicy::from_statement(self.sql),
            zone: self.dataset.zone.clone(),
        };
        let table = Arc::new(TableContext::new(definition, sandbox.guard.clone(), orders));
        table.register_module(&sandbox.connection)?;
        sandbox.install_authorizer()?;
        Ok((sandbox, table))
    }

    /// Prepares the statement, adding a field for each name that is not yet a column, and records what it reads.
    fn resolve_columns(&mut self) -> Result<(), QueryError> {
        let tokens = tokenize_sql(self.sql);
        for _ in 0..MAX_ADDED_COLUMNS {
            let (sandbox, _) = self.open_sandbox(channel().0)?;
            let error = match sandbox.connection.prepare(self.sql) {
                Ok(statement) if !statement.readonly() => {
                    return Err(QueryError::NotAllowed { found: "a write".into() });
                }
                Ok(_) => {
                    // The authorizer is not told of the columns of `USING`.
                    let has_using = tokens.iter().any(|token| token.is_one_of(&["using"]));
                    let named = tokens
                        .iter()
                        .filter(|token| has_using && token.is_identifier())
                        .map(|token| token.text.to_string());
                    self.read_columns = sandbox
                        .guard
                        .take_read_columns()
                        .into_iter()
                        .chain(named)
                        .filter_map(|name| self.schema.find_column(&name))
                        .collect();
                    self.read_columns.sort_unstable();
                    self.read_columns.dedup();
                    return Ok(());
                }
                Err(error) => sandbox.explain_error(error),
            };
            let QueryError::Sqlite { message } = &error else { return Err(error) };
            let Some(reference) = message.strip_prefix("no such column: ") else {
                return Err(self.explain_sqlite_message(message));
            };
            let reference = reference
                .split_once("\" - should this be")
                .map_or(reference, |(name, _)| name.strip_prefix('"').unwrap_or(name));
            let name = reference
                .split_once('.')
                .filter(|(alias, _)| is_table_alias(&tokens, alias))
                .map_or(reference, |(_, name)| name);
            match self.schema.find_column(name) {
                // A subquery's `SELECT *` must pass the column on.
                Some(index) if self.schema.columns[index].is_hidden => self.schema.columns[index].is_hidden = false,
                Some(_) => return Err(error),
                None => {
                    let field = FieldName::from_position(name).unwrap_or_else(|| FieldName::new(name));
                    self.schema.columns.push(Column::from_field(field));
                }
            }
        }
        Err(QueryError::Sqlite { message: format!("it names more than {MAX_ADDED_COLUMNS} unknown columns") })
    }

    fn explain_sqlite_message(&self, message: &str) -> QueryError {
        if let Some(name) = message.strip_prefix("no such table: ") {
            return QueryError::UnknownTable { name: name.to_owned() };
        } else if message.contains("may not be modified") {
            return QueryError::NotAllowed { found: "a write".into() };
        } else if message.starts_with("no such function") {
            return QueryError::Sqlite {
                message: format!("{message}; SQLite's own exist, and {}", functions::SIGNATURES),
            };
        }
        let near = message.strip_prefix("near \"").and_then(|rest| rest.strip_suffix("\": syntax error"));
        let keyword = near.and_then(|word| self.schema.find_column(word)).map(|index| &self.schema.columns[index].name);
        let quoted = keyword.map(|name| format_identifier(name)).filter(|name| name.starts_with('"'));
        let is_syntax_error = near.is_some() || message.starts_with("unrecognized token");
        let hint = quoted.map(|name| format!("write that column as {name}"));
        let hint = hint.or_else(|| dialect::find_syntax_hint(self.sql).filter(|_| is_syntax_error).map(String::from));
        QueryError::Sqlite { message: hint.map_or(message.to_owned(), |hint| format!("{message}; {hint}")) }
    }

    fn execute_statement(&self) -> Result<(QueryResult, ScanDiagnostics), I::Error> {
        let scan_error = Mutex::new(None);
        let (orders, order_receiver) = channel();
        let outcome = std::thread::scope(|scope| {
            scope.spawn(|| serve_scans(self.dataset, &self.schema.columns, order_receiver, &scan_error));
            // Dropping the connection closes the channels, which ends the scans and their server.
            let (sandbox, table) = self.open_sandbox(orders)?;
            let result = match self.collect_rows(&sandbox) {
                Err(_) if table.is_sorting_disabled() => self.collect_rows(&sandbox),
                result => result,
            };
            Ok::<_, QueryError>((result?, table.collect_diagnostics()))
        });
        match (outcome, scan_error.into_inner().unwrap_or_else(PoisonError::into_inner)) {
            (Ok(outcome), _) => Ok(outcome),
            (Err(_), Some(error)) => Err(error),
            (Err(error), None) => Err(error.into()),
        }
    }

    fn collect_rows(&self, sandbox: &Sandbox) -> Result<QueryResult, QueryError> {
        // The result's columns are named by the expressions as they were written.
        let written = sandbox.connection.prepare(self.sql).map_err(|error| sandbox.explain_error(error))?;
        let modifier = dialect::format_offset_modifier(self.offset);
        let columns: Vec<String> = written.column_names().map(|name| name.replace(&modifier, "")).collect();
        let sql = expand_periods(self.sql, &self.schema, self.dataset.zone);
        let sql = collate_bounds(&collate_times(&sql, Collation::Time.name()), &self.schema);
        let mut statement = sandbox.connection.prepare(&sql).map_err(|error| sandbox.explain_error(error))?;
        let mut result = QueryResult {
            file_column: self.find_builtin(&columns, Builtin::File),
            line_column: self.find_builtin(&columns, Builtin::Line),
            reads_template: self.reads_builtin(Builtin::Template),
            reads_time: self.reads_builtin(Builtin::Time),
            columns,
            ..QueryResult::default()
        };
        let mut cursor = statement.query([])?;
        let mut byte_count = 0;
        while let Some(row) = cursor.next().map_err(|error| sandbox.explain_error(error))? {
            let mut values = Vec::with_capacity(result.columns.len());
            for index in 0..result.columns.len() {
                let value = row.get_ref(index)?;
                byte_count += size_of::<Value>() + value.as_bytes().map_or(0, <[u8]>::len);
                if byte_count > MAX_RESULT_BYTES || result.rows.len() == MAX_RESULT_ROWS {
                    return Err(QueryError::ResultTooLarge);
                }
                values.push(to_owned_value(value));
            }
            result.rows.push(values);
        }
        Ok(result)
    }

    fn reads_builtin(&self, builtin: Builtin) -> bool {
        self.read_columns.iter().any(|index| self.schema.columns[*index].is_builtin(builtin))
    }

    fn find_builtin(&self, names: &[String], builtin: Builtin) -> Option<usize> {
        names.iter().position(|name| {
            self.schema.find_column(name).is_some_and(|index| self.schema.columns[index].is_builtin(builtin))
        })
    }

    fn format_notes(&self, diagnostics: &ScanDiagnostics) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some((count, line)) = diagnostics.malformed_rows {
            notes.push(format!("unparsed: {count} rows, the first at L{line}, have cells that do not match the header; their fields are NULL"));
        }
        if let Some((count, line)) = diagnostics.total_rows {
            notes.push(format!("left out: {count} rows of totals, the first at L{line}"));
        }
        if let Some(line) = diagnostics.unconfirmed_total_line {
            notes.push(format!(
                "note: L{line} resembles a row of totals, but is not the sum of the rows above it, and is counted"
            ));
        }
        let has_ordering = tokenize_sql(self.sql).iter().any(|token| token.is_one_of(&ORDERING_TOKENS));
        for &index in &self.read_columns {
            let column = &self.schema.columns[index];
            let name = format_identifier(&column.name);
            notes.extend(describe_column_parsing(column, has_ordering).map(|reading| format!("note: {reading}")));
            if column.as_field().is_some_and(|field| field.is_ambiguous) {
                notes.push(format!(
                    "note: {name} is left as text, since its decimal mark or its order of day and month is ambiguous"
                ));
            }
            let Some(found) = diagnostics.columns.get(&index) else { continue };
            match found.unparsed_count {
                0 => {}
                count if column.is_builtin(Builtin::Time) => {
                    notes.push(format!("unparsed: {count} records have no timestamp, so their {name} is NULL"))
                }
                count => notes.push(format!(
                    "unparsed: {count} values of {name}, such as '{}', are not of its type ({}) and are NULL",
                    found.first_unparsed,
                    column.kind.name()
                )),
            }
            if found.multi_valued_count > 0 {
                let key = column.name.rsplit('.').next().unwrap_or_default();
                notes.push(format!(
                    "note: {name} is only the first of several nested values in {} records; for all, use \
                     SELECT value FROM records, json_tree(_text) WHERE key = '{key}'",
                    found.multi_valued_count
                ));
            }
            if found.currencies.len() > 1 {
                let currencies: Vec<&str> = found.currencies.iter().copied().collect();
                notes.push(format!(
                    "note: {name} mixes the currencies {}, which are not converted",
                    currencies.join(", ")
                ));
            }
        }
        let reads_nested_values = self.read_columns.iter().any(|index| {
            let column = &self.schema.columns[*index];
            let is_multi_valued = diagnostics.columns.get(index).is_some_and(|found| found.multi_valued_count > 0);
            is_multi_valued || column.kind == ValueKind::Json && !column.is_listed && !self.sql.contains("json_")
        });
        notes.extend(reads_nested_values.then(|| self.schema.describe_collection()).flatten());
        notes
    }
}

/// Returns what the header must say of how `column` was read. `has_ordering` if the statement orders some values.
fn describe_column_parsing(column: &Column, has_ordering: bool) -> Option<String> {
    let name = format_identifier(&column.name);
    match (column.kind, column.get_text_form()) {
        (ValueKind::Number, TextForm::Labelled { labels, .. }) => {
            Some(format!("{name} is in '{}', as written", labels.concat()))
        }
        (ValueKind::Text, TextForm::Labelled { labels, .. }) if has_ordering && labels.len() > 1 => {
            Some(lint::describe_labels(column, labels))
        }
        (ValueKind::Text, TextForm::Numbered { has_others: true } | TextForm::Labelled { has_others: true, .. })
            if has_ordering =>
        {
            Some(format!("{name} is ordered by its numbers, and a value with none comes first"))
        }
        _ => Some(format!("{name} {}", column.as_field()?.assumption?.describe_assumption())),
    }
}

/// Runs each ordered scan on a thread of its own, until the table is dropped.
fn serve_scans<I: QueryInput>(
    dataset: &Dataset<'_, I>,
    columns: &[Column],
    orders: Receiver<ScanOrder>,
    scan_error: &Mutex<Option<I::Error>>,
) {
    std::thread::scope(|scope| {
        for (request, batches) in orders {
            scope.spawn(move || {
                let scanned = scan_table(dataset, columns, &request, |batch| {
                    if batches.send(Some(batch)).is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
                });
                match scanned {
                    // The cursor may have been closed, as after `LIMIT`.
                    Ok(()) => drop(batches.send(None)),
                    Err(error) => *scan_error.lock().unwrap_or_else(PoisonError::into_inner) = Some(error),
                }
            });
        }
    });
}
