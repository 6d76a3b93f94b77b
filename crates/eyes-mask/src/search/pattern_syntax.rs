//! Inspects and rewrites the source text of a search pattern.

use super::rewrite::{Rewriter, Variant};
use crate::bytes::{get_byte, slice_from};
use crate::finding::find_mask_spans;

/// The number of digits of an id that its tag shows.
const VISIBLE_ID_DIGITS: usize = 8;

/// Chooses the placeholders that `pattern` is able to match.
pub fn configure_rewriter(pattern: &str, ignore_case: bool) -> Rewriter {
    let has_uppercase_class = pattern.contains("A-F") && !pattern.contains("a-f");
    let has_uppercase_prefix = pattern
        .split(|c: char| !matches!(c, '0'..='9' | 'A'..='F'))
        .any(|digits| digits.len() == VISIBLE_ID_DIGITS && digits.contains(|digit: char| digit.is_ascii_uppercase()));
    Rewriter {
        is_uppercase: !ignore_case && (has_uppercase_class || has_uppercase_prefix),
        has_version_digit: pattern.contains('{'),
        keeps_secret_masks: [r"\[token", r"\[key", "[token]", "[key]"].iter().any(|mask| pattern.contains(mask)),
        decodes_quotes: pattern.contains('"') || pattern.contains(r"\\"),
    }
}

/// Replaces each tag in `pattern` by its two placeholders, and escapes each other mask.
pub fn expand_masks(pattern: &str, rewriter: &Rewriter) -> String {
    let mut source = String::new();
    let mut copied = 0;
    for span in find_mask_spans(pattern).filter(|span| !ends_with_escape(&pattern[..span.start])) {
        source.push_str(&pattern[copied..span.start]);
        copied = span.end;
        let mask = &pattern[span];
        if mask.contains(':') {
            source.push_str("(?:");
            rewriter.push_placeholder(mask, Variant::Digits, &mut source);
            source.push('|');
            rewriter.push_placeholder(mask, Variant::Letters, &mut source);
            source.push(')');
        } else {
            source.push_str(&regex::escape(mask));
        }
    }
    source + &pattern[copied..]
}

fn ends_with_escape(pattern: &str) -> bool {
    (pattern.len() - pattern.trim_end_matches('\\').len()) % 2 == 1
}

/// Returns whether `pattern` spells out the start of a tag: `\[uuid`, `\[id:`, `uuid:96abccce`.
pub fn contains_tag_prefix(pattern: &str) -> bool {
    let has_prefix = pattern.match_indices("id:").any(|(at, label)| {
        let digits = slice_from(pattern.as_bytes(), at + label.len(), VISIBLE_ID_DIGITS);
        digits.len() == VISIBLE_ID_DIGITS && digits.iter().all(u8::is_ascii_hexdigit)
    });
    has_prefix || pattern.contains(r"\[uuid") || pattern.contains(r"\[id:")
}

/// Returns `false` only if `pattern` consists of literal words, none of which could be the start of an id.
pub fn can_match_placeholder(pattern: &str) -> bool {
    let is_literal = pattern.replace(".*", " ").chars().all(|c| c.is_alphanumeric() || " |_-:=,/()".contains(c));
    let mut words = pattern.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    !is_literal || words.any(|word| word.len() - word.trim_end_matches(is_hex_digit).len() >= word.len().min(4))
}

fn is_hex_digit(character: char) -> bool {
    character.is_ascii_hexdigit()
}

/// Returns `false` only if `pattern` consists of characters that JSON writers never escape.
pub fn can_match_escape(pattern: &str) -> bool {
    !pattern.replace(".*", " ").chars().all(|c| c.is_ascii_alphanumeric() || " |_-:,()".contains(c))
}

/// Calls `replace` with each run of hex digits and dashes in `pattern`, and substitutes its result if it has one.
///
/// A dash may be escaped in `pattern`, and is not in the argument. The `b` of `\b` is no part of a run.
pub fn replace_hex_runs(pattern: &str, replace: impl Fn(&str) -> Option<String>) -> String {
    let bytes = pattern.as_bytes();
    let mut output = String::new();
    let mut copied = 0;
    let mut at = 0;
    while at < bytes.len() {
        let start = at;
        while matches!(bytes[at..], [b'-' | b'0'..=b'9' | b'a'..=b'f' | b'A'..=b'F', ..] | [b'\\', b'-', ..]) {
            at += 1;
        }
        if at > start
            && let Some(replacement) = replace(&pattern[start..at].replace('\\', ""))
        {
            output.extend([&pattern[copied..start], &replacement]);
            copied = at;
        }
        at += 1 + usize::from(get_byte(bytes, at) == b'\\');
    }
    output + &pattern[copied..]
}
