//! Truncated, mutated and oversized files give valid lines or an error, and never a panic.

use eyes_formats::{ErrorKind, Limits, Options, decode};
use eyes_text::Document;

use crate::fixtures::{LEDGERS, PRESENTATIONS, REPORTS};
use crate::office::build_docx;
use crate::support::{build_zip, extract_zip, get_decode_error_kind, load_fixture, render_lines};
use crate::{books, mail};

fn build_samples() -> Vec<(&'static str, Vec<u8>)> {
    let page =
        "<html><title>T</title><h1>H</h1><ol><li>a<table><tr><td rowspan=2>b<td colspan=2>c</table></ol><pre>d</pre>";
    let mut samples = vec![
        ("epub", books::build_epub("")),
        ("fb2", books::build_fb2()),
        ("eml", mail::build_mail_with_attachments()),
        ("msg", mail::build_msg()),
        ("tnef", load_fixture("winmail.dat")),
        ("html", page.into()),
    ];
    samples
        .extend([&REPORTS[..], &PRESENTATIONS, &LEDGERS].concat().into_iter().map(|name| (name, load_fixture(name))));
    samples
}

fn decode_and_validate_document(bytes: &[u8]) -> Option<Document> {
    let limits = Limits { max_text_bytes: 1 << 20, ..Limits::default() };
    let document = decode(bytes, &Options { limits, ..Options::default() }).ok()?;
    assert!(document.text.ends_with('\n'));
    assert!(!document.text.contains(|character: char| character.is_control() && !matches!(character, '\n' | '\t')));
    Some(document)
}

#[test]
fn reports_error_or_gap_for_truncated_file() {
    // HTML and TNEF have no end marker, so truncation cannot be detected.
    for (name, bytes) in build_samples().into_iter().filter(|(name, _)| !matches!(*name, "html" | "tnef")) {
        let whole = decode_and_validate_document(&bytes).unwrap();
        for twentieths in 2..20 {
            if let Some(cut) = decode_and_validate_document(&bytes[..bytes.len() * twentieths / 20])
                .filter(|cut| cut.layout.format != "text")
            {
                assert!(cut.text == whole.text || !cut.layout.gaps.is_empty(), "{name} cut at {twentieths}/20");
            }
        }
    }
}

#[test]
fn does_not_panic_on_mutated_file() {
    let mut state = 0x9E37_79B9_7F4A_7C15u64;
    let mut random = |below: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % below
    };
    for (name, bytes) in build_samples() {
        // A changed byte fails an archive's checksum, so its parts are changed instead.
        let is_archive = bytes.starts_with(b"PK");
        let mut parts = if is_archive { extract_zip(&bytes) } else { vec![(String::new(), bytes)] };
        parts.retain(|(name, content)| !content.is_empty() && !name.ends_with(".png"));
        let survivors = (0..40).filter(|_| {
            let mut parts = parts.clone();
            for _ in 0..1 + random(6) {
                let part = random(parts.len());
                let content = &mut parts[part].1;
                let offset = random(content.len());
                content[offset] = [0, 0xFF, b'9', content[random(content.len())]][random(4)];
            }
            decode_and_validate_document(&if is_archive { build_zip(&parts) } else { parts.remove(0).1 }).is_some()
        });
        assert!(survivors.count() > 0, "no mutation of {name} got past its first check");
    }
}

#[test]
fn fails_when_any_limit_is_exceeded() {
    let all = Limits::default();
    for limits in [
        Limits { max_unpacked_bytes: 4000, ..all },
        Limits { max_text_bytes: 100, ..all },
        Limits { max_entries: 3, ..all },
    ] {
        for name in ["report.docx", "report.doc", "report.odt"] {
            let error = decode(&load_fixture(name), &Options { limits, ..Options::default() }).unwrap_err();
            assert_eq!(error.kind, ErrorKind::LimitExceeded, "{name} under {limits:?}");
        }
    }
}

#[test]
fn reports_gap_for_attachment_beyond_depth_limit() {
    let options = Options { limits: Limits { max_nesting: 1, ..Limits::default() }, ..Options::default() };
    let lines = render_lines(&decode(&mail::build_mail_with_attachments(), &options).unwrap());
    assert!(
        lines.contains(&"gap at attachment: old.eml, attachment: all.zip: it lies more than 1 files deep".to_owned())
    );
}

#[test]
fn does_not_overflow_stack_on_deep_nesting() {
    assert_eq!(get_decode_error_kind(build_docx(&"<tbl><tr><tc>".repeat(5000), &[])), ErrorKind::LimitExceeded);
    assert_eq!(get_decode_error_kind(format!("{{\\rtf1{}", "{".repeat(50_000))), ErrorKind::LimitExceeded);
    assert_eq!(
        decode_and_validate_document(format!("<html>{}deep", "<table><td><ol><li>".repeat(5000)).as_bytes())
            .unwrap()
            .text
            .matches("deep")
            .count(),
        1
    );
}

#[test]
fn counts_repeated_rows_against_text_limit() {
    let ledger = String::from_utf8(load_fixture("ledger.fods")).unwrap();
    let huge = ledger.replace("<table:table-row>", r#"<table:table-row table:number-rows-repeated="999999999">"#);
    let options = Options { limits: Limits { max_text_bytes: 1 << 16, ..Limits::default() }, ..Options::default() };
    assert_eq!(decode(huge.as_bytes(), &options).unwrap_err().kind, ErrorKind::LimitExceeded);
}
