//! The choice of a digest's lines within its token budget.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::failure::Failure;
use super::message::find_quoted_ranges;
use crate::failures::line::Line;
use crate::failures::output::RunOutput;
use crate::failures::report::{Report, ReportLine, SimilarFailures, TextSpan};
use crate::failures::selection::{BYTES_PER_TOKEN, estimate_truncated_tokens};
use crate::failures::steps::split_steps;
use crate::failures::triage::{CommonPrefix, MAX_NEXT_FAILURES, MAX_SUMMARY_LINE_BYTES};
use crate::failures::verdict::find_failed_summary;

/// The length to which a failure's first line and message are truncated, and that for any other line.
const MAX_MESSAGE_BYTES: usize = 200;
const MAX_DETAIL_BYTES: usize = 130;
/// The first kind's example is shown whole if it has at most this many lines.
const WHOLE_EXAMPLE_LINES: usize = 8;
/// The similar tests of one kind that are named.
const MAX_NAMED_TESTS: usize = 5;
/// The files of one kind are all listed if their paths have at most this many bytes. Otherwise the commonest is.
const MAX_PATH_LIST_BYTES: usize = 110;
/// The quoted names of one kind are listed if there are at most this many, none longer than `MAX_NAME_BYTES`.
const MAX_LISTED_NAMES: usize = 8;
const MAX_NAME_BYTES: usize = 40;
/// The tokens of the separator and the counts of one kind.
const KIND_TOKENS: f32 = 8.0;
const RESERVED_DETAIL_LINES: usize = 2;

/// The lines that are chosen so far.
struct Plan<'a> {
    lines: &'a [Line],
    remaining_tokens: f32,
    /// For each kind that is shown, the index and the maximum length of its lines.
    passages: Vec<Vec<(usize, usize)>>,
    chosen_indexes: HashSet<usize>,
    chosen_texts: HashSet<u64>,
}

impl Plan<'_> {
    /// Starts a passage with the lines that identify `example`. Returns whether they fit.
    ///
    /// A later test is identified by its name alone, so that as many tests as possible are named.
    fn start_passage(&mut self, example: &Failure<'_>, extra_tokens: f32) -> bool {
        let mut indexes = vec![example.indexes.start];
        if self.passages.is_empty() || !example.is_test() {
            indexes.push(example.find_message());
            indexes.extend(example.find_origin_line());
            indexes.extend(example.find_path().map(|(index, _)| index));
        }
        indexes.sort_unstable();
        indexes.dedup();
        let line_tokens: f32 =
            indexes.iter().map(|index| estimate_truncated_tokens(&self.lines[*index], MAX_MESSAGE_BYTES)).sum();
        let token_count = KIND_TOKENS + extra_tokens + line_tokens;
        if token_count > self.remaining_tokens && !self.passages.is_empty() {
            return false;
        }
        self.remaining_tokens -= token_count;
        self.chosen_indexes.extend(&indexes);
        self.chosen_texts.extend(indexes.iter().map(|index| self.lines[*index].text_hash));
        self.passages.push(indexes.into_iter().map(|index| (index, MAX_MESSAGE_BYTES)).collect());
        true
    }

    /// Adds to the passage at `position` those `indexes` of `failure` that fit and whose text is not shown yet.
    ///
    /// A key whose value starts on the next line is added with that line.
    fn add_lines(&mut self, position: usize, failure: &Failure<'_>, indexes: impl IntoIterator<Item = usize>) {
        for index in indexes {
            let last = failure.find_compared_value(index).unwrap_or(index);
            if !self.chosen_texts.contains(&self.lines[last].text_hash) {
                (index..=last).for_each(|index| self.add_line(position, index));
            }
        }
    }

    fn add_line(&mut self, position: usize, index: usize) {
        let token_count = estimate_truncated_tokens(&self.lines[index], MAX_DETAIL_BYTES);
        if token_count <= self.remaining_tokens && self.chosen_indexes.insert(index) {
            self.remaining_tokens -= token_count;
            self.chosen_texts.insert(self.lines[index].text_hash);
            self.passages[position].push((index, MAX_DETAIL_BYTES));
        }
    }

    fn is_shown(&self, failure: &Failure<'_>) -> bool {
        self.chosen_indexes.contains(&failure.indexes.start)
    }

    /// Adds the lines that follow the messages in importance, as far as they fit. `kinds` are those with a passage.
    fn add_secondary_lines(&mut self, kinds: &[Vec<Failure<'_>>]) {
        let first_example = &kinds[0][0];
        let whole_example = first_example.list_eligible_lines();
        if whole_example.len() <= WHOLE_EXAMPLE_LINES && !first_example.is_test() {
            whole_example.into_iter().for_each(|index| self.add_line(0, index));
        }
        for (position, kind) in kinds.iter().enumerate() {
            self.add_line(position, kind[0].find_message());
        }
        let similar_tests =
            kinds.iter().enumerate().filter(|(_, kind)| kind[0].is_test()).flat_map(|(position, kind)| {
                kind.iter().skip(1).take(MAX_NAMED_TESTS).map(move |test| (position, test))
            });
        for (position, test) in similar_tests.clone() {
            self.add_line(position, test.indexes.start);
        }
        self.add_lines(0, first_example, first_example.list_diagnostic_lines());
        for (position, kind) in kinds.iter().enumerate() {
            self.add_lines(position, &kind[0], kind[0].find_path().map(|(index, _)| index));
            self.add_lines(position, &kind[0], kind[0].list_source_context());
        }
        for (position, kind) in kinds.iter().enumerate() {
            self.add_lines(position, &kind[0], kind[0].list_diagnostic_lines());
        }
        for (position, test) in similar_tests {
            if self.is_shown(test) {
                let message = test.find_message();
                let values = test.list_diagnostic_lines().into_iter().filter(|index| *index > message);
                self.add_lines(position, test, [message].into_iter().chain(values.take(1)));
            }
        }
    }
}

/// Replaces the passages of `report` by one for each of `kinds` that fits `max_tokens`, and counts the others.
pub fn write_digest(output: &RunOutput, kinds: &[Vec<Failure<'_>>], max_tokens: usize, report: &mut Report) {
    let lines = &output.lines;
    let mut plan = Plan {
        lines,
        remaining_tokens: max_tokens as f32,
        passages: Vec::new(),
        chosen_indexes: HashSet::default(),
        chosen_texts: HashSet::default(),
    };
    for kind in kinds {
        let similar = summarize_similar_failures(lines, kind);
        let spans = similar.files.iter().map(|(span, _)| span).chain(&similar.names);
        let span_tokens = spans.map(|span| 2.0 + span.bytes.len() as f32 / BYTES_PER_TOKEN).sum();
        if !plan.start_passage(&kind[0], span_tokens) {
            break;
        }
        if plan.passages.len() == 1 {
            // The first failure's values come before the names of any others.
            plan.add_lines(0, &kind[0], kind[0].list_diagnostic_lines().into_iter().take(RESERVED_DETAIL_LINES));
        }
        report.similar.push(similar);
    }
    let (shown_kinds, omitted_kinds) = kinds.split_at(plan.passages.len());
    plan.add_secondary_lines(shown_kinds);
    for (similar, kind) in report.similar.iter_mut().zip(shown_kinds) {
        similar.shown_count = kind.iter().filter(|failure| plan.is_shown(failure)).count() as u64;
    }
    report.omitted.failure_count += omitted_kinds.iter().map(|kind| kind.len() as u64).sum::<u64>();
    let next_ranges = omitted_kinds.iter().take(MAX_NEXT_FAILURES).map(|kind| &kind[0].indexes);
    report.omitted.next_failures =
        next_ranges.map(|indexes| (lines[indexes.start].number, lines[indexes.end - 1].number)).collect();
    let prefix = CommonPrefix::from_output(output);
    let mut summary = find_failed_summary(lines, &split_steps(lines));
    summary.retain(|index| !plan.chosen_texts.contains(&lines[*index].text_hash));
    report.summary = summary.iter().map(|index| prefix.describe_line(&lines[*index], MAX_SUMMARY_LINE_BYTES)).collect();
    report.passages = plan.passages.into_iter().map(|chosen| describe_passage(lines, prefix, chosen)).collect();
}

fn describe_passage(lines: &[Line], prefix: CommonPrefix, mut chosen: Vec<(usize, usize)>) -> Vec<ReportLine> {
    chosen.sort_unstable();
    let described = chosen.into_iter().map(|(index, max_bytes)| prefix.describe_line(&lines[index], max_bytes));
    described.map(|line| ReportLine { focus: 0, ..line }).collect()
}

/// Counts the failures of `kind`. For diagnostics it also lists their files, and their quoted names if those differ.
fn summarize_similar_failures(lines: &[Line], kind: &[Failure<'_>]) -> SimilarFailures {
    let mut similar = SimilarFailures { count: kind.len() as u64, ..SimilarFailures::default() };
    if kind.len() == 1 || kind[0].is_test() {
        return similar;
    }
    let mut files = count_spans(lines, kind, Failure::find_path);
    similar.file_count = files.len() as u64;
    if files.iter().map(|(span, _)| span.bytes.len()).sum::<usize>() > MAX_PATH_LIST_BYTES {
        files.truncate(1);
    }
    similar.files = files;

    let names = count_spans(lines, kind, find_first_quoted_name);
    if (2..=MAX_LISTED_NAMES).contains(&names.len()) && names.iter().all(|(span, _)| span.bytes.len() <= MAX_NAME_BYTES)
    {
        similar.names = names.into_iter().map(|(span, _)| span).collect();
    }
    similar
}

fn find_first_quoted_name(failure: &Failure<'_>) -> Option<(usize, Range<usize>)> {
    let message = failure.find_message();
    let text = failure.get_text(message);
    // A quoted type or expression is no name.
    let name =
        find_quoted_ranges(text).into_iter().next().filter(|range| !text[range.clone()].contains([' ', '<', '[']))?;
    Some((message, name))
}

/// Returns each distinct text that `find_span` finds in `failures` with its count, the commonest first.
fn count_spans<'a>(
    lines: &[Line],
    failures: &[Failure<'a>],
    find_span: impl Fn(&Failure<'a>) -> Option<(usize, Range<usize>)>,
) -> Vec<(TextSpan, u64)> {
    let mut counts = HashMap::<&str, (TextSpan, u64)>::default();
    for failure in failures {
        let Some((index, range)) = find_span(failure) else { continue };
        let offset = lines[index].prefix.label_end;
        let span = TextSpan { line: lines[index].number, bytes: offset + range.start..offset + range.end };
        counts.entry(&failure.get_text(index)[range]).or_insert((span, 0)).1 += 1;
    }
    let mut counts: Vec<_> = counts.into_values().collect();
    counts.sort_by_key(|(span, count)| (std::cmp::Reverse(*count), span.line));
    counts
}
