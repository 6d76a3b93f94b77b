//! OpenDocument text, presentations and spreadsheets, zipped or flat, with their templates.

mod sheet;
mod slides;
mod styles;
mod text;

use crate::DecodeError;
use crate::attachment::{self, EMBEDDED_OBJECT_NAME};
use crate::common::xml::{self, Element, Xml};
use crate::common::{binary::ByteReader, encoding};
use crate::format::{Format, Input};
use crate::sniff::{HEAD_BYTES, Kind};
use crate::writer::Writer;
use text::Reader;

const MANIFEST: &str = "META-INF/manifest.xml";

/// The OpenDocument formats.
#[derive(Clone, Copy, PartialEq)]
pub enum OpenDocument {
    Text,
    Presentation,
    Spreadsheet,
}

impl Format for OpenDocument {
    fn name(&self) -> &'static str {
        match self {
            OpenDocument::Text => "odt",
            OpenDocument::Presentation => "odp",
            OpenDocument::Spreadsheet => "ods",
        }
    }

    fn is_spreadsheet(&self) -> bool {
        *self == OpenDocument::Spreadsheet
    }

    fn matches(&self, input: &Input) -> bool {
        let declaration = match input.as_archive() {
            Ok(archive) if archive.has_entry("mimetype") => archive.read_entry_head("mimetype"),
            Ok(archive) => archive.read_entry_head(MANIFEST),
            Err(_) if input.kind() == Some(Kind::FlatOpenDocument) => input.bytes.get_slice(0, HEAD_BYTES).to_vec(),
            Err(_) => return false,
        };
        let kinds: &[&str] = match self {
            OpenDocument::Text => &["text", "chart"],
            OpenDocument::Presentation => &["presentation", "graphics"],
            OpenDocument::Spreadsheet => &["spreadsheet"],
        };
        let declaration = declaration.decode_latin1();
        let declared = declaration.split_once("application/vnd.oasis.opendocument.");
        declared.is_some_and(|(_, declared)| kinds.iter().any(|kind| declared.starts_with(kind)))
    }

    fn decode(&self, input: &Input, writer: &mut Writer) -> Result<(), DecodeError> {
        let mut reader = Reader::default();
        let Ok(archive) = input.as_archive() else {
            let text =
                encoding::decode_text(input.bytes, encoding::parse_xml_declaration(input.bytes), input.encoding)?;
            return xml::parse_document(&text, |xml, root| self.read_root_children(&mut reader, xml, root, writer));
        };
        if archive.has_entry(MANIFEST) && archive.read_xml_entry(MANIFEST)?.contains("encryption-data") {
            return Err(DecodeError::from_encrypted_file());
        }
        // Charts and formulas are subdocuments, each in its own directory.
        for (name, directory) in
            archive.names.iter().filter_map(|name| Some((name, name.strip_suffix("/content.xml")?)))
        {
            let object = archive
                .read_xml_entry(name)
                .and_then(|text| xml::parse_document(&text, |xml, root| Reader::default().parse_object(xml, root)));
            reader.objects.extend(
                writer
                    .convert_error_to_gap(attachment::build_location(EMBEDDED_OBJECT_NAME), object)?
                    .map(|object| (directory.to_owned(), object)),
            );
        }
        for name in ["styles.xml", "content.xml"] {
            if name == "content.xml" || archive.has_entry(name) {
                xml::parse_document(&archive.read_xml_entry(name)?, |xml, root| {
                    self.read_root_children(&mut reader, xml, root, writer)
                })?;
            }
        }
        for path in reader.embedded.iter().filter(|path| archive.has_entry(path)) {
            attachment::write_decompressed_bytes(input, EMBEDDED_OBJECT_NAME, archive.read_entry(path), writer);
        }
        Ok(())
    }
}

impl OpenDocument {
    fn read_root_children(self, reader: &mut Reader, xml: &mut Xml, root: &Element, writer: &mut Writer) {
        while let Some(part) = xml.next_child(root) {
            match (part.name(), self) {
                ("styles" | "automatic-styles", _) => reader.styles.read_child_styles(xml, &part),
                ("master-styles", OpenDocument::Presentation) => slides::read_master_pages(reader, xml, &part),
                ("master-styles", _) => reader.read_headers_and_footers(xml, &part),
                ("body", OpenDocument::Text) => {
                    let body = reader.parse_content(xml, &part);
                    std::mem::take(&mut reader.text_parts).write_body_and_text_parts(body, writer);
                }
                ("body", OpenDocument::Presentation) => slides::write_slides(reader, xml, &part, writer),
                ("body", OpenDocument::Spreadsheet) => sheet::write_sheets(reader, xml, &part, writer),
                _ => {}
            }
        }
    }
}
