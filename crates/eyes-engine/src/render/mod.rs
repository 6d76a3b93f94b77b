//! Replies: a header, and the output inside a frame that nothing in it can break.
//!
//! `body` presents any output as numbered rows. `page` fits rows into a capped reply, `reply` builds the replies of the
//! MCP tools from pages, and `print` and `json` write the whole result for the command line.

mod body;
mod cell;
mod header;
mod json;
mod line;
mod page;
mod print;
mod reply;
mod table;

use std::sync::Arc;

use eyes_source::Input;
pub use print::OutputFormat;
pub use reply::format_running_reply;

use crate::control::Status;
use crate::record::JobRecord;
use crate::services::Services;

/// A finished job, with the means to read its input again.
pub struct Outcome {
    pub(crate) record: JobRecord,
    pub(crate) input: Input,
    services: Arc<Services>,
}

impl Outcome {
    /// Adds header lines about the files that have grown or changed since they were read. These are not stored.
    pub(crate) fn with_source_change_notes(mut self) -> Self {
        self.record.result.notes.extend(self.input.describe_changes_since_read());
        self
    }

    pub(crate) fn new(services: Arc<Services>, record: JobRecord, input: Input) -> Self {
        Self { record, input, services }
    }

    /// How the job ended.
    pub fn status(&self) -> Status {
        self.record.status
    }
}
