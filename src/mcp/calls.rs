//! One tool call: its job runs on a thread of its own, while the call reports progress and enforces a timeout.

use std::sync::Arc;
use std::time::Duration;

use eyes_engine::Status;
use eyes_engine::request::{ResultRequest, RunRequest};
use eyes_engine::settings::CallerKind;
use eyes_engine::{Engine, Error, Lookup, Outcome, PendingJob, Result, json};
use eyes_mask::Masked;
use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use serde_json::Value;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, interval_at, sleep, timeout};

use crate::allocator::release_free_memory;

/// Several clients time out on a call after 60 s.
const DETACH_TIMEOUT: Duration = Duration::from_secs(45);
/// `async` waits this long at most for its files to open, so that an invalid path fails the call itself.
const OPEN_TIMEOUT: Duration = Duration::from_millis(500);
/// Shorter work cannot have allocated enough to be worth the page faults of the next job.
const MIN_TIME_FOR_RELEASE: Duration = Duration::from_millis(200);
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

/// The text of a reply, or of a tool error.
pub type Reply = std::result::Result<Masked, Masked>;

/// A call of `eyes_run`, `eyes_result` or `eyes_stats`.
pub struct ToolCall {
    pub engine: Arc<Engine>,
    pub context: RequestContext<RoleServer>,
}

impl ToolCall {
    /// Runs `tool`, and masks any error.
    pub async fn execute_tool(&self, tool: &str, arguments: Value) -> Reply {
        let reply = match tool {
            "eyes_run" => self.run_job(arguments).await,
            "eyes_result" => self.fetch_result(arguments).await,
            _ => {
                self.run_blocking(move |engine| engine.render_stats(&json::deserialize_value(arguments)?).map(Ok)).await
            }
        };
        let max_bytes = self.engine.config().settings.reply_max_bytes;
        reply.unwrap_or_else(|error| {
            Err(eyes_engine::truncate_line(self.engine.mask(error).as_masked_str(), max_bytes / 2, 0))
        })
    }

    async fn run_job(&self, arguments: Value) -> Result<Reply> {
        let request: RunRequest = json::deserialize_value(arguments)?;
        let in_background = request.in_background;
        self.await_job(self.engine.accept_request(request)?, in_background, render_job_reply).await
    }

    async fn fetch_result(&self, arguments: Value) -> Result<Reply> {
        let request: ResultRequest = json::deserialize_value(arguments)?;
        let lookup_request = request.clone();
        match self.run_blocking(move |engine| engine.look_up_job(&lookup_request)).await? {
            Lookup::Running(reply) => Ok(Ok(reply)),
            Lookup::Derived(pending) if !request.requests_partial_result() => {
                self.await_job(pending, false, render_job_reply).await
            }
            Lookup::Derived(pending) => {
                self.await_job(pending, false, move |outcome| outcome.render_result_reply(&request).map(Ok)).await
            }
            Lookup::Finished(outcome) => {
                self.run_blocking(move |_| outcome.render_result_reply(&request).map(Ok)).await
            }
        }
    }

    /// Waits for the job's reply, or detaches the job after a timeout or a cancellation.
    async fn await_job(
        &self,
        pending: PendingJob,
        in_background: bool,
        reply: impl FnOnce(&Outcome) -> Result<Reply> + Send + 'static,
    ) -> Result<Reply> {
        let id = pending.id.clone();
        let control = pending.control.clone();
        let mut job = std::pin::pin!(self.run_blocking(move |_| reply(&pending.run()?)));
        let mut detach_timer = std::pin::pin!(async {
            match in_background {
                true => drop(timeout(OPEN_TIMEOUT, control.opened.cancelled()).await),
                false => sleep(DETACH_TIMEOUT).await,
            }
        });
        let mut ticks = interval_at(Instant::now() + PROGRESS_INTERVAL / 4, PROGRESS_INTERVAL);
        loop {
            tokio::select! {
                reply = &mut job => return reply,
                () = &mut detach_timer => break,
                () = self.context.ct.cancelled() => {
                    // Over HTTP this may be a dropped connection, and the client will retry.
                    if self.engine.config().caller == CallerKind::Stdio {
                        control.cancel();
                    }
                    break;
                }
                _ = ticks.tick() => self.report_progress(control.elapsed(), control.format_progress()).await,
            }
        }
        Ok(Ok(self.engine.detach_job(&id, &control)))
    }

    async fn report_progress(&self, elapsed: Duration, message: Masked) {
        if let Some(token) = self.context.meta.get_progress_token() {
            let progress =
                ProgressNotificationParam::new(token, elapsed.as_millis() as f64).with_message(message.into_string());
            self.context.peer.notify_progress(progress).await.ok();
        }
    }

    /// Runs `work` on a blocking thread. It starts at once, and completes even if the future is dropped.
    fn run_blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Arc<Engine>) -> Result<T> + Send + 'static,
    ) -> impl Future<Output = Result<T>> {
        let engine = self.engine.clone();
        let thread = spawn_blocking(move || {
            let start = Instant::now();
            let result = work(&engine);
            if start.elapsed() >= MIN_TIME_FOR_RELEASE {
                // On another thread, so that the reply does not wait for it.
                spawn_blocking(release_free_memory);
            }
            result
        });
        async { thread.await.unwrap_or_else(|_| Err(Error::Panicked)) }
    }
}

fn render_job_reply(outcome: &Outcome) -> Result<Reply> {
    let reply = outcome.render_first_reply()?;
    Ok(if outcome.status() == Status::Failed { Err(reply) } else { Ok(reply) })
}
