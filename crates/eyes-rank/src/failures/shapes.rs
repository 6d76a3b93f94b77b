//! Signals from the layout of a line and from the fixed phrases of build tools.

use super::prefix::{is_number, strip_pattern};
use super::signals::Signals;
use super::words::WordScan;

const FAILURE_SYMBOLS: [char; 10] = ['✗', '✕', '✖', '✘', '×', '❌', '●', '⨯', '𐄂', '💥'];
const SUCCESS_SYMBOLS: [char; 5] = ['✓', '✔', '√', '✅', '○'];

/// Starts of lines that only pass on the failure of a child process.
const PROPAGATION_STARTS: [&str; 19] = [
    "error Command failed",
    "ELIFECYCLE",
    "error: could not compile",
    "error: Could not compile",
    "error: aborting due to",
    "error: test failed, to rerun",
    "error: test run failed",
    "error: build failed",
    "error: script \"",
    "error: Recipe `",
    "ninja: build stopped",
    "collect2: error:",
    "ERROR: InvocationError",
    "ERROR: script returned exit code",
    "ERROR: \"",
    "The command '/bin/sh -c",
    "FAILURE: Build failed",
    "exit status ",
    "Error: Process exited with",
];

/// What npm prints, after its `npm ERR!` label, about any script that failed.
const NPM_PROPAGATION: [&str; 15] = [
    "code ELIFECYCLE",
    "errno ",
    "Exit status",
    "Failed at the",
    "This is probably not",
    "A complete log",
    "_logs",
    "Test failed",
    "Lifecycle script",
    ": `",
    "command failed",
    "command sh -c",
    "argv ",
    "npm-debug.log",
    "npm owner ls",
];

/// Each has a word of the lexicon's class `Advice`.
const ADVICE_PHRASES: [&str; 12] = [
    "or more information",
    "or documentation about",
    "o see the full stack trace",
    "Re-run Maven",
    "resume the build",
    "mvn <",
    "RUST_BACKTRACE",
    "Run with --",
    "Get more help at",
    "with --verbose",
    "full trace by running",
    "lease refer to ",
];

const FAILED_RUN_STARTS: [&str; 9] = [
    "BUILD FAILURE",
    "BUILD FAILED",
    "Build FAILED",
    "** BUILD FAILED",
    "** TEST FAILED",
    "test result: FAILED",
    "FAILURES!",
    "FAILED (",
    "FAIL\t",
];

const PASSED_RUN_STARTS: [&str; 12] = [
    "BUILD SUCCESS",
    "Build succeeded",
    "** BUILD SUCCEEDED",
    "** TEST SUCCEEDED",
    "test result: ok",
    "Finished `",
    "OK (",
    "ok  \t",
    "All checks passed",
    "Success: no issues",
    "100% tests passed",
    "Successfully built",
];

/// What Python prints between the tracebacks of chained exceptions.
const EXCEPTION_CHAIN_STARTS: [&str; 2] = ["The above exception was the", "During handling of the above"];

const LIBRARY_PATHS: [&str; 26] = [
    "node_modules",
    "node:internal",
    "(internal/",
    "-packages/",
    "/lib/python",
    "/gems/",
    "/rustc/",
    "/.cargo/",
    "/vendor/",
    "/usr/",
    "at java.",
    "at jdk.",
    "at sun.",
    "at org.junit.",
    "at org.apache.maven.",
    "at org.gradle.",
    "at org.codehaus.",
    "at org.springframework.",
    "at org.apache.catalina.",
    "at scala.",
    "at kotlin",
    "at System.",
    ": core::",
    ": std::",
    ": __rust",
    ": <fn(",
];

/// Returns the signals of the non-blank `message`, which has no indentation, given its `words`.
pub fn detect_line_signals(message: &str, words: &WordScan) -> Signals {
    let mut signals = words.signals;
    let body = strip_level(message).trim_ascii_start();
    if body.len() < message.len() {
        // The level is a build tool's, and says nothing about whose line this is.
        signals -= Signals::LOG_RECORD;
    }
    signals |= detect_layout(message, body, signals);
    if signals.intersects(Signals::FRAME) {
        signals -= Signals::STRONG | Signals::WEAK | Signals::PASSED;
    }
    if signals.intersects(Signals::FRAME | Signals::LOCATION) && contains_any(message, &LIBRARY_PATHS) {
        signals |= Signals::LIBRARY;
    }
    if body.is_empty() {
        return Signals::SEPARATOR;
    }
    signals |= detect_verdict(message, body, signals, words.may_be_advice);
    resolve_conflicts(message, signals)
}

/// Strips the level that Maven, sbt and GitHub Actions put before every line.
pub fn strip_level(message: &str) -> &str {
    const LEVELS: [&str; 9] =
        ["[INFO]", "[ERROR]", "[WARNING]", "[info]", "[error]", "[warn]", "##[error]", "npm ERR!", "npm error"];
    if !message.starts_with(['[', '#', 'n']) {
        return message;
    }
    LEVELS
        .iter()
        .find_map(|level| message.strip_prefix(level))
        .map_or(message, |body| body.strip_prefix(' ').unwrap_or(body))
}

fn detect_layout(message: &str, body: &str, word_signals: Signals) -> Signals {
    let mut signals = Signals::empty();
    let (first_word, rest) = body.split_once([' ', '\t']).unwrap_or((body, ""));
    let has_text = body.contains(char::is_alphanumeric);
    let is_pytest_error = first_word == "E" && rest.starts_with("  ");
    let is_crash = body.starts_with("Exception in thread") || body == "Killed" || body.starts_with("Caused by:");
    signals.set(Signals::SEPARATOR, !has_text);
    signals.set(Signals::ERROR_LABEL, is_pytest_error || is_unlabelled_error(body, word_signals));
    signals.set(Signals::EXCEPTION, is_crash);
    signals.set(Signals::FAILED_TEST, is_failed_test(body));
    signals.set(Signals::PASSED, body.starts_with(SUCCESS_SYMBOLS) || body.ends_with(SUCCESS_SYMBOLS));
    signals.set(Signals::NUMBERED, first_word.strip_suffix(')').is_some_and(is_number));
    signals.set(Signals::FRAME, is_frame(first_word, rest, word_signals));
    signals.set(Signals::EXCERPT, is_excerpt(body, first_word, rest));
    signals.set(Signals::DIFF, has_text && is_diff(body));
    signals.set(Signals::COMMAND, first_word == "$" || is_shell_trace(body) || body.starts_with("[command]"));
    signals.set(Signals::LOG_RECORD, starts_with_timestamp(message));
    signals.set(Signals::PROGRESS, body.starts_with("....") || body.starts_with("=== RUN"));
    // A linker locates a reference by its section, as in `a.c:(.text+0x1f)`.
    if is_line_and_column(first_word) || signals.contains(Signals::ERROR_LABEL) && body.contains(":(.") {
        signals |= Signals::LOCATION;
    }
    if body.starts_with("Traceback (most recent call last)") {
        signals |= Signals::TRACEBACK | Signals::EXCEPTION;
    }
    if has_text {
        signals |= detect_heading(body);
    }
    signals
}

/// Matches the errors of tools that have no label for them, or a label of their own.
fn is_unlabelled_error(body: &str, word_signals: Signals) -> bool {
    const STARTS: [&str; 4] = ["E: ", "e: ", "CMake Error", "* What went wrong:"];
    const PHRASES: [&str; 3] = ["undefined reference to", ": command not found", "Undefined symbols for"];
    let is_tex_error = body.strip_prefix("! ").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_uppercase()));
    is_tex_error
        || starts_with_any(body, &STARTS)
        || word_signals.contains(Signals::PROBLEM_WORD) && contains_any(body, &PHRASES)
}

fn is_failed_test(body: &str) -> bool {
    let is_dotnet_test = body.starts_with("Failed ") && body.ends_with("s]");
    let is_unittest_error = body.starts_with("ERROR: test") && body.ends_with(')');
    is_dotnet_test || is_unittest_error || body.starts_with(FAILURE_SYMBOLS) || body.starts_with("not ok ")
}

fn detect_heading(body: &str) -> Signals {
    let is_pytest_test = body.starts_with("_") && body.ends_with("_") && body.contains("_ ") && body.contains(" _");
    if is_pytest_test || body.starts_with("---- ") && body.ends_with(" stdout ----") {
        Signals::TEST_HEADING | Signals::FAILED_TEST
    } else if ["===", "---", "⎯⎯⎯"].iter().any(|rule| body.starts_with(rule) && body.ends_with(rule))
        || body == "failures:"
    {
        Signals::HEADING
    } else {
        Signals::empty()
    }
}

fn is_frame(first_word: &str, rest: &str, word_signals: Signals) -> bool {
    let has_location = word_signals.contains(Signals::LOCATION);
    match first_word {
        "at" => has_location || rest.ends_with(')') || rest.ends_with(']'),
        "goroutine" => rest.ends_with("]:"),
        _ if rest.starts_with("+0x") => has_location,
        "File" => rest.starts_with('"') && has_location,
        "from" | "#" | "❯" => has_location,
        "..." => rest.ends_with(" more") || rest.ends_with(" omitted"),
        _ if rest.is_empty() => has_location && first_word.ends_with(|c: char| c.is_ascii_digit()),
        _ if first_word.ends_with(":in") => !rest.contains("': "),
        _ if first_word.strip_prefix('#').is_some_and(is_number) => rest.trim_ascii_start().starts_with("0x"),
        _ => first_word.strip_suffix(':').is_some_and(is_number) && (rest.contains("::") || rest.contains("0x")),
    }
}

fn is_excerpt(body: &str, first_word: &str, rest: &str) -> bool {
    let after_gutter = body.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ' || c == '>');
    let is_boxed_error = body.starts_with("│ Error");
    after_gutter.starts_with(['|', '│']) && !is_boxed_error && (!body.ends_with('|') || after_gutter.len() == 1)
        || body.starts_with(['^', '~'])
        || starts_with_any(body, &EXCEPTION_CHAIN_STARTS)
        || matches!(first_word, "-->" | ":::" | "note:" | "help:" | "hint:" | "symbol:" | "location:")
        || first_word == "=" && (rest.starts_with("note:") || rest.starts_with("help:"))
        || first_word.ends_with(':') && rest.starts_with("note:")
}

/// Matches the trace of `set -x` in a subshell. A single `+` may as well start a line of a diff.
fn is_shell_trace(body: &str) -> bool {
    body.starts_with("++") && !body.starts_with("+++ ") && body.contains(char::is_alphabetic)
}

fn is_diff(body: &str) -> bool {
    matches!(body.as_bytes(), [b'+' | b'-', next, ..] if *next != b'-' && *next != b'>')
        || ["@@ ", "--- a/", "diff --git"].iter().any(|start| body.starts_with(start))
}

/// Matches the `12:7` that linters print under a file name.
fn is_line_and_column(word: &str) -> bool {
    word.split_once(':').is_some_and(|(line, column)| is_number(line) && is_number(column))
}

fn starts_with_timestamp(message: &str) -> bool {
    const PATTERNS: [&str; 6] = ["0000-00-00", "0000/00/00", "00:00:00", "00/00/00", "0000 00:00:00", "{\""];
    let text = message.strip_prefix(['[', 'I', 'W', 'E']).unwrap_or(message);
    PATTERNS.iter().any(|pattern| strip_pattern(text, pattern).is_some())
}

fn detect_verdict(message: &str, body: &str, signals: Signals, may_be_advice: bool) -> Signals {
    let make_message = parse_make_message(body).unwrap_or_default();
    let is_make_error = make_message.starts_with('[');
    let is_npm_error = message.starts_with("npm ") && body.len() < message.len();
    if is_make_error
        || starts_with_any(body, &PROPAGATION_STARTS)
        || is_npm_error && contains_any(body, &NPM_PROPAGATION)
    {
        Signals::PROPAGATION | Signals::RUN_FAILED | Signals::VERDICT
    } else if body.ends_with("' failed") && body.contains(": recipe for target ")
        || make_message.starts_with("Waiting for")
    {
        Signals::PROPAGATION
    } else if make_message.ends_with("Stop.") {
        Signals::ERROR_LABEL | Signals::RUN_FAILED | Signals::VERDICT
    } else if starts_with_any(body, &FAILED_RUN_STARTS)
        || body.starts_with("Tests run:") && signals.contains(Signals::RUN_FAILED)
    {
        Signals::SUMMARY | Signals::RUN_FAILED | Signals::VERDICT
    } else if starts_with_any(body, &PASSED_RUN_STARTS) || body == "OK" {
        Signals::SUMMARY | Signals::RUN_PASSED | Signals::VERDICT
    } else if may_be_advice && !signals.intersects(Signals::FRAME | Signals::PROGRESS) && is_advice(body) {
        Signals::ADVICE
    } else {
        Signals::empty()
    }
}

/// Returns what follows the `: *** ` with which make marks its errors.
fn parse_make_message(body: &str) -> Option<&str> {
    let (before, stars) = body.split_at(memchr::memchr(b'*', body.as_bytes())?);
    stars.strip_prefix("*** ").filter(|_| before.ends_with(": "))
}

/// Some tools append advice to the error message itself, which makes a longer line.
fn is_advice(body: &str) -> bool {
    const MAX_ADVICE_BYTES: usize = 130;
    starts_with_any(body, &["[Help ", "-> [Help "])
        || body.len() <= MAX_ADVICE_BYTES && contains_any(body, &ADVICE_PHRASES)
}

/// Removes the evidence that other signals of the same line explain.
fn resolve_conflicts(message: &str, mut signals: Signals) -> Signals {
    let has_failed_status = signals.intersects(Signals::FAILED_TEST | Signals::RUN_FAILED);
    let starts_with_success = message.starts_with(SUCCESS_SYMBOLS) || starts_with_any(message, &["ok ", "PASS"]);
    if signals.intersects(Signals::COMMAND | Signals::EXCERPT) || starts_with_success && !has_failed_status {
        // Source code, command lines and the names of passing tests mention errors freely.
        signals -= Signals::STRONG | Signals::WEAK | Signals::RUN_FAILED | Signals::WARNING;
    } else if signals.contains(Signals::PASSED) && !has_failed_status && !signals.contains(Signals::ERROR_LABEL) {
        signals -= Signals::STRONG | Signals::WEAK;
    }
    if signals.intersects(Signals::RUN_FAILED | Signals::STRONG) {
        signals -= Signals::PASSED | Signals::RUN_PASSED | Signals::PROGRESS;
    }
    if signals.contains(Signals::SUMMARY)
        && !signals.contains(Signals::RUN_FAILED)
        && !signals.intersects(Signals::STRONG)
    {
        signals -= Signals::WEAK;
    }
    signals
}

fn starts_with_any(text: &str, starts: &[&str]) -> bool {
    let first_byte = text.as_bytes().first();
    starts.iter().any(|start| start.as_bytes().first() == first_byte && text.starts_with(start))
}

fn contains_any(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}
