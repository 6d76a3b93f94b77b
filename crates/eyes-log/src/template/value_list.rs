//! A short list of short strings in one allocation.

use std::fmt;
use std::ops::Range;

use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::lexer::swar::{load_word, mark_bytes};

/// At most [`Self::CAPACITY`] values of at most 255 bytes each. It is serialised as a sequence of strings.
///
/// Each value of each record is searched for in such a list, so a search must touch few cache lines.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct ValueList {
    /// The concatenated values.
    text: String,
    /// The end of each value in `text`.
    ends: [u16; Self::CAPACITY],
    /// The [`compute_tag`] of each value. A search compares all tags at once, and then seldom more than one value.
    tags: [u8; 16],
    count: u8,
}

impl ValueList {
    pub const CAPACITY: usize = 12;

    pub const fn new() -> Self {
        Self { text: String::new(), ends: [0; Self::CAPACITY], tags: [0; 16], count: 0 }
    }

    pub fn len(&self) -> usize {
        self.count.into()
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn get_first_value(&self) -> Option<&str> {
        self.iter().next()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len()).map(|index| &self.text[self.get_range(index)])
    }

    #[inline]
    fn get_range(&self, index: usize) -> Range<usize> {
        index.checked_sub(1).map_or(0, |previous| self.ends[previous].into())..self.ends[index].into()
    }

    #[inline]
    pub fn contains(&self, value: &str) -> bool {
        let tag = [compute_tag(value)];
        let [low, high] = [0, 8].map(|offset| u128::from(mark_bytes(load_word(&self.tags, offset), tag)));
        let mut marks = low | high << u64::BITS;
        while marks != 0 {
            if self.text.as_bytes()[self.get_range(marks.trailing_zeros() as usize / 8)] == *value.as_bytes() {
                return true;
            }
            marks &= marks - 1;
        }
        false
    }

    /// Appends `value`, and returns whether it fits.
    pub fn push(&mut self, value: &str) -> bool {
        let index = self.len();
        if index == Self::CAPACITY || value.len() > u8::MAX.into() {
            return false;
        }
        self.text.push_str(value);
        self.ends[index] = self.text.len() as u16;
        self.tags[index] = compute_tag(value);
        self.count += 1;
        true
    }
}

/// Returns a hash of the length and of two bytes of `value`. It is never 0, which is the tag of an unused entry.
#[inline]
fn compute_tag(value: &str) -> u8 {
    let bytes = value.as_bytes();
    let last = bytes.last().copied().unwrap_or(0);
    let middle = bytes.get(bytes.len() / 2).copied().unwrap_or(0);
    last.wrapping_add(middle.wrapping_mul(11)).wrapping_add((bytes.len() as u8).wrapping_mul(37)) | 0x80
}

impl Serialize for ValueList {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'de> Deserialize<'de> for ValueList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::new())
    }
}

impl<'de> Visitor<'de> for ValueList {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "at most {} strings of at most {} bytes", Self::CAPACITY, u8::MAX)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut values: A) -> Result<Self, A::Error> {
        while let Some(value) = values.next_element()? {
            if !self.push(value) {
                return Err(Error::invalid_length(self.len() + 1, &self));
            }
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::ValueList;

    #[test]
    fn serializes_as_string_sequence_and_rejects_oversized_input() {
        let decode = |values: &[&str]| postcard::from_bytes::<ValueList>(&postcard::to_vec(values).unwrap());
        let values = ["ab", "", "ü", "cd"];
        let list = decode(&values).unwrap();
        assert!(list.iter().eq(values));
        assert!(values.iter().all(|value| list.contains(value)) && !list.contains("bc") && !list.contains("a"));
        assert_eq!(postcard::to_vec(&list).unwrap(), postcard::to_vec(&values[..]).unwrap());
        assert!(decode(&["a"; ValueList::CAPACITY + 1]).is_err() && decode(&[&"a".repeat(256)]).is_err());
    }
}
