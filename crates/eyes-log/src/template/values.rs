//! A bounded summary of the values in one slot.

use std::borrow::Cow;

use eyes_text::CUT_MARK;

use crate::template::value_list::ValueList;

/// A longer value is compared and stored by its first bytes, and marked as truncated.
const MAX_VALUE_BYTES: usize = 96;
const MAX_WORD_BYTES: usize = 200;
/// The estimated heap overhead of one stored string.
pub(crate) const STRING_OVERHEAD_BYTES: usize = 48;
const MIN_PREFIX_LETTERS: usize = 3;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum SlotValues {
    /// Every value, in order of first appearance.
    Listed(ValueList),
    /// There are too many values to list. All start with this prefix, which may be empty.
    Prefix(String),
}

impl Default for SlotValues {
    fn default() -> Self {
        Self::Listed(ValueList::new())
    }
}

impl SlotValues {
    /// Returns the summary of a cell that is the word `word`.
    pub fn from_word(word: &str) -> Self {
        let mut listed = ValueList::new();
        listed.push(&truncate_with_marker(word, MAX_WORD_BYTES));
        Self::Listed(listed)
    }

    /// Whether no further value can change the summary.
    pub fn is_saturated(&self) -> bool {
        matches!(self, Self::Prefix(prefix) if prefix.is_empty())
    }

    /// Adds `value`, and subtracts any newly allocated memory from `byte_budget`.
    #[inline]
    pub fn add(&mut self, value: &str, byte_budget: &mut usize) {
        match self {
            Self::Prefix(prefix) if prefix.is_empty() || value.starts_with(prefix.as_str()) => {}
            Self::Listed(listed) if listed.contains(value) => {}
            _ => self.add_unlisted_value(value, byte_budget),
        }
    }

    fn add_unlisted_value(&mut self, value: &str, byte_budget: &mut usize) {
        if let Self::Listed(listed) = self {
            let start = &value[..value.floor_char_boundary(MAX_VALUE_BYTES)];
            let is_truncated = start.len() < value.len();
            if is_truncated && listed.iter().any(|known| known.strip_suffix(CUT_MARK) == Some(start)) {
                return;
            }
            if listed.is_empty() || listed.len() < ValueList::CAPACITY && *byte_budget > 0 {
                *byte_budget = byte_budget.saturating_sub(start.len() + STRING_OVERHEAD_BYTES);
                listed.push(&truncate_with_marker(value, MAX_VALUE_BYTES));
                return;
            }
        }
        *self = Self::Prefix(find_common_prefix(self.compute_common_prefix(), value).to_owned());
    }

    /// Adds the values that `other` summarises.
    pub fn merge(&mut self, other: &Self, byte_budget: &mut usize) {
        match other {
            Self::Listed(values) => values.iter().for_each(|value| self.add(value, byte_budget)),
            Self::Prefix(prefix) if *self == Self::default() => *self = Self::Prefix(prefix.clone()),
            Self::Prefix(prefix) => {
                *self = Self::Prefix(find_common_prefix(self.compute_common_prefix(), prefix).to_owned())
            }
        }
    }

    /// Returns the alphabetic prefix of all the values, such as `blk_` or `/api/users/`.
    pub fn compute_common_prefix(&self) -> &str {
        match self {
            Self::Prefix(prefix) => prefix,
            Self::Listed(values) => {
                let first = values.get_first_value().unwrap_or("");
                values.iter().fold(first, |prefix, value| find_common_prefix(prefix, value))
            }
        }
    }

    /// Returns all the values, or none if there are too many to list.
    pub fn get_listed_values(&self) -> &ValueList {
        static EMPTY: ValueList = ValueList::new();
        match self {
            Self::Listed(values) => values,
            Self::Prefix(_) => &EMPTY,
        }
    }
}

fn find_common_prefix<'a>(left: &'a str, right: &str) -> &'a str {
    let length = left.bytes().zip(right.bytes()).take_while(|(a, b)| a == b && a.is_ascii() && *a != b'[').count();
    let prefix = left[..length].trim_end_matches(|c: char| c.is_ascii_digit());
    if prefix.bytes().filter(u8::is_ascii_alphabetic).count() >= MIN_PREFIX_LETTERS { prefix } else { "" }
}

/// Returns the first `max_bytes` of `text`, followed by `CUT_MARK` if anything was removed.
pub(crate) fn truncate(text: &str, max_bytes: usize) -> String {
    truncate_with_marker(text, max_bytes).into_owned()
}

fn truncate_with_marker(text: &str, max_bytes: usize) -> Cow<'_, str> {
    if text.len() <= max_bytes {
        text.into()
    } else {
        [&text[..text.floor_char_boundary(max_bytes)], CUT_MARK].concat().into()
    }
}
