//! A model reading line by line: its check, its failures, and what it is sent.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use eyes_mock::{Mock, Reply};
use serde_json::json;

use crate::basics::LOG;
use crate::support::{Sandbox, assert_contains_all, extract_line_numbers, parse_job_id};

/// Prose, which is never folded: several chunks of it, with `zebra` on every hundredth line.
pub fn generate_prose(lines: usize) -> String {
    let words = [
        "river", "the", "quiet", "under", "morning", "carried", "stones", "a", "village", "slowly", "bridge", "and",
        "old",
    ];
    let mut seed = 7usize;
    let mut word = || {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        words[(seed >> 33) % words.len()]
    };
    (1..=lines)
        .map(|n| {
            format!("So {} {}.\n", [(); 14].map(|()| word()).join(" "), if n % 100 == 0 { "zebra" } else { "too" })
        })
        .collect()
}

fn run_with_answer(answer: &'static str) -> String {
    let mock = Mock::start_openrouter(move |_| Reply::text(answer));
    Sandbox::with_model(&mock).write("a.log", LOG).run(&["run", "errors", "a.log"]).stdout
}

#[test]
fn flags_and_omits_mismatched_quote() {
    let reply = run_with_answer(
        "L2| 2027-01-02 08:14:01 INFO [sync] upload started\nL3| 2027-01-02  08:14:09 ERROR [sync] upload failed: timeout after 30 s\n\
         L4| 2027-01-02 08:16:00 INFO [sync] retry 2/3 ok\nL5| 2027-01-02 08:16:31 ERROR…\nL99",
    );
    assert_contains_all(
        &reply,
        &[
            "refs ok 1 / ok~ 1 / partial 1 / bad 2",
            "L4 [bad] text differs",
            "L99 [bad]",
            "\nL5| ",
            "connection refused",
        ],
    );
    assert!(!reply.contains("2/3") && !reply.contains("L4|"), "{reply}");
}

#[test]
fn reports_no_match_only_for_explicit_negative_answer() {
    assert_contains_all(&run_with_answer("NOT IN INPUT"), &["5 read", "result: NOT IN INPUT"]);
    let irrelevant = run_with_answer("I am a helpful assistant.");
    assert_contains_all(&irrelevant, &["status: failed", "5 unread", "L1-L5 [unread]"]);
    assert!(!irrelevant.contains("result: NOT IN INPUT"));
    assert_contains_all(&run_with_answer("Sure! The lines are:\n```\nL3, L5\n```"), &["refs ok 2", "\nL3| ", "\nL5| "]);
}

#[test]
fn ignores_negative_marker_inside_sentence() {
    for no in ["**Answer:** not in input.", "I checked L1-L5. NOT IN INPUT", "NOT IN INPUT (lines L1-L5 are routine)"] {
        assert_contains_all(&run_with_answer(no), &["result: NOT IN INPUT"]);
    }
    for prose in ["The upload failed; the cause is not in input.", "It failed twice. The rest: NOT IN INPUT"] {
        assert_contains_all(&run_with_answer(prose), &["5 unread"]);
    }
}

#[test]
fn parses_label_variants_of_small_models() {
    for answer in [
        "L3 | L5",
        "| L3 | upload failed |\n| L5 | refused |",
        "L3, 5",
        "L3: a timeout\nL5: refused",
        "L3 L5\nNote: L1 and L2 are not relevant.",
        "L1 maybe L2</think>Lines 3 and 5",
        "- **L3|** 2027-01-02 08:14:09 ERROR [sync] upload failed: timeout after 30 s\n- **L5**",
    ] {
        assert_contains_all(&run_with_answer(answer), &["refs ok 2 / bad 0", "\nL3| ", "\nL5| "]);
    }
    let off_by_one = run_with_answer("L4: 2027-01-02 08:14:09 ERROR [sync] upload failed: timeout after 30 s");
    assert_contains_all(&off_by_one, &["L4 [bad] the quote is L3", "no line passed the check"]);
}

#[test]
fn keeps_other_lines_when_one_chunk_fails() {
    let mock = Mock::start_openrouter(|call| match call.iter_labelled_lines().any(|(label, _)| label == "L1000") {
        true => Reply::error(503, "no provider"),
        false => Reply::text(call.cite_matching_lines(|line| line.contains("zebra"))),
    });
    let sandbox = Sandbox::with_model(&mock);
    let result = sandbox.write("a.txt", generate_prose(3000)).run_and_parse_json(&["run", "animals", "a.txt"]);
    let found = extract_line_numbers(&result);
    let coverage = &result["coverage"];
    assert!(result["status"] == "partial" && found.len() >= 25 && !found.contains(&1000), "{result}");
    assert_eq!(coverage["read"].as_u64().unwrap() + coverage["unread"].as_u64().unwrap(), 3000);
    let again = sandbox.run(&["run", "animals", "a.txt"]);
    assert!(again.code == Some(1) && again.stdout.contains("[unread]") && again.stdout.contains("cached answers"));
}

#[test]
fn splits_chunk_and_bills_truncated_answer_once() {
    let mock = Mock::start_openrouter(|call| {
        let answer = Reply::text(call.cite_matching_lines(|line| line.contains("zebra")));
        if call.iter_labelled_lines().count() > 60 { answer.finish("length") } else { answer }
    });
    let sandbox = Sandbox::with_model(&mock);
    sandbox.write("a.txt", generate_prose(200));
    for _ in 0..2 {
        assert_eq!(extract_line_numbers(&sandbox.run_and_parse_json(&["run", "animals", "a.txt"])), [100, 200]);
        assert_eq!(mock.calls().len(), 7);
    }
}

#[test]
fn answers_and_splits_many_chunks_within_concurrency_limit() {
    static RUNNING_COUNT: AtomicUsize = AtomicUsize::new(0);
    static MAX_RUNNING_COUNT: AtomicUsize = AtomicUsize::new(0);
    let mock = Mock::start_openrouter(|call| {
        MAX_RUNNING_COUNT.fetch_max(RUNNING_COUNT.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::sleep(Duration::from_millis(10));
        RUNNING_COUNT.fetch_sub(1, SeqCst);
        let answer = Reply::text(call.cite_matching_lines(|line| line.contains("zebra")));
        let is_truncated = call.iter_labelled_lines().count() > 100 && call.get_user_prompt().contains("000| ");
        if is_truncated { answer.finish("length") } else { answer }
    });
    let sandbox = Sandbox::with_model(&mock).with_config(json!({"concurrency": 3}));
    let result = sandbox.write("a.txt", generate_prose(10_000)).run_and_parse_json(&["run", "animals", "a.txt"]);
    assert_eq!(extract_line_numbers(&result), (100..=10_000).step_by(100).collect::<Vec<_>>());
    assert!(result["status"] == "done" && mock.calls().len() > 60);
    assert!(MAX_RUNNING_COUNT.load(SeqCst) <= 3);
}

#[test]
fn splits_oversized_line_and_displays_matching_part() {
    let mock = Mock::start_openrouter(|call| Reply::text(call.cite_matching_lines(|line| line.contains("unicorn"))));
    let sandbox = Sandbox::with_model(&mock);
    let half = generate_prose(1500).replace('\n', " ");
    let mut session = sandbox.write("a.txt", format!("title\n{half} unicorn {half}\n")).start_server();
    let reply = session.call("eyes_run", json!({"task": "where is the unicorn?", "files": ["a.txt"]}));
    assert!(mock.calls().len() > 5 && reply.len() <= 16_000);
    assert_contains_all(&reply, &["2 read", "L2| …", " unicorn "]);
}

#[test]
fn prints_exact_requests_in_dry_run_without_sending() {
    let mock = Mock::start_openrouter(|_| Reply::text("L3"));
    let sandbox = Sandbox::with_model(&mock);
    let dry = sandbox.write("a.log", LOG).run_expecting_success(&["run", "errors", "a.log", "--dry-run"]);
    assert!(mock.calls().is_empty());
    sandbox.run_expecting_success(&["run", "errors", "a.log"]);
    assert_contains_all(&dry, &["estimated cost", &mock.calls()[0].body.to_string()]);
    assert_contains_all(&sandbox.run_expecting_success(&["result", parse_job_id(&dry)]), &["\"zdr\":true"]);
}

#[test]
fn rejects_invalid_job_before_any_request() {
    let mock = Mock::start_openrouter(|_| Reply::text("L100"));
    let sandbox = Sandbox::with_model(&mock).with_config(json!({"max_job_bytes": 10_000}));
    sandbox.write("a.log", LOG).write("big.txt", generate_prose(500));
    assert_contains_all(&sandbox.run_expecting_failure(&["run", "errors", "a.log", "missing.log"]), &["missing.log"]);
    assert_contains_all(&sandbox.run_expecting_failure(&["run", "errors", "big.txt"]), &["max_job_bytes"]);
    assert!(mock.calls().is_empty());
    let filtered = sandbox.run_and_parse_json(&["run", "animals", "big.txt", "--grep", "zebra", "-C", "1"]);
    assert_eq!(filtered["coverage"], json!({"total": 500, "read": 14, "filtered": 486, "unread": 0}));
}

#[test]
fn rejects_out_of_bounds_range_before_any_request() {
    let mock = Mock::start_openrouter(|_| Reply::text("NOT IN INPUT"));
    let sandbox = Sandbox::with_model(&mock);
    sandbox.write("a.txt", "one\n").write("b.txt", "two\n");
    assert_contains_all(
        &sandbox.run_expecting_failure(&["run", "numbers", "a.txt", "b.txt#L5"]),
        &["b.txt: the range starts past"],
    );
    assert!(mock.calls().is_empty());
}

#[test]
fn does_not_select_labels_inside_prose() {
    for prose in [
        "The text runs from L1 to L5, and L3 looks like an error.",
        "L1 starts the sync and L3 reports a timeout",
        "I considered L1, L2 and L4 before deciding.",
    ] {
        assert_contains_all(&run_with_answer(prose), &["status: failed", "L1-L5 [unread]"]);
    }
    let mixed = run_with_answer("L3\nYou might also look at L5.");
    assert_contains_all(&mixed, &["refs ok 1 / bad 1", "L5 [bad] only mentioned in a sentence", "\nL3| "]);
    assert!(!mixed.contains("L5| "), "{mixed}");
}
