//! `eyes_stats`: what is not set up yet, what has been spent, and how the models are doing.

use std::fmt::Write;

use eyes_mask::Masked;

use super::Engine;
use crate::error::MODEL_SETUP_HINT;
use crate::error::Result;
use crate::request::StatsRequest;
use crate::settings::CallerKind;
use eyes_store::format_utc_day;

impl Engine {
    /// Renders the reply to `eyes_stats`.
    pub fn render_stats(&self, request: &StatsRequest) -> Result<Masked> {
        let mut lines: Vec<_> = self.list_missing_setup().into_iter().map(|fix| format!("setup: {fix}")).collect();
        if self.services.store.get_open_error().is_none() {
            let today = format_utc_day();
            let (today_lines, spent) = self.format_spend_lines(&format!("today ({today} UTC)"), Some(&today))?;
            lines.extend(today_lines);
            lines.extend(self.format_spend_lines("in all", None)?.0);
            lines.push(match self.services.config.settings.daily_budget_usd {
                Some(budget) => format!("budget: ${:.6} left of ${budget} a day", (budget - spent).max(0.0)),
                None => "budget: off".into(),
            });
        }
        let models = self.models.report_models(request.models, request.candidates.as_ref()).text;
        Ok(Masked::join([self.mask(lines.join("\n")), models].iter().filter(|part| !part.is_empty()), "\n"))
    }

    /// Each with its fix.
    pub fn list_missing_setup(&self) -> Vec<String> {
        let settings = &self.services.config.settings;
        let mut missing: Vec<_> = self.services.store.get_open_error().iter().map(ToString::to_string).collect();
        if settings.read_roots.is_empty() && self.services.config.caller != CallerKind::CommandLine {
            missing
                .push("no read roots, so no file can be read; run `cheap-eyes set read_roots DIR` and restart".into());
        }
        let gone = settings.read_roots.iter().filter(|root| !root.exists());
        missing
            .extend(gone.map(|root| format!("the read root {} does not exist; correct `read_roots`", root.display())));
        match (self.services.config.has_model(), settings.models.is_empty()) {
            (true, _) => {}
            (false, true) => missing.push(format!(
                "no model, so extract uses the built-in reader, and draft, edits and schema are off; {MODEL_SETUP_HINT}"
            )),
            (false, false) => missing.push("the aliases in `models` need a key; set CHEAP_EYES_OPENROUTER_KEY".into()),
        }
        missing
    }

    /// A period's totals and a line per model, and its cost.
    fn format_spend_lines(&self, period: &str, day: Option<&str>) -> Result<(Vec<String>, f64)> {
        let spend = self.services.store.ledger()?.read_spend(day)?;
        let tallies = self.services.store.read_model_counts(day)?;
        let usd = spend.iter().fold(0.0, |sum, model| sum + model.usd);
        let mut lines =
            vec![format!("{period}: {} jobs, ${usd:.6}", tallies.iter().map(|tally| tally.job_count).sum::<u64>())];
        for model in spend {
            let jobs = tallies.iter().find(|tally| tally.model == model.model).map_or(0, |tally| tally.job_count);
            let mut line = format!("  {}: {jobs} jobs, {} calls, ", model.model, model.calls);
            write!(line, "tokens in {} / out {}, ${:.6}", model.tokens_in, model.tokens_out, model.usd).ok();
            lines.push(line);
        }
        Ok((lines, usd))
    }
}
