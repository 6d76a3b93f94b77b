use eyes_formats::ErrorKind;

use crate::support::{build_zip, check_lines, get_decode_error_kind};

pub fn build_epub(encrypted: &str) -> Vec<u8> {
    let package = r#"<package><metadata><dc:title>Tides</dc:title></metadata><manifest>
        <item id="b" href="text/a%20b.xhtml"/><item id="c" href="cover.xhtml"/><item id="a" href="../z.xhtml"/></manifest>
        <spine><itemref idref="c"/><itemref idref="a"/><itemref idref="b"/></spine></package>"#;
    build_zip(&[
        ("META-INF/container.xml", r#"<container><rootfile full-path="book/book.opf"/></container>"#),
        ("META-INF/encryption.xml", &format!(r#"<encryption><CipherReference URI="{encrypted}"/></encryption>"#)),
        ("book/book.opf", package),
        ("book/cover.xhtml", "<html><img src='cover.png'/></html>"),
        (
            "book/text/a b.xhtml",
            "<html><title>Tides</title><link href='../a.css'/><p>Flood 10<i class='up'>6</i></p></html>",
        ),
        ("book/a.css", ".up { vertical-align: super }"),
        ("z.xhtml", "<html><head><title/><script/></head><h1>Ebb</h1></html>"),
    ])
}

pub fn build_fb2() -> Vec<u8> {
    let book = r#"<?xml version="1.0" encoding="windows-1251"?><FictionBook><description><title-info><genre>sea</genre>
        <book-title>Прилив</book-title></title-info></description>
        <body><section><title><p>Один</p></title><section><title><p>Два</p></title><poem><v>Стих&nbsp;<a>[1]</a></v></poem></section></section>
        <section><table><tr><td>a</td><td/><td>b</td></tr></table></section></body>
        <body name="notes"><section><p>Сноска</p></section></body><binary>AAAA</binary></FictionBook>"#;
    encoding_rs::WINDOWS_1251.encode(book).0.into_owned()
}

#[test]
fn orders_epub_chapters_by_spine() {
    check_lines(
        build_epub("font.otf"),
        &["Tides", "chapter 2| # Ebb", "chapter 3| Flood 10⁶", "gap at chapter 1: pictures only, no text"],
    );
    assert_eq!(get_decode_error_kind(build_epub("z.xhtml")), ErrorKind::Encrypted);
}

#[test]
fn decodes_uncompressed_and_zipped_fb2_identically() {
    let expected = [
        "Прилив",
        "chapter 1| # Один",
        "chapter 1| ## Два",
        "chapter 1| Стих [1]",
        "chapter 2| a |  | b",
        "footnotes| Сноска",
    ];
    check_lines(build_fb2(), &expected);
    check_lines(build_zip(&[("book", build_fb2())]), &expected);
}
