//! Values assigned to secret-like names. Dispatches to the other rules that start from a name.

use std::ops::Range;

use super::blocks::{self, OpenConstruct};
use super::classification::{has_timestamp, is_secret};
use super::delimiters::ValuePosition;
use super::names::{Confidence, Keyword, Name, NameClass, skip_closing_delimiters};
use super::values::{self, ValueContext, mask_quoted_string, mask_value};
use super::{
    LineContext, MAX_LOOKAROUND, Rule, ambiguous_passwords, calls, commands, comparisons, config_values, containers,
    debug_dumps, directives, encodings, escapes, expressions, http, messages, pairs, prose, replies, secret_stores,
    tables, validation_errors,
};
use crate::bytes::{
    WordSet, contains, find_substring, get_byte, get_previous_byte, is_blank, is_word_byte, is_word_start,
    match_any_literal, scan_backward, scan_forward, skip_trivia, slice_before, slice_from,
};
use crate::finding::SecretKind;

/// Services whose keys have no format of their own, and appear under the service's bare name: `sonar.login`, `MAILGUN_API`.
#[rustfmt::skip]
const SERVICES: &[&str] = &[
    "adafruit", "airtable", "algolia", "alibaba", "artifactory", "asana", "atlassian", "bitbucket", "bittrex", "cloudflare",
    "codecov", "cohere", "coinbase", "confluence", "confluent", "contentful", "datadog", "discord", "dropbox", "etsy",
    "facebook", "fastly", "finicity", "finnhub", "flickr", "freshbooks", "gitter", "heroku", "hubspot", "intercom", "jfrog",
    "jira", "kraken", "kucoin", "launchdarkly", "linkedin", "looker", "mailgun", "mattermost", "meraki", "messagebird",
    "netlify", "newrelic", "nytimes", "okta", "plaid", "rapidapi", "sendbird", "sentry", "sonar", "sourcegraph", "sumologic",
    "travis", "twitch", "twitter", "yandex", "zendesk",
];

/// How the indented value of a name starts in a YAML document that is inside a string.
const EMBEDDED_BLOCK_STARTS: &[&str] = &["\\n ", "\\n- ", "\\r\\n ", "|\\n ", "|-\\n ", ">\\n ", ">-\\n "];

pub const RULES: &[(&[&str], Rule)] = &[(&["pw=", "pw:", "pw ", "pw\""], mask_after_pw), (SERVICES, mask_service_key)];

/// Applies the rules that start from the secret-like name around `word`.
pub fn mask_after_keyword(line: &mut LineContext<'_>, keyword: &Keyword, word: Range<usize>) {
    comparisons::mask_compared_literals(line, keyword, word.clone());
    if let Some(name) = keyword.parse_name(line.text, word) {
        dispatch_name(line, &name);
    }
}

/// Handles the name `pw`, whose trigger includes the following byte.
fn mask_after_pw(line: &mut LineContext<'_>, word: Range<usize>) {
    if is_word_start(line.text, word.start) {
        let is_assigned = b":=".contains(&line.text[word.end - 1]);
        let class =
            NameClass::PASSWORD.cap_confidence(if is_assigned { Confidence::Certain } else { Confidence::Likely });
        dispatch_name(line, &Name { range: word.start..word.end - 1, class, is_plural: false });
    }
}

fn mask_service_key(line: &mut LineContext<'_>, word: Range<usize>) {
    let text = line.text;
    let ending = word.end + usize::from(b"_-.".contains(&get_byte(text, word.end)));
    let end = match_any_literal(text, ending, &["api", "login", "bearer"]).unwrap_or(word.end);
    let next = skip_trivia(text, skip_closing_delimiters(text, end));
    let stands_alone = is_word_start(text, word.start) || text[..word.start].ends_with(b"-D");
    if stands_alone && b":=".contains(&get_byte(text, next)) {
        let class = NameClass { kind: SecretKind::ApiKey, confidence: Confidence::Weak };
        mask_assignment(line, &Name { range: word.start..end, class, is_plural: false }, next);
    }
}

/// Matches a password that was typed at the user name prompt. No user name has both cases, a digit and a symbol.
pub fn match_password_as_user_name(text: &[u8], at: usize) -> Option<Range<usize>> {
    let rest = slice_from(text, at, 64);
    let user = &rest[..scan_forward(rest, 0, |byte| byte > b' ')];
    let classes = [u8::is_ascii_uppercase, u8::is_ascii_lowercase, u8::is_ascii_digit];
    let is_password = user.len() >= 8
        && classes.iter().all(|class| user.iter().any(class))
        && user.iter().any(|byte| b"!#%^&*?+~".contains(byte));
    is_password.then_some(at..at + user.len())
}

fn dispatch_name(line: &mut LineContext<'_>, name: &Name) {
    let text = line.text;
    let word = &text[name.range.clone()];
    if escapes::mask_escaped_line(line, name.range.clone())
        || messages::is_false_positive(text, name)
        || secret_stores::is_boolean_flag(text, name)
        || get_byte(text, name.range.end) == b'%' && encodings::mask_percent_encoded_line(line, name.range.end)
    {
        return;
    }
    let closed = skip_closing_delimiters(text, name.range.end);
    let next = skip_trivia(text, closed);
    if name.class.confidence > Confidence::Weak || name.is_plural {
        containers::mask_named_container(line, name, closed);
    }
    validation_errors::mask_rejected_input(line, name, closed);
    replies::open_reply(line, name);
    if next > closed {
        secret_stores::mask_setting_value(line, name, closed);
    }
    // Terraform's `variable "password" {`, and a block of HOCON or HCL.
    if &text[next..] == b"{" && (closed > name.range.end || text[..name.range.start].trim_ascii().is_empty()) {
        containers::mask_container_value(line, name, next, ValueContext::default());
        if closed > name.range.end && blocks::open_block_value(line, name, next) {
            return;
        }
    }
    // A list of arguments with one on each line.
    let is_item = text[..name.range.start].ends_with(b"- ") || closed > name.range.end;
    if word.starts_with(b"--") && is_item && matches!(&text[next..], b"" | b",") && text[closed - 1] != b'`' {
        return line.push_open_construct(OpenConstruct::NextArgument(name.class));
    }
    // `add_argument("--password", default="abc")`
    if name.class.confidence == Confidence::Certain
        && b",:=".contains(&get_byte(text, next))
        && let Some(field) = find_substring(slice_from(text, next, 64), "default=")
    {
        mask_quoted_string(line, next + field + "default=".len(), name.class);
    }
    if !(mask_assignment(line, name, next)
        || calls::mask_call_argument(line, name, closed, next)
        || pairs::mask_paired_value(line, name, closed, next)
        || tables::mask_table_cell(line, name, closed))
    {
        if next > closed {
            directives::mask_directive_value(line, name, next);
        }
        prose::mask_secret_in_sentence(line, name);
    }
}

/// Masks the value in `name = value`, `"name": value` and similar forms. Returns whether the form matched.
pub fn mask_assignment(line: &mut LineContext<'_>, name: &Name, at: usize) -> bool {
    let text = line.text;
    if get_byte(text, at).is_ascii_alphanumeric() {
        return false;
    }
    if let Some(cell) = match_any_literal(text, at, &["</td><td>", "</th><td>", "</td> <td>", "</th> <td>"]) {
        pairs::mask_element(line, cell, name.class.cap_confidence(Confidence::Possible));
        return true;
    }
    // In `PASSWORD==abc` on a line of its own, the second sign is the value's.
    let is_environment = name.range == (0..at) && !text[..at].iter().any(u8::is_ascii_lowercase);
    if !is_environment
        && let Some(end) =
            match_any_literal(text, at, &["===", "!==", "==", "!=", "||", "??", ".equals(", "<- ", "{ get; set; } ="])
    {
        let is_default = b"|?".contains(&text[at]);
        let class = if name.class.kind == SecretKind::Password || is_default {
            name.class
        } else {
            name.class.cap_confidence(Confidence::Possible)
        };
        return mask_quoted_string(line, skip_trivia(text, end), class).is_some() || text[at] != b'|';
    }
    // Dots that lead to the value, and PHP's serialised `s:8:"password";s:3:"abc"`.
    if text[at..].starts_with(b"....") || text[at..].starts_with(b";s:") {
        let value = skip_trivia(text, scan_forward(text, at, |byte| b".;".contains(&byte)));
        // In a table of contents they lead to a page.
        if text.len() - value > 4 {
            mask_value(line, value, name.class, ValueContext::default());
        }
        return true;
    }
    let separators = [":::=", "::=", ":=", "=>", "?=", "::", "=", ":", "：", "＝", "%3D", "%3A", "\\u003d", "-> ", "→"];
    let Some(separated) = match_any_literal(text, at, &separators) else { return false };
    if &text[at..separated] == b"::" && get_byte(text, separated) != b' ' {
        return true;
    }
    let mut context = detect_value_context(text, name, separated);
    let mut value = skip_trivia(
        text,
        match_any_literal(text, separated, &["** ", "* ", "~~ ", "</b>", "</strong>"]).unwrap_or(separated),
    );
    context.is_spaced = value > separated && text[separated..value].iter().any(|&byte| is_blank(byte));
    if text[at] == b'=' && is_in_logged_cookies(text, name, value) && http::mask_logged_cookies(line, name.range.start)
    {
        return true;
    }
    // `password= user=bob` has no password.
    if context.is_spaced && at == name.range.end && text[at] == b'=' && !context.starts_line {
        return mask_quoted_string(line, value, name.class).is_some();
    }
    // `user, password = pair`
    if text[at] == b'='
        && slice_before(text, name.range.start, 2) == b", "
        && !slice_before(text, at, MAX_LOOKAROUND).contains(&b'=')
    {
        context.is_code = true;
        if let Some(second) =
            values::parse_string(text, value).and_then(|first| match_any_literal(text, first.end, &[", "]))
            && context.is_spaced
            && mask_quoted_string(line, second, name.class) == Some(text.len())
            && !contains(slice_before(text, name.range.start, MAX_LOOKAROUND), "(")
        {
            return true;
        }
    }
    context.is_code &= context.is_spaced;
    // PHP prints `[password] => abc`.
    context.is_log |= get_previous_byte(text, name.range.start) == b'[' && text[name.range.end..].starts_with(b"] => ");
    context.is_code |= context.is_spaced && text[at..].starts_with(b":=") && !context.is_variable;
    if slice_before(text, name.range.start, 2) == b"${" {
        if get_byte(text, value) == b'?' {
            return true;
        }
        value += usize::from(get_byte(text, value) == b'-');
        context.terminator = Some(b'}');
    }
    value = config_values::skip_yaml_anchor(text, value, context);
    if let Some(string) = debug_dumps::skip_debug_prefix(text, value) {
        mask_quoted_string(line, string, name.class);
        return true;
    }
    if commands::is_cmdlet(text, name.range.start, value) {
        return true;
    }
    if value < text.len() || text[at] == b'=' {
        expressions::mask_assigned_expression(line, name, value);
    }
    containers::mask_container_value(line, name, value, context);
    if name.class.confidence >= Confidence::Possible && match_any_literal(text, value, EMBEDDED_BLOCK_STARTS).is_some()
    {
        encodings::mask_embedded_documents(line);
    }
    if blocks::open_block_value(line, name, value) || config_values::mask_config_value(line, value, name.class, context)
    {
        return true;
    }
    if ambiguous_passwords::mask_ambiguous_password(line, name, text[separated - 1], value, context) {
        return true;
    }
    // `"db.password": {"value": "abc"}`
    if get_byte(text, value) == b'{' && pairs::mask_value_field(line, value + 1, name.class) {
        return true;
    }
    if let Some(start) = match_any_literal(text, value, &["rejected value ["]) {
        mask_rejected_value(line, start, name.class);
        return true;
    }
    if text[at] == b':'
        && context.is_spaced
        && let Some(initial) = skip_type_annotation(text, value)
    {
        mask_quoted_string(line, initial, name.class);
        expressions::mask_assigned_expression(line, name, initial);
        return true;
    }
    let found = line.findings.len();
    mask_value(
        line,
        match_any_literal(text, value, &["\\n", "\\t"]).map_or(value, |end| skip_trivia(text, end)),
        name.class,
        context,
    );
    if found == line.findings.len() && !context.is_code && name.class.confidence > Confidence::Weak {
        prose::mask_secret_after_label(line, name, value);
    }
    true
}

fn is_in_logged_cookies(text: &[u8], name: &Name, value: usize) -> bool {
    let rest = slice_from(text, value, MAX_LOOKAROUND);
    text[..name.range.start].ends_with(b";+")
        || find_substring(rest, ";+")
            .is_some_and(|end| !rest[..end].contains(&b' ') && values::is_field_start(rest, end + 2))
}

/// Masks the value in Spring's `field 'password': rejected value [abc]; codes [...]`. It may contain brackets.
fn mask_rejected_value(line: &mut LineContext<'_>, start: usize, class: NameClass) {
    let rest = slice_from(line.text, start, 4 * MAX_LOOKAROUND);
    let length = find_substring(rest, "];").or_else(|| memchr::memrchr(b']', rest)).unwrap_or(rest.len());
    if is_secret(&rest[..length], class) {
        line.mask(start..start + length, class.kind);
    }
}

fn detect_value_context(text: &[u8], name: &Name, separated: usize) -> ValueContext {
    static DECLARATIONS: WordSet = WordSet::new("let var const mut final val pub static string auto local");
    let word = &text[name.range.clone()];
    let before = slice_before(text, name.range.start, 64).trim_ascii_end();
    let last_word = &before[scan_backward(before, before.len(), 8, is_word_byte)..];
    let is_indent = |text: &[u8]| name.range.start <= 64 && text.iter().all(|byte| b" \t-+#>*~".contains(byte));
    let is_encoded = text[..separated].ends_with(b"%3D");
    let starts_line = is_indent(before) || before.trim_ascii() == b"export";
    // A connection string may start with its password, but has no name like `db.password` and no spaces around `=`.
    let is_setting =
        starts_line && (word.iter().any(|byte| b"_.".contains(byte)) || is_blank(get_byte(text, separated)));
    ValueContext {
        position: if is_setting || word.starts_with(b"--") {
            ValuePosition::Word
        } else {
            ValuePosition::Field { name_start: name.range.start, separator: text[separated - 1] }
        },
        starts_line,
        is_config: is_indent(before) && (name.range.start == 0 || text[separated - 1] == b':'),
        is_spaced: false,
        is_log: has_timestamp(text),
        is_code: DECLARATIONS.contains(last_word)
            || match_any_literal(word, 0, &["self.", "this."]).is_some()
            || before.ends_with(b"$"),
        is_variable: !word.iter().any(u8::is_ascii_lowercase),
        terminator: match get_previous_byte(text, name.range.start) {
            byte if byte == b'?' || byte == b'&' || is_encoded => Some(b'&'),
            b';' => Some(b';'),
            _ => None,
        },
    }
}

/// Returns the offset of the string in `: &'static str = "abc"`.
fn skip_type_annotation(text: &[u8], at: usize) -> Option<usize> {
    let near = &text[..text.len().min(at + 40)];
    let end = scan_forward(near, at, |byte| is_word_byte(byte) || b" &'<>[];?|.".contains(&byte));
    (end > at && near[end - 1] == b' ' && near[end..].starts_with(b"= ")).then_some(end + 2)
}
