//! The record of a finished job. `stored` converts it to and from the stored format.

mod remask;
mod stored;

use eyes_log::timestamp::{format_zone, parse_zone};
use eyes_mask::Masked;
use eyes_text::Selection;
use serde::Serialize;

use crate::control::Status;
use crate::output::{ModeResult, Usage};
use crate::request::{Mode, RunRequest};
use crate::services::Services;

/// What a job was asked, what it returned, and how much of its input it read.
#[derive(Debug, Default)]
pub struct JobRecord {
    pub id: Masked,
    pub request: ResolvedRequest,
    pub status: Status,
    /// Why it failed, when no unread range says so.
    pub failure: Option<Masked>,
    /// Who read: `alias fast`, `builtin` or nothing.
    pub reader: Option<Masked>,
    pub usage: Usage,
    pub elapsed_ms: u64,
    /// The lines that ranges and filters left.
    pub visible: Selection,
    pub coverage: Coverage,
    /// Header lines about the input: files skipped, pages without text, invalid bytes, masks.
    pub input_notes: Vec<Masked>,
    /// The name of each skipped file, and the reason.
    pub skipped: Vec<(Masked, Masked)>,
    pub result: ModeResult,
    /// The job ran under other mask rules, so that its stored text must be masked again when it is loaded.
    pub has_outdated_masks: bool,
}

/// The arguments of a job, masked, with defaults resolved.
#[derive(Debug, Default)]
pub struct ResolvedRequest {
    pub mode: Mode,
    pub task: Option<Masked>,
    pub keywords: Vec<Masked>,
    pub grep_pattern: Option<Masked>,
    pub since: Option<Masked>,
    pub until: Option<Masked>,
    pub time_zone: Option<Masked>,
    pub sql: Option<Masked>,
    pub reply_tokens: Option<u32>,
}

impl ResolvedRequest {
    pub fn new(request: &RunRequest, services: &Services) -> Self {
        let time = request.time.clone().unwrap_or_default();
        let time_zone = request.get_time_zone_name().unwrap_or(&services.config.settings.time.default_tz);
        // `local` may mean another zone when the result is read again.
        let resolved_zone = parse_zone(time_zone).map(|zone| format_zone(&zone));
        Self {
            mode: request.mode,
            task: request.task.as_ref().map(|task| services.mask(task)),
            keywords: request.keywords.iter().map(|keyword| services.mask(keyword)).collect(),
            grep_pattern: request.grep.as_ref().map(|grep| services.mask(&grep.pattern)),
            since: time.since.map(|since| services.mask(since)),
            until: time.until.map(|until| services.mask(until)),
            time_zone: Some(services.mask(resolved_zone.as_deref().unwrap_or(time_zone))),
            sql: request.sql.as_ref().map(|sql| services.mask(sql)),
            reply_tokens: request.reply_tokens,
        }
    }
}

/// Line counts. Every input line is in exactly one of `read`, `filtered` and `unread`.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Coverage {
    pub total: u64,
    pub read: u64,
    pub filtered: u64,
    pub unread: u64,
}
