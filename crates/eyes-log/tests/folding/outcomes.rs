use eyes_log::Severity;

use crate::{Log, generate_lines, generate_name};

/// `layout` has `§` for the outcome and `#` for a number. The rare failure must be a group of its own, and
/// the only one above normal severity.
fn check_failure_grouping(layout: &str, usual: &str, failure: &str) {
    let line =
        |n: usize| layout.replace('§', if n == 20 { failure } else { usual }).replace('#', &(1000 + n).to_string());
    let log = Log::new(&generate_lines(40, line));
    let groups = log.folding.groups().iter().map(|group| (group.stats.record_count, group.severity > Severity::Normal));
    assert_eq!(groups.collect::<Vec<_>>(), [(39, false), (1, true)], "{:?}", log.format_compact_lines());
}

#[test]
fn separates_zero_failure_count_from_other_counts() {
    check_failure_grouping("[INFO] Tests run: #, Failures: §, Errors: 0, Skipped: 0", "0", "2");
    check_failure_grouping("[INFO] Tests run: #, Failures: 0, Errors: §, Skipped: 0", "0", "2");
    check_failure_grouping("test result: # passed; § failed; 0 ignored", "0", "31");
    check_failure_grouping("web : ok=# unreachable=0 failed=§ skipped=3", "0", "1");
    check_failure_grouping("copy # finished with § errors", "0", "12");
    check_failure_grouping(r#"{"rows":#,"errors":§}"#, "0", "4");
}

#[test]
fn does_not_treat_unrelated_zero_as_failure_count() {
    for layout in ["backup § failed", "read failed: § bytes left", "error: § rows"] {
        let log = Log::new(&generate_lines(9, |n| layout.replace('§', &n.to_string())));
        assert!(
            matches!(log.folding.groups(), [only] if only.severity == Severity::Error),
            "{:?}",
            log.format_compact_lines()
        );
    }
}

#[test]
fn never_merges_constant_that_contains_failure_word() {
    check_failure_grouping("job #: Main process exited, code=exited, status=§", "0/SUCCESS", "1/FAILURE");
    check_failure_grouping("# 10.0.0.1 § # GET http://a.test/#", "TCP_MISS/200", "TCP_MISS/503");
    check_failure_grouping("query # rcode=§", "NOERROR", "SERVFAIL");
    check_failure_grouping("call # answer=§", "FRESH", "E_CONN_REFUSED");
    check_failure_grouping("call # answer=§", "Fresh", "DeadlineExceeded");
    check_failure_grouping(r#"{"run":#,"conclusion":"§"}"#, "neutral", "timed_out");
    for failure in ["E_CONN_REFUSED", "OOMKilled", "Evicted", "✕"] {
        let log = Log::new(&generate_lines(60, |n| {
            format!("pod {n} is {} now", if n == 9 { failure.into() } else { generate_name(n) })
        }));
        assert_eq!(log.select_lines("G2"), [10], "{failure}");
        assert!(log.folding.groups()[1].severity > Severity::Normal, "{failure}");
    }
}

#[test]
fn treats_identifier_with_failure_word_as_name() {
    let log =
        Log::new(&generate_lines(60, |n| format!("test {0}_error_{0} in file={0}/ERROR.txt passed", generate_name(n))));
    assert_eq!(log.folding.groups().len(), 1);
    for option in ["NO_ERROR", "SHOW_WARNINGS", "USE_MISSING_KEYS"] {
        let log = Log::new(&generate_lines(60, |n| {
            format!("option {} was set", if n == 9 { option.into() } else { generate_name(n) })
        }));
        assert_eq!(log.folding.groups().len(), 1, "{option}");
    }
}

#[test]
fn treats_flags_and_codes_as_significant_under_any_key_spelling() {
    check_failure_grouping(r#"{"job":#,"success":§}"#, "true", "false");
    check_failure_grouping("pod # ready=§", "true", "false");
    check_failure_grouping("call # resp.status=§", "200", "503");
    check_failure_grouping(r#"{"n":#,"http.response.status_code":§}"#, "200", "503");
    check_failure_grouping(r#"{"n":#,"upstreamStatus":"§"}"#, "200", "503");
    check_failure_grouping("job # exited with §", "0", "137");
    check_failure_grouping("job # finished with exit code §", "0", "2");
}

#[test]
fn groups_progress_rows_without_failures() {
    let dots =
        |n: usize| format!("....{}{}.", ["", "s", "F"][usize::from(n > 30) + usize::from(n == 35)], ".".repeat(n));
    let log = Log::new(&generate_lines(40, |n| format!("tests/test_{n}.py {} [{n}%]", dots(n))));
    assert_eq!((log.folding.groups().len(), log.select_lines("G2")), (2, vec![36]));
    assert_eq!(log.folding.groups()[1].severity, Severity::Error);
}
