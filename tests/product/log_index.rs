//! The stored log index and stored labels: reuse, appends, rewrites, corruption, kills and concurrent servers.

use std::io::Write;
use std::process::Stdio;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::support::{Sandbox, assert_contains_all, extract_line_numbers, parse_job_id, wait_until};

/// About 1.4 MB, which is enough for an index.
const LINE_COUNT: usize = 12_000;

/// Returns lines `range` of a log with tracebacks, ids and passwords.
fn generate_log(range: std::ops::Range<usize>) -> String {
    let lines = range.map(|n| {
        let time = format!("2026-12-05 {:02}:{:02}:{:02}", n / 3600, n / 60 % 60, n % 60);
        match n % 500 {
            497 => format!("{time} ERROR backup {n} failed password=hunter{n}x\n"),
            498 => "    at Backup.run(Backup.java:7)\n".into(),
            _ => format!(
                "{time} INFO served /items/{n} for request {n:08x}-8d1f-4e07-b6d1-4b2ab87e23b4 to 10.0.0.7 in {n} ms\n"
            ),
        }
    });
    lines.collect()
}

fn create_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("app.log", generate_log(0..LINE_COUNT));
    sandbox
}

pub fn append(sandbox: &Sandbox, name: &str, text: &str) {
    let mut file = std::fs::OpenOptions::new().append(true).open(sandbox.path(name)).unwrap();
    file.write_all(text.as_bytes()).unwrap();
}

/// Returns the reply of `outline` without its id, and whether a stored index was resumed.
fn run_outline(sandbox: &Sandbox, arguments: &[&str]) -> (String, bool) {
    let (reply, log) = run_with_debug_log(sandbox, &[&["outline"], arguments].concat());
    (reply.split_once('\n').unwrap().1.to_owned(), log.contains("is_current=true"))
}

/// Returns the reply and the debug log of a command.
fn run_with_debug_log(sandbox: &Sandbox, arguments: &[&str]) -> (String, String) {
    let output = sandbox.create_command(arguments).env("CHEAP_EYES_LOG", "debug").output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{log}");
    (String::from_utf8(output.stdout).unwrap(), log)
}

/// Asserts that `outline` resumes an index if `is_resumed`, and that it gives what it gives with no index.
#[track_caller]
fn assert_outline_matches_uncached(sandbox: &Sandbox, arguments: &[&str], is_resumed: bool) {
    let (reply, was_resumed) = run_outline(sandbox, arguments);
    assert_eq!(was_resumed, is_resumed);
    execute_sql(sandbox, "DELETE FROM entries WHERE key LIKE 'log-index/%' OR key LIKE 'blocks/%'");
    assert_eq!((reply, false), run_outline(sandbox, arguments));
}

fn execute_sql(sandbox: &Sandbox, statement: &str) -> usize {
    Connection::open(sandbox.get_state_directory().join("results.db")).unwrap().execute(statement, []).unwrap()
}

fn list_error_lines(line_count: u64) -> Vec<u64> {
    (1..=line_count).filter(|line| matches!(line % 500, 498 | 499)).collect()
}

fn select_lines(sandbox: &Sandbox, reply: &str, selector: &str) -> Value {
    sandbox.run_and_parse_json(&["result", parse_job_id(reply), "--select", selector])
}

#[test]
fn resumes_index_after_append_including_mid_line() {
    let sandbox = create_sandbox();
    append(&sandbox, "app.log", "2026-12-05 04:00:00 WARN disk is al");
    assert_outline_matches_uncached(&sandbox, &["app.log"], false);
    assert_outline_matches_uncached(&sandbox, &["app.log"], true);
    append(&sandbox, "app.log", &format!("most full\n{}", generate_log(LINE_COUNT..LINE_COUNT + 6000)));
    assert_outline_matches_uncached(&sandbox, &["app.log"], true);
    assert_contains_all(
        &sandbox.run_expecting_success(&["outline", "app.log"]),
        &["G3 x1 WARN disk is almost full\n", "18001 lines"],
    );
}

#[test]
fn keys_index_by_content_instead_of_path_size_or_zone() {
    let sandbox = create_sandbox();
    sandbox.run_expecting_success(&["outline", "app.log"]);
    sandbox.write("copy.log", generate_log(0..LINE_COUNT));
    assert_outline_matches_uncached(&sandbox, &["copy.log"], true);
    assert_outline_matches_uncached(&sandbox, &["app.log", "--tz", "Asia/Tokyo"], false);
    sandbox.run_expecting_success(&["outline", "app.log"]);
    sandbox.write("app.log", generate_log(0..LINE_COUNT).replace("ERROR backup 5997", "FATAL backup 5997"));
    assert_outline_matches_uncached(&sandbox, &["app.log"], false);
    assert_contains_all(&sandbox.run_expecting_success(&["outline", "app.log"]), &["G3 x1 FATAL backup"]);
}

#[test]
fn indexes_compressed_log() {
    let sandbox = Sandbox::new();
    sandbox.write("app.log.1.zst", zstd::encode_all(generate_log(0..LINE_COUNT).as_bytes(), 1).unwrap());
    sandbox.run_expecting_success(&["outline", "app.log.1.zst"]);
    assert_outline_matches_uncached(&sandbox, &["app.log.1.zst"], true);
}

#[test]
fn masks_cached_lines_identically_to_first_read() {
    let sandbox = create_sandbox();
    let uncached = sandbox.run_and_parse_json(&["grep", "ERROR|items/\\d+496 ", "app.log", "--context", "0"]);
    let outline = sandbox.run_expecting_success(&["outline", "app.log"]);
    assert_eq!(
        sandbox.run_and_parse_json(&["grep", "ERROR|items/\\d+496 ", "app.log", "--context", "0"])["lines"],
        uncached["lines"]
    );
    let selected = select_lines(&sandbox, &outline, "G2 before 1");
    assert_eq!(extract_line_numbers(&selected).len(), 72);
    let text = selected.to_string();
    assert!(text.contains("[uuid:") && !text.contains("hunter") && !text.contains("4b2ab87e23b4"), "{text}");
}

#[test]
fn applies_new_mask_pattern_to_indexed_log_and_preserves_labels() {
    let sandbox = create_sandbox();
    let outline = sandbox.run_expecting_success(&["outline", "app.log"]);
    let sandbox = sandbox.with_config(json!({"mask": {"extra_patterns": ["to 10\\.0\\.0\\.\\d+"]}}));
    assert_outline_matches_uncached(&sandbox, &["app.log"], false);
    assert_eq!(extract_line_numbers(&select_lines(&sandbox, &outline, "G2")), list_error_lines(LINE_COUNT as u64));
    for selector in ["G1 last 1", "open G1"] {
        let reply = sandbox.run_expecting_success(&["result", parse_job_id(&outline), "--select", selector]);
        assert!(!reply.contains("10.0.0.7"), "{reply}");
    }
}

#[test]
fn rebuilds_corrupt_or_evicted_entries() {
    let sandbox = create_sandbox();
    let caches = "id IN (SELECT id FROM entries WHERE key NOT LIKE 'job/%')";
    let valid_frame: String =
        zstd::encode_all(&[7; 300][..], 1).unwrap().iter().map(|byte| format!("{byte:02x}")).collect();
    for damage in [
        format!("UPDATE contents SET data = substr(data, 1, length(data) / 2) WHERE {caches}"),
        format!("UPDATE contents SET data = x'{valid_frame}' WHERE {caches}"),
        format!("DELETE FROM entries WHERE {caches}"),
    ] {
        let outline = sandbox.run_expecting_success(&["outline", "app.log"]);
        assert!(execute_sql(&sandbox, &damage) >= 3);
        assert_outline_matches_uncached(&sandbox, &["app.log"], false);
        execute_sql(&sandbox, &damage);
        assert_eq!(extract_line_numbers(&select_lines(&sandbox, &outline, "G2")), list_error_lines(LINE_COUNT as u64));
    }
}

#[test]
fn keeps_store_usable_after_kill_during_indexing() {
    let sandbox = create_sandbox();
    let log_path = sandbox.get_home_directory().join("debug.txt");
    for (round, step) in
        ["opened input", "verified cached blocks", "loaded a log index", "folded logs"].into_iter().enumerate()
    {
        let mut command = sandbox.create_command(&["outline", "app.log"]);
        command.env("CHEAP_EYES_LOG", "debug").stdout(Stdio::null()).stderr(std::fs::File::create(&log_path).unwrap());
        let mut child = command.spawn().unwrap();
        wait_until(|| std::fs::read_to_string(&log_path).unwrap().contains(step));
        child.kill().unwrap();
        child.wait().unwrap();
        let line_count = LINE_COUNT + 3000 * round;
        let outline = sandbox.run_expecting_success(&["outline", "app.log"]);
        assert_eq!(extract_line_numbers(&select_lines(&sandbox, &outline, "G2")), list_error_lines(line_count as u64));
        append(&sandbox, "app.log", &generate_log(line_count..line_count + 3000));
    }
}

#[test]
fn shares_index_of_growing_log_between_eight_servers() {
    let sandbox = create_sandbox();
    let mut sessions: Vec<_> = (0..8).map(|_| sandbox.start_server()).collect();
    for line_count in [LINE_COUNT, LINE_COUNT + 3000] {
        let arguments = json!({"name": "eyes_run", "arguments": {"mode": "outline", "files": ["app.log"]}});
        sessions.iter_mut().for_each(|session| _ = session.send_request("tools/call", arguments.clone()));
        for session in &mut sessions {
            let reply = session.read_message()["result"]["content"][0]["text"].take();
            assert_contains_all(reply.as_str().unwrap(), &[&format!("G2 x{} ERROR backup", line_count / 500)]);
            assert!(!reply.to_string().contains("not_stored"), "{reply}");
        }
        append(&sandbox, "app.log", &generate_log(line_count..line_count + 3000));
    }
    assert_outline_matches_uncached(&sandbox, &["app.log"], true);
}

#[test]
fn completes_job_when_index_write_fails() {
    let sandbox = create_sandbox();
    sandbox.run_expecting_success(&["grep", "ERROR", "app.log"]);
    let trigger = "CREATE TRIGGER full_disk BEFORE INSERT ON entries WHEN new.key NOT LIKE 'job/%' \
        BEGIN SELECT raise(ABORT, 'database or disk is full'); END";
    execute_sql(&sandbox, trigger);
    let outline = sandbox.run_expecting_success(&["outline", "app.log"]);
    assert_eq!(extract_line_numbers(&select_lines(&sandbox, &outline, "G2")), list_error_lines(LINE_COUNT as u64));
    assert_outline_matches_uncached(&sandbox, &["app.log"], false);
}

const NEW_ERROR_LINE: &str = "2026-12-05 09:00:00 ERROR pool exhausted\n";
const FOLDED_EARLIER_LINES: &str = "folded the lines of the earlier job";

#[test]
fn reports_new_templates_only_if_query_mentions_template() {
    let sandbox = create_sandbox();
    let first = sandbox.run_expecting_success(&["query", "select count(*) from records", "app.log"]);
    append(&sandbox, "app.log", &(generate_log(LINE_COUNT..LINE_COUNT + 10) + NEW_ERROR_LINE));
    let run_query = |sql| run_with_debug_log(&sandbox, &["query", sql, "app.log", "--after", parse_job_id(&first)]);

    let (reply, log) = run_query("select count(*) * 1001 from records");
    assert_contains_all(&reply, &["after: new lines in app.log from L12001\n", "11011"]);
    assert!(!reply.contains("new templates") && !log.contains(FOLDED_EARLIER_LINES), "{reply}{log}");

    let (reply, _) = run_query("select template, count(*) from records group by 1");
    assert_contains_all(&reply, &["new templates (1): G2 x1 ERROR pool exhausted\n"]);
}

#[test]
fn folds_earlier_lines_once_from_stored_index() {
    let sandbox = create_sandbox();
    run_outline(&sandbox, &["app.log"]);
    append(&sandbox, "app.log", "2026-12-05 08:00:00 WARN queue is long\n");
    let first = sandbox.run_expecting_success(&["grep", "queue", "app.log"]);
    append(&sandbox, "app.log", &format!("2026-12-05 08:00:01 WARN queue is long\n{NEW_ERROR_LINE}"));
    let arguments = ["grep", "queue", "app.log", "--after", parse_job_id(&first)];
    let expected = ["new templates (1): G2 x1 ERROR pool exhausted\n"];

    let (reply, log) = run_with_debug_log(&sandbox, &arguments);
    assert_contains_all(&reply, &expected);
    assert_contains_all(&log, &["is_current=true", FOLDED_EARLIER_LINES]);

    let (reply, log) = run_with_debug_log(&sandbox, &arguments);
    assert_contains_all(&reply, &expected);
    assert!(!log.contains(FOLDED_EARLIER_LINES), "{log}");
}

#[test]
fn prints_long_line_whole_and_sanitized() {
    let sandbox = Sandbox::new();
    let text = "xé\u{2028}".repeat(30_000);
    sandbox.write("app.log", format!("first\n{text}\nlast\n"));
    let reply = sandbox.run_expecting_success(&["grep", "-C", "1", "xé", "app.log"]);
    assert!(reply.contains(&format!("L1| first\nL2| {}\nL3| last\n", text.replace('\u{2028}', " "))));
}
