//! The `models` command.

use clap::Args;
use eyes_engine::request::CandidatesRequest;

use super::error::CommandError;
use super::{CommandResult, open_engine, print_line, print_report};

#[derive(Args)]
pub struct Models {
    /// Also list the cheapest zero-retention models
    #[arg(long)]
    candidates: bool,
    /// Only candidates with at least this context, in tokens
    #[arg(long, value_name = "N", requires = "candidates")]
    min_context: Option<usize>,
    /// Only candidates whose input costs at most this, per million tokens
    #[arg(long, value_name = "USD", requires = "candidates")]
    max_price_in: Option<f64>,
    /// Probe the cheapest models now (a few paid calls), and pin those that pass as `auto`
    #[arg(long)]
    pick: bool,
    /// Probe the models of this alias now (a few calls), and record the result
    #[arg(long, value_name = "ALIAS")]
    probe: Option<String>,
}

impl Models {
    /// Runs the requested probes, and prints the report on the models.
    pub fn run(self) -> CommandResult {
        let Self { candidates, min_context, max_price_in, pick, probe } = self;
        let engine = open_engine()?;
        if pick {
            print_line(
                engine.models().select_and_pin_models().map_err(|error| CommandError::Job(engine.mask(error)))?,
            )?;
        }
        if let Some(alias) = probe {
            for result in engine.models().probe_alias(&alias).map_err(|error| CommandError::Job(engine.mask(error)))? {
                print_line(engine.mask(format!("probe {result} (${:.6})", result.cost_usd)))?;
            }
        }
        let candidates = candidates.then_some(CandidatesRequest { min_context, max_price_in });
        print_report(&engine.models().report_models(true, candidates.as_ref()))
    }
}
