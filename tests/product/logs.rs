//! Folded logs: the keyless menu, `select` and `outline`.

use eyes_mock::{Mock, Reply};
use serde_json::{Value, json};

use crate::support::{Sandbox, assert_contains_all, extract_line_numbers, parse_job_id};

pub const LINES: usize = 2000;
pub const RARE_LINE: u64 = 1235;

/// Requests that take longer and longer, a failed backup every hundred lines, and one failing disk.
pub fn generate_service_log() -> String {
    let line = |n: usize| {
        let message = match n {
            _ if n as u64 + 1 == RARE_LINE => "FATAL disk sda is failing".into(),
            _ if n % 100 == 99 => format!("ERROR backup {n} failed: connection refused"),
            _ => format!("INFO served /items/{n} to 10.0.0.{} in {n} ms", n % 50),
        };
        format!("2026-12-05 10:{:02}:{:02} {message}\n", n / 60, n % 60)
    };
    (0..LINES).map(line).collect()
}

/// A different word for each number.
pub fn generate_word(n: usize) -> String {
    format!("z{n:04}").chars().map(|c| c.to_digit(10).map_or(c, |digit| char::from(b'k' + digit as u8))).collect()
}

/// This many kinds of record, each `repeats` times.
pub fn generate_varied_log(kinds: usize, repeats: usize) -> String {
    let words = |kind: usize| (0..6).map(|index| generate_word(kind * 6 + index)).collect::<Vec<_>>().join(" ");
    (0..kinds * repeats).map(|n| format!("2026-12-05 10:00:00 INFO {} took {n} ms\n", words(n % kinds))).collect()
}

/// A model that gives these answers in turn, and a sandbox with the service log.
pub fn start_scripted_mock(answers: &'static [&'static str]) -> (Mock, Sandbox) {
    let mock = Mock::start_openrouter(|call| Reply::text(answers[call.number]));
    let sandbox = Sandbox::with_model(&mock);
    sandbox.write("app.log", generate_service_log());
    (mock, sandbox)
}

fn create_keyless_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("app.log", generate_service_log());
    sandbox
}

pub fn list_failure_lines() -> Vec<u64> {
    let mut lines: Vec<u64> = (1..=20).map(|n| n * 100).chain([RARE_LINE]).collect();
    lines.sort();
    lines
}

#[test]
fn shows_each_group_once_and_paginates_remainder() {
    let (_mock, sandbox) = start_scripted_mock(&["G1-G3"]);
    let mut session = sandbox.start_server();
    let reply = session.call("eyes_run", json!({"task": "everything", "files": ["app.log"]}));
    assert_contains_all(
        &reply,
        &["in 0 ms\n  G1 x1979 until 10:33:18\n", "  G2 x20 until 10:33:19\n", "L1235| ", "all 2000 lines"],
    );
    assert!(reply.len() < 1200, "{reply}");
    assert_contains_all(
        &session.call("eyes_result", json!({"id": parse_job_id(&reply), "offset": 1999})),
        &["L1999| ", "L2000| "],
    );
}

#[test]
fn retains_rare_error_when_groups_exceed_reply_limit() {
    let sandbox = Sandbox::new();
    sandbox.write("many.log", generate_varied_log(600, 3) + "2026-12-05 11:00:00 FATAL out of memory\n");
    let mut session = sandbox.start_server();
    let outline = session.call("eyes_run", json!({"mode": "outline", "files": ["many.log"]}));
    assert_contains_all(&outline, &["G601 x1 FATAL out of memory", "next offset: ", "open G4"]);
    let reply = session.call("eyes_result", json!({"id": parse_job_id(&outline), "select": "G1-G601"}));
    assert_contains_all(&reply, &["L1801| 2026-12-05 11:00:00 FATAL", "(omitted "]);
    assert!(outline.len() <= 16_000 && reply.len() <= 16_000);
}

#[test]
fn selects_exact_lines_from_keyless_menu() {
    let sandbox = create_keyless_sandbox();
    let triage = sandbox.run_expecting_success(&["run", "why did the backups fail?", "app.log"]);
    assert_contains_all(&triage, &["(masked) ---\nG2 x20", "other errors:\nG3 x1"]);
    let menu = sandbox.run_expecting_success(&["run", "list the backups", "app.log"]);
    assert_contains_all(
        &menu,
        &[
            "2000 ranked",
            "(masked) ---\nG2 x20 ERROR backup",
            "\nL100| ",
            "G1 x1979 INFO served",
            "--- end ---\nselect: ",
        ],
    );
    let opened = sandbox.run_expecting_success(&["result", parse_job_id(&menu), "--select", "open G2"]);
    assert_contains_all(&opened, &["$1: 99 to 1999"]);
    assert_eq!(
        extract_line_numbers(&sandbox.run_and_parse_json(&[
            "result",
            parse_job_id(&opened),
            "--select",
            "G2; where level = fatal"
        ])),
        list_failure_lines()
    );
    assert_contains_all(
        &sandbox.run_expecting_failure(&["result", parse_job_id(&menu), "--select", "G4"]),
        &["the groups are G1-G3"],
    );
    assert_contains_all(
        &sandbox.run_expecting_failure(&["result", parse_job_id(&menu), "--select", "G1 wher x > 1"]),
        &["at `wher x > 1`"],
    );
}

#[test]
fn ranks_log_named_in_task_first_and_uses_file_names_in_errors() {
    let sandbox = create_keyless_sandbox();
    sandbox.write("auth.log", "2026-12-05 10:00:00 ERROR login failed\n".repeat(500));
    let menu = sandbox.run_expecting_success(&["run", "every line of app about failing", "auth.log", "app.log"]);
    assert_contains_all(
        &menu,
        &["(masked) ---\nG", "refused (2026-12-05T10:01:39 to 10:33:19)\n", "# app.log\nG2 ", ".log:L3-L6 |"],
    );
    assert!(menu.find("FATAL disk") < menu.find("login failed"), "{menu}");
    let refusal = |selector| sandbox.run_expecting_failure(&["result", parse_job_id(&menu), "--select", selector]);
    assert_contains_all(&refusal("L9-L20"), &["one of the job's files", ".log:L3-L6 |"]);
    assert_contains_all(&refusal("G1 newest ones only"), &["at `newest ones only`"]);
}

#[test]
fn selects_original_lines_after_append_and_fails_after_rewrite() {
    let sandbox = create_keyless_sandbox();
    let outline = sandbox.run_expecting_success(&["outline", "app.log"]);
    sandbox.write("app.log", generate_service_log().repeat(2));
    assert_eq!(
        extract_line_numbers(&sandbox.run_and_parse_json(&["result", parse_job_id(&outline), "--select", "G2 G3"])),
        list_failure_lines()
    );
    sandbox.write("app.log", generate_service_log().replace("ERROR", "NOTED"));
    assert_contains_all(
        &sandbox.run_expecting_failure(&["result", parse_job_id(&outline), "--select", "G2"]),
        &["changed"],
    );
}

#[test]
fn matches_id_by_tag_and_selects_from_prose() {
    let sandbox = Sandbox::new();
    let id = ["96abccce", "8d1f", "4e07", "b6d1", "4b2ab87e23b4"].join("-");
    sandbox.write("notes.md", format!("# Title\nfirst\n```\n# no heading\n```\n## Machines\nvm={id}\nlast\n"));
    let outline = sandbox.run_expecting_success(&["outline", "notes.md"]);
    assert_contains_all(
        &outline,
        &["# notes.md: text, ", "8 lines\nL1| # Title\n  L6| ## Machines\n--- end ---", "a model job: about "],
    );
    for selector in [format!("L2; has \"{id}\" after 1"), format!("L2 L8\nwhere vm = {id}"), "L2 L7-L99".into()] {
        assert_eq!(
            extract_line_numbers(&sandbox.run_and_parse_json(&[
                "result",
                parse_job_id(&outline),
                "--select",
                &selector
            ])),
            [2, 7, 8],
            "{selector}"
        );
    }
}

#[test]
fn assigns_every_line_of_rotated_files_to_one_group() {
    let sandbox = create_keyless_sandbox();
    sandbox.write("app.log.1", generate_service_log());
    let outline = sandbox.run_and_parse_json(&["outline", "app.log", "app.log.1"]);
    assert_contains_all(
        outline["text"].as_str().unwrap(),
        &["# app.log: log, ", "2000 lines, 2026-12-05T10:00:00 to 10:33:19"],
    );
    let files = |group: &Value| group["lines"].as_array().unwrap().clone();
    let ranges = outline["groups"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(files)
        .flat_map(|file| file["ranges"].as_array().unwrap().clone());
    assert_eq!(ranges.map(|range| range[1].as_u64().unwrap() + 1 - range[0].as_u64().unwrap()).sum::<u64>(), 4000);
    let disk = &outline["groups"][2];
    assert_eq!(
        (&disk["label"], &disk["count"], &disk["lines"][1]["ranges"]),
        (&json!("G3"), &json!(2), &json!([[1235, 1235]]))
    );
    assert_eq!(sandbox.run_and_parse_json(&["result", outline["id"].as_str().unwrap()])["groups"], outline["groups"]);
}

#[test]
fn uses_labels_and_zone_of_filtered_job() {
    let sandbox = create_keyless_sandbox();
    let mut session = sandbox.start_server();
    let time = json!({"since": "2026-12-05T10:20:34", "tz": "Asia/Tokyo"});
    let outline = session.call("eyes_run", json!({"mode": "outline", "files": ["app.log"], "time": time}));
    assert_contains_all(&outline, &["G1 x1 FATAL"]);
    let reply = session
        .call("eyes_result", json!({"id": parse_job_id(&outline), "select": "G3 where time < 2026-12-05T01:22Z"}));
    assert_contains_all(&reply, &["is met by 1 records", "L1300| "]);
}
