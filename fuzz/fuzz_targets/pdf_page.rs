//! Any content stream gives lines or a refusal. The input is embedded in a valid PDF, so that every run reaches layout.

#![no_main]

#[allow(dead_code)]
#[path = "../../crates/eyes-formats/src/pdf/tests/fixture.rs"]
mod fixture;

libfuzzer_sys::fuzz_target!(|content: &str| {
    let mut pdf = fixture::PdfBuilder::default();
    // One byte each for Hebrew, Arabic, Japanese, a combining accent and a ligature.
    let letters = "<61> <05D0> <62> <0644> <63> <65E5> <64> <0301> <65> <006600660069> <66> <3002>";
    let to_unicode = pdf.add_stream("", &format!("6 beginbfchar {letters} endbfchar"));
    let widths = format!("/FirstChar 97 /Widths [500 500 1000 0 900 1000] /ToUnicode {to_unicode}");
    pdf.fonts = format!("/Other << /Subtype /Type3 {widths} >>");
    pdf.add_page(content, "");
    let _ = eyes_formats::decode(&pdf.finish(), &eyes_formats::Options::default());
});
