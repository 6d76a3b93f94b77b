//! Unquoted passwords that resemble code or a sentence, on lines that are evidently settings or log messages.

use std::ops::Range;

use super::classification::{
    ends_with_secret_keyword, is_file_or_host, is_password_like, is_placeholder, is_secret, is_sentence_word,
};
use super::names::{Confidence, Name, NameClass, contains_secret_keyword};

use super::references::is_reference;
use super::values::{VARIABLE_SCOPES, ValueContext, is_field_start};
use super::{LineContext, MAX_LOOKAROUND};
use crate::bytes::{
    WordSet, contains, find_substring, get_byte, is_identifier_byte, is_quote, match_any_literal, scan_forward,
    slice_before, slice_from,
};

/// Masks the value at `at` if it is such a password, and returns whether it is. `separator` is its `=` or `:`.
pub(super) fn mask_ambiguous_password(
    line: &mut LineContext<'_>,
    name: &Name,
    separator: u8,
    at: usize,
    context: ValueContext,
) -> bool {
    let text = line.text;
    if name.class.confidence < Confidence::Likely || context.is_code || context.terminator.is_some() {
        return false;
    }
    let range = match_passphrase(text, name, at, context).or_else(|| {
        let word = get_single_word_value(text, at, context)?;
        let is_password = name.class.confidence == Confidence::Certain
            && (has_constant_name_syntax(word, name, context)
                || name.class == NameClass::PASSWORD
                    && resembles_code(word, &text[name.range.clone()], separator, context));
        (is_password && !is_reference(word)).then_some(at..at + word.len())
    });
    range.map(|range| line.mask(range, name.class.kind)).is_some()
}

/// Returns the word at `at`, if it is the whole value of a setting or a field of a log message.
fn get_single_word_value(text: &[u8], at: usize, context: ValueContext) -> Option<&[u8]> {
    let rest = slice_from(text, at, MAX_LOOKAROUND);
    let (word, after) = rest.split_at(scan_forward(rest, 0, |byte| byte > b' '));
    let is_whole = if context.starts_line {
        matches!(after.trim_ascii(), [] | [b'#' | b';', ..])
    } else {
        context.is_log && !context.is_spaced
    };
    (is_whole && word.len() >= 4).then_some(word)
}

/// Matches `MY_HIDDEN_WORD` and `my_hidden_word`, which elsewhere are the names of variables.
fn has_constant_name_syntax(word: &[u8], name: &Name, context: ValueContext) -> bool {
    if !word[0].is_ascii_alphabetic() || !word.contains(&b'_') || !word.iter().copied().all(is_identifier_byte) {
        return false;
    }
    let is_uppercase = !word.iter().any(u8::is_ascii_lowercase);
    let is_password = name.class == NameClass::PASSWORD;
    // A settings file has no constants, so there even `ADMIN_PASSWORD` is the password itself.
    let is_setting = is_password && is_uppercase && (context.is_config || context.is_log);
    let is_literal = (is_password || is_uppercase) && !ends_with_secret_keyword(word) && is_secret(word, name.class);
    is_setting && ends_with_secret_keyword(word) || is_literal
}

/// Matches `open(sesame)`, `$unshine`, `my.secret.word`, `blue->horse` and `/tiger/lily`.
fn resembles_code(word: &[u8], name: &[u8], separator: u8, context: ValueContext) -> bool {
    static ROOT_DIRECTORIES: WordSet =
        WordSet::new("run etc var home opt usr mnt tmp dev srv root users data config app path proc api vault keys");
    let is_plain = |part: &[u8]| !part.is_empty() && part.iter().all(u8::is_ascii_alphanumeric);
    if !context.is_config && !context.is_log {
        return false;
    }
    match word {
        [b'$', variable @ ..] => {
            let is_shell = !context.is_log && !context.is_spaced && !name.contains(&b'.');
            let is_word = is_plain(variable) && variable.iter().any(u8::is_ascii_lowercase);
            is_word && !is_shell && !context.is_variable && !contains_secret_keyword(variable)
        }
        [b'/', path @ ..] => {
            let mut parts = path.split(|&byte| byte == b'/');
            let is_word = parts.clone().all(is_plain) && !contains_secret_keyword(path);
            is_word && parts.next().is_some_and(|root| !ROOT_DIRECTORIES.contains(root))
        }
        [.., b')' | b']' | b'}' | b'>'] => resembles_call(word, separator),
        _ if let Some(operator) = ["->", "::"].iter().find_map(|operator| find_substring(word, operator)) => {
            let scope = &word[..operator];
            let member = &word[operator + 2..];
            let is_constant = !member.iter().any(u8::is_ascii_lowercase);
            let is_type = separator == b':' && get_byte(member, 0).is_ascii_uppercase();
            is_plain(scope)
                && is_plain(member)
                && !is_constant
                && !is_type
                && !VARIABLE_SCOPES.contains(scope)
                && !contains_secret_keyword(member)
        }
        _ => {
            let mut parts = word.split(|&byte| byte == b'.');
            let is_dotted = word.contains(&b'.') && parts.clone().all(is_plain) && word[0].is_ascii_alphabetic();
            let is_member = parts.next().is_some_and(|scope| VARIABLE_SCOPES.contains(scope));
            is_dotted && !is_member && !is_file_or_host(word) && !ends_with_secret_keyword(word)
        }
    }
}

fn resembles_call(word: &[u8], separator: u8) -> bool {
    #[rustfmt::skip]
    const FUNCTION_PREFIXES: &[&str] = &[
        "get", "read", "load", "fetch", "input", "prompt", "ask", "env", "enc", "dec", "hash", "gen", "make", "random",
        "str", "bytes", "some", "option", "quote", "file", "lookup", "arg", "row", "md5", "sha", "bcrypt", "varchar",
    ];
    let (callee, rest) = word.split_at(scan_forward(word, 0, |byte| byte.is_ascii_alphanumeric()));
    let [b'(' | b'[' | b'{' | b'<', argument @ .., _] = rest else { return false };
    let is_type = separator == b':'
        && rest[0] != b'('
        && (get_byte(argument, 0).is_ascii_uppercase() || is_placeholder(argument));
    callee.len() >= 2
        && !argument.is_empty()
        && argument.iter().all(u8::is_ascii_alphanumeric)
        && !is_type
        && match_any_literal(callee, 0, FUNCTION_PREFIXES).is_none()
        && !contains_secret_keyword(argument)
}

/// Matches several words: `passphrase=correct horse battery staple ssid=home`.
fn match_passphrase(text: &[u8], name: &Name, at: usize, context: ValueContext) -> Option<Range<usize>> {
    let phrase = parse_phrase(text, at)?;
    let name_text = text[name.range.clone()].to_ascii_lowercase();
    let is_phrase_name = ["phrase", "psk", "mnemonic"].iter().any(|word| contains(&name_text, word));
    let is_before_field = get_byte(text, phrase.end) == b' ' && is_field_start(text, phrase.end + 1);
    // `PGPASSWORD=abc psql` and `PASSWORD=abc make TARGET=all` run a command.
    let is_command = context.is_variable && !context.is_spaced && !is_phrase_name;
    if name.class != NameClass::PASSWORD && !is_phrase_name || is_command || is_placeholder(&text[phrase.clone()]) {
        return None;
    }
    let mut words = text[phrase.clone()].split(|&byte| byte == b' ');
    let first_word = words.next()?;
    let has_plain_tail = words.clone().all(|word| !is_sentence_word(word) && !is_status_word(word));
    let is_passphrase = if is_placeholder(first_word) {
        false
    } else if is_password_like(first_word) {
        has_plain_tail
            && (is_phrase_name || is_before_field && !context.is_spaced || context.is_config && context.is_spaced)
    } else if context.is_spaced && !context.starts_line {
        let is_error = is_error_message(slice_before(text, name.range.start, 64));
        !is_error && words.count() >= 2 && has_plain_tail && !is_status_word(first_word)
    } else {
        let is_delimited = is_phrase_name || is_before_field || has_plain_tail && context.is_log;
        !context.is_spaced && is_delimited && is_secret(&text[phrase.clone()], NameClass::PASSWORD)
    };
    is_passphrase.then_some(phrase)
}

/// Returns the range of two or more words from `at`, up to the next field, delimiter or line end.
fn parse_phrase(text: &[u8], at: usize) -> Option<Range<usize>> {
    let rest = slice_from(text, at, MAX_LOOKAROUND);
    let is_phrase_byte = |byte: u8| byte.is_ascii_alphanumeric() || byte >= 0x80 || b"!@$%^*+_-.?'".contains(&byte);
    let mut end = scan_forward(rest, 0, is_phrase_byte);
    let first_word_end = end;
    while get_byte(rest, end) == b' '
        && get_byte(rest, end + 1).is_ascii_alphanumeric()
        && !is_field_start(rest, end + 1)
    {
        end = scan_forward(rest, end + 1, is_phrase_byte);
    }
    let is_delimited = b"\0 ,;|)]}\"".contains(&get_byte(rest, end)) && end < MAX_LOOKAROUND;
    let is_statement = rest.len() == end + 1 && b",;".contains(&rest[end]);
    (first_word_end > 0 && end > first_word_end && is_delimited && !is_statement && !is_quote(rest[0]))
        .then_some(at..at + end)
}

/// Matches the words with which a log message reports an outcome: `accepted`, `retrying`.
fn is_status_word(word: &[u8]) -> bool {
    let has_verb_suffix = word.ends_with(b"ed") || word.ends_with(b"ing");
    has_verb_suffix || word != b"correct" && is_sentence_word(word)
}

fn is_error_message(text: &[u8]) -> bool {
    let lowercase = text.to_ascii_lowercase();
    let words = ["err", "fail", "cannot", "can't", "could not", "unable", "invalid", "bad ", "wrong", "warn"];
    words.iter().any(|word| find_substring(&lowercase, word).is_some())
}
