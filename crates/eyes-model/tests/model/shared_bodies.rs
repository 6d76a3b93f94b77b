//! Every case of `../shared/reference/openrouter/index.json`.

use std::fs;
use std::path::Path;

use eyes_mock::{Flavor, Mock, Reply, Setup};
use eyes_model::{Alias, Limits, Price, Prompt, PromptError, SkipReason};
use serde_json::Value;

use crate::support::*;

const SMALL: &str = "acme/reader-small";
const LINE: &str = "L3| 08:14:09 ERROR upload failed: timeout after 30 s";
const CAP: Option<Price> = Some(Price { input: 1.0, output: 4.0 });

fn read_fixture(file: &str) -> Vec<u8> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/reference/openrouter").join(file);
    fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn load_cases() -> Vec<Value> {
    serde_json::from_slice::<Value>(&read_fixture("index.json")).unwrap()["cases"].as_array().unwrap().clone()
}

/// Returns the response that the index describes for `file`, with `Retry-After: 0`.
fn load_reply(file: &str) -> Reply {
    let case = load_cases().into_iter().find(|case| case["file"] == file).unwrap();
    Reply::raw(case["status"].as_u64().unwrap() as u16, read_fixture(file))
        .with_header("content-type", case["headers"]["content-type"].as_str().unwrap())
        .with_header("retry-after", "0")
}

fn configure_openrouter() -> Setup {
    Setup::new(Flavor::OpenRouter)
        .with_route("/api/v1/endpoints/zdr", load_reply("endpoints-zdr.json"))
        .with_route("/api/v1/models", load_reply("models.json"))
        .with_route("/api/v1/models/user", load_reply("models-user.json"))
}

/// Starts a mock whose first model always responds with `file`. The second model answers normally.
fn serve_fixture(file: &str) -> Mock {
    let reply = load_reply(file);
    configure_openrouter().start(move |call| if call.model() == SMALL { reply.clone() } else { Reply::text("L3") })
}

enum Outcome {
    Answered,
    NextModel,
    Cut,
    Split,
    Unread,
    Stop(&'static str),
}

/// Returns the outcome, the number of attempts on the first model, and the recorded cost of each.
fn get_expected_result(file: &str) -> (Outcome, usize, Option<f64>) {
    use Outcome::*;
    let free = Some(0.0);
    match file {
        "chat-ok.json" => (Answered, 1, Some(6.976e-5)),
        "chat-ok-padded.txt" | "chat-think-tags.json" | "stream-ok.sse" => (Answered, 1, Some(8e-5)),
        "chat-no-usage.json" => (Answered, 1, None),
        "chat-length.json" => (Cut, 1, Some(0.0008592)),
        "chat-reasoning-only.json" => (NextModel, 1, Some(0.0008592)),
        "chat-content-filter.json" => (NextModel, 1, Some(4e-5)),
        "chat-compressed.json" => (NextModel, 1, Some(8e-5)),
        "chat-padding-only.txt" | "stream-cut.sse" | "error-408.json" => (NextModel, 3, None),
        "chat-empty.json" | "chat-200-error.json" | "chat-200-choice-error.json" => (NextModel, 3, free),
        "error-502.json" | "error-503.json" => (NextModel, 3, free),
        "stream-error.sse" | "error-429.json" | "error-402-in-flight.json" => (NextModel, 4, free),
        "error-400-reasoning-mandatory.json" => (NextModel, 2, free),
        "error-403-moderation.json" | "error-404-data-policy.json" | "error-404-availability.json" => {
            (NextModel, 1, free)
        }
        "error-400-context.json" => (Split, 1, free),
        "error-403-guardrail.json" => (Unread, 1, free),
        "error-401.json" => (Stop("check CHEAP_EYES_OPENROUTER_KEY"), 1, free),
        "error-402-credits.json" => (Stop("no credit"), 1, free),
        "error-402-too-heavy.json" => (Stop("lower max_tokens"), 1, free),
        "error-403-key-limit.json" => (Stop("the key's spending limit"), 1, free),
        "error-403-budget.json" => (Stop("2027-01-04"), 1, free),
        "error-403-network.json" => (Stop("CHEAP_EYES_HTTPS_PROXY"), 1, free),
        other => panic!("{other} is a new case"),
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn returns_expected_outcome_for_each_reference_chat_reply() {
    let is_chat_reply = |case: &Value| case["status"].is_number() && !case["call"].as_str().unwrap().starts_with("GET");
    for case in load_cases().into_iter().filter(is_chat_reply) {
        let file = case["file"].as_str().unwrap();
        let mock = serve_fixture(file);
        let both = create_client(&mock, &Alias::from_ids([SMALL, "acme/thinker"]), create_limits()).await;
        let (outcome, costs) = send_prompt(&both, &create_prompt()).await;
        let (kind, attempts, cost) = get_expected_result(file);
        let fits = match (&kind, &outcome) {
            (Outcome::Answered, Ok(answer)) => answer.text == LINE,
            (Outcome::NextModel, Ok(answer)) => answer.model == "acme/thinker" && answer.text == "L3",
            (Outcome::Cut, Err(PromptError::Truncated(part))) => part.starts_with(LINE),
            (Outcome::Split, Err(PromptError::PromptTooLong)) | (Outcome::Unread, Err(PromptError::Failed(_))) => true,
            (Outcome::Stop(fix), Err(PromptError::Fatal(reason))) => reason.contains(fix),
            _ => false,
        };
        assert!(fits, "{file}: {outcome:?}");
        let on_first = costs.len() - usize::from(matches!(kind, Outcome::NextModel));
        assert_eq!(costs[..on_first], vec![cost; attempts], "{file}");
        assert!(mock.calls().iter().all(|call| call.body["provider"]["zdr"] == true), "{file}");

        let shown = format!(
            "{:?}",
            send_prompt(&create_client(&mock, &Alias::from_ids([SMALL]), create_limits()).await, &create_prompt())
                .await
                .0
        );
        assert!(
            !["KEYHASH", "kill the worker", "user_example"].iter().any(|private| shown.contains(private)),
            "{shown}"
        );
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn sends_reference_request_and_accepts_mandatory_reasoning() {
    let mock = serve_fixture("error-400-reasoning-mandatory.json");
    let client = create_client(&mock, &Alias::from_ids([SMALL]), Limits { max_price: CAP, ..create_limits() }).await;
    let mut expected: Value = serde_json::from_slice(&read_fixture("request-chat.json")).unwrap();
    let message = |index: usize| serde_json::from_value(expected["messages"][index]["content"].clone()).unwrap();
    send_prompt(&client, &Prompt { system: message(0), user: message(1), max_tokens: 2048, json_schema: None })
        .await
        .0
        .unwrap_err();

    expected["provider"]["max_price"] = serde_json::json!({"prompt": 1.0, "completion": 4.0});
    expected["provider"]["ignore"] = serde_json::json!(["smallhost/fp8"]);
    let calls = mock.calls();
    assert_eq!(calls[0].body, expected);
    assert_eq!(calls[0].get_header("x-openrouter-metadata"), Some("enabled"));
    assert_eq!(calls[1].body["reasoning"]["effort"], "low");
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn parses_reference_catalogue() {
    let catalogue = connect_account(&serve_fixture("chat-ok.json")).fetch_catalogue().await.unwrap();
    let limits = |id, cap| {
        catalogue.get_capabilities(id, cap).map(|model| (model.context, model.price.input, model.price.output))
    };
    assert_eq!(limits(SMALL, None), Ok((32_768, 0.1, 5.0)));
    assert_eq!(limits(SMALL, CAP), Ok((262_144, 0.1, 0.4)));
    assert_eq!(limits("acme/reader-long", None), Err(SkipReason::BlockedByAccount));
    assert_eq!(limits("acme/no-zdr", None), Err(SkipReason::NoZeroRetention));
    assert_eq!(
        catalogue.list_candidates(0, CAP).iter().map(|model| &model.id).collect::<Vec<_>>(),
        ["acme/thinker", SMALL]
    );

    let open_account =
        configure_openrouter().with_route("/api/v1/models/user", load_reply("models.json")).start(|_| Reply::text(""));
    let long = connect_account(&open_account)
        .fetch_catalogue()
        .await
        .unwrap()
        .get_capabilities("acme/reader-long", None)
        .unwrap();
    assert_eq!((long.context, long.price.output, long.compute_cost(200_000, 0)), (900_000, 1.8, 0.12));
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn parses_reference_key_status() {
    let status = async |file| {
        connect_account(&configure_openrouter().with_route("/api/v1/key", load_reply(file)).start(|_| Reply::text("")))
            .fetch_key_status()
            .await
    };
    let limited = status("key.json").await.unwrap();
    assert_eq!(
        (limited.limit, limited.remaining, limited.reset_period.as_deref()),
        (Some(2.0), Some(1.75), Some("daily"))
    );
    assert!(!format!("{limited:?}").contains("example-label"));
    assert_eq!(status("key-unlimited.json").await.unwrap().limit, None);
    assert_contains(status("error-403-network.json").await.unwrap_err(), "the key may be fine");
}
