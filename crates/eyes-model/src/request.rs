//! Builds request bodies in each server's dialect.

use serde_json::{Map, Value, json};

use crate::alias::SAMPLING_PARAMS;
use crate::capabilities::ModelCapabilities;
use crate::price::Price;
use crate::prompt::Prompt;
use crate::reasoning::{ReasoningSupport, get_configured_effort, is_reasoning_requested};
use crate::retry::CompatibilityFallback;

/// OpenRouter plugins that can shorten the prompt, send it to a third party or rewrite the answer.
const DISABLED_PLUGINS: [&str; 3] = ["context-compression", "web", "response-healing"];
/// Some providers reject a lower output limit.
const MIN_OUTPUT_TOKENS: usize = 16;
/// The factor by which [`CompatibilityFallback::MoreReasoningTokens`] multiplies the reasoning tokens.
const REASONING_RETRY_FACTOR: usize = 4;

/// The request format of a server.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    OpenRouter,
    /// Only OpenAI's own fields, because some servers reject unknown fields.
    OpenAi,
    /// llama.cpp and vLLM, where chat template arguments control reasoning.
    ChatTemplate,
    /// Ollama's native route, the only one on which a request can set the context size and forbid truncation.
    Ollama,
}

/// The settings that apply to every request of one client.
pub(crate) struct RequestSettings {
    pub dialect: Dialect,
    /// The alias's `params`.
    pub params: Map<String, Value>,
    pub max_price: Option<Price>,
    pub reasoning_tokens: usize,
}

/// Everything that determines one request body.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub settings: &'a RequestSettings,
    pub model: &'a ModelCapabilities,
    pub fallbacks: &'a [CompatibilityFallback],
    pub prompt: &'a Prompt,
}

impl Request<'_> {
    /// Returns the output limit: `prompt.max_tokens`, plus the reasoning tokens that fit in the context.
    pub fn compute_output_limit(&self) -> usize {
        let model = self.model;
        let answer_tokens = self.prompt.max_tokens.max(MIN_OUTPUT_TOKENS);
        let requested_tokens = answer_tokens + self.compute_reasoning_tokens();
        // An assumed context size is only a lower bound, and OpenAI and Gemini report none.
        if model.is_context_assumed {
            return requested_tokens;
        }
        // Estimating a prompt's tokens takes longer than sending it, and is needless if its upper bound fits.
        let may_overflow = requested_tokens > answer_tokens
            && self.prompt.compute_max_context_tokens() + requested_tokens > model.context;
        let limit = match may_overflow {
            true => requested_tokens.min(model.context.saturating_sub(self.prompt.estimate_context_tokens())),
            false => requested_tokens,
        };
        limit.max(answer_tokens).min(model.max_output.unwrap_or(model.context))
    }

    fn compute_reasoning_tokens(&self) -> usize {
        let can_reason = is_reasoning_requested(&self.settings.params)
            || self.has_fallback(CompatibilityFallback::DefaultReasoning)
            || matches!(self.model.reasoning, ReasoningSupport::Unknown | ReasoningSupport::Mandatory { .. });
        match self.has_fallback(CompatibilityFallback::MoreReasoningTokens) {
            true => self.settings.reasoning_tokens * REASONING_RETRY_FACTOR,
            false if can_reason => self.settings.reasoning_tokens,
            false => 0,
        }
    }

    /// Builds the JSON body of the chat request.
    pub fn build_body(&self) -> Value {
        let mut body = json!({
            "model": self.model.id,
            "messages": [
                { "role": "system", "content": self.prompt.system },
                { "role": "user", "content": self.prompt.user },
            ],
            "stream": true,
        });
        match self.settings.dialect {
            Dialect::Ollama => self.add_ollama_fields(&mut body),
            Dialect::OpenRouter => {
                self.add_openai_fields(&mut body);
                self.add_openrouter_fields(&mut body);
            }
            Dialect::OpenAi | Dialect::ChatTemplate => {
                self.add_openai_fields(&mut body);
                self.add_custom_server_fields(&mut body);
            }
        }
        body
    }

    fn has_fallback(&self, fallback: CompatibilityFallback) -> bool {
        self.fallbacks.contains(&fallback)
    }

    fn build_sampling_params(&self) -> Map<String, Value> {
        let mut sampling = Map::from_iter([("temperature".to_owned(), json!(0))]);
        let configured = self.settings.params.iter().filter(|(name, _)| SAMPLING_PARAMS.contains(&name.as_str()));
        sampling.extend(configured.map(|(name, value)| (name.clone(), value.clone())));
        if self.has_fallback(CompatibilityFallback::NoTemperature) {
            sampling.shift_remove("temperature");
        }
        sampling
    }

    fn build_schema(&self) -> Option<Value> {
        if !self.model.has_structured_output || self.has_fallback(CompatibilityFallback::NoSchema) {
            return None;
        }
        let mut schema = self.prompt.json_schema.clone()?;
        expand_type_lists(&mut schema);
        Some(schema)
    }

    /// Returns the effort level that the alias requests, or `None` if it requests no level or `none`.
    fn get_requested_level(&self) -> Option<&str> {
        get_configured_effort(&self.settings.params).filter(|effort| *effort != "none")
    }

    fn add_openai_fields(&self, body: &mut Value) {
        let is_renamed = self.has_fallback(CompatibilityFallback::MaxCompletionTokens);
        body[if is_renamed { "max_completion_tokens" } else { "max_tokens" }] = json!(self.compute_output_limit());
        for (name, value) in self.build_sampling_params() {
            body[name] = value;
        }
        if let Some(schema) = self.build_schema() {
            body["response_format"] =
                json!({ "type": "json_schema", "json_schema": { "name": "answer", "strict": true } });
            body["response_format"]["json_schema"]["schema"] = schema;
        }
    }

    fn add_custom_server_fields(&self, body: &mut Value) {
        if !self.has_fallback(CompatibilityFallback::NoStreamOptions) {
            body["stream_options"] = json!({ "include_usage": true });
        }
        let params = &self.settings.params;
        let has_chat_template = self.settings.dialect == Dialect::ChatTemplate;
        // A model whose reasoning has exhausted the output limit gets a low effort, unless the alias sets one.
        let retry_effort = self.has_fallback(CompatibilityFallback::MoreReasoningTokens).then_some("low");
        let effort = match has_chat_template {
            _ if self.has_fallback(CompatibilityFallback::DefaultReasoning) => None,
            true => self.get_requested_level().or(retry_effort),
            false => get_configured_effort(params).or(retry_effort),
        };
        // vLLM reads the effort from the request, and llama.cpp from the template arguments.
        if let Some(effort) = effort {
            body["reasoning_effort"] = json!(effort);
        }
        if has_chat_template && !self.has_fallback(CompatibilityFallback::NoChatTemplateKwargs) {
            body["chat_template_kwargs"] = json!({ "enable_thinking": is_reasoning_requested(params) });
            if let Some(effort) = effort {
                body["chat_template_kwargs"]["reasoning_effort"] = json!(effort);
            }
        }
    }

    fn add_openrouter_fields(&self, body: &mut Value) {
        // Reasoning is billed as output, so its default is the lowest effort that the model accepts.
        let min_effort = match &self.model.reasoning {
            ReasoningSupport::Mandatory { levels } => levels.first().map(String::as_str),
            _ if self.has_fallback(CompatibilityFallback::DefaultReasoning) => Some("low"),
            ReasoningSupport::Optional { .. } => Some("none"),
            ReasoningSupport::Unknown | ReasoningSupport::Unsupported => None,
        };
        let params = &self.settings.params;
        if let Some(reasoning) = params.get("reasoning").filter(|_| is_reasoning_requested(params)) {
            body["reasoning"] = reasoning.clone();
        } else if let Some(effort) = self.get_requested_level().or(min_effort) {
            body["reasoning"] = json!({ "effort": effort });
        }
        body["provider"] = json!({ "zdr": true, "data_collection": "deny" });
        if let Some(cap) = self.settings.max_price {
            body["provider"]["max_price"] = json!({ "prompt": cap.input, "completion": cap.output });
        }
        if !self.model.excluded_endpoints.is_empty() {
            body["provider"]["ignore"] = json!(self.model.excluded_endpoints);
        }
        body["plugins"] = DISABLED_PLUGINS.iter().map(|id| json!({ "id": id, "enabled": false })).collect();
    }

    fn add_ollama_fields(&self, body: &mut Value) {
        let mut options = self.build_sampling_params();
        if let Some(penalty) = options.shift_remove("repetition_penalty") {
            options.insert("repeat_penalty".into(), penalty);
        }
        if let Some(stop) = options.get_mut("stop").filter(|stop| stop.is_string()) {
            *stop = json!([stop]);
        }
        options.insert("num_ctx".into(), json!(self.model.context));
        options.insert("num_predict".into(), json!(self.compute_output_limit()));
        body["options"] = Value::Object(options);
        body["truncate"] = json!(false);
        body["shift"] = json!(false);
        body["think"] = self.build_ollama_think();
        if let Some(schema) = self.build_schema() {
            body["format"] = schema;
        }
    }

    /// Returns Ollama's `think` field. gpt-oss ignores a boolean, and some versions reject a level for other models.
    fn build_ollama_think(&self) -> Value {
        let support = &self.model.reasoning;
        let is_enabled = match support {
            ReasoningSupport::Unsupported => false,
            ReasoningSupport::Mandatory { .. } => true,
            // If a model reasons regardless, `think: true` makes Ollama separate the reasoning from the answer.
            ReasoningSupport::Unknown if self.has_fallback(CompatibilityFallback::MoreReasoningTokens) => true,
            _ => is_reasoning_requested(&self.settings.params),
        };
        let level = match (support, self.get_requested_level()) {
            _ if !is_enabled || self.has_fallback(CompatibilityFallback::DefaultReasoning) => None,
            (ReasoningSupport::Unknown, requested) => requested,
            (_, requested) => support.find_supported_level(requested.unwrap_or("minimal")),
        };
        level.map_or(json!(is_enabled), |level| json!(level))
    }
}

/// Rewrites each `"type": [A, B]` in `schema` as an `anyOf`, because LM Studio's MLX engine rejects a list of types.
fn expand_type_lists(schema: &mut Value) {
    match schema {
        Value::Array(elements) => elements.iter_mut().for_each(expand_type_lists),
        Value::Object(members) => {
            members.values_mut().for_each(expand_type_lists);
            if let Some(Value::Array(types)) = members.get("type").cloned() {
                let mut alternatives = Vec::new();
                for type_name in types {
                    members.insert("type".into(), type_name);
                    alternatives.push(members.clone());
                }
                *schema = json!({ "anyOf": alternatives });
            }
        }
        _ => {}
    }
}
