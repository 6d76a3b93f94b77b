//! Mode `edits`, with its diff applied by real git.

use std::fs;
use std::io::Write;

use eyes_mock::{Mock, Reply};
use serde_json::json;

use crate::draft::generate_minutes;
use crate::support::{Sandbox, assert_contains_all};

/// A model that changes each `colour` to `color`.
fn start_spelling_model() -> Mock {
    Mock::start_openrouter(|call| {
        let lines = call.iter_labelled_lines().filter(|(_, text)| text.contains("colour"));
        let edits: Vec<_> =
            lines.map(|(label, _)| json!({"line": label, "old": "colour", "new": "color", "why": "US"})).collect();
        Reply::text(json!(edits).to_string())
    })
}

fn apply_patch(sandbox: &Sandbox, patch: &str) {
    let path = sandbox.get_home_directory().join("edits.diff");
    fs::write(&path, patch).unwrap();
    let output =
        sandbox.create_program_command("git").args(["-c", "core.autocrlf=false", "apply"]).arg(path).output().unwrap();
    assert!(output.status.success(), "{}\n{patch}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn git_applies_diff_from_reply_stdout_and_json() {
    let files = [
        ("docs/my notes.md", "\u{feff}colour first\r\nplain\r\nlast colour".to_owned()),
        ("docs/pod.yaml", "status: x\nmodel: colour\nerror: y\n\n\n--- end ---\n".into()),
        ("docs/отчёт.txt", generate_minutes(600).replace("fee", "colour")),
    ];
    let mock = start_spelling_model();
    let run = ["run", "US spelling", "docs", "--mode", "edits"];
    for way in 0..3 {
        let sandbox = Sandbox::with_model(&mock);
        for (name, text) in &files {
            sandbox.write(name, text);
        }
        let patch = match way {
            0 => sandbox
                .start_server()
                .call("eyes_run", json!({"mode": "edits", "task": "US spelling", "files": ["docs"]})),
            1 => sandbox.run_expecting_success(&run),
            _ => sandbox.run_and_parse_json(&run)["diff"].as_str().unwrap().into(),
        };
        assert_eq!(patch.matches("--- end ---").count(), usize::from(way < 2));
        assert!(files.iter().all(|(name, text)| fs::read_to_string(sandbox.path(name)).unwrap() == *text));
        apply_patch(&sandbox, &patch);
        for (name, text) in &files {
            assert_eq!(fs::read_to_string(sandbox.path(name)).unwrap(), text.replace("colour", "color"));
        }
    }
}

#[test]
#[cfg(unix)]
fn resolves_symlinks_and_parent_components_in_diff_path() {
    let mock = start_spelling_model();
    for name in ["link.md", "docs/../real.md"] {
        let sandbox = Sandbox::with_model(&mock);
        sandbox.write("real.md", "colour\n").write("docs/other.md", "x\n");
        std::os::unix::fs::symlink("real.md", sandbox.path("link.md")).unwrap();
        apply_patch(&sandbox, &sandbox.run_expecting_success(&["run", "US spelling", name, "--mode", "edits"]));
        assert_eq!(fs::read_to_string(sandbox.path("real.md")).unwrap(), "color\n");
    }
}

#[test]
fn excludes_masks_and_secrets_from_diff() {
    let secret = ["correct", "horse", "9"].join("-");
    let text = format!("colour\na\npassword={secret} colour\ncolour\nb\nc\ncolour colour\n");
    let mock = start_spelling_model();
    let sandbox = Sandbox::with_model(&mock);
    let reply =
        sandbox.write("app.ini", &text).run_expecting_success(&["run", "US spelling", "app.ini", "--mode", "edits"]);
    assert_contains_all(
        &reply,
        &[
            "check (edits): edits ok 3 / rejected 1\n  L7 [rejected] `old` is in the line more than once",
            "diff: L3, L4 [json_only] the line or one next to it holds a mask",
            r#"{"file":"app.ini","line":1,"old":"colour","new":"color","why":"US"}"#,
            "# rejected\n{\"file\":\"app.ini\",\"line\":7",
        ],
    );
    assert!(!reply.contains(&secret) && !reply.contains("[token]"));
    apply_patch(&sandbox, &reply);
    assert_eq!(fs::read_to_string(sandbox.path("app.ini")).unwrap(), text.replacen("colour", "color", 1));
}

#[test]
fn omits_diff_unless_source_is_plain_utf8_file() {
    let mock = start_spelling_model();
    let sandbox = Sandbox::with_model(&mock);
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(b"colour\n").unwrap();
    sandbox.write("a.txt.gz", packed.finish().unwrap());
    sandbox.write("wide.txt", "\u{feff}colour\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    for (file, expect) in
        [("a.txt.gz", "[rejected] the file is not plain text"), ("wide.txt", "[json_only]"), ("-", "[json_only]")]
    {
        let reply = sandbox.run_with_input(&["run", "US spelling", file, "--mode", "edits"], b"colour\n").stdout;
        assert!(reply.contains(expect) && !reply.contains("# diff"), "{reply}");
    }
}

#[test]
fn checks_whole_line_that_exceeds_chunk_size() {
    let filler = generate_minutes(900).replace('\n', " ");
    let mock = start_spelling_model();
    let sandbox = Sandbox::with_model(&mock);
    sandbox.write("long.txt", format!("{filler}colour\ncolour {filler}colour\n"));
    let result = sandbox.run_and_parse_json(&["run", "US spelling", "long.txt", "--mode", "edits"]);
    assert_eq!(result["rejected"][0]["rejected"], "`old` is in the line more than once");
    apply_patch(&sandbox, result["diff"].as_str().unwrap());
    assert_eq!(
        fs::read_to_string(sandbox.path("long.txt")).unwrap(),
        format!("{filler}color\ncolour {filler}colour\n")
    );
}
