//! Failure ranking never panics, reports only valid lines and offsets, and does not depend on block boundaries.
//!
//! The input is a run's output, optionally followed by a NUL and the output of a baseline run.
#![no_main]

use eyes_rank::failures::{
    Baseline, Report, ReportLine, RunOutput, Subject, TriageOptions, condense_record, is_failure_query,
};
use eyes_text::{FileId, MemoryInput, Selection};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let input = String::from_utf8_lossy(bytes).replace('\r', "");
    let (text, baseline_text) = input.split_once('\0').unwrap_or((input.as_str(), ""));
    let lines: Vec<_> = text.lines().collect();

    let task = lines.last().copied().unwrap_or_default();
    is_failure_query(task);
    let subject = Subject::new(task, &["timeout"]);
    let Ok(baseline) =
        Baseline::from_input(&MemoryInput::new([baseline_text], 1000), &Selection::from_file(FileId::FIRST));
    let baseline = (!baseline_text.is_empty()).then_some(&baseline);

    let report = run_triage(text, 1000, baseline, &subject);
    assert_eq!(report, run_triage(text, 1, baseline, &subject));
    let condensed = condense_record(1, text, 8);
    for line in report.passages.iter().flatten().chain(&report.summary).chain(&report.warnings).chain(&condensed) {
        assert_line_is_valid(line, &lines);
    }
});

fn run_triage(text: &str, block_line_count: usize, baseline: Option<&Baseline>, subject: &Subject) -> Report {
    let input = MemoryInput::new([text], block_line_count);
    let Ok(output) = RunOutput::from_input(&input, &Selection::from_file(FileId::FIRST), baseline, subject);
    output.triage_failures(&TriageOptions { expects_failure: text.len().is_multiple_of(2), ..TriageOptions::default() })
}

fn assert_line_is_valid(line: &ReportLine, lines: &[&str]) {
    let text = lines[line.number as usize - 1];
    assert!(text.is_char_boundary(line.prefix_bytes), "{line:?} has an invalid prefix length for {text:?}");
}
