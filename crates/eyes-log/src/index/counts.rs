//! Counts the lines of a selection by group.

use std::collections::BTreeMap;

use eyes_text::{Block, LineId, Scan, Selection};

use crate::index::folding::{Folding, RunPosition};
use crate::template::id::GroupId;
use crate::template::stats::{RecordStats, merge_time_spans};

impl Folding {
    /// Returns each group that has lines in `selection`, with the statistics of those lines, ordered by first line.
    pub fn count_by_group<S: Scan>(
        &self,
        input: &S,
        selection: &Selection,
    ) -> Result<Vec<(GroupId, RecordStats)>, S::Error> {
        let selection = selection.intersection(&self.lines());
        let mut counts = self.count_lines_by_group(&selection);
        // The time span of a whole group is known. That of a part has to be read.
        let mut is_partial = vec![false; counts.len()];
        for (group, stats) in self.groups().iter().zip(&mut counts) {
            match stats {
                Some(stats) if stats.line_count == group.stats.line_count => *stats = group.stats,
                Some(_) => is_partial[group.id.index()] = group.stats.time_span.is_some(),
                None => {}
            }
        }
        let partial_lines = selection.intersection(&self.select_group_lines(|group| is_partial[group.index()]));
        if !partial_lines.is_empty() {
            input.scan(
                &partial_lines,
                |block| self.read_time_spans(block),
                |read| {
                    for (group, read) in read {
                        if let Some(stats) = &mut counts[group.index()] {
                            stats.time_span = merge_time_spans(stats.time_span, read.time_span);
                        }
                    }
                },
            )?;
        }
        let mut counts: Vec<_> =
            self.iter_group_ids().zip(counts).filter_map(|(id, stats)| Some((id, stats?))).collect();
        counts.sort_by_key(|(_, stats)| stats.first);
        Ok(counts)
    }

    /// Returns the statistics, without times, of each group's lines in `selection`, by group index.
    fn count_lines_by_group(&self, selection: &Selection) -> Vec<Option<RecordStats>> {
        let mut counts = vec![None; self.groups().len()];
        for lines in selection.refs() {
            let first = LineId { file: lines.file, line: lines.first };
            let Some(RunPosition { codes, index, .. }) = self.locate_run(first) else { continue };
            let Some(mut group) = self.find_group_at(first).map(|group| group.id) else { continue };
            for (line, &code) in (lines.first..=lines.last).zip(&codes[index..]) {
                let binding = self.get_binding(code);
                group = binding.map_or(group, |binding| binding.group);
                let stats = counts[group.index()].get_or_insert(RecordStats::new(LineId { line, ..first }));
                let starts_part = binding.is_some() || line == lines.first;
                stats.record_count +=
                    u64::from(starts_part && !self.resumes_record_in(LineId { line, ..first }, selection));
                stats.line_count += 1;
            }
        }
        counts
    }

    fn read_time_spans(&self, block: Block<'_>) -> BTreeMap<GroupId, RecordStats> {
        let mut time_spans = BTreeMap::new();
        for (line, text) in block.lines() {
            if let Some(group) = self.find_group_at(line) {
                let millis = self.get_format(line.file).parse_millis(text);
                time_spans.entry(group.id).or_insert(RecordStats::new(line)).add_time(millis);
            }
        }
        time_spans
    }
}
