//! The built-in reader on prose and code, and the `time` filter.

use serde_json::json;

use crate::basics::LOG;
use crate::support::{Sandbox, assert_contains_all, extract_line_numbers, parse_job_id};

#[test]
fn finds_code_by_split_identifiers() {
    let sandbox = Sandbox::new();
    sandbox.write("src/net.py", "def computeRetryDelay(attempt):\n    return 2 ** attempt\n");
    sandbox.write("src/view.py", "def draw(page):\n    return page.title\n");
    let reply = sandbox.run_expecting_success(&["run", "How long is the delay between retries?", "src"]);
    assert_contains_all(&reply, &["model: builtin", "4 ranked", "net.py:L1| def", "net.py:L2| "]);
    assert!(!reply.contains("view.py"));
    assert_contains_all(
        &sandbox.run_expecting_success(&["run", "zebra", "src"]),
        &["no word of the task occurs", "no lines"],
    );
}

#[test]
fn ranks_passages_and_stops_at_relevance_threshold() {
    let sandbox = Sandbox::new();
    let filler = "Nothing else happened that day.\n".repeat(200);
    sandbox.write("a.md", format!("The pump stalled once.\n{filler}The pump was painted.\n{filler}"));
    sandbox.write("b.md", format!("{filler}The pump stalled because its valve jammed.\n{filler}"));
    let reply =
        sandbox.start_server().call("eyes_run", json!({"task": "pump stalled valve", "files": ["a.md", "b.md"]}));
    assert_contains_all(&reply, &["---\n# b.md\n", "L201| The pump stalled because"]);
    assert!(!reply.contains("painted") && reply.len() < 1200, "{reply}");
}

#[test]
fn selects_next_best_passages() {
    let sandbox = Sandbox::new();
    let sentence = |n: usize| format!("The pump {}.\n", ["ran", "was oiled", "stood still", "hummed", "leaked"][n % 5]);
    let mut session = sandbox.write("diary.md", (0..600).map(sentence).collect::<String>()).start_server();
    let reply = session.call("eyes_run", json!({"task": "pump", "files": ["diary.md"]}));
    let next = reply.lines().find(|line| line.starts_with("next best")).unwrap().rsplit(": ").next().unwrap();
    assert_contains_all(
        &session.call("eyes_result", json!({"id": parse_job_id(&reply), "select": next})),
        &["| The pump"],
    );
}

#[test]
fn truncates_long_line_around_its_match() {
    let sandbox = Sandbox::new();
    let padding = "電車はいつも通りに走ります。".repeat(3000);
    let mut session = sandbox.write("notes.txt", format!("{padding}昨夜は停電でした。{padding}")).start_server();
    let reply = session.call("eyes_run", json!({"task": "停電", "files": ["notes.txt"]}));
    assert_contains_all(&reply, &["昨夜は停電", "[cut from"]);
    assert!(reply.len() < 3000, "{}", reply.len());
}

#[test]
fn filters_by_time_window_and_reports_unparsable_input() {
    let sandbox = Sandbox::new();
    sandbox.write("app.log", format!("{LOG}  at upload.py:7\n")).write("notes.txt", "no timestamps\n");
    let result =
        sandbox.run_and_parse_json(&["grep", ".", ".", "--since", "2027-01-02T07:16Z", "--tz", "Europe/Berlin"]);
    assert_eq!(extract_line_numbers(&result), [4, 5, 6]);
    assert_eq!(result["coverage"]["filtered"], 3);
    assert_contains_all(&result["notes"].to_string(), &["skipped 1", "notes.txt"]);
    assert_contains_all(
        &sandbox.run_expecting_failure(&["grep", ".", "notes.txt", "--since", "2027-01-02"]),
        &["no timestamp"],
    );
    assert_contains_all(
        &sandbox.run_expecting_failure(&["grep", ".", "app.log", "--until", "noon"]),
        &["until", "ISO 8601"],
    );
    sandbox.write("rotated.log", "").write("old-mac.log", LOG.replace('\n', "\r"));
    let with_empty =
        sandbox.run_and_parse_json(&["grep", "ERROR", "rotated.log", "app.log", "--since", "2027-01-02", "-C", "0"]);
    assert_eq!(extract_line_numbers(&with_empty), [3, 5]);
    assert_eq!(
        extract_line_numbers(&sandbox.run_and_parse_json(&[
            "grep",
            "ERROR",
            "old-mac.log",
            "--since",
            "2027-01-02",
            "-C",
            "0"
        ])),
        [3, 5]
    );
    sandbox.write("either.log", "01/02/2027 10:00:00 up\n");
    assert_contains_all(
        &sandbox.run_expecting_failure(&["grep", ".", "either.log", "--since", "2027-01-02"]),
        &["L1", "day/month"],
    );
}

#[test]
fn reports_resolved_window_in_local_zone() {
    let sandbox = Sandbox::new().env("TZ", "Asia/Tokyo");
    sandbox.write("app.log", "2026-03-14T00:30:00Z a\n2026-03-14T01:30:00Z b\n2026-03-14 10:45:00 c\n");
    let result =
        sandbox.run_and_parse_json(&["grep", ".", "app.log", "--since", "2026-03-14 10:00", "--until", "11am"]);
    assert_eq!(extract_line_numbers(&result), [2, 3]);
    assert_eq!(result["notes"][0], "time: 2026-03-14T10:00:00 to 11:00:00 Asia/Tokyo");
}

#[test]
fn reports_and_retains_lines_with_uncertain_time() {
    let sandbox = Sandbox::new();
    sandbox.write("app.log", "2026-03-14 10:00:00 CST a\n2026-03-14 11:00:00 UTC b\n2026-W11-6T12:00:00 c\n");
    let result = sandbox.run_and_parse_json(&["grep", ".", "app.log", "--since", "2026-03-15"]);
    assert_eq!(extract_line_numbers(&result), [1, 3]);
    assert_eq!(result["coverage"]["filtered"], 1);
    assert_contains_all(&result["notes"].to_string(), &["zone CST is ambiguous", "L3", "unknown form"]);
}
