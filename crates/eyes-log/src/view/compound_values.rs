//! Compound values, such as `DeleteBucket`, which a search for the whole words "deleted" and "bucket" would miss.

use std::ops::Range;

const MAX_VALUE_BYTES: usize = 64;
const MIN_STEM_BYTES: usize = 3;

/// Returns the common start of `delete`, `deleted` and `deletions`. `word` must be in lower case.
pub(super) fn strip_suffix(word: &str) -> &str {
    ["ions", "ion", "ing", "ed", "es", "e", "s"]
        .into_iter()
        .find_map(|suffix| word.strip_suffix(suffix).filter(|stem| stem.len() >= MIN_STEM_BYTES))
        .unwrap_or(word)
}

pub(super) fn is_compound(name: &str) -> bool {
    split_compound_name(name).nth(1).is_some()
}

/// Returns how many of `stems` are the stem of a part of `value`.
pub(super) fn count_matching_stems(value: &str, stems: &[String]) -> usize {
    let parts: Vec<String> = split_compound_name(value).map(str::to_ascii_lowercase).collect();
    stems.iter().filter(|stem| parts.iter().any(|part| strip_suffix(part) == *stem)).count()
}

/// Splits `DeleteBucket` or `Delete_Bucket` into `Delete` and `Bucket`.
fn split_compound_name(name: &str) -> impl Iterator<Item = &str> {
    let parts = name.as_bytes().chunk_by(|a, b| !(a.is_ascii_lowercase() && b.is_ascii_uppercase()));
    parts.filter_map(|part| str::from_utf8(part).ok()).flat_map(|part| part.split('_'))
}

/// Returns the range of the name around byte `offset` of `text`, if that name is the entire value of a key.
pub(super) fn find_keyed_name(text: &str, offset: usize) -> Option<Range<usize>> {
    let (before, after) = text.as_bytes().split_at(offset);
    let start = offset - count_name_bytes(before.iter().rev());
    let end = offset + count_name_bytes(after.iter());
    let is_value = match (&text.as_bytes()[..start], &text.as_bytes()[end..]) {
        ([.., b':' | b'=', b'"'] | [.., b':', b' ', b'"'], [b'"', ..])
        | ([.., b':', b'\\', b'"'], [b'\\', b'"', ..]) => true,
        ([.., b'='], [] | [b' ' | b',' | b'\n', ..]) => is_compound(&text[start..end]),
        _ => false,
    };
    is_value.then_some(start..end)
}

fn count_name_bytes<'a>(bytes: impl Iterator<Item = &'a u8>) -> usize {
    bytes.take(MAX_VALUE_BYTES).take_while(|byte| byte.is_ascii_alphabetic() || **byte == b'_').count()
}
