//! Logs over time: `after`, `sort`, `baseline` in an outline, the histogram, and the note on a file that has grown.

use serde_json::json;

use crate::log_index::append;
use crate::support::{Sandbox, assert_contains_all, extract_line_numbers, parse_job_id};

/// Returns one line for each second in `seconds`.
fn generate_lines(seconds: impl Iterator<Item = usize>, message: &str) -> String {
    seconds
        .map(|n| format!("2026-12-05 {:02}:{:02}:{:02} {message} {n}\n", 10 + n / 3600, n / 60 % 60, n % 60))
        .collect()
}

fn create_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("app.log", generate_lines(0..100, "INFO served request"));
    sandbox
}

fn run_incremental_outline(sandbox: &Sandbox, earlier: &str, files: &[&str]) -> String {
    sandbox.run_expecting_success(&[&["outline", "--after", parse_job_id(earlier)], files].concat())
}

#[test]
fn reads_only_appended_lines_and_reports_new_templates() {
    let sandbox = create_sandbox();
    let first = sandbox.run_expecting_success(&["outline", "app.log"]);
    append(&sandbox, "app.log", &generate_lines(100..103, "ERROR pool exhausted"));
    let second = run_incremental_outline(&sandbox, &first, &["app.log"]);
    assert_contains_all(
        &second,
        &["after: new lines in app.log from L101\n", "100 filtered", "\nnew: G1 x3 ERROR pool exhausted"],
    );
    assert_eq!(
        extract_line_numbers(&sandbox.run_and_parse_json(&["result", parse_job_id(&second), "--select", "G1"])),
        [101, 102, 103]
    );

    append(
        &sandbox,
        "app.log",
        &(generate_lines(103..105, "INFO served request") + &generate_lines(105..106, "ERROR pool exhausted")),
    );
    let third = run_incremental_outline(&sandbox, &second, &["app.log"]);
    assert_contains_all(&third, &["of which 0 new", "\nG1 x2 INFO served request", "\nG2 x1 ERROR pool exhausted"]);
    assert_contains_all(
        &run_incremental_outline(&sandbox, &third, &["app.log"]),
        &["after: no new lines", "106 filtered"],
    );
}

#[test]
fn supports_after_option_in_grep_and_rereads_incomplete_line() {
    let sandbox = create_sandbox();
    append(&sandbox, "app.log", "2026-12-05 11:00:00 ERROR disk");
    let first = sandbox.run_expecting_success(&["grep", "ERROR", "app.log"]);
    append(&sandbox, "app.log", " sda is failing\n2026-12-05 11:00:01 INFO served request 7\n");
    let second = sandbox.run_expecting_success(&["grep", "ERROR", "app.log", "--after", parse_job_id(&first)]);
    assert_contains_all(
        &second,
        &["from L101", "new templates (1): G1 x1 ERROR disk sda is failing\n", "L101| ", "L102| "],
    );
    assert!(!second.contains("L100| "), "{second}");
}

#[test]
fn follows_rotation_to_unlisted_files() {
    let sandbox = create_sandbox();
    let first = sandbox.run_expecting_success(&["outline", "app.log"]);
    let rotated = generate_lines(0..100, "INFO served request") + &generate_lines(100..102, "WARN queue is long");
    sandbox.write("app.log.2.zst", zstd::encode_all(rotated.as_bytes(), 1).unwrap());
    sandbox.write("app.log.1", generate_lines(200..204, "ERROR pool exhausted"));
    sandbox.write("app-error.log", generate_lines(0..9, "FATAL unrelated"));
    sandbox.write("app.log", generate_lines(300..305, "INFO served request"));
    for files in [&["app.log"][..], &["app.log*"]] {
        let reply = run_incremental_outline(&sandbox, &first, files);
        assert_contains_all(
            &reply,
            &["rotated: app.log is now app.log.2.zst, read from L101", " x2 WARN", " x4 ERROR", " x5 INFO"],
        );
        assert!(!reply.contains("replaced") && !reply.contains("unrelated"), "{reply}");
    }
}

#[test]
fn reports_file_replaced_by_longer_file_with_same_prefix() {
    let sandbox = Sandbox::new();
    let text = generate_lines(0..30_000, "INFO served request");
    sandbox.write("app.log", &text);
    let first = sandbox.run_expecting_success(&["outline", "app.log"]);
    append(&sandbox, "app.log", &generate_lines(0..2, "WARN queue is long"));
    assert_contains_all(&run_incremental_outline(&sandbox, &first, &["app.log"]), &["from L30001", "new: G1 x2 WARN"]);
    sandbox.write("app.log", text.replace("served request 15000", "denied request 15000") + "more\n");
    assert_contains_all(
        &run_incremental_outline(&sandbox, &first, &["app.log"]),
        &["replaced or truncated", " 0 filtered", "denied"],
    );
    assert_contains_all(
        &sandbox.run_expecting_failure(&["outline", "app.log", "--after", "2026-01-01_000000-grep-000000"]),
        &["2026-01-01"],
    );
}

#[test]
fn compares_piped_text_with_previous_input() {
    let sandbox = Sandbox::new();
    let first = sandbox.run_with_input(&["grep", "served", "-"], generate_lines(0..5, "INFO served").as_bytes()).stdout;
    let arguments = ["grep", "served", "-", "--after", parse_job_id(&first)];
    let second = sandbox.run_with_input(&arguments, generate_lines(0..6, "INFO served").as_bytes()).stdout;
    assert_contains_all(&second, &["from L6", "5 filtered"]);
    assert_contains_all(
        &sandbox.run_with_input(&arguments, generate_lines(1..7, "INFO served").as_bytes()).stdout,
        &["replaced"],
    );
}

#[test]
fn reports_appended_or_modified_file_in_result() {
    let sandbox = create_sandbox();
    let outline = sandbox.run_expecting_success(&["outline", "app.log"]);
    assert!(!sandbox.run_expecting_success(&["result", parse_job_id(&outline)]).contains("since this result"));
    append(&sandbox, "app.log", "more\n");
    assert_contains_all(
        &sandbox.run_expecting_success(&["result", parse_job_id(&outline)]),
        &["app.log has grown since"],
    );
    assert_contains_all(
        &sandbox.run_expecting_success(&["result", parse_job_id(&outline), "--select", "G1 last 1"]),
        &["app.log has grown since", "L100| "],
    );
    sandbox.write("app.log", "other\n");
    assert_contains_all(
        &sandbox.run_expecting_success(&["result", parse_job_id(&outline)]),
        &["app.log has changed since"],
    );
}

#[test]
fn sorts_records_across_formats_and_zones() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "api.log",
        "2026-12-05T10:00:01Z ERROR first\n2026-12-05T10:00:04Z ERROR fourth\n    at Api.call(Api.java:1)\n",
    );
    let events = [(3, "third"), (2, "second"), (5, "fifth")];
    let events = events
        .map(|(second, name)| format!("{{\"time\":\"2026-12-05T19:00:0{second}+09:00\",\"msg\":\"ERROR {name}\"}}\n"));
    sandbox.write("db.jsonl", events.concat());
    sandbox.write("notes.md", "An ERROR with no time\n");
    let expected =
        ["api.log:L1", "db.jsonl:L2", "db.jsonl:L1", "api.log:L2", "api.log:L3", "db.jsonl:L3", "notes.md:L1"];
    let files = ["notes.md", "db.jsonl", "api.log"];
    let mut session = sandbox.start_server();
    let grep =
        session.call("eyes_run", json!({"mode": "grep", "grep": {"pattern": "ERROR"}, "files": files, "sort": "time"}));
    let outline = session.call("eyes_run", json!({"mode": "outline", "files": files}));
    let selected =
        session.call("eyes_result", json!({"id": parse_job_id(&outline), "select": "has \"ERROR\"", "sort": "time"}));
    for reply in [grep, selected] {
        let labels: Vec<&str> = reply.lines().filter_map(|line| Some(line.split_once("| ")?.0)).collect();
        assert_eq!(labels, expected, "{reply}");
        assert_contains_all(&reply, &["lines with no time come last, in notes.md"]);
    }
}

#[test]
fn lists_only_differences_from_baseline() {
    let sandbox = Sandbox::new();
    let steady = ["INFO served request", "INFO cache hit for key", "DEBUG queue depth is"]
        .map(|text| generate_lines(0..300, text))
        .concat();
    sandbox.write(
        "good.log",
        [&*steady, &generate_lines(0..5, "WARN retry number"), &generate_lines(0..2, "INFO backup done")].concat(),
    );
    sandbox.write(
        "bad.log",
        [&*steady, &generate_lines(0..200, "WARN retry number"), &generate_lines(0..3, "ERROR pool exhausted")]
            .concat(),
    );
    let reply = sandbox.run_expecting_success(&["outline", "bad.log", "--baseline", "good.log"]);
    assert_contains_all(
        &reply,
        &[
            "groups: 1 new, 1 at another rate, 1 gone, 3 as in the baseline",
            "\nnew: G5 x3 ERROR pool exhausted *\nup 40x: G4 x200 (was x5) WARN retry number *\ngone: x2 INFO backup done *\n--- end",
        ],
    );
    assert_eq!(
        extract_line_numbers(&sandbox.run_and_parse_json(&["result", parse_job_id(&reply), "--select", "G5"])),
        [1101, 1102, 1103]
    );
    sandbox.write("notes.md", "# Notes\n");
    assert_contains_all(
        &sandbox.run_expecting_failure(&["outline", "bad.log", "--baseline", "notes.md"]),
        &["`baseline` names no log"],
    );
}

#[test]
fn reports_time_of_error_spike() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "app.log",
        generate_lines((0..3600).step_by(10), "INFO served") + &generate_lines(1500..1560, "ERROR timeout"),
    );
    assert_contains_all(
        &sandbox.run_expecting_success(&["outline", "app.log", "--tz", "Asia/Kolkata"]),
        &[
            "records per 5m from 2026-12-05T10:00: 30 30 30 30 30 90 30 ",
            "\nerrors: 0 0 0 0 0 60 0 0 0 0 0 0 (peak 10:25)\n",
        ],
    );
}

#[test]
fn lists_groups_first_in_outline_of_many_logs() {
    let sandbox = Sandbox::new();
    for number in 0..68 {
        let message = if number % 2 == 0 { "ERROR pool exhausted" } else { "INFO served" };
        sandbox.write(&format!("logs/{number}.log"), generate_lines(number..number + 1, message));
    }
    let mut session = sandbox.start_server();
    let reply = session.call("eyes_run", json!({"mode": "outline", "files": ["logs"], "grep": {"pattern": "ERROR"}}));
    assert_contains_all(
        &reply,
        &["# 34 logs, listed last", "# 34 other files: all lines filtered\nG1 x34 ERROR pool exhausted *\n--- end"],
    );
    assert!(reply.len() < 1000, "{reply}");
    assert_contains_all(
        &session.call("eyes_result", json!({"id": parse_job_id(&reply), "offset": 5})),
        &["66.log: log, "],
    );
}

#[test]
fn preserves_line_order_in_folded_selection() {
    let sandbox = Sandbox::new();
    let messages =
        ["INFO alpha started", "INFO beta waiting", "INFO alpha started", "INFO gamma read", "INFO beta waiting"];
    let start: String = messages.iter().map(|message| generate_lines(0..1, message)).collect();
    sandbox
        .write("app.log", start + &generate_lines(1..900, "INFO served") + &generate_lines(900..901, "FATAL crashed"));
    let mut session = sandbox.start_server();
    let outline = session.call("eyes_run", json!({"mode": "outline", "files": ["app.log"]}));
    let reply = session.call("eyes_result", json!({"id": parse_job_id(&outline), "select": "G5 before 1000"}));
    let labels: Vec<&str> = reply.lines().filter_map(|line| Some(line.split_once("| ")?.0)).collect();
    assert_eq!(labels, ["L1", "L2", "L3", "L4", "L5", "L6", "L905"], "{reply}");
}
