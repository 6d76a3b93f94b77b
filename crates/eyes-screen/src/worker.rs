//! Enforces timeouts. A call into another program can hang despite its own timeout, so a back end runs on a
//! dedicated thread and the caller stops waiting. Hung calls do not create additional threads.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use crate::desktop::Desktop;

/// Creates a back end on the worker thread.
pub type DesktopFactory = Arc<dyn Fn() -> Box<dyn Desktop> + Send + Sync>;
type Job = Box<dyn FnOnce(&mut dyn Desktop) + Send>;

/// A thread that owns a back end and runs jobs in order.
pub struct Worker {
    factory: DesktopFactory,
    jobs: OnceLock<mpsc::Sender<Job>>,
}

impl Worker {
    /// Creates a worker. Its thread starts with the first job.
    pub fn new(factory: DesktopFactory) -> Self {
        Self { factory, jobs: OnceLock::new() }
    }

    /// Runs `job` on the worker thread. Returns `None` if it does not finish within `timeout`.
    pub fn run<T: Send + 'static>(
        &self,
        timeout: Duration,
        job: impl FnOnce(&mut dyn Desktop, Instant) -> T + Send + 'static,
    ) -> Option<T> {
        let deadline = Instant::now() + timeout;
        let (reply, result) = mpsc::channel();
        let job: Job = Box::new(move |desktop| {
            // Skip a job whose deadline passed in the queue: its caller has already returned.
            if Instant::now() < deadline {
                reply.send(job(desktop, deadline)).ok();
            }
        });
        self.jobs.get_or_init(|| self.spawn_thread()).send(job).ok()?;
        result.recv_timeout(timeout).ok()
    }

    fn spawn_thread(&self) -> mpsc::Sender<Job> {
        let (sender, jobs) = mpsc::channel::<Job>();
        let factory = Arc::clone(&self.factory);
        thread::spawn(move || {
            let mut desktop = factory();
            for job in jobs {
                // A panic on another program's reply fails only this job; the back end is then recreated.
                if catch_unwind(AssertUnwindSafe(|| job(desktop.as_mut()))).is_err() {
                    desktop = factory();
                }
            }
        });
        sender
    }
}
