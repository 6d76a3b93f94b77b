//! Rich Text Format, as a file and as the body of an Outlook mail.

mod reader;
mod tables;
mod tokens;
mod words;

use eyes_text::Segment;

use crate::DecodeError;
use crate::attachment::{self, Content, EMBEDDED_OBJECT_NAME};
use crate::common::binary::ByteReader;
use crate::common::encoding;
use crate::format::{Format, Input};
use crate::html::HtmlContent;
use crate::sniff::Kind;
use crate::writer::Writer;
use reader::Reader;

/// The Rich Text Format.
pub struct Rtf;

impl Format for Rtf {
    fn name(&self) -> &'static str {
        "rtf"
    }

    fn matches(&self, input: &Input) -> bool {
        input.kind() == Some(Kind::Rtf)
    }

    fn decode(&self, input: &Input, writer: &mut Writer) -> Result<(), DecodeError> {
        let mut reader = Reader::new(encoding::lookup_encoding_label(input.encoding)?);
        let body = reader.read_body(input.bytes)?.write_markup(writer);
        if reader.is_truncated {
            writer.record_error(Segment::Label("the end".into()), DecodeError::from_defect("a group is never closed"));
        }
        reader.text_parts.write_body_and_text_parts(body, writer);
        for object in &reader.objects {
            attachment::write_attachment(
                input,
                EMBEDDED_OBJECT_NAME,
                Content::Bytes(extract_native_data(object), ""),
                writer,
            );
        }
        Ok(())
    }
}

/// An object starts with a version, a kind and three names; its data follows, after its length.
fn extract_native_data(object: &[u8]) -> &[u8] {
    let data = (0..3).fold(object.get_tail(8), |rest, _| rest.get_tail(4 + rest.read_u32(0)));
    data.get_slice(4, data.read_u32(0))
}

/// Returns the text of an RTF mail body, which is empty if the RTF cannot be read.
pub fn extract_mail_body(bytes: &[u8]) -> HtmlContent {
    Reader::new(None).read_body(bytes).unwrap_or_default()
}
