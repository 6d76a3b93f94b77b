//! Searching a block of masked text finds exactly the lines that match one by one.
//!
//! The first line of the input is also used as a pattern.
#![no_main]

use std::sync::LazyLock;

use eyes_mask::{Masker, SearchPattern};
use eyes_text::{FileNames, restore_literal_escapes, strip_controls};

static MASKER: LazyLock<Masker> = LazyLock::new(|| Masker::new(&[7; 32], &[], &[]).expect("there are no patterns"));
static PATTERNS: LazyLock<[SearchPattern; 4]> = LazyLock::new(|| {
    [r"[0-9a-f]{8}-[0-9a-f]{4}", r"^id|ü$", r"=\S+ ", r"\[token\]"]
        .map(|pattern| SearchPattern::new(pattern, false).expect("the pattern is valid"))
});

libfuzzer_sys::fuzz_target!(|input: &str| {
    let restored = restore_literal_escapes(input);
    let plain = strip_controls(&restored).text;
    assert_eq!(plain.matches('\n').count(), input.matches('\n').count());
    let text = MASKER.mask(&format!("{plain}\n"));
    let (first_line, _) = text.split_once('\n').expect("the text ends with a newline");
    for found in FileNames::new(["a.log", "b c.log"]).find_refs(first_line) {
        assert!(first_line.get(found.span).is_some());
    }
    let own_pattern = (first_line.len() < 24).then(|| SearchPattern::new(first_line, true).ok()).flatten();
    for pattern in PATTERNS.iter().chain(&own_pattern) {
        let found: Vec<_> = pattern.find_lines(&text).iter().map(|found| found.line_index).collect();
        let expected: Vec<_> =
            text.lines().enumerate().filter(|(_, line)| pattern.is_match(line)).map(|(index, _)| index).collect();
        assert_eq!(found, expected);
    }
});
