use eyes_log::Severity;

use crate::{Log, check_selectors, generate_lines};

/// `layout` has `§` at the position of the level, and `levels` are its spellings of info, warning and error.
fn check_level_selection(layout: &str, levels: [&str; 3]) {
    let text = generate_lines(3, |n| layout.replace('§', levels[n]));
    check_selectors(
        &text,
        &[("where level >= WARN", &[2, 3]), ("where level = warning", &[2]), ("where level < \"E\"", &[1, 2])],
    );
}

/// Also checks the severities of the groups.
fn check_levels(layout: &str, levels: [&str; 3]) {
    check_level_selection(layout, levels);
    let text = generate_lines(3, |n| layout.replace('§', levels[n]));
    let severities: Vec<Severity> = Log::new(&text).folding.groups().iter().map(|group| group.severity).collect();
    assert_eq!(severities, [Severity::Normal, Severity::Warning, Severity::Error], "{layout}");
}

#[test]
fn compares_levels_by_severity_in_any_spelling() {
    check_levels("2026-12-05 10:00:00 § disk checked", ["INFO", "WARNING", "CRITICAL"]);
    check_levels("2026-12-05 10:00:00 [§] disk checked", ["INF", "WRN", "FTL"]);
    check_levels("ts=2026-12-05T10:00:00Z msg=\"disk checked\" lvl=§", ["info", "warn", "error"]);
    check_levels("§1205 10:00:00.000000 7 disk.go:12] disk checked", ["I", "W", "E"]);
}

#[test]
fn parses_levels_of_common_loggers() {
    check_levels("[2026-12-05 10:00:00] production.§: disk checked {\"id\":1}", ["INFO", "WARNING", "ERROR"]);
    check_levels("§/Storage( 812): disk checked", ["I", "W", "E"]);
    check_levels("12-05 10:00:00.120 §/Storage: disk checked", ["I", "W", "E"]);
    check_levels("12-05 10:00:00.120   812   830 § Storage : disk checked", ["I", "W", "E"]);
    check_levels(
        r#"{"@t":"2026-12-05T10:00:00Z","@mt":"disk checked"§}"#,
        ["", r#","@l":"Warning""#, r#","@l":"Error""#],
    );
    check_levels(r#"{"t":{"$date":"2026-12-05T10:00:00Z"},"s":"§",  "c":"STORAGE","msg":"checked"}"#, ["I", "W", "E"]);
    check_levels(r#"{"level":§,"time":1796464800000,"msg":"disk checked"}"#, ["30", "40", "50"]);
    check_levels(r#"{"name":"api","pid":7,"level":§,"msg":"disk checked"}"#, ["30", "40", "60"]);
}

#[test]
fn ignores_level_word_in_message() {
    check_selectors(
        "2026-12-05 10:00:00 ERROR zoom level=2\n2026-12-05 10:00:01 INFO set level=error\n\
         2026-12-05 10:00:02 INFO tank {\"level\":50}\n2026-12-05 10:00:03 battery level=50\n\
         2026-12-05 10:00:04 retried after error level=debug\nI/O error: none\n",
        &[
            ("where level >= error and not has \"I/O\"", &[1]),
            ("where level = info", &[2, 3]),
            ("where level = 50", &[4]),
        ],
    );
    check_selectors("connect Socket:4 Err:-1\n", &[("where level = error", &[])]);
    check_selectors("{\"level\":30}\n{\"level\":50}\n", &[("where level >= 40", &[2])]);
}

#[test]
fn treats_measurement_named_level_as_value() {
    for layout in [
        "2026-12-05 10:00:00 INFO battery level=§",
        "battery level §",
        "wifi signal=§",
        r#"{"level":"info","battery":{"level":§}}"#,
        r#"{"level":"info","msg":"battery level=§"}"#,
    ] {
        let log = Log::new(&generate_lines(290, |n| layout.replace('§', &(n + 10).to_string())));
        assert_eq!(log.folding.groups().len(), 1, "{layout}");
    }
}

#[test]
fn parses_log_keyword_as_level_and_ignores_level_words_in_statement() {
    check_selectors(
        "2026-12-05 10:00:00 UTC [7] LOG:  statement: SELECT error FROM jobs\n2026-12-05 10:00:01 UTC [7] ERROR:  no\n",
        &[("where level >= error", &[2]), ("where level = info", &[1]), ("where level = log", &[1])],
    );
}

#[test]
fn decodes_encoded_levels() {
    let cases = [
        ("<§>1 2026-12-05T10:00:00Z box pump - - - cleared error flag", ["14", "12", "11"]),
        ("<§>Dec  5 10:00:00 box pump[7]: warning light is off", ["190", "188", "187"]),
        ("<§>pump checked", ["6", "4", "3"]),
        ("<14>Dec  5 10:00:00 box app[7]: § pump checked", ["INFO", "WARN", "ERROR"]),
        ("<189>41: *Dec  5 10:00:00.120: %LINK-§-UPDOWN: error counters cleared", ["6", "4", "3"]),
        ("Dec  5 2026 10:00:00 sw1 %%01IFNET/§/LINK_STATE(l): checked", ["6", "4", "3"]),
        ("Sat Dec  5 10:00:00 2026 daemon.§ dnsmasq[7]: error page checked", ["info", "warn", "err"]),
        ("[Sat Dec 05 10:00:00 2026] [core:§] [pid 7] checked", ["info", "warn", "error"]),
        ("[10:00:00] [Server thread/§]: checked", ["INFO", "WARN", "ERROR"]),
        ("[2026-12-05 10:00:00,120: §/MainProcess] checked", ["INFO", "WARNING", "ERROR"]),
        ("05.12.2026 10:00:00.120 *§* [main] checked", ["INFO", "WARN", "ERROR"]),
        ("####<Dec 5, 2026 10:00:00 AM UTC> <§> <JDBC> <checked>", ["Info", "Warning", "Error"]),
        ("[§ 2026-12-05 10:00:00.120 ServerApp] checked", ["I", "W", "E"]),
        ("§ (312) wifi: checked", ["I", "W", "E"]),
        ("2026-12-05T10:00:00Z §! [agent] checked", ["I", "W", "E"]),
        ("2026-12-05 10:00:00 disk [§] checked", ["I", "W", "E"]),
        ("[    12.345] (§) checked", ["II", "WW", "EE"]),
        ("CEF:0|Acme|Wall|1.0|100|checked|§|src=192.0.2.1", ["2", "5", "8"]),
        ("\"2026-12-05 10:00:00\",\"§\",\"checked\"", ["INFO", "WARN", "ERROR"]),
        ("2026-12-05 10:00:00 Error budget checked level=§", ["info", "warn", "error"]),
    ];
    for (layout, levels) in cases {
        check_level_selection(layout, levels);
    }
}

#[test]
fn parses_nested_or_serialized_json_level() {
    let names = ["INFO", "WARN", "ERROR"];
    let cases = [
        (r#"{"PRIORITY":"6","MESSAGE":"{\"level\":\"§\",\"message\":\"checked\"}"}"#, names),
        (r#"{"PRIORITY":"3","MESSAGE":"2026-12-05 10:00:00 § checked"}"#, names),
        (r#"{"PRIORITY":"6","MESSAGE":"[§] checked"}"#, names),
        (r#"{"PRIORITY":"§","MESSAGE":"cleared error flag"}"#, ["6", "4", "3"]),
        (r#"{"stream":"stderr","log":"ts=1 level=§ msg=checked"}"#, names),
        (r#"{"level":"info","message":"{\"level\":§}"}"#, ["30", "40", "50"]),
        (r#"{"level":"§","msg":"ERROR: is a prefix"}"#, names),
        (r#"{"severity":"ERROR","jsonPayload":{"level":"§"}}"#, names),
        (r#"{"log":{"level":"§"},"message":"checked"}"#, names),
        (r#"{"meta":{"lvl":"§"},"message":"error page checked"}"#, names),
        (r#"{"level":"§","alert":{"severity":"critical"}}"#, names),
        (r#"{"text":"checked","record":{"level":{"name":"§","no":1}}}"#, names),
        (r#"{"@level":"§","@message":"checked"}"#, names),
        (r#"{"type":"log","tags":["§","plugins"],"message":"checked"}"#, ["info", "warning", "error"]),
        (r#"{"short_message":"checked","level":§}"#, ["6", "4", "3"]),
        (r#"{"body":"checked","severityNumber":§}"#, ["9", "13", "17"]),
        (r#"{"levelno":§,"msg":"checked"}"#, ["20", "30", "40"]),
    ];
    for (layout, levels) in cases {
        check_level_selection(layout, levels);
    }
}

#[test]
fn ignores_negated_or_zero_count_level_word() {
    for line in [
        "    0 Error(s)",
        "    0 Warning(s)",
        "finished with no error",
        "finished without any warning or error",
        "this is not an error",
        "non-fatal condition ignored",
        "scan done: 0 critical, 0 warning",
        "compiled with 0 error found",
        "Error: none",
        "last error = null",
        "Passed: 9, Error: 0, Skipped: 1",
        "Warning(s): 0",
        "error count: 0",
        "sent an alert to the owner",
    ] {
        check_selectors(line, &[("where level >= warning", &[])]);
    }
    for line in [
        "    2 Error(s)",
        "disk 0 error: reset",
        "2026-12-05 10:00:00 0 [ERROR] reset",
        "ERROR: 0 rows",
        "error: no route",
    ] {
        check_selectors(line, &[("where level = error", &[1])]);
    }
}

#[test]
fn parses_klog_level_after_prefix() {
    for prefix in
        ["Dec  5 10:00:00 box kubelet[7]: ", "2026-12-05T10:00:00.123456789Z ", "[pod/dns-5d9c/dns] ", "dns-5d9c dns "]
    {
        check_level_selection(&format!("{prefix}§1205 10:00:00.000000 7 dns.go:12] error count read"), ["I", "W", "E"]);
    }
}

#[test]
fn prefers_logged_level_to_logger_name_and_message() {
    let cases = [
        ("[Nest] 7  - 12/25/2026, 10:00:00 AM     § [Jobs] retried after error", ["LOG", "WARN", "ERROR"]),
        ("2026-12-05 10:00:00.120 | § | app:run:7 - retried after error", ["SUCCESS ", "WARNING ", "ERROR   "]),
        ("2026-12-05T10:00:00Z 0 [§] [MY-010116] [Server] retried after error", ["System", "Warning", "ERROR"]),
        ("2026-12-05 10:00:00 [System] § checked", ["INFO", "WARN", "ERROR"]),
        ("2026-12-05 10:00:00,120 - alert - § - checked", ["INFO", "WARNING", "ERROR"]),
        ("2026-12-05 10:00:00,120 [alert] § org.acme.Pump - checked", ["INFO", "WARN", "ERROR"]),
        ("2026-12-05 10:00:00 | trace | § | checked", ["INFO", "WARNING", "ERROR"]),
        ("2026-12-05 10:00:00 debug:§:checked", ["INFO", "WARNING", "ERROR"]),
        ("2026-12-05 10:00:00 §: WARNING: checked", ["info", "warning", "error"]),
        ("[05-Dec-2026 10:00:00 UTC] PHP §:  debug mode is off", ["Notice", "Warning", "Fatal error"]),
    ];
    for (layout, levels) in cases {
        check_level_selection(layout, levels);
    }
}
