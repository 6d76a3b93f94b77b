//! Walks the rows of a table that was not folded, in parallel.
//!
//! A quoted cell may span lines, so a block cannot know whether it starts inside one. Each block is split on the
//! assumption that it does not. The rare block that follows an open cell is split again, in order.

use eyes_text::{Block, FileId, LineId, Ref, Scan, Selection};

use crate::lexer::scan::get_first_line;
use crate::record::cells::Dialect;
use crate::record::columns::Columns;

/// A quote that is still open after this many bytes is taken for ordinary text.
const MAX_ROW_BYTES: usize = 4 << 20;

/// A block with the result of visiting its complete rows.
struct SplitBlock<T> {
    first: LineId,
    text: String,
    accumulator: T,
    /// Where the block's unfinished last row starts.
    remainder: Remainder,
}

#[derive(Clone, Copy)]
struct Remainder {
    offset: usize,
    line: u64,
}

/// Calls `visit` with the lines and the text of each row in `lines`, which belong to one file with these `columns`.
/// `visit` runs on several threads, and `take` receives its accumulators in line order.
pub fn walk_rows<S: Scan, T: Default + Send>(
    input: &S,
    lines: &Selection,
    columns: &Columns,
    visit: impl Fn(&mut T, Ref, &str) + Sync,
    mut take: impl FnMut(T) + Send,
) -> Result<(), S::Error> {
    let dialect = columns.dialect();
    let split_text = |first: LineId, text: &str, is_final: bool| {
        let mut accumulator = T::default();
        let remainder = visit_rows(dialect, first, text, is_final, |lines, row| visit(&mut accumulator, lines, row));
        (accumulator, remainder)
    };
    let split_block = |block: Block<'_>| {
        let first = LineId { file: block.file, line: block.first_line };
        let (accumulator, remainder) = split_text(first, block.text, false);
        SplitBlock { first, text: block.text.to_owned(), accumulator, remainder }
    };
    // The unfinished row that the blocks so far end with.
    let mut pending = String::new();
    let mut pending_start = LineId { file: FileId::FIRST, line: 0 };
    input.scan(lines, split_block, |block| {
        let pending_end = pending_start.line + pending.matches('\n').count() as u64;
        if !pending.is_empty() && pending_end != block.first.line {
            take(split_text(pending_start, &std::mem::take(&mut pending), true).0);
        }
        let (accumulator, remainder) = if pending.is_empty() {
            pending = block.text;
            (block.accumulator, block.remainder)
        } else {
            pending.push_str(&block.text);
            split_text(pending_start, &pending, false)
        };
        take(accumulator);
        pending.drain(..remainder.offset);
        pending_start = LineId { line: remainder.line, ..block.first };
    })?;
    if !pending.is_empty() {
        take(split_text(pending_start, &pending, true).0);
    }
    Ok(())
}

/// Visits the complete rows of `text`. With `is_final`, a line that leaves a cell open is a row of its own.
fn visit_rows(
    dialect: Dialect,
    first: LineId,
    text: &str,
    is_final: bool,
    mut visit: impl FnMut(Ref, &str),
) -> Remainder {
    let mut remainder = Remainder { offset: 0, line: first.line };
    let mut cells = Vec::new();
    let has_quotes = memchr::memchr(b'"', text.as_bytes()).is_some();
    while remainder.offset < text.len() {
        let rest = &text[remainder.offset..];
        let mut row = get_first_line(rest);
        let mut last_line = remainder.line;
        if has_quotes && row.bytes().fold(false, |is_odd, byte| is_odd != (byte == b'"')) {
            match dialect.split_row(rest, &mut cells) {
                Some(length) => row = &rest[..length],
                None if is_final || rest.len() > MAX_ROW_BYTES => {}
                None => break,
            }
            last_line += row.matches('\n').count() as u64;
        }
        visit(Ref { file: first.file, first: remainder.line, last: last_line }, row);
        remainder = Remainder { offset: remainder.offset + row.len() + 1, line: last_line + 1 };
    }
    remainder
}
