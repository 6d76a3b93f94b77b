use crate::support::check_lines;

#[track_caller]
fn check_body(body: &str, expected: &[&str]) {
    let fonts = r"{\fonttbl{\f0 Times;}{\f1\fcharset128{\*\panose 02}Mincho;}{\f2\fcharset2 Symbol;}}";
    check_lines(format!(r"{{\rtf1\ansi\ansicpg1251{fonts}{body}}}"), expected);
}

#[test]
fn decodes_bytes_by_font_charset_then_code_page() {
    check_body(r"\'e4\'e0 {\f1\'95\\\'8e\'a6} {\f2 m}", &["да 表示 μ"]);
}

#[test]
fn skips_fallback_of_unicode_escape() {
    check_body(r"\u8364?a\uc2\u-10240\'3f\'3f\u-8400??b{\upr{?}{\*\ud{\uc0\u955 }}}", &["€a𐌰bλ"]);
}

#[test]
fn excludes_hidden_content() {
    let body = r"{\info{\author x}}{\*\unknown x}{\pict\bin2 }}}{\field{\*\fldinst HYPERLINK x}{\fldrslt seen}}{\v x}{\deleted x\par} too";
    check_body(body, &["seen too"]);
}

#[test]
fn renders_nested_table_inside_cell() {
    let inner = r"\pard\intbl\itap2 b\nestcell c\nestcell{\*\nesttableprops\trowd\nestrow}{\nonesttables\par}";
    check_body(
        &format!(r"\trowd\pard\intbl a\cell{inner}\pard\intbl\cell\cell\row\pard end"),
        &["a | [b; c] |", "end"],
    );
}

#[test]
fn computes_missing_list_labels() {
    let lists = r"{\*\listtable{\list{\listlevel\levelnfc4\levelstartat2{\leveltext\'02\'00);}}\listid7}}{\*\listoverridetable{\listoverride\listid7\ls1}}";
    check_body(&format!(r"{lists}\ls1 one\par two\par"), &["b) one", "c) two"]);
}

#[test]
fn decodes_encapsulated_html() {
    check_lines(r"{\rtf1\fromhtml1{\*\htmltag <h1>}\htmlrtf x\htmlrtf0 Hi{\*\htmltag </h1>&amp;}}", &["# Hi", "&"]);
}

#[test]
fn reports_gap_for_truncated_file() {
    check_lines(
        r"{\rtf1 one\par tw",
        &["one", "tw", "gap at the end: it is damaged or cut short (a group is never closed)"],
    );
}
