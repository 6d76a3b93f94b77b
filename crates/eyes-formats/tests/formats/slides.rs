//! The reading order of shapes.

use eyes_formats::{Options, decode};

use crate::support::{build_package, build_zip, load_fixture, modify_stream};

/// `x`, `y`, width, height and text.
type Shape<'a> = (i32, i32, i32, i32, &'a str);

fn build_transform(x: i32, y: i32, width: i32, height: i32) -> String {
    format!(r#"<xfrm><off x="{x}" y="{y}"/><ext cx="{width}" cy="{height}"/></xfrm>"#)
}

fn build_shape(properties: &str, text: &str) -> String {
    format!("<sp>{properties}<txBody><p><r><t>{text}</t></r></p></txBody></sp>")
}

fn build_slide(shapes: &str) -> String {
    format!("<sld><cSld><spTree>{shapes}</spTree></cSld></sld>")
}

fn build_pptx(shapes: &str) -> Vec<u8> {
    build_package(r#"<presentation><sldId r:id="0"/></presentation>"#, &[("slide", build_slide(shapes).as_bytes())])
}

fn decode_lines(bytes: &[u8]) -> Vec<String> {
    decode(bytes, &Options::default()).unwrap().text.lines().map(str::to_owned).collect()
}

/// Checks that `shapes`, which are given in reading order, are output in that order however they are stored.
#[track_caller]
fn check_order(shapes: &[Shape]) {
    let expected: Vec<_> = shapes.iter().map(|shape| shape.4).collect();
    for rotation in 0..shapes.len() {
        let mut stored = shapes.to_vec();
        stored.reverse();
        stored.rotate_left(rotation);
        let pptx: String = stored
            .iter()
            .map(|&(x, y, width, height, text)| build_shape(&build_transform(x, y, width, height), text))
            .collect();
        assert_eq!(decode_lines(&build_pptx(&pptx)), expected, "PPTX");
        let frames: String = stored.iter().map(|(x, y, width, height, text)| {
            format!(r#"<g><frame x="{x}mm" y="{y}mm" width="{width}mm" height="{height}mm"><text-box><p>{text}</p></text-box></frame></g>"#)
        }).collect();
        let content = format!("<d><body><page>{frames}</page></body></d>");
        let odp =
            build_zip(&[("mimetype", "application/vnd.oasis.opendocument.presentation"), ("content.xml", &content)]);
        assert_eq!(decode_lines(&odp), expected, "ODP");
    }
}

#[test]
fn orders_stacked_shapes_from_top_to_bottom() {
    check_order(&[
        (10, 10, 80, 12, "Accepted"),
        (20, 20, 80, 12, "Pine"),
        (10, 60, 80, 12, "Declined"),
        (20, 70, 80, 12, "Oak"),
    ]);
}

#[test]
fn orders_columns_under_their_headings() {
    check_order(&[
        (10, 0, 200, 10, "Suppliers"),
        (10, 20, 90, 10, "Accepted"),
        (10, 35, 90, 10, "Pine"),
        (10, 50, 90, 10, "Elm"),
        (110, 21, 90, 10, "Declined"),
        (110, 35, 90, 10, "Oak"),
        (10, 100, 200, 10, "As of May"),
    ]);
    check_order(&[
        (10, 20, 90, 10, "Revenue"),
        (10, 35, 90, 10, "120"),
        (110, 20, 90, 10, "Cost"),
        (110, 35, 90, 10, "80"),
    ]);
}

#[test]
fn orders_values_after_their_labels() {
    check_order(&[
        (10, 20, 90, 10, "Owner:"),
        (110, 20, 90, 10, "Ann"),
        (10, 35, 90, 10, "State:"),
        (110, 35, 90, 10, "Open"),
    ]);
    check_order(&[
        (10, 20, 90, 10, "Revenue"),
        (110, 20, 90, 10, "120"),
        (10, 35, 90, 10, "Cost"),
        (110, 35, 90, 10, "80"),
    ]);
}

#[test]
fn applies_group_transform_to_members() {
    let transform =
        r#"<xfrm><off x="0" y="500"/><ext cx="100" cy="100"/><chOff x="0" y="0"/><chExt cx="10" cy="10"/></xfrm>"#;
    let group = format!(
        "<grpSp><grpSpPr>{transform}</grpSpPr>{}</grpSp>",
        build_shape(&build_transform(0, 0, 10, 10), "grouped")
    );
    let shapes = [
        build_shape(&build_transform(0, 700, 100, 50), "last"),
        group,
        build_shape(&build_transform(0, 100, 100, 50), "first"),
    ];
    assert_eq!(decode_lines(&build_pptx(&shapes.concat())), ["first", "grouped", "last"]);
}

#[test]
fn inherits_placeholder_position_from_layout() {
    let slide = build_slide(&(build_shape(r#"<ph idx="2"/>"#, "lower") + &build_shape(r#"<ph idx="1"/>"#, "upper")));
    let layout = [(1, 100), (2, 300)]
        .map(|(index, y)| build_shape(&format!(r#"<ph idx="{index}"/>{}"#, build_transform(0, y, 100, 50)), "prompt"));
    let mut parts = crate::support::extract_zip(&build_package(
        r#"<presentation><sldId r:id="0"/></presentation>"#,
        &[("slide", slide.as_bytes()), ("slideLayout", build_slide(&layout.concat()).as_bytes())],
    ));
    parts.push((
        "parts/_rels/0.xml.rels".into(),
        br#"<R><Relationship Id="a" Type="t/slideLayout" Target="1.xml"/></R>"#.into(),
    ));
    assert_eq!(decode_lines(&build_zip(&parts)), ["upper", "lower"]);
}

#[test]
fn orders_ppt_shapes_by_anchor() {
    // The title of the fixture's first slide becomes a plain text box and moves to the bottom.
    let moved = modify_stream(load_fixture("talk.ppt"), "PowerPoint Document", |stream| {
        let slide = memchr::memmem::find(stream, b"\x0F\0\xEE\x03").unwrap();
        let anchor = slide + memchr::memmem::find(&stream[slide..], b"\x10\xF0\x08\0\0\0").unwrap() + 6;
        stream[anchor..anchor + 2].copy_from_slice(&9000_i16.to_le_bytes());
        stream[anchor + 6..anchor + 8].copy_from_slice(&9100_i16.to_le_bytes());
        let text_type = slide + memchr::memmem::find(&stream[slide..], b"\x9F\x0F\x04\0\0\0").unwrap() + 6;
        stream[text_type] = 4;
    });
    assert_eq!(decode_lines(&moved)[..3], ["1. Drain", "2. Refill 寸法", "Pumps"]);
}
