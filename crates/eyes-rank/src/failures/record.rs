//! The lines of one multi-line log record that are worth showing.

use super::eligibility::{exclude_deep_frames, exclude_library_frames};
use super::line::Line;
use super::report::ReportLine;
use super::selection::get_max_bytes;
use super::signals::Signals;
use super::traceback::{find_exception, has_traceback};

/// A record's first line holds its timestamp and fields as well as its message.
const MAX_FIRST_LINE_BYTES: usize = 480;

/// Chooses up to `max_line_count` lines of `text`, a record that starts at line `first_line`.
///
/// The first line comes first, then the exceptions from the innermost cause outwards, then the top frames.
pub fn condense_record(first_line: u64, text: &str, max_line_count: usize) -> Vec<ReportLine> {
    let lines: Vec<_> = (first_line..).zip(text.lines()).map(|(number, text)| Line::parse(number, text)).collect();
    let mut is_eligible: Vec<_> =
        lines.iter().map(|line| !line.has_signals(Signals::BLANK | Signals::SEPARATOR)).collect();
    is_eligible[..lines.len().min(1)].fill(true);
    exclude_deep_frames(&lines, &mut is_eligible);
    exclude_library_frames(&lines, &mut is_eligible);
    let mut indexes: Vec<_> = (0..lines.len()).filter(|index| is_eligible[*index]).collect();
    let is_innermost_last = has_traceback(&lines);
    let exception_index = find_exception(&lines);
    // A traceback inside a JSON string ends with its exception too, so the end of that line stays in view.
    let has_inline_traceback = lines.len() == 1 && text.contains("Traceback (most recent call last)");
    indexes.sort_by_key(|index| {
        let is_exception = lines[*index].signals.is_failure() && !lines[*index].has_signals(Signals::TRACEBACK)
            || Some(*index) == exception_index;
        let order = if is_exception || is_innermost_last { lines.len() - index } else { *index };
        (*index > 0, !is_exception, order)
    });
    indexes.truncate(max_line_count);
    indexes.sort_unstable();
    let described = indexes.into_iter().map(|index| ReportLine {
        number: lines[index].number,
        prefix_bytes: 0,
        max_bytes: if index == 0 { MAX_FIRST_LINE_BYTES } else { get_max_bytes(&lines[index]) },
        focus: if has_inline_traceback { usize::MAX } else { lines[index].evidence_offset },
        repeats: None,
    });
    described.collect()
}
