mod incidents;
mod runs;
mod tools;

use eyes_text::{FileId, MemoryInput, Selection};

use super::{Baseline, Report, RunOutput, Subject, TriageOptions};

fn scan_output(text: &str, block_lines: usize, baseline: Option<&Baseline>, subject: &Subject) -> RunOutput {
    let Ok(output) = RunOutput::from_input(
        &MemoryInput::new([text], block_lines),
        &Selection::from_file(FileId::FIRST),
        baseline,
        subject,
    );
    output
}

fn triage_text(text: &str) -> Report {
    scan_output(text, 1000, None, &Subject::default()).triage_failures(&TriageOptions::default())
}

/// Returns the report's lines of `text`, without their prefixes, in the report's order.
fn render_report(text: &str, report: &Report) -> String {
    let lines: Vec<_> = text.lines().collect();
    let shown = report.passages.iter().flatten().chain(&report.summary).chain(&report.warnings);
    shown.map(|line| format!("{}\n", &lines[line.number as usize - 1][line.prefix_bytes..])).collect()
}

/// Returns `line_count` lines of harmless output that mention errors.
fn generate_noise(line_count: usize) -> String {
    let lines = (0..line_count).map(|index| match index % 4 {
        0 => format!("Downloading error-ex-1.{index}.tgz\n"),
        1 => format!("cc -Werror -c src/errors/part{index}.c\n"),
        2 => format!("ok {index} - rejects an invalid token with an error\n"),
        _ => format!("job {index}: error_code=0 fail-fast: false\n"),
    });
    lines.collect()
}
