//! `cheap-eyes bench`.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use eyes_engine::request::Mode;
use eyes_engine::{BenchRequest, Report};
use indicatif::ProgressBar;

use super::error::{CommandError, FileError};
use super::jobs::build_mode_parser;
use super::{CommandResult, open_engine, print_report};

#[derive(Args)]
#[command(after_help = "Examples:
  cheap-eyes bench
  cheap-eyes bench --suite cases/ --models fast,local --repeat 3 --max-usd 0.20 --out runs.json")]
pub struct Bench {
    /// A directory with suite.json, in place of the built-in suite
    #[arg(long, value_name = "DIR")]
    suite: Option<PathBuf>,
    /// Aliases to compare, or auto or builtin, in place of the default reader
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    models: Vec<String>,
    /// Run only the cases of these modes
    #[arg(long, value_delimiter = ',', value_name = "A,B", value_parser = build_mode_parser(&[Mode::Extract, Mode::Triage, Mode::Schema, Mode::Grep]))]
    modes: Vec<Mode>,
    /// Run each case this many times
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=100))]
    repeat: u16,
    /// Also write every run to this file, as JSON
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Stop before more than this is spent
    #[arg(long, value_name = "USD", value_parser = parse_amount)]
    max_usd: Option<f64>,
}

/// The value of `--max-usd` is not a number of at least 0. clap's message names the option and the value.
#[derive(Debug, thiserror::Error)]
#[error("give an amount such as 0.50")]
struct AmountError;

fn parse_amount(text: &str) -> Result<f64, AmountError> {
    text.parse().ok().filter(|usd| *usd >= 0.0).ok_or(AmountError)
}

fn create_write_error(path: &Path, cause: std::io::Error) -> CommandError {
    CommandError::BenchOutput(FileError::Write { path: path.into(), cause })
}

impl Bench {
    /// Runs the suite, prints the scores, and writes every run to `--out`.
    pub fn run(self) -> CommandResult {
        let Self { suite, models, modes, repeat, out, max_usd } = self;
        // An unwritable path fails before any cost. An existing file is unchanged until there is a new report.
        if let Some(path) = &out {
            File::options().create(true).append(true).open(path).map_err(|error| create_write_error(path, error))?;
        }
        let engine = open_engine()?;
        let bar = ProgressBar::no_length();
        let request = BenchRequest { suite, models, modes, repeat_count: repeat.into(), max_usd };
        let report = engine.run_bench(&request, |finished_count, total_count| {
            bar.set_length(total_count as u64);
            bar.set_position(finished_count as u64);
        });
        bar.finish_and_clear();
        engine.shut_down(Duration::ZERO);
        let report = report.map_err(|error| CommandError::Job(engine.mask(error)))?;
        let printed =
            print_report(&Report { text: engine.mask(report.format_text()), has_errors: !report.is_complete() });
        if let Some(path) = &out {
            std::fs::write(path, format!("{:#}\n", report.to_json()))
                .map_err(|error| create_write_error(path, error))?;
        }
        printed
    }
}
