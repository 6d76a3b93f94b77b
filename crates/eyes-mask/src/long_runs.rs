//! Finds long runs of letters and digits, 64 bytes at a time.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use crate::bytes::load_padded_chunk;

/// The bytes that a run may contain besides digits.
#[derive(Clone, Copy)]
pub enum Alphabet {
    HexAndDashes,
    Letters,
}

/// Returns every maximal run of at least `min_length` bytes, in order. `min_length` is from 16 to 32.
pub fn find_long_runs(text: &[u8], alphabet: Alphabet, min_length: usize) -> Vec<Range<usize>> {
    dispatch!(Level::new(), simd => find_runs_simd(simd, text, alphabet, min_length))
}

#[inline(always)]
fn find_runs_simd<S: Simd>(simd: S, text: &[u8], alphabet: Alphabet, min_length: usize) -> Vec<Range<usize>> {
    let (letters, sign) = match alphabet {
        Alphabet::HexAndDashes => (6, b'-'),
        Alphabet::Letters => (26, b'0'),
    };
    let (mut runs, mut padded) = (Vec::new(), [0; 64]);
    // The run that reaches the end of the chunk before.
    let mut open = 0;
    // The last chunk is padded, which ends any run.
    for base in (0..=text.len()).step_by(64) {
        let bytes = u8x64::from_slice(simd, load_padded_chunk(text, base, &mut padded));
        let bits =
            ((bytes - b'0').simd_lt(10) | ((bytes | 0x20) - b'a').simd_lt(letters) | bytes.simd_eq(sign)).to_bitmask();
        let head = bits.trailing_ones() as usize;
        let tail = bits.leading_ones() as usize;
        // Most chunks have no run of 16 bytes, and complete none.
        if [1, 2, 4, 8].iter().fold(bits, |run, shift| run & run >> shift) == 0 && open + head < min_length {
            open = tail;
            continue;
        }
        if head == 64 {
            open += 64;
            continue;
        }
        if open + head >= min_length {
            runs.push(base - open..base + head);
        }
        let inner = bits & (u64::MAX << head) & (u64::MAX >> tail);
        let mut starts = [1, 2, 4, 8, min_length - 16].iter().fold(inner, |run, shift| run & run >> shift);
        while starts != 0 {
            let start = starts.trailing_zeros() as usize;
            let end = start + (inner >> start).trailing_ones() as usize;
            runs.push(base + start..base + end);
            starts &= u64::MAX << end;
        }
        open = tail;
    }
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_scalar_scan() {
        for seed in 0..500 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut byte = || if rng.u8(..24) == 0 { rng.u8(..) } else { b"09afAF"[rng.usize(..6)] };
            let text: Vec<u8> = (0..seed % 300).map(|_| byte()).collect();
            let check = |alphabet, min_length, is_member: fn(&u8) -> bool| {
                let found: Vec<_> =
                    find_long_runs(&text, alphabet, min_length).into_iter().map(|run| &text[run]).collect();
                let expected: Vec<_> =
                    text.split(|byte| !is_member(byte)).filter(|run| run.len() >= min_length).collect();
                assert_eq!(found, expected, "seed {seed}");
            };
            check(Alphabet::Letters, 24, u8::is_ascii_alphanumeric);
            check(Alphabet::HexAndDashes, 32, |byte| byte.is_ascii_hexdigit() || *byte == b'-');
        }
    }
}
