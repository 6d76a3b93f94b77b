//! The `grep` and `time` filters, which narrow a job to some of its lines before any reader sees them.

pub mod ids;
mod pattern;
mod time;

use eyes_log::timestamp::Window;
use eyes_mask::Masked;
use eyes_text::Selection;
pub use pattern::{Matches, Pattern};

use crate::error::{Error, Result};
use crate::request::{Mode, RunRequest};
use crate::services::Services;
use eyes_source::Input;

pub struct Filters {
    /// With its lines of context.
    pub grep: Option<(Pattern, u64)>,
    pub window: Option<Window>,
    /// Mode `grep` searches by itself, as the matches are its result.
    grep_narrows: bool,
}

impl Filters {
    pub fn new(request: &RunRequest, services: &Services) -> Result<Self> {
        let grep = request.grep.as_ref().map(|grep| {
            Ok::<_, Error>((Pattern::new(&grep.pattern, grep.ignore_case, &services.masker)?, grep.context))
        });
        let default_zone = &services.config.settings.time.default_tz;
        // A zone alone sets how times are read and shown. It has no effect on an unsorted search, so there it is an error.
        let uses_zone = request.mode != Mode::Grep || request.sort.is_some();
        let window =
            request.time.as_ref().filter(|_| request.has_time_bounds() || !uses_zone).map(|time| {
                Window::parse(time.since.as_deref(), time.until.as_deref(), time.tz.as_deref(), default_zone)
            });
        let window = window.transpose()?;
        Ok(Self { grep: grep.transpose()?, window, grep_narrows: request.mode != Mode::Grep })
    }

    /// Skips, all at once, the sources that `time` cannot read.
    pub fn skip_sources_without_timestamps(&self, input: &mut Input) -> Result<()> {
        self.window.as_ref().map_or(Ok(()), |window| time::skip_sources_without_timestamps(input, window))
    }

    /// Returns the lines that pass the filters, and the notes about them for the reply's header.
    pub fn select_lines(&self, input: &Input, services: &Services) -> Result<(Selection, Vec<Masked>)> {
        let requested = input.get_requested_lines();
        let (lines, notes) = match &self.window {
            Some(window) => time::apply_window(input, &requested, window, services)?,
            None => (requested, Vec::new()),
        };
        match &self.grep {
            Some((pattern, context)) if self.grep_narrows => {
                Ok((pattern.search_input(input, &lines, *context)?.windows, notes))
            }
            _ => Ok((lines, notes)),
        }
    }
}
