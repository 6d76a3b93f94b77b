//! The hint for a search that names a part of an id, which masking hides.

use eyes_mask::Masked;

/// Returns a note if `query`, which matched nothing, contains 8 to 31 hex digits that may be a part of an id.
pub fn suggest_full_id(query: &str) -> Option<Masked> {
    let query = query.replace(r"\b", " ").replace(r"\-", "-");
    let mut words = query.split(|character: char| !character.is_ascii_alphanumeric() && character != '-');
    words
        .any(is_partial_id)
        .then(|| "note: UUIDs and hex ids are masked; ask for a whole one, or its first eight digits alone".into())
}

fn is_partial_id(word: &str) -> bool {
    let is_hex = |group: &&str| group.bytes().all(|byte| byte.is_ascii_hexdigit());
    let digits: String =
        word.split('-').skip_while(|group| group.len() < 8 || !is_hex(group)).take_while(is_hex).collect();
    digits.len() < 32 && digits.contains(|digit: char| digit.is_ascii_alphabetic())
}
