//! Stored text and results under settings that changed after the job.

use serde_json::json;

use crate::support::{Sandbox, assert_contains_all, parse_job_id};

const PAGE: &str = "<!doctype html><p>hello<p>customer CUST-7777";

#[test]
fn applies_new_mask_pattern_to_stored_results_and_documents() {
    let sandbox = Sandbox::new();
    let reply = sandbox.write("a.html", PAGE).run_expecting_success(&["grep", "customer", "a.html"]);
    assert_contains_all(&reply, &["CUST-7777"]);
    let sandbox = sandbox.with_config(json!({"mask": {"extra_patterns": [r"CUST-\d+"]}}));
    for view in [&[][..], &["--json"], &["--source", "a.html"], &["--select", "L2"]] {
        assert_contains_all(
            &sandbox.run_expecting_success(&[&["result", parse_job_id(&reply)], view].concat()),
            &["customer [token]"],
        );
    }
}

#[test]
fn serves_stored_document_after_deletion_but_not_after_access_denial() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.html", PAGE).write("out/b.html", PAGE);
    let reply = sandbox.run_expecting_success(&["grep", "hello", "in/a.html", "out/b.html"]);
    std::fs::remove_file(sandbox.path("in/a.html")).unwrap();
    let source = |name| json!({"id": parse_job_id(&reply), "source": name});
    let root = sandbox.path("in");
    let sandbox = sandbox.with_config(json!({"read_roots": [root]}));
    let mut session = sandbox.start_server();
    assert_contains_all(&session.call("eyes_result", source("a.html")), &["CUST-7777"]);
    assert_contains_all(
        &session.try_call_tool("eyes_result", source("b.html")).unwrap_err(),
        &["outside the read roots"],
    );
    let sandbox = sandbox.with_config(json!({"deny_globs": ["b.html"]}));
    assert_contains_all(
        &sandbox.run_expecting_failure(&["result", parse_job_id(&reply), "--source", "b.html"]),
        &["deny list"],
    );
}
