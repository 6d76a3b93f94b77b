//! The stored forms of what signatures and groups share. Each enum is stored as its index in an array.

use std::borrow::Cow;

use eyes_text::{FileId, LineId};
use serde::{Deserialize, Serialize};

use super::{DecodeError, decode_variant, encode_variant};
use crate::lexer::lexicon::Severity;
use crate::template::signature::{Cell, Separator, WordRole};
use crate::template::stats::RecordStats;
use crate::template::value_list::ValueList;
use crate::template::values::SlotValues;

pub(super) const SEVERITIES: [Severity; 3] = [Severity::Normal, Severity::Warning, Severity::Error];
const SEPARATORS: [Separator; 5] =
    [Separator::Space, Separator::Key, Separator::Bracket, Separator::Quote, Separator::Newline];
const WORD_ROLES: [WordRole; 4] = [WordRole::Other, WordRole::Program, WordRole::MessageWord, WordRole::MessageValue];

#[derive(Serialize, Deserialize)]
pub(super) struct StoredStats {
    pub file: FileId,
    first_line: u64,
    record_count: u64,
    line_count: u64,
    time_span: Option<(i64, i64)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredCell<'a> {
    is_word: bool,
    separator: u8,
    role: u8,
    /// Set if there are too many values to list.
    prefix: Option<&'a str>,
    values: Cow<'a, ValueList>,
}

impl From<&RecordStats> for StoredStats {
    fn from(&RecordStats { first, record_count, line_count, time_span }: &RecordStats) -> Self {
        Self { file: first.file, first_line: first.line, record_count, line_count, time_span }
    }
}

impl From<StoredStats> for RecordStats {
    fn from(StoredStats { file, first_line, record_count, line_count, time_span }: StoredStats) -> Self {
        Self { first: LineId { file, line: first_line }, record_count, line_count, time_span }
    }
}

impl<'a> From<&'a Cell> for StoredCell<'a> {
    fn from(cell: &'a Cell) -> Self {
        Self {
            is_word: cell.is_word,
            separator: encode_variant(&SEPARATORS, cell.separator),
            role: encode_variant(&WORD_ROLES, cell.role),
            prefix: if let SlotValues::Prefix(prefix) = &cell.values { Some(prefix) } else { None },
            values: Cow::Borrowed(cell.values.get_listed_values()),
        }
    }
}

impl TryFrom<StoredCell<'_>> for Cell {
    type Error = DecodeError;

    fn try_from(stored: StoredCell<'_>) -> Result<Self, DecodeError> {
        Ok(Self {
            is_word: stored.is_word,
            separator: decode_variant(&SEPARATORS, stored.separator)?,
            role: decode_variant(&WORD_ROLES, stored.role)?,
            values: match stored.prefix {
                Some(prefix) => SlotValues::Prefix(prefix.to_owned()),
                None => SlotValues::Listed(stored.values.into_owned()),
            },
        })
    }
}
