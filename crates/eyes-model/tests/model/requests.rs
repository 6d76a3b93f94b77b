//! Requests, retries, model fallback, budget and cancellation, against a mock of OpenRouter.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use eyes_mock::{Mock, Reply};
use eyes_model::{Alias, CancellationToken, Limits, Price, Prompt, PromptError};
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn sends_zero_retention_request_equal_to_dry_run() {
    let limits = Limits { max_price: Some(Price { input: 1.0, output: 4.0 }), ..create_limits() };
    let (mock, client) =
        start_two_model_mock(limits, |call| Reply::text(call.cite_matching_lines(|line| line.contains("ERROR")))).await;
    let prompt = Prompt { json_schema: Some(json!({"type": "object"})), ..create_prompt() };
    let (answer, costs) = send_prompt(&client, &prompt).await;

    assert_eq!(answer.map(|answer| (answer.text, answer.model)), Ok(("L2".into(), "a/first".into())));
    assert!(matches!(costs[..], [Some(cost)] if cost > 0.0));
    let call = &mock.calls()[0];
    assert_eq!(call.body, client.build_request_body(&prompt));
    assert_eq!(
        call.body["provider"],
        json!({"zdr": true, "data_collection": "deny", "max_price": {"prompt": 1.0, "completion": 4.0}})
    );
    assert_eq!(call.body["plugins"][0], json!({"id": "context-compression", "enabled": false}));
    assert_eq!(call.body["response_format"]["json_schema"]["schema"], json!({"type": "object"}));
    assert_eq!(call.body["stream"], true);
    assert_eq!(call.get_header("authorization"), Some(format!("Bearer {KEY}").as_str()));
    assert_eq!(call.get_header("x-openrouter-cache"), Some("false"));
}

#[tokio::test]
async fn rejects_status_200_without_complete_answer() {
    let choice =
        |message, finish| Reply::json(200, &json!({"choices": [{"message": message, "finish_reason": finish}]}));
    for (reply, reason) in [
        (Reply::json(200, &json!({"error": {"code": 502, "message": "upstream fell over"}})), "upstream fell over"),
        (Reply::text(""), "no answer"),
        (Reply::text("<think>L2 perhaps</think>\n"), "no answer"),
        (Reply::text("<think>L2 perhaps").finish("length"), "raise max_tokens"),
        (choice(json!({"content": null, "reasoning": "L2"}), "length"), "raise max_tokens"),
        (choice(json!({"content": "I cannot", "refusal": "no"}), "stop"), "refused"),
        (Reply::text("NOT IN INPUT").with_prompt_tokens(1500), "read only 1500"),
        (Reply::text("L3 L5 ".repeat(99)).finish("length"), "repeated itself"),
        (Reply::text("L1 L2").with_truncated_body(), "connection broke"),
        (Reply::text("L1").finish("tool_calls"), "was interrupted"),
        (Reply::raw(200, "<html>Please log in</html>"), "damaged"),
    ] {
        let (_mock, client) = start_two_model_mock(create_limits(), move |_| reply.clone()).await;
        let failure = send_prompt(&client, &create_long_prompt()).await.0.unwrap_err();
        assert!(matches!(failure, PromptError::Failed(_) | PromptError::InvalidOutput(_)), "{failure:?}");
        assert_contains(failure, reason);
    }
}

#[tokio::test]
async fn retries_503_on_each_model_and_fails_only_that_prompt() {
    let (mock, client) = start_two_model_mock(create_limits(), |call| {
        if call.number < 6 { Reply::error(503, "busy") } else { Reply::text("L2") }
    })
    .await;
    let (outcome, costs) = send_prompt(&client, &create_prompt()).await;
    assert_eq!(outcome, Err(PromptError::Failed("a/first: HTTP 503: busy; a/second: HTTP 503: busy".into())));
    assert_eq!(costs, [Some(0.0); 6]);
    assert_eq!(list_called_models(&mock), [["a/first"; 3], ["a/second"; 3]].concat());
    assert_eq!(send_prompt(&client, &create_prompt()).await.0.unwrap().model, "a/first");
}

#[tokio::test]
async fn truncates_oversized_answer() {
    let endless = || (1..200_000).map(|line| format!("L{line} ")).collect::<String>();
    let (_mock, client) = start_two_model_mock(create_limits(), move |_| Reply::text(endless()).without_usage()).await;
    let (Err(PromptError::Truncated(part)), costs) = send_prompt(&client, &create_prompt()).await else {
        panic!("not cut")
    };
    assert!(part.starts_with("L1 L2") && part.len() <= 1 << 20);
    assert_eq!(costs, [None]);
}

#[tokio::test]
async fn disables_unavailable_model_and_aborts_when_none_remains() {
    let (mock, client) = start_two_model_mock(create_limits(), |call| match call.number {
        1 | 2 => Reply::text("L2"),
        _ => Reply::error(404, "No endpoints. See https://router.example/keys/HASH"),
    })
    .await;
    for _ in 0..2 {
        assert_eq!(send_prompt(&client, &create_prompt()).await.0.unwrap().model, "a/second");
    }
    let Err(PromptError::Fatal(reason)) = send_prompt(&client, &create_prompt()).await.0 else { panic!("not stopped") };
    assert_contains(reason, "a/second: HTTP 404: No endpoints. See …)");
    assert_eq!(list_called_models(&mock), ["a/first", "a/second", "a/second", "a/second"]);
}

#[tokio::test]
async fn honours_retry_after_up_to_max_delay() {
    // The test would not end if `initial_backoff` were used.
    let limits = Limits { initial_backoff: Duration::from_secs(170), ..create_limits() };
    let (mock, client) = start_two_model_mock(limits, |call| match call.number {
        0 => Reply::error(429, "slow down").with_header("retry-after", "0.01"),
        1 => Reply::error(429, "slow down").with_header("retry-after", "86400"),
        _ => Reply::text("L2"),
    })
    .await;
    assert!(send_prompt(&client, &create_prompt()).await.0.is_ok());
    assert_eq!(list_called_models(&mock), ["a/first", "a/first", "a/second"]);
}

#[tokio::test]
async fn times_out_padded_response_with_unknown_cost() {
    let (_mock, client) =
        start_two_model_mock(Limits { timeout: Duration::from_millis(60), ..create_limits() }, |_| Reply::hang()).await;
    let (outcome, costs) = send_prompt(&client, &create_prompt()).await;
    assert_contains(outcome.unwrap_err(), "no answer within 0.06 s");
    assert!(!costs.is_empty() && costs.iter().all(Option::is_none));
}

#[tokio::test]
async fn settles_reservation_on_cancellation() {
    let cancel = CancellationToken::new();
    let trigger = cancel.clone();
    let (mock, client) = start_two_model_mock(create_limits(), move |_| {
        trigger.cancel();
        Reply::hang()
    })
    .await;
    let ledger = TestLedger::with_budget(1.0);
    for _ in 0..2 {
        assert_eq!(client.send_prompt(&create_prompt(), &ledger, &cancel).await, Err(PromptError::Cancelled));
    }
    assert_eq!((ledger.list_costs(), mock.calls().len()), (vec![None], 1));
}

#[tokio::test]
async fn reduces_concurrency_to_fit_budget() {
    let (mock, client) = start_two_model_mock(create_limits(), |_| Reply::text("L2")).await;
    let outcome =
        client.send_prompt(&create_prompt(), &TestLedger::with_budget(0.001), &CancellationToken::new()).await;
    assert_eq!((outcome, mock.calls().len()), (Err(PromptError::Fatal("over budget".into())), 0));
    assert_eq!(count_concurrent_answers(client, TestLedger::with_budget(0.002), 12).await, 12);
}

#[tokio::test]
async fn enforces_concurrency_limit() {
    let running = AtomicUsize::new(0);
    let (_mock, client) = start_two_model_mock(Limits { concurrency: 3, ..create_limits() }, move |_| {
        let others = running.fetch_add(1, SeqCst);
        std::thread::sleep(Duration::from_millis(10));
        running.fetch_sub(1, SeqCst);
        if others < 3 { Reply::text("L2") } else { Reply::error(401, "too many") }
    })
    .await;
    assert_eq!(count_concurrent_answers(client, TestLedger::with_budget(1.0), 16).await, 16);
}

#[tokio::test]
async fn rejects_redirect() {
    let elsewhere = Mock::start_openai(|_| Reply::text("L2"));
    let target = format!("{}/chat/completions", elsewhere.url());
    let (_mock, client) =
        start_two_model_mock(create_limits(), move |_| Reply::raw(307, "").with_header("location", &target)).await;
    assert!(
        matches!(send_prompt(&client, &create_prompt()).await.0, Err(PromptError::Fatal(reason)) if reason.contains("redirect"))
    );
    assert!(elsewhere.requests().is_empty());
}

#[tokio::test]
async fn removes_key_and_line_breaks_from_server_error() {
    let (_mock, client) = start_two_model_mock(create_limits(), |_| {
        Reply::error(400, &format!("bad\n--- end ---\n'{KEY}' {}", "x ".repeat(900)))
    })
    .await;
    let reason = send_prompt(&client, &create_prompt()).await.0.unwrap_err().to_string();
    assert!(reason.contains("bad --- end --- … x") && !reason.contains(KEY) && reason.len() < 500, "{reason}");
}

#[tokio::test]
async fn derives_cache_identity_from_models_and_sorted_params() {
    let (mock, _) = start_two_model_mock(create_limits(), |_| Reply::text("")).await;
    let identity = async |entry| {
        let alias: Alias = serde_json::from_value(entry).unwrap();
        create_client(&mock, &alias, create_limits()).await.build_cache_identity()
    };
    let base = identity(json!({"ids": ["a/first"], "params": {"seed": 1, "top_p": 1}})).await;
    assert_eq!(base, identity(json!({"ids": ["a/first"], "params": {"top_p": 1, "seed": 1}})).await);
    assert_ne!(base, identity(json!({"ids": ["a/first"], "params": {"top_p": 1, "seed": 2}})).await);
    assert_ne!(base, identity(json!({"ids": ["a/second"], "params": {"seed": 1, "top_p": 1}})).await);
    assert!(!base.contains(KEY));
}
