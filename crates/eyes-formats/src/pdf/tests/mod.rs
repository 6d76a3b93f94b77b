mod documents;
mod fixture;
mod layout;
mod running;
mod visibility;

use eyes_text::Document;

use crate::{DecodeError, Options};
use fixture::{PdfBuilder, draw_text};

fn decode_pdf(pdf: &[u8]) -> Result<Document, DecodeError> {
    crate::decode(pdf, &Options::default())
}

#[track_caller]
fn check_lines(pdf: &[u8], expected: &[&str]) {
    assert_eq!(decode_pdf(pdf).unwrap().text.lines().collect::<Vec<_>>(), expected);
}

/// A builder that also has the fonts `/Wide` and `/Down`, in which [`wide`] text is one em a character.
fn create_unicode_builder() -> PdfBuilder {
    let mut pdf = PdfBuilder::default();
    let ranges: String =
        (0..0xD8).chain(0xF0..=0xFF).map(|high| format!("<{high:02X}00> <{high:02X}FF> <{high:02X}00>\n")).collect();
    let to_unicode = pdf.add_stream("", &format!("begincmap 232 beginbfrange\n{ranges}endbfrange endcmap"));
    for (name, encoding) in [("Wide", "Identity-H"), ("Down", "Identity-V")] {
        pdf.fonts +=
            &define_composite_font(name, &format!("/Encoding /{encoding} /ToUnicode {to_unicode}"), "Identity");
    }
    pdf
}

fn define_composite_font(name: &str, entries: &str, ordering: &str) -> String {
    let glyphs = format!("<< /Subtype /CIDFontType0 /CIDSystemInfo << /Registry (Adobe) /Ordering ({ordering}) >> >>");
    format!("/{name} << /Subtype /Type0 /BaseFont /{name} {entries} /DescendantFonts [{glyphs}] >> ")
}

fn draw_utf16_text(font: &str, x: i32, y: i32, words: &str) -> String {
    let codes: String = words.encode_utf16().map(|unit| format!("{unit:04X}")).collect();
    format!("BT /{font} 10 Tf {x} {} Td <{codes}> Tj ET\n", 800 - y)
}

#[track_caller]
fn check_page(content: &str, expected: &[&str]) {
    let mut pdf = create_unicode_builder();
    pdf.add_page(content, "");
    check_lines(&pdf.finish(), expected);
}
