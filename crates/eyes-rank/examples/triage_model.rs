//! Runs the failure ranker on logs for `benchmarks/fit_triage.py`, which fits its weights and cross-validates them.
//!
//! Each line of standard input is a tab-separated request. `names` prints the features' names.
//! `features LOG OUTPUT` writes a row of little-endian `f32` for each non-blank line: its number, then its features.
//! `report LOG OUTPUT WEIGHTS [BASELINE]` writes the lines that triage shows with those comma-separated weights.

use std::error::Error;
use std::fmt::Write;
use std::{fs, io};

use eyes_rank::failures::{Baseline, Feature, RunOutput, Subject, TriageOptions};
use eyes_text::{
    FileId, LineSet, MemoryInput, Selection, compute_excerpt_range, restore_literal_escapes, strip_controls,
};

const BLOCK_LINES: usize = 4096;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    for request in io::stdin().lines() {
        match request?.split('\t').collect::<Vec<_>>()[..] {
            ["names"] => Feature::ALL.iter().for_each(|feature| println!("{feature:?}")),
            ["features", log, output] => fs::write(output, encode_features(&Log::read(log)?))?,
            ["report", log, output, weights, ref baseline @ ..] => {
                let baseline = baseline.first().map(|path| Log::read(path)).transpose()?;
                fs::write(output, render_report(&Log::read(log)?, weights, baseline.as_ref())?)?;
            }
            ref fields => return Err(format!("unknown request {fields:?}").into()),
        }
    }
    Ok(())
}

struct Log {
    text: String,
    red_lines: LineSet,
    input: MemoryInput,
}

impl Log {
    fn read(path: &str) -> Result<Self> {
        let text = restore_literal_escapes(&String::from_utf8_lossy(&fs::read(path)?)).into_owned();
        let plain = strip_controls(&text);
        let input = MemoryInput::new([&plain.text], BLOCK_LINES);
        Ok(Self { text: plain.text.into_owned(), red_lines: plain.red_lines, input })
    }

    fn scan_output(&self, baseline: Option<&Baseline>) -> RunOutput {
        let Ok(mut output) =
            RunOutput::from_input(&self.input, &Selection::from_file(FileId::FIRST), baseline, &Subject::default());
        output.mark_red_lines(&self.red_lines);
        output
    }
}

fn encode_features(log: &Log) -> Vec<u8> {
    let rows = log.scan_output(None).compute_features().into_iter();
    rows.flat_map(|(number, values)| [number as f32].into_iter().chain(values)).flat_map(f32::to_le_bytes).collect()
}

fn render_report(log: &Log, weights: &str, baseline: Option<&Log>) -> Result<String> {
    let mut options = TriageOptions { expects_failure: true, ..TriageOptions::default() };
    for (weight, text) in options.weights.iter_mut().zip(weights.split(',')) {
        *weight = text.parse()?;
    }
    let baseline =
        baseline.map(|log| Baseline::from_input(&log.input, &Selection::from_file(FileId::FIRST))).transpose()?;
    let report = log.scan_output(baseline.as_ref()).triage_failures(&options);
    let lines: Vec<_> = log.text.lines().collect();
    let mut rendered = format!("{:?}\n", report.verdict);
    for line in report.passages.iter().flatten().chain(&report.summary).chain(&report.warnings) {
        let text = lines[line.number as usize - 1][line.prefix_bytes..].trim_end();
        writeln!(rendered, "L{}| {}", line.number, &text[compute_excerpt_range(text, line.max_bytes, line.focus)])?;
        if let Some(repeats) = line.repeats {
            writeln!(rendered, "x{}, last at L{}:", repeats.count, repeats.last_line)?;
        }
    }
    Ok(rendered)
}
