//! Estimates the orientation and size of the text in a bitmap from projection profiles.
//!
//! This takes milliseconds, whereas the OCR engine needs seconds to find that a page is rotated or has no text.

use super::bitmap::Bitmap;

/// The image is profiled in vertical strips of this width, so that columns and slight skew do not merge lines.
const STRIP_WIDTH: usize = 192;
/// The minimum difference between pixels, two apart, that counts as the edge of a stroke.
const MIN_EDGE_CONTRAST: u8 = 40;
/// Rows with fewer edges in a strip are blank, apart from noise and vertical rules.
const MIN_ROW_EDGES: usize = 3;
/// A line of text has at least this many edges in its densest row, within one strip.
const MIN_LINE_EDGES: usize = 10;
const MIN_LINE_HEIGHT: usize = 5;
const MAX_LINE_HEIGHT: usize = 150;

/// Statistics of the horizontal bands of a bitmap that resemble lines of text.
#[derive(Default)]
pub struct TextProfile {
    line_heights: Vec<usize>,
    /// The sum over the lines of the number of edges in their densest row.
    peak_edges: usize,
    /// The edges above and below the densest part of each line.
    ascender_edges: usize,
    descender_edges: usize,
}

impl TextProfile {
    /// Profiles the rows of `bitmap`.
    pub fn from_bitmap(bitmap: &Bitmap) -> TextProfile {
        let mut profile = TextProfile::default();
        for start in (0..bitmap.width).step_by(STRIP_WIDTH) {
            let end = bitmap.width.min(start + STRIP_WIDTH);
            let edge_counts: Vec<usize> =
                bitmap.pixels.chunks_exact(bitmap.width).map(|row| count_edges(&row[start..end])).collect();
            // Borders and photographic noise add the same edges to every row.
            let mut sorted = edge_counts.clone();
            let floor = *sorted.select_nth_unstable(bitmap.height / 10).1 + MIN_ROW_EDGES;
            for band in edge_counts.split(|count| *count < floor) {
                profile.add_band(band, floor);
            }
        }
        profile
    }

    fn add_band(&mut self, edge_counts: &[usize], floor: usize) {
        let peak = edge_counts.iter().copied().max().unwrap_or(0);
        // Larger letters have fewer edges in a strip.
        let min_peak = floor - MIN_ROW_EDGES + if edge_counts.len() > 40 { MIN_LINE_EDGES / 2 } else { MIN_LINE_EDGES };
        if peak < min_peak || !(MIN_LINE_HEIGHT..=MAX_LINE_HEIGHT).contains(&edge_counts.len()) {
            return;
        }
        self.peak_edges += peak;
        self.line_heights.push(edge_counts.len());
        self.ascender_edges += edge_counts.iter().take_while(|count| **count * 2 < peak).sum::<usize>();
        self.descender_edges += edge_counts.iter().rev().take_while(|count| **count * 2 < peak).sum::<usize>();
    }

    /// The number of line segments found.
    pub fn get_line_count(&self) -> usize {
        self.line_heights.len()
    }

    /// Rates how much the bands resemble lines of text. Seen sideways, words vary more in height, and the columns of
    /// monospaced text have fewer edges.
    pub fn compute_score(&self) -> f64 {
        let Some(median) = self.compute_line_height() else { return 0.0 };
        let regular_count = self.line_heights.iter().filter(|height| height.abs_diff(median) * 3 <= median).count();
        regular_count as f64 * (self.peak_edges as f64 / self.get_line_count() as f64).powi(2)
    }

    /// Returns the median height of the lines in pixels.
    pub fn compute_line_height(&self) -> Option<usize> {
        let mut heights = self.line_heights.clone();
        heights.sort_unstable();
        heights.get(heights.len() / 2).copied()
    }

    /// Whether the lines seem to be upside down. Latin script has more ascenders than descenders.
    pub fn is_upside_down(&self) -> bool {
        self.descender_edges * 4 > self.ascender_edges * 5
    }
}

/// Counts the transitions into a steep gradient along `row`.
fn count_edges(row: &[u8]) -> usize {
    let mut count = 0;
    let mut previous_slope = 0;
    for (left, right) in row.iter().zip(row.iter().skip(2)) {
        let slope = if left.abs_diff(*right) < MIN_EDGE_CONTRAST {
            0
        } else if left < right {
            1
        } else {
            -1
        };
        count += usize::from(slope != 0 && slope != previous_slope);
        previous_slope = slope;
    }
    count
}
