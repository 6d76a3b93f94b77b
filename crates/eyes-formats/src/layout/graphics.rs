//! The graphics of a page, reduced to what layout needs. Units are points, and y increases downwards.

use hayro_font::kurbo::{Affine, Point};

/// The placeholder for a glyph that its font does not map to a character.
pub const UNKNOWN: char = char::REPLACEMENT_CHARACTER;

/// One character, positioned in the coordinate frame of its direction: x increases along the line and y towards the
/// next line. Rotated and vertical text therefore need no separate layout code.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Glyph {
    pub x: f32,
    /// The baseline.
    pub y: f32,
    pub width: f32,
    pub size: f32,
    pub character: char,
    pub direction: Direction,
    /// Whether a space character precedes it.
    pub has_space_before: bool,
}

impl Glyph {
    /// The x coordinate of the right edge.
    pub fn get_right_edge(&self) -> f32 {
        self.x + self.width
    }

    /// The page coordinates of the middle of a lower-case letter.
    pub fn compute_center(&self) -> Point {
        self.direction.unproject_point(self.x + self.width / 2.0, self.y - 0.3 * self.size)
    }

    /// Whether this glyph overprints `other`, as in synthetic bold and shadows.
    pub fn is_duplicate_of(&self, other: &Glyph) -> bool {
        self.character == other.character
            && (self.x - other.x).abs() <= 0.5 * self.width
            && (self.y - other.y).abs() < 0.25 * self.size
    }
}

/// The writing direction, in degrees clockwise from the positive x axis.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Direction(u16);

impl Direction {
    pub const RIGHT: Self = Self(0);
    pub const DOWN: Self = Self(90);

    /// Returns the direction of a vector, rounded so that slightly skewed lines share one coordinate frame.
    pub fn from_vector(dx: f64, dy: f64) -> Self {
        const STEP: f64 = 10.0;
        if dy == 0.0 && dx >= 0.0 {
            return Self::RIGHT;
        }
        Self(((dy.atan2(dx).to_degrees() / STEP).round() * STEP).rem_euclid(360.0) as u16)
    }

    /// Converts a page `point` to this direction's coordinate frame.
    pub fn project_point(self, point: Point) -> (f32, f32) {
        if self == Self::RIGHT {
            return (point.x as f32, point.y as f32);
        }
        let (sin, cos) = f64::from(self.0).to_radians().sin_cos();
        ((point.x * cos + point.y * sin) as f32, (point.y * cos - point.x * sin) as f32)
    }

    /// Converts a point in this direction's coordinate frame to page coordinates.
    pub fn unproject_point(self, x: f32, y: f32) -> Point {
        let point = Point::new(x.into(), y.into());
        if self == Self::RIGHT { point } else { Affine::rotate(f64::from(self.0).to_radians()) * point }
    }
}

/// The glyphs and ruling lines of a page.
#[derive(Debug, Default)]
pub struct PageGraphics {
    /// In drawing order, without spaces.
    pub glyphs: Vec<Glyph>,
    /// The ends of straight, thin lines, which may be a table's borders.
    pub rules: Vec<(Point, Point)>,
    /// In square points.
    pub image_area: f64,
    /// The total number of pixels in the images.
    pub image_pixels: f64,
    pub curves: usize,
    /// Whether a resource of the page could not be read.
    pub is_damaged: bool,
    /// Whether text was removed because it cannot be seen.
    pub has_invisible_text: bool,
    /// The minimum x of the next glyph for which the pending space is visible.
    space_shows_from: Option<f32>,
}

impl PageGraphics {
    /// Appends `glyph`. A space only sets `has_space_before` on the next glyph.
    #[inline]
    pub fn push_glyph(&mut self, mut glyph: Glyph) {
        if glyph.character == ' ' {
            // Some producers kern by drawing a space and moving back over it.
            self.space_shows_from.get_or_insert(glyph.x + 0.2 * glyph.width - 0.01);
            return;
        }
        glyph.has_space_before = self.space_shows_from.take().is_some_and(|from| glyph.x >= from);
        self.glyphs.push(glyph);
    }

    /// Appends the characters of `text`, dividing the width of `template` evenly among them.
    pub fn push_text(&mut self, template: Glyph, text: &str) {
        let mut characters: Vec<char> = text.chars().map(|c| if c.is_whitespace() { ' ' } else { c }).collect();
        super::script::reorder_bidirectional_text(&mut characters);
        let width = template.width / characters.len() as f32;
        for (index, character) in characters.into_iter().enumerate() {
            self.push_glyph(Glyph { x: template.x + width * index as f32, width, character, ..template });
        }
    }

    /// Replaces the glyphs from index `first` on with `text`.
    pub fn replace_glyphs_from(&mut self, first: usize, text: &str) {
        let Some(&start) = self.glyphs.get(first) else { return };
        let same_line = self.glyphs.drain(first..).filter(|glyph| (glyph.y - start.y).abs() < 0.7 * start.size);
        let (x, end) = same_line.fold((start.x, start.get_right_edge()), |(x, end), glyph| {
            (x.min(glyph.x), end.max(glyph.get_right_edge()))
        });
        let space_after = std::mem::replace(&mut self.space_shows_from, start.has_space_before.then_some(f32::MIN));
        self.push_text(Glyph { x, width: end - x, ..start }, text);
        self.space_shows_from = self.space_shows_from.or(space_after);
    }
}
