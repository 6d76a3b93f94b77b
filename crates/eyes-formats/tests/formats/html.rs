use eyes_formats::{ErrorKind, Options};

use crate::support::{check_lines, check_lines_with_options, encode_utf16, get_decode_error_kind};

#[track_caller]
fn check_body(body: &str, expected: &[&str]) {
    check_lines(format!("<!doctype html><body>{body}"), expected);
}

#[test]
fn converts_blocks_to_lines_and_excludes_scripts() {
    let page = "<html><title>Tab</title><style>p{}</style><script>let a = '<p>x'</script><h2>Big <br>news</h2>
        <p>One <b>sen</b>tence,\n  one&nbsp;line<img alt='A pump'>.<br>Next<template><p>x</template><span hidden>x</span>
        <pre>a\n  b</pre><div hidden>Folded</div><!-- x -->";
    check_lines(
        page,
        &["Tab", "## Big news", "One sentence, one line.", "[image: A pump]", "Next", "a", "  b", "Folded"],
    );
}

#[test]
fn ends_unclosed_hidden_element_at_next_block() {
    check_body("<p>One<span hidden>x<p>Two<xml>x<div>Three", &["One", "Two", "Three"]);
}

#[test]
fn numbers_lists_with_unclosed_tags() {
    let list = "<ol start=3><li><p>a<ol type=a><li>b<li value=5>c</ol><li>d<ul><li>e</ul></ol>";
    check_body(list, &["3. a", "a. b", "e. c", "4. d", "e"]);
}

#[test]
fn renders_rows_as_lines_with_aligned_columns() {
    let table = "<table><tr><th rowspan=2>a<th colspan=2>b<th>c<tr><td><p>d<p>e<td><td>f</table>";
    check_body(table, &["a | b |  | c", " | d e |  | f"]);
}

#[test]
fn preserves_paragraphs_in_layout_table() {
    let text = "word ".repeat(50);
    check_body(&format!("<table><tr><td>Menu<td><h1>Story</h1><p>{text}</table>"), &["Menu", "# Story", text.trim()]);
    check_body("<table><tr><td><td><p>One<p>Two<td></table>", &["One", "Two"]);
    check_body("<table><tr><td><td><table><tr><td>Sum<td>9</table><td></table>", &["Sum | 9"]);
}

#[test]
fn resolves_encoding_by_bom_then_declaration_then_option() {
    let options = |name_hint: &str| Options {
        name_hint: name_hint.into(),
        encoding: Some("koi8-r".into()),
        ..Options::default()
    };
    let declared = b"<html><meta charset='windows-1251'>\xE4\xE0";
    check_lines(encode_utf16("\u{FEFF}<html><meta charset=utf-8>да"), &["да"]);
    check_lines_with_options(declared, &options(""), &["да"]);
    check_lines_with_options(declared, &options("text/html; charset=latin1"), &["äà"]);
    check_lines_with_options(b"<html>\xC4\xC1", &options(""), &["да"]);
}

#[test]
fn rejects_wrong_encoding_and_counts_truncated_character() {
    let (page, _, _) = encoding_rs::SHIFT_JIS.encode("<html><p>これは日本語です");
    let error = eyes_formats::decode(&page, &Options::default()).unwrap_err();
    assert!(error.kind == ErrorKind::InvalidEncoding && error.suggestion.contains("`encoding`"));
    let document = eyes_formats::decode(b"<html>caf\xC3 au lait", &Options::default()).unwrap();
    assert_eq!(document.layout.bad_bytes, 1);
}

#[test]
fn rejects_script_only_page() {
    assert_eq!(
        get_decode_error_kind("<html><title>App</title><div id=root></div><script src=a.js></script>"),
        ErrorKind::NoText
    );
}

#[test]
fn separates_text_at_css_boxes_and_images() {
    let sheet = "<style>.row{display:flex} .chip{display:inline-block} .chip{color:red} .far{margin:0 1em}</style>";
    for (body, expected) in [
        ("<span style='display:block'>12</span><span style='display: block !important'>34</span>", &["12", "34"][..]),
        ("<p class=row><b>Sum</b><b style=display:block>12%</b>34%", &["Sum 12% 34%"]),
        ("(<i class=chip>new</i><i class=chip>sale</i>), $<i class=chip>5</i>", &["(new sale), $5"]),
        ("a<i class=far>b</i>c<i style=float:right>d</i>", &["a b c d"]),
        ("12<img src=a.png>34<svg><path/></svg>56<img alt=to>78", &["12 34 56 78", "[image: to]"]),
        ("<i class=chip>T</i>he 10<sup class=chip>6</sup>", &["The 10⁶"]),
    ] {
        check_body(&format!("{sheet}{body}"), expected);
    }
}

#[test]
fn separates_digits_between_elements_but_not_text_runs() {
    check_body("<a href=1>1</a><a href=2>2</a> <b class=old>12</b><b class=new>34</b>", &["1 2 12 34"]);
    check_body("<a href=#35>35</a>use <a href=p>pump</a>s 1<a name=x></a>0", &["35 use pumps 10"]);
    check_body("<p class=scores><span>3</span><span>1</span>", &["3 1"]);
    check_body(
        "1<b>0</b>0 <b>2</b><i>0</i> <b class=x>wo</b><b class=y>rd</b> 1<b class=hit>0</b>0",
        &["100 20 word 100"],
    );
    check_body("<style>.c1{color:red}</style><span class=c1>20</span><span class=c1>27</span>", &["2027"]);
    check_body("<p class=x><span style=color:red>20</span><span lang=en>27</span>", &["2027"]);
}

#[test]
fn applies_css_white_space_and_list_style() {
    check_body("<div style='white-space: pre-wrap'>a\n<b>b\nc</b></div>d\ne", &["a", "b", "c", "d e"]);
    check_body("<ol type=a style='list-style: upper-roman inside'><li>a<ol><li>b</ol></ol>", &["I. a", "1. b"]);
}

#[test]
fn extracts_labels_of_forms_and_drawings() {
    check_body("<select><optgroup label=Pumps><option>S</select><input type=image alt=Find>", &["Pumps", "S", "Find"]);
    check_body("<svg><text>1<tspan>0</tspan><tspan x=0 dy=9>20</tspan></text></svg>", &["10 20"]);
}

#[test]
fn renders_state_of_check_boxes_and_radio_buttons() {
    check_body("<input type=checkbox checked>Gift<input type=CHECKBOX>Rush", &["☒ Gift ☐ Rush"]);
    check_body("<label>Yes<input type=radio></label><label>No<input type=radio checked></label>", &["Yes ☐ No ☒"]);
    check_body(
        "<span role=switch aria-checked=true>Sync</span><span role=switch aria-checked=false>Share</span>",
        &["☒ Sync ☐ Share"],
    );
    check_body("<input type=checkbox role=button aria-haspopup=true><label>Menu</label>", &["Menu"]);
}

#[test]
fn extracts_rendered_formula_once() {
    let mathml = "<math><mfrac><mn>1</mn><mn>8</mn></mfrac></math>";
    let tex = r"<script type='math/tex'>\frac18</script>";
    for formula in [
        format!(
            "<span class=katex><span class=katex-mathml>{mathml}</span><span class=katex-html><span>8</span>1</span></span>"
        ),
        format!(
            "<mjx-container><mjx-math aria-hidden=true>18</mjx-math><mjx-assistive-mml>{mathml}</mjx-assistive-mml></mjx-container>"
        ),
        format!(
            "<span class=MathJax_Preview>18</span><span class=MathJax><nobr>18</nobr><span>{mathml}</span></span>{tex}"
        ),
        format!("<span class=MathJax_SVG data-mathml='{mathml}'><svg></svg></span>{tex}"),
        format!("<span class=mwe-math-element><span style='display: none'>{mathml}</span><img alt=tex></span>"),
        format!("{mathml}<span aria-hidden=true>81</span>"),
    ] {
        check_body(&format!("Add {formula} cup"), &["Add 1/8 cup"]);
    }
    check_body(&format!("Add {tex} cup"), &[r"Add \frac18 cup"]);
}

#[test]
fn reconstructs_formula_without_mathml() {
    for formula in [
        "<span class=katex><span class=mfrac><span style='top:-2.6em'>8</span><span style='top:-3.2em'></span><span style='top:-3.4em'>1</span></span></span>",
        "<mjx-container><mjx-mfrac><mjx-num><mjx-mn><mjx-c class=mjx-c31></mjx-c></mjx-mn></mjx-num><mjx-den><mjx-mn><mjx-c class=mjx-c38></mjx-c></mjx-mn></mjx-den></mjx-mfrac></mjx-container>",
        "<mjx-container><svg><g data-mml-node=mfrac><g data-mml-node=mn><use data-c=31 /></g><g data-mml-node=mn><use data-c=38 /></g></g></svg></mjx-container>",
    ] {
        check_body(&format!("Add {formula} cup"), &["Add 1/8 cup"]);
    }
    check_body("<span class=katex>10<span class=msupsub><span style='top:-3.06em'>6</span></span></span>", &["10⁶"]);
}

#[test]
fn separates_numbers_in_roots_and_matrices() {
    check_body("<math><mroot><mn>8</mn><mn>3</mn></mroot></math>", &["root(8, 3)"]);
    check_body(
        "<math><mtable><mtr><mtd>1</mtd><mtd>2</mtd></mtr><mtr><mtd>3</mtd></mtr></mtable></math>",
        &["1, 2; 3"],
    );
}

#[test]
fn ignores_encoding_of_ineffective_meta_element() {
    for decoy in [
        "<!-- <meta charset=koi8-r> -->",
        "<!--[if IE]><meta http-equiv=Content-Type content='text/html; charset=koi8-r'><![endif]-->",
        "<script>write('<meta charset=koi8-r>')</script>",
        "<meta name=description content='Why charset=koi8-r fails'>",
    ] {
        check_lines(format!("<html>{decoy}<p>Köln"), &["Köln"]);
        let declared = format!("<html>{decoy}<META HTTP-EQUIV='content-type' CONTENT='text/html;charset=latin1'>");
        check_lines([declared.as_bytes(), b"K\xF6ln"].concat(), &["Köln"]);
    }
}
