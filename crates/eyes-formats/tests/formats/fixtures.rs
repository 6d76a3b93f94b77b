//! Three documents that LibreOffice saved in every format must decode identically in all of them.

use eyes_formats::{ErrorKind, Options, decode};

use crate::support::{
    build_compound_file, build_zip, encode_utf16, extract_zip, get_decode_error_kind, load_fixture, modify_stream,
    render_lines,
};

pub const REPORTS: [&str; 5] = ["report.fodt", "report.odt", "report.docx", "report.doc", "report.rtf"];
pub const PRESENTATIONS: [&str; 4] = ["talk.fodp", "talk.odp", "talk.pptx", "talk.ppt"];
pub const LEDGERS: [&str; 4] = ["ledger.fods", "ledger.ods", "ledger.xlsx", "ledger.xls"];

fn check_fixtures(names: &[&str], expected: &[&str]) {
    for name in names {
        // The name hint is wrong on purpose: only the content determines the format.
        let document =
            decode(&load_fixture(name), &Options { name_hint: "scan.pdf".into(), ..Options::default() }).unwrap();
        assert_eq!(render_lines(&document), expected, "{name}");
        assert!(name.ends_with(&document.layout.format), "{name}");
        assert_eq!(document.layout.is_spreadsheet, LEDGERS.contains(name));
    }
}

#[test]
fn retains_numbering_notes_and_headers_and_omits_deletions() {
    let expected = [
        "# 1 Pumps",
        "The pump is ready.[1]",
        "## 1.1 Seals",
        "Größe, размер, 寸法, 𐌰 & a link[i]",
        "IV. Drain",
        "(a) slowly",
        "(b) fully",
        "• Wear gloves",
        "First line",
        "second line",
        "V. Refill",
        "Part | Note | Count",
        "Valve brass |  | 12",
        "Before and after.",
        "In a box",
        "footnotes| [1] Tested twice.",
        "endnotes| [i] See the manual.",
        "comments| Editor: Check this.",
        "header| Harbour works",
        "footer| Internal use",
    ];
    check_fixtures(&REPORTS, &expected);
}

#[test]
fn retains_slide_notes_tables_comments_and_master_text() {
    let expected = [
        "slide 1| # Pumps",
        "slide 1| 1. Drain",
        "slide 1| 2. Refill 寸法",
        "slide 1| Harbour works",
        "notes 1| Speak slowly.",
        "slide 2| Part | Note | Count",
        "slide 2| Valve |  | 12",
        "slide 2| Editor: Check this.",
    ];
    check_fixtures(&PRESENTATIONS, &expected);
}

#[test]
fn formats_spreadsheet_cells_as_displayed() {
    let expected = [
        "sheet Costs| # Costs",
        "sheet Costs, row 1| Größe 寸法 |  | $1,599.50 | 2.5% | 17.05.2026",
        "sheet Costs, row 4| -7 | -7 | 49 | 400638133393",
        "sheet Costs, row 4| Comment on D4: Check this.",
        "sheet Stock| # Stock",
        "sheet Stock, row 1|  | 0.25",
    ];
    check_fixtures(&LEDGERS, &expected);
}

#[test]
fn reports_encrypted_files() {
    let mut odt = extract_zip(&load_fixture("report.odt"));
    odt.iter_mut().find(|(name, _)| name.ends_with("manifest.xml")).unwrap().1 = b"<m><encryption-data/></m>".to_vec();
    let files = [
        build_compound_file(&[("EncryptedPackage", vec![7; 5000]), ("EncryptionInfo", vec![4; 200])]),
        modify_stream(load_fixture("report.doc"), "WordDocument", |stream| stream[11] |= 1),
        modify_stream(load_fixture("talk.ppt"), "Current User", |stream| {
            stream[12..16].copy_from_slice(b"\xDF\xC4\xD1\xF3")
        }),
        modify_stream(load_fixture("ledger.xls"), "Workbook", |stream| drop(stream.splice(20..20, [0x2F, 0, 0, 0]))),
        build_zip(&odt),
    ];
    assert_eq!(files.map(get_decode_error_kind), [ErrorKind::Encrypted; 5]);
}

#[test]
fn rejects_unsupported_containers() {
    assert_eq!(get_decode_error_kind(build_zip(&[("notes.txt", "one"), ("more.txt", "two")])), ErrorKind::Unsupported);
    assert_eq!(get_decode_error_kind(build_zip(&[("xl/workbook.bin", "")])), ErrorKind::Unsupported);
    assert_eq!(
        get_decode_error_kind(build_compound_file(&[("VisioDocument", encode_utf16("drawing"))])),
        ErrorKind::Unsupported
    );
}
