//! `eyes_result`: finding an earlier job.

use std::sync::Arc;
use std::time::{Duration, Instant};

use eyes_mask::Masked;
use eyes_source::Input;
use eyes_store::JobState;
use eyes_store::format::StoredJob;

use super::{Engine, PendingJob};
use crate::control::Status;
use crate::error::{JobError, Result};
use crate::record::JobRecord;
use crate::render::{Outcome, format_running_reply};
use crate::request::ResultRequest;

const MAX_WAIT: Duration = Duration::from_secs(25);
/// Long enough for another process to notice a cancellation and store its job.
const CANCEL_WAIT: Duration = Duration::from_secs(3);
const POLL_INTERVAL: Duration = Duration::from_millis(10);
const INTERRUPTED: &str = "the server stopped first; run the job again, and answers already paid for are reused. \
    eyes_stats has what was spent";

/// The answer to a [`ResultRequest`].
pub enum Lookup {
    /// The job is still running. This is the reply that says so.
    Running(Masked),
    Finished(Box<Outcome>),
    /// A new job, which `select` or `sql` asked for.
    Derived(PendingJob),
}

impl Engine {
    /// Finds the job that `request` names, after waiting a while if it is running.
    pub fn look_up_job(self: &Arc<Self>, request: &ResultRequest) -> Result<Lookup> {
        let derivation = request.to_derivation()?;
        let id = request.id.trim();
        let control = self.running.lock().get(id).cloned();
        if request.cancel {
            match &control {
                Some(control) => control.cancel(),
                None => self.services.store.request_cancellation(id)?,
            }
        }
        // The longer a job has run, the longer a lookup waits, so that an agent polls a few times and not hundreds.
        let timeout = control.as_ref().map_or(Duration::ZERO, |control| (control.elapsed() / 2).min(MAX_WAIT));
        let deadline = Instant::now() + if request.cancel { CANCEL_WAIT } else { timeout };
        let outcome = loop {
            match self.services.store.load_job(id)? {
                JobState::Finished(stored) => break self.restore_outcome(*stored)?,
                JobState::Interrupted => break self.describe_interrupted_job(id),
                JobState::Running { .. } if Instant::now() < deadline => std::thread::sleep(POLL_INTERVAL),
                JobState::Running { progress } => {
                    let progress = control.map_or_else(|| self.mask(progress), |control| control.format_progress());
                    return Ok(Lookup::Running(format_running_reply(&self.mask(id), &progress)));
                }
            }
        };
        match derivation {
            Some(_) if outcome.input.sources.is_empty() => Err(JobError::NoInput.into()),
            Some(derivation) => self.accept_derivation(outcome, derivation).map(Lookup::Derived),
            None => Ok(Lookup::Finished(outcome.with_source_change_notes().into())),
        }
    }

    fn restore_outcome(&self, stored: StoredJob) -> Result<Outcome> {
        let has_current_masks = stored.mask_rules_id == self.services.cache_keys.mask_rules_id();
        let (mut record, sources) = JobRecord::from_stored(stored);
        if !has_current_masks {
            tracing::debug!(id = %record.id, "masking a result again under the current rules");
            record.reapply_masks(&self.services.masker)?;
        }
        let input = Input::from_stored(sources, &self.services.sources, &Arc::default());
        Ok(Outcome::new(self.services.clone(), record, input))
    }

    fn describe_interrupted_job(&self, id: &str) -> Outcome {
        let failure = Some(INTERRUPTED.into());
        let record = JobRecord { id: self.mask(id), status: Status::Interrupted, failure, ..JobRecord::default() };
        let input = Input::from_stored(Vec::new(), &self.services.sources, &Arc::default());
        Outcome::new(self.services.clone(), record, input)
    }
}
