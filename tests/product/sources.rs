//! Which files a job reads, and how their bytes become lines.

use std::io::Write;

use serde_json::json;

use crate::support::{Sandbox, assert_contains_all, extract_line_numbers, parse_job_id};

fn compress_gzip(text: &str) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(text.as_bytes()).unwrap();
    packer.finish().unwrap()
}

/// Several blocks of a log, with `needle` on every thousandth line.
pub fn generate_long_log(lines: usize) -> String {
    let line = |n| {
        format!(
            "2027-01-02 08:00:00 INFO worker handled request {n} {}\n",
            if n % 1000 == 0 { "needle" } else { "in good time" }
        )
    };
    (1..=lines).map(line).collect()
}

#[test]
fn reads_same_lines_from_each_compression_format_and_stdin() {
    let sandbox = Sandbox::new();
    let log = generate_long_log(30_000);
    let (first, second) = log.split_at(1_000_003);
    sandbox.write("plain.log", &log).write("two-members.gz", [compress_gzip(first), compress_gzip(second)].concat());
    sandbox
        .write("a.zst", zstd::encode_all(log.as_bytes(), 1).unwrap())
        .write("a.xz", liblzma::encode_all(log.as_bytes(), 0).unwrap());
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    bzip2.write_all(log.as_bytes()).unwrap();
    sandbox.write("a.bz2", bzip2.finish().unwrap());
    let expected: Vec<u64> = (1..=30_000).filter(|n| n > &900 && matches!(n % 1000, 999 | 0 | 1)).collect();
    for file in ["plain.log", "two-members.gz", "a.zst", "a.xz", "a.bz2"] {
        let result = sandbox.run_and_parse_json(&["grep", "needle", file, "-C", "1"]);
        assert_eq!(
            (extract_line_numbers(&result), &result["coverage"]["total"]),
            (expected.clone(), &json!(30_000)),
            "{file}"
        );
        let later = sandbox.run_expecting_success(&[
            "result",
            result["id"].as_str().unwrap(),
            "--source",
            file,
            "--offset",
            "29500",
            "--limit",
            "1",
        ]);
        assert_contains_all(&later, &["L29500| 2027-01-02 08:00:00 INFO worker handled request 29500 "]);
    }
    let piped = sandbox.run_with_input(&["grep", "needle", "-"], &compress_gzip(&log)).stdout;
    assert_contains_all(&piped, &["matches: 30", "L30000|"]);
    assert_contains_all(
        &sandbox.run_expecting_success(&["result", parse_job_id(&piped), "--select", "L29500"]),
        &["L29500| ", "request 29500"],
    );
}

#[test]
fn includes_context_across_block_boundaries() {
    let sandbox = Sandbox::new();
    let result = sandbox
        .write("a.log", generate_long_log(30_000))
        .run_and_parse_json(&["grep", "needle$", "a.log", "-C", "499"]);
    assert_eq!(extract_line_numbers(&result), (501..=30_000).filter(|n| n % 1000 != 500).collect::<Vec<_>>());
    let says_its_number =
        |line: &serde_json::Value| line["text"].as_str().unwrap().contains(&format!("request {} ", line["line"]));
    assert!(result["lines"].as_array().unwrap().iter().all(says_its_number));
}

#[test]
fn matches_pattern_within_one_line() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "a\nb\n\na b\n");
    for (pattern, expected) in [(r"a\sb", vec![4]), ("^$", vec![3]), ("[^x]+b", vec![4]), ("", vec![1, 2, 3, 4])] {
        assert_eq!(
            extract_line_numbers(&sandbox.run_and_parse_json(&["grep", pattern, "a.txt", "-C", "0"])),
            expected,
            "{pattern}"
        );
    }
    assert_contains_all(&sandbox.run_expecting_failure(&["grep", "a(", "a.txt"]), &["not a valid regular expression"]);
}

#[test]
fn counts_lines_outside_ranges_as_filtered() {
    let sandbox = Sandbox::new();
    let result = sandbox.write("a.log", generate_long_log(50)).run_and_parse_json(&[
        "grep",
        "request",
        "a.log#L10-L12",
        "a.log#L49-L80",
    ]);
    assert_eq!(extract_line_numbers(&result), [10, 11, 12, 49, 50]);
    assert_eq!(result["coverage"], json!({"total": 50, "read": 5, "filtered": 45, "unread": 0}));
    assert_contains_all(&sandbox.run_expecting_failure(&["grep", "x", "a.log#L60-L70"]), &["past its last line, 50"]);
    assert_contains_all(&sandbox.run_expecting_failure(&["grep", "x", "a.log#L9-L2"]), &["a range is"]);
}

#[test]
fn rejects_explicit_unreadable_file_and_skips_it_in_traversal() {
    let sandbox = Sandbox::new();
    let cut_off = compress_gzip(&generate_long_log(40_000));
    // No whole line precedes the cut.
    let cut_off = &cut_off[..20];
    sandbox.write("logs/a.log", "hit\n").write("logs/b.gz", cut_off).write("logs/old/a.log", "hit\n");
    for name in ["logs/c.gz", "logs/d.gz", "logs/old/e.gz"] {
        sandbox.write(name, cut_off);
    }
    sandbox
        .write("logs/core", (0..4000u32).flat_map(u32::to_le_bytes).collect::<Vec<_>>())
        .write("logs/.env", "A=hit\n");
    let reply = sandbox.run_expecting_success(&["grep", "hit", "logs"]);
    assert_contains_all(
        &reply,
        &[
            "\na.log:L1| hit",
            "\nold/a.log:L1| hit",
            "skipped 4 (damaged or cut-off gzip",
            "b.gz",
            "binary",
            "deny list",
            ".env",
        ],
    );
    for (file, cause) in [
        ("logs/b.gz", "cut-off gzip"),
        ("logs/core", "binary"),
        ("logs/.env", "deny list"),
        ("nope.log", "no such file"),
    ] {
        assert_contains_all(&sandbox.run_expecting_failure(&["grep", "hit", "logs/a.log", file]), &[cause]);
    }
}

#[test]
fn rejects_input_that_exceeds_limit() {
    let sandbox = Sandbox::new().with_config(json!({"max_file_bytes": 300_000, "max_files": 2}));
    sandbox
        .write("a.log", generate_long_log(20_000))
        .write("b.gz", compress_gzip(&generate_long_log(20_000)))
        .write("c.log", "x\n");
    assert_contains_all(&sandbox.run_expecting_failure(&["grep", "x", "a.log"]), &["max_file_bytes"]);
    assert_contains_all(&sandbox.run_expecting_failure(&["grep", "x", "b.gz"]), &["max_file_bytes"]);
    assert_contains_all(
        &sandbox.write("b.gz", compress_gzip(&"\0".repeat(9000))).run_expecting_failure(&["grep", "x", "b.gz"]),
        &["binary"],
    );
    assert_contains_all(&sandbox.run_expecting_failure(&["grep", "x", "."]), &["max_files"]);
}

#[test]
fn reports_ignored_logs_as_skipped_and_reads_them_by_glob() {
    let sandbox = Sandbox::new();
    sandbox
        .write(".gitignore", "*.log\nout/\n")
        .write("main.rs", "hit\n")
        .write("run/app.log", "hit\n")
        .write("out/build.txt", "hit\n");
    assert_contains_all(
        &sandbox.run_expecting_success(&["grep", "hit", "."]),
        &["skipped 2", "out/", "run/app.log", "matches: 1"],
    );
    assert_contains_all(&sandbox.run_expecting_success(&["grep", "hit", "**/*.log"]), &["matches: 1", "run/app.log"]);
    assert_contains_all(&sandbox.run_expecting_success(&["grep", "hit", "out"]), &["matches: 1"]);
}

#[test]
fn numbers_lines_consistently_for_each_encoding_and_line_ending() {
    let sandbox = Sandbox::new();
    let utf16: Vec<u8> = "\u{feff}one\r\ntwo\r\nthe énd".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let nuls = [&b"one\ntwo\n"[..], &[0; 5000], "the énd\n".as_bytes()].concat();
    let huge = format!("one\n{}\nthe énd\n", "{\"a\":1},".repeat(700_000));
    for saved in [
        "\u{feff}one\r\ntwo\r\nthe énd".as_bytes(),
        "one\ntwo\n\x1b[31mthe\x1b[0m énd\n".as_bytes(),
        &utf16,
        &nuls,
        huge.as_bytes(),
    ] {
        let result = sandbox.write("a.log", saved).run_and_parse_json(&["grep", "^(one|the énd)$", "a.log", "-C", "0"]);
        assert_eq!(extract_line_numbers(&result), [1, 3]);
    }
}

#[test]
fn counts_truncated_character_and_requires_encoding_for_shift_jis() {
    let sandbox = Sandbox::new();
    assert_contains_all(
        &sandbox.write("cut.log", b"ok\ncaf\xc3\nend\n").run_expecting_success(&["grep", "caf", "cut.log"]),
        &["bad bytes: 1", "L2| caf"],
    );
    sandbox.write("sjis.txt", encoding_rs::SHIFT_JIS.encode("見積書\n合計金額は千円です\n").0);
    assert_contains_all(&sandbox.run_expecting_failure(&["grep", "合計", "sjis.txt"]), &["not UTF-8", "`encoding`"]);
    assert_contains_all(
        &sandbox.run_expecting_success(&["grep", "合計", "sjis.txt", "--encoding", "shift_jis"]),
        &["L2| 合計金額は千円です"],
    );
}

#[test]
fn restricts_server_to_read_roots() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/a.log", "hit\n").write("logs2/a.log", "hit\n");
    let mut session = crate::support::Session::start(sandbox.create_command(&["logs"]));
    let mut grep = |file: &str| {
        session.try_call_tool("eyes_run", json!({"mode": "grep", "grep": {"pattern": "hit"}, "files": [file]}))
    };
    assert_contains_all(&grep("a.log").unwrap(), &["L1| hit"]);
    for outside in ["../logs2/a.log", "../logs2/missing.log", "../logs2/*.log", sandbox.path("logs2").to_str().unwrap()]
    {
        assert_contains_all(&grep(outside).unwrap_err(), &["outside the read roots"]);
    }
    grep("-").unwrap_err();
}

#[test]
fn excludes_home_directory_from_default_roots() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.write("a.log", "hit\n").create_command(&[]);
    command.current_dir(sandbox.get_home_directory());
    let job = json!({"mode": "grep", "grep": {"pattern": "hit"}, "files": [sandbox.path("a.log")]});
    assert_contains_all(
        &crate::support::Session::start(command).try_call_tool("eyes_run", job).unwrap_err(),
        &["no read roots"],
    );
}

#[cfg(unix)]
#[test]
fn rejects_symlinks_to_denied_files_and_named_pipes() {
    let sandbox = Sandbox::new().with_config(json!({"deny_globs": ["private/**"]}));
    sandbox.write(".env", "A=1\n").write("private/a.txt", "1\n");
    std::os::unix::fs::symlink(".env", sandbox.path("env.txt")).unwrap();
    std::os::unix::fs::symlink("private", sandbox.path("public")).unwrap();
    assert!(sandbox.create_program_command("mkfifo").arg("pipe").status().unwrap().success());
    for (file, cause) in [
        ("env.txt", "deny list"),
        ("public/a.txt", "deny list"),
        ("../state/locks", "deny list"),
        ("pipe", "not a regular file"),
    ] {
        assert_contains_all(&sandbox.run_expecting_failure(&["grep", "1", file]), &[cause]);
    }
}

#[test]
fn merges_ranges_of_file_matched_by_multiple_arguments() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/a.log", "1\n2\n3\n").write("logs/old/.env", "");
    #[cfg(unix)]
    std::os::unix::fs::symlink("a.log", sandbox.path("logs/0-current")).unwrap();
    for files in [["logs/a.log#L1", "logs"], ["logs/*", "logs/a.log#L1"], ["logs/a.log", "logs/old/../a.log"]] {
        let result = sandbox.run_and_parse_json(&["grep", ".", files[0], files[1]]);
        assert_eq!(extract_line_numbers(&result), [1, 2, 3], "{files:?}");
        assert!(result["lines"][0]["file"].as_str().unwrap().ends_with("a.log"), "{result}");
    }
}

#[test]
fn reports_argument_that_matches_no_file() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", "hit\n").write(".git/HEAD", "");
    std::fs::create_dir(sandbox.path("void")).unwrap();
    let reply = sandbox.run_expecting_success(&["grep", "hit", "a.log", "*.lgo", "void", "a.*"]);
    assert_contains_all(
        &reply,
        &["skipped 1 (no file matches", "): *.lgo\n", "skipped 1 (no file in the directory): void"],
    );
    assert_contains_all(&sandbox.run_expecting_failure(&["grep", "hit", "**/*.lgo"]), &["no file matches"]);
    assert_contains_all(&sandbox.run_expecting_failure(&["grep", "hit", ""]), &["an empty name"]);
    assert!(!sandbox.run_expecting_failure(&["grep", "hit", "b.log"]).contains(", "));
    #[cfg(target_os = "linux")]
    assert_contains_all(&sandbox.run_expecting_failure(&["grep", "hit", "/dev/stdin"]), &["name `-`"]);
}

#[test]
fn expands_glob_in_directory_with_brackets_in_name() {
    let sandbox = Sandbox::new();
    sandbox.write("app/[id]/page.tsx", "literal\n").write("app/d/page.tsx", "class\n");
    assert_contains_all(&sandbox.run_expecting_success(&["grep", ".", "app/[id]/*.tsx"]), &["L1| literal"]);
    assert_contains_all(&sandbox.run_expecting_success(&["grep", ".", "app/[cd]/*.tsx"]), &["L1| class"]);
}

#[test]
fn orders_rotated_files_oldest_first() {
    let sandbox = Sandbox::new();
    let order = ["a.log.10.gz", "a.log.2", "a.log.1", "a.log", "b-20261231", "b-20270101.gz", "b", "c2.log", "c10.log"];
    for name in order {
        sandbox.write(name, "hit\n");
    }
    let reply = sandbox.run_expecting_success(&["grep", "hit", "."]);
    assert_eq!(reply.lines().filter_map(|line| line.strip_suffix(":L1| hit")).collect::<Vec<_>>(), order);
}

#[test]
fn accepts_ref_from_reply_as_source() {
    let sandbox = Sandbox::new();
    let reply =
        sandbox.write("a.log", generate_long_log(50)).start_server().call("eyes_run", json!({"files": "a.log:L7-L8"}));
    assert_contains_all(&reply, &["2 read, 48 filtered", "L7| 2027", "L8| 2027"]);
}

#[test]
fn matches_typographic_dashes_and_quotes_only_in_documents() {
    let sandbox = Sandbox::new();
    let text = "the 737–8’s “manual”";
    sandbox.write("a.html", format!("<!doctype html><html><p>{text}</p></html>")).write("a.txt", text);
    for pattern in ["737-8's \"manual\"", r"(?-i:the) [0-9]{3}\-8"] {
        assert_eq!(
            ["a.html", "a.txt"].map(|file| sandbox.run_and_parse_json(&["grep", pattern, file])["matches"].clone()),
            [1, 0]
        );
    }
}

const UUID: &str = "96abccce-1234-4abc-9def-0123456789ab";

#[test]
fn applies_deny_list_to_copies() {
    let sandbox = Sandbox::new();
    sandbox.write("secrets.yaml.gz", compress_gzip("wifi: a\n")).write("secrets.yaml.bak~", "wifi: a\n");
    for (file, reason) in [("secrets.yaml.gz", "deny list"), ("secrets.yaml.bak~", "deny list")] {
        assert_contains_all(&sandbox.run_expecting_failure(&["grep", "wifi", file]), &[reason]);
    }
}

#[test]
fn resolves_masked_name_to_file() {
    let sandbox = Sandbox::new();
    sandbox.write(&format!("runs/{UUID}.log"), "right\n").write("runs/b.log", "wrong\n");
    let found = sandbox.run_and_parse_json(&["grep", "right", "runs"]);
    let name = found["lines"][0]["file"].as_str().unwrap();
    assert_contains_all(name, &["[uuid:96abccce-"]);
    assert_eq!(sandbox.run_and_parse_json(&["grep", ".", name])["lines"], found["lines"]);
    assert_contains_all(
        &sandbox.run_expecting_failure(&["grep", ".", &name.replace(".log", "*")]),
        &["in place of a mask"],
    );
}

#[test]
fn matches_id_in_any_pattern_syntax() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", format!("req {UUID} start\nreq 00000001 start\n"));
    for pattern in [r"\bID\b", "req 96abccce", r"req\s\b96abccce\b", "uuid:96abccce", r"req \[uuid:96abccce", "x|ID"] {
        for id in [UUID.into(), UUID.replace('-', r"\-")] {
            let pattern = pattern.replace("ID", &id);
            assert_eq!(
                extract_line_numbers(&sandbox.run_and_parse_json(&["grep", "-C0", &pattern, "a.log"])),
                [1],
                "{pattern}"
            );
        }
    }
    assert_eq!(extract_line_numbers(&sandbox.run_and_parse_json(&["grep", "-C0", "req [01234567]+ ", "a.log"])), [2]);
    assert_contains_all(
        &sandbox.run_expecting_success(&["grep", "96abccce-1234", "a.log"]),
        &["matches: 0", "its first eight digits"],
    );
}

#[test]
fn resolves_relative_name_in_every_root() {
    let sandbox = Sandbox::new();
    sandbox.write("a/x/app.log", "one\n").write("b/x/app.log", "one\n");
    let roots = [sandbox.path("a"), sandbox.path("b")];
    let sandbox = sandbox.with_config(json!({"read_roots": roots}));
    let mut session = sandbox.start_server();
    for name in [".", "x/app.log"] {
        let reply = session.call("eyes_run", json!({"mode": "grep", "grep": {"pattern": "one"}, "files": [name]}));
        assert_contains_all(&reply, &["# a/x/app.log\nL1| one", "# b/x/app.log\nL1| one"]);
    }
}

#[test]
fn lists_every_skipped_file() {
    let sandbox = Sandbox::new();
    (0..9).for_each(|number| _ = sandbox.write(&format!("all/{number}.key"), "x\n"));
    let result = sandbox.write("all/a.log", "x\n").run_and_parse_json(&["grep", "x", "all"]);
    assert_eq!(result["skipped"][8], json!({"file": "8.key", "reason": "on the deny list, so never read"}));
    assert_contains_all(
        &sandbox.run_expecting_success(&["result", result["id"].as_str().unwrap(), "--check"]),
        &["8.key [skipped] on the deny"],
    );
}

#[test]
fn reports_filter_that_excludes_answer() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", generate_long_log(2000));
    let late =
        sandbox.run_expecting_success(&["run", "needle", "a.log", "--since", "2027-01-02T09:00", "--tz", "-05:00"]);
    assert!(late.contains("the filters left no line") && !late.contains("no word of the task"), "{late}");
    let narrow = sandbox.run_expecting_success(&["run", "needle", "a.log#L1-L9"]);
    assert_contains_all(
        &sandbox.run_expecting_success(&["result", parse_job_id(&narrow), "--select", r#"has "needle""#]),
        &["out of reach"],
    );
}
