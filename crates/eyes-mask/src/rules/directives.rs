//! Secrets separated from their name by whitespace only: `--password abc`, `requirepass abc`, `PASSWORD 'abc'`.

use std::ops::Range;

use super::classification::{is_password_like, is_sentence_word};
use super::delimiters::ValuePosition;
use super::names::{Confidence, Name, NameClass};
use super::values::{ValueContext, mask_password, mask_quoted_string, mask_value, parse_string};
use super::{LineContext, MAX_LOOKAROUND, Rule, prose};
use crate::bytes::{
    WordSet, contains, get_byte, is_blank, is_quote, match_any_literal, scan_backward, scan_forward, skip_trivia,
    slice_before, slice_from,
};
use crate::finding::SecretKind;

pub const RULES: &[(&[&str], Rule)] = &[(&["option key '", ".key='"], mask_wireless_key)];

/// Masks OpenWrt's Wi-Fi password, which is named `key` in its configuration and in the output of `uci`.
fn mask_wireless_key(line: &mut LineContext<'_>, name: Range<usize>) {
    let before = slice_before(line.text, name.start, 64);
    if before.trim_ascii().is_empty() || contains(before, "wireless.") {
        mask_quoted_string(line, name.end - 1, NameClass::PASSWORD);
    }
}

/// Masks the value at `value`, which only whitespace separates from `name`.
pub fn mask_directive_value(line: &mut LineContext<'_>, name: &Name, value: usize) {
    static INTRODUCERS: WordSet = WordSet::new("env arg define set setenv setx");
    let text = line.text;
    let word = &text[name.range.clone()];
    let before = slice_before(text, name.range.start, 64).trim_ascii();
    let is_flag = word[0] == b'-' && !contains(word, "-no-") && !contains(word, "-ask-");
    let is_router = before == b"enable" || before.starts_with(b"username ");
    // `fastcgi_param DB_PASSWORD abc;`
    let is_exported = match_any_literal(before, 0, &["fastcgi_param", "uwsgi_param", "set -"]).is_some()
        && word.contains(&b'_')
        || matches!(before, b"proxy_set_header" | b"header_up");
    // `var password string = "abc"`
    let value = match_any_literal(text, value, &["string = ", "or "])
        .filter(|&end| is_quote(get_byte(text, end)))
        .unwrap_or(value);
    if is_quote(text[value - 2]) && mask_redis_monitor_line(line, name, value) {
        return;
    }
    if is_quote(get_byte(text, value)) && !is_quote(text[value - 2]) {
        let is_verb = word.eq_ignore_ascii_case(b"pass") && text[value] == b'`';
        if is_pass_with_object(text, name, value) {
            return;
        }
        let is_certain = is_flag
            || name.class.kind == SecretKind::Password && !is_verb
            || word.iter().any(|byte| b"_-".contains(byte));
        // Messages quote the name of a secret: `secret "db" created`.
        let max_confidence = if before.is_empty() || word == b"AUTH" { Confidence::Possible } else { Confidence::Weak };
        mask_quoted_string(
            line,
            value,
            if is_certain { name.class } else { name.class.cap_confidence(max_confidence) },
        );
        return;
    }
    // Routers write `password 7 0822455D0A16`, the digit naming the encoding.
    if let [b'0' | b'5' | b'7' | b'8' | b'9', b' ', rest @ ..] = &text[value..]
        && name.class.confidence == Confidence::Certain
        && rest.len() <= MAX_LOOKAROUND
        && (is_password_like(rest) || is_router && !rest.contains(&b' '))
    {
        return line.mask(value + 2..text.len(), name.class.kind);
    }
    if matches!(get_byte(text, value), 0 | b'-' | b'<' | b'>' | b'|' | b'[' | b'(' | b'{') {
        return;
    }
    let near = &text[..text.len().min(value + MAX_LOOKAROUND)];
    let end = scan_forward(near, value, |byte| !is_blank(byte));
    let ends_line = skip_trivia(text, end) == text.len();
    if !is_flag && !ends_line {
        return;
    }
    let last_word = before.rsplit(|&byte| !byte.is_ascii_alphabetic()).next().unwrap_or_default();
    // `.netrc`, and the commands of FTP and Redis.
    let is_login = word == b"password" && contains(before, "login ")
        || before == b"enable" && matches!(word, b"password" | b"secret") && !prose::is_description(&near[value..end])
        || is_exported
        || matches!(word, b"PASS" | b"AUTH") && matches!(before.last(), Some(b'>' | b':'));
    let is_directive = (before.is_empty() || INTRODUCERS.contains(last_word))
        && !(word[0].is_ascii_uppercase() && word[1].is_ascii_lowercase());
    let is_word = slice_from(near, value, end - value).iter().all(u8::is_ascii_alphabetic);
    let may_be_sentence = word.len() <= "password".len() && !is_flag && !is_login;
    let is_message = is_flag && is_word && is_flag_in_prose(text, name, value..end)
        || is_word
            && (is_sentence_word(&near[value..end]) || may_be_sentence && prose::is_description(&near[value..end]));
    // C declares `Token *name;` and defines `NO_PASSWORD 178`.
    let is_code = last_word == b"define" || !is_flag && !is_exported && b",;".contains(&near[end - 1]);
    // Help texts write `--password PASSWORD`.
    let is_metavariable =
        is_flag && near[value..end].iter().all(|&byte| byte.is_ascii_uppercase() || b"_,]".contains(&byte));
    if (is_flag || is_login || is_directive && word.is_ascii()) && !is_message && !is_code && !is_metavariable {
        let is_plain_word = !is_flag
            && !is_login
            && name.class.kind != SecretKind::Password
            && word.iter().all(u8::is_ascii_alphabetic);
        let class = if is_plain_word { name.class.cap_confidence(Confidence::Possible) } else { name.class };
        mask_value(
            line,
            value,
            class,
            ValueContext { is_variable: true, position: ValuePosition::Word, ..ValueContext::default() },
        );
    }
}

/// Returns whether `name` is the verb in `pass "--force" to overwrite`, with its quoted object at `value`.
fn is_pass_with_object(text: &[u8], name: &Name, value: usize) -> bool {
    matches!(&text[name.range.clone()], b"pass" | b"Pass")
        && name.class.confidence < Confidence::Certain
        && parse_string(text, value).is_some_and(|string| {
            let has_preposition = match_any_literal(text, string.end, &[" to ", " as ", " option", " flag"]).is_some();
            let object = &text[string.inner];
            object.starts_with(b"--") || has_preposition && (object.contains(&b'=') || !is_password_like(object))
        })
}

/// Returns whether the flag `name` is mentioned by a sentence or a help text, of which `word` is the next word.
fn is_flag_in_prose(text: &[u8], name: &Name, word: Range<usize>) -> bool {
    static NOUNS: WordSet = WordSet::new("option options flag flags argument arguments parameter switch command");
    let is_help_column = word.start - name.range.end > 2 && matches!(text[word.end..], [b' ', b'a'..=b'z', ..]);
    is_help_column || NOUNS.contains(&text[word])
}

/// Masks `"AUTH" "bob" "abc"` and `"SET" "requirepass" "abc"` in Redis `MONITOR` output. Returns whether the form
/// matched.
fn mask_redis_monitor_line(line: &mut LineContext<'_>, name: &Name, value: usize) -> bool {
    let text = line.text;
    let Some(first) = parse_string(text, value) else { return false };
    let is_gap = |byte| b" \"\\".contains(&byte);
    let end = scan_backward(text, name.range.start, 8, is_gap);
    let previous = &text[scan_backward(text, end, 8, |byte| !is_gap(byte))..end];
    if previous.eq_ignore_ascii_case(b"set") {
        return mask_quoted_string(line, value, name.class).is_some();
    }
    // The command comes after the client's address, or after the version in `"HELLO" "3"`.
    let word = &text[name.range.clone()];
    let is_auth = word == b"AUTH" || word == b"auth" && matches!(previous, [] | [.., b']'] | [b'2' | b'3']);
    if is_auth {
        let second = match_any_literal(text, first.end, &[" "]).and_then(|next| parse_string(text, next));
        let second = second.filter(|second| !text[second.inner.clone()].eq_ignore_ascii_case(b"keys"));
        mask_password(line, second.unwrap_or(first).inner);
    }
    is_auth
}
