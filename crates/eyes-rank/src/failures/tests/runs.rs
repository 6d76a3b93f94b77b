//! Steps, repeats, prefixes, baselines and limits.

use eyes_text::{FileId, LineSet, MemoryInput, Selection};

use super::{generate_noise, render_report, scan_output, triage_text};
use crate::failures::{Baseline, Repeats, Subject, TriageOptions, Verdict};

const DIAGNOSTIC: &str = "cart.c:12:9: error: ‘total’ undeclared\n   12 |  return total;\n      |         ^~~~~\n";

fn add_prefix(prefix: &str, text: &str) -> String {
    text.lines().map(|line| format!("{prefix}{line}\n")).collect()
}

#[test]
fn prefers_failed_step_to_errors_in_other_steps() {
    let text = format!(
        "##[group]Run ./prepare.sh\necho 'error: none'\n##[endgroup]\nERROR: no cache entry\n{noise}\
         ##[group]Run ./check.sh\n##[endgroup]\n{noise}the lock file is out of date\n\
         ##[error]Process completed with exit code 1.\nPost job cleanup.\nfatal: no submodule mapping\n{noise}",
        noise = generate_noise(300)
    );
    let report = triage_text(&text);
    assert!(report.passages[0].iter().any(|line| line.number == 607), "{}", render_report(&text, &report));
    assert!(render_report(&text, &report).contains("##[group]Run ./check.sh\n##[error]Process completed"));
}

#[test]
fn strips_prefix_common_to_all_lines() {
    let output = format!("{}{DIAGNOSTIC}make: *** [cart.o] Error 1\n", generate_noise(50));
    let expected = render_report(&output, &triage_text(&output));
    for prefix in [
        "2026-03-01T08:00:00.1234567Z ",
        "build\tRun make\t2026-03-01T08:00:00.1234567Z ",
        "app-1  | ",
        "Mar 01 08:00:00 ",
    ] {
        let text = add_prefix(prefix, &output);
        assert_eq!(render_report(&text, &triage_text(&text)), expected, "{prefix}");
    }
}

#[test]
fn retains_labels_that_distinguish_sources() {
    let text = add_prefix("db-1  | ", &generate_noise(50)) + &add_prefix("app-1 | ", DIAGNOSTIC);
    assert!(render_report(&text, &triage_text(&text)).contains("app-1 | cart.c:12:9: error"));
}

#[test]
fn counts_every_repeated_failure_in_large_input() {
    let attempt = |index| {
        format!("{}ConnectionError: attempt {index} was refused\n    at open (db.js:4:2)\n", generate_noise(98))
    };
    let text = format!("{DIAGNOSTIC}{}", (0..2000).map(attempt).collect::<String>());
    let output = scan_output(&text, 1000, None, &Subject::default());
    assert!(output.lines.len() < 60_000);
    let report = output.triage_failures(&TriageOptions::default());
    let shown = render_report(&text, &report);
    assert!(shown.contains(DIAGNOSTIC) && shown.matches("ConnectionError").count() == 1, "{shown}");
    let repeats: Vec<_> = report.passages.iter().flatten().filter_map(|line| line.repeats).collect();
    assert_eq!(repeats, [Repeats { count: 2000, last_line: 200_002 }]);
}

#[test]
fn counts_every_distinct_failure_in_large_input() {
    let text: String = (1..=150_000).map(|line| format!("cart.c:{line}:1: error: stray character\n")).collect();
    let report = triage_text(&text);
    let shown_count = report.passages.iter().flatten().count() as u64;
    assert!(report.passages.iter().flatten().any(|line| line.number == 1));
    assert_eq!(shown_count + report.omitted.failure_count, 150_000);
}

#[test]
fn builds_report_independently_of_block_boundaries() {
    let text = format!("{}{DIAGNOSTIC}{}", generate_noise(100), generate_noise(100));
    for block_lines in [1, 2, 101] {
        assert_eq!(
            scan_output(&text, block_lines, None, &Subject::default()).triage_failures(&TriageOptions::default()),
            triage_text(&text)
        );
    }
}

#[test]
fn hides_and_counts_baseline_failures() {
    let build_run = |port: u32| format!("{}ERROR: cannot reach the cache on port {port}\n", generate_noise(40));
    let Ok(baseline) =
        Baseline::from_input(&MemoryInput::new([build_run(6379)], 1000), &Selection::from_file(FileId::FIRST));
    let text = format!("ERROR: the schema is newer than the code\n{}", build_run(6380));
    assert!(render_report(&text, &triage_text(&text)).contains("cannot reach the cache"));
    let report =
        scan_output(&text, 1000, Some(&baseline), &Subject::default()).triage_failures(&TriageOptions::default());
    assert_eq!(render_report(&text, &report), "ERROR: the schema is newer than the code\n");
    assert_eq!(report.omitted.known_failure_count, 1);
}

#[test]
fn ranks_task_subject_first() {
    let text = format!(
        "--- FAIL: TestRefund\n    a_test.go:4: got 1\n{}--- FAIL: TestLogin\n    b_test.go:9: got 2\n",
        generate_noise(200)
    );
    for name in ["TestRefund", "TestLogin"] {
        let subject = Subject::new(&format!("why did {name} fail?"), &[""]);
        let report = scan_output(&text, 1000, None, &subject).triage_failures(&TriageOptions::default());
        let shown = render_report(&text, &report);
        assert!(shown.lines().find(|line| line.contains("FAIL")).unwrap().ends_with(name), "{shown}");
    }
}

#[test]
fn scores_red_text_as_failure_signal() {
    let text = format!("{}the licence header is out of date\n", generate_noise(20));
    let mut output = scan_output(&text, 1000, None, &Subject::default());
    assert_eq!(output.triage_failures(&TriageOptions::default()).verdict, Verdict::Unknown);
    output.mark_red_lines(&LineSet::from_range(21, 21));
    assert_eq!(output.triage_failures(&TriageOptions::default()).verdict, Verdict::Failed);
}

#[test]
fn ignores_logged_errors_but_not_failed_commands_before_pass() {
    assert_eq!(triage_text("ERROR: connection refused\n3 passed in 0.1s\n").verdict, Verdict::Passed);
    assert_eq!(triage_text("1 failed, 2 passed in 0.1s\n3 passed in 0.1s\n").verdict, Verdict::Failed);
    assert_eq!(triage_text(&format!("{DIAGNOSTIC}3 passed in 0.1s\n")).verdict, Verdict::Failed);
    assert_eq!(triage_text("3 passed in 0.1s\nERROR: coverage is below 90%\n").verdict, Verdict::Failed);
}

#[test]
fn bounds_report_size_for_degenerate_input() {
    for text in ["", "\n\n", "E\n", "é\n#1\n[\n", "##[error]\n", "travis_time:\n", &"error: ".repeat(100_000)] {
        let report = triage_text(text);
        assert!(render_report(text, &report).len() <= text.len() + 1);
    }
}

#[test]
fn accepts_weak_trailing_signal_only_outside_ci() {
    let output = "copying\nthe cache key is missing\n";
    assert_eq!(triage_text(output).verdict, Verdict::Failed);
    let job = format!("##[group]Run ./copy.sh\n##[endgroup]\n{output}Post job cleanup.\n");
    assert_eq!(triage_text(&job).verdict, Verdict::Unknown);
}
