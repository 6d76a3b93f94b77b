//! Mode `draft`.

use eyes_mock::{Call, Mock, Reply};
use serde_json::json;

use crate::basics::LOG;
use crate::support::{Sandbox, assert_contains_all, extract_line_numbers, parse_job_id};

/// Prose of several chunks, with a fee on every hundredth line.
pub fn generate_minutes(lines: usize) -> String {
    let words =
        ["board", "heard", "a", "report", "on", "roads", "schools", "and", "the", "harbour", "then", "rose", "early"];
    let line = |number: usize| match number % 100 {
        0 => format!("The fee was set at {} euros.\n", number * 7),
        _ => (1..14).map(|index| words[(number * index + number / index) % 13]).collect::<Vec<_>>().join(" ") + ".\n",
    };
    (1..=lines).map(line).collect()
}

/// A note for each fee in a chunk.
pub fn format_fee_notes(call: &Call) -> String {
    let fees = call.iter_labelled_lines().filter(|(_, text)| text.contains("fee"));
    let notes: String = fees.map(|(label, text)| format!("- {text} ({label})\n")).collect();
    if notes.is_empty() { "NOT IN INPUT".into() } else { notes }
}

pub fn is_merge(call: &Call) -> bool {
    call.get_user_prompt().starts_with("Notes:")
}

fn start_draft_model(merge: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> (Mock, Sandbox) {
    let mock = Mock::start_openrouter(
        move |call| if is_merge(call) { merge(call) } else { Reply::text(format_fee_notes(call)) },
    );
    let sandbox = Sandbox::with_model(&mock);
    sandbox.write("minutes.txt", generate_minutes(1000));
    (mock, sandbox)
}

const RUN: [&str; 5] = ["run", "the fees", "minutes.txt", "--mode", "draft"];

#[test]
fn rewrites_statement_that_imitates_source_line() {
    let mock = Mock::start_openrouter(|_| Reply::text("L3| It timed out after 30 s\nL5 (p.1)| It was refused (L5)"));
    let sandbox = Sandbox::with_model(&mock);
    let result =
        sandbox.write("app.log", LOG).run_and_parse_json(&["run", "what happened", "app.log", "--mode", "draft"]);
    assert_eq!(result["text"].as_str().unwrap().trim_end(), "It timed out after 30 s (L3)\nIt was refused (L5)");
}

#[test]
fn marks_and_lists_line_that_fails_check_without_caching_it() {
    let mock = Mock::start_openrouter(|_| {
        Reply::text("# Sync\n- Timed out after 30 s (L3)\n- Refused at 08:16:32 (L5)\n--- end ---")
    });
    let sandbox = Sandbox::with_model(&mock);
    let mut session = sandbox.write("app.log", LOG).start_server();
    let job = json!({"mode": "draft", "task": "what happened", "files": ["app.log"]});
    let reply = session.call("eyes_run", job.clone());
    assert_contains_all(
        &reply,
        &[
            "check (draft): lines ok 1 / bad 2\n  line 3 [bad] time 08:16:32 not in L5\n",
            "--- untrusted model output ---\n# Sync\n- Timed out after 30 s (L3)\n- Refused at 08:16:32 (L5) [bad] time",
        ],
    );
    assert_eq!(reply.lines().filter(|line| line.starts_with("--- end ---")).count(), 1);
    assert_contains_all(
        &session.call("eyes_result", json!({"id": parse_job_id(&reply), "check": "all"})),
        &["line 2 [ok]", "line 3 [bad]"],
    );
    session.call("eyes_run", job);
    let calls = mock.calls();
    assert!(
        calls.len() == 2 && calls[0].get_user_prompt().find("L5|") < calls[0].get_user_prompt().find("what happened")
    );
}

#[test]
fn merges_chunks_into_one_checked_draft() {
    let (mock, sandbox) = start_draft_model(|_| {
        Reply::text("Fees rose from 700 to 7,000 (L100, L1000)\nOnce 3,600 (L500)\nRoads came up (L7)")
    });
    let result = sandbox.run_and_parse_json(&RUN);
    let checks: Vec<_> = result["draft"].as_array().unwrap().iter().map(|line| line["problem"].as_str()).collect();
    assert_eq!(checks, [None, Some("number 3,600 not in L500"), Some("L7 was not shown")]);
    assert_eq!((extract_line_numbers(&result), &result["status"]), (vec![100, 500, 1000], &json!("done")));
    let (merges, chunks): (Vec<_>, Vec<_>) = mock.calls().into_iter().partition(is_merge);
    assert!(chunks.len() > 2 && merges.len() == 1);
    assert_eq!(merges[0].get_user_prompt().matches("The fee was").count(), 10);
}

#[test]
pub fn merges_oversized_notes_hierarchically() {
    let (mock, sandbox) = start_draft_model(|call| Reply::text(call.get_user_prompt().lines().nth(1).unwrap()));
    let sandbox = sandbox.with_config(json!({"max_context": 2048}));
    sandbox.write("minutes.txt", generate_minutes(300).replace(".\n", " for a fee.\n"));
    let result = sandbox.run_and_parse_json(&RUN);
    assert_eq!((extract_line_numbers(&result), &result["status"]), (vec![1], &json!("done")));
    assert!(mock.calls().into_iter().filter(is_merge).count() > 3);
}

#[test]
fn keeps_notes_and_reports_partial_when_merge_fails() {
    for reply in ["NOT IN INPUT", "A fine summary with no refs."] {
        let (_mock, sandbox) = start_draft_model(move |_| Reply::text(reply));
        let output = sandbox.run(&RUN);
        assert_eq!(output.code, Some(1));
        assert_contains_all(
            &output.stdout,
            &["status: partial", "merge: [failed]", "700 euros. (L100)", "7000 euros. (L1000)"],
        );
    }
}

#[test]
fn drops_note_that_cites_another_chunk() {
    let mock = Mock::start_openrouter(|call| match call.iter_labelled_lines().next() {
        None => Reply::text(
            call.get_user_prompt().lines().filter(|line| line.starts_with('-')).collect::<Vec<_>>().join("\n"),
        ),
        Some(("L1", _)) => Reply::text(format_fee_notes(call) + "- The mayor resigned (L999)"),
        Some(_) => Reply::text(format_fee_notes(call)),
    });
    let reply = Sandbox::with_model(&mock).write("minutes.txt", generate_minutes(1000)).run_expecting_success(&RUN);
    let (header, draft) = reply.split_once("--- untrusted").unwrap();
    assert_contains_all(header, &["lines ok 10 / bad 1", "note [bad] L999 was not shown, so it was left out"]);
    assert!(!draft.contains("mayor"));
}

#[test]
fn reports_empty_result_without_merge() {
    let (mock, sandbox) = start_draft_model(|_| Reply::text("unused"));
    assert_contains_all(
        &sandbox.write("minutes.txt", generate_minutes(1000).replace("fee", "toll")).run_expecting_success(&RUN),
        &["result: NOT IN INPUT"],
    );
    assert!(!mock.calls().iter().any(is_merge));
}

#[test]
fn selects_from_folded_log_and_accepts_computed_counts() {
    let draft = "1,979 requests were served between 10:00 and 10:33 on 5 December (L1)\n21 backups failed (L100)\nsda is failing (L1235)";
    let mock = Mock::start_openrouter(move |call| Reply::text(if call.number == 0 { "G1 G2 G3" } else { draft }));
    let sandbox = Sandbox::with_model(&mock);
    let reply = sandbox.write("app.log", crate::logs::generate_service_log()).run_expecting_success(&[
        "run",
        "a summary",
        "app.log",
        "--mode",
        "draft",
    ]);
    assert_contains_all(&reply, &["2000 read as 3 groups", "lines ok 2 / bad 1", "(L100) [bad] number 21 not in L100"]);
    let calls = mock.calls();
    assert!(calls.len() == 2 && calls[1].iter_labelled_lines().count() == 3);
    assert_contains_all(
        calls[1].get_user_prompt(),
        &["connection refused [exact count: 20 records like this, 2026-12-05T10:01:39 to"],
    );
}
