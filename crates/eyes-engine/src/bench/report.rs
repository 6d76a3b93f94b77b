//! The runs of a suite, summarized by reader and kind of case.

use eyes_mask::Masked;
use serde::Serialize;
use serde_json::{Value, json};

use super::run::Run;

const MAX_LISTED_ERRORS: usize = 10;
const COLUMNS: [&str; 15] = [
    "model",
    "kind",
    "runs",
    "recall",
    "precision",
    "checks",
    "tokens in",
    "out",
    "cost",
    "time",
    "reply",
    "original in",
    "out",
    "cost",
    "cheaper",
];

/// The runs of a suite.
pub struct BenchReport {
    pub(super) runs: Vec<Run>,
    pub(super) planned_run_count: usize,
    /// The number of schema cases that were skipped for lack of a model.
    pub(super) skipped_case_count: usize,
    pub(super) spent_usd: f64,
}

/// The means over the runs of one reader and kind of case, and two medians.
#[derive(Serialize)]
struct Summary<'a> {
    model: &'a Masked,
    kind: &'a Masked,
    runs: usize,
    recall: Option<f64>,
    precision: Option<f64>,
    checks_passed: Option<f64>,
    tokens_in: Option<f64>,
    tokens_out: Option<f64>,
    cost_usd: Option<f64>,
    median_millis: Option<f64>,
    reply_tokens: Option<f64>,
    original_tokens_in: Option<f64>,
    original_tokens_out: Option<f64>,
    original_cost_usd: Option<f64>,
    median_times_cheaper: Option<f64>,
}

impl BenchReport {
    /// Whether every planned run read all its input.
    pub fn is_complete(&self) -> bool {
        self.runs.len() == self.planned_run_count && self.runs.iter().all(|run| run.error.is_none())
    }

    /// Returns the content of `--out`: the summaries and every run.
    pub fn to_json(&self) -> Value {
        json!({"summary": self.summarize_runs(), "spent_usd": self.spent_usd, "runs_planned": self.planned_run_count, "runs": self.runs})
    }

    /// Formats the summaries as a table, followed by the spend and any failed runs.
    pub fn format_text(&self) -> String {
        let mut rows = vec![COLUMNS.map(String::from)];
        rows.extend(self.summarize_runs().iter().map(Summary::format_cells));
        let mut lines = align_rows(&rows);
        lines.push(String::new());
        lines.push("Means per run; time and cheaper are medians. Reply is the first reply's tokens.".into());
        lines.push("Original is an estimate for sending every line and having the model type out the matches.".into());
        let scored = self.iter_scored_runs().count();
        lines.push(format!("{scored} of {} runs; spent ${:.6}", self.planned_run_count, self.spent_usd));
        if scored < self.planned_run_count {
            lines.push("stopped: the next call could have cost more than --max-usd leaves".into());
        }
        if self.skipped_case_count > 0 {
            lines.push(format!("left out: schema cases ({}), which need a model", self.skipped_case_count));
        }
        let errors = self.iter_scored_runs().filter_map(|run| Some((run, run.error.as_ref()?)));
        let mut errors = errors.map(|(run, error)| format!("  {} ({}) [failed] {error}", run.case, run.model));
        lines.extend(errors.by_ref().take(MAX_LISTED_ERRORS));
        lines.extend(
            Some(errors.count()).filter(|more| *more > 0).map(|more| format!("  and {more} more; --out has all")),
        );
        lines.join("\n")
    }

    fn iter_scored_runs(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(|run| !run.is_stopped)
    }

    fn summarize_runs(&self) -> Vec<Summary<'_>> {
        let by_model = eyes_text::group_by_key(self.iter_scored_runs().map(|run| (&run.model, (&run.kind, run))));
        by_model
            .into_iter()
            .flat_map(|(_, runs)| eyes_text::group_by_key(runs))
            .map(|(_, runs)| Summary::from_runs(&runs))
            .collect()
    }
}

impl<'a> Summary<'a> {
    fn from_runs(runs: &[&'a Run]) -> Self {
        let baselines: Vec<_> = runs.iter().filter_map(|run| run.original.as_ref()).collect();
        Self {
            model: &runs[0].model,
            kind: &runs[0].kind,
            runs: runs.len(),
            recall: compute_mean(runs.iter().map(|run| run.score.recall)),
            precision: compute_mean(runs.iter().filter_map(|run| run.score.precision)),
            checks_passed: compute_mean(runs.iter().filter_map(|run| run.checks_passed)),
            tokens_in: compute_mean(runs.iter().map(|run| run.tokens_in as f64)),
            tokens_out: compute_mean(runs.iter().map(|run| run.tokens_out as f64)),
            cost_usd: compute_mean(runs.iter().map(|run| run.cost_usd)),
            median_millis: compute_median(runs.iter().map(|run| run.millis as f64)),
            reply_tokens: compute_mean(runs.iter().map(|run| run.reply_tokens as f64)),
            original_tokens_in: compute_mean(baselines.iter().map(|baseline| baseline.tokens_in as f64)),
            original_tokens_out: compute_mean(baselines.iter().map(|baseline| baseline.tokens_out as f64)),
            original_cost_usd: compute_mean(baselines.iter().map(|baseline| baseline.cost_usd))
                .filter(|usd| *usd > 0.0),
            median_times_cheaper: compute_median(baselines.iter().filter_map(|baseline| baseline.cost_ratio)),
        }
    }

    fn format_cells(&self) -> [String; COLUMNS.len()] {
        [
            self.model.to_string(),
            self.kind.to_string(),
            self.runs.to_string(),
            format_number(self.recall, "", 3, ""),
            format_number(self.precision, "", 3, ""),
            format_number(self.checks_passed, "", 3, ""),
            format_number(self.tokens_in, "", 0, ""),
            format_number(self.tokens_out, "", 0, ""),
            format_number(self.cost_usd, "$", 6, ""),
            format_number(self.median_millis, "", 0, " ms"),
            format_number(self.reply_tokens, "", 0, ""),
            format_number(self.original_tokens_in, "", 0, ""),
            format_number(self.original_tokens_out, "", 0, ""),
            format_number(self.original_cost_usd, "$", 6, ""),
            format_number(self.median_times_cheaper, "", 1, "x"),
        ]
    }
}

fn format_number(number: Option<f64>, prefix: &str, decimals: usize, suffix: &str) -> String {
    number.map_or("-".into(), |number| format!("{prefix}{number:.decimals$}{suffix}"))
}

/// Pads the cells of `rows`. The two name columns are left-aligned, and the numbers right-aligned.
fn align_rows(rows: &[[String; COLUMNS.len()]]) -> Vec<String> {
    let lines = rows.iter().map(|row| {
        let cells = row.iter().enumerate().map(|(column, cell)| {
            let width = rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
            if column < 2 { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
        });
        cells.collect::<Vec<_>>().join("  ")
    });
    lines.collect()
}

fn compute_mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

fn compute_median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) / 2.0)
}
