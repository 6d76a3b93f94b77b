//! The text of one value of a field, with its source and its encoding.

use std::borrow::Cow;
use std::ops::Range;

use crate::lexer::escapes::{decode_json_string, decode_quoted_string, decode_unicode_escapes};
use crate::lexer::json::JsonKind;
use crate::lexer::swar::{HIGH_BITS, find_marked_byte, load_word, mark_bytes};
use crate::record::cells::Cell;

/// Where a record holds a field, in order of precedence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FieldSource {
    Column,
    /// A whole path in a record that is a JSON object.
    JsonRecord,
    Standard,
    /// A whole path in JSON that follows other text.
    EmbeddedJson,
    EqualsKey,
    /// A status that is recognised by its position or the words around it.
    InferredStatus,
    ColonKey,
    JsonPathSuffix,
    /// `size` for `bytes`. A real key of that name takes precedence.
    StandardAlias,
    /// A key inside a quoted string, as in `msg="retry after status=503"`.
    NestedKey,
    QueryKey,
    PrecedingWord,
}

/// How the text of a value is encoded in its record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Encoding {
    Plain,
    Json(JsonKind),
    /// A quoted value in free text.
    Quoted,
    /// A quoted cell of a CSV file.
    QuotedCell,
    /// A syslog tag, in which the program's name may be followed by a module: `sshd(pam_unix)`.
    ProgramTag,
}

/// One value of a field, as its record writes it.
#[derive(Debug, Clone, Copy)]
pub struct FieldText<'a> {
    pub raw: &'a str,
    /// The text after the value, which may start with its unit.
    pub(crate) following: &'a str,
    pub(crate) source: FieldSource,
    pub(crate) encoding: Encoding,
    /// Whether the value lies inside a JSON array and the name does not give its index.
    pub is_array_element: bool,
}

impl<'a> FieldText<'a> {
    /// Returns the value at `range` of free text.
    #[inline]
    pub(crate) fn from_range(text: &'a str, range: Range<usize>, source: FieldSource) -> Self {
        let encoding = if text[..range.start].ends_with('"') { Encoding::Quoted } else { Encoding::Plain };
        Self { raw: &text[range.clone()], following: &text[range.end..], source, encoding, is_array_element: false }
    }

    /// Returns the value of a `cell` of the row `text`. A cell that the row omits is empty.
    #[inline]
    pub(crate) fn from_cell(text: &'a str, cell: Option<&Cell>) -> Self {
        Self {
            raw: cell.map_or("", |cell| &text[cell.range.clone()]),
            following: "",
            source: FieldSource::Column,
            encoding: if cell.is_some_and(|cell| cell.is_quoted) { Encoding::QuotedCell } else { Encoding::Plain },
            is_array_element: false,
        }
    }

    /// Returns the value without its quoting and escapes.
    pub fn decode_value(&self) -> Cow<'a, str> {
        match self.encoding {
            Encoding::Plain => decode_unicode_escapes(self.raw),
            Encoding::Json(JsonKind::String) => decode_json_string(self.raw),
            Encoding::Json(_) => self.raw.into(),
            Encoding::Quoted => decode_quoted_string(self.raw),
            Encoding::QuotedCell if self.raw.contains("\"\"") => self.raw.replace("\"\"", "\"").into(),
            Encoding::QuotedCell if self.raw.contains("\\\"") => self.raw.replace("\\\"", "\"").into(),
            Encoding::QuotedCell => self.raw.into(),
            Encoding::ProgramTag => {
                self.raw.split('(').next().filter(|name| !name.is_empty()).unwrap_or(self.raw).into()
            }
        }
    }

    /// Returns whether the value is not null, is ASCII, and decodes to `raw`.
    #[inline]
    pub(crate) fn is_verbatim_ascii(&self) -> bool {
        let bytes = self.raw.as_bytes();
        let special = find_marked_byte(0, bytes.len(), |offset| {
            let word = load_word(bytes, offset);
            mark_bytes(word, *b"\\\"") | word & HIGH_BITS
        });
        special.is_none() && self.encoding != Encoding::ProgramTag && !self.is_null()
    }

    /// Returns whether this is an empty cell or JSON's `null`.
    #[inline]
    pub fn is_null(&self) -> bool {
        self.source == FieldSource::Column && self.raw.is_empty()
            || self.encoding == Encoding::Json(JsonKind::Literal) && self.raw == "null"
    }

    /// Returns whether this is a JSON object or array.
    #[inline]
    pub fn is_container(&self) -> bool {
        self.encoding == Encoding::Json(JsonKind::Container)
    }

    /// Returns whether the name gives only the last steps of this value's JSON path.
    #[inline]
    pub fn is_path_suffix_match(&self) -> bool {
        self.source == FieldSource::JsonPathSuffix
    }

    /// Returns whether this is a JSON string.
    pub fn is_json_string(&self) -> bool {
        self.encoding == Encoding::Json(JsonKind::String)
    }
}
