use eyes_text::{FileId, LineId, LineSet, MemoryInput, Selection, compute_excerpt_range, estimate_tokens};

use super::*;
use crate::bm25::rank_texts;

const NO_KEYWORDS: &[&str] = &[];

fn generate_unrelated_lines(lines: usize) -> String {
    (0..lines)
        .map(|line| format!("Nothing of note happened here, and the day went on as usual, part x{line}.\n"))
        .collect()
}

/// Ranks `files` at two block sizes, and asserts that the results are equal.
fn rank_files(files: &[(&str, &str)], task: &str, budget: usize) -> Ranking {
    let facts: Vec<_> = files.iter().map(|(name, _)| FileMetadata { name, headings: &[], label_tokens: 3 }).collect();
    let [first, other] = [3, 1000].map(|block_lines| {
        let input = MemoryInput::new(files.iter().map(|(_, text)| text), block_lines);
        rank_passages(
            &input,
            &Selection::from_files(FileId::iter_file_range(files.len())),
            &facts,
            &Query::new(task, NO_KEYWORDS),
            budget,
        )
        .unwrap()
    });
    assert_eq!(collect_refs(&first), collect_refs(&other));
    first
}

fn collect_refs(ranking: &Ranking) -> Vec<Ref> {
    ranking.first.iter().chain(&ranking.more).map(|passage| passage.lines).collect()
}

/// Returns the file index and the line number of the only line that a token budget of 0 selects.
fn find_best_line(files: &[(&str, &str)], task: &str) -> (usize, u64) {
    let lines = rank_files(files, task, 0).first[0].lines;
    (lines.file.index(), lines.first)
}

#[test]
fn matches_inflected_and_normalized_forms() {
    let pairs = [
        ("Which connections failed?", "the connection fails"),
        ("Wo sind die Häuser?", "ein Haus"),
        ("Где были книги?", "нет книг"),
        ("cafe", "CAFE\u{301}"),
        ("talossa", "talossamme"),
        ("retry limit", "const MAX_RETRIES"),
        ("server", "new HTTPServer()"),
        ("websocket", "WebSocket"),
        ("parseConfig", "parse_config"),
        ("서버", "서버가 멈췄다"),
        ("ไฟฟ้า", "ระบบไฟฟ้าขัดข้อง"),
        ("サーバ", "ｻｰﾊﾞが停止"),
        ("gpu", "ＧＰＵが停止"),
        ("to be", "to be or not"),
    ];
    for (task, text) in pairs {
        let scores = rank_texts(&Query::new(task, NO_KEYWORDS), &["where were the others", text]);
        assert!(scores[0] == 0.0 && scores[1] > 0.0, "{task}: {scores:?}");
    }
}

#[test]
fn ranks_rare_words_phrases_and_keywords_higher() {
    let scores = rank_texts(&Query::new("disk error", &["volume"]), &["error a", "error b", "disk c", "volume d"]);
    assert!(scores[2] > scores[0] && scores[3] > scores[0]);
    let scores =
        rank_texts(&Query::new("10.2.3.4", NO_KEYWORDS), &["3 a b c 10 d e f 4 g h i 2", "a b c d e f g h i 10.2.3.4"]);
    assert!(scores[1] > scores[0]);
}

#[test]
fn matches_two_character_japanese_word_in_unspaced_text() {
    let text = format!("{}昨夜の停電で装置が止まりました。\n", "電車はいつも通りに停まります。\n".repeat(40));
    assert_eq!(find_best_line(&[("a.txt", &text)], "停電"), (0, 41));
    assert_eq!(rank_files(&[("a.txt", &text)], "電池", 500), Ranking::default());
}

#[test]
fn returns_empty_ranking_when_no_word_matches() {
    for task in ["What is the zebra?", "", "???"] {
        assert_eq!(rank_files(&[("zebra.txt", &generate_unrelated_lines(50))], task, 500), Ranking::default());
    }
}

#[test]
fn scores_file_names_and_headings() {
    let same = "the limit is five\n";
    assert_eq!(find_best_line(&[("src/cache.rs", same), ("src/retry.rs", same)], "retry limit"), (1, 1));
    assert_eq!(find_best_line(&[("cache.rs", same), ("billing.rs", same)], "billing"), (1, 1));
    let manual = format!(
        "# Uploads\n{0}the size limit is five\n{0}# Downloads\n{0}the size limit is nine\n{0}",
        generate_unrelated_lines(100)
    );
    assert_eq!(find_best_line(&[("a.md", &manual)], "size limit of downloads"), (0, 304));
}

#[test]
fn respects_token_budget_and_lists_remaining_passages() {
    let text = format!("{}The pump stalled again.\n", generate_unrelated_lines(30)).repeat(60);
    let ranking = rank_files(&[("a.txt", &text)], "pump", 200);
    let [first, more] =
        [ranking.first, ranking.more].map(|list| list.iter().map(|passage| passage.lines).collect::<Selection>());
    let lines: Vec<_> = text.lines().collect();
    let used_tokens: usize =
        first.get_line_set(FileId::FIRST).lines().map(|line| estimate_tokens(lines[line as usize - 1]) + 3).sum();
    assert!((150..=200).contains(&used_tokens), "{used_tokens}");
    assert!(!more.is_empty() && first.intersection(&more).is_empty());
}

#[test]
fn returns_only_selected_lines() {
    let selection = [(FileId::FIRST, LineSet::from_range(2, 2))].into_iter().collect();
    let input = MemoryInput::new(["pump\npump\npump"], 2);
    let ranking =
        rank_passages(&input, &selection, &[FileMetadata::default()], &Query::new("pump", NO_KEYWORDS), 500).unwrap();
    assert_eq!(ranking.first.iter().map(|passage| passage.lines).collect::<Selection>(), selection);
}

#[test]
fn ranks_long_line_by_best_substring() {
    let padding = "{\"pump\":\"fine\"},".repeat(5000);
    let line = format!("{padding}{{\"pump\":\"stalled\"}},{padding}");
    let ranking = rank_files(&[("a.json", &line)], "stalled pump", 2000);
    let (at, focus) = ranking.first[0].focus[0];
    assert_eq!(at, LineId { file: FileId::FIRST, line: 1 });
    assert!(line[compute_excerpt_range(&line, LONG_LINE_BYTES, focus)].contains("stalled"));
}

#[test]
fn retains_early_match_during_candidate_pruning() {
    let text = format!("pump stalled\n{}", "pump\n".repeat(70_000));
    assert_eq!(find_best_line(&[("a.txt", &text)], "stalled pump"), (0, 1));
}

#[test]
fn demotes_secondary_categories_unless_requested() {
    let categories = [
        ("tests/a.rs", "pump(stall, pump);\n", "test"),
        ("CHANGELOG.md", "pump stall, pump\n", "version"),
        ("package-lock.json", "pump stall, pump\n", "version"),
    ];
    for (name, text, category_word) in categories {
        let files = [(name, text), ("b.rs", "pump(stall);\n")];
        assert_eq!(find_best_line(&files, "pump stall").0, 1, "{name}");
        assert_eq!(find_best_line(&files, &format!("pump stall, in which {category_word}?")).0, 0, "{name}");
    }
}

#[test]
fn extends_wrapped_prose_to_sentence_boundaries() {
    let sentence = "On the third day of the\ntrial, which was a wet one,\nthe pump was found to\nhave run dry for an\nhour or more.\n";
    let text = format!("{}{sentence}", generate_unrelated_lines(5)).repeat(20);
    let ranking = rank_files(&[("a.pdf", &text)], "pump", 200);
    for Passage { lines, .. } in ranking.first.iter().chain(&ranking.more) {
        assert!((1..=6).contains(&(lines.first % 10)) && lines.last % 10 <= 5, "{lines:?}");
    }
    assert!(!ranking.first.is_empty());
}

#[test]
fn stops_at_relevance_threshold() {
    let weak_matches = format!("{}The pump was inspected.\n", generate_unrelated_lines(30)).repeat(40);
    let text = format!("{weak_matches}{}The pump stalled when the valve jammed.\n", generate_unrelated_lines(30));
    let ranking = rank_files(&[("a.txt", &text)], "Why did the pump stall at the valve?", 2000);
    let selected: Selection = ranking.first.iter().map(|passage| passage.lines).collect();
    assert!(selected.contains(LineId { file: FileId::FIRST, line: 1271 }) && selected.len() <= 5, "{selected:?}");
    assert!(!ranking.more.is_empty());
}

#[test]
fn matches_abbreviations_and_embedded_stems_in_names() {
    let query = Query::new("authentication of dispatched websocket requests", NO_KEYWORDS);
    let cases = [("auth", 0.6), ("urldispatcher", 0.6), ("WebSocket", 1.0), ("send_request", 0.5), ("au", 0.0)];
    for (name, expected_coverage) in cases {
        assert_eq!(query.create_matcher().match_name(name).coverage, expected_coverage, "{name}");
    }
}
