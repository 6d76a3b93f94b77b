//! The list of supported formats.

use crate::format::Format;
use crate::{doc, epub, fb2, html, image, mail, notebook, odf, ooxml, pdf, ppt, rtf, spreadsheet_xml, wrapper, xls};

/// Every format, in the order of detection. The last one matches any input and reports why it is unsupported.
pub const FORMATS: &[&dyn Format] = &[
    &pdf::Pdf,
    &rtf::Rtf,
    &html::Html,
    &mail::Eml,
    &mail::Msg,
    &mail::Tnef,
    &doc::Doc,
    &ppt::Ppt,
    &xls::Xls,
    &ooxml::Docx,
    &ooxml::Pptx,
    &ooxml::Xlsx,
    &epub::Epub,
    &odf::OpenDocument::Text,
    &odf::OpenDocument::Presentation,
    &odf::OpenDocument::Spreadsheet,
    &fb2::FictionBook,
    &notebook::Notebook,
    &spreadsheet_xml::SpreadsheetXml,
    &image::Image::Png,
    &image::Image::Jpeg,
    &image::Image::Tiff,
    &wrapper::Zip,
    &wrapper::Gzip,
    &wrapper::OleObject,
    &wrapper::PlainText,
    &wrapper::Unsupported,
];
