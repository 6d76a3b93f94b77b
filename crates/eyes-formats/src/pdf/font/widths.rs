//! The widths that a font's dictionary lists.

use hayro_syntax::object::{Array, Dict, Object};

use super::get_descendant_font;
use crate::pdf::objects::iter_array;

/// `(first code, last code, ems)`, sorted.
pub type Widths = Vec<(u32, u32, f64)>;

/// Parses the widths of a font with one-byte codes.
pub fn parse_simple_widths(font: &Dict) -> Widths {
    let unit = font.get::<[f64; 6]>("FontMatrix").map_or(0.001, |matrix| matrix[0]);
    let Some((first, widths)) = font.get::<u32>("FirstChar").zip(font.get::<Array>("Widths")) else {
        return Vec::new();
    };
    (first..256).zip(widths.iter::<f64>()).map(|(code, width)| (code, code, width * unit)).collect()
}

/// Parses the widths of a composite font, and its default width.
pub fn parse_composite_widths(font: &Dict) -> (Widths, Option<f64>) {
    let font = get_descendant_font(font);
    let mut widths = Vec::new();
    let mut items = iter_array(&font, "W");
    while let (Some(first), Some(second)) = (items.next().and_then(Object::into_u16), items.next()) {
        let first = u32::from(first);
        if let Object::Array(each) = second {
            widths.extend((first..).zip(each.iter::<f64>()).map(|(code, width)| (code, code, width / 1000.0)));
        } else if let Some((last, width)) = second.into_u16().zip(items.next().and_then(Object::into_f32)) {
            widths.push((first, last.into(), f64::from(width) / 1000.0));
        }
    }
    widths.sort_by_key(|(first, ..)| *first);
    (widths, Some(font.get::<f64>("DW").unwrap_or(1000.0) / 1000.0))
}

/// Estimates the scale of a Type 3 font, assuming that letters are about half as wide as they are high.
pub fn estimate_scale(widths: &Widths) -> f64 {
    let used = || widths.iter().map(|(.., width)| *width).filter(|width| *width > 0.0);
    let mean = used().sum::<f64>() / used().count() as f64;
    if mean.is_nan() || (0.25..1.3).contains(&mean) { 1.0 } else { mean / 0.55 }
}
