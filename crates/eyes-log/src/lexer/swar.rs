//! Byte searches that compare eight bytes at a time in a `u64`.
//!
//! A key, a cell or a word ends within a few bytes. These searches are inlined, and finish before a call of `memchr`
//! has been dispatched.

const WORD_BYTES: usize = 8;
const LOW_BITS: u64 = u64::from_ne_bytes([0x7F; WORD_BYTES]);
/// The bit that marks a byte of a word.
pub(crate) const HIGH_BITS: u64 = !LOW_BITS;

/// Returns a word in which every byte is `byte`.
#[inline(always)]
pub(crate) fn broadcast_byte(byte: u8) -> u64 {
    u64::from_ne_bytes([byte; WORD_BYTES])
}

/// Marks the bytes of `word` that equal one of `needles`.
#[inline(always)]
pub(crate) fn mark_bytes<const N: usize>(word: u64, needles: [u8; N]) -> u64 {
    needles.into_iter().fold(0, |marks, needle| {
        let difference = word ^ broadcast_byte(needle);
        marks | !(((difference & LOW_BITS) + LOW_BITS) | difference | LOW_BITS)
    })
}

/// Returns the eight bytes at `offset`, padded with zeros after the end of `bytes`.
#[inline(always)]
pub(crate) fn load_word(bytes: &[u8], offset: usize) -> u64 {
    let rest = bytes.get(offset..).unwrap_or_default();
    match (rest.first_chunk(), bytes.last_chunk()) {
        (Some(chunk), _) => u64::from_le_bytes(*chunk),
        (None, Some(chunk)) => u64::from_le_bytes(*chunk).unbounded_shr(8 * (WORD_BYTES - rest.len()) as u32),
        (None, None) => rest.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte)),
    }
}

/// Returns the first offset in `start..end` that is marked. `mark_word` marks the eight bytes at an offset.
#[inline(always)]
pub(crate) fn find_marked_byte(start: usize, end: usize, mark_word: impl Fn(usize) -> u64) -> Option<usize> {
    let mut offset = start;
    while offset < end {
        let marks = mark_word(offset);
        if marks != 0 {
            return Some(offset + marks.trailing_zeros() as usize / 8).filter(|found| *found < end);
        }
        offset += WORD_BYTES;
    }
    None
}

/// Returns the offset of the first of `needles` at or after `start`.
#[inline(always)]
pub(crate) fn find_byte<const N: usize>(bytes: &[u8], start: usize, needles: [u8; N]) -> Option<usize> {
    find_marked_byte(start, bytes.len(), |offset| mark_bytes(load_word(bytes, offset), needles))
}

#[cfg(test)]
mod tests {
    use super::find_byte;

    #[test]
    fn matches_linear_search_at_every_start_and_length() {
        let text = "ab,é-\u{ac}\0cd\"efghijklmnop,+q\"".as_bytes();
        for length in 0..=text.len() {
            for start in 0..length + 3 {
                let expected = (start..length).find(|&offset| matches!(text[offset], b',' | b'"' | 0));
                assert_eq!(find_byte(&text[..length], start, [b',', b'"', 0]), expected, "{start}..{length}");
            }
        }
    }
}
