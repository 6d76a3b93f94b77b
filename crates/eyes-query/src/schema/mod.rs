//! The columns of the table `records`, and their types.
//!
//! Names and types come from a sample and from the log index. A field that both lack is added when a statement names it, and a type
//! that a scan contradicts is inferred again from all values, so no result depends on what the sample happened to hold.

mod column;
mod sample;

pub use column::{Builtin, Column, ColumnSource, FieldColumn, Verbosity};
use eyes_log::field::{
    ColumnStats, FieldCatalog, FieldInfo, FieldName, FieldReader, JsonCollection, MAX_FIELD_COUNT, TextForm, ValueKind,
};
use sample::PartSample;

use crate::dataset::{Dataset, QueryInput};
use crate::part::{Layout, Part};

/// The records of each part whose fields are listed.
const CATALOG_RECORD_COUNT: usize = 200;
const MAX_DESCRIBED_COLUMNS: usize = 60;
/// A brief list has this many of the keys that occur in messages.
const BRIEF_KEY_COUNT: usize = 8;
const MAX_DESCRIBED_MEMBERS: usize = 20;
/// A list of columns ends after about this many bytes, which long JSON paths reach first.
const MAX_DESCRIPTION_BYTES: usize = 1200;
/// The syslog fields say little about a record, so `SELECT *` shows its text instead.
const SYSLOG_FIELDS: [&str; 4] = ["host", "program", "pid", "level"];

pub struct Schema {
    pub columns: Vec<Column>,
    samples: Vec<PartSample>,
    /// Whether some part has timestamps that are a time of day alone.
    pub has_undated_times: bool,
    /// Whether the input is text in which few values have a name.
    has_unstructured_lines: bool,
    /// Whether the first part is one JSON document.
    starts_with_document: bool,
}

impl Schema {
    pub fn from_dataset<I: QueryInput>(dataset: &Dataset<'_, I>) -> Result<Self, I::Error> {
        let samples = dataset.read_samples()?;
        let catalog = build_catalog(dataset, &samples);
        let mut fields: Vec<Column> =
            catalog.fields().iter().filter_map(|field| build_field_column(field, &catalog)).collect();
        add_indexed_fields(dataset, &mut fields);
        let is_structured =
            fields.iter().any(|column| column.is_structural && !SYSLOG_FIELDS.contains(&column.name.as_str()));
        let is_log = dataset.parts.iter().any(|part| matches!(part.layout, Layout::Records | Layout::Lines(..)));
        let mut formats = dataset.parts.iter().map(|part| dataset.get_format(part));
        let has_undated_times = formats.clone().any(|format| format.has_timestamps() && !format.has_date());
        let has_timestamps = formats.any(|format| format.has_timestamps());
        let mut columns = Vec::new();
        for (builtin, name) in Builtin::ALL {
            let is_shadowed = fields.iter().any(|field| field.name.eq_ignore_ascii_case(name));
            let (is_listed, is_shown) = match builtin {
                Builtin::File => (true, dataset.parts.iter().any(|part| part.file != dataset.parts[0].file)),
                Builtin::Sheet => (dataset.parts.iter().any(|part| part.sheet.is_some()), dataset.parts.len() > 1),
                Builtin::Line => (true, is_log),
                Builtin::Time => (has_timestamps, is_log && !is_shadowed),
                Builtin::Level => (is_log, !is_structured && !is_shadowed),
                Builtin::Severity | Builtin::Template => (is_log, false),
                Builtin::Text => (true, !is_structured),
            };
            let column = Column {
                name: format!("_{name}"),
                source: ColumnSource::Builtin(builtin),
                kind: builtin.kind(),
                example: String::new(),
                is_hidden: !(is_listed && is_shown),
                is_listed,
                is_structural: false,
            };
            if !is_shadowed {
                columns.push(Column { name: name.to_owned(), ..column.clone() });
            }
            if !fields.iter().any(|field| field.name.eq_ignore_ascii_case(&column.name)) {
                columns.push(if is_shadowed { column } else { Column { is_hidden: true, is_listed: false, ..column } });
            }
        }
        columns.extend(
            fields.into_iter().map(|column| Column { is_hidden: !(column.is_structural && is_structured), ..column }),
        );
        let starts_with_document = dataset.parts.first().zip(samples.first()).is_some_and(is_single_document);
        Ok(Self {
            columns,
            samples,
            has_undated_times,
            has_unstructured_lines: is_log && !is_structured,
            starts_with_document,
        })
    }

    pub fn find_column(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name.eq_ignore_ascii_case(name))
    }

    /// Returns the size of the longest sampled record.
    pub fn measure_longest_record(&self) -> usize {
        self.samples.iter().flat_map(|sample| &sample.records).map(String::len).max().unwrap_or(0)
    }

    /// Infers the types of the fields among `indexes` from the sample, or from all values where that does not suffice.
    /// Returns the index of a column that no record has, if there is one.
    pub fn infer_types<I: QueryInput>(
        &mut self,
        dataset: &Dataset<'_, I>,
        indexes: &[usize],
    ) -> Result<Option<usize>, I::Error> {
        let (indexes, names) = self.list_fields(indexes);
        let stats = dataset.count_sampled_values(&self.samples, &names);
        let is_exact = self.samples.iter().all(|sample| sample.is_complete);
        let mut undecided = Vec::new();
        for (position, &index) in indexes.iter().enumerate() {
            let total = self.set_type(dataset, index, stats.iter().map(|part| &part[position]).collect(), is_exact);
            let is_ambiguous = self.columns[index].as_field().is_some_and(|field| field.is_ambiguous);
            if is_exact && total.present_count() == 0 && !self.columns[index].is_listed {
                return Ok(Some(index));
            }
            // A scan does not report a label that the sample lacks.
            let is_labelled = matches!(self.columns[index].get_text_form(), TextForm::Labelled { .. });
            undecided
                .extend((!is_exact && (total.get_value_count() == 0 || is_ambiguous || is_labelled)).then_some(index));
        }
        Ok(self.infer_exact_types(dataset, &undecided)?.absent)
    }

    /// Infers the types of the fields among `indexes` from all their values.
    pub fn infer_exact_types<I: QueryInput>(
        &mut self,
        dataset: &Dataset<'_, I>,
        indexes: &[usize],
    ) -> Result<Inference, I::Error> {
        let (indexes, names) = self.list_fields(indexes);
        let mut inference = Inference { has_changed: false, absent: None };
        if indexes.is_empty() {
            return Ok(inference);
        }
        tracing::debug!(?indexes, "inferring column types from all values");
        let stats = dataset.count_all_values(&names)?;
        for (position, &index) in indexes.iter().enumerate() {
            let old_types = self.columns[index].as_field().map(|field| field.types.clone()).unwrap_or_default();
            let total = self.set_type(dataset, index, stats.iter().map(|part| &part[position]).collect(), true);
            let column = &self.columns[index];
            let new_types = column.as_field().map_or(&[][..], |field| &field.types);
            inference.has_changed |= old_types.iter().zip(new_types).any(|(old, new)| !old.has_same_conversion(new));
            inference.absent = inference.absent.or((total.present_count() == 0 && !column.is_listed).then_some(index));
        }
        Ok(inference)
    }

    /// Returns the indexes and names of the fields among `indexes` whose type is not yet exact.
    fn list_fields(&self, indexes: &[usize]) -> (Vec<usize>, Vec<FieldName>) {
        let fields = indexes.iter().filter_map(|&index| Some((index, self.columns[index].as_field()?)));
        fields.filter(|(_, field)| !field.is_exact).map(|(index, field)| (index, field.name.clone())).unzip()
    }

    /// Sets the type of the column at `index` from the statistics of each part, and returns their sum.
    fn set_type<I: QueryInput>(
        &mut self,
        dataset: &Dataset<'_, I>,
        index: usize,
        stats: Vec<&ColumnStats>,
        is_exact: bool,
    ) -> ColumnStats {
        let mut total = ColumnStats::default();
        stats.iter().for_each(|part_stats| total.merge(part_stats));
        let name = self.columns[index].as_field().expect("only a field's type is inferred").name.clone();
        let mut kind = total.infer_kind(&name);
        let mut types = Vec::new();
        let mut is_ambiguous = false;
        for ((part, sample), stats) in dataset.parts.iter().zip(&self.samples).zip(stats) {
            let format = dataset.get_format(part);
            // The other columns of a table decide what this column's values leave open.
            let mut fallback = ColumnStats::default();
            if let Some(columns) = format.columns().filter(|_| stats.has_ambiguous_values()) {
                let names: Vec<FieldName> = columns.names().iter().map(|name| FieldName::new(name)).collect();
                let mut reader = FieldReader::default();
                sample.records.iter().for_each(|row| fallback.add_row(&mut reader, &names, row, format));
            }
            let column_type = stats.build_type(kind, format, &fallback);
            is_ambiguous |= stats.is_ambiguous(&column_type);
            types.push(column_type);
        }
        if is_ambiguous {
            kind = ValueKind::Text;
            types.iter_mut().for_each(|column_type| column_type.kind = kind);
        }
        let column = &mut self.columns[index];
        column.kind = kind;
        let text_form =
            if kind == ValueKind::Text && !is_ambiguous { total.infer_text_form(&name) } else { TextForm::Plain };
        let alternative_kind = match &text_form {
            TextForm::Labelled { labels, .. } => (labels.len() == 1).then_some(ValueKind::Number),
            TextForm::Boolean => Some(ValueKind::Boolean),
            _ if !name.is_positional() || is_ambiguous => None,
            _ if kind == ValueKind::Text => total.infer_numeric_kind(),
            _ => Some(ValueKind::Text),
        };
        column.source = ColumnSource::Field(FieldColumn {
            text_form,
            assumption: total.find_assumption().filter(|_| kind.is_numeric()),
            alternative_kind,
            name,
            types,
            is_exact,
            is_ambiguous,
            code_length: total.code_length(),
            has_values: total.get_value_count() > 0,
        });
        total
    }

    /// Returns the `CREATE TABLE` statement that declares the columns.
    pub fn format_declaration(&self) -> String {
        let definitions: Vec<String> = self.columns.iter().map(Column::format_definition).collect();
        format!("CREATE TABLE records({})", definitions.join(", "))
    }

    /// Returns `columns: status=404 (number), path=/a (text); also file, line, text`.
    pub fn format_description(&self, verbosity: Verbosity) -> String {
        let max_key_count = if verbosity == Verbosity::Brief { BRIEF_KEY_COUNT } else { usize::MAX };
        let (mut fields, builtins): (Vec<&Column>, Vec<&Column>) =
            self.columns.iter().filter(|column| column.is_listed).partition(|column| column.as_field().is_some());
        let structural_count = fields.iter().filter(|column| column.is_structural).count();
        let shown_count = MAX_DESCRIBED_COLUMNS.min(structural_count.saturating_add(max_key_count));
        if fields.len() > shown_count {
            fields.sort_by_key(|column| (!column.is_structural, column.name.matches('.').count()));
        }
        let mut descriptions = Vec::new();
        let mut byte_count = 0;
        for column in fields.iter().take(shown_count) {
            if byte_count > MAX_DESCRIPTION_BYTES {
                break;
            }
            let description = column.format_description(verbosity);
            byte_count += description.len();
            descriptions.push(description);
        }
        if fields.len() > descriptions.len() {
            descriptions.push(format!("and {} more", fields.len() - descriptions.len()));
        }
        let builtins: Vec<&str> = builtins.iter().map(|column| column.name.as_str()).collect();
        let separator = if fields.is_empty() { "" } else { "; also " };
        let mut description = format!("columns: {}{separator}{}", descriptions.join(", "), builtins.join(", "));
        if self.has_unstructured_lines {
            description.push_str(", and a line's words as $1, $2, $NF");
        }
        description.extend(self.describe_collection().map(|collection| format!("\n{collection}")));
        description
    }

    /// Returns how to select the elements of the largest collection, if the input starts with a JSON document.
    pub fn describe_collection(&self) -> Option<String> {
        let document = self.samples.first().filter(|_| self.starts_with_document)?.records.first()?;
        let JsonCollection { path, is_map, element_count, member_paths } =
            JsonCollection::find_largest_collection(document)?;
        let (first, others) = member_paths.split_first()?;
        let key = if is_map { "key, " } else { "" };
        let mut description = format!(
            "nested rows ({element_count}): SELECT {key}value ->> '$.{first}' FROM records, json_each(_text, '$.{path}')"
        );
        if !others.is_empty() {
            description += &format!("; also {}", others[..others.len().min(MAX_DESCRIBED_MEMBERS)].join(", "));
        }
        Some(description)
    }
}

/// The outcome of inferring types from all values.
pub struct Inference {
    /// Whether some value is now read differently.
    pub has_changed: bool,
    /// A column that no record has.
    pub absent: Option<usize>,
}

fn is_single_document((part, sample): (&Part, &PartSample)) -> bool {
    matches!(part.layout, Layout::JsonDocument(_)) && sample.records.len() == 1
}

fn build_catalog<I: QueryInput>(dataset: &Dataset<'_, I>, samples: &[PartSample]) -> FieldCatalog {
    let mut catalog = FieldCatalog::default();
    let record_count = (CATALOG_RECORD_COUNT * 4 / dataset.parts.len().max(1)).clamp(3, CATALOG_RECORD_COUNT);
    for (part, sample) in dataset.parts.iter().zip(samples) {
        let format = dataset.get_format(part);
        let is_document = is_single_document((part, sample));
        for text in sample.records.iter().take(record_count) {
            if is_document { catalog.add_document(text) } else { catalog.add_record(text, format) }
        }
    }
    catalog
}

/// Appends the fields of the log index that `columns` lacks. Rare kinds of record have fields that no sample shows.
fn add_indexed_fields<I: QueryInput>(dataset: &Dataset<'_, I>, columns: &mut Vec<Column>) {
    for field in dataset.folding.iter().flat_map(|folding| folding.fields()) {
        let is_queried =
            dataset.parts.iter().any(|part| part.file == field.file && matches!(part.layout, Layout::Records));
        let is_new = !columns.iter().any(|column| column.name.eq_ignore_ascii_case(&field.name));
        // A few records do not get to hide a built-in column.
        if is_queried
            && is_new
            && !is_builtin_name(&field.name)
            && !field.name.contains('\0')
            && columns.len() < MAX_FIELD_COUNT
        {
            columns.push(Column {
                kind: field.kind,
                example: field.example.clone(),
                is_structural: field.is_structural,
                is_listed: true,
                ..Column::from_field(field.to_field_name())
            });
        }
    }
}

fn is_builtin_name(name: &str) -> bool {
    Builtin::ALL.iter().any(|(_, builtin)| builtin.eq_ignore_ascii_case(name))
}

/// Returns the column of a sampled field, unless it is only a word in a message or would hide a built-in column for
/// the sake of a few records.
fn build_field_column(field: &FieldInfo, catalog: &FieldCatalog) -> Option<Column> {
    let name = field.name.as_str();
    let is_common = field.stats.present_count() * 10 >= catalog.record_count();
    let is_column = if is_builtin_name(name) {
        field.has_key && (is_common || field.is_structural)
    } else {
        field.has_key || field.is_structural
    };
    (is_column && !name.contains('\0')).then(|| Column {
        kind: field.infer_kind(),
        example: field.example.clone(),
        is_structural: field.is_structural,
        is_listed: true,
        ..Column::from_field(field.name.clone())
    })
}
