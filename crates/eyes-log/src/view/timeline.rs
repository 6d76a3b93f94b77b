//! A short histogram of a folding's records and errors over time.

use eyes_mask::{Masked, masked};
use eyes_text::FileId;
use jiff::Timestamp;

use super::View;
use super::parts::strip_prefix;
use crate::index::histogram::BucketCounts;

const MAX_BINS: i64 = 24;
/// A log with fewer timed records is quicker to read than its histogram.
const MIN_RECORDS: u64 = 50;
/// The share of the records at each end that may be excluded as outliers, such as those with a reset clock.
const OUTLIER_DIVISOR: u64 = 200;
/// A bin is reported as a peak if it has this many times the median count.
const PEAK_FACTOR: u64 = 3;
const MIN_PEAK_COUNT: u64 = 10;
const DAY_SECONDS: i64 = 86_400;
/// The bin widths in seconds.
const BIN_WIDTHS: [i64; 22] = {
    const HOUR: i64 = 3600;
    const DAY: i64 = DAY_SECONDS;
    [
        1,
        2,
        5,
        10,
        30,
        60,
        120,
        300,
        600,
        900,
        1800,
        HOUR,
        2 * HOUR,
        3 * HOUR,
        6 * HOUR,
        12 * HOUR,
        DAY,
        2 * DAY,
        7 * DAY,
        30 * DAY,
        90 * DAY,
        360 * DAY,
    ]
};

/// Counts in adjacent intervals of equal width.
struct Bins {
    start_millis: i64,
    width_millis: i64,
    counts: Vec<BucketCounts>,
}

impl View<'_> {
    /// Returns a row of record counts over time and, if there are errors, a row of error counts. Returns no rows if
    /// too few records have a time.
    ///
    /// ```text
    /// records per 5m from 2026-12-05T10:00: 300 300 1812 300 (peak 10:10)
    /// errors: 3 3 90 3 (peak 10:10)
    /// ```
    pub fn format_histogram(&self) -> Vec<Masked> {
        let buckets = self.folding.histogram().list_sorted_buckets();
        let total = count_records(&buckets);
        let kept = trim_outliers(&buckets, total);
        let file = self.folding.files().iter().find(|file| file.stats.time_span.is_some());
        let Some(file) = file.map(|file| file.stats.first.file).filter(|_| total >= MIN_RECORDS) else {
            return Vec::new();
        };
        let Some(bins) = self.build_bins(kept).filter(|bins| bins.counts.len() > 2) else { return Vec::new() };
        let start = self.format_bin_start(file, &bins, 0);
        let records = self.format_counts(file, &bins, |counts| counts.record_count);
        let mut rows =
            vec![masked!("records per {} from {}: {}", format_width(bins.width_millis / 1000), start, records)];
        if let outlier_count @ 1.. = total - count_records(kept) {
            rows[0].push(masked!("; {} more far outside", outlier_count));
        }
        if bins.counts.iter().any(|counts| counts.error_count > 0) {
            rows.push(masked!("errors: {}", self.format_counts(file, &bins, |counts| counts.error_count)));
        }
        rows
    }

    /// Sums `buckets` into the narrowest bins that are few enough. Bins start at round times in the view's zone.
    fn build_bins(&self, buckets: &[(i64, BucketCounts)]) -> Option<Bins> {
        let first = buckets.first()?.0;
        let last = buckets.last()?.0;
        let bucket_width = self.folding.histogram().get_bucket_width();
        let offset = i64::from(self.zone.to_offset(Timestamp::from_millisecond(first).ok()?).seconds()) * 1000;
        // A bin must consist of whole buckets, which start at round times in UTC.
        let offset = if offset % bucket_width == 0 { offset } else { 0 };
        let mut widths = BIN_WIDTHS.iter().map(|seconds| seconds * 1000).filter(|width| width % bucket_width == 0);
        let mut bins = widths.find_map(|width_millis| {
            let start_millis =
                first - (first + offset).rem_euclid(width_millis.min(DAY_SECONDS * 1000).max(bucket_width));
            let bin_count = (last - start_millis) / width_millis + 1;
            let counts = (bin_count <= MAX_BINS).then(|| vec![BucketCounts::default(); bin_count as usize])?;
            Some(Bins { start_millis, width_millis, counts })
        })?;
        for &(start, counts) in buckets {
            bins.counts[((start - bins.start_millis) / bins.width_millis) as usize] += counts;
        }
        Some(bins)
    }

    /// Returns one count for each bin, and the time of the highest if it stands out.
    fn format_counts(&self, file: FileId, bins: &Bins, get_count: fn(&BucketCounts) -> u64) -> Masked {
        let counts: Vec<u64> = bins.counts.iter().map(get_count).collect();
        let text = Masked::join(&counts, " ");
        let mut sorted = counts.clone();
        sorted.sort_unstable();
        let highest = sorted[sorted.len() - 1];
        let is_peak = highest >= MIN_PEAK_COUNT && highest >= PEAK_FACTOR * sorted[sorted.len() / 2];
        match counts.iter().position(|count| *count == highest).filter(|_| is_peak) {
            Some(index) => masked!("{} (peak {})", text, self.format_peak_time(file, bins, index)),
            None => text,
        }
    }

    /// Returns the start of the bin at `index`, without the date if all the bins start on one day.
    fn format_peak_time(&self, file: FileId, bins: &Bins, index: usize) -> Masked {
        let time = self.format_bin_start(file, bins, index);
        let first = self.format_bin_start(file, bins, 0);
        let last = self.format_bin_start(file, bins, bins.counts.len() - 1);
        let date = &first[..first.find(':').map_or(0, |colon| colon - 2)];
        if last.starts_with(date) { strip_prefix(&time, date) } else { time }
    }

    fn format_bin_start(&self, file: FileId, bins: &Bins, index: usize) -> Masked {
        let time = self.format_time(file, bins.start_millis + index as i64 * bins.width_millis).unwrap_or_default();
        let end = time.strip_suffix(":00").filter(|_| bins.width_millis >= 60_000).map_or(time.len(), str::len);
        time.as_masked_str().slice(0..end).to_masked()
    }
}

fn count_records(buckets: &[(i64, BucketCounts)]) -> u64 {
    buckets.iter().map(|(_, counts)| counts.record_count).sum()
}

/// Removes the few records at either end of `buckets`, if they stretch its time span more than tenfold.
fn trim_outliers(buckets: &[(i64, BucketCounts)], total: u64) -> &[(i64, BucketCounts)] {
    let max_outliers = (total / OUTLIER_DIVISOR).max(1);
    let start = count_leading_buckets(buckets.iter(), max_outliers);
    let end = buckets.len() - count_leading_buckets(buckets.iter().rev(), max_outliers);
    let Some([(core_start, _), .., (core_end, _)]) = buckets.get(start..end) else { return buckets };
    let margin = 5 * (core_end - core_start);
    let start = buckets.partition_point(|(time, _)| *time < core_start - margin);
    &buckets[start..buckets.partition_point(|(time, _)| *time <= core_end + margin)]
}

/// Returns how many of the first `buckets` together have at most `max_records`.
fn count_leading_buckets<'a>(buckets: impl Iterator<Item = &'a (i64, BucketCounts)>, max_records: u64) -> usize {
    let mut record_count = 0;
    buckets
        .take_while(|(_, counts)| {
            record_count += counts.record_count;
            record_count <= max_records
        })
        .count()
}

fn format_width(seconds: i64) -> Masked {
    match seconds {
        DAY_SECONDS.. => masked!("{}d", seconds / DAY_SECONDS),
        3600.. => masked!("{}h", seconds / 3600),
        60.. => masked!("{}m", seconds / 60),
        _ => masked!("{}s", seconds),
    }
}
