//! What the group labels of a result mean.
//!
//! A result refers to its stored folding, which holds the group of every line. If that entry was evicted, or the result
//! is from version 1 of the store, which had none, the input is folded again and checked against a fingerprint.

use eyes_log::{Folding, GroupId, LogFormat, RulesVersion};
use eyes_mask::{Masked, masked};
use eyes_source::Input;
use eyes_store::format::JOB_FORMAT_VERSION;
use eyes_text::{FileId, Ref, Selection};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::folded::{DetectedLogs, Logs, detect_logs, resolve_zone};
use super::index_cache::IndexCache;
use crate::error::{LogError, Result};
use crate::output::Labels;
use crate::services::Services;

/// A smaller folding is stored in less time than a thread takes to start.
const MIN_CONCURRENTLY_STORED_RECORDS: u64 = 10_000;

impl<'a> Logs<'a> {
    /// Stores the folding, and returns the labels of a result that shows the `listed` groups.
    pub fn into_labels(self, listed: Vec<GroupId>) -> Labels {
        Labels {
            version: if self.rules == RulesVersion::V1 { 1 } else { JOB_FORMAT_VERSION },
            fingerprint: compute_fingerprint(&self.folding),
            folding_key: self.folding_key.or_else(|| store_folding(self.services, &self.folding)),
            listed,
            folding: Some(self.folding),
        }
    }

    /// Runs `format_groups` while another thread stores a large folding, which [`Self::into_labels`] would do later.
    pub fn store_folding_concurrently<T>(&mut self, format_groups: impl FnOnce(&Self) -> T) -> T {
        if self.folding_key.is_some() || self.folding.get_record_count() < MIN_CONCURRENTLY_STORED_RECORDS {
            return format_groups(self);
        }
        let mut folding_key = None;
        let formatted = std::thread::scope(|scope| {
            scope.spawn(|| folding_key = store_folding(self.services, &self.folding));
            format_groups(self)
        });
        self.folding_key = folding_key;
        formatted
    }

    /// Takes the folding out of `labels`, which the running job has made, or else loads it.
    pub fn from_labels(
        services: &'a Services,
        input: &'a Input,
        visible: &Selection,
        zone_name: &str,
        labels: &mut Labels,
    ) -> Result<Self> {
        let Some(folding) = labels.folding.take() else {
            return Self::rebuild_folding(services, input, visible, zone_name, Some(labels));
        };
        let zone = resolve_zone(zone_name)?;
        Ok(Self {
            folding,
            services,
            input,
            zone,
            rules: RulesVersion::Current,
            folding_key: labels.folding_key.clone(),
        })
    }

    /// Returns the logs of an earlier job under the `labels` that it gave them, or folds them if it gave none.
    pub fn rebuild_folding(
        services: &'a Services,
        input: &'a Input,
        visible: &Selection,
        zone_name: &str,
        labels: Option<&Labels>,
    ) -> Result<Self> {
        let Some(labels) = labels else { return Self::from_input(services, input, visible, zone_name) };
        let zone = resolve_zone(zone_name)?;
        let rules = if labels.version == 1 { RulesVersion::V1 } else { RulesVersion::Current };
        let DetectedLogs { formats, lines } = detect_logs(input, visible, &zone, rules)?;
        if let Some(folding) = labels.folding_key.as_ref().and_then(|key| load_folding(services, key, formats.clone()))
        {
            return Ok(Self { folding, services, input, zone, rules, folding_key: labels.folding_key.clone() });
        }
        tracing::debug!(version = labels.version, "folding the input of an earlier job again");
        let folding = match rules {
            RulesVersion::V1 => Folding::new(input, &lines, formats)?,
            RulesVersion::Current => IndexCache { services, input, zone: &zone }.fold_lines(input, &lines, formats)?,
        };
        if compute_fingerprint(&folding) != labels.fingerprint {
            return Err(LogError::LabelsChanged.into());
        }
        Ok(Self { folding, services, input, zone, rules, folding_key: None })
    }
}

fn derive_folding_key(services: &Services, bytes: &[u8]) -> String {
    services.cache_keys.derive_key("folding", &[&xxh3_128(bytes).to_le_bytes()])
}

/// Returns the store key of `folding`, or `None` if it is empty or could not be stored.
fn store_folding(services: &Services, folding: &Folding) -> Option<String> {
    if folding.groups().is_empty() {
        return None;
    }
    let bytes = folding.to_bytes();
    let key = derive_folding_key(services, &bytes);
    let stored = services.store.put_bytes(&key, &bytes);
    tracing::debug!(byte_count = bytes.len(), ?stored, "stored a folding");
    stored.ok().map(|()| key)
}

/// Loads the folding under `key`, for a job whose files have `formats`.
pub(super) fn load_folding(services: &Services, key: &str, formats: Vec<LogFormat>) -> Option<Folding> {
    let bytes = services.store.get_bytes(key).ok()??;
    let folding = Folding::from_bytes(&bytes, formats);
    let mut folding = folding.inspect_err(|error| tracing::warn!(key, %error, "ignoring a stored folding")).ok()?;
    // A key depends on the mask rules. Values that were sampled under other rules may be secrets under these.
    if derive_folding_key(services, &bytes) != key {
        folding.discard_sampled_values();
    }
    Some(folding)
}

/// Hashes each group's first line and line count. Version 1 results hold this hash, so it must not change.
fn compute_fingerprint(folding: &Folding) -> u64 {
    let stats = folding.groups().iter().map(|group| group.stats);
    let numbers = stats.flat_map(|stats| [stats.first.file.index() as u64, stats.first.line, stats.line_count]);
    xxh3_64(&numbers.flat_map(u64::to_le_bytes).collect::<Vec<u8>>())
}

/// Formats the full guide to selectors, with lines named as they must be in `input`.
pub fn format_selector_guide(input: &Input) -> Masked {
    match eyes_log::GUIDE.split_once("L3-L6") {
        Some((start, end)) => masked!("{}{}{}", start, format_example_ref(input), end),
        None => eyes_log::GUIDE.into(),
    }
}

/// Formats the one-line guide that follows a list of groups.
pub fn format_next_step(input: &Input) -> Masked {
    masked!(
        "select: eyes_result {{id, select}} with G3 G7-G9 | G4 where status >= 500 | G9 before 5 | {} | open G4",
        format_example_ref(input)
    )
}

fn format_example_ref(input: &Input) -> Masked {
    input.format_ref(Ref { file: FileId::FIRST, first: 3, last: 6 })
}
