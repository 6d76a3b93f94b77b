//! Which files are logs.

use crate::{detect_format, generate_lines};

fn is_log_file(name: &str, text: &str) -> bool {
    detect_format(text).is_log_file(name, text)
}

#[test]
fn does_not_classify_unknown_source_code_as_log() {
    let sources = [
        ("Table.hs", "-- | A table.\nmodule Table where\nimport Data.Map\n", "size # = # + 1"),
        ("table.ex", "defmodule Table do\n", "  def size(#), do: #"),
        ("table.clj", "(ns table)\n", "(def size-# #)"),
        ("table.erl", "-module(table).\n", "size(#) -> #."),
        ("table.f90", "program table\n", "  size(#) = #"),
        ("run", "#!/usr/bin/env tclsh\n", "let size# = #"),
    ];
    for (name, start, line) in sources {
        let text = start.to_owned() + &generate_lines(200, |n| line.replace('#', &n.to_string()));
        assert!(!is_log_file(name, &text), "{name}");
        assert!(!is_log_file("stdin", &text), "{name} with no name");
    }
    assert!(!is_log_file("table.asm", &generate_lines(200, |n| format!("    mov eax, {n}"))));
}

#[test]
fn classifies_program_output_as_log_under_any_name() {
    let timestamped = generate_lines(50, |n| format!("2026-12-05 10:00:{n:02} let size = {n}"));
    let leveled = generate_lines(50, |n| format!("INFO job {n} done"));
    for name in ["messages", "app.current", "web1.example.test"] {
        assert!(is_log_file(name, &timestamped) && is_log_file(name, &leveled), "{name}");
    }
    let system_calls = generate_lines(50, |n| format!("read(3, \"a\", {n}) = {n}"));
    for name in ["stdin", "calls.txt", "calls.out", "job.o1234", "build.log.old"] {
        assert!(is_log_file(name, &system_calls), "{name}");
    }
}

#[test]
fn classifies_pretty_printed_json_as_log_only_with_levels() {
    let format_text =
        |key: &str| format!("{{\n  \"{key}\": \"info\",\n  \"time\": \"2026-12-05T10:00:00Z\"\n}}\n").repeat(3);
    assert!(is_log_file("app.json", &format_text("level")));
    assert!(!is_log_file("app.json", &format_text("name")));
}
