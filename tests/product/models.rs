//! Choosing a model, the catalogue, and the reports on both.

use eyes_mock::{Call, Flavor, MODEL, Mock, Model, Reply, Setup};
use serde_json::json;

use crate::support::*;

const RUN: &[&str] = &["run", "errors", "app.log"];
const LIVE: &[&str] = &["check-config", "--live"];

fn cite_error_lines(call: &Call) -> Reply {
    Reply::text(call.cite_matching_lines(|text| text.contains("ERROR")))
}

fn configure_router() -> Setup {
    Setup::new(Flavor::OpenRouter).with_models([
        Model::new(MODEL),
        Model::new("m/cheap").with_price(0.02, 0.1).with_context(40_000),
        Model::new("m/dear").with_price(3.0, 9.0),
        Model { blocked_by_account: true, ..Model::new("m/blocked") },
        Model { zero_retention: false, ..Model::new("m/keeps-data") },
    ])
}

fn add_log(sandbox: Sandbox) -> Sandbox {
    sandbox.write("app.log", "INFO started\nERROR disk full\n");
    sandbox
}

fn create_sandbox_with_ids(mock: &Mock, ids: &[&str]) -> Sandbox {
    add_log(Sandbox::with_model(mock)).with_config(json!({"models": {"fast": {"ids": ids}}}))
}

#[test]
fn skips_and_reports_unusable_ids_without_request() {
    let mock = configure_router().start(cite_error_lines);
    let cap = json!({"max_price_usd_per_mtok": {"in": 1, "out": 4}});
    let sandbox = create_sandbox_with_ids(&mock, &["m/blocked", "m/keeps-data", "m/dear", MODEL]).with_config(cap);
    let reasons = ["blocked by account", "no zero-retention endpoint", "over the price cap, at $3 in / $9 out"];
    let reply = sandbox.run_expecting_success(RUN);
    assert_contains_all(&reply, &reasons);
    assert_contains_all(&reply, &["model: alias fast -> mock/reader"]);
    assert_eq!(mock.calls().len(), 1);
    assert_contains_all(&sandbox.run_expecting_success(&["models"]), &reasons);

    let sandbox = create_sandbox_with_ids(&mock, &["m/blocked"]);
    assert_contains_all(&sandbox.run_expecting_failure(RUN), &["alias fast", "m/blocked: blocked by account"]);
    let live = sandbox.run(LIVE);
    assert_eq!(live.code, Some(1));
    assert_contains_all(&live.stdout, &["alias fast: [error]", "blocked by account"]);
}

#[test]
fn requires_setting_and_validates_raw_model_id() {
    let mock = configure_router().start(cite_error_lines);
    let run = |id| [RUN, &["--model", id]].concat();
    let sandbox = create_sandbox_with_ids(&mock, &[MODEL]);
    assert_contains_all(
        &sandbox.run_expecting_failure(&run("m/cheap")),
        &["not one of fast, auto, builtin", "allow_raw_model_ids"],
    );
    let sandbox = sandbox.with_config(json!({"allow_raw_model_ids": true}));
    assert_contains_all(&sandbox.run_expecting_success(&run("m/cheap")), &["-> m/cheap"]);
    assert_contains_all(&sandbox.run_expecting_failure(&run("m/cheap:online")), &["remove :online"]);
    assert_contains_all(&sandbox.run_expecting_failure(&run("m/keeps-data")), &["no zero-retention endpoint"]);
}

#[test]
fn caches_catalogue_per_account_and_refreshes_before_failing() {
    let mock = configure_router().start(cite_error_lines);
    let fetches = || mock.requests().iter().filter(|request| request.path.ends_with("/endpoints/zdr")).count();
    let sandbox = create_sandbox_with_ids(&mock, &[MODEL]);
    sandbox.run_expecting_success(RUN);
    sandbox.run_expecting_success(RUN);
    assert_eq!(fetches(), 1);
    let sandbox = sandbox.env("CHEAP_EYES_OPENROUTER_KEY", "the-key-of-another-account");
    sandbox.run_expecting_success(RUN);
    assert_eq!(fetches(), 2);
    sandbox.with_config(json!({"models": {"fast": {"ids": ["m/blocked"]}}})).run_expecting_failure(RUN);
    assert_eq!(fetches(), 3);
}

#[test]
fn sends_no_prompt_without_prices() {
    let denied = Reply::json(403, &json!({"success": false, "error": "Denied."}));
    let mock = configure_router().with_route("/api/v1/endpoints/zdr", denied).start(cite_error_lines);
    assert_contains_all(
        &create_sandbox_with_ids(&mock, &[MODEL]).run_expecting_failure(RUN),
        &["CHEAP_EYES_HTTPS_PROXY"],
    );
    assert!(mock.calls().is_empty());
}

#[test]
fn reports_key_limit_pass_rates_and_candidates() {
    let mock = configure_router().start(|_| Reply::text("L1 L2 L2 L99"));
    let sandbox = create_sandbox_with_ids(&mock, &[MODEL]);
    sandbox.run_expecting_success(RUN);
    let mut session = sandbox.start_server();

    let plain = session.call("eyes_stats", json!({}));
    assert_contains_all(
        &plain,
        &["mock/reader: 1 jobs, 1 calls", "OpenRouter key limit: $4.50 left of $5, reset daily"],
    );
    assert!(!plain.contains("mock-key-label") && !plain.contains("alias fast"));
    assert_contains_all(
        &session.call("eyes_stats", json!({"models": true})),
        &["alias fast", "mock/reader: $0.1 in / $0.4 out per million tokens, context 131072; pass rate 75% of 4"],
    );
    let mut candidates = |filter| -> Vec<String> {
        let reply = session.call("eyes_stats", json!({ "candidates": filter }));
        let rows = reply.lines().skip_while(|line| !line.starts_with("candidates:")).skip(1);
        rows.map(|row| row.split(':').next().unwrap().trim().to_owned()).collect()
    };
    assert_eq!(candidates(json!({})), ["m/cheap", MODEL, "m/dear"]);
    assert_eq!(candidates(json!({"min_context": 50_000, "max_price_in": 0.1})), [MODEL]);
}

#[test]
fn validates_key_only_in_live_config_check() {
    let mock = configure_router().start(cite_error_lines);
    let sandbox = create_sandbox_with_ids(&mock, &[MODEL]);
    sandbox.run_expecting_success(&["check-config"]);
    assert!(mock.requests().is_empty());
    assert_contains_all(&sandbox.run_expecting_success(LIVE), &["$4.50 left", "alias fast: on OpenRouter"]);
    assert!(mock.calls().is_empty());

    for (reply, fix) in [
        (Reply::error(401, "no"), "check CHEAP_EYES_OPENROUTER_KEY"),
        (Reply::json(200, &json!({"data": {"limit": 2, "limit_remaining": 0}})), "all of $2 is used"),
        (Reply::json(200, &json!({"data": {"is_management_key": true}})), "management key"),
    ] {
        let mock = configure_router().with_route("/api/v1/key", reply).start(cite_error_lines);
        let sandbox = create_sandbox_with_ids(&mock, &[MODEL]);
        let live = sandbox.run(LIVE);
        assert_eq!(live.code, Some(1));
        assert_contains_all(&live.stdout, &[fix]);
        assert_contains_all(&sandbox.run_expecting_success(&["stats"]), &["budget:", fix]);
    }
}

#[test]
fn reports_missing_key_without_request() {
    let mock = configure_router().start(cite_error_lines);
    let sandbox = add_log(Sandbox::new().env("CHEAP_EYES_OPENROUTER_URL", &mock.url()));
    assert_contains_all(&sandbox.run_expecting_success(LIVE), &["default: builtin for extract"]);
    assert_contains_all(&sandbox.run_expecting_success(&["stats"]), &["setup: no model"]);
    assert_contains_all(
        &sandbox.run_expecting_failure(&[RUN, &["--mode", "draft"]].concat()),
        &["needs a model", "cheap-eyes init"],
    );
    assert_contains_all(
        &sandbox.run_expecting_failure(&[RUN, &["--model", "auto"]].concat()),
        &["set CHEAP_EYES_OPENROUTER_KEY"],
    );
    assert!(mock.requests().is_empty());
    assert_contains_all(
        &sandbox.run_expecting_success(&["models", "--candidates"]),
        &["m/cheap", "account allows is not known"],
    );
}

#[test]
fn sends_only_server_specific_key_to_custom_server() {
    let router = configure_router().start(cite_error_lines);
    for flavor in [Flavor::OpenAi, Flavor::Ollama] {
        let server = Setup::new(flavor).start(cite_error_lines);
        let alias = json!({"ids": [MODEL], "base_url": server.url(), "api_key_env": "OWN_KEY"});
        let sandbox = add_log(Sandbox::with_model(&router)).with_config(json!({"models": {"fast": alias}}));
        assert_contains_all(&sandbox.run_expecting_failure(RUN), &["OWN_KEY is not set"]);

        let proxy = router.url();
        let sandbox = sandbox.env("OWN_KEY", "own-server-key").env("HTTP_PROXY", &proxy).env("ALL_PROXY", &proxy);
        assert_contains_all(
            &sandbox.run_expecting_success(RUN),
            &["L2| ERROR disk full", "cost $0.000000", "retention: not verified"],
        );
        assert!(server.requests().iter().all(|call| call.get_header("authorization") == Some("Bearer own-server-key")));
    }
    assert!(router.requests().is_empty());
}

#[test]
fn fails_live_check_when_custom_server_rejects_key() {
    let server = Setup::new(Flavor::OpenAi).with_route("/v1/models", Reply::error(401, "no")).start(cite_error_lines);
    let alias = json!({"ids": [MODEL], "base_url": server.url(), "api_key_env": "OWN_KEY"});
    let output = Sandbox::new().env("OWN_KEY", "wrong-key").with_config(json!({"models": {"own": alias}})).run(LIVE);
    assert_eq!(output.code, Some(1));
    assert_contains_all(&output.stdout, &["alias own: [error]", "the key was refused: check OWN_KEY"]);
}
