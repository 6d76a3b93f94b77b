//! Aliases with a `base_url`.

use eyes_mock::{Flavor, MODEL, Mock, Model, Reply, Setup};
use eyes_model::{Alias, ApiKey, Http, ModelClient, Price, Prompt, PromptError};
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn sends_standard_fields_and_bills_configured_price() {
    let mock = Mock::start_openai(|_| Reply::text("L2").with_prompt_tokens(100));
    let alias = Alias { price: Some(Price { input: 2.0, output: 100.0 }), ..create_alias(&mock) };
    let client =
        ModelClient::from_custom_server(&alias, &Http::default(), ApiKey::new("K", "own").ok(), create_limits())
            .await
            .unwrap();
    assert_eq!(send_prompt(&client, &create_prompt()).await.1, [Some(0.0003)]);
    let call = &mock.calls()[0];
    let fields: Vec<_> = call.body.as_object().unwrap().keys().collect();
    assert_eq!(fields, ["model", "messages", "stream", "max_tokens", "temperature", "stream_options"]);
    assert_eq!(call.get_header("authorization"), Some("Bearer own"));
    assert!(!client.is_zero_retention());
}

#[tokio::test]
async fn uses_effective_context_instead_of_trained_size() {
    let lm_studio =
        json!({"key": MODEL, "max_context_length": 99_999, "loaded_instances": [{"config": {"context_length": 6000}}]});
    for (path, body, stated, expected) in [
        ("/props", json!({"default_generation_settings": {"n_ctx": 2048}}), Some(9000), 2048),
        ("/v1/models", json!({"data": [{"id": MODEL, "meta": {"n_ctx": 3000, "n_ctx_train": 99_999}}]}), None, 3000),
        ("/v1/models", json!({"data": [{"id": MODEL, "max_model_len": 50_000}]}), Some(9000), 9000),
        ("/api/v1/models", json!({"models": [lm_studio]}), None, 6000),
        ("/props", json!({}), Some(9000), 9000),
        ("/props", json!({}), None, 4096),
    ] {
        let mock = Setup::new(Flavor::OpenAi)
            .with_models([])
            .with_route(path, Reply::json(200, &body))
            .start(|_| Reply::text(""));
        assert_eq!(
            connect_client(&Alias { context: stated, ..create_alias(&mock) }).await.unwrap().get_context_size(),
            expected,
            "{body}"
        );
    }
}

#[tokio::test]
async fn limits_concurrency_to_llama_cpp_slots_and_disables_thinking() {
    let props = json!({"default_generation_settings": {"n_ctx": 2048}, "total_slots": 1});
    let too_long = json!({"error": {"code": 400, "message": "no", "type": "exceed_context_size_error"}});
    let mock = Setup::new(Flavor::OpenAi)
        .with_route("/props", Reply::json(200, &props))
        .start(move |_| Reply::json(400, &too_long));
    let client = connect_client(&create_alias(&mock)).await.unwrap();
    assert_eq!(
        (client.get_max_concurrency(), send_prompt(&client, &create_prompt()).await.0),
        (1, Err(PromptError::PromptTooLong))
    );
    assert_eq!(mock.calls()[0].body["chat_template_kwargs"], json!({"enable_thinking": false}));
}

#[tokio::test]
async fn uses_ollama_native_route_without_truncation() {
    let mock = Setup::new(Flavor::Ollama).with_models([Model::new(MODEL).with_context(8192)]).start(|call| match call
        .number
    {
        0 => Reply::text("L2"),
        1 => Reply::json(400, &json!({"error": "the input length exceeds the context length"})),
        _ => Reply::text("NOT IN INPUT").with_prompt_tokens(1026),
    });
    // Its address is usually given without `/v1`.
    let client =
        connect_client(&Alias { base_url: Some(mock.url().replace("/v1", "")), ..create_alias(&mock) }).await.unwrap();
    let (answer, costs) = send_prompt(&client, &create_prompt()).await;
    assert_eq!((answer.unwrap().text.as_str(), costs), ("L2", vec![Some(0.0)]));
    let call = &mock.calls()[0];
    assert_eq!((call.path.as_str(), call.get_header("authorization")), ("/api/chat", None));
    assert_eq!(call.body["options"], json!({"temperature": 0, "num_ctx": 8192, "num_predict": 4096}));
    assert!(["truncate", "shift", "think"].iter().all(|field| call.body[field] == false));

    assert_eq!(send_prompt(&client, &create_prompt()).await.0, Err(PromptError::PromptTooLong));
    assert_contains(send_prompt(&client, &create_long_prompt()).await.0.unwrap_err(), "read only 1026");
}

#[tokio::test]
async fn rejects_missing_or_cloud_ollama_model() {
    let mock = Setup::new(Flavor::Ollama).with_models([]).start(|_| Reply::text(""));
    assert_contains(connect_client(&create_alias(&mock)).await.err().unwrap(), "ollama pull mock/reader");
    let cloud = Reply::json(200, &json!({"remote_host": "https://cloud.example"}));
    let mock = Setup::new(Flavor::Ollama).with_route("/api/show", cloud).start(|_| Reply::text(""));
    assert_contains(connect_client(&create_alias(&mock)).await.err().unwrap(), "Ollama's cloud");
}

#[tokio::test]
async fn omits_rejected_fields_from_later_requests() {
    let mock = Mock::start_openai(|call| {
        let refused = ["max_tokens", "temperature", "response_format", "stream_options"].into_iter();
        match refused.into_iter().find(|field| !call.body[field].is_null()) {
            Some("max_tokens") => Reply::error(400, "Use 'max_completion_tokens' instead."),
            Some(field) => Reply::error(400, &format!("Unsupported: '{field}'")),
            None => Reply::text("{}"),
        }
    });
    let client = connect_client(&create_alias(&mock)).await.unwrap();
    let prompt = Prompt { json_schema: Some(json!({"type": "object"})), ..create_prompt() };
    for attempts in [5, 1] {
        let (answer, costs) = send_prompt(&client, &prompt).await;
        assert_eq!((answer.unwrap().text.as_str(), costs.len()), ("{}", attempts));
    }
    assert_eq!(mock.calls()[5].body["max_completion_tokens"], 4096);
}

#[tokio::test]
async fn bypasses_proxy_for_loopback() {
    let (server, proxy) = (Mock::start_openai(|_| Reply::text("L2")), Mock::start_openai(|_| Reply::text("")));
    let http = Http::new(eyes_model::ProxySettings::from_variables(|name| (name == "ALL_PROXY").then(|| proxy.url())));
    let client = ModelClient::from_custom_server(&create_alias(&server), &http, None, create_limits()).await.unwrap();
    assert!(send_prompt(&client, &create_prompt()).await.0.is_ok() && proxy.requests().is_empty());
}

#[tokio::test]
async fn sends_request_for_other_host_to_proxy() {
    let proxy = Mock::start_openai(|_| Reply::text(""));
    // This host does not count as loopback, but a request that bypassed the proxy would not leave the machine.
    let base_url = proxy.url().replace("127.0.0.1", "0.0.0.0");
    let price = Some(Price { input: 0.0, output: 0.0 });
    let alias = Alias { base_url: Some(base_url.clone()), price, ..create_alias(&proxy) };
    let http = Http::new(eyes_model::ProxySettings::from_variables(|name| (name == "HTTP_PROXY").then(|| proxy.url())));
    ModelClient::from_custom_server(&alias, &http, None, create_limits()).await.ok();
    let paths: Vec<_> = proxy.requests().into_iter().map(|request| request.path).collect();
    assert!(paths.contains(&format!("{base_url}/models")), "{paths:?}");
}
