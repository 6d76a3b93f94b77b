//! Classifies functions by what they do with their arguments.

use serde::{Deserialize, Serialize};

use crate::bytes::{WordSet, get_byte, is_identifier_byte, match_any_literal, scan_backward, scan_forward, slice_from};

/// Functions that convert, wrap or hash their first argument, or return it as a default.
static WRAPPERS: WordSet = WordSet::new(
    "Some Ok Just of ofNullable String str bytes byte from from_str valueOf Text F _T c_str ptr to_string
     Secret SecretStr SecretBytes SecretString sensitive Redacted unsafePlainText
     encode encodeToString b64encode btoa base64_encode base64encode encrypt GetBytes quote quote_plus encodeURIComponent
     hash hashSync hashpw hashPassword hash_password password_hash get_password_hash generate_password_hash make_password
     bcrypt crypt md5 sha1 sha256 sha512 md5Hex sha256Hex
     default d defaultTo unwrap_or unwrap_or_else map_or map_or_else or or_else orElse orElseGet getOrElse value_or",
);
/// Constructors that are wrappers when they belong to one of [`WRAPPER_TYPES`].
static CONSTRUCTORS: WordSet = WordSet::new("new make create");
static WRAPPER_TYPES: WordSet = WordSet::new("Secret SecretString SecretBox Zeroizing Hash Password CString Box Arc");
/// Functions that take the name of a variable, then its default.
static LOOKUPS: WordSet = WordSet::new(
    "getenv get_env env envOr env_or getEnvOr getEnvOrDefault get_env_or_default envOrDefault env_or_default
     getEnvDefault getEnvWithDefault getProperty getOrDefault setdefault",
);
/// Objects of which every method is a lookup: `os.environ.get`, `ENV.fetch`, `env.str`.
static ENVIRONMENTS: WordSet = WordSet::new("environ env");
/// Functions that return one of their arguments.
static SELECTORS: WordSet = WordSet::new("coalesce ternary iif ifelse nvl try firstNonNull requireNonNullElse");

/// Methods that return the text of their receiver in another type or encoding.
static CONVERSIONS: WordSet = WordSet::new(
    "to_string to_owned to_vec into as_bytes as_str parse encode decode getBytes toString toCharArray toByteArray
     getText get_secret_value strip rstrip trim freeze unwrap_or expect orElse",
);

/// The arguments of a call from which its result is taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum FunctionKind {
    /// The first argument.
    Wrapper,
    /// The second argument, if the variable that the first names is not set.
    Lookup,
    /// Any argument.
    Selector,
    Unknown,
}

/// Returns the identifier that ends at `end`.
fn get_identifier_before(text: &[u8], end: usize) -> &[u8] {
    &text[scan_backward(text, end, 40, is_identifier_byte)..end]
}

/// Classifies the function whose argument list opens at `open`.
pub fn classify_function(text: &[u8], open: usize) -> FunctionKind {
    let name = get_identifier_before(text, open);
    let receiver = get_identifier_before(text, scan_backward(text, open - name.len(), 2, |byte| b".:".contains(&byte)));
    if LOOKUPS.contains(name) || ENVIRONMENTS.contains(receiver) {
        FunctionKind::Lookup
    } else if WRAPPERS.contains(name) || CONSTRUCTORS.contains(name) && WRAPPER_TYPES.contains(receiver) {
        FunctionKind::Wrapper
    } else if SELECTORS.contains(name) {
        FunctionKind::Selector
    } else {
        FunctionKind::Unknown
    }
}

/// Returns whether `method` returns the text of its receiver, as `encode` and `to_string` do.
pub fn is_conversion(method: &[u8]) -> bool {
    CONVERSIONS.contains(method)
}

/// Returns the offset of the innermost argument of the wrappers at `at`: `Some(String::from("abc"))`.
pub fn skip_wrappers(text: &[u8], mut at: usize) -> usize {
    for _ in 0..4 {
        let start = match_any_literal(text, at, &["&", "[]", "new "]).unwrap_or(at);
        let callee = slice_from(text, start, 48);
        let open = start + scan_forward(callee, 0, |byte| is_identifier_byte(byte) || b".:".contains(&byte));
        if get_byte(text, open) != b'(' || classify_function(text, open) != FunctionKind::Wrapper {
            return start;
        }
        at = open + 1;
    }
    at
}
