//! Records that lines of other services, streams or processes interrupt.

use eyes_text::{FileId, LineId, Selection};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::index::fold_resumed_index;
use crate::{Log, check_selectors, generate_lines};

const COMPOSE_LOG: &str = "\
web-1  | 2026-12-05 10:00:00 ERROR request failed
db-1   | 2026-12-05 10:00:00 ERROR query failed
web-1  | Traceback (most recent call last):
db-1   | java.io.IOException: closed
web-1  |   File \"/srv/a.py\", line 3, in update
web-1  |     read()
db-1   | \tat org.acme.Db.run(Db.java:7)
db-1   | 2026-12-05 10:00:01 INFO checkpoint complete
web-1  | KeyError: 'x'
web-1  | 2026-12-05 10:00:02 INFO request served
";

#[test]
fn joins_traceback_across_lines_of_other_services() {
    check_selectors(
        COMPOSE_LOG,
        &[
            ("G1", &[1, 3, 5, 6, 9]),
            ("has \"KeyError\"", &[1, 3, 5, 6, 9]),
            ("where has \"query failed\" and has \"Db.java\"", &[2, 4, 7]),
            ("where level = error first 1", &[1, 3, 5, 6, 9]),
            ("where level = error last 1", &[2, 4, 7]),
            ("where level = info", &[8, 10]),
            ("G3 before 1", &[2, 4, 7, 8]),
            ("where time < 10:00:01", &[1, 2, 3, 4, 5, 6, 7, 9]),
        ],
    );
    let log = Log::new(COMPOSE_LOG);
    let Ok(counts) = log.folding.count_by_group(&log.input, &log.folding.lines());
    let counts: Vec<_> = counts.iter().map(|(_, stats)| (stats.record_count, stats.line_count)).collect();
    assert_eq!(counts, [(1, 5), (1, 3), (1, 1), (1, 1)]);
    assert_eq!(log.format_compact_lines()[0], "G1 x1 web-1 ERROR request failed / KeyError x (+lines)");
    assert!(log.open(1).contains("L9| web-1  | KeyError"), "{}", log.open(1));
}

#[test]
fn joins_traceback_across_lines_of_other_pods() {
    for prefix in ["[pod/§-5d9c/app] ", "§-5d9c app ", "shop §-5d9c app "] {
        let renamed = COMPOSE_LOG
            .replace("web-1  | ", &prefix.replace('§', "web"))
            .replace("db-1   | ", &prefix.replace('§', "db"));
        let text =
            renamed + &generate_lines(5, |n| format!("{}2026-12-05 10:01:0{n} INFO idle", prefix.replace('§', "db")));
        check_selectors(&text, &[("has \"KeyError\"", &[1, 3, 5, 6, 9]), ("has \"query failed\"", &[2, 4, 7])]);
    }
}

#[test]
fn does_not_parse_first_words_of_message_as_pod_name() {
    let log = Log::new("node-1 started job 7\nnode-2 stopped job 8\n");
    assert_eq!(log.folding.groups().len(), 2);
}

#[test]
fn inherits_time_from_same_service() {
    let text = "\
web-1 | 2026-12-05 08:00:00 INFO request served
db-1  | 2026-12-05 10:00:00 INFO checkpoint complete
web-1 | panic: index out of range
db-1  | 2026-12-05 10:00:01 INFO checkpoint complete
cache | ready
";
    check_selectors(text, &[("where time < 09:00", &[1, 3]), ("where time > 09:00", &[2, 4, 5])]);
    assert_eq!(fold_resumed_index(text, &[text.len() / 2], 1), Log::new(text).folding);
}

#[test]
fn joins_fragments_of_split_line_across_other_stream() {
    check_selectors(
        "2026-12-05T10:00:00Z stdout F {\"level\":\"info\",\"msg\":\"started\"}
2026-12-05T10:00:01Z stdout P {\"msg\":\"upload\",\"body\":\"aaaa
2026-12-05T10:00:01Z stderr F {\"level\":\"warn\",\"msg\":\"slow\"}
2026-12-05T10:00:01Z stdout F bbbb\",\"level\":\"error\",\"status\":502}
2026-12-05T10:00:02Z stdout F {\"level\":\"info\",\"msg\":\"stopped\"}
",
        &[("where level = error and status = 502", &[2, 4]), ("has \"slow\"", &[3])],
    );
}

#[test]
fn joins_traceback_in_syslog_by_host_and_process() {
    check_selectors(
        "Dec  5 10:00:00 box app[7]: Traceback (most recent call last):
Dec  5 10:00:00 box sshd[9]: Accepted publickey for ann
Dec  5 10:00:00 box app[7]:   File \"/srv/a.py\", line 3, in update
Dec  5 10:00:00 box app[8]: worker ready
Dec  5 10:00:00 other app[7]: worker ready
Dec  5 10:00:00 box app[7]: KeyError: 'x'
",
        &[("has \"KeyError\"", &[1, 3, 6]), ("has \"publickey\"", &[2]), ("has \"ready\"", &[4, 5])],
    );
}

#[test]
fn ends_record_after_maximum_gap() {
    for (gap, expected) in [(1000, vec![1, 1002]), (1001, vec![1003])] {
        let others = generate_lines(gap, |n| format!("db-1  | checkpoint {n}"));
        let text = format!("web-1 | Traceback (most recent call last):\n{others}web-1 | KeyError: 'x'\n");
        check_selectors(&text, &[("has \"KeyError\"", &expected)]);
    }
}

/// Returns the lines of one entry of a service, which has `frame_count` frames and the unique `id`.
fn format_entry(id: usize, frame_count: usize) -> Vec<String> {
    if frame_count == 0 {
        return vec![format!("2026-12-05 10:00:{:02} INFO served id={id}", id % 60)];
    }
    let mut lines = vec![format!("2026-12-05 10:00:{:02} ERROR failed id={id}", id % 60)];
    lines.push("Traceback (most recent call last):".into());
    lines.extend((0..frame_count).map(|frame| format!("  File \"a.py\", line {frame}, in run")));
    lines.push(format!("KeyError: {id}"));
    lines
}

/// Merges the entries of three services in the order of `turns`. Returns the text, and each line's entry id.
fn interleave_entries(entries: &[(usize, usize)], turns: &[usize]) -> (String, Vec<usize>) {
    let mut queues = [const { Vec::new() }; 3];
    for (id, &(service, frame_count)) in entries.iter().enumerate().rev() {
        queues[service].extend(format_entry(id, frame_count).into_iter().rev().map(|line| (id, line)));
    }
    let mut text = String::new();
    let mut ids = Vec::new();
    let mut turns = turns.iter().copied().chain(0..3).cycle();
    while queues.iter().any(|queue| !queue.is_empty()) {
        let service = turns.next().unwrap();
        if let Some((id, line)) = queues[service].pop() {
            text += &format!("app-{service} | {line}\n");
            ids.push(id);
        }
    }
    (text, ids)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn finds_same_records_in_any_interleaving(
        entries in prop::collection::vec((0..3usize, 0..3usize), 3..30),
        turns in prop::collection::vec(0..3usize, 1..40),
        block_lines in 1..12usize,
    ) {
        let (text, ids) = interleave_entries(&entries, &turns);
        let log = Log::from_files(&[&text], block_lines);
        prop_assert_eq!(log.folding.get_record_count() as usize, entries.len());
        for id in 0..entries.len() {
            let expected: Vec<u64> = (1..).zip(&ids).filter(|(_, owner)| **owner == id).map(|(line, _)| line).collect();
            prop_assert_eq!(&log.select_lines(&format!("where id = {id} and time >= 10:00")), &expected);

            // Any line of the record stands for all of it.
            let last = LineId { file: FileId::FIRST, line: *expected.last().unwrap() };
            let record = log.folding.expand_to_records(&Selection::from_iter([eyes_text::Ref::from(last)]));
            let mut texts = Vec::new();
            let copy_text = |texts: &mut Vec<String>, record: &eyes_log::Record<'_>| texts.push(record.text.into());
            let Ok(()) = log.folding.walk_records(&log.input, &record, true, copy_text, |block| texts.extend(block));
            let own_lines: Vec<&str> = text.lines().zip(&ids).filter(|(_, owner)| **owner == id).map(|(line, _)| line).collect();
            prop_assert_eq!(texts, [own_lines.join("\n")]);
        }
        prop_assert_eq!(fold_resumed_index(&text, &[text.len() / 3, text.len() / 2], block_lines), log.folding);
    }
}
