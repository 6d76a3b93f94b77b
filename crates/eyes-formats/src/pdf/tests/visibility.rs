//! Text that a reader cannot see.

use super::*;

const IMAGE: &str = "BI /W 1 /H 1 /BPC 8 /CS /G ID x EI";
const FULL_PAGE_IMAGE: &str = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q";
/// A rectangle around the text that `check_visibility` draws.
const BOX: &str = "45 695 100 16 re";

/// Draws a line between the operators `before` and `after`, and checks whether it is extracted or reported as a gap.
#[track_caller]
fn check_visibility(before: &str, after: &str, is_visible: bool) {
    let mut pdf = PdfBuilder::default();
    let form = pdf.add_stream("/Subtype /Form /BBox [0 0 600 800]", &format!("/Opaque gs 1 g {BOX} f"));
    let image = pdf.add_stream("/Subtype /Image /Width 1 /Height 1", "x");
    let mask = pdf.add_stream("/Subtype /Image /ImageMask true /Width 1 /Height 1", "x");
    pdf.resources = format!(
        "/ExtGState << /Clear << /ca 0 >> /Half << /ca 0.5 >> /Opaque << /ca 1 >> /Multiply << /BM /Multiply >> >>
        /ColorSpace << /Icc [/ICCBased 1 0 R] /Spot [/Separation /Gold /DeviceRGB 1 0 R] >>
        /XObject << /Cover {form} /Image {image} /Mask {mask} >>"
    );
    pdf.add_page(
        &format!("{} q {before} {} {after} Q", draw_text(50, 50, "Invoice"), draw_text(50, 100, "due 90")),
        "",
    );
    let document = decode_pdf(&pdf.finish()).unwrap();
    assert_eq!(document.text, if is_visible { "Invoice\ndue 90\n" } else { "Invoice\n" }, "{before} ... {after}");
    assert_eq!(
        document.layout.gaps.iter().any(|gap| gap.reason.starts_with("invisible")),
        !is_visible,
        "{before} ... {after}"
    );
}

#[test]
fn omits_text_in_background_color() {
    for color in ["1 g", "1 1 1 rg", "0 0 0 0 k", "0.99 g", "/Icc cs 1 1 1 scn", "/DeviceGray cs 1 sc"] {
        check_visibility(color, "", false);
    }
    check_visibility(&format!("{BOX} f"), "", false);
    check_visibility(&format!("0.2 0.4 0.6 rg {BOX} f"), "", false);
}

#[test]
fn retains_light_text_on_dark_background() {
    for background in [
        &*format!("{BOX} f"),
        &format!("/Spot cs 1 scn {BOX} f"),
        &format!("/Half gs {BOX} f /Opaque gs"),
        "40 690 m 40 740 200 740 200 690 c f",
        "20 w 40 703 m 200 703 l S",
        "/Gradient sh",
        FULL_PAGE_IMAGE,
    ] {
        check_visibility(&format!("{background} 1 g"), "", true);
    }
    check_visibility("0.8 g", "", true);
    check_visibility("/Spot cs 1 scn", "", true);
    check_visibility("1 g 2 Tr", "", true);
}

#[test]
fn omits_covered_text() {
    for cover in [
        &*format!("1 g {BOX} f"),
        &format!("0 g {BOX} B"),
        "1 g 45 695 m 145 695 l 145 711 l 45 711 l f*",
        "/Cover Do",
        "100 0 0 16 45 695 cm /Image Do",
    ] {
        check_visibility("", cover, false);
    }
}

#[test]
fn retains_text_under_highlight_frame_or_mask() {
    for overlay in [
        &*format!("/Half gs 1 1 0 rg {BOX} f"),
        &format!("/Multiply gs 1 1 0 rg {BOX} f"),
        &format!("{BOX} S"),
        &format!("40 690 110 26 re {BOX} f*"),
        &format!("0 0 10 10 re W n {BOX} f"),
        "45 695 m 145 695 l 145 760 l f",
        "/Half gs /Cover Do",
        "100 0 0 16 45 695 cm /Mask Do",
    ] {
        check_visibility("", overlay, true);
    }
}

#[test]
fn omits_unpainted_undersized_and_clipped_text() {
    for state in ["3 Tr", "7 Tr", "/Clear gs", "0.05 0 0 0.05 0 0 cm", "0 0 10 10 re W n", "0 0 0 0 re W* n"] {
        check_visibility(state, "", false);
    }
    check_visibility(&format!("q 20 0 0 20 500 700 cm {IMAGE} Q 3 Tr"), "", false);
}

#[test]
fn retains_text_that_overflows_clip() {
    check_visibility("45 695 20 16 re W n", "", true);
}

#[test]
fn retains_text_layer_of_scan() {
    check_visibility(&format!("{FULL_PAGE_IMAGE} 3 Tr"), "", true);
    check_visibility("3 Tr", FULL_PAGE_IMAGE, true);
    check_visibility(&format!("q 100 0 0 16 45 695 cm {IMAGE} Q 3 Tr"), "", true);
    check_visibility("", "600 0 0 800 0 0 cm /Image Do", true);
}

#[test]
fn replaces_covered_amount_with_overlay() {
    let content = draw_text(50, 100, "Total: 1,250.00") + "1 g 90 695 60 16 re f 0 g " + &draw_text(92, 100, "980.00");
    check_page(&content, &["Total: 980.00"]);
}

#[test]
fn omits_text_covered_by_filled_square_annotation() {
    let mut pdf = PdfBuilder::default();
    let content = draw_text(50, 50, "Invoice") + &draw_text(50, 100, "due 90");
    pdf.add_page(&content, "/Annots [<< /Subtype /Square /IC [0] /Rect [45 695 145 711] >>]");
    check_lines(&pdf.finish(), &["Invoice"]);
}
