//! Parses the value at an offset: where it ends, and whether it is a literal or code.

use std::ops::Range;

use super::blocks::OpenConstruct;
use super::classification::{
    is_expression, is_password_like, is_placeholder, is_secret, is_secret_identifier, is_sentence_word,
};
use super::delimiters::{ValuePosition, is_field_delimiter};
use super::names::{Confidence, NameClass, contains_secret_keyword};
use super::references::is_reference;
use super::{LineContext, MAX_LOOKAROUND};
use crate::bytes::{
    WordSet, find_substring, get_byte, get_previous_byte, is_blank, is_quote, is_random, is_wide_lead_byte,
    is_word_byte, match_ansi_escape, match_any_literal, scan_backward, scan_forward, skip_trivia, slice_before,
    slice_from,
};
use crate::finding::{SecretKind, match_mask};

/// How far to look for a closing quote: beyond the longest tokens in use.
const MAX_STRING_LENGTH: usize = 16 * 1024;

/// What the paths of variables start with.
pub static VARIABLE_SCOPES: WordSet =
    WordSet::new("self this args config cfg settings options opts params var local data module env os process request");

/// The syntactic context of an unquoted value.
#[derive(Clone, Copy, Default)]
pub struct ValueContext {
    /// Its name starts the line, as in a configuration file.
    pub starts_line: bool,
    /// The line is laid out as YAML, `.env` and INI files are, and as a function's body is not.
    pub is_config: bool,
    /// There is white space after the `=` or `:`.
    pub is_spaced: bool,
    /// What comes before the name is a program's text: `let`, `self.`.
    pub is_code: bool,
    /// The line starts with a timestamp, so its words are values and not variables.
    pub is_log: bool,
    /// Its name is in capitals, as in the environment.
    pub is_variable: bool,
    /// A byte that cannot be part of the value: `&` in a query, `;` in a connection string.
    pub terminator: Option<u8>,
    pub position: ValuePosition,
}

impl ValueContext {
    /// The context of a value on a line of its own in a YAML file.
    pub const CONFIG: Self = Self {
        starts_line: true,
        is_config: true,
        is_spaced: true,
        is_code: false,
        is_log: false,
        is_variable: false,
        terminator: None,
        position: ValuePosition::Word,
    };
}

/// A string literal.
pub struct StringLiteral {
    pub inner: Range<usize>,
    pub end: usize,
}

/// Parses the string literal at `at`, in any quotes and at any depth of escaping. An unterminated one ends with its
/// line.
pub fn parse_string(text: &[u8], at: usize) -> Option<StringLiteral> {
    const PAIRS: [(&str, &str); 12] = [
        ("~~", "~~"),
        ("\"\"\"", "\"\"\""),
        ("'''", "'''"),
        ("&quot;", "&quot;"),
        ("%22", "%22"),
        ("\\u0022", "\\u0022"),
        ("<![CDATA[", "]]>"),
        ("“", "”"),
        ("„", "“"),
        ("‘", "’"),
        ("«", "»"),
        ("「", "」"),
    ];
    let near = &text[..text.len().min(at + MAX_STRING_LENGTH)];
    if let Some((open, close)) = PAIRS.iter().find(|(open, _)| text[at..].starts_with(open.as_bytes())) {
        let start = at + open.len();
        let end = start + find_substring(slice_from(text, start, 4 * MAX_LOOKAROUND), close)?;
        return Some(StringLiteral { inner: start..end, end: end + close.len() });
    }
    let prefixed =
        match_any_literal(text, at, &["r#\"", "b\"", "b'", "r\"", "r'", "u'", "u\"", "n'", "e'", "l\"", "@\"", "$'"]);
    let open = prefixed.map_or_else(|| scan_forward(near, at, |byte| byte == b'\\'), |end| end - 1);
    let quote = Some(get_byte(near, open)).filter(|&byte| is_quote(byte))?;
    let depth = if prefixed.is_some() { 0 } else { open - at };
    let mut from = open + 1;
    while let Some(close) = memchr::memchr(quote, &near[from..]).map(|offset| from + offset) {
        let backslashes = close - scan_backward(text, close, close - from, |byte| byte == b'\\');
        // SQL, YAML and CSV write a quote inside a string twice.
        let is_doubled = depth == 0
            && backslashes.is_multiple_of(2)
            && close > open + 1
            && get_byte(near, close + 1) == quote
            && close + 2 < near.len();
        if backslashes % (2 * depth + 2) == depth && !(is_doubled && near[close + 2].is_ascii_alphanumeric()) {
            return Some(StringLiteral { inner: open + 1..close - depth, end: close + 1 });
        }
        from = close + 1 + usize::from(is_doubled);
    }
    Some(StringLiteral { inner: open + 1..near.len(), end: near.len() })
}

/// Returns whether the quote at `at` ends a string, as in `"password=" + value`.
fn is_closing_quote(text: &[u8], at: usize) -> bool {
    let at = scan_forward(text, at, |byte| byte == b'\\');
    let quote = get_byte(text, at);
    let is_inside = || slice_before(text, at, MAX_LOOKAROUND).iter().filter(|&&byte| byte == quote).count() % 2 == 1;
    is_quote(quote) && b"\0 ,;)]}+.>\\".contains(&get_byte(text, at + 1)) && at <= MAX_LOOKAROUND && is_inside()
}

/// Masks the string at `at` if it is a secret. Returns its end if there is a string.
pub fn mask_quoted_string(line: &mut LineContext<'_>, at: usize, class: NameClass) -> Option<usize> {
    let text = line.text;
    let StringLiteral { inner, end } = parse_string(text, at).filter(|_| !is_closing_quote(text, at))?;
    let start = skip_auth_scheme(&text[..inner.end], inner.start).unwrap_or(inner.start);
    if is_secret(&text[start..inner.end], class) {
        line.mask(start..inner.end, class.kind);
    }
    Some(end)
}

/// Returns the offset after the `Bearer ` of `Bearer abc`.
pub fn skip_auth_scheme(text: &[u8], at: usize) -> Option<usize> {
    const SCHEMES: [&str; 17] = [
        "Bearer ",
        "AWS ",
        "SharedKey ",
        "JWT ",
        "DPoP ",
        "Api-Token ",
        "Basic ",
        "Token ",
        "Bot ",
        "ApiKey ",
        "Api-Key ",
        "Key ",
        "OAuth ",
        "Negotiate ",
        "NTLM ",
        "SSWS ",
        "Splunk ",
    ];
    match_any_literal(text, at, &SCHEMES).filter(|&end| {
        !slice_from(text, end, MAX_LOOKAROUND)
            .iter()
            .take_while(|byte| !is_quote(**byte))
            .take(6)
            .any(|&byte| byte == b' ')
    })
}

/// Returns the offset of the string in PHP's `string(3) "abc"` and `s:3:"abc"`.
pub fn skip_length_prefix(text: &[u8], at: usize) -> Option<usize> {
    let digits = scan_forward(text, match_any_literal(text, at, &["string(", "s:"])?, |byte| byte.is_ascii_digit());
    match_any_literal(text, digits, &[") \"", ":\""]).map(|end| end - 1)
}

/// Masks the value at `at` if it is a secret, whether quoted, bare, in a list or wrapped in a call.
pub fn mask_value(line: &mut LineContext<'_>, at: usize, class: NameClass, context: ValueContext) {
    let text = line.text;
    let finding_count = line.findings.len();
    if let Some(end) = mask_quoted_string(line, skip_length_prefix(text, at).unwrap_or(at), class) {
        if line.findings.len() > finding_count && mask_concatenation(line, end, class.kind) {
            line.push_open_construct(OpenConstruct::Concatenation(class.kind));
        }
        // A plan or an audit log shows the old value, then the new.
        if let Some(new) =
            match_any_literal(text, end, &[" -> ", " => "]).filter(|_| class.confidence == Confidence::Certain)
        {
            mask_quoted_string(line, new, class);
        }
        return mask_replacements(line, end, class);
    }
    if is_closing_quote(text, at) || match_mask(&text[at..]).is_some() {
        return;
    }
    if is_expression(&text[at..]) {
        return mask_bracketed_value(line, at, class);
    }
    let at = skip_auth_scheme(text, at).unwrap_or(at);
    let near = &text[..text.len().min(at + MAX_LOOKAROUND)];
    let end = find_unquoted_end(near, at, context);
    if end == at || is_placeholder(&near[at..]) || is_code(near, at..end, context) {
        return;
    }
    let word = &text[at..end];
    let rest = skip_trivia(near, end);
    let has_more_words = rest > end && get_byte(near, rest).is_ascii_alphanumeric() && !is_field_start(near, rest);
    // `auth: user42 logged in`, `auth: user=bob`
    if context.is_spaced
        && class.confidence == Confidence::Possible
        && word.len() < 16
        && (has_more_words || is_field_start(near, at))
    {
        return;
    }
    if has_more_words && !is_password_like(word) && !is_placeholder(word) {
        let end = find_substring(&near[at..], " #").map_or(near.len(), |comment| at + comment);
        let phrase = near[at..end].trim_ascii_end();
        let is_phrase = context.is_spaced || phrase.iter().all(|byte| byte.is_ascii_lowercase() || *byte == b' ');
        if context.starts_line && is_phrase && class.confidence >= Confidence::Likely {
            let is_statement = b",;{(".contains(&phrase[phrase.len() - 1]) || b"*&".contains(&phrase[0]);
            if !is_statement && is_secret(phrase, class) {
                line.mask(at..at + phrase.len(), class.kind);
            }
            return;
        }
        if context.is_spaced && !word.iter().all(u8::is_ascii_digit) {
            return;
        }
    }
    // `cannot load private key: BadEncoding`
    let is_message =
        context.is_spaced && !context.starts_line && !context.is_variable && class.kind != SecretKind::Password;
    if is_secret(word, if is_message { class.cap_confidence(Confidence::Possible) } else { class }) {
        line.mask(at..if near.len() < text.len() { find_unquoted_end(text, at, context) } else { end }, class.kind);
    }
}

/// Masks the strings that are joined to a secret from `at`: `+ "def"`, `. 'def'`. Returns whether the line ends with
/// an operator, so that the next line continues the secret.
pub fn mask_concatenation(line: &mut LineContext<'_>, mut at: usize, kind: SecretKind) -> bool {
    let text = line.text;
    let mut is_line_start = text[..at].iter().all(|&byte| is_blank(byte));
    for _ in 0..16 {
        let operator_end = match_any_literal(text, skip_trivia(text, at), &["+", ".. ", ". ", "& ", "\\"]);
        let start = skip_trivia(text, operator_end.unwrap_or(at));
        if start == text.len() {
            return operator_end.is_some();
        }
        let is_joined = operator_end.is_some_and(|end| text[end - 1] != b'\\') || std::mem::take(&mut is_line_start);
        let Some(part) = parse_string(text, start).filter(|part| is_joined && part.end > part.inner.end) else { break };
        // A space or a separator starts the next field of a message or of a connection string.
        if text[part.inner.clone()].iter().any(|byte| b" ;".contains(byte)) {
            break;
        }
        line.mask(part.inner, kind);
        at = part.end;
    }
    false
}

/// Masks the replacements of a struck-through value that ends at `end`: `~~old~~ ~~newer~~ newest`.
pub fn mask_replacements(line: &mut LineContext<'_>, mut end: usize, class: NameClass) {
    let text = line.text;
    let limit = end + 4 * MAX_LOOKAROUND;
    while end < limit && text[..end].ends_with(b"~~") {
        let new = parse_argument(text, skip_trivia(text, end));
        if new.inner.is_empty() || !is_secret(&text[new.inner.clone()], class) {
            return;
        }
        line.mask(new.inner, class.kind);
        end = new.end;
    }
}

/// Masks the secret in `Some("abc")`, `["abc", "def"]`, `[abc]`. The argument of `getenv("NAME")` is no secret, so it
/// must look like one.
fn mask_bracketed_value(line: &mut LineContext<'_>, at: usize, class: NameClass) {
    let text = line.text;
    let near = &text[..text.len().min(at + MAX_LOOKAROUND)];
    let callee = match_any_literal(near, at, &["[]byte"]).unwrap_or(at);
    let open = scan_forward(near, callee, |byte| is_word_byte(byte) || b".:&!".contains(&byte));
    if !matches!(get_byte(near, open), b'(' | b'[' | b'{' | b'<') {
        return;
    }
    let is_list = open == at;
    let is_wrapper = match_any_literal(
        near,
        at,
        &["Some(", "String::from(", "[]byte(", "SecretStr(", "Secret::new(", "md5(", "sha1(", "crypt("],
    )
    .is_some();
    let inner_class = if is_wrapper || is_list && text[at] == b'[' && class.confidence == Confidence::Certain {
        class
    } else {
        class.cap_confidence(Confidence::Possible)
    };
    let mut next = skip_trivia(text, open + 1);
    while let Some(end) =
        matches!(text[open], b'(' | b'[').then(|| mask_quoted_string(line, next, inner_class)).flatten()
    {
        if get_byte(text, end) != b',' || end > at + MAX_STRING_LENGTH {
            return;
        }
        next = skip_trivia(text, end + 1);
    }
    let close = scan_forward(near, open + 1, |byte| !b" ,:\"'()[]{}<>".contains(&byte));
    if is_list
        && b"]}>".contains(&get_byte(near, close))
        && !is_placeholder(&near[open..=close])
        && is_secret(&near[open + 1..close], class.cap_confidence(Confidence::Possible))
    {
        line.mask(open + 1..close, class.kind);
    }
}

/// Returns whether `name=` or `name:` starts at `at`.
pub fn is_field_start(text: &[u8], at: usize) -> bool {
    let near = slice_from(text, at, 40);
    let end = scan_forward(near, 0, |byte| is_word_byte(byte) || byte == b'.');
    let is_name = end >= 2 && near[0].is_ascii_alphabetic() && !(end >= 4 && is_random(&near[..end]));
    is_name && matches!(get_byte(near, end), b'=' | b':')
}

/// Returns the end of an unquoted value. Punctuation ends it only if the context confirms that, since passwords may
/// contain any.
pub fn find_unquoted_end(text: &[u8], start: usize, context: ValueContext) -> usize {
    let fills_line = context.starts_line && !context.is_code;
    let mut end = start;
    while let Some(&byte) = text.get(end) {
        if byte.is_ascii_alphanumeric() {
            end += 1;
            continue;
        }
        let next = get_byte(text, end + 1);
        let stops = match byte {
            ..=b' ' => true,
            _ if context.terminator == Some(byte) || is_wide_lead_byte(byte) => true,
            b';' | b',' if end == start + 1 && text[start].is_ascii_digit() && !fills_line => true,
            b',' | b'|' if fills_line && end > start => false,
            b'&' | b';' | b',' | b'|' => {
                is_field_delimiter(text, end, context.position) || is_quote(next) && !fills_line
            }
            b'"' | b'\'' | b'`' => !fills_line && b"\0 ,;:.)]}>/\\".contains(&next),
            b'\\' if text[end..].starts_with(b"\\u0026") => is_field_delimiter(text, end + 5, ValuePosition::Unknown),
            b'\\' => !fills_line && (b"nrt\"\\".contains(&next) || match_ansi_escape(text, end).is_some()),
            b'~' => next == b'~' && get_byte(text, end + 2) <= b' ',
            b'<' => next == b'/' || match_any_literal(text, end, &["<br"]).is_some(),
            b'%' => {
                context.terminator == Some(b'&')
                    && text[end..].starts_with(b"%26")
                    && slice_before(text, start, 3) == b"%3D"
            }
            _ => false,
        };
        if stops {
            break;
        }
        end += 1;
    }
    let lacks = |opener| !slice_from(&text[..end], start, MAX_LOOKAROUND).contains(&opener);
    let closers = [(b')', lacks(b'(')), (b']', lacks(b'[')), (b'}', lacks(b'{')), (b'>', lacks(b'<'))];
    let is_punctuation =
        |byte| b",;".contains(&byte) || !fills_line && (b".:".contains(&byte) || closers.contains(&(byte, true)));
    scan_backward(text, end, (end - start).min(4), is_punctuation)
}

/// Returns whether a bare word is a variable, a type or a word of a message.
fn is_code(text: &[u8], value: Range<usize>, context: ValueContext) -> bool {
    let whole = &text[value.clone()];
    let word = &whole[scan_forward(whole, 0, |byte| b"&*!$".contains(&byte))..];
    let word = word.strip_suffix(b"?").or(word.strip_suffix(b":")).unwrap_or(word);
    let is_identifier = word.iter().all(|&byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte))
        && !get_byte(word, 0).is_ascii_digit()
        && !(word.len() >= 8 && is_random(word) && !is_secret_identifier(word));
    let after = get_byte(text, skip_trivia(text, value.end));
    let ends_item = b",;){".contains(&after) || context.is_spaced && b"=|?+}".contains(&after);
    if !is_identifier {
        let is_constant =
            context.is_spaced && ends_item && word.len() <= 4 && !word.iter().any(u8::is_ascii_alphabetic);
        return is_constant
            || word.ends_with(b")") && whole.ends_with(b"):")
            || is_sentence_word(word)
            || !word.iter().any(|byte| byte.is_ascii_alphanumeric() || *byte >= 0x80);
    }
    let has_digits = word.iter().any(u8::is_ascii_digit);
    let is_compound = word.contains(&b'_')
        || word.windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    let is_member =
        word.contains(&b'.') && word.split(|&byte| byte == b'.').all(|part| get_byte(part, 0).is_ascii_alphabetic());
    if is_sentence_word(word) && !word.eq_ignore_ascii_case(b"secret") || context.is_code {
        return !(context.starts_line && get_previous_byte(text, value.end + 1) == b' ' && !context.is_code);
    }
    if context.is_log || !context.is_spaced && !context.starts_line && !ends_item && !is_member {
        return false;
    }
    let is_scoped = VARIABLE_SCOPES.contains(&word[..scan_forward(word, 0, |byte| byte != b'.')]);
    let is_environment = context.is_variable && context.starts_line && !context.is_spaced;
    if is_member
        && (context.is_spaced && !context.is_config
            || is_scoped
            || ends_item
            || !is_environment && contains_secret_keyword(word))
        && !word[word.len() - 1].is_ascii_digit()
    {
        return true;
    }
    if has_digits {
        return ends_item && is_compound && contains_secret_keyword(word);
    }
    if context.is_spaced && ends_item {
        return true;
    }
    if context.is_variable || context.is_config && !ends_item {
        return false;
    }
    let is_snake_case = context.is_spaced && word.contains(&b'_');
    is_snake_case
        || (is_compound || ends_item || context.is_spaced && context.starts_line) && contains_secret_keyword(word)
        || ends_item && word.len() <= 3
}

/// Parses the command-line argument at `at`: a string literal or an unquoted word.
pub fn parse_argument(text: &[u8], at: usize) -> StringLiteral {
    parse_string(text, at).filter(|_| !is_closing_quote(text, at)).unwrap_or_else(|| {
        let context = ValueContext { position: ValuePosition::Word, ..ValueContext::default() };
        let end = find_unquoted_end(&text[..text.len().min(at + 4 * MAX_LOOKAROUND)], at, context);
        StringLiteral { inner: at..end, end }
    })
}

/// Masks `range`, which is a password by position, unless it is a placeholder.
pub fn mask_password(line: &mut LineContext<'_>, range: Range<usize>) {
    let value = &line.text[range.clone()];
    let is_expansion = match_any_literal(value, 0, &["$(", "${", "{{"]).is_some();
    if !is_placeholder(slice_from(value, 0, MAX_LOOKAROUND))
        && !is_expansion
        && !is_reference(value)
        && !is_blank(value[0])
    {
        line.mask(range, SecretKind::Password);
    }
}
