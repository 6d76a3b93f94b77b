//! Behaviour that is specific to vLLM, Gemini, llama.cpp and LM Studio.

use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use eyes_mock::{Call, Flavor, MODEL, Mock, Reply, Setup};
use eyes_model::{Prompt, PromptError};
use serde_json::{Value, json};

use crate::support::*;

const SHARED_CONTEXT_ERROR: &str = "Context size has been exceeded.";

fn create_schema_prompt() -> Prompt {
    let schema = json!({"type": "object", "properties": {"type": {"type": ["string", "null"]}}});
    Prompt { json_schema: Some(schema), ..create_prompt() }
}

fn start_llama_cpp(handler: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Mock {
    let props = json!({"default_generation_settings": {"n_ctx": 8192}, "total_slots": 4});
    Setup::new(Flavor::OpenAi).with_route("/props", Reply::json(200, &props)).start(handler)
}

/// Returns an error as Gemini formats it: a pretty-printed array of one object.
fn build_gemini_error(status: u16, error: Value) -> Reply {
    Reply::raw(status, format!("{:#}\n", json!([{ "error": error }])))
}

#[tokio::test]
async fn omits_chat_template_kwargs_for_mistral_tokenizer() {
    let listing = json!({"data": [{"id": MODEL, "max_model_len": 32_768}]});
    let mock = Setup::new(Flavor::OpenAi).with_route("/v1/models", Reply::json(200, &listing)).start(|call| match call
        .body
        .get("chat_template_kwargs")
    {
        Some(_) => Reply::error(400, "chat_template is not supported for Mistral tokenizers."),
        None => Reply::text("{}"),
    });
    let client = connect_client(&create_alias(&mock)).await.unwrap();
    for attempt_count in [2, 1] {
        let (answer, costs) = send_prompt(&client, &create_schema_prompt()).await;
        assert_eq!((answer.unwrap().text.as_str(), costs.len()), ("{}", attempt_count));
    }
    assert!(mock.calls().iter().all(|call| call.get_schema().is_some()));
}

#[tokio::test]
async fn reads_gemini_errors_from_array() {
    for (status, message, expected) in [
        (400, "Unknown name \"seed\"", PromptError::Failed("mock/reader: HTTP 400: Unknown name \"seed\"".into())),
        (
            400,
            "Please pass a valid API key",
            PromptError::Fatal("the key was refused: check the alias's api_key_env".into()),
        ),
        (400, "The input token count exceeds the maximum number of tokens allowed", PromptError::PromptTooLong),
    ] {
        let mock = Mock::start_openai(move |_| build_gemini_error(status, json!({"code": status, "message": message})));
        let client = connect_client(&create_alias(&mock)).await.unwrap();
        assert_eq!(send_prompt(&client, &create_prompt()).await.0, Err(expected));
    }
}

#[tokio::test]
async fn honours_gemini_retry_delay() {
    let error = json!({"code": 429, "message": "Quota exceeded", "details": [{}, {"retryDelay": "3600s"}]});
    let mock = Mock::start_openai(move |_| build_gemini_error(429, error.clone()));
    let client = connect_client(&create_alias(&mock)).await.unwrap();
    assert_contains(send_prompt(&client, &create_prompt()).await.0.unwrap_err(), "HTTP 429: Quota exceeded");
    assert_eq!(mock.calls().len(), 1);
}

#[tokio::test]
async fn serializes_requests_that_overflow_shared_context() {
    let first_wave = Barrier::new(4);
    let running_count = AtomicUsize::new(0);
    let mock = start_llama_cpp(move |call| {
        if call.number < 4 {
            first_wave.wait();
            return Reply::error(500, SHARED_CONTEXT_ERROR);
        }
        let other_count = running_count.fetch_add(1, SeqCst);
        std::thread::sleep(Duration::from_millis(5));
        running_count.fetch_sub(1, SeqCst);
        if other_count == 0 { Reply::text("L2") } else { Reply::error(500, SHARED_CONTEXT_ERROR) }
    });
    let client = connect_client(&create_alias(&mock)).await.unwrap();
    assert_eq!(count_concurrent_answers(client, TestLedger::with_budget(1.0), 12).await, 12);
    assert_eq!(mock.calls().len(), 4 + 12);
}

#[tokio::test]
async fn reports_prompt_too_long_if_single_request_overflows_shared_context() {
    let event = json!({"error": {"code": 500, "message": SHARED_CONTEXT_ERROR, "type": "server_error"}});
    let mock = start_llama_cpp(move |_| Reply::raw(200, format!("data: {event}\n\n")));
    let client = connect_client(&create_alias(&mock)).await.unwrap();
    assert_eq!(send_prompt(&client, &create_prompt()).await.0, Err(PromptError::PromptTooLong));
}

#[tokio::test]
async fn reads_context_of_model_behind_llama_cpp_router() {
    let props = json!({"role": "router", "default_generation_settings": {"params": null, "n_ctx": 0}});
    for (arguments, meta, context, concurrency) in [
        (json!(["llama-server", "--ctx-size", "32768"]), json!(null), 32_768, 4),
        (json!(["llama-server", "--ctx-size", "32768", "--parallel", "2"]), json!(null), 16_384, 2),
        (json!(["llama-server", "--ctx-size", "0"]), json!({"n_ctx": 9000, "n_ctx_train": 99_999}), 9000, 4),
        (json!(["llama-server"]), json!(null), 4096, 4),
    ] {
        let listing = json!({"data": [{"id": MODEL, "status": {"args": arguments}, "meta": meta}]});
        let mock = Setup::new(Flavor::OpenAi)
            .with_route("/props", Reply::json(200, &props))
            .with_route("/v1/models", Reply::json(200, &listing))
            .start(|_| Reply::text(""));
        let client = connect_client(&create_alias(&mock)).await.unwrap();
        assert_eq!((client.get_context_size(), client.get_max_concurrency()), (context, concurrency), "{listing}");
        assert_eq!(client.build_request_body(&create_prompt())["chat_template_kwargs"]["enable_thinking"], false);
    }
}

#[tokio::test]
async fn replaces_type_lists_for_lm_studio_mlx() {
    let mock = Mock::start_openai(|_| Reply::text("{}"));
    let client = connect_client(&create_alias(&mock)).await.unwrap();
    send_prompt(&client, &create_schema_prompt()).await.0.unwrap();
    let expected = json!({"type": "object", "properties": {"type": {"anyOf": [{"type": "string"}, {"type": "null"}]}}});
    assert_eq!(mock.calls()[0].get_schema(), Some(&expected));
}

#[tokio::test]
async fn omits_schema_that_server_rejects() {
    for rejection in [
        Reply::raw(200, "data: {\"error\": {\"message\": \"ValueError: 'type' must be a string\"}}\n\n"),
        Reply::error(500, "invalid JSON schema in format"),
        Reply::error(400, "Request contains an invalid argument."),
    ] {
        let mock = Mock::start_openai(move |call| call.get_schema().map_or(Reply::text("{}"), |_| rejection.clone()));
        let client = connect_client(&create_alias(&mock)).await.unwrap();
        assert_eq!(send_prompt(&client, &create_schema_prompt()).await.0.unwrap().text, "{}");
        assert_eq!(mock.calls().len(), 2);
    }
}

#[tokio::test]
async fn accepts_json_in_reasoning_content_only_as_whole_answer_to_schema() {
    const ANSWER: &str = r#"{"type": null}"#;
    for (reasoning, prompt, expected) in [
        (ANSWER, create_schema_prompt(), Some(ANSWER)),
        (r#"Perhaps {"type": null}"#, create_schema_prompt(), None),
        (ANSWER, create_prompt(), None),
    ] {
        let mock = Mock::start_openai(move |_| Reply::text("").with_reasoning(reasoning));
        let client = connect_client(&create_alias(&mock)).await.unwrap();
        assert_eq!(send_prompt(&client, &prompt).await.0.ok().map(|answer| answer.text).as_deref(), expected);
    }
}

#[tokio::test]
async fn reports_key_rejected_by_metadata_route() {
    let llama_cpp_listing = Reply::json(200, &json!({"data": [{"id": MODEL, "owned_by": "llamacpp"}]}));
    let gemini_error = build_gemini_error(400, json!({"code": 400, "message": "API key not valid."}));
    let other_listing = Reply::json(200, &json!({"data": []}));
    for (listing, props, is_rejected) in [
        (Reply::error(401, "Unauthorized"), Reply::error(404, ""), true),
        (gemini_error, Reply::error(404, ""), true),
        (llama_cpp_listing, Reply::error(401, "Invalid API Key"), true),
        // A gateway can protect routes that the client does not need.
        (other_listing, Reply::error(401, "Unauthorized"), false),
    ] {
        let mock = Setup::new(Flavor::OpenAi)
            .with_route("/v1/models", listing)
            .with_route("/props", props)
            .start(|_| Reply::text(""));
        let client = connect_client(&create_alias(&mock)).await.unwrap();
        assert_eq!(client.get_authentication_error().is_some(), is_rejected);
    }
}
