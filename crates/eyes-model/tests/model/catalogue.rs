use eyes_mock::{Flavor, MODEL, Model, Reply, Setup};
use eyes_model::{Alias, Catalogue, ModelClient, Price, SkipReason};
use serde_json::{Value, json};

use crate::support::*;

fn build_endpoint(id: &str, tag: &str, context: usize, pricing: Value) -> Value {
    json!({"model_id": id, "tag": tag, "context_length": context, "pricing": pricing})
}

fn build_pricing(price_in: f64, price_out: f64) -> Value {
    json!({"prompt": (price_in / 1e6).to_string(), "completion": (price_out / 1e6).to_string()})
}

fn build_catalogue() -> Catalogue {
    let mut tiered = build_pricing(0.5, 1.0);
    tiered["overrides"] = json!([
        {"min_prompt_tokens": 50_000, "prompt": "0.000002"},
        {"utc_start": 100, "utc_end": 500, "completion": "0.000003"},
    ]);
    let endpoints = json!({"data": [
        build_endpoint("x/two", "cheap", 100_000, build_pricing(0.1, 0.2)),
        build_endpoint("x/two", "dear", 20_000, build_pricing(0.05, 9.0)),
        build_endpoint("x/tiered", "one", 200_000, tiered),
        build_endpoint("x/thinker", "one", 100_000, build_pricing(0.09, 0.2)),
        build_endpoint("x/router", "one", 100_000, build_pricing(-1e6, -1e6)),
        build_endpoint("x/two:free", "one", 100_000, build_pricing(0.0, 0.0)),
        build_endpoint("x/painter", "one", 100_000, build_pricing(0.01, 0.01)),
        "nonsense",
    ]});
    let text = json!({"output_modalities": ["text"]});
    let models = json!({"data": [
        {"id": "x/two", "architecture": text, "reasoning": {"mandatory": false}},
        {"id": "x/tiered", "architecture": text},
        {"id": "x/thinker", "architecture": text, "reasoning": {"mandatory": true, "supported_efforts": ["high", "minimal"]}},
        {"id": "x/router", "architecture": text},
        {"id": "x/two:free", "architecture": text},
        {"id": "x/painter", "architecture": {"output_modalities": ["image"]}},
    ]});
    Catalogue::from_lists(&endpoints, &models, None)
}

fn create_price(input: f64, output: f64) -> Price {
    Price { input, output }
}

#[test]
fn uses_minimum_context_and_maximum_price_of_endpoints_within_cap() {
    let limits = |id, cap| build_catalogue().get_capabilities(id, cap).map(|model| (model.context, model.price));
    assert_eq!(limits("x/two", None), Ok((20_000, create_price(0.1, 9.0))));
    assert_eq!(limits("x/two", Some(create_price(0.1, 4.0))), Ok((100_000, create_price(0.1, 0.2))));
    assert_eq!(limits("x/two", Some(create_price(0.01, 4.0))), Err(SkipReason::OverPriceCap(create_price(0.1, 0.2))));
    assert_eq!(limits("x/router", None), Err(SkipReason::UnknownPrice));
    assert_eq!(limits("x/other", None), Err(SkipReason::NoZeroRetention));
}

#[test]
fn applies_price_overrides_to_cost_and_cap() {
    let model = build_catalogue().get_capabilities("x/tiered", None).unwrap();
    assert_eq!(
        (model.compute_cost(10_000, 0), model.compute_cost(100_000, 0), model.compute_cost(0, 1_000_000)),
        (0.005, 0.2, 3.0)
    );
    assert_eq!(build_catalogue().get_capabilities("x/tiered", Some(create_price(1.0, 4.0))).unwrap().context, 50_000);
    assert!(matches!(
        build_catalogue().get_capabilities("x/tiered", Some(create_price(1.0, 2.0))),
        Err(SkipReason::OverPriceCap(_))
    ));
}

#[test]
fn sorts_paid_text_models_by_typical_cost() {
    let ids = |min_context| {
        build_catalogue().list_candidates(min_context, Some(create_price(1.0, 4.0))).into_iter().map(|model| model.id)
    };
    assert_eq!(ids(0).collect::<Vec<_>>(), ["x/two", "x/thinker", "x/tiered"]);
    assert_eq!(ids(60_000).collect::<Vec<_>>(), ["x/two", "x/thinker"]);
}

#[test]
fn defaults_to_minimum_reasoning_effort() {
    let mock = Setup::new(Flavor::OpenRouter).start(|_| Reply::text(""));
    for (id, params, expected) in [
        ("x/tiered", json!({}), json!(null)),
        ("x/two", json!({}), json!({"effort": "none"})),
        ("x/two", json!({"reasoning_effort": "high"}), json!({"effort": "high"})),
        ("x/two", json!({"reasoning": {"max_tokens": 500}}), json!({"max_tokens": 500})),
        ("x/thinker", json!({}), json!({"effort": "minimal"})),
        ("x/thinker", json!({"reasoning": {"effort": "none"}}), json!({"effort": "minimal"})),
    ] {
        let alias = serde_json::from_value(json!({"ids": [id], "params": params})).unwrap();
        let client =
            ModelClient::from_openrouter(&alias, &connect_account(&mock), &build_catalogue(), create_limits()).unwrap();
        assert_eq!(client.build_request_body(&create_prompt())["reasoning"], expected, "{id} {params}");
    }
}

#[tokio::test]
async fn skips_unusable_ids_with_reason() {
    let models = [
        Model { blocked_by_account: true, ..Model::new("x/blocked") },
        Model { zero_retention: false, ..Model::new("x/keeps") },
        Model::new(MODEL),
    ];
    let mock = Setup::new(Flavor::OpenRouter).with_models(models).start(|_| Reply::text("L2"));
    let (account, limits) = (connect_account(&mock), create_limits());
    let catalogue = account.fetch_catalogue().await.unwrap();
    let prepare =
        |ids: &[&str]| ModelClient::from_openrouter(&Alias::from_ids(ids.to_vec()), &account, &catalogue, limits);

    assert_eq!(prepare(&["x/blocked", "x/keeps", MODEL]).unwrap().get_primary_model().id, MODEL);
    let error = prepare(&["x/blocked", "x/keeps"]).err().unwrap();
    assert_contains(error, "x/blocked: blocked by account; x/keeps: no zero-retention endpoint");
}

#[tokio::test]
async fn allows_all_models_when_account_list_fails() {
    let mock = Setup::new(Flavor::OpenRouter)
        .with_route("/api/v1/models/user", Reply::error(500, ""))
        .start(|_| Reply::text(""));
    let catalogue = connect_account(&mock).fetch_catalogue().await.unwrap();
    assert!(!catalogue.has_account_models() && catalogue.get_capabilities(MODEL, None).is_ok());
}

#[test]
fn excludes_flex_and_priority_endpoints_from_price_and_routing() {
    let endpoints = json!({"data": [
        build_endpoint("x/model", "vendor", 100_000, build_pricing(0.4, 1.6)),
        build_endpoint("x/model", "vendor/global/flex", 8000, build_pricing(0.2, 0.8)),
        build_endpoint("x/model", "vendor/priority", 100_000, build_pricing(0.8, 3.2)),
        build_endpoint("x/model", "other/fast", 100_000, build_pricing(0.9, 3.6)),
        build_endpoint("x/flex-only", "vendor/flex", 100_000, build_pricing(0.1, 0.1)),
    ]});
    let catalogue = Catalogue::from_lists(&endpoints, &json!({}), None);
    let model = catalogue.get_capabilities("x/model", None).unwrap();
    assert_eq!((model.context, model.price), (100_000, create_price(0.4, 1.6)));
    let over_cap = catalogue.get_capabilities("x/model", Some(create_price(0.3, 1.0)));
    assert_eq!(over_cap, Err(SkipReason::OverPriceCap(create_price(0.4, 1.6))));
    assert_eq!(catalogue.get_capabilities("x/flex-only", None), Err(SkipReason::NoStandardTier));

    let mock = Setup::new(Flavor::OpenRouter).start(|_| Reply::text(""));
    let alias = Alias::from_ids(["x/model"]);
    let client = ModelClient::from_openrouter(&alias, &connect_account(&mock), &catalogue, create_limits()).unwrap();
    assert_eq!(
        client.build_request_body(&create_prompt())["provider"]["ignore"],
        json!(["vendor/global/flex", "vendor/priority", "other/fast"])
    );
}
