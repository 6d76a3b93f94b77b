//! Counts of records and errors over time, in bounded memory.

use std::ops::AddAssign;

use foldhash::HashMap;

const SECOND: i64 = 1000;
const HOUR: i64 = 3600 * SECOND;
/// The bucket widths in milliseconds. Each divides the next, so the final width does not depend on record order.
pub(super) const BUCKET_WIDTHS: [i64; 9] =
    [SECOND, 10 * SECOND, 60 * SECOND, 300 * SECOND, 900 * SECOND, HOUR, 24 * HOUR, 720 * HOUR, 8640 * HOUR];
const MAX_BUCKETS: usize = 4096;

/// The number of records in a time interval, and how many of them are errors.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct BucketCounts {
    pub record_count: u64,
    pub error_count: u64,
}

impl AddAssign for BucketCounts {
    fn add_assign(&mut self, other: Self) {
        self.record_count += other.record_count;
        self.error_count += other.error_count;
    }
}

/// A sparse histogram that uses the narrowest of `BUCKET_WIDTHS` at which it has at most `MAX_BUCKETS` buckets.
#[derive(Debug, Clone, Default)]
pub(crate) struct TimeHistogram {
    /// An index into `BUCKET_WIDTHS`.
    pub(super) width_index: usize,
    /// The first millisecond and the counts of each bucket, in order of creation.
    buckets: Vec<(i64, BucketCounts)>,
    /// The index in `buckets` of each first millisecond.
    indexes: HashMap<i64, usize>,
    /// The index of the last record's bucket, which saves most hash lookups.
    last_index: usize,
}

impl PartialEq for TimeHistogram {
    fn eq(&self, other: &Self) -> bool {
        self.width_index == other.width_index && self.list_sorted_buckets() == other.list_sorted_buckets()
    }
}

impl TimeHistogram {
    pub(super) fn from_buckets(width_index: usize, buckets: impl Iterator<Item = (i64, BucketCounts)>) -> Self {
        let mut histogram = Self { width_index, ..Self::default() };
        buckets.for_each(|(start, counts)| histogram.add_to_bucket(start, counts));
        histogram
    }

    /// Returns the width of a bucket in milliseconds.
    pub fn get_bucket_width(&self) -> i64 {
        BUCKET_WIDTHS[self.width_index]
    }

    /// Returns the start and the counts of each non-empty bucket, in time order.
    pub fn list_sorted_buckets(&self) -> Vec<(i64, BucketCounts)> {
        let mut buckets = self.buckets.clone();
        buckets.sort_unstable_by_key(|(start, _)| *start);
        buckets
    }

    #[inline]
    pub(super) fn add_record(&mut self, millis: i64, is_error: bool) {
        let added = BucketCounts { record_count: 1, error_count: is_error.into() };
        let width = self.get_bucket_width();
        match self.buckets.get_mut(self.last_index) {
            Some((start, counts)) if (*start..*start + width).contains(&millis) => *counts += added,
            _ => self.add_to_bucket(millis, added),
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.widen_buckets(self.width_index.max(other.width_index));
        for &(start, counts) in &other.buckets {
            self.add_to_bucket(start, counts);
        }
    }

    fn add_to_bucket(&mut self, millis: i64, counts: BucketCounts) {
        let start = millis - millis.rem_euclid(self.get_bucket_width());
        self.last_index = *self.indexes.entry(start).or_insert(self.buckets.len());
        if let Some((_, total)) = self.buckets.get_mut(self.last_index) {
            *total += counts;
            return;
        }
        self.buckets.push((start, counts));
        if self.buckets.len() > MAX_BUCKETS {
            self.widen_buckets((self.width_index + 1).min(BUCKET_WIDTHS.len() - 1));
        }
    }

    fn widen_buckets(&mut self, width_index: usize) {
        if width_index > self.width_index {
            *self = Self::from_buckets(width_index, std::mem::take(&mut self.buckets).into_iter());
        }
    }
}
