//! Output limits and effort levels for models that reason.

use eyes_mock::{Call, Flavor, MODEL, Mock, Model, Reply, Setup};
use eyes_model::{Alias, Http, Limits, ModelClient, Prompt, PromptError};
use serde_json::{Value, json};

use crate::support::*;

const ANSWER_TOKENS: usize = 1024;
const REASONING_TOKENS: usize = 4000;
const UNTAGGED_REASONING: &str = "Okay, the task asks for errors. L1 is routine, and L2";

fn create_short_prompt() -> Prompt {
    Prompt { max_tokens: ANSWER_TOKENS, ..create_prompt() }
}

async fn connect_with_params(mock: &Mock, params: Value) -> ModelClient {
    let alias = Alias { params: serde_json::from_value(params).unwrap(), ..create_alias(mock) };
    let limits = Limits { reasoning_tokens: REASONING_TOKENS, ..create_limits() };
    ModelClient::from_custom_server(&alias, &Http::default(), None, limits).await.unwrap()
}

fn start_ollama(details: &Value, handler: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Mock {
    Setup::new(Flavor::Ollama).with_route("/api/show", Reply::json(200, details)).start(handler)
}

fn list_output_limits(mock: &Mock) -> Vec<u64> {
    mock.calls().iter().filter_map(Call::get_output_limit).collect()
}

#[tokio::test]
async fn adds_reasoning_tokens_for_server_that_reports_nothing() {
    let mock = Setup::new(Flavor::OpenAi).with_models([]).start(|_| Reply::text("L2").with_reasoning("L2 is an error"));
    let client = connect_with_params(&mock, json!({})).await;
    assert_eq!(send_prompt(&client, &create_short_prompt()).await.0.unwrap().text, "L2");
    assert_eq!(list_output_limits(&mock), [5024]);
}

#[tokio::test]
async fn clamps_output_limit_to_reported_context() {
    let mock =
        Setup::new(Flavor::OpenAi).with_models([Model::new(MODEL).with_context(4096)]).start(|_| Reply::text("L2"));
    let prompt = create_short_prompt();
    send_prompt(&connect_with_params(&mock, json!({})).await, &prompt).await.0.unwrap();
    assert!((3500..=4096 - prompt.estimate_tokens() as u64).contains(&list_output_limits(&mock)[0]));
}

#[tokio::test]
async fn raises_output_limit_once_after_reasoning_exhausts_it() {
    let hidden_reasoning = json!({
        "choices": [{"message": {"content": "L"}, "finish_reason": "length"}],
        "usage": {"completion_tokens_details": {"reasoning_tokens": 5023}},
    });
    for exhausted in [
        Reply::text("").with_reasoning(UNTAGGED_REASONING).finish("length"),
        Reply::text("L").with_reasoning(UNTAGGED_REASONING).finish("length"),
        Reply::text(format!("<think>{UNTAGGED_REASONING}")).finish("length"),
        Reply::text(UNTAGGED_REASONING).finish("length"),
        Reply::json(200, &hidden_reasoning),
    ] {
        let mock = Mock::start_openai(move |call| match call.get_output_limit() > Some(10_000) {
            true => Reply::text(format!("{UNTAGGED_REASONING}</think>L2")),
            false => exhausted.clone(),
        });
        let client = connect_with_params(&mock, json!({})).await;
        for _ in 0..2 {
            assert_eq!(send_prompt(&client, &create_short_prompt()).await.0.unwrap().text, "L2");
        }
        assert_eq!(list_output_limits(&mock), [5024, 17_024, 17_024]);
        assert_eq!(mock.calls()[1].body["reasoning_effort"], "low");
    }
}

#[tokio::test]
async fn does_not_report_unterminated_reasoning_as_truncated_answer() {
    let mock = Mock::start_openai(|_| Reply::text(UNTAGGED_REASONING).finish("length"));
    let result = send_prompt(&connect_with_params(&mock, json!({})).await, &create_short_prompt()).await.0;
    assert!(
        matches!(&result, Err(PromptError::InvalidOutput(reason)) if reason.contains("raise max_tokens")),
        "{result:?}"
    );
    assert_eq!(mock.calls().len(), 2);
}

#[tokio::test]
async fn maps_effort_to_ollama_think_field() {
    let gpt_oss = json!({"capabilities": ["completion", "thinking"], "details": {"family": "gptoss"}});
    let with_levels = json!({"thinking": {"values": [false, "low", "high"]}});
    let with_switch = json!({"thinking": {"values": [true, false]}});
    let always_on = json!({"thinking": {"values": [true]}});
    let with_capability = json!({"capabilities": ["completion", "thinking"]});
    let without_thinking = json!({"capabilities": ["completion"]});
    for (details, effort, think, output_limit) in [
        (&gpt_oss, "none", json!("low"), 5024),
        (&gpt_oss, "medium", json!("medium"), 5024),
        (&gpt_oss, "xhigh", json!("high"), 5024),
        (&with_levels, "none", json!(false), 1024),
        (&with_levels, "high", json!("high"), 5024),
        (&with_switch, "high", json!(true), 5024),
        (&always_on, "none", json!(true), 5024),
        (&with_capability, "none", json!(false), 5024),
        (&with_capability, "high", json!("high"), 5024),
        (&without_thinking, "none", json!(false), 1024),
    ] {
        let mock = start_ollama(details, |_| Reply::text(""));
        let client = connect_with_params(&mock, json!({ "reasoning_effort": effort })).await;
        let body = client.build_request_body(&create_short_prompt());
        assert_eq!(
            (&body["think"], &body["options"]["num_predict"]),
            (&think, &json!(output_limit)),
            "{details} {effort}"
        );
    }
}

#[tokio::test]
async fn sends_boolean_if_ollama_rejects_think_level() {
    let mock = start_ollama(&json!({"capabilities": ["thinking"]}), |call| match call.body["think"] == true {
        true => Reply::text("L2"),
        false => Reply::json(400, &json!({"error": "think value \"high\" is not supported for this model"})),
    });
    let client = connect_with_params(&mock, json!({"reasoning_effort": "high"})).await;
    assert_eq!(send_prompt(&client, &create_short_prompt()).await.0.unwrap().text, "L2");
}

#[tokio::test]
async fn enables_ollama_thinking_for_model_that_ignores_false() {
    let mock = start_ollama(&json!({"capabilities": ["thinking"]}), |call| match call.body["think"] == true {
        true => Reply::text("L2").with_reasoning(UNTAGGED_REASONING),
        false => Reply::text(UNTAGGED_REASONING).finish("length"),
    });
    let client = connect_with_params(&mock, json!({})).await;
    assert_eq!(send_prompt(&client, &create_short_prompt()).await.0.unwrap().text, "L2");
}

#[tokio::test]
async fn sends_effort_level_to_vllm_and_llama_cpp() {
    for (path, body) in [
        ("/props", json!({"default_generation_settings": {"n_ctx": 32_768}})),
        ("/v1/models", json!({"data": [{"id": MODEL, "max_model_len": 32_768}]})),
    ] {
        let mock = Setup::new(Flavor::OpenAi).with_route(path, Reply::json(200, &body)).start(|_| Reply::text(""));
        let client = connect_with_params(&mock, json!({"reasoning": {"effort": "high"}})).await;
        let request = client.build_request_body(&create_short_prompt());
        assert_eq!(request["reasoning_effort"], "high");
        assert_eq!(request["chat_template_kwargs"], json!({"enable_thinking": true, "reasoning_effort": "high"}));
    }
}
