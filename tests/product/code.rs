//! Source code: outlines, maps, `FILE#NAME`, keyless search, enclosing definitions, and chunks for a model.

use eyes_mock::{Mock, Reply};
use serde_json::json;

use crate::support::{Sandbox, assert_contains_all, extract_line_numbers, parse_job_id};

const POOL: &str = "import time

MAX_IDLE = 30


class Pool:
    \"\"\"Keeps connections open.\"\"\"

    @locked
    def evict_idle(self, now):
        for connection in self.connections:
            if now - connection.last_used > MAX_IDLE:
                connection.close()

    def close(self):
        self.evict_idle(float(\"inf\"))


def close(pool):
    pool.close()
";

fn create_project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("src/pool.py", POOL);
    sandbox.write("src/app.py", "from pool import Pool\n\n\ndef tick(pool):\n    pool.evict_idle(time.time())\n");
    sandbox.write("src/README.md", "# App\n\n## Licence\n\nThe terms are permissive.\n\n## Contact\n\nWrite to us.\n");
    sandbox
}

/// Returns a Python function of 42 lines and about 450 tokens.
fn generate_function(name: &str) -> String {
    format!("def {name}(total):\n{}    return total\n", "    total = combine(total, 1) + offset\n".repeat(40))
}

#[test]
fn outlines_source_file_with_ranges_and_signatures() {
    let reply = create_project().run_expecting_success(&["outline", "src/pool.py"]);
    assert_contains_all(
        &reply,
        &["Python", "\nL6-L16 class Pool\n L9-L13 def evict_idle(self, now)\n", "\nL19-L20 def close(pool)\n"],
    );
}

#[test]
fn maps_directory_within_reply_limit() {
    let sandbox = create_project();
    assert_contains_all(
        &sandbox.run_expecting_success(&["outline", "src"]),
        &["pool.py (20 lines): Pool, close\n", "README.md (9 lines)"],
    );
    for index in 0..300 {
        sandbox.write(&format!("src/plugins/p{}/plugin_{index}.py", index % 3), "def run():\n    pass\n");
    }
    let reply =
        sandbox.start_server().call("eyes_run", json!({"mode": "outline", "files": ["src"], "reply_tokens": 500}));
    assert_contains_all(&reply, &["pool.py (20 lines): Pool", "plugins/p1/ ", " more files"]);
    assert!(!reply.contains("left out") && reply.len() < 2000, "{reply}");
}

#[test]
fn selects_exactly_the_named_definition() {
    let sandbox = create_project();
    let cases = [
        ("src/pool.py#evict_idle", 9..=13),
        ("src#Pool.close", 15..=16),
        ("src/*.py#pool.close", 19..=20),
        ("src/pool.py#close", 19..=20),
        ("src/README.md#Licence", 3..=5),
    ];
    for (argument, expected) in cases {
        assert_eq!(
            extract_line_numbers(&sandbox.run_and_parse_json(&["run", "", argument])),
            expected.collect::<Vec<_>>(),
            "{argument}"
        );
    }
    let reply = sandbox
        .start_server()
        .call("eyes_run", json!({"files": ["src#tick", "src/pool.py#MAX_IDLE", "src/pool.py#L1"]}));
    assert_contains_all(
        &reply,
        &["# app.py\nL4| def tick(pool):\nL5| ", "# pool.py\nL1| import time\nL3| MAX_IDLE = 30\n---"],
    );
    assert_eq!(
        extract_line_numbers(&sandbox.run_and_parse_json(&["grep", "close", "src/pool.py#Pool.evict_idle", "-C", "0"])),
        [13]
    );
}

#[test]
fn selects_definition_in_file_with_crlf_bom_and_secret() {
    let sandbox = Sandbox::new();
    let text = "\u{feff}class A {\r\n  void first() {\r\n    String password = \"hunter2-Xy9!\";\r\n  }\r\n  void last() {}\r\n}\r\n";
    sandbox.write("C#/A.java", text).write("notes#1.txt", "literal name\n");
    let result = sandbox.run_and_parse_json(&["run", "", "C#/A.java#first"]);
    assert_eq!(extract_line_numbers(&result), [2, 3, 4]);
    assert!(!result.to_string().contains("hunter2"));
    assert_contains_all(&sandbox.run_expecting_success(&["grep", "name", "notes#1.txt"]), &["literal name"]);
}

#[test]
fn rejects_unknown_symbol_with_suggestions() {
    let sandbox = create_project();
    assert_contains_all(
        &sandbox.run_expecting_failure(&["run", "", "src/pool.py#evict_idel"]),
        &["`evict_idel`", "similar: Pool.evict_idle"],
    );
    assert_contains_all(
        &sandbox.run_expecting_failure(&["run", "", "src#Tank.close"]),
        &["`Tank.close`", "Pool.close"],
    );
    sandbox.write("Main.hs", "main = pure ()\n");
    assert_contains_all(&sandbox.run_expecting_failure(&["run", "", "Main.hs#main"]), &["Main.hs#main", "`task`"]);
}

#[test]
fn answers_question_with_best_definition_first() {
    let sandbox = create_project();
    let mut session = sandbox.start_server();
    let reply = session.call("eyes_run", json!({"task": "when are idle connections evicted?", "files": ["src"]}));
    assert_contains_all(
        &reply,
        &["---\n# pool.py\nL9-L13 method Pool.evict_idle\nL9|     @locked\n", "L13| ", "# app.py\nL4"],
    );
    assert_contains_all(
        &session.call("eyes_result", json!({"id": parse_job_id(&reply)})),
        &["L9-L13 method Pool.evict_idle"],
    );
    let reply = session.call("eyes_run", json!({"task": "what are the licence terms?", "files": ["src"]}));
    assert_contains_all(&reply, &["---\n# README.md\n", "L5| The terms"]);
}

#[test]
fn answers_identifier_with_definition_then_references() {
    let reply = create_project().run_expecting_success(&["run", "evict_idle", "src"]);
    let expected = [
        "definitions: 1; uses: 2",
        "pool.py:L13| ",
        "app.py:L4-L5 in tick\napp.py:L5| ",
        "in Pool.close\npool.py:L16| ",
    ];
    assert_contains_all(&reply, &expected);
}

#[test]
fn shows_grep_matches_under_enclosing_definitions() {
    let reply = create_project().run_expecting_success(&["grep", r"\.close\(", "src/pool.py", "-C", "1"]);
    assert_contains_all(
        &reply,
        &["L9-L13 in Pool.evict_idle\nL12| ", "L19-L20 in close\nL19| def close(pool):\nL20| "],
    );
}

#[test]
fn treats_unsupported_language_as_code() {
    let sandbox = Sandbox::new();
    let constants: String = (0..2000).map(|index| format!("limit{index} = {index}\n")).collect();
    sandbox.write("Main.hs", format!("{constants}\nretryDelay :: Int -> Int\nretryDelay n =\n  2 ^ n\n"));
    assert_contains_all(&sandbox.run_expecting_success(&["outline", "Main.hs"]), &["Main.hs: source code"]);
    assert_eq!(
        extract_line_numbers(&sandbox.run_and_parse_json(&["run", "delay between retries", "Main.hs"])),
        [2002, 2003, 2004]
    );
}

#[test]
fn lists_markdown_headings_after_nested_fence() {
    let sandbox = Sandbox::new();
    sandbox.write("a.md", "# First\n\n~~~~text\n~~~\n# Comment\n~~~\n```\n~~~~\n\nSecond\n------\n");
    let reply = sandbox.run_expecting_success(&["outline", "a.md"]);
    assert_contains_all(&reply, &["L1| # First", "L10| Second"]);
    assert!(!reply.contains("Comment"), "{reply}");
}

#[test]
fn reparses_when_content_changes() {
    let sandbox = Sandbox::new();
    let [first, second, third] = ["first", "other", "third"].map(generate_function);
    for (text, expected_line) in [(format!("{first}{second}{third}"), 1), (format!("{second}{first}{third}"), 43)] {
        sandbox.write("a.py", text);
        for _ in 0..2 {
            assert_eq!(extract_line_numbers(&sandbox.run_and_parse_json(&["run", "", "a.py#first"]))[0], expected_line);
        }
    }
}

#[test]
fn ends_model_chunks_at_definitions() {
    let mock = Mock::start_openrouter(|_| Reply::text("NOT IN INPUT"));
    let text: String = (0..40).map(|index| generate_function(&format!("step_{index}"))).collect();
    Sandbox::with_model(&mock).write("a.py", text).run_expecting_success(&["run", "find the bug", "a.py"]);
    let prompts = list_prompts(&mock);
    assert!(prompts.len() > 2);
    for prompt in prompts {
        assert_eq!(prompt.matches("| def step_").count(), prompt.matches("|     return total").count());
    }
}

#[test]
fn filters_source_tree_that_exceeds_job_size_limit() {
    let mock = Mock::start_openrouter(|request| {
        let prompt = request.get_user_prompt().to_owned();
        let needle = if prompt.contains("signatures") { "def sweep" } else { "stale" };
        let line = prompt.lines().find(|line| line.contains("| ") && line.contains(needle));
        Reply::text(line.and_then(|line| line.split('|').next()).unwrap_or("NOT IN INPUT"))
    });
    let sandbox = Sandbox::with_model(&mock).with_config(json!({"max_job_bytes": 30_000}));
    for index in 0..40 {
        sandbox.write(&format!("src/step_{index}.py"), generate_function("step"));
    }
    sandbox.write("src/cache.py", "def load():\n    return cache\n\n\ndef sweep():\n    drop(stale)\n");
    let reply = sandbox.run_expecting_success(&["run", "how is the cache cleaned?", "src"]);
    assert_contains_all(&reply, &["cache.py:L6|     drop(stale)", "not shown to the model", "`max_job_bytes`"]);
}

fn list_prompts(mock: &Mock) -> Vec<String> {
    mock.calls().iter().map(|request| request.get_user_prompt().to_owned()).collect()
}
