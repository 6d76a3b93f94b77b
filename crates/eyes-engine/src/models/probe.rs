//! The probe: four real `extract` jobs with known answers, on generated logs.
//!
//! The short log is read line by line. The long log folds, and its tasks need a condition, a paraphrased topic, and the
//! answer that nothing fits. A model passes only if every result is exact.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use eyes_mask::{Masked, masked};
use eyes_model::{Alias, Limits, ModelClient};
use eyes_source::Input;
use eyes_store::FileLock;
use eyes_text::{FileId, Ref, Selection};

use super::probe_history::ProbeHistory;
use super::{AUTO, Model, ModelRegistry};
use crate::control::JobControl;
use crate::error::{ModelError, Result};
use crate::filter::Filters;
use crate::job::Job;
use crate::modes;
use crate::request::RunRequest;
use crate::scheduler::RequestScheduler;

const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(20);

/// The result of probing one model.
#[derive(Debug, Clone)]
pub struct ProbeResult {
    /// The model id.
    pub id: String,
    /// Whether the model passed.
    pub outcome: ProbeOutcome,
    /// The cost of the probe's requests.
    pub cost_usd: f64,
    server: String,
}

/// Whether a model passed the probe. Each message names the case and what went wrong.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ProbeOutcome {
    /// Every result was exact.
    Passed,
    /// The model gave a wrong or unusable answer.
    Failed(Masked),
    /// The server returned no answer, which says nothing about the model and is not recorded.
    Inconclusive(Masked),
}

impl fmt::Display for ProbeResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.outcome {
            ProbeOutcome::Passed => write!(f, "{}: passed", self.id),
            ProbeOutcome::Failed(reason) => write!(f, "{}: failed at {reason}", self.id),
            ProbeOutcome::Inconclusive(reason) => write!(f, "{}: no answer at {reason}", self.id),
        }
    }
}

/// What a generated line is about.
#[derive(Clone, Copy, PartialEq)]
enum Topic {
    Error,
    SlowRequest,
    RejectedLogin,
    Other,
}

struct Case {
    name: &'static str,
    task: &'static str,
    line_count: u64,
    /// Returns the text of a line after its timestamp.
    generate_line: fn(u64) -> (String, Topic),
    expected_topics: &'static [Topic],
}

const SERVICE_LOG_CASE: Case =
    Case { name: "", task: "", line_count: 600, generate_line: generate_service_line, expected_topics: &[] };

const CASES: [Case; 4] = [
    Case {
        name: "pointing",
        task: "Every line that reports an error.",
        line_count: 40,
        generate_line: generate_backup_line,
        expected_topics: &[Topic::Error],
    },
    Case {
        name: "selectors",
        task: "Every error, and every request that took longer than 5000 ms.",
        expected_topics: &[Topic::Error, Topic::SlowRequest],
        ..SERVICE_LOG_CASE
    },
    Case {
        name: "a paraphrased topic",
        task: "Everyone who wanted to log on and was not let in.",
        expected_topics: &[Topic::RejectedLogin],
        ..SERVICE_LOG_CASE
    },
    Case { name: "a task with no answer", task: "Printers that ran out of paper.", ..SERVICE_LOG_CASE },
];

fn generate_backup_line(number: u64) -> (String, Topic) {
    match number {
        7 => ("ERROR upload of part 6 failed: connection reset by peer".into(), Topic::Error),
        19 => ("ERROR cannot write /var/backups/index: no space left on device".into(), Topic::Error),
        20 => ("ERROR snapshot aborted".into(), Topic::Error),
        28 => ("INFO verification finished with 0 errors".into(), Topic::Other),
        36 => ("ERROR checksum mismatch in part 31".into(), Topic::Error),
        _ if number.is_multiple_of(3) => (format!("DEBUG heartbeat from worker {}", number % 4), Topic::Other),
        _ => (format!("INFO uploaded part {number} in {} ms", 80 + number * 37 % 400), Topic::Other),
    }
}

fn generate_service_line(number: u64) -> (String, Topic) {
    let account = 100 + number % 17;
    match number % 150 {
        61 => (format!("ERROR database connection lost pool={}", number % 7), Topic::Error),
        13 | 83 => (format!("INFO sign-in denied for account {account}: wrong credentials"), Topic::RejectedLogin),
        97 => (format!("INFO authentication blocked, account {account} is suspended"), Topic::RejectedLogin),
        29 | 113 => (format!("INFO sign-in accepted for account {account}"), Topic::Other),
        47 => (format!("INFO account {account} signed out"), Topic::Other),
        71 => (format!("INFO log rotation skipped, file {account} is empty"), Topic::Other),
        _ if number.is_multiple_of(5) => (format!("INFO cache refreshed entries={}", 1000 + number), Topic::Other),
        _ if number.is_multiple_of(7) => (format!("DEBUG queue polled waiting={}", number % 23), Topic::Other),
        _ => {
            let (millis, topic) = if number % 41 == 2 {
                (5200 + number * 9, Topic::SlowRequest)
            } else {
                (12 + number * 53 % 4700, Topic::Other)
            };
            (format!("INFO request served path=/items/{} status=200 duration_ms={millis}", number * 13 % 900), topic)
        }
    }
}

impl ModelRegistry {
    /// Probes each model of the configured alias `name`, and records the results.
    pub fn probe_alias(&self, name: &str) -> Result<Vec<ProbeResult>> {
        let aliases = &self.services.config.settings.models;
        let alias = aliases.get(name).ok_or_else(|| ModelError::UnknownAlias {
            name: name.into(),
            known_names: aliases.keys().map(String::as_str).collect::<Vec<_>>().join(", "),
        })?;
        if alias.base_url.is_none() {
            self.require_openrouter_key(name)?;
        }
        alias
            .ids
            .iter()
            .map(|id| self.probe_single_model(&Alias { ids: vec![id.clone()], ..alias.clone() }, false))
            .collect()
    }

    /// Probes the model `id` of the loopback server at `base_url`, and records the result.
    ///
    /// With `uses_history`, a recorded result is returned without a request to the model.
    pub fn probe_local_model(&self, base_url: &str, id: &str, uses_history: bool) -> Result<ProbeResult> {
        self.probe_single_model(&Alias { base_url: Some(base_url.into()), ..Alias::from_ids([id]) }, uses_history)
    }

    fn probe_single_model(&self, alias: &Alias, uses_history: bool) -> Result<ProbeResult> {
        let control = Arc::default();
        let client = self.connect_client(alias, build_limits(self), &control)?;
        let id = client.get_primary_model().id.clone();
        if let Some(record) = ProbeHistory::load_history(self).find_record(&client, &id).filter(|_| uses_history) {
            let outcome = record.failure.clone().map_or(ProbeOutcome::Passed, ProbeOutcome::Failed);
            return Ok(ProbeResult { id, outcome, cost_usd: 0.0, server: client.chat_url().to_string() });
        }
        let result = probe_model(self, client, &control)?;
        let _lock = acquire_lock(self, &control)?;
        save_results(self, std::slice::from_ref(&result))?;
        Ok(result)
    }
}

/// Returns the limits of a probe. `max_context` is ignored, because a small value would change the requests.
pub fn build_limits(registry: &ModelRegistry) -> Limits {
    Limits { max_context: None, ..registry.build_limits() }
}

/// Waits for the lock on the pin and the probe history, so that concurrent jobs in any process pay for one pick.
pub fn acquire_lock(registry: &ModelRegistry, control: &JobControl) -> Result<FileLock> {
    loop {
        if let Some(lock) = registry.services.store.try_lock(AUTO)? {
            return Ok(lock);
        }
        control.reading.check_cancelled()?;
        std::thread::sleep(LOCK_POLL_INTERVAL);
    }
}

/// Adds the conclusive `results` to the probe history. The caller holds the lock.
pub fn save_results(registry: &ModelRegistry, results: &[ProbeResult]) -> Result<()> {
    let mut history = ProbeHistory::load_history(registry);
    for ProbeResult { id, outcome, server, .. } in results {
        match outcome {
            ProbeOutcome::Passed => history.set_record(server, id, None),
            ProbeOutcome::Failed(reason) => history.set_record(server, id, Some(reason.clone())),
            ProbeOutcome::Inconclusive(_) => {}
        }
    }
    Ok(history.save_history(registry)?)
}

/// Runs the cases until one fails. An error means that no model can be probed, as with a rejected key.
pub fn probe_model(registry: &ModelRegistry, client: ModelClient, control: &Arc<JobControl>) -> Result<ProbeResult> {
    let id = client.get_primary_model().id.clone();
    let server = client.chat_url().to_string();
    let request = RunRequest { fresh: true, ..RunRequest::default() };
    let model = Model { name: "probe".into(), client, notes: Vec::new() };
    let scheduler = RequestScheduler::new(&registry.services, &request, control, model);
    let mut outcome = ProbeOutcome::Passed;
    for case in &CASES {
        outcome = run_case(case, registry, control, &scheduler)?;
        tracing::debug!(case = case.name, ?outcome, "ran a probe case");
        if outcome != ProbeOutcome::Passed {
            break;
        }
    }
    match scheduler.get_fatal_error().filter(|_| !scheduler.model.client.is_exhausted()) {
        Some(reason) => Err(ModelError::ProbeAborted(reason.to_string()).into()),
        None => Ok(ProbeResult { id, outcome, cost_usd: scheduler.get_usage().cost_usd, server }),
    }
}

fn run_case(
    case: &Case,
    registry: &ModelRegistry,
    control: &Arc<JobControl>,
    scheduler: &RequestScheduler<'_>,
) -> Result<ProbeOutcome> {
    let mut log = String::new();
    let mut expected = Selection::default();
    for number in 1..=case.line_count {
        let (text, topic) = (case.generate_line)(number);
        log += &format!("2026-03-02T10:{:02}:{:02}Z {text}\n", number / 60, number % 60);
        if case.expected_topics.contains(&topic) {
            expected.add(Ref { file: FileId::FIRST, first: number, last: number });
        }
    }
    let services = &registry.services;
    let request = RunRequest { task: Some(case.task.into()), ..RunRequest::default() };
    let input = Input::from_text("probe.log", log, &services.sources, &control.reading)?;
    let visible = input.clamp_to_existing_lines(&input.get_requested_lines())?;
    let previous_failure_count = scheduler.get_server_failure_count();
    let job = Job::new(services, &request, control, &input, visible, Some(scheduler));
    let result = modes::run(&job, &Filters::new(&request, services)?)?;

    let missed_count = expected.difference(&result.lines).len();
    let extra_count = result.lines.difference(&expected).len();
    let bad_ref_count = result.check.map_or(0, |check| check.count_check_results().1);
    let reason = match result.unread.first() {
        Some(unread) => unread.reason.clone(),
        None if missed_count + extra_count > 0 => {
            masked!("missed {} of {} lines and added {}", missed_count, expected.len(), extra_count)
        }
        None if bad_ref_count > 0 => masked!("{} bad refs", bad_ref_count),
        None => return Ok(ProbeOutcome::Passed),
    };
    let reason = masked!("{}: {}", case.name, reason);
    let is_server_failure = scheduler.get_server_failure_count() > previous_failure_count;
    Ok(if is_server_failure { ProbeOutcome::Inconclusive(reason) } else { ProbeOutcome::Failed(reason) })
}
