//! Decodes a response body incrementally.
//!
//! A server can stream events, or ignore `stream` and send one JSON body, and can report an error in either form. One
//! decoder therefore accepts both, regardless of the content type.

use serde_json::Value;

use crate::json::{iter_elements, parse_usd, unwrap_array};

/// The size limit of the answer. Only a server that ignores `max_tokens` reaches it.
const MAX_ANSWER_BYTES: usize = 1 << 20;
/// The size limit of one event or one non-streamed body.
const MAX_JSON_BYTES: usize = 8 << 20;
/// Server-sent event fields that carry no data. The first is a comment.
const IGNORED_FIELDS: [&[u8]; 4] = [b":", b"event:", b"id:", b"retry:"];

/// How a response body is divided into JSON values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Framing {
    /// Server-sent events, or one JSON body.
    Events,
    /// One JSON object on each line, as Ollama sends.
    JsonLines,
}

/// The decoded response to one request.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Completion {
    /// The message content.
    pub text: String,
    /// The reasoning that the server separated from the content, truncated to the size limit of an answer.
    pub reasoning: String,
    /// Why generation ended, such as `stop` or `length`.
    pub finish_reason: Option<String>,
    /// The server's error, as an object or a string.
    pub error: Option<Value>,
    /// The reported number of prompt tokens.
    pub tokens_in: Option<u64>,
    /// The reported number of completion tokens.
    pub tokens_out: Option<u64>,
    /// The reported cost.
    pub cost_usd: Option<f64>,
    /// Whether the usage includes reasoning tokens, which some servers report without their text.
    pub has_reasoning_tokens: bool,
    /// Whether the model refused to answer.
    pub is_refusal: bool,
    /// Whether the router removed part of the prompt.
    pub is_prompt_compressed: bool,
    /// Whether part of the response did not parse, so that `text` can be incomplete.
    pub is_malformed: bool,
    /// Whether the response exceeded a size limit, after which the rest was not read.
    pub is_oversized: bool,
}

/// An incremental decoder. Its result does not depend on how the bytes are split.
pub struct Decoder {
    framing: Framing,
    line: Vec<u8>,
    body: Vec<u8>,
    has_done_event: bool,
    completion: Completion,
}

impl Decoder {
    /// Creates a decoder for one response.
    pub fn new(framing: Framing) -> Self {
        Self { framing, line: Vec::new(), body: Vec::new(), has_done_event: false, completion: Completion::default() }
    }

    /// Returns whether further bytes would be ignored.
    pub fn is_done(&self) -> bool {
        self.has_done_event || self.completion.is_oversized
    }

    /// Decodes the next `bytes` of the body.
    pub fn push_bytes(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() && !self.is_done() {
            let (part, rest) = bytes.split_at(memchr::memchr(b'\n', bytes).map_or(bytes.len(), |index| index + 1));
            bytes = rest;
            if self.body.len() + self.line.len() + part.len() > MAX_JSON_BYTES {
                self.completion.is_oversized = true;
                return;
            }
            self.line.extend_from_slice(part);
            if part.ends_with(b"\n") {
                self.decode_line();
            }
        }
    }

    /// Decodes the buffered bytes and returns the result.
    pub fn finish(mut self) -> Completion {
        if !self.is_done() {
            self.decode_line();
        }
        if !self.body.is_empty() && !self.completion.is_oversized {
            self.completion.add_event(&self.body);
        }
        self.completion
    }

    fn decode_line(&mut self) {
        let line = self.line.trim_ascii();
        match line.strip_prefix(b"data:").map(<[u8]>::trim_ascii) {
            Some(b"[DONE]") => self.has_done_event = true,
            Some(b"") => {}
            Some(event) => self.completion.add_event(event),
            None if line.is_empty() || IGNORED_FIELDS.iter().any(|field| line.starts_with(field)) => {}
            None if self.framing == Framing::JsonLines => self.completion.add_event(line),
            None => self.body.extend_from_slice(line),
        }
        self.line.clear();
    }
}

impl Completion {
    fn add_event(&mut self, json: &[u8]) {
        let Ok(event @ Value::Object(_)) = serde_json::from_slice(json).map(unwrap_array) else {
            self.is_malformed = true;
            return;
        };
        let choice = &event["choices"][0];
        for message in [&choice["delta"], &choice["message"], &event["message"]] {
            self.add_message(message);
        }
        let ollama_reason = (event["done"] == true).then(|| event["done_reason"].as_str().unwrap_or("stop"));
        // A later `stop` must not replace `length`.
        if let Some(reason) = choice["finish_reason"].as_str().or(ollama_reason).filter(|reason| !reason.is_empty())
            && self.finish_reason.as_deref().is_none_or(|previous| previous == "stop")
        {
            self.finish_reason = Some(reason.to_owned());
        }
        // vLLM sends the error object as the whole body.
        let body_error = if event["object"] == "error" { &event } else { &Value::Null };
        if let Some(error) = [&event["error"], &choice["error"], body_error].into_iter().find(|error| !error.is_null())
        {
            self.error = Some(error.clone());
        }
        let mut stages = iter_elements(&event["openrouter_metadata"]["pipeline"]);
        self.is_prompt_compressed |= stages.any(|stage| stage["type"] == "context_compression");
        self.add_usage(&event);
    }

    fn add_message(&mut self, message: &Value) {
        let content = &message["content"];
        let text_parts = iter_elements(content).filter(|part| part["type"] == "text");
        for text in content.as_str().into_iter().chain(text_parts.filter_map(|part| part["text"].as_str())) {
            self.is_oversized |= !append_within_limit(&mut self.text, text);
        }
        let mut reasoning = ["reasoning_content", "reasoning", "thinking"].into_iter().map(|name| &message[name]);
        if let Some(reasoning) = reasoning.find_map(Value::as_str) {
            append_within_limit(&mut self.reasoning, reasoning);
        }
        self.is_refusal |= message["refusal"].as_str().is_some_and(|refusal| !refusal.is_empty());
    }

    fn add_usage(&mut self, event: &Value) {
        let usage = &event["usage"];
        self.tokens_in = parse_token_count(&usage["prompt_tokens"], &event["prompt_eval_count"]).or(self.tokens_in);
        self.tokens_out = parse_token_count(&usage["completion_tokens"], &event["eval_count"]).or(self.tokens_out);
        self.has_reasoning_tokens |= usage["completion_tokens_details"]["reasoning_tokens"].as_u64() > Some(0);
        // With the user's own provider key, `cost` is only the router's fee.
        let upstream_cost = match usage["is_byok"] == true {
            true => parse_usd(&usage["cost_details"]["upstream_inference_cost"]),
            false => Some(0.0),
        };
        let total_cost = parse_usd(&usage["cost"]).zip(upstream_cost).map(|(cost, upstream)| cost + upstream);
        self.cost_usd = total_cost.filter(|usd| usd.is_finite()).or(self.cost_usd);
    }
}

/// Appends `text` to `buffer`, up to [`MAX_ANSWER_BYTES`] in total. Returns whether all of it was appended.
fn append_within_limit(buffer: &mut String, text: &str) -> bool {
    let capacity = MAX_ANSWER_BYTES - buffer.len();
    buffer.push_str(&text[..text.floor_char_boundary(capacity)]);
    text.len() <= capacity
}

/// Returns either count, limited to 32 bits so that sums of reported counts cannot overflow.
fn parse_token_count(openai_count: &Value, ollama_count: &Value) -> Option<u64> {
    openai_count.as_u64().or(ollama_count.as_u64()).map(|count| count.min(u32::MAX.into()))
}
