//! The server types that the mock imitates, and their metadata routes.

use serde_json::{Value, json};

use crate::call::Call;

/// A server type.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flavor {
    /// OpenRouter, with its catalogue and key routes.
    OpenRouter,
    /// A generic OpenAI-compatible server.
    OpenAi,
    /// Ollama, with its native routes.
    Ollama,
}

/// A model that the mock lists.
#[derive(Debug, Clone)]
pub struct Model {
    /// The model id.
    pub id: String,
    /// The context size in tokens.
    pub context: usize,
    /// The input price in USD per million tokens.
    pub price_in: f64,
    /// The output price in USD per million tokens.
    pub price_out: f64,
    /// Whether `/endpoints/zdr` lists it.
    pub zero_retention: bool,
    /// Whether `/models/user` omits it.
    pub blocked_by_account: bool,
    /// Whether its `supported_parameters` include `structured_outputs`.
    pub has_structured_output: bool,
}

impl Model {
    /// Returns a zero-retention model with structured output and 131,072 tokens, at $0.10 in and $0.40 out.
    pub fn new(id: &str) -> Self {
        Self {
            id: id.to_owned(),
            context: 131_072,
            price_in: 0.1,
            price_out: 0.4,
            zero_retention: true,
            blocked_by_account: false,
            has_structured_output: true,
        }
    }

    /// Sets the context size in tokens.
    pub fn with_context(self, context: usize) -> Self {
        Self { context, ..self }
    }

    /// Sets the prices in USD per million tokens.
    pub fn with_price(self, price_in: f64, price_out: f64) -> Self {
        Self { price_in, price_out, ..self }
    }

    /// Removes structured output from the listing, so that clients use their text prompts.
    pub fn without_structured_output(self) -> Self {
        Self { has_structured_output: false, ..self }
    }

    /// Returns a row that is valid in both the model list and the endpoint list.
    fn build_row(&self) -> Value {
        let mut parameters = vec!["max_tokens", "temperature"];
        if self.has_structured_output {
            parameters.extend(["response_format", "structured_outputs"]);
        }
        json!({
            "id": self.id,
            "model_id": self.id,
            "tag": "mock",
            "status": 0,
            "context_length": self.context,
            "pricing": { "prompt": (self.price_in / 1e6).to_string(), "completion": (self.price_out / 1e6).to_string() },
            "supported_parameters": parameters,
            "architecture": { "output_modalities": ["text"] },
        })
    }
}

impl Flavor {
    pub(crate) fn get_base_path(self) -> &'static str {
        if self == Flavor::OpenRouter { "/api/v1" } else { "/v1" }
    }

    /// Returns the body of a metadata route, or `None` for status 404.
    pub(crate) fn build_metadata(self, call: &Call, models: &[Model]) -> Option<Value> {
        Some(match (self, call.path.as_str()) {
            (Flavor::OpenRouter, "/api/v1/models") | (Flavor::OpenAi, "/v1/models") => {
                build_model_list(models, |_| true)
            }
            (Flavor::OpenRouter, "/api/v1/models/user") => build_model_list(models, |model| !model.blocked_by_account),
            (Flavor::OpenRouter, "/api/v1/endpoints/zdr") => build_model_list(models, |model| model.zero_retention),
            (Flavor::OpenRouter, "/api/v1/key") => json!({ "data": {
                "label": "mock-key-label", "limit": 5, "limit_remaining": 4.5, "limit_reset": "daily", "usage_daily": 0.5,
            }}),
            (Flavor::Ollama, "/v1/models") => {
                json!({ "data": models.iter().map(|model| json!({ "id": model.id })).collect::<Vec<_>>() })
            }
            (Flavor::Ollama, "/api/version") => json!({ "version": "0.33.0" }),
            (Flavor::Ollama, "/api/show") => {
                let model = models.iter().find(|model| model.id == call.model())?;
                json!({ "model_info": { "mock.context_length": model.context } })
            }
            _ => return None,
        })
    }
}

fn build_model_list(models: &[Model], predicate: fn(&Model) -> bool) -> Value {
    json!({ "data": models.iter().filter(|model| predicate(model)).map(Model::build_row).collect::<Vec<_>>() })
}
