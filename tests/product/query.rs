//! Mode `query`, from the command line and over MCP.

use std::io::Write;

use serde_json::json;

use crate::support::{Sandbox, assert_contains_all, parse_job_id};

const REQUEST_ID: &str = "3f2b8c1e-7a4d-4e9b-9c55-0d1e2f3a4b5c";

fn generate_access_log(line_count: usize) -> String {
    let lines = (0..line_count).map(|index| {
        let status = if index % 10 == 0 { 404 } else { 200 };
        format!("10.0.0.{} - - [05/Dec/2026:10:{:02}:00 +0000] \"GET /p/{index} HTTP/1.1\" {status} {index} \"-\" \"curl\"\n", index % 4, index % 60)
    });
    lines.collect()
}

#[test]
fn renders_count_over_rotated_logs_as_compact_table() {
    let sandbox = Sandbox::new();
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(generate_access_log(30).as_bytes()).unwrap();
    sandbox.write("access.log", generate_access_log(100)).write("access.log.1.gz", encoder.finish().unwrap());
    let sql = "SELECT client, count(*) n FROM records WHERE status = 404 GROUP BY 1 ORDER BY 2 DESC";
    assert_contains_all(
        &sandbox.run_expecting_success(&["query", sql, "access.log", "access.log.1.gz"]),
        &["130 read", "client|n\n10.0.0.0|7\n10.0.0.2|6\n"],
    );
    let result = sandbox.run_and_parse_json(&["query", sql, "access.log"]);
    assert_eq!(result["columns"], json!(["client", "n"]));
    assert_eq!(result["rows"].as_array().unwrap().len(), 2);
    assert_eq!(result["rows"][0][1], 5);
}

#[test]
fn converts_rows_with_file_and_line_to_refs() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", generate_access_log(5)).write("b.log", generate_access_log(9));
    let mut session = sandbox.start_server();
    let sql = "SELECT file, line, bytes FROM records ORDER BY bytes DESC LIMIT 1";
    let reply = session.call("eyes_run", json!({"files": ["a.log", "b.log"], "sql": sql}));
    assert_contains_all(&reply, &["file:line|bytes\nb.log:L9|8\n"]);
    assert_contains_all(
        &session.call("eyes_result", json!({"id": parse_job_id(&reply), "select": "b.log:L9"})),
        &["GET /p/8 "],
    );
}

#[test]
fn queries_earlier_job_with_its_filter_and_labels() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", generate_access_log(100));
    let mut session = sandbox.start_server();
    let arguments = json!({"files": ["a.log"], "mode": "outline", "grep": {"pattern": "^10.0.0.0", "context": 0}});
    let outline = session.call("eyes_run", arguments);
    assert_contains_all(&outline, &["columns: client=10.0.0.0, ", "status=404, ", "G1 x5 "]);
    let sql = "SELECT template, count(*) FROM records GROUP BY 1";
    assert_contains_all(
        &session.call("eyes_result", json!({"id": parse_job_id(&outline), "sql": sql})),
        &["G1|5\nG2|20\n", "75 filtered"],
    );
}

#[test]
fn caps_and_paginates_long_table() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", generate_access_log(5000));
    let mut session = sandbox.start_server();
    let reply = session.call("eyes_run", json!({"files": ["a.log"], "sql": "SELECT path FROM records"}));
    assert!(reply.contains("next offset: ") && !reply.contains("/p/4999"), "{reply}");
    assert_contains_all(
        &session.call("eyes_result", json!({"id": parse_job_id(&reply), "offset": 5000})),
        &["/p/4998\n/p/4999\n"],
    );
}

#[test]
fn never_reveals_masked_value() {
    let sql = "SELECT hex(text), length(password), password LIKE 'h%', text REGEXP 'hunter', instr(text, 'hunter2x') FROM records";
    let results = ["hunter2x", "a-much-longer-Secret-99"].map(|password| {
        let sandbox = Sandbox::new();
        sandbox.write("a.log", format!("login password={password}\n"));
        sandbox.run_and_parse_json(&["query", sql, "a.log"])["rows"].clone()
    });
    assert_eq!(results[0], results[1]);
    assert_eq!(results[0][0][2], 0);
}

#[test]
fn resolves_id_literal_to_tag() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", format!("start request={REQUEST_ID}\nstart request=other\n"));
    let reply = sandbox.run_expecting_success(&[
        "query",
        &format!("SELECT line, request FROM records WHERE request = '{REQUEST_ID}'"),
        "a.log",
    ]);
    assert_contains_all(&reply, &["L1|[uuid:3f2b8c1e"]);
    assert!(!reply.contains(REQUEST_ID), "{reply}");
}

#[test]
fn detects_header_of_each_worksheet() {
    let format_row = |cells: &[&str]| {
        let cells: String =
            cells.iter().map(|cell| format!("<Cell><Data ss:Type=\"String\">{cell}</Data></Cell>")).collect();
        format!("<Row>{cells}</Row>")
    };
    let north =
        [&["Sales"][..], &["item", "amount"], &["pump", "$1,200.50"], &["hose", "$9.50"]].map(format_row).concat();
    let south = [&["amount", "item"][..], &["$5.00", "pump"]].map(format_row).concat();
    let namespace = "urn:schemas-microsoft-com:office:spreadsheet";
    let sandbox = Sandbox::new();
    sandbox.write(
        "book.xls",
        format!(
            "<?xml version=\"1.0\"?><Workbook xmlns=\"{namespace}\" xmlns:ss=\"{namespace}\">\
             <Worksheet ss:Name=\"North\"><Table>{north}</Table></Worksheet>\
             <Worksheet ss:Name=\"South\"><Table>{south}</Table></Worksheet></Workbook>"
        ),
    );
    let reply = sandbox.run_expecting_success(&[
        "query",
        "SELECT sheet, sum(amount), count(item) FROM records GROUP BY 1",
        "book.xls",
    ]);
    assert_contains_all(&reply, &["North|1210|2\nSouth|5|1\n"]);
    let refusal = sandbox.run_expecting_failure(&["run", "the total", "book.xls"]);
    assert!(refusal.contains("query") && !refusal.contains("model"), "{refusal}");
}

#[test]
fn reports_cause_of_rejected_statement() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "name,amount\nash,5\n");
    assert_contains_all(
        &sandbox.run_expecting_failure(&["query", "ATTACH 'other.db' AS other", "a.csv"]),
        &["ATTACH is not allowed"],
    );
    assert!(!sandbox.path("other.db").exists());
    assert_contains_all(
        &sandbox.run_expecting_failure(&["query", "SELECT total FROM records", "a.csv"]),
        &["no column total", "amount=5 (number)"],
    );
}

#[test]
fn stops_statement_at_memory_limit() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "name,amount\nash,5\n");
    let sql = format!("SELECT {} FROM records", vec!["hex(zeroblob(999000 + amount))"; 300].join(", "));
    assert_contains_all(&sandbox.run_expecting_failure(&["query", &sql, "a.csv"]), &["memory limit"]);
}

#[test]
fn joins_traceback_that_follows_regular_lines() {
    let sandbox = Sandbox::new();
    let records = "time=2026-12-05T10:00:00Z level=error status=500\n".repeat(30_000);
    sandbox.write("a.log", records + "    at a.B.c(B.java:1) retry=3\n");
    let mut session = sandbox.start_server();
    for _ in 0..2 {
        let arguments =
            json!({"files": ["a.log"], "sql": "SELECT count(*), sum(status = 500 AND retry = 3) FROM records"});
        assert_contains_all(&session.call("eyes_run", arguments), &["\n30000|1\n"]);
    }
}
