//! `auto`: the probe, the pick and the pin.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use eyes_mock::{Call, Flavor, Mock, Model, Reply, Setup};
use serde_json::json;

use crate::probe::answer_probe_tasks;
use crate::support::*;

const RUN: &[&str] = &["run", "errors", "app.log"];

/// Each model behaves as its name says. They are listed cheapest first.
fn answer_by_model_name(call: &Call) -> Reply {
    match call.model() {
        "m/chatty" => Reply::text("Certainly! This log looks healthy."),
        "m/greedy" => Reply::text(call.cite_matching_lines(|_| true)),
        "m/no-conditions" => Reply::text(call.cite_matching_lines(|text| text.contains("ERROR"))),
        "m/gone" => Reply::error(404, "No endpoints"),
        _ => answer_probe_tasks(call),
    }
}

fn start_router(ids: &[&str], answer: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Mock {
    let model = |(rank, id): (usize, &&str)| match Model::new(id).with_price(0.01 * (rank + 1) as f64, 0.1) {
        model if *id == "m/blocked" => Model { blocked_by_account: true, ..model },
        model if *id == "m/keeps-data" => Model { zero_retention: false, ..model },
        model if *id == "m/dear" => model.with_price(0.001, 5.0),
        model => model,
    };
    Setup::new(Flavor::OpenRouter).with_models(ids.iter().enumerate().map(model)).start(answer)
}

fn create_sandbox(mock: &Mock) -> Sandbox {
    let sandbox = Sandbox::with_model(mock).with_config(json!({"models": {}, "defaults": {}}));
    sandbox.write("app.log", "INFO started\nERROR disk full\n");
    sandbox
}

#[test]
fn pins_cheapest_models_that_pass_probe() {
    let never = ["m/blocked", "m/keeps-data", "m/dear", "m/good:free"];
    let tried = ["m/chatty", "m/greedy", "m/no-conditions", "m/gone", "m/good", "m/spare", "m/third", "m/fourth"];
    let mock = start_router(&[&never[..], &tried, &["m/needless"]].concat(), answer_by_model_name);
    let sandbox = create_sandbox(&mock);

    let reply = sandbox.run_expecting_success(RUN);
    assert_contains_all(
        &reply,
        &["model: auto -> m/good", "auto: picked m/good, m/spare; probing 8", "L2| ERROR disk full"],
    );
    let calls = mock.calls();
    assert!(calls.iter().all(|call| tried.contains(&call.model())));
    assert!(calls.iter().all(|call| call.body["provider"]["max_price"] == json!({"prompt": 1.0, "completion": 4.0})));
    assert_eq!(
        calls.iter().filter(|call| call.get_user_prompt().contains("disk full")).count(),
        1,
        "probes see no user text"
    );

    let requests = mock.requests().len();
    assert!(!sandbox.run_expecting_success(&["run", "what went wrong?", "app.log"]).contains("picked"));
    assert_eq!(mock.requests().len(), requests + 1, "neither probes nor the catalogue again");
    assert_contains_all(&sandbox.run_expecting_success(&["stats"]), &["m/chatty: 0 jobs, 1 calls"]);
    assert_contains_all(
        &sandbox.run_expecting_success(&["models"]),
        &["default: auto for extract", "auto, picked 20", "  m/spare: $"],
    );
}

#[test]
fn reports_each_reason_when_no_model_passes() {
    let mock = start_router(&["m/chatty", "m/greedy", "m/no-conditions", "m/gone"], answer_by_model_name);
    assert_contains_all(
        &create_sandbox(&mock).run_expecting_failure(RUN),
        &[
            "no model passed the probe",
            "m/chatty: failed at pointing",
            "m/greedy: failed at pointing: missed 0 of 4 lines and added 36",
            "m/no-conditions: failed at selectors",
            "HTTP 404",
        ],
    );
}

#[test]
fn stops_selection_on_rejected_key_or_exhausted_budget() {
    let mock = start_router(&["m/good"], |_| Reply::error(401, "no"));
    assert_contains_all(
        &create_sandbox(&mock).run_expecting_failure(RUN),
        &["the key was refused: check CHEAP_EYES_OPENROUTER_KEY"],
    );
    let mock = start_router(&["m/good"], answer_probe_tasks);
    assert_contains_all(
        &create_sandbox(&mock).with_config(json!({"daily_budget_usd": 0})).run_expecting_failure(RUN),
        &["daily budget"],
    );
    let capped = create_sandbox(&mock).with_config(json!({"max_price_usd_per_mtok": {"in": 0.001, "out": 1}}));
    assert_contains_all(&capped.run_expecting_failure(RUN), &["raise `max_price_usd_per_mtok`"]);
    assert!(mock.calls().is_empty());
}

#[test]
fn skips_probe_for_dry_run_and_unreadable_input() {
    let mock = start_router(&["m/good"], answer_probe_tasks);
    let sandbox = create_sandbox(&mock);
    assert_contains_all(
        &sandbox.run_expecting_success(&[RUN, &["--dry-run"]].concat()),
        &["not picked yet", r#""model":"m/good""#],
    );
    sandbox.run_expecting_failure(&["run", "errors", "missing.log"]);
    assert_contains_all(
        &sandbox.run_expecting_success(&["check-config", "--live"]),
        &["auto: not picked yet, 1 candidates"],
    );
    assert!(mock.calls().is_empty());
}

#[test]
fn keeps_pin_until_its_models_are_unavailable() {
    let first = start_router(&["m/old"], answer_probe_tasks);
    let sandbox = create_sandbox(&first);
    assert_contains_all(
        &sandbox.run_expecting_success(&["models", "--pick"]),
        &["probe m/old: passed", "auto: picked m/old"],
    );

    let second = start_router(&["m/new", "m/old"], answer_probe_tasks);
    let sandbox = sandbox.env("CHEAP_EYES_OPENROUTER_URL", &second.url());
    assert_contains_all(&sandbox.run_expecting_success(RUN), &["auto -> m/old"]);

    let third = start_router(&["m/new"], answer_probe_tasks);
    let sandbox = sandbox.env("CHEAP_EYES_OPENROUTER_URL", &third.url());
    assert_contains_all(&sandbox.run_expecting_success(RUN), &["auto -> m/new", "picked m/new in place of m/old"]);

    std::fs::write(sandbox.get_state_directory().join("auto.json"), "{\"day\": ").unwrap();
    assert_contains_all(&sandbox.run_expecting_success(RUN), &["auto: picked m/new;"]);
}

#[test]
fn selects_again_when_pinned_models_have_no_endpoint() {
    let withdrawn = Arc::new(AtomicBool::new(false));
    let is_withdrawn = Arc::clone(&withdrawn);
    let mock =
        start_router(&["m/a", "m/b", "m/c"], move |call| match is_withdrawn.load(SeqCst) && call.model() != "m/c" {
            true => Reply::error(404, "No endpoints"),
            false => answer_probe_tasks(call),
        });
    let sandbox = create_sandbox(&mock);
    sandbox.run_expecting_success(&["models", "--pick"]);
    withdrawn.store(true, SeqCst);
    assert_contains_all(&sandbox.run(RUN).stdout, &["status: failed", "run the job again"]);
    assert_contains_all(&sandbox.run_expecting_success(RUN), &["auto -> m/c"]);
}

#[test]
fn shares_one_selection_between_concurrent_jobs() {
    let mock = start_router(&["m/good"], answer_probe_tasks);
    let sandbox = create_sandbox(&mock);
    let replies: Vec<_> = std::thread::scope(|scope| {
        let jobs: Vec<_> = (0..4).map(|_| scope.spawn(|| sandbox.run_expecting_success(RUN))).collect();
        jobs.into_iter().map(|job| job.join().unwrap()).collect()
    });
    assert_eq!(replies.iter().filter(|reply| reply.contains("auto: picked")).count(), 1);
    assert_eq!(mock.calls().iter().filter(|call| call.get_user_prompt().contains("snapshot aborted")).count(), 1);
}

#[test]
fn skips_models_that_failed_until_pick_is_requested() {
    let mock = start_router(&["m/greedy", "m/gone"], answer_by_model_name);
    let sandbox = create_sandbox(&mock);
    sandbox.run_expecting_failure(RUN);
    assert_contains_all(&sandbox.run_expecting_failure(RUN), &["m/greedy: probe failed on 20", "models --pick"]);
    // A server error is not recorded, so only that model is probed again.
    assert_eq!(mock.calls().iter().filter(|call| call.model() == "m/greedy").count(), 1);
    assert_eq!(mock.calls().iter().filter(|call| call.model() == "m/gone").count(), 2);
    assert_contains_all(&sandbox.run_expecting_failure(&["models", "--pick"]), &["m/greedy: failed at pointing"]);
}
