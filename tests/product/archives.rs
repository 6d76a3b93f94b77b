//! ZIP and tar archives are read as directories, and files that end early give their readable lines.

use std::io::{Cursor, Write};

use serde_json::json;
use zip::write::SimpleFileOptions;

use crate::support::{Sandbox, assert_contains_all, parse_job_id};

const APP_LOG: &str = "2027-01-02 08:00:01 INFO started\n2027-01-02 08:00:02 ERROR disk full password=Kettle99xq\n";

type Member<'a> = (&'a str, &'a [u8]);

fn compress_gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn build_tar_header(name: &str, size: u64) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    // `set_path` rejects the hostile names that some tests need.
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_size(size);
    header.set_cksum();
    header
}

fn build_tar(members: &[Member<'_>]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, bytes) in members {
        builder.append(&build_tar_header(name, bytes.len() as u64), *bytes).unwrap();
    }
    builder.into_inner().unwrap()
}

fn build_tar_gz(members: &[Member<'_>]) -> Vec<u8> {
    compress_gzip(&build_tar(members))
}

fn build_zip(members: &[Member<'_>]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        writer.start_file(*name, SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

type ArchiveBuilder = fn(&[Member<'_>]) -> Vec<u8>;

const BUILDERS: [(&str, ArchiveBuilder); 3] = [("b.zip", build_zip), ("b.tar", build_tar), ("b.tgz", build_tar_gz)];

fn generate_log(line_count: u64) -> String {
    (1..=line_count)
        .map(|line| format!("2027-01-02 08:00:00 INFO item {line} of batch {}\n", line * 7919 % 10_007))
        .collect()
}

#[test]
fn reads_members_by_archive_directory_glob_name_and_range() {
    let rotated = compress_gzip(b"ERROR older\n");
    let members: [Member<'_>; 4] = [
        ("./logs/app.log", APP_LOG.as_bytes()),
        ("./logs/app.log.1.gz", &rotated),
        ("./page.html", b"<html><body><p>ERROR in a <b>page</b></p></body></html>"),
        ("./conf/secrets.yaml", b"wifi: ERROR plain words\n"),
    ];
    for (name, build) in BUILDERS {
        let sandbox = Sandbox::new();
        sandbox.write(name, build(&members));
        let reply = sandbox.run_expecting_success(&["grep", "ERROR", name, "-C", "0"]);
        let older = format!("{name}/logs/app.log.1.gz:L1| ERROR older\n{name}/logs/app.log:L2| 2027");
        assert_contains_all(&reply, &[&older, "page.html:L1| ERROR in a page", "deny list", "conf/secrets.yaml"]);
        assert!(!reply.contains("Kettle99xq") && !reply.contains("plain words"), "{reply}");

        for (inner, match_count) in
            [("logs", 2), ("logs/", 2), ("**/*.log", 1), ("logs/app.log", 1), ("logs/app.log#L1", 0)]
        {
            let result = sandbox.run_and_parse_json(&["grep", "ERROR", &format!("{name}/{inner}")]);
            assert_eq!(result["matches"], match_count, "{name}/{inner}");
        }
        assert_eq!(sandbox.run_and_parse_json(&["grep", "ERROR", name, &format!("{name}/logs/app.log")])["matches"], 3);
        assert_eq!(sandbox.run_and_parse_json(&["grep", "ERROR", &format!("*{}/logs/*", &name[1..])])["matches"], 2);
        assert_eq!(sandbox.run_and_parse_json(&["grep", "ERROR", "."])["matches"], 3);
        assert_contains_all(
            &sandbox.run_expecting_failure(&["grep", "a", &format!("{name}/conf/secrets.yaml")]),
            &["deny list"],
        );
        assert_contains_all(
            &sandbox.run_expecting_failure(&["grep", "a", &format!("{name}/nope.log")]),
            &["no such member"],
        );
        assert_contains_all(&sandbox.run_expecting_failure(&["grep", "a", &format!("{name}#L2")]), &["single member"]);
        assert_contains_all(
            &sandbox.run_with_input(&["grep", "older", "-"], &build(&members)).stdout,
            &["stdin/logs/app.log.1.gz:L1|"],
        );
    }
}

#[test]
fn rereads_large_member_of_nested_archive_for_select() {
    let log = generate_log(30_000);
    for (outer_name, build_outer) in BUILDERS {
        for (inner_name, build_inner) in BUILDERS {
            let sandbox = Sandbox::new();
            let inner = build_inner(&[("a.txt", b"first\n"), ("big.log", log.as_bytes())]);
            sandbox.write(outer_name, build_outer(&[("z.txt", b"last\n"), (inner_name, &inner)]));
            let member = format!("{outer_name}/{inner_name}/big.log");
            let reply = sandbox.run_expecting_success(&["grep", "item 29999 ", &member, "-C", "0"]);
            assert_contains_all(&reply, &["coverage: 30000 lines", "L29999| 2027"]);
            assert_contains_all(
                &sandbox.run_expecting_success(&["result", parse_job_id(&reply), "--select", "L20000"]),
                &["item 20000 of"],
            );

            let sandbox = sandbox.with_config(json!({"deny_globs": ["big.log"]}));
            assert_contains_all(
                &sandbox.run_expecting_failure(&["result", parse_job_id(&reply), "--select", "L20000"]),
                &["deny list"],
            );
        }
    }
}

#[test]
fn skips_archive_at_nesting_depth_three() {
    let sandbox = Sandbox::new();
    let middle = build_tar(&[("inner.tar", &build_tar(&[(".env", b"A=hit\n")]))]);
    sandbox.write("b.zip", build_zip(&[("middle.tar", &middle), ("a.txt", b"hit\n")]));
    assert_contains_all(
        &sandbox.run_expecting_success(&["grep", "hit", "b.zip"]),
        &["matches: 1", "nested three deep"],
    );
}

#[test]
fn never_resolves_member_name_as_path() {
    for (name, build) in BUILDERS {
        let sandbox = Sandbox::new();
        sandbox.write("real.txt", "outside\n");
        sandbox.write(name, build(&[("../real.txt", b"inside\n"), ("/etc/hostname", b"inside\n")]));
        let reply = sandbox.run_expecting_success(&["grep", "side", name]);
        assert_contains_all(
            &reply,
            &[&format!("{name}/__/real.txt:L1| inside"), &format!("{name}/etc/hostname:L1| inside")],
        );
        assert!(!reply.contains("outside"));
    }
}

#[test]
fn rejects_archives_that_exceed_limits() {
    let sandbox = Sandbox::new();
    sandbox.write("bomb.tgz", compress_gzip(build_tar_header("huge.log", 1 << 32).as_bytes()));
    assert_contains_all(&sandbox.run_expecting_failure(&["grep", "a", "bomb.tgz"]), &["expands to over"]);

    let log = generate_log(20_000);
    let compressed = compress_gzip(log.as_bytes());
    let sandbox = sandbox.with_config(json!({"max_files": 3, "max_file_bytes": 1_500_000}));
    sandbox.write("many.zip", build_zip(&["a", "b", "c", "d"].map(|name| (name, &b"a\n"[..]))));
    assert_contains_all(&sandbox.run_expecting_failure(&["grep", "a", "many.zip"]), &["max_files"]);
    sandbox.write("large.zip", build_zip(&["a", "b"].map(|name| (name, log.as_bytes()))));
    assert_contains_all(&sandbox.run_expecting_failure(&["grep", "a", "large.zip"]), &["max_file_bytes"]);
    sandbox.write("packed.tar", build_tar(&["a.gz", "b.gz", "c.gz"].map(|name| (name, &compressed[..]))));
    assert_contains_all(
        &sandbox.run_expecting_success(&["grep", "item 7 ", "packed.tar"]),
        &["skipped", "expands to over"],
    );
}

#[test]
fn reads_intact_members_of_truncated_archive_as_partial() {
    let log = generate_log(30_000);
    for (name, build) in &BUILDERS[1..] {
        let sandbox = Sandbox::new();
        let archive = build(&[("a.log", APP_LOG.as_bytes()), ("b.log", log.as_bytes()), ("c.log", b"ERROR lost\n")]);
        let reply = sandbox.write(name, &archive[..archive.len() / 2]).run(&["grep", "ERROR|item 5 ", name]).stdout;
        assert_contains_all(&reply, &["status: partial", "a.log:L2|", "b.log:L5|", "b.log after L"]);
    }
}

#[test]
fn reads_complete_lines_of_truncated_compressed_log_as_partial() {
    for line_count in [100, 30_000] {
        let log = generate_log(line_count);
        let compressed = compress_gzip(log.as_bytes());
        let sandbox = Sandbox::new();
        let result =
            sandbox.write("a.gz", &compressed[..compressed.len() * 3 / 4]).run_and_parse_json(&["grep", ".", "a.gz"]);
        assert_eq!(result["status"], "partial");
        assert_contains_all(result["unread"][0]["reason"].as_str().unwrap(), &["cut-off gzip"]);
        let lines: Vec<_> =
            result["lines"].as_array().unwrap().iter().map(|line| line["text"].as_str().unwrap()).collect();
        assert!(lines.len() as u64 > line_count / 2);
        assert_eq!(lines, log.lines().take(lines.len()).collect::<Vec<_>>());
    }
}

#[test]
fn reads_zstd_file_with_long_window() {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.window_log(31).unwrap();
    encoder.write_all(APP_LOG.as_bytes()).unwrap();
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.write("a.zst", encoder.finish().unwrap()).run_and_parse_json(&["grep", "ERROR", "a.zst"])["matches"],
        1
    );
}
