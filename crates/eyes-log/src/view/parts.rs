//! The parts from which views are assembled.
//!
//! A [`Folding`](crate::Folding) holds words and values as plain strings, some of them decoded from escapes that the
//! masker saw only in their encoded form. Each becomes [`Masked`] on its own. An assembled view is never masked, because
//! the masker would take `api_key=true|false` or `token: 3 to 9` for a secret.

use eyes_mask::{Masked, Masker, masked};
use eyes_text::CUT_MARK;

use crate::template::id::GroupId;
use crate::template::values::truncate;

/// Returns about the first `max_bytes` of one word, value or line.
pub(super) fn mask_prefix(masker: &Masker, text: &str, max_bytes: usize) -> Masked {
    masker.mask(&truncate(text, max_bytes))
}

/// Returns one value of the field `name`, which is empty if it has no key. The decoded name can mark a secret that its source text did not.
pub(super) fn mask_field_value(masker: &Masker, name: &str, value: &str) -> Masked {
    let prefix = format!("\"{name}\": \"");
    let pair = masker.mask(&format!("{prefix}{value}\""));
    match pair.strip_prefix(&prefix).and_then(|rest| rest.strip_suffix('"')) {
        Some(masked_value) => pair.as_masked_str().slice(prefix.len()..prefix.len() + masked_value.len()).to_masked(),
        None => masker.mask(value),
    }
}

/// Returns the first `max_bytes` of an assembled `text`, with a mark if there is more.
pub(super) fn truncate_masked_text(text: &Masked, max_bytes: usize) -> Masked {
    let end = text.floor_char_boundary(max_bytes);
    masked!("{}{}", text.as_masked_str().slice(0..end), if end < text.len() { CUT_MARK } else { "" })
}

/// Returns `text` without `prefix`, or all of it if it does not start with `prefix`.
pub(super) fn strip_prefix(text: &Masked, prefix: &str) -> Masked {
    let start = if text.starts_with(prefix) { prefix.len() } else { 0 };
    text.as_masked_str().slice(start..text.len()).to_masked()
}

impl GroupId {
    /// Returns the group's label, such as `G7`.
    pub fn to_label(self) -> Masked {
        masked!("G{}", self.number())
    }
}
