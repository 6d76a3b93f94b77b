//! A long result folded for its first reply: one source record of each group, with a count and a time span.
//!
//! If that is still too long, lines are truncated. Then the commonest groups without errors are given in compact form,
//! and finally only counted. Rows are always in line order.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::ControlFlow;

use eyes_log::{GroupId, RecordStats, View};
use eyes_mask::{Masked, masked};
use eyes_source::Lines;
use eyes_text::{LineId, Ref, Selection};

use super::folded::Logs;
use crate::error::Result;
use crate::formatting::truncate_line;
use crate::output::{Excerpt, ModeResult, Output, Row};

/// The part of `reply_max_bytes` that the header, the frame and the footer need.
const FRAME_BYTES: usize = 1200;
/// The size of a summary that is preferred to one with longer lines or more records.
const PREFERRED_BYTES: usize = 4000;
const MAX_LINE_BYTES: usize = 1000;
const MIN_LINE_BYTES: usize = 160;
/// The layouts that are tried in turn: whether small groups are shown whole, and the length of a line.
const LAYOUTS: [Layout; 4] = [
    Layout { shows_small_groups: true, line_bytes: MAX_LINE_BYTES, max_lines: usize::MAX },
    Layout { shows_small_groups: true, line_bytes: 400, max_lines: usize::MAX },
    Layout { shows_small_groups: false, line_bytes: 400, max_lines: usize::MAX },
    Layout { shows_small_groups: false, line_bytes: 240, max_lines: usize::MAX },
];
/// A group with at most this many records is shown whole, if it fits.
pub const FEW_RECORDS: u64 = 3;
/// A longer record is shown by its first and last lines, which is where a traceback names the failure.
const MAX_RECORD_LINES: u64 = 12;
const MIN_ENTRY_BYTES: usize = 40;

#[derive(Clone, Copy)]
struct Layout {
    shows_small_groups: bool,
    line_bytes: usize,
    max_lines: usize,
}

/// One group's part of the result.
struct Entry {
    group: GroupId,
    stats: RecordStats,
    first_record: Vec<LineId>,
    /// All its lines if the group is small, or else none.
    all_lines: Vec<LineId>,
}

/// A row with the line at which it is shown.
type PositionedRow = (LineId, Row);

struct Summarizer<'a> {
    logs: &'a Logs<'a>,
    view: View<'a>,
    /// The text of every line that may be shown.
    texts: BTreeMap<LineId, Masked>,
}

impl Logs<'_> {
    /// Completes a `result` whose lines were chosen from these logs: copies the lines, adds a summary if they take more
    /// than `max_unfolded_bytes`, and records what the labels mean.
    pub fn complete_result(self, result: &mut ModeResult, max_unfolded_bytes: usize) -> Result<()> {
        if let Output::Lines { summary } = &mut result.output {
            let focus = std::mem::take(&mut result.excerpt.focus);
            result.excerpt = Excerpt::from_input(self.input, &result.lines)?;
            result.excerpt.focus = focus;
            *summary = summarize_lines(&self, &result.lines, &result.excerpt, max_unfolded_bytes)?;
        }
        result.labels = Some(self.into_labels(Vec::new()));
        Ok(())
    }
}

/// Returns `None` if `lines` take at most `max_unfolded_bytes`, or if no record repeats.
fn summarize_lines(
    logs: &Logs<'_>,
    lines: &Selection,
    excerpt: &Excerpt,
    max_unfolded_bytes: usize,
) -> Result<Option<Vec<Row>>> {
    let capacity = logs.services.config.settings.reply_max_bytes.saturating_sub(FRAME_BYTES).max(FRAME_BYTES / 4);
    if fits_without_folding(excerpt, max_unfolded_bytes.min(capacity)) {
        return Ok(None);
    }
    let mut entries = list_entries(logs, lines)?;
    if entries.iter().all(|entry| entry.stats.record_count == 1) {
        return Ok(None);
    }
    entries.sort_by_key(|entry| (Reverse(logs.folding.get_group(entry.group).severity), entry.stats.record_count));
    let candidates = &entries[..entries.len().min(capacity / MIN_ENTRY_BYTES)];
    let candidate_lines = candidates.iter().flat_map(|entry| entry.first_record.iter().chain(&entry.all_lines));
    let texts = read_lines(logs, &candidate_lines.map(|line| Ref::from(*line)).collect(), usize::MAX)?;
    let summarizer = Summarizer { logs, view: logs.view(), texts };

    let non_log_lines = logs.select_non_log_lines(lines);
    let non_log_texts = read_lines(logs, &non_log_lines, capacity / 2)?;
    let omitted_line_count = non_log_lines.len() - non_log_texts.len() as u64;
    let mut placed: Vec<PositionedRow> =
        non_log_texts.into_iter().map(|(at, text)| (at, Row::Fragment(at, text))).collect();
    let fitted = summarizer.fit_entries(candidates, capacity.saturating_sub(summarizer.measure_rows(&placed)));
    let omitted = &entries[fitted.len()..];
    placed.extend(fitted.into_iter().flatten());
    placed.sort_by_key(|(line, _)| *line);

    let mut rows: Vec<Row> = placed.into_iter().map(|(_, row)| row).collect();
    if !omitted.is_empty() {
        let line_count: u64 = omitted.iter().map(|entry| entry.stats.line_count).sum();
        rows.push(Row::Text(masked!("(omitted {} more groups, with {} lines)", omitted.len(), line_count)));
    }
    if omitted_line_count > 0 {
        rows.push(Row::Text(masked!("(omitted {} more lines of the files that are not logs)", omitted_line_count)));
    }
    Ok(Some(rows))
}

fn measure_line(line: LineId, text: &str) -> usize {
    text.len().min(4 * MAX_LINE_BYTES) + line.line.ilog10() as usize + 7
}

fn fits_without_folding(excerpt: &Excerpt, max_bytes: usize) -> bool {
    let mut byte_count = 0;
    excerpt.runs().iter().flat_map(|run| run.as_lines().iter()).all(|(line, text)| {
        byte_count += measure_line(line, &text);
        byte_count <= max_bytes
    })
}

/// Reads as many of the first `lines` as fit in `max_bytes` with their labels.
fn read_lines(logs: &Logs<'_>, lines: &Selection, max_bytes: usize) -> Result<BTreeMap<LineId, Masked>> {
    let mut texts = BTreeMap::new();
    let mut byte_count = 0;
    logs.input.scan_until_break(lines, copy_lines, |copied| {
        for (line, text) in copied {
            byte_count += measure_line(line, &text);
            if byte_count > max_bytes {
                return ControlFlow::Break(());
            }
            texts.insert(line, text);
        }
        ControlFlow::Continue(())
    })?;
    Ok(texts)
}

fn copy_lines(lines: Lines<'_>) -> Vec<(LineId, Masked)> {
    lines.iter().map(|(line, text)| (line, truncate_line(text, 4 * MAX_LINE_BYTES, 0))).collect()
}

fn list_entries(logs: &Logs<'_>, lines: &Selection) -> Result<Vec<Entry>> {
    let folding = &logs.folding;
    let counts = folding.count_by_group(logs.input, lines)?;
    let small =
        counts.iter().filter(|(_, stats)| stats.record_count <= FEW_RECORDS && stats.line_count <= MAX_RECORD_LINES);
    let mut small_groups: BTreeMap<GroupId, Vec<LineId>> = small.map(|(group, _)| (*group, Vec::new())).collect();
    for Ref { file, first, last } in
        lines.intersection(&folding.select_group_lines(|id| small_groups.contains_key(&id))).refs()
    {
        for line in (first..=last).map(|line| LineId { file, line }) {
            if let Some(group) = folding.find_group_at(line) {
                small_groups.entry(group.id).or_default().push(line);
            }
        }
    }
    let entries = counts.into_iter().map(|(group, stats)| {
        let mut first_record: Vec<LineId> = folding.iter_record_lines(stats.first).collect();
        let edge_line_count = MAX_RECORD_LINES as usize / 2;
        if first_record.len() > 2 * edge_line_count {
            first_record.drain(edge_line_count..first_record.len() - edge_line_count);
        }
        first_record.retain(|line| lines.contains(*line));
        Entry { group, stats, first_record, all_lines: small_groups.remove(&group).unwrap_or_default() }
    });
    Ok(entries.collect())
}

impl Summarizer<'_> {
    /// Returns the rows of as many of the first `entries` as fit in `capacity`, by entry.
    fn fit_entries(&self, entries: &[Entry], capacity: usize) -> Vec<Vec<PositionedRow>> {
        let shortest = Layout { shows_small_groups: false, line_bytes: MIN_LINE_BYTES, max_lines: usize::MAX };
        let preferred = LAYOUTS.into_iter().map(|layout| (layout, capacity.min(PREFERRED_BYTES)));
        for (layout, capacity) in preferred.chain([(shortest, capacity)]) {
            let rows: Vec<_> = entries.iter().map(|entry| self.format_records(entry, layout)).collect();
            if rows.iter().map(|rows| self.measure_rows(rows)).sum::<usize>() <= capacity {
                return rows;
            }
        }
        let mut rows: Vec<_> = entries.iter().map(|entry| self.format_compact_entry(entry)).collect();
        // Source lines get what the compact lines leave, and at least a third.
        let compact_bytes: usize = rows.iter().map(|rows| self.measure_rows(rows)).sum();
        let mut upgrade_budget = capacity.saturating_sub(compact_bytes).max(capacity / 3);
        for (entry, rows) in entries.iter().zip(&mut rows) {
            let upgraded = self.format_records(entry, Layout { max_lines: 1, ..shortest });
            let extra_bytes = self.measure_rows(&upgraded).saturating_sub(self.measure_rows(rows));
            let Some(remaining) = upgrade_budget.checked_sub(extra_bytes) else { break };
            upgrade_budget = remaining;
            *rows = upgraded;
        }
        // The note on omitted groups needs some of the capacity.
        let mut byte_count = 100;
        rows.retain(|rows| {
            byte_count += self.measure_rows(rows);
            byte_count <= capacity
        });
        rows
    }

    fn format_compact_entry(&self, entry: &Entry) -> Vec<PositionedRow> {
        let text = masked!(
            "{} x{} {}",
            entry.group.to_label(),
            entry.stats.record_count,
            self.view.get_compact_text(entry.group)
        );
        vec![(entry.stats.first, Row::Text(text))]
    }

    /// Returns the source lines of `entry`, and under them its counts unless every line is shown.
    fn format_records(&self, entry: &Entry, layout: Layout) -> Vec<PositionedRow> {
        let is_whole = layout.shows_small_groups && !entry.all_lines.is_empty();
        let lines = if is_whole { &entry.all_lines } else { &entry.first_record };
        let mut rows = Vec::new();
        for (line, text) in lines.iter().take(layout.max_lines).filter_map(|line| self.texts.get_key_value(line)) {
            let text =
                truncate_line(text.as_masked_str(), layout.line_bytes, self.view.find_focus_offset(entry.group, text));
            rows.push((*line, Row::Fragment(*line, text)));
        }
        if (rows.len() as u64) < entry.stats.line_count {
            let first_text = self.texts.get(&entry.stats.first).map_or("", Masked::as_str);
            let mut text = masked!("  {}", self.view.format_repeats(entry.group, &entry.stats, first_text));
            if entry.stats.line_count > entry.stats.record_count {
                text.push(masked!(", {} lines", entry.stats.line_count));
            }
            rows.push((rows.last().map_or(entry.stats.first, |(line, _)| *line), Row::Text(text)));
        }
        rows
    }

    /// Returns an upper bound of the bytes that `rows` take in a reply.
    fn measure_rows(&self, rows: &[PositionedRow]) -> usize {
        let sizes = rows.iter().map(|(line, row)| match row {
            Row::Fragment(_, text) => self.logs.input.format_ref(*line).len() + text.len() + 6,
            Row::Annotation(_, text) | Row::Text(text) => text.len() + 4,
            Row::Lines(_) => 0,
        });
        sizes.sum()
    }
}
