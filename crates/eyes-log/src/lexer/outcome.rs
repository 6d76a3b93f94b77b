//! Outcomes that no single word expresses: `0 failed`, `E_CONN_REFUSED`, `success=false`, `exit code 2`, `..F.`.

use std::ops::Range;

use crate::lexer::escapes::decode_unicode_escapes;
use crate::lexer::level::{Level, parse_journal_level};
use crate::lexer::lexicon::{Roles, Severity, is_http_status};
use crate::lexer::negation::is_negated_by_prefix;
use crate::lexer::token::Token;

const MAX_OUTCOME_PARTS: usize = 4;

/// Returns the highest severity that the words among `tokens` express.
pub(crate) fn compute_severity(text: &str, tokens: &[Token]) -> Severity {
    (0..tokens.len()).filter_map(|index| classify_token(text, tokens, index)).max().unwrap_or_default()
}

/// Returns the severity of the token at `index`, or `None` if it is a value or is counted as zero.
fn classify_token(text: &str, tokens: &[Token], index: usize) -> Option<Severity> {
    let token = get_word(tokens, index)?;
    let previous = get_word(tokens, index.wrapping_sub(1));
    let severity = Severity::from_word(&decode_unicode_escapes(token.get_text(text)));
    let mut zeros =
        previous.into_iter().chain(get_word(tokens, index + 1)).filter(|neighbor| neighbor.get_text(text) == "0");
    if severity > Severity::Normal
        && zeros.any(|zero| find_zero_count_subject(text.as_bytes(), zero.get_range().start) == Some(token.get_range()))
    {
        return None;
    }
    Some(severity.max(previous.map_or(Severity::Normal, |key| classify_pair(text, key, token))))
}

fn get_word(tokens: &[Token], index: usize) -> Option<Token> {
    tokens.get(index).copied().filter(|token| token.is_word)
}

/// As [`compute_severity`], but a word that is negated or counted as zero (`no error`, `0 Error(s)`) is ignored. Only a
/// negation that is a word token counts, because the result applies to every record with the same words.
pub(crate) fn compute_severity_with_negation(text: &str, tokens: &[Token]) -> Severity {
    let is_negated_token = |index: usize| {
        let follows_word = index.checked_sub(1).is_some_and(|previous| tokens[previous].is_word);
        let token = tokens[index];
        token.is_word
            && follows_word
            && Severity::from_word(token.get_text(text)) > Severity::Normal
            && is_negated_by_prefix(text, token.get_range())
    };
    let tokens: Vec<Token> = (0..tokens.len())
        .map(|index| Token { is_word: tokens[index].is_word && !is_negated_token(index), ..tokens[index] })
        .collect();
    compute_severity(text, &tokens)
}

/// Returns the severity that `word` has only as the value of `key`.
fn classify_pair(text: &str, key: Token, word: Token) -> Severity {
    match word.get_text(text).as_bytes() {
        b"false" | b"False" if Roles::from_word(key.get_text(text).as_bytes()).intersects(Roles::FLAG) => {
            Severity::Warning
        }
        _ if key.get_text(text) == "PRIORITY" => {
            parse_journal_level(text).and_then(Level::from_name).map(Level::severity).unwrap_or_default()
        }
        number if key.get_text(text) == "level" => Level::from_number(number).map(Level::severity).unwrap_or_default(),
        [b'1'..=b'9', ..] | [b'-', b'1'..=b'9', ..]
            if ends_with_exit_code_key(&text.as_bytes()[..word.get_range().start]) =>
        {
            Severity::Warning
        }
        _ => Severity::Normal,
    }
}

/// `text` without the punctuation that separates a key from its value.
fn trim_key_separator(text: &[u8]) -> &[u8] {
    let len = text.iter().rev().take_while(|byte| matches!(byte, b' ' | b'"' | b':' | b'=')).count();
    &text[..text.len() - len]
}

fn ends_with_any(text: &[u8], ends: &[&str]) -> bool {
    let is_end = |end: &&str| text[text.len().saturating_sub(end.len())..].eq_ignore_ascii_case(end.as_bytes());
    ends.iter().any(is_end)
}

pub(crate) fn ends_with_exit_code_key(before: &[u8]) -> bool {
    let ends = ["exit code", "exit_code", "exitcode", "exit status", "exited with", "exited with code"];
    ends_with_any(trim_key_separator(before), &ends)
}

/// Whether this text ends in a key such as `resp.status` or `upstreamStatusCode`.
pub(crate) fn ends_with_status_key(before: &[u8]) -> bool {
    ends_with_any(trim_key_separator(before), &["status", "status_code", "statuscode"])
}

/// Returns the byte range of the word that the zero at `offset` counts, if it is one such as `errors` or `failed`.
pub(crate) fn find_zero_count_subject(line: &[u8], offset: usize) -> Option<Range<usize>> {
    let letters = |bytes: &mut dyn Iterator<Item = &u8>| bytes.take_while(|byte| byte.is_ascii_alphabetic()).count();
    let is_counted = |word: &Range<usize>| Roles::from_word(&line[word.clone()]).intersects(Roles::COUNTED);
    let is_plural = |word: &Range<usize>| line[word.end - 1] | 0x20 == b's';
    let before = &line[..offset];
    let after = &line[offset + 1..];
    let word_follows = matches!(after, [b' ', b'A'..=b'Z' | b'a'..=b'z', ..]);
    if matches!(before.trim_ascii_end(), [.., b'=' | b':']) {
        let key = trim_key_separator(before);
        let key = key.len() - letters(&mut key.iter().rev())..key.len();
        // Not `read failed: 0 bytes left`.
        if is_counted(&key) && (is_plural(&key) || !word_follows || !before.ends_with(b" ")) {
            return Some(key);
        }
    }
    let word = word_follows.then(|| offset + 2..offset + 2 + letters(&mut after[1..].iter()))?;
    // Not `backup 0 failed`.
    let starts_clause = || before.trim_ascii_end().last().is_none_or(|byte| b",;:(|".contains(byte));
    let is_key = matches!(line.get(word.end), Some(b'=' | b':'));
    (!is_key && is_counted(&word) && (is_plural(&word) || starts_clause())).then_some(word)
}

/// The outcome that part of a constant names: `E_CONN_REFUSED`, `1/FAILURE`, `TCP_MISS/503`, `OOMKilled`. Words in
/// lower case are ignored, since `test_error_page` is a name.
#[inline]
pub(crate) fn classify_constant(word: &[u8]) -> Option<Severity> {
    match word {
        [b'A'..=b'Z', .., b'e', b'd'] => {
            let last_capital = word.iter().rposition(u8::is_ascii_uppercase)?;
            classify_problem_word(&word[last_capital..]).filter(|_| word.iter().all(u8::is_ascii_alphabetic))
        }
        [b'A'..=b'Z', b'A'..=b'Z' | b'_', .., b'A'..=b'Z' | b'0'..=b'9']
        | [b'0'..=b'9', .., b'A'..=b'Z', b'A'..=b'Z'] => classify_uppercase_word(word),
        _ => None,
    }
}

fn classify_uppercase_word(word: &[u8]) -> Option<Severity> {
    if !word.iter().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'/')) {
        return None;
    }
    let status = match word {
        [name @ .., b'/', a, b, c] if name.contains(&b'_') && is_http_status(&[*a, *b, *c]) => Some(match a {
            b'5' => Severity::Error,
            b'4' => Severity::Warning,
            _ => Severity::Normal,
        }),
        _ => None,
    };
    let parts = || word.split(|byte| matches!(byte, b'_' | b'/'));
    // `NO_ERROR` is no failure, and neither is an option such as `SHOW_WARNINGS` or `USE_MISSING_KEYS`.
    let may_be_outcome = parts().count() <= MAX_OUTCOME_PARTS && parts().all(|part| part != b"NO");
    let ends = [parts().next(), parts().next_back()].into_iter().flatten();
    let named = ends.filter(|part| may_be_outcome && !part.starts_with(b"WARN")).filter_map(classify_problem_word);
    named.chain(status).max()
}

fn classify_problem_word(word: &[u8]) -> Option<Severity> {
    let roles = Roles::from_word(word);
    roles
        .intersects(Roles::PROBLEM)
        .then(|| if roles.intersects(Roles::ERROR) { Severity::Error } else { Severity::Warning })
}

/// Whether `word` is a test runner's progress row with no failure in it.
pub(crate) fn is_passing_progress(word: &[u8]) -> bool {
    word.len() > 3 && word.iter().all(|mark| b".sx".contains(mark))
}

pub(crate) fn is_failed_progress(word: &[u8]) -> bool {
    word.iter().all(|mark| b".sxFE".contains(mark))
        && word.iter().any(u8::is_ascii_uppercase)
        && word.windows(2).any(|pair| pair == b"..")
}
