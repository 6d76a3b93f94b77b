//! Tracking of the headings that enclose a line. Their terms contribute to the line's score.

use crate::query::TermCounts;

/// The level and the terms of each enclosing heading that matches the query, outermost first.
#[derive(Debug, Clone, Default)]
pub struct HeadingStack(Vec<(u8, TermCounts)>);

impl HeadingStack {
    /// Opens a section at `level`, which closes the sections at the same or a deeper level.
    pub fn push_heading(&mut self, level: u8, counts: &TermCounts) {
        self.0.retain(|(enclosing_level, _)| *enclosing_level < level);
        if !counts.is_empty() {
            self.0.push((level, counts.clone()));
        }
    }

    /// Returns the combined term frequencies of the enclosing headings.
    pub fn sum_counts(&self) -> TermCounts {
        self.0.iter().flat_map(|(_, counts)| counts.iter()).collect()
    }
}
