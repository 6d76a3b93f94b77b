//! Detects which of a job's files are logs, and folds them.

use eyes_log::timestamp::parse_zone;
use eyes_log::{Folding, LogFormat, RulesVersion, SelectError, Selector, SelectorResult, ValueSearch, View};
use eyes_mask::{Masked, masked};
use eyes_source::{Input, SourceError};
use eyes_text::{Selection, estimate_tokens};
use jiff::tz::TimeZone;

use super::index_cache::IndexCache;
use crate::code::classify_file;
use crate::error::{LogError, Result};
use crate::services::Services;

/// About 8,000 tokens of log. Less is better read line by line.
const MIN_FOLDED_BYTES: u64 = 22_000;
const LOG_BYTES_PER_TOKEN: f64 = 2.7;

/// All the logs among a job's visible lines, folded. The same lines always give the same labels.
pub struct Logs<'a> {
    pub folding: Folding,
    pub(super) services: &'a Services,
    pub(super) input: &'a Input,
    pub(super) zone: TimeZone,
    pub(super) rules: RulesVersion,
    /// The store key of `folding`, if it was loaded from the store.
    pub(super) folding_key: Option<String>,
}

/// The formats of a job's files, and the visible lines of those that are logs.
pub(super) struct DetectedLogs {
    pub formats: Vec<LogFormat>,
    pub lines: Selection,
}

impl<'a> Logs<'a> {
    /// Folds the logs among the `visible` lines of `input`. Timestamps with no zone are in `zone_name`.
    pub fn from_input(services: &'a Services, input: &'a Input, visible: &Selection, zone_name: &str) -> Result<Self> {
        Self::fold_and_search_logs(services, input, visible, zone_name, &ValueSearch::new(&[""; 0]))
    }

    /// As [`Self::from_input`], and runs `search` on the lines that are read, which saves it a pass of its own.
    pub fn fold_and_search_logs(
        services: &'a Services,
        input: &'a Input,
        visible: &Selection,
        zone_name: &str,
        search: &ValueSearch,
    ) -> Result<Self> {
        let zone = resolve_zone(zone_name)?;
        let rules = RulesVersion::Current;
        let DetectedLogs { formats, lines } = detect_logs(input, visible, &zone, rules)?;
        let folding =
            IndexCache { services, input, zone: &zone }.fold_lines(&search.observe_input(input), &lines, formats)?;
        tracing::debug!(log_count = folding.files().len(), group_count = folding.groups().len(), "folded logs");
        Ok(Self { folding, services, input, zone, rules, folding_key: None })
    }

    /// The zone of timestamps that name none.
    pub fn zone(&self) -> &TimeZone {
        &self.zone
    }

    /// Returns a formatter for the groups.
    pub fn view(&self) -> View<'_> {
        View::new(&self.folding, &self.input.names, &self.zone, &self.services.masker)
    }

    /// Returns the part of `lines` that is in files other than logs.
    pub fn select_non_log_lines(&self, lines: &Selection) -> Selection {
        lines.difference(&Selection::from_files(self.folding.files().iter().map(|file| file.stats.first.file)))
    }

    /// Returns the bytes of folded text.
    pub fn get_byte_count(&self) -> u64 {
        self.folding.files().iter().map(|file| file.byte_count).sum()
    }

    /// Estimates the tokens of one compact line for every group.
    pub fn estimate_compact_tokens(&self, view: &View<'_>) -> usize {
        self.folding.iter_group_ids().map(|group| estimate_tokens(&view.format_compact_line(group)) + 1).sum()
    }

    /// Whether a reader should see groups and not lines: the logs are large, and folding at least halves them.
    pub fn should_fold(&self, view: &View<'_>) -> bool {
        let groups = self.folding.groups();
        let byte_count = self.get_byte_count();
        let is_too_large_for_lines = byte_count > self.services.config.settings.max_job_bytes as u64;
        let is_repetitive =
            groups.len() as u64 * 2 <= self.folding.get_record_count() && !groups.iter().any(|group| group.is_mixed);
        is_too_large_for_lines
            || byte_count > MIN_FOLDED_BYTES
                && is_repetitive
                && 2.0 * self.estimate_compact_tokens(view) as f64 <= byte_count as f64 / LOG_BYTES_PER_TOKEN
    }

    /// Returns a header line if some log's timestamps have a zone abbreviation that names several zones.
    pub fn describe_ambiguous_zone(&self) -> Option<Masked> {
        let mut files = self.folding.files().iter().map(|folded| folded.stats.first.file);
        let (file, abbreviation) =
            files.find_map(|file| Some((file, self.folding.get_format(file).ambiguous_zone()?)))?;
        Some(masked!(
            "note: the zone {} in {} is ambiguous, so its times were read in {}; set `tz` to the zone that it means",
            self.mask_text(abbreviation),
            self.input.sources[file].name,
            self.mask_text(self.zone.iana_name().unwrap_or("the job's zone"))
        ))
    }

    /// Evaluates `selector` on the lines in `scope`.
    pub fn apply_selector(
        &self,
        scope: &Selection,
        selector: &Selector,
    ) -> Result<SelectorResult, SelectError<SourceError>> {
        self.folding.apply_selector(self.input, scope, selector, &self.zone)
    }

    /// Masks one condition, field name or message that a model or a selector produced.
    pub fn mask_text(&self, text: impl AsRef<str>) -> Masked {
        self.services.masker.mask(text.as_ref())
    }
}

pub fn resolve_zone(name: &str) -> Result<TimeZone, LogError> {
    parse_zone(name).map_err(|error| LogError::InvalidZone(error.to_string()))
}

pub(super) fn detect_logs(
    input: &Input,
    visible: &Selection,
    zone: &TimeZone,
    rules: RulesVersion,
) -> Result<DetectedLogs> {
    let mut formats = vec![LogFormat::default(); input.sources.len()];
    let mut log_lines = Vec::new();
    for (file, lines) in visible.files() {
        let source = &input.sources[file];
        let is_log_by_name = if source.is_document() { Some(false) } else { LogFormat::is_log_by_name(&source.path) };
        if is_log_by_name == Some(false) || rules == RulesVersion::Current && classify_file(input, file)?.is_source() {
            continue;
        }
        let sample = input.read_sample(file)?;
        formats[file] = LogFormat::from_sample(&sample, zone, source.modified, rules);
        if is_log_by_name.unwrap_or_else(|| formats[file].is_log_file(&source.path, &sample)) {
            log_lines.push((file, lines.clone()));
        }
    }
    Ok(DetectedLogs { formats, lines: log_lines.into_iter().collect() })
}
