use crate::{BLOCK_SIZES, Log, wrap_in_docker_json};

/// Each line of `marked` starts with `>` if it starts a record, and with a space if it continues one.
pub fn check_boundaries(marked: &str) -> Log {
    let text: String = marked.lines().map(|line| format!("{}\n", &line[1..])).collect();
    let first_lines: Vec<u64> =
        (1..).zip(marked.lines()).filter(|(_, line)| line.starts_with('>')).map(|(n, _)| n).collect();
    let ends = first_lines.iter().skip(1).copied().chain([marked.lines().count() as u64 + 1]);
    for (&first_line, end) in first_lines.iter().zip(ends) {
        for block_lines in BLOCK_SIZES {
            let record =
                Log::from_files(&[&text], block_lines).select_lines(&format!("L{first_line} where not has \"§\""));
            assert_eq!(record, (first_line..end).collect::<Vec<_>>(), "blocks of {block_lines}");
        }
    }
    Log::new(&text)
}

#[test]
fn joins_python_traceback_to_preceding_error() {
    let log = check_boundaries(
        ">2026-12-05 10:00:00.120 ERROR (MainThread) [homeassistant.helpers.entity] Update for sensor.a fails
 Traceback (most recent call last):
   File \"/srv/a.py\", line 3, in update
     read()
 KeyError: 'x'
 
 During handling of the above exception, another exception occurred:
 
 Traceback (most recent call last):
   File \"/srv/a.py\", line 5, in update
 TimeoutError: no reply
>2026-12-05 10:00:01.000 INFO (MainThread) [homeassistant.core] Bus ready
>Traceback (most recent call last):
   File \"/srv/b.py\", line 9, in <module>
 MemoryError
>2026-12-05 10:00:09.000 INFO (MainThread) [homeassistant.core] Bus ready",
    );
    assert!(
        log.format_compact_lines()[0].ends_with("fails / KeyError x / TimeoutError no reply (+lines)"),
        "{:?}",
        log.format_compact_lines()
    );
}

#[test]
fn separates_java_errors_by_cause() {
    let error = |cause| {
        format!(
            ">2026-12-05 10:00:00 ERROR c.a.Orders - request failed
 java.lang.IllegalStateException: no order
 \tat c.a.Orders.find(Orders.java:42)
 Caused by: {cause}
 \tat c.a.Db.query(Db.java:7)
 \t... 12 more\n"
        )
    };
    let log = check_boundaries(&["java.sql.SQLException: closed", "java.io.IOException: reset"].map(error).concat());
    assert_eq!(log.folding.groups().len(), 2);
}

#[test]
fn starts_record_at_go_or_rust_panic() {
    check_boundaries(
        ">2026/12/05 10:00:00 listening on :80
>panic: runtime error: index out of range [3] with length 3
 
 goroutine 1 [running]:
 main.pick(...)
 \t/src/main.go:12 +0x1d
 created by main.main in goroutine 1
 exit status 2
>2026/12/05 10:00:05 listening on :80
>thread 'main' panicked at src/main.rs:2:5:
 the queue is empty
 stack backtrace:
    0: rust_begin_unwind
              at /rustc/library/std/src/panicking.rs:645:5
 note: run with `RUST_BACKTRACE=full` for a verbose backtrace.
>2026/12/05 10:00:09 listening on :80",
    );
}

#[test]
fn joins_traceback_with_journal_timestamps() {
    check_boundaries(
        ">Dec  5 10:00:00 box app[7]: working
>Dec  5 10:00:01 box app[7]: Traceback (most recent call last):
 Dec  5 10:00:01 box app[7]:   File \"/srv/a.py\", line 3, in run
 Dec  5 10:00:01 box app[7]:     go()
 Dec  5 10:00:01 box app[7]: ValueError: bad port
>Dec  5 10:00:02 box systemd[1]: app.service: Main process exited",
    );
}

#[test]
fn does_not_join_indented_progress_to_diagnostic() {
    check_boundaries(
        ">   Compiling alpha v1.0.0
>   Compiling beta v0.2.1
>warning: unused variable: `x`
  --> src/lib.rs:2:9
   |
 2 |     let x = 1;
   |         ^ help: remove it
   = note: on by default
 
>   Compiling gamma v0.3.0
>a.c:3:5: error: expected declaration
>    3 |     return
       |     ^~~~~~
>make: *** [Makefile:2: all] Error 1",
    );
}

#[test]
fn joins_traceback_inside_container_wrapper() {
    let wrappers: [fn(&str) -> String; 4] = [
        |line| format!("2026-12-05T10:00:00.123456789Z stderr F {line}"),
        |line| format!("web-1  | {line}"),
        |line| format!("web-1  | 2026-12-05T10:00:00.123456789Z {line}"),
        wrap_in_docker_json,
    ];
    for timestamp in ["2026-12-05 10:00:00 ", ""] {
        let marked = format!(
            ">{timestamp}INFO ready
>{timestamp}ERROR update fails
 Traceback (most recent call last):
   File \"/srv/a.py\", line 3, in update
     read()
 socket.timeout: no reply
>{timestamp}ERROR request failed
 java.lang.IllegalStateException: no order
 \tat c.a.Orders.find(Orders.java:42)
 Caused by: java.io.IOException: reset
>{timestamp}INFO ready"
        );
        for wrap in wrappers {
            let log = check_boundaries(
                &marked.lines().map(|line| format!("{}{}\n", &line[..1], wrap(&line[1..]))).collect::<String>(),
            );
            assert_eq!(log.select_lines("where level = info"), [1, 11]);
            assert_eq!(log.folding.groups()[0].severity, eyes_log::Severity::Normal);
        }
    }
}

#[test]
fn joins_php_trace_to_entry() {
    check_boundaries(
        ">[05-Dec-2026 10:00:00 UTC] PHP Fatal error:  Uncaught Exception: boom in /srv/a.php:3
 Stack trace:
 #0 /srv/a.php(7): run()
 #1 {main}
 
 Next RuntimeException: again in /srv/a.php:9
 Stack trace:
 #0 {main}
   thrown in /srv/a.php on line 9
>[05-Dec-2026 10:00:01 UTC] PHP Warning:  Undefined variable $a in /srv/a.php on line 2
 [05-Dec-2026 10:00:01 UTC] PHP Stack trace:
 [05-Dec-2026 10:00:01 UTC] PHP   1. {main}() /srv/a.php:0
>[2026-12-05 10:00:02] production.ERROR: boom {\"exception\":\"[object] (Exception(code: 0): boom at /srv/a.php:3)
 [stacktrace]
 #0 [internal function]: run()
 #1 {main}
 \"}",
    );
    check_boundaries(">#0 /srv/a.php(7): run()\n>#5 [2/3] RUN make");
}

#[test]
fn joins_ruby_trace_to_entry() {
    check_boundaries(
        ">F, [2026-12-05T10:00:00.120000 #7] FATAL -- : [a1]
 [a1] ActiveRecord::RecordNotFound (no such order):
 
 [a1] app/controllers/orders.rb:5:in `show'
 actionpack (7.1.0) lib/metal.rb:6:in 'send_action'
>I, [2026-12-05T10:00:01.120000 #7]  INFO -- : called from a.rb:3:in 'run'
>a.rb:3:in 'run': boom (RuntimeError)
 \tfrom a.rb:7:in '<main>'",
    );
}

#[test]
fn joins_dotnet_trace_to_entry() {
    let trace = " System.InvalidOperationException: no order
  ---> System.IO.IOException: reset
    at Shop.Db.Query() in /src/Db.cs:line 7
    --- End of inner exception stack trace ---
 --- End of stack trace from previous location ---
    at Shop.Orders.Find()\n";
    check_boundaries(&format!(">2026-12-05 10:00:00.120 +00:00 [ERR] request failed\n{trace}"));
    check_boundaries(&format!(">[10:00:00 ERR] request failed\n{trace}>[10:00:01 INF] ready"));
    let indented: String = trace.lines().map(|line| format!("      {line}\n")).collect();
    let log = check_boundaries(&format!(
        ">info: Shop.Host[0]\n       ready\n>fail: Shop.Orders[1]\n       no luck\n{indented}"
    ));
    assert_eq!(log.select_lines("where level >= warn first 1").first(), Some(&3));
}

#[test]
fn joins_and_displays_cause_list() {
    let log = check_boundaries(
        ">Error: job failed
 
 Caused by:
     0: reading config
     1: No such file
>2026-12-05 10:00:00 ERROR job failed
 
 Caused by:
     bad checksum
>2026-12-05 10:00:01 INFO ready",
    );
    let compact = log.format_compact_lines();
    assert!(compact[0].contains("No such file") && compact[1].contains("bad checksum"), "{compact:?}");
}

#[test]
fn joins_detail_and_statement_to_database_error() {
    let log = check_boundaries(
        ">2026-12-05 10:00:00.100 UTC [7] LOG:  statement: SELECT 'HINT:  none'
>2026-12-05 10:00:00.120 UTC [7] bob@shop ERROR:  deadlock detected
 2026-12-05 10:00:00.120 UTC [7] bob@shop DETAIL:  Process 7 waits for ShareLock.
 \tProcess 8 waits for ShareLock.
 2026-12-05 10:00:00.120 UTC [7] bob@shop STATEMENT:  UPDATE orders SET paid = 1
>2026-12-05 10:00:01.000 UTC [7] LOG:  statement: SELECT 'HINT:  none'",
    );
    assert!(log.format_compact_lines()[1].contains("UPDATE orders"), "{:?}", log.format_compact_lines());
}

#[test]
fn joins_timestamped_comments_to_following_statement() {
    let log = check_boundaries(
        "># Time: 2026-12-05T10:00:00.510000Z
 # User@Host: bob[bob] @ localhost []  Id: 8
 # Query_time: 7.5  Lock_time: 0.0001 Rows_sent: 1
 SET timestamp=1796464800;
 SELECT id
   FROM orders;
># User@Host: bob[bob] @ localhost []  Id: 8
 # Query_time: 0.5  Lock_time: 0.0001 Rows_sent: 1
 SET timestamp=1796464800;
 DELETE FROM audit;
># Time: 2026-12-05T10:00:02.510000Z
 # User@Host: bob[bob] @ localhost []  Id: 8
 COMMIT;
>2026-12-05T10:00:09.000000Z 0 [Note] Shutting down",
    );
    assert_eq!(log.select_lines("where Query_time > 5s"), [1, 2, 3, 4, 5, 6]);
    assert!(log.format_compact_lines()[1].contains("DELETE FROM audit"), "{:?}", log.format_compact_lines());
    check_boundaries("># Started: 2026-12-05 10:00:00\n>compiling\n># Note: slow\n># Host: a\n>linking");
}
