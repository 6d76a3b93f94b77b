//! Every setting and its default. `load` layers them; `docs/settings.md` describes them.

mod load;

use std::collections::BTreeMap;
use std::path::PathBuf;

use eyes_model::Alias;
use eyes_source::{SourceLimits, UrlPolicy};
use eyes_store::StoreConfig;
pub use load::{CallerKind, ClientScope, Config, Origin, collect_environment_secrets, get_config_path};
use serde::{Deserialize, Serialize};

use crate::error::SettingsError;
use crate::request::Mode;

const MB: u64 = 1 << 20;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub read_roots: Vec<PathBuf>,
    pub deny_globs: Vec<String>,
    pub models: BTreeMap<String, Alias>,
    pub defaults: BTreeMap<Mode, String>,
    pub daily_budget_usd: Option<f64>,
    pub max_price_usd_per_mtok: Option<eyes_model::Price>,
    pub allow_raw_model_ids: bool,
    pub max_context: Option<usize>,
    pub concurrency: usize,
    pub timeout_s: f64,
    pub max_file_bytes: u64,
    pub max_doc_bytes: u64,
    pub max_url_bytes: u64,
    pub max_files: usize,
    pub max_job_bytes: usize,
    pub extract_timeout_s: f64,
    pub url_timeout_s: f64,
    pub url_input: bool,
    pub url_contact: Option<String>,
    pub url_allow_hosts: Vec<String>,
    pub state_dir: PathBuf,
    pub results_retention_days: f64,
    pub results_max_mb: f64,
    pub write_roots: Vec<PathBuf>,
    pub export_dir: Option<PathBuf>,
    pub export_retention_days: f64,
    pub mask: MaskSettings,
    pub time: TimeSettings,
    pub ocr: eyes_source::OcrSettings,
    pub hook: HookSettings,
    pub reply_max_bytes: usize,
    pub screen: ScreenSettings,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MaskSettings {
    pub extra_patterns: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TimeSettings {
    pub default_tz: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HookSettings {
    pub max_bytes: u64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ScreenSettings {
    pub enabled: bool,
    pub blocked_apps: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            read_roots: Vec::new(),
            deny_globs: Vec::new(),
            models: BTreeMap::new(),
            defaults: BTreeMap::new(),
            daily_budget_usd: Some(1.0),
            max_price_usd_per_mtok: None,
            allow_raw_model_ids: false,
            max_context: None,
            concurrency: 8,
            timeout_s: 180.0,
            max_file_bytes: 4096 * MB,
            max_doc_bytes: 256 * MB,
            max_url_bytes: 50 * MB,
            max_files: 10_000,
            max_job_bytes: 5 << 20,
            extract_timeout_s: 60.0,
            url_timeout_s: 30.0,
            url_input: true,
            url_contact: None,
            url_allow_hosts: Vec::new(),
            state_dir: load::get_default_state_directory(),
            results_retention_days: 14.0,
            results_max_mb: 500.0,
            write_roots: Vec::new(),
            export_dir: None,
            export_retention_days: 0.0,
            mask: MaskSettings::default(),
            time: TimeSettings::default(),
            ocr: eyes_source::OcrSettings::default(),
            hook: HookSettings::default(),
            reply_max_bytes: 16_000,
            screen: ScreenSettings::default(),
        }
    }
}

impl Default for TimeSettings {
    fn default() -> Self {
        Self { default_tz: "local".into() }
    }
}

impl Default for HookSettings {
    fn default() -> Self {
        Self { max_bytes: 30_720 }
    }
}

impl Settings {
    /// Checks the constraints that the types do not express.
    fn validate_settings(&self) -> Result<(), SettingsError> {
        const DAY_S: f64 = 86_400.0;
        let ranges = [
            ("daily_budget_usd", self.daily_budget_usd.unwrap_or(0.0), 0.0, 1e6),
            ("max_context", self.max_context.unwrap_or(512) as f64, 512.0, 1e9),
            ("concurrency", self.concurrency as f64, 1.0, 256.0),
            ("timeout_s", self.timeout_s, 0.1, DAY_S),
            ("extract_timeout_s", self.extract_timeout_s, 0.001, DAY_S),
            ("url_timeout_s", self.url_timeout_s, 0.1, DAY_S),
            ("max_files", self.max_files as f64, 1.0, 1e7),
            ("results_retention_days", self.results_retention_days, 0.001, 36_500.0),
            ("results_max_mb", self.results_max_mb, 0.1, 1e9),
            ("export_retention_days", self.export_retention_days, 0.0, 36_500.0),
            ("reply_max_bytes", self.reply_max_bytes as f64, 1000.0, 1e8),
        ];
        if let Some(&(field, value, min, max)) = ranges.iter().find(|(_, value, min, max)| value < min || value > max) {
            return Err(SettingsError::OutOfRange { field, value, min, max });
        }
        for (name, alias) in &self.models {
            if is_reserved_model_name(name) {
                return Err(SettingsError::ReservedAlias(name.clone()));
            }
            alias
                .validate_fields()
                .map_err(|error| SettingsError::from_invalid_value(format!("models.{name}"), error))?;
        }
        for (mode, alias) in &self.defaults {
            if !self.models.contains_key(alias) && !is_reserved_model_name(alias) {
                return Err(SettingsError::UnknownDefaultAlias { mode: mode.name(), alias: alias.clone() });
            }
        }
        eyes_log::timestamp::parse_zone(&self.time.default_tz)
            .map_err(|error| SettingsError::from_invalid_value("time.default_tz", error))?;
        if let Some(entry) = self.url_allow_hosts.iter().find(|entry| eyes_source::parse_allowed_host(entry).is_none())
        {
            return Err(SettingsError::InvalidAllowedHost(entry.clone()));
        }
        eyes_source::compile_deny_globs(&self.deny_globs)?;
        self.build_masker(&[0; 32], &[]).map(drop)
    }

    /// Builds the masker. `tag_key` keys the tags of ids, and `known_secrets` are masked wherever they occur.
    pub fn build_masker(
        &self,
        tag_key: &[u8; 32],
        known_secrets: &[String],
    ) -> Result<eyes_mask::Masker, SettingsError> {
        eyes_mask::Masker::new(tag_key, &self.mask.extra_patterns, known_secrets)
            .map_err(|error| SettingsError::from_invalid_value("mask.extra_patterns", error))
    }

    pub(crate) fn to_store_config(&self) -> StoreConfig {
        StoreConfig {
            directory: self.state_dir.clone(),
            max_megabytes: self.results_max_mb,
            retention_days: self.results_retention_days,
        }
    }

    pub(crate) fn to_source_limits(&self) -> SourceLimits {
        SourceLimits {
            max_file_bytes: self.max_file_bytes,
            max_doc_bytes: self.max_doc_bytes,
            max_files: self.max_files,
            extract_timeout_s: self.extract_timeout_s,
            ocr: self.ocr.clone(),
        }
    }

    pub(crate) fn to_url_policy(&self) -> UrlPolicy {
        UrlPolicy {
            url_input: self.url_input,
            url_timeout_s: self.url_timeout_s,
            url_contact: self.url_contact.clone(),
            url_allow_hosts: self.url_allow_hosts.clone(),
            max_url_bytes: self.max_url_bytes,
        }
    }
}

fn is_reserved_model_name(name: &str) -> bool {
    matches!(name, "auto" | "builtin")
}
