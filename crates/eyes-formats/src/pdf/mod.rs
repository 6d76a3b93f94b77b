//! PDF. `hayro` parses the file and its fonts. This module interprets the pages for their text alone, which is several
//! times faster than a full interpreter.
//!
//! Pages are read in parallel: `tokens -> content + annotations -> visibility -> layout`. Then `scans`, `running`, `hyphens` and
//! `headings` process the whole document.

mod annotations;
mod catalog;
mod content;
mod font;
mod headings;
mod hyphens;
mod objects;
mod page;
mod paint;
mod paths;
mod resources;
mod running;
mod scans;
#[cfg(test)]
mod tests;
mod tokens;
mod visibility;

use eyes_text::{Location, Segment};
use hayro_syntax::object::Dict;
use hayro_syntax::page::Page;
use hayro_syntax::{DecryptionError, LoadPdfError};
use memchr::memmem;

use crate::common::parallel::map_indexes_in_parallel;
use crate::format::{Format, Input};
use crate::layout::{Line, Margin};
use crate::writer::Writer;
use crate::{DecodeError, ErrorKind, attachment};
use catalog::Layers;
use font::Fonts;
use page::{PageDefect, PageText};

/// The minimum number of pages per thread, because each thread loads the fonts separately.
const PAGES_PER_THREAD: usize = 4;
const INVISIBLE_TEXT_REASON: &str =
    "invisible text was left out: unpainted, covered, clipped or in the background colour";

/// The Portable Document Format.
pub(crate) struct Pdf;

impl Format for Pdf {
    fn name(&self) -> &'static str {
        "pdf"
    }

    fn matches(&self, input: &Input) -> bool {
        input.kind() == Some(crate::sniff::Kind::Pdf)
    }

    fn decode(&self, input: &Input, writer: &mut Writer) -> Result<(), DecodeError> {
        let pdf =
            hayro_syntax::Pdf::new(input.bytes.to_vec()).map_err(|error| convert_load_error(error, input.bytes))?;
        let catalog = pdf.xref().get::<Dict>(pdf.xref().root_id()).unwrap_or_default();
        if catalog.get("NeedsRendering") == Some(true) {
            let reason = "it is a dynamic XFA form, whose pages only Adobe Reader can build";
            return Err(DecodeError::new(ErrorKind::Unsupported, reason, "print it to PDF from there"));
        }
        let mut pages = read_pages(pdf.pages(), &catalog);
        scans::recognize_pages(pdf.pages(), &mut pages, input.ocr);
        let truncation = detect_truncation(input.bytes, &catalog, pages.len());
        // A portfolio's one page is only a cover for its files.
        if !catalog.contains_key("Collection") {
            check_pages_readable(&pages, truncation.as_deref(), input.bytes)?;
        }
        running::remove_running_lines(&mut pages);
        hyphens::join_hyphenated_words(&mut pages);
        headings::mark_headings(&mut pages, &catalog::read_bookmarks(&catalog, pdf.pages(), pdf.xref()));

        write_pages(&pages, writer);
        if let Some(truncation) = truncation {
            writer.record_gap(Location::default(), &format!("damaged: {truncation}"));
        }
        let on_pages = pages.iter().flat_map(|page| &page.attached_files);
        for file in catalog::list_attached_files(&catalog, pdf.xref()).iter().chain(on_pages) {
            read_attachment(file, input, writer);
        }
        Ok(())
    }
}

fn read_attachment(file: &Dict, input: &Input, writer: &mut Writer) {
    let name = ["UF", "F"].into_iter().find_map(|key| objects::get_text(file, key));
    // With no stream, it is a link to a file elsewhere.
    let Some(stream) = file.get::<Dict>("EF").and_then(|streams| streams.get("UF").or_else(|| streams.get("F"))) else {
        return;
    };
    let bytes = match objects::decode_stream(&stream) {
        (bytes, true) => input.quota.consume_bytes(bytes.len() as u64).map(|()| bytes.into_owned()),
        (_, false) => Err(DecodeError::from_defect("it cannot be decompressed")),
    };
    attachment::write_decompressed_bytes(
        input,
        name.as_deref().unwrap_or(attachment::EMBEDDED_OBJECT_NAME),
        bytes,
        writer,
    );
}

fn convert_load_error(error: LoadPdfError, bytes: &[u8]) -> DecodeError {
    match error {
        LoadPdfError::Decryption(DecryptionError::PasswordProtected) => DecodeError::from_encrypted_file(),
        LoadPdfError::Decryption(_) => {
            let reason = "it is encrypted with a certificate, a rights manager or an unknown method";
            DecodeError::new(ErrorKind::Encrypted, reason, "save a copy without the protection")
        }
        // The parser's attempt to rebuild the cross-reference table masks a decryption failure.
        LoadPdfError::Invalid if has_encryption_dictionary(bytes) => DecodeError::from_encrypted_file(),
        LoadPdfError::Invalid => DecodeError::from_defect("no pages were found in the PDF"),
    }
}

fn has_encryption_dictionary(bytes: &[u8]) -> bool {
    memmem::find(bytes, b"/Encrypt").is_some()
}

fn read_pages<'a>(pages: &[Page<'a>], catalog: &Dict<'a>) -> Vec<PageText<'a>> {
    let layers = Layers::from_catalog(catalog);
    let form = catalog.get::<Dict>("AcroForm").unwrap_or_default();
    let texts = map_indexes_in_parallel(pages.len(), pages.len() / PAGES_PER_THREAD, |index, fonts: &mut Fonts| {
        page::read_page(&pages[index], &form, &layers, fonts)
    });
    // A panic in a font parser fails only its page.
    texts
        .into_iter()
        .map(|text| text.unwrap_or_else(|| PageText { defect: Some(PageDefect::Damaged), ..PageText::default() }))
        .collect()
}

/// Describes missing pages or a missing end of file, which the parser repairs silently.
fn detect_truncation(bytes: &[u8], catalog: &Dict, pages_found: usize) -> Option<String> {
    let stated = catalog.get::<Dict>("Pages").and_then(|pages| pages.get::<usize>("Count")).unwrap_or(0);
    if stated > pages_found {
        return Some(format!("only {pages_found} of its {stated} pages were found, so page numbers may be off"));
    }
    let after_last_index = &bytes[memmem::rfind(bytes, b"startxref").unwrap_or(0)..];
    let is_cut =
        memmem::find(after_last_index, b" obj").is_some() && memmem::rfind(after_last_index, b"%%EOF").is_none();
    is_cut.then(|| "the end of the file is missing, and with it perhaps pages, fonts or later changes".to_owned())
}

fn check_pages_readable(pages: &[PageText], truncation: Option<&str>, bytes: &[u8]) -> Result<(), DecodeError> {
    let glyphs: usize = pages.iter().map(|page| page.glyphs).sum();
    let unknown: usize = pages.iter().map(|page| page.unknown_glyphs).sum();
    let is_empty = pages.iter().all(|page| page.lines.is_empty());
    if !is_empty && unknown * 10 <= glyphs * 9 {
        return Ok(());
    }

    if let Some(truncation) = truncation {
        Err(DecodeError::from_defect(truncation))
    } else if has_defect(pages, PageDefect::Damaged) {
        Err(if has_encryption_dictionary(bytes) {
            DecodeError::from_encrypted_file()
        } else {
            DecodeError::from_defect("its pages cannot be read")
        })
    } else if unknown > 0 {
        Err(create_ocr_error(pages, "it has no usable text layer: its fonts do not say which characters they draw"))
    } else if has_defect(pages, PageDefect::Scanned) || has_defect(pages, PageDefect::Drawn) {
        Err(create_ocr_error(pages, "it is scanned or made of pictures, with no text layer"))
    } else if pages.iter().any(|page| page.has_invisible_text) {
        Err(DecodeError::new(ErrorKind::NoText, "it has only invisible text", "check it in a PDF viewer"))
    } else {
        Ok(())
    }
}

fn has_defect(pages: &[PageText], defect: PageDefect) -> bool {
    pages.iter().any(|page| page.defect == Some(defect))
}

/// Creates the error for a document that only OCR could have read. `reason` says why it has no text layer.
fn create_ocr_error(pages: &[PageText], reason: &str) -> DecodeError {
    let error = pages.iter().find_map(|page| page.ocr_error.as_ref()).unwrap_or(&crate::OcrError::NoText);
    DecodeError::new(ErrorKind::NoText, format!("{reason}, and {error}"), error.get_suggestion())
}

fn write_pages(pages: &[PageText], writer: &mut Writer) {
    let reasons: Vec<_> = pages.iter().map(PageText::format_gap_reason).collect();
    writer.record_page_gaps(reasons.iter().map(Option::as_deref));
    writer.record_page_gaps(pages.iter().map(|page| page.has_invisible_text.then_some(INVISIBLE_TEXT_REASON)));
    for (index, page) in pages.iter().enumerate() {
        for lines in page.lines.chunk_by(|a, b| a.margin == b.margin && a.is_ocr == b.is_ocr) {
            writer.set_location(build_location(index + 1, &lines[0]));
            lines.iter().for_each(|line| writer.write_line_with_heading_level(line.heading, &line.text));
        }
    }
}

fn build_location(page_number: usize, line: &Line) -> Location {
    let margin = line.margin.map(|margin| match margin {
        Margin::Header => Segment::Header,
        Margin::Footer => Segment::Footer,
    });
    line.is_ocr
        .then_some(Segment::Ocr)
        .into_iter()
        .chain(margin)
        .fold(Segment::Page(page_number).into(), Location::with_segment)
}
