//! Path construction, and extraction of the straight lines that may be table borders.

use hayro_font::kurbo::{Point, Rect};

use super::paint::{ColorSpace, PaintState};
use super::visibility::{AreaKind, PaintLog};
use crate::layout::graphics::PageGraphics;

/// A filled shape no thicker than this is a line.
pub const MAX_RULE_THICKNESS: f64 = 3.0;
/// A page with more is a map or a plot.
const MAX_RULES: usize = 50_000;

/// The path being built, in page coordinates.
#[derive(Default)]
pub struct Path {
    edges: Vec<(Point, Point)>,
    /// The bounds of each subpath.
    shapes: Vec<Rect>,
    start: Point,
    current: Point,
    curves: usize,
    /// The bounds of the control points of curves.
    control_bounds: Option<Rect>,
    /// The number of straight segments in the current subpath.
    segment_count: usize,
    /// Whether a segment is diagonal, or a subpath has too many segments to be a rectangle.
    is_irregular: bool,
    /// Whether `W` has marked the path as the next clipping path.
    pub is_clip: bool,
}

impl Path {
    /// Starts a subpath at `point`.
    pub fn move_to(&mut self, point: Point) {
        (self.start, self.current) = (point, point);
        self.segment_count = 0;
        self.shapes.push(Rect::from_points(point, point));
    }

    /// Appends a straight segment.
    pub fn line_to(&mut self, point: Point) {
        if (point.x - self.current.x).abs().min((point.y - self.current.y).abs()) < 0.5 {
            self.edges.push((self.current, point));
        } else {
            self.is_irregular = true;
        }
        self.segment_count += 1;
        self.is_irregular |= self.segment_count > 5;
        self.extend_subpath_bounds(point);
    }

    /// Appends a curve with the given `control_points` that ends at `point`.
    pub fn curve_to(&mut self, control_points: [Point; 2], point: Point) {
        let bounds = Rect::from_points(control_points[0], control_points[1]);
        self.control_bounds = Some(self.control_bounds.map_or(bounds, |previous| previous.union(bounds)));
        self.curves += 1;
        self.extend_subpath_bounds(point);
    }

    /// Returns a rectangle that contains the path.
    pub fn compute_bounds(&self) -> Rect {
        self.shapes.iter().copied().chain(self.control_bounds).reduce(|a, b| a.union(b)).unwrap_or_default()
    }

    /// Whether the path is one axis-aligned rectangle.
    pub fn is_rectangle(&self) -> bool {
        self.shapes.len() == 1 && self.curves == 0 && !self.is_irregular && self.segment_count >= 3
    }

    /// Records in `log` what filling the path with `paint` covers.
    pub fn record_filled_path(&self, paint: &PaintState, log: &mut PaintLog) {
        let is_solid = paint.is_opaque() && paint.color_space != ColorSpace::Pattern && !self.is_irregular;
        let areas = self.shapes.iter().filter(|shape| shape.width().min(shape.height()) > MAX_RULE_THICKNESS);
        // Overlapping subpaths can leave holes.
        if is_solid && self.curves == 0 && self.segment_count >= 3 && self.has_disjoint_subpaths() {
            return areas.for_each(|area| log.record_area(area.intersect(paint.clip), AreaKind::Solid(paint.color)));
        }
        if areas.count() == 0 && self.curves == 0 {
            return;
        }
        let bounds = self.compute_bounds();
        log.record_area(bounds.intersect(paint.clip), AreaKind::Partial);
        let is_rounded_rectangle = self.shapes.len() == 1 && self.curves == 4 && self.segment_count >= 4;
        if is_solid && is_rounded_rectangle {
            let inset = 0.15 * bounds.width().min(bounds.height());
            log.record_area(bounds.inset(-inset).intersect(paint.clip), AreaKind::Solid(paint.color));
        }
    }

    fn has_disjoint_subpaths(&self) -> bool {
        const MAX_SUBPATHS: usize = 64;
        let shapes = &self.shapes;
        shapes.len() <= MAX_SUBPATHS
            && (1..shapes.len())
                .all(|index| shapes[..index].iter().all(|other| other.intersect(shapes[index]).is_zero_area()))
    }

    /// Closes the current subpath.
    pub fn close(&mut self) {
        self.line_to(self.start);
    }

    /// Adds the horizontal and vertical segments as rules, and clears the path.
    pub fn add_stroked_rules(&mut self, graphics: &mut PageGraphics) {
        if graphics.rules.len() < MAX_RULES {
            graphics.rules.extend(
                self.edges.iter().filter(|(from, to)| (*to - *from).hypot2() > MAX_RULE_THICKNESS * MAX_RULE_THICKNESS),
            );
        }
        self.clear();
    }

    /// Adds the thin subpaths as rules, and clears the path.
    pub fn add_filled_rules(&mut self, graphics: &mut PageGraphics) {
        graphics.curves += self.curves;
        for shape in self.shapes.iter().take(MAX_RULES.saturating_sub(graphics.rules.len())) {
            let middle = shape.center();
            match (shape.width() <= MAX_RULE_THICKNESS, shape.height() <= MAX_RULE_THICKNESS) {
                (true, false) => graphics.rules.push(((middle.x, shape.y0).into(), (middle.x, shape.y1).into())),
                (false, true) => graphics.rules.push(((shape.x0, middle.y).into(), (shape.x1, middle.y).into())),
                _ => {}
            }
        }
        self.clear();
    }

    /// Discards the path.
    pub fn clear(&mut self) {
        self.edges.clear();
        self.shapes.clear();
        self.curves = 0;
        self.control_bounds = None;
        self.is_irregular = false;
        self.is_clip = false;
    }

    fn extend_subpath_bounds(&mut self, point: Point) {
        self.current = point;
        if let Some(shape) = self.shapes.last_mut() {
            *shape = shape.union_pt(point);
        }
    }
}
