//! Failure blocks: a line that states a failure, with the excerpt, assertion or stack trace that belongs to it.

use std::ops::Range;

use super::line::Line;
use super::signals::Signals;
use super::traceback::has_traceback;

/// A block ends after this many lines, so that a missing terminator cannot claim the rest of the file.
const MAX_BLOCK_LINES: usize = 400;
/// Unindented lines directly after a block's first line that are taken as its message.
const MAX_MESSAGE_LINES: usize = 3;

/// One failure in the output.
#[derive(Debug, Clone)]
pub struct Block {
    /// Indexes into the file's lines. The first is the line that states the failure.
    pub lines: Range<usize>,
    /// A hash that the repeats of this failure share.
    pub identity: u64,
}

/// Returns, for each of `lines`, whether it is a warning or part of a warning's excerpt.
pub fn find_warning_lines(lines: &[Line]) -> Vec<bool> {
    let mut is_warning = vec![false; lines.len()];
    let mut start = 0;
    while let Some(first) = lines.get(start) {
        let starts_warning =
            first.has_signals(Signals::WARNING) && !first.has_signals(Signals::STRONG | Signals::RUN_FAILED);
        let length = if starts_warning { measure_block(&lines[start..]) } else { 1 };
        is_warning[start..start + length].fill(starts_warning);
        start += length;
    }
    is_warning
}

/// Finds the failure blocks of `lines`, in order. Blocks do not overlap.
pub fn find_blocks(lines: &[Line]) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut start = 0;
    while start < lines.len() {
        if !starts_block(&lines[start..]) {
            start += 1;
            continue;
        }
        let end = start + measure_block(&lines[start..]);
        let content = lines[start..end].iter().filter(|line| !line.has_signals(Signals::BLANK));
        let identity = content.fold(0, |hash: u64, line| hash.rotate_left(5) ^ line.compute_identity_hash());
        blocks.push(Block { lines: start..end, identity });
        start = end;
    }
    blocks
}

fn starts_block(lines: &[Line]) -> bool {
    /// Lines after `1) name` in which a failure list gives the reason.
    const REASON_LINES: usize = 8;
    let first = &lines[0];
    if first.has_signals(Signals::KNOWN | Signals::HEADING) {
        return false;
    }
    let has_reason = |line: &Line| line.has_signals(Signals::STRONG | Signals::WEAK | Signals::FRAME | Signals::RED);
    // Node.js prints the location and the source line above the exception.
    let precedes_exception = matches!(lines, [_, _, caret, _, exception, ..]
        if first.has_signals(Signals::FRAME) && caret.has_signals(Signals::EXCERPT) && exception.has_signals(Signals::EXCEPTION));
    precedes_exception
        || first.signals.is_failure() && !first.has_signals(Signals::SUMMARY)
        || first.has_signals(Signals::NUMBERED) && lines.iter().take(REASON_LINES).any(has_reason)
        || first.has_signals(Signals::LOCATION)
            && first.signals.is_suspect()
            && !first.has_signals(Signals::FRAME | Signals::LOG_RECORD)
}

/// Returns the line count of the block that starts at `lines[0]`.
fn measure_block(lines: &[Line]) -> usize {
    let first = &lines[0];
    let mut length = 1;
    for (index, line) in lines.iter().enumerate().take(MAX_BLOCK_LINES).skip(1) {
        let is_adjacent = line.number == first.number + index as u64;
        if !is_adjacent || line.marker.is_some() || line.has_signals(Signals::TEST_HEADING | Signals::HEADING) {
            break;
        }
        if line.has_signals(Signals::BLANK) {
            continue;
        }
        if first.has_signals(Signals::TEST_HEADING) || continues_block(&lines[..index], line, lines.get(index + 1)) {
            length = index + 1;
        } else {
            break;
        }
    }
    length
}

/// Returns whether `line` belongs to the block whose lines so far, trailing blank ones included, are `block`.
fn continues_block(block: &[Line], line: &Line, next: Option<&Line>) -> bool {
    let first = &block[0];
    let previous = &block[block.len() - 1];
    let follows_blank = previous.has_signals(Signals::BLANK);
    if line.has_signals(Signals::FRAME | Signals::EXCERPT) {
        return true;
    }
    // Go prints each function unindented, with its location below.
    if previous.has_signals(Signals::FRAME)
        && !line.signals.is_failure()
        && next.is_some_and(|next| next.has_signals(Signals::FRAME))
    {
        return !line.has_signals(Signals::NUMBERED);
    }
    if line.has_signals(Signals::PROPAGATION | Signals::SUMMARY | Signals::COMMAND) && line.indent <= first.indent
        || line.has_signals(Signals::PASSED | Signals::PROGRESS)
            && !line.has_signals(Signals::ASSERTION)
            && !previous.has_signals(Signals::FRAME)
    {
        return false;
    }
    if line.indent > first.indent {
        return true;
    }
    let is_new_item =
        line.has_signals(Signals::NUMBERED | Signals::FAILED_TEST | Signals::LOG_RECORD | Signals::WARNING);
    if line.has_signals(Signals::TRACEBACK) {
        let last_text = block.iter().rfind(|line| !line.has_signals(Signals::BLANK));
        let is_chained = follows_blank
            && last_text.is_some_and(|line| line.indent == first.indent && line.has_signals(Signals::EXCERPT));
        return is_chained || !follows_blank && block.len() <= MAX_MESSAGE_LINES;
    }
    // Python's unittest prints a test's docstring between its name and a rule.
    if block.len() == 1
        && first.has_signals(Signals::FAILED_TEST)
        && !line.has_signals(Signals::FAILED_TEST | Signals::SUMMARY | Signals::PASSED)
        && next.is_some_and(|next| next.has_signals(Signals::SEPARATOR))
    {
        return true;
    }
    // A Python traceback ends with the exception, at the indentation of its header.
    if previous.indent > first.indent && has_traceback(block) && !follows_blank {
        return true;
    }
    // Compilers print the source line unindented, with a caret below it.
    if !line.signals.is_failure()
        && next.is_some_and(|next| next.has_signals(Signals::EXCERPT) && next.has_signals(Signals::SEPARATOR))
    {
        return !is_new_item;
    }
    if is_new_item {
        return false;
    }
    // An unindented failure list has the message below the item, and then a blank line and the locations.
    if first.has_signals(Signals::NUMBERED) && block.iter().all(|line| line.indent == first.indent) {
        return !follows_blank || line.has_signals(Signals::LOCATION);
    }
    if follows_blank {
        return line.has_signals(Signals::DIFF) && block.iter().any(|line| line.has_signals(Signals::ASSERTION))
            || line.has_signals(Signals::EXCEPTION)
                && first.has_signals(Signals::FRAME)
                && previous.number == first.number + 3;
    }
    let names_test = first.has_signals(Signals::FAILED_TEST | Signals::NUMBERED);
    line.has_signals(Signals::DIFF)
        || line.has_signals(Signals::EXCEPTION)
            && (previous.has_signals(Signals::FRAME) || names_test && block.len() <= MAX_MESSAGE_LINES)
        || block.len() <= MAX_MESSAGE_LINES
            && !line.signals.is_failure()
            && (line.has_signals(Signals::WEAK) || names_test && line.has_signals(Signals::SEPARATOR))
            && line.opening_hash != first.opening_hash
}
