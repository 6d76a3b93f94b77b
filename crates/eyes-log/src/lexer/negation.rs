//! Recognizes a word such as `error` that is negated or counted as zero.

use std::ops::Range;

const NEGATIONS: [&str; 7] = ["no", "not", "non", "without", "zero", "never", "nor"];
/// Words that may occur between a negation and the word that it negates.
const MODIFIERS: [&str; 16] = [
    "a", "an", "any", "new", "more", "further", "other", "such", "or", "single", "longer", "fatal", "critical",
    "severe", "error", "warning",
];
/// Words after which a zero is a count and not an index.
const COUNT_INTRODUCERS: [&str; 7] = ["with", "and", "found", "had", "has", "generated", "reported"];
const EMPTY_VALUES: [&str; 8] = ["0", "none", "null", "nil", "<nil>", "false", "no", "success"];

/// Whether the word of `line` at `word` is negated (`no error`, `non-fatal`), counted as zero (`0 Error(s)`), or a key
/// with an empty value (`error: none`).
pub(crate) fn is_negated(line: &str, word: Range<usize>) -> bool {
    let before = &line[..word.start];
    let after = &line[word.end..];
    // `ERROR: 0` after a timestamp has a level, but `Error: 0` is a count.
    let is_uppercase_label =
        !line[word.clone()].contains(char::is_lowercase) && !before.trim_end().ends_with([',', ';']);
    is_negated_by_prefix(line, word) || !is_uppercase_label && precedes_empty_value(after)
}

/// As [`is_negated`], but only by the text before the word.
pub(crate) fn is_negated_by_prefix(line: &str, word: Range<usize>) -> bool {
    let before = &line[..word.start];
    follows_negation(before) || follows_zero_count(before, &line[word.end..])
}

fn is_one_of(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
}

fn follows_negation(before: &str) -> bool {
    let Some(before) = before.strip_suffix([' ', '-']) else { return false };
    let mut words = before.rsplit([' ', '(', '"', '\t']).take(4);
    words.find(|word| !is_one_of(word, &MODIFIERS)).is_some_and(|word| is_one_of(word, &NEGATIONS))
}

fn follows_zero_count(before: &str, after: &str) -> bool {
    let Some(prefix) =
        before.strip_suffix("0 ").filter(|prefix| prefix.is_empty() || prefix.ends_with([' ', '(', '\t']))
    else {
        return false;
    };
    let prefix = prefix.trim_end();
    let ends_clause =
        after.is_empty() || after.starts_with(['(', ',', '.', ')', ';', '\r', '\n']) || after.starts_with(" and ");
    // In `thread 0 ERROR ...` and `disk 0 error: ...` the zero is an index.
    let starts_clause = prefix.ends_with([',', ';', ':', '('])
        || prefix.rsplit(' ').next().is_some_and(|word| is_one_of(word, &COUNT_INTRODUCERS));
    ends_clause || starts_clause && !after.starts_with(':')
}

fn precedes_empty_value(after: &str) -> bool {
    let after = after.strip_prefix("(s)").unwrap_or(after);
    let noun = [" count", " Count", " code", " Code", " rate"].iter().find_map(|noun| after.strip_prefix(noun));
    let Some(value) = noun.unwrap_or(after).trim_start().strip_prefix([':', '=']).or(noun) else {
        return after.starts_with(" free");
    };
    let value = value.trim_start();
    let (word, rest) = value.split_at(value.find([' ', ',', ';', ')', ']', '|', '\r']).unwrap_or(value.len()));
    let next_word = rest.strip_prefix(' ').and_then(|rest| rest.split_whitespace().next());
    let ends_clause = next_word.is_none_or(|next| next.contains([':', '=', '|']));
    is_one_of(word.trim_end_matches(['.', '%']), &EMPTY_VALUES) && ends_clause
}
