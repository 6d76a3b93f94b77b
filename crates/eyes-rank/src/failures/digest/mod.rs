//! The digest of one tool's output that has many failures: one example of each kind, with counts.
//!
//! Ranking by probability shows the same error dozens of times when a compiler or a test runner repeats it, and leaves
//! out the other kinds. A digest needs the text of the blocks, so it reads them again.

mod failure;
mod message;
mod plan;
mod test_names;

use eyes_text::{FileId, LineSet, Scan, Selection};
use foldhash::{HashMap, HashSet};

use self::failure::{Failure, RunText, find_file_heading};
use self::test_names::TestNames;
use super::blocks::{Block, find_blocks};
use super::output::RunOutput;
use super::report::{Report, Verdict};
use super::selection::{estimate_line_tokens, get_max_bytes};
use super::triage::CommonPrefix;

/// A report within both of these limits shows its blocks whole.
const MAX_WHOLE_REPORT_TOKENS: f32 = 330.0;
const MAX_WHOLE_REPORT_FAILURES: usize = 5;
/// Up to this many diagnostics, each file has kinds of its own, as it needs a fix of its own.
const MAX_FAILURES_BY_FILE: usize = 6;
/// The tokens of a digest when the caller sets no limit.
const DEFAULT_DIGEST_TOKENS: usize = 560;
/// A digest has only blocks, so it replaces a report only if this fraction of the report's lines are in blocks.
const MIN_BLOCK_FRACTION: f32 = 0.6;
/// The length to which the text of a line is kept.
const MAX_TEXT_BYTES: usize = 600;

impl RunOutput {
    /// Condenses `report`, which is the triage of this output, if it is a long list of one tool's failures.
    ///
    /// The lines are those of `file` in `input`. `max_tokens` replaces the default size of a digest.
    pub fn condense_report<S: Scan>(
        &self,
        input: &S,
        file: FileId,
        mut report: Report,
        max_tokens: Option<usize>,
    ) -> Result<Report, S::Error> {
        // A CI job runs many programs, so its blocks are no list of one tool's failures.
        if report.verdict != Verdict::Failed || self.has_ci_markers() {
            return Ok(report);
        }
        let blocks = find_blocks(&self.lines);
        let run = self.read_block_texts(input, file, &blocks)?;
        let failures: Vec<_> = blocks.iter().map(|block| Failure::new(&run, block.lines.clone())).collect();
        let shown: HashSet<u64> = report.passages.iter().flatten().map(|line| line.number).collect();
        let (statuses, failures) = partition_repeated_statuses(failures);
        remove_status_omissions(&mut report, &statuses, &shown);
        self.insert_file_headings(&mut report, &failures, &shown);

        let shown_lines = self.lines.iter().filter(|line| shown.contains(&line.number));
        let token_count: f32 = shown_lines.map(estimate_line_tokens).sum();
        let block_lines = blocks.iter().flat_map(|block| &self.lines[block.lines.clone()]);
        let block_fraction =
            block_lines.filter(|line| shown.contains(&line.number)).count() as f32 / shown.len() as f32;
        let failure_count = failures.len();
        let kinds = group_by_kind(failures, &shown);
        let listed_count: usize = kinds.iter().map(Vec::len).sum();
        // Statuses take one line each, so they are no reason to shorten the tests that have details.
        let has_test_details = kinds.iter().flatten().any(Failure::has_test_details);
        let example_count = kinds.iter().flatten().filter(|failure| !(has_test_details && failure.is_status())).count();
        let is_long = token_count > MAX_WHOLE_REPORT_TOKENS || example_count > MAX_WHOLE_REPORT_FAILURES;
        if !is_long || example_count < 2 || block_fraction < MIN_BLOCK_FRACTION {
            return Ok(report);
        }
        tracing::debug!(token_count, listed_count, kind_count = kinds.len(), "replaced a report by its digest");
        // Next to failed tests, the other blocks are what the tests printed.
        let unlisted_count = if kinds[0][0].is_test() { 0 } else { failure_count - listed_count };
        report.omitted.failure_count = self.dropped_failure_count + unlisted_count as u64;
        plan::write_digest(self, &kinds, max_tokens.unwrap_or(DEFAULT_DIGEST_TOKENS), &mut report);
        Ok(report)
    }

    /// Adds to the passages of `report` the lines above the `shown` failures that name their file or origin.
    fn insert_file_headings(&self, report: &mut Report, failures: &[Failure<'_>], shown: &HashSet<u64>) {
        let prefix = CommonPrefix::from_output(self);
        for failure in failures.iter().filter(|failure| shown.contains(&failure.get_first_line().number)) {
            let Some(heading) =
                failure.find_file_heading().or(failure.find_origin_line()).map(|index| &self.lines[index])
            else {
                continue;
            };
            let first_number = failure.get_first_line().number;
            let passage =
                report.passages.iter_mut().find(|passage| passage.iter().any(|line| line.number == first_number));
            if let Some(passage) = passage
                && let Err(position) = passage.binary_search_by_key(&heading.number, |line| line.number)
            {
                passage.insert(position, prefix.describe_line(heading, get_max_bytes(heading)));
            }
        }
    }

    /// Reads the lines of `blocks`, the line above each, and the file names that a linter prints above them.
    fn read_block_texts<S: Scan>(&self, input: &S, file: FileId, blocks: &[Block]) -> Result<RunText<'_>, S::Error> {
        let headings = blocks.iter().filter_map(|block| find_file_heading(&self.lines, block.lines.start));
        let indexes =
            blocks.iter().flat_map(|block| block.lines.start.saturating_sub(1)..block.lines.end).chain(headings);
        let numbers: LineSet = indexes.map(|index| (self.lines[index].number, self.lines[index].number)).collect();
        let mut texts = vec![Box::default(); self.lines.len()];
        input.scan(
            &Selection::from_iter([(file, numbers)]),
            |block| block.lines().filter_map(|(id, text)| self.copy_message(id.line, text)).collect::<Vec<_>>(),
            |copies| copies.into_iter().for_each(|(index, text)| texts[index] = text),
        )?;
        Ok(RunText { lines: &self.lines, texts })
    }

    /// Returns the index of line `number`, and the start of its `text` after the prefix.
    fn copy_message(&self, number: u64, text: &str) -> Option<(usize, Box<str>)> {
        let index = self.lines.binary_search_by_key(&number, |line| line.number).ok()?;
        let message = text[self.lines[index].prefix.label_end..].trim_ascii_end();
        Some((index, message[..message.floor_char_boundary(MAX_TEXT_BYTES)].into()))
    }
}

/// Separates the status lines of the tests that also have a block with details, from all other `failures`.
fn partition_repeated_statuses(failures: Vec<Failure<'_>>) -> (Vec<Failure<'_>>, Vec<Failure<'_>>) {
    let detailed = failures.iter().filter(|failure| failure.has_test_details());
    let names = TestNames::from_headings(detailed.flat_map(Failure::iter_headings));
    failures
        .into_iter()
        .partition(|failure| failure.is_status() && names.contains(failure.get_text(failure.indexes.start)))
}

/// Removes `statuses` from the omissions of `report`, as they are no failures of their own.
fn remove_status_omissions(report: &mut Report, statuses: &[Failure<'_>], shown: &HashSet<u64>) {
    let lines = statuses.iter().map(Failure::get_first_line);
    let shown_identities: HashSet<_> =
        lines.clone().filter(|line| shown.contains(&line.number)).map(|line| line.compute_identity_hash()).collect();
    let identities: HashSet<_> = lines.clone().map(|line| line.compute_identity_hash()).collect();
    let omitted = &mut report.omitted;
    omitted.failure_count = omitted.failure_count.saturating_sub((identities.len() - shown_identities.len()) as u64);
    omitted.next_failures.retain(|(first, _)| lines.clone().all(|line| line.number != *first));
}

/// Groups `failures` by their wording: the earliest kind first, then the commonest.
///
/// Every failed test is kept. Tests provoke and print errors, so a kind that is no test and no diagnostic is
/// kept only if it has a `shown` line and no failed test has details.
fn group_by_kind<'a>(failures: Vec<Failure<'a>>, shown: &HashSet<u64>) -> Vec<Vec<Failure<'a>>> {
    let mut kinds: Vec<Vec<Failure<'a>>> = Vec::new();
    let mut indexes = HashMap::default();
    let has_test_details = failures.iter().any(Failure::has_test_details);
    let separates_files = failures.len() <= MAX_FAILURES_BY_FILE;
    for failure in failures {
        let path = if separates_files && failure.is_diagnostic() { failure.find_path() } else { None };
        let path = path.map(|(index, range)| &failure.get_text(index)[range]);
        let index = *indexes.entry((failure.is_test(), failure.compute_similarity_key(), path)).or_insert(kinds.len());
        kinds.resize_with(kinds.len().max(index + 1), Vec::new);
        kinds[index].push(failure);
    }
    kinds.retain(|kind| {
        let is_shown = kind.iter().any(|failure| shown.contains(&failure.get_first_line().number));
        is_shown && !has_test_details
            || kind[0].is_test()
            || kind[0].is_diagnostic() && !(has_test_details && kind[0].has_frames())
    });
    // A list of statuses explains nothing, so it is never the first kind.
    kinds.sort_by_key(|kind| kind[0].is_status());
    if let [_, others @ ..] = &mut kinds[..] {
        others.sort_by_key(|kind| (kind[0].is_status(), std::cmp::Reverse(kind.len())));
    }
    kinds
}
