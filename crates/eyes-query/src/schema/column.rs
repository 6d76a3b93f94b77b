//! A column of the table `records`: a built-in one, or a field.

use std::net::IpAddr;

use eyes_log::field::{Assumption, ColumnType, FieldName, TextForm, ValueKind};
use jiff::civil::Date;

use crate::collation::{Collation, NumericOrder};
use crate::statement::{format_identifier, quote_identifier};

const MAX_EXAMPLE_CHARACTERS: usize = 24;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Builtin {
    File,
    Sheet,
    Line,
    Time,
    Level,
    Severity,
    Template,
    Text,
}

impl Builtin {
    pub const ALL: [(Self, &str); 8] = [
        (Self::File, "file"),
        (Self::Sheet, "sheet"),
        (Self::Line, "line"),
        (Self::Time, "time"),
        (Self::Level, "level"),
        (Self::Severity, "severity"),
        (Self::Template, "template"),
        (Self::Text, "text"),
    ];

    /// Returns the kind of the column's values.
    pub fn kind(self) -> ValueKind {
        match self {
            Self::Line | Self::Severity => ValueKind::Number,
            Self::Time => ValueKind::Date,
            _ => ValueKind::Text,
        }
    }
}

/// How much a description of columns says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verbosity {
    /// For an outline. It omits a type that the example shows, and most of the keys that occur in messages.
    Brief,
    Full,
}

#[derive(Debug, Clone)]
pub enum ColumnSource {
    Builtin(Builtin),
    Field(FieldColumn),
}

#[derive(Debug, Clone)]
pub struct FieldColumn {
    pub name: FieldName,
    /// How each part's values are read. It is empty until the type has been inferred.
    pub types: Vec<ColumnType>,
    /// Whether `types` was inferred from all values rather than from the sample.
    pub is_exact: bool,
    /// Whether the values are left as text because their decimal mark or date order cannot be decided.
    pub is_ambiguous: bool,
    /// The length of its zero-padded codes, or 0.
    pub code_length: usize,
    /// Whether a value that is not null was seen. A column with none has no type.
    pub has_values: bool,
    /// What its values have in common, if their inferred type is text.
    pub text_form: TextForm,
    pub assumption: Option<Assumption>,
    /// The type that it takes if the statement needs it: numbers or booleans for text of that form, and for a
    /// positional field also text for numbers.
    pub alternative_kind: Option<ValueKind>,
}

#[derive(Debug, Clone)]
pub struct Column {
    pub name: String,
    pub source: ColumnSource,
    pub kind: ValueKind,
    pub example: String,
    /// Whether `SELECT *` leaves it out.
    pub is_hidden: bool,
    /// Whether the list of columns shows it. Any other was added because the statement names it.
    pub is_listed: bool,
    /// Whether it is a table's column, a JSON path or a standard field, rather than a key in a message.
    pub is_structural: bool,
}

impl Column {
    /// Returns a hidden, unlisted column whose type is not yet known.
    pub fn from_field(name: FieldName) -> Self {
        let column_name = name.as_str().to_owned();
        let field = FieldColumn {
            name,
            types: Vec::new(),
            is_exact: false,
            is_ambiguous: false,
            code_length: 0,
            has_values: false,
            text_form: TextForm::Plain,
            assumption: None,
            alternative_kind: None,
        };
        Self {
            name: column_name,
            source: ColumnSource::Field(field),
            kind: ValueKind::Text,
            example: String::new(),
            is_hidden: true,
            is_listed: false,
            is_structural: false,
        }
    }

    /// Returns the field that the column reads, unless the column is built in.
    pub fn as_field(&self) -> Option<&FieldColumn> {
        match &self.source {
            ColumnSource::Field(field) => Some(field),
            ColumnSource::Builtin(_) => None,
        }
    }

    /// Returns what the values have in common, if their inferred type is text.
    pub fn get_text_form(&self) -> &TextForm {
        self.as_field().map_or(&TextForm::Plain, |field| &field.text_form)
    }

    /// Returns whether the column's numbers are known to have a decimal comma.
    pub fn has_decimal_comma(&self) -> bool {
        self.as_field().is_some_and(|field| field.types.iter().any(ColumnType::has_decimal_comma))
    }

    /// Returns whether the column is known to have a value in some record.
    pub fn has_values(&self) -> bool {
        !self.example.is_empty() || self.as_field().is_some_and(|field| field.has_values)
    }

    /// Gives a field its alternative type, and returns whether it had one.
    pub fn switch_to_alternative_kind(&mut self) -> bool {
        let ColumnSource::Field(field) = &mut self.source else { return false };
        let Some(kind) = field.alternative_kind.take() else { return false };
        for column_type in &mut field.types {
            column_type.kind = kind;
            if matches!(field.text_form, TextForm::Labelled { .. }) {
                *column_type = column_type.to_labelled_number();
            }
        }
        self.kind = kind;
        true
    }

    /// Returns whether this is the column of `builtin`.
    pub fn is_builtin(&self, builtin: Builtin) -> bool {
        matches!(self.source, ColumnSource::Builtin(own) if own == builtin)
    }

    /// Returns whether it holds the record's level, normalised or as written.
    pub fn is_level(&self) -> bool {
        self.is_builtin(Builtin::Level) || self.as_field().is_some_and(|field| field.name.is_level())
    }

    /// Returns the collation by which the column's text is compared.
    pub fn get_collation(&self) -> Collation {
        match self.kind {
            ValueKind::Date => Collation::Time,
            ValueKind::Boolean => Collation::Boolean,
            ValueKind::Text if self.is_level() => Collation::Level,
            ValueKind::Text => match self.get_text_form() {
                TextForm::Numbered { .. } => Collation::Numeric(NumericOrder::Version),
                TextForm::Labelled { .. } if self.has_decimal_comma() => Collation::Numeric(NumericOrder::DecimalComma),
                TextForm::Labelled { .. } => Collation::Numeric(NumericOrder::DecimalPoint),
                TextForm::Plain | TextForm::Boolean => Collation::Binary,
            },
            _ => Collation::Binary,
        }
    }

    /// Returns its definition for `CREATE TABLE`.
    ///
    /// SQLite stores a collation's name behind the type, and cuts `HIDDEN ` out of the type in place. It then reads the
    /// last six bytes of the original type as the collation, so the type of a hidden column ends with that name too.
    pub fn format_definition(&self) -> String {
        let name = quote_identifier(&self.name);
        let affinity = if self.kind.is_numeric() { "NUMERIC" } else { "TEXT" };
        let collation = self.get_collation().name();
        if self.is_hidden {
            format!("{name} HIDDEN {affinity} {collation} COLLATE {collation}")
        } else {
            format!("{name} {affinity} COLLATE {collation}")
        }
    }

    /// Returns `status=404 (number)`.
    pub fn format_description(&self, verbosity: Verbosity) -> String {
        let mut example: String = self.example.chars().take(MAX_EXAMPLE_CHARACTERS).collect();
        if example.len() < self.example.len() {
            example.push_str(eyes_text::CUT_MARK);
        }
        let quote = if example.contains([' ', ',']) { "'" } else { "" };
        let equals = if example.is_empty() { "" } else { "=" };
        let description = format!("{}{equals}{quote}{example}{quote}", format_identifier(&self.name));
        if verbosity == Verbosity::Brief && self.is_kind_inferable_from_example() {
            return description;
        }
        format!("{description} ({})", self.kind.name())
    }

    fn is_kind_inferable_from_example(&self) -> bool {
        let is_plain_number = self.example.parse::<f64>().is_ok();
        match self.kind {
            ValueKind::Number => is_plain_number,
            ValueKind::Text => {
                let is_address = self.example.parse::<IpAddr>().is_ok();
                is_address || self.example.starts_with(|first: char| !first.is_numeric() && !"+-$({".contains(first))
            }
            ValueKind::Date => self.example.get(..10).is_some_and(|date| date.parse::<Date>().is_ok()),
            ValueKind::Size | ValueKind::Duration | ValueKind::Boolean | ValueKind::Json => false,
        }
    }
}
