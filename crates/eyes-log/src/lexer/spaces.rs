//! No-break spaces, which replace the spaces of a log that was copied from a web page, a chat or a word processor.

pub(crate) const NO_BREAK_SPACE: char = '\u{a0}';

/// Whether at least a third of the spaces in `sample` are no-break spaces, other than those between groups of digits.
pub(crate) fn uses_no_break_spaces(sample: &str) -> bool {
    let count =
        sample.match_indices(NO_BREAK_SPACE).filter(|(offset, _)| !separates_digit_groups(sample, *offset)).count();
    count > 0 && count * 2 >= memchr::memchr_iter(b' ', sample.as_bytes()).count()
}

/// Returns `text` with spaces for its no-break spaces, if it has any other than between groups of digits.
pub(crate) fn replace_word_separators(text: &str) -> Option<String> {
    // The first byte of the encoding rejects nearly every text at the speed of `memchr`.
    memchr::memchr(0xC2, text.as_bytes())?;
    let characters = text.char_indices().map(|(offset, character)| {
        if character == NO_BREAK_SPACE && !separates_digit_groups(text, offset) { ' ' } else { character }
    });
    text.contains(NO_BREAK_SPACE).then(|| characters.collect::<String>()).filter(|replaced| replaced.len() < text.len())
}

/// Whether the no-break space at `offset` is like the one in `1 500`.
fn separates_digit_groups(text: &str, offset: usize) -> bool {
    let following = &text.as_bytes()[offset + NO_BREAK_SPACE.len_utf8()..];
    text[..offset].ends_with(|character: char| character.is_ascii_digit())
        && following.iter().take(4).take_while(|byte| byte.is_ascii_digit()).count() == 3
}
