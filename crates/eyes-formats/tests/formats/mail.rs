use eyes_formats::{ErrorKind, Options};

use crate::office::build_docx;
use crate::support::{
    build_compound_file, build_zip, check_lines, check_lines_with_options, encode_utf16, get_decode_error_kind,
    load_fixture,
};

const HEAD: &str = "From: a@example.com\r\nMIME-Version: 1.0\r\nMessage-ID: <1@example.com>\r\n";
const FROM: &str = "From: a@example.com";

/// A mail of several parts, each given with its headers.
pub fn build_multipart(kind: &str, parts: &[&[u8]]) -> Vec<u8> {
    let mut mail = format!("{HEAD}Content-Type: multipart/{kind}; boundary={kind}\r\n\r\n").into_bytes();
    for part in parts {
        mail.extend([format!("--{kind}\r\n").as_bytes(), part, b"\r\n"].concat());
    }
    [mail, format!("--{kind}--\r\n").into_bytes()].concat()
}

fn build_attachment(name: &str, content_type: &str, content: &[u8]) -> Vec<u8> {
    let head =
        format!("Content-Type: {content_type}; name=\"{name}\"\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n");
    head.into_bytes().into_iter().chain(content.iter().flat_map(|byte| format!("={byte:02X}").into_bytes())).collect()
}

pub fn build_mail_with_attachments() -> Vec<u8> {
    let archive = build_zip(&[("offer.docx", build_docx("<p><r><t>Ten pumps</t></r></p>", &[]))]);
    let inner =
        build_multipart("related", &[b"\r\nForwarded", &build_attachment("all.zip", "application/zip", &archive)]);
    let forwarded = [b"Content-Type: message/rfc822; name=old.eml\r\n\r\n", &*inner].concat();
    let (logo, note) = (
        build_attachment("logo.png", "image/png", b"\x89PNG\0"),
        build_attachment("a.txt", "text/plain; charset=koi8-r", b"\xC4\xC1"),
    );
    build_multipart("mixed", &[b"\r\nSee attached.", &logo, &forwarded, &note])
}

#[test]
fn decodes_attachments_recursively_or_reports_them() {
    let expected = [
        FROM,
        "See attached.",
        "attachment: old.eml| From: a@example.com",
        "attachment: old.eml| Forwarded",
        "attachment: old.eml, attachment: all.zip, attachment: offer.docx| Ten pumps",
        "attachment: a.txt| да",
        "gap at attachment: logo.png: it is a picture",
    ];
    check_lines(build_mail_with_attachments(), &expected);
}

#[test]
fn merges_alternative_bodies_without_loss() {
    let plain = b"\r\nThe pump <https://example.com/p> is\r\nready.\r\nOnly here: code 7741";
    let html = b"Content-Type: text/html\r\n\r\n<p>The <a href=x>pump</a> is ready.";
    check_lines(build_multipart("alternative", &[plain, html]), &[FROM, "The pump is ready.", "Only here: code 7741"]);
}

#[test]
fn decodes_headers_and_bodies() {
    let head =
        "Subject: =?utf-8?B?5a+45rOV?=\r\nContent-Type: text/plain; format=flowed\r\nContent-Transfer-Encoding: base64";
    check_lines(format!("{HEAD}{head}\r\n\r\nb25lIA0KbGluZQ=="), &[FROM, "# Subject: 寸法", "one line"]);
    let raw = [HEAD.as_bytes(), b"Subject: \xC4\xC1\r\n\r\n\xCE\xC5\xD4"].concat();
    assert_eq!(get_decode_error_kind(&raw), ErrorKind::InvalidEncoding);
    check_lines_with_options(
        &raw,
        &Options { encoding: Some("koi8-r".into()), ..Options::default() },
        &[FROM, "# Subject: да", "нет"],
    );
}

#[test]
fn ignores_line_ending_style_and_bom() {
    let mail = format!("{HEAD}\r\nOne\r\n\u{1B}[1;32mTwo\u{1B}[0m");
    let options = Options { name_hint: "a.eml".into(), ..Options::default() };
    for saved in [
        mail.replace('\r', "").into_bytes(),
        mail.replace('\n', "").into_bytes(),
        encode_utf16(&format!("\u{FEFF}{mail}")),
    ] {
        check_lines_with_options(saved, &options, &[FROM, "One", "Two"]);
    }
}

#[test]
fn decodes_each_message_of_mailbox() {
    let message = |body| format!("From a@example.com Fri Jan  1 00:00:00 2027\n{HEAD}\n{body}\n\n");
    let expected = [
        "message 1| From: a@example.com",
        "message 1| one",
        "message 1| From here on",
        "message 2| From: a@example.com",
        "message 2| two",
    ];
    check_lines(message("one\nFrom here on") + &message("two"), &expected);
}

#[test]
fn reports_truncated_and_encrypted_mail() {
    let mail = build_multipart("mixed", &[b"\r\nWhole", b"\r\nCut here"]);
    check_lines(&mail[..mail.len() - 18], &[FROM, "Whole", "Cut", "gap at the end: the mail is cut short"]);
    assert_eq!(get_decode_error_kind(build_multipart("encrypted", &[b"\r\nVersion: 1"])), ErrorKind::Encrypted);
}

pub fn build_msg() -> Vec<u8> {
    let number = |kind: u16, id: u16, value: u64| {
        [&kind.to_le_bytes()[..], &id.to_le_bytes(), &[0; 4], &value.to_le_bytes()].concat()
    };
    let fixed = [vec![0; 32], number(3, 0x3FF1, 1049), number(0x40, 0x39, 134_432_352_000_000_000)].concat();
    // "{\rtf1" is copied from the preset, and " Hi}" follows.
    let rtf = [&[0; 8][..], b"LZFu\0\0\0\0", b"\x21\x00\x04 Hi}\x0D\x90"].concat();
    let first = "__attach_version1.0_#00000000";
    let second = "__attach_version1.0_#00000001";
    build_compound_file(&[
        ("__properties_version1.0".to_owned(), fixed),
        ("__substg1.0_0037001E".to_owned(), b"\xE4\xE0\0".to_vec()),
        ("__substg1.0_1000001F".to_owned(), encode_utf16("The body")),
        ("__recip_version1.0_#00000000/__substg1.0_3001001F".to_owned(), encode_utf16("Sales")),
        ("__recip_version1.0_#00000000/__substg1.0_39FE001F".to_owned(), encode_utf16("sales@example.com")),
        (format!("{first}/__substg1.0_3707001F"), encode_utf16("a.txt")),
        (format!("{first}/__substg1.0_37010102"), b"Attached".to_vec()),
        (format!("{second}/__substg1.0_3001001F"), encode_utf16("Old")),
        (format!("{second}/__substg1.0_3701000D/__substg1.0_10090102"), rtf),
    ])
}

#[test]
fn decodes_code_page_recipients_and_attachments_of_outlook_message() {
    let expected = [
        "To: Sales <sales@example.com>",
        "Date: Fri, 01 Jan 2027 00:00:00 +0000",
        "# Subject: да",
        "The body",
        "attachment: a.txt| Attached",
        "attachment: Old| Hi",
    ];
    check_lines(build_msg(), &expected);
}

fn build_tnef(attributes: &[(u8, u32, &[u8])]) -> Vec<u8> {
    let mut stream = b"\x78\x9F\x3E\x22\x01\0".to_vec();
    for (level, id, data) in attributes {
        let checksum = data.iter().fold(0_u16, |sum, byte| sum.wrapping_add((*byte).into()));
        let length = (data.len() as u32).to_le_bytes();
        stream.extend([&[*level][..], &id.to_le_bytes(), &length, data, &checksum.to_le_bytes()].concat());
    }
    stream
}

fn build_winmail() -> Vec<u8> {
    let numbers = |numbers: &[u32]| numbers.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>();
    let sized = |tag: u32, value: &[u8]| {
        let padding = vec![0; value.len().next_multiple_of(4) - value.len()];
        [&numbers(&[tag, 1, value.len() as u32]), value, &padding].concat()
    };
    // A property named by a text, with two numbers.
    let named = numbers(&[0x8000_1003, 0, 0, 0, 0, 1, 2, 0, 2, 7, 8]);
    let body = [numbers(&[2]), named, sized(0x1013_0102, b"<p>Ten <s>pumps</s>")].concat();
    let recipients = [numbers(&[1, 2, 0x0C15_0003, 2]), sized(0x3001_001F, &encode_utf16("Sales\0"))].concat();
    let long_name = [numbers(&[1]), sized(0x3707_001F, &encode_utf16("long name.txt\0"))].concat();
    let inner = [vec![0; 16], build_tnef(&[(1, 0x2_800C, b"Forwarded\0")])].concat();
    let inner = [numbers(&[2]), sized(0x3001_001E, b"Old\0"), sized(0x3701_000D, &inner)].concat();
    build_tnef(&[
        (1, 0x6_9007, &numbers(&[1251, 0])),
        (1, 0x1_8004, b"\xE4\xE0\0"),
        (1, 0x6_9004, &recipients),
        (1, 0x6_9003, &body),
        (2, 0x6_9002, &[0; 14]),
        (2, 0x1_8010, b"LONGNA~1.TXT\0"),
        (2, 0x6_800F, b"Attached"),
        (2, 0x6_9005, &long_name),
        (2, 0x6_9002, &[0; 14]),
        (2, 0x6_9005, &inner),
    ])
}

#[test]
fn decodes_body_and_attachments_of_winmail_dat() {
    let winmail = load_fixture("winmail.dat");
    let expected = [
        FROM,
        "attachment: winmail.dat| Cc: Sales",
        "attachment: winmail.dat| ## Subject: да",
        "attachment: winmail.dat| Ten ~~pumps~~",
        "attachment: winmail.dat, attachment: long name.txt| Attached",
        "attachment: winmail.dat, attachment: Old| Forwarded",
    ];
    check_lines(
        build_multipart("mixed", &[&build_attachment("winmail.dat", "application/ms-tnef", &winmail)]),
        &expected,
    );
}

#[test]
fn builds_winmail_dat_equal_to_fuzz_seed() {
    assert_eq!(load_fixture("winmail.dat"), build_winmail());
}

#[test]
fn reports_gap_for_truncated_tnef() {
    let stream = build_tnef(&[(1, 0x2_800C, b"Whole\0"), (1, 0x1_8004, b"Cut here\0")]);
    let document = eyes_formats::decode(&stream[..stream.len() - 5], &Options::default()).unwrap();
    assert_eq!((&*document.text, document.layout.gaps.len()), ("Whole\n", 1));
}

#[test]
fn retains_number_found_only_in_plain_text_alternative() {
    let plain = b"\r\nThe total is 500 EUR\r\n10. See the terms [12]";
    let html = b"Content-Type: text/html\r\n\r\n<p>The total is 900 EUR<p>See the terms";
    let expected = [FROM, "The total is 900 EUR", "See the terms", "The total is 500 EUR"];
    check_lines(build_multipart("alternative", &[plain, html]), &expected);
}

#[test]
fn unfolds_lines_of_calendar_invitation() {
    let invitation = build_attachment("a.ics", "text/calendar", b"BEGIN:VCALENDAR\r\nLOCATION:Room 1\r\n 204\r\n");
    let expected = [FROM, "attachment: a.ics| BEGIN:VCALENDAR", "attachment: a.ics| LOCATION:Room 1204"];
    check_lines(build_multipart("mixed", &[&invitation]), &expected);
}

#[test]
fn applies_entry_limit_to_each_mailbox_message() {
    let mailbox = format!("From a@example.com Fri Jan  1 00:00:00 2027\n{HEAD}\nHello\n\n").repeat(50);
    let limits = eyes_formats::Limits { max_entries: 10, ..Default::default() };
    let document = eyes_formats::decode(mailbox.as_bytes(), &Options { limits, ..Options::default() }).unwrap();
    assert_eq!(document.text.matches("Hello").count(), 50);
}
