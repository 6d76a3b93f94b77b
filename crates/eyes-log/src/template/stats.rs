//! Counts and time spans of sets of records.

use eyes_text::LineId;

/// The earliest and the latest time of some records, in milliseconds since 1970, or `None` if they have no time.
pub type TimeSpan = Option<(i64, i64)>;

/// Returns the smallest span that contains both `left` and `right`.
#[inline]
pub(crate) fn merge_time_spans(left: TimeSpan, right: TimeSpan) -> TimeSpan {
    match (left, right) {
        (Some(left), Some(right)) => Some((left.0.min(right.0), left.1.max(right.1))),
        _ => left.or(right),
    }
}

/// Extends `span` so that it contains `millis`.
#[inline]
pub(crate) fn extend_time_span(span: &mut TimeSpan, millis: i64) {
    let (earliest, latest) = span.get_or_insert((millis, millis));
    *earliest = millis.min(*earliest);
    *latest = millis.max(*latest);
}

/// The size, first line and time span of a set of records.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RecordStats {
    /// The first line of the first record.
    pub first: LineId,
    /// The number of records.
    pub record_count: u64,
    /// The number of lines in those records.
    pub line_count: u64,
    /// The earliest and the latest time of the records.
    pub time_span: TimeSpan,
}

impl RecordStats {
    pub(crate) fn new(first: LineId) -> Self {
        Self { first, record_count: 0, line_count: 0, time_span: None }
    }

    #[inline]
    pub(crate) fn add_record(&mut self, line_count: u64, millis: Option<i64>) {
        self.record_count += 1;
        self.line_count += line_count;
        self.add_time(millis);
    }

    #[inline]
    pub(crate) fn add_time(&mut self, millis: Option<i64>) {
        if let Some(millis) = millis {
            extend_time_span(&mut self.time_span, millis);
        }
    }

    /// Adds the records of `later`, which all follow `self.first`.
    pub fn merge(&mut self, later: &Self) {
        self.record_count += later.record_count;
        self.line_count += later.line_count;
        self.time_span = merge_time_spans(self.time_span, later.time_span);
    }
}
