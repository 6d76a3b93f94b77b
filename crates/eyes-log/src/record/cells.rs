//! Splits a row of a delimited table into cells.
//!
//! The `csv` crate copies each cell and drops its position. Fields are byte ranges of the record's text, and a block
//! of lines must be split without the blocks before it, so this splitter returns ranges and reports an open quote.

use std::ops::Range;

use crate::lexer::swar::find_byte;

/// How a table separates and quotes its cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// RFC 4180 with this delimiter.
    Delimited(u8),
    /// A row of a decoded spreadsheet: cells joined by ` | `, never quoted.
    Sheet,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Cell {
    /// The content, without surrounding spaces and quotes.
    pub range: Range<usize>,
    pub is_quoted: bool,
}

/// The result of looking for the end of a quoted cell.
enum QuoteEnd {
    /// The offset of the closing quote.
    Closed(usize),
    /// A quote in the middle of the cell shows that the opening quote was ordinary text.
    NotQuoted,
    Open,
}

impl Dialect {
    /// Replaces `cells` with those of the first row of `text`, and returns the row's length without its line end.
    /// Returns `None` if `text` ends inside a quoted cell, which is then the last of `cells`.
    pub fn split_row(self, text: &str, cells: &mut Vec<Cell>) -> Option<usize> {
        cells.clear();
        let bytes = text.as_bytes();
        let mut start = 0;
        loop {
            start += bytes[start..].iter().take_while(|byte| **byte == b' ').count();
            let quote_end = match self {
                Self::Delimited(delimiter) if bytes.get(start) == Some(&b'"') => {
                    find_quote_end(bytes, start, delimiter)
                }
                _ => QuoteEnd::NotQuoted,
            };
            let end = match quote_end {
                QuoteEnd::Open => {
                    cells.push(Cell { range: start + 1..text.len(), is_quoted: true });
                    return None;
                }
                QuoteEnd::Closed(quote) => {
                    cells.push(Cell { range: start + 1..quote, is_quoted: true });
                    self.find_cell_end(bytes, quote)
                }
                QuoteEnd::NotQuoted => {
                    let end = self.find_cell_end(bytes, start);
                    cells.push(Cell {
                        range: start..start + bytes[start..end].trim_ascii_end().len(),
                        is_quoted: false,
                    });
                    end
                }
            };
            if matches!(bytes.get(end), None | Some(b'\n')) {
                return Some(end);
            }
            start = end + 1;
        }
    }

    #[inline(always)]
    fn find_cell_end(self, bytes: &[u8], start: usize) -> usize {
        let end = match self {
            Self::Delimited(delimiter) => return find_byte(bytes, start, [delimiter, b'\n']).unwrap_or(bytes.len()),
            Self::Sheet => memchr::memchr2_iter(b'|', b'\n', &bytes[start..]).find(|length| {
                let offset = start + length;
                let is_spaced = matches!(bytes[..offset].last(), None | Some(b' '))
                    && matches!(bytes.get(offset + 1), None | Some(b' ' | b'\n'));
                is_spaced || bytes[offset] == b'\n'
            }),
        };
        end.map_or(bytes.len(), |length| start + length)
    }
}

fn find_quote_end(bytes: &[u8], opening: usize, delimiter: u8) -> QuoteEnd {
    let mut offset = opening + 1;
    let mut has_backslash_escape = false;
    while let Some(quote) = find_byte(bytes, offset, *b"\"") {
        let next = bytes[quote + 1..].iter().find(|byte| **byte == delimiter || !matches!(byte, b' ' | b'\r'));
        let is_backslash_escaped = bytes[quote - 1] == b'\\';
        if next.is_none_or(|byte| *byte == delimiter || *byte == b'\n') {
            return QuoteEnd::Closed(quote);
        } else if bytes[quote + 1] == b'"' {
            // `\""` at the end of a cell is a backslash escape and the closing quote, unless the cell goes on.
            let ends_cell = bytes.get(quote + 2).is_none_or(|byte| *byte == delimiter || *byte == b'\n');
            let is_escape = is_backslash_escaped && ends_cell && has_backslash_escape;
            offset = quote + if is_escape { 1 } else { 2 };
        } else if is_backslash_escaped {
            has_backslash_escape = true;
            offset = quote + 1;
        } else {
            return QuoteEnd::NotQuoted;
        }
    }
    QuoteEnd::Open
}
