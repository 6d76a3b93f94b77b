//! The definitions of any source text lie within that text.
//!
//! The first byte of the input chooses the language.
#![no_main]

use eyes_code::{Language, parse_definitions, parse_headings};

const LANGUAGES: [Language; 13] = {
    use Language::*;
    [C, Cpp, CSharp, Go, Java, JavaScript, Markdown, Php, Python, Ruby, Rust, Shell, Tsx]
};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, source)) = bytes.split_first() else { return };
    let text = String::from_utf8_lossy(source).replace('\r', "") + "\n";
    let line_count = text.lines().count() as u64;
    parse_headings(&text);
    let Ok(definitions) = parse_definitions(LANGUAGES[usize::from(choice) % LANGUAGES.len()], &text) else { return };
    for (index, definition) in definitions.iter().enumerate() {
        assert!(1 <= definition.first_line && definition.first_line <= definition.last_line, "{definition:?}");
        assert!(definition.last_line <= line_count, "{definition:?}");
        assert!(definition.parent.is_none_or(|parent| parent < index), "{definition:?}");
        assert!(text.get(definition.signature.clone()).is_some(), "{definition:?}");
        assert!(text.get(definition.name_range.clone()).is_some(), "{definition:?}");
    }
});
