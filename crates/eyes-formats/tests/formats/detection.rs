use eyes_formats::is_document_head;

const PAGE: &str = "<!DOCTYPE html>\n<html><body><p>Hello</p></body></html>";
const MAIL: &str = "Received: by host\n\tfolded\nFrom: a@example.com\nSubject: Hi\nMIME-Version: 1.0\n\nHello";

#[test]
fn detects_documents_by_content() {
    for (head, name) in [
        ("%PDF-1.7\n", "app.log"),
        ("PK\x03\x04", "notes.txt"),
        ("\u{FEFF}{\\rtf1 x}", "letter.doc"),
        (PAGE, ""),
        (PAGE, "page.txt"),
        ("<?xml version=\"1.0\"?>\n<!-- note -->\n<html xmlns=\"x\">", "chapter.xml"),
        ("<html><script>const t = '<% x %>'</script>", "index.html"),
        ("<table><tr><td>1", "export.xls"),
        ("<div>Hello</div>", "part.HTML.gz"),
        ("<html>{% raw", "https://example.com/a.md text/html; charset=utf-8"),
        ("<?xml version=\"1.0\"?><FictionBook>", "book.xml"),
        (MAIL, "1700000000.M1.host"),
        (MAIL, "mail.txt"),
        ("Subject: Hi\n\nHello", "draft.eml"),
    ] {
        assert!(is_document_head(head.as_bytes(), name), "{name}: {head}");
    }
}

#[test]
fn does_not_detect_document_in_similar_text() {
    for (head, name) in [
        ("", "empty.docx"),
        ("Plain words", "misnamed.pdf"),
        (&*format!("12:00:01 ERROR body was {PAGE}"), "app"),
        (&format!("12:00:01 smtp: DATA\n{MAIL}"), "smtp"),
        (MAIL, "smtp.log.1"),
        ("12:00:01 upload starts with %PDF-1.4", "app.log"),
        ("<p align=\"center\">Logo</p>\n# Title", "README.md"),
        ("<p align=\"center\">Logo</p>\n# Title", "README"),
        (PAGE, "base.html.j2"),
        ("<!DOCTYPE html><title>{% block title %}", "base.html"),
        ("<html><?php echo 1 ?>", "index.php"),
        ("<?xml version=\"1.0\"?><testsuite><![CDATA[<html>]]>", "report.xml"),
        ("<svg><text>Hi</text></svg>", "icon.svg"),
        ("{\"html\": \"<html></html>\"}", "text/html"),
        ("from: a\nto: b\nsubject: c\n", "settings"),
        ("From 1a2b Mon Sep 17 00:00:00 2001\nFrom: a@example.com\nDate: x\nSubject: [PATCH]\n", "0001"),
    ] {
        assert!(!is_document_head(head.as_bytes(), name), "{name}: {head}");
    }
}
