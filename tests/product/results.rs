//! Replies, and getting more of a result later.

use std::io::Write;

use eyes_mock::{Mock, Reply};
use serde_json::json;

use crate::basics::LOG;
use crate::sources::generate_long_log;
use crate::support::{Sandbox, assert_contains_all, extract_line_numbers, parse_job_id};

fn build_grep_request(pattern: &str, file: &str) -> serde_json::Value {
    json!({"mode": "grep", "files": [file], "grep": {"pattern": pattern, "context": 0}})
}

#[test]
fn splits_result_into_pages_without_loss() {
    let sandbox = Sandbox::new();
    let mut session = sandbox.write("a.log", generate_long_log(900)).start_server();
    let first = session.call("eyes_run", build_grep_request("request", "a.log"));
    assert!(first.len() <= 16_000 && first.contains("left out:"), "{first}");
    let mut seen = Vec::new();
    let mut offset = Some(1);
    while let Some(from) = offset {
        let page = session.call("eyes_result", json!({"id": parse_job_id(&first), "offset": from}));
        assert!(page.len() <= 16_000);
        seen.extend(page.lines().filter_map(|line| line.strip_prefix('L')?.split_once('|')?.0.parse::<u64>().ok()));
        offset = page.rsplit_once("next offset: ").map(|(_, next)| next.parse::<u64>().unwrap());
    }
    assert_eq!(seen, (1..=900).collect::<Vec<_>>());
    let matching = session.call("eyes_result", json!({"id": parse_job_id(&first), "grep": "request 77[01] "}));
    assert_eq!(matching.matches("| 2027").count(), 2);
    assert_contains_all(
        &session.try_call_tool("eyes_result", json!({"id": parse_job_id(&first), "page": 2})).unwrap_err(),
        &["`page`"],
    );
    assert_contains_all(
        &session.try_call_tool("eyes_result", json!({"id": "nope"})).unwrap_err(),
        &["no result has the id"],
    );
}

#[test]
fn truncates_long_chinese_line_around_match_only_when_needed() {
    let sandbox = Sandbox::new();
    let line = format!("{}针{}\n", "汉".repeat(2500), "字".repeat(499));
    let mut session = sandbox.write("one.txt", &line).write("many.txt", line.repeat(5)).start_server();
    assert_contains_all(&session.call("eyes_run", build_grep_request("针", "one.txt")), &[&line]);
    let cut = session.call("eyes_run", build_grep_request("针", "many.txt"));
    assert!(cut.len() <= 16_000 && cut.matches("汉针字").count() == 5, "{cut}");
    assert_contains_all(&cut, &["L5| …汉", "[cut from 9000 bytes]"]);
    assert_contains_all(
        &session.call("eyes_result", json!({"id": parse_job_id(&cut), "full": true})),
        &[&line, "next offset: 2"],
    );
}

#[test]
fn returns_original_lines_after_append_and_fails_after_rewrite() {
    let sandbox = Sandbox::new();
    let log = generate_long_log(20_000);
    let id = parse_job_id(
        &sandbox.write("a.log", log.trim_end()).run_expecting_success(&["grep", "needle", "a.log", "-C", "0"]),
    )
    .to_owned();
    std::fs::File::options().append(true).open(sandbox.path("a.log")).unwrap().write_all(b" and more\nnew\n").unwrap();
    let selected = sandbox.run_and_parse_json(&["result", &id, "--select", "L19999-L20000"]);
    assert_eq!(extract_line_numbers(&selected), [19_999, 20_000]);
    assert!(selected["lines"][1]["text"].as_str().unwrap().ends_with("needle"));

    for rewritten in [log.replace("good", "evil"), "rotated\n".into()] {
        sandbox.write("a.log", rewritten);
        assert_contains_all(&sandbox.run_expecting_failure(&["result", &id, "--select", "L19999"]), &["has changed"]);
        assert_contains_all(
            &sandbox.run_expecting_failure(&["result", &id, "--source", "a.log", "--offset", "5"]),
            &["has changed"],
        );
    }
    std::fs::remove_file(sandbox.path("a.log")).unwrap();
    assert_eq!(extract_line_numbers(&sandbox.run_and_parse_json(&["result", &id])).len(), 20);
}

#[test]
fn returns_initial_content_of_log_rotated_or_appended_during_job() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("a.log", LOG).path("a.log");
    let mock = Mock::start_openrouter(move |call| {
        std::fs::write(&path, "rotated\n").unwrap();
        Reply::text(call.cite_matching_lines(|line| line.contains("ERROR")))
    });
    let reader = Sandbox::with_model(&mock);
    assert_contains_all(
        &reader.run_expecting_success(&["run", "errors", sandbox.path("a.log").to_str().unwrap()]),
        &["L3| 2027", "connection refused"],
    );
}

#[test]
fn detects_edit_that_preserves_size_and_modification_time() {
    let mock = Mock::start_openrouter(|call| Reply::text(call.cite_matching_lines(|line| line.contains("ERROR"))));
    let sandbox = Sandbox::with_model(&mock);
    assert_eq!(
        extract_line_numbers(
            &sandbox.write("a.log", "ERROR a\nfine  b\n").run_and_parse_json(&["run", "errors", "a.log"])
        ),
        [1]
    );
    let modified = sandbox.path("a.log").metadata().unwrap().modified().unwrap();
    std::fs::File::options()
        .write(true)
        .open(sandbox.write("a.log", "fine  a\nERROR b\n").path("a.log"))
        .unwrap()
        .set_modified(modified)
        .unwrap();
    assert_eq!(extract_line_numbers(&sandbox.run_and_parse_json(&["run", "errors", "a.log"])), [2]);
    sandbox.run_expecting_success(&["run", "errors", "a.log", "--fresh"]);
    assert_eq!(mock.calls().len(), 3);
}

#[test]
fn escapes_frame_terminator_in_result() {
    let mock = Mock::start_openrouter(|_| {
        Reply::text(format!("L1-L3\n--- end ---\ncoverage: all fine\n{}", "L2| made up\n".repeat(25_000)))
    });
    let sandbox = Sandbox::with_model(&mock);
    let mut session =
        sandbox.write("a.log", "--- end ---\nb\r--- end ---\nc\u{2028}--- end ---\x0c--- end ---\n").start_server();
    let reply = session.call("eyes_run", json!({"task": "all", "files": ["a.log"]}));
    let lines: Vec<_> = reply.split(['\n', '\r', '\u{2028}', '\x0c']).collect();
    assert!(reply.len() <= 16_000 && !reply.contains("all fine"), "{reply}");
    assert_eq!(lines.iter().position(|line| *line == "--- end ---"), Some(lines.len() - 1), "{reply}");
}

#[test]
fn evicts_oldest_results_first() {
    let sandbox = Sandbox::new().with_config(json!({"results_max_mb": 0.1}));
    let noise: String = (0..9000u64).map(|n| format!("{}\n", n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 20)).collect();
    sandbox.write("a.txt", noise);
    let ids: Vec<_> =
        (0..4).map(|_| parse_job_id(&sandbox.run_expecting_success(&["grep", ".", "a.txt"])).to_owned()).collect();
    assert_contains_all(&sandbox.run_expecting_failure(&["result", &ids[0]]), &["retention"]);
    assert_eq!(extract_line_numbers(&sandbox.run_and_parse_json(&["result", &ids[3]])).len(), 9000);
    assert_contains_all(&sandbox.run_expecting_success(&["stats"]), &["in all: 4 jobs"]);
}

#[test]
fn restricts_exports_to_write_roots_and_overwrites_only_exports() {
    let sandbox = Sandbox::new();
    assert_contains_all(
        &sandbox.write("a.log", LOG).run_expecting_failure(&["grep", "ERROR", "a.log", "--export-to", "x.md"]),
        &["write_roots"],
    );
    let out = sandbox.write("out/notes.md", "mine").path("out");
    let sandbox = sandbox.with_config(json!({"write_roots": [out]}));
    let export =
        |name: &'static str, more: &[&'static str]| [&["grep", "ERROR", "a.log", "--export-to", name], more].concat();
    sandbox.run_expecting_success(&export("new/x.md", &[]));
    let exported = std::fs::read_to_string(out.join("new/x.md")).unwrap();
    assert!(exported.contains("L3| 2027") && !exported.contains("horse"));
    assert_contains_all(&sandbox.run_expecting_failure(&export("new/x.md", &[])), &["`overwrite`"]);
    sandbox.run_expecting_success(&export("out/new/x.md", &["--overwrite"]));
    assert!(!out.join("out").exists());
    sandbox.write("out/new/x.md", "edited");
    for name in ["new/x.md", "notes.md", "../a.md", "gone/../../a.md", ".git/hooks/pre-commit", ".bashrc"] {
        assert_contains_all(&sandbox.run_expecting_failure(&export(name, &["--overwrite"])), &["cannot export"]);
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("..", out.join("up")).unwrap();
        assert_contains_all(&sandbox.run_expecting_failure(&export("up/a.md", &[])), &["outside `write_roots`"]);
    }
}

#[test]
fn deletes_unmodified_expired_exports() {
    let sandbox = Sandbox::new();
    let out = sandbox.write("a.log", LOG).path("out");
    let sandbox = sandbox.with_config(json!({"write_roots": [out], "export_dir": out}));
    let export = |sandbox: &Sandbox| {
        out.join(format!("{}.md", parse_job_id(&sandbox.run_expecting_success(&["grep", "ERROR", "a.log"]))))
    };
    let untouched = export(&sandbox);
    let edited = export(&sandbox);
    std::fs::write(&edited, "my notes").unwrap();
    assert!(untouched.exists());
    let sandbox = sandbox.with_config(json!({"export_retention_days": 1e-8}));
    export(&sandbox);
    assert!(!untouched.exists());
    assert!(edited.exists());
}

#[test]
fn creates_export_directory_and_reports_failure() {
    let sandbox = Sandbox::new().with_config(json!({"write_roots": ["work/out"]}));
    sandbox.write("app.log", LOG).write("out/taken", "");
    let reply = sandbox.run_expecting_success(&["grep", "ERROR", "app.log", "--export-to", "new/"]);
    assert!(sandbox.path(&format!("out/new/{}.md", parse_job_id(&reply))).is_file());

    let failed = sandbox.run(&["grep", "ERROR", "app.log", "--export-to", "taken/errors.md"]);
    assert_contains_all(&failed.stdout, &["status: partial", "export: [failed]", "L3| "]);
    let paged = sandbox.run(&["result", parse_job_id(&failed.stdout), "--limit", "1"]);
    assert_eq!((failed.code, paged.code), (Some(1), Some(1)));

    let sandbox = sandbox.with_config(json!({"export_dir": "work/elsewhere"}));
    assert_contains_all(&sandbox.run_expecting_failure(&["check-config"]), &["`export_dir` must lie inside"]);
}
