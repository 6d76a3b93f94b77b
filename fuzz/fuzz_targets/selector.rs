//! Any text is a selector or an error, and a selector gives only lines that exist.
#![no_main]

use eyes_log::timestamp::parse_zone;
use eyes_log::{Folding, LogFormat, RulesVersion, Selector};
use eyes_text::{FileId, FileNames, MemoryInput, Selection};

const LOG: &str =
    "2026-12-05 10:00:00 INFO took 3 ms status=200\n2026-12-05 11:00:00 ERROR {\"a\":[1,\"漢\"]}\n  at b\n";
const TABLE: &str = "Title\nname;amount;due\n\"a\nb\";1.500;01/02/2026\nc;12,50 €\n";

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(mut selector) = Selector::parse(text, &FileNames::new(["a.log", "b c.log"])) else { return };
    let zone = parse_zone("UTC").expect("UTC is a zone");
    let input = MemoryInput::new([LOG, TABLE], 2);
    let formats =
        [LOG, TABLE].map(|text| LogFormat::from_sample(text, &zone, Default::default(), RulesVersion::Current));
    let Ok(folding) = Folding::new(&input, &Selection::from_files(FileId::iter_file_range(2)), formats.into());
    let all = folding.lines();
    if let Ok(selected) = folding.apply_selector(&input, &all, &selector, &zone) {
        assert!(selected.lines.difference(&all).is_empty());
    }
    selector.apply_scope(&[1], &Selection::default());
    folding.apply_selector(&input, &all, &selector, &zone).expect("a confined selector names only groups that exist");
});
