//! Searching masked text.

use eyes_mask::SearchPattern;
use fastrand::Rng;

use crate::generated::{HEX, generate_string};
use crate::{UUID, create_masker, mask_text};

fn compile_pattern(pattern: &str) -> SearchPattern {
    SearchPattern::new(&create_masker().tag_pattern_ids(pattern), false).unwrap()
}

fn assert_matches(line: &str, matching: &[&str], not_matching: &[&str]) {
    let masked = mask_text(line);
    for (patterns, expected) in [(matching, true), (not_matching, false)] {
        for pattern in patterns {
            assert_eq!(compile_pattern(pattern).is_match(&masked), expected, "{pattern} in {masked}");
            let found = compile_pattern(pattern).find_lines(&format!("\n{masked}\n"));
            assert_eq!(found.iter().any(|found| found.line_index == 1), expected, "{pattern} in a block");
        }
    }
}

#[test]
fn matches_id_tag_with_id_format_pattern() {
    let id = "5c1e9d7a40b84f3b8e2a6d90f7c3b145";
    assert_matches(
        &format!("req-{UUID} GET /v2/{id}/servers"),
        &[
            r"req-[0-9a-f]{8}-[0-9a-f]{4}-",
            r"^req-[a-f0-9-]{36} GET",
            r"\b[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}\b",
            r"[0-9A-F]{8}(-[0-9A-F]{4}){3}",
            r"/v2/\w{32}/servers$",
            r"/[[:xdigit:]]+/",
            "req-96abccce",
            "req-96ab",
            "96ABCCCE",
            &format!(r"req-{UUID} GET /v2/{id}\b"),
            &UUID.replace('-', r"\-"),
            &mask_text(UUID),
            r"\[uuid:",
        ],
        &["id", "uuid", r"\[", ":", "[0-9a-f]{33}", "999", "bbb", r"\d{6}", "8d1f", &UUID.replace("23b4", "23b5")],
    );
}

#[test]
fn matches_neither_secret_nor_mask_text() {
    assert_matches(
        "login password=hunter2x9 done",
        &[r"password=\S+ done", r"password=\w+", r"=\[token\]", "=[token]"],
        &["hunter", "password=h", r"password=\w{9} ", "token", "oke", r"password=\d", "password=[a-m]"],
    );
    assert_matches("mysql -phunter2x9", &[], &["token"]);
}

#[test]
fn matches_code_that_resembles_mask() {
    for line in ["return cache[key];", "const [key] = pair;", "{ [key]: 1 }", "useMemo(load, [key])", "get()[key]"] {
        assert_matches(line, &["key"], &[]);
    }
    assert!(compile_pattern("key").from_secret_free_text().is_match("usage: get [key]"));
}

#[test]
fn matches_raw_and_decoded_json_escapes() {
    assert_matches(
        r#"{"user":"M\u00fcller \ud83d\ude00","url":"\/api\/v1","log":"\u003cb\u003e \"C:\\temp\" K\\u00f6ln"}"#,
        &["Müller 😀", "(?i)MÜLLER", "M.ller", r"M\\u00fc", "/api/v1", "<b>", r#" "C:\\temp" "#, "Köln"],
        &["Möller", "/api/v2"],
    );
    assert_eq!(compile_pattern("ü,ü").find_match(r#""\u00e4\u00e4 \u00fc,\u00fc""#), Some(14));
}

#[test]
fn accepts_tag_in_literal() {
    let line = mask_text(&format!("(req-{UUID})"));
    assert!(SearchPattern::from_literal(&line, true).unwrap().is_match(&line));
    assert!(!SearchPattern::from_literal("UUID", true).unwrap().is_match(&line));
}

#[test]
fn matches_same_lines_with_masked_ids() {
    let patterns = [r"-[0-9a-f]{12}\b", r"\b[0-9a-f]{32}$", r"id", r"^\S{36} ", r"GET [\w-]+ id", r"p\s+\w", "GET.*up"];
    for seed in 0..20 {
        let mut rng = Rng::with_seed(seed);
        let mut text = String::new();
        for _ in 0..2000 {
            let uuid = [8, 4, 4, 4, 12].map(|length| generate_string(&mut rng, HEX, length)).join("-");
            let id = format!("a{}", generate_string(&mut rng, HEX, 31));
            text += rng.choice([&*uuid, &*id, "GET", "id", "up", "x", "y", "z"]).unwrap();
            text.push(rng.choice([' ', '\n']).unwrap());
        }
        let masked = mask_text(&text);
        for pattern in patterns {
            let regex = regex::Regex::new(pattern).unwrap();
            let expected: Vec<_> =
                text.lines().enumerate().filter(|(_, line)| regex.is_match(line)).map(|(index, _)| index).collect();
            let actual: Vec<_> =
                compile_pattern(pattern).find_lines(&masked).iter().map(|found| found.line_index).collect();
            assert_eq!(actual, expected, "{pattern}, seed {seed}");
        }
    }
}
