//! Character decoding, and the encoding identifiers that formats use.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

use crate::{DecodeError, ErrorKind};

/// Decodes `bytes` by their byte-order mark, else `declared`, else the caller's `label`, else UTF-8.
pub fn decode_text<'a>(
    bytes: &'a [u8],
    declared: Option<&'static Encoding>,
    label: Option<&str>,
) -> Result<Cow<'a, str>, DecodeError> {
    let (text, used, had_errors) = declared.or(lookup_encoding_label(label)?).unwrap_or(UTF_8).decode(bytes);
    if had_errors {
        check_decoded_text(&text, used.name(), declared.is_some())?;
    }
    Ok(text)
}

/// Fails if so much of `text` was invalid in `encoding_name` that the encoding must be wrong.
pub fn check_decoded_text(text: &str, encoding_name: &str, is_declared: bool) -> Result<(), DecodeError> {
    if !is_misdecoded(text) {
        return Ok(());
    }
    let suggestion = if is_declared {
        "correct the encoding that the file declares, or convert it to UTF-8"
    } else {
        ENCODING_SUGGESTION
    };
    Err(DecodeError::new(ErrorKind::InvalidEncoding, format!("its text is not valid {encoding_name}"), suggestion))
}

const ENCODING_SUGGESTION: &str = "name its `encoding`, such as windows-1252, shift_jis or utf-16le";

/// Resolves the caller's WHATWG encoding `label`.
pub fn lookup_encoding_label(label: Option<&str>) -> Result<Option<&'static Encoding>, DecodeError> {
    let Some(label) = label else { return Ok(None) };
    let unknown =
        || DecodeError::new(ErrorKind::InvalidEncoding, format!("{label:?} is no known encoding"), ENCODING_SUGGESTION);
    Encoding::for_label_no_replacement(label.as_bytes()).map(Some).ok_or_else(unknown)
}

/// Whether so much of the non-ASCII `text` is invalid that the encoding is wrong, rather than the file damaged.
fn is_misdecoded(text: &str) -> bool {
    let bad = text.matches(char::REPLACEMENT_CHARACTER).count();
    let non_ascii = text.chars().filter(|character| !character.is_ascii()).count();
    bad >= 2 && bad * 4 > non_ascii && bad * 2000 > text.len()
}

/// Returns the encoding named by the parameter `key=value` in `text`, a tag or a content type.
pub fn parse_encoding_parameter(key: &str, text: &str) -> Option<&'static Encoding> {
    let lower = text.to_ascii_lowercase();
    let value = lower.split(key).skip(1).find_map(|rest| rest.trim_start().strip_prefix('='))?;
    let label = value.trim_start_matches([' ', '"', '\'']).split(['"', '\'', ' ', ';', '>', '/', '?']).next()?;
    Encoding::for_label_no_replacement(label.as_bytes())
}

/// Returns the encoding in the XML declaration. A declaration that is readable as ASCII is never UTF-16.
pub fn parse_xml_declaration(bytes: &[u8]) -> Option<&'static Encoding> {
    let declaration = bytes.trim_ascii_start().strip_prefix(b"<?xml")?.split(|byte| *byte == b'>').next()?;
    parse_encoding_parameter("encoding", &String::from_utf8_lossy(declaration)).map(Encoding::output_encoding)
}

/// Returns the encoding of the Windows code page `number`.
pub fn lookup_code_page(number: usize) -> Option<&'static Encoding> {
    match number {
        367 | 20127 | 0x8001 => Some(WINDOWS_1252),
        0x8000 => Some(encoding_rs::MACINTOSH),
        _ => codepage::to_encoding_no_replacement(u16::try_from(number).ok()?),
    }
}

/// Returns the encoding of an RTF or Word font `charset`, or `None` if the document's applies.
pub fn lookup_font_charset(charset: usize) -> Option<&'static Encoding> {
    lookup_code_page(match charset {
        77 => 10000,
        78 | 128 => 932,
        79 | 129 => 949,
        80 | 134 => 936,
        81 | 136 => 950,
        89 => 10007,
        161 => 1253,
        162 => 1254,
        163 => 1258,
        177 => 1255,
        178 => 1256,
        186 => 1257,
        204 => 1251,
        222 => 874,
        238 => 1250,
        _ => return None,
    })
}

/// Returns the ANSI code page of the Windows `locale` id.
pub fn lookup_locale_encoding(locale: usize) -> &'static Encoding {
    let code_page = match (locale & 0x3FF, locale & 0xFFFF) {
        (_, 0x0804 | 0x1004) => 936,
        (_, 0x0C1A | 0x1C1A | 0x201A | 0x281A | 0x301A) => 1251,
        (0x04, _) => 950,
        (0x11, _) => 932,
        (0x12, _) => 949,
        (0x1E, _) => 874,
        (0x05 | 0x0E | 0x15 | 0x18 | 0x1A | 0x1B | 0x1C | 0x24, _) => 1250,
        (0x02 | 0x19 | 0x22 | 0x23 | 0x2F | 0x3F | 0x40 | 0x44 | 0x50, _) => 1251,
        (0x08, _) => 1253,
        (0x1F | 0x2C | 0x43, _) => 1254,
        (0x0D, _) => 1255,
        (0x01 | 0x20 | 0x29, _) => 1256,
        (0x25..=0x27, _) => 1257,
        (0x2A, _) => 1258,
        _ => 1252,
    };
    lookup_code_page(code_page).unwrap_or(WINDOWS_1252)
}
