//! MAPI properties, as stored in MSG files and in TNEF (`winmail.dat`).

use encoding_rs::{Encoding, WINDOWS_1252};
use mail_parser::MessageParser;

use super::eml::write_supplement_headers;
use super::{compressed_rtf, format_mailbox, merge_alternatives, write_header};
use crate::common::binary::ByteReader;
use crate::common::encoding;
use crate::common::flow::TextFlow;
use crate::writer::Writer;
use crate::{DecodeError, html, rtf};

// The kinds of value.
pub const INTEGER: usize = 0x0003;
pub const OBJECT: usize = 0x000D;
pub const TEXT: usize = 0x001E;
pub const WIDE_TEXT: usize = 0x001F;
pub const TIME: usize = 0x0040;
pub const BINARY: usize = 0x0102;

pub const CLASS: usize = 0x001A;
pub const SUBJECT: usize = 0x0037;
const TRANSPORT_HEADERS: usize = 0x007D;
const RECIPIENT_KIND: usize = 0x0C15;
pub const PLAIN_BODY: usize = 0x1000;
const RTF_BODY: usize = 0x1009;
const HTML_BODY: usize = 0x1013;
const DISPLAY_NAME: usize = 0x3001;
pub const ATTACHED_DATA: usize = 0x3701;
pub const SHORT_NAME: usize = 0x3704;
const ATTACHED_TYPE: usize = 0x370E;
const INTERNET_CODE_PAGE: usize = 0x3FDE;
const LOCALE: usize = 0x3FF1;
pub const CODE_PAGE: usize = 0x3FFD;

// Of each list, the first property that is set counts.
const SENDER_NAME: &[usize] = &[0x0042, 0x0C1A];
const SENDER_ADDRESS: &[usize] = &[0x5D02, 0x0065, 0x5D01, 0x0C1F];
const RECIPIENT_ADDRESS: &[usize] = &[0x39FE, 0x3003];
const ATTACHED_NAME: &[usize] = &[0x3707, SHORT_NAME, DISPLAY_NAME];
const TIMES: [(&str, &[usize]); 3] = [("Date", &[0x0039, 0x0E06]), ("Start", &[0x0060]), ("End", &[0x0061])];
/// A header, the kind of its recipients, and the property that lists their names.
const RECIPIENTS: [(&str, u64, usize); 3] = [("To", 1, 0x0E04), ("Cc", 2, 0x0E03), ("Bcc", 3, 0x0E02)];
const CONTACT: [(&str, usize); 6] = [
    ("Company", 0x3A16),
    ("Job title", 0x3A17),
    ("Phone", 0x3A08),
    ("Home phone", 0x3A09),
    ("Mobile", 0x3A1C),
    ("Address", 0x3A15),
];

/// The property storage of a format.
pub trait Values {
    /// Returns the integer or time property `id`.
    fn get_integer(&self, id: usize) -> Option<u64>;

    /// Reads the variable-length property `id` of type `kind`.
    fn read_bytes(&self, id: usize, kind: usize) -> Result<Option<Vec<u8>>, DecodeError>;
}

/// Writes the displayed headers of `message`.
pub fn write_headers<V: Values>(
    message: &Properties<V>,
    recipients: impl Iterator<Item = Result<V, DecodeError>>,
    writer: &mut Writer,
) -> Result<(), DecodeError> {
    write_header(
        "From",
        &format_mailbox(&message.read_text(SENDER_NAME)?, &message.read_address(SENDER_ADDRESS)?),
        writer,
    );
    let mut named = Vec::new();
    for values in recipients {
        let recipient = message.create_child(values?);
        let kind = recipient.values.get_integer(RECIPIENT_KIND).unwrap_or(1) & 3;
        named.push((
            kind,
            format_mailbox(&recipient.read_text(&[DISPLAY_NAME])?, &recipient.read_address(RECIPIENT_ADDRESS)?),
        ));
    }
    for (name, kind, names_only) in RECIPIENTS {
        let all: Vec<&str> =
            named.iter().filter(|recipient| recipient.0 == kind).map(|recipient| recipient.1.as_str()).collect();
        write_header(name, &if all.is_empty() { message.read_text(&[names_only])? } else { all.join(", ") }, writer);
    }
    for (name, ids) in TIMES {
        // Tenths of a microsecond since 1601.
        let seconds = ids
            .iter()
            .find_map(|id| message.values.get_integer(*id))
            .map(|ticks| (ticks / 10_000_000) as i64 - 11_644_473_600);
        if let Some(time) = seconds.and_then(|seconds| jiff::Timestamp::from_second(seconds).ok()) {
            write_header(name, &time.strftime("%a, %d %b %Y %H:%M:%S +0000").to_string(), writer);
        }
    }
    write_header("Subject", &message.read_text(&[SUBJECT])?, writer);
    for (name, id) in CONTACT {
        write_header(name, &message.read_text(&[id])?, writer);
    }
    if let Some(transport) = MessageParser::new().parse_headers(message.read_text(&[TRANSPORT_HEADERS])?.as_bytes()) {
        write_supplement_headers(transport.headers(), writer);
    }
    Ok(())
}

/// Returns the body of `message`, merged from its HTML, RTF and plain-text forms. Markup goes to `writer`.
pub fn extract_body(message: &Properties<impl Values>, writer: &mut Writer) -> Result<TextFlow, DecodeError> {
    let mut rich = match message.read_binary(HTML_BODY)? {
        Some(bytes) => {
            html::parse_html(&message.get_code_page(INTERNET_CODE_PAGE).unwrap_or(message.encoding).decode(&bytes).0)
        }
        None => html::parse_html(&message.read_text(&[HTML_BODY])?),
    };
    if rich.body.is_empty()
        && let Some(compressed) = message.read_binary(RTF_BODY)?
    {
        rich = rtf::extract_mail_body(&compressed_rtf::decompress_rtf(&compressed));
    }
    Ok(merge_alternatives(rich.write_markup(writer), TextFlow::from_text(&message.read_text(&[PLAIN_BODY])?)))
}

/// The properties of a message, a recipient or an attachment.
pub struct Properties<V> {
    pub values: V,
    pub encoding: &'static Encoding,
}

impl<V: Values> Properties<V> {
    /// Wraps the properties of a message. `label` is the caller's encoding, used if the message declares none.
    pub fn from_message(values: V, label: Option<&str>) -> Result<Self, DecodeError> {
        let mut message = Properties { values, encoding: WINDOWS_1252 };
        let locale = message.values.get_integer(LOCALE).map(|id| encoding::lookup_locale_encoding(id as usize));
        let declared = message.get_code_page(CODE_PAGE).or(locale).or(message.get_code_page(INTERNET_CODE_PAGE));
        message.encoding = declared.or(encoding::lookup_encoding_label(label)?).unwrap_or(WINDOWS_1252);
        Ok(message)
    }

    /// Wraps the properties of a recipient or an attachment of this message.
    pub fn create_child(&self, values: V) -> Self {
        Properties { values, encoding: self.encoding }
    }

    /// Returns the file name and content type of an attachment.
    pub fn read_name_and_content_type(&self) -> Result<(String, String), DecodeError> {
        let name = Some(self.read_text(ATTACHED_NAME)?).filter(|name| !name.is_empty()).unwrap_or("unnamed".to_owned());
        let content_type = self.read_text(&[ATTACHED_TYPE])?;
        // A signed mail keeps its whole content as MIME.
        Ok((name, if content_type == "multipart/signed" { "message/rfc822".to_owned() } else { content_type }))
    }

    fn get_code_page(&self, id: usize) -> Option<&'static Encoding> {
        encoding::lookup_code_page(self.values.get_integer(id)? as usize).map(Encoding::output_encoding)
    }

    /// Reads the binary property `id`.
    pub fn read_binary(&self, id: usize) -> Result<Option<Vec<u8>>, DecodeError> {
        self.values.read_bytes(id, BINARY)
    }

    fn decode_property(&self, id: usize) -> Result<String, DecodeError> {
        let text = match self.values.read_bytes(id, WIDE_TEXT)? {
            Some(wide) => wide.decode_utf16(),
            None => self.encoding.decode(&self.values.read_bytes(id, TEXT)?.unwrap_or_default()).0.into_owned(),
        };
        Ok(text.trim_end_matches('\0').to_owned())
    }

    fn find_text_property(&self, ids: &[usize], predicate: fn(&str) -> bool) -> Result<String, DecodeError> {
        let mut texts = ids.iter().map(|id| self.decode_property(*id));
        texts.find(|text| text.as_deref().map_or(true, predicate)).unwrap_or(Ok(String::new()))
    }

    /// Reads the first non-empty text property of `ids`.
    pub fn read_text(&self, ids: &[usize]) -> Result<String, DecodeError> {
        self.find_text_property(ids, |text| !text.is_empty())
    }

    /// Exchange's own addresses (`/O=...`) are never shown.
    fn read_address(&self, ids: &[usize]) -> Result<String, DecodeError> {
        self.find_text_property(ids, |text| text.contains('@'))
    }
}
