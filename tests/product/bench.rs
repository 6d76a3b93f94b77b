//! `cheap-eyes bench`.

use eyes_mock::{Mock, Reply};
use serde_json::{Value, json};

use crate::basics::LOG;
use crate::support::{Sandbox, assert_contains_all, get_shared_path};

fn read_report(sandbox: &Sandbox) -> Value {
    serde_json::from_slice(&std::fs::read(sandbox.path("runs.json")).unwrap()).unwrap()
}

fn write_suite(sandbox: &Sandbox, cases: Value) {
    sandbox.write("suite/logs/app.log", LOG).write("suite/suite.json", json!({"cases": cases}).to_string());
}

fn build_error_case(expect: Value) -> Value {
    json!({"id": "errors", "task": "every error", "files": ["logs/app.log"], "expect": expect, "remark": "ignored"})
}

#[test]
fn runs_builtin_suite_without_key() {
    let sandbox = Sandbox::new();
    assert_contains_all(
        &sandbox.run_expecting_success(&["bench", "--out", "runs.json"]),
        &["log-topic", "8 of 8 runs", "schema cases (1)"],
    );
    let report = read_report(&sandbox);
    for kind in ["log-topic", "log-value", "doc-question", "grep"] {
        let summary = report["summary"].as_array().unwrap().iter().find(|summary| summary["kind"] == kind).unwrap();
        assert_eq!(summary["recall"], 1.0, "{summary}");
    }
}

#[test]
fn scores_each_mode_and_bypasses_cache_on_repeat() {
    let mock = Mock::start_openrouter(|call| match call.body.to_string().contains("seconds_waited") {
        true => Reply::text(json!({"seconds_waited": {"value": 30, "ref": "L3", "quote": "after 30 s"}}).to_string()),
        false => Reply::text("L2-L4"),
    });
    let sandbox = Sandbox::with_model(&mock);
    let cases = json!([
        build_error_case(json!({"lines": ["L3", "app.log:L5"], "allowed": ["L4"]})),
        {"id": "s", "mode": "schema", "files": ["logs/app.log"], "schema": {"seconds_waited": "number"},
         "expect": {"seconds_waited": 30}},
        {"id": "g", "mode": "grep", "files": ["logs"], "grep": {"pattern": "ERROR"}, "expect": {"matches": 4}},
    ]);
    write_suite(&sandbox, cases);
    sandbox.run_expecting_success(&["bench", "--suite", "suite", "--repeat", "2", "--out", "runs.json"]);
    let summary = &read_report(&sandbox)["summary"];
    let scores = summary
        .as_array()
        .unwrap()
        .iter()
        .map(|row| json!([row["model"], row["kind"], row["recall"], row["precision"]]));
    let expected = json!([["fast", "extract", 0.5, 0.5], ["fast", "schema", 1.0, 1.0], ["none", "grep", 0.5, 1.0]]);
    assert_eq!(scores.collect::<Value>(), expected);
    assert!(summary[0]["original_tokens_in"].as_f64() > summary[0]["original_tokens_out"].as_f64());
    assert!(summary[0]["cost_usd"].as_f64() > Some(0.0));
    assert_eq!(mock.calls().len(), 4);
}

#[test]
fn never_exceeds_max_usd() {
    let mock = Mock::start_openrouter(|_| Reply::text("L3"));
    let sandbox = Sandbox::with_model(&mock);
    write_suite(&sandbox, json!([build_error_case(json!({"lines": ["L3"]}))]));
    let output =
        sandbox.run(&["bench", "--suite", "suite", "--repeat", "100", "--max-usd", "0.001", "--out", "runs.json"]);
    assert_eq!(output.code, Some(1));
    assert_contains_all(&output.stdout, &["stopped:", "--max-usd"]);
    assert!(read_report(&sandbox)["spent_usd"].as_f64().unwrap() <= 0.001 && mock.calls().len() < 100);
}

#[test]
fn rejects_invalid_suite_or_arguments_before_any_request() {
    let mock = Mock::start_openrouter(|_| Reply::text("L3"));
    let sandbox = Sandbox::with_model(&mock);
    write_suite(
        &sandbox,
        json!([build_error_case(json!({"lines": ["L3"]})), build_error_case(json!({"lines": ["three"]}))]),
    );
    assert_contains_all(
        &sandbox.run_expecting_failure(&["bench", "--suite", "suite"]),
        &["suite.json", "case errors", "`three` is not a ref"],
    );
    assert_contains_all(&sandbox.run_expecting_failure(&["bench", "--models", "fast,fats"]), &["`fats`"]);
    assert_contains_all(&sandbox.run_expecting_failure(&["bench", "--out", "missing/runs.json"]), &["cannot write"]);
    assert!(mock.calls().is_empty());
}

#[test]
#[ignore = "needs ../shared"]
fn finds_evidence_in_four_languages_without_model() {
    let corpus = get_shared_path("corpus/reading");
    let suite: Value = serde_json::from_slice(&std::fs::read(format!("{corpus}/suite.json")).unwrap()).unwrap();
    let in_xquad = |case: &Value| {
        let file = case["files"][0].as_str().filter(|file| file.contains("xquad"))?;
        let files = [format!("{corpus}/{file}")];
        Some(json!({"id": case["id"], "kind": file, "task": case["task"], "files": files, "expect": case["expect"]}))
    };
    let sandbox = Sandbox::new();
    write_suite(&sandbox, suite["cases"].as_array().unwrap().iter().filter_map(in_xquad).collect());
    sandbox.run_expecting_success(&["bench", "--suite", "suite", "--out", "runs.json"]);
    let summary = read_report(&sandbox)["summary"].as_array().unwrap().clone();
    assert_eq!(summary.len(), 4);
    for language in summary {
        assert!(
            language["recall"].as_f64() >= Some(0.95) && language["reply_tokens"].as_f64() <= Some(2000.0),
            "{language}"
        );
    }
}
