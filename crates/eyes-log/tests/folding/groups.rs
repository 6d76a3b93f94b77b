use eyes_log::{Folding, LogFormat, RulesVersion};
use eyes_text::{FileId, LineId, MemoryInput, Selection};

use crate::{Log, UTC, detect_format, generate_lines, generate_name};

fn format_syslog_line(n: usize, message: &str) -> String {
    format!("Dec  5 10:{:02}:{:02} {} app[{}]: {message}", n / 60 % 60, n % 60, ["alpha", "beta-2"][n % 2], 100 + n)
}

#[test]
fn groups_lines_that_differ_in_host_id_or_name() {
    let log = Log::new(&generate_lines(300, |n| match n % 3 {
        0 => format_syslog_line(n, &format!("Invalid user {} from 10.0.{n}.1", generate_name(n))),
        1 => format_syslog_line(n, &format!("{:X}: removed", 0xABCD_EF00_u64 + n as u64 * 977)),
        _ => format_syslog_line(n, &format!("Unpacking {} over {} (1.{n})", generate_name(n), generate_name(n + 1))),
    }));
    assert_eq!(
        log.format_compact_lines(),
        ["G1 x100 app Invalid user * from *", "G2 x100 app * removed", "G3 x100 app Unpacking * over *"]
    );
}

#[test]
fn never_merges_significant_words() {
    for (usual, odd) in [("up", "down"), ("GET", "DELETE"), ("INFO", "FATAL")] {
        // This holds even at a position with so many distinct words that they are treated as names.
        let word = |n| {
            if n == 50 {
                odd.into()
            } else if n % 2 == 0 {
                usual.into()
            } else {
                generate_name(n)
            }
        };
        let log = Log::new(&generate_lines(100, |n| format_syslog_line(n, &format!("eth{n} link {} now", word(n)))));
        let compact = log.format_compact_lines();
        assert_eq!(compact.len(), 3, "{compact:?}");
        assert!(
            compact[0].contains(usual) && compact[2].contains(odd) && compact[2].starts_with("G3 x1 "),
            "{compact:?}"
        );
    }
}

#[test]
fn isolates_one_outlier_among_100_000_lines() {
    let line = |n| {
        format!(
            "job {n} finished {} mode={}",
            if n == 70_000 { "sideways" } else { "cleanly" },
            if n == 9 { "slow" } else { "fast" }
        )
    };
    let compact = Log::new(&generate_lines(100_000, line)).format_compact_lines();
    assert_eq!(compact, ["G1 x99999 job * finished cleanly mode=fast|slow", "G2 x1 job * finished sideways mode=fast"]);
}

#[test]
fn does_not_treat_short_messages_as_names() {
    let message = |n: usize| (0..1 + n % 3).map(|word| generate_name(n * 3 + word)).collect::<Vec<_>>().join(" ");
    assert_eq!(Log::new(&generate_lines(60, |n| format_syslog_line(n, &message(n)))).folding.groups().len(), 60);
}

#[test]
fn detects_host_after_timestamp_only_in_syslog() {
    let log = Log::new(&generate_lines(20, |n| format!("2026-12-05 10:00:00 {} ready: {n}", ["disk", "link"][n % 2])));
    assert_eq!(log.format_compact_lines(), ["G1 x10 disk ready *", "G2 x10 link ready *"]);
}

#[test]
fn separates_commands_and_status_codes() {
    let sudo = |n: usize| {
        format_syslog_line(n, &format!("TTY=pts/{n} ; USER=root ; COMMAND={}", ["/bin/ls", "/bin/sh"][n % 2]))
    };
    assert_eq!(Log::new(&generate_lines(40, sudo)).folding.groups().len(), 2);
    let request = |n: usize| {
        format!(
            r#"10.0.0.{n} - - [05/Dec/2026:10:00:00 +0000] "GET /{} HTTP/1.1" {} {n} "-" "{} 1.0""#,
            generate_name(n),
            400 + n % 20,
            generate_name(n)
        )
    };
    assert_eq!(Log::new(&generate_lines(200, request)).folding.groups().len(), 20);
}

#[test]
fn shares_groups_between_rotated_files() {
    let text = generate_lines(10, |n| format_syslog_line(n, "cache warmed"));
    let log = Log::from_files(&[&text, &text], 3);
    assert_eq!(log.format_compact_lines(), ["G1 x20 app cache warmed"]);
    assert_eq!(log.try_select("G1").unwrap().len(), 20);
}

#[test]
fn bounds_group_count_for_unique_lines_and_retains_late_error() {
    let words = |n: usize| (0..5 + n % 4).map(|word| generate_name(n * 8 + word)).collect::<Vec<_>>().join(" ");
    let log =
        Log::new(&generate_lines(40_000, |n| if n == 39_000 { "disk FATAL write lost".into() } else { words(n) }));
    assert!(log.folding.groups().len() < 25_000);
    assert_eq!(log.folding.groups().iter().map(|group| group.stats.line_count).sum::<u64>(), 40_000);
    let odd = log.folding.find_group_at(LineId { file: FileId::FIRST, line: 39_001 }).unwrap();
    assert_eq!(odd.stats.record_count, 1);
    assert!(log.view().get_compact_text(odd.id).contains("FATAL"));
}

#[test]
fn groups_names_that_exceed_table_capacity() {
    let log =
        Log::new(&generate_lines(30_000, |n| format!("Invalid user {} from 10.0.0.1 port {n}", generate_name(n))));
    assert_eq!(log.format_compact_lines(), ["G1 x30000 Invalid user * from * port *"]);
    assert_eq!(log.select_lines(&format!("G1 where $1 = {}", generate_name(29_000))), [29_001]);
}

#[test]
fn does_not_classify_prose_or_code_as_log() {
    let is_log = |file_name, text: &str| {
        LogFormat::is_log_by_name(file_name).unwrap_or_else(|| detect_format(text).is_log(text))
    };
    let prose = generate_lines(200, |n| {
        format!(
            "The {} of {} was never seen again by any {} in the valley.",
            generate_name(n),
            generate_name(n + 7),
            generate_name(n + 9)
        )
    });
    let code = generate_lines(200, |n| format!("    let value_{n} = table[{n}] + 1;"));
    let build = generate_lines(200, |n| format!("[{n}/200] Building object src/{}.o", generate_name(n)));
    assert!(!is_log("notes.txt", &prose) && !is_log("-", &code) && !is_log("table.rs", &build));
    assert!(is_log("-", &build) && is_log("messages", &generate_lines(50, |n| format_syslog_line(n, "hello"))));
    assert!(is_log("app.log.2.gz", "anything") && is_log("events", &generate_lines(9, |n| format!("{{\"n\":{n}}}"))));
}

#[test]
fn separates_any_number_of_programs() {
    let formats: [fn(usize) -> String; 5] = [
        |n| {
            format_syslog_line(
                n,
                &format!("ann : TTY=pts/1 ; USER=root ; COMMAND=/usr/bin/{} -i /tmp/{n}", generate_name(n % 60)),
            )
        },
        |n| format_syslog_line(n, &format!("(root) CMD ({} --quiet)", generate_name(n % 60))),
        |n| format!("Dec  5 10:00:00 box {}[{n}]: reloading the configuration file now", generate_name(n % 60)),
        |n| format!("+ /opt/bin/{} --jobs {n} build all targets", generate_name(n % 60)),
        |n| format!(r#"type=SYSCALL pid={n} uid=0 exe="/usr/sbin/{}" key=watch"#, generate_name(n % 60)),
    ];
    for format_line in formats {
        assert_eq!(Log::new(&generate_lines(240, format_line)).folding.groups().len(), 60, "{}", format_line(0));
    }
}

#[test]
fn never_converts_entire_message_to_slot() {
    let formats: [fn(usize) -> String; 4] = [
        |n| format!("12-05 10:00:00.{n:03}  1702  2107 D AudioManager: get{}Volume", generate_name(n % 40)),
        |n| format!("2026-12-05 10:00:00 INFO app.Player - {}", generate_name(n % 40)),
        |n| format!(r#"{{"level":"info","service":"shop","event":"{}","took":{n}}}"#, generate_name(n % 40)),
        |n| format!("level=info component=shop msg={} took={n}", generate_name(n % 40)),
    ];
    for format_line in formats {
        assert_eq!(Log::new(&generate_lines(160, format_line)).folding.groups().len(), 40, "{}", format_line(0));
    }
}

#[test]
fn groups_names_after_colon() {
    for (prefix, name_count) in [("Installing", 40), ("user", 40), ("cache", 500)] {
        let text =
            generate_lines(1000, |n| format!("2026-12-05 10:00:00 INFO {prefix}: {}", generate_name(n % name_count)));
        assert_eq!(Log::new(&text).folding.groups().len(), 1, "{prefix}");
    }
}

#[test]
fn reproduces_released_groups_with_version_1_rules() {
    let text = generate_lines(240, |n| {
        format_syslog_line(n, &format!("USER=root ; COMMAND=/usr/bin/{} -i /tmp/{n}", generate_name(n % 60)))
    });
    let format = LogFormat::from_sample(&text, &UTC, jiff::Timestamp::UNIX_EPOCH, RulesVersion::V1);
    let Ok(folding) = Folding::new(&MemoryInput::new([&text], 100), &Selection::from_file(FileId::FIRST), vec![format]);
    assert_eq!(folding.groups().len(), 1);
}
