//! What Word and PowerPoint write and LibreOffice does not.

use eyes_formats::ErrorKind;

use crate::support::{build_compound_file, build_package, check_lines, get_decode_error_kind, load_fixture};

pub fn build_docx(body: &str, parts: &[(&str, &[u8])]) -> Vec<u8> {
    build_package(&format!("<w:document><w:body>{body}</w:body></w:document>"), parts)
}

fn build_run(text: &str) -> String {
    format!("<r><t>{text}</t></r>")
}

#[test]
fn excludes_field_codes_moves_and_fallbacks() {
    let mark = |kind| format!(r#"<r><fldChar fldCharType="{kind}"/></r>"#);
    let begin = mark("begin");
    let separate = mark("separate");
    let end = mark("end");
    let inner = [&*begin, "<r><instrText>PAGE</instrText></r>", &separate, &build_run("7"), &end].concat();
    let field = [&*begin, "<r><instrText>IF </instrText></r>", &inner, &separate, &build_run("shown"), &end].concat();
    let text_box = format!("<txbxContent><p>{}</p></txbxContent>", build_run("boxed"));
    let twice = format!(
        "<r><AlternateContent><Choice>{text_box}</Choice><Fallback>{text_box}</Fallback></AlternateContent></r>"
    );
    let moved = format!("<moveFrom>{}</moveFrom><moveTo>{}</moveTo>", build_run(" old"), build_run(" new"));
    check_lines(
        build_docx(&format!("<p>{field}{twice}{moved}</p><p>{begin}</p><p>{}</p>", build_run("after")), &[]),
        &["shown new", "boxed", "after"],
    );
}

#[test]
fn renders_forms_symbols_and_formulas_as_text() {
    let body = r#"<p><r><fldChar fldCharType="begin"><ffData><checkBox><default val="0"/><checked/></checkBox></ffData></fldChar></r>
        <r><fldChar fldCharType="end"/></r><r><t> 5 </t><sym font="Symbol" char="F06D"/><t>g</t></r></p>
        <p><oMath><f><num><r><t>a+b</t></r></num><den><sSup><e><r><t>x</t></r></e><sup><r><t>2</t></r></sup></sSup></den></f></oMath></p>"#;
    check_lines(build_docx(body, &[]), &["☒ 5 μg", "(a+b)/(x^2)"]);
}

#[test]
fn numbers_lists_from_styles_and_overrides() {
    let styles =
        br#"<styles><style styleId="Base"><name val="heading 1"/><pPr><numPr><numId val="1"/></numPr></pPr></style>
        <style styleId="Clause"><basedOn val="Base"/></style></styles>"#;
    let numbering = br#"<n><abstractNum abstractNumId="0">
        <lvl ilvl="0"><start val="1"/><numFmt val="upperRoman"/><lvlText val="Article %1"/></lvl>
        <lvl ilvl="1"><start val="1"/><isLgl/><lvlText val="%1.%2"/></lvl></abstractNum>
        <num numId="1"><abstractNumId val="0"/></num>
        <num numId="2"><abstractNumId val="0"/><lvlOverride ilvl="0"><startOverride val="9"/></lvlOverride></num></n>"#;
    let clause = r#"<pStyle val="Clause"/>"#;
    let settings = [
        clause,
        r#"<pStyle val="Clause"/><rPr><del/></rPr>"#,
        clause,
        r#"<numPr><ilvl val="1"/><numId val="1"/></numPr>"#,
        r#"<numPr><numId val="2"/></numPr>"#,
        r#"<pStyle val="Clause"/><numPr><numId val="0"/></numPr>"#,
    ];
    let text = |settings: &str| {
        if settings.contains("<del/>") { format!("<del>{}</del>", build_run("x")) } else { build_run("x") }
    };
    let body = settings.map(|settings| format!("<p><pPr>{settings}</pPr>{}</p>", text(settings))).concat();
    let expected = ["# Article I x", "# Article II x", "2.1 x", "Article IX x", "# x"];
    check_lines(build_docx(&body, &[("styles", styles), ("numbering", numbering)]), &expected);
}

#[test]
fn preserves_columns_after_merged_cells() {
    let cell = |settings: &str, text| format!("<tc><tcPr>{settings}</tcPr><p>{}</p></tc>", build_run(text));
    let row =
        [cell(r#"<gridSpan val="2"/>"#, "wide"), format!("<sdt><sdtContent>{}</sdtContent></sdt>", cell("", "last"))]
            .concat();
    check_lines(build_docx(&format!("<tbl><tr>{row}</tr></tbl>"), &[]), &["wide |  | last"]);
}

#[test]
fn adds_no_columns_for_nested_table() {
    let row = |cells: &[&str]| format!("<tr><tc>{}</tc></tr>", cells.join("</tc><tc>"));
    let [a, b, c] = ["a", "b", "c"].map(|text| format!("<p>{}</p>", build_run(text)));
    let inner = format!("{b}<tbl>{}{}</tbl>", row(&[&a, &b]), row(&["", &c]));
    check_lines(build_docx(&format!("<tbl>{}</tbl>", row(&[&a, &inner, &c])), &[]), &["a | b [a; b] [; c] | c"]);
}

#[test]
fn decodes_or_reports_charts_and_embedded_files() {
    let chart = br#"<chartSpace><title><rich><p><r><t>Sales</t></r></p></rich></title><ser><tx><v>North</v></tx>
        <cat><pt idx="0"><v>Q1</v></pt><pt idx="1"><v>Q2</v></pt></cat><val><formatCode>0%</formatCode><pt idx="1"><v>0.5</v></pt></val>
        </ser></chartSpace>"#;
    let wrapped = build_compound_file(&[("Package", build_docx(&format!("<p>{}</p>", build_run("inside")), &[]))]);
    let formula = build_compound_file(&[("Equation Native", vec![1])]);
    let body = r#"<p><r><chart r:id="0"/><OLEObject r:id="1"/><OLEObject r:id="2"/></r></p>"#;
    let expected = [
        "Sales",
        " | Q1 | Q2",
        "North |  | 50%",
        "attachment: embedded object| inside",
        "gap at attachment: embedded object: it is an Equation Editor formula, which is not supported",
    ];
    check_lines(build_docx(body, &[("chart", chart), ("oleObject", &wrapped), ("oleObject", &formula)]), &expected);
}

#[test]
fn extracts_sizes_of_bubble_chart() {
    let chart = b"<c><ser><tx><v>Pumps</v></tx><xVal><v>1</v></xVal><yVal><v>2</v></yVal><bubbleSize><v>30</v></bubbleSize></ser></c>";
    let expected = [" | 1", "Pumps | 2", "Pumps (bubble size) | 30"];
    check_lines(build_docx(r#"<p><r><chart r:id="0"/></r></p>"#, &[("chart", chart)]), &expected);
}

#[test]
fn rejects_image_only_document() {
    assert_eq!(get_decode_error_kind(build_docx("<p><r><drawing><blip/></drawing></r></p>", &[])), ErrorKind::NoText);
}

#[test]
fn orders_slides_and_reports_unread_slides_as_gaps() {
    let slide = |text| format!("<sld><cSld><sp><txBody><p><r><t>{text}</t></r></p></txBody></sp></cSld></sld>");
    let last = slide("last");
    let first = slide("first");
    let parts: [&[u8]; 4] =
        [last.as_bytes(), b"<sld><cSld><pic><blip/></pic></cSld></sld>", b"<sld><cSld>", first.as_bytes()];
    let order = [3, 1, 2, 0].map(|id| format!(r#"<sldId id="9" r:id="{id}"/>"#)).concat();
    let expected = [
        "slide 1| first",
        "slide 4| last",
        "gap at slide 2: pictures only, no text",
        "gap at slide 3: it is damaged or cut short (its XML ends early)",
    ];
    check_lines(
        build_package(&format!("<presentation>{order}</presentation>"), &parts.map(|part| ("slide", part))),
        &expected,
    );
}

#[test]
fn decodes_word_6_text_by_locale() {
    let (text, _, _) = encoding_rs::WINDOWS_1251.encode("Привет\rмир\r");
    let mut stream = vec![0; 0x300];
    stream[..8].copy_from_slice(&[0xDC, 0xA5, 101, 0, 0, 0, 0x19, 0x04]);
    (stream[0x19], stream[0x34]) = (3, text.len() as u8);
    stream.extend(&*text);
    check_lines(build_compound_file(&[("WordDocument", stream)]), &["Привет", "мир"]);
}

#[test]
fn reads_compound_file_with_short_last_sector() {
    let mut bytes = load_fixture("ledger.xls");
    // The directory comes last, and its final entries are unused.
    bytes.truncate(bytes.len() - 100);
    assert!(eyes_formats::decode(&bytes, &Default::default()).unwrap().text.contains("$1,599.50"));
}

#[test]
fn separates_numbers_at_inline_image() {
    check_lines(build_docx("<p><r><t>12</t><drawing/><t>34</t><drawing/><t>.</t></r></p>", &[]), &["12 34."]);
    check_lines(r"{\rtf1 12{\pict 00}34}", &["12 34"]);
}
