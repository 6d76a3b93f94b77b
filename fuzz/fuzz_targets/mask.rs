//! Masking never panics, keeps the line count, does not depend on the block boundaries, and is idempotent.
#![no_main]

use eyes_mask::{MaskCounts, MaskState, Masker, find_block_end};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let masker = Masker::new(&[7; 32], &[], &[]).expect("there are no patterns");
    let mut counts = MaskCounts::default();
    let mut whole_state = MaskState::default();
    let whole = masker.mask_block(&text, &mut whole_state, &mut counts);

    let mut state = MaskState::default();
    let mut in_blocks = String::new();
    let mut start = 0;
    for (newline, _) in text.match_indices('\n') {
        if let Some(length) = find_block_end(&text.as_bytes()[start..=newline]) {
            in_blocks += &masker.mask_block(&text[start..start + length], &mut state, &mut counts);
            start += length;
        }
    }
    in_blocks += &masker.mask_block(&text[start..], &mut state, &mut counts);
    assert_eq!(in_blocks, whole.as_str());
    assert_eq!(state, whole_state);

    let masked = masker.mask(&text);
    assert_eq!(masked.matches('\n').count(), text.matches('\n').count());
    assert_eq!(masker.mask(&masked), masked);
});
