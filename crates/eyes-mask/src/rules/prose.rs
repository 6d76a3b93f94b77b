//! Secrets in sentences: `the password for the NAS is abc123`, `пароль от почты: abc123`, `密码是abc123`.

use std::ops::Range;

use super::blocks::OpenConstruct;
use super::classification::{
    is_expression, is_generated, is_id, is_password_like, is_secret, is_secret_identifier, is_sentence_word, is_slug,
};
use super::messages::is_error_code;
use super::names::{Confidence, Name, NameClass};
use super::values::{ValueContext, find_unquoted_end, mask_replacements, parse_string};
use super::{LineContext, MAX_LOOKAROUND};
use crate::bytes::{
    WordSet, contains, get_byte, is_blank, is_random, is_wide_lead_byte, is_word_byte, match_any_literal,
    scan_backward, scan_forward, skip_trivia, slice_before,
};
use crate::finding::{SecretKind, match_mask};

/// The maximum number of words between a name and its secret.
const MAX_WORD_DISTANCE: usize = 9;

/// Words after which a sentence gives the value.
static LINKING_WORDS: WordSet = WordSet::new(
    "is are was be to as now still remains becomes reads 's - – — / = => -> ist lautet war auf est sera es era será é è ed
     är er on je jest este adalah là είναι это на теперь будет був це هي هو است היא הוא है",
);

/// "Is", in the other languages in Latin letters whose adjectives can be told by their endings.
static OTHER_VERBS: WordSet = WordSet::new("ist est es é è là adalah");

/// Labels whose value is no secret, even in a sentence about one.
static OTHER_LABELS: WordSet = WordSet::new(
    "user username login account host server id name file path error code reason status version commit sha hash digest
     fingerprint request trace at in url email benutzer benutzername utilisateur usuario usuário логин пользователь пользователя",
);

/// Reads the words that follow a name which no `=` or `:` follows.
pub fn mask_secret_in_sentence(line: &mut LineContext<'_>, name: &Name) {
    let text = line.text;
    if name.class.confidence == Confidence::Certain {
        mask_preceding_word(line, name);
    }
    if name.range.end == text.len() && name.range.start <= 32 && name.class.confidence >= Confidence::Likely {
        line.push_open_construct(OpenConstruct::NextLine(name.class.cap_confidence(Confidence::Possible)));
    }
    // `token.len()` and `password)` are code.
    let next = get_byte(text, name.range.end);
    let is_prose =
        next >= 0x80 || next == b' ' || is_wide_lead_byte(get_byte(slice_before(text, name.range.end, 3), 0));
    // `/reset-password/abc`, but not the same letters inside base64.
    let is_path =
        next == b'/' && text[name.range.clone()].iter().all(|byte| byte.is_ascii_lowercase() || b"-_".contains(byte));
    if is_prose
        || is_path
        || b"'`*\t\\\x1b".contains(&next)
        || next == b',' && is_natural_language_word(&text[name.range.clone()])
    {
        scan_following_words(
            line,
            name,
            name.range.end,
            if name.class.confidence >= Confidence::Likely { MAX_WORD_DISTANCE } else { 3 },
        );
    }
}

/// Returns whether a name is a word of a language, not of a program.
fn is_natural_language_word(name: &[u8]) -> bool {
    !name.contains(&b'_')
        && !name.contains(&b'.')
        && !name.windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
}

/// Reads on from a value that was no secret: `credentials: admin / abc123`.
pub fn mask_secret_after_label(line: &mut LineContext<'_>, name: &Name, value: usize) {
    let end = scan_forward(line.text, value, |byte| byte.is_ascii_alphabetic());
    if end > value && get_byte(line.text, end) == b' ' {
        scan_following_words(line, name, value, 3);
    }
}

fn scan_following_words(line: &mut LineContext<'_>, name: &Name, mut at: usize, max_words: usize) {
    let text = line.text;
    let near = &text[..text.len().min(at + 2 * MAX_LOOKAROUND)];
    let mut previous = at..at;
    // On its own, `pass` is mostly a verb.
    let is_verb = text[name.range.clone()].eq_ignore_ascii_case(b"pass") && name.class.confidence < Confidence::Certain;
    let class = if is_verb { name.class.cap_confidence(Confidence::Possible) } else { name.class };
    let class = if is_natural_language_word(&text[name.range.clone()]) || class.confidence == Confidence::Certain {
        class
    } else {
        class.cap_confidence(Confidence::Possible)
    };
    let max_words = if is_verb { 2 } else { max_words };
    // From Greek on, so that a word in Latin letters stands out of the sentence.
    let is_other_script = text[name.range.clone()].iter().any(|&byte| byte >= 0xce && byte != 0xe1);
    for _ in 0..max_words {
        at = skip_trivia(near, at);
        let Some(&first) = near.get(at) else { return };
        if is_wide_lead_byte(first) && !near[at..].starts_with("「".as_bytes()) {
            let mut end = at;
            while is_wide_lead_byte(get_byte(near, end)) && (end == at || !near[end..].starts_with("「".as_bytes())) {
                if near[end..].starts_with("。".as_bytes()) {
                    return;
                }
                end = near.len().min(end + 3);
            }
            (previous, at) = (at..end, end);
            continue;
        }
        // The branches of `showPassword ? "text" : "password"` depend on the name, and are not its value.
        if matches!(near[at..], [b'?', b' ', b'"' | b'\'' | b'`' | b'<', ..]) && is_blank(near[at - 1]) {
            return;
        }
        let end = scan_forward(near, at + 1, |byte| !is_blank(byte) && !is_wide_lead_byte(byte));
        if (end - at >= 4 || first >= 0x80)
            && mask_word_if_secret(line, class, is_other_script, previous.clone(), at..end)
        {
            return;
        }
        // What is `sent to` is a person, and what a `password policy is` no password.
        let is_other_subject =
            matches!(&near[at..end], b"policy" | b"email" | b"mail" | b"sent" | b"field" | b"manager")
                && (previous.is_empty() || near[at..].starts_with(b"sent to"));
        let is_code = matches!(near[end - 1], b',' | b'=') && !is_natural_language_word(&text[name.range.clone()]);
        if is_other_subject || is_code || matches!(near[end - 1], b'.' | b';' | b'{') && end - at > 1 {
            return;
        }
        if end == text.len() && near[end - 1] == b':' && name.class.confidence >= Confidence::Likely {
            line.push_open_construct(OpenConstruct::NextLine(name.class.cap_confidence(Confidence::Possible)));
        }
        (previous, at) = (at..end, end);
    }
}

/// Masks a word if it is the secret. Returns whether the search is over.
fn mask_word_if_secret(
    line: &mut LineContext<'_>,
    class: NameClass,
    is_other_script: bool,
    previous: Range<usize>,
    word: Range<usize>,
) -> bool {
    let text = line.text;
    let before = &text[previous];
    let whole = &text[word.clone()];
    let word_start = word.start;
    // Most words of a log line are turned away here.
    let is_ordinary = whole.iter().all(u8::is_ascii_lowercase) && word.end < text.len() && !is_other_script;
    if whole.len() < 16 && (is_ordinary || matches!(before, b"for" | b"from" | b"user" | b"port")) {
        return false;
    }
    let follows_name = before.is_empty();
    let label = before.strip_suffix(b":");
    // In Chinese, Japanese and Korean the link is joined to the words before it.
    let is_wide_link = is_wide_lead_byte(get_byte(before, 0))
        && ["是", "为", "為", "成", "：", "は", "を", "が", "는", "은", "를", "คือ"]
            .iter()
            .any(|link| before.ends_with(link.as_bytes()));
    let is_linked =
        is_wide_link || LINKING_WORDS.contains(before) || label.is_some_and(|label| !OTHER_LABELS.contains(label));
    if !is_linked && !follows_name && whole.len() < 16 {
        return false;
    }

    let start = word.start + scan_forward(whole, 0, |byte| b":(/".contains(&byte));
    let start = match_any_literal(text, start, &["**", "<b>", "<strong>", "<code>"]).unwrap_or(start);
    let start =
        start + usize::from(follows_name && get_byte(text, start) == b'[' && match_mask(&text[start..]).is_none());
    let string = parse_string(text, start).filter(|string| string.end > string.inner.end);
    let range = string.as_ref().map_or_else(
        || {
            let end = find_unquoted_end(&text[..word.end], start.min(word.end), ValueContext::default());
            start.min(end)..if text[..end].ends_with(b"**") { (end - 2).max(start.min(end)) } else { end }
        },
        |string| string.inner.clone(),
    );
    let value = &text[range.clone()];
    let is_objective_c_argument = contains(whole, ":@\"");
    if is_objective_c_argument || match_mask(value).is_some() || is_error_code(&text[range.start..]) {
        return true;
    }
    let field = scan_forward(value, 0, is_word_byte);
    let is_field = field >= 2
        && get_byte(value, field) == b'='
        && value[field..].iter().any(|&byte| byte != b'=')
        && !is_random(&value[..field]);
    if value.is_empty() || is_field || is_expression(value) {
        return false;
    }
    let is_password = class.kind == SecretKind::Password && class.confidence >= Confidence::Likely;
    let is_stated = is_linked && label.is_none() && !matches!(before, b"to" | b"as" | b"on" | b"=>");
    let found = if is_generated(value) {
        let is_hash = value.iter().all(u8::is_ascii_hexdigit);
        let is_labelled = label.map_or(before.eq_ignore_ascii_case(b"id"), |label| OTHER_LABELS.contains(label));
        let is_other = is_labelled || is_hash && !is_linked && (!follows_name || class.confidence == Confidence::Weak);
        let is_name = !is_linked && class.confidence < Confidence::Likely && !value.iter().any(u8::is_ascii_digit)
            || !is_stated && is_secret_identifier(value);
        !is_other
            && !is_name
            && is_secret(value, class)
            && (!is_id(value) || class.confidence == Confidence::Certain && (is_linked || follows_name))
    } else if !is_linked && !follows_name || class.confidence == Confidence::Weak {
        false
    } else if value.iter().all(u8::is_ascii_digit) {
        // `limited to 1024 bytes`
        let is_amount = value.len() < 6 && get_byte(text, range.end) == b' ' && !is_wide_link;
        class.confidence == Confidence::Digits && is_secret(value, class)
            || is_password && !is_amount && value.len() >= if is_linked { 4 } else { 6 }
    } else if class.confidence == Confidence::Digits {
        false
    } else if is_password_like(value) {
        let has_both_cases = value.iter().any(u8::is_ascii_uppercase) && value.iter().any(u8::is_ascii_lowercase);
        let is_variable = value.contains(&b'_') && !(is_stated && (has_both_cases || value.contains(&b'-')));
        let is_code = string.is_none() && is_slug(value) && (is_variable || class != NameClass::PASSWORD);
        let is_last_word = follows_name
            && range.end == text.len()
            && class.confidence == Confidence::Certain
            && value[0].is_ascii_uppercase();
        !is_code
            && (is_password
                || is_last_word
                || is_stated && string.is_none() && is_secret(value, class.cap_confidence(Confidence::Possible))
                || value.len() >= 12 && value.iter().all(u8::is_ascii_alphanumeric) && is_random(value))
    } else if string.is_some() {
        is_password && is_linked && text[start] != b'`' && is_secret(value, class)
    } else {
        let ends_sentence = matches!(get_byte(text, range.end), 0 | b'.' | b',' | b'<');
        let is_plain = value.len() >= 6 && value.iter().all(u8::is_ascii_alphabetic) && !is_description(value);
        let verb = label.unwrap_or(before);
        let is_given = matches!(verb, b"is" | b"was" | b"now" | b"remains" | b"lautet")
            || verb == b"to"
                && ["change", "set "].iter().any(|word| contains(slice_before(text, word_start, 48), word))
            || label.is_some_and(|label| label.starts_with(b"(") && label.ends_with(b")"))
            || OTHER_VERBS.contains(verb) && !is_non_english_description(value);
        let ends_clause = get_byte(text, range.end) < 0x80
            || match_any_literal(text, range.end, &["，", "。", "、", "です", "입니다"]).is_some();
        let is_foreign_script_value =
            is_other_script && ends_clause && (is_linked || follows_name && range.end == text.len());
        // `/reset-password/abc`
        let is_link_code = follows_name && whole[0] == b'/' && value.len() >= 24 && !is_secret_identifier(value);
        class == NameClass::PASSWORD
            && is_plain
            && (is_given && ends_sentence || is_foreign_script_value || is_link_code)
    };
    if found {
        let may_continue = string.is_none() && range.end == word.end;
        line.mask(
            range.start..if may_continue {
                find_unquoted_end(text, range.start, ValueContext::default())
            } else {
                range.end
            },
            class.kind,
        );
        mask_replacements(line, string.map_or(range.end, |string| string.end), class);
    }
    found
}

/// Returns whether an English word could describe a password: `expired`, `mandatory`.
pub fn is_description(word: &[u8]) -> bool {
    const ENDINGS: [&str; 27] = [
        "ed", "ing", "ble", "tly", "lly", "ely", "ily", "ive", "al", "ent", "ant", "ary", "ory", "ure", "ous", "ful",
        "less", "ic", "ate", "ion", "ions", "ple", "plex", "ique", "en", "ects", "ts",
    ];
    static NOUNS: WordSet = WordSet::new(
        "policy manager field prompt change length strength hash rules random enough common stale default something anything another nothing",
    );
    is_sentence_word(word) || NOUNS.contains(word) || ENDINGS.iter().any(|ending| word.ends_with(ending.as_bytes()))
}

/// Like [`is_description`], for German, French, Spanish, Portuguese and Italian: `veraltet`, `obligatoire`.
fn is_non_english_description(word: &[u8]) -> bool {
    const ENDINGS: [&str; 25] = [
        "t", "ig", "ich", "ch", "bar", "er", "eim", "ide", "ire", "if", "is", "que", "xe", "le", "ce", "da", "do",
        "ta", "to", "ia", "io", "te", "ra", "ca", "il",
    ];
    ENDINGS.iter().any(|ending| word.ends_with(ending.as_bytes()))
}

/// Masks the secret in `use abc123 as the password`, `abc123 is your password`.
fn mask_preceding_word(line: &mut LineContext<'_>, name: &Name) {
    let text = &line.text[..name.range.start];
    let links = [" as the ", " as your ", " as ", " is the ", " is your ", " is my ", " als "];
    if let Some(link) = links.iter().find(|link| text.ends_with(link.as_bytes())) {
        let end = text.len() - link.len();
        let start = scan_backward(text, end, 64, |byte| !is_blank(byte));
        if is_password_like(&text[start..end]) && !is_expression(&text[start..end]) && !text[start..end].contains(&b'[')
        {
            line.mask(start..end, name.class.kind);
        }
    }
}
