//! Removes text that a reader cannot see: unpainted, microscopic, clipped away, painted over, or in the colour of its
//! background.
//!
//! Nothing is rendered. Shapes are compared by their bounding boxes, and text is kept whenever that is inconclusive.
//! The invisible text layer of a scan is kept, because it transcribes the image.

use std::cell::OnceCell;
use std::ops::Range;

use foldhash::HashSet;
use hayro_font::kurbo::{Point, Rect};

use super::paint::Color;
use crate::layout::graphics::Glyph;

/// A page with more painted areas is a map or a plot, and its text is not compared with them.
const MAX_AREAS: usize = 5000;
/// Bounds the comparisons between text and areas on one page.
const MAX_COMPARISONS: usize = 20_000_000;
/// An image with more visible glyphs on it than this, and than invisible ones, is a background and not a scan.
const MAX_STAMP_GLYPHS: usize = 100;

/// How a run of glyphs is painted.
#[derive(Clone, Copy, PartialEq)]
pub struct TextPaint {
    /// The colour, if it is known.
    pub color: Option<Color>,
    pub is_unpainted: bool,
    pub is_microscopic: bool,
    /// The bounding box of the clipping path.
    pub clip: Rect,
}

/// What was painted in an [`Area`].
#[derive(Clone, Copy, PartialEq)]
pub enum AreaKind {
    /// An opaque fill of the whole area, with its colour if that is known.
    Solid(Option<Color>),
    Image {
        is_opaque: bool,
    },
    /// A shape, a shading or a translucent fill somewhere within the area.
    Partial,
}

struct Area {
    bounds: Rect,
    kind: AreaKind,
}

struct TextRun {
    first_glyph: usize,
    /// The number of areas that were painted before the run.
    area_count: usize,
    paint: TextPaint,
}

/// The text runs and painted areas of a page, in painting order.
#[derive(Default)]
pub struct PaintLog {
    runs: Vec<TextRun>,
    areas: Vec<Area>,
}

impl PaintLog {
    /// Records that the glyphs from index `first_glyph` on are drawn with `paint`.
    pub fn record_text(&mut self, first_glyph: usize, paint: TextPaint) {
        let area_count = self.areas.len();
        // `ActualText` can replace glyphs with fewer.
        while self.runs.pop_if(|run| run.first_glyph >= first_glyph).is_some() {}
        if self.runs.last().is_none_or(|last| last.paint != paint || last.area_count != area_count) {
            self.runs.push(TextRun { first_glyph, area_count, paint });
        }
    }

    /// Records that something of this `kind` was painted within `bounds`.
    pub fn record_area(&mut self, bounds: Rect, kind: AreaKind) {
        if self.areas.len() <= MAX_AREAS && bounds.area() > 0.0 {
            self.areas.push(Area { bounds, kind });
        }
    }

    /// Removes the invisible `glyphs` of a page with `page_bounds`. Returns whether a word was lost that does not also
    /// occur in the visible text, as the words of a drop shadow do.
    pub fn remove_invisible_words(&self, glyphs: &mut Vec<Glyph>, page_bounds: Rect) -> bool {
        let invisible = self.find_invisible_words(glyphs, page_bounds);
        if invisible.is_empty() {
            return false;
        }
        let mut visible: Vec<Glyph> = Vec::with_capacity(glyphs.len());
        let mut start = 0;
        for range in invisible.iter().chain([&(glyphs.len()..glyphs.len())]) {
            visible.extend(&glyphs[start..range.start]);
            start = range.end;
        }
        let visible_text = collect_alphanumeric_text(&visible);
        let removed_words: HashSet<String> =
            invisible.into_iter().map(|range| collect_alphanumeric_text(&glyphs[range])).collect();
        *glyphs = visible;
        removed_words.iter().any(|word| !visible_text.contains(word))
    }

    /// Returns the index ranges of the invisible words, in ascending order.
    fn find_invisible_words(&self, glyphs: &[Glyph], page_bounds: Rect) -> Vec<Range<usize>> {
        let mut page = PageAnalysis::new(self, glyphs, page_bounds);
        let mut invisible = Vec::new();
        for (run, range) in self.iter_runs(glyphs.len()) {
            page.find_invisible_words_in_run(run, range, &mut invisible);
        }
        invisible
    }

    fn iter_runs(&self, glyph_count: usize) -> impl Iterator<Item = (&TextRun, Range<usize>)> {
        let ends = self.runs.iter().skip(1).map(|run| run.first_glyph).chain([glyph_count]);
        self.runs
            .iter()
            .zip(ends)
            .map(move |(run, end)| (run, run.first_glyph..end.min(glyph_count)))
            .filter(|(_, range)| !range.is_empty())
    }
}

/// The state for classifying the text of one page.
struct PageAnalysis<'a> {
    glyphs: &'a [Glyph],
    log: &'a PaintLog,
    page_bounds: Rect,
    /// Whether images cover most of the page, so that text beneath them is their transcription.
    is_scan: bool,
    /// Whether unpainted text over an image or a drawing is its transcription.
    has_text_layer: bool,
    /// The boxes of painted symbols, such as `●`, that can be the background of other text.
    symbols: OnceCell<Vec<Rect>>,
    comparison_count: usize,
}

impl<'a> PageAnalysis<'a> {
    fn new(log: &'a PaintLog, glyphs: &'a [Glyph], page_bounds: Rect) -> Self {
        let images = log.areas.iter().filter(|area| matches!(area.kind, AreaKind::Image { .. }));
        let image_area: f64 = images.map(|image| image.bounds.area()).sum();
        let is_scan = image_area > 0.5 * page_bounds.area();
        let unpainted_count: usize =
            log.iter_runs(glyphs.len()).filter(|(run, _)| run.paint.is_unpainted).map(|(_, range)| range.len()).sum();
        let is_background = is_scan && glyphs.len() - unpainted_count > unpainted_count.max(MAX_STAMP_GLYPHS);
        PageAnalysis {
            glyphs,
            log,
            page_bounds,
            is_scan,
            has_text_layer: !is_background,
            symbols: OnceCell::new(),
            comparison_count: 0,
        }
    }

    fn find_invisible_words_in_run(&mut self, run: &TextRun, range: Range<usize>, invisible: &mut Vec<Range<usize>>) {
        let paint = &run.paint;
        let is_white = paint.color.is_some_and(|color| color.is_indistinguishable_from(Color::WHITE));
        let is_plain =
            !(paint.is_unpainted || paint.is_microscopic || is_white) && paint.clip.contains_rect(self.page_bounds);
        if is_plain && self.log.areas.is_empty() {
            return;
        }
        let mut start = range.start;
        for line in self.glyphs[range].chunk_by(|a, b| a.direction == b.direction && (a.y - b.y).abs() < 0.5 * a.size) {
            let bounds =
                line.iter().fold(Rect::from_origin_size(line[0].compute_center(), (0.0, 0.0)), |bounds, glyph| {
                    bounds.union_pt(glyph.compute_center())
                });
            // A line that is only partly clipped overflows its cell. It is kept whole, so that no value is truncated.
            let margin = 0.25 * f64::from(line[0].size);
            let is_clipped = paint.clip.is_zero_area() || !paint.clip.inflate(margin, margin).overlaps(bounds);
            let nearby = self.list_overlapping_areas(bounds);
            if is_clipped || !is_plain || nearby.as_ref().is_some_and(|areas| !areas.is_empty()) {
                let mut word_start = start;
                for word in line.chunk_by(|a, b| !b.has_space_before && (b.x - a.get_right_edge()).abs() < 0.2 * a.size)
                {
                    if is_clipped || nearby.as_ref().is_some_and(|areas| self.is_word_invisible(word, run, areas)) {
                        invisible.push(word_start..word_start + word.len());
                    }
                    word_start += word.len();
                }
            }
            start += line.len();
        }
    }

    /// Returns the areas that overlap `bounds`, with their indexes, or `None` if the page is too complex to analyse.
    fn list_overlapping_areas(&mut self, bounds: Rect) -> Option<Vec<(usize, &'a Area)>> {
        self.comparison_count += self.log.areas.len();
        let is_tractable = self.log.areas.len() <= MAX_AREAS && self.comparison_count <= MAX_COMPARISONS;
        is_tractable
            .then(|| self.log.areas.iter().enumerate().filter(|(_, area)| area.bounds.overlaps(bounds)).collect())
    }

    /// Whether most glyphs of `word` are invisible. A word is never split, because a part could read as another value.
    fn is_word_invisible(&self, word: &[Glyph], run: &TextRun, areas: &[(usize, &Area)]) -> bool {
        word.iter().filter(|glyph| self.is_point_invisible(glyph.compute_center(), run, areas)).count() * 2 > word.len()
    }

    fn is_point_invisible(&self, point: Point, run: &TextRun, areas: &[(usize, &Area)]) -> bool {
        let mut background = AreaKind::Solid(Some(Color::WHITE));
        let mut is_covered = false;
        let mut has_picture = false;
        for (index, area) in areas.iter().filter(|(_, area)| area.bounds.contains(point)) {
            has_picture = !matches!(area.kind, AreaKind::Solid(_));
            match area.kind {
                kind if *index < run.area_count => background = kind,
                // Some producers paint the text layer first, then a white page, then the scan.
                AreaKind::Image { .. } if self.is_scan => return false,
                AreaKind::Solid(_) | AreaKind::Image { is_opaque: true } if !run.paint.is_unpainted => {
                    is_covered = true
                }
                _ => {}
            }
        }
        if run.paint.is_unpainted {
            return !(has_picture && self.has_text_layer);
        }
        let lacks_contrast = match (run.paint.color, background) {
            (Some(color), AreaKind::Solid(Some(background))) => color.is_indistinguishable_from(background),
            _ => false,
        };
        is_covered || run.paint.is_microscopic || lacks_contrast && !self.is_on_symbol(point)
    }

    fn is_on_symbol(&self, point: Point) -> bool {
        self.symbols
            .get_or_init(|| list_symbol_boxes(self.log, self.glyphs))
            .iter()
            .any(|symbol| symbol.contains(point))
    }
}

/// Returns the boxes of the solid geometric symbols and dingbats that are painted in a colour other than white.
fn list_symbol_boxes(log: &PaintLog, glyphs: &[Glyph]) -> Vec<Rect> {
    let runs = log.iter_runs(glyphs.len()).filter(|(run, _)| run.paint.color != Some(Color::WHITE));
    let symbols = runs
        .flat_map(|(_, range)| &glyphs[range])
        .filter(|glyph| matches!(glyph.character, '•' | '\u{2580}'..='\u{2BFF}' | '\u{FFFD}'));
    symbols
        .take(MAX_AREAS)
        .map(|glyph| Rect::from_center_size(glyph.compute_center(), (f64::from(glyph.width), f64::from(glyph.size))))
        .collect()
}

fn collect_alphanumeric_text(glyphs: &[Glyph]) -> String {
    glyphs.iter().map(|glyph| glyph.character).filter(|character| character.is_alphanumeric()).collect()
}
