//! The diff, applied by real git.

use std::fs;
use std::process::Command;

use eyes_check::diff::{EditContext, FileDiff, build_unified_diff};
use eyes_check::edits::Edits;
use fastrand::Rng;
use serde_json::json;

use crate::with_text;

const SECRET: &str = "hunter2";

/// The diff for `(line, old, new)` proposals on a file whose [`SECRET`] is masked.
fn build_diff(name: &str, raw: &[u8], proposals: &[(usize, String, String)]) -> FileDiff {
    let masked = String::from_utf8_lossy(raw).trim_start_matches('\u{feff}').replace(SECRET, "[token]");
    let answer: Vec<_> =
        proposals.iter().map(|(line, old, new)| json!({"line": line, "old": old, "new": new})).collect();
    let edits = with_text(&masked, |shown| Edits::from_answer(&json!(answer).to_string(), shown)).unwrap();
    assert_eq!(edits.rejected, []);
    let surroundings = EditContext {
        masked: (1..).zip(masked.lines()).collect(),
        raw: (1..).zip(raw.split_inclusive(|byte| *byte == b'\n').map(Vec::from)).collect(),
        is_utf8: str::from_utf8(raw).is_ok(),
    };
    build_unified_diff(name, &edits.iter_accepted_edits().collect::<Vec<_>>(), &surroundings)
}

fn generate_file(rng: &mut Rng) -> (Vec<String>, Vec<(usize, String, String)>) {
    let fillers =
        ["", "same", "same", "-- a/x", "++ b/x", "@@ -1 +1 @@", "\\ No newline", "\tsp ace ", "漢字", "pw=hunter2"];
    let news = ["", "x", "é字", "two\nlines", "\n", "end\n"];
    let ends: &[&str] = [&["\n"][..], &["\r\n"], &["\n", "\r\n"]][rng.usize(..3)];
    let (mut lines, mut proposals) = (Vec::new(), Vec::new());
    let length = rng.usize(1..25);
    for number in 1..=length {
        let mut line = fillers[rng.usize(..fillers.len())].to_owned();
        for word in 0..rng.usize(..7).saturating_sub(4) {
            let old = format!("<{number}.{word}>");
            line += &old;
            proposals.push((number, old, news[rng.usize(..news.len())].to_owned()));
        }
        lines.push(line + if number == length && rng.bool() { "" } else { ends[rng.usize(..ends.len())] });
    }
    if rng.usize(..4) == 0 {
        lines[0].insert(0, '\u{feff}');
    }
    (lines, proposals)
}

#[test]
fn builds_diff_that_git_applies_as_accepted_edits() {
    let odd_names: &[&str] =
        if cfg!(windows) { &["a b", "отчёт"] } else { &["a b", "отчёт", "q\"\\", "t\tn\n", "-x ", "d/e"] };
    let (directory, mut rng) = (tempfile::tempdir().unwrap(), Rng::with_seed(5));
    let (mut patch, mut expected, mut applied, mut left_out) = (String::new(), Vec::new(), 0, 0);
    for case in 0..600 {
        let (mut lines, proposals) = generate_file(&mut rng);
        let name = format!("{case}{}", odd_names.get(case % 10).unwrap_or(&".txt"));
        let path = directory.path().join(&name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, lines.concat()).unwrap();
        let diff = build_diff(&name, lines.concat().as_bytes(), &proposals);

        let original = lines.clone();
        for (number, old, new) in proposals {
            let beside_secret =
                original[number.saturating_sub(2)..original.len().min(number + 1)].concat().contains(SECRET);
            assert_eq!(diff.left_out.keys().any(|at| at.line == number as u64), beside_secret);
            let last_ended = original[..number].iter().rfind(|line| line.ends_with('\n'));
            let line_break = if last_ended.is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" };
            if beside_secret {
                left_out += 1;
            } else {
                lines[number - 1] = lines[number - 1].replace(&old, &new.replace('\n', line_break));
                applied += 1;
            }
        }
        patch += &diff.text;
        expected.push((path, lines.concat()));
    }
    assert!(applied > 1000 && left_out > 300 && !patch.contains(SECRET) && !patch.contains("[token]"));

    fs::write(directory.path().join("all.diff"), &patch).unwrap();
    let mut git = Command::new("git");
    git.args(["-c", "core.autocrlf=false", "apply", "--whitespace=nowarn", "all.diff"]).current_dir(&directory);
    let output = git.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    for (path, text) in expected {
        assert_eq!(fs::read_to_string(&path).unwrap(), text, "{path:?}");
    }
}

#[test]
fn omits_line_that_differs_from_file_bytes() {
    let edit = |line, new: &str| [(line, "b".to_owned(), new.to_owned())];
    let raw = b"caf\xe9\nb\nx\nb\n";
    let reasons = |diff: FileDiff| (diff.text, diff.left_out.into_values().collect::<Vec<_>>());
    assert_eq!(
        reasons(build_diff("f", raw, &edit(2, "c"))),
        (String::new(), vec!["the line or one next to it is not byte for byte the file's"])
    );
    assert_eq!(reasons(build_diff("f", raw, &edit(4, "é"))), (String::new(), vec!["the file is not UTF-8"]));
    assert_eq!(build_diff("f", raw, &edit(4, "c")).text, "--- a/f\n+++ b/f\n@@ -2,3 +2,3 @@\n b\n x\n-b\n+c\n");
}
