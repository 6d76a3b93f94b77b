//! Character formatting that changes the meaning of text, in every format that has it.

use eyes_formats::{Options, decode};

use crate::mail::build_multipart;
use crate::office::build_docx;
use crate::support::{build_package, build_zip, check_lines, encode_utf16, load_fixture, modify_stream};

#[track_caller]
fn check_html(body: &str, expected: &[&str]) {
    check_lines(format!("<!doctype html><body>{body}"), expected);
}

/// Runs of Word or Excel, each given as its settings and its text.
pub fn build_runs(runs: &[(&str, &str)]) -> String {
    runs.iter().map(|(settings, text)| format!("<r><rPr>{settings}</rPr><t>{text}</t></r>")).collect()
}

fn build_slide(paragraph: &str) -> Vec<u8> {
    let slide = format!("<sld><cSld><sp><txBody><p>{paragraph}</p></txBody></sp></cSld></sld>");
    build_package(r#"<presentation><sldId r:id="0"/></presentation>"#, &[("slide", slide.as_bytes())])
}

/// The style `Child` inherits `properties`.
fn build_odt(properties: &str, paragraph: &str) -> Vec<u8> {
    let styles = format!(
        r#"<style name="Parent"><text-properties {properties}/></style><style name="Child" parent-style-name="Parent"/>"#
    );
    let content = format!("<d><styles>{styles}</styles><body><p>{paragraph}</p></body></d>");
    build_zip(&[("mimetype", "application/vnd.oasis.opendocument.text"), ("content.xml", &content)])
}

fn build_fb2(paragraph: &str) -> String {
    format!(r#"<?xml version="1.0"?><FictionBook><body><p>{paragraph}</p></body></FictionBook>"#)
}

#[test]
fn separates_superscript_and_subscript_digits_from_numbers() {
    for (body, expected) in [
        ("$1,200<sup><a>1</a>, <a>2</a></sup> due", "$1,200¹, ² due"),
        ("10<sup>−3</sup> 101<sub>2</sub> log<sub>2</sub>8", "10⁻³ 101₂ log₂8"),
        ("2<sup>n-1</sup> 1,200<sup>b</sup> 2<sup>e</sup>", "2ⁿ⁻¹ 1,200ᵇ 2e"),
        ("in 2020.<sup>4</sup>", "in 2020.⁴"),
        ("1<sup>st</sup> m<sup>2</sup> H<sub>2</sub>O note<sup>1</sup><sup>2</sup>", "1st m2 H2O note12"),
        ("5<span style='Vertical-Align: super'><b style='vertical-align:baseline'>2</b></span> 6", "5² 6"),
        ("<math><msup><mn>10</mn><mn>6</mn></msup></math>", "10⁶"),
    ] {
        check_html(body, &[expected]);
    }
}

#[test]
fn renders_superscript_digits_in_every_format() {
    let raised = build_runs(&[("", "10"), (r#"<vertAlign val="superscript"/>"#, "6"), ("", " 7")]);
    check_lines(build_docx(&format!("<p>{raised}</p>"), &[]), &["10⁶ 7"]);
    let styles = br#"<s><style styleId="Up"><rPr><vertAlign val="superscript"/></rPr></style></s>"#;
    let styled = build_runs(&[("", "10"), (r#"<rStyle val="Up"/>"#, "6")]);
    check_lines(build_docx(&format!("<p>{styled}</p>"), &[("styles", styles)]), &["10⁶"]);
    check_lines(
        build_slide(r#"<r><t>10</t></r><r><rPr baseline="30000"/><t>6</t></r><r><t> 7</t></r>"#),
        &["slide 1| 10⁶ 7"],
    );
    check_lines(build_odt(r#"text-position="33% 58%""#, r#"10<span style-name="Child">6</span> 7"#), &["10⁶ 7"]);
    check_lines(r"{\rtf1 10{\super 6} 7\sub 2\nosupersub  8}", &["10⁶ 7₂ 8"]);
    check_lines(build_fb2("10<sup>6</sup> 7"), &["10⁶ 7"]);
}

#[test]
fn ignores_flattened_numbers_in_plain_text_alternative() {
    let html = b"Content-Type: text/html\r\n\r\n<p>10<sup>6</sup><p><s>100</s>80";
    check_lines(
        build_multipart("alternative", &[b"\r\n106\r\n10080", html]),
        &["From: a@example.com", "10⁶", "~~100~~80"],
    );
}

#[test]
fn marks_strikethrough() {
    for (body, expected) in [
        ("<del>100</del><ins>80</ins>", &["~~100~~80"][..]),
        ("now<s> not </s><strike><b>yet</b> </strike>due<s> </s>", &["now ~~not yet~~ due"]),
        ("<s>10<sup>6</sup><br>more</s> less", &["~~10⁶~~", "~~more~~ less"]),
        ("<ul><li style='text-decoration: line-through'>done<li>open</ul>", &["~~done~~", "open"]),
        ("<table><tr style='text-decoration:line-through'><td>a<td>1<tr><td>b<td>2", &["~~a~~ | ~~1~~", "b | 2"]),
        ("<s><a style='text-decoration:none'>old</a></s> <s style='text-decoration:none'>new</s>", &["~~old~~ new"]),
    ] {
        check_html(body, expected);
    }
}

#[test]
fn marks_strikethrough_in_every_format() {
    let expected = &["~~100~~80"];
    let struck =
        build_runs(&[(r#"<strike/><dstrike val="0"/>"#, "1"), ("<dstrike/>", "00"), (r#"<strike val="0"/>"#, "80")]);
    let deleted = build_runs(&[("<strike/>", "gone")]);
    check_lines(build_docx(&format!("<p>{struck}<del>{deleted}</del></p>"), &[]), expected);
    let drawn = r#"<r><rPr strike="sngStrike"/><t>100</t></r><r><rPr strike="noStrike"/><t>80</t></r>"#;
    check_lines(build_slide(drawn), &["slide 1| ~~100~~80"]);
    check_lines(build_odt(r#"text-line-through-style="solid""#, r#"<span style-name="Child">100</span>80"#), expected);
    check_lines(r"{\rtf1\strike 1\strike0{\striked1 00}{\deleted\strike 5}80}", expected);
    check_lines(build_fb2("<strikethrough>100</strikethrough>80"), expected);
}

#[test]
fn ignores_strikethrough_of_paragraph_mark() {
    check_lines(build_docx("<p><pPr><rPr><strike/></rPr></pPr><r><t>kept</t></r></p>", &[]), &["kept"]);
}

#[test]
fn renders_doc_character_formats() {
    // The report's hidden words get another setting in place of the one that hides them.
    let check_setting = |setting: [u8; 3], expected: &str| {
        let report = modify_stream(load_fixture("report.doc"), "WordDocument", |stream| {
            let hidden = memchr::memmem::find(stream, &[0x3C, 0x08, 1]).unwrap();
            stream[hidden..hidden + 3].copy_from_slice(&setting);
            let words = memchr::memmem::find(stream, &encode_utf16("ready in secret")).unwrap();
            stream[words..words + 30].copy_from_slice(&encode_utf16("at 106 per hour"));
        });
        assert_eq!(decode(&report, &Options::default()).unwrap().text.lines().nth(1), Some(expected));
    };
    check_setting([0x37, 0x08, 1], "The pump is at 10~~6 per hour~~.[1]");
    check_setting([0x48, 0x2A, 1], "The pump is at 10⁶ per hour.[1]");
}

#[test]
fn applies_character_formats_from_css_classes() {
    let sheet = "<style>@import 'a'; /* } */ .up, b.high {vertical-align:super} .icon {vertical-align:-2px}
        @media print { .a {color:red} .new {text-decoration:line-through} } .done .new {text-decoration:line-through}
        .old {color:red; text-decoration: line-through}</style>";
    let body =
        "10<i class=up>6</i> 1<b class=high>2</b> 1<i class='high icon'>2</i> <i class='x old'>9</i><i class=new>8</i>";
    check_html(&format!("{sheet}{body}"), &["10⁶ 1² 12 ~~9~~ 8"]);
}

#[test]
fn excludes_text_hidden_by_style() {
    let styles = br#"<s><style styleId="Hint"><rPr><vanish/></rPr></style></s>"#;
    let price = build_runs(&[("", "10"), (r#"<rStyle val="Hint"/>"#, "99")]);
    let hint = format!(
        r#"<pPr><pStyle val="Hint"/></pPr><r><t>hint</t></r>{}"#,
        build_runs(&[(r#"<vanish val="0"/>"#, "seen")])
    );
    check_lines(build_docx(&format!("<p>{hint}</p><p>{price}</p>"), &[("styles", styles)]), &["seen", "10"]);
}

#[test]
fn separates_fraction_from_adjacent_numbers() {
    let half = "<mn>2</mn><mfrac><mn>1</mn><mn>2</mn></mfrac>";
    let root = "<mfrac><mrow><mi>a</mi><mo>+</mo><mi>b</mi></mrow><msqrt><mn>4</mn></msqrt></mfrac>";
    check_html(&format!("<math>{half}<mo>=</mo>{root}</math>"), &["2 1/2 = (a+b)/√(4)"]);
    let mixed = "<r><t>2</t></r><f><num><r><t>1</t></r></num><den><r><t>2</t></r></den></f>";
    check_lines(build_docx(&format!("<p><oMath>{mixed}</oMath></p>"), &[]), &["2 1/2"]);
}

#[test]
fn marks_selected_option() {
    check_html("<select><option>No<option selected>Yes</select>", &["No", "☒ Yes"]);
}
