//! What a mode works with.

use std::sync::Arc;

use eyes_mask::Masked;
use eyes_source::{Input, OpenRequest};
use eyes_text::Selection;

use crate::control::JobControl;
use crate::error::Result;
use crate::logs::{Increment, Logs};
use crate::request::RunRequest;
use crate::scheduler::RequestScheduler;
use crate::services::Services;

/// A request, with its input opened and filtered.
pub struct Job<'a> {
    pub services: &'a Services,
    pub request: &'a RunRequest,
    pub control: &'a Arc<JobControl>,
    pub task: Masked,
    pub keywords: Vec<Masked>,
    pub input: &'a Input,
    /// The lines that ranges and filters left. Until a file has been scanned, they may extend past its end.
    pub visible: Selection,
    /// `None` for the built-in reader, and in modes that need no reader.
    pub scheduler: Option<&'a RequestScheduler<'a>>,
    /// Set if the request has `after`.
    pub increment: Option<&'a Increment>,
}

impl<'a> Job<'a> {
    pub fn new(
        services: &'a Services,
        request: &'a RunRequest,
        control: &'a Arc<JobControl>,
        input: &'a Input,
        visible: Selection,
        scheduler: Option<&'a RequestScheduler<'a>>,
    ) -> Self {
        let task = services.mask(request.task.as_deref().unwrap_or_default().trim());
        let keywords = request.keywords.iter().map(|word| services.mask(word.trim())).filter(|word| !word.is_empty());
        Self {
            services,
            request,
            control,
            task,
            keywords: keywords.collect(),
            input,
            visible,
            scheduler,
            increment: None,
        }
    }

    /// Builds the ranking query from the task and the keywords.
    pub fn build_query(&self) -> eyes_rank::Query {
        eyes_rank::Query::new(&self.task, &self.keywords.iter().map(Masked::as_str).collect::<Vec<_>>())
    }

    /// The name of the zone of times that name none.
    pub fn get_time_zone_name(&self) -> &'a str {
        self.request.get_time_zone_name().unwrap_or(&self.services.config.settings.time.default_tz)
    }

    /// The caller's cap on the whole reply, header included. Rendering enforces it; a mode uses it to choose what to show.
    pub fn get_reply_token_limit(&self) -> Option<usize> {
        self.request.resolve_reply_tokens(self.scheduler.is_some()).map(|tokens| tokens as usize)
    }

    /// Folds the logs among the visible lines.
    pub fn fold_logs(&self) -> Result<Logs<'a>> {
        Logs::from_input(self.services, self.input, &self.visible, self.get_time_zone_name())
    }

    /// Opens the files of the `baseline` argument, if it names any.
    pub fn open_baseline(&self) -> Result<Option<Input>> {
        if self.request.baseline.is_empty() {
            return Ok(None);
        }
        let encoding = self.request.encoding.as_deref();
        let request = OpenRequest {
            files: &self.request.baseline,
            encoding,
            scans_repeatedly: false,
            reads_supplement: false,
            is_stdin_log: true,
        };
        Ok(Some(Input::open(&request, &self.services.sources, &self.control.reading)?))
    }
}
