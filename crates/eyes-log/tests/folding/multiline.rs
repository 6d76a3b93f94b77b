//! Continuation lines, split container lines, pretty-printed JSON and CI logs.

use crate::records::check_boundaries;
use crate::{check_selectors, generate_lines, wrap_in_docker_json};

#[test]
fn joins_headerless_line_to_previous_record() {
    let log = check_boundaries(
        ">2026-12-05 10:00:00 INFO request received
>2026-12-05 10:00:01 ERROR statement failed
 SELECT id
 FROM orders WHERE count(id)
 org.acme.QueryException: bad statement
 ERROR: relation does not exist
 \tat org.acme.Db.run(Db.java:7)
 Caused by: java.io.IOException: reset
 by the peer
 \tat org.acme.Net.read(Net.java:9)
>2026-12-05 10:00:02 DEBUG response
 HTTP/1.1 200 OK
 X-Error-Count: 0
 
 {
   \"ok\": true
 }
>2026-12-05 10:00:03 INFO retrying
 java.net.ConnectException: refused
 \tat org.acme.Net.open(Net.java:3)",
    );
    assert_eq!(log.select_lines("where level = error"), (2..=10).collect::<Vec<_>>());
}

#[test]
fn does_not_join_numbered_records_of_different_program() {
    let timed = generate_lines(30, |n| format!(">2026-12-05 10:00:{n:02} ERROR request {n} failed"));
    let numbered = generate_lines(25, |n| format!(">[{:5}.204] usb 1-{n}: reset error", n * 7));
    check_boundaries(&format!("{timed}{numbered}{timed}>[  900.101] eth0: link up"));
}

#[test]
fn joins_numbered_rows_to_header_line() {
    let timed = generate_lines(30, |n| format!(">2026-12-05 10:00:{n:02} INFO request {n} served"));
    let rows = generate_lines(25, |n| format!(" {n} ann 3.5"));
    check_boundaries(&format!("{timed}>2026-12-05 10:01:00 INFO result:\n id name score\n{rows}"));
}

#[test]
fn starts_record_at_crash_or_line_of_other_logger() {
    check_boundaries(
        ">2026-12-05 10:00:00 INFO ready
>Killed
>2026-12-05 10:00:01 INFO ready
>TypeError: x is not a function
     at run (a.js:1:2)
>2026-12-05 10:00:02 ERROR request failed
>INFO:     192.0.2.1 - \"GET / HTTP/1.1\" 200
>2026-12-05 10:00:03 ERROR request failed
>2026-W49-6T10:00:04 in another form",
    );
}

#[test]
fn does_not_inherit_time_for_unknown_timestamp_format() {
    check_selectors("2026-12-05 10:00:00 INFO a\n2026-W49-6T18:00:00 INFO b\n", &[("where time < 11:00", &[1])]);
}

#[test]
fn does_not_join_build_output_to_sparse_timestamps() {
    check_boundaries(&format!(
        ">2026-12-05 10:00:00 starting\n{}",
        generate_lines(20, |n| format!(">compiling unit {n}"))
    ));
    check_boundaries(">{\"time\":\"2026-12-05T10:00:00Z\"}\n>listening\n>{\"time\":\"2026-12-05T10:00:01Z\"}");
}

#[test]
fn uses_level_as_header_without_timestamps() {
    check_boundaries(">INFO:app:ready\n>ERROR:app:statement failed\n SELECT id\n FROM orders\n>INFO:app:ready\n>done");
}

#[test]
fn parses_java_util_logging_level_on_second_line() {
    for [info, severe] in [["INFO", "SEVERE"], ["INFORMATION", "SCHWERWIEGEND"], ["信息", "严重"]] {
        let log = check_boundaries(&format!(
            ">Dec 05, 2026 10:00:00 AM org.acme.Pool open
 {info}: no error so far
>Dec 05, 2026 10:00:01 AM org.acme.Pool take
 {severe}: pool is empty
 java.lang.IllegalStateException: empty
 \tat org.acme.Pool.take(Pool.java:7)"
        ));
        assert_eq!(log.select_lines("where level = error"), [3, 4, 5, 6]);
    }
}

#[test]
fn joins_journal_relayed_exception_to_error() {
    check_boundaries(
        ">Dec  5 10:00:00 box app[7]: ERROR request failed
 Dec  5 10:00:00 box app[7]: java.lang.IllegalStateException: no order
 Dec  5 10:00:00 box app[7]: \tat org.acme.Orders.find(Orders.java:42)
>Dec  5 10:00:01 box app[7]: INFO ready",
    );
}

#[test]
fn joins_stack_overflow_trace() {
    let frames = " \tat org.acme.Loop.run(Loop.java:7)\n".repeat(1024);
    check_boundaries(&format!(
        ">2026-12-05 10:00:00 ERROR failed\n java.lang.StackOverflowError\n{frames} Caused by: java.io.IOException\n\
         >2026-12-05 10:00:01 INFO ready"
    ));
}

#[test]
fn joins_fragments_of_split_container_line() {
    let fragments = [r#"{"msg":"cart "#, "was ref", r#"used","level":"error"}"#];
    let complete = r#"{"msg":"ready","level":"info"}"#;
    let wrappers: [fn(&str, bool) -> String; 2] = [
        |text, is_partial| format!("2026-12-05T10:00:00.1Z stdout {} {text}", if is_partial { 'P' } else { 'F' }),
        |text, is_partial| wrap_in_docker_json(text).replace(r#"\n","#, if is_partial { r#"","# } else { r#"\n","# }),
    ];
    for wrap in wrappers {
        let parts =
            [(complete, false), (fragments[0], true), (fragments[1], true), (fragments[2], false), (complete, false)];
        let text = generate_lines(parts.len(), |n| wrap(parts[n].0, parts[n].1));
        let record: &[u64] = &[2, 3, 4];
        check_selectors(
            &text,
            &[("where level = error", record), ("has \"cart was refused\"", record), ("where level = info", &[1, 5])],
        );
    }
    // A collector removed every line break.
    let line = wrap_in_docker_json("ready").replace(r"\n", "");
    check_boundaries(&format!(">{line}\n>{line}"));
}

#[test]
fn joins_pretty_printed_object() {
    let layouts = [
        "{\n  \"level\": \"§\",\n  \"tags\": [\n    {\n      \"a\": 1\n    }\n  ],\n  \"time\": \"2026-12-05T1#:00:00Z\"\n}\n",
        "{\n  level: '§',\n  tags: [\n    {\n      a: 1\n    }\n  ],\n  timestamp: '2026-12-05T1#:00:00Z'\n}\n",
    ];
    for layout in layouts {
        let text: String = ["info", "fatal", "info"]
            .iter()
            .zip('0'..)
            .map(|(level, hour)| layout.replace('§', level).replace('#', &hour.to_string()))
            .collect();
        let second: Vec<u64> = (10..=18).collect();
        check_selectors(&text, &[("where level >= error", &second), ("where time = 11:00", &second), ("G2", &second)]);
    }
}

#[test]
fn strips_github_actions_prefix() {
    let output = [
        ">##[group]Run pytest",
        ">Traceback (most recent call last):",
        "   File \"a.py\", line 3, in run",
        " KeyError: 'x'",
        ">##[warning]The cache is stale",
        ">##[error]Process completed with exit code 1.",
    ];
    for prefix in ["", "test (ubuntu, 3.14)\tRun the error tests\t"] {
        let text = generate_lines(output.len(), |n| {
            let (marker, text) = output[n].split_at(1);
            format!("{marker}{prefix}{}2026-12-05T10:00:0{n}.1234567Z {text}", if n == 0 { "\u{feff}" } else { "" })
        });
        let log = check_boundaries(&text);
        assert_eq!(log.select_lines("where level >= warning"), [5, 6]);
        assert_eq!(log.select_lines("where time < 10:00:01"), [1]);
    }
}

#[test]
fn treats_no_break_spaces_as_spaces() {
    let text = "Dec  5 10:00:00 box app[7]: INFO job 1 done\nDec  5 11:00:00 box app[7]: ERROR job 2 failed\n\
                Dec  5 12:00:00 box app[7]: INFO job 3 done\n";
    check_selectors(
        &text.replace(' ', "\u{a0}"),
        &[
            ("where time = 11:00", &[2]),
            ("where level = error", &[2]),
            ("where host = box", &[1, 2, 3]),
            ("G1", &[1, 3]),
        ],
    );
}

#[test]
fn maps_each_table_row_to_one_record() {
    check_boundaries(
        ">time,note\n>2026-12-05 10:00:00,\"first\n 2026-12-05 09:00:00 quoted\n last\"\n>2026-12-05 10:00:01,Traceback\n\
         >  ,indented\n>2026-12-05 10:00:02,done",
    );
}

#[test]
fn does_not_split_statement_at_date_literal() {
    let entry = |hour: usize| {
        format!(
            "># Time: 2026-12-05T{hour}:00:00.120000Z\n # Query_time: 2.5\n SELECT * FROM orders\n WHERE day > '2026-01-01 00:00:00';"
        )
    };
    check_boundaries(&generate_lines(4, |n| entry(10 + n)));
}
