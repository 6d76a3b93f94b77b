//! Infers the type of a column from its values.

use crate::field::boolean::parse_boolean;
use crate::field::conversion::{
    ColumnType, ValueKind, is_code, is_missing_marker, is_null_marker, parse_measurement, parse_serial_date,
};
use crate::field::date::DateValue;
use crate::field::name::FieldName;
use crate::field::notation::{Convention, ConventionEvidence, Notation, ParseResults};
use crate::field::quantity::{Quantity, parse_short_integer};
use crate::field::reader::FieldReader;
use crate::field::suffix::{Assumption, SuffixStats, split_label};
use crate::field::text::FieldText;
use crate::field::version::is_version;
use crate::lexer::unit::Dimension;
use crate::record::cells::Dialect;
use crate::record::columns::RowKind;
use crate::record::format::LogFormat;

/// The form that most values of a text column share, which decides how they compare.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum TextForm {
    #[default]
    Plain,
    /// Versions, or times such as `9:30` with no leading zero. `has_others` if some values are neither.
    Numbered { has_others: bool },
    /// Numbers with a suffix that is not converted, such as `9.5 kg`. The label of a bare number is empty.
    Labelled { labels: Vec<String>, has_others: bool },
    /// `t` and `f`, `Yes` and `No`, and the like.
    Boolean,
}

/// Counts of the kinds of value in a column.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ColumnStats {
    /// The values that the field has, including null and missing ones.
    present_count: u64,
    number_count: u64,
    size_count: u64,
    duration_count: u64,
    date_count: u64,
    boolean_count: u64,
    json_count: u64,
    text_count: u64,
    /// The texts that are other words for a boolean, such as `Yes`.
    boolean_word_count: u64,
    version_count: u64,
    /// The texts such as `10:15`, and those of them that have a one-digit hour.
    clock_count: u64,
    unpadded_clock_count: u64,
    pub(crate) suffixes: SuffixStats,
    /// The length of the longest zero-padded or overlong integer. Such a column holds codes, not numbers.
    code_length: usize,
    amounts: AmountCounts,
    decimal_marks: ConventionEvidence,
    pub(crate) date_orders: ConventionEvidence,
}

/// Counts of the amounts of money in a column that do not show their decimal mark.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct AmountCounts {
    /// `900 €`
    plain_count: u64,
    /// `1.500 €`, in a currency that is not always written with a decimal point.
    point_count: u64,
    /// `1,500 €`
    comma_count: u64,
}

impl ColumnStats {
    pub fn add(&mut self, name: &FieldName, value: &FieldText<'_>) {
        self.present_count += 1;
        let text = value.decode_value();
        if value.is_null() || is_null_marker(&text) || is_missing_marker(&text) {
            return;
        }
        if value.is_container() || value.is_array_element {
            self.json_count += 1;
            return;
        }
        if parse_serial_date(name, value, &text).is_some() {
            self.date_count += 1;
            return;
        }
        let quantity = parse_measurement(name, &text, value.following);
        self.add_quantity(&quantity);
        if let Some(quantity) = quantity.resolve_with_any_convention() {
            self.suffixes.add_quantity(quantity, name.measure);
            self.code_length = self.code_length.max(if is_code(&text) { text.len() } else { 0 });
            match quantity.unit.map(|unit| unit.dimension).filter(|_| name.unit.is_none()) {
                Some(Dimension::Bytes) => self.size_count += 1,
                Some(Dimension::Seconds) => self.duration_count += 1,
                None => self.number_count += 1,
            }
            return;
        }
        let date = DateValue::parse(&text);
        self.date_orders.add(&date);
        if date != ParseResults::Invalid {
            self.date_count += 1;
        } else if text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false") {
            self.boolean_count += 1;
        } else {
            self.add_text(&text);
        }
    }

    fn add_text(&mut self, text: &str) {
        self.text_count += 1;
        if parse_boolean(text).is_some() {
            self.boolean_word_count += 1;
        } else if is_version(text) {
            self.version_count += 1;
        } else if let Some((number, label)) = split_label(text) {
            self.decimal_marks.add(&number);
            self.suffixes.unknown_count += 1;
            self.suffixes.add_label(label);
        } else if text.contains(':') && text.split(':').all(|part| parse_short_integer(part).is_some()) {
            self.clock_count += 1;
            self.unpadded_clock_count += u64::from(text.find(':') == Some(1));
        }
    }

    /// Records what `parsed` shows of the column's decimal mark.
    pub(crate) fn add_quantity(&mut self, parsed: &ParseResults<Quantity>) {
        self.decimal_marks.add(parsed);
        match (parsed, parsed.resolve_with_any_convention().and_then(|quantity| quantity.currency)) {
            (ParseResults::Neutral(_), Some(_)) => self.amounts.plain_count += 1,
            (ParseResults::Ambiguous { american, .. }, Some(_)) if american.integer.is_some() => {
                self.amounts.comma_count += 1
            }
            (ParseResults::Ambiguous { .. }, Some(currency)) if !matches!(currency, "USD" | "GBP") => {
                self.amounts.point_count += 1
            }
            _ => {}
        }
    }

    /// Adds every cell of a table's data row. The result is the fallback for columns that do not show a convention.
    pub fn add_row(&mut self, reader: &mut FieldReader, names: &[FieldName], text: &str, format: &LogFormat) {
        let mut fields = reader.read(text, format);
        if fields.classify_row() == Some(RowKind::Data) {
            names.iter().for_each(|name| fields.visit_values(name, &mut |value| self.add(name, &value)));
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.present_count += other.present_count;
        self.number_count += other.number_count;
        self.size_count += other.size_count;
        self.duration_count += other.duration_count;
        self.date_count += other.date_count;
        self.boolean_count += other.boolean_count;
        self.json_count += other.json_count;
        self.text_count += other.text_count;
        self.boolean_word_count += other.boolean_word_count;
        self.version_count += other.version_count;
        self.clock_count += other.clock_count;
        self.unpadded_clock_count += other.unpadded_clock_count;
        self.suffixes.merge(&other.suffixes);
        self.code_length = self.code_length.max(other.code_length);
        self.amounts.plain_count += other.amounts.plain_count;
        self.amounts.point_count += other.amounts.point_count;
        self.amounts.comma_count += other.amounts.comma_count;
        self.decimal_marks.merge(&other.decimal_marks);
        self.date_orders.merge(&other.date_orders);
    }

    /// Returns the number of values added, including null and missing ones.
    pub fn present_count(&self) -> u64 {
        self.present_count
    }

    /// Returns the number of values that are neither null nor missing.
    pub fn get_value_count(&self) -> u64 {
        self.number_count
            + self.size_count
            + self.duration_count
            + self.date_count
            + self.boolean_count
            + self.json_count
            + self.text_count
    }

    /// Returns the length of the column's zero-padded codes, or 0 if it has none.
    pub fn code_length(&self) -> usize {
        self.code_length
    }

    /// Returns whether some values depend on the decimal mark or on the order of day and month.
    pub fn has_ambiguous_values(&self) -> bool {
        self.decimal_marks.ambiguous_count + self.date_orders.ambiguous_count > 0
    }

    fn count_quantities(&self) -> u64 {
        self.number_count + self.count_sizes() + self.count_durations()
    }

    /// Returns the number of sizes. If all of them end in `g`, they may be grams.
    fn count_sizes(&self) -> u64 {
        if self.size_count == self.suffixes.letter_g_count { 0 } else { self.size_count }
    }

    /// Returns the number of durations. If all of them end in `m`, they may be metres or millicores.
    fn count_durations(&self) -> u64 {
        if self.duration_count == self.suffixes.letter_m_count { 0 } else { self.duration_count }
    }

    /// Returns the form of the values, if the column's type is text.
    pub fn infer_text_form(&self, name: &FieldName) -> TextForm {
        let min_count = self.get_value_count().div_ceil(2).max(1);
        let undecided_count = self.size_count - self.count_sizes() + self.duration_count - self.count_durations();
        let labelled_count = self.suffixes.unknown_count + undecided_count;
        let clock_count = if self.unpadded_clock_count > 0 { self.clock_count } else { 0 };
        // `1.10` is a version next to `1.9.2`.
        let numbered_count = self.version_count + self.number_count + clock_count;
        // Records of different kinds have unrelated words at one position.
        let may_be_labelled = self.code_length == 0 && (name.position.is_none() || self.suffixes.labels.len() == 1);
        if name.implies_version || numbered_count >= min_count && self.version_count + clock_count > 0 {
            TextForm::Numbered { has_others: numbered_count < self.get_value_count() }
        } else if labelled_count > 0 && labelled_count + self.number_count >= min_count && may_be_labelled {
            TextForm::Labelled {
                labels: self.suffixes.labels.iter().cloned().collect(),
                has_others: labelled_count + self.number_count < self.get_value_count(),
            }
        } else if self.boolean_count + self.boolean_word_count >= min_count {
            TextForm::Boolean
        } else {
            TextForm::Plain
        }
    }

    /// Returns the reading of the column's numbers that rests on a default, if there is one.
    pub fn find_assumption(&self) -> Option<Assumption> {
        self.suffixes.find_assumption()
    }

    /// Returns the type of at least half of the values, or of 95% for a positional field.
    pub fn infer_kind(&self, name: &FieldName) -> ValueKind {
        // Records of different kinds have unrelated words at one position, which only text can all represent.
        let min_count = match name.position {
            Some(_) => (self.get_value_count() * 19).div_ceil(20).max(1),
            None => self.get_value_count().div_ceil(2).max(1),
        };
        let is_version = name.implies_version && self.decimal_marks != ConventionEvidence::default();
        if self.count_quantities() >= min_count && self.code_length == 0 && !is_version {
            self.choose_numeric_kind()
        } else if self.date_count >= min_count {
            ValueKind::Date
        } else if self.json_count >= min_count {
            ValueKind::Json
        } else if self.boolean_count >= min_count && self.text_count == 0 {
            ValueKind::Boolean
        } else {
            ValueKind::Text
        }
    }

    /// Returns the type of the numbers among the values, if there are any.
    pub fn infer_numeric_kind(&self) -> Option<ValueKind> {
        (self.count_quantities() > 0).then(|| self.choose_numeric_kind())
    }

    fn choose_numeric_kind(&self) -> ValueKind {
        match (self.count_sizes(), self.count_durations()) {
            _ if self.suffixes.has_magnitudes() => ValueKind::Number,
            // A few values such as `3d` among plain numbers are not units.
            (sizes, durations) if (sizes + durations) * 20 < self.number_count && sizes < durations => {
                ValueKind::Number
            }
            (0, 0) => ValueKind::Number,
            (sizes, durations) if sizes >= durations => ValueKind::Size,
            _ => ValueKind::Duration,
        }
    }

    /// Decides the conventions of a column of a file in `format`. `table` has the statistics of all its columns.
    pub(crate) fn decide_notation(&self, format: &LogFormat, table: &Self) -> Notation {
        // Spreadsheets write semicolons where the decimal mark is a comma, so a point cannot be assumed there.
        let has_semicolons = format.columns().is_some_and(|columns| columns.dialect() == Dialect::Delimited(b';'));
        // Next to `900 €`, which has no decimals, the mark in `1.500 €` separates thousands.
        let default_mark = match self.amounts {
            AmountCounts { plain_count: 1.., point_count: 1.., comma_count: 0 } => Some(Convention::European),
            AmountCounts { plain_count: 1.., point_count: 0, comma_count: 1.. } => Some(Convention::American),
            AmountCounts { point_count: 1.., .. } => None,
            _ => (!has_semicolons).then_some(Convention::American),
        };
        Notation {
            decimal_mark: self
                .decimal_marks
                .decide_convention(table.decimal_marks.decide_convention(default_mark).or(default_mark)),
            date_order: self.date_orders.decide_convention(table.date_orders.decide_convention(None)),
            has_magnitudes: self.suffixes.has_magnitudes(),
        }
    }

    /// Returns the conventions of a column of a file in `format` before any value has been seen.
    pub(crate) fn decide_default_notation(format: &LogFormat) -> Notation {
        Self::default().decide_notation(format, &Self::default())
    }

    /// Returns whether reading these values by the default notation was right: none is ambiguous, or others show it.
    pub(crate) fn confirms_default_notation(&self, format: &LogFormat) -> bool {
        let default_mark = Self::decide_default_notation(format).decimal_mark;
        let is_mark_confirmed = default_mark.is_some() && self.decimal_marks.decide_convention(None) == default_mark;
        (self.decimal_marks.ambiguous_count == 0 || is_mark_confirmed)
            && self.date_orders.ambiguous_count == 0
            && !self.suffixes.has_ambiguous_suffixes()
    }

    /// Returns how a column of type `kind` with these statistics is read. `table` is as for `add_row`.
    pub fn build_type(&self, kind: ValueKind, format: &LogFormat, table: &Self) -> ColumnType {
        ColumnType {
            kind,
            notation: self.decide_notation(format, table),
            has_decimal_evidence: self.decimal_marks.decide_convention(None).is_some(),
            is_labelled: false,
        }
    }

    /// Returns whether some of these values can be read in two ways, and `column_type` does not decide which.
    pub fn is_ambiguous(&self, column_type: &ColumnType) -> bool {
        match column_type.kind {
            ValueKind::Date => self.date_orders.ambiguous_count > 0 && column_type.notation.date_order.is_none(),
            kind => {
                kind.is_numeric()
                    && self.decimal_marks.ambiguous_count > 0
                    && column_type.notation.decimal_mark.is_none()
            }
        }
    }
}
