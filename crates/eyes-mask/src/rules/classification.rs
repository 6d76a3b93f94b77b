//! Classifies text as a password, a placeholder, code or an ordinary word.

use super::MAX_LOOKAROUND;
use super::names::{Confidence, NameClass, contains_secret_keyword};
use super::references::is_reference;
use super::versions::is_version;
use crate::bytes::{
    WordSet, contains, get_byte, is_quote, is_random, is_word_byte, match_any_literal, scan_forward, slice_from,
};
use crate::finding::{SecretKind, match_mask};

/// Values that say there is no secret, and the names of types.
static LITERALS: WordSet = WordSet::new(
    "true false yes no on off null nil none undefined nan n/a na empty unset unknown required optional enabled disabled
     redacted hidden masked filtered removed omitted string str text bytes bytearray int integer number bool boolean char
     varchar any object self void usize isize u8 u16 u32 u64 u128 i8 i16 i32 i64 f32 f64 uint32 uint64 int32 int64 secretstr
     include omit same-origin always never auto bearer basic read write inherit todo tbd ok hashed generate on_create latest",
);

/// What a sentence says about a password, and the small words that only sentences have.
static SENTENCE_WORDS: WordSet = WordSet::new(
    "the a an to of for is are was were be if or and not in it this that with from as at by when must should can cannot will has
     have your you too no new await async function fn lambda match mut const ref dyn impl unsafe return typeof invalid incorrect
     wrong correct valid missing failed failure error timeout unauthorized forbidden expired success successful accepted denied rejected changed updated
     unchanged added mismatch permission permissions authentication sorry please enter see set reset weak strong short long blank secret known
     unable found given sent same different okay fine good right bad safe null case here there below above used using
     eof enoent eacces eperm einval epipe etimedout econnrefused econnreset enotfound
     der die das ist nicht und falsch ungültig erforderlich le la les est de du pas requis el es los incorrecta obligatorio
     não не неверный неверен обязателен",
);

/// Words of validation messages and status codes.
static STATUS_WORDS: WordSet = WordSet::new(
    "invalid incorrect required missing expired failed error mismatch match unset set empty short weak redacted removed
     masked filtered placeholder here unknown none optional changed unchanged updated denied rejected provided",
);

/// Names that mix letters and digits, and often appear near the word `password` or `key`.
static TECHNICAL_TERMS: WordSet = WordSet::new(
    "sha sha-sum md hs rs es ps aes aes-gcm aes-cbc aesgcm rsa ed x p secp base utf utf-le oauth pbkdf argon argonid argoni
     scram-sha hmac-sha hmacsha pkcs tls tlsv ssl ssh http ipv win wpa wpa-psk ntlmv krb uint int float chacha v latin iso cp",
);

/// Returns whether a literal, such as a quoted string or a table's cell, is a secret under a name of this class.
pub fn is_secret(value: &[u8], class: NameClass) -> bool {
    let value = slice_from(value, 0, MAX_LOOKAROUND).trim_ascii();
    if is_placeholder(value)
        || is_path_or_url(value)
        || is_reference(value)
        || is_integer_literal(value)
        || is_version(value)
        || is_format_or_validation_rule(value)
    {
        return false;
    }
    let is_password = class.kind == SecretKind::Password;
    match class.confidence {
        Confidence::Weak => is_generated(value) && !is_id(value),
        Confidence::Digits => (4..=12).contains(&value.len()) && value.iter().all(u8::is_ascii_digit),
        _ if value.contains(&b' ') => {
            let is_phrase =
                class.confidence == Confidence::Certain || is_password && class.confidence == Confidence::Likely;
            is_phrase && (!is_sentence(value) || class == NameClass::PASSWORD && is_passphrase_sentence(value))
                || is_password && value.split(|&byte| byte == b' ').count() >= 12 && is_seed_phrase(value)
        }
        _ if is_variable_name(value) && (class.confidence < Confidence::Certain || is_symbolic_name(value)) => false,
        _ if !is_password && (is_file_or_host(value) || is_colour(value)) => false,
        Confidence::Possible => is_password_like(value) && !is_slug(value),
        Confidence::Likely => is_password_like(value) || value.len() >= 12 && value.is_ascii() && !is_number(value),
        Confidence::Certain if is_password => value.len() >= 3 && !is_label(value),
        Confidence::Certain => value.len() >= if is_number(value) { 6 } else { 4 } && !is_label(value),
    }
}

/// Matches `${PASSWORD}`, `<your key>`, `****`, `null`, or a mask.
pub fn is_placeholder(value: &[u8]) -> bool {
    let is_name = |name: &[u8]| {
        let is_plain = name.iter().all(|&byte| is_word_byte(byte) || b" .:".contains(&byte));
        let has_one_case = !name.iter().any(u8::is_ascii_lowercase) || !name.iter().any(u8::is_ascii_digit);
        let numbers = name.split(|byte| !byte.is_ascii_digit()).filter(|number| !number.is_empty()).count();
        is_plain
            && has_one_case
            && (numbers < 2 || name.iter().any(|byte| b"_ .:-".contains(byte)))
            && !(name.len() >= 8 && is_random(name))
    };
    let is_filler = |byte: &u8| matches!(byte, b'*' | b'x' | b'X' | b'.' | b'-' | b'_' | b'#' | b'?' | b' ');
    let is_template = |open, close| value.starts_with(open) && (contains(value, close) || value.len() == open.len());
    match value {
        _ if value.iter().all(is_filler) || value.starts_with("•".as_bytes()) || value == "…".as_bytes() => true,
        [b'*', ..]
            if LITERALS
                .contains(value.split(|&byte| byte == b'*').find(|part| !part.is_empty()).unwrap_or_default()) =>
        {
            true
        }
        // Python's `{password!r}`.
        [b'{', name @ .., b'!', b'r' | b's', b'}'] => is_name(name),
        _ if LITERALS.contains(value) || match_mask(value).is_some() => true,
        [b'<', inner @ .., b'>'] | [b'[', inner @ .., b']'] | [b'(', inner @ .., b')'] => {
            is_name(inner) || inner.contains(&b'|')
        }
        [b'{', inner @ .., b'}'] | [b'%', inner @ .., b'%'] | [b'@', inner @ .., b'@'] if is_name(inner) => true,
        [b'$', name @ ..] if is_name(name) => true,
        [b'%', b's' | b'v' | b'd' | b'q' | b'r'] | [b'{', b':', .., b'}'] | [b'\\', _] => true,
        [b':' | b'@', name @ ..] if is_name(name) && contains_secret_keyword(name) => true,
        // The parameters of SQL.
        [b':' | b'@', b'p' | b'P', b'0'..=b'9'] | [b':' | b'@', b'p' | b'P', b'0'..=b'9', b'0'..=b'9'] => true,
        _ => {
            let templates: [(&[u8], _); 7] =
                [(b"${", "}"), (b"$(", ")"), (b"{{", "}}"), (b"#{", "}"), (b"%(", ")"), (b"<%", "%>"), (b"{%", "%}")];
            templates.into_iter().any(|(open, close)| is_template(open, close))
                || match_any_literal(
                    value,
                    0,
                    &["your_", "your-", "your ", "arn:", "!secret", "!vault", "!ref", "!env"],
                )
                .is_some()
        }
    }
}

/// Returns whether `value` is a path or a URL.
pub fn is_path_or_url(value: &[u8]) -> bool {
    let scheme = scan_forward(value, 0, |byte| byte.is_ascii_alphanumeric() || byte == b'+');
    let is_path = match_any_literal(value, 0, &["/", "./", "../", "~/", "C:\\", "D:\\"]).is_some()
        && value.iter().all(|&byte| is_word_byte(byte) || b"/\\.:~ ".contains(&byte) || byte >= 0x80)
        && (value.contains(&b'.') || !is_random(value) || value.starts_with(b"/tmp/"));
    is_path || scheme > 0 && value[scheme..].starts_with(b"://")
}

/// Returns whether `value` is long and random.
pub fn is_generated(value: &[u8]) -> bool {
    let digits = value.strip_prefix(b"0x").unwrap_or(value);
    digits.len() >= if digits.iter().all(u8::is_ascii_hexdigit) { 20 } else { 16 }
        && digits.iter().enumerate().all(|(index, &byte)| {
            is_word_byte(byte) || b"+/=.%~".contains(&byte) || digits[index..].starts_with(b"\\/")
        })
        && is_random(digits)
}

/// Returns whether `value` contains a UUID or a 32-digit id, which gets a tag under a name of low confidence.
pub fn is_id(value: &[u8]) -> bool {
    let mut ids = Vec::new();
    crate::ids::find_ids(value, &mut ids);
    !ids.is_empty()
}

/// Returns whether `word` mixes letters with digits or symbols, and is no version, size, address or file name.
pub fn is_password_like(word: &[u8]) -> bool {
    if word.len() < 6 || word.contains(&b' ') {
        return false;
    }
    let is_letter = |byte: &u8| byte.is_ascii_alphabetic() || (0xc3..0xe0).contains(byte);
    // A symbol at either end may be a pointer's, a variable's or the sentence's.
    let inner = &word[1 + usize::from(word[1] == b'*')..word.len() - 1];
    let is_mixed = word.iter().any(u8::is_ascii_digit) || inner.iter().any(|byte| b"!@#$%^&*+?~".contains(byte));
    if !word.iter().any(is_letter) || !(is_mixed || word.len() >= 10 && is_random(word)) {
        return false;
    }
    let letters: Vec<u8> = word.iter().copied().filter(|byte| byte.is_ascii_alphabetic()).collect();
    let has_plain_characters = word.iter().all(|&byte| is_word_byte(byte) || b".:/+".contains(&byte));
    // `3600s`, `2027-01-02T08:14Z`
    let is_measure =
        word[0].is_ascii_digit() && has_plain_characters && UNITS.contains(&letters) || is_integer_literal(word);
    let is_term = has_plain_characters && TECHNICAL_TERMS.contains(&letters);
    let is_path =
        has_plain_characters && word.iter().filter(|&&byte| byte == b':').count() >= 2 || contains(word, "${");
    !(is_measure
        || is_term
        || is_path
        || is_file_or_host(word)
        || is_path_or_url(word)
        || is_placeholder(word)
        || is_version(word))
}

/// Matches `utf-8`, `sha512` and `bcrypt`: the name of an encoding or of a hash function.
pub fn is_algorithm_name(value: &[u8]) -> bool {
    static NAMES: WordSet = WordSet::new(
        "utf8 utf-8 utf_8 utf-8-sig utf16 utf-16 utf16le utf-16le utf-16-le utf-16be utf-16-be utf-32 ascii us-ascii latin1
         latin-1 iso-8859-1 cp1251 cp1252 windows-1252 gbk idna hex binary base64 base64url
         md5 sha1 sha-1 sha256 sha-256 sha384 sha-384 sha512 sha-512 bcrypt scrypt blowfish argon2 argon2id
         md5_crypt sha256_crypt sha512_crypt pbkdf2_sha256 pbkdf2_sha512",
    );
    NAMES.contains(value)
}

/// Matches `missing` and `present`, which code prints instead of a secret.
pub fn is_status_value(value: &[u8]) -> bool {
    static STATES: WordSet = WordSet::new("present absent configured loaded found valid exists defined");
    STATUS_WORDS.contains(value) || STATES.contains(value)
}

/// Returns whether `word` is a password by its characters alone: it has both cases and a digit, or a digit and a symbol.
pub fn is_complex_password(word: &[u8]) -> bool {
    let has_both_cases = word.iter().any(u8::is_ascii_uppercase) && word.iter().any(u8::is_ascii_lowercase);
    (8..=64).contains(&word.len())
        && word.iter().any(u8::is_ascii_digit)
        && !word.iter().any(|byte| b":/={".contains(byte))
        && (has_both_cases || word.iter().any(|byte| b"!@#%^&*".contains(byte)))
        && is_password_like(word)
}

/// Matches `Ed25519PrivateKey`: a name from a program, however random its digits and capitals make it look.
pub fn is_secret_identifier(word: &[u8]) -> bool {
    ["Token", "Secret", "Password", "Auth", "Credential", "PrivateKey", "KeyData"]
        .iter()
        .any(|part| contains(word, part))
}

/// Returns whether `line` starts with a timestamp, detected by a fragment such as `08:14` or `27-01`.
pub fn has_timestamp(line: &[u8]) -> bool {
    let is_part = |five: &[u8]| b":-".contains(&five[2]) && [0, 1, 3, 4].iter().all(|&at| five[at].is_ascii_digit());
    slice_from(line, 0, 48).windows(5).any(is_part)
}

/// Matches `#d8dee9`, as themes give to a token.
fn is_colour(value: &[u8]) -> bool {
    matches!(value, [b'#', digits @ ..] if digits.len() == 6 && digits.iter().all(u8::is_ascii_hexdigit))
}

/// Matches `%s:%s`, `required|min:8`: how a secret is printed or checked.
fn is_format_or_validation_rule(value: &[u8]) -> bool {
    let is_format = value.starts_with(b"%") && value.iter().all(|byte| b"%sdv:,.-/@ ".contains(byte));
    is_format || match_any_literal(value, 0, &["required|", "nullable|", "sometimes|"]).is_some()
}

/// Returns whether `word` ends with a known file extension or top-level domain.
pub fn is_file_or_host(word: &[u8]) -> bool {
    memchr::memrchr(b'.', word).is_some_and(|dot| EXTENSIONS.contains(&word[dot + 1..]))
}

/// Matches `0x1f00`, `128u32`: a program's constant, too short to be a key.
fn is_integer_literal(word: &[u8]) -> bool {
    static SUFFIXES: WordSet = WordSet::new("u8 u16 u32 u64 i8 i16 i32 i64 usize ul ull");
    let digits = scan_forward(word, usize::from(word[0] == b'-'), |byte| byte.is_ascii_digit());
    let is_hex = word
        .strip_prefix(b"0x")
        .is_some_and(|hex| hex.iter().all(|byte| byte.is_ascii_hexdigit() || b"_uUL".contains(byte)));
    is_hex && (word.len() <= 18 || word.contains(&b'_')) || digits > 0 && SUFFIXES.contains(&word[digits..])
}

static UNITS: WordSet =
    WordSet::new("s ms us ns m h d hm ms hms min sec days b k kb mb gb kib mib gib bit bits px t tz z e x th");

static EXTENSIONS: WordSet = WordSet::new(
    "com org net io de ru cn jp fr uk edu gov local internal txt log json yaml yml toml xml conf cfg ini pem key crt pub jks p12
     py rs js ts go c h java rb php sh md html pdf so",
);

fn is_number(value: &[u8]) -> bool {
    value.iter().all(|byte| byte.is_ascii_digit() || b".,-+e_".contains(byte))
}

/// Returns whether `value` is words joined by dashes, dots or underscores, like the resource name `tls-cert-2027`.
pub fn is_slug(value: &[u8]) -> bool {
    let is_separator = |byte: &u8| b"-_./:".contains(byte);
    value.iter().filter(|byte| is_separator(byte)).count() >= 2
        && value.iter().all(|byte| byte.is_ascii_alphanumeric() || is_separator(byte))
        && !is_random(value)
}

/// Matches `DB_PASSWORD`, `auth/SET_TOKEN`: the name of the variable that holds the secret, or of an action.
fn is_variable_name(value: &[u8]) -> bool {
    let scope = scan_forward(value, 0, |byte| byte.is_ascii_lowercase());
    let value = value[scope..].strip_prefix(b"/").unwrap_or(value);
    value.contains(&b'_') && value.iter().all(|&byte| byte.is_ascii_uppercase() || byte == b'_')
}

/// Returns whether a value such as `DB_PASSWORD` or `TOO_SHORT` names a variable or a status, unlike `MY_HIDDEN_WORD`.
fn is_symbolic_name(value: &[u8]) -> bool {
    value.contains(&b'/')
        || ends_with_secret_keyword(value)
        || value.split(|&byte| byte == b'_').any(|word| STATUS_WORDS.contains(word))
}

/// Returns whether `identifier` is the name of a variable for a secret: `DB_PASSWORD`, but not `MY_SECRET_PASSWORD`.
pub fn ends_with_secret_keyword(identifier: &[u8]) -> bool {
    static PASSWORD_OPENERS: WordSet = WordSet::new("my our super top very ultra this the open big");
    static NAME_SUFFIXES: WordSet = WordSet::new("env var name file path field id hash param header");
    let mut words = identifier.split(|byte| b"_.".contains(byte));
    let first_word = words.next().unwrap_or_default();
    let last_word = words.next_back().unwrap_or(first_word);
    let is_name =
        contains_secret_keyword(last_word) || NAME_SUFFIXES.contains(last_word) && contains_secret_keyword(identifier);
    is_name && !PASSWORD_OPENERS.contains(first_word)
}

/// Returns whether a sentence is a passphrase, because it neither describes a password nor reports on one.
fn is_passphrase_sentence(text: &[u8]) -> bool {
    static DESCRIPTION_WORDS: WordSet = WordSet::new(
        "password passwords passphrase user username login log account use used using value string field characters
         must should cannot enter please type leave see same specify provide provided given if else lambda await new
         authentication authenticate connection server database encrypt decrypt key file such directory device",
    );
    let is_prose = text[0].is_ascii_uppercase() && text.ends_with(b".");
    let mut words = text.split(|byte| !byte.is_ascii_alphanumeric());
    !is_prose
        && text.iter().all(|byte| byte.is_ascii_alphanumeric() || b" ',.!?-".contains(byte))
        && text.split(|&byte| byte == b' ').count() >= 4
        && words.all(|word| !DESCRIPTION_WORDS.contains(word) && !STATUS_WORDS.contains(word))
}

/// Matches `Password`, `Пароль`, `access_token`, `X-Api-Key`: the word itself, as forms, translations and protocols
/// have it.
fn is_label(value: &[u8]) -> bool {
    static PARTS: WordSet =
        WordSet::new("x api access refresh id auth client private key token secret password new current");
    let is_alphabetic = !value.iter().any(|byte| byte.is_ascii_digit() || b"!@#$%^&*+".contains(byte));
    let is_one_word = value.iter().all(u8::is_ascii_lowercase);
    let is_capitalised =
        value[0].is_ascii_uppercase() && !value[1..].iter().any(u8::is_ascii_uppercase) && value.len() <= 11;
    let is_translated = is_capitalised || !value.is_ascii();
    let is_stock_password = contains(value, "secret") && contains(value, "password");
    is_alphabetic
        && !is_stock_password
        && !is_one_word
        && (is_translated && contains_secret_keyword(value)
            || value.split(|byte| b"_-".contains(byte)).all(|part| PARTS.contains(part)))
}

/// Returns whether `phrase` is a commit subject or a count, after the name of a module: `secret: rotate keys on start`.
pub fn is_commit_subject_or_count(phrase: &[u8]) -> bool {
    static VERBS: WordSet = WordSet::new(
        "add added adds allow avoid bump check clarify define document don't drop enable ensure fix fixed fixes handle
         implement improve limit merge move refactor remove removed rename replace revert rotate simplify support update
         updated use validate",
    );
    let mut words = phrase.split(|&byte| byte == b' ');
    let first_word = words.next().unwrap_or_default();
    let is_count = first_word.len() <= 3
        && first_word.iter().all(u8::is_ascii_digit)
        && words.clone().any(|word| word.ends_with(b"ed"));
    (VERBS.contains(first_word) || is_count) && words.clone().count() >= 2 && !words.any(is_password_like)
}

/// Returns whether `text` is a sentence about a secret, as opposed to a passphrase.
pub fn is_sentence(text: &[u8]) -> bool {
    let words = || text.split(|&byte| byte == b' ').map(|word| word.strip_suffix(b".").unwrap_or(word));
    let stop_word_count = words().filter(|word| is_sentence_word(word)).count();
    let is_written = text[0].is_ascii_uppercase() || !text.is_ascii() || text.ends_with(b".");
    let has_code = text.iter().any(|byte| b"(){}<>=".contains(byte));
    let has_number = words().any(|word| word.len() >= 4 && word.iter().all(u8::is_ascii_digit));
    let is_about_secret = !words().any(is_password_like)
        && (has_code || stop_word_count >= 2 || is_written && (stop_word_count == 1 || contains_secret_keyword(text)));
    stop_word_count >= 3 || !has_number && (is_about_secret || stop_word_count * 2 >= words().count())
}

fn is_seed_phrase(text: &[u8]) -> bool {
    text.split(|&byte| byte == b' ')
        .all(|word| (3..=8).contains(&word.len()) && word.iter().all(u8::is_ascii_lowercase))
}

/// Returns whether `word` is a stop word, a status word or a literal such as `null`.
pub fn is_sentence_word(word: &[u8]) -> bool {
    SENTENCE_WORDS.contains(word) || LITERALS.contains(word) || word.ends_with(b"Error") || word.ends_with(b"Exception")
}

/// Returns whether the text starts with a call, an index, a path or a generic type, rather than a password with a
/// bracket in it.
pub fn is_expression(text: &[u8]) -> bool {
    let text = slice_from(text, 0, MAX_LOOKAROUND);
    // Regular expressions, annotations, an object's own fields, and pointers.
    let pending_states =
        ["/^[", "qr/", "/*@__", "/* ", "this.", "self.", "$this->", "$self->", "*mut ", "*const ", "&mut ", "&dyn "];
    if match_any_literal(text, 0, &pending_states).is_some() {
        return true;
    }
    let start = scan_forward(text, 0, |byte| b"&*!$@:".contains(&byte));
    let end = scan_forward(text, start, |byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte));
    // A tag of HTML is no type's parameter.
    if match_any_literal(text, end, &["</", "<br"]).is_some() {
        return false;
    }
    if end - start >= 6
        && match_any_literal(text, end, &["::", "()", "(\""]).is_none()
        && is_random(&text[start..end])
        && !text[start..end].contains(&b'_')
    {
        return false;
    }
    if match_any_literal(text, end, &["::", "->", "?."])
        .is_some_and(|next| end > start && get_byte(text, next).is_ascii_alphabetic())
        || text.starts_with(b"&'")
        || match_any_literal(text, end, &["::<", "->{", "?.("]).is_some()
    {
        return true;
    }
    let open = end + usize::from(get_byte(text, end) == b'!');
    let Some(pair) = [b"()", b"[]", b"{}", b"<>"].into_iter().find(|pair| pair[0] == get_byte(text, open)) else {
        return false;
    };
    let mut depth = 0;
    for (at, &byte) in text.iter().enumerate().skip(open) {
        depth += i32::from(byte == pair[0]) - i32::from(byte == pair[1]);
        if byte == b' ' || is_quote(byte) || byte == b'\\' {
            return true;
        }
        if depth == 0 {
            return b"\0 .,;:?)]}>([\"'`\\".contains(&get_byte(text, at + 1)) || text[open..=at] == *b"[]";
        }
    }
    matches!(text[text.len() - 1], b'(' | b'[' | b'{' | b'<' | b',') || text.len() == MAX_LOOKAROUND
}
