//! Shortens a huge line for the index, which keeps only the start of each value and so needs no copy of all of it.

use crate::lexer::token::Token;

/// A line of up to this size is indexed as it is.
pub(super) const MAX_UNABRIDGED_BYTES: usize = 8 << 20;
/// How much is kept at each end of a token, and of the text between two tokens.
const KEPT_END_BYTES: usize = 16 << 10;

/// Appends `line` and a line end to `output`. A huge line loses the middle of its long parts, and its `tokens` are
/// updated to refer to the appended line.
pub(super) fn append_abridged_line(line: &str, tokens: &mut [Token], output: &mut String) {
    if line.len() <= MAX_UNABRIDGED_BYTES {
        output.extend([line, "\n"]);
        return;
    }
    let line_start = output.len();
    let mut copied = 0;
    for offset in tokens.iter_mut().flat_map(|token| [&mut token.start, &mut token.end]) {
        let part_end = copied.max(*offset as usize);
        append_head_and_tail(&line[copied..part_end], output);
        copied = part_end;
        *offset = (output.len() - line_start) as u32;
    }
    append_head_and_tail(&line[copied..], output);
    output.push('\n');
}

fn append_head_and_tail(part: &str, output: &mut String) {
    let (head, remainder) = part.split_at(part.floor_char_boundary(KEPT_END_BYTES));
    output.extend([head, &remainder[remainder.ceil_char_boundary(remainder.len().saturating_sub(KEPT_END_BYTES))..]]);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lexer::token::tokenize_line;

    #[test]
    fn retains_words_and_value_ends_of_oversized_line() {
        let line = format!("upload of /a{}z/ failed", "é".repeat(MAX_UNABRIDGED_BYTES / 2));
        let mut tokens = Vec::new();
        tokenize_line(&line, 0..0, &mut tokens);
        let mut output = String::from("earlier\n");
        append_abridged_line(&line, &mut tokens, &mut output);
        let texts: Vec<&str> = tokens.iter().map(|token| token.get_text(&output["earlier\n".len()..])).collect();
        let value = format!("/a{}z/", "é".repeat(KEPT_END_BYTES - 2));
        assert!(texts == ["upload", "of", &value, "failed"]);
    }
}
