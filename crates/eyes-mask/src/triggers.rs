//! Case-insensitive search for several hundred keywords at once, with one table lookup for every two bytes of text.
//!
//! Each keyword has an *anchor*, three of its bytes that are rare in text. The prefilter looks up the trigram at each
//! even offset, and two adjacent results show whether an anchor may start at the first of those offsets or one byte
//! later. Unlike an automaton, the tables take microseconds to build, and no lookup waits for the one before it.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x32};

use crate::bytes::load_padded_chunk;

const TRIGRAM_LENGTH: usize = 3;
/// The number of bytes that two adjacent lookups cover. A shorter keyword leaves some of them open.
const WINDOW_LENGTH: usize = 5;
/// Candidate matches are collected for this many bytes, then filtered together.
const CHUNK_BYTES: usize = 2048;
/// A chunk and the bytes that complete its last window.
const PADDED_CHUNK_BYTES: usize = CHUNK_BYTES + 4;
const ANCHOR_HASH_BITS: u32 = 13;
const FOLD_EIGHT: u64 = u64::from_le_bytes([0x20; 8]);

/// The prefilter's buckets, by the parity of the anchor's offset and by the keyword's length. An entry of the table has
/// a bucket's bit if its trigram starts a window of that bucket, and the bit four places higher if it ends one.
const EVEN_SHORT: u8 = 1;
const EVEN_LONG: u8 = 2;
const ODD_SHORT: u8 = 4;
const ODD_LONG: u8 = 8;

struct Keyword<T> {
    text: &'static [u8],
    /// The offset of the anchor in the keyword.
    anchor_offset: usize,
    anchor_hash: usize,
    /// Its first eight bytes, folded, and which of their bits count. None do if another word has the same hash.
    head: (u64, u64),
    payload: T,
}

/// Finds the keywords that trigger rules.
pub struct TriggerMatcher<T> {
    /// The bucket bits of each trigram, by [`compute_prefilter_index`].
    prefilter: Box<[u8; 1 << 16]>,
    /// For each anchor hash, the index of the first of its words.
    first_word: Box<[u16; 1 << ANCHOR_HASH_BITS]>,
    /// Sorted by anchor hash.
    words: Vec<Keyword<T>>,
}

/// Sets the bit that folds the case of ASCII and Latin-1 letters, and of half the Cyrillic and Greek ones.
fn fold_case(byte: u8) -> u8 {
    byte | 0x20
}

/// Packs a trigram, given as two little-endian byte pairs, into 16 bits. Its outer bytes contribute only five bits each,
/// so a keyword that leaves one of them open occupies 32 entries.
#[inline(always)]
fn compute_prefilter_index(first_pair: u16, second_pair: u16) -> u16 {
    first_pair & 0x1f | (second_pair & 0x1f) << 5 | (first_pair & 0x1f00) << 2 | (first_pair & 0x4000) << 1
}

#[inline(always)]
fn compute_prefilter_index_at(pairs: &[[u8; 2]], pair: usize) -> u16 {
    compute_prefilter_index(u16::from_le_bytes(pairs[pair]), u16::from_le_bytes(pairs[pair + 1]))
}

#[inline(always)]
fn hash_anchor([first, second, third]: [u8; TRIGRAM_LENGTH]) -> usize {
    ((u32::from_le_bytes([first, second, third, 0]) | 0x20_2020).wrapping_mul(0x9e37_79b1) >> (32 - ANCHOR_HASH_BITS))
        as usize
}

/// Estimates how frequent `byte` is in logs and prose.
fn estimate_frequency(byte: u8) -> usize {
    match fold_case(byte) {
        b' ' | b'0'..=b'9' | 0xe0.. => 30,
        folded => b"zqxjkwyvbg_hfmpudlcrsnioate".iter().position(|&letter| letter == folded).unwrap_or(12),
    }
}

impl<T> Keyword<T> {
    fn new(word: &'static str, payload: T) -> Self {
        let text = word.as_bytes();
        // An anchor with a byte on either side leaves the fewest bytes of its windows open.
        let anchor_offset = (1..text.len().saturating_sub(TRIGRAM_LENGTH))
            .min_by_key(|&offset| {
                text[offset..][..TRIGRAM_LENGTH].iter().copied().map(estimate_frequency).sum::<usize>()
            })
            .unwrap_or(0);
        let anchor = text[anchor_offset..].first_chunk().expect("a trigger has three bytes");
        let head = text
            .iter()
            .take(8)
            .rfold((0, 0), |(head, bits), &byte| (head << 8 | u64::from(fold_case(byte)), bits << 8 | 0xff));
        Self { text, anchor_offset, anchor_hash: hash_anchor(*anchor), head, payload }
    }

    /// Adds the windows around the anchor to `prefilter`, for both parities of the anchor's offset in a text.
    fn add_to_prefilter(&self, prefilter: &mut [u8; 1 << 16]) {
        let anchor = self.anchor_offset as isize;
        let is_short = self.text.len() < WINDOW_LENGTH;
        let odd_bucket = if is_short { ODD_SHORT } else { ODD_LONG };
        self.add_trigram(prefilter, anchor - 1, odd_bucket);
        self.add_trigram(prefilter, anchor + 1, odd_bucket << 4);
        if is_short {
            self.add_trigram(prefilter, anchor, EVEN_SHORT);
        } else {
            self.add_trigram(prefilter, anchor, EVEN_LONG);
            self.add_trigram(prefilter, anchor + 2, EVEN_LONG << 4);
        }
    }

    /// Sets `bits` for the trigram at `offset` in the keyword. Its first or last byte may lie outside the keyword.
    fn add_trigram(&self, prefilter: &mut [u8; 1 << 16], offset: isize, bits: u8) {
        let [first_bytes, last_bytes] =
            [offset, offset + 2].map(|offset| self.text.get(offset as usize).map_or(0..=31, |&byte| byte..=byte));
        let middle = self.text[(offset + 1) as usize];
        for first in first_bytes {
            for last in last_bytes.clone() {
                prefilter[usize::from(compute_prefilter_index(u16::from_le_bytes([first, middle]), last.into()))] |=
                    bits;
            }
        }
    }

    /// Compares the keyword's first bytes with `text`, for an anchor at `at`. It has no false negatives.
    #[inline(always)]
    fn may_match_at(&self, text: &[u8], at: usize) -> bool {
        let actual = text.get(at.wrapping_sub(self.anchor_offset)..).and_then(<[u8]>::first_chunk);
        actual.is_none_or(|actual| (u64::from_le_bytes(*actual) | FOLD_EIGHT) & self.head.1 == self.head.0)
    }

    fn find_match_start(&self, text: &[u8], at: usize) -> Option<usize> {
        let start = at.checked_sub(self.anchor_offset)?;
        let actual = text.get(start..start + self.text.len())?;
        let mut pairs = actual.iter().zip(self.text);
        pairs.all(|(&actual, &expected)| fold_case(actual) == fold_case(expected) && actual != b'\n').then_some(start)
    }
}

impl<T: Copy> TriggerMatcher<T> {
    /// Words have three bytes or more.
    pub fn new(words: impl Iterator<Item = (&'static str, T)>) -> Self {
        let mut words: Vec<_> = words.map(|(word, payload)| Keyword::new(word, payload)).collect();
        words.sort_by_key(|word| word.anchor_hash);
        let mut prefilter: Box<[u8; 1 << 16]> = vec![0; 1 << 16].try_into().expect("the lengths agree");
        words.iter().for_each(|word| word.add_to_prefilter(&mut prefilter));
        let mut first_word = Box::new([0; 1 << ANCHOR_HASH_BITS]);
        let mut index = 0;
        for bucket in words.chunk_by_mut(|a, b| a.anchor_hash == b.anchor_hash) {
            first_word[bucket[0].anchor_hash] = index;
            if bucket.len() > 1 {
                bucket[0].head = (0, 0);
            }
            index += bucket.len() as u16;
        }
        Self { prefilter, first_word, words }
    }

    /// Calls `found` with the start, length and payload of each match, in line order. Many candidates are unpredictable
    /// false positives, so they are collected and filtered without branching.
    pub fn find_triggers(&self, text: &[u8], mut found: impl FnMut(usize, usize, T)) {
        let mut padded = [0; PADDED_CHUNK_BYTES];
        // Each has its offset in the chunk and, once it is filtered, the index of its first word.
        let mut candidates = vec![(0, 0); text.len().min(CHUNK_BYTES) + 66];
        for base in (0..text.len()).step_by(CHUNK_BYTES) {
            let chunk = load_padded_chunk(text, base, &mut padded);
            let length = CHUNK_BYTES.min(text.len() - base);
            let count = dispatch!(Level::new(), simd => {
                collect_candidates(simd, &self.prefilter, chunk, length, &mut candidates)
            });
            let mut kept_count = 0;
            for index in 0..count {
                let (offset, _) = candidates[index];
                let at = usize::from(offset) % CHUNK_BYTES;
                let word = self.first_word[hash_anchor([chunk[at], chunk[at + 1], chunk[at + 2]])];
                candidates[kept_count] = (offset, word);
                kept_count += usize::from(self.words[usize::from(word)].may_match_at(text, base + at));
            }
            for &(offset, word) in &candidates[..kept_count] {
                let words = &self.words[usize::from(word)..];
                for word in words.iter().take_while(|word| word.anchor_hash == words[0].anchor_hash) {
                    if let Some(start) = word.find_match_start(text, base + usize::from(offset)) {
                        found(start, word.text.len(), word.payload);
                    }
                }
            }
        }
    }
}

/// Writes each offset in the first `length` bytes of `chunk` at which an anchor may start to `candidates`, and returns
/// their count. Each step is a loop of its own, so that the compiler vectorises all but the lookups.
#[inline(always)]
fn collect_candidates<S: Simd>(
    simd: S,
    prefilter: &[u8; 1 << 16],
    chunk: &[u8; PADDED_CHUNK_BYTES],
    length: usize,
    candidates: &mut [(u16, u16)],
) -> usize {
    const MAX_PAIRS: usize = CHUNK_BYTES / 2;
    let pair_count = (length.div_ceil(64) * 32).min(MAX_PAIRS);
    let pairs = chunk.as_chunks::<2>().0;
    let mut indexes = [0; MAX_PAIRS];
    for (pair, index) in indexes[..pair_count].iter_mut().enumerate() {
        *index = compute_prefilter_index_at(pairs, pair);
    }
    let mut entries = [0; MAX_PAIRS + 1];
    for (entries, indexes) in entries.as_chunks_mut::<16>().0.iter_mut().zip(indexes[..pair_count].as_chunks::<16>().0)
    {
        for (entry, &index) in entries.iter_mut().zip(indexes) {
            *entry = prefilter[usize::from(index)];
        }
    }
    entries[pair_count] = prefilter[usize::from(compute_prefilter_index_at(pairs, pair_count))];

    let mut count = 0;
    for first_pair in (0..pair_count).step_by(32) {
        let starts = u8x32::from_slice(simd, &entries[first_pair..][..32]);
        let ends = u8x32::from_slice(simd, &entries[first_pair + 1..][..32]);
        let buckets = starts & (ends >> 4 | EVEN_SHORT);
        let (low, high) = (buckets & (EVEN_SHORT | EVEN_LONG)).interleave(buckets & (ODD_SHORT | ODD_LONG));
        let mut bits = !low.combine(high).simd_eq(0).to_bitmask();
        // Two at a time, whether or not there are as many: there are seldom more.
        loop {
            for _ in 0..2 {
                candidates[count].0 = (2 * first_pair) as u16 + bits.trailing_zeros() as u16;
                count += usize::from(bits != 0);
                bits &= bits.wrapping_sub(1);
            }
            if bits == 0 {
                break;
            }
        }
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_same_matches_as_a_scalar_search() {
        const WORDS: [&str; 9] = ["key", "%40", "pass", "token", "passwd", "password", "sword", "密码", "mot de passe"];
        let matcher = TriggerMatcher::new(WORDS.into_iter().map(|word| (word, ())));
        for seed in 0..300 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut text = Vec::new();
            while text.len() < seed as usize * 17 {
                let word = WORDS[rng.usize(..WORDS.len())];
                let word = if rng.bool() { word.to_uppercase() } else { word.to_owned() };
                text.extend((0..rng.usize(..4)).map(|_| rng.u8(..)));
                text.extend(&word.as_bytes()[..word.len() - usize::from(rng.u8(..4) == 0)]);
            }
            let mut expected = Vec::new();
            for word in WORDS {
                for (start, actual) in text.windows(word.len()).enumerate() {
                    if actual.iter().copied().map(fold_case).eq(word.bytes().map(fold_case)) && !actual.contains(&b'\n')
                    {
                        expected.push((start, word.len()));
                    }
                }
            }
            let mut found = Vec::new();
            matcher.find_triggers(&text, |start, length, ()| found.push((start, length)));
            found.sort_unstable();
            expected.sort_unstable();
            assert_eq!(found, expected, "seed {seed}");
        }
    }
}
