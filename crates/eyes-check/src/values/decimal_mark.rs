//! Infers from the surrounding text whether `1.200` and `1,200` are thousands or fractions.

use super::Cursor;
use super::number::{is_currency_amount, scan_digit_groups};
use super::numerals::parse_scale_word;
use crate::normalize::{is_digit, is_letter, is_unspaced};

/// Fuel prices and exchange rates, which have three decimals, appear near these words.
const RATE_WORDS: [&str; 17] = [
    "l", "liter", "litre", "litro", "gal", "gallon", "kwh", "diesel", "benzin", "petrol", "gasoline", "fuel",
    "unleaded", "л", "rate", "kurs", "курс",
];
const ENGLISH_WORDS: [&str; 9] = ["the", "The", "and", "with", "from", "after", "took", "are", "shall"];

/// What is known of a text's decimal mark from outside it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum DecimalMark {
    #[default]
    Unknown,
    Is(char),
    /// The text is a scrap of a line that is checked as well, so it rules out neither reading.
    Either,
}

impl DecimalMark {
    /// Returns the mark of figures such as `1.008,40` and `4,90 €`, if they all agree.
    pub fn from_lines<'a>(lines: impl Iterator<Item = &'a str>) -> Self {
        let mut marks = lines.flat_map(|line| {
            let mut at = Cursor::new(line);
            std::iter::from_fn(move || {
                let start = Some(at.take_while(|c| !is_digit(c)).1).filter(|start| start.is_at(is_digit))?;
                at = scan_digit_groups(start);
                Some(infer_mark_from_number(start, at))
            })
            .flatten()
        });
        marks.next().filter(|first| marks.all(|other| other == *first)).map_or(Self::Unknown, Self::Is)
    }

    /// Returns whether the text has a figure such as `1.200`, other than in a timestamp or an address.
    pub fn has_ambiguous_number(text: &str) -> bool {
        text.match_indices(['.', ',']).any(|(at, _)| {
            let before = text[..at].trim_end_matches(is_digit);
            let after = Cursor::new(&text[at + 1..]);
            let fits = after.parse_digits(3, 3).is_some_and(|(_, end)| !end.is_at_separator_and_char(".,", is_digit));
            let runs_on = before.strip_suffix([':', '.']).is_some_and(|lead| lead.ends_with(is_digit));
            fits && (1..=3).contains(&(at - before.len())) && !runs_on
        })
    }
}

fn infer_mark_from_number(start: Cursor<'_>, end: Cursor<'_>) -> Option<char> {
    let text = start.slice_to_cursor(end);
    let (whole, cents) = text.rsplit_once(['.', ',']).filter(|(_, cents)| cents.len() == 2)?;
    let (mark, grouping) = if text[..text.len() - cents.len()].ends_with('.') { ('.', ',') } else { (',', '.') };
    let is_grouped = whole.contains(grouping) && whole.split(grouping).skip(1).all(|group| group.len() == 3);
    (!whole.contains(mark) && (is_grouped || is_currency_amount(start, end))).then_some(mark)
}

/// Returns the decimal mark for the figure from `at` to `end`. Other figures count most, then that it is money, then
/// the language.
pub fn resolve_decimal_mark(at: Cursor<'_>, end: Cursor<'_>) -> Option<char> {
    let before = at.get_preceding_text();
    let after = at.get_remaining_text();
    let near = [
        &before[before.floor_char_boundary(before.len().saturating_sub(80))..],
        &after[..after.floor_char_boundary(80)],
    ];
    let has_both = |group: u8, point: u8| {
        let fits =
            |six: &[u8]| six[0] == group && six[4] == point && [1, 2, 3, 5].iter().all(|&at| six[at].is_ascii_digit());
        near.iter().any(|text| text.as_bytes().windows(6).any(fits))
    };
    match at.decimal_mark {
        DecimalMark::Either => return None,
        _ if has_both(b'.', b',') => return Some(','),
        _ if has_both(b',', b'.') => return Some('.'),
        DecimalMark::Is(mark) => return Some(mark),
        DecimalMark::Unknown => {}
    }
    let is_point_language =
        near.iter().any(|text| text.contains(is_unspaced) || text.split(' ').any(|word| ENGLISH_WORDS.contains(&word)));
    // English never groups dollars or pounds with a point.
    let is_english_price = is_point_language && before.ends_with(['$', '£']);
    let is_rate = || {
        let mut words = near.iter().flat_map(|text| text.split(|c| !is_letter(c) && c != '\''));
        words.any(|word| RATE_WORDS.iter().any(|rate| rate.eq_ignore_ascii_case(word)))
    };
    if is_currency_amount(at, end) && !is_english_price && parse_scale_word(end.skip_spaces()).is_none() && !is_rate() {
        return Some(if at.slice_to_cursor(end).contains('.') { ',' } else { '.' });
    }
    is_point_language.then_some('.')
}
