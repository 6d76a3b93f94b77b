//! Outlook items: a compound file with a stream for each property.

use super::create_encrypted_error;
use super::outlook::{self, ATTACHED_DATA, CLASS, INTEGER, Properties, TIME, Values};
use crate::DecodeError;
use crate::attachment::{self, Content};
use crate::common::binary::ByteReader;
use crate::container::Storage;
use crate::format::{Format, Input};
use crate::writer::Writer;

/// The Outlook MSG format.
pub struct Msg;

impl Format for Msg {
    fn name(&self) -> &'static str {
        "msg"
    }

    fn matches(&self, input: &Input) -> bool {
        input.as_storage().is_ok_and(|storage| storage.has_entry_with_prefix("__substg1.0_"))
    }

    fn decode(&self, input: &Input, writer: &mut Writer) -> Result<(), DecodeError> {
        let root = input.as_storage()?;
        let message = Properties::from_message(Streams::open(root.clone())?, input.encoding)?;
        let body = outlook::extract_body(&message, writer)?;
        if body.is_empty() && message.read_text(&[CLASS])?.eq_ignore_ascii_case("IPM.Note.SMIME") {
            return Err(create_encrypted_error());
        }
        outlook::write_headers(
            &message,
            root.list_storages("__recip_version1.0_").into_iter().map(Streams::open),
            writer,
        )?;
        body.write_lines(writer);
        for storage in root.list_storages("__attach_version1.0_") {
            let inner = storage.list_storages("__substg1.0_3701000D").pop();
            let attached = message.create_child(Streams::open(storage)?);
            let (name, content_type) = attached.read_name_and_content_type()?;
            match (inner, attached.read_binary(ATTACHED_DATA)) {
                (Some(inner), _) => attachment::write_attachment(input, &name, Content::Storage(inner), writer),
                (_, Ok(Some(bytes))) => {
                    attachment::write_attachment(input, &name, Content::Bytes(&bytes, &content_type), writer)
                }
                (_, Ok(None)) => attachment::record_attachment_gap(
                    &name,
                    DecodeError::from_unsupported_format("a link to a file"),
                    writer,
                ),
                (_, Err(error)) => attachment::record_attachment_gap(&name, error, writer),
            }
        }
        Ok(())
    }
}

struct Streams<'a> {
    storage: Storage<'a>,
    /// The values of fixed size, 16 bytes each, after a header of 8, 24 or 32.
    fixed: Vec<u8>,
}

impl<'a> Streams<'a> {
    fn open(storage: Storage<'a>) -> Result<Self, DecodeError> {
        let fixed = storage.read_optional_stream("__properties_version1.0")?.unwrap_or_default();
        Ok(Streams { storage, fixed })
    }
}

impl Values for Streams<'_> {
    fn get_integer(&self, id: usize) -> Option<u64> {
        let entry = self.fixed.rchunks_exact(16).find(|entry| entry.read_u16(2) == id)?;
        match entry.read_u16(0) {
            INTEGER => Some(entry.read_u32(8) as u64),
            TIME => Some(u64::from_le_bytes(entry.read_array(8))),
            _ => None,
        }
    }

    fn read_bytes(&self, id: usize, kind: usize) -> Result<Option<Vec<u8>>, DecodeError> {
        self.storage.read_optional_stream(&format!("__substg1.0_{id:04X}{kind:04X}"))
    }
}
