//! The built-in suite: a generated service log with known answers, and a short agreement.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::suite::{Case, parse_cases};
use crate::error::{BenchError, Result};

const AGREEMENT: &str = include_str!("agreement.md");
const LOG_LINE_COUNT: u64 = 2500;

/// What a line of the log is about.
#[derive(Clone, Copy, PartialEq)]
enum Topic {
    Storage,
    RefusedLogin,
    SlowRequest,
    ServerError,
    Other,
}

/// A directory that is removed on drop.
pub struct TemporaryDirectory(PathBuf);

impl Drop for TemporaryDirectory {
    fn drop(&mut self) {
        fs::remove_dir_all(&self.0).ok();
    }
}

/// Writes the suite's files, and returns its cases and their directory.
pub fn write_suite() -> Result<(Vec<Case>, TemporaryDirectory)> {
    let mut log = String::new();
    let mut topics = Vec::new();
    for number in 1..=LOG_LINE_COUNT {
        let (text, topic) = generate_log_line(number);
        log += &format!("2026-03-02T{:02}:{:02}:{:02}Z {text}\n", 8 + number / 1200, number / 20 % 60, number * 3 % 60);
        topics.push(topic);
    }
    let directory = write_files(&log).map_err(|error| BenchError::TemporaryDirectory(error.to_string()))?;
    Ok((parse_cases(build_suite(&topics), &directory.0)?, directory))
}

fn write_files(log: &str) -> std::io::Result<TemporaryDirectory> {
    let path = std::env::temp_dir().join(format!("cheap-eyes-bench-{}", eyes_store::generate_random_hex(6)));
    fs::create_dir(&path)?;
    let directory = TemporaryDirectory(path);
    fs::write(directory.0.join("service.log"), log)?;
    fs::write(directory.0.join("agreement.md"), AGREEMENT)?;
    Ok(directory)
}

/// Returns the labels of the lines about `expected`.
fn list_labels(topics: &[Topic], expected: Topic) -> Vec<String> {
    (1..).zip(topics).filter(|(_, topic)| **topic == expected).map(|(line, _)| format!("L{line}")).collect()
}

fn build_log_case(id: &str, kind: &str, task: &str, keywords: &[&str], labels: Vec<String>) -> Value {
    json!({"id": id, "kind": kind, "files": ["service.log"], "task": task, "keywords": keywords, "expect": {"lines": labels}})
}

/// Builds a question whose answer is the lines of the agreement that contain `evidence`.
fn build_question_case(id: &str, task: &str, evidence: &str) -> Value {
    let lines = (1..).zip(AGREEMENT.lines()).filter(|(_, line)| line.contains(evidence));
    let labels: Vec<_> = lines.map(|(line, _)| format!("L{line}")).collect();
    json!({"id": id, "kind": "doc-question", "files": ["agreement.md"], "task": task, "expect": {"lines": labels}})
}

fn build_suite(topics: &[Topic]) -> Value {
    json!({"cases": [
        build_log_case("storage", "log-topic", "Every sign of trouble with storage", &["disk", "space", "volume"], list_labels(topics, Topic::Storage)),
        build_log_case("logins", "log-topic", "Every attempt to sign in that was refused", &["login", "denied"], list_labels(topics, Topic::RefusedLogin)),
        build_log_case("slow", "log-value", "Requests that took longer than 3000 ms", &["duration"], list_labels(topics, Topic::SlowRequest)),
        build_log_case("errors", "log-value", "Requests answered with a status of 500 or above", &["status"], list_labels(topics, Topic::ServerError)),
        build_question_case("late-payment", "What happens if an invoice is paid late?", "overdue"),
        build_question_case("notice", "How much notice is needed to end the agreement without a reason?", "90 days"),
        build_question_case("out-of-hours", "Who pays for a call-out at night?", "22:00"),
        {
            "id": "terms", "mode": "schema", "files": ["agreement.md"],
            "schema": {
                "customer": "string - the customer's company name",
                "start": "date - when the agreement starts",
                "monthly_fee": "number - the monthly fee",
                "liability_cap": "number - the most that the provider is liable for in a year",
                "vat_number": "string - the customer's VAT number",
                "sites": [{"town": "string - the town of a covered site"}],
            },
            "expect": {
                "customer": {"any": ["Example Bakeries Ltd", "Example Bakeries"]},
                "start": "2026-04-01", "monthly_fee": 1840, "liability_cap": 250_000, "vat_number": null,
                "sites": [{"town": "Leeds"}, {"town": "York"}, {"town": "Hull"}],
            },
        },
        {
            "id": "status-5xx", "mode": "grep", "files": ["service.log"], "grep": {"pattern": "status=5\\d\\d"},
            "expect": {"matches": list_labels(topics, Topic::ServerError).len()},
        },
    ]})
}

/// Returns a pseudo-random number below `limit`, determined by `line_number` and `seed`.
fn generate_bounded_number(line_number: u64, seed: u64, limit: u64) -> u64 {
    xxhash_rust::xxh3::xxh3_64_with_seed(&line_number.to_le_bytes(), seed) % limit
}

fn format_request(line_number: u64, status: u64, millis: u64) -> String {
    let path = ["orders", "items", "carts"][generate_bounded_number(line_number, 4, 3) as usize];
    let id = generate_bounded_number(line_number, 3, 900);
    let host = 1 + generate_bounded_number(line_number, 2, 250);
    format!("INFO http GET /{path}/{id} status={status} duration_ms={millis} client=192.0.2.{host}")
}

/// Returns the text of a line after its timestamp, and its topic.
fn generate_log_line(number: u64) -> (String, Topic) {
    let user = 100 + generate_bounded_number(number, 1, 400);
    let size = generate_bounded_number(number, 3, 900);
    match generate_bounded_number(number, 0, 500) {
        0..4 => (format!("WARN store volume /data is {}% full", 90 + size % 10), Topic::Storage),
        4..6 => (format!("ERROR store cannot append to segment {size}: no space left on device"), Topic::Storage),
        6 => (format!("ERROR kernel I/O error on sdb, sector {}", size * 4096), Topic::Storage),
        7..14 => (format!("WARN auth login denied for user {user}: wrong passphrase"), Topic::RefusedLogin),
        14..16 => (format!("WARN auth user {user} turned away: account is locked"), Topic::RefusedLogin),
        16..22 => (format_request(number, 200, 3100 + size * 7), Topic::SlowRequest),
        22..27 => (format_request(number, 502 + size % 3, 5 + size), Topic::ServerError),
        27..45 => (format_request(number, 404, 2 + size % 40), Topic::Other),
        45..50 => (format!("ERROR mail message {size} bounced: mailbox unknown"), Topic::Other),
        50..90 => (format!("INFO auth login accepted for user {user}"), Topic::Other),
        90..130 => (format!("DEBUG cache evicted {size} entries"), Topic::Other),
        130..160 => (format!("INFO queue job {number} finished after {} tries", 1 + size % 3), Topic::Other),
        _ => (format_request(number, 200, 4 + size * 3), Topic::Other),
    }
}
