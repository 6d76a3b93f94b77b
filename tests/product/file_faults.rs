//! Faults of the file system during a job: a full disk, and a log that is truncated by its rotation.

use std::io::Write;
use std::process::Stdio;

use crate::support::{BINARY, Sandbox, assert_contains_all};

/// About 1.6 MB, which is several blocks and enough for an index.
const LINE_COUNT: usize = 40_000;

fn create_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    let lines = (0..LINE_COUNT).map(|index| format!("2026-12-05 10:00:00 INFO served /items/{index}\n"));
    sandbox.write("app.log", lines.collect::<String>());
    sandbox
}

#[test]
fn reports_log_truncated_between_opening_and_scanning() {
    let sandbox = create_sandbox();
    let mut command = sandbox.create_command(&["grep", "served", "app.log", "-"]);
    // With one thread the sources are opened in order.
    command.env("RAYON_NUM_THREADS", "1").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    // This exceeds a pipe's capacity, so it returns only when the job has opened `app.log` and is reading its input.
    input.write_all("idle\n".repeat(400_000).as_bytes()).unwrap();
    sandbox.write("app.log", "2026-12-05 10:00:01 INFO served after the rotation\n");
    drop(input);

    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_contains_all(&String::from_utf8(output.stderr).unwrap(), &["app.log: ", "changed"]);
}

#[test]
#[ignore = "needs `unshare` and permission to mount a tmpfs in a namespace"]
fn answers_on_full_disk_and_stores_again_when_space_is_freed() {
    const SCRIPT: &str = r#"
        set -e
        mkdir "$CHEAP_EYES_STATE_DIR"
        mount -t tmpfs -o size=4m tmpfs "$CHEAP_EYES_STATE_DIR"
        for state in missing existing; do
            cat /dev/zero > "$CHEAP_EYES_STATE_DIR/filler" || true
            echo "2026-12-05 10:00:01 ERROR the database is $state" >> app.log
            "$0" outline app.log
            rm "$CHEAP_EYES_STATE_DIR/filler"
            "$0" outline app.log
        done
    "#;
    let sandbox = create_sandbox();
    let mut command = sandbox.create_program_command("unshare");
    let output = command.args(["--map-root-user", "--mount", "sh", "-c", SCRIPT, BINARY]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let stdout = String::from_utf8(output.stdout).unwrap();
    let replies: Vec<_> = stdout.split("eyes_run result: ").skip(1).collect();
    let is_disk_full: Vec<_> = replies.iter().map(|reply| reply.contains("free some disk space")).collect();
    assert_eq!(is_disk_full, [true, false, true, false], "{stdout}");
    for (index, reply) in replies.iter().enumerate() {
        let coverage = format!("{} lines: ", LINE_COUNT + 1 + index / 2);
        assert_contains_all(reply, &[&coverage, &format!("G1 x{LINE_COUNT} INFO served"), "0 unread"]);
    }
}
