//! Joins words that are hyphenated across lines, so that searches match them.
//!
//! Whether a hyphen is soft (`compi-ler`) or part of the word (`third-party`) is inferred from other occurrences of the
//! word and its halves. If that is inconclusive, the hyphen is kept.

use foldhash::HashMap;

use super::page::PageText;
use crate::layout::Line;

/// How often a form occurs outside the breaks.
type Counts = HashMap<String, i32>;

/// Joins each pair of lines that splits a word.
pub fn join_hyphenated_words(pages: &mut [PageText]) {
    let breaks = || {
        pages.iter().flat_map(|page| page.lines.windows(2)).filter_map(|pair| split_hyphenated_word(&pair[0], &pair[1]))
    };
    let mut counts = Counts::default();
    for (head, tail) in breaks() {
        for form in [format!("{head}{tail}"), format!("{head}-{tail}"), head.to_owned()] {
            counts.entry(form).or_default();
        }
        *counts.entry(tail.into()).or_default() -= 1;
    }
    if counts.is_empty() {
        return;
    }

    for line in pages.iter().flat_map(|page| &page.lines) {
        for word in line.text.split(|c: char| !c.is_alphabetic() && c != '-').filter(|word| word.len() > 1) {
            if let Some(count) = counts.get_mut(word) {
                *count += 1;
            }
        }
    }
    let occurs = |form: &str| counts.get(form).is_some_and(|count| *count > 0);
    let proven = breaks().filter(|(head, tail)| occurs(&format!("{head}{tail}"))).count();
    let is_hyphenated = proven * 5 > breaks().count();
    let is_soft_hyphen = |head: &str, tail: &str| {
        let is_compound = occurs(&format!("{head}-{tail}")) || head.len() > 3 && occurs(head) && occurs(tail);
        occurs(&format!("{head}{tail}")) || is_hyphenated && !is_compound && !head.contains('-') && !tail.contains('-')
    };

    for page in pages {
        page.lines.dedup_by(|next, line| {
            let Some((head, tail)) = split_hyphenated_word(line, next) else { return false };
            if is_soft_hyphen(head, tail) {
                line.text.pop();
            }
            line.text.push_str(&next.text);
            true
        });
    }
}

/// The two parts of a word that ends `line` and starts `next`. Addresses, paths and codes are not words.
fn split_hyphenated_word<'l>(line: &'l Line, next: &'l Line) -> Option<(&'l str, &'l str)> {
    let head = trim_punctuation(
        line.text.strip_suffix('-').filter(|text| text.ends_with(char::is_alphabetic))?.rsplit(' ').next()?,
    );
    let tail = trim_punctuation(next.text.split(' ').next().filter(|word| word.starts_with(char::is_lowercase))?);
    let is_same_paragraph = line.size > 0.0 && (line.size - next.size).abs() < 0.15 * line.size;
    (is_same_paragraph && is_word(head) && is_word(tail)).then_some((head, tail))
}

fn trim_punctuation(word: &str) -> &str {
    word.trim_matches(|c: char| !c.is_alphanumeric() && c != '-')
}

fn is_word(half: &str) -> bool {
    half.chars().all(|c| c.is_alphabetic() || matches!(c, '-' | '’' | '\''))
}
