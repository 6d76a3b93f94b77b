//! Optical character recognition: prepares images for the caller's [`OcrEngine`] and converts its output to lines.

mod bitmap;
mod engine;
mod hocr;
mod profile;

pub use bitmap::Bitmap;
pub use engine::{NoOcr, OcrEngine, OcrError, OcrImage};
pub use hocr::RecognizedPage;
use profile::TextProfile;

/// The mean word confidence from which a page counts as read. Text in a wrong orientation or script scores about 35.
const MIN_CONFIDENCE: f64 = 55.0;
/// The line height, in pixels, to which text outside `LINE_HEIGHTS` is scaled.
const TARGET_LINE_HEIGHT: usize = 32;
const LINE_HEIGHTS: std::ops::Range<usize> = 19..80;
/// No image is enlarged beyond this number of pixels.
pub const MAX_SCALED_PIXELS: usize = 25_000_000;
/// With fewer line segments, the profile is no evidence that the text is sideways, or upside down.
const MIN_SIDEWAYS_LINES: usize = 10;
const MIN_UPSIDE_DOWN_LINES: usize = 30;

/// Recognises the text of `bitmap`, trying the likeliest orientation first.
pub fn recognize_bitmap(mut bitmap: Bitmap, engine: &dyn OcrEngine) -> Result<RecognizedPage, OcrError> {
    if bitmap.pixels.is_empty() {
        return Err(OcrError::NoText);
    }
    bitmap.normalize_polarity();
    let profiles = [TextProfile::from_bitmap(&bitmap), TextProfile::from_bitmap(&bitmap.rotate_bitmap(1))];
    let mut error = OcrError::NoText;
    for quarter_turns in rank_orientations(&profiles) {
        match recognize_rotated_image(&bitmap, quarter_turns, &profiles, engine) {
            // The engine reads text that runs downwards, but less accurately.
            Ok(page) if page.runs_downwards => {
                return recognize_rotated_image(&bitmap, quarter_turns + 3, &profiles, engine).or(Ok(page));
            }
            Err(OcrError::LowConfidence) => error = OcrError::LowConfidence,
            // The engine finds words in text of any orientation, if only wrong ones.
            Err(OcrError::NoText) => break,
            result => return result,
        }
    }
    Err(error)
}

fn recognize_rotated_image(
    bitmap: &Bitmap,
    quarter_turns: usize,
    profiles: &[TextProfile; 2],
    engine: &dyn OcrEngine,
) -> Result<RecognizedPage, OcrError> {
    let prepared = normalize_line_height(bitmap.rotate_bitmap(quarter_turns), &profiles[quarter_turns % 2])?;
    recognize_image(OcrImage::Pgm(&prepared.encode_pgm()), engine)
}

/// Recognises `image` as it is, and rejects a result of low confidence.
pub fn recognize_image(image: OcrImage, engine: &dyn OcrEngine) -> Result<RecognizedPage, OcrError> {
    let page = hocr::parse_hocr(&engine.recognize_text(image)?)?;
    tracing::debug!(confidence = page.confidence, line_count = page.lines.len(), "recognised an image");
    if page.confidence < MIN_CONFIDENCE { Err(OcrError::LowConfidence) } else { Ok(page) }
}

/// Returns the clockwise quarter turns to try. `profiles` are those of the image as it is and after one turn.
fn rank_orientations(profiles: &[TextProfile; 2]) -> Vec<usize> {
    let [upright, sideways] = profiles;
    let is_sideways =
        sideways.get_line_count() >= MIN_SIDEWAYS_LINES && sideways.compute_score() > upright.compute_score();
    let axes = if is_sideways { [1, 0] } else { [0, 1] };
    let mut turns = Vec::new();
    for axis in axes.into_iter().filter(|axis| profiles[*axis].get_line_count() > 0) {
        let is_upside_down =
            profiles[axis].get_line_count() >= MIN_UPSIDE_DOWN_LINES && profiles[axis].is_upside_down();
        turns.extend(if is_upside_down { [axis + 2, axis] } else { [axis, axis + 2] });
    }
    turns
}

/// Enlarges small text, such as that of a screenshot, and reduces very large text.
fn normalize_line_height(bitmap: Bitmap, profile: &TextProfile) -> Result<Bitmap, OcrError> {
    let Some(height) = profile.compute_line_height().filter(|height| !LINE_HEIGHTS.contains(height)) else {
        return Ok(bitmap);
    };
    let max_factor = (MAX_SCALED_PIXELS as f64 / bitmap.pixels.len() as f64).sqrt().clamp(1.0, 4.0);
    let factor = (TARGET_LINE_HEIGHT as f64 / height as f64).clamp(0.5, max_factor);
    bitmap.resample_bitmap(factor).map_err(|error| OcrError::Failed(format!("the image cannot be scaled: {error}")))
}
