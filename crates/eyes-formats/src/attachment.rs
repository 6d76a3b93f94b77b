//! Nested files: mail attachments and embedded objects. An unreadable one is recorded as a gap and does not fail its
//! parent.

use eyes_text::{Document, Location, Segment};

use crate::DecodeError;
use crate::container::Storage;
use crate::format::{self, Input};
use crate::writer::Writer;

/// The attachment name used for an embedded object that has no file name.
pub const EMBEDDED_OBJECT_NAME: &str = "embedded object";
const MAX_NAME_CHARS: usize = 200;

/// The data of a nested file.
pub enum Content<'a> {
    /// The file's bytes and its content type, which is empty if unknown.
    Bytes(&'a [u8], &'a str),
    /// A storage (directory) of the parent's compound file.
    Storage(Storage<'a>),
}

/// Decodes the attachment `name` and writes its lines, or records a gap if decoding fails.
pub fn write_attachment(parent: &Input, name: &str, content: Content, writer: &mut Writer) {
    match decode_nested_file(parent, name, content) {
        Ok(document) => writer.write_nested_document(&build_location(name), &document),
        Err(error) => record_attachment_gap(name, error, writer),
    }
}

/// Like `write_attachment`, for `bytes` whose decompression may have failed.
pub fn write_decompressed_bytes(parent: &Input, name: &str, bytes: Result<Vec<u8>, DecodeError>, writer: &mut Writer) {
    match bytes {
        Ok(bytes) => write_attachment(parent, name, Content::Bytes(&bytes, ""), writer),
        Err(error) => record_attachment_gap(name, error, writer),
    }
}

/// Records the attachment `name` as a gap caused by `error`.
pub fn record_attachment_gap(name: &str, error: DecodeError, writer: &mut Writer) {
    writer.record_error(build_location(name), error);
}

/// Returns the location of the attachment `name`.
pub fn build_location(name: &str) -> Location {
    Segment::Attachment(name.chars().take(MAX_NAME_CHARS).collect()).into()
}

/// Decodes a file nested in `parent`, within the nesting limit and the shared quota.
pub fn decode_nested_file(parent: &Input, name: &str, content: Content) -> Result<Document, DecodeError> {
    let limit = parent.quota.limits.max_nesting;
    if parent.depth >= limit {
        return Err(DecodeError::from_exceeded_limit(format!("it lies more than {limit} files deep")));
    }
    parent.quota.consume_entries(1)?;
    let (bytes, content_type, storage) = match content {
        Content::Bytes(bytes, content_type) => (bytes, content_type, None),
        Content::Storage(storage) => (&[][..], "", Some(storage)),
    };
    format::decode_input(&parent.create_nested_input(bytes, &format!("{name} {content_type}"), storage))
}
