//! Documents, mail and web pages as lines, for cheap-eyes.
//!
//! [`is_document_head`] distinguishes documents from plain text, and [`decode`] converts one to lines. Each format
//! implements `Format` in its own module and emits text through `Writer`. This crate performs no I/O.

mod attachment;
mod common;
mod container;
mod doc;
mod epub;
mod error;
mod fb2;
mod format;
mod html;
mod image;
mod layout;
mod limits;
mod mail;
mod notebook;
mod ocr;
mod odf;
mod ooxml;
mod options;
mod pdf;
mod ppt;
mod registry;
mod rtf;
mod sniff;
mod spreadsheet_xml;
mod wrapper;
mod writer;
mod xls;

use eyes_text::Document;

pub use error::{DecodeError, ErrorKind};
pub use limits::Limits;
pub use ocr::{OcrEngine, OcrError, OcrImage};
pub use options::Options;
pub use sniff::{HEAD_BYTES, is_document_head, is_image_head};

/// The version of the decoders, which is part of every cache key. Increment it whenever the output for some input
/// changes.
pub const EXTRACTOR_VERSION: u32 = 5;

/// Detects the format of `bytes` from their content and decodes them into lines.
pub fn decode(bytes: &[u8], options: &Options) -> Result<Document, DecodeError> {
    decode_with_ocr(bytes, options, &ocr::NoOcr)
}

/// Like [`decode`], but reads images and scanned pages with `engine`.
pub fn decode_with_ocr(bytes: &[u8], options: &Options, engine: &dyn OcrEngine) -> Result<Document, DecodeError> {
    let quota = limits::Quota::new(options.limits);
    format::decode_input(&format::Input::new(bytes, options, &quota, engine, registry::FORMATS))
}
