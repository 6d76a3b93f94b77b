//! What a caller asks for. The command line, stdio and HTTP all build these.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::RequestError;

const MAX_TASK_BYTES: usize = 20_000;
const MAX_KEYWORDS: usize = 200;
const MAX_CONTEXT_LINES: u64 = 1000;

/// The kind of result that a job makes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Extract,
    Draft,
    Edits,
    Schema,
    Grep,
    Outline,
    Triage,
    Query,
}

impl Mode {
    pub const ALL: [Self; 8] =
        [Self::Extract, Self::Draft, Self::Edits, Self::Schema, Self::Grep, Self::Outline, Self::Triage, Self::Query];

    /// The documented name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Extract => "extract",
            Self::Draft => "draft",
            Self::Edits => "edits",
            Self::Schema => "schema",
            Self::Grep => "grep",
            Self::Outline => "outline",
            Self::Triage => "triage",
            Self::Query => "query",
        }
    }

    /// Whether a model or the built-in reader chooses or writes the result.
    pub fn requires_model(self) -> bool {
        matches!(self, Self::Extract | Self::Draft | Self::Edits | Self::Schema)
    }
}

/// The arguments of `eyes_run`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunRequest {
    pub mode: Mode,
    pub task: Option<String>,
    #[serde(deserialize_with = "deserialize_one_or_many")]
    pub files: Vec<String>,
    pub grep: Option<GrepRequest>,
    pub time: Option<TimeRequest>,
    pub schema: Option<Value>,
    pub model: Option<String>,
    pub max_tokens: Option<u32>,
    pub dry_run: bool,
    #[serde(rename = "async")]
    pub in_background: bool,
    pub export_to: Option<String>,
    pub overwrite: bool,
    #[serde(deserialize_with = "deserialize_one_or_many")]
    pub keywords: Vec<String>,
    pub encoding: Option<String>,
    pub fresh: bool,
    /// A cap on the reply, in tokens.
    pub reply_tokens: Option<u32>,
    /// Output of a good run or an earlier period.
    #[serde(deserialize_with = "deserialize_one_or_many")]
    pub baseline: Vec<String>,
    pub sql: Option<String>,
    pub sort: Option<SortOrder>,
    /// The id of an earlier job. Only what the files have gained since then is read.
    pub after: Option<String>,
}

/// The order of a result's records, where it is not file order.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SortOrder {
    Time,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GrepRequest {
    pub pattern: String,
    #[serde(default = "GrepRequest::default_context")]
    pub context: u64,
    #[serde(default)]
    pub ignore_case: bool,
}

impl GrepRequest {
    pub fn default_context() -> u64 {
        3
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TimeRequest {
    pub since: Option<String>,
    pub until: Option<String>,
    pub tz: Option<String>,
}

/// Agents often give one string where a list is expected.
fn deserialize_one_or_many<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(one) => Ok(vec![one]),
        many => Vec::deserialize(many).map_err(serde::de::Error::custom),
    }
}

impl RunRequest {
    /// Sets the mode that other arguments imply, where the caller named none.
    pub(crate) fn infer_mode(self) -> Self {
        if self.mode != Mode::Extract {
            self
        } else if self.sql.is_some() {
            Self { mode: Mode::Query, ..self }
        } else if !self.get_task_text().is_empty() {
            self
        } else if self.grep.is_some() {
            Self { mode: Mode::Grep, ..self }
        } else if self.files.iter().all(|file| has_line_selector(file)) {
            // Ranges with no task ask for just those lines, which is a pattern that all of them match.
            let grep = GrepRequest { pattern: String::new(), context: 0, ignore_case: false };
            Self { mode: Mode::Grep, grep: Some(grep), ..self }
        } else {
            self
        }
    }

    fn get_task_text(&self) -> &str {
        self.task.as_deref().unwrap_or_default().trim()
    }

    pub(crate) fn get_time_zone_name(&self) -> Option<&str> {
        self.time.as_ref()?.tz.as_deref()
    }

    pub(crate) fn has_time_bounds(&self) -> bool {
        self.time.as_ref().is_some_and(|time| time.since.is_some() || time.until.is_some())
    }

    /// Returns the cap on the reply. With no model in use, `max_tokens` means the same as `reply_tokens`.
    pub(crate) fn resolve_reply_tokens(&self, uses_model: bool) -> Option<u32> {
        self.reply_tokens.or(self.max_tokens.filter(|_| !uses_model))
    }

    pub(crate) fn validate_arguments(&self) -> Result<(), RequestError> {
        self.require_arguments()?;
        self.reject_inapplicable_arguments()?;
        self.validate_limits()
    }

    fn require_arguments(&self) -> Result<(), RequestError> {
        let mode = self.mode.name();
        let has_no_task = self.get_task_text().is_empty();
        let (argument, example) = match self.mode {
            _ if self.files.is_empty() => return Err(RequestError::NoFiles),
            Mode::Extract | Mode::Draft | Mode::Edits if has_no_task => return Err(RequestError::MissingTask(mode)),
            Mode::Grep if self.grep.is_none() => ("grep", r#"{"pattern": "ERROR"}"#),
            Mode::Schema if self.schema.is_none() => ("schema", r#"{"price": "number — the total"}"#),
            Mode::Query if self.sql.is_none() => ("sql", "SELECT level, count(*) FROM records GROUP BY 1"),
            _ => return Ok(()),
        };
        Err(RequestError::MissingArgument { mode, argument, example })
    }

    fn reject_inapplicable_arguments(&self) -> Result<(), RequestError> {
        let takes_baseline = matches!(self.mode, Mode::Triage | Mode::Outline | Mode::Extract);
        let (argument, valid_modes) = match self.mode {
            mode if self.schema.is_some() && mode != Mode::Schema => ("schema", "schema"),
            mode if self.sql.is_some() && mode != Mode::Query => ("sql", "query"),
            _ if !self.baseline.is_empty() && !takes_baseline => ("baseline", "triage or outline"),
            mode if self.sort.is_some() && !matches!(mode, Mode::Extract | Mode::Grep) => ("sort", "grep or extract"),
            _ => return Ok(()),
        };
        Err(RequestError::InapplicableArgument { argument, mode: self.mode.name(), valid_modes })
    }

    fn validate_limits(&self) -> Result<(), RequestError> {
        if self.get_task_text().len() > MAX_TASK_BYTES {
            Err(RequestError::TaskTooLong(MAX_TASK_BYTES))
        } else if self.keywords.len() > MAX_KEYWORDS {
            Err(RequestError::TooManyKeywords(MAX_KEYWORDS))
        } else if self.max_tokens == Some(0) {
            Err(RequestError::ZeroLimit("max_tokens"))
        } else if self.reply_tokens == Some(0) {
            Err(RequestError::ZeroLimit("reply_tokens"))
        } else if self.grep.as_ref().is_some_and(|grep| grep.context > MAX_CONTEXT_LINES) {
            Err(RequestError::ContextTooLarge(MAX_CONTEXT_LINES))
        } else {
            Ok(())
        }
    }
}

/// Returns whether `file` ends in a range or a `#NAME`.
fn has_line_selector(file: &str) -> bool {
    matches!(eyes_source::split_range(file), Ok((_, Some(_)))) || file.contains('#') && !file.contains("://")
}

/// The arguments of `eyes_result`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ResultRequest {
    pub id: String,
    pub offset: Option<u64>,
    pub limit: Option<u64>,
    pub grep: Option<String>,
    #[serde(default)]
    pub check: CheckView,
    pub source: Option<String>,
    #[serde(default)]
    pub full: bool,
    #[serde(default)]
    pub cancel: bool,
    pub select: Option<String>,
    pub sql: Option<String>,
    pub sort: Option<SortOrder>,
    pub reply_tokens: Option<u32>,
}

/// A new job over the input of an earlier one. It has either `selector` or `sql`.
#[derive(Debug)]
pub(crate) struct Derivation {
    pub selector: Option<String>,
    pub sql: Option<String>,
    pub sort: Option<SortOrder>,
    pub reply_tokens: Option<u32>,
}

impl ResultRequest {
    /// Whether it asks for some part of a result, and not for the reply as a whole.
    pub fn requests_partial_result(&self) -> bool {
        self.offset.is_some()
            || self.limit.is_some()
            || self.grep.is_some()
            || self.source.is_some()
            || self.full
            || self.check != CheckView::Off
    }

    /// Returns the new job that it asks for, if any.
    pub(crate) fn to_derivation(&self) -> Result<Option<Derivation>, RequestError> {
        if self.reply_tokens == Some(0) {
            return Err(RequestError::ZeroLimit("reply_tokens"));
        }
        match (self.select.clone(), self.sql.clone()) {
            (None, None) => Ok(None),
            (Some(_), Some(_)) => Err(RequestError::SelectWithSql),
            (selector, sql) => Ok(Some(Derivation { selector, sql, sort: self.sort, reply_tokens: self.reply_tokens })),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(try_from = "Value")]
pub enum CheckView {
    #[default]
    Off,
    Problems,
    All,
}

impl TryFrom<Value> for CheckView {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value.as_str().map_or_else(|| value.to_string(), str::to_owned).as_str() {
            "false" => Ok(Self::Off),
            "true" => Ok(Self::Problems),
            "all" => Ok(Self::All),
            _ => Err("expected true, false or \"all\""),
        }
    }
}

/// The arguments of `eyes_stats`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StatsRequest {
    pub models: bool,
    pub candidates: Option<CandidatesRequest>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CandidatesRequest {
    pub min_context: Option<usize>,
    pub max_price_in: Option<f64>,
}
