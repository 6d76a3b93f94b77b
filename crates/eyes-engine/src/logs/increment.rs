//! The `after` argument: which lines the files have gained since an earlier job, and which templates are new.

use std::sync::Arc;

use eyes_log::{Folding, GroupId, LogFormat, LogIndex, TemplateSet};
use eyes_mask::{Masked, masked};
use eyes_source::{Continuation, FileChange, Input, OpenRequest, ReadControl};
use eyes_store::JobState;
use eyes_store::format::StoredSource;
use eyes_text::{LineSet, Selection, enumerate_files, group_by_key};

use super::folded::Logs;
use super::labels::load_folding;
use crate::error::{LogError, Result};
use crate::formatting::{join_truncated_list, truncate_line};
use crate::request::RunRequest;
use crate::services::Services;

const LISTED_TEMPLATES: usize = 3;
const MAX_TEMPLATE_BYTES: usize = 120;

/// The job that `after` names.
struct EarlierRun<'a> {
    services: &'a Services,
    id: &'a str,
    file_count: usize,
    /// The store key of its folding, if it folded its logs.
    folding_key: Option<String>,
}

impl<'a> EarlierRun<'a> {
    /// Loads the finished job `id`, and returns it with its sources.
    fn load_job(services: &'a Services, id: &'a str) -> Result<(Self, Vec<StoredSource>)> {
        let job = match services.store.load_job(id)? {
            JobState::Finished(job) if !job.sources.is_empty() => job,
            JobState::Running { .. } => return Err(LogError::AfterRunningJob(id.into()).into()),
            _ => return Err(LogError::AfterEmptyJob(id.into()).into()),
        };
        let folding_key = job.result.labels.and_then(|labels| labels.folding_key);
        Ok((Self { services, id, file_count: job.sources.len(), folding_key }, job.sources))
    }

    /// Returns the templates that it and its predecessors saw, if it folded its logs.
    fn load_templates(&self) -> Result<Option<TemplateSet>> {
        Ok(load_template_set(self.services, &format_templates_key(self.id))?.or_else(|| {
            let formats = vec![LogFormat::default(); self.file_count];
            Some(TemplateSet::from_folding(&load_folding(self.services, self.folding_key.as_ref()?, formats)?))
        }))
    }

    /// Returns the templates of the lines of `input` that it read. They are folded once, for all jobs that name it.
    fn fold_previous_lines(
        &self,
        input: &Input,
        continuations: &[Continuation],
        zone_name: &str,
    ) -> Result<TemplateSet> {
        let line_counts = continuations.iter().map(|continuation| continuation.seen_line_count);
        let files: Vec<_> = input.sources.iter().map(|source| source.path.as_str()).zip(line_counts.clone()).collect();
        let variant = format!("{} {} {files:?}", LogIndex::VERSION, self.id);
        let key = self.services.cache_keys.derive_key("seen-templates", &[variant.as_bytes()]);
        if let Some(templates) = load_template_set(self.services, &key)? {
            return Ok(templates);
        }
        let seen: Selection =
            enumerate_files(line_counts.map(|line_count| LineSet::from_range(1, line_count))).collect();
        let folding = Logs::from_input(self.services, input, &seen, zone_name)?.folding;
        let stored = self.services.store.put_bytes(&key, &TemplateSet::default().to_bytes_with_folding(&folding));
        tracing::debug!(?stored, "folded the lines of the earlier job");
        Ok(TemplateSet::from_folding(&folding))
    }
}

fn load_template_set(services: &Services, key: &str) -> Result<Option<TemplateSet>> {
    Ok(services.store.get_bytes(key)?.and_then(|bytes| TemplateSet::from_bytes(&bytes).ok()))
}

/// Whether a job names its new templates. A query does so only if its statement mentions the column `template`.
fn reports_new_templates(request: &RunRequest) -> bool {
    request.sql.as_ref().is_none_or(|sql| sql.to_ascii_lowercase().contains("template"))
}

/// The difference between a job's input and that of an earlier job.
pub struct Increment {
    /// Header lines that say what became of each file.
    pub notes: Vec<Masked>,
    /// `None` if the job does not name new templates.
    known_templates: Option<TemplateSet>,
}

impl Increment {
    /// Opens `files`, narrowed to the lines that they have gained since the job `earlier_id`.
    pub fn open(
        services: &Services,
        request: &RunRequest,
        files: &OpenRequest<'_>,
        control: &Arc<ReadControl>,
        earlier_id: &str,
    ) -> Result<(Input, Self)> {
        let (earlier, earlier_sources) = EarlierRun::load_job(services, earlier_id.trim())?;
        let (mut input, continuations) =
            Input::open_appended_lines(files, earlier_sources, &services.sources, control)?;
        let zone_name = request.get_time_zone_name().unwrap_or(&services.config.settings.time.default_tz);
        let known_templates = reports_new_templates(request).then(|| {
            earlier.load_templates()?.map_or_else(|| earlier.fold_previous_lines(&input, &continuations, zone_name), Ok)
        });
        let known_templates = known_templates.transpose()?;
        for (source, continuation) in input.sources.iter_mut().zip(&continuations) {
            source.range = source.range.intersection(&LineSet::from_range(continuation.seen_line_count + 1, u64::MAX));
        }
        let notes = describe_changes(&input, &continuations);
        Ok((input, Self { notes, known_templates }))
    }

    /// Whether the job names its new templates, for which it must fold the new lines.
    pub fn reports_new_templates(&self) -> bool {
        self.known_templates.is_some()
    }

    /// Returns the groups of `folding` whose template no earlier job saw.
    pub fn find_new_groups(&self, folding: &Folding) -> Vec<GroupId> {
        let Some(known_templates) = &self.known_templates else { return Vec::new() };
        folding.groups().iter().filter(|group| !known_templates.contains(group)).map(|group| group.id).collect()
    }

    /// Formats a header line that names the new templates of `logs`, the most severe first, if there are any.
    pub fn describe_new_templates(&self, logs: &Logs<'_>) -> Option<Masked> {
        let mut groups = self.find_new_groups(&logs.folding);
        groups.sort_by_key(|group| std::cmp::Reverse(logs.folding.get_group(*group).severity));
        let view = logs.view();
        let listed = groups.iter().take(LISTED_TEMPLATES).map(|group| view.format_compact_line(*group));
        let listed = Masked::join(listed.map(|line| truncate_line(line.as_masked_str(), MAX_TEMPLATE_BYTES, 0)), "; ");
        match groups.len() {
            0 => None,
            count @ ..=LISTED_TEMPLATES => Some(masked!("after: new templates ({}): {}", count, listed)),
            count => Some(masked!("after: new templates ({}; mode outline lists all): {}", count, listed)),
        }
    }

    /// Stores the known templates and those of `folding`, for a later job whose `after` is `job_id`.
    pub fn store_templates(&self, services: &Services, job_id: &str, folding: &Folding) {
        let Some(known_templates) = &self.known_templates else { return };
        let stored =
            services.store.put_bytes(&format_templates_key(job_id), &known_templates.to_bytes_with_folding(folding));
        tracing::debug!(?stored, "stored the known templates");
    }
}

fn format_templates_key(job_id: &str) -> String {
    format!("templates/{job_id}")
}

/// Formats one header line for each kind of change.
fn describe_changes(input: &Input, continuations: &[Continuation]) -> Vec<Masked> {
    let mut changes = Vec::new();
    for (Continuation { seen_line_count, change }, source) in continuations.iter().zip(&input.sources) {
        let name = &source.name;
        changes.extend(match change {
            FileChange::Unchanged => None,
            FileChange::Grown => Some(("new lines in", masked!("{} from L{}", name, seen_line_count + 1))),
            FileChange::Renamed { earlier_name } => {
                Some(("rotated:", masked!("{} is now {}, read from L{}", earlier_name, name, seen_line_count + 1)))
            }
            FileChange::Replaced => Some(("replaced or truncated, so read from the start:", name.clone())),
            FileChange::Created => Some(("new files:", name.clone())),
        });
    }
    if changes.is_empty() {
        return vec!["after: no new lines".into()];
    }
    group_by_key(changes)
        .into_iter()
        .map(|(kind, files)| masked!("after: {} {}", kind, join_truncated_list(files)))
        .collect()
}
