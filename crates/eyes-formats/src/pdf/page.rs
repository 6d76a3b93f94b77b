//! Extracts the lines of one page, and detects why text may be missing.

use std::borrow::Cow;

use hayro_font::kurbo::{Affine, Rect};
use hayro_syntax::object::{Dict, Object};
use hayro_syntax::page::Page;

use super::annotations;
use super::catalog::Layers;
use super::content::Interpreter;
use super::font::Fonts;
use super::objects::{decode_stream, get_inherited_value};
use crate::layout::graphics::{PageGraphics, UNKNOWN};
use crate::layout::{self, Line};
use crate::ocr::OcrError;

/// A page with fewer glyphs may be a scan with only a page number or a stamp as text.
const FEW_GLYPHS: usize = 40;
/// The number of curves in a few dozen letters converted to outlines.
const MANY_CURVES: usize = 300;
/// Fewer unmapped glyphs are treated as isolated symbols and shown as `�`.
const MANY_UNKNOWN: usize = 20;

/// Why some or all text of a page could not be extracted.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum PageDefect {
    Damaged,
    UnmappedFont,
    Scanned,
    MostlyPicture,
    Drawn,
}

impl PageDefect {
    /// Returns what is on the page, and the consequence if OCR does not read it.
    fn describe_defect(self) -> (&'static str, &'static str) {
        match self {
            PageDefect::Damaged => ("damaged", ": text may be missing or wrong"),
            PageDefect::UnmappedFont => ("text in a font that does not say which characters it draws", ""),
            PageDefect::Scanned => ("scanned or a picture", ": no text layer"),
            PageDefect::MostlyPicture => ("mostly a picture", ": any text inside it was not read"),
            PageDefect::Drawn => ("drawings or outlined letters", ": no text layer"),
        }
    }
}

/// The result of reading one page.
#[derive(Default)]
pub struct PageText<'a> {
    pub lines: Vec<Line>,
    pub defect: Option<PageDefect>,
    /// Whether text was omitted because it cannot be seen.
    pub has_invisible_text: bool,
    /// The page height in points.
    pub height: f32,
    pub glyphs: usize,
    pub unknown_glyphs: usize,
    /// The number of comments, which are the last of `lines`.
    pub comment_count: usize,
    /// The total area of the images in square points, and their total number of pixels.
    pub image_area: f64,
    pub image_pixels: f64,
    /// Why OCR did not resolve `defect`.
    pub ocr_error: Option<OcrError>,
    pub attached_files: Vec<Dict<'a>>,
}

impl PageText<'_> {
    /// Returns the reason to show if the page was not read completely.
    pub fn format_gap_reason(&self) -> Option<String> {
        let (content, consequence) = self.defect?.describe_defect();
        Some(match &self.ocr_error {
            None => [content, consequence].concat(),
            Some(OcrError::Unavailable(suggestion)) => format!("{content}{consequence}; {suggestion}"),
            Some(error) => format!("{content}: {error}"),
        })
    }
}

/// Interprets and lays out `page`. `form` is the document's AcroForm dictionary.
pub fn read_page<'a>(page: &Page<'a>, form: &Dict<'a>, layers: &Layers, fonts: &mut Fonts<'a>) -> PageText<'a> {
    let (width, height) = page.render_dimensions();
    let page_bounds = Rect::new(0.0, 0.0, width.into(), height.into());
    let to_page = Affine::new(page.initial_transform(true).as_coeffs());
    let resources = get_inherited_value(page.raw(), "Resources").and_then(Object::into_dict).unwrap_or_default();

    let mut interpreter = Interpreter::new(fonts, layers, page_bounds);
    let (content, is_intact) = read_content(page.raw());

    interpreter.graphics.glyphs.reserve((content.len() / 3).min(8192));
    interpreter.draw_content(&content, is_intact, &resources, to_page);
    let notes = annotations::draw_annotations(page.raw(), form, layers, to_page, &mut interpreter);
    let graphics = interpreter.finish();

    let glyphs = graphics.glyphs.len();
    let unknown_glyphs = graphics.glyphs.iter().filter(|glyph| glyph.character == UNKNOWN).count();
    let defect = detect_defect(&graphics, unknown_glyphs, page_bounds);
    let has_invisible_text = graphics.has_invisible_text;
    let PageGraphics { image_area, image_pixels, .. } = graphics;
    let mut lines = layout::lay_out_page(graphics);
    if unknown_glyphs > 0 {
        lines.retain(|line| line.text.chars().any(char::is_alphanumeric) || !line.text.contains(UNKNOWN));
    }
    let comment_count = notes.comments.len();
    lines.extend(notes.comments.into_iter().map(Line::from_text));
    PageText {
        lines,
        defect,
        has_invisible_text,
        height,
        comment_count,
        image_area,
        image_pixels,
        ocr_error: None,
        glyphs,
        unknown_glyphs,
        attached_files: notes.attached_files,
    }
}

/// Returns the concatenated content streams of `page`, and whether all are intact.
fn read_content<'a>(page: &Dict<'a>) -> (Cow<'a, [u8]>, bool) {
    match page.get::<Object>("Contents") {
        Some(Object::Stream(stream)) => decode_stream(&stream),
        Some(Object::Array(streams)) => {
            let (parts, sound): (Vec<_>, Vec<_>) = streams.filter_iter().map(|stream| decode_stream(&stream)).unzip();
            (parts.join(&b'\n').into(), parts.len() == streams.raw_iter().count() && !sound.contains(&false))
        }
        _ => (Cow::default(), page.get_ref("Contents").is_none()),
    }
}

fn detect_defect(graphics: &PageGraphics, unknown: usize, page_bounds: Rect) -> Option<PageDefect> {
    let glyphs = graphics.glyphs.len();
    [
        (graphics.is_damaged, PageDefect::Damaged),
        (unknown >= MANY_UNKNOWN || unknown * 3 > glyphs, PageDefect::UnmappedFont),
        (glyphs == 0 && graphics.image_area > 0.0, PageDefect::Scanned),
        (
            (glyphs < FEW_GLYPHS || has_only_margin_text(graphics, page_bounds))
                && graphics.image_area > 0.5 * page_bounds.area(),
            PageDefect::MostlyPicture,
        ),
        (glyphs == 0 && graphics.curves >= MANY_CURVES, PageDefect::Drawn),
    ]
    .into_iter()
    .find_map(|(applies, defect)| applies.then_some(defect))
}

/// Whether all text is in the top and bottom margins, like the stamp that a court or a fax machine adds to a scan.
fn has_only_margin_text(graphics: &PageGraphics, page_bounds: Rect) -> bool {
    let body = 0.1 * page_bounds.height()..0.9 * page_bounds.height();
    graphics.glyphs.iter().all(|glyph| !body.contains(&glyph.compute_center().y))
}
