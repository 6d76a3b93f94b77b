//! Answers that a JSON Schema constrains, the conditions resolved from a task, and the suggestions beside the picks.

use eyes_mock::{Call, Flavor, MODEL, Mock, Model, Reply, Setup};
use serde_json::{Value, json};

use crate::basics::LOG;
use crate::logs::{RARE_LINE, generate_service_log, list_failure_lines};
use crate::support::{Sandbox, assert_contains_all, extract_line_numbers, parse_job_id};

/// Starts a model that gives `answers` in order, and a sandbox with three logs.
///
/// The answer `{"accept": TEXT}` stands for the verdict `yes` on the groups that contain TEXT, and `no` on the others.
fn start_json_model(answers: Value) -> (Mock, Sandbox) {
    let mock = Mock::start_openrouter(move |call| {
        let Some(part) = answers[call.number]["accept"].as_str() else {
            return Reply::text(answers[call.number].to_string());
        };
        let verdicts =
            call.iter_labelled_lines().map(|(label, text)| (label, if text.contains(part) { "yes" } else { "no" }));
        Reply::text(verdicts.collect::<Value>().to_string())
    });
    let sandbox = Sandbox::with_model(&mock);
    sandbox.write("app.log", generate_service_log()).write("small.log", LOG).write("api.log", generate_api_log());
    (mock, sandbox)
}

/// Returns 1,200 records of three kinds, one a second from 10:00:00. Their durations are bare seconds.
fn generate_api_log() -> String {
    let lines = (0..1200).map(|index| {
        let message = match index % 3 {
            0 => format!(
                "INFO served client=10.0.0.{} status={} elapsed={}.5",
                index % 20,
                200 + index % 4 * 101,
                index % 10
            ),
            1 => format!("WARN login rejected client=10.0.0.{}", index % 20),
            _ => format!("INFO backup took {} ms", index * 10),
        };
        format!("2026-12-05 10:{:02}:{:02} {message}\n", index / 60, index % 60)
    });
    lines.collect()
}

/// Returns the numbers of the lines of the API log whose index satisfies `predicate`.
fn list_api_lines(predicate: impl Fn(u64) -> bool) -> Vec<u64> {
    (0..1200).filter(|index| predicate(*index)).map(|index| index + 1).collect()
}

fn get_choices(call: &Call) -> &Value {
    &call.get_schema().unwrap()["properties"]["P1"]["enum"]
}

#[test]
fn constrains_line_labels_to_those_shown() {
    let answer = json!({"lines": ["L5", "L5"], "ranges": [{"first": "L2", "last": "L3"}], "nothing": false});
    let (mock, sandbox) = start_json_model(json!([answer]));
    let result = sandbox.run_and_parse_json(&["run", "errors", "small.log#L2-L5"]);
    assert_eq!(
        (extract_line_numbers(&result), &result["check"]["summary"]),
        (vec![2, 3, 5], &json!("refs ok 2 / bad 0"))
    );
    assert_eq!(mock.calls()[0].get_schema().unwrap()["$defs"]["label"]["enum"], json!(["L2", "L3", "L4", "L5"]));
}

#[test]
fn requires_nothing_flag_for_empty_selection() {
    let (mock, sandbox) = start_json_model(json!([{"lines": [], "nothing": false}, {"lines": [], "nothing": true}]));
    assert_contains_all(&sandbox.run_expecting_success(&["run", "penguins", "small.log"]), &["result: NOT IN INPUT"]);
    assert_contains_all(mock.calls()[1].get_user_prompt(), &["could not be used"]);
}

#[test]
fn constrains_groups_fields_and_operators() {
    let filter = json!({"groups": ["G1"], "conditions": [{"field": "in", "operator": ">=", "value": "1.997 s"}]});
    let (mock, sandbox) =
        start_json_model(json!([{"groups": ["G3"], "filters": [filter], "open": [], "nothing": false}]));
    let result = sandbox.run_and_parse_json(&["run", "the disk, and the slowest requests", "app.log"]);
    assert_eq!(extract_line_numbers(&result), [RARE_LINE, 1998, 1999]);
    let calls = mock.calls();
    let schema = calls[0].get_schema().unwrap();
    let condition = &schema["properties"]["filters"]["items"]["properties"]["conditions"]["items"]["properties"];
    assert_eq!(schema["$defs"]["label"]["enum"], json!(["G1", "G2", "G3"]));
    assert_eq!(condition["operator"]["enum"], json!(["=", "!=", "<", "<=", ">", ">=", "has", "lacks"]));
    assert_contains_all(&condition["field"]["enum"].to_string(), &[r#"["record","time","#, r#""in""#]);
    assert_contains_all(calls[0].get_user_prompt(), &["Fields: ", "in (seconds)"]);
}

#[test]
fn ignores_wildcard_filter_combined_with_selected_groups() {
    let filter = json!({"groups": [], "conditions": [{"field": "client", "operator": "=", "value": "*"}]});
    let (_mock, sandbox) = start_json_model(json!([{"groups": ["G2"], "filters": [filter]}, {"filters": [filter]}]));
    let result = sandbox.run_and_parse_json(&["run", "failed logins", "api.log"]);
    assert_eq!(extract_line_numbers(&result), list_api_lines(|index| index % 3 == 1));
    let result = sandbox.run_and_parse_json(&["run", "records that name a client", "api.log"]);
    assert_eq!(extract_line_numbers(&result), list_api_lines(|index| index % 3 != 2));
}

#[test]
fn offers_slots_of_opened_group_as_fields() {
    let filter = json!({"groups": [], "conditions": [{"field": "$3", "operator": ">", "value": "1997"}]});
    let (mock, sandbox) = start_json_model(json!([{"groups": ["G3"], "open": ["G1"]}, {"filters": [filter]}]));
    assert_eq!(
        extract_line_numbers(&sandbox.run_and_parse_json(&["run", "the disk, and the slowest request", "app.log"])),
        [RARE_LINE, 1999]
    );
    assert_contains_all(&mock.calls()[1].get_schema().unwrap().to_string(), &[r#""$3""#]);
}

#[test]
fn selects_only_first_line_of_multiline_records() {
    let record =
        "2026-12-05 10:00:00 ERROR job failed\n\tat app.Job.run(Job.java:7)\n\tat app.Main.main(Main.java:3)\n";
    let (mock, sandbox) = start_json_model(json!([{"groups": ["G1"], "first_line_only": true}]));
    let result = sandbox.write("trace.log", record.repeat(400)).run_and_parse_json(&[
        "run",
        "errors, only their headlines",
        "trace.log",
    ]);
    assert_eq!(extract_line_numbers(&result), (1..1200).step_by(3).collect::<Vec<_>>());
    assert_contains_all(&mock.calls()[0].get_schema().unwrap().to_string(), &["first_line_only"]);
}

#[test]
fn restricts_groups_to_confirmed_address_and_time_window() {
    let (mock, sandbox) = start_json_model(json!([
        {"P1": "has \"10.0.0.1\"", "P2": "time >= 10:05 and time < 10:10"},
        {"accept": "login"},
    ]));
    let result = sandbox.run_and_parse_json(&["run", "failed logins from 10.0.0.1 between 10:05 and 10:10", "api.log"]);
    assert_eq!(extract_line_numbers(&result), list_api_lines(|index| index % 60 == 1 && (300..600).contains(&index)));
    let calls = mock.calls();
    assert_eq!(get_choices(&calls[0]), &json!(["has \"10.0.0.1\"", "none"]));
    assert_eq!(calls[1].iter_labelled_lines().count(), 2);
    assert!(calls[1].get_user_prompt().ends_with("Task: failed logins from * *"), "{}", calls[1].get_user_prompt());
    assert_contains_all(
        &result["notes"].to_string(),
        &["is met by 10 records", "not picked by the model", " x5 INFO served"],
    );
}

#[test]
fn resolves_comparison_on_fields_with_and_without_unit() {
    let union = "(took > 8.9s or elapsed > 8.9)";
    let (mock, sandbox) = start_json_model(json!([{"P1": union}, {"accept": "served"}]));
    let result = sandbox.run_and_parse_json(&["run", "requests that took more than 8.9 seconds", "api.log"]);
    assert_eq!(
        get_choices(&mock.calls()[0]),
        &json!([union, "took > 8.9s", "elapsed > 8.9", "elapsed > 8900", "none"])
    );
    assert_eq!(extract_line_numbers(&result), list_api_lines(|index| index % 30 == 9));
}

#[test]
fn resolves_comparison_on_duration_in_clock_format() {
    let (mock, sandbox) = start_json_model(json!([{"P1": "lasted > 10min"}, {"accept": "session"}]));
    let lines = (0..1500).map(|index| {
        format!("2026-12-05 10:00:00 INFO session {index} opened at 11:{:02} lasted {:02}:30\n", index % 60, index % 12)
    });
    sandbox.write("sessions.log", lines.collect::<String>());
    let result = sandbox.run_and_parse_json(&["run", "sessions longer than 10 minutes", "sessions.log"]);
    assert_eq!(get_choices(&mock.calls()[0]), &json!(["lasted > 10min", "none"]));
    assert_eq!(extract_line_numbers(&result), (1..=1500).filter(|line| (line - 1) % 12 >= 10).collect::<Vec<_>>());
}

#[test]
fn resolves_code_to_field_that_equals_it() {
    let (mock, sandbox) = start_json_model(json!([{"P1": "status = 503"}, {"accept": "served"}]));
    let result = sandbox.run_and_parse_json(&["run", "responses with 503", "api.log"]);
    assert_eq!(get_choices(&mock.calls()[0]), &json!(["status = 503", "none"]));
    assert_eq!(extract_line_numbers(&result), list_api_lines(|index| index % 12 == 3));
}

#[test]
fn skips_verdict_request_if_conditions_express_whole_task() {
    let (mock, sandbox) = start_json_model(json!([{"P1": "has \"10.0.0.1\"", "P2": "time >= 10:05 and time < 10:10"}]));
    let result =
        sandbox.run_and_parse_json(&["run", "everything about host 10.0.0.1 between 10:05 and 10:10", "api.log"]);
    let expected = list_api_lines(|index| index % 20 == 1 && index % 3 != 2 && (300..600).contains(&index));
    assert_eq!(extract_line_numbers(&result), expected);
    let [call] = &mock.calls()[..] else { panic!("only the conditions need confirmation") };
    assert_contains_all(call.get_user_prompt(), &["P2 \"between 10:05 and 10:10\""]);
    assert!(!result["notes"].to_string().contains("not picked"), "{}", result["notes"]);
}

#[test]
fn shows_example_that_matches_each_alternative_condition() {
    let (mock, sandbox) = start_json_model(json!([{"P1": "took > 2s"}, {"accept": "upload"}]));
    let lines = (0..1500).map(|index| match index % 10 {
        0 => format!("2026-12-05 10:00:00 INFO upload took {} ms\n", index * 2),
        1 => format!("2026-12-05 10:00:00 INFO next poll scheduled for {index} seconds\n"),
        _ => format!("2026-12-05 10:00:00 DEBUG cache lookup took {} ms\n", index % 7),
    });
    let result = sandbox.write("mixed.log", lines.collect::<String>()).run_and_parse_json(&[
        "run",
        "transfers over 2 s",
        "mixed.log",
    ]);
    assert_contains_all(
        mock.calls()[0].get_user_prompt(),
        &["`took > 2s`: met by 49 records, such as: INFO upload took"],
    );
    assert_eq!(extract_line_numbers(&result), (1011..1500).step_by(10).collect::<Vec<_>>());
}

#[test]
fn reads_few_records_of_opened_group_in_scope_line_by_line() {
    let answers = json!([{"P1": "time >= 10:05:00 and time < 10:05:06"}, {"G1": "open", "G2": "no", "G3": "no", "G4": "open"}, {"lines": ["L304"]}]);
    let (mock, sandbox) = start_json_model(answers);
    let result = sandbox.run_and_parse_json(&["run", "server errors from 10:05:00 to 10:05:06", "api.log"]);
    assert_eq!(mock.calls()[2].iter_labelled_lines().map(|(label, _)| label).collect::<Vec<_>>(), ["L301", "L304"]);
    assert_eq!(extract_line_numbers(&result), [304]);
}

#[test]
fn counts_records_in_scope_beyond_suggested_groups() {
    let (_mock, sandbox) = start_json_model(json!([{"P1": "has \"job_7\""}, {"accept": "started"}]));
    let events = ["started", "paused by operator", "moved to another queue", "failed", "was sent a signal", "exited"];
    let lines =
        (0..1260).map(|index| format!("2026-12-05 10:00:00 INFO job_{} {}\n", 1 + index % 7, events[index % 6]));
    let reply = sandbox.write("jobs.log", lines.collect::<String>()).run_expecting_success(&[
        "run",
        "launches of job_7",
        "jobs.log",
    ]);
    assert_contains_all(&reply, &["is met by 180 records", "\n  and 60 records of other groups; without LABELS"]);
}

#[test]
fn lists_every_group_if_no_condition_is_confirmed() {
    for first_answer in [json!({"P1": "none"}), json!({"P1": "has \"invented\""}), json!("I am not sure.")] {
        let (mock, sandbox) = start_json_model(json!([first_answer, {"groups": ["G2", "G3"]}]));
        assert_eq!(
            extract_line_numbers(&sandbox.run_and_parse_json(&[
                "run",
                "failures after the visit of 10.0.0.1",
                "app.log"
            ])),
            list_failure_lines()
        );
        assert_eq!(mock.calls()[1].iter_labelled_lines().count(), 3);
    }
}

#[test]
fn offers_conditions_of_union_task_in_first_round() {
    let filter = json!({"groups": [], "conditions": ["in > 1997ms"]});
    let (mock, sandbox) = start_json_model(json!([{"groups": ["G3"], "filters": [filter]}]));
    let result = sandbox.run_and_parse_json(&["run", "the disk, and requests over 1997 ms", "app.log"]);
    assert_eq!(extract_line_numbers(&result), [RARE_LINE, 1999]);
    assert_contains_all(&mock.calls()[0].get_schema().unwrap().to_string(), &[r#""enum":["in > 1997ms"]"#]);
}

#[test]
fn reports_absent_address_after_one_request() {
    let (mock, sandbox) = start_json_model(json!([{"P1": "has \"10.9.9.9\""}]));
    let reply = sandbox.run_expecting_success(&["run", "rejected logins from 10.9.9.9", "api.log"]);
    assert_contains_all(
        &reply,
        &["`has \"10.9.9.9\"` is met by 0 records", "  G2 x400 WARN login rejected", "result: NOT IN INPUT"],
    );
    assert_eq!(mock.calls().len(), 1);
}

#[test]
fn suggests_highly_ranked_unselected_groups() {
    let (_mock, sandbox) = start_json_model(json!([{"groups": ["G3"]}, {"nothing": true}]));
    let reply = sandbox.run_expecting_success(&["run", "failed backups and disks", "app.log"]);
    assert_contains_all(&reply, &["not picked by the model", "\n  G2 x20 ERROR backup"]);
    assert!(!reply.contains("  G3 x1"), "{reply}");
    assert_eq!(
        extract_line_numbers(&sandbox.run_and_parse_json(&["result", parse_job_id(&reply), "--select", "G2"])).len(),
        20
    );
    assert_contains_all(
        &sandbox.run_expecting_success(&["run", "refused connections", "app.log"]),
        &["\n  G2 x20 ", "result: NOT IN INPUT"],
    );
}

#[test]
fn suggests_highly_ranked_unselected_passages() {
    let (_mock, sandbox) = start_json_model(json!([{"nothing": true}, {"lines": ["L100"]}]));
    let mut text = crate::pointing::generate_prose(99);
    text += "The warranty lasts for two years.\n";
    sandbox.write("terms.txt", text);
    let reply = sandbox.run_expecting_success(&["run", "How long is the warranty?", "terms.txt"]);
    assert_contains_all(&reply, &["not picked by the model", "L100 ", "The warranty lasts", "result: NOT IN INPUT"]);
    assert!(!sandbox.run_expecting_success(&["run", "warranty", "terms.txt"]).contains("not picked"));
}

#[test]
fn rejects_every_instruction_line_as_answer() {
    for model in [Model::new(MODEL), Model::new(MODEL).without_structured_output()] {
        for file in ["small.log", "app.log"] {
            // A model that copies the line of its instructions whose index is in the task.
            let mock = Setup::new(Flavor::OpenRouter).with_models([model.clone()]).start(|call| {
                let index = call.get_user_prompt().split_once("Task: copy ").unwrap().1[..1].parse().unwrap();
                Reply::text(call.get_system_prompt().lines().nth(index).unwrap_or("done"))
            });
            let sandbox = Sandbox::with_model(&mock);
            sandbox.write("app.log", generate_service_log()).write("small.log", LOG);
            for index in 0..9 {
                let result = sandbox.run_and_parse_json(&["run", &format!("copy {index}"), file]);
                assert_eq!(result["status"], "failed", "line {index} of {}", mock.calls()[0].get_system_prompt());
            }
        }
    }
}
