//! Wrapper formats and plain text, which occur as attachments, and the error for unsupported files.

use eyes_text::Location;

use crate::attachment::{self, Content};
use crate::common::binary::ByteReader;
use crate::common::encoding;
use crate::format::{Format, Input};
use crate::sniff::{COMPOUND_MAGIC, Kind, ZIP_MAGIC};
use crate::writer::Writer;
use crate::{DecodeError, ErrorKind, HEAD_BYTES};

/// An attached ZIP archive. Packages of unknown formats are excluded, because their entries are raw XML.
pub struct Zip;

impl Format for Zip {
    fn name(&self) -> &'static str {
        "zip"
    }

    fn matches(&self, input: &Input) -> bool {
        input.depth > 0
            && input
                .as_archive()
                .is_ok_and(|archive| !archive.has_entry("[Content_Types].xml") && !archive.has_entry("mimetype"))
    }

    fn decode(&self, input: &Input, writer: &mut Writer) -> Result<(), DecodeError> {
        let archive = input.as_archive()?;
        for name in &archive.names {
            attachment::write_decompressed_bytes(input, name, archive.read_entry(name), writer);
        }
        Ok(())
    }
}

/// An attached compressed file, most often a log.
pub struct Gzip;

impl Format for Gzip {
    fn name(&self) -> &'static str {
        "gzip"
    }

    fn matches(&self, input: &Input) -> bool {
        input.bytes.starts_with(b"\x1F\x8B\x08")
    }

    fn decode(&self, input: &Input, writer: &mut Writer) -> Result<(), DecodeError> {
        let bytes = input.quota.read_stream(flate2::read::MultiGzDecoder::new(input.bytes))?;
        let name = input.name_hint.split(' ').next().unwrap_or_default();
        writer.write_nested_document(
            &Location::default(),
            &attachment::decode_nested_file(input, name, Content::Bytes(&bytes, ""))?,
        );
        Ok(())
    }
}

/// The wrapper in which Office embeds a foreign file.
pub struct OleObject;

impl OleObject {
    const PACKAGED_FILE: &str = "\u{1}Ole10Native";
    const STREAMS: [&str; 4] = ["Package", "package_stream", "CONTENTS", Self::PACKAGED_FILE];
}

impl Format for OleObject {
    fn name(&self) -> &'static str {
        "ole"
    }

    fn matches(&self, input: &Input) -> bool {
        input.depth > 0 && Self::STREAMS.iter().any(|name| input.has_stream(name))
    }

    fn decode(&self, input: &Input, writer: &mut Writer) -> Result<(), DecodeError> {
        let storage = input.as_storage()?;
        let name = Self::STREAMS.into_iter().find(|name| storage.has_entry(name)).unwrap_or_default();
        let stream = storage.read_stream(name)?;
        if name == Self::PACKAGED_FILE && stream.read_u16(4) == 2 {
            // A label, the first path, the temporary path after its length, and the file after its length.
            let mut fields = stream.get_tail(6).splitn(3, |byte| *byte == 0);
            let label = fields.next().unwrap_or_default();
            let rest = fields.nth(1).unwrap_or_default();
            let file = rest.get_tail(8 + rest.read_u32(4));
            attachment::write_attachment(
                input,
                &label.decode_latin1(),
                Content::Bytes(file.get_slice(4, file.read_u32(0)), ""),
                writer,
            );
        } else {
            writer.write_nested_document(
                &Location::default(),
                &attachment::decode_nested_file(input, "", Content::Bytes(&stream, ""))?,
            );
        }
        Ok(())
    }
}

/// An attached text file.
pub struct PlainText;

impl Format for PlainText {
    fn name(&self) -> &'static str {
        "text"
    }

    fn matches(&self, input: &Input) -> bool {
        let is_wide = encoding_rs::Encoding::for_bom(input.bytes).is_some()
            || encoding::parse_encoding_parameter("charset", input.name_hint)
                .is_some_and(|named| !named.is_ascii_compatible());
        !input.is_container()
            && input.kind().is_none()
            && (is_wide || !input.bytes.get_slice(0, HEAD_BYTES).contains(&0))
    }

    fn decode(&self, input: &Input, writer: &mut Writer) -> Result<(), DecodeError> {
        let text = encoding::decode_text(
            input.bytes,
            encoding::parse_encoding_parameter("charset", input.name_hint),
            input.encoding,
        )?;
        // iCalendar and vCard fold long lines at any offset, even within a word.
        let is_folded = text.starts_with("BEGIN:VCALENDAR") || text.starts_with("BEGIN:VCARD");
        let text = if is_folded { text.replace('\r', "").replace("\n ", "").replace("\n\t", "").into() } else { text };
        text.split(['\n', '\r']).for_each(|line| writer.write_line(line));
        Ok(())
    }
}

/// Matches any file, and fails with an error that names its type where possible.
pub struct Unsupported;

impl Format for Unsupported {
    fn name(&self) -> &'static str {
        "unsupported"
    }

    fn matches(&self, _: &Input) -> bool {
        true
    }

    fn decode(&self, input: &Input, _: &mut Writer) -> Result<(), DecodeError> {
        Err(describe_unsupported_format(input))
    }
}

fn describe_unsupported_format(input: &Input) -> DecodeError {
    if input.bytes.starts_with(ZIP_MAGIC) {
        return match input.as_archive() {
            Err(error) => error,
            Ok(archive) if archive.has_entry("xl/workbook.bin") => {
                DecodeError::from_unsupported_format("a binary Excel workbook (XLSB)")
            }
            Ok(archive) if archive.has_entry("Index/Document.iwa") => {
                DecodeError::from_unsupported_format("an Apple iWork document")
            }
            Ok(archive) if archive.has_entry("visio/document.xml") => {
                DecodeError::from_unsupported_format("a Visio drawing")
            }
            Ok(archive)
                if archive.names.iter().any(|name| {
                    ["word/", "xl/", "ppt/", "content.xml"].iter().any(|start| name.starts_with(start))
                }) =>
            {
                DecodeError::from_defect("its main part cannot be read")
            }
            Ok(archive) if archive.has_entry("[Content_Types].xml") => DecodeError::from_unsupported_format(
                "an Office package with no document, workbook or presentation in it",
            ),
            Ok(_) => DecodeError::new(
                ErrorKind::Unsupported,
                "it is a ZIP archive, not a document",
                "unpack it and name its files",
            ),
        };
    }
    match input.as_storage() {
        Ok(storage) if storage.has_entry("EncryptedPackage") => DecodeError::from_encrypted_file(),
        Ok(storage) if storage.has_entry("Equation Native") => {
            DecodeError::from_unsupported_format("an Equation Editor formula")
        }
        Ok(_) => DecodeError::from_unsupported_format(
            "an OLE file of another program than Word, Excel, PowerPoint or Outlook",
        ),
        Err(error) if input.bytes.starts_with(COMPOUND_MAGIC) => error,
        Err(_) if input.kind() == Some(Kind::OtherImage) => {
            DecodeError::new(ErrorKind::Unsupported, "it is a picture", "convert it to PNG, JPEG or TIFF for OCR")
        }
        Err(_) => DecodeError::from_unsupported_format("a binary file"),
    }
}
