//! Any bytes give clean lines or a refusal. The seeds choose the format: DOC, PPT, XLS, MSG, RTF, HTML, EML, TNEF, FB2
//! or flat OpenDocument.

#![no_main]

mod clean_lines;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| clean_lines::assert_decodes_to_valid_lines(bytes));
