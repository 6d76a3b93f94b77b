//! The trait that every format implements, its input, and format detection.

use eyes_text::Document;

use crate::container::{Archive, Storage};
use crate::limits::Quota;
use crate::ocr::OcrEngine;
use crate::sniff::{COMPOUND_MAGIC, Kind, ZIP_MAGIC, detect_kind};
use crate::writer::Writer;
use crate::{DecodeError, Options};

/// A decoder for one file format.
pub(crate) trait Format: Sync {
    /// The short name shown to users, such as `pdf`.
    fn name(&self) -> &'static str;

    /// Whether the decoded lines are spreadsheet rows.
    fn is_spreadsheet(&self) -> bool {
        false
    }

    /// Whether `input` has this format. Formats are tried in registry order.
    fn matches(&self, input: &Input) -> bool;

    /// Writes all visible text. An unreadable part is recorded as a gap; an unreadable file is an error.
    fn decode(&self, input: &Input, writer: &mut Writer) -> Result<(), DecodeError>;
}

/// A file or attachment, with the options and the quota for decoding it.
pub(crate) struct Input<'a> {
    pub bytes: &'a [u8],
    pub name_hint: &'a str,
    pub encoding: Option<&'a str>,
    /// Shared by a document and everything nested in it.
    pub quota: &'a Quota,
    pub ocr: &'a dyn OcrEngine,
    /// The nesting level, which is 0 for a top-level file.
    pub depth: u32,
    /// The formats to try, in order.
    formats: &'a [&'a dyn Format],
    content: Content<'a>,
}

/// The container or file type detected from the first bytes. A container is opened once for all formats.
enum Content<'a> {
    Archive(Result<Archive<'a>, DecodeError>),
    Compound(Result<Storage<'a>, DecodeError>),
    Bare(Option<Kind>),
}

impl<'a> Content<'a> {
    fn open(bytes: &'a [u8], name_hint: &str, quota: &'a Quota) -> Self {
        if bytes.starts_with(ZIP_MAGIC) {
            Content::Archive(Archive::open(bytes, quota))
        } else if bytes.starts_with(COMPOUND_MAGIC) {
            Content::Compound(Storage::open(bytes, quota))
        } else {
            Content::Bare(detect_kind(bytes, name_hint))
        }
    }
}

impl<'a> Input<'a> {
    /// Creates the input for a top-level file.
    pub fn new(
        bytes: &'a [u8],
        options: &'a Options,
        quota: &'a Quota,
        ocr: &'a dyn OcrEngine,
        formats: &'a [&'a dyn Format],
    ) -> Self {
        let name_hint = &options.name_hint;
        let encoding = options.encoding.as_deref();
        Input {
            bytes,
            name_hint,
            encoding,
            quota,
            ocr,
            depth: 0,
            formats,
            content: Content::open(bytes, name_hint, quota),
        }
    }

    /// Creates the input for a nested file from `bytes`, or from a `storage` of the same compound file.
    pub fn create_nested_input(&self, bytes: &'a [u8], name_hint: &'a str, storage: Option<Storage<'a>>) -> Self {
        let content = match storage {
            Some(storage) => Content::Compound(Ok(storage)),
            None => Content::open(bytes, name_hint, self.quota),
        };
        Input { bytes, name_hint, depth: self.depth + 1, content, ..*self }
    }

    /// The detected file type, or `None` for a container or unknown content.
    pub fn kind(&self) -> Option<Kind> {
        if let Content::Bare(kind) = self.content { kind } else { None }
    }

    /// Whether the file is a ZIP archive or a compound file.
    pub fn is_container(&self) -> bool {
        !matches!(self.content, Content::Bare(_))
    }

    /// Returns the opened ZIP archive, or an error if the file is not one.
    pub fn as_archive(&self) -> Result<&Archive<'a>, DecodeError> {
        match &self.content {
            Content::Archive(archive) => archive.as_ref().map_err(DecodeError::clone),
            _ => Err(DecodeError::from_defect("no ZIP archive")),
        }
    }

    /// Returns the root storage, or an error if the file is not a compound file.
    pub fn as_storage(&self) -> Result<&Storage<'a>, DecodeError> {
        match &self.content {
            Content::Compound(storage) => storage.as_ref().map_err(DecodeError::clone),
            _ => Err(DecodeError::from_defect("no compound file")),
        }
    }

    /// Whether the file is a compound file with a top-level entry `name`.
    pub fn has_stream(&self, name: &str) -> bool {
        self.as_storage().is_ok_and(|storage| storage.has_entry(name))
    }
}

/// Detects the format of `input` and decodes it.
pub(crate) fn decode_input(input: &Input) -> Result<Document, DecodeError> {
    let format = input.formats.iter().find(|format| format.matches(input));
    let format = format.ok_or_else(|| DecodeError::from_unsupported_format("a binary file"))?;
    tracing::debug!(format = format.name(), depth = input.depth, "detected the document format");
    let mut writer = Writer::new(input.quota.limits.max_text_bytes);
    format.decode(input, &mut writer)?;
    let mut document = writer.finish()?;
    document.layout.format = format.name().to_owned();
    document.layout.is_spreadsheet = format.is_spreadsheet();
    Ok(document)
}
