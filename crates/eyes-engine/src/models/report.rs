//! What `eyes_stats`, `models` and `check-config --live` report about the key and the models.

use std::fmt::Display;
use std::sync::Arc;

use eyes_mask::Masked;
use eyes_model::{Alias, Catalogue, KeyStatus, Limits, ModelCapabilities, ModelClient, OPENROUTER_KEY_VARIABLE, Price};
use eyes_store::ModelTally;

use super::auto::{self, Pin};
use super::probe_history::ProbeHistory;
use super::{AUTO, BUILTIN, ModelRegistry, catalogue, probe, run_cancellable};
use crate::control::JobControl;
use crate::error::Result;
use crate::request::{CandidatesRequest, Mode};

const MAX_LISTED_CANDIDATES: usize = 10;

/// The text of a report.
pub struct Report {
    /// The lines to display.
    pub text: Masked,
    /// Whether a line reports an error that would fail a job.
    pub has_errors: bool,
}

impl ModelRegistry {
    /// Queries the servers about the key's limit, about each alias if `includes_aliases`, and about `candidates`.
    ///
    /// It runs no model.
    pub fn report_models(&self, includes_aliases: bool, candidates: Option<&CandidatesRequest>) -> Report {
        let config = &self.services.config;
        let mut builder = ReportBuilder {
            registry: self,
            control: JobControl::default(),
            tallies: self.services.store.read_model_counts(None).unwrap_or_default(),
            history: ProbeHistory::load_history(self),
            lines: Vec::new(),
            has_errors: false,
        };
        builder.add_key_status();
        let uses_openrouter =
            config.openrouter_key.is_some() || config.settings.models.values().any(|alias| alias.base_url.is_none());
        let mut cached = None;
        if candidates.is_some() || includes_aliases && uses_openrouter {
            let result = catalogue::fetch_current_catalogue(self, &builder.control);
            cached = builder.unwrap_or_report_error("catalogue", result);
        }
        let catalogue = cached.as_ref().map(|cached| &cached.catalogue);
        if catalogue.is_some_and(|catalogue| !catalogue.has_account_models()) {
            builder.lines.push("note: which models the account allows is not known".into());
        }
        if includes_aliases {
            builder.add_aliases(catalogue);
        }
        if let Some((request, catalogue)) = candidates.zip(catalogue) {
            builder.add_candidates(request, catalogue);
        }
        Report { text: self.services.mask(builder.lines.join("\n")), has_errors: builder.has_errors }
    }

    /// Probes the cheapest models, including those that failed before, and pins those that pass as `auto`.
    pub fn select_and_pin_models(&self) -> Result<Masked> {
        self.require_openrouter_key(AUTO)?;
        let control = Arc::default();
        let _lock = probe::acquire_lock(self, &control)?;
        let (pin, results) = auto::select_and_pin_models(self, &ProbeHistory::default(), &control)?;
        let mut lines: Vec<_> =
            results.iter().map(|result| format!("probe {result} (${:.6})", result.cost_usd)).collect();
        lines.push(format!("auto: picked {}", pin.ids.join(", ")));
        Ok(self.services.mask(lines.join("\n")))
    }
}

struct ReportBuilder<'a> {
    registry: &'a ModelRegistry,
    control: JobControl,
    tallies: Vec<ModelTally>,
    history: ProbeHistory,
    lines: Vec<String>,
    has_errors: bool,
}

impl ReportBuilder<'_> {
    fn add_error(&mut self, subject: &str, error: impl Display) {
        self.lines.push(format!("{subject}: [error] {error}"));
        self.has_errors = true;
    }

    fn unwrap_or_report_error<T>(&mut self, subject: &str, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.add_error(subject, error)).ok()
    }

    fn has_openrouter_key(&self) -> bool {
        self.registry.services.config.openrouter_key.is_some()
    }

    fn add_key_status(&mut self) {
        const SUBJECT: &str = "OpenRouter key limit";
        if !self.has_openrouter_key() {
            return;
        }
        let status = self
            .registry
            .connect_openrouter()
            .and_then(|account| run_cancellable(account.fetch_key_status(), &self.control));
        let Some(KeyStatus { limit, remaining, reset_period, expires_at, is_management_key }) =
            self.unwrap_or_report_error(SUBJECT, status)
        else {
            return;
        };
        let mut details: String = reset_period.iter().map(|period| format!(", reset {period}")).collect();
        details.extend(expires_at.map(|time| format!("; the key expires {time}")));
        match limit.zip(remaining) {
            _ if is_management_key => self.add_error(SUBJECT, "a management key cannot call models; make an API key"),
            Some((limit, ..=0.0)) => self.add_error(SUBJECT, format!("all of ${limit} is used{details}; raise it")),
            Some((limit, remaining)) => {
                self.lines.push(format!("{SUBJECT}: ${remaining:.2} left of ${limit}{details}"))
            }
            None => self.lines.push(format!("{SUBJECT}: none{details}; set one in the account as a second safeguard")),
        }
    }

    fn add_aliases(&mut self, catalogue: Option<&Catalogue>) {
        let registry = self.registry;
        let config = &registry.services.config;
        let modes = Mode::ALL.into_iter().filter(|mode| mode.requires_model());
        let modes_by_name =
            eyes_text::group_by_key(modes.map(|mode| (config.get_default_model_name(mode), mode.name())));
        let defaults = modes_by_name.iter().map(|(name, modes)| match *name {
            BUILTIN if modes.contains(&"extract") => "builtin for extract".to_owned(),
            name => format!("{name} for {}", modes.join(", ")),
        });
        self.lines.push(format!("default: {}", defaults.collect::<Vec<_>>().join("; ")));
        for (name, alias) in &config.settings.models {
            self.add_alias(&format!("alias {name}"), alias, registry.build_limits(), catalogue);
        }
        self.add_auto_alias(modes_by_name.iter().any(|(name, _)| *name == AUTO), catalogue);
    }

    fn add_auto_alias(&mut self, is_default: bool, catalogue: Option<&Catalogue>) {
        let registry = self.registry;
        match (Pin::load_pin(registry), catalogue) {
            _ if !self.has_openrouter_key() && is_default => {
                self.add_error(AUTO, format!("set {OPENROUTER_KEY_VARIABLE}"))
            }
            _ if !self.has_openrouter_key() => {}
            (Some(pin), _) => {
                // An unusable pin fails no job, because the next job picks again.
                let had_errors = self.has_errors;
                let limits = auto::apply_default_cap(registry.build_limits());
                self.add_alias(&format!("auto, picked {}", pin.day), &pin.to_alias(), limits, catalogue);
                self.has_errors = had_errors;
            }
            (None, Some(catalogue)) if is_default => {
                if let Some(candidates) =
                    self.unwrap_or_report_error("default", auto::list_candidates(registry, catalogue))
                {
                    let count = candidates.len();
                    self.lines.push(format!(
                        "auto: not picked yet, {count} candidates; the first job picks, or `cheap-eyes models --pick`"
                    ));
                }
            }
            (None, _) => {}
        }
    }

    fn add_alias(&mut self, subject: &str, alias: &Alias, limits: Limits, catalogue: Option<&Catalogue>) {
        let registry = self.registry;
        let client = match (&alias.base_url, catalogue) {
            (Some(_), _) => registry.connect_client(alias, limits, &self.control),
            (None, Some(catalogue)) => registry
                .connect_openrouter()
                .and_then(|account| Ok(ModelClient::from_openrouter(alias, &account, catalogue, limits)?)),
            (None, None) => return self.lines.push(format!("{subject}: {}, not checked", alias.ids.join(", "))),
        };
        let Some(client) = self.unwrap_or_report_error(subject, client) else { return };
        match (&alias.base_url, client.get_authentication_error()) {
            (Some(url), Some(error)) => return self.add_error(subject, format!("at {url}, {error}")),
            (Some(url), None) => self.lines.push(format!("{subject}: at {url}, retention not verified")),
            (None, _) if !self.has_openrouter_key() => {
                self.add_error(subject, format!("set {OPENROUTER_KEY_VARIABLE}"))
            }
            (None, _) => self.lines.push(format!("{subject}: on OpenRouter, zero retention")),
        }
        for model in client.iter_models() {
            let probe = self.history.find_record(&client, &model.id).map_or("not probed".into(), ToString::to_string);
            self.lines.push(format!("{}; {probe}", self.describe_model(model)));
        }
        self.lines
            .extend(client.skipped_models().iter().map(|model| format!("  {}: [skipped] {}", model.id, model.reason)));
    }

    fn add_candidates(&mut self, request: &CandidatesRequest, catalogue: &Catalogue) {
        let min_context = request.min_context.unwrap_or(auto::MIN_CONTEXT);
        // Without a configured cap any endpoint can serve, so the most expensive one must be within `max_price_in`.
        let mut models = catalogue.list_candidates(min_context, self.registry.build_limits().max_price);
        let max_price = Price { input: request.max_price_in.unwrap_or(f64::MAX), output: f64::MAX };
        models.retain(|model| model.price.is_within(Some(max_price)));
        self.lines.push(match models.len() {
            0 => "candidates: none; lower min_context or raise max_price_in".into(),
            count => format!(
                "candidates: the cheapest {} of {count} zero-retention models",
                count.min(MAX_LISTED_CANDIDATES)
            ),
        });
        for model in models.iter().take(MAX_LISTED_CANDIDATES) {
            self.lines.push(self.describe_model(model));
        }
    }

    fn describe_model(&self, model: &ModelCapabilities) -> String {
        let mut line = format!("  {}: {}, context {}", model.id, model.price, model.context);
        line.extend(model.is_reasoning_mandatory().then_some(", always reasons"));
        line.extend(model.expiration_date.iter().map(|day| format!(", withdrawn {day}")));
        if let Some(tally) = self.tallies.iter().find(|tally| tally.model == model.id)
            && let check_count @ 1.. = tally.passed_check_count + tally.failed_check_count
        {
            // The rate is rounded down, so that 100% means that every check passed.
            let percent = tally.passed_check_count * 100 / check_count;
            line += &format!("; pass rate {percent}% of {check_count} checks in {} jobs", tally.job_count);
        }
        line
    }
}
