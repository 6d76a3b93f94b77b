//! Type inference, conversion and comparison of field values never panic, and no number converts to NaN.
//!
//! Each input line is one value of the field `a`. The values are read from a table, a logfmt log and a JSON log, and
//! the first one is also the operand of a selector.
#![no_main]

use eyes_log::field::{ColumnStats, FieldName, FieldReader, FieldText, Value};
use eyes_log::timestamp::parse_zone;
use eyes_log::{Folding, LogFormat, RulesVersion, Selector};
use eyes_text::{FileId, FileNames, MemoryInput, Selection};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let input = input.replace('\r', "");
    let mut table = String::from("id;a\n");
    let mut logfmt = String::new();
    let mut json_lines = String::new();
    for (index, value) in input.lines().enumerate() {
        table += &format!("{index};{value}\n");
        logfmt += &format!("level=info a={value}\n");
        json_lines += &format!("{}\n", json!({"level": "info", "a": value}));
    }
    let zone = parse_zone("Europe/Berlin").expect("the zone exists");
    let operand = input.lines().next().unwrap_or_default();
    for text in [table, logfmt, json_lines] {
        let format = LogFormat::from_sample(&text, &zone, Default::default(), RulesVersion::Current);
        check_conversion(&text, &format);

        let source = MemoryInput::new([&text], 3);
        let Ok(folding) = Folding::new(&source, &Selection::from_file(FileId::FIRST), vec![format]);
        for operator in ["=", ">"] {
            let selector = Selector::parse(&format!("where a {operator} {operand}"), &FileNames::new(["a"]));
            let Ok(selector) = selector else { continue };
            if let Ok(selected) = folding.apply_selector(&source, &folding.lines(), &selector, &zone) {
                assert!(selected.lines.difference(&folding.lines()).is_empty());
            }
        }
    }
});

/// Infers the type of the field `a` in `text` and converts each of its values.
fn check_conversion(text: &str, format: &LogFormat) {
    let name = FieldName::new("a");
    let mut stats = ColumnStats::default();
    visit_values(text, format, &name, &mut |value| stats.add(&name, &value));
    let column_type = stats.build_type(stats.infer_kind(&name), format, &stats);
    visit_values(text, format, &name, &mut |value| {
        if let Some(Value::Real(number)) = column_type.convert_value(&name, &value).value {
            assert!(!number.is_nan(), "{:?} converted to NaN", value.raw);
        }
    });
}

fn visit_values(text: &str, format: &LogFormat, name: &FieldName, visit: &mut dyn FnMut(FieldText<'_>)) {
    let mut reader = FieldReader::default();
    for line in text.lines() {
        reader.read(line, format).visit_values(name, visit);
    }
}
