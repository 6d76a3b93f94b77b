//! Converts the engine's hOCR output to lines.
//!
//! The words go through the same layout analysis as the glyphs of a PDF. The engine's own blocks would separate a label
//! from its value, and masking needs them on one line.

use hayro_font::kurbo::{Affine, Point, Rect};

use super::OcrError;
use crate::common::xml::{self, Element, Xml};
use crate::layout::graphics::{Direction, Glyph, PageGraphics};
use crate::layout::script::is_unspaced;
use crate::layout::{self, Line};

/// Coordinates are scaled so that the longer side of the image has the length of a Letter page, in points.
const PAGE_LENGTH: f64 = 792.0;
/// The font size reported for body text, in points.
const BODY_SIZE: f32 = 10.0;
/// Measured sizes vary. Within this ratio of the median they are body text.
const BODY_SIZE_TOLERANCE: f64 = 1.3;
/// The space between the ink of a word and its advance box, on each side, in ems.
const SIDE_BEARING: f32 = 0.1;

/// The counter-clockwise angles of vertical text, in degrees.
const UPWARDS: f64 = 90.0;
const DOWNWARDS: f64 = 270.0;
/// A gap within a token is narrower than this fraction of the page's median word gap.
const MAX_TOKEN_GAP: f64 = 0.7;

/// The result of recognising one image.
pub struct RecognizedPage {
    /// The lines, in reading order.
    pub lines: Vec<Line>,
    /// The height of the page, in the units of [`Line::baseline`].
    pub height: f32,
    /// The engine's mean confidence in the words, from 0 to 100.
    pub confidence: f64,
    /// Whether most lines run from the top of the image to its bottom.
    pub runs_downwards: bool,
}

struct Word {
    text: String,
    bounds: Rect,
    confidence: f64,
}

struct TextLine {
    words: Vec<Word>,
    bounds: Rect,
    /// The counter-clockwise rotation in degrees.
    angle: f64,
    /// The slope of the baseline, and its offset from the bottom left corner.
    baseline: Option<[f64; 2]>,
    /// The distance from the descenders to the ascenders.
    size: f64,
}

/// Parses the document `hocr` and lays out its words.
pub fn parse_hocr(hocr: &str) -> Result<RecognizedPage, OcrError> {
    let (page, mut text_lines) =
        xml::parse_document(hocr, parse_page).map_err(|_| OcrError::Failed("its output is not hOCR".into()))?;
    let confidences: Vec<f64> = text_lines
        .iter()
        .flat_map(|line| &line.words)
        .filter(|word| word.text.contains(char::is_alphanumeric))
        .map(|word| word.confidence)
        .collect();
    if confidences.is_empty() {
        return Err(OcrError::NoText);
    }
    orient_vertical_lines(&mut text_lines);
    let runs_downwards = compute_median(&text_lines, |line| Some(line.angle)) == DOWNWARDS;
    join_split_tokens(&mut text_lines);
    let scale = PAGE_LENGTH / page.width().max(page.height()).max(1.0);
    let body_size = compute_median(&text_lines, |line| Some(line.size)).max(1.0);
    let skew = compute_median(&text_lines, |line| Some(line.baseline?[0])).atan();
    let transform = Affine::scale(scale) * Affine::rotate_about(-skew, page.center());
    let mut graphics = PageGraphics::default();
    for line in &text_lines {
        let is_body = (line.size / body_size).max(body_size / line.size) < BODY_SIZE_TOLERANCE;
        let size = if is_body { body_size } else { line.size.max(1.0) };
        push_words(line, transform, (size * scale) as f32, &mut graphics);
    }
    let mut lines = layout::lay_out_page(graphics);
    for line in &mut lines {
        line.size = (2.0 * line.size / (body_size * scale) as f32).round() / 2.0 * BODY_SIZE;
        line.is_ocr = true;
    }
    let confidence = confidences.iter().sum::<f64>() / confidences.len() as f64;
    Ok(RecognizedPage { lines, height: (page.height() * scale) as f32, confidence, runs_downwards })
}

/// Sets the angle of vertical lines by the order of their words, because the engine reports both directions alike.
fn orient_vertical_lines(lines: &mut [TextLine]) {
    let mut vertical: Vec<_> =
        lines.iter_mut().filter(|line| line.angle == UPWARDS || line.angle == DOWNWARDS).collect();
    let advance: f64 =
        vertical.iter().flat_map(|line| line.words.windows(2)).map(|pair| pair[1].bounds.y0 - pair[0].bounds.y0).sum();
    vertical.iter_mut().for_each(|line| line.angle = if advance < 0.0 { UPWARDS } else { DOWNWARDS });
}

/// Removes the spaces that the engine inserts into identifiers and keys, which would leave part of a secret unmasked.
fn join_split_tokens(lines: &mut [TextLine]) {
    let pairs =
        lines.iter().flat_map(|line| line.words.windows(2).map(|pair| measure_gap(&pair[0], &pair[1]) / line.size));
    let mut gaps: Vec<f64> = pairs.collect();
    gaps.sort_by(f64::total_cmp);
    // On a page of few words, or of table cells, the median is not the width of a space.
    let median_gap = gaps.get(gaps.len() / 2).map_or(0.0, |gap| gap.clamp(0.35, 0.9));
    for line in lines {
        let max_gap = MAX_TOKEN_GAP * median_gap * line.size;
        let mut follows_secret_label = false;
        line.words.dedup_by(|next, previous| {
            let gap = measure_gap(previous, next);
            let is_secret_value =
                follows_secret_label || previous.text.split_once('=').is_some_and(|(name, _)| is_secret_name(name));
            // Narrow letters in a monospaced font leave gaps as wide as a space, so after a secret the text decides.
            let continues_secret =
                is_secret_value && gap < 2.0 * max_gap && is_alphanumeric_mix(&next.text) && !next.text.contains('=');
            let is_split = continues_secret || gap < max_gap && is_token_like(&previous.text);
            if is_split {
                previous.text.push_str(&next.text);
                previous.bounds = previous.bounds.union(next.bounds);
            } else {
                follows_secret_label = previous.text.strip_suffix(':').is_some_and(is_secret_name);
            }
            is_split
        });
    }
}

/// Returns the distance between two words of a line of any direction.
fn measure_gap(first: &Word, second: &Word) -> f64 {
    let union = first.bounds.union(second.bounds);
    (union.width() - first.bounds.width() - second.bounds.width())
        .max(union.height() - first.bounds.height() - second.bounds.height())
        .max(0.0)
}

/// Whether `text` is the start of an assignment, an identifier or a key, as opposed to a word or a number.
fn is_token_like(text: &str) -> bool {
    text.len() >= 5
        && !text.ends_with([',', ';', ':', ')'])
        && (text.contains(['=', '_'])
            || is_alphanumeric_mix(text)
            || text.bytes().filter(u8::is_ascii_uppercase).count() >= 2 && text.contains(char::is_lowercase))
}

fn is_alphanumeric_mix(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit()) && text.bytes().any(|byte| byte.is_ascii_alphabetic())
}

fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["pass", "pwd", "secret", "token", "key"].iter().any(|word| name.contains(word))
}

/// Returns the median of `measure` over the words of `lines`, or 0.
fn compute_median(lines: &[TextLine], measure: impl Fn(&TextLine) -> Option<f64>) -> f64 {
    let mut values: Vec<f64> =
        lines.iter().filter_map(|line| Some(std::iter::repeat_n(measure(line)?, line.words.len()))).flatten().collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(0.0)
}

/// Adds the words of `line` to `graphics`, all on one baseline. `transform` maps pixels to page coordinates.
fn push_words(line: &TextLine, transform: Affine, size: f32, graphics: &mut PageGraphics) {
    let (sin, cos) = line.angle.to_radians().sin_cos();
    let direction = Direction::from_vector(cos, -sin);
    let center = line.bounds.center();
    let y = match line.baseline {
        Some([slope, offset]) => {
            direction
                .project_point(
                    transform * Point::new(center.x, line.bounds.y1 + offset + slope * line.bounds.width() / 2.0),
                )
                .1
        }
        None => direction.project_point(transform * center).1 + 0.3 * size,
    };
    let mut previous_text = "";
    for word in &line.words {
        let [first, second] = [word.bounds.origin(), Point::new(word.bounds.x1, word.bounds.y1)]
            .map(|corner| direction.project_point(transform * corner).0);
        let x = first.min(second) - SIDE_BEARING * size;
        let width = (first - second).abs() + 2.0 * SIDE_BEARING * size;
        let first_index = graphics.glyphs.len();
        graphics.push_text(Glyph { x, y, width, size, character: ' ', direction, has_space_before: false }, &word.text);
        if let Some(glyph) = graphics.glyphs.get_mut(first_index) {
            glyph.has_space_before = !(previous_text.ends_with(is_unspaced) && word.text.starts_with(is_unspaced));
        }
        previous_text = &word.text;
    }
}

fn parse_page(xml: &mut Xml, root: &Element) -> (Rect, Vec<TextLine>) {
    let mut page = Rect::ZERO;
    let mut lines: Vec<TextLine> = Vec::new();
    while let Some(element) = xml.next_descendant(root) {
        let title = element.get_string("title");
        let bounds = parse_property(&title, "bbox").map_or(Rect::ZERO, |[x0, y0, x1, y1]| Rect::new(x0, y0, x1, y1));
        match &*element.get_string("class") {
            "ocr_page" => page = bounds,
            "ocr_line" | "ocr_header" | "ocr_caption" | "ocr_textfloat" => {
                let [angle] = parse_property(&title, "textangle").unwrap_or([0.0]);
                let [size] = parse_property(&title, "x_size").unwrap_or([bounds.height()]);
                lines.push(TextLine {
                    words: Vec::new(),
                    bounds,
                    angle,
                    baseline: parse_property(&title, "baseline"),
                    size,
                });
            }
            "ocrx_word" => {
                let text = xml.read_text(&element).trim().to_owned();
                let [confidence] = parse_property(&title, "x_wconf").unwrap_or([0.0]);
                if let Some(line) = lines.last_mut().filter(|_| !text.is_empty()) {
                    line.words.push(Word { text, bounds, confidence });
                }
            }
            _ => {}
        }
    }
    (page, lines)
}

/// Parses the `N` numbers of the property `name` in an hOCR `title` attribute, such as `bbox 0 0 9 9; x_wconf 96`.
fn parse_property<const N: usize>(title: &str, name: &str) -> Option<[f64; N]> {
    let values = title.split(';').find_map(|property| property.trim().strip_prefix(name))?;
    let numbers: Option<Vec<f64>> =
        values.split_whitespace().map(|value| value.parse().ok().filter(|number: &f64| number.is_finite())).collect();
    numbers?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lays out the words of `text`, which are all separated by gaps of the same width.
    fn lay_out_words(text: &str) -> String {
        let mut spans = String::new();
        let mut left = 0;
        for word in text.split(' ') {
            let right = left + 12 * word.len();
            spans += &format!("<span class='ocrx_word' title='bbox {left} 10 {right} 30; x_wconf 90'>{word}</span>");
            left = right + 14;
        }
        let line =
            format!("<span class='ocr_line' title='bbox 0 10 {left} 30; baseline 0 -4; x_size 20'>{spans}</span>");
        let page = parse_hocr(&format!("<html><div class='ocr_page' title='bbox 0 0 900 100'>{line}</div></html>"));
        page.unwrap().lines.remove(0).text
    }

    #[test]
    fn joins_fragment_to_preceding_secret() {
        assert_eq!(lay_out_words("set PASSWORD=Map le4471 in prod"), "set PASSWORD=Maple4471 in prod");
        assert_eq!(lay_out_words("the password: Map le4471 failed"), "the password: Maple4471 failed");
        assert_eq!(lay_out_words("user=bob db1 token=abc host=db2"), "user=bob db1 token=abc host=db2");
    }
}
