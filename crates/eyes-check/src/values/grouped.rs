//! Account, card and phone numbers. Their groups mean nothing alone, so each is one value however it is grouped.

use super::{Cursor, Fact, Match, Value, date};
use crate::normalize::{is_digit, is_word};

const MIN_DIGITS: usize = 9;
const MIN_IBAN_LENGTH: usize = 15;
const MAX_LENGTH: usize = 48;

/// Parses `DE89 3704 0044 0532 0130 00`, `+1 (555) 010-4477`, `030 1234 5678`; not a row of years or `+1 500 000 000`.
pub fn parse_grouped_code(at: Cursor<'_>) -> Match<'_> {
    let is_start = at.is_at(|c| is_digit(c) || c.is_ascii_uppercase());
    if !is_start || at.get_preceding_text().ends_with(|c| is_word(c) || "-.:/,_".contains(c)) {
        return None;
    }
    let (country, next) = at.take_while(|c| c.is_ascii_uppercase());
    let (first, mut end) = next.take_while(is_digit);
    let is_iban = country.len() == 2 && first.len() == 2;
    if !is_iban && !country.is_empty() {
        return None;
    }
    let mut lengths = vec![first.len()];
    while at.slice_to_cursor(end).len() < MAX_LENGTH {
        let start = end.skip_optional_char(")").skip_optional_char(" -").skip_optional_char("(");
        // Some countries name the bank in letters.
        let (group, next) =
            start.take_while(|c| is_digit(c) || (is_iban && lengths.len() == 1 && c.is_ascii_uppercase()));
        if group.is_empty() || next.is_at(is_word) || next.is_at_separator_and_char(".,:", is_digit) {
            break;
        }
        lengths.push(group.len());
        end = next;
    }
    let text = at.slice_to_cursor(end);
    let bare = text.replace(is_gap, "");
    let is_code = if is_iban {
        bare.len() >= MIN_IBAN_LENGTH
    } else {
        let is_phone = (at.get_preceding_text().ends_with('+') && lengths[1..].iter().any(|length| *length != 3))
            || (first.starts_with('0') && first.len() > 1)
            || (lengths == [3, 3, 4] && text.contains('-'));
        bare.len() >= MIN_DIGITS && (is_phone || lengths == [4; 4]) && date::parse_date(at).is_none()
    };
    (is_code && lengths.len() >= 3).then(|| (Value::new("number", [Fact::Code(bare)]), end))
}

fn is_gap(c: char) -> bool {
    c.is_whitespace() || "-()./".contains(c)
}

/// Returns whether `source` has the characters of `code` in a row, and no more of them.
pub fn contains_code(source: &str, code: &str) -> bool {
    // An IBAN is written in fours, so after a full group it may go on.
    let may_continue = !code.starts_with(is_digit) && code.len().is_multiple_of(4);
    source.match_indices(&code[..1]).filter(|(at, _)| !source[..*at].ends_with(is_digit)).any(|(at, _)| {
        let rest = code.chars().try_fold(&source[at..], |rest, c| rest.trim_start_matches(is_gap).strip_prefix(c));
        rest.is_some_and(|rest| !rest.strip_prefix(' ').filter(|_| may_continue).unwrap_or(rest).starts_with(is_digit))
    })
}
