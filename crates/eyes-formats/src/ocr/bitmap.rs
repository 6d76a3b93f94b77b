//! Greyscale bitmaps, and the transformations that prepare them for OCR.

use pic_scale::{ImageSize, ImageStore, ImageStoreMut, PicScaleError, ResamplingFunction, Scaler};

/// An 8-bit greyscale image.
#[derive(Clone)]
pub struct Bitmap {
    pub width: usize,
    pub height: usize,
    /// The rows, from top to bottom.
    pub pixels: Vec<u8>,
}

impl Bitmap {
    /// Converts interleaved 8-bit `samples`: grey or RGB, each optionally followed by straight alpha.
    pub fn from_samples(width: usize, height: usize, samples: &[u8], channel_count: usize) -> Bitmap {
        let has_alpha = channel_count.is_multiple_of(2);
        let mut pixels: Vec<u8> = match channel_count {
            1 | 2 => samples.iter().copied().step_by(channel_count).collect(),
            _ => samples.chunks_exact(channel_count).map(compute_luma).collect(),
        };
        let alphas = samples.iter().skip(channel_count - 1).step_by(channel_count);
        if has_alpha && alphas.clone().any(|alpha| *alpha < u8::MAX) {
            // Light text on a transparent background needs a dark one.
            let opaque = pixels.iter().zip(alphas.clone()).filter(|(_, alpha)| **alpha > 127);
            let (light_count, total) =
                opaque.fold((0, 0), |(light, total), (pixel, _)| (light + usize::from(*pixel > 127), total + 1));
            let background = if light_count * 2 > total && total * 2 < pixels.len() { 0 } else { 255 };
            for (pixel, alpha) in pixels.iter_mut().zip(alphas.map(|alpha| u32::from(*alpha))) {
                *pixel = ((u32::from(*pixel) * alpha + background * (255 - alpha)) / 255) as u8;
            }
        }
        pixels.resize(width * height, u8::MAX);
        Bitmap { width, height, pixels }
    }

    /// Inverts the image if it is mostly dark, because OCR expects dark text on a light background.
    pub fn normalize_polarity(&mut self) {
        const SAMPLE_STEP: usize = 37;
        let mut sample: Vec<u8> = self.pixels.iter().copied().step_by(SAMPLE_STEP).collect();
        let middle = sample.len() / 2;
        if !sample.is_empty() && *sample.select_nth_unstable(middle).1 < 100 {
            self.pixels.iter_mut().for_each(|pixel| *pixel = !*pixel);
        }
    }

    /// Returns the image rotated clockwise by `quarter_turns`.
    pub fn rotate_bitmap(&self, quarter_turns: usize) -> Bitmap {
        let mut rotated = self.clone();
        if quarter_turns % 2 == 1 {
            (rotated.width, rotated.height) = (self.height, self.width);
            for (x, row) in rotated.pixels.chunks_exact_mut(self.height).enumerate() {
                row.iter_mut()
                    .rev()
                    .zip(self.pixels[x..].iter().step_by(self.width))
                    .for_each(|(target, source)| *target = *source);
            }
        }
        if quarter_turns % 4 >= 2 {
            rotated.pixels.reverse();
        }
        rotated
    }

    /// Returns the image resampled by `factor`.
    pub fn resample_bitmap(&self, factor: f64) -> Result<Bitmap, PicScaleError> {
        let [width, height] = [self.width, self.height].map(|length| ((length as f64 * factor) as usize).max(1));
        let scaler = Scaler::new(ResamplingFunction::CatmullRom);
        let plan =
            scaler.plan_planar_resampling(ImageSize::new(self.width, self.height), ImageSize::new(width, height))?;
        let mut pixels = vec![0; width * height];
        plan.resample(
            &ImageStore::borrow(&self.pixels, self.width, self.height)?,
            &mut ImageStoreMut::borrow(&mut pixels, width, height)?,
        )?;
        Ok(Bitmap { width, height, pixels })
    }

    /// Encodes the image in the PGM format.
    pub fn encode_pgm(&self) -> Vec<u8> {
        [format!("P5\n{} {}\n255\n", self.width, self.height).as_bytes(), &self.pixels].concat()
    }
}

fn compute_luma(rgb: &[u8]) -> u8 {
    ((77 * u32::from(rgb[0]) + 150 * u32::from(rgb[1]) + 29 * u32::from(rgb[2])) >> 8) as u8
}
