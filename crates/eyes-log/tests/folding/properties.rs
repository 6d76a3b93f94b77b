use eyes_log::Selector;
use eyes_text::{FileNames, LineId, Selection};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Log, generate_name, wrap_in_docker_json};

/// A record whose parts the test knows without parsing it.
#[derive(Debug, Clone)]
struct KnownRecord {
    minute: usize,
    status: u32,
    millis: u32,
    user: usize,
    frames: usize,
}

impl KnownRecord {
    fn text(&self) -> String {
        let Self { minute, status, millis, user, frames } = self;
        let head = format!(
            "2026-12-05T10:{minute:02}:00Z INFO served status={status} user={} in {millis} ms\n",
            generate_name(*user)
        );
        head + &"    at a.B.c(B.java:1)\n".repeat(*frames)
    }
}

fn generate_model_record() -> impl Strategy<Value = KnownRecord> {
    (
        0..60usize,
        prop::sample::select(vec![200, 404, 500]),
        0..3000u32,
        0..20usize,
        prop::sample::select(vec![0, 0, 0, 1, 4]),
    )
        .prop_map(|(minute, status, millis, user, frames)| KnownRecord { minute, status, millis, user, frames })
}

/// Lines made of the pieces that folding treats specially.
pub fn generate_edge_case_text() -> impl Strategy<Value = String> {
    let pieces = "2026-12-05 10:00:00 ¦Dec  5 10:00:00 box app[1]: ¦\n¦\n¦\n¦\n¦ ¦  ¦\t¦at ¦Traceback (most recent call last):¦Caused by: ¦\
        KeyError: ¦panic: ¦12 | ¦error¦user¦ann¦GET¦ HTTP/1.1\" 404 ¦=¦:¦\"¦\\¦'¦{\"a\":¦[¦]¦}¦,¦7¦1,000¦/a?b¦[uuid:0a¦[token]¦‘¦’¦漢¦é¦\\u4e2d¦。¦😀¦\
        level¦50¦E/Tag: ¦1,5¦ 200 ¦GET /a¦Stack trace:¦#0 {main}¦ ---> ¦fail: a[0]¦a.rb:1:in 'b'¦#Fields: a b¦\
        0¦ failed¦errors¦A_B/503¦..F¦Caused by:¦LOG:  ¦HINT:  ¦# Time: ¦a,b¦,\"";
    let piece = prop::sample::select(pieces.split('¦').collect::<Vec<_>>());
    (prop::collection::vec(piece, 1..200), 0..7).prop_map(|(pieces, wrapper)| {
        let wrap = |line: &str| match wrapper {
            0 => wrap_in_docker_json(line) + "\n",
            1 => format!("2026-12-05T10:00:00Z stdout F {line}\n"),
            2 => format!("web-{} | {line}\n", line.len() % 2),
            3 => format!("Dec  5 10:00:00 box app[{}]: {line}\n", line.len() % 3),
            _ => format!("{line}\n"),
        };
        pieces.concat().lines().map(wrap).collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn assigns_every_line_to_exactly_one_group(first in generate_edge_case_text(), second in generate_edge_case_text()) {
        let log = Log::from_files(&[&first, &second], 5);
        let mut all = Selection::default();
        for group in log.folding.groups() {
            let own = log.folding.select_group_lines(|other| other == group.id);
            prop_assert_eq!(own.len(), group.stats.line_count);
            prop_assert!(own.intersection(&all).is_empty());
            let is_own = |file, line| log.folding.find_group_at(LineId { file, line }).is_some_and(|found| found.id == group.id);
            prop_assert!(own.refs().all(|lines| is_own(lines.file, lines.last)));
            all = all.union(&own);
        }
        prop_assert_eq!(all.len() as usize, first.lines().count() + second.lines().count());
    }

    #[test]
    fn folds_independently_of_block_boundaries(text in generate_edge_case_text(), block_lines in 1..6usize) {
        let outcome = |log: Log| {
            let selectors = ["has \"error\"", "where a = 7 or user = ann", "where $1 > 1", "where level > info or status = 200", "where time >= 10:00 after 1"];
            let opened: Vec<String> = (1..=log.folding.groups().len()).map(|group| log.open(group)).collect();
            (log.format_compact_lines(), opened, selectors.map(|selector| log.try_select(selector)))
        };
        prop_assert_eq!(outcome(Log::from_files(&[&text], block_lines)), outcome(Log::new(&text)));
    }

    #[test]
    fn selects_same_lines_as_naive_scan(records in prop::collection::vec(generate_model_record(), 1..80), limit in generate_model_record(), block_lines in 1..9usize) {
        let log = Log::from_files(&[&records.iter().map(KnownRecord::text).collect::<String>()], block_lines);
        let naive = |test: &dyn Fn(&KnownRecord) -> bool| {
            let lines = records.iter().flat_map(|record| vec![test(record); 1 + record.frames]);
            (1..).zip(lines).filter(|(_, hit)| *hit).map(|(line, _)| line).collect::<Vec<u64>>()
        };
        let KnownRecord { minute, status, millis, user, .. } = limit;
        prop_assert_eq!(
            log.select_lines(&format!("where status >= {status} and not user = {}", generate_name(user))),
            naive(&|record| record.status >= status && record.user != user)
        );
        prop_assert_eq!(
            log.select_lines(&format!("where \"in\" > {}s or time < 2026-12-05T10:{minute:02}", f64::from(millis) / 1000.0)),
            naive(&|record| record.millis > millis || record.minute < minute)
        );
        prop_assert_eq!(log.select_lines("has \"B.java\""), naive(&|record| record.frames > 0));
    }

    #[test]
    fn parses_or_rejects_arbitrary_selector_text(text in "(G1|L2|a:L3|where|has|not|in|open|time|before|[ ,;()\"'=<$1:*`\n“漢-]){0,24}") {
        if let Err(error) = Selector::parse(&text, &FileNames::new(["a", "b"])) {
            prop_assert!(error.to_string().contains("expected"), "{error}");
        }
    }
}
