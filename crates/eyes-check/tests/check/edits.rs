use eyes_check::edits::Edits;
use serde_json::json;

use crate::{with_files, with_text};

const TEXT: &str = "teh cat sat on teh mat\npassword = [token] # old\naaa colour\n";

#[test]
fn rejects_each_kind_of_invalid_edit() {
    for (line, old, new, reason) in [
        (json!(1), "teh", "the", "`old` is in the line more than once"),
        (json!(3), "aa", "b", "`old` is in the line more than once"),
        (json!(1), "", "x", "`old` is in the line more than once"),
        (json!("L1"), "colour", "color", "`old` is not in the line; it is in L3"),
        (json!("2"), "= [tok", "x", "touches a mask"),
        (json!(3), "colour", "[uuid:1a2b3c4d-aaaa]", "touches a mask"),
        (json!(3), "colour", "colour", "changes nothing"),
        (json!(3), "colour", "a\u{1b}[0m", "`new` holds a control character"),
        (json!(9), "a", "b", "L9 was not shown"),
        (json!("L1-L2"), "cat", "dog", "an edit changes one line, not a range"),
        (json!(null), "cat", "dog", "names no line"),
    ] {
        let answer = json!({"line": line, "old": old, "new": new}).to_string();
        let edits = with_text(TEXT, |shown| Edits::from_answer(&answer, shown)).unwrap();
        assert_eq!((edits.iter_accepted_edits().count(), edits.rejected[0].reason.as_str()), (0, reason), "{answer}");
    }
}

#[test]
fn keeps_first_overlapping_edit_and_drops_duplicates() {
    let answer = r##"Here you go:
        {"edits": [{"line": 1, "old": "teh cat", "new": "the cat"}, {"line": 1, "old": "cat sat", "new": "x"}]}
        {"line": 1, "old": "teh cat", "new": "the cat"}
        {"line": 1, "old": " sat", "new": " lay"}
        {"line": 1 "old" "broken"}
        {"line": 2, "old": "# old", "new": "# new", "why": "beside a mask"}"##;
    let edits = with_text(TEXT, |shown| Edits::from_answer(answer, shown)).unwrap();
    assert_eq!(
        edits.iter_accepted_edits().map(|edit| edit.new.as_str()).collect::<Vec<_>>(),
        ["the cat", " lay", "# new"]
    );
    let reasons: Vec<_> = edits.rejected.iter().map(|rejected| &rejected.reason[..14]).collect();
    assert_eq!(reasons, ["overlaps the e", "not valid JSON"]);
}

#[test]
fn resolves_file_by_name() {
    let answer = r#"[{"file": "docs/b.md", "line": 1, "old": "x", "new": "y"}, {"line": "a.md:L1", "old": "x", "new": "z"},
                     {"file": "c.md", "line": 1, "old": "x", "new": "y"}]"#;
    let edits = with_files(&[("a.md", "x"), ("b.md", "x")], |shown| Edits::from_answer(answer, shown)).unwrap();
    assert_eq!(
        edits.iter_accepted_edits().map(|edit| (edit.at.file.index(), edit.new.as_str())).collect::<Vec<_>>(),
        [(0, "z"), (1, "y")]
    );
    assert_eq!(edits.rejected[0].reason, "c.md:L1 was not shown");
}

#[test]
fn does_not_parse_prose_as_empty_edit_list() {
    with_text(TEXT, |shown| {
        assert_eq!(Edits::from_answer("I would fix the typos [1].", shown), None);
        assert_eq!(Edits::from_answer("NOT IN INPUT", shown), Some(Edits::default()));
        assert_eq!(Edits::from_answer("[]", shown), Some(Edits::default()));
    });
}

/// The `new` of each accepted edit, and the reason of each rejected one.
fn collect_outcomes(answer: &str) -> Vec<String> {
    let edits = with_text(TEXT, |shown| Edits::from_answer(answer, shown)).unwrap();
    edits
        .iter_accepted_edits()
        .map(|edit| edit.new.clone())
        .chain(edits.rejected.iter().map(|one| one.reason.clone()))
        .collect()
}

#[test]
fn does_not_write_line_label_into_file() {
    for new in ["L3| aaa color", "app.log:L3| aaa color", "aaa color\nL4| more"] {
        let answer = json!({"line": "L3", "old": "aaa colour", "new": new});
        assert_eq!(collect_outcomes(&answer.to_string()), ["`new` holds a line's label"]);
    }
    assert_eq!(collect_outcomes(r#"{"line": 3, "old": "aaa", "new": "L2 cache | b"}"#), ["L2 cache | b"]);
}

#[test]
fn preserves_backslashes_of_unescaped_path() {
    for path in [r"C:\temp\new\dir", r"\\server\share\new"] {
        assert_eq!(collect_outcomes(&format!(r#"{{"line": 3, "old": "aaa", "new": "{path}"}}"#)), [path]);
    }
    assert_eq!(collect_outcomes(r#"{"line": 3, "old": "aaa", "new": "a\nb\\c", "why": "\d"}"#), ["a\nb\\c"]);
}

#[test]
fn rejects_edit_with_unknown_keys() {
    let (good, odd) = (r#"{"line": 1, "old": "cat", "new": "dog"}"#, r#"{"line": 3, "before": "a", "after": "b"}"#);
    assert_eq!(collect_outcomes(&format!("{good}\n{odd}")), ["dog", "has no `old`"]);
    assert_eq!(with_text(TEXT, |shown| Edits::from_answer(odd, shown)), None);
}

#[test]
fn parses_line_number_with_word_prefix() {
    for (line, expect) in [("line 3", "b"), ("Line 3", "b"), ("line 9", "L9 was not shown"), ("last", "names no line")]
    {
        assert_eq!(collect_outcomes(&json!({"line": line, "old": "aaa", "new": "b"}).to_string()), [expect]);
    }
}

#[test]
fn does_not_parse_table_as_empty_edit_list() {
    for last in ["Other lines: NOT IN INPUT", "NOT IN INPUT"] {
        let answer = format!("| Line | Old | New |\n|---|---|---|\n| L3 | colour | color |\n\n{last}");
        assert_eq!(with_text(TEXT, |shown| Edits::from_answer(&answer, shown)), None);
    }
}
