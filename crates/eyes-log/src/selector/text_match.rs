//! Text predicates: substrings for `has`, wildcards for `=`, and the order of versions and numbered names.

use std::cmp::Ordering;
use std::net::Ipv4Addr;
use std::ops::Range;

use aho_corasick::AhoCorasick;

use crate::field::quantity::split_digits;
use crate::field::version::{compare_versions, split_non_digits};
use crate::lexer::escapes::decode_json_string;

/// The fixed text of the masks. It is not part of the record.
const MASK_LABELS: [&str; 4] = ["[token]", "[key]", "[uuid:", "[id:"];

/// Searches for any of several texts in one pass.
#[derive(Debug)]
pub(super) struct TextSearch(AhoCorasick);

impl TextSearch {
    pub fn new(needles: &[&str]) -> Self {
        Self(AhoCorasick::new(needles).expect("a selector is far shorter than the automaton's size limit"))
    }

    /// Returns whether `text` contains one of the needles, as written or with its escapes decoded.
    pub fn matches_any_needle(&self, text: &str) -> bool {
        self.has_match(text) || text.contains('\\') && self.has_match(&decode_json_string(text))
    }

    fn has_match(&self, text: &str) -> bool {
        self.0.find_overlapping_iter(text).any(|found| is_valid_match(text, found.range()))
    }
}

/// Returns whether `text` contains `needle`. `10.0.0.1` is not found in `10.0.0.15`, nor `token` in `[token]`.
pub(crate) fn contains_text(text: &str, needle: &str) -> bool {
    text.match_indices(needle).any(|(start, _)| is_valid_match(text, start..start + needle.len()))
}

fn is_valid_match(text: &str, range: Range<usize>) -> bool {
    let needle = &text[range.clone()];
    let mut numbers = needle.split(|c: char| !c.is_ascii_digit() && c != '.');
    let continues_address = text[..range.start].ends_with(|c: char| c.is_ascii_digit())
        && is_address(numbers.clone().next())
        || text[range.end..].starts_with(|c: char| c.is_ascii_digit()) && is_address(numbers.next_back());
    let is_in_mask_label = (range.start.saturating_sub(6)..range.start).any(|start| {
        let rest = &text.as_bytes()[start..];
        MASK_LABELS.iter().any(|label| {
            range.end <= start + label.len()
                && rest.get(..label.len()).is_some_and(|own| own.eq_ignore_ascii_case(label.as_bytes()))
        })
    });
    !continues_address && !is_in_mask_label
}

fn is_address(word: Option<&str>) -> bool {
    word.is_some_and(|word| word.parse::<Ipv4Addr>().is_ok())
}

/// Returns `value` and the shorter forms that equal it: without a final full stop, and without angle brackets.
pub(super) fn list_equivalent_forms(value: &str) -> impl Iterator<Item = &str> {
    let in_brackets = value.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
    [Some(value), value.strip_suffix('.'), in_brackets].into_iter().flatten()
}

/// Returns whether `value` equals `pattern`, both in upper case. `*` is any text, and an id's start matches its tag.
pub(super) fn matches_pattern(value: &str, pattern: &str) -> bool {
    list_equivalent_forms(value).any(|value| {
        let tag = value.strip_prefix("[UUID:").or(value.strip_prefix("[ID:"));
        value == pattern
            || pattern.len() >= 8 && tag.is_some_and(|tag| tag.starts_with(pattern))
            || matches_wildcards(value, pattern)
    })
}

fn matches_wildcards(value: &str, pattern: &str) -> bool {
    let Some((prefix, rest)) = pattern.split_once('*') else { return false };
    let (infixes, suffix) = rest.rsplit_once('*').unwrap_or(("", rest));
    let middle = value.strip_prefix(prefix).and_then(|rest| rest.strip_suffix(suffix));
    middle
        .and_then(|middle| infixes.split('*').try_fold(middle, |rest, infix| Some(rest.split_once(infix)?.1)))
        .is_some()
}

/// Orders two upper-case texts of the same form by their numbers: versions, addresses, `NODE-200`, `2.5RPS`.
/// Returns `None` if the text around the first number differs.
pub(super) fn compare_numbered_operand(value: &str, operand: &str) -> Option<Ordering> {
    let number_length = operand.trim_end_matches(|c: char| !c.is_ascii_digit()).len();
    if let (Ok(number), suffix @ [_, ..]) =
        (operand[..number_length].parse::<f64>(), &operand.as_bytes()[number_length..])
    {
        let own = value.strip_suffix(str::from_utf8(suffix).ok()?)?;
        return own.trim_end().parse::<f64>().ok()?.partial_cmp(&number);
    }
    let (own_prefix, own) = split_non_digits(value);
    let (other_prefix, other) = split_non_digits(operand);
    let own_separator = split_non_digits(split_digits(own).1).0;
    let other_separator = split_non_digits(split_digits(other).1).0;
    let has_same_form = own_prefix.trim_start_matches('V') == other_prefix.trim_start_matches('V')
        && (own_separator == other_separator || [own_separator, other_separator].concat() == ".");
    (has_same_form && !own.is_empty()).then(|| compare_versions(own, other))
}

/// Orders texts alphabetically, with runs of digits as numbers.
pub(super) fn compare_in_natural_order(left: &str, right: &str) -> Ordering {
    split_runs(left).cmp(split_runs(right))
}

fn split_runs(text: &str) -> impl Iterator<Item = (usize, &[u8])> {
    let runs = text.as_bytes().chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { usize::MAX }, run))
}
