//! Servers that are killed, crowded, cut off or left without a working state directory.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use eyes_mock::{Mock, Reply};
use serde_json::json;

use crate::basics::LOG;
use crate::pointing::generate_prose;
use crate::support::{Sandbox, assert_contains_all, parse_job_id, wait_until};

pub fn read_total_cost_usd(sandbox: &Sandbox) -> f64 {
    let stats = sandbox.run_expecting_success(&["stats"]);
    stats.lines().find_map(|line| line.strip_prefix("in all: ")?.rsplit('$').next()?.parse().ok()).expect(&stats)
}

fn build_background_request(task: &str) -> serde_json::Value {
    json!({"task": task, "files": ["a.log"], "async": true})
}

#[test]
fn polls_and_cancels_background_job_from_another_process() {
    let mock = Mock::start_openrouter(|_| Reply::hang());
    let sandbox = Sandbox::with_model(&mock);
    let mut session = sandbox.write("a.log", LOG).start_server();
    assert_contains_all(
        &session.try_call_tool("eyes_run", json!({"task": "x", "files": ["nope.log"], "async": true})).unwrap_err(),
        &["nope.log"],
    );
    let here = session.call("eyes_run", build_background_request("one"));
    let there = session.call("eyes_run", build_background_request("two"));
    wait_until(|| mock.calls().len() == 2);
    assert_contains_all(&sandbox.run_expecting_success(&["result", parse_job_id(&there)]), &["status: running"]);
    assert_contains_all(
        &session.call("eyes_result", json!({"id": parse_job_id(&here), "cancel": true})),
        &["status: cancelled", "5 unread"],
    );
    sandbox.run(&["result", parse_job_id(&there), "--cancel"]);
    wait_until(|| sandbox.run_and_parse_json(&["result", parse_job_id(&there)])["status"] == "cancelled");
}

#[test]
fn cancels_calls_and_records_cost_when_stdin_closes() {
    let mock = Mock::start_openrouter(|_| Reply::hang());
    let sandbox = Sandbox::with_model(&mock);
    let mut session = sandbox.write("a.log", LOG).start_server();
    let started = session.call("eyes_run", build_background_request("one"));
    session.send_request("tools/call", json!({"name": "eyes_run", "arguments": {"task": "two", "files": ["a.log"]}}));
    wait_until(|| mock.calls().len() == 2);
    drop(session.child.stdin.take());
    assert!(session.child.wait().unwrap().success());
    assert!(read_total_cost_usd(&sandbox) > 0.0 && mock.calls().len() == 2);
    assert_eq!(sandbox.run_and_parse_json(&["result", parse_job_id(&started)])["status"], "interrupted");
}

#[test]
fn shares_running_call_with_retried_request() {
    let release = Arc::new(AtomicBool::new(false));
    let released = release.clone();
    let mock = Mock::start_openrouter(move |_| {
        wait_until(|| released.load(Ordering::SeqCst));
        Reply::text("L3")
    });
    let sandbox = Sandbox::with_model(&mock);
    let mut first = sandbox.write("a.log", LOG).start_server();
    let mut second = sandbox.start_server();
    let ids = [
        first.call("eyes_run", build_background_request("errors")),
        second.call("eyes_run", build_background_request("errors")),
    ];
    let job =
        json!({"name": "eyes_run", "arguments": {"task": "errors", "files": ["a.log"]}, "_meta": {"progressToken": 1}});
    first.send_request("tools/call", job);
    assert_eq!(first.read_message()["method"], "notifications/progress");
    release.store(true, Ordering::SeqCst);
    for id in &ids {
        wait_until(|| sandbox.run(&["result", parse_job_id(id)]).stdout.contains("L3| 2027"));
    }
    assert_eq!(mock.calls().len(), 1);
}

#[test]
#[ignore = "needs 45 seconds"]
fn detaches_slow_job_and_returns_its_id() {
    let mock = Mock::start_openrouter(|_| Reply::text("L3").with_delay(Duration::from_secs(47)));
    let sandbox = Sandbox::with_model(&mock);
    let mut session = sandbox.write("a.log", LOG).start_server();
    let reply = session.call("eyes_run", json!({"task": "errors", "files": ["a.log"]}));
    assert_contains_all(&reply, &["status: running", "0 of 1 model calls"]);
    assert_contains_all(
        &session.call("eyes_result", json!({"id": parse_job_id(&reply)})),
        &["status: done", "L3| 2027"],
    );
}

#[test]
fn shares_budget_between_eight_servers() {
    let mock = Mock::start_openrouter(|_| Reply::text("L3").without_usage());
    let sandbox = Sandbox::with_model(&mock).with_config(json!({"daily_budget_usd": 0.1}));
    sandbox.write("a.log", LOG);
    std::thread::scope(|scope| {
        for server in 0..8 {
            let mut session = sandbox.start_server();
            scope.spawn(move || {
                for job in 0..25 {
                    let reply = session.try_call_tool(
                        "eyes_run",
                        json!({"task": format!("errors {server} {job:02}"), "files": ["a.log"]}),
                    );
                    let reply = reply
                        .inspect_err(|refusal| assert_contains_all(refusal, &["daily budget"]))
                        .unwrap_or_else(|refusal| refusal);
                    assert!(!reply.contains("not_stored"), "{reply}");
                }
            });
        }
    });
    let (usd, calls) = (read_total_cost_usd(&sandbox), mock.calls().len());
    assert!(calls < 200 && usd <= 0.1 && usd + usd / calls as f64 > 0.1, "${usd} in {calls} calls");
    assert_contains_all(&sandbox.run_expecting_success(&["stats"]), &["in all: 200 jobs", &format!(" {calls} calls")]);
    assert!(sandbox.get_state_directory().join("results.db-wal").metadata().unwrap().len() < 16 << 20);
}

#[test]
fn preserves_results_and_ledger_across_hundred_kills() {
    let mock = Mock::start_openrouter(|call| {
        Reply::text(call.cite_matching_lines(|line| line.contains("zebra"))).with_delay(Duration::from_millis(4))
    });
    let sandbox = Sandbox::with_model(&mock).with_config(json!({"daily_budget_usd": null}));
    sandbox.write("a.log", generate_prose(300));
    let mut finished = Vec::new();
    let mut cut_short = Vec::new();
    for round in 0..100u64 {
        let mut session = sandbox.start_server();
        if round % 4 == 0 {
            finished.push(session.call("eyes_run", json!({"task": format!("whole {round}"), "files": ["a.log"]})));
        }
        cut_short.push(session.call("eyes_run", build_background_request(&format!("cut {round}"))));
        std::thread::sleep(Duration::from_micros(round * 7919 % 100 * 500));
    }
    let mut session = sandbox.start_server();
    for reply in &finished {
        assert_contains_all(
            &session.call("eyes_result", json!({"id": parse_job_id(reply)})),
            &["status: done", "L300| So"],
        );
    }
    for reply in &cut_short {
        let later = session.call("eyes_result", json!({"id": parse_job_id(reply)}));
        assert!(later.contains("status: interrupted") || later.contains("L300| So"), "{later}");
    }
    let stats = sandbox.run_expecting_success(&["stats"]);
    let booked: usize = stats.rsplit_once(" calls").unwrap().0.rsplit(' ').next().unwrap().parse().unwrap();
    assert!(booked >= mock.calls().len(), "{stats}");
}

#[test]
fn allows_free_jobs_and_rejects_paid_jobs_on_store_failure() {
    let mock = Mock::start_openrouter(|_| Reply::text("L3"));
    let sandbox = Sandbox::with_model(&mock);
    sandbox.write("a.log", LOG).run_expecting_success(&["run", "errors", "a.log"]);
    let before = read_total_cost_usd(&sandbox);
    let damage = |name: &str| {
        ["-wal", "-shm"]
            .map(|side| std::fs::remove_file(sandbox.get_state_directory().join(format!("{name}{side}"))))
            .iter()
            .for_each(|removed| assert!(removed.is_ok()));
        std::fs::write(sandbox.get_state_directory().join(name), "not a database ".repeat(500)).unwrap();
    };
    damage("results.db");
    assert_contains_all(
        &sandbox.run_expecting_success(&["grep", "ERROR", "a.log"]),
        &["L3| 2027", "[not_stored]", "results.db", "move it"],
    );
    std::fs::remove_file(sandbox.get_state_directory().join("results.db")).unwrap();
    assert_eq!(read_total_cost_usd(&sandbox), before);

    damage("ledger.db");
    assert_contains_all(
        &sandbox.run(&["run", "failures", "a.log"]).stdout,
        &["status: failed", "ledger.db", "move it"],
    );
    let state = sandbox.path("a.log/state");
    let sandbox = sandbox.env("CHEAP_EYES_STATE_DIR", state.to_str().unwrap());
    assert_contains_all(
        &sandbox.run_expecting_success(&["grep", "ERROR", "a.log"]),
        &["L3| 2027", "[not_stored]", "state_dir"],
    );
    let paid = sandbox.run(&["run", "failures", "a.log"]);
    assert_contains_all(&(paid.stdout + &paid.stderr), &["state_dir"]);
    assert_eq!(mock.calls().len(), 1);
}
