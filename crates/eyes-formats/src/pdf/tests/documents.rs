//! Fonts, annotations, outlines, gaps and errors.

use super::*;
use crate::ErrorKind;

const SCAN: &str = "600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI";

#[track_caller]
fn check_error(pdf: &[u8], kind: ErrorKind, reason: &str) {
    let error = decode_pdf(pdf).unwrap_err();
    assert!(error.kind == kind && error.reason.contains(reason), "{error:?}");
}

fn list_gaps(pdf: &[u8]) -> Vec<String> {
    let first_words = |reason: &str| reason.split([':', ';']).next().unwrap().to_owned();
    decode_pdf(pdf)
        .unwrap()
        .layout
        .gaps
        .iter()
        .map(|gap| format!("{} {}", gap.location, first_words(&gap.reason)))
        .collect()
}

fn list_headings(pdf: &[u8]) -> Vec<String> {
    let document = decode_pdf(pdf).unwrap();
    let lines: Vec<_> = document.text.lines().collect();
    document
        .layout
        .headings
        .iter()
        .map(|heading| format!("{} {}", heading.level, lines[heading.line as usize - 1]))
        .collect()
}

#[test]
fn preserves_page_order_when_decoding_in_parallel() {
    let document =
        decode_pdf(&PdfBuilder::from_pages((1..=100).map(|n| draw_text(50, 50, &format!("p.{n}"))))).unwrap();
    assert_eq!(document.text.lines().count(), 100);
    assert!(
        (1..)
            .zip(document.text.lines())
            .all(|(line, text)| document.layout.find_location(line).unwrap().to_string() == text)
    );
}

#[test]
fn decodes_legacy_japanese_codes_and_glyph_names() {
    let mut pdf = PdfBuilder::default();
    pdf.fonts += &define_composite_font("Legacy", "/Encoding /90ms-RKSJ-H", "Japan1");
    pdf.fonts += "/Named << /Subtype /Type1 /BaseFont /Times-Roman /Encoding << /Differences [1 /f_i /Euro] >> >>";
    pdf.fonts += "/Bitmap << /Subtype /Type3 /FontMatrix [1 0 0 1 0 0] /FirstChar 72 /Widths [50 50]
        /Encoding << /Differences [72 /a72 /a73] >> >>";
    pdf.add_page(
        "BT 50 700 Td 20 TL /Legacy 10 Tf <93FA967B41> Tj /Named 10 Tf (\\001ve \\002) ' /Bitmap .1 Tf (HI) ' ET",
        "",
    );
    check_lines(&pdf.finish(), &["日本A", "five €", "HI"]);
}

#[test]
fn extracts_form_xobjects_and_omits_hidden_layers_and_cropped_text() {
    let mut pdf = PdfBuilder::default();
    let layer = pdf.add_object("<< /Type /OCG >>");
    let form = pdf.add_stream("/Subtype /Form /Matrix [1 0 0 1 0 -20]", &(draw_text(50, 50, "in a form") + "/Form Do"));
    pdf.catalog = format!("/OCProperties << /D << /OFF [{layer}] >> >>");
    pdf.resources = format!("/XObject << /Form {form} >> /Properties << /Off {layer} >>");
    let hidden = format!("/OC /Off BDC {} EMC {}", draw_text(50, 100, "hidden"), draw_text(50, -100, "cropped"));
    pdf.add_page(&format!("/Form Do {hidden} q {SCAN} Q 3 Tr {}", draw_text(50, 50, "a scan's text layer")), "");
    check_lines(&pdf.finish(), &["a scan's text layer", "in a form"]);
}

#[test]
fn orders_fields_after_labels_and_comments_after_page() {
    let mut pdf = PdfBuilder::default();
    let shown = pdf.add_stream("/BBox [0 0 100 14]", "BT /Helv 10 Tf 2 3 Td ($1,200.00) Tj ET");
    let annotations = [
        format!("/Widget /FT /Tx /V (1200) /Rect [100 747 200 761] /AP << /N {shown} >>"),
        "/Widget /Parent << /FT /Tx /V <FEFF004A00F6> >> /Rect [100 727 200 741]".into(),
        "/Widget /FT /Btn /AS /Yes /Rect [35 708 45 718]".into(),
        "/Widget /FT /Tx /Ff 8192 /V (a password) /Rect [100 600 200 614]".into(),
        "/Text /T (Ann) /Contents (Check the sum \\204 twice) /Rect [0 0 9 9]".into(),
        "/Text /F 2 /Contents (hidden) /Rect [0 0 9 9]".into(),
    ];
    let annotations = annotations.map(|entries| format!("<< /Subtype {entries} >>")).concat();
    pdf.add_page(
        &(draw_text(50, 50, "Sum:") + &draw_text(50, 70, "Name:") + &draw_text(50, 90, "Agreed")),
        &format!("/Annots [{annotations}]"),
    );
    check_lines(&pdf.finish(), &["Sum: $1,200.00", "Name: Jö", "[x] Agreed", "Comment (Ann): Check the sum — twice"]);
}

#[test]
fn derives_headings_from_bookmarks_or_font_size() {
    let mut pdf = PdfBuilder::default();
    let body = draw_text(50, 200, "Body text, of which there is more than of all the rest.");
    let page = pdf
        .add_page(&format!("BT /Mono 20 Tf 50 750 Td (Big) Tj ET {}{body}", draw_text(50, 100, "1.1 Small print")), "");
    assert_eq!(list_headings(&pdf.finish()), ["1 Big"]);

    let child = pdf.add_object("<< /Title (Small Print) /A << /S /GoTo /D (small) >> >>");
    let top = pdf.add_object(&format!("<< /Title (Big) /Dest [{page} /Fit] /First {child} >>"));
    pdf.catalog = format!("/Outlines << /First {top} >> /Names << /Dests << /Names [(small) [{page} /Fit]] >> >>");
    assert_eq!(list_headings(&pdf.finish()), ["1 Big", "2 1.1 Small print"]);
}

#[test]
fn reports_scanned_pages_as_gaps_and_rejects_fully_scanned_file() {
    let stamped = draw_text(50, 790, "Page 5") + SCAN;
    let pdf = PdfBuilder::from_pages([&draw_text(50, 50, "typed"), SCAN, SCAN, "", &stamped]);
    assert_eq!(list_gaps(&pdf), ["p.2-3 scanned or a picture", "p.5 mostly a picture"]);
    check_error(&PdfBuilder::from_pages([SCAN]), ErrorKind::NoText, "scanned");
    check_error(&PdfBuilder::from_pages([""]), ErrorKind::NoText, "no text");
}

#[test]
fn omits_unmapped_glyphs() {
    let unmapped = [
        draw_utf16_text("Bare", 50, 50, "7KLV LV JDUEOHG"),
        "BT /Subset 10 Tf 50 700 Td (!\"#$%&\"'$*+#) Tj ET".into(),
    ];
    for content in unmapped {
        let mut pdf = PdfBuilder::default();
        pdf.fonts = define_composite_font("Bare", "/Encoding /Identity-H", "Identity")
            + "/Subset << /Subtype /TrueType /FirstChar 33 >>";
        pdf.add_page(&content, "");
        check_error(&pdf.finish(), ErrorKind::NoText, "fonts");
        pdf.add_page(&draw_text(50, 50, "plain words"), "");
        check_lines(&pdf.finish(), &["plain words"]);
        assert_eq!(list_gaps(&pdf.finish()), ["p.1 text in a font that does not say which characters it draws"]);
    }
}

#[test]
fn fails_only_for_user_password() {
    check_lines(include_bytes!("owner-password.pdf"), &["No copying allowed"]);
    let locked = include_bytes!("user-password.pdf");
    check_error(locked, ErrorKind::Encrypted, "password");
    // With a broken index too.
    check_error(&locked[..locked.len() - 20], ErrorKind::Encrypted, "password");
}

#[test]
fn reports_error_or_gap_for_truncated_file() {
    let pdf = PdfBuilder::from_pages((1..=3).map(|n| draw_text(50, 50, &format!("page {n}"))));
    let whole = decode_pdf(&pdf).unwrap().text;
    for length in 5..pdf.len() {
        match decode_pdf(&pdf[..length]) {
            Ok(document) => assert!(document.text == whole || !document.layout.gaps.is_empty(), "cut at {length}"),
            Err(error) => assert_eq!(error.kind, ErrorKind::Damaged, "cut at {length}"),
        }
    }
}

#[test]
fn reports_decompression_failure_as_gap() {
    let mut pdf = PdfBuilder::default();
    let broken = pdf.add_stream("/Filter /FlateDecode", "these bytes were never compressed by anyone");
    pdf.add_page(&draw_text(50, 50, "fine"), "");
    pdf.add_page_with_stream(&broken, "");
    assert_eq!(list_gaps(&pdf.finish()), ["p.2 damaged"]);
}

#[test]
fn limits_exponential_form_expansion_to_one_page() {
    let mut pdf = PdfBuilder::default();
    let mut form = pdf.add_stream("/Subtype /Form", &format!("%{}", " ".repeat(100_000)));
    for _ in 0..20 {
        form =
            pdf.add_stream(&format!("/Subtype /Form /Resources << /XObject << /F {form} >> >>"), &"/F Do ".repeat(10));
    }
    pdf.resources = format!("/XObject << /F {form} >>");
    pdf.add_page("/F Do", "");
    pdf.add_page(&draw_text(50, 50, "fine"), "");
    assert_eq!(list_gaps(&pdf.finish()), ["p.1 damaged"]);
}

#[test]
fn reports_checksum_mismatch_as_gap() {
    // One stored block, so that a letter can be changed without breaking the packing.
    let content = draw_text(50, 50, "pay 100");
    let length = (content.len() as u16).to_le_bytes();
    let checksum = zlib_rs::adler32::adler32(1, content.as_bytes()).to_be_bytes();
    for (shown, expected) in [("100", vec![]), ("700", vec!["p.1 damaged"])] {
        let head = [0x78, 1, 1, length[0], length[1], !length[0], !length[1]];
        let packed = [&head, content.replace("100", shown).as_bytes(), &checksum].concat();
        let placeholder = "@".repeat(packed.len());
        let mut pdf = PdfBuilder::default();
        let stream = pdf.add_stream("/Filter /FlateDecode", &placeholder);
        pdf.add_page_with_stream(&stream, "");
        let mut pdf = pdf.finish();
        let offset = memchr::memmem::find(&pdf, placeholder.as_bytes()).unwrap();
        pdf[offset..offset + packed.len()].copy_from_slice(&packed);
        assert_eq!(list_gaps(&pdf), expected);
    }
}

#[test]
fn omits_text_in_missing_font() {
    let mut pdf = PdfBuilder::default();
    pdf.fonts = "/Lost 99 0 R".into();
    pdf.add_page(&(draw_text(50, 50, "fine") + &draw_utf16_text("Lost", 50, 70, "7KLV")), "");
    check_lines(&pdf.finish(), &["fine"]);
    assert_eq!(list_gaps(&pdf.finish()), ["p.1 damaged"]);
}

#[test]
fn decodes_attachments_after_pages() {
    let mut pdf = PdfBuilder::default();
    let inner =
        pdf.add_stream("", &String::from_utf8(PdfBuilder::from_pages([draw_text(50, 50, "the offer")])).unwrap());
    pdf.catalog = format!("/Names << /EmbeddedFiles << /Names [(a) << /F (offer.pdf) /EF << /F {inner} >> >>] >> >>");
    pdf.add_page(&draw_text(50, 50, "the cover"), "");
    check_lines(&pdf.finish(), &["the cover", "the offer"]);
    assert_eq!(
        decode_pdf(&pdf.finish()).unwrap().layout.find_location(2).unwrap().to_string(),
        "attachment: offer.pdf, p.1"
    );
}
