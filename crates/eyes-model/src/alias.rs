//! One entry of the `models` setting.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::Url;

use crate::base_url::{is_loopback, parse_base_url};
use crate::error::{AliasError, MIN_CONTEXT, OPENROUTER_KEY_VARIABLE};
use crate::price::Price;

/// The allowed keys of `params` besides reasoning. Any other key could change the routing or the price.
pub(crate) const SAMPLING_PARAMS: [&str; 10] = [
    "temperature",
    "top_p",
    "top_k",
    "top_a",
    "min_p",
    "seed",
    "frequency_penalty",
    "presence_penalty",
    "repetition_penalty",
    "stop",
];

/// OpenRouter variants that add a web search, or whose routing and price differ from the catalogue's.
const FORBIDDEN_SUFFIXES: [&str; 6] = [":online", ":nitro", ":floor", ":exacto", ":thinking", ":extended"];

/// Variables whose values must not be sent to a custom server.
const RESERVED_VARIABLES: [&str; 2] = [OPENROUTER_KEY_VARIABLE, "CHEAP_EYES_HTTP_TOKEN"];

/// A list of interchangeable models, and the server that provides them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Alias {
    /// The model ids, in fallback order.
    pub ids: Vec<String>,
    /// Sampling and reasoning parameters for every request.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub params: Map<String, Value>,
    /// The URL of an OpenAI-compatible server, or `None` for OpenRouter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    /// The name of the environment variable that holds the key for `base_url`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_key_env: Option<String>,
    /// The context size in tokens. It never raises a limit that the server reports.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<usize>,
    /// The price at `base_url`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub price: Option<Price>,
}

impl Alias {
    /// Returns an alias of the OpenRouter models `ids`, with default parameters.
    pub fn from_ids(ids: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { ids: ids.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Validates every field, without network access.
    pub fn validate_fields(&self) -> Result<(), AliasError> {
        self.validate_ids()?;
        self.validate_params()?;
        self.validate_server()
    }

    fn validate_ids(&self) -> Result<(), AliasError> {
        if self.ids.is_empty() {
            return Err(AliasError::NoIds);
        }
        for id in &self.ids {
            if id.trim().is_empty() || id.trim() != id || id.contains(char::is_control) {
                return Err(AliasError::InvalidId(id.clone()));
            }
            let lowercase_id = id.to_lowercase();
            if self.base_url.is_none()
                && let Some(suffix) = FORBIDDEN_SUFFIXES.into_iter().find(|suffix| lowercase_id.contains(suffix))
            {
                return Err(AliasError::ForbiddenSuffix { id: id.clone(), suffix });
            }
        }
        Ok(())
    }

    fn validate_params(&self) -> Result<(), AliasError> {
        for (name, value) in &self.params {
            let (is_valid, expected) = match name.as_str() {
                "reasoning" => (value.is_object(), r#"an object such as {"effort": "low"}"#),
                "reasoning_effort" => (value.is_string(), r#"a word such as "none" or "low""#),
                "stop" => (value.is_string() || value.is_array(), "a string or a list of strings"),
                name if SAMPLING_PARAMS.contains(&name) => (value.is_number(), "a number"),
                _ => return Err(AliasError::UnknownParam { name: name.clone(), allowed: SAMPLING_PARAMS.join(", ") }),
            };
            if !is_valid {
                return Err(AliasError::InvalidParam { name: name.clone(), expected });
            }
        }
        Ok(())
    }

    fn validate_server(&self) -> Result<(), AliasError> {
        if let Some(context) = self.context.filter(|context| *context < MIN_CONTEXT) {
            return Err(AliasError::ContextTooSmall(context));
        }
        if self.price.is_some_and(|price| !price.is_valid()) {
            return Err(AliasError::NegativePrice);
        }
        let Some(url) = self.parse_server_url()? else {
            return match (&self.api_key_env, self.price) {
                (Some(_), _) => Err(AliasError::KeyWithoutBaseUrl),
                (_, Some(_)) => Err(AliasError::PriceWithoutBaseUrl),
                _ => Ok(()),
            };
        };
        let host = url.host_str().unwrap_or_default().trim_end_matches('.');
        if host == "openrouter.ai" || host.ends_with(".openrouter.ai") {
            return Err(AliasError::OpenRouterBaseUrl);
        }
        if self.price.is_none() && !is_loopback(&url) {
            return Err(AliasError::MissingPrice);
        }
        match &self.api_key_env {
            Some(name) if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') => {
                Err(AliasError::InvalidKeyVariable)
            }
            Some(name) if RESERVED_VARIABLES.contains(&name.to_uppercase().as_str()) => {
                Err(AliasError::ReservedKeyVariable(name.clone()))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn parse_server_url(&self) -> Result<Option<Url>, AliasError> {
        Ok(self.base_url.as_deref().map(parse_base_url).transpose()?)
    }
}
