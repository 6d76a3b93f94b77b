//! The drawn lines that may belong to the text, as a strike or the bar of a fraction.

use hayro_font::kurbo::Point;

use super::graphics::Glyph;

/// A line parallel to the text baseline.
#[derive(Clone, Copy)]
pub struct Stroke {
    pub y: f32,
    pub x: f32,
    pub end: f32,
}

/// The lines that run the way of `text`, from the top.
pub fn find_horizontal_strokes(rules: &[(Point, Point)], text: &Glyph) -> Vec<Stroke> {
    let ends = rules.iter().map(|(from, to)| (text.direction.project_point(*from), text.direction.project_point(*to)));
    let level = ends.filter(|((_, y0), (_, y1))| (y0 - y1).abs() < 1.0);
    let mut strokes: Vec<_> = level.map(|((x0, y), (x1, _))| Stroke { y, x: x0.min(x1), end: x0.max(x1) }).collect();
    strokes.sort_unstable_by(|a, b| a.y.total_cmp(&b.y));
    strokes
}
