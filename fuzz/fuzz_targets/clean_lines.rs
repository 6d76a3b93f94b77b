//! The assertions that the document targets share.

use eyes_formats::{Limits, Options, decode};

/// Asserts that `bytes` is either refused, or decodes to complete lines without control characters.
pub fn assert_decodes_to_valid_lines(bytes: &[u8]) {
    let limits = Limits { max_unpacked_bytes: 1 << 24, max_text_bytes: 1 << 20, ..Limits::default() };
    if let Ok(document) = decode(bytes, &Options { limits, ..Options::default() }) {
        assert!(document.text.ends_with('\n'));
        assert!(!document.text.contains(|character: char| character.is_control() && !matches!(character, '\n' | '\t')));
    }
}
