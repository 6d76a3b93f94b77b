//! One run: a case, read once by one reader, and its measurements.

use std::ops::ControlFlow;
use std::sync::Arc;

use eyes_mask::Masked;
use eyes_model::ModelCapabilities;
use eyes_source::Input;
use eyes_text::{Selection, estimate_tokens};
use serde::Serialize;
use serde_json::Value;

use super::score::Score;
use super::suite::{Case, Expectation, resolve_refs};
use crate::control::{SpendLimit, Status};
use crate::engine::Engine;
use crate::error::Result;
use crate::output::{Labels, Output, Usage};
use crate::render::Outcome;
use crate::request::{Mode, RunRequest};

/// A reader of the cases of one mode.
pub struct Participant {
    pub mode: Mode,
    /// The request's `model`.
    pub name: Option<String>,
    /// The name in the report.
    pub label: Masked,
    /// `None` without a model.
    pub capabilities: Option<ModelCapabilities>,
}

/// The measurements of one run. The serialized names are those of `--out`.
#[derive(Debug, Default, Serialize)]
pub struct Run {
    pub case: Masked,
    pub kind: Masked,
    pub model: Masked,
    /// From 1.
    pub repeat: usize,
    /// The job's id, for `cheap-eyes result`.
    pub id: Masked,
    #[serde(flatten)]
    pub score: Score,
    /// The fraction of checked refs or fields that passed.
    pub checks_passed: Option<f64>,
    pub tokens_in: u64,
    pub tokens_out: u64,
    pub cost_usd: f64,
    pub millis: u64,
    /// The estimated tokens of the first reply.
    pub reply_tokens: usize,
    pub original: Option<BaselineEstimate>,
    /// Why some or all of the input was not read.
    #[serde(rename = "fault")]
    pub error: Option<Masked>,
    /// Whether `max_usd` ended it, in which case it is not scored.
    #[serde(rename = "stopped")]
    pub is_stopped: bool,
}

/// An estimate for the method of the Node original, which sends every numbered line and has each match written out.
#[derive(Debug, Default, Serialize)]
pub struct BaselineEstimate {
    pub tokens_in: usize,
    pub tokens_out: usize,
    pub cost_usd: f64,
    /// Its cost divided by ours, both at the model's listed price.
    #[serde(rename = "times_dearer")]
    pub cost_ratio: Option<f64>,
}

impl Run {
    /// Runs `case` once with `participant` under `spend_limit`.
    pub fn execute_case(
        engine: &Arc<Engine>,
        case: &Case,
        participant: &Participant,
        repeat: usize,
        spend_limit: &Arc<SpendLimit>,
    ) -> Self {
        let model = participant.label.clone();
        let mut run =
            Self { case: engine.mask(&case.id), kind: engine.mask(&case.kind), model, repeat, ..Self::default() };
        let request = RunRequest { model: participant.name.clone(), fresh: true, ..case.request.clone() };
        let result = engine.accept_request(request).and_then(|pending| {
            pending.control.spend_limit.get_or_init(|| spend_limit.clone());
            run.id = pending.id.clone();
            run.record_outcome(&pending.run()?, case, participant)
        });
        run.error = result.err().map(|error| engine.mask(error)).or(run.error);
        run.is_stopped = spend_limit.has_refused_call() && run.error.is_some();
        run
    }

    fn record_outcome(&mut self, outcome: &Outcome, case: &Case, participant: &Participant) -> Result<()> {
        let record = &outcome.record;
        self.tokens_in = record.usage.tokens_in;
        self.tokens_out = record.usage.tokens_out;
        self.cost_usd = record.usage.cost_usd;
        self.millis = record.elapsed_ms;
        let (passed, failed) = record.result.check.as_ref().map_or((0, 0), |check| check.count_check_results());
        self.checks_passed = (passed + failed > 0).then(|| passed as f64 / (passed + failed) as f64);
        self.reply_tokens = estimate_tokens(&outcome.render_first_reply()?);
        self.error = (record.status != Status::Done).then(|| {
            record.result.unread.first().map_or_else(|| record.status.name().into(), |unread| unread.reason.clone())
        });
        let (score, baseline_tokens_out) = score_outcome(outcome, &case.expectation)?;
        self.score = score;
        if participant.mode.requires_model() {
            let tokens_in = count_labelled_tokens(&outcome.input, &record.visible)?;
            self.original = Some(estimate_baseline(tokens_in, baseline_tokens_out, &record.usage, participant));
        }
        Ok(())
    }
}

/// Returns the score, and the output tokens of the original's method.
fn score_outcome(outcome: &Outcome, expectation: &Expectation) -> Result<(Score, usize)> {
    let result = &outcome.record.result;
    Ok(match (expectation, &result.output) {
        (Expectation::Lines { lines, allowed }, _) => {
            let expected = resolve_refs(lines, &outcome.input)?;
            // A menu is scored by the groups that it lists, and not by their examples.
            let listed = result.labels.as_ref().and_then(Labels::collect_listed_lines).unwrap_or_default();
            let score =
                Score::from_lines(&result.lines.union(&listed), &expected, &resolve_refs(allowed, &outcome.input)?);
            (score, count_labelled_tokens(&outcome.input, &expected)?)
        }
        (Expectation::Values(expected), output) => {
            let filled = if let Output::Schema { result, .. } = output { result.as_value() } else { &Value::Null };
            (Score::from_values(filled, expected), outcome.record.usage.tokens_out as usize)
        }
        (Expectation::MatchCount(expected), Output::Matches { counts, .. }) => {
            (Score::from_count(counts.iter().map(|(_, count)| count).sum(), *expected), 0)
        }
        (Expectation::MatchCount(expected), _) => (Score::from_count(0, *expected), 0),
    })
}

fn estimate_baseline(
    tokens_in: usize,
    tokens_out: usize,
    usage: &Usage,
    participant: &Participant,
) -> BaselineEstimate {
    let [cost_usd, own_cost_usd] =
        [(tokens_in as u64, tokens_out as u64), (usage.tokens_in, usage.tokens_out)].map(|(tokens_in, tokens_out)| {
            participant.capabilities.as_ref().map_or(0.0, |model| model.compute_cost(tokens_in, tokens_out))
        });
    BaselineEstimate {
        tokens_in,
        tokens_out,
        cost_usd,
        cost_ratio: (own_cost_usd > 0.0).then(|| cost_usd / own_cost_usd),
    }
}

/// Estimates the tokens of `lines` with their labels.
fn count_labelled_tokens(input: &Input, lines: &Selection) -> Result<usize> {
    let mut total = 0;
    input.scan_until_break(
        lines,
        |block| block.iter().map(|(id, text)| estimate_tokens(input.format_line(id, text).push("\n"))).sum::<usize>(),
        |token_count| {
            total += token_count;
            ControlFlow::Continue(())
        },
    )?;
    Ok(total)
}
