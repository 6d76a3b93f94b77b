//! One scan of the table: decodes the requested columns of every record that passes the filters.

use std::ops::ControlFlow;

use eyes_log::field::{FieldReader, FieldText, RecordFields, RowKind, TotalLabel, ValueKind};
use eyes_text::LineSet;
use jiff::Timestamp;
use rusqlite::types::ValueRef;

use crate::batch::{Batch, Cell};
use crate::dataset::{Dataset, QueryInput, SourceRecord};
use crate::filter::{Filter, Test};
use crate::json::quote_masks;
use crate::part::{Layout, Part};
use crate::schema::{Builtin, Column, ColumnSource, FieldColumn};

/// A row id is the part's index followed by this many bits of the record's ordinal.
const ORDINAL_BITS: u32 = 40;
const MAX_EXAMPLE_BYTES: usize = 40;

/// What a cursor asks of a scan.
#[derive(Debug, Clone)]
pub struct ScanRequest {
    /// Indexes into the schema's columns, in the order of a batch's cells.
    pub columns: Vec<usize>,
    pub filters: Vec<Filter>,
}

/// Decodes the records of one part.
struct Decoder<'a, I> {
    dataset: &'a Dataset<'a, I>,
    part: &'a Part,
    part_index: usize,
    /// The filtered columns come first, so that the others are decoded only for the rows that pass.
    steps: Vec<Step<'a>>,
}

struct Step<'a> {
    column_index: usize,
    column: &'a Column,
    /// The index of its cell in a row.
    position: usize,
    tests: Vec<&'a Test>,
}

#[derive(Default)]
struct BlockState {
    batch: Batch,
    reader: FieldReader,
}

/// Runs `request`, and passes each block's batch to `consume` until that breaks.
pub fn scan_table<I: QueryInput>(
    dataset: &Dataset<'_, I>,
    columns: &[Column],
    request: &ScanRequest,
    mut consume: impl FnMut(Batch) -> ControlFlow<()> + Send,
) -> Result<(), I::Error> {
    for (part_index, part) in dataset.parts.iter().enumerate() {
        let steps = request.columns.iter().enumerate().map(|(position, &column_index)| Step {
            column_index,
            column: &columns[column_index],
            position,
            tests: request
                .filters
                .iter()
                .filter(|filter| filter.column == column_index)
                .map(|filter| &filter.test)
                .collect(),
        });
        let mut decoder = Decoder { dataset, part, part_index, steps: steps.collect() };
        decoder.steps.sort_by_key(|step| step.tests.is_empty());
        let with_time = decoder.steps.iter().any(|step| step.column.is_builtin(Builtin::Time));
        let lines = decoder.select_lines(with_time);
        tracing::debug!(
            part_index,
            range_count = lines.ranges().len(),
            filter_count = request.filters.len(),
            "scanning a part"
        );
        if lines.is_empty() {
            continue;
        }
        let flow = dataset.walk_records(
            part,
            &lines,
            with_time,
            |state, record| decoder.decode_record(state, record),
            |state: BlockState| consume(state.batch),
        )?;
        if flow.is_break() {
            break;
        }
    }
    Ok(())
}

impl<I: QueryInput> Decoder<'_, I> {
    /// Returns the lines that may hold accepted records, by the filters on `file`, `sheet`, `time` and `template`.
    fn select_lines(&self, with_time: bool) -> LineSet {
        let Self { part, dataset, .. } = *self;
        let folding = dataset
            .folding
            .filter(|folding| matches!(part.layout, Layout::Records) && folding.get_file(part.file).is_some());
        let mut lines = part.lines.clone();
        let mut millis = i64::MIN..=i64::MAX;
        for step in self.steps.iter().filter(|step| !step.tests.is_empty()) {
            match (&step.column.source, folding) {
                (ColumnSource::Builtin(Builtin::File), _) if !self.may_accept_text(step, Some(&part.file_name)) => {
                    return LineSet::default();
                }
                (ColumnSource::Builtin(Builtin::Sheet), _) if !self.may_accept_text(step, part.sheet.as_deref()) => {
                    return LineSet::default();
                }
                (ColumnSource::Builtin(Builtin::Time), Some(folding)) if folding.get_format(part.file).has_date() => {
                    for range in step.tests.iter().filter_map(|test| test.to_millis_range(dataset.zone)) {
                        millis = *millis.start().max(range.start())..=*millis.end().min(range.end());
                    }
                }
                // A record with no timestamp takes that of the one above, which must then be read too.
                (ColumnSource::Builtin(Builtin::Template), Some(folding)) if !with_time => {
                    let is_accepted: Vec<bool> =
                        folding.iter_group_ids().map(|id| self.may_accept_text(step, Some(&id.to_string()))).collect();
                    lines = lines.intersection(
                        folding.select_parts_covering_groups(|id| is_accepted[id.index()]).get_line_set(part.file),
                    );
                }
                _ => {}
            }
        }
        match folding {
            Some(folding) if millis != (i64::MIN..=i64::MAX) => {
                lines.intersection(folding.select_lines_in_time_range(millis).get_line_set(part.file))
            }
            _ => lines,
        }
    }

    fn may_accept_text(&self, step: &Step<'_>, text: Option<&str>) -> bool {
        let value = text.map_or(ValueRef::Null, |text| ValueRef::Text(text.as_bytes()));
        step.tests.iter().all(|test| test.may_accept(value, self.dataset.zone))
    }

    fn decode_record(&self, state: &mut BlockState, record: &SourceRecord<'_>) {
        let batch = &mut state.batch;
        let mut fields = state.reader.read(record.field_text.unwrap_or_default(), record.format);
        match if record.field_text.is_some() { fields.classify_row() } else { Some(RowKind::Malformed) } {
            Some(RowKind::NonData) => return,
            Some(RowKind::Malformed) => batch.diagnostics.malformed_rows.get_or_insert((0, record.line)).0 += 1,
            _ => {}
        }
        let total_label = fields.find_total_label();
        if total_label.is_some_and(|label| self.is_total_row(label, record.line)) {
            batch.diagnostics.total_rows.get_or_insert((0, record.line)).0 += 1;
            return;
        }
        let row_start = batch.cells.len();
        let text_start = batch.text.len();
        batch.cells.resize(row_start + self.steps.len(), Cell::Null);
        for step in &self.steps {
            let cell = match &step.column.source {
                ColumnSource::Builtin(builtin) => self.decode_builtin(*builtin, step, record, &fields, batch),
                ColumnSource::Field(field) => self.decode_field(field, step, &mut fields, batch),
            };
            if !step.tests.iter().all(|test| test.may_accept(batch.resolve_cell(cell), self.dataset.zone)) {
                batch.cells.truncate(row_start);
                batch.text.truncate(text_start);
                return;
            }
            batch.cells[row_start + step.position] = cell;
        }
        batch.row_ids.push((self.part_index as i64) << ORDINAL_BITS | record.ordinal as i64);
        if total_label.is_some() {
            self.report_possible_total(record.line, batch);
        }
    }

    fn is_total_row(&self, label: TotalLabel, line: u64) -> bool {
        label == TotalLabel::Certain || self.part.total_rows.get().is_some_and(|found| found.lines.contains(&line))
    }

    fn report_possible_total(&self, line: u64, batch: &mut Batch) {
        match self.part.total_rows.get() {
            None => batch.diagnostics.unchecked_parts.extend([self.part_index]),
            Some(found) if found.unconfirmed_line == Some(line) => {
                batch.diagnostics.unconfirmed_total_line = Some(line)
            }
            Some(_) => {}
        }
    }

    fn decode_builtin(
        &self,
        builtin: Builtin,
        step: &Step<'_>,
        record: &SourceRecord<'_>,
        fields: &RecordFields<'_>,
        batch: &mut Batch,
    ) -> Cell {
        let cell = match builtin {
            Builtin::File => Some(batch.push_text(&self.part.file_name)),
            Builtin::Sheet => self.part.sheet.as_ref().map(|name| batch.push_text(name)),
            Builtin::Line => Some(Cell::Integer(record.line as i64)),
            Builtin::Level => fields.parse_level().map(|level| batch.push_text(level.name())),
            Builtin::Severity => fields.parse_level().map(|level| Cell::Integer(level as i64)),
            Builtin::Template => self.dataset.find_group(self.part, record).map(|id| batch.push_text(&id.to_string())),
            Builtin::Text if record.text.starts_with("{\"") => {
                Some(batch.push_text(&quote_masks(record.text.trim_end())))
            }
            Builtin::Text => Some(batch.push_text(record.text.trim_end_matches('\n'))),
            Builtin::Time => {
                let timestamp = record.millis.and_then(|millis| Timestamp::from_millisecond(millis).ok());
                if timestamp.is_none() {
                    batch.diagnostics.columns.entry(step.column_index).or_default().unparsed_count += 1;
                }
                timestamp.map(|timestamp| {
                    batch.push_datetime(self.dataset.zone.to_datetime(timestamp), record.format.has_date(), true)
                })
            }
        };
        cell.unwrap_or(Cell::Null)
    }

    /// Decodes the first value of a field. A JSON array, or the members of its elements, become one JSON text.
    fn decode_field(
        &self,
        field: &FieldColumn,
        step: &Step<'_>,
        fields: &mut RecordFields<'_>,
        batch: &mut Batch,
    ) -> Cell {
        let mut cell = None;
        let mut elements = String::new();
        let mut suffix_match_count = 0;
        fields.visit_leading_values(&field.name, |value| {
            suffix_match_count += u32::from(value.is_path_suffix_match() && !value.is_array_element);
            if value.is_array_element && step.column.kind == ValueKind::Json {
                let quote = if value.is_json_string() { "\"" } else { "" };
                elements.extend([if elements.is_empty() { "[" } else { "," }, quote, value.raw, quote]);
            } else if cell.is_none() && !value.is_array_element {
                cell = Some(self.convert_value(field, step, &value, batch));
            }
        });
        if suffix_match_count > 1 {
            batch.diagnostics.columns.entry(step.column_index).or_default().multi_valued_count += 1;
        }
        cell.unwrap_or_else(|| {
            if elements.is_empty() { Cell::Null } else { batch.push_text(&quote_masks(&(elements + "]"))) }
        })
    }

    #[inline]
    fn convert_value(&self, field: &FieldColumn, step: &Step<'_>, value: &FieldText<'_>, batch: &mut Batch) -> Cell {
        if value.is_container() && !step.column.kind.is_numeric() {
            return batch.push_text(&quote_masks(value.raw));
        }
        let conversion = field.types[self.part_index].convert_value(&field.name, value);
        if conversion.value.is_none() || conversion.depends_on_sample || conversion.currency.is_some() {
            let diagnostics = batch.diagnostics.columns.entry(step.column_index).or_default();
            diagnostics.depends_on_sample |= conversion.depends_on_sample && !field.is_exact;
            diagnostics.currencies.extend(conversion.currency);
            diagnostics.unparsed_count += u64::from(conversion.value.is_none());
            if diagnostics.unparsed_count == 1 && conversion.value.is_none() {
                diagnostics.first_unparsed = value.raw[..value.raw.floor_char_boundary(MAX_EXAMPLE_BYTES)].to_owned();
            }
        }
        conversion.value.map_or(Cell::Null, |value| batch.push_value(&value, self.dataset.zone))
    }
}
