//! OCR of the pages that have no usable text layer. `hayro` renders them.

use foldhash::HashSet;
use hayro::hayro_interpret::InterpreterSettings;
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};
use hayro_syntax::page::Page;

use super::page::{PageDefect, PageText};
use crate::common::parallel::map_indexes_in_parallel;
use crate::layout::Line;
use crate::ocr::{self, Bitmap, MAX_SCALED_PIXELS, OcrEngine, OcrError, RecognizedPage};

const POINTS_PER_INCH: f64 = 72.0;
/// A scan is rendered at its own resolution within these bounds, and vector content at the upper one.
const MIN_DPI: f64 = 150.0;
const MAX_DPI: f64 = 300.0;
/// The renderer's limit on the width and the height, in pixels.
const MAX_SIDE_PIXELS: f64 = 30_000.0;
/// Images with fewer pixels cannot hold legible text.
const MIN_IMAGE_PIXELS: f64 = 500.0;

/// Recognises each of `pages` that needs it, and adds the lines or the error to its entry in `texts`.
pub fn recognize_pages(pages: &[Page], texts: &mut [PageText], engine: &dyn OcrEngine) {
    let indexes: Vec<usize> = (0..texts.len()).filter(|index| needs_ocr(&texts[*index])).collect();
    let results = map_indexes_in_parallel(indexes.len(), usize::MAX, |position, ()| {
        recognize_page(&pages[indexes[position]], &texts[indexes[position]], engine)
    });
    for (index, result) in indexes.into_iter().zip(results) {
        match result.unwrap_or_else(|| Err(OcrError::Failed("the page cannot be rendered".into()))) {
            Ok(recognized) => merge_lines(&mut texts[index], recognized),
            Err(error) => texts[index].ocr_error = Some(error),
        }
    }
}

fn needs_ocr(text: &PageText) -> bool {
    match text.defect {
        Some(PageDefect::Scanned | PageDefect::MostlyPicture | PageDefect::Drawn) => true,
        // Where only some symbols are unmapped, the text layer is still better than OCR.
        Some(PageDefect::UnmappedFont) => text.unknown_glyphs * 3 > text.glyphs,
        Some(PageDefect::Damaged) | None => false,
    }
}

fn recognize_page(page: &Page, text: &PageText, engine: &dyn OcrEngine) -> Result<RecognizedPage, OcrError> {
    engine.check_availability()?;
    let dpi = match text.defect {
        Some(PageDefect::Scanned | PageDefect::MostlyPicture) if text.image_pixels < MIN_IMAGE_PIXELS => {
            return Err(OcrError::NoText);
        }
        Some(PageDefect::Scanned | PageDefect::MostlyPicture) => {
            POINTS_PER_INCH * (text.image_pixels / text.image_area).sqrt()
        }
        _ => MAX_DPI,
    };
    ocr::recognize_bitmap(render_page(page, dpi), engine)
}

fn render_page(page: &Page, dpi: f64) -> Bitmap {
    let (width, height) = page.render_dimensions();
    let max_scale = (MAX_SCALED_PIXELS as f64 / f64::from(width * height))
        .sqrt()
        .min(MAX_SIDE_PIXELS / f64::from(width.max(height)));
    // A scan of 72 dpi or less is usually one whose producer took pixels for points.
    let dpi = if dpi < 1.05 * POINTS_PER_INCH && f64::from(width.max(height)) > 1500.0 {
        POINTS_PER_INCH
    } else {
        dpi.clamp(MIN_DPI, MAX_DPI)
    };
    let scale = (dpi / POINTS_PER_INCH).min(max_scale) as f32;
    let render_settings = RenderSettings { force_image_interpolation: true, ..RenderSettings::default() };
    let pixmap_settings = PixmapSettings { x_scale: scale, y_scale: scale, bg_color: WHITE };
    let pixmap =
        hayro::render(page, &RenderCache::new(), &InterpreterSettings::default(), &render_settings, &pixmap_settings);
    Bitmap::from_samples(pixmap.width().into(), pixmap.height().into(), pixmap.data_as_u8_slice(), 4)
}

/// Adds the `recognized` lines to `text`. Exact lines, such as a stamp or a comment, are kept and not repeated.
fn merge_lines(text: &mut PageText, recognized: RecognizedPage) {
    if text.defect == Some(PageDefect::UnmappedFont) {
        text.lines.drain(..text.lines.len() - text.comment_count);
    }
    let known_words: HashSet<&str> = text.lines.iter().flat_map(split_words).collect();
    let mut lines = recognized.lines;
    lines.retain(|line| {
        split_words(line).filter(|word| known_words.contains(word)).count() * 4 <= split_words(line).count() * 3
    });
    for line in &mut lines {
        line.baseline = line.baseline.map(|baseline| baseline * text.height / recognized.height);
    }
    let header_count =
        text.lines.iter().take_while(|line| line.baseline.is_some_and(|baseline| baseline < text.height / 2.0)).count();
    text.lines.splice(header_count..header_count, lines);
    text.defect = None;
    text.unknown_glyphs = 0;
}

fn split_words(line: &Line) -> impl Iterator<Item = &str> {
    line.text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty())
}
