//! Statements that reuse the wording of their source but change its meaning.
//!
//! A paraphrase cannot be judged without a model. So each check here reports only a contradiction: the source has
//! the same neighbouring words with another name, number, label or polarity.

use crate::normalize::{is_digit, is_word, normalize_text};
use crate::values::is_calendar_word;

pub(crate) const NEGATIONS: [&str; 8] = ["not", "no", "never", "nicht", "kein", "keine", "pas", "не"];
/// Words that a letter or a Roman numeral follows as an identifier.
const LABELS: &str = "annex appendix article attachment book category chapter class clause exhibit grade group level \
    option part phase plan schedule section series stage step tier title type volume zone anlage artikel teil статья \
    приложение раздел глава";
/// Words that a person's name follows.
const NAME_INTRODUCERS: [&str; 9] = ["mr", "mrs", "ms", "dr", "prof", "by", "herr", "frau", "mme"];
/// Words that are capitalised only because they start a sentence.
const SENTENCE_OPENERS: &str = "the this that these those each every any all both and but for from with when then after \
    before only also however der die das";
const ROMAN_NUMERALS: &str = "I II III IV V VI VII VIII IX X XI XII XIII XIV XV XVI XVII XVIII XIX XX";
/// Larger numbers in words are values, and are checked as such.
const SMALL_NUMBERS: [&str; 3] = ["one", "two", "three"];
/// Bounds the work for one statement.
const MAX_TOKENS: usize = 2000;

struct Token {
    text: String,
    /// In lower case, with a small number in digits.
    key: String,
}

impl Token {
    fn is_capitalised(&self) -> bool {
        let mut characters = self.text.chars();
        characters.next().is_some_and(char::is_uppercase) && self.text.len() >= 3 && characters.all(char::is_lowercase)
    }

    /// Returns the identifier that this token is after a label: a number, a Roman numeral's value or a capital letter.
    fn to_identifier(&self) -> Option<String> {
        let roman = ROMAN_NUMERALS.split(' ').position(|numeral| numeral == self.text);
        let is_letter = self.text.chars().count() == 1 && self.text.starts_with(char::is_uppercase);
        roman.map(|index| (index + 1).to_string()).or_else(|| (is_letter || self.is_number()).then(|| self.key.clone()))
    }

    fn is_number(&self) -> bool {
        self.key.chars().all(is_digit)
    }

    fn is_in_list(&self, words: &str) -> bool {
        words.split_whitespace().any(|word| word == self.key)
    }
}

fn tokenize_text(text: &str) -> Vec<Token> {
    let text = normalize_text(text).replace("n't", " not");
    let words = text.split(|c| !is_word(c) && !".:-/_".contains(c)).map(|word| word.trim_matches(|c| !is_word(c)));
    let tokens = words.filter(|word| !word.is_empty()).take(MAX_TOKENS).map(|word| {
        let key = word.to_lowercase();
        let number = SMALL_NUMBERS.iter().position(|number| *number == key);
        Token { text: word.into(), key: number.map_or(key, |index| (index + 1).to_string()) }
    });
    tokens.collect()
}

fn has_pair(tokens: &[Token], first: &Token, second: &Token) -> bool {
    tokens.array_windows().any(|[left, right]| left.key == first.key && right.key == second.key)
}

/// Describes the first part of `claim` that `source` contradicts, for a message of the form "... not in L3".
pub(crate) fn find_contradiction(claim: &str, source: &str) -> Option<String> {
    // A lead-in such as `**Payment Deadline:**` is the draft's own wording.
    let statement = claim.split_once(":** ").or_else(|| claim.split_once("**: ")).map_or(claim, |(_, rest)| rest);
    let claim = tokenize_text(statement);
    let source = tokenize_text(source);
    let checks =
        [find_changed_negation, find_changed_label, find_changed_count, find_changed_name, find_swapped_values];
    checks.iter().find_map(|check| check(&claim, &source))
}

fn is_negation(token: &Token) -> bool {
    NEGATIONS.contains(&token.key.as_str())
}

/// Finds `is refundable` for `is not refundable`, and the reverse.
fn find_changed_negation(claim: &[Token], source: &[Token]) -> Option<String> {
    let find_dropped = |negated: &[Token], affirmed: &[Token]| {
        negated.array_windows().position(|[left, middle, right]| {
            is_negation(middle) && has_pair(affirmed, left, right) && !has_pair(negated, left, right)
        })
    };
    match (claim.iter().any(is_negation), source.iter().any(is_negation)) {
        (false, true) => {
            find_dropped(source, claim).map(|at| format!("wording \"{} {}\"", source[at].text, source[at + 2].text))
        }
        (true, false) => {
            find_dropped(claim, source).map(|at| format!("wording \"{} {}\"", claim[at + 1].text, claim[at + 2].text))
        }
        _ => None,
    }
}

/// Finds `Annex B` for `Annex C`, and `Article IV` for `Article 6`.
fn find_changed_label(claim: &[Token], source: &[Token]) -> Option<String> {
    claim.array_windows().find_map(|[label, id]| {
        let claimed = id.to_identifier().filter(|_| !id.is_number() && label.is_in_list(LABELS))?;
        let labelled = source.array_windows().filter(|[other, _]| other.key == label.key);
        let is_other = labelled.filter_map(|[_, id]| id.to_identifier()).any(|known| known != claimed);
        let is_absent = source.iter().all(|token| token.to_identifier().as_ref() != Some(&claimed));
        (is_other && is_absent).then(|| format!("name {} {}", label.text, id.text))
    })
}

/// Finds `three retries` for `5 retries`.
fn find_changed_count(claim: &[Token], source: &[Token]) -> Option<String> {
    claim.array_windows().find_map(|[count, noun]| {
        let is_word = count.is_number() && !count.text.starts_with(is_digit) && noun.key.len() > 3;
        let is_changed = is_word
            && source.iter().all(|token| token.key != count.key)
            && source.array_windows().any(|[other, other_noun]| other.is_number() && other_noun.key == noun.key);
        is_changed.then(|| format!("number {}", count.text))
    })
}

/// Finds `Jane Smith` for `John Smith`, and `by Alice` for `by Bob`.
fn find_changed_name(claim: &[Token], source: &[Token]) -> Option<String> {
    let is_changed = |name: &Token, other: &Token| is_unmatched_name(name, source) && is_unmatched_name(other, claim);
    claim.array_windows().find_map(|[left, right]| {
        let is_introducer = left.is_capitalised() && !left.is_in_list(SENTENCE_OPENERS)
            || NAME_INTRODUCERS.contains(&left.key.as_str());
        let name = source.array_windows().find_map(|[other_left, other_right]| {
            if is_introducer && other_left.key == left.key && is_changed(right, other_right) {
                return Some(right);
            }
            (right.is_capitalised() && other_right.text == right.text && is_changed(left, other_left)).then_some(left)
        })?;
        Some(format!("name {}", name.text))
    })
}

/// Returns whether `token` could be a name, and `others` lack it even with another inflection.
fn is_unmatched_name(token: &Token, others: &[Token]) -> bool {
    let stem = token
        .key
        .char_indices()
        .nth_back(1)
        .filter(|_| !token.key.is_ascii())
        .map_or(&*token.key, |(end, _)| &token.key[..end]);
    token.is_capitalised()
        && !token.is_in_list(SENTENCE_OPENERS)
        && !NAME_INTRODUCERS.contains(&token.key.as_str())
        && !is_calendar_word(&token.key)
        && others.iter().all(|other| !other.key.contains(stem))
}

/// Finds `from 10 to 20` for `from 20 to 10`: two values that have each other's preceding word.
fn find_swapped_values(claim: &[Token], source: &[Token]) -> Option<String> {
    let is_moved = |[label, value]: &&[Token; 2]| {
        (value.key.contains(is_digit) || label.is_in_list("from to"))
            && !label.key.contains(is_digit)
            && !label.is_in_list("and or")
            && !has_pair(source, label, value)
    };
    let moved: Vec<_> = claim.array_windows().filter(is_moved).take(16).collect();
    moved.iter().find_map(|[label, value]| {
        let is_swapped = |[other_label, other_value]: &&[Token; 2]| {
            has_pair(source, label, other_value) && has_pair(source, other_label, value)
        };
        moved.iter().any(is_swapped).then(|| format!("wording \"{} {}\"", label.text, value.text))
    })
}
