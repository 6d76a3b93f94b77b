use crate::formatting::build_runs;
use crate::support::{build_compound_file, build_package, build_zip, check_lines, encode_utf16, extract_zip};

fn build_xlsx(settings: &str, cells: &str, parts: &[(&str, &[u8])]) -> Vec<u8> {
    let sheet = format!("<worksheet><sheetData><row>{cells}</row></sheetData></worksheet>");
    let main = format!(r#"<workbook>{settings}<sheets><sheet name="S" r:id="0"/></sheets></workbook>"#);
    build_package(&main, &[&[("worksheet", sheet.as_bytes())], parts].concat())
}

fn build_record(kind: u16, body: &[u8]) -> Vec<u8> {
    [&kind.to_le_bytes(), &(body.len() as u16).to_le_bytes(), body].concat()
}

fn build_xls(shared: &[Vec<u8>], cells: &[Vec<u8>]) -> Vec<u8> {
    let globals = |offset: u8| {
        let sheet = build_record(0x85, &[offset, 0, 0, 0, 0, 0, 1, 0, b'S']);
        [build_record(0x809, &[0, 6, 5, 0]), sheet, shared.concat(), build_record(0x0A, &[])].concat()
    };
    let stream =
        [globals(globals(0).len() as u8), build_record(0x809, &[0, 6, 16, 0]), cells.concat(), build_record(0x0A, &[])];
    build_compound_file(&[("Workbook", stream.concat())])
}

#[track_caller]
fn check_row(bytes: Vec<u8>, expected: &str) {
    check_lines(bytes, &["sheet S| # S", &format!("sheet S, row 1| {expected}")]);
}

#[test]
fn applies_number_formats() {
    for (code, value, expected) in [
        ("0.00", 1.005, "1.01"),
        ("0.00", -0.001, "0.00"),
        ("#,##0.00;(#,##0.00)", -1234.567, "(1,234.57)"),
        ("#,##0.00 [$€-407]", 1234.5, "1,234.50 €"),
        ("#,##0,", 1234567.0, "1,235"),
        ("0.0,,", -1260000.0, "-1.3"),
        ("0,,,", 250_600_000_000.0, "251"),
        ("000-00-0000", 12345678.0, "012-34-5678"),
        ("hh:mm dd/mm/yyyy", 46159.75, "18:00 17/05/2026"),
        ("h:mm:ss mmmm d", 46159.75, "18:00:00 May 17"),
        ("yyyy-mm-dd hh:mm:ss", 46159.75, "2026-05-17 18:00:00"),
        ("[h]:mm", 1.5, "36:00"),
        ("[$-411]ggge年m月d日", 46159.0, "令和8年5月17日"),
        ("[$-411]ge.m.d;@", 43585.0, "H31.4.30"),
        ("[$-411]gee-mm-dd", 43586.0, "R01-05-01"),
        ("[$-ja-JP-x-gannen]ggge年m月d日", 43586.0, "令和元年5月1日"),
        ("[$-404]e/m/d", 46159.0, "115/5/17"),
        ("[$-411]General", 46159.0, "46159"),
        ("[$-411]0.0e+00", 46159.0, "4.6e+04"),
        ("yyyy-mm-dd", -5.0, "-5"),
        ("General", 0.1 + 0.2, "0.3"),
    ] {
        let styles = format!(
            r#"<s><numFmts><numFmt numFmtId="164" formatCode="{code}"/></numFmts><cellXfs><xf numFmtId="164"/></cellXfs></s>"#
        );
        check_row(build_xlsx("", &format!("<c><v>{value}</v></c>"), &[("styles", styles.as_bytes())]), expected);
    }
}

#[test]
fn supports_1904_date_system() {
    let styles = br#"<s><cellXfs><xf numFmtId="15"/></cellXfs></s>"#;
    check_row(build_xlsx(r#"<workbookPr date1904="1"/>"#, "<c><v>1</v></c>", &[("styles", styles)]), "2-Jan-04");
}

#[test]
fn decodes_every_cell_type() {
    let strings = "<sst><si><r><t>東</t></r><r><t>京_x000D_駅</t></r><rPh><t>トウキョウ</t></rPh></si></sst>";
    let cells = r#"<c t="s"><v>0</v></c><c r="C1" t="inlineStr"><is><t>a_xb</t></is></c><c t="b"><v>1</v></c>
        <c t="e"><v>#N/A</v></c><c><f>SUM(A1:A2)</f><v/></c><c t="str"><f>""</f><v></v></c>"#;
    check_row(
        build_xlsx("", cells, &[("sharedStrings", strings.as_bytes())]),
        "東京 駅 |  | a_xb | TRUE | #N/A | =SUM(A1:A2)",
    );
}

#[test]
fn separates_rich_text_superscript_from_number() {
    let text = build_runs(&[("", "10"), (r#"<vertAlign val="superscript"/>"#, "6"), ("", " 7")]);
    check_row(build_xlsx("", &format!("<c><is>{text}</is></c>"), &[]), "10⁶ 7");
}

#[test]
fn replaces_placeholder_result_with_formula() {
    let cells = "<c><v>0</v></c><c><f>A1+8</f><v>0</v></c><c><f>A1+9</f><v>9</v></c>";
    check_row(build_xlsx(r#"<calcPr fullCalcOnLoad="1"/>"#, cells, &[]), "0 | =A1+8 | 9");
    check_row(build_xlsx("<calcPr/>", cells, &[]), "0 | 0 | 9");
}

#[test]
fn decodes_xls_strings_across_records_and_character_widths() {
    let shared = [
        build_record(0xFC, &[0, 0, 0, 0, 0, 0, 0, 0, 4, 0, 0, b'a', b'b']),
        build_record(0x3C, &[&[1], &*encode_utf16("寸法")].concat()),
    ];
    let cells = [
        build_record(0x06, &[0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF]),
        build_record(0x207, &[2, 0, 0, b'o', b'k']),
        build_record(0xFD, &[0; 10]),
    ];
    check_row(build_xls(&shared, &cells), "ab寸法 | ok");
}

#[test]
fn renders_xlsx_strikethrough() {
    let styles = br#"<s><fonts><font/><font><strike/></font></fonts><cellXfs><xf/><xf fontId="1"/></cellXfs></s>"#;
    let strings = b"<sst><si><t>Pump</t></si><si><r><t>100</t></r><r><rPr/><t> 80</t></r></si></sst>";
    let cells = r#"<c t="s" s="1"><v>0</v></c><c t="s"><v>0</v></c><c s="1"/><c s="1"><v>7</v></c>
        <c t="s" s="1"><v>1</v></c>"#;
    let book = build_xlsx("", cells, &[("styles", styles), ("sharedStrings", strings)]);
    check_row(book, "~~Pump~~ | Pump |  | ~~7~~ | ~~100~~ 80");
}

#[test]
fn renders_xls_strikethrough_and_superscript() {
    let plain = build_record(0x31, &[]);
    let struck = build_record(0x31, &[0, 0, 8, 0]);
    let raised = build_record(0x31, &[0, 0, 0, 0, 0, 0, 0, 0, 1, 0]);
    let string = build_record(0xFC, &[0, 0, 0, 0, 0, 0, 0, 0, 3, 0, 8, 1, 0, b'1', b'0', b'6', 2, 0, 5, 0]);
    let shared =
        [plain.repeat(3), struck, raised, build_record(0xE0, &[0; 4]), build_record(0xE0, &[3, 0, 0, 0]), string];
    let cells = [build_record(0xFD, &[0; 10]), build_record(0x27E, &[0, 0, 1, 0, 1, 0, 7 << 2 | 2, 0, 0, 0])];
    check_row(build_xls(&shared, &cells), "10⁶ | ~~7~~");
}

#[test]
fn renders_ods_strikethrough() {
    let content = r#"<d><styles><style name="Old"><text-properties text-line-through-style="solid"/></style></styles>
        <body><spreadsheet><table name="S"><table-column/>
        <table-column default-cell-style-name="Old" number-columns-repeated="2"/><table-row>
        <c style-name="Old"><p>a</p></c><c style-name="Default"><p>b</p></c><c><p>c</p></c><c><p>d</p></c>
        </table-row></table></spreadsheet></body></d>"#;
    let book = build_zip(&[("mimetype", "application/vnd.oasis.opendocument.spreadsheet"), ("content.xml", content)]);
    check_row(book, "~~a~~ | b | ~~c~~ | d");
}

#[test]
fn applies_text_formats() {
    for (code, expected) in [
        (r#""ID-"@"#, "ID-a7"),
        (r#"0.0;-0.0;"none;";[Red]\(@") @""#, "(a7) @"),
        (r#"_($* 0_);_($* (0);_($* "-"_);_(@_)"#, "a7"),
        (r#"0 "kg""#, "a7"),
    ] {
        let styles = format!(
            r#"<s><numFmts><numFmt numFmtId="164" formatCode='{code}'/></numFmts><cellXfs><xf numFmtId="164"/></cellXfs></s>"#
        );
        let cells = r#"<c t="s"><v>0</v></c><c t="str"><v>a7</v></c><c><is><t>a7</t></is></c>"#;
        let parts = [("styles", styles.as_bytes()), ("sharedStrings", b"<sst><si><t>a7</t></si></sst>")];
        check_row(build_xlsx("", cells, &parts), &[expected; 3].join(" | "));

        let format = build_record(0x41E, &[&[164, 0, code.len() as u8, 0, 0], code.as_bytes()].concat());
        let shared = [format, build_record(0xE0, &[0, 0, 164, 0]), build_record(0xFC, b"\0\0\0\0\0\0\0\0\x02\0\0a7")];
        let cells = [build_record(0xFD, &[0; 10]), build_record(0x204, b"\0\0\x01\0\0\0\x02\0\0a7")];
        check_row(build_xls(&shared, &cells), &[expected; 2].join(" | "));
    }
}

#[test]
fn outputs_comment_author_once() {
    let notes = br#"<c><authors><author>Ann</author><author>tc={1}</author></authors>
        <comment ref="A1" authorId="0"><text><t>Too high</t></text></comment>
        <comment ref="B1" authorId="0"><text><r><t>Ann:</t></r><r><t> Agreed</t></r></text></comment>
        <comment ref="C1" authorId="1"><text><t>[Threaded comment] Comment: Why?</t></text></comment></c>"#;
    let threads = br#"<t><threadedComment ref="C1" personId="p"><text>Why?</text></threadedComment></t>"#;
    let persons = br#"<l><person id="p" displayName="Bo"/></l>"#;
    let mut parts =
        extract_zip(&build_xlsx("", "", &[("comments", notes), ("threadedComment", threads), ("person", persons)]));
    let links =
        r#"<R><R Id="a" Type="t/comments" Target="1.xml"/><R Id="b" Type="t/threadedComment" Target="2.xml"/></R>"#;
    parts.push(("parts/_rels/0.xml.rels".into(), links.into()));
    let expected = [
        "sheet S| # S",
        "sheet S, row 1| Comment on C1: Bo: Why?",
        "sheet S, row 1| Comment on A1: Ann: Too high",
        "sheet S, row 1| Comment on B1: Ann: Agreed",
    ];
    check_lines(build_zip(&parts), &expected);
}

#[test]
fn decodes_excel_2003_xml_as_spreadsheet() {
    let workbook = r#"<?xml version="1.0"?><?mso-application progid="Excel.Sheet"?>
        <ss:Workbook xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet"><ss:Styles>
        <ss:Style ss:ID="p"><ss:NumberFormat ss:Format="Percent"/></ss:Style>
        <ss:Style ss:ID="d"><ss:NumberFormat ss:Format="dd\.mm\.yyyy"/></ss:Style>
        <ss:Style ss:ID="old" ss:Parent="p"><ss:Font ss:StrikeThrough="1"/></ss:Style></ss:Styles>
        <ss:Worksheet ss:Name="S"><ss:Table><ss:Column ss:Index="4" ss:StyleID="p"/>
        <ss:Row><ss:Cell ss:MergeAcross="1"><ss:Data ss:Type="String">10<Sup>6</Sup> &amp; up</ss:Data></ss:Cell>
        <ss:Cell ss:StyleID="d"><ss:Data ss:Type="DateTime">2026-05-17T00:00:00.000</ss:Data></ss:Cell>
        <ss:Cell><ss:Data ss:Type="Number">0.025</ss:Data></ss:Cell></ss:Row>
        <ss:Row ss:Index="5"><ss:Cell ss:Index="2" ss:StyleID="old"><ss:Data ss:Type="Number">1</ss:Data>
        <ss:Comment ss:Author="Ann"><ss:Data>Check</ss:Data></ss:Comment></ss:Cell>
        <ss:Cell><ss:Data ss:Type="Boolean">1</ss:Data></ss:Cell></ss:Row></ss:Table></ss:Worksheet></ss:Workbook>"#;
    let expected = [
        "sheet S| # S",
        "sheet S, row 1| 10⁶ & up |  | 17.05.2026 | 2.50%",
        "sheet S, row 5|  | ~~100.00%~~ | TRUE",
        "sheet S, row 5| Comment on B5: Ann: Check",
    ];
    check_lines(workbook, &expected);
    check_lines(encode_utf16(&format!("\u{FEFF}{workbook}")), &expected);
    let truncation = "gap at the rest: it is damaged or cut short (its XML ends early)";
    check_lines(&workbook[..workbook.find("<ss:Row ss:Index").unwrap()], &[expected[0], expected[1], truncation]);
}
