//! Secrets that are the argument of a call.

use std::ops::Range;

use super::classification::{is_algorithm_name, is_complex_password, is_password_like};
use super::expressions::{mask_argument_expression, mask_defaults, mask_next_item};
use super::names::{Confidence, Name, NameClass};
use super::values::{mask_quoted_string, parse_string};
use super::{LineContext, MAX_LOOKAROUND, Rule};
use crate::bytes::{
    contains, get_byte, get_previous_byte, is_blank, is_quote, is_word_byte, match_any_literal, scan_backward,
    skip_trivia, slice_before,
};
use crate::finding::SecretKind;

pub const RULES: &[(&[&str], Rule)] = &[
    (
        &["login(", "getConnection(", "Credential(", "Credentials(", "auth=(", "WiFi.begin(", "username_pw_set("],
        |line, name| {
            mask_login_call(line, name, Confidence::Certain);
        },
    ),
    (&["_connect(", "authenticate("], |line, name| mask_login_call(line, name, Confidence::Likely)),
    (&["bcrypt.hash(", "hashSync(", "hashpw(", "password_hash("], |line, name| {
        mask_argument_expression(line, name.end, NameClass::PASSWORD);
    }),
    (
        &["\"admin\",", "'admin',", "\"root\",", "'root',", "\"sa\",", "'sa',", "\"postgres\",", "'postgres',"],
        mask_default_account_password,
    ),
    (&["hmac.new("], mask_nth_argument::<0>),
    (
        &["jwt.sign(", "jwt.verify(", "jwt.encode(", "jwt.decode(", "JWT::encode(", "createHmac(", "MD5Auth("],
        mask_nth_argument::<1>,
    ),
    (
        &[
            "mysql_connect(",
            "mysqli_connect(",
            " mysqli(",
            " PDO(",
            "PlainAuth(",
            "ldap_bind(",
            "ftp_login(",
            "hash_hmac(",
        ],
        mask_nth_argument::<2>,
    ),
    (&["PDO->__construct(", "mysqli->__construct(", "mysqli->connect(", ">real_connect("], mask_nth_argument::<2>),
    (&["mysqli_real_connect("], mask_nth_argument::<3>),
    (&["('mysql:", "('pgsql:", "('sqlsrv:", "('dblib:", "('oci:", "('odbc:"], mask_data_source_password),
];

/// Returns the start of each leading argument, whether it is a string, and whether it is the last.
fn parse_arguments(text: &[u8], open: usize) -> impl Iterator<Item = (usize, bool, bool)> {
    let near = &text[..text.len().min(open + 2 * MAX_LOOKAROUND)];
    let mut next = (get_byte(text, open) == b'(').then_some(open + 1);
    let argument = move || {
        let start = skip_trivia(near, next?);
        let end = find_argument_end(near, start);
        next = (get_byte(near, end) == b',').then_some(end + 1);
        let string = parse_string(near, start);
        let is_last = get_byte(near, string.as_ref().map_or(end, |string| string.end)) == b')';
        Some((start, string.is_some(), is_last))
    };
    std::iter::from_fn(argument).take(6)
}

/// Returns the next comma or closing bracket that is outside strings and inner brackets.
fn find_argument_end(text: &[u8], mut at: usize) -> usize {
    let mut depth = 0;
    while let Some(&byte) = text.get(at) {
        match byte {
            b',' | b')' | b']' | b'}' if depth == 0 => break,
            b')' | b']' | b'}' => depth -= 1,
            b'(' | b'[' | b'{' => depth += 1,
            _ => {}
        }
        let string = if is_quote(byte) || byte == b'\\' { parse_string(text, at) } else { None };
        at = string.map_or(at + 1, |string| string.end);
    }
    at
}

/// Masks the last of several arguments, as in `basic_auth("user", "abc")`. Returns whether it is a string.
fn mask_last_argument(line: &mut LineContext<'_>, open: usize, confidence: Confidence) -> bool {
    let mut follows_string = None;
    for (start, is_string, is_last) in parse_arguments(line.text, open) {
        if let Some(follows_string) = follows_string.filter(|_| is_last) {
            // Beside a user's name that is written out, even a plain word is the password.
            let confidence = if follows_string { confidence } else { Confidence::Likely };
            return mask_quoted_string(line, start, NameClass::PASSWORD.cap_confidence(confidence)).is_some();
        }
        follows_string = Some(is_string);
    }
    false
}

fn mask_login_call(line: &mut LineContext<'_>, name: Range<usize>, confidence: Confidence) {
    if get_previous_byte(line.text, name.end) == b'(' {
        mask_last_argument(line, name.end - 1, confidence);
    }
}

/// Masks the password that follows a default account in the call of any function: `open(host, "admin", "Xk29!abc")`.
fn mask_default_account_password(line: &mut LineContext<'_>, account: Range<usize>) {
    let text = line.text;
    let bracket = slice_before(text, account.start, 128).iter().rfind(|byte| b"()[]{}".contains(byte));
    if bracket == Some(&b'(')
        && let Some(password) = parse_string(text, skip_trivia(text, account.end))
        && is_complex_password(&text[password.inner.clone()])
    {
        line.mask(password.inner, SecretKind::Password);
    }
}

/// Masks the argument at `INDEX`, in code or in a stack trace.
fn mask_nth_argument<const INDEX: usize>(line: &mut LineContext<'_>, name: Range<usize>) {
    if let Some((start, ..)) = parse_arguments(line.text, name.end - 1).nth(INDEX) {
        mask_quoted_string(line, start, NameClass::PASSWORD);
    }
}

/// Masks the password after a PHP data source name in a stack frame: `open('mysql:...', 'bob', 'abc')`.
fn mask_data_source_password(line: &mut LineContext<'_>, source: Range<usize>) {
    if get_byte(line.text, source.end) != b'/' {
        mask_nth_argument::<2>(line, source.start..source.start + 1);
    }
}

/// Masks an argument of a call that `name` names or is passed to. Returns whether the form matched.
pub fn mask_call_argument(line: &mut LineContext<'_>, name: &Name, closed: usize, next: usize) -> bool {
    let text = line.text;
    let opener = slice_before(text, name.range.start, 32);
    let is_string = closed > name.range.end && is_quote(text[closed - 1]);
    match get_byte(text, next) {
        // `setPassword("abc")`, but not `getPassword("prompt")`.
        b'(' if next == name.range.end => {
            // `passwordEncoder.encode("abc")`, `new BCryptPasswordEncoder().encode("abc")`
            let encoded = match_any_literal(text, next, &["().encode("])
                .or(text[..next].ends_with(b".encode").then_some(next + 1));
            if let Some(argument) = encoded.filter(|_| contains(&text[name.range.clone()], "asswordEncoder")) {
                mask_argument_expression(line, argument, NameClass::PASSWORD);
                return true;
            }
            let is_setter = match_any_literal(text, name.range.start, &["set", "with", "password"]).is_some()
                || [".set", ".with", ".password"].iter().any(|verb| contains(&text[name.range.clone()], verb));
            let class = if is_setter { name.class } else { name.class.cap_confidence(Confidence::Possible) };
            let confidence =
                if contains(&text[name.range.clone()], "asic") { Confidence::Certain } else { Confidence::Likely };
            // The last argument of Go's `PlainAuth` is a host.
            let is_auth = text[..next].ends_with(b"uth") && !text[..next].ends_with(b"PlainAuth");
            let takes_login = name.class.kind == SecretKind::Password || is_auth;
            if !(takes_login && mask_last_argument(line, next, confidence)) {
                // A template passes the password through a pipe: `| password_hash('sha512')`.
                if !parse_string(text, next + 1).is_some_and(|argument| is_algorithm_name(&text[argument.inner])) {
                    mask_quoted_string(line, next + 1, class);
                }
                if name.class.confidence == Confidence::Certain {
                    mask_argument_expression(line, next + 1, class);
                }
            }
            return true;
        }
        // `define("DB_PASSWORD", "abc")`
        b',' if is_string
            && name.class.confidence >= Confidence::Possible
            && contains(slice_before(text, name.range.start, 3), "(") =>
        {
            if let Some(value) = parse_string(text, skip_trivia(text, next + 1)) {
                let is_last = get_byte(text, skip_trivia(text, value.end)) == b')';
                let is_variable = !text[name.range.clone()].iter().any(u8::is_ascii_lowercase);
                let is_header = text[name.range.clone()].contains(&b'-');
                let class = if is_last && (is_variable || is_header) || name.class.kind == SecretKind::Password {
                    name.class
                } else {
                    name.class.cap_confidence(Confidence::Possible)
                };
                // WordPress's keys and salts hold every kind of character.
                if is_last && value.inner.len() >= 32 && contains(opener, "define") {
                    line.mask(value.inner, class.kind);
                } else if is_last || class.confidence > Confidence::Possible && is_password_like(&text[value.inner]) {
                    mask_quoted_string(line, skip_trivia(text, next + 1), class);
                }
                return true;
            }
        }
        // `getenv("DB_PASSWORD") or "abc"`, `find("password").type("abc")`
        b')' if is_string => {
            mask_defaults(line, next + 1, name.class);
            if let Some(value) = match_any_literal(
                text,
                next,
                &[
                    ") or ",
                    ") || ",
                    ") ?? ",
                    ") ?: ",
                    ") { ",
                    ").unwrap_or(",
                    ").send_keys(",
                    ").sendKeys(",
                    ").type(",
                    ").fill(",
                ],
            ) {
                return mask_quoted_string(line, value, name.class).is_some();
            }
        }
        // The binds that Rails logs after a query: `[["api_key", "abc"], ["LIMIT", 1]]`.
        b',' if is_string && is_bind_name(text, name.range.start) => {
            let value = skip_trivia(text, next + 1);
            if parse_string(text, value).is_some_and(|value| get_byte(text, value.end) == b']') {
                return mask_quoted_string(line, value, name.class).is_some();
            }
        }
        // `["--password", "abc"]`
        b',' if is_string && text[name.range.start] == b'-' && text[closed - 1] != b'`' => {
            return mask_quoted_string(line, skip_trivia(text, next + 1), name.class).is_some();
        }
        // `{{ db_password | default('abc') }}`
        b'|' if match_any_literal(text, skip_trivia(text, next + 1), &["default", "d("]).is_some() => {
            mask_defaults(line, next, name.class);
        }
        // The name of a variable in a call that is wrapped over lines, before its default.
        b',' if is_string && is_variable_at_line_start(text, name) => mask_next_item(line, next + 1, name.class),
        _ => {}
    }
    false
}

/// Returns whether `name` is in upper case, and in the string that starts its line.
fn is_variable_at_line_start(text: &[u8], name: &Name) -> bool {
    !text[name.range.clone()].iter().any(u8::is_ascii_lowercase)
        && scan_backward(text, name.range.start, 64, |byte| is_blank(byte) || is_quote(byte)) == 0
}

/// Returns whether a name is the first item of a list in a list. `frame[["password", "email"]]` selects columns.
fn is_bind_name(text: &[u8], name: usize) -> bool {
    match &text[..scan_backward(text, name, 4, |byte| is_quote(byte) || byte == b'\\')] {
        [.., last, b'[', b'['] => !is_word_byte(*last) && !b")]".contains(last),
        before => before == b"[[" || before.ends_with(b"], [") || before.ends_with(b"],["),
    }
}
