//! Configuration values that resemble code or a placeholder.

use std::ops::Range;

use super::classification::{is_path_or_url, is_placeholder, is_secret, is_secret_identifier, is_sentence_word};
use super::names::{Confidence, NameClass};
use super::references::is_reference;
use super::values::ValueContext;
use super::{LineContext, MAX_LOOKAROUND};
use crate::bytes::{
    find_substring, get_byte, is_blank, is_quote, is_random, is_word_byte, match_any_literal, scan_forward,
    skip_trivia, slice_from,
};
use crate::finding::{SecretKind, match_mask};

const MAX_PASSWORD_LENGTH: usize = 128;
const MIN_KEY_BYTES: usize = 16;

/// Masks the value at `at` if it has one of these forms. Returns whether it has.
pub fn mask_config_value(line: &mut LineContext<'_>, at: usize, class: NameClass, context: ValueContext) -> bool {
    let text = line.text;
    let found = match class.confidence {
        Confidence::Weak | Confidence::Digits => None,
        Confidence::Possible => match_user_password(text, at, context),
        Confidence::Likely | Confidence::Certain => match_variable_default(text, at, class)
            .or_else(|| match_byte_list(text, at).filter(|_| is_key(class)))
            .or_else(|| match_generated_password(text, at, context)),
    };
    found.map(|range| line.mask(range, class.kind)).is_some()
}

/// Returns whether a list of small numbers under a name of this class is its bytes.
pub fn is_key(class: NameClass) -> bool {
    class == NameClass { kind: SecretKind::ApiKey, confidence: Confidence::Certain }
}

/// Matches `213`, `0xd5`.
pub fn is_byte_literal(item: &[u8]) -> bool {
    match item {
        [b'0', b'x', digits @ ..] => (1..=2).contains(&digits.len()) && digits.iter().all(u8::is_ascii_hexdigit),
        _ => (1..=3).contains(&item.len()) && item.iter().all(u8::is_ascii_digit),
    }
}

/// Returns the offset after the `&name ` by which YAML refers to a value again, or else `at`.
pub fn skip_yaml_anchor(text: &[u8], at: usize, context: ValueContext) -> usize {
    if get_byte(text, at) != b'&' {
        return at;
    }
    let end = at + 1 + scan_forward(slice_from(text, at + 1, 64), 0, is_word_byte);
    let value = skip_trivia(text, end);
    let is_anchor =
        end > at + 1 && value > end && get_byte(text, value) != b'#' && !is_sentence_word(&text[at + 1..end]);
    // A line that is masked already may come again behind a label.
    let is_masked = || match_mask(&text[value + usize::from(is_quote(get_byte(text, value)))..]).is_some();
    if is_anchor && (context.is_config || is_masked()) { value } else { at }
}

/// Returns the value at `at` if it is one unquoted word and its name starts the line.
fn get_unquoted_setting_value(text: &[u8], at: usize, context: ValueContext) -> Option<&[u8]> {
    let is_short = context.starts_line && !context.is_code && text.len() - at <= MAX_PASSWORD_LENGTH;
    is_short
        .then(|| text[at..].trim_ascii_end())
        .filter(|word| !word.iter().any(|&byte| is_blank(byte) || is_quote(byte)))
}

/// Returns the word at `at` of a log line, if it contains an opening bracket.
fn get_log_word_with_bracket(text: &[u8], at: usize, context: ValueContext) -> Option<&[u8]> {
    let near = (context.is_log && context.terminator.is_none()).then(|| slice_from(text, at, MAX_PASSWORD_LENGTH))?;
    let word = &near[..scan_forward(near, 0, |byte| byte > b' ' && !is_quote(byte) && byte != b'\\')];
    let field = &word[..scan_forward(word, 0, |byte| byte != b'=')];
    let has_bracket = field.iter().any(|byte| b"([{".contains(byte));
    (has_bracket && matches!(get_byte(text, at + word.len()), 0 | b' ')).then_some(word)
}

/// Matches a random password that contains brackets or separators, as password managers generate them.
fn match_generated_password(text: &[u8], at: usize, context: ValueContext) -> Option<Range<usize>> {
    // ODBC quotes with braces.
    let word = get_unquoted_setting_value(text, at, context)
        .or_else(|| get_log_word_with_bracket(text, at, context))
        .filter(|word| !word.ends_with(b"};"))?;
    let inner = word.get(..word.len().checked_sub(1)?)?;
    if !inner.iter().any(|byte| b"()[]{}<>&;,|".contains(byte))
        || is_placeholder(word)
        || is_path_or_url(word)
        || is_reference(word)
    {
        return None;
    }
    if word.ends_with(b"()") || is_secret_identifier(word) {
        return None;
    }
    let letters: Vec<u8> = word.iter().copied().filter(u8::is_ascii_alphanumeric).collect();
    let count = |test: fn(&u8) -> bool| letters.iter().filter(|byte| test(byte)).count();
    let has_both_cases = count(u8::is_ascii_uppercase).min(count(u8::is_ascii_lowercase)) * 5 >= letters.len();
    (letters.len() >= 10 && has_both_cases && is_random(&letters)).then_some(at..at + word.len())
}

/// Matches `BASIC_AUTH=bob:abc`.
fn match_user_password(text: &[u8], at: usize, context: ValueContext) -> Option<Range<usize>> {
    let word = get_unquoted_setting_value(text, at, context).filter(|_| context.is_variable && !context.is_spaced)?;
    let colon = scan_forward(word, 0, is_word_byte);
    let password = word[colon..].strip_prefix(b":")?;
    (colon > 0 && password.len() >= 6 && password.iter().all(u8::is_ascii_alphabetic)).then_some(at..at + word.len())
}

/// Matches the `abc` of the shell's `${NAME:-abc}` and of Spring's `${NAME:abc}`, whatever the variable is called.
fn match_variable_default(text: &[u8], at: usize, class: NameClass) -> Option<Range<usize>> {
    let name = match_any_literal(text, at, &["${", "\"${", "'${"])?;
    let near = &text[..text.len().min(name + MAX_LOOKAROUND)];
    // In lower case, the word before the colon names a source: `${env:NAME}`.
    let colon = scan_forward(near, name, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_');
    let start = match_any_literal(near, colon, &[":-", ":=", ":"])?;
    let default = &near[start..start + find_substring(&near[start..], "}")?];
    // `${NAME:?message}`, `${NAME:+other}`, `${NAME:0:4}`
    let is_operator = start == colon + 1 && matches!(default, [b'?' | b'+' | b' ', ..] | [b'0'..=b'9', b':', ..]);
    (!is_operator && !default.starts_with(b"$") && is_secret(default, class)).then_some(start..start + default.len())
}

/// Matches the inside of `[1, 3, 5, ...]`, as Zigbee's network key is written.
fn match_byte_list(text: &[u8], at: usize) -> Option<Range<usize>> {
    let start = match_any_literal(text, at, &["[", "{"])?;
    let near = slice_from(text, start, 2 * MAX_LOOKAROUND);
    let length = scan_forward(near, 0, |byte| byte.is_ascii_hexdigit() || b"x, ".contains(&byte));
    let items = || near[..length].split(|&byte| byte == b',').map(<[u8]>::trim_ascii);
    let is_closed = b"]}".contains(&get_byte(near, length));
    (is_closed && items().count() >= MIN_KEY_BYTES && items().all(is_byte_literal)).then_some(start..start + length)
}
