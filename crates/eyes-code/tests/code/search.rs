//! Ranking of definitions, and the answer to an identifier.

use eyes_code::FileKind;
use eyes_code::search::{Answer, CodeQuery, FileInfo, Row, answer_query, build_shortlist};
use eyes_text::{FileId, LineSet, MemoryInput, Ref, Selection};

use crate::Fixture;

fn search_selection(files: &[(&str, &str)], task: &str, selection: &Selection, max_tokens: usize) -> Answer {
    let fixtures: Vec<_> = files.iter().map(|(path, text)| Fixture::new(path, text)).collect();
    let infos =
        files.iter().map(|(path, _)| FileInfo { path, kind: FileKind::from_path(path).unwrap(), label_tokens: 4 });
    let infos: Vec<_> = infos.collect();
    let input = MemoryInput::new(fixtures.iter().map(|fixture| fixture.text.as_str()), 1000);
    let query = CodeQuery::new(task, &[""; 0]);
    let shortlist = build_shortlist(&input, selection, &infos, &query).unwrap();
    let parsed: Vec<_> = shortlist.candidates().iter().map(|file| fixtures[*file].as_parsed(*file)).collect();
    answer_query(&query, &shortlist, &parsed, selection, max_tokens)
}

fn search_files(files: &[(&str, &str)], task: &str) -> Answer {
    search_selection(files, task, &Selection::from_files(FileId::iter_file_range(files.len())), 4000)
}

fn list_shown_ranges(answer: &Answer) -> Vec<(usize, u64, u64)> {
    let shown = answer.rows.iter().filter_map(|row| match row {
        Row::Lines(Ref { file, first, last }) => Some((file.index(), *first, *last)),
        Row::Annotation(..) => None,
    });
    shown.collect()
}

fn list_annotations(answer: &Answer) -> Vec<String> {
    let annotations = answer.rows.iter().filter_map(|row| match row {
        Row::Annotation(lines, text) => Some(format!("{}:{}-{} {text}", lines.file.index(), lines.first, lines.last)),
        Row::Lines(_) => None,
    });
    annotations.collect()
}

#[test]
fn ranks_named_definition_first_and_whole() {
    let uses = "// The pump stalls when drain_tank finds the valve shut.\n".repeat(3000);
    let definitions = [
        ("b.rs", "fn drain_tank(\n    a: u8,\n) -> u8 {\n    a\n}\nfn other() {}\n"),
        ("b.py", "def drain_tank(a):\n    b = a\n\n    b += 1\n    return b\n\nother = 1\n"),
        ("b.c", "int drain_tank(int a)\n{\nout:\n    return a;\n}\nint other;\n"),
        ("b.rb", "def drain_tank(a)\n  b = a\n  b += 1\n  b\nend\nother = 1\n"),
        ("b.kt", "fun drain_tank(a: Int) {\n    val b = a\n\n    return b\n}\n\nval other = 1\n"),
    ];
    for file in definitions {
        let answer =
            search_files(&[("a.rs", &uses), file], "Why does the pump stall in drain_tank if the valve is shut?");
        assert_eq!(list_shown_ranges(&answer)[0], (1, 1, 5), "{}", file.0);
    }
}

#[test]
fn shows_short_function_bodies_and_remaining_signatures() {
    let function = format!("fn step() {{\n{0}    pump();\n{0}}}\n", "    idle();\n".repeat(4));
    let answer = search_files(&[("a.rs", &function.repeat(30))], "pump");
    assert_eq!(list_shown_ranges(&answer), [(0, 1, 11), (0, 12, 22), (0, 28, 28), (0, 39, 39), (0, 50, 50)]);
    assert_eq!(list_annotations(&answer)[0], "0:23-33 fn step()");
}

#[test]
fn demotes_secondary_code_unless_requested() {
    let body = "fn run() {\n    pump(stall, pump);\n}\n";
    let cases = [
        ("tests/a.rs", body, "test"),
        ("a.spec.ts", "function run() {\n    pump(stall, pump);\n}\n", "tests"),
        ("a.rs", "mod tests {\n    fn run() {\n        pump(stall, pump);\n    }\n}\n", "test"),
        ("examples/a.rs", body, "example"),
        ("a.rs", "// @generated\nfn run() {\n    pump(stall, pump);\n}\n", "generated"),
    ];
    for (path, text, category_word) in cases {
        let files = [(path, text), ("b.rs", "fn run() {\n    pump(stall);\n}\n")];
        assert_eq!(list_shown_ranges(&search_files(&files, "pump stall"))[0].0, 1, "{path}");
        assert_eq!(
            list_shown_ranges(&search_files(&files, &format!("pump stall, in which {category_word}?")))[0].0,
            0,
            "{path}"
        );
    }
}

#[test]
fn ranks_definition_above_imports_and_uses_file_path() {
    let files = [
        ("__init__.py", "from .b import retry_policy\nfrom .c import retry_policy as policy\n"),
        ("b.py", "def retry_policy():\n    return 1\n"),
    ];
    assert_eq!(list_shown_ranges(&search_files(&files, "what is the retry policy"))[0], (1, 1, 2));
    assert_eq!(list_shown_ranges(&search_files(&files, "retryPolicy"))[0], (1, 1, 2));
    let same = "def check():\n    return limit\n";
    assert_eq!(
        list_shown_ranges(&search_files(&[("cache.py", same), ("auth.py", same)], "authentication limit"))[0].0,
        1
    );
    assert_eq!(search_files(&files, "zebra stripes"), Answer::default());
}

#[test]
fn marks_gaps_in_long_function_unless_it_is_named() {
    let filler = "    total += 1\n".repeat(150);
    let text = format!("def run_all(total):\n{filler}    flush_cache(total)\n{filler}");
    let answer = search_files(&[("a.py", &text)], "when is the cache flushed");
    let shown = list_shown_ranges(&answer);
    assert!(shown[0] == (0, 1, 1) && (shown[1].1..=shown[1].2).contains(&152), "{shown:?}");
    let gaps = [format!("0:2-{} [omitted]", shown[1].1 - 1), format!("0:{}-302 [omitted]", shown[1].2 + 1)];
    assert_eq!(list_annotations(&answer)[1..], gaps);
    assert_eq!(list_shown_ranges(&search_files(&[("a.py", &text)], "show function run_all")), [(0, 1, 302)]);
}

#[test]
fn lists_identifier_references_under_enclosing_definitions() {
    let files = [
        (
            "a.py",
            "from b import drain\n\nclass Tank:\n    def empty(self):\n        drain(self)\n        drained = 1\n",
        ),
        ("b.py", "def drain(tank):\n    pass\n"),
    ];
    let answer = search_files(&files, "drain");
    assert_eq!(list_shown_ranges(&answer), [(1, 1, 2), (0, 5, 5)]);
    assert_eq!(list_annotations(&answer), ["0:4-6 in Tank.empty"]);
    assert_eq!(answer.summary.unwrap().as_str(), "definitions: 1; uses: 1 of 2 (mode grep lists all)");
}

#[test]
fn lists_members_of_long_type() {
    let methods: String =
        (0..4).map(|index| format!("    def step_{index}(self):\n{}", "        self.a += 1\n".repeat(40))).collect();
    let answer = search_files(&[("a.py", &format!("class Tank:\n    \"\"\"Doc.\"\"\"\n{methods}"))], "Tank");
    assert_eq!(list_shown_ranges(&answer), [(0, 1, 2)]);
    assert!(list_annotations(&answer).contains(&"0:126-166 def step_3(self)".into()), "{answer:?}");
}

#[test]
fn shows_only_selected_lines_within_token_limit() {
    let text = format!("def pump():\n{}", "    pump_once()\n".repeat(200));
    let selection: Selection = [(FileId::FIRST, LineSet::from_range(50, 52))].into_iter().collect();
    let shown = list_shown_ranges(&search_selection(&[("a.py", &text)], "pump once", &selection, 4000));
    assert_eq!(shown, [(0, 50, 52)]);
    let shown =
        list_shown_ranges(&search_selection(&[("a.py", &text)], "pump", &Selection::from_file(FileId::FIRST), 150));
    assert!(shown.iter().map(|(_, first, last)| last - first + 1).sum::<u64>() < 20, "{shown:?}");
}
