//! Every model mode through the official MCP client, on a text of several chunks and on a PDF.

use eyes_mock::{Call, Mock, Reply};
use serde_json::json;

use crate::clients::call_with_official_client;
use crate::draft::{format_fee_notes, generate_minutes, is_merge};
use crate::pdf::fixture::{PdfBuilder, draw_text};
use crate::schema::answer_with_fields;
use crate::support::{Sandbox, assert_contains_all};

/// Does what each job's task says.
fn answer_by_mode(call: &Call) -> Reply {
    let task = call.get_user_prompt().lines().find_map(|line| line.strip_prefix("Task: ")).unwrap_or_default();
    let fees = || call.iter_labelled_lines().filter(|(_, text)| text.contains("fee"));
    match task {
        _ if is_merge(call) => Reply::text("Fees rose from 700 to 4,900 euros (L100, L700)"),
        "extract" => Reply::text(call.cite_matching_lines(|text| text.contains("fee"))),
        "draft" => Reply::text(format_fee_notes(call)),
        "edits" => Reply::text(
            json!(fees().map(|(line, _)| json!({"line": line, "old": "fee", "new": "toll"})).collect::<Vec<_>>())
                .to_string(),
        ),
        _ => answer_with_fields(call),
    }
}

/// The replies for extract, draft, edits and schema, and how many calls they took.
fn run_each_mode(name: &str, content: &[u8]) -> (Vec<String>, usize) {
    let mock = Mock::start_openrouter(answer_by_mode);
    let sandbox = Sandbox::with_model(&mock);
    let mut jobs =
        ["extract", "draft", "edits", "schema"].map(|mode| json!({"mode": mode, "task": mode, "files": [name]}));
    jobs[3]["schema"] = json!({"fees": ["number"]});
    let directory = sandbox.write(name, content).path("");
    (call_with_official_client(&sandbox, directory.to_str().unwrap(), "auto", &jobs), mock.calls().len())
}

#[test]
#[ignore = "needs the Python MCP client"]
fn reads_multiple_chunks_in_each_mode() {
    let (replies, calls) = run_each_mode("minutes.txt", generate_minutes(700).as_bytes());
    assert_contains_all(&replies[0], &["L100| The fee", "L700| The fee"]);
    assert_contains_all(&replies[1], &["lines ok 1 / bad 0", "Fees rose from 700 to 4,900 euros (L100, L700)\n"]);
    assert_contains_all(
        &replies[2],
        &["edits ok 7 / rejected 0", "+The toll was set at 700", "+The toll was set at 4900"],
    );
    assert_contains_all(&replies[3], &["fields ok 7", r#"{"value":4900,"ref":"L700""#]);
    assert!(calls > 8);
}

#[test]
#[ignore = "needs the Python MCP client"]
fn reports_pdf_locations_in_each_mode() {
    let (replies, _) = run_each_mode(
        "minutes.pdf",
        &PdfBuilder::from_pages([draw_text(50, 50, "Minutes"), draw_text(50, 50, "The fee was set at 700 euros.")]),
    );
    assert_contains_all(&replies[0], &["L2 (p.2)| The fee"]);
    assert_contains_all(&replies[1], &["lines ok 1 / bad 0", "700 euros. (L2) (p.2)"]);
    assert_contains_all(&replies[2], &["L2 [rejected] the file is not plain text", r#""place":"p.2""#]);
    assert_contains_all(&replies[3], &["fields ok 1", r#""ref":"L2""#, r#""place":"p.2""#]);
}
