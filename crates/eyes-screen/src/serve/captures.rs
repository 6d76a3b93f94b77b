//! Screenshots as PNG files that only the user can read.

use std::fs;
use std::io::{self, BufWriter};
use std::ops::Range;
use std::path::{self, Path, PathBuf};
use std::time::{Instant, SystemTime};

use serde_json::{Value, json};

use super::error::RequestError;
use super::get_elapsed_ms;
use crate::Screen;
use crate::desktop::{Area, Image};

/// Pruning deletes only files with this prefix and `SUFFIX`.
const PREFIX: &str = "cheap-eyes-capture-";
const SUFFIX: &str = ".png";
const PIXELS_PER_TOKEN: usize = 750;

/// The output directory for screenshots. A server without one rejects the capture operations.
pub struct CaptureDirectory {
    directory: PathBuf,
    temporary: bool,
}

impl CaptureDirectory {
    /// Uses `directory`, creating it if necessary, or a new temporary directory if it is `None`.
    pub fn new(directory: Option<&Path>) -> io::Result<Self> {
        let temporary = directory.is_none();
        let directory = match directory {
            Some(directory) => fs::create_dir_all(directory).and_then(|()| path::absolute(directory))?,
            None => tempfile::Builder::new().prefix(PREFIX).tempdir()?.keep(),
        };
        Ok(Self { directory, temporary })
    }

    pub(super) fn capture_to_file(&self, screen: &Screen, area: Area, scale: f64) -> Result<Value, RequestError> {
        if scale <= 0.0 || scale > 1.0 {
            return Err(RequestError::InvalidScale);
        }
        let start = Instant::now();
        let image = screen.capture_area(area)?;
        let [width, height] = [image.width, image.height].map(|side| ((side as f64 * scale).round() as usize).max(1));
        let (file, bytes) = (self.write_png(width, height, &downscale_to_rgb(&image, width, height)))
            .map_err(|cause| RequestError::WriteCapture { directory: self.directory.clone(), cause })?;
        let file = file.to_string_lossy();
        let tokens = (width * height).div_ceil(PIXELS_PER_TOKEN);
        Ok(
            json!({"ok": true, "ms": get_elapsed_ms(start), "file": file, "w": width, "h": height, "bytes": bytes, "token_est": tokens}),
        )
    }

    pub(super) fn list_or_prune_captures(&self, prune: bool, keep: usize) -> Result<Value, RequestError> {
        let files = self
            .list_captures_newest_first()
            .map_err(|cause| RequestError::ListCaptures { directory: self.directory.clone(), cause })?;
        if prune {
            let removed = files.iter().skip(keep).filter(|file| fs::remove_file(file).is_ok()).count();
            return Ok(json!({"ok": true, "pruned": true, "removed": removed, "keep": keep}));
        }
        let directory = self.directory.to_string_lossy();
        let newest = files.first().map(|file| file.to_string_lossy());
        Ok(json!({"ok": true, "pruned": false, "dir": directory, "count": files.len(), "keep": keep, "newest": newest}))
    }

    /// Writes a PNG file and returns its path and size. An incomplete file is removed.
    fn write_png(&self, width: usize, height: usize, rgb: &[u8]) -> io::Result<(PathBuf, u64)> {
        // Names sort by time.
        let prefix = format!("{PREFIX}{}-", SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros());
        let file = tempfile::Builder::new().prefix(&prefix).suffix(SUFFIX).tempfile_in(&self.directory)?;
        let mut encoder = png::Encoder::new(BufWriter::new(file.as_file()), width as u32, height as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(rgb)?;
        writer.finish()?;
        let (file, path) = file.keep()?;
        Ok((path, file.metadata()?.len()))
    }

    fn list_captures_newest_first(&self) -> io::Result<Vec<PathBuf>> {
        let names = fs::read_dir(&self.directory)?.flatten().filter_map(|entry| entry.file_name().into_string().ok());
        let capture_names = names.filter(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX));
        let mut files: Vec<_> = capture_names.map(|name| self.directory.join(name)).collect();
        files.sort_by(|a, b| b.cmp(a));
        Ok(files)
    }
}

impl Drop for CaptureDirectory {
    fn drop(&mut self) {
        if self.temporary {
            // Fails if the directory contains a capture, which must be kept.
            fs::remove_dir(&self.directory).ok();
        }
    }
}

/// Returns the source pixels that the target pixel `index` covers along one axis.
fn get_source_range(index: usize, target_size: usize, source_size: usize) -> Range<usize> {
    index * source_size / target_size..(index + 1) * source_size / target_size
}

/// Downscales by averaging the source pixels of each target pixel, which keeps small text readable.
fn downscale_to_rgb(image: &Image, width: usize, height: usize) -> Vec<u8> {
    let mut rgb = Vec::with_capacity(width * height * 3);
    for y in 0..height {
        let rows = get_source_range(y, height, image.height);
        for x in 0..width {
            let columns = get_source_range(x, width, image.width);
            let mut sums = [0; 3];
            for offset in
                rows.clone().flat_map(|row| columns.clone().map(move |column| (row * image.width + column) * 4))
            {
                for (sum, &level) in sums.iter_mut().zip(image.pixels[offset..offset + 3].iter().rev()) {
                    *sum += usize::from(level);
                }
            }
            rgb.extend(sums.map(|sum| (sum / (rows.len() * columns.len())) as u8));
        }
    }
    rgb
}
