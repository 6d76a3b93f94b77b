//! A state directory that a released version wrote still reads, pages and selects the same.
//!
//! `tests/fixtures/generate_store.py` made the fixture, and recorded what that version answered.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Sandbox, assert_contains_all};

struct Fixture {
    sandbox: Sandbox,
    /// The recorded commands and outputs, with the sandbox's paths.
    expected: Value,
}

fn load_fixture(name: &str) -> Fixture {
    let directory = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name);
    let sandbox = Sandbox::new().with_config(json!({"results_retention_days": 36_500}));
    for entry in directory.join("work").read_dir().unwrap().map(Result::unwrap) {
        sandbox.write(entry.file_name().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
    }
    std::fs::create_dir(sandbox.get_state_directory()).unwrap();
    for database in ["results.db", "ledger.db"] {
        std::fs::copy(directory.join(database), sandbox.get_state_directory().join(database)).unwrap();
    }
    let expected = std::fs::read_to_string(directory.join("expected.json")).unwrap();
    let old_home = serde_json::from_str::<Value>(&expected).unwrap()["home"].as_str().unwrap().to_owned();
    let new_home = sandbox.get_home_directory().to_string_lossy().into_owned();
    relocate_jobs(&sandbox.get_state_directory().join("results.db"), &old_home, &new_home);
    Fixture { sandbox, expected: serde_json::from_str(&expected.replace(&old_home, &new_home)).unwrap() }
}

/// Replaces the absolute paths in stored jobs, and changes nothing else.
fn relocate_jobs(database: &Path, old_home: &str, new_home: &str) {
    let connection = rusqlite::Connection::open(database).unwrap();
    let mut select =
        connection.prepare("SELECT id, data FROM entries JOIN contents USING (id) WHERE key LIKE 'job/%'").unwrap();
    let rows = select.query_map([], |row| Ok((row.get::<_, i64>(0)?, row.get::<_, Vec<u8>>(1)?))).unwrap();
    for (id, data) in rows.collect::<Result<Vec<_>, _>>().unwrap() {
        let json = String::from_utf8(zstd::decode_all(&data[..]).unwrap()).unwrap().replace(old_home, new_home);
        let data = zstd::encode_all(json.as_bytes(), 1).unwrap();
        connection.execute("UPDATE contents SET data = ? WHERE id = ?", (data, id)).unwrap();
    }
}

/// Returns the rows of a page, without its header and footer.
fn extract_rows(page: &str) -> Vec<&str> {
    page.lines().skip_while(|line| !line.starts_with("--- ")).take_while(|line| *line != "--- end ---").collect()
}

#[test]
fn reads_pages_and_selects_version_1_results() {
    let Fixture { sandbox, expected } = load_fixture("format-1");
    let cases = expected["cases"].as_array().unwrap();
    assert!(cases.len() > 50);
    for case in cases {
        let command: Vec<&str> =
            case["command"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect();
        let expected_output = case["output"].as_str().unwrap();
        let output = sandbox.run(&command);
        assert_eq!(output.stderr, "", "{command:?}");
        if !command.contains(&"--json") {
            assert_eq!(extract_rows(&output.stdout), extract_rows(expected_output), "{command:?}");
            continue;
        }
        let actual: Value = serde_json::from_str(&output.stdout).unwrap();
        let expected_members: Value = serde_json::from_str(expected_output).unwrap();
        // A selection is a new job, with its own id and header.
        let is_selection = command.contains(&"--select");
        for (name, value) in expected_members.as_object().unwrap() {
            if !is_selection || ["lines", "status", "coverage"].contains(&name.as_str()) {
                assert_eq!(&actual[name], value, "`{name}` of {command:?}");
            }
        }
    }
}

#[test]
fn preserves_version_1_spend_and_id_tags() {
    let Fixture { sandbox, expected } = load_fixture("format-1");
    let totals = expected["stats"].as_str().unwrap().lines().skip_while(|line| !line.starts_with("in all"));
    assert_contains_all(&sandbox.run_expecting_success(&["stats"]), &totals.take(2).collect::<Vec<_>>());

    let line = sandbox.run_and_parse_json(&["grep", "Request", "notes.md", "-C", "0"])["lines"][0]["text"].take();
    assert_contains_all(line.as_str().unwrap(), &["[uuid:"]);
    assert_contains_all(&expected["cases"].to_string(), &[line.as_str().unwrap()]);
}
