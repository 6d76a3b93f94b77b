//! Versions and version requirements, which follow the names of packages such as `jsonwebtoken` and `rpassword`.

use crate::bytes::{match_any_literal, scan_forward};

/// What may follow the numbers of a version: a pre-release, an image's variant or a distribution's revision.
#[rustfmt::skip]
const QUALIFIERS: &[&str] = &[
    "alpha", "beta", "rc", "dev", "pre", "next", "canary", "snapshot", "release", "final", "post", "alpine", "slim",
    "dfsg", "deb", "ubuntu", "build", "el", "b", "u",
];

/// Matches `5.0.2`, `7.3`, `1.7.x`, `>=4.0.0 <5`, `^5.0.2 || ^4.0.0`, `0.5.0-rc.1`, `1:4.13+dfsg1-1`, `workspace:*`.
pub fn is_version(value: &[u8]) -> bool {
    if let Some(end) = match_any_literal(value, 0, &["workspace:", "catalog:"]) {
        return matches!(value[end..], [] | [b'*' | b'^' | b'~']) || is_requirement(&value[end..]);
    }
    let mut requirements = value.split(|byte| b" ,|".contains(byte)).filter(|requirement| !requirement.is_empty());
    requirements.next().is_some_and(is_requirement) && requirements.all(is_requirement)
}

fn is_requirement(text: &[u8]) -> bool {
    let operator_end = scan_forward(text, 0, |byte| b"^~<>=".contains(&byte));
    let version = match &text[operator_end..] {
        [b'v', rest @ ..] | [b'1'..=b'9', b':', rest @ ..] => rest,
        version => version,
    };
    let numbers_end = scan_forward(version, 0, |byte| byte.is_ascii_digit() || b".x*".contains(&byte));
    let (numbers, suffix) = version.split_at(numbers_end);
    let parts = || numbers.strip_suffix(b".").unwrap_or(numbers).split(|&byte| byte == b'.');
    // `123.456` is as likely a password, and `3.598.0` is not.
    let max_digits = if operator_end > 0 || parts().count() > 2 { 3 } else { 2 };
    numbers.first().is_some_and(u8::is_ascii_digit)
        && (if operator_end > 0 { 1 } else { 2 }..=3).contains(&parts().count())
        && parts().all(|part| (1..=max_digits).contains(&part.len()))
        && is_qualifier_list(suffix)
}

fn is_qualifier_list(suffix: &[u8]) -> bool {
    let mut words =
        suffix.split(|byte| byte.is_ascii_digit() || b"-+.~".contains(byte)).filter(|word| !word.is_empty());
    matches!(suffix, [] | [b'-' | b'+' | b'~', ..])
        && words.all(|word| QUALIFIERS.iter().any(|qualifier| qualifier.as_bytes().eq_ignore_ascii_case(word)))
}
