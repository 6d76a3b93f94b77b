//! The `result` command.

use clap::Args;
use eyes_engine::Lookup;
use eyes_engine::request::{CheckView, ResultRequest};

use super::jobs::{ReplyOptions, get_exit_code, print_outcome, run_to_completion};
use super::{CommandResult, open_engine, print_final_line};

#[derive(Args)]
#[command(after_help = "Examples:
  cheap-eyes result ID --select \"G4 where status >= 500\"
  cheap-eyes result ID --source offer.pdf --offset 120 --limit 40")]
pub struct ResultOptions {
    /// From the first line of a reply
    id: String,
    /// Make a new result of the lines that this selector picks from the job's input
    #[arg(long, value_name = "SELECTOR")]
    select: Option<String>,
    /// Make a new result from this SELECT over the job's input
    #[arg(long, value_name = "SQL", conflicts_with = "select")]
    sql: Option<String>,
    #[command(flatten)]
    reply: ReplyOptions,
    /// Start at this line of the result, from 1
    #[arg(long, value_name = "N")]
    offset: Option<u64>,
    /// Print at most this many lines
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
    /// Only the lines that match this regular expression
    #[arg(long, value_name = "PATTERN")]
    grep: Option<String>,
    /// List the checked items that are not ok, or all of them
    #[arg(long, num_args = 0..=1, default_missing_value = "problems", value_parser = ["problems", "all"])]
    check: Option<String>,
    /// Show this input as a model sees it, in place of the result
    #[arg(long, value_name = "NAME")]
    source: Option<String>,
    /// Stop the job and its model calls
    #[arg(long)]
    cancel: bool,
    /// Print the whole result as one JSON object
    #[arg(long, conflicts_with_all = ["offset", "limit", "grep", "source"])]
    json: bool,
}

impl ResultOptions {
    /// Prints a stored result, the progress of a running job, or the result of a derived job.
    pub fn run(self) -> CommandResult {
        let Self {
            id,
            sql,
            reply: ReplyOptions { reply_tokens, sort },
            select,
            offset,
            limit,
            grep,
            check,
            source,
            cancel,
            json,
        } = self;
        let check =
            check.map_or(CheckView::Off, |which| if which == "all" { CheckView::All } else { CheckView::Problems });
        let request = ResultRequest {
            id,
            sql,
            reply_tokens,
            sort,
            select,
            offset,
            limit,
            grep,
            check,
            source,
            cancel,
            full: false,
        };
        let engine = open_engine()?;
        let outcome = match engine.look_up_job(&request)? {
            Lookup::Running(_) if json => {
                return print_final_line(serde_json::json!({"id": request.id, "status": "running"}));
            }
            Lookup::Running(reply) => return print_final_line(reply),
            Lookup::Finished(outcome) => *outcome,
            Lookup::Derived(pending) => run_to_completion(&engine, Ok(pending))?,
        };
        match (request.requests_partial_result() || reply_tokens.is_some()) && !json {
            true => print_final_line(outcome.render_uncapped_reply(&request)?).map(|_| get_exit_code(&outcome)),
            false => print_outcome(&outcome, json, true),
        }
    }
}
