//! Recovery from an unclosed bracket, which otherwise makes the parser skip every definition after it.

use std::ops::Range;

use eyes_text::measure_indentation;

use crate::definition::Definition;
use crate::lexical::{LineKind, classify_lines, find_declared_name};

/// The number of lines after a declaration within which its block must end. It bounds the cost of the search.
const MAX_BLOCK_LINES: usize = 500;

/// Returns `source` with its innermost unbalanced blocks replaced by spaces, or `None` if it has none.
///
/// A block is a line that appears to declare a name, with the lines indented under it. One that is already among
/// `definitions` is kept.
pub fn blank_unbalanced_blocks(source: &str, definitions: &[Definition]) -> Option<String> {
    let kinds = classify_lines(source);
    let lines: Vec<&str> = eyes_text::split_lines(source).collect();
    let code_lines: Vec<&str> =
        lines.iter().zip(kinds).map(|(line, kind)| if kind < LineKind::Comment { *line } else { "" }).collect();
    let mut balances: Vec<isize> = code_lines.iter().map(|line| count_open_brackets(line)).collect();
    let mut is_blanked = vec![false; lines.len()];
    // In reverse, an inner block is blanked before the block around it is measured.
    for start in (0..lines.len()).rev().filter(|start| find_declared_name(code_lines[*start]).is_some()) {
        let Some(block) = find_block(&code_lines, start) else { continue };
        if balances[block.clone()].iter().sum::<isize>() > 0 && !is_parsed(definitions, &block) {
            balances[block.clone()].fill(0);
            is_blanked[block].fill(true);
        }
    }
    let mut repaired = String::with_capacity(source.len());
    for (line, is_blanked) in lines.iter().zip(&is_blanked) {
        repaired += &if *is_blanked { " ".repeat(line.len()) } else { line.to_string() };
        repaired.push('\n');
    }
    repaired += &source[repaired.len()..];
    is_blanked.contains(&true).then_some(repaired)
}

/// Returns the indices of the line `start`, of the lines indented under it, and of its closing line.
fn find_block(lines: &[&str], start: usize) -> Option<Range<usize>> {
    let indentation = measure_indentation(lines[start]);
    let length = lines[start + 1..].iter().take(MAX_BLOCK_LINES).position(|line| {
        let continues = line.trim_ascii_start().starts_with([')', ']', '{', '}']);
        !line.is_empty()
            && (measure_indentation(line) < indentation || measure_indentation(line) == indentation && !continues)
    })?;
    Some(start..start + 1 + length)
}

fn is_parsed(definitions: &[Definition], block: &Range<usize>) -> bool {
    let mut matching = definitions.iter().filter(|definition| definition.signature_line == block.start as u64 + 1);
    matching.any(|definition| definition.last_line <= block.end as u64)
}

/// Returns the number of opening minus the number of closing brackets outside the quoted strings of `line`.
fn count_open_brackets(line: &str) -> isize {
    let mut balance = 0;
    let mut rest = line;
    while let Some(offset) = rest.find(['(', '[', '{', ')', ']', '}', '"', '\'']) {
        let found = char::from(rest.as_bytes()[offset]);
        rest = &rest[offset + 1..];
        match found {
            '(' | '[' | '{' => balance += 1,
            ')' | ']' | '}' => balance -= 1,
            quote => rest = rest.split_once(quote).map_or(rest, |(_, after)| after),
        }
    }
    balance
}
