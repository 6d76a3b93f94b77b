//! A corrupt index, folding or template set is rejected or usable, and never panics.
//!
//! The input is a list of edits to a valid encoding: for each, two bytes of offset and the new byte.
#![no_main]

use std::sync::LazyLock;

use eyes_log::timestamp::parse_zone;
use eyes_log::{Folding, FoldingBuilder, LogFormat, LogIndex, RulesVersion, Selector, TemplateSet, View};
use eyes_text::{FileId, FileNames, MemoryInput, Selection};

const LOG: &str = "\
2026-12-05 10:00:00 INFO served /a in 3 ms user=bob
2026-12-05 10:00:01 INFO served /b in 5 ms user=eve
2026-12-05 10:10:00 ERROR backup 7 failed
    at Backup.run(Backup.java:7)
2026-12-05 11:00:00 WARN disk sda is at 91%
2026-12-05 11:00:01 INFO served /c in 9 ms user=ann
2026-12-05 11:00:02 INFO done
";

struct Encodings {
    format: LogFormat,
    index: Vec<u8>,
    folding: Vec<u8>,
    templates: Vec<u8>,
}

static VALID: LazyLock<Encodings> = LazyLock::new(|| {
    let zone = parse_zone("UTC").expect("UTC is a zone");
    let format = LogFormat::from_sample(LOG, &zone, Default::default(), RulesVersion::Current);
    let input = MemoryInput::new([LOG], 2);
    let mut index = LogIndex::new(FileId::FIRST, format.clone());
    let Ok(()) = index.extend(&input);
    let Ok(folding) = Folding::new(&input, &Selection::from_file(FileId::FIRST), vec![format.clone()]);
    let templates = TemplateSet::from_folding(&folding).to_bytes_with_folding(&folding);
    Encodings { format, index: index.to_bytes(), folding: folding.to_bytes(), templates }
});

libfuzzer_sys::fuzz_target!(|edits: &[u8]| {
    let input = MemoryInput::new([LOG], 2);
    if let Ok(mut index) = LogIndex::from_bytes(&apply_edits(&VALID.index, edits), FileId::FIRST, VALID.format.clone())
    {
        let Ok(()) = index.extend(&input);
        let mut builder = FoldingBuilder::new(vec![VALID.format.clone()]);
        builder.add_index(index);
        render_and_query_folding(&builder.finish(), &input);
    }
    if let Ok(folding) = Folding::from_bytes(&apply_edits(&VALID.folding, edits), vec![VALID.format.clone()]) {
        render_and_query_folding(&folding, &input);
    }
    if let Ok(templates) = TemplateSet::from_bytes(&apply_edits(&VALID.templates, edits)) {
        let folding = Folding::from_bytes(&VALID.folding, vec![VALID.format.clone()]).expect("it is unedited");
        folding.groups().iter().for_each(|group| _ = templates.contains(group));
    }
});

fn apply_edits(valid: &[u8], edits: &[u8]) -> Vec<u8> {
    let mut bytes = valid.to_vec();
    for &[high, low, byte] in edits.as_chunks().0.iter().take(8) {
        bytes[usize::from(u16::from_be_bytes([high, low])) % valid.len()] = byte;
    }
    bytes
}

fn render_and_query_folding(folding: &Folding, input: &MemoryInput) {
    let zone = parse_zone("UTC").expect("UTC is a zone");
    let names = FileNames::new(["a"]);
    let masker = eyes_mask::Masker::new(&[1; 32], &[], &[]).expect("there are no patterns");
    let view = View::new(folding, &names, &zone, &masker);
    folding.iter_group_ids().for_each(|group| drop(view.format_group_with_example(group)));
    view.format_histogram();
    let selector = Selector::parse("G1; where $1 > 4 after 1", &names).expect("the selector parses");
    folding.apply_selector(input, &Selection::from_file(FileId::FIRST), &selector, &zone).ok();
}
