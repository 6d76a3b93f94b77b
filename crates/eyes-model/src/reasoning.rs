//! The reasoning that an alias requests, and the reasoning that a model supports.

use serde_json::{Map, Value};

use crate::json::{contains_string, iter_elements};

/// The effort levels, in ascending order.
const EFFORT_LEVELS: [&str; 6] = ["minimal", "low", "medium", "high", "xhigh", "max"];
/// The levels of gpt-oss, which older Ollama versions do not report.
const GPT_OSS_LEVELS: [&str; 3] = ["low", "medium", "high"];

/// What a server reports about a model's reasoning.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) enum ReasoningSupport {
    /// The server reports nothing, so the model can reason in any request.
    #[default]
    Unknown,
    /// The model does not reason.
    Unsupported,
    /// Reasoning can be disabled. `levels` is empty if the server lists no effort levels.
    Optional { levels: Vec<String> },
    /// Reasoning cannot be disabled. `levels` is in ascending order, and empty if the model has no effort levels.
    Mandatory { levels: Vec<String> },
}

impl ReasoningSupport {
    /// Reads the response of Ollama's `/api/show`.
    pub fn from_ollama_show_response(details: &Value) -> Self {
        let values = &details["thinking"]["values"];
        let levels: Vec<String> =
            EFFORT_LEVELS.into_iter().filter(|level| contains_string(values, level)).map(String::from).collect();
        let can_enable = !levels.is_empty() || iter_elements(values).any(|value| value == true);
        let can_disable = iter_elements(values).any(|value| value == false);
        match (can_enable, can_disable) {
            (true, true) => Self::Optional { levels },
            (true, false) => Self::Mandatory { levels },
            (false, true) => Self::Unsupported,
            _ if matches!(details["details"]["family"].as_str(), Some("gptoss" | "gpt-oss")) => {
                Self::Mandatory { levels: GPT_OSS_LEVELS.map(String::from).into() }
            }
            // The capability does not say whether the model's template honours `think: false`.
            _ if contains_string(&details["capabilities"], "thinking") => Self::Unknown,
            _ => Self::Unsupported,
        }
    }

    /// Returns the supported level that is nearest to `requested`, or `None` if the server lists no levels.
    pub fn find_supported_level(&self, requested: &str) -> Option<&str> {
        let (Self::Optional { levels } | Self::Mandatory { levels }) = self else { return None };
        levels.iter().map(String::as_str).min_by_key(|level| rank_level(level).abs_diff(rank_level(requested)))
    }
}

/// Returns the index of `level` in [`EFFORT_LEVELS`]. `none` and unknown levels rank lowest.
fn rank_level(level: &str) -> usize {
    EFFORT_LEVELS.iter().position(|known| *known == level).unwrap_or(0)
}

/// Returns the effort in an alias's `params`, which can be `none`.
pub(crate) fn get_configured_effort(params: &Map<String, Value>) -> Option<&str> {
    let nested = params.get("reasoning").and_then(|reasoning| reasoning.get("effort"));
    nested.or(params.get("reasoning_effort"))?.as_str()
}

/// Returns whether an alias's `params` enable reasoning.
pub(crate) fn is_reasoning_requested(params: &Map<String, Value>) -> bool {
    let reasoning = params.get("reasoning").unwrap_or(&Value::Null);
    match get_configured_effort(params) {
        Some(effort) => effort != "none",
        None => reasoning["enabled"] == true || reasoning["max_tokens"].as_u64().is_some_and(|tokens| tokens > 0),
    }
}
