//! The result of triage: line numbers and byte offsets, never text.

use std::ops::Range;

/// What the output says about the run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// The output has a failure.
    Failed,
    /// The output has no failure, and no statement that the run passed.
    Unknown,
    /// The output states that the run passed.
    Passed,
}

/// The occurrences of one failure or one kind of warning.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Repeats {
    /// The count of occurrences, the one that is shown included.
    pub count: u64,
    /// The first line of the last occurrence.
    pub last_line: u64,
}

impl Repeats {
    pub(super) fn from_line(line: u64) -> Self {
        Self { count: 1, last_line: line }
    }

    pub(super) fn add(&mut self, other: Self) {
        self.count += other.count;
        self.last_line = self.last_line.max(other.last_line);
    }
}

/// A line to show, and the part of it to show.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ReportLine {
    /// The line number, from 1.
    pub number: u64,
    /// The length of the prefix to leave out.
    pub prefix_bytes: usize,
    /// The length to which the rest is truncated.
    pub max_bytes: usize,
    /// An offset after the prefix that truncation keeps in view.
    pub focus: usize,
    /// The occurrences of the failure or warning that starts at this line, if there are several.
    pub repeats: Option<Repeats>,
}

/// A part of one line, such as a path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TextSpan {
    /// The line number, from 1.
    pub line: u64,
    /// The range in the whole line.
    pub bytes: Range<usize>,
}

/// The failures that have the same wording as the one in a passage.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SimilarFailures {
    /// The count of failures, those in the passage included.
    pub count: u64,
    /// The count of those that the passage shows.
    pub shown_count: u64,
    /// The count of distinct source files that the failures name.
    pub file_count: u64,
    /// The files with the most failures, each with its count.
    pub files: Vec<(TextSpan, u64)>,
    /// The quoted names in which the messages differ, if they are few.
    pub names: Vec<TextSpan>,
}

/// What triage found in the output of one run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Report {
    /// Whether the run failed.
    pub verdict: Verdict,
    /// Runs of nearby lines in source order, the likeliest cause first.
    pub passages: Vec<Vec<ReportLine>>,
    /// In a digest, one entry for each passage. Otherwise it is empty.
    pub similar: Vec<SimilarFailures>,
    /// The run's own summary lines that no passage has, or its last lines if it has none.
    pub summary: Vec<ReportLine>,
    /// The first line of each of the commonest kinds of warning, if there are no passages.
    pub warnings: Vec<ReportLine>,
    /// What the other fields leave out.
    pub omitted: Omitted,
}

/// Counts of what a [`Report`] does not show.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Omitted {
    /// Distinct failure blocks.
    pub failure_count: u64,
    /// The first and last line of the likeliest of those blocks.
    pub next_failures: Vec<(u64, u64)>,
    /// Warning lines.
    pub warning_count: u64,
    /// Lines with evidence of a failure that the baseline also has.
    pub known_failure_count: u64,
}
