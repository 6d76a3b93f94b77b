//! SQL: `IDENTIFIED BY`, and the secret columns of `INSERT` and `COPY`.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::blocks::OpenConstruct;
use super::classification::is_secret;
use super::names::{NameClass, classify_label};
use super::tables::{Delimiter, SecretColumns, Table};
use super::values::{mask_password, mask_quoted_string, parse_argument, parse_string};
use super::{LineContext, MAX_LOOKAROUND, Rule};
use crate::bytes::{
    find_substring, get_byte, hash_word, is_identifier_byte, is_quote, match_any_literal, scan_backward, scan_forward,
    skip_trivia, slice_before, slice_from,
};

pub const RULES: &[(&[&str], Rule)] = &[
    (&["identified by ", "identified with "], mask_identified_by_clause),
    (&["insert into ", "replace into ", "copy "], mask_inserted_rows),
    (&[")=("], mask_violating_key),
    (&["Duplicate entry '", "extracted value ("], mask_reported_value),
];

fn mask_identified_by_clause(line: &mut LineContext<'_>, word: Range<usize>) {
    let text = line.text;
    let mut at = skip_trivia(text, word.end);
    if text[word.end - 2] | 0x20 == b'h' {
        let plugin_end = scan_forward(text, at, |byte| byte != b' ');
        let Some(end) = match_any_literal(text, plugin_end, &[" by ", " as "]) else { return };
        at = end;
    }
    at = match_any_literal(text, at, &["password ", "values "]).unwrap_or(at);
    // In a sentence, a thing is identified by its name or by `id`.
    let is_statement = text[word.start] == b'I' && text[word.start + 1] == b'D'
        || match_any_literal(text, 0, &["create ", "alter ", "grant "]).is_some();
    if is_statement {
        mask_password(line, parse_argument(text, at).inner);
    } else if get_byte(text, at) == b'\'' && matches!(get_byte(text, parse_argument(text, at).end), 0 | b';' | b'"') {
        mask_quoted_string(line, at, NameClass::PASSWORD);
    }
}

/// Masks the secret columns in PostgreSQL's `Key (name, api_key)=(bob, abc) already exists`.
fn mask_violating_key(line: &mut LineContext<'_>, separator: Range<usize>) {
    let names = slice_before(line.text, separator.start, MAX_LOOKAROUND);
    let names = names.rsplit(|&byte| byte == b'(').next().unwrap_or_default();
    let values = slice_from(line.text, separator.end, 4 * MAX_LOOKAROUND);
    if let Some(columns) = SecretColumns::from_headers(names.split(|&byte| byte == b','))
        && let Some(length) = find_substring(values, ") ")
    {
        let mut start = separator.end;
        for (column, value) in values[..length].split(|&byte| byte == b',').enumerate() {
            let end = start + value.len();
            columns.mask_cell(line, column, end - value.trim_ascii_start().len()..end);
            start = end + 1;
        }
    }
}

/// Masks MySQL's `Duplicate entry 'abc' for key 'api_key'` and Hibernate's `extracted value ([password] ...) - [abc]`.
fn mask_reported_value(line: &mut LineContext<'_>, label: Range<usize>) {
    let rest = slice_from(line.text, label.end, 4 * MAX_LOOKAROUND);
    let (column, value) = if let Some(end) = find_substring(rest, "' for key '") {
        (&rest[end + "' for key '".len()..], 0..end)
    } else if let Some(start) = find_substring(rest, ") - [").map(|separator| separator + ") - [".len()) {
        (&rest[1..], start..memchr::memrchr(b']', rest).unwrap_or(start).max(start))
    } else {
        return;
    };
    let column = &column[..scan_forward(column, 0, |byte| is_identifier_byte(byte) || byte == b'.')];
    if let Some(class) = classify_label(column).filter(|&class| is_secret(&rest[value.clone()], class)) {
        line.mask(label.end + value.start..label.end + value.end, class.kind);
    }
}

/// The secret columns of a table that `CREATE TABLE` has defined, for an `INSERT` that names no columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableSchema {
    pub table_hash: u64,
    columns: SecretColumns,
    /// The previous line ended inside a list of rows.
    expects_rows: bool,
}

impl TableSchema {
    /// Returns `None` if the table has no secret column.
    pub fn new(table_hash: u64, columns: SecretColumns) -> Option<Self> {
        (!columns.is_empty()).then_some(Self { table_hash, columns, expects_rows: false })
    }

    /// Masks the rows that this line inserts into the table.
    pub(super) fn mask_line(self, line: &mut LineContext<'_>) -> Self {
        let rows = if self.expects_rows { Some(0) } else { self.find_rows(slice_from(line.text, 0, MAX_LOOKAROUND)) };
        Self { expects_rows: rows.is_some_and(|start| mask_tuples(line, start, self.columns)), ..self }
    }

    /// Returns the offset after the table's name in `INSERT INTO name`, unless a column list follows.
    fn find_rows(self, text: &[u8]) -> Option<usize> {
        let start = memchr::memchr2_iter(b'I', b'i', text).find_map(|at| match_any_literal(text, at, &["into "]))?;
        let end = scan_forward(text, start, |byte| !b" (".contains(&byte));
        let name_end = scan_backward(text, end, 1, |byte| !is_identifier_byte(byte));
        let name = &text[scan_backward(text, name_end, 64, is_identifier_byte)..name_end];
        (hash_word(name) == self.table_hash && get_byte(text, skip_trivia(text, end)) != b'(').then_some(end)
    }
}

fn mask_inserted_rows(line: &mut LineContext<'_>, word: Range<usize>) {
    let text = line.text;
    let open = word.end + scan_forward(slice_from(text, word.end, 128), 0, |byte| byte != b' ' && byte != b'(');
    let open = skip_trivia(text, open);
    if get_byte(text, open) != b'(' {
        return;
    }
    let Some(close) = find_substring(slice_from(text, open, 8 * MAX_LOOKAROUND), ")").map(|offset| open + offset)
    else {
        return;
    };
    let Some(columns) = SecretColumns::from_headers(text[open + 1..close].split(|&byte| byte == b',')) else { return };
    let next = skip_trivia(text, close + 1);
    if match_any_literal(text, next, &["from stdin"]).is_some() {
        line.push_open_construct(OpenConstruct::Table(Table::new(Delimiter::Byte(b'\t'), columns)));
    } else if mask_tuples(line, next, columns) {
        line.push_open_construct(OpenConstruct::Table(Table::new(Delimiter::Tuples, columns)));
    }
}

/// Masks the strings of secret columns in `VALUES (...), (...)`. Returns whether more rows may follow on the next line.
pub(super) fn mask_tuples(line: &mut LineContext<'_>, from: usize, columns: SecretColumns) -> bool {
    let text = line.text;
    let mut at = skip_trivia(text, from);
    at = match_any_literal(text, at, &["values"]).unwrap_or(at);
    let (mut depth, mut column, mut expects_row) = (0, 0, true);
    while let Some(&byte) = text.get(at) {
        match byte {
            b' ' | b'\t' => {}
            b'(' => (depth, column, expects_row) = (depth + 1, if depth == 0 { 0 } else { column }, false),
            b',' if depth == 0 => expects_row = true,
            _ if depth == 0 || byte == b';' => return false,
            b')' => depth -= 1,
            b',' if depth == 1 => column += 1,
            // Another statement on the line gets its own trigger.
            _ if match_any_literal(text, at, &["insert into ", "replace into ", "copy "]).is_some() => return false,
            _ => {
                if let Some(string) = parse_string(text, at).filter(|_| is_quote(byte) || byte == b'\\') {
                    columns.mask_cell(line, column, string.inner);
                    at = string.end - 1;
                }
            }
        }
        at += 1;
    }
    expects_row
}
