//! Shortening a line for display.

use std::ops::Range;

/// Stands where text was left out.
pub const CUT_MARK: &str = "…";

/// The part of `text` to show in at most `max_bytes`, on character boundaries, with byte `focus` in view.
pub fn compute_excerpt_range(text: &str, max_bytes: usize, focus: usize) -> Range<usize> {
    if text.len() <= max_bytes {
        return 0..text.len();
    }
    // The start of a line says what it is, so it stays unless the focus lies far from it.
    let start = if focus <= max_bytes * 2 / 3 { 0 } else { (focus - max_bytes / 3).min(text.len() - max_bytes) };
    let start = text.ceil_char_boundary(start);
    start..text.floor_char_boundary(start + max_bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn truncates_at_character_boundaries_around_focus() {
        let text = format!("{}針{}", "漢".repeat(2000), "字".repeat(1000));
        let shown = &text[compute_excerpt_range(&text, 100, text.find('針').unwrap())];
        assert!(shown.contains('針') && shown.len() <= 100);
        assert_eq!(compute_excerpt_range("short", 100, 3), 0..5);
        assert_eq!(compute_excerpt_range(&text, 10, 0), 0..9);
    }
}
