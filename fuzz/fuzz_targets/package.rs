//! ZIP-based formats. Checksums would reject every mutation, so the input is the uncompressed members: alternating
//! names and contents, each NUL-terminated. `fuzz/seed_documents.py` writes files in that form.

#![no_main]

mod clean_lines;

use std::io::{Cursor, Write};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    let mut fields = bytes.split(|byte| *byte == 0);
    while let (Some(name), Some(content)) = (fields.next(), fields.next()) {
        if name.len() < 200 && zip.start_file(String::from_utf8_lossy(name), stored).is_ok() {
            zip.write_all(content).unwrap();
        }
    }
    clean_lines::assert_decodes_to_valid_lines(zip.finish().unwrap().get_ref());
});
