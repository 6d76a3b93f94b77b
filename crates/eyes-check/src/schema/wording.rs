//! Whether a quote holds a value that is text.

use crate::Status;
use crate::contradiction::NEGATIONS;
use crate::normalize::{is_digit, is_letter, is_unspaced, normalize_text};
use crate::quote::{contains_phrase, normalize_quote_text};
use crate::values::{Evidence, extract_values};

/// From this many digits, a string is a code such as an IBAN or a phone number, whose grouping is free.
const LONG_CODE: usize = 9;
const LAST_LATIN: char = '\u{24f}';

/// Checks that `text` contains `claim`. If `is_temporal`, only its dates and times are compared, and not its words.
pub(super) fn check_string_value(claim: &str, is_temporal: bool, text: &str, evidence: &Evidence) -> Status {
    if claim == text {
        return Status::Ok;
    }
    if !claim.contains(char::is_alphanumeric) {
        return if has_symbol(text, claim.trim()) { Status::Ok } else { Status::ValueNotInQuote };
    }
    let values = extract_values(claim);
    // `non-refundable` does not hold `refundable`.
    let text = &text.replace("non-", "non").replace("Non-", "Non");
    let is_held = if !values.iter().all(|value| evidence.supports_value(value)) {
        !is_temporal && has_code(text, claim)
    } else if is_temporal {
        return Status::Ok;
    } else if differs_in_sign(text, claim) {
        false
    } else if contains_phrase(text, claim) {
        return Status::Ok;
    } else {
        let words = values.iter().fold(normalize_text(claim).into_owned(), |rest, value| {
            if value.is_name() { rest } else { rest.replacen(&value.text, " ", 1) }
        });
        !drops_leading_zeros(text, claim) && !drops_negation(text, claim) && has_words(text, &words)
    };
    if is_held { Status::Close } else { Status::ValueNotInQuote }
}

/// Returns whether `text` contains `symbol`. `€` may adjoin a number, but punctuation must be a separate word.
fn has_symbol(text: &str, symbol: &str) -> bool {
    let text = normalize_text(text);
    let symbol = normalize_text(symbol);
    let is_punctuation = symbol.chars().all(|c| "-—.,:;/_*'\"()".contains(c));
    if is_punctuation {
        text.split(|c: char| c.is_whitespace() || c == '|').any(|word| word == symbol)
    } else {
        text.contains(&*symbol)
    }
}

/// Returns whether `claim` lacks leading zeros that `text` has: `123456` for `00123456`.
fn drops_leading_zeros(text: &str, claim: &str) -> bool {
    let text = normalize_text(text);
    let claim = normalize_text(claim);
    let known = || text.split(|c| !is_digit(c));
    claim.split(|c| !is_digit(c)).filter(|digits| digits.len() > 2).any(|digits| {
        known().all(|other| other != digits) && known().any(|other| other.trim_start_matches('0') == digits)
    })
}

/// Returns whether `claim` lacks a negation that `text` has: `is refundable` for `is not refundable`.
fn drops_negation(text: &str, claim: &str) -> bool {
    fn split_words(text: &str) -> Vec<&str> {
        text.split(|c| !is_letter(c)).filter(|word| !word.is_empty()).collect()
    }
    let text = text.to_lowercase();
    let claim = claim.to_lowercase();
    let claimed = split_words(&claim);
    split_words(&text)
        .windows(3)
        .any(|three| NEGATIONS.contains(&three[1]) && claimed.windows(2).any(|two| two == [three[0], three[2]]))
}

fn has_code(text: &str, claim: &str) -> bool {
    let bare = |text: &str| normalize_quote_text(text).replace(['(', ')', '-'], "");
    let text = bare(text);
    let code = bare(claim);
    let is_whole = |(at, _)| !text[..at].ends_with(is_digit) && !text[at + code.len()..].starts_with(is_digit);
    code.matches(is_digit).count() >= LONG_CODE && !claim.starts_with('-') && text.match_indices(&code).any(is_whole)
}

/// Returns whether a short code differs only in its sign: `AA+` for `AA-`, `C#` for `C++`.
fn differs_in_sign(text: &str, claim: &str) -> bool {
    const SIGNS: [char; 3] = ['+', '-', '#'];
    fn split_words(text: &str) -> impl Iterator<Item = &str> {
        text.split(|c: char| !c.is_alphanumeric() && !SIGNS.contains(&c))
    }
    let text = normalize_text(text);
    let claim = normalize_text(claim);
    split_words(&claim).any(|word| {
        let stem = word.trim_end_matches(SIGNS);
        let mut alike = split_words(&text).filter(|other| other.trim_end_matches(SIGNS) == stem).peekable();
        let is_grade = (1..=3).contains(&stem.len()) && stem.chars().all(|c| c.is_ascii_uppercase());
        is_grade && alike.peek().is_some() && alike.all(|other| other != word)
    })
}

/// Returns whether each word of `claim` is in `text`, in any order and with any ending: `Иванов` in `Иванова`.
fn has_words(text: &str, claim: &str) -> bool {
    let text = normalize_text(text).to_lowercase();
    let known: Vec<&str> = text.split(|c| !is_letter(c)).filter(|word| !word.is_empty()).collect();
    let alike = |word: &str, is_latin_name: bool, other: &str| {
        // `Martins` is another person than `Martin`.
        if is_latin_name && word.len() > other.len() && word.starts_with(other) {
            return false;
        }
        let shared = word.chars().zip(other.chars()).take_while(|(a, b)| a == b).count();
        let longer = word.chars().count().max(other.chars().count());
        // English names differ by their endings (`Johnson`, `Johnston`), so only a plural is the same word.
        if word.is_ascii() {
            word.trim_end_matches('s') == other.trim_end_matches('s')
        } else {
            word == other || (shared >= 3 && shared + 3 >= longer)
        }
    };
    let is_known = |word: &str| {
        let is_latin_name = word.starts_with(|c: char| c.is_uppercase() && c <= LAST_LATIN);
        let word = word.to_lowercase();
        known.iter().any(|other| alike(&word, is_latin_name, other))
    };
    let compact = normalize_quote_text(&text);
    let mut unspaced = claim.split(|c: char| !(is_unspaced(c) && c.is_alphabetic()));
    // An initial may stand for a name, but a value that is one letter must be there.
    let is_one_letter = claim.chars().count() == 1;
    let mut words = claim.split(|c| !is_letter(c)).filter(|word| word.chars().count() > usize::from(!is_one_letter));
    unspaced.all(|run| compact.contains(run)) && words.all(is_known)
}
