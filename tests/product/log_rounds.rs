//! The rounds with a model over folded logs, when the model answers with selectors.

use eyes_mock::{Flavor, MODEL, Mock, Model, Reply, Setup};
use serde_json::json;

use crate::logs::{
    LINES, RARE_LINE, generate_service_log, generate_varied_log, generate_word, list_failure_lines, start_scripted_mock,
};
use crate::support::{Sandbox, assert_contains_all, extract_line_numbers};

/// Starts a model without structured output that gives `answers` in order, and a sandbox with the service log.
fn start_text_model(answers: &'static [&'static str]) -> (Mock, Sandbox) {
    let models = [Model::new(MODEL).without_structured_output()];
    let mock = Setup::new(Flavor::OpenRouter).with_models(models).start(|call| Reply::text(answers[call.number]));
    let sandbox = Sandbox::with_model(&mock);
    sandbox.write("app.log", generate_service_log());
    (mock, sandbox)
}

#[test]
fn returns_every_line_of_selected_groups() {
    let (mock, sandbox) = start_scripted_mock(&["G2 G3"]);
    let result = sandbox.run_and_parse_json(&["run", "every error", "app.log"]);
    assert_eq!(extract_line_numbers(&result), list_failure_lines());
    let [call] = &mock.calls()[..] else { panic!("one call was enough") };
    assert_contains_all(
        call.get_user_prompt(),
        &["G2 x20 ERROR backup * failed connection refused\nG3 x1 FATAL disk sda is failing\n"],
    );
    assert!((call.get_system_prompt().len() + call.get_user_prompt().len()) * 40 < generate_service_log().len());
    assert_contains_all(
        &sandbox.run_expecting_success(&["run", "every error", "app.log"]),
        &["2000 lines: 2000 read as 3 groups, 0 filtered, 0 unread"],
    );
    assert_eq!(mock.calls().len(), 1, "the second answer came from the cache");
}

#[test]
fn applies_condition_to_opened_group() {
    let (mock, sandbox) = start_scripted_mock(&["G3\nopen G1", "G1 where $3 >= 1.997s"]);
    assert_eq!(
        extract_line_numbers(&sandbox.run_and_parse_json(&["run", "the disk, and the slowest requests", "app.log"])),
        [RARE_LINE, 1998, 1999]
    );
    assert_contains_all(
        mock.calls()[1].get_user_prompt(),
        &["G1 x1979 INFO served $1 to $2 in $3 ms", "$3: 0 ms to 1998 ms"],
    );
}

#[test]
fn looks_up_address_from_task() {
    let (mock, sandbox) = start_text_model(&["G1 has \"10.0.0.1\""]);
    assert_eq!(
        extract_line_numbers(&sandbox.run_and_parse_json(&["run", "requests from 10.0.0.1.", "app.log"])).len(),
        40
    );
    assert_contains_all(mock.calls()[0].get_user_prompt(), &["has \"10.0.0.1\": G1 x40"]);
}

#[test]
fn retries_invalid_selector_or_empty_condition_once() {
    let (mock, sandbox) = start_scripted_mock(&["G2 where backup", "G2 where backup < 200"]);
    assert_eq!(extract_line_numbers(&sandbox.run_and_parse_json(&["run", "early backups", "app.log"])), [100, 200]);
    assert_contains_all(mock.calls()[1].get_user_prompt(), &["could not be used: in `G2 where backup`"]);

    let (mock, sandbox) = start_scripted_mock(&["G1 where latency > 1997", "G1 where $3 > 1997"]);
    assert_eq!(extract_line_numbers(&sandbox.run_and_parse_json(&["run", "slow requests", "app.log"])), [1999]);
    assert_contains_all(
        mock.calls()[1].get_user_prompt(),
        &["No record meets `G1 where latency > 1997`", "$3: 0 ms to 1998 ms"],
    );
}

#[test]
fn skips_retry_when_condition_matches_other_groups() {
    let (mock, sandbox) = start_scripted_mock(&["G1 has \"refused\"\nG2 has \"refused\""]);
    assert_eq!(extract_line_numbers(&sandbox.run_and_parse_json(&["run", "refusals", "app.log"])).len(), 20);
    assert_eq!(mock.calls().len(), 1);
}

#[test]
fn counts_unparsable_answer_as_unread() {
    let (_mock, sandbox) = start_scripted_mock(&["I like logs.", "G77"]);
    let result = sandbox.run_and_parse_json(&["run", "errors", "app.log"]);
    assert_eq!((&result["status"], &result["coverage"]["unread"]), (&json!("failed"), &json!(LINES)));
}

#[test]
fn counts_condition_on_unknown_field_as_unread() {
    let (mock, sandbox) = start_scripted_mock(&["G3\nG1 where duration > 1900", "G1 where duration > 1900"]);
    let result = sandbox.run_and_parse_json(&["run", "the disk, and slow requests", "app.log"]);
    assert_eq!((&result["status"], &result["coverage"]["unread"]), (&json!("partial"), &json!(1979)));
    assert_contains_all(mock.calls()[1].get_user_prompt(), &["has the field duration"]);

    let (_mock, sandbox) = start_scripted_mock(&["G1\nwhere $3 > 1997"]);
    assert_eq!(extract_line_numbers(&sandbox.run_and_parse_json(&["run", "slow requests", "app.log"])), [1999]);
}

#[test]
fn flags_label_absent_from_prompt_and_selects_no_lines() {
    let (_mock, sandbox) = start_scripted_mock(&["G3 G9 L5"]);
    let reply = sandbox.run_expecting_success(&["run", "the disk", "app.log"]);
    assert_contains_all(&reply, &["refs ok 1 / bad 2", "G9 [bad]", "L5 [bad]", "L1235| "]);
    assert!(!reply.contains("L5| "));
}

#[test]
fn reads_lines_individually_when_group_is_opened_twice() {
    let (_mock, sandbox) = start_scripted_mock(&["open G2", "open G2", "L300"]);
    assert_contains_all(
        &sandbox.run_expecting_success(&["run", "the odd backup", "app.log"]),
        &["20 read, 1980 read as 3 groups", "L300| "],
    );
}

#[test]
fn splits_group_list_and_counts_failed_request_as_unread() {
    let lost = generate_word(6 * 999);
    let expected = generate_word(6 * 7);
    let mock = Mock::start_openrouter(move |call| match call.get_user_prompt().contains(&lost) {
        true => Reply::text(""),
        false => Reply::text(call.cite_matching_lines(|text| text.contains(&expected))),
    });
    let sandbox = Sandbox::with_model(&mock);
    let result = sandbox.write("many.log", generate_varied_log(1000, 4)).run_and_parse_json(&[
        "run",
        "the eighth kind",
        "many.log",
    ]);
    assert_eq!((&result["status"], extract_line_numbers(&result)), (&json!("partial"), vec![8, 1008, 2008, 3008]));
    let calls = mock.calls();
    let shown: std::collections::BTreeSet<&str> =
        calls.iter().flat_map(|call| call.iter_labelled_lines().map(|(label, _)| label)).collect();
    assert!(shown.len() == 1000 && calls.len() > 1);
    let failed = calls.iter().find(|call| call.get_user_prompt().contains(&generate_word(6 * 999))).unwrap();
    assert_eq!(result["coverage"]["unread"], 4 * failed.iter_labelled_lines().count());
}

#[test]
fn folds_logs_but_not_prose_in_one_job() {
    let mock = Mock::start_openrouter(|call| Reply::text(call.cite_matching_lines(|text| text.contains("disk"))));
    let sandbox = Sandbox::with_model(&mock);
    sandbox.write("app.log", generate_service_log()).write("notes.md", "# Runbook\nSwap the disk on Monday.\n");
    let reply = sandbox.run_expecting_success(&["run", "disk trouble", "app.log", "notes.md"]);
    assert_contains_all(&reply, &["2 read, 2000 read as 3 groups", "app.log:L1235| ", "notes.md:L2| Swap"]);
    let menu = sandbox.run_expecting_success(&["run", "disk trouble", "app.log", "notes.md", "--model", "builtin"]);
    assert_contains_all(&menu, &["notes.md:L2| Swap", "G3 x1 FATAL disk sda is failing\napp.log:L1235| "]);
}

#[test]
fn reads_small_log_unfolded_and_sends_nothing_in_dry_run() {
    let (mock, sandbox) = start_scripted_mock(&[]);
    assert_contains_all(
        &sandbox.run_expecting_success(&["run", "errors", "app.log#L1-L50", "--dry-run"]),
        &["L50| 2026"],
    );
    assert_contains_all(
        &sandbox.run_expecting_success(&["run", "errors", "app.log", "--dry-run"]),
        &["dry run: 1 calls", "G3 x1 FATAL"],
    );
    assert!(mock.calls().is_empty());
}

#[test]
fn offers_precomputed_conditions_and_typed_fields_in_text_prompt() {
    let (mock, sandbox) = start_text_model(&["G1 where time >= 10:33 and time < 10:34 and in > 1.997s"]);
    let task = "requests slower than 1.997 s between 10:33 and 10:34";
    assert_eq!(extract_line_numbers(&sandbox.run_and_parse_json(&["run", task, "app.log"])), [1999]);
    let calls = mock.calls();
    assert!(calls[0].get_schema().is_none());
    assert_contains_all(
        calls[0].get_user_prompt(),
        &["in (seconds)", "\nin > 1.997s: 1 records", "\ntime >= 10:33 and time < 10:34: 20 records"],
    );
}

#[test]
fn rejects_group_labels_inside_prose() {
    for prose in [
        &["The errors are in G2, while G1 is routine.", "I would say that G1 and G2 are both interesting."],
        &["G1 is routine and G2 has the errors", "Looking at G1 to G3, several stand out."],
    ] {
        let (mock, sandbox) = start_text_model(prose);
        let result = sandbox.run_and_parse_json(&["run", "errors", "app.log"]);
        assert_eq!((&result["status"], extract_line_numbers(&result)), (&json!("failed"), vec![]));
        assert_contains_all(mock.calls()[1].get_user_prompt(), &["could not be used"]);
    }
}

#[test]
fn reads_failure_blocks_line_by_line_for_root_cause_query() {
    let mock = Mock::start_openrouter(|call| {
        let has_lines = call.iter_labelled_lines().any(|(label, _)| label.starts_with('L'));
        Reply::text(call.cite_matching_lines(|text| has_lines && text.contains("FATAL")))
    });
    let sandbox = Sandbox::with_model(&mock);
    sandbox.write("app.log", generate_service_log());

    let result = sandbox.run_and_parse_json(&["run", "what went wrong?", "app.log"]);

    assert_eq!(extract_line_numbers(&result), [RARE_LINE]);
    assert_eq!(mock.calls().len(), 2, "one request has the failure blocks, and one has the groups");
}
