//! Finds the lines of a record, which lines of other services, streams or processes may interrupt.

use eyes_text::{LineId, Ref, Selection};

use crate::index::codes::{LaterPart, starts_part};
use crate::index::folding::{Folding, RunPosition};
use crate::lexer::source::MAX_GAP_LINES;

impl Folding {
    /// Returns the first line of the record that contains `line`. A line that was not folded is a record by itself.
    pub fn find_record_start(&self, line: LineId) -> LineId {
        let start = self.find_part_start(line);
        self.find_later_part(start).map_or(start, |part| part.record)
    }

    /// Returns the number of the last line of the record that contains `line`.
    pub fn find_record_end(&self, line: LineId) -> u64 {
        let last_part = self.get_later_parts(self.find_record_start(line)).last();
        self.extend_to_part_end(last_part.map_or(line, LaterPart::get_first_line)).last
    }

    /// Returns the lines from `line` to the end of its record, without the lines of other records between them.
    pub fn iter_record_ranges(&self, line: LineId) -> impl Iterator<Item = Ref> + '_ {
        let parts = self.get_later_parts(self.find_record_start(line));
        let starts = parts.iter().map(LaterPart::get_first_line).filter(move |start| *start > line);
        std::iter::once(line).chain(starts).map(|start| self.extend_to_part_end(start))
    }

    /// As [`Self::iter_record_ranges`], line by line.
    pub fn iter_record_lines(&self, line: LineId) -> impl Iterator<Item = LineId> + '_ {
        let numbers = self.iter_record_ranges(line).flat_map(|range| range.first..=range.last);
        numbers.map(move |number| LineId { line: number, ..line })
    }

    /// Returns `lines` with all other lines of the records that they are in.
    pub fn expand_to_records(&self, lines: &Selection) -> Selection {
        let parts = lines.refs().map(|Ref { file, first, last }| Ref {
            file,
            first: self.find_part_start(LineId { file, line: first }).line,
            last: self.extend_to_part_end(LineId { file, line: last }).last,
        });
        self.complete_interrupted_records(parts.collect())
    }

    /// Returns `lines` with all the lines of each interrupted record of which they contain the start of a part.
    pub(crate) fn complete_interrupted_records(&self, lines: Selection) -> Selection {
        let records = self.list_interrupted_records(&lines);
        if records.is_empty() { lines } else { self.add_record_lines(&lines, &records) }
    }

    /// Returns `lines` with all the lines of the records that start at `records`.
    pub(super) fn add_record_lines(&self, lines: &Selection, records: &[LineId]) -> Selection {
        lines.refs().chain(records.iter().flat_map(|&record| self.iter_record_ranges(record))).collect()
    }

    /// Returns the first line of each interrupted record of which `lines` contain the start of a part, in order.
    pub(super) fn list_interrupted_records(&self, lines: &Selection) -> Vec<LineId> {
        let mut records = Vec::new();
        for Ref { file, first, last } in lines.refs().take_while(|_| !self.get_all_later_parts().is_empty()) {
            let first = LineId { file, line: first };
            let last = LineId { file, line: last };
            let started = self.get_parts_of_records_from(first).iter().take_while(|part| part.record <= last);
            let resumed = self.iter_later_parts_from(first).take_while(|part| part.get_first_line() <= last);
            records.extend(started.chain(resumed).map(|part| part.record));
        }
        records.sort_unstable();
        records.dedup();
        records
    }

    /// Returns `lines` extended by `before` and `after` parts. A line that was not folded counts as one.
    pub(crate) fn expand_by_parts(&self, lines: Ref, before: u64, after: u64) -> Ref {
        let first = match self.locate_run(LineId { file: lines.file, line: lines.first }) {
            Some(RunPosition { run, codes, index }) if before > 0 => {
                let start = (0..index).rev().filter(|&index| starts_part(codes[index])).nth(before as usize - 1);
                run.first + start.unwrap_or(0) as u64
            }
            _ => lines.first.saturating_sub(before).max(1),
        };
        let last = match self.locate_run(LineId { file: lines.file, line: lines.last }) {
            Some(RunPosition { run, codes, index }) if after > 0 => {
                let next = (index + 1..codes.len()).filter(|&index| starts_part(codes[index])).nth(after as usize);
                next.map_or(run.last, |index| run.first + index as u64 - 1)
            }
            _ => lines.last.saturating_add(after),
        };
        Ref { first, last, ..lines }
    }

    /// Returns the first part in `lines` of each record that has one there, from its first line in `lines` to its end.
    pub(crate) fn iter_first_parts<'a>(&'a self, lines: &'a Selection) -> impl Iterator<Item = Ref> + 'a {
        let parts = lines.refs().flat_map(move |run| {
            let first_part = self.extend_to_part_end(LineId { file: run.file, line: run.first });
            std::iter::successors(Some(first_part), move |previous| {
                (previous.last < run.last)
                    .then(|| self.extend_to_part_end(LineId { file: run.file, line: previous.last + 1 }))
            })
        });
        parts.filter(|part| !self.resumes_record_in(LineId { file: part.file, line: part.first }, lines))
    }

    /// Whether `line` starts a later part of a record whose first line is in `lines`.
    pub(super) fn resumes_record_in(&self, line: LineId, lines: &Selection) -> bool {
        self.find_later_part(line).is_some_and(|part| lines.contains(part.record))
    }

    /// Returns the first line of each record that starts before `line` and does not end before it, with repeats.
    pub(super) fn iter_unfinished_records(&self, line: LineId) -> impl Iterator<Item = LineId> + '_ {
        let farthest = LineId { line: line.line.saturating_add(MAX_GAP_LINES), ..line };
        let resumed = self.iter_later_parts_from(line).take_while(move |part| part.get_first_line() <= farthest);
        resumed.map(|part| part.record).chain([self.find_record_start(line)]).filter(move |record| *record < line)
    }

    /// Returns the later parts of the record that starts at `record`.
    pub(super) fn get_later_parts(&self, record: LineId) -> &[LaterPart] {
        let parts = self.get_parts_of_records_from(record);
        &parts[..parts.partition_point(|part| part.record == record)]
    }

    /// Returns the later parts of the records that start at or after `line`.
    fn get_parts_of_records_from(&self, line: LineId) -> &[LaterPart] {
        let parts = self.get_all_later_parts();
        &parts[parts.partition_point(|part| part.record < line)..]
    }

    /// Whether lines of other sources interrupt the record that starts at `record`.
    pub(crate) fn is_interrupted(&self, record: LineId) -> bool {
        !self.get_later_parts(record).is_empty()
    }

    /// Returns the later part that starts at `line`.
    pub(super) fn find_later_part(&self, line: LineId) -> Option<&LaterPart> {
        self.iter_later_parts_from(line).next().filter(|part| part.get_first_line() == line)
    }

    fn find_part_start(&self, line: LineId) -> LineId {
        let distance = self.locate_run(line).map_or(0, |RunPosition { codes, index, .. }| {
            codes[..=index].iter().rev().take_while(|code| !starts_part(**code)).count()
        });
        LineId { line: line.line - distance as u64, ..line }
    }

    fn extend_to_part_end(&self, line: LineId) -> Ref {
        let distance = self.locate_run(line).map_or(0, |RunPosition { codes, index, .. }| {
            codes[index + 1..].iter().take_while(|code| !starts_part(**code)).count()
        });
        Ref { file: line.file, first: line.line, last: line.line + distance as u64 }
    }
}
