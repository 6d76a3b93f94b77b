//! UUIDs and 32-digit hex ids, and the tags that replace them.

use std::ops::Range;

use siphasher::sip::SipHasher13;

use crate::bytes::{is_word_start, scan_forward};
use crate::finding::{Finding, SecretKind};
use crate::long_runs::{Alphabet, find_long_runs};

const UUID_LEN: usize = 36;
const ID_LEN: usize = 32;

/// Computes the keyed tags of ids.
pub struct Tagger(SipHasher13);

impl Tagger {
    /// Creates a tagger. SipHash uses the first 16 bytes of `key`.
    pub fn new(key: &[u8; 32]) -> Self {
        Self(SipHasher13::new_with_key(&std::array::from_fn(|index| key[index])))
    }

    /// Returns a tag such as `[uuid:96abccce-k3f9]`. An id has the same hash in either case, and with or without its
    /// dashes.
    pub fn compute_tag(&self, id: &[u8]) -> Tag {
        let mut digits = [0; ID_LEN];
        let is_uuid = id.len() == UUID_LEN;
        if is_uuid {
            digits[..8].copy_from_slice(&id[..8]);
            digits[8..12].copy_from_slice(&id[9..13]);
            digits[12..16].copy_from_slice(&id[14..18]);
            digits[16..20].copy_from_slice(&id[19..23]);
            digits[20..].copy_from_slice(&id[24..]);
        } else {
            digits.copy_from_slice(id);
        }
        for digit in &mut digits {
            *digit = *digit & 0x7f | 0x20;
        }
        let hash = self.0.hash(&digits);
        let mut bytes = if is_uuid { *b"[uuid:00000000-0000]" } else { *b"  [id:00000000-0000]" };
        bytes[6..14].copy_from_slice(&digits[..8]);
        for (index, letter) in bytes[15..19].iter_mut().enumerate() {
            *letter = b"0123456789abcdefghjkmnpqrstvwxyz"[(hash >> (5 * index)) as usize % 32];
        }
        Tag(bytes)
    }
}

/// The ASCII text of a tag, after two spaces if it is that of a hex id.
pub struct Tag([u8; 20]);

impl Tag {
    pub fn as_bytes(&self) -> &[u8] {
        if self.0[0] == b' ' { &self.0[2..] } else { &self.0 }
    }
}

fn is_hex(byte: u8) -> bool {
    (byte.wrapping_sub(b'0') < 10) | ((byte | 0x20).wrapping_sub(b'a') < 6)
}

/// Finds every id, in order.
pub fn find_ids(text: &[u8], findings: &mut Vec<Finding>) {
    for Range { start: mut at, end } in find_long_runs(text, Alphabet::HexAndDashes, ID_LEN) {
        while at + ID_LEN <= end {
            if is_uuid(&text[at..end]) {
                findings.push(Finding::new(at..at + UUID_LEN, SecretKind::Uuid));
                at += UUID_LEN;
                continue;
            }
            let digits_end = scan_forward(text, at, is_hex);
            if digits_end > at + 8 && is_uuid(&text[digits_end - 8..end]) {
                at = digits_end - 8;
                continue;
            }
            if digits_end >= at + ID_LEN && is_id(text, digits_end - ID_LEN) {
                findings.push(Finding::new(digits_end - ID_LEN..digits_end, SecretKind::Id));
            }
            at = digits_end + 1;
        }
    }
}

/// Returns whether a run of hex digits and dashes starts with a UUID.
fn is_uuid(run: &[u8]) -> bool {
    const SHAPE: &[u8; UUID_LEN] = b"00000000-0000-0000-0000-000000000000";
    run.first_chunk::<UUID_LEN>().is_some_and(|id| {
        id.iter().zip(SHAPE).fold(true, |same, (&byte, &format)| same & ((byte == b'-') == (format == b'-')))
    })
}

/// Returns whether the 32 hex digits at `start` are an id, rather than a number, a `0x` literal or part of a word.
fn is_id(text: &[u8], start: usize) -> bool {
    let id = &text[start..start + ID_LEN];
    is_word_start(text, start)
        && !text.get(start + ID_LEN).is_some_and(u8::is_ascii_alphanumeric)
        && id.iter().any(u8::is_ascii_alphabetic)
        && id.iter().any(|&digit| digit != id[0])
}
