//! File type detection from the first bytes of a file.
//!
//! A false positive is worse than a false negative: a log or a template decoded as a document loses its line numbers
//! and markup.

use std::borrow::Cow;

use crate::common::binary::ByteReader;

/// The number of leading bytes that [`is_document_head`] examines.
pub const HEAD_BYTES: usize = 8192;
/// The signature of a ZIP archive.
pub const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
/// The signature of an OLE compound file.
pub const COMPOUND_MAGIC: &[u8] = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1";

/// Whether a file that starts with `head` is for [`decode`](crate::decode) rather than plain text.
///
/// `name_hint` is as in [`Options`](crate::Options).
pub fn is_document_head(head: &[u8], name_hint: &str) -> bool {
    head.starts_with(ZIP_MAGIC) || head.starts_with(COMPOUND_MAGIC) || detect_kind(head, name_hint).is_some()
}

/// Whether a file that starts with `head` is an image that only OCR can read.
pub fn is_image_head(head: &[u8]) -> bool {
    matches!(detect_binary_kind(head), Some(Kind::Png | Kind::Jpeg | Kind::Tiff))
}

/// The file types that are not stored in a container.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Pdf,
    Rtf,
    Html,
    FictionBook,
    FlatOpenDocument,
    Mail,
    Tnef,
    Notebook,
    SpreadsheetXml,
    Png,
    Jpeg,
    Tiff,
    /// An image format that OCR does not support.
    OtherImage,
}

#[derive(Clone, Copy, PartialEq)]
enum FormatHint {
    None,
    Pdf,
    Mail,
    Html,
    /// The content type is HTML.
    ServedHtml,
    Text,
    Notebook,
    /// Source code, templates and logs, which can start like HTML or mail.
    Source,
}

const SOURCE_EXTENSIONS: &str = "ascx astro blade cfm cshtml diff eex ejs erb ftl gohtml gotmpl handlebars hbs heex j2 \
    jinja jinja2 js json jsx liquid log markdown md mdx mustache njk out patch py razor rst svelte tera tmpl tpl tsx \
    twig vm vue xsl xslt yaml yml";

fn parse_hint(name_hint: &str) -> FormatHint {
    let name = name_hint.to_ascii_lowercase();
    let has_type = |types: &[&str]| name.split([' ', ';']).any(|word| types.contains(&word));
    if has_type(&["text/html", "application/xhtml+xml"]) {
        return FormatHint::ServedHtml;
    }
    if has_type(&["message/rfc822"]) {
        return FormatHint::Mail;
    }
    let extensions = name.split(' ').filter_map(|word| word.rsplit(['/', '\\']).next()?.split_once('.'));
    let mut hints =
        extensions.filter_map(|(_, rest)| rest.rsplit('.').find(|part| !is_rotation_suffix(part))).map(|extension| {
            match extension {
                "pdf" => FormatHint::Pdf,
                "eml" | "mbox" | "mht" | "mhtml" => FormatHint::Mail,
                // Programs that "export to Excel" often write an HTML table.
                "html" | "htm" | "xhtml" | "xls" | "doc" => FormatHint::Html,
                "txt" => FormatHint::Text,
                "ipynb" => FormatHint::Notebook,
                _ if SOURCE_EXTENSIONS.split(' ').any(|source| source == extension) => FormatHint::Source,
                _ => FormatHint::None,
            }
        });
    hints.rfind(|hint| *hint != FormatHint::None).unwrap_or(FormatHint::None)
}

/// Detects the file type of `bytes`. `name_hint` only resolves ambiguous content.
pub(crate) fn detect_kind(bytes: &[u8], name_hint: &str) -> Option<Kind> {
    if let Some(kind) = detect_binary_kind(bytes) {
        return Some(kind);
    }
    // Only ASCII is examined, so every encoding except UTF-16 can be decoded as UTF-8.
    let head: Cow<str> = encoding_rs::UTF_8.decode(bytes.get_slice(0, HEAD_BYTES)).0;
    let start = head.trim_start();
    let hint = parse_hint(name_hint);
    if start.starts_with("%PDF-") || hint == FormatHint::Pdf && start.contains("%PDF-") {
        return Some(Kind::Pdf);
    }
    if start.starts_with("{\\rtf") {
        return Some(Kind::Rtf);
    }
    if hint == FormatHint::Source {
        return None;
    }
    if is_notebook(start, hint) {
        return Some(Kind::Notebook);
    }
    detect_markup(start, hint).or_else(|| is_mail(start, hint).then_some(Kind::Mail))
}

fn detect_binary_kind(bytes: &[u8]) -> Option<Kind> {
    match bytes {
        [0x78, 0x9F, 0x3E, 0x22, ..] => Some(Kind::Tnef),
        [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1A, b'\n', ..] => Some(Kind::Png),
        [0xFF, 0xD8, 0xFF, ..] => Some(Kind::Jpeg),
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Some(Kind::Tiff),
        _ => is_unsupported_image(bytes).then_some(Kind::OtherImage),
    }
}

/// Whether `bytes` start a GIF, BMP, WebP, HEIF or AVIF image, or a PNG whose signature is corrupt.
fn is_unsupported_image(bytes: &[u8]) -> bool {
    let is_gif = matches!(bytes.get_slice(0, 6), b"GIF87a" | b"GIF89a") && bytes.get_slice(0, 32).contains(&0);
    let is_bmp = bytes.starts_with(b"BM")
        && bytes.get_slice(6, 4) == [0; 4]
        && matches!(bytes.read_u32(14), 12 | 40 | 56 | 108 | 124);
    let is_webp = bytes.starts_with(b"RIFF") && bytes.get_slice(8, 4) == b"WEBP";
    let is_heif = matches!(bytes.get_slice(4, 8), b"ftypheic" | b"ftypheix" | b"ftypmif1" | b"ftypavif");
    is_gif || is_bmp || is_webp || is_heif || bytes.starts_with(b"\x89PNG")
}

/// Whether `head` starts a Jupyter notebook. Without the extension, it must start with one of a notebook's own keys.
fn is_notebook(head: &str, hint: FormatHint) -> bool {
    let Some(members) = head.strip_prefix('{').map(str::trim_start) else { return false };
    let has_notebook_key = ["\"cells\"", "\"nbformat\""].iter().any(|key| members.starts_with(key));
    hint == FormatHint::Notebook || has_notebook_key && head.contains("\"cell_type\"")
}

fn detect_markup(head: &str, hint: FormatHint) -> Option<Kind> {
    let mut rest = head;
    while let Some((_, close)) =
        [("<?xml", ">"), ("<?mso-", ">"), ("<!--", "-->")].iter().find(|(open, _)| rest.starts_with(open))
    {
        rest = rest.split_once(close).map_or("<", |(_, after)| after.trim_start());
    }
    let Some(tag) = rest.strip_prefix('<') else {
        return (hint == FormatHint::ServedHtml && rest.contains("</") && !rest.starts_with(['{', '[']))
            .then_some(Kind::Html);
    };
    let mut words = tag.split(|item: char| item.is_whitespace() || item == '>').filter(|word| !word.is_empty());
    let first = words.next().unwrap_or_default();
    let root = if first.eq_ignore_ascii_case("!doctype") { words.next().unwrap_or_default() } else { first };
    let is_html = match root.to_ascii_lowercase().as_str() {
        "fictionbook" => return Some(Kind::FictionBook),
        "office:document" => return Some(Kind::FlatOpenDocument),
        "workbook" | "ss:workbook" if rest.contains("urn:schemas-microsoft-com:office:spreadsheet") => {
            return Some(Kind::SpreadsheetXml);
        }
        "html" | "head" | "body" => true,
        _ if head.starts_with("<?xml") => false,
        "meta" | "title" | "link" | "style" if head.contains("<html") => true,
        _ => matches!(hint, FormatHint::Html | FormatHint::ServedHtml),
    };
    (is_html && (hint == FormatHint::ServedHtml || !is_template(head))).then_some(Kind::Html)
}

/// Whether `head` has template syntax outside scripts and code samples.
fn is_template(head: &str) -> bool {
    ["<?php", "<?=", "<%", "{% ", "{%-", "{{#", "{{ .", "{{."]
        .iter()
        .any(|marker| head.match_indices(marker).any(|(offset, _)| !is_in_code_element(&head[..offset])))
}

/// The headers without a hyphen that a mail may start with.
const FIRST_HEADERS: [&str; 10] =
    ["from", "to", "cc", "bcc", "subject", "date", "received", "sender", "references", "path"];

fn is_mail(head: &str, hint: FormatHint) -> bool {
    let mut lines = head.lines().peekable();
    // Skip an mbox separator line. Git patches have one with a fixed date, and remain plain text.
    if lines.next_if(|line| line.starts_with("From ")).is_some_and(|line| line.ends_with("Sep 17 00:00:00 2001")) {
        return false;
    }
    let mut names = Vec::new();
    while let Some(line) = lines.next().filter(|line| !line.is_empty()) {
        match line.split_once(':').filter(|(name, _)| name.bytes().all(|byte| byte.is_ascii_graphic())) {
            Some((name, _)) => names.push(name.to_ascii_lowercase()),
            None if line.starts_with([' ', '\t']) && !names.is_empty() => {}
            // The head may end within a line.
            None if hint == FormatHint::Mail || lines.peek().is_none() => {}
            None => return false,
        }
    }
    let count = |expected: &[&str]| expected.iter().filter(|name| names.iter().any(|item| item == *name)).count();
    let display_count = count(&["from", "to", "subject", "date"]);
    let transport_count =
        count(&["mime-version", "content-type", "received", "message-id", "return-path", "delivered-to"]);
    match hint {
        FormatHint::Mail => display_count + transport_count >= 1,
        _ if !names.first().is_some_and(|name| is_header_name(name)) => false,
        FormatHint::Text => transport_count >= 1 && display_count + transport_count >= 4,
        _ => {
            transport_count >= 2
                || count(&["from"]) == 1 && display_count + transport_count >= 3 && head.contains("From:")
        }
    }
}

/// Whether `part` is a rotation number or a compression extension.
fn is_rotation_suffix(part: &&str) -> bool {
    matches!(*part, "gz" | "zst" | "bz2" | "xz") || part.parse::<u32>().is_ok()
}

/// Whether the text `before` ends within a script, a style sheet or a code sample.
fn is_in_code_element(before: &str) -> bool {
    [("<script", "</script"), ("<code", "</code"), ("<pre", "</pre"), ("<style", "</style")]
        .iter()
        .any(|(open, close)| before.rfind(open) > before.rfind(close))
}

/// Whether `name` can be a header. Log lines have colons too: `12:00:01`, `INFO:root:`.
fn is_header_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic()) && (name.contains('-') || FIRST_HEADERS.contains(&name))
}
