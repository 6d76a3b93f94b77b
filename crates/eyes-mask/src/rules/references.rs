//! References to secrets: the names of environment variables and the paths of entries in secret stores.

use crate::bytes::{is_random, is_word_byte, match_any_literal};

/// Prefixes that only a reference has.
#[rustfmt::skip]
const REFERENCE_PREFIXES: &[&str] = &[
    "os.environ/", "os.environ.", "os.environ[", "os.getenv(", "process.env.", "import.meta.env.", "environ/", "ENV[",
    "env(", "$env:", "$env.", "$ENV{", "%env(", "{env:", "{env.", "{file:", "{$", "$__env{", "$__file{", "$__vault{",
    "ref+", "@Microsoft.KeyVault(", "<path:", "((", "sm@", "oidc/", "!GetAtt ", "!Sub ", "!ImportValue ", "!include ",
    "!file ",
];
/// Words that name a secret store when `:`, `/` or `.` follows, but could also start a password.
#[rustfmt::skip]
const STORE_NAMES: &[&str] = &[
    "environment", "envvar", "env_var", "env", "from_env", "fromenv", "vault", "hashivault", "bao", "openbao", "kv",
    "secretsmanager", "secretmanager", "secretkeyref", "secretref", "secrets", "secret", "ssm-secure", "ssm", "aws-ssm",
    "aws-sm", "awssm", "aws-secrets", "aws", "gcp-sm", "gcpsm", "gsm", "gcp", "projects", "keyvault", "akv", "azure",
    "keyring", "keychain", "file", "classpath", "doppler", "infisical", "conjur", "sops", "credhub", "k8s", "exec", "cmd",
];

/// Returns whether `value` says where a secret is stored: `os.environ/API_KEY`, `vault:secret/data/db#password`.
pub fn is_reference(value: &[u8]) -> bool {
    if let Some(start) = match_any_literal(value, 0, REFERENCE_PREFIXES) {
        return is_store_path(&value[start..]);
    }
    STORE_NAMES.iter().filter_map(|name| match_any_literal(value, 0, &[name])).any(|end| {
        let [separator @ (b':' | b'/' | b'.'), path @ ..] = &value[end..] else { return false };
        let is_variable = path.len() > 2 && path.iter().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
        let has_parts = *separator != b'.' && path.iter().any(|byte| b"/#_-:".contains(byte));
        let is_keyring_entry = *separator == b':' && match_any_literal(value, 0, &["keyring", "keychain"]).is_some();
        (is_variable && path[0].is_ascii_uppercase() || has_parts || is_keyring_entry) && is_store_path(path)
    })
}

/// Returns whether `path` consists of ordinary names, unlike a ciphertext or a password.
fn is_store_path(path: &[u8]) -> bool {
    let mut names = path.split(|byte| !byte.is_ascii_alphanumeric());
    path.iter().any(u8::is_ascii_alphabetic)
        && path.iter().all(|&byte| is_word_byte(byte) || b"/.:#@=;?~|()[]{}<>%'\"".contains(&byte))
        && names.all(|name| name.len() < 8 || name.iter().all(u8::is_ascii_digit) || !is_password_segment(name))
}

fn is_password_segment(name: &[u8]) -> bool {
    let classes = [u8::is_ascii_digit, u8::is_ascii_lowercase, u8::is_ascii_uppercase];
    name.iter().any(u8::is_ascii_lowercase) && is_random(name) || classes.iter().all(|class| name.iter().any(class))
}
