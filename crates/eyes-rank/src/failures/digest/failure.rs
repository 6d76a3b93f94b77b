//! A failure block with its text, and the order in which its lines are worth showing.

use std::ops::Range;

use super::message::{find_path, find_quoted_ranges, normalize_message};
use crate::failures::eligibility::exclude_deep_frames;
use crate::failures::line::Line;
use crate::failures::signals::Signals;
use crate::failures::traceback::{find_exception, has_traceback};

/// A test's block with no more lines than this only states that the test failed.
const MAX_STATUS_LINES: usize = 2;
/// The member of a TAP report that has the expected value, which is no wording.
const TAP_VALUE_KEY: &str = "expected:";
const TAP_ACTUAL_KEY: &str = "actual:";
const MAX_EVIDENCE_LINES: usize = 5;
/// A longer line of evidence is the dump of an object, of which a truncated part says little.
const MAX_EVIDENCE_BYTES: usize = 300;
const MAX_EXCERPT_LINES: usize = 3;
/// The source lines that are shown above the statement that raised an exception.
const SOURCE_CONTEXT_LINES: usize = 4;

/// The lines of a run, and the text after the prefix of those that are in blocks.
pub struct RunText<'a> {
    pub lines: &'a [Line],
    /// Indexed like `lines`. Text that was not read is empty.
    pub texts: Vec<Box<str>>,
}

/// One failure block.
#[derive(Clone)]
pub struct Failure<'a> {
    run: &'a RunText<'a>,
    /// Indexes into the run's lines.
    pub indexes: Range<usize>,
}

impl<'a> Failure<'a> {
    /// Creates the failure that consists of the lines of `run` at `indexes`.
    pub fn new(run: &'a RunText<'a>, indexes: Range<usize>) -> Self {
        Self { run, indexes }
    }

    /// Returns the line that states the failure.
    pub fn get_first_line(&self) -> &'a Line {
        &self.run.lines[self.indexes.start]
    }

    /// Returns the text after the prefix of the run's line at `index`.
    pub fn get_text(&self, index: usize) -> &'a str {
        &self.run.texts[index]
    }

    /// Returns whether the block starts with the name of a failed test.
    pub fn is_test(&self) -> bool {
        self.get_first_line().has_signals(Signals::FAILED_TEST | Signals::NUMBERED)
    }

    /// Returns whether the block names a failed test, and gives no details.
    pub fn is_status(&self) -> bool {
        self.is_test() && self.indexes.len() <= MAX_STATUS_LINES
    }

    /// Returns whether the block names a failed test, and is more than a status.
    pub fn has_test_details(&self) -> bool {
        self.is_test() && !self.is_status()
    }

    /// Iterates over the lines that identify a test, of which a status line repeats one.
    pub fn iter_headings(&self) -> impl Iterator<Item = &'a str> {
        let start = self.indexes.start;
        // Python's unittest prints the docstring between the name and a rule.
        let third_line = self.run.lines[self.indexes.clone()].get(2);
        let docstring = third_line.filter(|line| line.has_signals(Signals::SEPARATOR)).map(|_| start + 1);
        // Mocha prints the number and each enclosing suite on a line of its own, and then the name with a colon.
        let is_numbered = self.get_first_line().has_signals(Signals::NUMBERED);
        let mut title_lines = self.indexes.clone().take_while(|index| is_numbered && self.is_informative(*index));
        let title = title_lines.find(|index| self.get_text(*index).ends_with(':'));
        [start].into_iter().chain(docstring).chain(title).map(|index| self.get_text(index))
    }

    /// Returns whether the block is a compiler's or a linter's error.
    pub fn is_diagnostic(&self) -> bool {
        let first = self.get_first_line();
        first.has_signals(Signals::ERROR_LABEL) && !first.has_signals(Signals::LOG_RECORD) && self.find_path().is_some()
    }

    /// Returns the index of the line that says what went wrong.
    pub fn find_message(&self) -> usize {
        let mut body = self.indexes.clone().skip(1).filter(|index| self.is_informative(*index));
        let is_failure = |index: &usize| self.run.lines[*index].signals.is_failure();
        let message = if self.is_test() && !self.has_traceback() {
            // The test's source code, which pytest prints first, names exceptions too.
            let pytest_error = body.clone().find(|index| self.get_text(*index).starts_with("E   "));
            let labelled = body
                .clone()
                .find(|index| self.is_tap_value(*index) || self.run.lines[*index].has_signals(Signals::ERROR_LABEL));
            let mut by_strength = [Signals::STRONG, Signals::WEAK].into_iter();
            pytest_error.or(labelled).or_else(|| {
                by_strength.find_map(|signals| body.clone().find(|index| self.run.lines[*index].has_signals(signals)))
            })
        } else if self.has_traceback() {
            find_exception(&self.run.lines[self.indexes.clone()]).map(|offset| self.indexes.start + offset)
        } else if self.get_first_line().has_signals(Signals::FRAME) {
            body.rfind(is_failure)
        } else {
            None
        };
        let message = message.unwrap_or(self.indexes.start);
        if self.is_tap_value(message) || self.is_diagnostic() {
            return message;
        }
        self.find_continuation(message).unwrap_or(message)
    }

    /// Returns the next line if line `index` only introduces it, as for a panic's message or a YAML block scalar.
    fn find_continuation(&self, index: usize) -> Option<usize> {
        let text = self.get_text(index);
        let without_indicator = text.trim_end_matches(['-', '+']).strip_suffix(['|', '>']).map(str::trim_end);
        let is_label = without_indicator.unwrap_or(text).ends_with(':');
        Some(index + 1).filter(|next| is_label && *next < self.indexes.end && self.is_informative(*next))
    }

    /// Returns the wording that similar failures share. The statuses of tests are all similar.
    pub fn compute_similarity_key(&self) -> String {
        let message = self.find_message();
        if self.is_test() && message == self.indexes.start {
            return String::new();
        }
        if self.is_tap_value(message) {
            return TAP_VALUE_KEY.into();
        }
        let wording = normalize_message(self.get_text(message));
        // Failed comparisons of strings all have the same wording, so they are told apart by the file of their test.
        let has_strings = !find_quoted_ranges(self.get_text(message)).is_empty();
        let is_assertion = self.is_test() && has_strings && wording.to_lowercase().contains("assert");
        let test_path = self.iter_non_library_paths().next().filter(|_| is_assertion);
        wording + test_path.map_or("", |(index, range)| &self.get_text(index)[range])
    }

    /// Iterates over the source locations that are not in libraries, as the line and the range of the path.
    fn iter_non_library_paths(&self) -> impl DoubleEndedIterator<Item = (usize, Range<usize>)> {
        let located = self.indexes.clone().filter(|index| !self.run.lines[*index].has_signals(Signals::LIBRARY));
        located.filter_map(|index| Some((index, find_path(self.get_text(index))?)))
    }

    /// Returns the line that names the source file, and the range of the path in that line's text.
    pub fn find_path(&self) -> Option<(usize, Range<usize>)> {
        if let Some(heading) = self.find_file_heading() {
            return Some((heading, 0..self.get_text(heading).len()));
        }
        let mut paths = self.iter_non_library_paths();
        // Python prints the innermost frame last.
        let is_innermost_last = self.has_traceback() || self.iter_marked_statements().next().is_some();
        let path = if is_innermost_last { paths.next_back() } else { paths.next() };
        path.or_else(|| Some((self.indexes.start, find_path(self.get_text(self.indexes.start))?)))
    }

    /// Returns the index of the file name under which a linter lists this block.
    pub fn find_file_heading(&self) -> Option<usize> {
        find_file_heading(self.run.lines, self.indexes.start).filter(|_| {
            let position = self.get_text(self.indexes.start).split_ascii_whitespace().next().unwrap_or_default();
            position.contains(':') && position.bytes().all(|byte| byte.is_ascii_digit() || byte == b':')
        })
    }

    /// Returns the line above a C or C++ error that names the program's own code, which led to the error in a header.
    pub fn find_origin_line(&self) -> Option<usize> {
        let text = self.get_text(self.indexes.start.checked_sub(1)?).trim_start();
        let is_origin = text.ends_with("required from here") || text.starts_with("In file included from ");
        is_origin.then(|| self.indexes.start - 1)
    }

    /// Lists the lines with the values, the assertion or the source code of the failure.
    pub fn list_diagnostic_lines(&self) -> Vec<usize> {
        let lines = self.run.lines;
        let body = self.list_eligible_lines();
        let body = body.iter().copied().filter(|index| *index > self.indexes.start && self.is_informative(*index));
        let message = self.find_message();
        let has_diff = body.clone().any(|index| lines[index].has_signals(Signals::DIFF));
        let evidence = body.clone().filter(|index| {
            let line = &lines[*index];
            let is_evidence = line.has_signals(Signals::STRONG | Signals::ASSERTION | Signals::DIFF);
            let is_frame = line.has_signals(Signals::TRACEBACK) || find_path(self.get_text(*index)).is_some();
            let is_noise = is_frame || line.length > MAX_EVIDENCE_BYTES;
            *index > message && is_evidence && !is_noise && !self.is_report_metadata(*index, has_diff)
        });
        let excerpts = body.filter(|index| lines[*index].has_signals(Signals::EXCERPT) && !self.is_underline(*index));
        let excerpts = excerpts.filter(|index| !self.get_text(*index).trim_start().starts_with(['-', ':']));
        let source_line = self.find_path().map(|(index, _)| index + 1).filter(|_| self.has_traceback());
        let expected_value = Some(message).filter(|index| self.find_compared_value(*index).is_some());
        let details = expected_value.into_iter().chain(self.iter_marked_statements().next_back()).chain(source_line);
        let details = details.chain(evidence.take(MAX_EVIDENCE_LINES)).chain(excerpts.take(MAX_EXCERPT_LINES));
        details.filter(|index| self.indexes.contains(index)).collect()
    }

    /// Lists the source lines above the statement that raised an exception, if that is not in the test itself.
    pub fn list_source_context(&self) -> Vec<usize> {
        let Some(raised) = self.iter_marked_statements().skip(1).last() else { return Vec::new() };
        let above = (self.indexes.start..raised).rev().take(SOURCE_CONTEXT_LINES);
        above.take_while(|index| self.is_informative(*index)).collect()
    }

    /// Lists the lines that are not blank, advice, or deep stack frames.
    pub fn list_eligible_lines(&self) -> Vec<usize> {
        let lines = &self.run.lines[self.indexes.clone()];
        let mut is_eligible: Vec<_> =
            lines.iter().map(|line| !line.has_signals(Signals::BLANK | Signals::ADVICE)).collect();
        exclude_deep_frames(lines, &mut is_eligible);
        self.indexes.clone().zip(is_eligible).filter_map(|(index, is_eligible)| is_eligible.then_some(index)).collect()
    }

    /// Returns the first line of the value if line `index` is a TAP report's `expected` or `actual` key alone.
    pub fn find_compared_value(&self, index: usize) -> Option<usize> {
        let is_key = self.is_tap_value(index) || self.get_text(index).trim_start().starts_with(TAP_ACTUAL_KEY);
        self.find_continuation(index).filter(|_| is_key)
    }

    fn is_tap_value(&self, index: usize) -> bool {
        self.get_text(index).trim_start().starts_with(TAP_VALUE_KEY)
    }

    /// Returns whether the block has a stack trace.
    pub fn has_frames(&self) -> bool {
        self.run.lines[self.indexes.clone()].iter().any(|line| line.has_signals(Signals::FRAME))
    }

    fn has_traceback(&self) -> bool {
        has_traceback(&self.run.lines[self.indexes.clone()])
    }

    /// Iterates over the statements that pytest marks with `>`, from the test inwards.
    fn iter_marked_statements(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.indexes.clone().filter(|index| self.get_text(*index).starts_with(">  "))
    }

    fn is_informative(&self, index: usize) -> bool {
        !self.run.lines[index].has_signals(Signals::BLANK | Signals::SEPARATOR | Signals::ADVICE | Signals::LIBRARY)
    }

    /// Matches the carets under an excerpt, whose label mostly repeats the message.
    fn is_underline(&self, index: usize) -> bool {
        self.get_text(index).trim_start_matches([' ', '|']).starts_with(['^', '~', '-'])
    }

    /// Matches the members of a TAP report that classify an assertion error, or repeat the values of its diff.
    fn is_report_metadata(&self, index: usize, has_diff: bool) -> bool {
        let key = self.get_text(index).trim_start().split_once(':').unwrap_or_default().0;
        matches!(key, "code" | "name" | "operator" | "failureType") || has_diff && matches!(key, "expected" | "actual")
    }
}

/// Returns the index of the unindented line above the indented list that holds `lines[index]`.
pub fn find_file_heading(lines: &[Line], index: usize) -> Option<usize> {
    /// The most items of one file's list that are searched.
    const MAX_LIST_LINES: usize = 2000;
    let is_item = lines[index].indent > 0 && lines[index].has_signals(Signals::LOCATION);
    let mut above = (0..index).rev().take(if is_item { MAX_LIST_LINES } else { 0 });
    above.find(|index| lines[*index].indent == 0).filter(|index| !lines[*index].has_signals(Signals::BLANK))
}
