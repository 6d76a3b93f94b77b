//! A response of the mock: an answer in the server's stream format, or arbitrary bytes.

use std::time::Duration;

use serde_json::{Value, json};

use crate::call::Call;
use crate::flavor::Model;

/// One HTTP response.
#[derive(Debug, Clone)]
pub struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) body: Vec<u8>,
    pub(crate) delay: Duration,
    pub(crate) body_end: BodyEnd,
    /// The answer that [`Reply::render_body`] encodes as the body.
    answer: Option<String>,
    reasoning: Option<String>,
    finish_reason: &'static str,
    prompt_tokens: Option<usize>,
    has_usage: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum BodyEnd {
    Complete,
    /// The connection closes after half of the body.
    Truncated,
    /// Padding follows the body until the client disconnects.
    Endless,
}

impl Reply {
    /// Returns a streamed `answer`, with usage and cost.
    pub fn text(answer: impl Into<String>) -> Self {
        Self { answer: Some(answer.into()), ..Self::raw(200, "") }
    }

    /// Returns a response with exactly this `body`.
    pub fn raw(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: body.into(),
            delay: Duration::ZERO,
            body_end: BodyEnd::Complete,
            answer: None,
            reasoning: None,
            finish_reason: "stop",
            prompt_tokens: None,
            has_usage: true,
        }
    }

    /// Returns a response with a JSON `body`.
    pub fn json(status: u16, body: &Value) -> Self {
        Self::raw(status, body.to_string()).with_header("content-type", "application/json")
    }

    /// Returns an error in OpenRouter's format. It has `Retry-After: 0`, so that retries do not slow a test.
    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, &json!({ "error": { "code": status, "message": message } })).with_header("retry-after", "0")
    }

    /// Returns a response with status 200 that sends keep-alive padding and no answer.
    pub fn hang() -> Self {
        Self { body_end: BodyEnd::Endless, ..Self::raw(200, "") }
    }

    /// Sets the header `name`, replacing any previous value.
    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        self.headers.retain(|(other, _)| other != name);
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Sets the delay before the first byte.
    pub fn with_delay(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Sets the finish reason. `length` means that the answer reached the output limit.
    pub fn finish(self, finish_reason: &'static str) -> Self {
        Self { finish_reason, ..self }
    }

    /// Sends `reasoning` before the answer, in the server's separate field.
    pub fn with_reasoning(self, reasoning: impl Into<String>) -> Self {
        Self { reasoning: Some(reasoning.into()), ..self }
    }

    /// Reports `count` prompt tokens instead of the real number, as a server that truncates the prompt does.
    pub fn with_prompt_tokens(self, count: usize) -> Self {
        Self { prompt_tokens: Some(count), ..self }
    }

    /// Omits the token counts and the cost.
    pub fn without_usage(self) -> Self {
        Self { has_usage: false, ..self }
    }

    /// Closes the connection after half of the body.
    pub fn with_truncated_body(self) -> Self {
        Self { body_end: BodyEnd::Truncated, ..self }
    }

    /// Encodes the answer for `call`. The cost is reported at the price of `billed_model`, if there is one.
    ///
    /// The schema counts as prompt tokens, as it does at several providers.
    pub(crate) fn render_body(
        mut self,
        call: &Call,
        count_tokens: fn(&str) -> usize,
        billed_model: Option<&Model>,
    ) -> Self {
        let Some(answer) = self.answer.take() else { return self };
        let tokens_in = self.prompt_tokens.unwrap_or_else(|| {
            let schema_tokens = call.get_schema().map_or(0, |schema| count_tokens(&schema.to_string()));
            count_tokens(call.get_system_prompt()) + count_tokens(call.get_user_prompt()) + schema_tokens
        });
        let tokens_out = count_tokens(&answer);
        let (head, tail) = answer.split_at(answer.floor_char_boundary(answer.len() / 2));
        if call.path == "/api/chat" {
            self.render_json_lines([head, tail], tokens_in, tokens_out)
        } else {
            let mut usage = json!({ "prompt_tokens": tokens_in, "completion_tokens": tokens_out });
            if let Some(model) = billed_model {
                usage["cost"] = json!((tokens_in as f64 * model.price_in + tokens_out as f64 * model.price_out) / 1e6);
            }
            self.render_events([head, tail], usage)
        }
    }

    fn render_json_lines(mut self, parts: [&str; 2], tokens_in: usize, tokens_out: usize) -> Self {
        let mut events: Vec<_> = self.reasoning.iter().map(|text| json!({ "message": { "thinking": text } })).collect();
        events.extend(parts.map(|text| json!({ "message": { "role": "assistant", "content": text }, "done": false })));
        let mut last_event = json!({ "done": true, "done_reason": self.finish_reason });
        if self.has_usage {
            last_event["prompt_eval_count"] = json!(tokens_in);
            last_event["eval_count"] = json!(tokens_out);
        }
        events.push(last_event);
        self.body = events.iter().map(|event| format!("{event}\n")).collect::<String>().into();
        self.with_header("content-type", "application/x-ndjson")
    }

    fn render_events(mut self, [head, tail]: [&str; 2], usage: Value) -> Self {
        let reasoning = self.reasoning.iter();
        let mut events: Vec<_> =
            reasoning.map(|text| json!({ "choices": [{ "delta": { "reasoning_content": text } }] })).collect();
        for (text, finish_reason) in [(head, None), (tail, Some(self.finish_reason))] {
            events.push(json!({ "choices": [{ "delta": { "content": text }, "finish_reason": finish_reason }] }));
        }
        if self.has_usage {
            events.push(json!({ "choices": [], "usage": usage }));
        }
        let events: String = events.iter().map(|event| format!("data: {event}\n\n")).collect();
        self.body = format!(": working\n\n{events}data: [DONE]\n\n").into();
        self.with_header("content-type", "text/event-stream")
    }
}
