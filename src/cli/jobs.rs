//! The commands that start a job: `run`, `triage`, `query`, `grep` and `outline`.

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use eyes_engine::Status;
use eyes_engine::request::{GrepRequest, Mode, RunRequest, SortOrder, TimeRequest};
use eyes_engine::{Engine, Outcome, OutputFormat, PendingJob};
use indicatif::ProgressBar;

use super::error::CommandError;
use super::{CommandResult, open_engine};

#[derive(Args)]
#[command(after_help = "Examples:
  cheap-eyes run \"why did the upload fail?\" logs/ --keywords timeout,retry
  cheap-eyes run \"summarise the incident\" app.log --mode draft --since 2027-01-02T08:00
  cheap-eyes run \"\" offer.pdf --mode schema --schema '{\"price\": \"number - the total\"}'")]
pub struct Run {
    /// What to find or write
    task: String,
    #[command(flatten)]
    input: InputOptions,
    /// What kind of result to make
    #[arg(long, default_value = "extract", value_parser = build_mode_parser(&Mode::ALL))]
    mode: Mode,
    /// Words likely to occur in the relevant text
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    keywords: Vec<String>,
    /// Read only the lines around matches of this regular expression
    #[arg(long, value_name = "PATTERN")]
    grep: Option<String>,
    #[command(flatten)]
    matching: MatchOptions,
    /// For mode schema: a template or a JSON Schema, or a file that holds one
    #[arg(long, value_name = "JSON|FILE")]
    schema: Option<String>,
    #[command(flatten)]
    baseline: Baseline,
    /// An alias from `models`, `auto`, or `builtin`
    #[arg(long, value_name = "ALIAS")]
    model: Option<String>,
    /// Output cap per model call; with no model, the same as --reply-tokens
    #[arg(long, value_name = "N")]
    max_tokens: Option<u32>,
    /// Call no model; print the requests and their estimated cost
    #[arg(long)]
    dry_run: bool,
    /// Ask the model again instead of using cached answers
    #[arg(long)]
    fresh: bool,
}

#[derive(Args)]
#[command(after_help = "Examples:
  cheap-eyes grep -i \"timeout|refused\" \"logs/**/*.gz\" -C 0
  journalctl -u nginx | cheap-eyes grep emerg -")]
pub struct Grep {
    /// A regular expression
    pattern: String,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    matching: MatchOptions,
}

#[derive(Args)]
pub struct Outline {
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    baseline: Baseline,
}

#[derive(Args)]
#[command(mut_arg("files", |files| files.required(false)), after_help = "Examples:
  set -o pipefail; make 2>&1 | cheap-eyes triage
  cheap-eyes triage failed.log --baseline passed.log")]
pub struct Triage {
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    baseline: Baseline,
}

#[derive(Args)]
#[command(after_help = "Examples:
  cheap-eyes query \"SELECT client, count(*) FROM records WHERE status = 404 GROUP BY 1 ORDER BY 2 DESC LIMIT 5\" access.log
  cheap-eyes query \"SELECT time_bucket('5m', time), count(*) FROM records WHERE level = 'error' GROUP BY 1\" logs/")]
pub struct Query {
    /// One SQLite SELECT over the table `records`; `outline` lists its columns
    sql: String,
    #[command(flatten)]
    input: InputOptions,
}

#[derive(Args)]
struct Baseline {
    /// Output of a good run or an earlier period; what it also has counts as known
    #[arg(long, value_name = "FILE")]
    baseline: Vec<String>,
}

#[derive(Args)]
struct InputOptions {
    /// Files, directories, globs or http(s) URLs; FILE#L10-L90 is a range, and - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<String>,
    /// Only log lines from this time on, such as 2h, today, 08:00 or 2027-01-07T08:00Z
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Only log lines up to this time
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    /// The zone of times that name none, such as Europe/Berlin
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    tz: Option<String>,
    /// For text that is not UTF-8 and declares nothing, such as shift_jis
    #[arg(long)]
    encoding: Option<String>,
    /// Also write the result to this file, inside `write_roots`
    #[arg(long, value_name = "FILE")]
    export_to: Option<String>,
    /// Replace an earlier export of ours
    #[arg(long)]
    overwrite: bool,
    /// Read only what the files have gained since the job with this id
    #[arg(long, value_name = "ID")]
    after: Option<String>,
    #[command(flatten)]
    reply: ReplyOptions,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct ReplyOptions {
    /// Print at most about this many tokens
    #[arg(long, value_name = "N")]
    pub reply_tokens: Option<u32>,
    /// Merge the result's records from all files into one timeline
    #[arg(long, value_parser = PossibleValuesParser::new(["time"]).map(|_| SortOrder::Time))]
    pub sort: Option<SortOrder>,
}

#[derive(Args)]
struct MatchOptions {
    /// Lines to keep before and after each match
    #[arg(short = 'C', long, value_name = "N", default_value_t = GrepRequest::default_context())]
    context: u64,
    /// Match upper and lower case alike
    #[arg(short, long)]
    ignore_case: bool,
}

/// Builds a parser for `--mode` that accepts only `modes`.
pub fn build_mode_parser(modes: &[Mode]) -> impl TypedValueParser<Value = Mode> + use<> {
    PossibleValuesParser::new(modes.iter().map(|mode| mode.name()))
        .try_map(|name| eyes_engine::json::deserialize_value::<Mode>(name.into()))
}

impl Run {
    /// Runs the job in the mode that the arguments select, and prints its result.
    pub fn run(self) -> CommandResult {
        let Self { task, input, mode, keywords, grep, matching, schema, baseline, model, max_tokens, dry_run, fresh } =
            self;
        let sql = (mode == Mode::Query).then(|| task.clone());
        let grep =
            grep.or_else(|| (mode == Mode::Grep).then(|| task.clone())).map(|pattern| matching.into_request(pattern));
        let schema = schema.map(|schema| match schema.trim_start().starts_with(['{', '[']) {
            true => Ok(schema.into()),
            false => eyes_engine::json::read_file(schema.as_ref()),
        });
        let task = Some(task);
        let schema = schema.transpose().map_err(eyes_engine::Error::from)?;
        input.run(RunRequest {
            mode,
            task,
            keywords,
            grep,
            schema,
            sql,
            baseline: baseline.baseline,
            model,
            max_tokens,
            dry_run,
            fresh,
            ..RunRequest::default()
        })
    }
}

impl Grep {
    /// Runs a job in mode `grep`, and prints its result.
    pub fn run(self) -> CommandResult {
        self.input.run(RunRequest {
            mode: Mode::Grep,
            grep: Some(self.matching.into_request(self.pattern)),
            ..RunRequest::default()
        })
    }
}

impl Outline {
    /// Runs a job in mode `outline`, and prints its result.
    pub fn run(self) -> CommandResult {
        self.input.run(RunRequest { mode: Mode::Outline, baseline: self.baseline.baseline, ..RunRequest::default() })
    }
}

impl Triage {
    /// Runs a job in mode `triage` on the files or on standard input, and prints its result.
    pub fn run(mut self) -> CommandResult {
        if self.input.files.is_empty() {
            self.input.files.push("-".into());
        }
        self.input.run(RunRequest { mode: Mode::Triage, baseline: self.baseline.baseline, ..RunRequest::default() })
    }
}

impl Query {
    /// Runs a job in mode `query`, and prints its result.
    pub fn run(self) -> CommandResult {
        self.input.run(RunRequest { mode: Mode::Query, sql: Some(self.sql), ..RunRequest::default() })
    }
}

impl MatchOptions {
    fn into_request(self, pattern: String) -> GrepRequest {
        GrepRequest { pattern, context: self.context, ignore_case: self.ignore_case }
    }
}

impl InputOptions {
    fn run(self, request: RunRequest) -> CommandResult {
        let Self { files, since, until, tz, encoding, export_to, overwrite, after, reply, json } = self;
        let ReplyOptions { reply_tokens, sort } = reply;
        let time = (since.is_some() || until.is_some() || tz.is_some()).then_some(TimeRequest { since, until, tz });
        let engine = open_engine()?;
        let pending = engine.accept_request(RunRequest {
            files,
            time,
            encoding,
            export_to,
            overwrite,
            after,
            reply_tokens,
            sort,
            ..request
        });
        print_outcome(&run_to_completion(&engine, pending)?, json, false)
    }
}

/// Runs a job to its end, with a spinner on a terminal if it takes a while.
pub fn run_to_completion(engine: &Engine, pending: eyes_engine::Result<PendingJob>) -> Result<Outcome, CommandError> {
    let outcome = pending.and_then(|pending| {
        let (running, ended) = mpsc::channel::<()>();
        let control = pending.control.clone();
        let spinner = io::stderr().is_terminal().then(|| {
            std::thread::spawn(move || {
                let spinner = ProgressBar::new_spinner();
                while ended.recv_timeout(Duration::from_millis(250)) == Err(RecvTimeoutError::Timeout) {
                    spinner.set_message(control.format_progress().into_string());
                    spinner.tick();
                }
                spinner.finish_and_clear();
            })
        });
        let outcome = pending.run();
        drop(running);
        spinner.map(std::thread::JoinHandle::join);
        outcome
    });
    engine.shut_down(Duration::ZERO);
    outcome.map_err(|error| CommandError::Job(engine.mask(error)))
}

/// Prints `outcome` as JSON if `json` is set, as a bar chart on a terminal if it has one, and otherwise as text.
pub fn print_outcome(outcome: &Outcome, json: bool, shows_status: bool) -> CommandResult {
    if let Some(chart) = (!json && io::stdout().is_terminal()).then(|| outcome.render_bar_chart(shows_status)).flatten()
    {
        io::Write::write_all(&mut io::stdout(), chart.as_bytes())?;
        return Ok(get_exit_code(outcome));
    }
    outcome
        .print_result(if json { OutputFormat::Json } else { OutputFormat::Text { shows_status } }, &mut io::stdout())?;
    Ok(get_exit_code(outcome))
}

/// Returns success only if the job ended with status `done`.
pub fn get_exit_code(outcome: &Outcome) -> ExitCode {
    if outcome.status() == Status::Done { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
