//! Mode `triage`, and the questions that keyless `extract` answers with it.

use serde_json::json;

use crate::support::{Sandbox, assert_contains_all, extract_line_numbers, parse_job_id};

const SHOP_LOG: &str = include_str!("../../examples/shop.log");
const DIAGNOSTIC: &str = "cart.c:12:9: error: 'total' undeclared\n   12 |  return total;\n      |         ^~~~~\n";

fn generate_warnings(count: usize) -> String {
    let warning = |index| {
        format!("step{index}.c:3:7: warning: unused variable 'error_{index}'\n    3 |  int x;\n      |      ^\n")
    };
    (0..count).map(warning).collect()
}

fn build_failure_output() -> String {
    format!("{}{DIAGNOSTIC}{}make: *** [cart.o] Error 1\n", generate_warnings(500), generate_warnings(500))
}

fn triage_stdin(sandbox: &Sandbox, input: &str) -> String {
    let output = sandbox.run_with_input(&["triage"], input.as_bytes());
    assert_eq!(output.code, Some(0), "{}", output.stderr);
    output.stdout
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    assert_contains_all(text, parts);
    assert!(parts.iter().map(|part| text.find(part)).is_sorted(), "{parts:?} are out of order in:\n{text}");
}

#[test]
fn extracts_error_from_piped_compiler_output_and_stores_input() {
    let sandbox = Sandbox::new();
    let reply = triage_stdin(&sandbox, &build_failure_output());
    let block =
        "L1501| cart.c:12:9: error: 'total' undeclared\nL1502|    12 |  return total;\nL1503|       |         ^~~~~\n";
    assert_in_order(&reply, &["result: failed", block, "L3004| make: ***", "left out: 1000 warnings"]);
    assert!(reply.len() < 700, "{reply}");
    assert_contains_all(
        &sandbox.run_expecting_success(&["result", parse_job_id(&reply), "--select", "L2998"]),
        &["L2998| step498.c:3:7: warning"],
    );
}

#[test]
fn reports_summary_and_warning_kinds_of_passing_run() {
    let reply = triage_stdin(&Sandbox::new(), &format!("{}12 passed in 0.31s\n", generate_warnings(1000)));
    assert_contains_all(
        &reply,
        &["result: passed", "L3001| 12 passed", "x1000, last at L2998:\nL1| step0.c:3:7: warning"],
    );
    assert!(reply.len() < 400, "{reply}");
}

#[test]
fn returns_last_lines_of_output_without_outcome() {
    assert_contains_all(
        &triage_stdin(&Sandbox::new(), "one\ntwo\n"),
        &["result: no failure found", "L1| one\nL2| two\n"],
    );
    assert_contains_all(&triage_stdin(&Sandbox::new(), ""), &["coverage: 0 lines"]);
}

#[test]
fn treats_stdin_with_html_prefix_as_log() {
    let reply = triage_stdin(&Sandbox::new(), &format!("<!doctype html>\n<html><body>502</body></html>\n{DIAGNOSTIC}"));
    assert_contains_all(&reply, &["L3| cart.c:12:9: error", "L4|    12 |  return total;"]);
}

#[test]
fn strips_prefix_and_escaped_colors_of_gh_run_view() {
    let lines = [
        "##[group]Run make",
        "##[endgroup]",
        "^[[1;91merror^[[0m: no rule for cart.o",
        "##[error]Process completed with exit code 2.",
    ];
    let log: String =
        lines.iter().map(|line| format!("build\tCompile\t2026-03-01T08:00:00.1234567Z {line}\r\n")).collect();
    assert_contains_all(
        &triage_stdin(&Sandbox::new(), &log),
        &["in build\tCompile:\n", "L3| error: no rule for cart.o\n", "L4| ##[error]Process"],
    );
}

#[test]
fn detects_red_text_in_any_escape_notation() {
    let output = |escape: &str| format!("checking headers\n{escape}[31mcart.js has no licence header{escape}[0m\n");
    for escape in ["\x1b", "^[", "#033"] {
        assert_contains_all(
            &triage_stdin(&Sandbox::new(), &output(escape)),
            &["result: failed", "L2| cart.js has no licence header\n"],
        );
    }
    assert_contains_all(
        &triage_stdin(&Sandbox::new(), "cart.js has no licence header\n"),
        &["result: no failure found"],
    );
}

#[test]
fn masks_secret_adjacent_to_color_escape() {
    for escape in ["\x1b", "^[", "#033"] {
        let log =
            format!("ERROR: login refused: pass{escape}[1mword{escape}[0m={escape}[31mTr0ub4{escape}[0mdor-77x\n");
        let sandbox = Sandbox::new();
        sandbox.write("ci.log", &log);
        let piped = triage_stdin(&sandbox, &log);
        let replies = [
            sandbox.run_expecting_success(&["result", parse_job_id(&piped), "--select", "L1"]),
            sandbox.run_expecting_success(&["grep", "login", "ci.log"]),
            piped,
        ];
        for reply in replies {
            assert_contains_all(&reply, &["login refused: password="]);
            assert!(!reply.contains("Tr0ub4") && !reply.contains("dor-77x"), "{reply}");
        }
    }
}

#[test]
fn preserves_quoted_escapes_in_source_files() {
    let sandbox = Sandbox::new();
    sandbox.write("colors.sh", "RED='^[[31m'\n");
    assert_contains_all(&sandbox.run_expecting_success(&["grep", "RED", "colors.sh"]), &["RED='^[[31m'"]);
}

#[test]
fn reports_root_cause_before_consequences_in_service_log() {
    let sandbox = Sandbox::new();
    sandbox.write("shop.log", SHOP_LOG);
    for reply in [
        sandbox.run_expecting_success(&["triage", "shop.log"]),
        sandbox.run_expecting_success(&["run", "why did checkout fail?", "shop.log"]),
    ] {
        let chain = [
            "rolling out shop 4.12.0",
            "never returned to the pool",
            "pool exhausted",
            " x14, ",
            "checkout failed for cart",
            "PoolTimeout: no free",
        ];
        assert_in_order(&reply, &chain);
        assert_eq!(reply.matches("checkout failed for cart").count(), 1);
        assert!(!reply.contains("mailbox full") && !reply.contains("other errors") && reply.len() < 2000, "{reply}");
        let label = reply.lines().find(|line| line.contains(" x14, ")).unwrap().split(' ').next().unwrap();
        assert_contains_all(
            &sandbox.run_expecting_success(&["result", parse_job_id(&reply), "--select", label]),
            &["checkout failed for cart 78507"],
        );
    }
}

#[test]
fn merges_logs_of_multiple_services_into_one_incident() {
    let record = |minute: usize, level: &str, message: &str| {
        json!({"time": format!("2026-03-01T08:{minute:02}:00Z"), "level": level, "msg": message}).to_string() + "\n"
    };
    let api = (0..60).map(|minute| {
        if minute > 40 { record(minute, "error", "order lookup timed out") } else { record(minute, "info", "served") }
    });
    let db = (0..60).map(|minute| {
        if minute == 40 {
            record(minute, "error", "lock on the order table is stuck")
        } else {
            record(minute, "info", "checkpoint")
        }
    });
    let sandbox = Sandbox::new();
    sandbox.write("api.jsonl", api.collect::<String>()).write("db.jsonl", db.collect::<String>());
    assert_in_order(
        &sandbox.run_expecting_success(&["triage", "api.jsonl", "db.jsonl"]),
        &["db.jsonl:L41| ", "x19, ", "api.jsonl:L42| "],
    );
}

#[test]
fn hides_baseline_failures_of_runs_and_services() {
    let sandbox = Sandbox::new();
    let known = "ERROR: cannot reach the cache\n";
    sandbox.write("good.out", known).write("bad.out", format!("{known}{DIAGNOSTIC}"));
    let reply = sandbox.run_expecting_success(&["triage", "bad.out", "--baseline", "good.out"]);
    assert_contains_all(&reply, &["L2| cart.c:12:9", "left out: 1 known failure"]);
    assert!(!reply.contains("cannot reach"), "{reply}");

    sandbox.write("shop.log", SHOP_LOG).write("earlier.log", SHOP_LOG);
    let reply = sandbox.run_expecting_success(&["triage", "shop.log", "--baseline", "earlier.log"]);
    assert_contains_all(&reply, &["result: no failure that the baseline lacks", "known failures"]);
    assert_contains_all(
        &sandbox.run_expecting_failure(&["triage", "bad.out", "--baseline", "absent.out"]),
        &["absent.out"],
    );
}

#[test]
fn reports_only_failed_runs() {
    let sandbox = Sandbox::new();
    sandbox.write("ci/lint.txt", "All checks passed!\n").write("ci/build.txt", build_failure_output());
    let reply = sandbox.start_server().call("eyes_run", json!({"mode": "triage", "files": ["ci"]}));
    assert_contains_all(&reply, &["build.txt\n", "L1501| cart.c:12:9", "1 failure-free file"]);
}

#[test]
fn caps_reply_at_reply_tokens_and_counts_omissions() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "build.out",
        (1..=300).map(|line| format!("cart.c:{line}:1: error: stray character E{line}\n")).collect::<String>(),
    );
    let reply = sandbox.run_expecting_success(&["triage", "build.out", "--reply-tokens", "250"]);
    assert_contains_all(&reply, &["L1| cart.c:1:1: error", "other failures"]);
    assert!(reply.len() < 900, "{reply}");
}

#[test]
fn routes_keyless_failure_query_to_triage() {
    let sandbox = Sandbox::new();
    sandbox.write("output.txt", build_failure_output());
    let expected = extract_line_numbers(&sandbox.run_and_parse_json(&["triage", "output.txt"]));
    for task in
        ["why did the build fail?", "Warum ist der Build fehlgeschlagen?", "Почему упала сборка?", "构建为什么失败？"]
    {
        assert_eq!(extract_line_numbers(&sandbox.run_and_parse_json(&["run", task, "output.txt"])), expected, "{task}");
    }
}

#[test]
fn does_not_triage_prose_or_code_queries() {
    let sandbox = Sandbox::new();
    let filler = "The envoys met again in the spring and talked about the price of grain.\n\n".repeat(40);
    sandbox
        .write("history.txt", format!("The treaty failed because neither side would give up the harbour.\n\n{filler}"));
    sandbox.write("retry.py", "def retry():\n    raise TimeoutError('the upload failed')\n");
    for (task, file, expected) in [
        ("why did the treaty fail?", "history.txt", "harbour"),
        ("why does the upload fail?", "retry.py", "TimeoutError"),
    ] {
        let reply = sandbox.run_expecting_success(&["run", task, file]);
        assert!(reply.contains(expected) && !reply.contains("likeliest"), "{reply}");
    }
}

#[test]
fn detects_failure_after_last_log_record() {
    let records: String = (0..300).map(|index| format!("2026-03-01 08:00:00 INFO copied part {index}\n")).collect();
    let sandbox = Sandbox::new();
    assert_contains_all(&triage_stdin(&sandbox, &records), &["result: no failure found", "L300| "]);
    let reply = triage_stdin(&sandbox, &format!("{records}cp: cannot stat 'cart': No such file or directory\n"));
    assert_contains_all(&reply, &["result: failed", "L301| cp: cannot stat"]);
    assert_contains_all(
        &triage_stdin(&sandbox, &format!("{records}{DIAGNOSTIC}")),
        &["L301| cart.c:12:9", "L303|       |"],
    );
}

#[test]
fn ranks_passages_when_no_failure_matches_subject() {
    let sandbox = Sandbox::new();
    sandbox.write("shop.log", SHOP_LOG);
    let reply = sandbox.run_expecting_success(&["run", "why did the receipt for order 58231 fail?", "shop.log"]);
    assert!(reply.contains("bounced") && !reply.contains("likeliest cause"), "{reply}");
}

#[test]
fn appends_passages_of_other_files_after_failures() {
    let sandbox = Sandbox::new();
    sandbox.write("shop.log", SHOP_LOG).write("runbook.md", "If checkout fails, restart the export worker.\n");
    let reply = sandbox.run_expecting_success(&["run", "why did checkout fail?", "shop.log", "runbook.md"]);
    assert_in_order(&reply, &["1013 lines: ", "pool exhausted", "runbook.md:L1| If checkout fails"]);
}

#[test]
fn skips_configuration_files_of_directory() {
    let sandbox = Sandbox::new();
    let settings = "# Fails with an error if the value is invalid.\n#on_error = abort\nERROR_LIMIT: 3\n".repeat(50);
    sandbox.write("bundle/server.conf", settings).write("bundle/shop.log", SHOP_LOG);
    let reply = sandbox.run_expecting_success(&["triage", "bundle"]);
    assert_contains_all(&reply, &["1012 ranked, 150 not program output", "connection pool exhausted"]);
    assert!(!reply.contains("server.conf"), "{reply}");
}

#[test]
fn samples_only_files_that_are_not_named() {
    let sandbox = Sandbox::new();
    sandbox.write("build.txt", build_failure_output()).write("bundle/notes.txt", "The build is described here.\n");
    for (paths, sample_count) in [(&["build.txt"][..], 0), (&["build.txt", "bundle"], 1)] {
        let output = sandbox.run(&[&["triage", "--verbose"], paths].concat());
        assert_eq!(output.code, Some(0), "{}", output.stderr);
        assert_eq!(output.stderr.matches("sampled a file").count(), sample_count, "{}", output.stderr);
    }
}

#[test]
fn links_shutdown_and_recovery_of_dependency_to_chained_tracebacks() {
    let traceback =
        "Traceback (most recent call last):\n  File \"/app/cart.py\", line 9, in save\n    cache.push(cart)\n";
    let format_record = |second: usize| match second {
        40..45 => format!(
            "2027-01-05 10:00:{second} ERROR in app: Exception on /cart\n{traceback}ConnectionRefusedError: refused\n\n\
             The above exception was the direct cause of the following exception:\n\n{traceback}CacheError: no cache\n"
        ),
        _ => format!("2027-01-05 10:00:{second} INFO in app: served /cart\n"),
    };
    let sandbox = Sandbox::new();
    sandbox.write("logs/app.log", (35..59).map(format_record).collect::<String>()).write(
        "logs/cache.log",
        "2027-01-05 10:00:01 INFO cache loaded\n2027-01-05 10:00:40.3 INFO user requested shutdown\n\
         2027-01-05 10:00:45 INFO ready to accept connections\n",
    );
    let reply = sandbox.run_expecting_success(&["triage", "logs"]);
    assert_contains_all(&reply, &["x5, last at", "CacheError: no cache", "requested shutdown", "ready to accept"]);
}
