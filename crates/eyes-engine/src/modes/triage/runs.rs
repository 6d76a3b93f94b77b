//! Triage of the output of builds and test runs, one file at a time.

use eyes_rank::failures::{Baseline, Report, RunOutput, TriageOptions, Verdict};
use eyes_source::Input;
use eyes_text::{FileId, Ref, Selection};

use super::Question;
use super::answer::Answer;
use crate::error::Result;
use crate::job::Job;

/// The failed runs that are shown. The token budget is divided among them.
const MAX_SHOWN_FAILED_RUNS: usize = 5;
/// The runs whose summaries are shown when none failed.
const MAX_SHOWN_OTHER_RUNS: usize = 5;

/// Adds the failures in `lines` to `answer`, or the runs' summaries if there are none.
pub fn triage_runs(
    job: &Job<'_>,
    lines: &Selection,
    baseline: Option<&Input>,
    question: &Question,
    answer: &mut Answer<'_>,
) -> Result<()> {
    if lines.is_empty() {
        return Ok(());
    }
    let baseline = baseline.map(|input| Baseline::from_input(input, &input.get_requested_lines())).transpose()?;
    let mut options = TriageOptions { max_tokens: question.max_tokens, ..TriageOptions::default() };
    // Of several files, any one may be the output of a run that passed.
    options.expects_failure = question.expects_failure && job.visible.files().count() == 1;

    let mut failed_outputs = Vec::new();
    let mut other_reports = Vec::new();
    for (file, file_lines) in lines.files() {
        let selection = Selection::from_iter([(file, file_lines.clone())]);
        let mut output = RunOutput::from_input(job.input, &selection, baseline.as_ref(), &question.subject)?;
        output.mark_red_lines(&job.input.sources[file].get_red_lines());
        let report = output.triage_failures(&options);
        if report.passages.is_empty() && report.verdict != Verdict::Failed {
            other_reports.push((file, report));
        } else if failed_outputs.len() < MAX_SHOWN_FAILED_RUNS {
            failed_outputs.push((file, output, report));
        } else {
            record_omitted_run(job, file, &report, answer);
        }
    }

    let failed_count = failed_outputs.len();
    options.max_tokens /= failed_count.max(1);
    for (file, output, report) in failed_outputs {
        let report = if failed_count == 1 { report } else { output.triage_failures(&options) };
        let max_tokens = job.get_reply_token_limit().map(|_| options.max_tokens);
        push_report(job, file, &output.condense_report(job.input, file, report, max_tokens)?, answer);
    }
    let shown_count = if failed_count == 0 { MAX_SHOWN_OTHER_RUNS } else { 0 };
    answer.omitted_file_count += other_reports.len().saturating_sub(shown_count);
    answer.has_unknown_outcome |= other_reports.iter().any(|(_, report)| report.verdict == Verdict::Unknown);
    for (file, report) in other_reports.iter().take(shown_count) {
        push_report(job, *file, report, answer);
    }
    Ok(())
}

fn push_report(job: &Job<'_>, file: FileId, report: &Report, answer: &mut Answer<'_>) {
    answer.has_failure |= report.verdict == Verdict::Failed;
    answer.is_guess |= report.verdict == Verdict::Unknown && !report.passages.is_empty();
    for (index, passage) in report.passages.iter().enumerate() {
        answer.push_separator();
        if let Some(similar) = report.similar.get(index).filter(|similar| similar.count > 1) {
            answer.push_similar_failures(file, similar.clone());
        }
        answer.push_lines(file, passage);
    }
    if !report.passages.is_empty() && !report.summary.is_empty() {
        answer.push_text("summary:");
    }
    answer.push_lines(file, &report.summary);
    answer.push_lines(file, &report.warnings);
    answer.omitted_failure_count += report.omitted.failure_count;
    answer.omitted_warning_count += report.omitted.warning_count;
    answer.known_failure_count += report.omitted.known_failure_count;
    let next_failures = report.omitted.next_failures.iter().map(|&(first, last)| Ref { file, first, last });
    answer.next_failures.extend(next_failures.map(|lines| job.input.format_ref(lines)));
}

fn record_omitted_run(job: &Job<'_>, file: FileId, report: &Report, answer: &mut Answer<'_>) {
    answer.omitted_failure_count += report.passages.len() as u64 + report.omitted.failure_count;
    answer.omitted_warning_count += report.omitted.warning_count;
    if let Some([first, .., last] | [first @ last]) = report.passages.first().map(Vec::as_slice) {
        answer.next_failures.push(job.input.format_ref(Ref { file, first: first.number, last: last.number }));
    }
}
