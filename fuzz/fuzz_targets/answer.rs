//! Runs the checks of every mode on a source and a model's answer, which a NUL separates.

#![no_main]

use eyes_check::draft::Draft;
use eyes_check::edits::Edits;
use eyes_check::schema::Schema;
use eyes_check::{ShownLines, diff};
use eyes_text::{FileId, FileNames, LineId};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (source, answer) = input.split_once('\0').unwrap_or((input, input));
    let names = FileNames::new(["a.md"]);
    let shown = ShownLines::new(
        &names,
        (1..).zip(source.lines()).map(|(line, text)| (LineId { file: FileId::FIRST, line }, text)),
    );

    Draft::from_answer(answer, "", &shown).iter().flat_map(Draft::iter_findings).for_each(drop);
    if let Some(edits) = Edits::from_answer(answer, &shown) {
        let raw = (1..).zip(source.split_inclusive('\n').map(Vec::from)).collect();
        let surroundings = diff::EditContext { masked: (1..).zip(source.lines()).collect(), raw, is_utf8: true };
        diff::build_unified_diff("a.md", &edits.iter_accepted_edits().collect::<Vec<_>>(), &surroundings);
    }
    let fixed = json!({"n": "number", "d": "date", "s": "string", "l": [{"x": "anything"}]});
    for schema in [fixed, answer.parse().unwrap_or_default()].iter().flat_map(Schema::parse) {
        schema.build_answer_schema();
        if let Some(mut filled) = schema.check_answer(answer, &shown) {
            let alone = filled.build_report(true);
            filled.merge(filled.clone());
            assert_eq!(filled.build_report(true), alone, "merging an answer with itself changed it");
        }
    }
});
