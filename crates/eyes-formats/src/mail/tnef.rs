//! `winmail.dat`, in which Outlook wraps a mail's rich body and its attachments (MS-OXTNEF).

use std::collections::HashMap;

use eyes_text::Segment;

use super::outlook::{
    self, ATTACHED_DATA, BINARY, CODE_PAGE, INTEGER, OBJECT, PLAIN_BODY, Properties, SHORT_NAME, SUBJECT, TEXT, TIME,
    Values, WIDE_TEXT,
};
use crate::DecodeError;
use crate::attachment::{self, Content};
use crate::common::binary::ByteReader;
use crate::format::{Format, Input};
use crate::sniff::Kind;
use crate::writer::Writer;

const NEXT_ATTACHMENT: usize = 0x9002;
const MESSAGE_PROPERTIES: usize = 0x9003;
const RECIPIENTS: usize = 0x9004;
const ATTACHMENT_PROPERTIES: usize = 0x9005;
/// The attributes that map to a single property, with its id and type.
const SINGLE_PROPERTIES: [(usize, (usize, usize)); 5] = [
    (0x8004, (SUBJECT, TEXT)),
    (0x800C, (PLAIN_BODY, TEXT)),
    (0x800F, (ATTACHED_DATA, BINARY)),
    (0x8010, (SHORT_NAME, TEXT)),
    (0x9007, (CODE_PAGE, INTEGER)),
];
const ATTACHMENT_LEVEL: usize = 2;
const FIRST_NAMED_ID: usize = 0x8000;
/// In a property's kind: it has several values.
const MULTI_VALUED: usize = 0x1000;
const GUID_BYTES: usize = 16;

/// The Transport Neutral Encapsulation Format.
pub struct Tnef;

impl Format for Tnef {
    fn name(&self) -> &'static str {
        "tnef"
    }

    fn matches(&self, input: &Input) -> bool {
        input.kind() == Some(Kind::Tnef)
    }

    fn decode(&self, input: &Input, writer: &mut Writer) -> Result<(), DecodeError> {
        let mut mail = Mail::default();
        // After the signature and a key.
        let mut stream = Cursor(input.bytes.get_tail(6));
        let mut is_complete = true;
        // Some producers append a line break.
        while !stream.0.trim_ascii_start().is_empty() {
            let Some((level, id, data)) = stream.take_attribute() else {
                is_complete = false;
                break;
            };
            input.quota.consume_entries(match id {
                NEXT_ATTACHMENT => 1,
                RECIPIENTS => data.read_u32(0) as u64,
                _ => 0,
            })?;
            is_complete &= mail.add_attribute(level, id, data).is_some();
        }
        let message = Properties::from_message(mail.message, input.encoding)?;
        outlook::write_headers(&message, mail.recipients.into_iter().map(Ok), writer)?;
        outlook::extract_body(&message, writer)?.write_lines(writer);
        for values in mail.attachments {
            // An attached mail or OLE object follows the id of its interface.
            let object = values.get_value(ATTACHED_DATA, OBJECT).map(|object| object.get_tail(GUID_BYTES));
            let bytes = object.or(values.get_value(ATTACHED_DATA, BINARY));
            let (name, content_type) = message.create_child(values).read_name_and_content_type()?;
            match bytes {
                Some(bytes) => attachment::write_attachment(input, &name, Content::Bytes(bytes, &content_type), writer),
                None => attachment::record_attachment_gap(
                    &name,
                    DecodeError::from_defect("its content is not in the mail"),
                    writer,
                ),
            }
        }
        if !is_complete {
            writer.record_error(
                Segment::Label("the rest".into()),
                DecodeError::from_defect("a part of the mail cannot be read"),
            );
        }
        Ok(())
    }
}

#[derive(Default)]
struct Mail<'a> {
    message: PropertyList<'a>,
    recipients: Vec<PropertyList<'a>>,
    attachments: Vec<PropertyList<'a>>,
}

impl<'a> Mail<'a> {
    /// Adds an attribute. Returns `None` if it is corrupt, keeping the values parsed before the defect.
    fn add_attribute(&mut self, level: usize, id: usize, data: &'a [u8]) -> Option<()> {
        if id == NEXT_ATTACHMENT {
            self.attachments.push(PropertyList::default());
        }
        let owner = if level == ATTACHMENT_LEVEL { self.attachments.last_mut()? } else { &mut self.message };
        let mut cursor = Cursor(data);
        match id {
            MESSAGE_PROPERTIES | ATTACHMENT_PROPERTIES => owner.read_properties(&mut cursor)?,
            RECIPIENTS => {
                for _ in 0..cursor.take_u32()? {
                    let mut recipient = PropertyList::default();
                    recipient.read_properties(&mut cursor)?;
                    self.recipients.push(recipient);
                }
            }
            _ => owner.0.extend(SINGLE_PROPERTIES.iter().find(|single| single.0 == id).map(|single| (single.1, data))),
        }
        Some(())
    }
}

/// Values by their property's id and kind.
#[derive(Default)]
struct PropertyList<'a>(HashMap<(usize, usize), &'a [u8]>);

impl<'a> PropertyList<'a> {
    fn read_properties(&mut self, cursor: &mut Cursor<'a>) -> Option<()> {
        for _ in 0..cursor.take_u32()? {
            let tag = cursor.take_bytes(4)?;
            let kind = tag.read_u16(0);
            let id = tag.read_u16(2);
            if id >= FIRST_NAMED_ID {
                let has_text_name = cursor.take_bytes(GUID_BYTES + 4)?.read_u32(GUID_BYTES) == 1;
                if has_text_name {
                    cursor.take_length_prefixed_value()?
                } else {
                    cursor.take_bytes(4)?
                };
            }
            let size = match kind & !MULTI_VALUED {
                OBJECT | TEXT | WIDE_TEXT | BINARY => None,
                // Numbers, truth values and times, padded to four bytes, and GUIDs.
                0x01..=0x04 | 0x0A | 0x0B => Some(4),
                0x05..=0x07 | 0x14 | TIME => Some(8),
                0x48 => Some(GUID_BYTES),
                _ => return None,
            };
            let count = if size.is_none() || kind & MULTI_VALUED != 0 { cursor.take_u32()? } else { 1 };
            for _ in 0..count {
                let value = if let Some(size) = size {
                    cursor.take_bytes(size)?
                } else {
                    cursor.take_length_prefixed_value()?
                };
                self.0.insert((id, kind), value);
            }
        }
        Some(())
    }

    fn get_value(&self, id: usize, kind: usize) -> Option<&'a [u8]> {
        self.0.get(&(id, kind)).copied()
    }
}

impl Values for PropertyList<'_> {
    fn get_integer(&self, id: usize) -> Option<u64> {
        let time = self.get_value(id, TIME).map(|value| u64::from_le_bytes(value.read_array(0)));
        time.or(self.get_value(id, INTEGER).map(|value| value.read_u32(0) as u64))
    }

    fn read_bytes(&self, id: usize, kind: usize) -> Result<Option<Vec<u8>>, DecodeError> {
        Ok(self.get_value(id, kind).map(<[u8]>::to_vec))
    }
}

/// The bytes still to be read.
struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn take_bytes(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    fn take_u32(&mut self) -> Option<usize> {
        Some(self.take_bytes(4)?.read_u32(0))
    }

    /// A value after its length, padded to four bytes.
    fn take_length_prefixed_value(&mut self) -> Option<&'a [u8]> {
        let length = self.take_u32()?;
        let value = self.take_bytes(length)?;
        self.0 = self.0.get_tail(length.next_multiple_of(4) - length);
        Some(value)
    }

    /// Returns the level, id and data of the next attribute. The checksum is ignored, because some producers get it
    /// wrong.
    fn take_attribute(&mut self) -> Option<(usize, usize, &'a [u8])> {
        let head = self.take_bytes(9)?;
        let data = self.take_bytes(head.read_u32(5))?;
        self.take_bytes(2)?;
        Some((head.read_u8(0), head.read_u16(1), data))
    }
}
