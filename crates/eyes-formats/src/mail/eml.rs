//! Internet mail: a single message, an mbox mailbox, or a web page saved as MHTML. `mail-parser` parses the MIME
//! structure and decodes transfer encodings and declared character sets.

use std::borrow::Cow;

use encoding_rs::Encoding;
use eyes_text::Segment;
use mail_parser::{
    AddressList, Charset, DecodeProblems, HeaderForm, HeaderName, Headers, MessageParser, MessagePart, PartFlags,
};

use super::{create_encrypted_error, format_mailbox, merge_alternatives, write_header};
use crate::attachment::{self, Content};
use crate::common::binary::ByteReader;
use crate::common::encoding;
use crate::common::flow::TextFlow;
use crate::format::{Format, Input};
use crate::sniff::{Kind, detect_kind};
use crate::writer::Writer;
use crate::{DecodeError, html};

/// The headers that are part of a message's text. All others go to the supplement.
const DISPLAYED_HEADERS: [&str; 7] = ["From", "Reply-To", "To", "Cc", "Bcc", "Date", "Subject"];

/// The Internet message and mbox formats.
pub struct Eml;

impl Format for Eml {
    fn name(&self) -> &'static str {
        "eml"
    }

    fn matches(&self, input: &Input) -> bool {
        input.kind() == Some(Kind::Mail)
    }

    fn decode(&self, input: &Input, writer: &mut Writer) -> Result<(), DecodeError> {
        let bytes = normalize_file(input.bytes)?;
        let messages = split_mailbox(bytes.trim_ascii_start());
        if let [message] = messages[..] {
            return write_message(input, message, writer);
        }
        for (index, bytes) in messages.into_iter().enumerate() {
            let location = Segment::Message(index + 1);
            let content = Content::Bytes(bytes, "message/rfc822");
            let message = input.quota.with_entry_scope(|| attachment::decode_nested_file(input, "", content));
            if let Some(message) = writer.convert_error_to_gap(location.clone(), message)? {
                writer.write_nested_document(&location.into(), &message);
            }
        }
        Ok(())
    }
}

/// Undoes what saving from a text editor can do: a byte-order mark, or carriage returns as line ends.
fn normalize_file(bytes: &[u8]) -> Result<Cow<'_, [u8]>, DecodeError> {
    let mut bytes = Cow::Borrowed(bytes);
    if Encoding::for_bom(&bytes).is_some() {
        bytes = encoding::decode_text(&bytes, None, None)?.into_owned().into_bytes().into();
    }
    if !bytes.contains(&b'\n') {
        bytes.to_mut().iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
    }
    Ok(bytes)
}

/// Splits an mbox into messages without their separator lines. A `From ` line is a separator only if headers follow,
/// because many producers do not escape such lines in a body.
fn split_mailbox(bytes: &[u8]) -> Vec<&[u8]> {
    if !bytes.starts_with(b"From ") {
        return vec![bytes];
    }
    let candidates = memchr::memmem::find_iter(bytes, b"\nFrom ").map(|offset| offset + 1);
    let mut starts = vec![0];
    starts.extend(candidates.filter(|offset| starts_with_headers(skip_line(&bytes[*offset..]))));
    starts.push(bytes.len());
    starts.windows(2).map(|pair| skip_line(&bytes[pair[0]..pair[1]])).collect()
}

fn skip_line(bytes: &[u8]) -> &[u8] {
    memchr::memchr(b'\n', bytes).map_or(&[], |end| bytes.get_tail(end + 1))
}

fn starts_with_headers(bytes: &[u8]) -> bool {
    bytes.first().is_some_and(u8::is_ascii_alphabetic) && detect_kind(bytes, "") == Some(Kind::Mail)
}

fn write_message(input: &Input, bytes: &[u8], writer: &mut Writer) -> Result<(), DecodeError> {
    let message =
        MessageParser::new().parse(bytes).ok_or_else(|| DecodeError::from_defect("it has no mail headers"))?;
    input.quota.consume_entries(message.parts().len() as u64)?;
    let root = message.root_part();
    if is_encrypted(&root) {
        return Err(create_encrypted_error());
    }
    write_headers(&root, input.encoding, writer)?;
    let mut reader = BodyReader { encoding: input.encoding, attachments: Vec::new(), writer };
    let body = reader.extract_text(root)?;
    let attachments = reader.attachments;
    body.write_lines(writer);
    if root.flags().contains(PartFlags::UNTERMINATED) {
        writer.record_gap(Segment::Label("the end".into()), "the mail is cut short");
    }
    if message.root().parts().any(|part| part.flags().intersects(PartFlags::LIMIT_REACHED | PartFlags::HEADER_LIMIT)) {
        writer.record_gap(
            Segment::Label("some parts".into()),
            "the mail has too many parts or headers, or they nest too deeply",
        );
    }
    for part in attachments {
        let subject = part.nested().and_then(|nested| nested.subject());
        let name = part.attachment_name().or(subject).or(part.content_location()).unwrap_or("unnamed");
        let mut content_type = get_content_type(&part);
        content_type.extend(get_parameter(&part, "charset").map(|charset| format!("; charset={charset}")));
        attachment::write_attachment(input, name, Content::Bytes(&part.decoded(), &content_type), writer);
    }
    Ok(())
}

fn is_encrypted(part: &MessagePart) -> bool {
    let content_type = get_content_type(part);
    content_type == "multipart/encrypted"
        || content_type.ends_with("pkcs7-mime") && get_parameter(part, "smime-type") != Some("signed-data")
}

/// Writes the headers of `root`. The caller's encoding `label` applies to raw bytes that are not UTF-8.
fn write_headers(root: &MessagePart, label: Option<&str>, writer: &mut Writer) -> Result<(), DecodeError> {
    if label.is_some() && str::from_utf8(root.raw_headers()).is_err() {
        let text = encoding::decode_text(root.raw_headers(), None, label)?;
        if let Some(message) = MessageParser::new().parse_headers(text.as_bytes()) {
            write_parsed_headers(message.headers(), writer);
        }
    } else {
        write_parsed_headers(root.headers(), writer);
    }
    Ok(())
}

fn write_parsed_headers(headers: Headers, writer: &mut Writer) {
    write_header("From", &format_addresses(headers.all_from()), writer);
    write_header("Reply-To", &format_addresses(headers.reply_to()), writer);
    write_header("To", &format_addresses(headers.all_to()), writer);
    write_header("Cc", &format_addresses(headers.all_cc()), writer);
    write_header("Bcc", &format_addresses(headers.all_bcc()), writer);
    let date = headers.get(HeaderName::Date).map(|date| String::from_utf8_lossy(date.raw_value()));
    write_header("Date", &date.unwrap_or_default(), writer);
    write_header("Subject", headers.subject().unwrap_or_default(), writer);
    write_supplement_headers(headers, writer);
}

/// Adds the headers that are not displayed to the supplement, each unfolded to one line.
pub fn write_supplement_headers(headers: Headers, writer: &mut Writer) {
    let others = headers
        .iter()
        .filter(|header| !DISPLAYED_HEADERS.iter().any(|name| name.eq_ignore_ascii_case(header.raw_name())));
    let lines: Vec<String> = others
        .map(|header| {
            let value = header.parse_as(HeaderForm::Text);
            format!("{}: {}", header.raw_name(), value.value().as_text().unwrap_or_default())
        })
        .collect();
    writer.write_supplement(Segment::Headers, lines.iter().map(String::as_str));
}

/// Separates the body text of a message from its attachments.
struct BodyReader<'a, 'm> {
    /// The caller's encoding label, for parts that declare no character set.
    encoding: Option<&'a str>,
    attachments: Vec<MessagePart<'m>>,
    /// Receives the markup of HTML parts.
    writer: &'a mut Writer,
}

impl<'m> BodyReader<'_, 'm> {
    /// Returns the text that `part` contributes to the body, and collects its attachments.
    fn extract_text(&mut self, part: MessagePart<'m>) -> Result<TextFlow, DecodeError> {
        let content_type = get_content_type(&part);
        let mut flow = TextFlow::default();
        if part.children().next().is_some() {
            for child in part.children() {
                let text = self.extract_text(child)?;
                match content_type.as_str() {
                    // Alternatives are ordered from the plainest to the richest.
                    "multipart/alternative" => flow = merge_alternatives(text, flow),
                    _ => flow.append(text),
                }
            }
            return Ok(flow);
        }
        let is_file = part.attachment_name().is_some()
            || part.content_disposition().is_some_and(|disposition| disposition.is_attachment());
        match content_type.as_str() {
            signature if signature.ends_with("-signature") => {}
            _ if is_file => self.attachments.push(part),
            "text/html" => flow = html::parse_html(&self.decode_part(&part)?).write_markup(self.writer),
            "text/plain" | "text/" | "text/enriched" => flow = unwrap_flowed_text(&self.decode_part(&part)?, &part),
            // Mail clients also display a multipart whose boundary never occurs as text.
            multipart if multipart.starts_with("multipart/") => flow = TextFlow::from_text(&self.decode_part(&part)?),
            "text/css" | "text/javascript" | "text/x-amp-html" | "text/watch-html" => {
                self.writer
                    .write_supplement(Segment::Markup, html::elide_data_uris(&part.text().unwrap_or_default()).lines());
            }
            _ => self.attachments.push(part),
        }
        Ok(flow)
    }

    /// Decodes `part` by its declared character set, or else like a file of its type that declares none.
    fn decode_part(&self, part: &MessagePart<'m>) -> Result<Cow<'m, str>, DecodeError> {
        let charset = get_parameter(part, "charset").filter(|label| Charset::from_label(label.as_bytes()).is_some());
        if let Some(charset) = charset
            && let Some((text, problems)) = part.text_checked()
        {
            if problems.contains(DecodeProblems::MALFORMED_CHARSET) {
                encoding::check_decoded_text(&text, charset, true)?;
            }
            return Ok(text);
        }
        let bytes = part.decoded();
        let decode = if part.is_content_type("text", "html") { html::decode_html } else { encoding::decode_text };
        Ok(decode(&bytes, None, self.encoding)?.into_owned().into())
    }
}

/// Joins the soft line breaks of `text` if `part` has `format=flowed` (RFC 3676). Quoted lines are not joined.
fn unwrap_flowed_text(text: &str, part: &MessagePart) -> TextFlow {
    if !has_parameter(part, "format", "flowed") {
        return TextFlow::from_text(text);
    }
    let deletes_space = has_parameter(part, "delsp", "yes");
    let mut flow = TextFlow::default();
    for line in text.lines() {
        let continues = line.ends_with(' ') && line != "-- " && !line.starts_with('>');
        let line = line.strip_prefix(' ').unwrap_or(line);
        flow.push_text(line.strip_suffix(' ').filter(|_| deletes_space).unwrap_or(line));
        if !continues {
            flow.break_line();
        }
    }
    flow
}

fn get_content_type(part: &MessagePart) -> String {
    match part.content_type() {
        Some(kind) => format!("{}/{}", kind.ctype(), kind.subtype().unwrap_or_default()).to_ascii_lowercase(),
        None if part.is_message() => "message/rfc822".to_owned(),
        None => "text/plain".to_owned(),
    }
}

fn get_parameter<'m>(part: &MessagePart<'m>, name: &str) -> Option<&'m str> {
    part.content_type()?.attribute(name)
}

fn has_parameter(part: &MessagePart, name: &str, expected: &str) -> bool {
    get_parameter(part, name).is_some_and(|value| value.eq_ignore_ascii_case(expected))
}

fn format_addresses<'m>(lists: impl IntoIterator<Item = AddressList<'m>>) -> String {
    let mailboxes = lists.into_iter().flat_map(|list| list.mailboxes());
    let formatted = mailboxes
        .map(|mailbox| format_mailbox(mailbox.name().unwrap_or_default(), mailbox.address().unwrap_or_default()));
    formatted.collect::<Vec<_>>().join(", ")
}
