//! A job's life cycle: accepted, run, stored. The steps in between are in `pipeline`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use eyes_mask::{Masked, masked};
use eyes_store::ModelTally;
use eyes_store::format::StoredSource;

use super::Engine;
use crate::control::{JobControl, Status};
use crate::error::{Error, JobError, Result};
use crate::export::{Export, delete_expired_exports};
use crate::output::Check;
use crate::pipeline;
use crate::record::JobRecord;
use crate::render::{Outcome, format_running_reply};
use crate::request::{Derivation, RunRequest};

const MAX_RUNNING_JOBS: usize = 256;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(500);

enum JobKind {
    Run(Box<RunRequest>),
    Derive { earlier: Box<Outcome>, derivation: Derivation },
}

/// A job that has an id, and starts when [`PendingJob::run`] is called.
pub struct PendingJob {
    pub id: Masked,
    pub control: Arc<JobControl>,
    engine: Arc<Engine>,
    kind: JobKind,
}

impl Engine {
    /// Validates `request`, and registers a job for it.
    pub fn accept_request(self: &Arc<Self>, request: RunRequest) -> Result<PendingJob> {
        let request = request.infer_mode();
        request.validate_arguments()?;
        self.register_job(request.mode.name(), JobKind::Run(request.into()))
    }

    /// Registers a job that reads the input of an `earlier` one.
    pub(super) fn accept_derivation(self: &Arc<Self>, earlier: Outcome, derivation: Derivation) -> Result<PendingJob> {
        let name = if derivation.selector.is_some() { "select" } else { "query" };
        self.register_job(name, JobKind::Derive { earlier: earlier.into(), derivation })
    }

    fn register_job(self: &Arc<Self>, name: &'static str, kind: JobKind) -> Result<PendingJob> {
        let control = Arc::<JobControl>::default();
        let mut running = self.running.lock();
        if running.len() >= MAX_RUNNING_JOBS {
            return Err(JobError::TooManyRunning(MAX_RUNNING_JOBS).into());
        }
        let id = loop {
            let now = self.mask(jiff::Timestamp::now().strftime("%F_%H%M%S"));
            let id = masked!("{}-{}-{:06x}", now, name, u32::from_le_bytes(eyes_store::generate_random_bytes()) >> 8);
            if !running.contains_key(id.as_str()) {
                break id;
            }
        };
        running.insert(id.to_string(), control.clone());
        drop(running);
        // A store that fails does not stop a job without a model, and the reply will say that it was not stored.
        self.services.store.begin_job(&id).ok();
        Ok(PendingJob { id, control, engine: self.clone(), kind })
    }

    fn store_job(&self, record: &mut JobRecord, sources: Vec<StoredSource>) {
        let (passed_count, failed_count) = record.result.check.as_ref().map_or((0, 0), Check::count_check_results);
        let was_refused = record.status == Status::Failed && sources.is_empty();
        let tally = ModelTally {
            model: record.usage.find_main_model().into(),
            job_count: u64::from(!was_refused),
            passed_check_count: passed_count as u64,
            failed_check_count: failed_count as u64,
        };
        let (stored, chunks) = record.to_stored(sources, self.services.cache_keys.mask_rules_id());
        if let Err(error) = self.services.store.finish_job(&stored, chunks, &tally) {
            let note = masked!("store: [not_stored] this id cannot be used later: {}", self.mask(error));
            record.result.notes.insert(0, note);
        }
        tracing::debug!(id = %record.id, status = record.status.name(), elapsed_ms = record.elapsed_ms, "finished job");
        delete_expired_exports(&self.services);
        self.running.lock().remove(record.id.as_str());
    }

    /// Returns the reply for a job that continues. From now on, other processes see its progress and can cancel it.
    pub fn detach_job(self: &Arc<Self>, id: &Masked, control: &Arc<JobControl>) -> Masked {
        let reply = format_running_reply(id, &control.format_progress());
        let engine = self.clone();
        let id = id.clone();
        let control = control.clone();
        std::thread::spawn(move || {
            while engine.running.lock().contains_key(id.as_str()) {
                if engine.services.store.report_progress(&id, &control.format_progress()) == Ok(true) {
                    control.cancel();
                }
                std::thread::sleep(PROGRESS_INTERVAL);
            }
        });
        reply
    }
}

impl PendingJob {
    /// Runs the job on this thread, and stores it however it ends.
    pub fn run(self) -> Result<Outcome> {
        let Self { id, control, engine, kind } = self;
        let services = &engine.services;
        let mut record = JobRecord { id, ..JobRecord::default() };
        let mut export = None;
        let is_derived = matches!(kind, JobKind::Derive { .. });
        let completed = catch_unwind(AssertUnwindSafe(|| match kind {
            JobKind::Run(request) => {
                export = Export::from_request(services, &request, &record.id)?;
                pipeline::run_request(services, &engine.models, &request, &control, &mut record)
            }
            JobKind::Derive { earlier, derivation } => {
                pipeline::run_derivation(services, *earlier, &derivation, &control, &mut record)
            }
        }));
        record.elapsed_ms = control.elapsed().as_millis() as u64;
        match completed.unwrap_or(Err(Error::Panicked)) {
            Ok(input) => {
                let mut outcome = Outcome::new(services.clone(), record, input);
                if let Some(export) = export.filter(|_| outcome.status() != Status::Failed) {
                    export.write(services, &mut outcome);
                }
                engine.store_job(&mut outcome.record, outcome.input.to_stored());
                Ok(if is_derived { outcome.with_source_change_notes() } else { outcome })
            }
            Err(error) => {
                record.status =
                    control.get_stop_status().filter(|_| error == Error::Cancelled).unwrap_or(Status::Failed);
                record.failure = Some(engine.mask(&error));
                engine.store_job(&mut record, Vec::new());
                Err(error)
            }
        }
    }
}
