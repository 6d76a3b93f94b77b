//! `cheap-eyes bench`: runs a suite of cases with known answers as ordinary jobs, and scores their results.

mod builtin;
mod report;
mod run;
mod score;
mod suite;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

pub use report::BenchReport;
use run::{Participant, Run};
use suite::Case;

use crate::control::{JobControl, SpendLimit};
use crate::engine::Engine;
use crate::error::{BenchError, Result};
use crate::models::BUILTIN;
use crate::request::{Mode, RunRequest};

const MAX_CONCURRENT_CASES: usize = 32;

/// The arguments of `cheap-eyes bench`.
#[derive(Debug, Clone, Default)]
pub struct BenchRequest {
    /// A directory with `suite.json`, or `None` for the built-in suite.
    pub suite: Option<PathBuf>,
    /// The readers to compare. If it is empty, the default reader runs.
    pub models: Vec<String>,
    /// The modes whose cases run. If it is empty, all cases run.
    pub modes: Vec<Mode>,
    /// The number of runs of each case by each reader.
    pub repeat_count: usize,
    /// The limit on the total cost.
    pub max_usd: Option<f64>,
}

struct PlannedRun<'a> {
    case: &'a Case,
    participant: &'a Participant,
    /// From 1.
    repeat: usize,
}

impl Engine {
    /// Runs a suite. `report_progress` is called with the number of finished runs and the number of all runs.
    pub fn run_bench(
        self: &Arc<Self>,
        request: &BenchRequest,
        report_progress: impl Fn(usize, usize) + Sync,
    ) -> Result<BenchReport> {
        let (mut cases, _temporary_directory) = match &request.suite {
            Some(directory) => (suite::load_suite(directory)?, None),
            None => builtin::write_suite().map(|(cases, directory)| (cases, Some(directory)))?,
        };
        cases.retain(|case| request.modes.is_empty() || request.modes.contains(&case.request.mode));
        let spend_limit = Arc::new(SpendLimit::new(request.max_usd.unwrap_or(f64::INFINITY)));
        let participants = self.connect_participants(request, &cases, &spend_limit)?;
        let mut plan = Vec::new();
        for repeat in 1..=request.repeat_count.max(1) {
            for case in &cases {
                let participants = participants.iter().filter(|participant| participant.mode == case.request.mode);
                plan.extend(participants.map(|participant| PlannedRun { case, participant, repeat }));
            }
        }
        let modes: Vec<Mode> = participants.iter().map(|participant| participant.mode).collect();
        let skipped_case_count = cases.iter().filter(|case| !modes.contains(&case.request.mode)).count();
        if plan.is_empty() {
            return Err(if skipped_case_count == 0 { BenchError::NoCases } else { BenchError::NoModel }.into());
        }
        let runs = self.execute_plan(&plan, &spend_limit, report_progress);
        Ok(BenchReport {
            runs,
            planned_run_count: plan.len(),
            skipped_case_count,
            spent_usd: spend_limit.get_committed_cost_usd(),
        })
    }

    /// Connects every reader before any case runs, so that a mistyped name costs nothing.
    fn connect_participants(
        &self,
        request: &BenchRequest,
        cases: &[Case],
        spend_limit: &Arc<SpendLimit>,
    ) -> Result<Vec<Participant>> {
        let control = Arc::<JobControl>::default();
        control.spend_limit.get_or_init(|| spend_limit.clone());
        let mut participants = Vec::new();
        for mode in Mode::ALL.into_iter().filter(|mode| cases.iter().any(|case| case.request.mode == *mode)) {
            let requested = request.models.iter().filter(|_| mode.requires_model());
            let mut names: Vec<_> = requested.map(|name| Some(name.trim().to_owned())).collect();
            names.extend(names.is_empty().then_some(None));
            for name in names {
                let reader_name = name.as_deref().unwrap_or_else(|| self.config().get_default_model_name(mode));
                if mode == Mode::Schema && reader_name == BUILTIN {
                    continue;
                }
                let label = if mode.requires_model() { self.mask(reader_name) } else { "none".into() };
                let model = self
                    .models()
                    .choose_model(&RunRequest { mode, model: name.clone(), ..RunRequest::default() }, &control)?;
                let capabilities = model.map(|model| model.client.get_primary_model().clone());
                participants.push(Participant { mode, name, label, capabilities });
            }
        }
        Ok(participants)
    }

    /// Returns the runs in the order of `plan`. Those after `spend_limit` is reached are omitted.
    fn execute_plan(
        self: &Arc<Self>,
        plan: &[PlannedRun<'_>],
        spend_limit: &Arc<SpendLimit>,
        report_progress: impl Fn(usize, usize) + Sync,
    ) -> Vec<Run> {
        let next_index = AtomicUsize::new(0);
        let runs = parking_lot::Mutex::new(Vec::new());
        // Each job sends its own requests concurrently, so fewer jobs than `concurrency` saturate a server.
        let worker_count = self.config().settings.concurrency.div_ceil(2).clamp(1, MAX_CONCURRENT_CASES);
        std::thread::scope(|scope| {
            for _ in 0..worker_count {
                scope.spawn(|| {
                    while let index = next_index.fetch_add(1, Relaxed)
                        && let Some(planned) = plan.get(index).filter(|_| !spend_limit.has_refused_call())
                    {
                        let run =
                            Run::execute_case(self, planned.case, planned.participant, planned.repeat, spend_limit);
                        let mut runs = runs.lock();
                        runs.push((index, run));
                        report_progress(runs.len(), plan.len());
                    }
                });
            }
        });
        let mut runs = runs.into_inner();
        runs.sort_by_key(|(index, _)| *index);
        runs.into_iter().map(|(_, run)| run).collect()
    }
}
