//! Versions, and other texts that are ordered by the numbers in them.

use std::cmp::Ordering;
use std::net::Ipv4Addr;

use crate::field::quantity::split_digits;

const PRERELEASE_TAGS: [&str; 6] = ["alpha", "beta", "rc", "pre", "dev", "snapshot"];

/// Returns whether `text` is a version and cannot be a number: `1.10.2`, `v2.1`, `3.0.0-rc1`.
pub fn is_version(text: &str) -> bool {
    let unprefixed = text.trim_start_matches(['v', 'V']);
    let numbers = unprefixed.split(|c: char| !c.is_ascii_digit() && c != '.').next().unwrap_or_default();
    let min_part_count = if unprefixed.len() < text.len() { 2 } else { 3 };
    numbers.split('.').take_while(|part| !part.is_empty()).count() >= min_part_count
        && numbers.parse::<Ipv4Addr>().is_err()
}

/// Orders two texts by each of their numbers in turn, ignoring what precedes the first. `2.0` equals `2.0.0`.
pub fn compare_versions(left: &str, right: &str) -> Ordering {
    let mut left = split_non_digits(left).1;
    let mut right = split_non_digits(right).1;
    while !left.is_empty() || !right.is_empty() {
        let (left_digits, left_rest) = split_digits(left);
        let (right_digits, right_rest) = split_digits(right);
        let (left_separator, left_rest) = split_non_digits(left_rest);
        let (right_separator, right_rest) = split_non_digits(right_rest);
        let order = rank_number(left_digits)
            .cmp(&rank_number(right_digits))
            .then_with(|| rank_separator(left_separator).cmp(&rank_separator(right_separator)));
        if order.is_ne() {
            return order;
        }
        left = left_rest;
        right = right_rest;
    }
    Ordering::Equal
}

/// Returns a key that orders integers of any length.
fn rank_number(digits: &str) -> (usize, &str) {
    let significant = digits.trim_start_matches('0');
    (significant.len(), significant)
}

/// Sorts a pre-release (`-rc`) before the end of a version, and that like a further `.0`.
fn rank_separator(separator: &str) -> (bool, &str) {
    let word = separator.trim_start_matches(['-', '.', '~']);
    let is_prerelease =
        PRERELEASE_TAGS.iter().any(|tag| word.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag)));
    (!is_prerelease, separator.trim_matches('.'))
}

pub(crate) fn split_non_digits(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| c.is_ascii_digit()).unwrap_or(text.len()))
}
