//! The markup and mail headers that follow a document's text.

use eyes_formats::{Options, decode};

use crate::mail::build_multipart;
use crate::support::{build_compound_file, encode_utf16};

#[track_caller]
fn check_supplement(bytes: impl AsRef<[u8]>, expected: &[&str]) {
    let document = decode(bytes.as_ref(), &Options::default()).unwrap();
    let start = document.layout.supplement_start.unwrap();
    let lines = (1..).zip(document.text.lines()).filter(|(line, _)| *line >= start);
    let rendered: Vec<_> =
        lines.map(|(line, text)| format!("{}| {text}", document.layout.find_location(line).unwrap())).collect();
    assert_eq!(rendered, expected);
}

#[test]
fn includes_scripts_attributes_comments_and_hidden_text_of_page() {
    let page = "<html><script>pay();\nship();</script><style>p{}</style><!-- TODO --><a href='/a?x=1&amp;y=2'>Shop</a>
        <a href='/a?x=1&amp;y=2'>Again</a><span hidden>SKU-7</span><img src='data:image/png;base64,iVBORw0K'>
        <input type=password value=hunter2>";
    let expected = [
        "markup| pay();",
        "markup| ship();",
        "markup| p{}",
        "markup| <!-- TODO -->",
        r#"markup| <a href="/a?x=1&y=2">"#,
        r#"markup| <span hidden="">"#,
        "markup| SKU-7",
        r#"markup| <img src="data:image/png;base64,…">"#,
        r#"markup| <input type="password">"#,
    ];
    check_supplement(page, &expected);
}

#[test]
fn includes_other_headers_and_markup_of_mail_parts() {
    let body = b"Content-Type: text/html\r\n\r\n<a href=/reset>Reset</a>";
    let forwarded = b"Content-Type: message/rfc822; name=old.eml\r\n\r\nReceived: from relay\r\n by mx\r\nX-Note: =?utf-8?B?5a+45rOV?=\r\nFrom: b@example.com\r\n\r\nHi";
    let expected = [
        "headers| MIME-Version: 1.0",
        "headers| Message-ID: <1@example.com>",
        "headers| Content-Type: multipart/mixed; boundary=mixed",
        r#"markup| <a href="/reset">"#,
        "attachment: old.eml, headers| Received: from relay by mx",
        "attachment: old.eml, headers| X-Note: 寸法",
    ];
    check_supplement(build_multipart("mixed", &[body, forwarded]), &expected);
}

#[test]
fn includes_transport_headers_of_outlook_message() {
    let message = build_compound_file(&[
        ("__substg1.0_1000001F", encode_utf16("The body")),
        ("__substg1.0_007D001F", encode_utf16("Subject: Hi\r\nX-Spam-Score: 7.5\r\n\r\n")),
    ]);
    check_supplement(message, &["headers| X-Spam-Score: 7.5"]);
}
