//! Folding never panics, puts every line in one group, and depends neither on block boundaries nor on resumption.
#![no_main]

use eyes_log::timestamp::parse_zone;
use eyes_log::{Folding, FoldingBuilder, LogFormat, LogIndex, RulesVersion, Selector, SelectorResult, View};
use eyes_mask::{Masked, Masker};
use eyes_text::{FileId, FileNames, MemoryInput, Selection};

const SELECTORS: [&str; 3] =
    ["where a > 1kB or b.c = x* or level has e or path != /", "where $2 < 5 after 1", "where time > 10:00"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes).replace('\r', "");
    let zone = parse_zone("UTC").expect("UTC is a zone");
    let format = LogFormat::from_sample(&text, &zone, Default::default(), RulesVersion::Current);
    format.is_log(&text);

    let whole_input = MemoryInput::new([&text], 1000);
    let Ok(fresh) = Folding::new(&whole_input, &Selection::from_file(FileId::FIRST), vec![format.clone()]);
    assert_eq!(fresh.groups().iter().map(|group| group.stats.line_count).sum::<u64>(), text.lines().count() as u64);
    assert_eq!(Folding::from_bytes(&fresh.to_bytes(), vec![format.clone()]).as_ref(), Ok(&fresh));

    let line_input = MemoryInput::new([&text], 1);
    let mut index = LogIndex::new(FileId::FIRST, format.clone());
    let Ok(()) = index.extend(&MemoryInput::new([&text[..text.floor_char_boundary(text.len() / 2)]], 1));
    let mut index =
        LogIndex::from_bytes(&index.to_bytes(), FileId::FIRST, format.clone()).expect("a stored index loads");
    let Ok(()) = index.extend(&line_input);
    let mut builder = FoldingBuilder::new(vec![format]);
    builder.add_index(index);
    let resumed = builder.finish();
    assert_eq!(resumed, fresh);
    assert_eq!(render_views(&resumed, &line_input), render_views(&fresh, &whole_input));
});

/// Returns the text of every view of `folding`, and the result of each of `SELECTORS`.
fn render_views(folding: &Folding, input: &MemoryInput) -> (Vec<Masked>, [Option<SelectorResult>; 3]) {
    let zone = parse_zone("UTC").expect("UTC is a zone");
    let names = FileNames::new(["a"]);
    let masker = Masker::new(&[1; 32], &[], &[]).expect("there are no patterns");
    let view = View::new(folding, &names, &zone, &masker);
    let groups: Vec<_> = folding.iter_group_ids().collect();
    let Ok(mut texts) = view.open_groups(input, &groups, &["a"], 500);
    texts.extend(groups.iter().map(|&group| view.format_group_with_example(group)));
    texts.extend(view.format_histogram());
    let selections = SELECTORS.map(|text| {
        let selector = Selector::parse(text, &names).expect("the selector parses");
        folding.apply_selector(input, &folding.lines(), &selector, &zone).ok()
    });
    (texts, selections)
}
