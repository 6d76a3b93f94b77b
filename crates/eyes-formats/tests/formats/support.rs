use std::io::{Cursor, Read, Write};

use eyes_formats::{ErrorKind, Options, decode};
use eyes_text::Document;
use zip::write::SimpleFileOptions;

/// Lines as `location| text`, headings marked with `#`, and gaps last.
pub fn render_lines(document: &Document) -> Vec<String> {
    let layout = &document.layout;
    let text_lines = (1..layout.supplement_start.unwrap_or(u64::MAX)).zip(document.text.lines());
    let lines = text_lines.map(|(number, text)| {
        let location = layout.find_location(number).map(|location| format!("{location}| "));
        let heading = layout.headings.iter().find(|heading| heading.line == number);
        let marks = heading.map(|heading| "#".repeat(heading.level.into()) + " ");
        [&location.unwrap_or_default(), &marks.unwrap_or_default(), text].concat()
    });
    lines.chain(layout.gaps.iter().map(|gap| format!("gap at {}: {}", gap.location, gap.reason))).collect()
}

#[track_caller]
pub fn check_lines(bytes: impl AsRef<[u8]>, expected: &[&str]) {
    check_lines_with_options(bytes, &Options::default(), expected);
}

#[track_caller]
pub fn check_lines_with_options(bytes: impl AsRef<[u8]>, options: &Options, expected: &[&str]) {
    assert_eq!(render_lines(&decode(bytes.as_ref(), options).unwrap()), expected);
}

#[track_caller]
pub fn get_decode_error_kind(bytes: impl AsRef<[u8]>) -> ErrorKind {
    decode(bytes.as_ref(), &Options::default()).unwrap_err().kind
}

pub fn load_fixture(name: &str) -> Vec<u8> {
    let path = format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"));
    std::fs::read(&path).unwrap_or_else(|_| {
        let mut bytes = Vec::new();
        flate2::read::GzDecoder::new(std::fs::File::open(path + ".gz").unwrap()).read_to_end(&mut bytes).unwrap();
        bytes
    })
}

pub fn build_zip(parts: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        let options = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        zip.start_file(name.as_ref(), options).unwrap();
        zip.write_all(content.as_ref()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub fn extract_zip(bytes: &[u8]) -> Vec<(String, Vec<u8>)> {
    let mut zip = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
    let read = |index| {
        let mut entry = zip.by_index(index).unwrap();
        let mut content = Vec::new();
        entry.read_to_end(&mut content).unwrap();
        (entry.name().unwrap().into_owned(), content)
    };
    (0..zip::ZipArchive::new(Cursor::new(bytes)).unwrap().len()).map(read).collect()
}

pub fn build_compound_file(streams: &[(impl AsRef<str>, Vec<u8>)]) -> Vec<u8> {
    let mut file = cfb::CompoundFile::create_with_version(cfb::Version::V3, Cursor::new(Vec::new())).unwrap();
    for (path, content) in streams {
        if let Some((directory, _)) = path.as_ref().rsplit_once('/') {
            file.create_storage_all(directory).unwrap();
        }
        file.create_stream(path.as_ref()).unwrap().write_all(content).unwrap();
    }
    file.flush().unwrap();
    file.into_inner().into_inner()
}

/// A copy of a compound file with one stream changed.
pub fn modify_stream(bytes: Vec<u8>, name: &str, change: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut file = cfb::CompoundFile::open(Cursor::new(bytes)).unwrap();
    let mut content = Vec::new();
    file.open_stream(name).unwrap().read_to_end(&mut content).unwrap();
    change(&mut content);
    file.create_stream(name).unwrap().write_all(&content).unwrap();
    file.flush().unwrap();
    file.into_inner().into_inner()
}

/// An Office package. Each part is `(kind, content)`; the main part links to the others, by their index as the id.
pub fn build_package(main: &str, parts: &[(&str, &[u8])]) -> Vec<u8> {
    let link =
        |id: usize, kind: &str, target: &str| format!(r#"<Relationship Id="{id}" Type="t/{kind}" Target="{target}"/>"#);
    let links: String =
        parts.iter().enumerate().map(|(id, (kind, _))| link(id, kind, &format!("../parts/{id}.xml"))).collect();
    let mut files = vec![
        ("_rels/.rels".to_owned(), format!("<R>{}</R>", link(0, "officeDocument", "/main/Main.xml")).into_bytes()),
        ("main/main.xml".to_owned(), main.into()),
        ("main/_rels/main.xml.rels".to_owned(), format!("<R>{links}</R>").into_bytes()),
    ];
    files.extend(parts.iter().enumerate().map(|(id, (_, content))| (format!("parts/{id}.xml"), content.to_vec())));
    build_zip(&files)
}

pub fn encode_utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}
