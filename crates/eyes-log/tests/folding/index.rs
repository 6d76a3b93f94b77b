//! Stored, resumed and merged indexes.

use eyes_log::{DecodeError, Folding, FoldingBuilder, LogIndex};
use eyes_text::{FileId, LineId, MemoryInput, Selection, enumerate_files};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::properties::generate_edge_case_text;
use crate::{Log, detect_format, generate_lines, generate_name};

/// Indexes each prefix of `text` in turn, storing and loading the index in between, and then all of it.
pub fn fold_resumed_index(text: &str, prefix_ends: &[usize], block_lines: usize) -> Folding {
    let format = detect_format(text);
    let mut index = LogIndex::new(FileId::FIRST, format.clone());
    for &end in prefix_ends {
        let Ok(()) = index.extend(&MemoryInput::new([&text[..text.floor_char_boundary(end)]], block_lines));
        index = LogIndex::from_bytes(&index.to_bytes(), FileId::FIRST, format.clone()).unwrap();
    }
    let Ok(()) = index.extend(&MemoryInput::new([text], block_lines));
    let mut builder = FoldingBuilder::new(vec![format]);
    builder.add_index(index);
    builder.finish()
}

/// Folds `texts` from one index per file. Each index is built as file 0, so loading has to renumber it.
fn fold_merged_indexes(texts: &[&str]) -> Folding {
    let input = MemoryInput::new(texts, 50);
    let mut builder = FoldingBuilder::new(texts.iter().map(|text| detect_format(text)).collect());
    for (file, text) in enumerate_files(texts.iter()) {
        let mut index = LogIndex::new(FileId::FIRST, detect_format(text));
        let Ok(()) = index.extend(&MemoryInput::new([text], 3));
        let mut index = LogIndex::from_bytes(&index.to_bytes(), file, detect_format(text)).unwrap();
        let Ok(()) = index.extend(&input);
        builder.add_index(index);
    }
    builder.finish()
}

fn generate_unique_words(n: usize) -> String {
    (0..5 + n % 4).map(|word| generate_name(n * 8 + word)).collect::<Vec<_>>().join(" ")
}

fn list_group_lines(folding: &Folding) -> Vec<Selection> {
    folding.iter_group_ids().map(|id| folding.select_group_lines(|group| group == id)).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(12), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn resumes_index_to_same_result_as_full_build(text in generate_edge_case_text(), ends in prop::array::uniform3(0..100usize), block_lines in 1..6usize) {
        let mut prefix_ends = ends.map(|percent| text.len() * percent / 100);
        prefix_ends.sort_unstable();
        prop_assert_eq!(fold_resumed_index(&text, &prefix_ends, block_lines), Log::new(&text).folding);
    }

    #[test]
    fn merges_indexes_to_same_groups_as_single_pass(first in generate_edge_case_text(), second in generate_edge_case_text()) {
        let merged = fold_merged_indexes(&[&first, &second, &first]);
        let single_pass = Log::from_files(&[&first, &second, &first], 4).folding;
        prop_assert_eq!(list_group_lines(&merged), list_group_lines(&single_pass));
        prop_assert_eq!(merged.files(), single_pass.files());
        for (merged, expected) in merged.groups().iter().zip(single_pass.groups()) {
            prop_assert_eq!((merged.stats, &merged.template_ids), (expected.stats, &expected.template_ids));
        }
    }

    #[test]
    fn round_trips_stored_folding(first in generate_edge_case_text(), second in generate_edge_case_text()) {
        let folding = Log::from_files(&[&first, &second], 5).folding;
        let formats = vec![detect_format(&first), detect_format(&second)];
        prop_assert_eq!(Folding::from_bytes(&folding.to_bytes(), formats).unwrap(), folding);
    }
}

#[test]
fn resumes_index_after_table_overflow() {
    let text = generate_lines(19_000, |n| {
        format!("2026-12-05 {:02}:{:02}:{:02} {}", n / 3600, n / 60 % 60, n % 60, generate_unique_words(n))
    });
    let resumed = fold_resumed_index(&text, &[text.len() / 2, text.len() * 9 / 10], 100);
    assert!(resumed.groups().iter().any(|group| group.is_mixed));
    assert!(resumed == Log::new(&text).folding);
}

#[test]
fn resumes_index_inside_oversized_record() {
    let frames = "  File \"a.py\", line 1, in f\n    g()\n".repeat(300);
    let text =
        format!("2026-12-05 10:00:00 ERROR crashed\nTraceback (most recent call last):\n{frames}KeyError: 'a'\n");
    for percent in [50, 67, 80] {
        assert_eq!(fold_resumed_index(&text, &[text.len() * percent / 100], 1), Log::new(&text).folding);
    }
}

#[test]
fn retains_all_lines_and_rare_error_when_merging_into_full_table() {
    let first = generate_lines(16_500, generate_unique_words);
    let second =
        generate_lines(
            900,
            |n| if n == 800 { "disk FATAL write lost".into() } else { generate_unique_words(n + 20_000) },
        );
    let folding = fold_merged_indexes(&[&first, &second]);
    assert!(folding.groups().len() < 16_100);
    assert_eq!(folding.groups().iter().map(|group| group.stats.line_count).sum::<u64>(), 17_400);
    let error = folding.find_group_at(LineId { file: FileId::new(1), line: 801 }).unwrap();
    assert_eq!((error.stats.record_count, error.example.as_str()), (1, "disk FATAL write lost"));
}

#[test]
fn indexes_names_and_types_of_fields_that_rare_records_have() {
    let padding = "x".repeat(700);
    let text = generate_lines(900, |n| match n {
        850 => format!(r#"{{"msg":"slow query","sql":"{padding}","took":"1.5s","db":{{"rows":7}}}}"#),
        _ => format!(r#"{{"msg":"{} served","status":200}}"#, generate_unique_words(n % 300)),
    });
    let folding = fold_resumed_index(&text, &[text.len() / 2, text.len() - 10], 10);
    let fields: Vec<_> = folding.fields().iter().map(|field| (field.name.as_str(), field.kind.name())).collect();
    assert_eq!(
        fields,
        [("msg", "text"), ("status", "number"), ("sql", "text"), ("took", "seconds"), ("db.rows", "number")]
    );
}

#[test]
fn rejects_corrupt_or_truncated_bytes() {
    let text = generate_lines(30, |n| format!("2026-12-05 10:00:{n:02} INFO job {n} done"));
    let mut index = LogIndex::new(FileId::FIRST, detect_format(&text));
    let Ok(()) = index.extend(&MemoryInput::new([&text], 4));
    let index_bytes = index.to_bytes();
    let folding_bytes = Log::new(&text).folding.to_bytes();
    for offset in 0..index_bytes.len().min(folding_bytes.len()) {
        for is_truncated in [false, true] {
            let [index_bytes, folding_bytes] = [&index_bytes, &folding_bytes].map(|bytes| {
                let mut damaged = bytes.clone();
                damaged[offset] ^= 0x10;
                damaged.truncate(if is_truncated { offset } else { usize::MAX });
                damaged
            });
            assert_eq!(
                LogIndex::from_bytes(&index_bytes, FileId::FIRST, detect_format(&text)).err(),
                Some(DecodeError::Corrupt)
            );
            assert_eq!(
                Folding::from_bytes(&folding_bytes, vec![detect_format(&text)]).err(),
                Some(DecodeError::Corrupt)
            );
        }
    }
    assert_eq!(Folding::from_bytes(&folding_bytes, Vec::new()).err(), Some(DecodeError::Corrupt));
}

#[test]
fn computes_template_id_independently_of_other_lines_and_process() {
    let alone = Log::new("job 7 failed for user ann\n");
    let among_others = Log::new(
        &(generate_lines(40, |n| format!("job {n} failed for user {}", generate_name(n)))
            + "job 9 failed for user ann\n"),
    );
    let id = alone.folding.find_template_id_at(LineId { file: FileId::FIRST, line: 1 }).unwrap();
    assert_eq!(among_others.folding.find_template_id_at(LineId { file: FileId::FIRST, line: 41 }), Some(id));
    assert_ne!(among_others.folding.find_template_id_at(LineId { file: FileId::FIRST, line: 40 }), Some(id));
    assert_eq!(id.to_string(), "9964045ee09d6ef5");
}

#[test]
fn selects_lines_by_time_range_including_inherited_times() {
    // Each timestamp is followed by 2,999 records that inherit it.
    let log = Log::new(&generate_lines(12_000, |n| match n {
        _ if n < 50 || n % 3000 == 0 => format!("2026-12-05T10:0{}:00Z batch started", n / 3000),
        _ => format!("item {n} copied"),
    }));
    let minute_two = "2026-12-05T10:02:00Z".parse::<jiff::Timestamp>().unwrap().as_millisecond();
    let narrowed = log.folding.select_lines_in_time_range(minute_two..=minute_two);
    let mut record_count = 0;
    let Ok(()) = log.folding.walk_records(
        &log.input,
        &narrowed,
        true,
        |count: &mut u64, record| *count += u64::from(record.millis == Some(minute_two)),
        |count| record_count += count,
    );
    assert_eq!(record_count, 3000);
    assert!(narrowed.len() < 5100, "{narrowed:?}");
}
