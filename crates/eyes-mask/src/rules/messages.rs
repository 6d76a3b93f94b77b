//! Program output that resembles a name followed by its secret.

use super::MAX_LOOKAROUND;
use super::classification::{is_commit_subject_or_count, is_file_or_host};
use super::names::{Confidence, Name};
use crate::bytes::{
    WordSet, contains, get_byte, get_previous_byte, is_word_byte, match_any_literal, scan_backward, scan_forward,
    skip_trivia, slice_before, slice_from,
};

/// Returns whether a secret-like word has another meaning in its context.
pub fn is_false_positive(text: &[u8], name: &Name) -> bool {
    let word = &text[name.range.clone()];
    // A test's verdict, the shell's directory, sudo's tag and the program `passwd` writing to a log.
    let is_other_sense =
        matches!((word, get_byte(text, name.range.end)), (b"PASS" | b"NOPASSWD" | b"passwd" | b"chpasswd", b':'));
    let is_file = get_previous_byte(text, name.range.start) == b'/' && word == b"passwd" || is_line_number(text, name);
    // The verdict on a file of tests, and a line of `nsswitch.conf`.
    let is_verdict = word == b"PASS"
        && slice_from(text, name.range.end, MAX_LOOKAROUND).split(|&byte| byte == b' ').any(is_source_file);
    let is_database =
        text.starts_with(b"passwd:") && match_any_literal(text, skip_trivia(text, 7), &["files", "compat"]).is_some();
    // Kubernetes names a secret that it cannot find.
    let is_resource = word == b"secret"
        && get_byte(text, name.range.end) == b' '
        && contains(slice_from(text, name.range.end, 80), "\" not found");
    let is_message =
        match_any_literal(text, name.range.end, &[": password ", ": Authentication ", ": user "]).is_some();
    let is_program = is_other_sense && (word != b"passwd" || name.range.start > 8 || is_message);
    // A Debian package with its architecture, and the name of a Docker build's secret.
    let is_other_name = match_any_literal(text, name.range.end, &[":amd64", ":arm64", ":armhf", ":i386", ":all"])
        .is_some_and(|end| matches!(text[end..], [] | [b'.'] | [b' ', ..]))
        || word == b"--secret" && match_any_literal(text, name.range.end, &[" id=", "=id="]).is_some();
    is_other_name
        || is_verdict
        || is_database
        || is_program
        || is_file
        || is_resource
        || is_in_colon_path(text, name)
        || is_message_subject(text, name)
        || is_ternary_true_branch(text, name)
        || is_cache_key(text, name)
        || is_image_name(text, name)
}

/// Returns whether `name` is the string in `isHidden ? "password" : "email"`, whose colon assigns nothing.
fn is_ternary_true_branch(text: &[u8], name: &Name) -> bool {
    matches!(text[..name.range.start], [.., b' ', b'?', b' ', b'"' | b'\''])
        && matches!(text[name.range.end..], [b'"' | b'\'', b' ', b':', b' ', ..])
}

/// Returns whether `name` is the key of a build cache, which is a hash with a prefix and explains a cache miss.
fn is_cache_key(text: &[u8], name: &Name) -> bool {
    let is_key =
        match_any_literal(text, name.range.end.saturating_sub(3 + usize::from(name.is_plural)), &["key"]).is_some();
    if name.class.confidence != Confidence::Weak || !is_key {
        return false;
    }
    let before = slice_before(text, name.range.start, 40).to_ascii_lowercase();
    let start = scan_forward(text, name.range.end, |byte| b":= \"'`".contains(&byte));
    let value = slice_from(text, start, MAX_LOOKAROUND);
    let value = &value[..scan_forward(value, 0, |byte| byte > b' ')];
    let names_platform = value.split(|byte| b"-/".contains(byte)).any(|part| {
        ["cache", "linux", "macos", "windows"].iter().any(|known| known.as_bytes().eq_ignore_ascii_case(part))
    });
    value.contains(&b'-') && (names_platform || contains(&before, "cache "))
}

/// Returns whether `name` ends the name of a container image, so that a tag follows: `image: ghcr.io/a/auth:sha-3f2a`.
fn is_image_name(text: &[u8], name: &Name) -> bool {
    get_previous_byte(text, name.range.start) == b'/'
        && matches!(text[name.range.end..], [b':', b'0'..=b'9' | b'a'..=b'z', ..])
        && {
            let before = slice_before(text, name.range.start, 128);
            !contains(before, "://") && ["mage", "FROM ", "docker "].iter().any(|word| contains(before, word))
        }
}

/// Returns whether `name` is a component of an ARN or of a Gradle task path such as `:token:build`.
fn is_in_colon_path(text: &[u8], name: &Name) -> bool {
    let start = || {
        scan_backward(text, name.range.start, MAX_LOOKAROUND, |byte| {
            is_word_byte(byte) || byte >= 0x80 || b":/.*".contains(&byte)
        })
    };
    matches!(text[name.range.end..], [b':', next, ..] if next != b' ')
        && (["arn:", "resolve:"].iter().any(|root| contains(&text[start()..name.range.start], root))
            || text[..start()].ends_with(b"> Task "))
}

/// Returns whether the name ends the subject of a message, and what follows its colon is the outcome.
fn is_message_subject(text: &[u8], name: &Name) -> bool {
    static CONTEXT: WordSet =
        WordSet::new("user username login account email uid user_id userid ip host client reason");
    let Some(start) = match_any_literal(text, name.range.end, &[": "]) else { return false };
    let outcome = slice_from(text, start, 64);
    let (word, rest) = outcome.split_at(scan_forward(outcome, 0, is_word_byte));
    let is_status = get_previous_byte(text, name.range.start) == b'/'
        && matches!((word, rest), ([b'1'..=b'5', b'0'..=b'9', b'0'..=b'9'], [] | [b'.'] | [b' ' | b',' | b'"', ..]));
    is_status
        || is_error_code(outcome)
        || is_progress_message(word, rest)
        || is_error_chain(name, word, rest)
        || !is_phrase_name(&text[name.range.clone()])
            && is_commit_subject_or_count(slice_from(text, start, MAX_LOOKAROUND))
        || rest.starts_with(b"=") && CONTEXT.contains(word)
}

/// Matches the `bcrypt: hash mismatch` of Go's wrapped error `check password: bcrypt: hash mismatch`.
fn is_error_chain(name: &Name, word: &[u8], rest: &[u8]) -> bool {
    name.range.start > 0
        && word.iter().all(u8::is_ascii_lowercase)
        && matches!(rest, [b':', b' ', b'a'..=b'z', ..])
        && rest[2..].split(|&byte| byte == b' ').take(3).filter(|word| word.iter().all(u8::is_ascii_alphabetic)).count()
            == 3
}

fn is_phrase_name(name: &[u8]) -> bool {
    ["phrase", "mnemonic"].iter().any(|word| contains(&name.to_ascii_lowercase(), word))
}

/// Returns whether text starts like `AADSTS7000215: Invalid` or `ORA-01017: invalid`.
pub fn is_error_code(text: &[u8]) -> bool {
    let letters = scan_forward(text, 0, |byte| byte.is_ascii_uppercase());
    let number = letters + usize::from(get_byte(text, letters) == b'-');
    let end = scan_forward(text, number, |byte| byte.is_ascii_digit());
    (2..=8).contains(&letters) && (3..=8).contains(&(end - number)) && text[end..].starts_with(b": ")
}

/// Matches Terraform's `Creating...`, `Still creating...` and `Creation complete after 1s`.
fn is_progress_message(word: &[u8], rest: &[u8]) -> bool {
    let is_capitalised = matches!(word, [b'A'..=b'Z', tail @ ..] if tail.iter().all(u8::is_ascii_lowercase));
    let (more, after) = rest.split_at(scan_forward(rest, 0, |byte| byte.is_ascii_lowercase() || byte == b' '));
    let is_ongoing = (word.ends_with(b"ing") || more.ends_with(b"ing")) && after.starts_with(b"...");
    is_capitalised && (is_ongoing || more.starts_with(b" complete after "))
}

fn is_source_file(word: &[u8]) -> bool {
    is_file_or_host(word) && (word.contains(&b'/') || contains(word, ".test.") || contains(word, ".spec."))
}

/// Returns whether a line number follows `name`: `token.rs:120:`, `secrets:L12|`.
fn is_line_number(text: &[u8], name: &Name) -> bool {
    let Some(start) = match_any_literal(text, name.range.end, &[":L", ":"]) else { return false };
    let end = scan_forward(text, start, |byte| byte.is_ascii_digit());
    let is_ref = text[start - 1] == b'L' && b"\0| )-".contains(&get_byte(text, end));
    end > start && (is_ref || is_file_or_host(&text[name.range.clone()]) && get_byte(text, end) == b':')
}
