//! Tables: a secret beside its name in a row, or in the column under it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::blocks::OpenConstruct;
use super::classification::{has_timestamp, is_password_like, is_secret};
use super::names::{Confidence, Name, NameClass, classify_label};
use super::values::parse_string;
use super::{LineContext, sql};
use crate::bytes::{
    WordSet, contains, get_byte, get_previous_byte, is_blank, is_quote, match_any_literal, scan_backward, scan_forward,
    slice_before, slice_from,
};
use crate::finding::SecretKind;

const MAX_HEADER_LENGTH: usize = 16 * 1024;
const MAX_COLUMN_COUNT: usize = 1024;
/// The number of secret columns that are recorded after those that have a bit.
const MAX_LATE_COLUMNS: usize = 8;
/// A broken row does not end a table.
const MAX_MALFORMED_ROWS: u8 = 3;

const MAX_CELL_LINES: u8 = 100;

/// Headings that appear beside `Password`, and so are not a password.
static HEADINGS: WordSet = WordSet::new(
    "user username login name email e-mail mail host server url role notes note comment description account id type port
     service system site expires created status value default owner database environment group",
);

/// The separator of a table's cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Delimiter {
    /// Documents, Markdown and database shells.
    Bar,
    Byte(u8),
    /// Two spaces or more.
    Gap,
    /// The rows of an SQL `INSERT`.
    Tuples,
}

/// Which columns hold secrets, a bit each.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SecretColumns {
    passwords: u128,
    tokens: u128,
    pins: u128,
    /// The index and class of secret columns from index 128 on.
    late_columns: [Option<(u16, NameClass)>; MAX_LATE_COLUMNS],
    count: usize,
    /// A previous header names a user, so `Pass` is a password and not a test result.
    has_user: bool,
}

impl SecretColumns {
    /// Classifies the columns by their `headings`. Returns `None` if none holds secrets.
    pub fn from_headers<'a>(headings: impl Iterator<Item = &'a [u8]>) -> Option<Self> {
        let mut columns = Self::default();
        headings.for_each(|heading| columns.push_header(heading));
        (!columns.is_empty()).then_some(columns)
    }

    /// Appends the column that has this `header`.
    pub fn push_header(&mut self, header: &[u8]) {
        if let Some(class) = classify_label(header) {
            let is_pass = class == NameClass::PASSWORD.cap_confidence(Confidence::Likely);
            self.insert(self.count, if is_pass && self.has_user { NameClass::PASSWORD } else { class });
        }
        self.has_user |= match_any_literal(header, 0, &["user", "login"]).is_some();
        self.count += 1;
    }

    /// Records that the column at `index` holds secrets of this `class`.
    pub fn insert(&mut self, index: usize, class: NameClass) {
        let Some(bit) = u32::try_from(index).ok().and_then(|index| 1_u128.checked_shl(index)) else {
            let free_slot = self.late_columns.iter_mut().find(|slot| slot.is_none());
            if let Some(slot) = free_slot.filter(|_| class.confidence > Confidence::Weak) {
                *slot = u16::try_from(index).ok().map(|index| (index, class));
            }
            return;
        };
        match class.confidence {
            _ if class == NameClass::PASSWORD => self.passwords |= bit,
            Confidence::Digits => self.pins |= bit,
            Confidence::Weak => {}
            _ => self.tokens |= bit,
        }
    }

    /// Returns whether no column holds secrets.
    pub fn is_empty(self) -> bool {
        self.passwords | self.tokens | self.pins == 0 && self.late_columns[0].is_none()
    }

    /// Returns the class of the secrets in the column at `index`, if it holds any.
    pub fn get_class(self, index: usize) -> Option<NameClass> {
        if index >= u128::BITS as usize {
            let mut columns = self.late_columns.into_iter().flatten();
            return columns.find(|&(column, _)| usize::from(column) == index).map(|(_, class)| class);
        }
        let classes = [
            (self.passwords, NameClass::PASSWORD),
            (self.tokens, NameClass { kind: SecretKind::Token, confidence: Confidence::Likely }),
            (self.pins, NameClass::PASSWORD.cap_confidence(Confidence::Digits)),
        ];
        classes.into_iter().find(|(bits, _)| bits >> index & 1 == 1).map(|(_, class)| class)
    }

    /// Masks `cell` if it is a secret in a secret `column`.
    pub fn mask_cell(self, line: &mut LineContext<'_>, column: usize, cell: Range<usize>) {
        if let Some(class) = self.get_class(column).filter(|&class| is_secret(&line.text[cell.clone()], class)) {
            line.mask(cell, class.kind);
        }
    }
}

/// A table whose header has been read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Table {
    delimiter: Delimiter,
    columns: SecretColumns,
    /// A row with as many cells as the header has shown that this is a table.
    is_confirmed: bool,
    other_lines: u8,
    /// The column of a quoted cell that holds a line end, and so continues on the next line.
    open_cell: Option<usize>,
}

impl Table {
    pub fn new(delimiter: Delimiter, columns: SecretColumns) -> Self {
        Self { delimiter, columns, is_confirmed: false, other_lines: 0, open_cell: None }
    }

    pub fn has_same_layout(self, other: Self) -> bool {
        (self.delimiter, self.columns) == (other.delimiter, other.columns)
    }

    pub(super) fn mask_line(self, line: &mut LineContext<'_>) -> Option<Self> {
        let text = line.text;
        if self.delimiter == Delimiter::Tuples {
            return sql::mask_tuples(line, 0, self.columns).then_some(self);
        }
        if !text.is_empty() && text.iter().all(|byte| b"-+=|: ".contains(byte)) {
            return Some(self);
        }
        if let Some(column) = self.open_cell {
            return self.mask_cell_continuation(line, column);
        }
        // JSON has commas too.
        if self.delimiter == Delimiter::Byte(b',') && text.starts_with(b"{\"") {
            return None;
        }
        let count = split_cells(text, self.delimiter).count();
        if count <= self.columns.count && self.leaves_cell_open(text) {
            return Some(self.mask_cells(line, 0, 0));
        }
        let is_ragged = count >= 2 && (self.is_confirmed || self.delimiter == Delimiter::Bar) && self.other_lines == 0;
        if count == self.columns.count || is_ragged && self.delimiter != Delimiter::Gap {
            return Some(self.mask_cells(line, 0, 0));
        }
        let continues = match self.delimiter {
            Delimiter::Byte(_) => (self.is_confirmed || text.is_empty()) && self.other_lines < MAX_MALFORMED_ROWS,
            _ => false,
        };
        continues.then_some(Self { other_lines: self.other_lines + 1, ..self })
    }

    /// Masks the cells from `start`, the first of them being in `column`.
    fn mask_cells(self, line: &mut LineContext<'_>, start: usize, column: usize) -> Self {
        let rest = &line.text[start..];
        let mut last = column;
        for (column, cell) in (column..).zip(split_cells(rest, self.delimiter)) {
            self.columns.mask_cell(line, column, start + cell.start..start + cell.end);
            last = column;
        }
        Self { is_confirmed: true, other_lines: 0, open_cell: self.leaves_cell_open(rest).then_some(last), ..self }
    }

    fn leaves_cell_open(self, text: &[u8]) -> bool {
        matches!(self.delimiter, Delimiter::Byte(_))
            && memchr::memchr_iter(b'"', text).count() % 2 == 1
            && split_cells(text, self.delimiter)
                .last()
                .is_some_and(|cell| get_previous_byte(text, cell.start) == b'"' && cell.end == text.len())
    }

    /// Reads a line that starts inside a quoted cell.
    fn mask_cell_continuation(self, line: &mut LineContext<'_>, column: usize) -> Option<Self> {
        let text = line.text;
        // Quotes inside the cell come in pairs.
        let closes = |&at: &usize| {
            get_byte(text, at + 1) != b'"' && (at - scan_backward(text, at, at, |byte| byte == b'"')).is_multiple_of(2)
        };
        let close = memchr::memchr_iter(b'"', text).find(closes);
        self.columns.mask_cell(line, column, 0..close.unwrap_or(text.len()));
        match close {
            Some(close) if self.delimiter == Delimiter::Byte(get_byte(text, close + 1)) && close + 1 < text.len() => {
                Some(self.mask_cells(line, close + 2, column + 1))
            }
            Some(_) => Some(Self { other_lines: 0, open_cell: None, ..self }),
            None => (self.other_lines < MAX_CELL_LINES).then_some(Self { other_lines: self.other_lines + 1, ..self }),
        }
    }
}

/// Returns the cells of a row, without their padding and quotes.
fn split_cells(text: &[u8], delimiter: Delimiter) -> impl Iterator<Item = Range<usize>> {
    let width_at = move |at: usize| match delimiter {
        // A bar with text on both sides is part of a cell.
        Delimiter::Bar => usize::from(text[at] == b'|' && (at == 0 || text[at - 1] == b' ')),
        Delimiter::Byte(byte) => usize::from(text[at] == byte),
        _ if text[at..].starts_with(b"  ") => scan_forward(text, at, is_blank) - at,
        _ => 0,
    };
    let mut next = Some(if delimiter == Delimiter::Gap { scan_forward(text, 0, is_blank) } else { 0 });
    std::iter::from_fn(move || {
        let start = next?;
        let content = scan_forward(text, start, |byte| byte == b' ');
        let string = matches!((delimiter, get_byte(text, content)), (Delimiter::Byte(_), b'"'))
            .then(|| parse_string(text, content))
            .flatten();
        let end = (string.as_ref().map_or(content, |string| string.end)..text.len()).find(|&at| width_at(at) > 0);
        next = end.map(|end| end + width_at(end));
        let end = end.unwrap_or(text.len());
        let cell = content..scan_backward(text, end, end - content, |byte| byte == b' ');
        Some(string.map_or_else(|| strip_markup(text, cell), |string| string.inner))
    })
}

/// Returns a cell without the marks of code or of struck text around it.
fn strip_markup(text: &[u8], cell: Range<usize>) -> Range<usize> {
    let whole = &text[cell.clone()];
    let is_around = |mark: &&[u8]| whole.len() > 2 * mark.len() && whole.starts_with(mark) && whole.ends_with(mark);
    let width = [&b"`"[..], b"~~"].into_iter().find(is_around).map_or(0, <[u8]>::len);
    cell.start + width..cell.end - width
}

/// Returns the delimiter of the table in which the name would be a cell, or part of one.
fn detect_delimiter(text: &[u8], name: &Name, closed: usize) -> Option<Delimiter> {
    let (before, after) = (slice_before(text, name.range.start, 32), slice_from(text, closed, 32));
    if memchr::memchr(b'|', text).is_some()
        && (contains(before, " | ") || contains(after, " | ") || text.ends_with(b" |"))
    {
        return Some(Delimiter::Bar);
    }
    let is_delimiter = |byte: &&u8| b",;\t|".contains(byte);
    let padded = |text: &[u8]| text.trim_ascii().windows(2).any(|pair| pair == b"  ");
    let after = if matches!(after, [b' ', b',' | b';' | b'\t', ..] | [b' ']) { &after[1..] } else { after };
    let last = || after.is_empty().then(|| before.trim_ascii_start().iter().rfind(is_delimiter))?;
    match after.first().filter(is_delimiter).or_else(last) {
        Some(b'|') if contains(before, "| ") => None,
        Some(&byte) => Some(Delimiter::Byte(byte)),
        None if name.class.confidence < Confidence::Likely => None,
        None => (after.starts_with(b"  ") || after.is_empty() && padded(text)).then_some(Delimiter::Gap),
    }
}

/// Handles a name that is a cell of a table. Returns whether it is one.
pub(super) fn mask_table_cell(line: &mut LineContext<'_>, name: &Name, closed: usize) -> bool {
    let text = line.text;
    if text.len() > MAX_HEADER_LENGTH || name.class.confidence == Confidence::Weak {
        return false;
    }
    let Some(delimiter) = detect_delimiter(text, name, closed) else { return false };
    if line.progress.table_delimiter == Some(delimiter) {
        return true;
    }
    // A log's sentence, with its commas.
    if matches!(&text[closed..], [b',' | b';', b' ', ..]) && delimiter != Delimiter::Bar && has_timestamp(text) {
        return false;
    }
    let row: Vec<_> = split_cells(text, delimiter).take(MAX_COLUMN_COUNT).collect();
    let Some(name_index) = row
        .iter()
        .position(|cell| cell.end >= name.range.end)
        .filter(|&name_index| is_heading(&text[row[name_index].clone()]))
    else {
        return false;
    };
    let Some(class) = classify_label(&text[row[name_index].clone()]) else { return false };
    let filled = || row.iter().filter(|cell| !cell.is_empty()).map(|cell| &text[cell.clone()]);
    let is_first = row[..name_index].iter().all(Range::is_empty);
    let next_cell = row.get(name_index + 1).map_or(&[][..], |cell| &text[cell.clone()]);
    // Arguments and imports are also lists of names: `user, password,`.
    let is_code = matches!(delimiter, Delimiter::Byte(b',' | b';'))
        && (is_blank(text[0]) || filled().count() < row.len() && row.len() <= 3);
    let is_pair =
        is_first && filled().count() == 2 && !HEADINGS.contains(next_cell) && classify_label(next_cell).is_none();
    // Aligned declarations and the choices of a regular expression also look like headings.
    let needs_proof =
        matches!(delimiter, Delimiter::Gap | Delimiter::Byte(b'|')) || class.confidence == Confidence::Possible;
    let has_known_heading = filled().any(|cell| HEADINGS.contains(cell));
    let is_proven = !needs_proof || has_known_heading && row[name_index].len() <= 16 && row.len() <= 16;
    // A manual or a schema has a row for each field: `| password | string | yes |`.
    let is_field_row = delimiter == Delimiter::Bar
        && (filled().any(is_type) || !has_known_heading && filled().next().is_some_and(is_secret_field));
    // A row of data may name a secret too: `token-bucket, 0.3.1, 2024-05`.
    let is_data_row = !has_known_heading && filled().any(is_version_or_date);
    if filled().count() >= 2
        && filled().all(is_heading)
        && !is_data_row
        && !is_pair
        && !is_code
        && !is_field_row
        && is_proven
    {
        line.progress.table_delimiter = Some(delimiter);
        if let Some(columns) = SecretColumns::from_headers(row.iter().map(|cell| &text[cell.clone()])) {
            line.push_open_construct(OpenConstruct::Table(Table::new(delimiter, columns)));
        }
        return true;
    }
    let is_plain_row = is_pair && matches!(delimiter, Delimiter::Bar | Delimiter::Byte(b'\t'));
    let is_spaced_list =
        delimiter != Delimiter::Gap && get_byte(text, row[name_index].end + 1) == b' ' && delimiter != Delimiter::Bar;
    let is_list = is_code
        || is_type(next_cell)
        || is_spaced_list
        || needs_proof && !(is_first && class.confidence == Confidence::Certain)
        || is_quote(get_byte(next_cell, 0))
        || delimiter != Delimiter::Bar && next_cell.iter().any(|byte| b" ()".contains(byte));
    if !is_list && is_secret(next_cell, if is_plain_row { class } else { class.cap_confidence(Confidence::Possible) }) {
        line.mask(row[name_index + 1].clone(), class.kind);
    }
    delimiter == Delimiter::Bar
}

/// Returns whether `word` is a common column header or form label.
pub fn is_heading_word(word: &[u8]) -> bool {
    HEADINGS.contains(word)
}

/// Returns whether `cell` starts like a decimal number, a version or a date.
fn is_version_or_date(cell: &[u8]) -> bool {
    let digit_count = scan_forward(cell, 0, |byte| byte.is_ascii_digit());
    digit_count > 0 && b"./-".contains(&get_byte(cell, digit_count)) && get_byte(cell, digit_count + 1).is_ascii_digit()
}

fn is_type(cell: &[u8]) -> bool {
    static TYPES: WordSet = WordSet::new("string str varchar");
    TYPES.contains(&cell[..scan_forward(cell, 0, |byte| byte != b'(')]) || cell.starts_with(b"character varying")
}

/// Returns whether `cell` is an identifier such as `password` or `DB_PASSWORD`, rather than a header.
fn is_secret_field(cell: &[u8]) -> bool {
    cell.is_ascii()
        && !cell.contains(&b' ')
        && (get_byte(cell, 0).is_ascii_lowercase() || cell.contains(&b'_'))
        && classify_label(cell).is_some()
}

fn is_heading(cell: &[u8]) -> bool {
    let is_label = |&byte: &u8| byte.is_ascii_alphanumeric() || byte >= 0x80 || b" _-./#()*?%'~".contains(&byte);
    // `address2` and `ipv4_address` are headings; `hunter22` is not.
    let is_value =
        is_password_like(cell) && cell.iter().filter(|byte| byte.is_ascii_digit()).count() > 1 && !cell.contains(&b'_');
    cell.len() <= 64
        && cell.iter().all(is_label)
        && cell.iter().filter(|&&byte| byte == b' ').count() <= 3
        && !cell.iter().all(u8::is_ascii_digit)
        && !is_value
}
