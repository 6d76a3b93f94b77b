//! Formatting of masked text that modes and rendering share: lists, truncation, and characters that could break a reply.

use eyes_mask::{Masked, MaskedStr, Safe, masked};
use eyes_text::{CUT_MARK, compute_excerpt_range};

/// A long line is never truncated to less than this.
pub const MIN_TRUNCATED_BYTES: usize = 400;
/// How many items a list in a header line names.
pub const LISTED_ITEM_COUNT: usize = 5;

/// Formats a list for a header line: its first items, and how many more there are.
pub fn join_truncated_list(items: impl IntoIterator<Item = impl Safe>) -> Masked {
    Masked::join_first_items(LISTED_ITEM_COUNT, items)
}

/// Returns at most about `max_bytes` of `text`, with byte `focus` in view and each omission marked.
pub fn truncate_line(text: MaskedStr<'_>, max_bytes: usize, focus: usize) -> Masked {
    let shown = compute_excerpt_range(&text, max_bytes, focus);
    let start_mark = if shown.start > 0 { CUT_MARK } else { "" };
    let end_mark = if shown.end < text.len() { CUT_MARK } else { "" };
    masked!("{}{}{}", start_mark, text.slice(shown), end_mark)
}

/// Whether some program would take `character` for a line break or a terminal command.
fn is_unsafe_character(character: char) -> bool {
    character.is_control() && character != '\t' || matches!(character, '\u{2028}' | '\u{2029}')
}

/// Replaces each character of `text` that could break a line or command a terminal with a space.
pub fn sanitize_line(text: MaskedStr<'_>) -> Masked {
    // Checking bytes first is several times faster on the usual line, which has none. With no branch, it is vectorised.
    let may_be_unsafe = text
        .bytes()
        .fold(false, |found, byte| found | (byte < b' ') & (byte != b'\t') | (byte == 0x7f) | (byte | 0x20 == 0xe2));
    if !may_be_unsafe {
        return text.to_masked();
    }
    let mut line = Masked::default();
    let mut start = 0;
    for (offset, found) in text.match_indices(is_unsafe_character) {
        line.push(text.slice(start..offset)).push(" ");
        start = offset + found.len();
    }
    line.push(text.slice(start..text.len()));
    line
}

/// Whether `line` could be taken for the start or end of a reply's frame.
pub fn resembles_frame(line: &str) -> bool {
    trim_invisible_chars(line)
        .strip_prefix("---")
        .is_some_and(|rest| rest.contains(char::is_alphabetic) && rest.contains(" ---"))
}

/// Removes white space and zero-width characters from both ends of `line`.
pub fn trim_invisible_chars(line: &str) -> &str {
    line.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}'))
}

/// Whether a row of a diff can be shown in a reply unchanged.
pub fn is_safe_diff_row(row: &str) -> bool {
    !resembles_frame(row) && !row.strip_suffix('\r').unwrap_or(row).contains(is_unsafe_character)
}

/// Formats a size as `512 bytes`, `2.1 KB` or `2.1 MB`.
pub fn format_byte_count(byte_count: u64) -> Masked {
    match byte_count {
        ..1000 => masked!("{} bytes", byte_count),
        1000..1_000_000 => masked!("{:.1} KB", byte_count as f64 / 1e3),
        _ => masked!("{:.1} MB", byte_count as f64 / 1e6),
    }
}
