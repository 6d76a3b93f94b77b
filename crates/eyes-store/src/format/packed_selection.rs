//! A compact encoding of a selection, for `#[serde(with)]`. A result can have millions of ranges.
//!
//! Each file's ranges are a string of numbers: the gap before a range, then its length less one. A number is written in
//! base 32, least significant digit first; a digit from `0` continues it, and a digit from `]` ends it.

use std::collections::BTreeMap;

use eyes_text::{FileId, LineSet, Selection};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};

const CONTINUING_ZERO: u8 = b'0';
const FINAL_ZERO: u8 = b']';
const DIGIT_BITS: u32 = 5;
const DIGIT_MASK: u64 = (1 << DIGIT_BITS) - 1;

/// Serializes `selection` as a map from each file to its encoded line ranges.
pub fn serialize<S: Serializer>(selection: &Selection, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(selection.files().map(|(file, lines)| (file, encode_lines(lines))))
}

/// Deserializes the map that [`serialize`] writes.
pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Selection, D::Error> {
    let files = BTreeMap::<FileId, String>::deserialize(deserializer)?;
    let decoded: Option<Selection> = files.iter().map(|(file, text)| Some((*file, decode_lines(text)?))).collect();
    decoded.ok_or_else(|| D::Error::custom("invalid line ranges"))
}

fn encode_lines(lines: &LineSet) -> String {
    let mut text = String::with_capacity(lines.ranges().len() * 2);
    let mut previous_last = 0;
    for (first, last) in lines.ranges() {
        for mut number in [first - previous_last, last - first] {
            while number > DIGIT_MASK {
                text.push((CONTINUING_ZERO + (number & DIGIT_MASK) as u8).into());
                number >>= DIGIT_BITS;
            }
            text.push((FINAL_ZERO + number as u8).into());
        }
        previous_last = last;
    }
    text
}

fn decode_lines(text: &str) -> Option<LineSet> {
    let mut digits = text.bytes();
    let mut lines = LineSet::default();
    let mut last: u64 = 0;
    while digits.len() > 0 {
        let first = last.checked_add(decode_number(&mut digits)?)?;
        last = first.checked_add(decode_number(&mut digits)?)?;
        lines.add(first, last);
    }
    Some(lines)
}

fn decode_number(digits: &mut impl Iterator<Item = u8>) -> Option<u64> {
    let mut number = 0;
    for shift in (0..u64::BITS).step_by(DIGIT_BITS as usize) {
        match digits.next()? {
            digit @ FINAL_ZERO.. => return Some(number | u64::from(digit - FINAL_ZERO) << shift),
            digit => number |= u64::from(digit.checked_sub(CONTINUING_ZERO)?) << shift,
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn round_trips_selection_and_rejects_truncated_text() {
        let sparse = LineSet::from_iter([(1, 1), (3, 34), (66, 66), (1 << 40, 1 << 41)]);
        for lines in [LineSet::default(), LineSet::all(), sparse.clone()] {
            assert_eq!(decode_lines(&encode_lines(&lines)), Some(lines));
        }
        let text = encode_lines(&sparse);
        assert_eq!(decode_lines(&text[..text.len() - 1]), None);
    }
}
